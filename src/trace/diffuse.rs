//! Gathers the light that a white, matt surface would have at each texel.

use glam::{DVec3, UVec2, Vec3};
use rayon::prelude::*;

use super::{
    cell::CellSizes,
    denoise::{Halves, Lobe, denoise},
    guiding::{DiffuseLobe, Finding, Guiding},
    paths::Tracer,
    points::{Pairs, Points},
    sampler::{Choice, Sampler, cosine_weighted},
    wave::{Path, Wave},
};
use crate::base::{color::luminance, error::Result, picture::Grid, profile};

/// The side of a block of texels that get the same number of rays.
const BLOCK: u32 = 16;

/// A block gets half of the rays if one ray's variance is under this many times its squared mean.
const MAX_CALM_VARIANCE: f32 = 1.5;

impl Tracer<'_> {
    /// `region_sizes` are those of the guiding's.
    pub(super) fn gather_diffuse(
        &mut self,
        points: &Points<'_>,
        pairs: Pairs,
        region_sizes: CellSizes,
    ) -> Result<Grid<Vec3>> {
        // Land lies open to the sky, so its light has little noise.
        let pilots = points.texels_where(|texel, receiver| {
            let is_mesh = !receiver.surface.is_catcher() && !receiver.surface.is_ground();
            is_mesh && (texel.x + texel.y) % 2 == 0
        });
        let findings = profile::stage("path guiding", || self.pilot_rays(points, &pilots, pairs.seed))?;
        let guiding = profile::stage("path guiding", || Guiding::new(region_sizes, &findings));
        self.cache.mark_bright_cells();

        let variances = relative_variances(points.size(), &pilots, &findings);
        let is_calm = |texel: UVec2| variances[texel / BLOCK] < MAX_CALM_VARIANCE;
        let start = |wave: &mut Wave<'_>, path: Path, texel: UVec2| {
            let guide = &points.guides[texel];
            let origin = points.origins[texel];
            let lobe = guiding.lobe(origin, guide.normal, guide.face_normal);
            wave.start_diffuse(path, origin, lobe, guide.face_normal);
        };
        let mut sums = Grid::filled(points.size(), Halves::ZERO);
        for (calm, count) in [(false, pairs.count), (true, pairs.count.div_ceil(2))] {
            let texels =
                points.texels_where(|texel, receiver| !receiver.surface.is_catcher() && is_calm(texel) == calm);
            self.add_pairs(&mut sums, &texels, Pairs { count, ..pairs }, start)?;
        }
        let guides = || points.guides_where(|_| true);
        Ok(profile::stage("denoise", || {
            denoise(|x, y| sums.at(x, y), &guides(), Lobe::Diffuse)
        }))
    }

    /// Rays of their own say where the others should go, so that they cannot favour the very rays that they guide.
    fn pilot_rays(&mut self, points: &Points<'_>, texels: &[UVec2], seed: u32) -> Result<Vec<Finding>> {
        let pilot = |&texel: &UVec2| {
            let face_normal = points.guides[texel].face_normal;
            let point = Sampler::for_pixel(texel, 0, 1, !seed).point(Choice::Direction);
            Finding {
                origin: points.origins[texel],
                face_normal,
                direction: cosine_weighted(face_normal, point),
                luminance: 0.0,
            }
        };
        let mut findings: Vec<Finding> = texels.par_iter().map(pilot).collect();
        let light = self.trace(findings.len(), 0.0, |wave, slot| {
            let Finding {
                origin,
                face_normal,
                direction,
                ..
            } = findings[slot];
            let found =
                wave.scene
                    .matt_light_toward(origin, DiffuseLobe::unguided(face_normal), face_normal, direction);
            wave.end_matt(&Path::new(slot, Sampler::new(0, 0)), &found);
        })?;
        for (finding, light) in findings.iter_mut().zip(light) {
            finding.luminance = luminance(light);
        }
        Ok(findings)
    }
}

/// Of the pilot rays in each block and those around it. It is 0 where there are none.
fn relative_variances(size: UVec2, texels: &[UVec2], findings: &[Finding]) -> Grid<f32> {
    let mut moments = Grid::filled(size.map(|side| side.div_ceil(BLOCK)), DVec3::ZERO);
    for (&texel, finding) in texels.iter().zip(findings) {
        let light = f64::from(finding.luminance);
        moments[texel / BLOCK] += DVec3::new(1.0, light, light * light);
    }
    let own = |x: i32, y: i32| {
        let [count, sum, squares] = moments.clamped(x, y).to_array();
        (count * squares / (sum * sum) - 1.0).max(0.0) as f32
    };
    Grid::from_fn(moments.size, |x, y| {
        let around = (0..9).map(|index| own(x as i32 + index % 3 - 1, y as i32 + index / 3 - 1));
        around.sum::<f32>() / 9.0
    })
}
