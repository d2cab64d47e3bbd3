//! A grid's ground at each of a tile's texels: its slopes, its grain and its ambient occlusion.

use std::f64::consts::TAU;

use glam::{DVec2, IVec2, UVec2, Vec2, Vec3, Vec4};

use super::{
    detail::Relief,
    grid_land::GridLand,
    heights::bilinear,
    noise::smoothstep,
    texels::{GroundTexel, SIZE},
    tile::Tile,
};
use crate::base::picture::Grid;

/// Occlusion changes slowly, and is worked out at every so many texels.
const OCCLUSION_STRIDE: u32 = 8;
/// The horizon is sought in this many directions, at this many distances, each three times the last.
const HORIZON_DIRECTIONS: u32 = 8;
const HORIZON_STEPS: i32 = 7;
const MIN_SKY_VISIBILITY: f32 = 0.01;

/// Rise over run, at which crags begin to show, and at which they show fully.
const CRAG_START_SLOPE: f32 = 0.35;
const CRAG_FULL_SLOPE: f32 = 0.9;
const MAX_SLOPE: f32 = 1000.0;

fn place_of_texel(tile: Tile, x: u32, y: u32) -> DVec2 {
    tile.corner() + UVec2::new(x, y).as_dvec2() * tile.texel()
}

pub fn ground(land: &GridLand, tile: Tile) -> Grid<GroundTexel> {
    let base = BaseMap::new(land, tile);
    let range = (land.heights.highest - land.heights.lowest).max(1e-6);
    let texel = tile.texel();
    let has_crags = base.samples().any(|sample| sample.slope.length() > CRAG_START_SLOPE);
    // With a border of one texel, for central differences.
    let detail = Grid::from_fn(SIZE + 2, |x, y| {
        land.fine(place_of_texel(tile, x, y) - texel, texel, has_crags)
    });
    // The stride widens so that it is never less than two of the data's samples, until it spans the tile.
    let stride = OCCLUSION_STRIDE << (-tile.level - 2).clamp(0, 4);
    let occlusion = Grid::from_fn(SIZE / stride + 1, |x, y| {
        horizon_occlusion(land, place_of_texel(tile, x * stride, y * stride), texel)
    });
    let run = (land.spacing * 2.0 * texel).as_vec2();
    Grid::from_fn(SIZE, |x, y| {
        let place = place_of_texel(tile, x, y);
        let base = base.at(place);
        let cragginess = smoothstep(CRAG_START_SLOPE, CRAG_FULL_SLOPE, base.slope.length());
        let height = |relief: Relief| relief.height + relief.crags * cragginess;
        let rise_east = height(detail.at(x + 2, y + 1)) - height(detail.at(x, y + 1));
        let rise_south = height(detail.at(x + 1, y + 2)) - height(detail.at(x + 1, y));
        let slope = (base.slope + Vec2::new(rise_east, rise_south) / run).clamp_length_max(MAX_SLOPE);
        let altitude = ((base.height - land.heights.lowest) / range).clamp(0.0, 1.0);
        GroundTexel {
            normal: Vec3::new(-slope.x, 1.0, -slope.y),
            occlusion: bilinear(&occlusion, UVec2::new(x, y).as_dvec2() / f64::from(stride)),
            slope: slope.length(),
            grain: base.grain + detail.at(x + 1, y + 1).grain,
            height: base.height + land.datum as f32,
            altitude: land.exists_at(place).then_some(altitude),
            sea: 0.0,
        }
    })
}

/// The land without its invented detail.
struct BaseSample {
    slope: Vec2,
    height: f32,
    grain: f32,
}

impl BaseSample {
    fn pack(self) -> Vec4 {
        Vec4::new(self.slope.x, self.slope.y, self.height, self.grain)
    }

    fn unpack(packed: Vec4) -> Self {
        Self {
            slope: Vec2::new(packed.x, packed.y),
            height: packed.z,
            grain: packed.w,
        }
    }
}

/// `BaseSample`s over a tile, at the data's own samples or at means of them. Interpolating their slopes, instead of
/// differentiating interpolated heights, keeps the data's cells from showing as facets.
struct BaseMap {
    packed: Grid<Vec4>,
    /// The place of the first sample, which is outside the tile.
    origin: DVec2,
    step: f64,
}

impl BaseMap {
    fn new(land: &GridLand, tile: Tile) -> Self {
        let step = tile.texel().max(1.0);
        let origin = (tile.corner() / step).floor() * step - step;
        let size = UVec2::splat((tile.side() / step).ceil() as u32 + 3);
        let place = |x: u32, y: u32| origin + UVec2::new(x, y).as_dvec2() * step;
        let level = tile.level.max(0) as usize;
        let patch = Patch {
            relief: Grid::from_fn(size, |x, y| land.broad(place(x, y), step, level)),
            has_ground: Grid::from_fn(size, |x, y| land.exists_at(place(x, y))),
        };
        let packed = Grid::from_fn(size, |x, y| {
            let at = UVec2::new(x, y).as_ivec2();
            // The coarser levels are means, and so are smooth already.
            let rise = |axis: IVec2| {
                if level == 0 {
                    patch.sobel(at, axis)
                } else {
                    patch.central_difference(at, axis)
                }
            };
            let slope = Vec2::new(rise(IVec2::X), rise(IVec2::Y)) / (land.spacing * step).as_vec2();
            let Relief { height, grain, .. } = patch.relief.at(x, y);
            BaseSample { slope, height, grain }.pack()
        });
        Self { packed, origin, step }
    }

