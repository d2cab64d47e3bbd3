//! The sphere of directions, cut into cells on the faces of a cube, and light that is stored by direction.
//!
//! Cell borders lie on the world's axis planes, so light from below a floor never bleeds into the light above it.

use std::{f32::consts::TAU, sync::LazyLock};

use glam::{Vec2, Vec3};

use crate::base::color::luminance;

/// Across a face.
pub const BIN_SIDE: usize = 4;
pub const BINS: usize = 6 * BIN_SIDE * BIN_SIDE;
const CORNER_SIDE: usize = BIN_SIDE + 1;
const CORNERS: usize = 6 * CORNER_SIDE * CORNER_SIDE;

/// `place` lies in the unit square. A quadratic warp keeps the cells within a factor of two in size.
fn direction_on(face: usize, place: Vec2) -> Vec3 {
    let warp = |along: f32| along * (along.abs() + 2.0) / 3.0;
    let (u, v, out) = (
        warp(2.0 * place.x - 1.0),
        warp(2.0 * place.y - 1.0),
        1.0 - 2.0 * (face % 2) as f32,
    );
    let toward = [Vec3::new(out, u, v), Vec3::new(v, out, u), Vec3::new(u, v, out)][face / 2];
    toward / (1.0 + u * u + v * v).sqrt()
}

fn place_of(direction: Vec3) -> (usize, Vec2) {
    let (Vec3 { x, y, z }, size) = (direction, direction.abs());
    let (axis, out, u, v) = match (size.x >= size.y && size.x >= size.z, size.y >= size.z) {
        (true, _) => (0, x, y, z),
        (false, true) => (1, y, z, x),
        (false, false) => (2, z, x, y),
    };
    let scale = 3.0 / out.abs();
    let unwarp = |along: f32| {
        0.5 + (0.5 * (1.0 + along.abs() * scale).sqrt() - 0.5)
            .min(0.499_99)
            .copysign(along)
    };
    (2 * axis + usize::from(out < 0.0), Vec2::new(unwarp(u), unwarp(v)))
}

/// `side` × `side` cells on each face, numbered by face, row and column.
pub struct Cells {
    pub side: usize,
    pub solid_angles: Vec<f32>,
}

impl Cells {
    pub fn new(side: usize) -> Self {
        let mut cells = Self {
            side,
            solid_angles: Vec::new(),
        };
        let area = |cell: usize| {
            let [a, b, c, d] = [Vec2::ZERO, Vec2::ONE, Vec2::X, Vec2::Y].map(|corner| cells.direction(cell, corner));
            (b - a).cross(d - c).length()
        };
        let areas: Vec<f32> = (0..6 * side * side).map(area).collect();
        let scale = 2.0 * TAU / areas.iter().sum::<f32>();
        cells.solid_angles = areas.iter().map(|area| area * scale).collect();
        cells
    }

    pub fn count(&self) -> usize {
        self.solid_angles.len()
    }

    /// `within` lies in the unit square.
    pub fn direction(&self, cell: usize, within: Vec2) -> Vec3 {
        let (row, column) = (cell as u32 / self.side as u32, cell as u32 % self.side as u32);
        let (face, row) = (row / self.side as u32, row % self.side as u32);
        direction_on(
            face as usize,
            (Vec2::new(column as f32, row as f32) + within) / self.side as f32,
        )
    }

    pub fn toward(&self, direction: Vec3) -> usize {
        cell_toward(direction, self.side)
    }

    /// The cells that share a side with it, across the cube's edges too.
    pub fn neighbours(&self, cell: usize) -> [usize; 4] {
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|step| self.toward(self.direction(cell, step * 0.7 + 0.5)))
    }
}

fn cell_toward(direction: Vec3, side: usize) -> usize {
    let (face, place) = place_of(direction);
    (face * side + (place.y * side as f32) as usize) * side + (place.x * side as f32) as usize
}

pub fn bin_toward(direction: Vec3) -> usize {
    cell_toward(direction, BIN_SIDE)
}

/// Where a normal falls among the corners of the bins.
#[derive(Clone, Copy)]
pub struct Facing {
    corner: usize,
    weights: [f32; 4],
}

