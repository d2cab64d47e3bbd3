//! What the instants of one frame share, for rays: the still geometry, and the sizes of the irradiance cache's cells.

use glam::{DVec3, UVec2};

use super::{context::RenderContext, view::View};
use crate::{
    base::{error::Result, profile},
    snapshot::{
        RenderSettings, Snapshot,
        sampling::{Sample, tolerance},
    },
    trace::{CellSizes, Scene, SceneCache, SceneSubsets, StillScene},
};

/// A cell of the irradiance cache spans from half of this share of the picture's height to all of it.
const CELL_SHARE: f64 = 1.0 / 30.0;
/// See `CellSizes`.
const CELL_PER_RAY_LENGTH: f32 = 0.08;
/// Metres.
const MIN_CELL: f64 = 1e-4;

/// Rays see the terrain that a picture with this many rows would show.
const GROUND_ROWS: u32 = 135;

pub struct FrameScene<'a> {
    scenes: &'a mut SceneCache,
    still: StillScene,
    pub cell_sizes: CellSizes,
}

impl<'a> FrameScene<'a> {
    /// `snapshot` is the middle of the shutter.
    pub fn new(
        context: &mut RenderContext,
        scenes: &'a mut SceneCache,
        settings: &RenderSettings,
        snapshot: &Snapshot,
    ) -> Result<Self> {
        let view = View::new(&snapshot.camera, settings.size, &Sample::CENTRE);
        let coarse_size = (settings.size * GROUND_ROWS / settings.size.y).max(UVec2::ONE);
        let coarse_view = View::new(&snapshot.camera, coarse_size, &Sample::CENTRE);
        let resources = &mut context.resources;
        let mut ground = Vec::new();
        for field in &snapshot.fields {
            let props = || resources.tiles.props(&resources.gpu, field, &coarse_view);
            ground.extend(profile::stage("terrain for rays", props)?);
        }
        let still = profile::stage("bvh", || scenes.still_scene(snapshot, ground));
        let fineness = tolerance(settings.samples).sqrt();
        let cell_pixels = CELL_SHARE * f64::from(settings.size.y) * fineness;
        let cell_sizes = CellSizes {
            eye: (view.eye - still.origin).as_vec3(),
            at_eye: (view.footprint.constant * cell_pixels).max(MIN_CELL) as f32,
            per_distance: (view.footprint.per_depth * cell_pixels) as f32,
            per_ray_length: CELL_PER_RAY_LENGTH * fineness as f32,
        };
        Ok(Self {
            scenes,
            still,
            cell_sizes,
        })
    }

    /// Where positions count from, in the world.
    pub fn origin(&self) -> DVec3 {
        self.still.origin
    }

    pub fn at(&mut self, snapshot: &Snapshot) -> Scene {
        profile::stage("bvh", || self.scenes.scene(&self.still, snapshot))
    }

    pub fn subsets_at(&mut self, snapshot: &Snapshot) -> SceneSubsets {
        profile::stage("bvh", || self.scenes.subsets(&self.still, snapshot))
    }
}
