//! Records the passes that draw one view of one sample, in order.

use glam::UVec2;

use super::{
    context::RenderContext,
    gpu::commands::{Attachment, Commands, DepthAccess},
    motion::DrawnMotion,
    passes::{
        Passes,
        aov::AovTargets,
        gbuffer::{GBuffer, GBufferDraw},
        layer_mask::LayerMaskDraw,
        lighting_inputs::LightingInputs,
        mesh_draw::MeshDraw,
        screen_draw::ScreenBindings,
    },
    plan::{batches::Batch, light_groups::LightGroup, sample_plan::SamplePlan, view_plan::ViewPlan, views::RenderView},
    view::{Rect, View},
};
use crate::{base::error::Result, snapshot::DebugView};

/// Where a view's light goes.
pub struct ViewOutput<'a> {
    pub target: &'a wgpu::TextureView,
    /// Whether it starts the target's sum anew.
    pub clears: bool,
    /// For a reflected view.
    pub reflection_mask: Option<&'a wgpu::TextureView>,
}

/// The pixels of a view whose reflections and refractions rays must follow. The passes that drew them have been submitted,
/// and the next view draws over them.
pub struct SmoothView<'a> {
    pub view: &'a View,
    pub rect: Rect,
    pub gbuffer: &'a GBuffer,
    pub throughput: &'a wgpu::TextureView,
}

pub trait SmoothTracer {
    fn follow(&mut self, context: &mut RenderContext, plan: &SamplePlan<'_>, smooth: SmoothView<'_>) -> Result<()>;
}

/// What a view leaves for the masks of the views within it.
pub struct DrawnView<'a> {
    pub plan: ViewPlan<'a>,
    pub motion: Option<DrawnMotion>,
    depth: wgpu::TextureView,
    /// It holds until another view is drawn.
    layer_mask: Option<wgpu::TextureView>,
    inputs: wgpu::BindGroup,
}

impl DrawnView<'_> {
    pub fn bindings(&self, scissor: Rect) -> ScreenBindings<'_> {
        ScreenBindings {
            uniforms: &self.plan.meshes.uniforms,
            uniforms_offset: self.plan.light_groups[0].uniforms_offset,
            inputs: &self.inputs,
            depth: &self.depth,
            layer_mask: self.layer_mask.as_ref(),
            scissor,
        }
    }
}

pub fn draw_view<'a>(
    context: &mut RenderContext,
    commands: &mut Commands,
    sample: &SamplePlan<'a>,
    render_view: &RenderView,
    output: &ViewOutput<'_>,
    tracer: &mut dyn SmoothTracer,
) -> Result<DrawnView<'a>> {
    let mut plan = ViewPlan::new(&mut context.resources, sample, render_view);
    let targets = ViewTargets::new(context, sample, render_view, &plan);

    let motion = plan.motion.take().zip(sample.later).map(|(motion, later)| {
        let motion_targets = AovTargets {
            motion: context
                .targets
                .motion
                .sized(&context.resources.gpu, sample.settings.size),
            normals: None,
            depth: targets.gbuffer.depth.clone(),
        };
        DrawnMotion::record(
            &mut context.passes.aov,
            commands,
            motion_targets,
            later.rect,
            &plan.meshes,
            motion,
        )
    });

    // The passes that draw the background and the transmittance cannot also bind them.
    let early = LightingInputs {
        indirect: sample.indirect.buffer_for(render_view).map(|buffer| &buffer.texels),
        probes: sample.indirect.probes.as_ref().map(|probes| &probes.texels),
        reflection_mask: output.reflection_mask,
        ..targets.as_inputs()
    };
    let all = LightingInputs {
        transmittance: targets.transmittance.as_ref(),
        background: targets.background.as_ref(),
        ..early
    };
    let early_inputs = context.passes.lighting_binder.bind(&context.resources, early);
    let inputs = context.passes.lighting_binder.bind(&context.resources, all);
    let sprite_inputs = targets.sprites.as_ref().map(|picture| {
        let with_picture = LightingInputs {
            background: Some(picture),
            ..early
        };
        context.passes.lighting_binder.bind(&context.resources, with_picture)
    });

    let mut recorder = ViewRecorder {
        passes: &mut context.passes,
        commands,
        sample,
        plan: &plan,
        targets: &targets,
    };
    recorder.lamp_shadows();
    recorder.gbuffer(&plan.opaque, DepthAccess::Clear);
    if let Some(background) = &targets.background {
        recorder.refraction_background(background, &early_inputs);
        recorder.gbuffer(&plan.transmissive, DepthAccess::Load);
    }
    if let Some(transmittance) = &targets.transmittance {
        recorder.transmittance(transmittance, &early_inputs);
    }
    recorder.lighting(output, &inputs, sprite_inputs.as_ref());
    if let Some(throughput) = &targets.throughput {
        recorder.throughput(throughput, &inputs);
        commands.flush();
        let smooth = SmoothView {
            view: plan.view(),
            rect: plan.smooth_rect,
            gbuffer: &targets.gbuffer,
            throughput,
        };
        tracer.follow(context, sample, smooth)?;
    }
    Ok(DrawnView {
        plan,
        motion,
        depth: targets.gbuffer.depth,
        layer_mask: targets.layer_mask,
        inputs,
    })
}

