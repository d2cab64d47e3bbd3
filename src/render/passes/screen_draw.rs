//! What the passes that read `Lighting` share. Each blends into one target, and tests against a view's depth.

use wgpu::{BlendFactor, CompareFunction};

use crate::render::{
    gpu::{
        commands::{Attachment, Commands, DepthAccess, count_draw},
        pipeline::{PipelineDescription, depth_test},
    },
    plan::{droplets::DropletBuffer, features::LightingFeatures, pane_mesh::PaneMesh, sprites::SpriteBuffer},
    view::Rect,
};

/// A pane must win the depth test against a wall that it lies flat on. It is in glass.wgsl too.
const PANE_SLOPE_BIAS: f32 = 0.1;

/// What a pipeline draws.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    /// Every pixel that shows a surface.
    Surfaces,
    /// The two kinds of those, by the layer mask.
    PlainSurfaces,
    LayeredSurfaces,
    /// Every other pixel.
    Sky,
    Panes,
    Droplets,
    Sprites,
    /// Every pixel.
    Picture,
}

#[derive(Clone, Copy)]
pub enum Blend {
    Add,
    Multiply,
    /// Of premultiplied colours.
    Over,
}

impl Blend {
    pub fn into_target(self, format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
        let add = wgpu::BlendComponent {
            src_factor: BlendFactor::One,
            dst_factor: BlendFactor::One,
            operation: wgpu::BlendOperation::Add,
        };
        let component = match self {
            Self::Add => add,
            Self::Multiply => wgpu::BlendComponent {
                src_factor: BlendFactor::Zero,
                dst_factor: BlendFactor::Src,
                ..add
            },
            Self::Over => wgpu::BlendComponent::OVER,
        };
        wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState {
                color: component,
                alpha: component,
            }),
            ..format.into()
        }
    }
}

impl Geometry {
    pub fn describe(
        self,
        fragment_entry: &'static str,
        target: wgpu::ColorTargetState,
        features: LightingFeatures,
    ) -> PipelineDescription {
        let mut description = PipelineDescription {
            vertex_entry: "fullscreen_vertex",
            fragment_entry: Some(fragment_entry),
            overrides: features.overrides(),
            vertex_buffers: Vec::new(),
            primitive: wgpu::PrimitiveState::default(),
            depth: None,
            targets: vec![Some(target)],
        };
        let mut depth = depth_test(CompareFunction::Greater);
        match self {
            // The fullscreen triangle has the sky's depth, 0.
            Self::Surfaces => depth = depth_test(CompareFunction::Less),
            Self::PlainSurfaces => description.vertex_entry = "plain_vertex",
            Self::LayeredSurfaces => {
                description.vertex_entry = "layered_vertex";
                depth = depth_test(CompareFunction::Less);
            }
            Self::Sky => depth = depth_test(CompareFunction::Equal),
            Self::Panes => {
                description.vertex_entry = "pane_vertex";
                description.vertex_buffers.push(Some(PaneMesh::layout()));
                depth.bias.slope_scale = PANE_SLOPE_BIAS;
            }
            Self::Droplets => {
                description.vertex_entry = "droplet_vertex";
                description.vertex_buffers.push(Some(DropletBuffer::layout()));
                description.primitive.topology = wgpu::PrimitiveTopology::TriangleStrip;
            }
            Self::Sprites => {
                description.vertex_entry = "sprite_vertex";
                description.vertex_buffers.push(Some(SpriteBuffer::layout()));
                description.primitive.topology = wgpu::PrimitiveTopology::TriangleStrip;
            }
            Self::Picture => depth = depth_test(CompareFunction::Always),
        }
        description.depth = Some(depth);
        description
    }
}

/// Some of a view's surfaces, with all that they may need.
pub struct SurfaceDraw {
    pub geometry: Geometry,
    pub features: LightingFeatures,
}

/// Between them, they cover every surface once. They belong in a pass from `begin_surface_pass`.
pub fn surface_draws(features: LightingFeatures) -> Vec<SurfaceDraw> {
    let draw = |geometry: Geometry, features: LightingFeatures| SurfaceDraw { geometry, features };
    if !features.has_layers {
        return vec![draw(Geometry::Surfaces, features)];
    }
    let plain = LightingFeatures {
        has_layers: false,
        has_transmission: false,
        has_liquid: false,
        has_lake: false,
        traces_thin_walls: false,
        ..features
    };
    vec![
        draw(Geometry::PlainSurfaces, plain),
        draw(Geometry::LayeredSurfaces, features),
    ]
}

pub fn draw_fullscreen(pass: &mut wgpu::RenderPass<'_>) {
    pass.draw(0..3, 0..1);
    count_draw(1);
}

/// All that such a pass binds.
#[derive(Clone, Copy)]
pub struct ScreenBindings<'a> {
    pub uniforms: &'a wgpu::BindGroup,
    /// Of its `LightingUniforms`.
    pub uniforms_offset: u32,
    /// From `LightingBinder`.
    pub inputs: &'a wgpu::BindGroup,
    pub depth: &'a wgpu::TextureView,
    /// In a view that has layers.
    pub layer_mask: Option<&'a wgpu::TextureView>,
    pub scissor: Rect,
}

impl ScreenBindings<'_> {
    /// It tests against the layer mask, if there is one.
    pub fn begin_surface_pass<'c>(
        &self,
        commands: &'c mut Commands,
        label: &'static str,
        target: Attachment<'_>,
    ) -> wgpu::RenderPass<'c> {
        let depth = self.layer_mask.unwrap_or(self.depth);
        ScreenBindings { depth, ..*self }.begin_pass(commands, label, target)
    }

    pub fn begin_pass<'c>(
        &self,
        commands: &'c mut Commands,
        label: &'static str,
        target: Attachment<'_>,
    ) -> wgpu::RenderPass<'c> {
        let mut pass = commands.begin_pass(label, &[Some(target)], self.depth, DepthAccess::ReadOnly);
        self.scissor.set_scissor(&mut pass);
        pass.set_bind_group(0, self.uniforms, &[self.uniforms_offset]);
        pass.set_bind_group(1, self.inputs, &[]);
        pass
    }
}
