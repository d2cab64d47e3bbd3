//! Which cell of a hash grid in the world a point lies in.

use glam::{IVec3, UVec2, Vec3};

use super::{
    matt::Landing,
    sampler::{Choice, Sampler, in_disc_around},
    strata,
};

/// A short ray starts in a nook, and must not find the light of the open part. So its cell is no larger than it is long,
/// down to this share of the usual size.
const MIN_NOOK_SHARE: f32 = 0.125;

/// Of the cells in a cloud of small spheres, against the usual size.
const CLOUD_CELL_SCALE: f32 = 2.0;

/// Normals are rounded to a grid on a cube, with so many steps along each edge.
const FACINGS: f32 = 4.0;

/// In a key. Each half of a pixel's samples has cells of its own, so that the denoiser can see their noise.
const SECOND_HALF: u64 = 1 << 62;

/// Half of `z_order`'s steps lie within this distance.
const Z_ORDER_METRES: f32 = 10.0;

/// How large cells are, at the least, in metres.
#[derive(Clone, Copy)]
pub struct CellSizes {
    /// In the scene.
    pub eye: Vec3,
    pub at_eye: f32,
    pub per_distance: f32,
    /// For each metre of the ray that lands there. From so far, no finer detail shows.
    pub per_ray_length: f32,
}

/// A landing, with the cell that it is in.
#[derive(Clone, Copy)]
pub struct CachePoint {
    pub key: u64,
    /// The finest of its cell's strata that it is in.
    pub place: u32,
    pub position: Vec3,
    pub normal: Vec3,
}

impl CellSizes {
    #[inline]
    pub(super) fn at(&self, position: Vec3) -> f32 {
        self.at_eye + self.per_distance * position.distance(self.eye)
    }

    /// A place on a curve through all of space that keeps neighbours together, and is finest near the eye.
    #[inline]
    pub(super) fn z_order(&self, position: Vec3) -> u32 {
        let offset = position - self.eye;
        let squeezed = offset / (offset.abs().max_element() + Z_ORDER_METRES);
        let steps = ((squeezed + 1.0) * 511.0).as_uvec3();
        spread_by_two(steps.x) | spread_by_two(steps.y) << 1 | spread_by_two(steps.z) << 2
    }

    #[inline]
    pub(super) fn point(&self, landing: &Landing) -> CachePoint {
        let usual = self.at(landing.position);
        if landing.radius < usual {
            // Among small spheres every ray is short and every facing is met, so each landing would open a cell.
            let size = (usual * CLOUD_CELL_SCALE).max(landing.distance * self.per_ray_length);
            let axis = Vec3::AXES[landing.normal.abs().max_position()];
            return CachePoint {
                normal: landing.normal,
                ..CachePoint::new(landing.position, axis * axis.dot(landing.normal), size)
            };
        }
        let in_nook = landing.distance.clamp(usual * MIN_NOOK_SHARE, usual);
        let size = in_nook.max(landing.distance * self.per_ray_length);
        CachePoint::new(landing.position, landing.normal, size)
    }
}

impl CachePoint {
    /// For a surface that is seen sharply. Over the samples, the jitter blends each cell into the next.
    pub(super) fn jittered(position: Vec3, normal: Vec3, size: f32, sampler: Sampler) -> CachePoint {
        let size = size * (1.0 + sampler.point(Choice::Branch).y);
        let jitter = in_disc_around(normal, sampler.point(Choice::Jitter));
        Self {
            position,
            normal,
            ..Self::new(position + jitter * (size / 2.0), normal + jitter * 0.2, size)
        }
    }

    /// `half` is 0 or 1.
    pub(super) fn in_half(self, half: u8) -> Self {
        Self {
            key: self.key | (SECOND_HALF * u64::from(half)),
            ..self
        }
    }

    /// Each cell has a part for each way that a surface can face.
    #[inline]
    fn new(position: Vec3, normal: Vec3, size: f32) -> Self {
        let fine = grid_place(position, size);
        let axis = normal.abs().max_position();
        let cell = fine >> strata::SIDE.ilog2();
        let within = fine.as_uvec3() % strata::SIDE;
        let facing = ((normal / normal[axis].abs() + 1.0) * (FACINGS / 2.0) + 0.5).as_uvec3();
        let way = facing.x | facing.y << 3 | facing.z << 6;
        Self {
            key: key(cell, size, way),
            place: strata::finest_at(UVec2::new(within[(axis + 1) % 3], within[(axis + 2) % 3])),
            position,
            normal,
        }
    }
}

/// In the grid of the finest strata. A cell's side is `size` rounded down to a power of two.
#[inline]
fn grid_place(position: Vec3, size: f32) -> IVec3 {
    let side = f32::from_bits(size.to_bits() >> 23 << 23);
    // The offset keeps walls at round coordinates off the cells' own.
    let place = (position * side.recip() + 0.371) * strata::SIDE as f32;
    place.as_ivec3().saturating_sub(IVec3::from(place.cmplt(Vec3::ZERO)))
}

/// From the bottom: 15 bits for each coordinate, the size's exponent, and 9 bits of `way`.
#[inline]
fn key(cell: IVec3, size: f32, way: u32) -> u64 {
    let [x, y, z] = cell.to_array().map(|index| u64::from(index as u32 & 0x7fff));
    let rest = size.to_bits() >> 23 | way << 8;
    x | y << 15 | z << 30 | u64::from(rest) << 45
}

/// Puts two zeros above each of ten bits.
#[inline]
fn spread_by_two(mut bits: u32) -> u32 {
    bits = (bits | bits << 16) & 0x0300_00ff;
    bits = (bits | bits << 8) & 0x0300_f00f;
    bits = (bits | bits << 4) & 0x030c_30c3;
    (bits | bits << 2) & 0x0924_9249
}
