//! What the ground is like close up: strata, scree, soil, sand ripples and snow. They only shade it, and their numbers are
//! tuned by eye.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3, Vec4};

use super::{
    chart::{Chart, Patch},
    land::texel_uv,
    noise::{OCTAVE_TURN, gradient_noise, nyquist_fade, smoothstep, solid_cell_of, solid_hash, solid_noise},
    texels::{GroundTexel, SIZE},
    tile::TEXELS,
};
use crate::base::picture::Grid;

const SNOW: Vec3 = Vec3::new(0.86, 0.88, 0.91);
const SOIL: Vec3 = Vec3::new(0.115, 0.08, 0.05);

/// Metres: the thickest beds, the largest stones of a scree, and from one ripple's crest to the next.
const THICKEST_BED: f64 = 60.0;
const SCREE_SIZES: [f64; 3] = [2.4, 0.7, 0.2];
const RIPPLE_WAVELENGTHS: [f64; 2] = [3.1, 0.22];

/// Each but the snow's is a strength from 0 to 1.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize)]
pub struct Cover {
    pub strata: f32,
    pub scree: f32,
    pub soil: f32,
    pub ripples: f32,
    pub snow: Option<Snow>,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub struct Snow {
    /// The height above which it lies on level ground.
    pub line: f32,
    /// Metres over which it thins out, and by which slopes that face the noon sun raise that line.
    pub transition: f32,
    pub toward_noon: Vec3,
}

/// A texel's surroundings.
struct Spot {
    /// On the chart.
    point: DVec3,
    up: Vec3,
    /// Metres between texels.
    footprint: f64,
}

impl Cover {
    /// Changes a tile's normals and grain. Returns what it lays over the colours, premultiplied.
    pub fn apply(&self, chart: &Chart, patch: Patch, ground: &mut Grid<GroundTexel>) -> Option<Grid<Vec4>> {
        if *self == Self::default() {
            return None;
        }
        let covered = Grid::from_fn(SIZE, |x, y| {
            let point = chart.point(patch.site(texel_uv(x, y)));
            let spot = Spot {
                point,
                up: chart
                    .globe()
                    .map_or(DVec3::Y, |globe| globe.world_from_body * point.normalize())
                    .as_vec3(),
                footprint: patch.size.max_element() / f64::from(TEXELS),
            };
            let mut texel = ground.at(x, y);
            let color = self.shade(&mut texel, &spot) * (1.0 - texel.sea);
            (texel, color)
        });
        ground.pixels = covered.pixels.iter().map(|&(texel, _)| texel).collect();
        Some(Grid::from_fn(SIZE, |x, y| covered.at(x, y).1))
    }

