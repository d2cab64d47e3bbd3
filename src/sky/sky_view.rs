//! The air as one eye sees it: the light that it adds and takes, in each direction and at each distance.
//!
//! It joins Hillaire's sky-view table and his aerial-perspective volume, and serves from the ground to deep space.
//! planet.wgsl reads it.

use std::f64::consts::PI;

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::{
    air::{Air, SUNLIGHT_SIZE, SunAngles, look_up, sun_of_share},
    ray::{Ray, Shell, opacity},
};
use crate::base::picture::Grid;

/// Across, by the sine of half the azimuth from the sun. Down, from the horizon to the nadir, and then from the
/// horizon to the top of the air. These are in planet.wgsl too.
const SLICE_SIZE: UVec2 = UVec2::new(96, 128);
const HALF_ROWS: u32 = SLICE_SIZE.y / 2;
/// Slice n is at the end of step n, and one more has all that lies behind.
const STEPS: u32 = 24;
const SLICES_ACROSS: u32 = 5;
/// Where the other tables start, to the right of the slices.
const SIDE: u32 = SLICE_SIZE.x * SLICES_ACROSS;
const ATLAS_SIZE: UVec2 = UVec2::new(SIDE + SUNLIGHT_SIZE.x, SLICE_SIZE.y * SLICES_ACROSS);
const SUNLIGHT_TOP: u32 = SLICE_SIZE.y;
const SKYLIGHT_ROW: u32 = SUNLIGHT_TOP + SUNLIGHT_SIZE.y;

/// An eye is at least this high, so that it has a horizon.
const MIN_HEIGHT: f64 = 0.002;

/// The sky's light on the ground is the mean over so many rings, of so many directions.
const SKYLIGHT_RINGS: u32 = 8;
const SKYLIGHT_AZIMUTHS: u32 = 6;

/// The night glows in proportion to the air that is in the way, of which there is little overhead.
const NIGHT_GAIN: f32 = 3.0;

/// How an eye's directions are laid out in rows.
#[derive(Clone, Copy)]
pub struct Horizon {
    pub height: f64,
    /// From the zenith, in radians.
    pub angle: f64,
    /// The tangents of half the angles from it to the nadir, and to the top of the air or the zenith.
    pub reaches: [f64; 2],
}

impl Horizon {
    pub fn new(shell: &Shell, height: f64) -> Self {
        let height = height.max(MIN_HEIGHT);
        let angle = shell.horizon(height).acos();
        let top_sine = (shell.radius + shell.thickness()) / (shell.radius + height);
        let top = if top_sine < 1.0 { PI - top_sine.asin() } else { 0.0 };
        Self {
            height,
            angle,
            reaches: [PI - angle, angle - top].map(|span| (span / 2.0).tan()),
        }
    }

    /// The cosine of a row's angle from the zenith.
    fn cos_zenith(&self, row: u32) -> f64 {
        let share = f64::from(row % HALF_ROWS) / f64::from(HALF_ROWS - 1);
        let from_horizon = 2.0 * (share * share * self.reaches[(row / HALF_ROWS) as usize]).atan();
        (self.angle + if row < HALF_ROWS { from_horizon } else { -from_horizon }).cos()
    }

    /// The inverse, as a share of all the rows.
    fn share_of(&self, cos_zenith: f32) -> f32 {
        let below = f64::from(cos_zenith.clamp(-1.0, 1.0)).acos() - self.angle;
        let half = usize::from(below <= 0.0);
        let share = ((below.abs() / 2.0).tan() / self.reaches[half]).sqrt().min(1.0) as f32;
        (share * (HALF_ROWS - 1) as f32 + half as f32 * HALF_ROWS as f32) / (SLICE_SIZE.y - 1) as f32
    }
}

pub struct SkyView {
    horizon: Horizon,
    rays: Vec<Ray>,
    /// For each step, the light that the air has added, over its opacity so far. That ratio changes slowly, where the
    /// light itself would not interpolate. The last slice is the whole radiance.
    slices: Vec<Grid<Vec3>>,
}

impl SkyView {
    /// `cos_sun` is of the sun's angle from the zenith.
    pub fn new(air: &Air, height: f64, cos_sun: f32) -> Self {
        let horizon = Horizon::new(&air.shell, height);
        // The night's glow is far brighter than the real one, so it fades for an eye that has left the air.
        let within_air = (2.0 - height / air.shell.composition.top).clamp(0.0, 1.0);
        let night = air.shell.composition.night_radiance * NIGHT_GAIN * within_air as f32;
        let row = |row: u32| {
            let cos_zenith = horizon.cos_zenith(row);
            let ray = air.shell.ray(horizon.height, cos_zenith, row < HALF_ROWS, STEPS);
            let opacities: Vec<Vec3> = ray.steps.iter().map(|step| opacity(step.optical_depth)).collect();
            let mut texels = Vec::with_capacity((SLICE_SIZE.x * (STEPS + 1)) as usize);
            for column in 0..SLICE_SIZE.x {
                let half_sine = column as f32 / (SLICE_SIZE.x - 1) as f32;
                let sun = SunAngles::new(
                    horizon.height,
                    cos_zenith as f32,
                    cos_sun,
                    1.0 - 2.0 * half_sine * half_sine,
                );
                let whole = air.radiance(&ray, sun, |so_far| {
                    texels.push(so_far / opacities[texels.len() % (STEPS + 1) as usize] + night);
                });
                texels.push(whole + night * opacities[opacities.len() - 1]);
            }
            (ray, texels)
        };
        let (rays, rows): (Vec<Ray>, Vec<Vec<Vec3>>) = (0..SLICE_SIZE.y).into_par_iter().map(row).unzip();
        let slice = |slice: u32| Grid::from_fn(SLICE_SIZE, |x, y| rows[y as usize][(x * (STEPS + 1) + slice) as usize]);
        Self {
            horizon,
            rays,
            slices: (0..=STEPS).map(slice).collect(),
        }
    }

