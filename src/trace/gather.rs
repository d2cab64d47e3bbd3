//! Finds the light that reaches each texel of a view from everything but suns and lamps.

use glam::{UVec2, Vec3};

use super::{
    contact::{Blocked, blocked_lights, hidden_all_around},
    denoise::{Halves, Lobe, denoise},
    glass_shadows,
    guide::Guide,
    guiding::{DiffuseLobe, Finding, Guiding},
    paths::Tracer,
    receiver::Receiver,
    sampler::{Choice, Sampler, cosine_weighted},
    scene::{Scene, SceneSubsets},
    surface::{Finish, PackedSurface},
    wave::Path,
};
use crate::base::{color::luminance, error::Result, picture::Grid, profile};

/// A smooth lobe is gathered too if it is this near to being rough, for a texel that also shows rougher ones.
const ROUGHNESS_MARGIN: f32 = 0.04;

/// Rougher land reflects about the same light as it scatters.
const MAX_GLOSSY_GROUND_ROUGHNESS: f32 = 0.7;

/// One texel in so many has a ray that teaches the guiding. A region of it is about as large as so many cells of the
/// irradiance cache.
const TEXELS_PER_PILOT_RAY: usize = 2;
const CELLS_PER_REGION: f32 = 4.0;

/// A non-metal that is rougher than this has a faint, blurred reflection. Four texels share its rays.
const MIN_SHARED_ROUGHNESS: f32 = 0.25;

#[derive(Clone, Copy)]
pub struct GatherSettings {
    /// Of rays for each texel and lobe. The two rays of a pair are independent, and their difference shows the noise.
    pub pairs: u32,
    /// Gathers that will be averaged need different ones.
    pub seed: u32,
    /// Whether the samples trace smooth lobes themselves.
    pub skips_smooth_lobes: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Gathered {
    /// The radiance of a white, matt surface.
    pub diffuse: Vec3,
    /// The mean radiance in the specular lobe.
    pub specular: Vec3,
    /// A bit for each sun and then each lamp that a wall beside it hides.
    pub hidden_lights: u32,
}

pub struct GatheredView {
    pub light: Grid<Gathered>,
    /// The share of the suns' and lamps' light that glass leaves, if it takes any.
    pub tints: Option<Grid<Vec3>>,
    /// On shadow catchers, the share of all their light that the rest of the scene leaves.
    pub caught: Option<Grid<Vec3>>,
}

/// Where a texel's specular light comes from.
#[derive(Clone, Copy, PartialEq)]
enum SpecularSource {
    None,
    Own,
    /// The top left one of its two by two.
    Anchor,
}

impl Tracer<'_> {
    pub fn gather(
        &mut self,
        receivers: &Grid<Option<Receiver>>,
        subsets: &SceneSubsets,
        settings: GatherSettings,
    ) -> Result<GatheredView> {
        let scene = self.scene;
        let size = receivers.size;
        let guides = Grid::from_fn(size, |x, y| receivers.at(x, y).as_ref().map_or(Guide::NONE, Guide::new));
        let origins = Grid::from_fn(size, |x, y| {
            let outside = |receiver: Receiver| receiver.outside(scene, guides.at(x, y).face_normal);
            receivers.at(x, y).map_or(Vec3::ZERO, outside)
        });
        let sources = Grid::from_fn(size, |x, y| specular_source(receivers, &guides, settings, x, y));
        let points = Points {
            receivers,
            guides: &guides,
            origins: &origins,
        };
        let diffuse = profile::stage("diffuse rays", || self.gather_diffuse(&points, settings))?;
        let specular = profile::stage("specular rays", || self.gather_specular(&points, &sources, settings))?;

        let diffuse = profile::stage("denoise", || denoise(diffuse, &guides, Lobe::Diffuse));
        let reflecting = Grid::from_fn(size, |x, y| match sources.at(x, y) {
            SpecularSource::None => Guide::NONE,
            _ => guides.at(x, y),
        });
        let specular = profile::stage("denoise", || denoise(specular, &reflecting, Lobe::Specular));
        let blocked = profile::stage("contact shadows", || self.blocked_lights(&points));
        let tints = subsets.glass.as_ref().and_then(|glass| {
            profile::stage("glass shadows", || {
                glass_shadows::tints(scene, glass, &points, settings)
            })
        });
        let catch = |bare: &Scene| profile::stage("shadow catcher", || self.caught_shares(bare, &points, settings));
        let caught = subsets.bare.as_ref().map(catch).transpose()?;
        let light = Grid::from_fn(size, |x, y| Gathered {
            diffuse: diffuse.at(x, y),
            specular: match sources.at(x, y) {
                SpecularSource::None => diffuse.at(x, y),
                _ => specular.at(x, y),
            },
            hidden_lights: hidden_all_around(&blocked, &guides, x, y),
        });
        Ok(GatheredView { light, tints, caught })
    }

