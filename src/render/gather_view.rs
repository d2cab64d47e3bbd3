//! A view whose indirect light is gathered once, for many samples to look up.
//!
//! Its G-buffer is drawn once more, at the middle of those samples' time. Rays light the points in it.

use glam::UVec2;

use super::{
    context::RenderContext,
    gpu::{
        commands::{Commands, DepthAccess},
        uniforms::UniformBuffer,
    },
    passes::{
        gbuffer::{GBuffer, GBufferDraw},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::{Batcher, Viewport},
        drawables::Drawables,
        gathers::Gather,
        view_plan::MeshBindings,
        view_uniforms::ViewUniforms,
        views::{RenderView, render_views},
    },
    view::Rect,
};
use crate::snapshot::{RenderSettings, Snapshot, material::Material, sampling::Sample};

/// At the resolution of its indirect buffer.
pub struct GatherView {
    pub render_view: RenderView,
    /// Of the whole picture, and of the view's own part.
    pub size: UVec2,
    pub rect: Rect,
    /// Each has a G-buffer of its own.
    pub layers: &'static [Surfaces],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Surfaces {
    All,
    /// With a refraction background.
    Opaque,
    Transmissive,
}

impl GatherView {
    pub fn all(snapshot: &Snapshot, settings: &RenderSettings, gather: &Gather) -> Vec<Self> {
        let mut views = render_views(snapshot, settings, &gather.sample);
        views.retain(|view| settings.bounce && view.lake.is_none());
        views
            .into_iter()
            .map(|view| Self::new(snapshot, view, gather))
            .collect()
    }

    fn new(snapshot: &Snapshot, render_view: RenderView, gather: &Gather) -> Self {
        let view = &render_view.view;
        let size = if render_view.is_faint() {
            (gather.size + 1) / 2
        } else {
            gather.size
        };
        let scale = size.as_dvec2() / view.size.as_dvec2();
        let rect = Rect {
            min: (view.scissor.min.as_dvec2() * scale).as_uvec2(),
            max: (view.scissor.max.as_dvec2() * scale).ceil().as_uvec2().min(size),
        };
        let mut refractions = snapshot.materials.iter().filter_map(Material::refraction);
        let has_background = refractions.any(|refraction| render_view.needs_background_for(refraction, snapshot));
        Self {
            render_view,
            size,
            rect,
            layers: if has_background {
                &[Surfaces::Opaque, Surfaces::Transmissive]
            } else {
                &[Surfaces::All]
            },
        }
    }

    /// Whether it leaves a layer's smooth lobes to the samples.
    pub fn skips_smooth_lobes(&self, surfaces: Surfaces, has_smooth_lobes: bool) -> bool {
        // No rays follow the lobes in a refraction background, but they do those of the surfaces before it.
        let is_traced = match surfaces {
            Surfaces::All => has_smooth_lobes,
            Surfaces::Opaque => false,
            Surfaces::Transmissive => true,
        };
        is_traced && !self.render_view.is_faint()
    }

    /// With the LODs of the full-size picture. It holds until the next one is drawn.
    pub fn draw(
        &self,
        context: &mut RenderContext,
        snapshot: &Snapshot,
        gather: &Gather,
        surfaces: Surfaces,
    ) -> GBuffer {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let view = &self.render_view.view;
        let sample = &gather.sample;
        let mut uniforms = UniformBuffer::default();
        let drawables = Drawables::new(resources, &mut uniforms, snapshot, sample, view, None);
        let view_offset = uniforms.push(&ViewUniforms::new(view, &Sample { count: 1, ..*sample }));
        let mut selected = drawables.in_view(true);
        if surfaces != Surfaces::All {
            let is_transmissive = |drawable: usize| drawables.material(drawable).features.is_transmissive;
            selected.retain(|&drawable| is_transmissive(drawable) == (surfaces == Surfaces::Transmissive));
        }
        let mut batcher = Batcher::new(&drawables);
        batcher.viewport = Viewport {
            size: self.size,
            scissor: self.rect,
        };
        let batches = batcher.for_view(resources, &selected, sample);

        let buffers = batcher.upload(resources);
        let gpu = &resources.gpu;
        let meshes = MeshBindings {
            drawables,
            uniforms: resources.upload(uniforms),
            buffers,
        };
        let gbuffer = GBuffer {
            surfaces: targets.indirect_gbuffer.sized(gpu, gather.size),
            emission: None,
            layers: None,
            depth: targets.indirect_depth.sized(gpu, gather.size),
        };
        let draw = GBufferDraw {
            label: "indirect gbuffer",
            meshes: MeshDraw {
                meshes: &meshes,
                view_offset,
                batches: &batches,
            },
            viewport: Rect::at(UVec2::ZERO, self.size),
            scissor: self.rect,
            depth_access: DepthAccess::Clear,
            traces_solids: false,
            wireframe_offset: None,
            shows_lods: false,
        };
        let mut commands = Commands::new(gpu, "uploads");
        passes.gbuffer.record(&mut commands, &gbuffer, &draw);
        commands.submit();
        gbuffer
    }
}
