//! Gathers the mean radiance in each texel's specular lobe, where that is rough.

use glam::{UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    paths::Tracer,
    points::{Pairs, Points},
    receiver::Receiver,
    surface::Finish,
};
use crate::base::{color::luminance, error::Result, picture::Grid, profile};

/// A smooth lobe is gathered too if it is this near to being rough, for a texel that also shows rougher ones.
const ROUGHNESS_MARGIN: f32 = 0.04;

/// A rougher lobe reflects about the same light as its surface scatters. That will do on land. It will also do beside a pale
/// colour, while there are fewer than so many pairs.
const MAX_GLOSSY_ROUGHNESS: f32 = 0.7;
const MIN_PALE_LUMINANCE: f32 = 0.15;
const MIN_PAIRS_FOR_PALE: u32 = 4;

/// A non-metal's reflection is faint. From this roughness it is so blurred that a square of texels shares its rays.
const MIN_SHARED_ROUGHNESS: f32 = 0.2;
const SHARED_SIDE: u32 = 2;

impl Tracer<'_> {
    /// `None` at a texel that has no such lobe, or whose diffuse light will do.
    pub(super) fn gather_specular(
        &mut self,
        points: &Points<'_>,
        pairs: Pairs,
        skips_smooth_lobes: bool,
    ) -> Result<Grid<Option<Vec3>>> {
        let size = points.size();
        let spacings = Grid::from_fn(size, |x, y| {
            spacing(&points.receivers.at(x, y)?, pairs, skips_smooth_lobes)
        });
        let sources = Grid::from_fn(size, |x, y| source(points, &spacings, UVec2::new(x, y)));
        let mut sums = Grid::filled(size, Halves::ZERO);
        for spacing in [1, SHARED_SIDE] {
            let texels = points.texels_where(|texel, _| {
                let is_anchor = spacings[texel].is_some_and(|own| texel % own == UVec2::ZERO);
                let own_spacing = if is_anchor { spacings[texel] } else { Some(1) };
                sources[texel] == Some(texel) && own_spacing == Some(spacing)
            });
            self.add_pairs(
                &mut sums,
                &texels,
                Pairs { spacing, ..pairs },
                1.0,
                |wave, path, texel| {
                    if let Some(receiver) = &points.receivers[texel] {
                        wave.start_specular(path, points.origins[texel], receiver.surface, receiver.toward_eye);
                    }
                },
            )?;
        }
        if sources.pixels.iter().all(Option::is_none) {
            return Ok(Grid::filled(size, None));
        }
        let light = profile::stage("denoise", || {
            let guides = points.guides_where(|texel| sources[texel].is_some());
            let shared = |x: u32, y: u32| sources.at(x, y).map_or(Halves::ZERO, |source| sums[source]);
            denoise(size, shared, guides, Lobe::Specular)
        });
        Ok(Grid::from_fn(size, |x, y| sources.at(x, y).map(|_| light.at(x, y))))
    }
}

/// The side of the square that may share its rays. `None` if it needs none.
fn spacing(receiver: &Receiver, pairs: Pairs, skips_smooth_lobes: bool) -> Option<u32> {
    let finish = receiver.surface.finish();
    let is_skipped =
        skips_smooth_lobes && finish.roughness < Finish::max_smooth_roughness(finish.metallic) - ROUGHNESS_MARGIN;
    let is_pale = finish.metallic == 0.0 && luminance(receiver.surface.color()) > MIN_PALE_LUMINANCE;
    let may_take_diffuse = receiver.surface.is_ground() || is_pale && pairs.count < MIN_PAIRS_FOR_PALE;
    let is_matt = finish.roughness > MAX_GLOSSY_ROUGHNESS && may_take_diffuse;
    if is_skipped || is_matt || receiver.surface.is_catcher() || finish.metallic + finish.specular == 0.0 {
        return None;
    }
    let is_shared = finish.metallic < 0.1 && finish.roughness > MIN_SHARED_ROUGHNESS;
    Some(if is_shared { SHARED_SIDE } else { 1 })
}

/// The texel whose rays it takes: the top left one of its square, if that is on its own surface.
fn source(points: &Points<'_>, spacings: &Grid<Option<u32>>, texel: UVec2) -> Option<UVec2> {
    let side = spacings[texel]?;
    let anchor = texel / side * side;
    let is_alike = spacings[anchor] == Some(side) && points.guides[texel].is_on_surface_of(&points.guides[anchor]);
    Some(if is_alike { anchor } else { texel })
}