    fn gather_diffuse(&mut self, points: &Points<'_>, settings: GatherSettings) -> Result<Grid<Halves>> {
        let size = points.receivers.size;
        let surface = |index: usize| points.receivers.pixels[index].map(|receiver| receiver.surface);
        let meshes = texels_where(size, |index| {
            surface(index).is_some_and(|each| !each.is_catcher() && !each.is_ground())
        });
        let guiding = profile::stage("path guiding", || self.learn_guiding(points, &meshes))?;
        let mut sums = Grid::filled(size, Halves::ZERO);
        self.add_diffuse(&mut sums, points, &meshes, &guiding, settings)?;

        // Land lies open to the sky, so its light has little noise.
        let ground = texels_where(size, |index| surface(index).is_some_and(PackedSurface::is_ground));
        let pairs = settings.pairs.div_ceil(2);
        self.add_diffuse(
            &mut sums,
            points,
            &ground,
            &guiding,
            GatherSettings { pairs, ..settings },
        )?;
        Ok(sums)
    }

    fn add_diffuse(
        &mut self,
        sums: &mut Grid<Halves>,
        points: &Points<'_>,
        texels: &[UVec2],
        guiding: &Guiding,
        settings: GatherSettings,
    ) -> Result<()> {
        for pair in 0..settings.pairs {
            let light = self.trace(2 * texels.len(), 0.0, |wave, slot| {
                let texel = texels[slot / 2];
                let guide = points.guides.at(texel.x, texel.y);
                let path = Path::new(slot, settings.sampler(texel, pair, slot % 2));
                let origin = points.origins.at(texel.x, texel.y);
                let lobe = DiffuseLobe {
                    normal: guide.normal,
                    region: guiding.region(origin, guide.face_normal),
                };
                wave.start_diffuse(path, origin, lobe, guide.face_normal);
            })?;
            add_pairs(sums, texels, &light, settings);
        }
        Ok(())
    }

    /// From rays of its own, so that the guiding cannot favour the very rays that it guides.
    fn learn_guiding(&mut self, points: &Points<'_>, texels: &[UVec2]) -> Result<Guiding> {
        let scene = self.scene;
        let pilot = |&texel: &UVec2| {
            let guide = points.guides.at(texel.x, texel.y);
            let point = Sampler::for_pixel(texel, 0, 1, u32::MAX).point(Choice::Direction);
            Finding {
                origin: points.origins.at(texel.x, texel.y),
                face_normal: guide.face_normal,
                direction: cosine_weighted(guide.face_normal, point),
                luminance: 0.0,
            }
        };
        let mut findings: Vec<Finding> = texels.iter().step_by(TEXELS_PER_PILOT_RAY).map(pilot).collect();
        let light = self.trace(findings.len(), 0.0, |wave, slot| {
            let Finding {
                origin,
                face_normal,
                direction,
                ..
            } = findings[slot];
            let lobe = DiffuseLobe {
                normal: face_normal,
                region: None,
            };
            let path = Path::new(slot, Sampler::new(0, 0));
            wave.end_matt(&path, &scene.matt_light_toward(origin, lobe, face_normal, direction));
        })?;
        for (finding, light) in findings.iter_mut().zip(light) {
            finding.luminance = luminance(light);
        }
        Ok(Guiding::new(self.cache.sizes.times(CELLS_PER_REGION), &findings))
    }

