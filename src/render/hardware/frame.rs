//! One frame's work on the hardware path, in order.

use glam::{DVec3, UVec2, Vec3};
use wgpu::TextureUsages;

use super::{
    buffers::Buffers,
    denoise::Denoiser,
    develop::Developer,
    rays::{BoundInstant, GatherLayer, RayJob, Rays},
    resolve::{Blur, Resolver, Sums},
    scene::RayScene,
    smooth_sum::SmoothSumDenoiser,
};
use crate::{
    base::{error::Result, profile},
    develop::Development,
    render::{
        blur::GapScale,
        context::RenderContext,
        draw_sample::{SampleRecord, draw_sample},
        draw_view::{SmoothTracer, SmoothView},
        frame_scene::FrameScene,
        frame_work::FrameWork,
        gather_view::GatherView,
        gpu::{arena::Scratch, formats, kernels::Dispatches, readback::Readback},
        pending_frame::PendingFrame,
        plan::{
            gathers::Gather,
            indirect_buffer::{IndirectBuffer, IndirectLight, Probes},
            sample_plan::SamplePlan,
        },
        resources::{materials::may_be_smooth, sky::HALF_FLOAT_PEAK, targets::Target},
    },
    snapshot::{Pane, RenderSettings, Snapshot},
};

/// What the hardware path keeps between frames: pipelines, working space, and meshes and textures by their content.
pub struct HardwarePath {
    scene: RayScene,
    buffers: Buffers,
    rays: Rays,
    denoiser: Denoiser,
    smooth_sum: SmoothSumDenoiser,
    resolver: Resolver,
    developer: Developer,
    picture: Target,
    developed: Target,
}

impl HardwarePath {
    pub fn new(context: &RenderContext) -> Self {
        let gpu = context.gpu();
        let binder = &context.passes.lighting_binder;
        let scene = RayScene::new(gpu);
        Self {
            buffers: Buffers::new(gpu),
            rays: Rays::new(gpu, binder, &scene.layout),
            scene,
            denoiser: Denoiser::new(gpu),
            smooth_sum: SmoothSumDenoiser::new(gpu),
            resolver: Resolver::new(gpu, &binder.uint_placeholder),
            developer: Developer::new(gpu),
            picture: Target::for_compute("picture", formats::RADIANCE),
            developed: Target::for_compute("developed picture", formats::RADIANCE),
        }
    }

    /// Returns whether the adapter can bind all that the frame needs. `middle` is what `scene` was made from.
    pub fn begin_frame(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        scene: Option<&mut FrameScene<'_>>,
        middle: &Snapshot,
    ) -> bool {
        if !self.buffers.have_room_for(settings.size) {
            return false;
        }
        let Some(scene) = scene else { return true };
        let instant = scene.at(middle);
        if !self.scene.has_room_for(&instant) {
            return false;
        }
        let upload = || {
            self.scene
                .begin_frame(&mut context.resources, &instant, middle, scene.cell_sizes)
        };
        profile::stage("ray scene", upload);
        self.buffers.size_cache(settings.samples);
        clear(context, &self.buffers.cells);
        true
    }
}

fn clear(context: &RenderContext, buffer: &Scratch) {
    let mut dispatches = Dispatches::default();
    dispatches.clear(buffer.buffer());
    dispatches.submit(context.gpu());
}

pub struct HardwareFrame<'a> {
    path: &'a mut HardwarePath,
    size: UVec2,
    /// `None` if it needs no rays.
    scene: Option<FrameScene<'a>>,
    /// Of the sample that is being drawn, once its smooth lobes need it.
    instant: Option<BoundInstant>,
    record: SampleRecord,
    has_traced_light: bool,
    blur: Blur,
}

impl<'a> HardwareFrame<'a> {
    /// The path must have begun the frame.
    pub fn new(path: &'a mut HardwarePath, size: UVec2, scene: Option<FrameScene<'a>>) -> Self {
        Self {
            path,
            size,
            scene,
            instant: None,
            record: SampleRecord::default(),
            has_traced_light: false,
            blur: Blur::Nothing,
        }
    }

