//! Shadow catchers: the share of their light that the rest of the scene leaves them.

use glam::Vec3;

use super::{
    denoise::{Halves, Lobe, denoise},
    gather::{GatherSettings, Points, add_pairs, texels_where},
    guide::Guide,
    guiding::DiffuseLobe,
    irradiance_cache::IrradianceCache,
    paths::Tracer,
    sampler::{Choice, in_disc_around},
    scene::Scene,
    wave::Path,
};
use crate::base::{error::Result, picture::Grid};

impl Tracer<'_> {
    /// `bare` is the scene with nothing in it but catchers and lights. It is lit by the very same rays, so the share is
    /// exactly 1 where nothing is in their way.
    pub(super) fn caught_shares(
        &mut self,
        bare: &Scene,
        points: &Points<'_>,
        settings: GatherSettings,
    ) -> Result<Grid<Vec3>> {
        let size = points.receivers.size;
        let actual = self.light_on_catchers(points, settings)?;
        let mut bare_tracer = Tracer {
            scene: bare,
            cache: &mut IrradianceCache::new(self.cache.sizes),
            scatterer: self.scatterer,
        };
        let open = bare_tracer.light_on_catchers(points, settings)?;

        let is_catcher = |x: u32, y: u32| points.receivers.at(x, y).is_some_and(|each| each.surface.is_catcher());
        let guides = Grid::from_fn(size, |x, y| {
            if is_catcher(x, y) {
                points.guides.at(x, y)
            } else {
                Guide::NONE
            }
        });
        let open_light = denoise(open.clone(), &guides, Lobe::Diffuse);
        let shares = Grid::from_fn(size, |x, y| {
            let scale = open_light.at(x, y).max(Vec3::splat(1e-12)).recip();
            let change = actual.at(x, y).less(open.at(x, y));
            change.map(|change| 1.0 + change * scale)
        });
        Ok(denoise(shares, &guides, Lobe::Diffuse))
    }

    /// The radiance of a white, matt surface, suns and lamps included.
    fn light_on_catchers(&mut self, points: &Points<'_>, settings: GatherSettings) -> Result<Grid<Halves>> {
        let receivers = points.receivers;
        let is_catcher = |index: usize| receivers.pixels[index].is_some_and(|each| each.surface.is_catcher());
        let texels = texels_where(receivers.size, is_catcher);
        let mut sums = Grid::filled(receivers.size, Halves::ZERO);
        for pair in 0..settings.pairs {
            let light = self.trace(2 * texels.len(), 1.0, |wave, slot| {
                let texel = texels[slot / 2];
                let sampler = settings.sampler(texel, pair, slot % 2);
                let normal = points.guides.at(texel.x, texel.y).face_normal;
                let pixel = receivers.at(texel.x, texel.y).map_or(0.0, |each| each.pixel);
                // Spread over the pixel, and raised by as much as its normal's rounding may have sunk it.
                let jitter = in_disc_around(normal, sampler.point(Choice::Jitter)) * 0.7 + normal * 0.03;
                let origin = points.origins.at(texel.x, texel.y) + jitter * pixel;
                let path = Path::new(slot, sampler);
                wave.start_diffuse(path, origin, DiffuseLobe { normal, region: None }, normal);
                wave.start_direct(path, origin, normal);
            })?;
            add_pairs(&mut sums, &texels, &light, settings);
        }
        Ok(sums)
    }
}
