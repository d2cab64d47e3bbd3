//! One frame's rays: what they share, and the light that they find for its samples.

use glam::{UVec2, Vec3};
use half::f16;

use super::{
    context::RenderContext,
    gpu::device::Gpu,
    indirect::SmallView,
    plan::{
        gathers::Gather,
        indirect_buffer::{IndirectLight, ShardProbes},
        sample_plan::SamplePlan,
        views::render_views,
    },
    resources::sky::HALF_FLOAT_PEAK,
    smooth::SmoothPixels,
    view::View,
};
use crate::{
    base::{error::Result, picture::Grid, profile},
    geometry::octahedral,
    snapshot::{
        Pane, RenderSettings, Snapshot,
        sampling::{Sample, tolerance},
    },
    trace::{CellSizes, IrradianceCache, Patch, Scene, SceneCache, SmoothSum, StillScene, Tracer},
};

/// A cell of the irradiance cache spans from half of this share of the picture's height to all of it.
const CELL_SHARE: f64 = 1.0 / 30.0;
/// See `CellSizes`.
const CELL_PER_RAY_LENGTH: f32 = 0.08;
/// Metres.
const MIN_CELL: f64 = 1e-4;

/// Rays see the terrain that a picture with this many rows would show.
const GROUND_ROWS: u32 = 135;

/// Of the octahedral map of the light around a broken pane.
const SHARD_PROBE_SIDE: u32 = 96;

pub struct FrameTracing<'a> {
    scenes: &'a mut SceneCache,
    still: StillScene,
    irradiance: IrradianceCache,
    /// Made when there is some.
    smooth_sum: Option<SmoothSum>,
}

impl<'a> FrameTracing<'a> {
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
        let irradiance = IrradianceCache::new(CellSizes {
            eye: (view.eye - still.origin).as_vec3(),
            at_eye: (view.footprint.constant * cell_pixels).max(MIN_CELL) as f32,
            per_distance: (view.footprint.per_depth * cell_pixels) as f32,
            per_ray_length: CELL_PER_RAY_LENGTH * fineness as f32,
        });
        Ok(Self {
            scenes,
            still,
            irradiance,
            smooth_sum: None,
        })
    }

    /// `snapshot` is at the gather's time. `broken` are the panes that have broken by the frame's end.
    pub fn indirect_light(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        gather: &Gather,
        broken: &[&Pane],
    ) -> Result<IndirectLight> {
        let mut views = render_views(snapshot, settings, &gather.sample);
        views.retain(|view| settings.bounce && view.lake.is_none());
        let draw = |view| SmallView::draw(context, snapshot, view, gather);
        let drawn: Vec<SmallView> = views.into_iter().map(draw).collect::<Result<_>>()?;

        let gpu = context.gpu().clone();
        let subsets = profile::stage("bvh", || self.scenes.subsets(&self.still, snapshot));
        let scene = self.scene(snapshot);
        let mut tracer = Tracer {
            scene: &scene,
            cache: &mut self.irradiance,
            scatterer: &mut context.scatterer(snapshot),
        };
        let mut light = IndirectLight::default();
        for small in drawn {
            if let Some(buffer) = small.light(&gpu, &mut tracer, &subsets, gather)? {
                light.buffers.insert(small.render_view.path, buffer);
            }
        }
        // Rain over terrain is in the open.
        let has_enclosed_droplets = snapshot.has_droplets() && snapshot.fields.is_empty();
        if settings.bounce && (snapshot.fog.is_some() || !snapshot.panes.is_empty() || has_enclosed_droplets) {
            let eye = (snapshot.camera.position - scene.origin).as_vec3();
            light.ambient = Some(tracer.mean_radiance_at(eye)?);
        }
        if !broken.is_empty() {
            light.shard_probes = Some(shard_probes(&gpu, &mut tracer, broken)?);
        }
        Ok(light)
    }

    /// Returns the pixels that it has traced.
    pub fn add_smooth_light(
        &mut self,
        context: &mut RenderContext,
        plan: &SamplePlan<'_>,
        views: Vec<SmoothPixels>,
    ) -> Result<Vec<UVec2>> {
        let SamplePlan {
            settings,
            snapshot,
            sample,
            ..
        } = *plan;
        let mut samples = Vec::new();
        for view in views {
            samples.append(&mut view.wait(self.still.origin)?);
        }
        if samples.is_empty() {
            return Ok(Vec::new());
        }
        let scene = self.scene(snapshot);
        let mut tracer = Tracer {
            scene: &scene,
            cache: &mut self.irradiance,
            scatterer: &mut context.scatterer(snapshot),
        };
        let light = tracer.smooth_light(&samples, sample.index, sample.count)?;
        let sum = self.smooth_sum.get_or_insert_with(|| SmoothSum::new(settings.size));
        for (sample, light) in samples.iter().zip(light) {
            sum.add(sample, light);
        }
        Ok(samples.iter().map(|sample| sample.pixel).collect())
    }

    /// Summed over the samples so far.
    pub fn smooth_light(&self) -> Option<Patch> {
        profile::stage("denoise", || self.smooth_sum.as_ref().map(SmoothSum::denoised))
    }

    fn scene(&mut self, snapshot: &Snapshot) -> Scene {
        profile::stage("bvh", || self.scenes.scene(&self.still, snapshot))
    }
}

fn shard_probes(gpu: &Gpu, tracer: &mut Tracer<'_>, panes: &[&Pane]) -> Result<ShardProbes> {
    let direction = |x: u32, y: u32| octahedral::texel_direction(x, y, SHARD_PROBE_SIDE);
    let directions = Grid::from_fn(UVec2::splat(SHARD_PROBE_SIDE), direction);
    let mut seen = Vec::new();
    for pane in panes {
        let origin = (pane.position - tracer.scene.origin).as_vec3();
        seen.extend(tracer.radiance_toward(origin, &directions.pixels)?);
    }
    let scale = seen.iter().map(|light| light.max_element()).fold(1e-20, f32::max) / HALF_FLOAT_PEAK;
    let encode = |light: &Vec3| (light / scale).extend(0.0).to_array().map(f16::from_f32);
    let texels: Vec<[f16; 4]> = seen.iter().map(encode).collect();
    let size = UVec2::new(1, panes.len() as u32) * SHARD_PROBE_SIDE;
    Ok(ShardProbes {
        texels: gpu.texture("shard probes", size, wgpu::TextureFormat::Rgba16Float, 1, &texels),
        scale,
    })
}
