//! Draws batches of meshes, with a pipeline made for just what each needs.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::DMat4;

use super::{
    batches::{Batch, Buffers},
    device::Gpu,
    materials::Traits,
    meshes::Look,
    sample_scene::SampleScene,
    targets,
    view::View,
};
use crate::{
    geometry::mesh::{Vertex, VertexAttributes},
    snapshot::sampling::Sample,
};

/// `View` in mesh.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ViewBlock {
    clip_from_eye: [f32; 16],
    later_clip_from_eye: [f32; 16],
    mirror: [f32; 4],
    mip_bias: f32,
    choice: f32,
    shadow_choice: f32,
    handedness: f32,
}

impl ViewBlock {
    pub fn new(view: &View, sample: &Sample, samples: u32) -> Self {
        // N jittered samples resolve detail √N times finer than one. Varying the bias blends the levels.
        let mip_bias = sample.choice[1] - 0.5 - (f64::from(samples).log2() / 2.0).min(3.0);
        Self {
            clip_from_eye: view.clip_from_eye.as_mat4().to_cols_array(),
            mirror: view.mirror.unwrap_or_default().as_vec4().into(),
            handedness: if view.is_flipped { -1.0 } else { 1.0 },
            mip_bias: mip_bias as f32,
            choice: sample.choice[3] as f32,
            shadow_choice: sample.choice[0] as f32,
            ..Self::zeroed()
        }
    }

    /// A little nearer, so that wires win over their own faces.
    pub fn for_wires(self, view: &View) -> Self {
        self.through(DMat4::from_scale(glam::DVec3::new(1.0, 1.0, 1.002)) * view.clip_from_eye)
    }

    /// For a shadow map.
    pub fn through(self, clip_from_eye: DMat4) -> Self {
        Self {
            clip_from_eye: clip_from_eye.as_mat4().to_cols_array(),
            ..self
        }
    }

