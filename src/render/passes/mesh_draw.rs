//! What the passes that draw batches of meshes share: their vertex buffers, and the loop over the batches.

use std::mem::offset_of;

use crate::{
    geometry::mesh::{Vertex, VertexAttributes},
    render::{
        gpu::{
            commands::count_draw,
            layout::{VertexLayout, vertex_layout},
            pipeline::{PipelineCache, PipelineDescription, PipelineKey, depth_test},
        },
        plan::{
            batches::{Batch, InstanceBuffers, InstanceTransform},
            view_plan::MeshBindings,
        },
        resources::{materials::MaterialFeatures, meshes::VertexFormat},
    },
    terrain::tile::TileVertex,
};

/// Vertex buffer slots.
const INSTANCES: u32 = 0;
const VERTICES: u32 = 1;
const ATTRIBUTES: u32 = 2;
const NEXT_INSTANCES: u32 = 3;
const NEXT_VERTICES: u32 = 4;

/// A batch's part of a pipeline key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshVariant {
    pub format: VertexFormat,
    pub material: MaterialFeatures,
    /// Whether its front faces wind clockwise.
    pub mirrored: bool,
}

impl MeshVariant {
    pub fn of(batch: &Batch, meshes: &MeshBindings<'_>) -> Self {
        Self {
            format: batch.format,
            material: meshes.drawables.material(batch.drawable).features,
            mirrored: batch.mirrored,
        }
    }

    /// A splat binds other things than a material's maps.
    pub fn layout_index(self) -> usize {
        usize::from(self.format == VertexFormat::Splat)
    }

    /// It writes depth, and has no colour targets yet.
    pub fn describe(self, vertex_entry: &'static str, fragment_entry: Option<&'static str>) -> PipelineDescription {
        let instances = vertex_layout!(InstanceTransform, per Instance, 0 x = x, 1 y = y, 2 z = z);
        let is_textured = self.format == VertexFormat::Textured;
        let mut description = PipelineDescription {
            vertex_entry,
            fragment_entry,
            overrides: self.material.overrides(),
            vertex_buffers: vec![Some(instances), Some(self.vertices()), is_textured.then(attributes)],
            primitive: wgpu::PrimitiveState {
                front_face: if self.mirrored {
                    wgpu::FrontFace::Cw
                } else {
                    wgpu::FrontFace::Ccw
                },
                cull_mode: (!self.material.double_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth: Some(wgpu::DepthStencilState {
                depth_write_enabled: Some(true),
                ..depth_test(wgpu::CompareFunction::Greater)
            }),
            targets: Vec::new(),
        };
        if self.format == VertexFormat::Splat {
            description.vertex_buffers.clear();
            description.primitive = wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            };
        }
        description
    }

    /// The two further slots that motion vectors need.
    pub fn next_frame_buffers(self) -> [Option<VertexLayout>; 2] {
        let instances = vertex_layout!(InstanceTransform, per Instance, 8 next_x = x, 9 next_y = y, 10 next_z = z);
        let vertices = vertex_layout!(Vertex, per Vertex, 11 next_position = position);
        [
            Some(instances),
            Some(VertexLayout {
                stride: self.vertices().stride,
                ..vertices
            }),
        ]
    }

    fn vertices(self) -> VertexLayout {
        let whole = vertex_layout!(Vertex, per Vertex, 3 position = position, 4 normal = normal, 5 tangent = tangent);
        match self.format {
            VertexFormat::Terrain => vertex_layout!(TileVertex, per Vertex, 3 position = position, 4 place = place),
            VertexFormat::PositionOnly | VertexFormat::Splat => whole.first(1),
            VertexFormat::Untextured => whole.first(2),
            VertexFormat::Textured => whole,
        }
    }
}

/// Both sets of texture coordinates are fetched as one attribute.
fn attributes() -> VertexLayout {
    const { assert!(offset_of!(VertexAttributes, second_uv) == offset_of!(VertexAttributes, uv) + 8) };
    let mut layout = vertex_layout!(VertexAttributes, per Vertex, 6 uv = uv, 7 color = color);
    layout.attributes[0].format = wgpu::VertexFormat::Float32x4;
    layout
}

pub struct MeshDraw<'a> {
    pub meshes: &'a MeshBindings<'a>,
    /// Of its `ViewUniforms`.
    pub view_offset: u32,
    pub batches: &'a [Batch],
}

impl MeshDraw<'_> {
    pub fn record<Key: PipelineKey>(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        pipelines: &mut PipelineCache<Key>,
        key_of: impl Fn(&Batch) -> Key,
    ) {
        self.record_with_motion(pass, pipelines, key_of, None);
    }

    /// `next_frame` holds the same batches a frame later.
    pub fn record_with_motion<Key: PipelineKey>(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        pipelines: &mut PipelineCache<Key>,
        key_of: impl Fn(&Batch) -> Key,
        next_frame: Option<&InstanceBuffers>,
    ) {
        let MeshBindings {
            drawables,
            uniforms,
            buffers,
        } = self.meshes;
        pass.set_bind_group(0, uniforms, &[self.view_offset]);
        pass.set_vertex_buffer(INSTANCES, buffers.transforms.slice(..));
        let mut bound_offset = None;
        for batch in self.batches {
            pass.set_pipeline(pipelines.get(key_of(batch)));
            if let Some(splat) = &batch.splat {
                pass.set_bind_group(1, uniforms, &[drawables.material(batch.drawable).uniforms_offset]);
                pass.set_bind_group(2, &splat.bind_group, &[]);
                pass.draw(0..4, batch.instances.clone());
                count_draw(2);
                bound_offset = None;
                continue;
            }
            // Binding is most of a small draw's cost in software. Some material must be bound, even if none is read.
            if bound_offset.is_none() || batch.reads_material {
                let material = drawables.material(batch.drawable);
                if bound_offset.replace(material.uniforms_offset) != Some(material.uniforms_offset) {
                    pass.set_bind_group(1, uniforms, &[material.uniforms_offset]);
                }
                pass.set_bind_group(2, &material.maps, &[]);
            }
            pass.set_vertex_buffer(VERTICES, buffers.vertices_of(batch));
            if batch.format == VertexFormat::Textured {
                pass.set_vertex_buffer(ATTRIBUTES, batch.mesh.attributes.slice(..));
            }
            if let Some(next) = next_frame {
                pass.set_vertex_buffer(NEXT_INSTANCES, next.transforms.slice(..));
                pass.set_vertex_buffer(NEXT_VERTICES, next.vertices_of(batch));
            }
            pass.set_index_buffer(batch.mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(batch.indices.clone(), 0, batch.instances.clone());
            count_draw(batch.indices.len() / 3 * batch.instances.len());
        }
    }
}
