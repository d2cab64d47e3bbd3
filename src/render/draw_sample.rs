//! Draws one sample: the camera's own view, the tree of views in its mirrors, and a lake's reflection.

use super::{
    context::RenderContext,
    draw_view::{DrawnView, SmoothTracer, ViewOutput, draw_view},
    gpu::{commands::Commands, uniforms::UniformBuffer},
    motion::DrawnMotion,
    passes::{lighting_inputs::LightingInputs, reflection_mask::ReflectionMaskPass, screen_draw::ScreenBindings},
    plan::{lighting_uniforms::LightingUniforms, sample_plan::SamplePlan, views::RenderView},
    view::Rect,
};
use crate::base::error::Result;

/// Mesh instances in the camera's own view, at the middle of the shutter.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawCounts {
    pub drawn: usize,
    pub culled: usize,
    /// How many more times the scene was drawn, in mirrors and panes.
    pub reflections: usize,
}

/// The samples that have been added to the accumulation target.
#[derive(Clone, Copy, Default)]
pub struct SampleRecord {
    pub samples: u32,
    pub counts: DrawCounts,
    /// The part of the lake's reflection that the latest has left in that target.
    lake_rect: Option<Rect>,
}

/// Adds it to the accumulation target, and submits that. Returns its motion, if the plan has a later moment.
pub fn draw_sample(
    context: &mut RenderContext,
    plan: &SamplePlan<'_>,
    record: &mut SampleRecord,
    tracer: &mut dyn SmoothTracer,
) -> Result<Option<DrawnMotion>> {
    let mut recorder = SampleRecorder {
        commands: Commands::new(context.gpu(), "uploads"),
        accumulation: context
            .targets
            .accumulation
            .sized(&context.resources.gpu, plan.settings.size),
        context,
        plan,
        tracer,
    };
    let camera = recorder.camera()?;
    let lake = plan.lake_view().filter(|_| camera.plan.features.has_lake);
    // Before a mirror's view draws over the camera's G-buffer.
    let lake_mask = lake.map(|lake| recorder.lake_mask(lake, &camera));
    recorder.reflections_in(&plan.views[0], &camera)?;
    let mut lake_rect = None;
    if let Some((lake, mask)) = lake.zip(lake_mask) {
        let drawn = match record.lake_rect.filter(|_| plan.reuses_lake_reflection()) {
            Some(rect) => rect,
            None => recorder.lake_reflection(lake, &camera)?,
        };
        recorder.add_lake(lake, drawn, &mask, &camera);
        lake_rect = Some(drawn);
    }

    recorder.commands.submit();

    if record.samples == plan.sample.count / 2 {
        let drawn = camera.plan.instances_drawn;
        record.counts = DrawCounts {
            drawn,
            culled: plan.snapshot.instances.len() + plan.snapshot.culled - drawn,
            reflections: plan.views.len() - 1,
        };
    }
    record.samples += 1;
    record.lake_rect = lake_rect;
    Ok(camera.motion)
}

struct SampleRecorder<'a> {
    context: &'a mut RenderContext,
    plan: &'a SamplePlan<'a>,
    commands: Commands,
    accumulation: wgpu::TextureView,
    tracer: &'a mut dyn SmoothTracer,
}

impl<'a> SampleRecorder<'a> {
    fn camera(&mut self) -> Result<DrawnView<'a>> {
        let output = ViewOutput {
            target: &self.accumulation,
            clears: self.plan.sample.index == 0,
            reflection_mask: None,
        };
        draw_view(
            self.context,
            &mut self.commands,
            self.plan,
            &self.plan.views[0],
            &output,
            self.tracer,
        )
    }

    /// Depth first, so that each depth of reflection needs only one set of targets.
    fn reflections_in(&mut self, parent_view: &RenderView, parent: &DrawnView<'_>) -> Result<()> {
        let plan = self.plan;
        for child in plan
            .views
            .iter()
            .filter(|view| view.lake.is_none() && view.is_child_of(parent_view))
        {
            let gain = plan.reflection_gain(parent_view, child);
            if gain == 0 {
                continue;
            }
            let mask = self.reflection_mask_target(child);
            let bindings = parent.bindings(child.view.scissor);
            self.context.passes.reflection_mask.record(
                &mut self.commands,
                &mask,
                bindings,
                &parent.plan,
                &child.panes,
                gain,
            );
            let output = ViewOutput {
                target: &self.accumulation,
                clears: false,
                reflection_mask: Some(&mask),
            };
            let drawn = draw_view(self.context, &mut self.commands, plan, child, &output, self.tracer)?;
            self.reflections_in(child, &drawn)?;
        }
        Ok(())
    }

    fn reflection_mask_target(&mut self, view: &RenderView) -> wgpu::TextureView {
        let RenderContext { resources, targets, .. } = self.context;
        targets.reflection_masks[view.depth()].sized(&resources.gpu, view.view.size)
    }

    fn lake_mask(&mut self, lake: &RenderView, camera: &DrawnView<'_>) -> wgpu::TextureView {
        let RenderContext {
            resources,
            targets,
            passes,
        } = self.context;
        let mask = targets.lake_mask.sized(&resources.gpu, lake.view.size);
        passes.lake.record_mask(
            &mut self.commands,
            &mask,
            camera.bindings(lake.view.scissor),
            camera.plan.features,
        );
        mask
    }

    /// Returns the part that it has drawn.
    fn lake_reflection(&mut self, lake: &RenderView, camera: &DrawnView<'_>) -> Result<Rect> {
        let scissor = lake.view.scissor;
        let open_mask = self.reflection_mask_target(lake);
        ReflectionMaskPass::record_open(&mut self.commands, &open_mask, camera.bindings(scissor));
        let reflection = self
            .context
            .targets
            .lake_reflection
            .sized(&self.context.resources.gpu, lake.view.size);
        let output = ViewOutput {
            target: &reflection,
            clears: true,
            reflection_mask: Some(&open_mask),
        };
        draw_view(self.context, &mut self.commands, self.plan, lake, &output, self.tracer)?;
        Ok(scissor)
    }

    fn add_lake(&mut self, lake: &RenderView, drawn: Rect, lake_mask: &wgpu::TextureView, camera: &DrawnView<'_>) {
        let RenderContext {
            resources,
            targets,
            passes,
        } = self.context;
        let reflection = targets.lake_reflection.sized(&resources.gpu, lake.view.size);
        let mut uniforms = UniformBuffer::default();
        let uniforms_offset = uniforms.push(&LightingUniforms::default().with_background(drawn));
        let inputs = LightingInputs {
            reflection_mask: Some(lake_mask),
            background: Some(&reflection),
            ..LightingInputs::default()
        };
        let bindings = ScreenBindings {
            uniforms: &resources.upload(uniforms),
            uniforms_offset,
            inputs: &passes.lighting_binder.bind(resources, inputs),
            ..camera.bindings(lake.view.scissor)
        };
        passes
            .lake
            .record_composite(&mut self.commands, &self.accumulation, bindings);
    }
}