    fn origin(&self) -> DVec3 {
        self.scene.as_ref().map_or(DVec3::ZERO, FrameScene::origin)
    }

    fn bind_instant(&mut self, context: &mut RenderContext, snapshot: &Snapshot) -> Option<BoundInstant> {
        let scene = self.scene.as_mut()?.at(snapshot);
        let bind = || self.path.scene.bind(&mut context.resources, &scene, snapshot);
        Some(BoundInstant {
            has_glass: scene.parts().any(|part| part.tints_direct_light),
            scene: profile::stage("ray scene", bind),
            tables: context.passes.lighting_binder.bind_tables(&context.resources),
        })
    }

    fn gather_view(
        &mut self,
        context: &mut RenderContext,
        snapshot: &Snapshot,
        instant: &BoundInstant,
        view: &GatherView,
        gather: &Gather,
    ) -> IndirectBuffer {
        let has_lights = !snapshot.suns.is_empty() || !snapshot.lamps.is_empty();
        let has_glass = has_lights && instant.has_glass;
        let has_catchers = snapshot.materials.iter().any(|material| material.is_shadow_catcher);
        let rows = view.rect.size().y;
        let light_rows = rows * view.layers.len() as u32;
        let first_shares_row = (has_glass || has_catchers).then_some(light_rows);
        let size = view.rect.size().with_y(light_rows + first_shares_row.unwrap_or(0));
        let usage = TextureUsages::STORAGE_BINDING;
        let texels = context
            .gpu()
            .empty_texture("indirect buffer", size, formats::GBUFFER, usage);
        // How many texels are smooth is never read back, so the materials decide.
        let has_smooth_lobes = snapshot.materials.iter().any(may_be_smooth);

        for (&surfaces, first_row) in view.layers.iter().zip((0..).step_by(rows as usize)) {
            let layer = GatherLayer {
                job: RayJob::in_view(&view.render_view.view, view.size, view.rect, self.origin()),
                gbuffer: &view.draw(context, snapshot, gather, surfaces),
                indirect_buffer: &texels,
                light_row: first_row,
                shares_row: first_shares_row.map(|first| first + first_row),
                pairs: gather.pairs,
                seed: gather.sample.index,
                skips_smooth_lobes: view.skips_smooth_lobes(surfaces, has_smooth_lobes),
                has_glass,
                has_catchers,
            };
            let HardwarePath {
                rays,
                denoiser,
                buffers,
                ..
            } = self.path;
            rays.gather(denoiser, buffers, instant, &layer);
        }
        IndirectBuffer {
            texels,
            view: view.render_view.view.clone(),
            size: view.size,
            rect: view.rect,
            radiance_scale: self.path.scene.radiance_scale(),
            first_transmissive_row: light_rows - rows,
            first_shares_row,
            skips_smooth_lobes: view.skips_smooth_lobes(view.layers[0], has_smooth_lobes),
        }
    }

    fn with_sums<T>(&mut self, context: &mut RenderContext, work: impl FnOnce(&mut HardwarePath, &Sums<'_>) -> T) -> T {
        let gpu = &context.resources.gpu;
        let sums = Sums {
            accumulation: &context.targets.accumulation.sized(gpu, self.size),
            picture: &self.path.picture.sized(gpu, self.size),
            samples: self.record.samples,
            has_traced_light: self.has_traced_light,
        };
        work(self.path, &sums)
    }

    fn picture(
        &mut self,
        context: &mut RenderContext,
        blur: Blur,
        development: Option<Development>,
    ) -> Result<PendingFrame> {
        let gpu = context.gpu().clone();
        let size = self.size;
        let finished = self.with_sums(context, |path, sums| {
            let mut dispatches = Dispatches::default();
            if sums.has_traced_light {
                path.smooth_sum
                    .record(&mut dispatches, &mut path.denoiser, &path.buffers, size);
            }
            path.resolver.record(&mut dispatches, &path.buffers, sums, blur);
            let mut finished = sums.picture.clone();
            if let Some(development) = development {
                finished = path.developed.sized(&gpu, size);
                path.developer
                    .record(&mut dispatches, sums.picture, &finished, development);
            }
            dispatches.submit(&gpu);
            finished
        });
        Ok(PendingFrame::new(
            Readback::start(&gpu, &finished)?,
            None,
            self.record.counts,
        ))
    }
}

impl FrameWork for HardwareFrame<'_> {
    /// A usual frame never waits. A very long one must not fill memory with what it has yet to upload.
    fn samples_in_flight(&self) -> usize {
        64
    }