/// Those that one view needs.
struct ViewTargets {
    gbuffer: GBuffer,
    /// What later passes load in place of the depth, on a device where they cannot load that.
    depth_copy: Option<wgpu::TextureView>,
    layer_mask: Option<wgpu::TextureView>,
    sun_shadows: wgpu::TextureView,
    lamp_shadows: wgpu::TextureView,
    background: Option<wgpu::TextureView>,
    transmittance: Option<wgpu::TextureView>,
    sprites: Option<wgpu::TextureView>,
    throughput: Option<wgpu::TextureView>,
}

impl ViewTargets {
    fn new(
        context: &mut RenderContext,
        sample: &SamplePlan<'_>,
        render_view: &RenderView,
        plan: &ViewPlan<'_>,
    ) -> Self {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let gpu = &resources.gpu;
        let size = render_view.view.size;
        let features = plan.features;
        let depth = targets.depths[render_view.depth()].sized(gpu, size);
        let suns = plan.light_groups.iter().flat_map(|group| &group.sun_shadows);
        let sun_atlas_size = suns.map(|sun| sun.atlas_size).fold(UVec2::ONE, UVec2::max);
        Self {
            depth_copy: (!gpu.has_read_only_depth).then(|| passes.depth_copy.new_target(&depth)),
            gbuffer: GBuffer {
                surfaces: targets.gbuffer.sized(gpu, size),
                emission: features.has_emission.then(|| targets.gbuffer_emission.sized(gpu, size)),
                layers: features.has_layers.then(|| targets.gbuffer_layers.sized(gpu, size)),
                depth,
            },
            layer_mask: features.has_layers.then(|| targets.layer_mask.sized(gpu, size)),
            sun_shadows: targets.sun_shadows[render_view.depth()].at_least(gpu, sun_atlas_size),
            lamp_shadows: targets.lamp_shadows.sized(gpu, sample.lamps.size),
            background: features
                .has_transmission
                .then(|| targets.refraction_background.sized(gpu, size)),
            transmittance: features
                .has_translucency
                .then(|| targets.transmittance.sized(gpu, size)),
            sprites: plan.sprites.as_ref().map(|_| targets.sprites.sized(gpu, size)),
            throughput: features
                .traces_smooth_lobes
                .then(|| targets.throughput.sized(gpu, size)),
        }
    }

    fn as_inputs(&self) -> LightingInputs<'_> {
        LightingInputs {
            sun_shadows: Some(&self.sun_shadows),
            lamp_shadows: Some(&self.lamp_shadows),
            gbuffer: Some(&self.gbuffer.surfaces),
            gbuffer_emission: self.gbuffer.emission.as_ref(),
            gbuffer_layers: self.gbuffer.layers.as_ref(),
            depth: Some(self.depth_copy.as_ref().unwrap_or(&self.gbuffer.depth)),
            ..LightingInputs::default()
        }
    }
}

struct ViewRecorder<'a> {
    passes: &'a mut Passes,
    commands: &'a mut Commands,
    sample: &'a SamplePlan<'a>,
    plan: &'a ViewPlan<'a>,
    targets: &'a ViewTargets,
}

impl<'a> ViewRecorder<'a> {
    fn lamp_shadows(&mut self) {
        if let Some(maps) = &self.plan.lamp_shadows {
            self.passes.shadow.record(
                self.commands,
                "lamp shadows",
                &self.targets.lamp_shadows,
                &self.plan.meshes,
                maps,
            );
        }
    }

