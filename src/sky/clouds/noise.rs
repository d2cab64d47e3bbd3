//! Volumes of noise that repeat. A point's coordinates are in periods.

use std::sync::LazyLock;

use glam::{IVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::terrain::noise::solid_hash;

const SIDE: i32 = 64;

/// Where clouds form. Its values are even from 0 to 1, so that a threshold gives a known cover.
pub static WEATHER: LazyLock<Volume> = LazyLock::new(|| {
    Volume::equalised(|point| cells(1, point, 6) + 0.55 * cells(2, point, 13) + 0.6 * cells(3, point, 3))
});

/// Rounded lumps, with creases between them.
pub static BILLOWS: LazyLock<Volume> = LazyLock::new(|| {
    Volume::equalised(|point| cells(4, point, 5) + 0.45 * cells(5, point, 11) + 0.2 * cells(6, point, 21))
});

/// Each cell holds its eight corners, so that one load is enough to interpolate.
pub struct Volume(Vec<[[u8; 4]; 2]>);

impl Volume {
    fn equalised(value: impl Fn(Vec3) -> f32 + Sync) -> Self {
        let count = SIDE.pow(3);
        let cell_of = |index: i32| IVec3::new(index % SIDE, index / SIDE % SIDE, index / (SIDE * SIDE));
        let values: Vec<f32> = (0..count)
            .into_par_iter()
            .map(|index| value(cell_of(index).as_vec3() / SIDE as f32))
            .collect();
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut ranks = vec![0; values.len()];
        for (rank, index) in order.into_iter().enumerate() {
            ranks[index] = (rank * 256 / values.len()) as u8;
        }
        let corners = |index: i32| {
            let corner = |x: i32, y: i32, z: i32| ranks[index_of(cell_of(index) + IVec3::new(x, y, z))];
            [0, 1].map(|z| [corner(0, 0, z), corner(1, 0, z), corner(0, 1, z), corner(1, 1, z)])
        };
        Self((0..count).map(corners).collect())
    }

    /// From 0 to 1.
    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        let scaled = point * SIDE as f32;
        // A cast is quicker than `floor` without SSE 4.
        let floor = |value: f32| value as i32 - i32::from(value < 0.0);
        let cell = IVec3::new(floor(scaled.x), floor(scaled.y), floor(scaled.z));
        let within = scaled - cell.as_vec3();
        let [front, back] = self.0[index_of(cell)].map(|face| Vec4::from_array(face.map(f32::from)));
        let face = front + (back - front) * within.z;
        let top = face.x + (face.y - face.x) * within.x;
        let bottom = face.z + (face.w - face.z) * within.x;
        (top + (bottom - top) * within.y) / 255.0
    }
}

#[inline]
fn index_of(cell: IVec3) -> usize {
    let wrapped = cell & (SIDE - 1);
    (wrapped.x + SIDE * (wrapped.y + SIDE * wrapped.z)) as usize
}

/// Worley's (1996) noise with so many cells a side, highest at each cell's own point.
fn cells(seed: u32, point: Vec3, count: i32) -> f32 {
    let scaled = point * count as f32;
    let mut nearest = 1.0f32;
    for index in 0..27 {
        let cell = scaled.as_ivec3() + IVec3::new(index % 3, index / 3 % 3, index / 9) - 1;
        let [x, y, z, _] = solid_hash(seed, cell.rem_euclid(IVec3::splat(count))).to_be_bytes();
        let own = cell.as_vec3() + Vec3::new(x.into(), y.into(), z.into()) / 256.0;
        nearest = nearest.min(own.distance_squared(scaled));
    }
    1.0 - nearest.sqrt()
}