    fn gather_specular(
        &mut self,
        points: &Points<'_>,
        sources: &Grid<SpecularSource>,
        settings: GatherSettings,
    ) -> Result<Grid<Halves>> {
        let size = sources.size;
        let texels = texels_where(size, |index| sources.pixels[index] == SpecularSource::Own);
        let mut sums = Grid::filled(size, Halves::ZERO);
        for pair in 0..settings.pairs {
            let light = self.trace(2 * texels.len(), 1e-3, |wave, slot| {
                let texel = texels[slot / 2];
                let Some(receiver) = points.receivers.at(texel.x, texel.y) else {
                    return;
                };
                // Anchors count as neighbours of one another, so that their errors cancel too.
                let is_anchor = texel % 2 == UVec2::ZERO && is_shared(&receiver);
                let place = if is_anchor { texel / 2 } else { texel };
                let path = Path::new(slot, settings.sampler(place, pair, 2 + slot % 2));
                let origin = points.origins.at(texel.x, texel.y);
                wave.start_specular(path, origin, receiver.surface, receiver.toward_eye);
            })?;
            add_pairs(&mut sums, &texels, &light, settings);
        }
        Ok(Grid::from_fn(size, |x, y| match sources.at(x, y) {
            SpecularSource::Anchor => sums.at(x & !1, y & !1),
            _ => sums.at(x, y),
        }))
    }

    fn blocked_lights(&self, points: &Points<'_>) -> Grid<Blocked> {
        let scene = self.scene;
        Grid::from_fn(points.receivers.size, |x, y| {
            let Some(receiver) = points.receivers.at(x, y).filter(|each| !each.surface.is_ground()) else {
                return Blocked::default();
            };
            let face_normal = points.guides.at(x, y).face_normal;
            let pixel = receiver.pixel / face_normal.dot(receiver.toward_eye).max(0.1);
            blocked_lights(scene, points.origins.at(x, y), face_normal, pixel)
        })
    }
}

/// What is known of each texel.
pub struct Points<'a> {
    pub receivers: &'a Grid<Option<Receiver>>,
    pub guides: &'a Grid<Guide>,
    /// Where its rays start.
    pub origins: &'a Grid<Vec3>,
}

impl GatherSettings {
    /// There are four sequences: one for each half of each lobe.
    pub(super) fn sampler(&self, texel: UVec2, pair: u32, sequence: usize) -> Sampler {
        Sampler::for_pixel(texel, pair, self.pairs, 1 + 4 * self.seed + sequence as u32)
    }
}

pub fn texels_where(size: UVec2, is_wanted: impl Fn(usize) -> bool) -> Vec<UVec2> {
    let wanted = (0..size.element_product()).filter(|&index| is_wanted(index as usize));
    wanted.map(|index| UVec2::new(index % size.x, index / size.x)).collect()
}

pub fn add_pairs(sums: &mut Grid<Halves>, texels: &[UVec2], light: &[Vec3], settings: GatherSettings) {
    let share = (settings.pairs as f32).recip();
    for (texel, &[first, second]) in texels.iter().zip(light.as_chunks().0) {
        sums.pixels[(texel.y * sums.size.x + texel.x) as usize] += Halves::new(first * share, second * share);
    }
}

fn is_shared(receiver: &Receiver) -> bool {
    let finish = receiver.surface.finish();
    finish.metallic < 0.1 && finish.roughness > MIN_SHARED_ROUGHNESS && finish.specular > 0.0
}

fn specular_source(
    receivers: &Grid<Option<Receiver>>,
    guides: &Grid<Guide>,
    settings: GatherSettings,
    x: u32,
    y: u32,
) -> SpecularSource {
    let Some(receiver) = receivers.at(x, y) else {
        return SpecularSource::None;
    };
    let finish = receiver.surface.finish();
    let is_skipped = settings.skips_smooth_lobes
        && finish.roughness < Finish::max_smooth_roughness(finish.metallic) - ROUGHNESS_MARGIN;
    let is_rough_ground = receiver.surface.is_ground() && finish.roughness > MAX_GLOSSY_GROUND_ROUGHNESS;
    if is_skipped || is_rough_ground || receiver.surface.is_catcher() || finish.metallic + finish.specular == 0.0 {
        return SpecularSource::None;
    }
    let [anchor_x, anchor_y] = [x & !1, y & !1];
    let has_anchor = (x | y) & 1 == 1
        && is_shared(&receiver)
        && receivers.at(anchor_x, anchor_y).as_ref().is_some_and(is_shared)
        && guides.at(x, y).likeness(&guides.at(anchor_x, anchor_y)) > 0.2;
    if has_anchor {
        SpecularSource::Anchor
    } else {
        SpecularSource::Own
    }
}