    fn indirect_light(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        gather: &Gather,
        broken: &[&Pane],
    ) -> Result<IndirectLight> {
        let mut light = IndirectLight::default();
        let Some(instant) = self.bind_instant(context, snapshot) else {
            return Ok(light);
        };
        for view in GatherView::all(snapshot, settings, gather) {
            let buffer = self.gather_view(context, snapshot, &instant, &view, gather);
            light.buffers.insert(view.render_view.path, buffer);
        }
        let has_ambient = Probes::wants_ambient(settings, snapshot);
        if has_ambient || !broken.is_empty() {
            let in_scene = |position: DVec3| (position - self.origin()).as_vec3();
            let panes: Vec<Vec3> = broken.iter().map(|pane| in_scene(pane.position)).collect();
            let camera = has_ambient.then(|| in_scene(snapshot.camera.position));
            light.probes = Some(Probes {
                texels: self
                    .path
                    .rays
                    .fill_probes(&mut self.path.buffers, &instant, &panes, camera),
                scale: self.path.scene.radiance_scale() / HALF_FLOAT_PEAK,
                has_ambient,
            });
        }
        Ok(light)
    }

    fn add_sample(&mut self, context: &mut RenderContext, plan: &SamplePlan<'_>) -> Result<()> {
        self.instant = None;
        let mut record = self.record;
        let motion = profile::stage("cull and record", || draw_sample(context, plan, &mut record, self))?;
        self.record = record;
        let Some((motion, later)) = motion.zip(plan.later) else {
            return Ok(());
        };
        let scale = GapScale::new(&motion.view, &plan.snapshot.camera, later.elapsed, plan.sample.count);
        let has_defocus = scale.spacing_per_dioptre > 0.0;
        self.blur = self.blur.max(if has_defocus {
            Blur::MotionAndDefocus
        } else {
            Blur::Motion
        });
        let add = |path: &mut HardwarePath, sums: &Sums<'_>| {
            path.resolver.add_to_layer(&mut path.buffers, sums, &motion, scale)
        };
        profile::stage("smooth blur", || self.with_sums(context, add));
        Ok(())
    }

    fn so_far(&mut self, context: &mut RenderContext) -> Result<PendingFrame> {
        self.picture(context, Blur::Nothing, None)
    }

    fn finish(&mut self, context: &mut RenderContext, development: Option<Development>) -> Result<PendingFrame> {
        profile::stage("resolve", || self.picture(context, self.blur, development))
    }
}

impl SmoothTracer for HardwareFrame<'_> {
    fn follow(&mut self, context: &mut RenderContext, plan: &SamplePlan<'_>, smooth: SmoothView<'_>) -> Result<()> {
        if self.instant.is_none() {
            self.instant = self.bind_instant(context, plan.snapshot);
        }
        let Some(instant) = &self.instant else { return Ok(()) };
        let job = RayJob::in_view(smooth.view, self.size, smooth.rect, self.origin());
        let HardwarePath { rays, buffers, .. } = self.path;
        if !self.has_traced_light {
            self.has_traced_light = true;
            buffers.reserve_texels(self.size);
            buffers
                .smooth_pixels
                .reserve(context.gpu(), self.size.element_product());
            clear(context, &buffers.smooth_pixels);
        }
        profile::stage("smooth rays", || {
            rays.follow_smooth_lobes(buffers, instant, job, smooth.gbuffer, smooth.throughput, plan.sample);
        });
        Ok(())
    }
}
