//! Shadow catchers: the share of their light that the rest of the scene leaves them.

use glam::Vec3;

use super::{
    denoise::{Halves, Lobe, denoise},
    irradiance_cache::IrradianceCache,
    paths::Tracer,
    points::{Pairs, Points},
    sampler::{Choice, in_disc_around},
    scene::Scene,
};
use crate::base::{error::Result, picture::Grid};

impl Tracer<'_> {
    /// `bare` is the scene with nothing in it but catchers and lights. It is lit by the very same rays, so the share is
    /// exactly 1 where nothing is in their way.
    pub(super) fn caught_shares(&mut self, bare: &Scene, points: &Points<'_>, pairs: Pairs) -> Result<Grid<Vec3>> {
        let actual = self.light_on_catchers(points, pairs)?;
        let mut bare_tracer = Tracer {
            scene: bare,
            cache: &mut IrradianceCache::new(self.cache.sizes),
            scatterer: self.scatterer,
        };
        let open = bare_tracer.light_on_catchers(points, pairs)?;

        let guides = points.guides_where(|texel| points.receivers[texel].is_some_and(|each| each.surface.is_catcher()));
        let open_light = denoise(points.size(), |x, y| open.at(x, y), guides, Lobe::Diffuse);
        let share = |x: u32, y: u32| {
            let scale = open_light.at(x, y).max(Vec3::splat(1e-12)).recip();
            let mut change = actual.at(x, y);
            change += open.at(x, y).times(Vec3::NEG_ONE);
            let mut share = change.times(scale);
            share.mean += 1.0;
            share
        };
        Ok(denoise(points.size(), share, guides, Lobe::Diffuse))
    }

    /// The radiance of a white, matt surface, suns and lamps included.
    fn light_on_catchers(&mut self, points: &Points<'_>, pairs: Pairs) -> Result<Grid<Halves>> {
        let texels = points.texels_where(|_, receiver| receiver.surface.is_catcher());
        let mut sums = Grid::filled(points.size(), Halves::ZERO);
        self.add_pairs(&mut sums, &texels, pairs, 1.0, |wave, path, texel| {
            let normal = points.guides[texel].face_normal;
            let pixel = points.receivers[texel].map_or(0.0, |each| each.pixel);
            // Spread over the pixel, and raised by as much as its normal's rounding may have sunk it.
            let jitter = in_disc_around(normal, path.sampler.point(Choice::Jitter)) * 0.7 + normal * 0.03;
            let origin = points.origins[texel] + jitter * pixel;
            wave.start_diffuse(path, origin, normal, normal);
            wave.start_direct(path, origin, normal);
        })?;
        Ok(sums)
    }
}