    fn shade(&self, texel: &mut GroundTexel, spot: &Spot) -> Vec4 {
        let smooth_normal = texel.normal.normalize();
        let slope = texel.slope;
        let cliff = self.strata * smoothstep(0.55, 1.0, slope);
        if cliff > 0.0 {
            add_strata(texel, spot, cliff);
        }
        // Scree lies at its angle of repose.
        let talus = self.scree * smoothstep(0.35, 0.55, slope) * smoothstep(1.0, 0.75, slope);
        if talus > 0.0 {
            add_scree(texel, spot, talus);
        }
        let level = self.ripples * smoothstep(0.5, 0.25, slope) * (1.0 - texel.sea);
        if level > 0.0 {
            add_ripples(texel, spot, level);
        }
        let mut color = Vec4::ZERO;
        if self.soil > 0.0 {
            let bare = spot.fractal(20, 24.0, 0.75) + 0.25 * slope.min(0.6) + 0.9 * (self.soil - 0.75);
            let share = smoothstep(-0.1, 0.15, bare) * smoothstep(0.9, 0.6, slope);
            color = (SOIL * (1.0 + 2.0 * texel.grain).max(0.3)).extend(1.0) * share;
        }
        if let Some(snow) = &self.snow {
            let drift = spot.fractal(30, f64::from(snow.transition) * 3.0, 0.6);
            let depth =
                (texel.height - snow.line) / snow.transition - 2.0 * smooth_normal.dot(snow.toward_noon) + 1.5 * drift;
            let sticks = smoothstep(1.05, 0.85, slope - 0.06 * depth.min(6.0));
            let share = smoothstep(-0.12, 0.12, depth - texel.grain) * sticks;
            // It fills the hollows.
            texel.normal = texel.normal.lerp(spot.up * texel.normal.dot(spot.up), 0.25 * share);
            color = color.lerp(SNOW.extend(1.0), share);
        }
        color
    }
}

impl Spot {
    /// Up to seven octaves from a wavelength down, each `gain` times as strong as the last.
    fn fractal(&self, seed: u32, longest: f64, gain: f32) -> f32 {
        let octave = |number: i32| {
            let wavelength = longest / 2.3f64.powi(number);
            let fade = nyquist_fade(wavelength, self.footprint);
            (fade > 0.0)
                .then(|| solid_noise(seed + number as u32, self.point / wavelength + 0.3) * gain.powi(number) * fade)
        };
        (0..7).map_while(octave).sum()
    }
}

/// Beds of harder and softer rock, which are nearly level, and stand out as ledges.
fn add_strata(texel: &mut GroundTexel, spot: &Spot, strength: f32) {
    let height = f64::from(texel.height) + 14.0 * f64::from(solid_noise(1, spot.point / 330.0));
    let footprint = spot.footprint * f64::from(texel.slope.max(1.0)) * 1.5;
    let mut thickness = THICKEST_BED;
    let mut ledge = 0.0;
    for seed in 2..8 {
        let fade = nyquist_fade(thickness, footprint) * strength;
        let bed = |offset: f64| gradient_noise(seed, DVec2::new(height / thickness + offset, 0.5));
        texel.grain += 0.55 * bed(0.0) * fade;
        ledge += 1.3 * bed(0.25) * fade;
        thickness /= 2.9;
    }
    texel.normal += spot.up * texel.normal.length() * ledge.clamp(-0.5, 1.5);
}

/// Each cell of a grid is a stone's flat face.
fn add_scree(texel: &mut GroundTexel, spot: &Spot, strength: f32) {
    for (seed, size) in (10..).zip(SCREE_SIZES) {
        let fade = nyquist_fade(size / 1.5, spot.footprint) * strength;
        if fade == 0.0 {
            break;
        }
        let warp = f64::from(solid_noise(seed, spot.point / size)) * 1.2;
        let (cell, _) = solid_cell_of(OCTAVE_TURN * spot.point / size + warp);
        let [x, y, z, shade] = solid_hash(seed, cell)
            .to_be_bytes()
            .map(|byte| f32::from(byte) / 127.5 - 1.0);
        texel.normal += Vec3::new(x, y, z) * texel.normal.length() * 0.24 * fade;
        texel.grain += 0.17 * shade * fade;
    }
}

/// Their crests run about north and south, and wander and fork.
fn add_ripples(texel: &mut GroundTexel, spot: &Spot, strength: f32) {
    for (seed, wavelength) in (15..).zip(RIPPLE_WAVELENGTHS) {
        let fade = nyquist_fade(wavelength / 2.0, spot.footprint) * strength;
        if fade == 0.0 {
            break;
        }
        let place = spot.point / wavelength;
        let wander = f64::from(2.2 * solid_noise(seed, place / 5.0) + 5.0 * solid_noise(seed + 2, place / 23.0));
        let phase = DVec2::from_angle(TAU * (place.dot(DVec3::new(0.9, 0.3, 0.3)) + wander)).as_vec2();
        // The lee side is the steeper.
        let rise = phase.x + 0.35 * (phase.x * phase.x - phase.y * phase.y);
        let size = 1.0 + 2.0 * solid_noise(seed + 4, place / 9.0);
        texel.normal -= Vec3::new(0.95, 0.0, 0.3) * texel.normal.length() * 0.22 * rise * size * fade;
        texel.grain += 0.05 * phase.y * fade;
    }
}
