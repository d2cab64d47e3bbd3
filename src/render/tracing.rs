//! One frame's rays on the CPU, and the light that they find for its samples.

use glam::{UVec2, Vec3};
use half::f16;

use super::{
    context::RenderContext,
    frame_scene::FrameScene,
    gather_view::GatherView,
    gpu::device::Gpu,
    indirect::SmallView,
    plan::{
        gathers::Gather,
        indirect_buffer::{IndirectLight, Probes},
        sample_plan::SamplePlan,
    },
    resources::sky::HALF_FLOAT_PEAK,
    smooth::SmoothPixels,
};
use crate::{
    base::{error::Result, picture::Grid, profile},
    geometry::octahedral,
    snapshot::{Pane, RenderSettings, Snapshot},
    trace::{IrradianceCache, Patch, SmoothSum, Tracer},
};

pub struct FrameTracing<'a> {
    scene: FrameScene<'a>,
    irradiance: IrradianceCache,
    /// Made when there is some.
    smooth_sum: Option<SmoothSum>,
}

impl<'a> FrameTracing<'a> {
    pub fn new(scene: FrameScene<'a>) -> Self {
        Self {
            irradiance: IrradianceCache::new(scene.cell_sizes),
            scene,
            smooth_sum: None,
        }
    }

    pub fn indirect_light(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        gather: &Gather,
        broken: &[&Pane],
    ) -> Result<IndirectLight> {
        let views = GatherView::all(snapshot, settings, gather);
        let draw = |view| SmallView::draw(context, snapshot, view, gather);
        let drawn: Vec<SmallView> = views.into_iter().map(draw).collect::<Result<_>>()?;

        context.make_room_for_rays()?;
        let gpu = context.gpu().clone();
        let subsets = self.scene.subsets_at(snapshot);
        let scene = self.scene.at(snapshot);
        let mut tracer = Tracer {
            scene: &scene,
            cache: &mut self.irradiance,
            scatterer: &mut context.scatterer(snapshot),
        };
        let mut light = IndirectLight::default();
        for small in drawn {
            if let Some(buffer) = small.light(&gpu, &mut tracer, &subsets, gather)? {
                light.buffers.insert(small.view.render_view.path, buffer);
            }
        }
        let has_ambient = Probes::wants_ambient(settings, snapshot);
        if has_ambient || !broken.is_empty() {
            let camera = has_ambient.then(|| (snapshot.camera.position - scene.origin).as_vec3());
            light.probes = Some(probes(&gpu, &mut tracer, broken, camera)?);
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
            samples.append(&mut view.wait(self.scene.origin())?);
        }
        if samples.is_empty() {
            return Ok(Vec::new());
        }
        let scene = self.scene.at(snapshot);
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

    pub fn has_smooth_light(&self) -> bool {
        self.smooth_sum.is_some()
    }

    /// Summed over the samples so far.
    pub fn smooth_light(&self) -> Option<Patch> {
        profile::stage("denoise", || self.smooth_sum.as_ref().map(SmoothSum::denoised))
    }
}

fn probes(gpu: &Gpu, tracer: &mut Tracer<'_>, panes: &[&Pane], camera: Option<Vec3>) -> Result<Probes> {
    let ambient = camera.map(|eye| tracer.mean_radiance_at(eye)).transpose()?;
    let direction = |x: u32, y: u32| octahedral::texel_direction(x, y, Probes::SIDE);
    let directions = Grid::from_fn(UVec2::splat(Probes::SIDE), direction);
    let mut seen = Vec::new();
    for pane in panes {
        let origin = (pane.position - tracer.scene.origin).as_vec3();
        seen.extend(tracer.radiance_toward(origin, &directions.pixels)?);
    }
    seen.extend([ambient.unwrap_or_default(); Probes::SIDE as usize]);
    let scale = seen.iter().map(|light| light.max_element()).fold(1e-20, f32::max) / HALF_FLOAT_PEAK;
    let encode = |light: &Vec3| (light / scale).extend(0.0).to_array().map(f16::from_f32);
    let texels: Vec<[f16; 4]> = seen.iter().map(encode).collect();
    Ok(Probes {
        texels: gpu.texture("probes", Probes::size(panes.len()), Probes::FORMAT, 1, &texels),
        scale,
        has_ambient: ambient.is_some(),
    })
}