    /// All the light from a direction, by the cosines of its angle from the zenith and of its azimuth from the sun.
    pub fn radiance(&self, cos_zenith: f32, cos_azimuth: f32) -> Vec3 {
        let half_sine = (0.5 - 0.5 * cos_azimuth).max(0.0).sqrt();
        look_up(
            &self.slices[STEPS as usize],
            Vec2::new(half_sine, self.horizon.share_of(cos_zenith)),
        )
    }

    /// All that planet.wgsl reads. The sky's light is that on ground at `ground_height`.
    pub fn atlas(&self, air: &Air, ground_height: f64) -> Grid<Vec3> {
        let mut atlas = Grid::filled(ATLAS_SIZE, Vec3::ZERO);
        for (index, slice) in (0..).zip(&self.slices) {
            atlas.paste(
                slice,
                UVec2::new(index % SLICES_ACROSS, index / SLICES_ACROSS) * SLICE_SIZE,
            );
        }
        // The mean extinction up to each step's end.
        let extinctions = Grid::from_fn(SLICE_SIZE.with_x(STEPS), |x, y| {
            let step = &self.rays[y as usize].steps[x as usize];
            step.optical_depth / step.length.max(1e-9)
        });
        atlas.paste(&extinctions, UVec2::new(SIDE, 0));
        atlas.paste(&air.sunlight, UVec2::new(SIDE, SUNLIGHT_TOP));
        atlas.paste(&skylight(air, ground_height), UVec2::new(SIDE, SKYLIGHT_ROW));
        atlas
    }
}

/// The sky's cosine-weighted mean radiance over level ground, in one row from a sun underfoot to one overhead.
fn skylight(air: &Air, height: f64) -> Grid<Vec3> {
    let height = height.max(MIN_HEIGHT);
    let view = |ring: u32| ((ring as f32 + 0.5) / SKYLIGHT_RINGS as f32).sqrt();
    let rays: Vec<Ray> = (0..SKYLIGHT_RINGS)
        .map(|ring| air.shell.ray(height, view(ring).into(), false, STEPS / 2))
        .collect();
    let night = air.shell.composition.night_radiance * NIGHT_GAIN;
    Grid::from_fn(SUNLIGHT_SIZE.with_y(1), |x, _| {
        let cos_sun = sun_of_share(x as f32 / (SUNLIGHT_SIZE.x - 1) as f32);
        let mut sum = Vec3::ZERO;
        for (ring, ray) in (0..).zip(&rays) {
            for azimuth in 0..SKYLIGHT_AZIMUTHS {
                let cos_azimuth = (PI as f32 * (azimuth as f32 + 0.5) / SKYLIGHT_AZIMUTHS as f32).cos();
                sum += air.radiance(ray, SunAngles::new(height, view(ring), cos_sun, cos_azimuth), |_| {});
                sum += night * (1.0 - ray.transmittance());
            }
        }
        sum / (SKYLIGHT_RINGS * SKYLIGHT_AZIMUTHS) as f32
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{geo::body::Body, snapshot::AirSpec};

    #[test]
    fn thin_air_overhead_has_the_radiance_of_single_rayleigh_scattering() {
        // With the sun and the view both high, it is the optical depth above times the phase function.
        let air = Air::of(AirSpec {
            haze: 0.0,
            ..AirSpec::flat(Body::Earth)
        });
        let height = 45.0;
        let cos_sun = 0.8_f32;
        let night = air.shell.composition.night_radiance.x * NIGHT_GAIN;
        let depth = 0.0058 * 8.0 * ((-height as f32 / 8.0).exp() - (-85.0_f32 / 8.0).exp());
        let single = air.sunlight(85.0, 1.0).x * 3.0 / (16.0 * PI as f32) * (1.0 + cos_sun * cos_sun);
        // The sunlit ground below fills half of its sky.
        let from_ground = 0.2 * cos_sun / PI as f32 / 2.0;
        let found = SkyView::new(&air, height, cos_sun).radiance(1.0, 1.0).x / depth - night;
        assert!((found / (single + from_ground) - 1.0).abs() < 0.06, "{found}");
    }

    #[test]
    fn a_low_sun_has_a_blue_glow_on_mars_and_a_red_one_on_earth() {
        let glow = |body: Body| SkyView::new(&Air::of(AirSpec::flat(body)), 0.0, 0.03).radiance(0.06, 1.0);
        assert!(glow(Body::Mars).z > glow(Body::Mars).x);
        assert!(glow(Body::Earth).x > 2.0 * glow(Body::Earth).z);
    }
}
