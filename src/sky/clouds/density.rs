//! Where the clouds are. Lengths are in the layer's thicknesses unless they say otherwise, and the numbers are tuned by eye.

use glam::{DVec3, Vec3};

use super::{
    noise::{BILLOWS, WEATHER},
    shell::Shell,
};
use crate::{
    snapshot::Clouds,
    terrain::noise::{OCTAVE_TURN, nyquist_fade, smoothstep, solid_noise},
};

/// Of the weather's two lookups, whose ratio keeps the pattern from repeating, and of the billows' three.
const WEATHER_PERIODS: [f32; 2] = [17.0, 83.0];
const BILLOW_PERIODS: [f32; 3] = [3.1, 0.67, 0.19];
const BILLOW_DEPTHS: [f32; 3] = [0.4, 0.19, 0.085];

/// The most by which they can swell a cloud.
pub const MAX_SWELLING: f32 = 0.34;

/// Metres a second at which billows rise through the clouds, and at which the weather changes.
const UPDRAFT: f64 = 2.5;
const CHANGE: f64 = 1.2;

/// Metres across a planet's largest weather systems, which begin so far from its origin, where `cover` holds as it is.
const SYSTEM_SIZE: f64 = 2.2e6;
const SYSTEMS_FROM: [f32; 2] = [8e4, 5e5];

/// Metres, along the wind and across it.
const CIRRUS_PERIODS: [f64; 2] = [150_000.0, 36_000.0];

pub struct Field {
    pub clouds: Clouds,
    pub shell: Shell,
    /// What turns a point of the shell's space into one that drifts with the clouds.
    offset: DVec3,
    /// The world's origin, in the shell's space.
    home: DVec3,
}

/// A place in the layer.
#[derive(Clone, Copy)]
pub struct Point {
    /// On the base beneath it, drifting with the clouds.
    pub foot: Vec3,
    pub up: Vec3,
    /// From 0 at the base to 1 at the top.
    pub height: f32,
}

impl Point {
    /// The layer is taken to be flat over so short a way.
    pub fn moved(self, step: Vec3) -> Self {
        let rise = step.dot(self.up);
        Self {
            foot: self.foot + step - self.up * rise,
            height: self.height + rise,
            ..self
        }
    }
}

impl Field {
    pub fn new(clouds: &Clouds, eye: DVec3) -> Self {
        let shell = Shell::new(clouds, eye);
        let home = shell.local(DVec3::ZERO);
        let by_seed = DVec3::new(0.37, 0.61, 0.83) * f64::from(clouds.seed % 1000) * 20.0 * clouds.thickness;
        Self {
            offset: by_seed - home - DVec3::new(clouds.drift.x, clouds.base, clouds.drift.y),
            clouds: *clouds,
            shell,
            home,
        }
    }

    /// `local` is in the shell's space.
    #[inline]
    pub fn point(&self, local: DVec3) -> Point {
        let Clouds { base, thickness, .. } = self.clouds;
        let radius = local.length();
        let up = local / radius;
        let mut foot = up * (self.shell.radius + base) + self.offset;
        if self.clouds.globe.is_none() {
            // That sphere goes along with the eye, and the clouds must not change as it does.
            foot.y = self.offset.y + self.home.y;
        }
        Point {
            foot: (foot / thickness).as_vec3(),
            up: up.as_vec3(),
            height: ((radius - self.shell.radius - base) / thickness) as f32,
        }
    }