impl Facing {
    pub fn new(normal: Vec3) -> Self {
        let (face, place) = place_of(normal);
        let place = place * BIN_SIDE as f32;
        let (column, row) = (place.x as usize, place.y as usize);
        let (x, y) = (place.x - column as f32, place.y - row as f32);
        let weights = [(1.0 - x) * (1.0 - y), x * (1.0 - y), (1.0 - x) * y, x * y];
        Self {
            corner: (face * CORNER_SIDE + row) * CORNER_SIDE + column,
            weights,
        }
    }
}

/// The light that arrives at a point from all around.
pub struct Surround {
    /// The mean radiance in each bin.
    pub bins: [Vec3; BINS],
    pub luminances: [f32; BINS],
    /// Irradiance over π, for a normal at each corner of the bins.
    matt: [Vec3; CORNERS],
}

/// For each bin, its solid angle and its share in each corner's irradiance.
static SHARES: LazyLock<Vec<(f32, [f32; CORNERS])>> = LazyLock::new(|| {
    let (fine, mut shares) = (Cells::new(6 * BIN_SIDE), vec![(0.0, [0.0; CORNERS]); BINS]);
    let normal_at = |corner: usize| {
        let (column, row) = (corner % CORNER_SIDE, corner / CORNER_SIDE % CORNER_SIDE);
        direction_on(
            corner / CORNER_SIDE.pow(2),
            Vec2::new(column as f32, row as f32) / BIN_SIDE as f32,
        )
    };
    let normals: [Vec3; CORNERS] = std::array::from_fn(normal_at);
    for (cell, solid_angle) in fine.solid_angles.iter().enumerate() {
        let direction = fine.direction(cell, Vec2::splat(0.5));
        let (total, row) = &mut shares[bin_toward(direction)];
        *total += solid_angle;
        row.iter_mut()
            .zip(normals)
            .for_each(|(share, normal)| *share += normal.dot(direction).max(0.0) * solid_angle);
    }
    for corner in 0..CORNERS {
        let sum: f32 = shares.iter().map(|(_, row)| row[corner]).sum();
        shares.iter_mut().for_each(|(_, row)| row[corner] /= sum);
    }
    shares
});

impl Surround {
    /// From each bin's radiance times its solid angle.
    pub fn new(fluxes: [Vec3; BINS]) -> Self {
        let bins: [Vec3; BINS] = std::array::from_fn(|bin| fluxes[bin] / SHARES[bin].0);
        let mut channels = [[0.0; CORNERS]; 3];
        for (radiance, (_, shares)) in bins.iter().zip(SHARES.iter()) {
            for (channel, level) in channels.iter_mut().zip(radiance.to_array()) {
                channel
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(sum, share)| *sum += share * level);
            }
        }
        let matt = std::array::from_fn(|corner| Vec3::from(channels.each_ref().map(|channel| channel[corner])));
        Self {
            bins,
            luminances: bins.map(luminance),
            matt,
        }
    }

    /// The radiance of a white matt surface.
    pub fn matt(&self, Facing { corner, weights }: Facing) -> Vec3 {
        let near = &self.matt[corner..corner + CORNER_SIDE + 2];
        near[0] * weights[0]
            + near[1] * weights[1]
            + near[CORNER_SIDE] * weights[2]
            + near[CORNER_SIDE + 1] * weights[3]
    }

    pub fn mean(&self) -> Vec3 {
        self.bins
            .iter()
            .zip(SHARES.iter())
            .map(|(radiance, (angle, _))| *radiance * *angle)
            .sum::<Vec3>()
            / (2.0 * TAU)
    }
}

/// Two numbers in [0, 1) from two keys.
pub fn scatter(seed: u64, index: usize) -> Vec2 {
    let bits = crate::anim::noise::mixed(seed.wrapping_add(index as u64));
    Vec2::new((bits >> 40) as f32, (bits >> 16 & 0xff_ffff) as f32) / (1 << 24) as f32
}

/// Point `index` of `count`, spread evenly over the unit square.
pub fn lattice(index: usize, count: usize) -> Vec2 {
    Vec2::new(
        (index as f32 + 0.5) / count as f32,
        (index as f64 * 0.618_033_988_749_895).fract() as f32,
    )
}
