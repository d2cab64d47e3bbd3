//! Erosion by streams, and by the creep of soil.

use glam::{IVec2, UVec2};

use super::noise::hash;
use crate::base::picture::Grid;

const NEIGHBOURS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// Each slope is weighted by this plus a random byte, so only one that is 2.3 times as steep as another always wins.
const MIN_SLOPE_WEIGHT: u32 = 200;

/// The share of the way to its neighbours' mean that a sample moves in one step. It is tuned by eye.
const DIFFUSION: f32 = 0.012;

/// The neighbour that a sample drains to. A pit drains to itself.
#[derive(Clone, Copy)]
struct Receiver {
    index: usize,
    /// In samples.
    distance: f32,
}

/// One implicit step of the stream power law (Braun and Willett, 2013), then a little diffusion.
pub fn erode(land: &mut Grid<f32>, erodibility: f32, seed: u32) {
    let receivers = Grid::from_fn(land.size, |x, y| receiver(land, UVec2::new(x, y), seed)).pixels;
    let drainage = Drainage::new(&receivers);
    // Working upstream, each sample's receiver already has its new height.
    for &index in drainage.downstream_order.iter().rev() {
        let receiver = receivers[index];
        let power = erodibility * drainage.areas[index].sqrt() / receiver.distance;
        land.pixels[index] = (land.pixels[index] + power * land.pixels[receiver.index]) / (1.0 + power);
    }
    *land = diffused(land);
}

/// A lower neighbour, chosen by slope and by chance. The chance keeps streams off the grid's axes.
fn receiver(land: &Grid<f32>, from: UVec2, seed: u32) -> Receiver {
    let index_of = |sample: UVec2| (sample.y * land.size.x + sample.x) as usize;
    let mut best = Receiver {
        index: index_of(from),
        distance: 1.0,
    };
    let mut best_score = 0.0;
    for (direction, step) in (0..).zip(NEIGHBOURS.map(IVec2::from)) {
        let to = (from.as_ivec2() + step).as_uvec2();
        if !to.cmplt(land.size).all() {
            continue;
        }
        let distance = step.as_vec2().length();
        let slope = (land.at(from.x, from.y) - land.at(to.x, to.y)) / distance;
        let random_byte = hash(seed ^ (direction << 20), from.as_i64vec2()) >> 24;
        let score = slope * (MIN_SLOPE_WEIGHT + random_byte) as f32;
        if score > best_score {
            best_score = score;
            best = Receiver {
                index: index_of(to),
                distance,
            };
        }
    }
    best
}

struct Drainage {
    /// Every sample but the pits, each before its receiver.
    downstream_order: Vec<usize>,
    /// How many samples drain through each, itself included.
    areas: Vec<f32>,
}

impl Drainage {
    /// By a topological sort.
    fn new(receivers: &[Receiver]) -> Self {
        let mut pending_donors = vec![0u8; receivers.len()];
        for receiver in receivers {
            pending_donors[receiver.index] += 1;
        }
        let mut order: Vec<usize> = (0..receivers.len())
            .filter(|&index| pending_donors[index] == 0)
            .collect();
        let mut areas = vec![1.0; receivers.len()];
        let mut next = 0;
        while let Some(&donor) = order.get(next) {
            let receiver = receivers[donor].index;
            areas[receiver] += areas[donor];
            pending_donors[receiver] -= 1;
            if pending_donors[receiver] == 0 {
                order.push(receiver);
            }
            next += 1;
        }
        Self {
            downstream_order: order,
            areas,
        }
    }
}

fn diffused(land: &Grid<f32>) -> Grid<f32> {
    Grid::from_fn(land.size, |x, y| {
        let neighbour = |[right, down]: &[i32; 2]| land.clamped(x as i32 + right, y as i32 + down);
        let mean = NEIGHBOURS.iter().map(neighbour).sum::<f32>() / 8.0;
        let height = land.at(x, y);
        height + (mean - height) * DIFFUSION
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_drains_all_that_is_upstream_of_it() {
        // 0 and 1 meet at 2, which meets 3 at the pit 4.
        let receivers = [2, 2, 4, 4, 4].map(|index| Receiver { index, distance: 1.0 });
        let drainage = Drainage::new(&receivers);
        assert_eq!(drainage.areas, [1.0, 1.0, 3.0, 1.0, 5.0]);
        assert_eq!(drainage.downstream_order, [0, 1, 3, 2]);
    }
}
