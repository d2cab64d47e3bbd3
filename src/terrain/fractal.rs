//! Mountains from a seed: ridged noise, carved by the streams that would run on it.

use glam::{DVec2, IVec2, UVec2};

use super::{
    heights::bilinear,
    noise::{TURN, gradient, hash},
};
use crate::base::picture::Grid;

/// Each stage's samples a side, its rounds of erosion, and how hard they cut.
const STAGES: [(u32, u32, f32); 4] = [(129, 40, 0.024), (257, 16, 0.02), (513, 8, 0.015), (1025, 3, 0.015)];

/// From 0 to `height`. `roughness` runs from rolling hills at 0 to crags at 1.
pub fn mountains(seed: u32, height: f32, roughness: f32) -> Grid<f32> {
    let gain = 0.36 + 0.24 * roughness;
    let place = |x: u32, y: u32, side: u32| DVec2::new(x.into(), y.into()) / f64::from(side - 1);
    let mut land = Grid::from_fn(UVec2::splat(STAGES[0].0), |x, y| {
        ranges(seed, place(x, y, STAGES[0].0), gain)
    });
    for (stage, &(side, rounds, cut)) in (0..).zip(&STAGES) {
        let finer = |x: u32, y: u32| {
            let here = place(x, y, side);
            // Bending the grid a little hides the eight directions in which its streams ran.
            let bend = DVec2::from_array(
                [50, 60].map(|salt| gradient(seed ^ (salt + stage), here * f64::from(side) / 7.0).into()),
            ) * 1.5;
            let base = bilinear(&land, here * f64::from(land.size.x - 1) + bend);
            base + gradient(seed ^ (70 + stage), TURN.rotate(here) * f64::from(side) / 4.0)
                * gain.powi(5 + stage as i32)
                * (0.3 + 2.4 * base)
        };
        land = Grid::from_fn(UVec2::splat(side), finer);
        (0..rounds).for_each(|round| erode(&mut land, cut, seed.wrapping_add(round * 977 + stage)));
    }
    let (low, high) = land.pixels.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| {
        (low.min(value), high.max(value))
    });
    land.pixels
        .iter_mut()
        .for_each(|value| *value = (*value - low) / (high - low) * height);
    land
}

/// A ridged multifractal (Musgrave, 1994) on warped ground: peaks are rough, and valleys smooth.
fn ranges(seed: u32, place: DVec2, gain: f32) -> f32 {
    let warp = DVec2::from_array([20, 30].map(|salt| gradient(seed ^ salt, place * 2.7 + 0.3).into()));
    let (mut point, mut sum, mut amplitude, mut weight) = ((place + warp * 0.2) * 2.2 + 0.4, 0.0, 1.0, 1.0);
    for octave in 0..5 {
        let ridge = (1.0 - 2.2 * gradient(seed.wrapping_mul(31).wrapping_add(octave), point).abs())
            .max(0.0)
            .powi(2)
            * weight;
        sum += ridge * amplitude;
        (point, amplitude, weight) = (TURN.rotate(point) * 2.03 + 5.2, amplitude * gain, ridge);
    }
    sum * (0.55 + 0.9 * gradient(seed ^ 40, place * 1.7 + 0.6)).max(0.1)
}

/// One implicit step of the stream power law (Braun and Willett, 2013), then a little creep.
/// Each sample drains to a lower neighbour chosen by slope and by chance, which keeps streams off the grid's axes.
fn erode(land: &mut Grid<f32>, cut: f32, seed: u32) {
    const AROUND: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
    let size = land.size;
    let drains = Grid::from_fn(size, |x, y| {
        let mut best = (0.0, y * size.x + x, 1.0);
        for (direction, step) in (0..).zip(AROUND.map(IVec2::from)) {
            let (to, run) = ((UVec2::new(x, y).as_ivec2() + step).as_uvec2(), step.as_vec2().length());
            if to.cmplt(size).all() {
                let pull = (land.at(x, y) - land.at(to.x, to.y)) / run
                    * (200 + (hash(seed ^ direction << 20, x.into(), y.into()) >> 24)) as f32;
                best = if pull > best.0 {
                    (pull, to.y * size.x + to.x, run)
                } else {
                    best
                };
            }
        }
        (best.1 as usize, best.2)
    });
    // Upstream before downstream.
    let mut inflows = vec![0u8; drains.pixels.len()];
    drains.pixels.iter().for_each(|&(to, _)| inflows[to] += 1);
    let mut order: Vec<usize> = (0..inflows.len()).filter(|&index| inflows[index] == 0).collect();
    let (mut area, mut next) = (vec![1.0_f32; inflows.len()], 0);
    while let Some(&from) = order.get(next) {
        let (to, _) = drains.pixels[from];
        area[to] += area[from];
        inflows[to] -= 1;
        order.extend((inflows[to] == 0).then_some(to));
        next += 1;
    }
    for &from in order.iter().rev() {
        let (to, run) = drains.pixels[from];
        let power = cut * area[from].sqrt() / run;
        land.pixels[from] = (land.pixels[from] + power * land.pixels[to]) / (1.0 + power);
    }
    *land = Grid::from_fn(size, |x, y| {
        let around: f32 = AROUND
            .iter()
            .map(|[right, down]| land.clamped(x as i32 + right, y as i32 + down))
            .sum();
        land.at(x, y) + (around / 8.0 - land.at(x, y)) * 0.012
    });
}