    /// The share of the sky that is covered around a point of the shell's space. `footprint` is in metres.
    pub fn cover_at(&self, local: DVec3, footprint: f64) -> f32 {
        let cover = self.clouds.cover;
        let [near, far] = SYSTEMS_FROM;
        let remoteness = smoothstep(near, far, local.distance(self.home) as f32);
        if self.clouds.globe.is_none() || remoteness == 0.0 {
            return cover;
        }
        let start = (local + self.offset) / SYSTEM_SIZE;
        let swirl = DVec3::from_array([1, 2, 3].map(|seed| solid_noise(seed, start * 1.3).into()));
        let mut point = start + swirl * 1.1;
        let mut wavelength = SYSTEM_SIZE;
        let mut amplitude = 1.0;
        let mut noise = 0.0;
        while wavelength > footprint.max(15_000.0) {
            noise += amplitude * solid_noise(4, point) * nyquist_fade(wavelength, footprint);
            point = OCTAVE_TURN * point * 2.1;
            wavelength /= 2.1;
            amplitude *= 0.72;
        }
        let in_system = smoothstep(-0.3, 0.3, noise + (cover - 0.5) * (0.9 + 3.0 * (cover - 0.5).powi(2)));
        cover + (in_system - cover) * remoteness
    }

    /// About how far inside a smooth cloud a point is: a dome over a flat base. It is negative outside.
    #[inline]
    pub fn depth(&self, point: &Point, cover: f32) -> f32 {
        let change = (self.clouds.time * CHANGE / self.clouds.thickness) as f32;
        let place = point.foot + Vec3::Y * change;
        let weather = 0.68 * WEATHER.at(place / WEATHER_PERIODS[0]) + 0.32 * WEATHER.at(place / WEATHER_PERIODS[1]);
        // The mean of the two is less spread than either. An overcast sky closes past the last of it.
        let threshold = 0.87 - 0.7 * cover - 0.5 * cover.powi(8) + 0.45 * (1.0 - cover).powi(12);
        let strength = 2.4 * (weather - threshold);
        let height = point.height;
        let dome = strength.min(0.16 + 0.85 * weather * weather + 0.25 * cover.powi(16)) - 0.8 * height * height;
        dome.min(2.2 * (height - 0.14 + 0.1 * weather))
            .min(1.5 * (0.9 - height))
    }

    /// What so many of the billows' octaves add to that, as far as a `footprint` can show them.
    #[inline]
    pub fn swelling(&self, point: &Point, octaves: usize, footprint: f32) -> f32 {
        let rise = (self.clouds.time * UPDRAFT / self.clouds.thickness) as f32;
        let place = point.foot + point.up * (point.height - rise);
        let mut swelling = 0.0;
        for (period, depth) in BILLOW_PERIODS.into_iter().zip(BILLOW_DEPTHS).take(octaves) {
            let fade = (period / (8.0 * footprint) - 1.0).min(1.0);
            if fade > 0.0 {
                swelling += (BILLOWS.at(place / period) - 0.5) * depth * fade;
            }
        }
        swelling
    }

    /// The optical depth straight through the cirrus, at a point of the shell's space. `footprint` is in metres.
    pub fn cirrus_depth(&self, local: DVec3, footprint: f64) -> f32 {
        let [along, across] = CIRRUS_PERIODS;
        let place = local + self.offset;
        let level = if self.clouds.globe.is_some() {
            place
        } else {
            place.with_y(0.0)
        };
        let turned = DVec3::new(0.9 * level.x + 0.44 * level.z, level.y, 0.9 * level.z - 0.44 * level.x);
        let scaled = (turned / DVec3::new(along, across, across)).as_vec3();
        let curl = solid_noise(5, turned / 19_000.0);
        let curled = scaled + Vec3::new(0.02, 0.0, 0.13) * curl;
        let patch = smoothstep(
            0.0,
            0.5,
            WEATHER.at(scaled * Vec3::new(1.3, 0.5, 0.5)) - 1.0 + 1.3 * self.clouds.cirrus,
        );
        let strand = |frequency: f32| {
            let fade = nyquist_fade(across / f64::from(frequency) / 12.0, footprint);
            1.0 + (BILLOWS.at(curled * Vec3::new(0.6, 1.0, 1.0) * frequency) - 0.5) * 1.3 * fade
        };
        0.3 * patch * strand(1.7) * strand(5.3) * strand(14.0)
    }
}