    pub fn with_later(self, clip_from_eye: DMat4) -> Self {
        Self {
            later_clip_from_eye: clip_from_eye.as_mat4().to_cols_array(),
            ..self
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Surfacing {
    /// Whether these targets are attached.
    pub emission: bool,
    pub layers: bool,
    pub is_reflected: bool,
    /// Debug views.
    pub is_wire: bool,
    pub shows_levels: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Output {
    Depth,
    Surfaces(Surfacing),
    /// For a compositor's passes.
    Data,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    output: Output,
    look: Look,
    traits: Traits,
    mirrored: bool,
}

/// What every draw of one sample reads.
pub struct Resources<'a> {
    pub gpu: &'a Gpu,
    pub uniforms: &'a wgpu::BindGroup,
    pub scene: &'a SampleScene<'a>,
    pub buffers: &'a Buffers,
    /// The same a frame later, for `Output::Data`.
    pub later: Option<&'a Buffers>,
}

pub struct MeshPass {
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    pipelines: HashMap<Variant, wgpu::RenderPipeline>,
}

impl MeshPass {
    pub fn new(gpu: &Gpu, uniforms: &wgpu::BindGroupLayout, maps: &wgpu::BindGroupLayout) -> Self {
        Self {
            module: gpu.shaders.module(&gpu.device, "terrain"),
            layout: gpu.pipeline_layout(&[uniforms, uniforms, maps]),
            pipelines: HashMap::new(),
        }
    }

    /// `view` is the offset of a `ViewBlock`.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        resources: &Resources<'_>,
        output: Output,
        view: u32,
        batches: &[Batch],
    ) {
        let Resources {
            gpu,
            uniforms,
            scene,
            buffers,
            later,
        } = *resources;
        pass.set_bind_group(0, uniforms, &[view]);
        pass.set_vertex_buffer(0, buffers.instances.slice(..));
        for (index, batch) in batches.iter().enumerate() {
            let material = scene.material(batch.drawable);
            let variant = match (output, batch.look) {
                (_, Look::Outline) => Variant {
                    output,
                    look: batch.look,
                    traits: Traits {
                        double_sided: !batch.mesh.detail.is_solid || batch.is_enclosing,
                        ..Traits::default()
                    },
                    // A shadow map is drawn upside down, which reverses its winding.
                    mirrored: !batch.mirrored,
                },
                // With the winding reversed, the faces that are left are those turned from the light.
                (Output::Depth, look @ Look::Ground) => Variant {
                    output,
                    look,
                    traits: Traits {
                        double_sided: false,
                        ..material.traits
                    },
                    mirrored: batch.mirrored,
                },
                // Light is stopped by either side of any surface.
                (Output::Depth, look) => Variant {
                    output,
                    look,
                    traits: Traits {
                        double_sided: true,
                        ..material.traits
                    },
                    mirrored: false,
                },
                (_, look) => Variant {
                    output,
                    look,
                    traits: material.traits,
                    mirrored: batch.mirrored,
                },
            };
            pass.set_pipeline(
                self.pipelines
                    .entry(variant)
                    .or_insert_with(|| variant.pipeline(gpu, &self.module, &self.layout)),
            );
            if index == 0 || batch.look != Look::Outline {
                pass.set_bind_group(1, uniforms, &[material.offset]);
                pass.set_bind_group(2, &material.maps, &[]);
            }
            pass.set_vertex_buffer(1, buffers.points_of(batch));
            if batch.look == Look::Painted {
                pass.set_vertex_buffer(2, batch.mesh.paint.slice(..));
            }
            if let Some(later) = later {
                pass.set_vertex_buffer(3, later.instances.slice(..));
                pass.set_vertex_buffer(4, later.points_of(batch));
            }
            pass.set_index_buffer(batch.mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(batch.indices.clone(), 0, batch.instances.clone());
        }
    }
}

impl Variant {
    fn pipeline(self, gpu: &Gpu, module: &wgpu::ShaderModule, layout: &wgpu::PipelineLayout) -> wgpu::RenderPipeline {
        use wgpu::VertexStepMode::{Instance, Vertex as PerVertex};
        let (vertex, fragment, point_attributes) = match (self.look, self.output) {
            (Look::Ground, Output::Depth) if self.traits.cuts_out => {
                ("ground_vertex", Some("ground_cut_out_fragment"), 1)
            }
            (Look::Outline, _) | (Look::Ground, Output::Depth) => ("depth_vertex", None, 1),
            (Look::Ground, Output::Data) => ("ground_data_vertex", Some("ground_data_fragment"), 1),
            (Look::Ground, _) => ("ground_vertex", Some("ground_fragment"), 1),
            (Look::Shaded, Output::Data) => ("plain_data_vertex", Some("data_fragment"), 2),
            (Look::Painted, Output::Data) => ("painted_data_vertex", Some("data_fragment"), 3),
            (Look::Shaded, _) => ("plain_vertex", Some("plain_fragment"), 2),
            (Look::Painted, Output::Depth) => ("painted_vertex", Some("cut_out_fragment"), 3),
            (Look::Painted, _) => ("painted_vertex", Some("painted_fragment"), 3),
        };
        let rows = wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4];
        let point = wgpu::vertex_attr_array![3 => Float32x3, 4 => Float32x3, 5 => Float32x4];
        let paint = wgpu::vertex_attr_array![6 => Float32x4, 7 => Float32x4];
        let later_rows = wgpu::vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4];
        let later_point = wgpu::vertex_attr_array![11 => Float32x3];
        let point_stride = if self.look == Look::Ground {
            size_of::<glam::Vec3>()
        } else {
            size_of::<Vertex>()
        };
        let buffers = [
            (true, 48, Instance, &rows[..]),
            (true, point_stride, PerVertex, &point[..point_attributes]),
            (
                self.look == Look::Painted,
                size_of::<VertexAttributes>(),
                PerVertex,
                &paint,
            ),
            (self.output == Output::Data, 48, Instance, &later_rows),
            (self.output == Output::Data, point_stride, PerVertex, &later_point),
        ]
        .map(|(used, stride, step_mode, attributes)| {
            used.then_some(wgpu::VertexBufferLayout {
                array_stride: stride as u64,
                step_mode,
                attributes,
            })
        });
        let surfacing = if let Output::Surfaces(surfacing) = self.output {
            surfacing
        } else {
            Surfacing::default()
        };
        let constants: [(&str, f64); _] = [
            ("MAPS", self.traits.maps.into()),
            ("CUTS_OUT", self.traits.cuts_out.into()),
            ("IS_CLEAR", self.traits.is_clear.into()),
            ("IS_LIQUID", self.traits.is_liquid.into()),
            ("IS_REFLECTED", surfacing.is_reflected.into()),
            ("HAS_LAYERS", surfacing.layers.into()),
            ("IS_WIRE", surfacing.is_wire.into()),
            ("SHOWS_LEVELS", surfacing.shows_levels.into()),
        ];
        let options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };
        let targets = match self.output {
            Output::Depth => vec![],
            Output::Surfaces(Surfacing { emission, layers, .. }) => {
                vec![
                    Some(targets::SURFACE.into()),
                    emission.then(|| targets::LIGHT.into()),
                    layers.then(|| targets::SURFACE.into()),
                ]
            }
            Output::Data => vec![Some(targets::SURFACE.into()), Some(targets::LIGHT.into())],
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment.unwrap_or(vertex)),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: options.clone(),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState {
                front_face: if self.mirrored {
                    wgpu::FrontFace::Cw
                } else {
                    wgpu::FrontFace::Ccw
                },
                polygon_mode: if surfacing.is_wire {
                    wgpu::PolygonMode::Line
                } else {
                    wgpu::PolygonMode::Fill
                },
                cull_mode: (!self.traits.double_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: targets::depth_test(wgpu::CompareFunction::Greater, true),
            multisample: Default::default(),
            fragment: fragment.map(|name| wgpu::FragmentState {
                module,
                entry_point: Some(name),
                compilation_options: options,
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