    fn sun_shadows(&mut self, group: &LightGroup) {
        if let Some(sun) = &group.sun_shadows {
            self.passes.shadow.record(
                self.commands,
                "sun shadows",
                &self.targets.sun_shadows,
                &self.plan.meshes,
                &sun.maps,
            );
        }
    }

    fn gbuffer(&mut self, batches: &[Batch], depth_access: DepthAccess) {
        let plan = self.plan;
        let gbuffer = &self.targets.gbuffer;
        let draw = GBufferDraw {
            label: "gbuffer",
            meshes: MeshDraw {
                meshes: &plan.meshes,
                view_offset: plan.view_offset,
                batches,
            },
            viewport: Rect::at(UVec2::ZERO, plan.view().size),
            scissor: plan.view().scissor,
            depth_access,
            traces_solids: plan.features.traces_smooth_lobes,
            wireframe_offset: plan.wireframe_offset,
            shows_lods: self.sample.settings.debug.has(DebugView::Levels),
        };
        self.passes.gbuffer.record(self.commands, gbuffer, &draw);
        if let Some(copy) = &self.targets.depth_copy {
            self.passes.depth_copy.record(self.commands, &gbuffer.depth, copy);
        }
        if let Some((mask, layers)) = self.targets.layer_mask.as_ref().zip(gbuffer.layers.as_ref()) {
            let draw = LayerMaskDraw {
                mask,
                layers,
                depth: &gbuffer.depth,
                scissor: plan.view().scissor,
            };
            self.passes.layer_mask.record(self.commands, &draw);
        }
    }

    fn refraction_background(&mut self, target: &wgpu::TextureView, inputs: &'a wgpu::BindGroup) {
        for group in &self.plan.light_groups {
            self.sun_shadows(group);
            let bindings = ScreenBindings {
                scissor: self.plan.refraction_rect,
                ..self.bindings(group, inputs)
            };
            self.passes
                .lighting
                .record_background(self.commands, target, bindings, group.features);
        }
    }

    fn transmittance(&mut self, target: &wgpu::TextureView, inputs: &'a wgpu::BindGroup) {
        let bindings = self.bindings(&self.plan.light_groups[0], inputs);
        self.passes
            .transmittance
            .record(self.commands, target, bindings, self.plan);
    }

    /// `sprite_inputs` have the picture of the sprites, if there are any.
    fn lighting(
        &mut self,
        output: &ViewOutput<'_>,
        inputs: &'a wgpu::BindGroup,
        sprite_inputs: Option<&'a wgpu::BindGroup>,
    ) {
        // Suns share an atlas, so only a lone sun's maps are still there from lighting the background.
        let has_sun_shadows = self.targets.background.is_some() && self.sample.snapshot.suns.len() <= 1;
        for group in &self.plan.light_groups {
            if !has_sun_shadows {
                self.sun_shadows(group);
            }
            let target = Attachment::cleared_if(output.clears && group.features.is_first_group, output.target);
            let bindings = self.bindings(group, inputs);
            self.passes
                .lighting
                .record(self.commands, target, bindings, self.plan, group.features);
            if let (Some(sprites), Some(picture), Some(sprite_inputs)) =
                (&self.plan.sprites, &self.targets.sprites, sprite_inputs)
            {
                let with_picture = self.bindings(group, sprite_inputs);
                let lighting = &mut self.passes.lighting;
                lighting.record_sprites(self.commands, picture, bindings, sprites, group.features);
                lighting.record_sprite_picture(self.commands, target.again(), with_picture, group.features);
            }
        }
    }

    fn throughput(&mut self, target: &wgpu::TextureView, inputs: &'a wgpu::BindGroup) {
        let bindings = ScreenBindings {
            scissor: self.plan.smooth_rect,
            ..self.bindings(&self.plan.light_groups[0], inputs)
        };
        self.passes
            .throughput
            .record(self.commands, target, bindings, self.plan.features);
    }

    fn bindings(&self, group: &LightGroup, inputs: &'a wgpu::BindGroup) -> ScreenBindings<'a> {
        ScreenBindings {
            uniforms: &self.plan.meshes.uniforms,
            uniforms_offset: group.uniforms_offset,
            inputs,
            depth: &self.targets.gbuffer.depth,
            layer_mask: self.targets.layer_mask.as_ref(),
            scissor: self.plan.view().scissor,
        }
    }
}
