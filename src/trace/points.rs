//! The points of a view that a gather lights, and the pairs of rays that leave each.

use glam::{UVec2, Vec3};
use rayon::prelude::*;

use super::{
    denoise::Halves,
    guide::Guide,
    paths::Tracer,
    receiver::Receiver,
    sampler::Sampler,
    scene::Scene,
    wave::{Path, Wave},
};
use crate::base::{error::Result, picture::Grid};

/// Rays from one square of this side are traced together, as they walk the same parts of the scene.
const TILE: u32 = 16;

/// What is known of each texel.
pub struct Points<'a> {
    pub receivers: &'a Grid<Option<Receiver>>,
    pub guides: Grid<Guide>,
    /// Where its rays start.
    pub origins: Grid<Vec3>,
}

impl<'a> Points<'a> {
    pub fn new(scene: &Scene, receivers: &'a Grid<Option<Receiver>>) -> Self {
        let guides = Grid::from_fn(receivers.size, |x, y| {
            receivers.at(x, y).as_ref().map_or(Guide::NONE, Guide::new)
        });
        let origins = Grid::from_fn(receivers.size, |x, y| {
            let outside = |receiver: Receiver| receiver.outside(scene, guides.at(x, y).face_normal);
            receivers.at(x, y).map_or(Vec3::ZERO, outside)
        });
        Self {
            receivers,
            guides,
            origins,
        }
    }

    pub fn size(&self) -> UVec2 {
        self.receivers.size
    }

    /// Of those that show a surface, a tile at a time.
    pub fn texels_where(&self, is_wanted: impl Fn(UVec2, &Receiver) -> bool + Sync) -> Vec<UVec2> {
        let size = self.size();
        let in_band = |top: u32| {
            let mut wanted = Vec::new();
            for left in (0..size.x).step_by(TILE as usize) {
                for y in top..size.y.min(top + TILE) {
                    let row = (left..size.x.min(left + TILE)).map(|x| UVec2::new(x, y));
                    wanted.extend(row.filter(|&texel| {
                        self.receivers[texel]
                            .as_ref()
                            .is_some_and(|each| is_wanted(texel, each))
                    }));
                }
            }
            wanted
        };
        let bands: Vec<Vec<UVec2>> = (0..size.y)
            .into_par_iter()
            .step_by(TILE as usize)
            .map(in_band)
            .collect();
        bands.concat()
    }

    pub fn guides_where(
        &self,
        is_wanted: impl Fn(UVec2) -> bool + Sync + Copy,
    ) -> impl Fn(u32, u32) -> Guide + Sync + Copy {
        move |x, y| {
            if is_wanted(UVec2::new(x, y)) {
                self.guides.at(x, y)
            } else {
                Guide::NONE
            }
        }
    }
}

/// The two rays of a pair are independent, and their difference shows the noise.
#[derive(Clone, Copy)]
pub struct Pairs {
    /// For each texel.
    pub count: u32,
    /// Rays that will be averaged or multiplied need different ones.
    pub seed: u32,
    /// Texels so far apart count as neighbours, whose errors cancel.
    pub spacing: u32,
}

impl Pairs {
    pub fn sampler(&self, texel: UVec2, pair: u32, half: u32) -> Sampler {
        Sampler::for_pixel(texel / self.spacing, pair, self.count, 1 + 2 * self.seed + half)
    }
}

impl Tracer<'_> {
    /// Adds a share of the mean light of the paths that `start` begins at each texel.
    pub(super) fn add_pairs(
        &mut self,
        sums: &mut Grid<Halves>,
        texels: &[UVec2],
        pairs: Pairs,
        share: f32,
        start: impl Fn(&mut Wave<'_>, Path, UVec2) + Sync,
    ) -> Result<()> {
        let share = share / pairs.count as f32;
        for pair in 0..pairs.count {
            let light = self.trace(2 * texels.len(), 1e-3, |wave, slot| {
                let texel = texels[slot / 2];
                start(
                    wave,
                    Path::new(slot, pairs.sampler(texel, pair, slot as u32 % 2)),
                    texel,
                );
            })?;
            for (&texel, &[first, second]) in texels.iter().zip(light.as_chunks().0) {
                sums[texel] += Halves::new(first * share, second * share);
            }
        }
        Ok(())
    }
}
