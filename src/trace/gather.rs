//! Finds the light that reaches each texel of a view from everything but suns and lamps.

use glam::Vec3;

use super::{
    contact::{Blocked, blocked_lights, hidden_all_around},
    glass_shadows,
    paths::Tracer,
    points::{Pairs, Points},
    receiver::Receiver,
    scene::{Scene, SceneSubsets},
};
use crate::base::{error::Result, picture::Grid, profile};

#[derive(Clone, Copy)]
pub struct GatherSettings {
    /// Of rays for each texel and lobe.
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

impl Tracer<'_> {
    pub fn gather(
        &mut self,
        receivers: &Grid<Option<Receiver>>,
        subsets: &SceneSubsets,
        settings: GatherSettings,
    ) -> Result<GatheredView> {
        let scene = self.scene;
        let points = Points::new(scene, receivers);
        let pairs = Pairs {
            count: settings.pairs,
            seed: 3 * settings.seed,
            spacing: 1,
        };
        // Diffuse light takes two seeds.
        let specular_pairs = Pairs {
            seed: pairs.seed + 2,
            ..pairs
        };
        let diffuse = profile::stage("diffuse rays", || self.gather_diffuse(&points, pairs))?;
        let specular = profile::stage("specular rays", || {
            self.gather_specular(&points, specular_pairs, settings.skips_smooth_lobes)
        })?;
        let blocked = profile::stage("contact shadows", || {
            blocked_at_each(scene, self.cache.sizes.eye, &points)
        });
        let tints = subsets
            .glass
            .as_ref()
            .and_then(|glass| profile::stage("glass shadows", || glass_shadows::tints(scene, glass, &points, pairs)));
        let catch = |bare: &Scene| profile::stage("shadow catcher", || self.caught_shares(bare, &points, pairs));
        let caught = subsets.bare.as_ref().map(catch).transpose()?;
        let light = Grid::from_fn(points.size(), |x, y| Gathered {
            diffuse: diffuse.at(x, y),
            specular: specular.at(x, y).unwrap_or(diffuse.at(x, y)),
            hidden_lights: hidden_all_around(&blocked, &points.guides, x, y),
        });
        Ok(GatheredView { light, tints, caught })
    }
}

fn blocked_at_each(scene: &Scene, eye: Vec3, points: &Points<'_>) -> Grid<Blocked> {
    Grid::from_fn(points.size(), |x, y| {
        let Some(receiver) = points.receivers.at(x, y).filter(|each| !each.surface.is_ground()) else {
            return Blocked::default();
        };
        let face_normal = points.guides.at(x, y).face_normal;
        let pixel = receiver.pixel / face_normal.dot(receiver.toward_eye).max(0.1);
        blocked_lights(scene, eye, points.origins.at(x, y), face_normal, pixel)
    })
}
