//! Gathers the light that a white, matt surface would have at each texel.

use glam::{DVec3, UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    paths::Tracer,
    points::{Pairs, Points},
    wave::{Path, Wave},
};
use crate::base::{color::luminance, error::Result, picture::Grid, profile};

/// The side of a block of texels that get the same number of rays.
const BLOCK: u32 = 16;

/// A block needs only half of the rays if one ray's variance is under this many times its squared mean.
const MAX_CALM_VARIANCE: f32 = 1.5;

impl Tracer<'_> {
    /// Every texel gets half of the pairs, and those in noisy blocks get the rest, with the next seed.
    pub(super) fn gather_diffuse(&mut self, points: &Points<'_>, pairs: Pairs) -> Result<Grid<Vec3>> {
        let start = |wave: &mut Wave<'_>, path: Path, texel: UVec2| {
            let guide = &points.guides[texel];
            wave.start_diffuse(path, points.origins[texel], guide.normal, guide.face_normal);
        };
        let first = Pairs {
            count: pairs.count.div_ceil(2),
            ..pairs
        };
        let rest = Pairs {
            count: pairs.count - first.count,
            seed: pairs.seed + 1,
            ..pairs
        };
        let mut texels = points.texels_where(|_, receiver| !receiver.surface.is_catcher());
        let mut light = Grid::filled(points.size(), Halves::ZERO);
        self.add_pairs(&mut light, &texels, first, 1.0, start)?;

        let variances = relative_variances(&light, &texels);
        texels.retain(|texel| variances[texel / BLOCK] * first.count as f32 > MAX_CALM_VARIANCE);
        let share = rest.count as f32 / pairs.count as f32;
        for &texel in &texels {
            light[texel] = light[texel].times(Vec3::splat(1.0 - share));
        }
        self.add_pairs(&mut light, &texels, rest, share, start)?;
        Ok(profile::stage("denoise", || {
            denoise(
                light.size,
                |x, y| light.at(x, y),
                |x, y| points.guides.at(x, y),
                Lobe::Diffuse,
            )
        }))
    }
}

/// Of one half's light, in each block and those around it. In a block that is darker than the picture's mean it counts for
/// less, as it will once the light is encoded for a screen.
fn relative_variances(light: &Grid<Halves>, texels: &[UVec2]) -> Grid<f32> {
    let mut sums = Grid::filled(light.size.map(|side| side.div_ceil(BLOCK)), DVec3::ZERO);
    for &texel in texels {
        let Halves { mean, error } = light[texel];
        let variance = 2.0 * f64::from(luminance(error)).powi(2);
        sums[texel / BLOCK] += DVec3::new(1.0, luminance(mean).into(), variance);
    }
    let all: DVec3 = sums.pixels.iter().sum();
    let own = |x: i32, y: i32| {
        let [count, light, variance] = sums.clamped(x, y).to_array();
        let mean = light / count;
        // An empty block gives no number, which `max` turns into 0.
        (variance / count / (mean * mean.max(all.y / all.x))).max(0.0) as f32
    };
    Grid::from_fn(sums.size, |x, y| {
        let around = (0..9).map(|index| own(x as i32 + index % 3 - 1, y as i32 + index / 3 - 1));
        around.sum::<f32>() / 9.0
    })
}