    fn at(&self, place: DVec2) -> BaseSample {
        let pixel = (place - self.origin) / self.step + 0.5;
        BaseSample::unpack(self.packed.bilinear(pixel.as_vec2()))
    }

    fn samples(&self) -> impl Iterator<Item = BaseSample> {
        self.packed.pixels.iter().copied().map(BaseSample::unpack)
    }
}

/// Heights to differentiate, with their holes.
struct Patch {
    relief: Grid<Relief>,
    has_ground: Grid<bool>,
}

impl Patch {
    fn height(&self, at: IVec2) -> f32 {
        self.relief.clamped(at.x, at.y).height
    }

    fn has_ground(&self, at: IVec2) -> bool {
        self.has_ground.clamped(at.x, at.y)
    }

    /// The rise from one sample to the next along `axis`. Beside a hole, only the side with data counts.
    fn central_difference(&self, at: IVec2, axis: IVec2) -> f32 {
        let is_in_hole = !self.has_ground(at);
        let back = i32::from(is_in_hole || self.has_ground(at - axis));
        let forward = i32::from(is_in_hole || self.has_ground(at + axis));
        (self.height(at + axis * forward) - self.height(at - axis * back)) / (forward + back).max(1) as f32
    }

    /// The central difference, smoothed across `axis`. That is the mean slope of the four cells around the sample.
    fn sobel(&self, at: IVec2, axis: IVec2) -> f32 {
        let own = self.central_difference(at, axis);
        let beside = |at: IVec2| {
            if self.has_ground(at) {
                self.central_difference(at, axis)
            } else {
                own
            }
        };
        let across = IVec2::new(axis.y, axis.x);
        (beside(at - across) + 2.0 * own + beside(at + across)) / 4.0
    }
}

/// T such that the ground sees 1 / (1 + T) of its sky, weighted by the cosine. Exaggeration scales it by its square.
/// A horizon counts from the ground's own plane, since the sky's light already allows for the slope.
fn horizon_occlusion(land: &GridLand, place: DVec2, texel: f64) -> f32 {
    let nearest = (texel * f64::from(OCCLUSION_STRIDE) / 2.0).max(1.0);
    let own_height = land.heights.at(place, level_at_distance(nearest));
    let slope_toward = |direction: DVec2, distance: f64| {
        let height = land
            .heights
            .at(place + direction * distance, level_at_distance(distance));
        let metres = (direction * land.spacing * distance).length() as f32;
        (height - own_height) / metres
    };
    let visibility = |index: u32| {
        let direction = DVec2::from_angle(TAU * (f64::from(index) + 0.5) / f64::from(HORIZON_DIRECTIONS));
        let ground = (slope_toward(direction, nearest) - slope_toward(-direction, nearest)) / 2.0;
        let mut horizon = ground;
        for step in 0..HORIZON_STEPS {
            let distance = nearest * 3f64.powi(step);
            if land.heights.covers(place + direction * distance) {
                horizon = horizon.max(slope_toward(direction, distance));
            }
        }
        // The squared cosine of the angle between the two slopes.
        (1.0 + horizon * ground).max(0.0).powi(2) / ((1.0 + horizon * horizon) * (1.0 + ground * ground))
    };
    let mean_visibility = (0..HORIZON_DIRECTIONS).map(visibility).sum::<f32>() / HORIZON_DIRECTIONS as f32;
    1.0 / mean_visibility.clamp(MIN_SKY_VISIBILITY, 1.0) - 1.0
}

/// The level whose samples are at most a quarter of `distance` apart.
fn level_at_distance(distance: f64) -> usize {
    ((distance / 4.0) as u64).max(1).ilog2() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIDDLE: DVec2 = DVec2::splat(64.0);

    #[test]
    fn a_plane_has_its_own_slope_and_hides_no_sky() {
        let land = GridLand::bare(129, DVec2::new(2.0, 4.0), |x, y| (x + 3 * y) as f32);
        let texel = ground(&land, Tile::roots_of_grid(&land)[0]).at(64, 64);
        assert_eq!(texel.normal, Vec3::new(-1.0 / 2.0, 1.0, -3.0 / 4.0));
        assert!(texel.occlusion < 1e-3, "{}", texel.occlusion);
        assert_eq!(texel.altitude, Some(0.5));
    }

    #[test]
    fn the_bottom_of_a_cone_is_occluded_by_the_square_of_its_slope() {
        // Under a horizon at the angle h, level ground sees cos² h of its sky, which is 1 / (1 + tan² h).
        let slope = 0.5;
        let height = |x: u32, y: u32| slope * UVec2::new(x, y).as_dvec2().distance(MIDDLE) as f32;
        let occlusion = horizon_occlusion(&GridLand::bare(129, DVec2::ONE, height), MIDDLE, 1.0);
        assert!((occlusion / (slope * slope) - 1.0).abs() < 0.05, "{occlusion}");
    }
}
