//! Where the copies stand. Each cell of a square grid holds at most one, which depends on nothing but the cell.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DVec2, DVec3, I64Vec2};

use super::{Corridors, Ground, TINTS};
use crate::{
    anim::noise::{mixed, random},
    base::digest::{self, Digest},
    terrain::{
        height_pyramid::HeightPyramid,
        mosaic::Mosaic,
        noise::{gradient_noise, hash},
    },
};

/// Over this share of the range of heights, or of the greatest slope, copies thin out toward the limit.
const EDGE_SHARE: f64 = 0.15;
const MAX_EDGE_METRES: f64 = 40.0;

/// Metres that a copy's foot stays above any water.
const FREEBOARD: f64 = 0.15;

/// The standard deviation of the noise that clumps are made from.
const CLUMP_DEVIATION: f64 = 0.29;

pub struct Rules {
    pub seed: u32,
    /// For each square metre, on average where they are allowed.
    pub density: f64,
    pub heights: [f64; 2],
    /// Rise over run.
    pub max_slope: f64,
    pub scale: [f64; 2],
    pub clumping: f64,
    /// Metres.
    pub clump_size: f64,
    /// Radians, either way.
    pub turn: f64,
    pub mask: Option<Mask>,
    pub corridors: Corridors,
}

pub struct Mask {
    pub values: Mosaic<HeightPyramid>,
    /// The value at which every copy is kept.
    pub full: f64,
}

pub struct Planting<'a> {
    pub rules: &'a Rules,
    pub ground: Ground<'a>,
    /// The world's y of any water on the ground.
    pub water_level: Option<f64>,
}

pub struct Plant {
    pub world_from_model: DAffine3,
    pub turn: DMat3,
    /// The ground's rise along X and along Z.
    pub slope: DVec2,
    pub tint: usize,
    /// From -1 to 1.
    pub phase: f64,
}

impl Rules {
    pub fn mean_scale(&self) -> f64 {
        self.scale[0].midpoint(self.scale[1])
    }

    /// Metres between cells. Clumps are denser than the mean, by as much as the gaps between them are thinner.
    pub fn spacing(&self) -> f64 {
        (self.density * (1.0 + self.clumping)).sqrt().recip()
    }

    /// The share of the cells around a point that hold a copy, on ground that allows all.
    fn clump_share(&self, point: DVec2) -> f64 {
        let octave = |number: u32, frequency: f64| {
            f64::from(gradient_noise(
                self.seed ^ (number << 20),
                point / self.clump_size * frequency + 0.37,
            ))
        };
        let noise = octave(1, 1.0) + 0.5 * octave(2, 2.3) + 0.3 * octave(3, 0.31);
        let excess = (noise / CLUMP_DEVIATION * 2.0).clamp(-1.0, 1.0);
        (1.0 + self.clumping * excess) / (1.0 + self.clumping)
    }

    /// From 1 well within the limits of height and slope, to 0 at them.
    fn suitability(&self, altitude: f64, slope: f64) -> f64 {
        let [low, high] = self.heights;
        let edge = ((high - low) * EDGE_SHARE).min(MAX_EDGE_METRES);
        let by_height = ((high - altitude) / edge).min((altitude - low) / edge * 10.0);
        let by_slope = (self.max_slope - slope) / (self.max_slope * EDGE_SHARE).max(1e-9);
        if slope == 0.0 {
            by_height
        } else {
            by_height.min(by_slope)
        }
        .clamp(0.0, 1.0)
    }
}

impl Planting<'_> {
    /// Of all that can change while a film plays.
    pub fn digest(&self) -> Digest {
        digest::of_data(&(self.ground.digest(), self.water_level))
    }

    /// Between two corners. Each step of `thinning` keeps one in four of those that the last kept.
    pub fn within(&self, [min, max]: [DVec2; 2], thinning: u32) -> Vec<Plant> {
        let rules = self.rules;
        let block = rules.spacing() * (1u64 << thinning) as f64;
        let [first, last] = [min, max].map(|corner| (corner / block).floor().as_i64vec2());
        let mut plants = Vec::new();
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                let mut cell = I64Vec2::new(x, z);
                for step in (0..thinning).rev() {
                    let bits = hash(rules.seed ^ (step + 1) << 24, cell) >> 30;
                    cell = 2 * cell + I64Vec2::new((bits & 1).into(), (bits >> 1).into());
                }
                let key = mixed(mixed(cell.x as u64 ^ u64::from(rules.seed) << 40) ^ cell.y as u64);
                let draw = |number: i64| random(0, (key as i64).wrapping_add(number));
                let point = (cell.as_dvec2() + 0.5 + 0.5 * DVec2::new(draw(0), draw(1))) * rules.spacing();
                if point.cmpge(min).all() && point.cmplt(max).all() {
                    plants.extend(self.plant_at(point, &draw));
                }
            }
        }
        plants
    }

    /// `draw` gives its cell's random numbers, from -1 to 1. The quickest tests come first.
    fn plant_at(&self, point: DVec2, draw: &impl Fn(i64) -> f64) -> Option<Plant> {
        let rules = self.rules;
        let needed = 0.5 + 0.5 * draw(2);
        let mut chance = rules.clump_share(point);
        if chance <= needed || rules.corridors.holds(point) {
            return None;
        }
        if let Some(mask) = &rules.mask {
            chance *= (self.ground.value_in(&mask.values, point)? / mask.full).clamp(0.0, 1.0);
        }
        let site = self.ground.site(point)?;
        chance *= rules.suitability(site.altitude, site.slope.length());
        let is_wet = self.water_level.is_some_and(|level| site.y < level + FREEBOARD);
        if chance <= needed || is_wet {
            return None;
        }

        let [small, large] = rules.scale;
        // Even in proportion, so that a wide range has many small ones and few large.
        let scale = small * libm::pow(large / small, 0.5 + 0.5 * draw(3));
        let turn = DMat3::from_rotation_y(draw(4) * rules.turn.min(TAU / 2.0));
        // Neighbours tend to share a tint.
        let stand = f64::from(gradient_noise(rules.seed ^ 4 << 20, point / rules.clump_size * 1.7));
        let tint = (0.5 + 0.36 * draw(5) + 0.8 * stand) * TINTS as f64;
        Some(Plant {
            world_from_model: DAffine3::from_mat3_translation(turn * scale, DVec3::new(point.x, site.y, point.y)),
            turn,
            slope: site.slope,
            tint: (tint as usize).min(TINTS - 1),
            phase: draw(6),
        })
    }
}
