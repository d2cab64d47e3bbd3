//! Path guiding: learns where bright light comes from in each part of the scene, so that more rays go there.
//!
//! In a room that is the window and the patch of sun, which few rays would find by chance.

use std::f32::consts::FRAC_1_PI;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    cell::{CellSizes, cube_key},
    distribution::Distribution,
    sampler::{Choice, Sampler, cosine_weighted, in_disc_around},
};

const SIDE: usize = 24;
type Directions = Distribution<SIDE>;

/// Only light above this many times its region's mean is worth aiming at.
const BRIGHT_FACTOR: f32 = 2.0;

/// Rays are guided in about the share that such light has. It goes in steps, so that it seldom changes between frames.
const SHARE_STEP: f32 = 0.3;
const MAX_SHARE: f32 = 0.6;

/// A bright ray counts for the directions around it too, which the rest of its region sees that light in.
const SPLAT_RADIUS: f32 = 0.12;
const SPLAT_POINTS: usize = 8;

/// What one ray has found.
pub struct Finding {
    pub origin: Vec3,
    pub face_normal: Vec3,
    pub direction: Vec3,
    pub luminance: f32,
}

pub struct Guiding {
    sizes: CellSizes,
    regions: FxHashMap<u64, Region>,
}

struct Region {
    directions: Directions,
    /// Of the rays, which follow `directions`.
    share: f32,
}

impl Guiding {
    /// `sizes` are those of its regions.
    pub fn new(sizes: CellSizes, findings: &[Finding]) -> Self {
        let mut by_region: FxHashMap<u64, Vec<&Finding>> = FxHashMap::default();
        for finding in findings {
            let region = region_key(&sizes, finding.origin, finding.face_normal);
            by_region.entry(region).or_default().push(finding);
        }
        let learn = |(key, findings): (u64, Vec<&Finding>)| Some((key, Region::new(&findings)?));
        Self {
            sizes,
            regions: by_region.into_par_iter().filter_map(learn).collect(),
        }
    }

    #[inline]
    pub fn lobe(&self, origin: Vec3, normal: Vec3, face_normal: Vec3) -> DiffuseLobe<'_> {
        let mut lobe = DiffuseLobe::unguided(normal);
        if !self.regions.is_empty() {
            lobe.region = self.regions.get(&region_key(&self.sizes, origin, face_normal));
        }
        lobe
    }
}

#[inline]
fn region_key(sizes: &CellSizes, origin: Vec3, face_normal: Vec3) -> u64 {
    cube_key(origin, face_normal, sizes.at(origin))
}

impl Region {
    fn new(findings: &[&Finding]) -> Option<Self> {
        let total: f32 = findings.iter().map(|finding| finding.luminance).sum();
        let threshold = BRIGHT_FACTOR * total / findings.len() as f32;
        let bright_findings = || findings.iter().filter(|finding| finding.luminance > threshold);
        let bright: f32 = bright_findings().map(|finding| finding.luminance - threshold).sum();
        let share = ((bright / total / SHARE_STEP).round() * SHARE_STEP).min(MAX_SHARE);
        if !bright.is_normal() || share == 0.0 {
            return None;
        }
        let splat: [Vec2; SPLAT_POINTS] =
            std::array::from_fn(|index| Sampler::new(index as u32, 0).point(Choice::Jitter));
        let mut weights = [0.0; SIDE * SIDE];
        for finding in bright_findings() {
            for point in splat {
                let direction = finding.direction + in_disc_around(finding.direction, point) * SPLAT_RADIUS;
                weights[Directions::bin_toward(direction)] += finding.luminance - threshold;
            }
        }
        Some(Self {
            directions: Directions::new(&weights),
            share,
        })
    }
}

/// How a matt surface's rays are drawn: by the cosine, and in a share of them by its region's guidance.
#[derive(Clone, Copy)]
pub struct DiffuseLobe<'a> {
    normal: Vec3,
    region: Option<&'a Region>,
}

impl DiffuseLobe<'_> {
    pub fn unguided(normal: Vec3) -> Self {
        Self { normal, region: None }
    }

    /// The radiance of a white surface for one lux from there.
    #[inline]
    pub fn lambert(&self, direction: Vec3) -> f32 {
        direction.dot(self.normal).max(0.0) * FRAC_1_PI
    }

    #[inline]
    pub fn sample(&self, sampler: Sampler) -> Vec3 {
        let mut point = sampler.point(Choice::Direction);
        if let Some(region) = self.region {
            if point.x < region.share {
                point.x /= region.share;
                return region.directions.sample(point);
            }
            point.x = (point.x - region.share) / (1.0 - region.share);
        }
        cosine_weighted(self.normal, point)
    }

    /// Per steradian.
    #[inline]
    pub fn density(&self, direction: Vec3) -> f32 {
        let unguided = self.lambert(direction);
        self.region.map_or(unguided, |region| {
            unguided * (1.0 - region.share) + region.directions.density(direction) * region.share
        })
    }
}
