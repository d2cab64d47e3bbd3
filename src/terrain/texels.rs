//! What a tile's textures hold: slopes from the data, how much sky each point sees, and the picture.

use glam::{DVec2, UVec2, Vec2, Vec4};

use super::{
    heights::bilinear,
    land::Land,
    noise::smoothstep,
    tile::{TEXELS, Tile},
};
use crate::base::picture::Grid;

/// Openness changes slowly, and is worked out at every so many texels.
const OPENNESS_STEP: u32 = 8;
const HORIZON_DIRECTIONS: u32 = 8;
const HORIZON_STEPS: i32 = 7;

/// Crags show from the first rise over run, and fully from the second.
const CRAGGY_SLOPES: [f32; 2] = [0.35, 0.9];

pub struct Texels {
    /// Rise over run to the east and to the south, the squared tangent of the mean horizon, and the grain.
    pub relief: Grid<Vec4>,
    /// The picture's sRGB colour, and the height from 0 to 1 of the land's range; or -1 where there is no ground.
    pub paint: Grid<Vec4>,
}

impl Texels {
    pub fn new(land: &Land, tile: Tile) -> Self {
        let (texel, size) = (tile.texel(), UVec2::splat(TEXELS + 1));
        let place = |x: u32, y: u32| tile.corner() + UVec2::new(x, y).as_dvec2() * texel;

        // Slopes are differences between the data's own samples, or between means of them. Interpolating those, and
        // not the heights, keeps the data's cells from showing as facets.
        let step = texel.max(1.0);
        let first = (tile.corner() / step).floor() * step - step;
        let count = UVec2::splat((tile.side() / step).ceil() as u32 + 3);
        let broad = Grid::from_fn(count, |x, y| {
            land.broad(
                first + UVec2::new(x, y).as_dvec2() * step,
                step,
                tile.level.max(0) as usize,
            )
        });
        let exists = Grid::from_fn(count, |x, y| land.exists_at(first + UVec2::new(x, y).as_dvec2() * step));
        let broad = Grid::from_fn(count, |x, y| {
            let (x, y) = (x as i32, y as i32);
            // Beside a hole, only the side with data has a say.
            let through = |x: i32, y: i32, right: i32, down: i32| {
                let [back, on] = [-1, 1]
                    .map(|sign| i32::from(exists.clamped(x + sign * right, y + sign * down) || !exists.clamped(x, y)));
                (broad.clamped(x + on * right, y + on * down).height
                    - broad.clamped(x - back * right, y - back * down).height)
                    / (on + back).max(1) as f32
            };
            // Of a data sample, it is the mean over the four cells around. Coarser levels are means already.
            let slope = |right: i32, down: i32| {
                let own = through(x, y, right, down);
                let beside = |sign: i32| match (x + sign * down, y + sign * right) {
                    (x, y) if exists.clamped(x, y) => through(x, y, right, down),
                    _ => own,
                };
                if tile.level <= 0 {
                    (beside(-1) + 2.0 * own + beside(1)) / 4.0
                } else {
                    own
                }
            };
            let slopes = Vec2::new(slope(1, 0), slope(0, 1)) / (land.spacing * step).as_vec2();
            slopes
                .extend(broad.clamped(x, y).height)
                .extend(broad.clamped(x, y).grain)
        });
        let broad_at = |x: u32, y: u32| broad.bilinear(((place(x, y) - first) / step + 0.5).as_vec2());

        let is_steep = broad
            .pixels
            .iter()
            .any(|each| Vec2::new(each.x, each.y).length() > CRAGGY_SLOPES[0]);
        let fine = Grid::from_fn(size + 2, |x, y| land.fine(place(x, y) - texel, texel, is_steep));
        // It need never be finer than the data.
        let openness_step = OPENNESS_STEP << (-tile.level - 2).clamp(0, 4);
        let horizons = Grid::from_fn(size / openness_step + 1, |x, y| {
            horizon(land, place(x * openness_step, y * openness_step), tile)
        });
        let relief = Grid::from_fn(size, |x, y| {
            let (broad, horizon) = (
                broad_at(x, y),
                bilinear(&horizons, UVec2::new(x, y).as_dvec2() / f64::from(openness_step)),
            );
            let cragginess = smoothstep(CRAGGY_SLOPES[0], CRAGGY_SLOPES[1], Vec2::new(broad.x, broad.y).length());
            let height = |right: u32, down: u32| {
                fine.at(x + right, y + down).height + fine.at(x + right, y + down).crags * cragginess
            };
            let rise = Vec2::new(height(2, 1) - height(0, 1), height(1, 2) - height(1, 0));
            let slopes = Vec2::new(broad.x, broad.y) + rise / (land.spacing * 2.0 * texel).as_vec2();
            slopes
                .clamp_length_max(1000.0)
                .extend(horizon)
                .extend(broad.w + fine.at(x + 1, y + 1).grain)
        });
        let range = (land.heights.highest - land.heights.lowest).max(1e-6);
        let paint = Grid::from_fn(size, |x, y| {
            let color = land.picture(place(x, y), texel);
            color.extend(if land.exists_at(place(x, y)) {
                ((broad_at(x, y).z - land.heights.lowest) / range).clamp(0.0, 1.0)
            } else {
                -1.0
            })
        });
        Self { relief, paint }
    }
}

/// T such that the ground sees 1 / (1 + T) of its sky, weighted by the cosine. Exaggeration scales it by its square.
/// A horizon counts from the ground's own plane, since the sky's light already allows for the slope.
fn horizon(land: &Land, place: DVec2, tile: Tile) -> f32 {
    let nearest = (tile.texel() * f64::from(OPENNESS_STEP) / 2.0).max(1.0);
    let level_of = |distance: f64| (distance / 4.0).log2().max(0.0) as usize;
    let own = land.heights.at(place, level_of(nearest));
    let rise = |direction: DVec2, distance: f64| {
        (land.heights.at(place + direction * distance, level_of(distance)) - own)
            / (direction * land.spacing * distance).length() as f32
    };
    let seen = |index: u32| {
        let direction =
            DVec2::from_angle(std::f64::consts::TAU * (f64::from(index) + 0.5) / f64::from(HORIZON_DIRECTIONS));
        let plane = (rise(direction, nearest) - rise(-direction, nearest)) / 2.0;
        let distances = (0..HORIZON_STEPS)
            .map(|step| nearest * 3f64.powi(step))
            .filter(|distance| land.heights.covers(place + direction * *distance));
        let highest = distances
            .map(|distance| rise(direction, distance))
            .fold(plane, f32::max);
        (1.0 + highest * plane).max(0.0).powi(2) / ((1.0 + highest * highest) * (1.0 + plane * plane))
    };
    1.0 / ((0..HORIZON_DIRECTIONS).map(seen).sum::<f32>() / HORIZON_DIRECTIONS as f32).clamp(0.01, 1.0) - 1.0
}
