//! The triangles of mirrors, panes and shards that face one view.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec2, DVec3, Vec3};

use super::{sample_plan::SamplePlan, views::RenderView};
use crate::{
    geometry::{bounds::Bounds, fracture::Cell, polygon::sides},
    render::{
        gpu::{
            commands::count_draw,
            device::Gpu,
            layout::{VertexLayout, vertex_layout},
        },
        view::View,
    },
    snapshot::{Pane, pane::Shard},
};

/// A shard's edge is a ridge that stands out by this share of its thickness, so that a crack shows head-on too.
const BEVEL: f64 = 0.18;

/// `PaneVertex` in glass.wgsl, which says what each field means.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PaneVertex {
    position: Vec3,
    normal: Vec3,
    probe: f32,
    tint: Vec3,
    coverage: f32,
    planar: f32,
    loose: f32,
    edge: f32,
    mirror: f32,
}

pub struct PaneMesh {
    vertices: wgpu::Buffer,
    /// The vertices of each pane.
    ranges: Vec<Range<u32>>,
    count: u32,
    /// The indices of the faces that are lit by themselves, as loose shards and edges are.
    lit_faces: wgpu::Buffer,
    lit_count: u32,
}

impl PaneMesh {
    pub fn layout() -> VertexLayout {
        vertex_layout!(
            PaneVertex, per Vertex,
            0 position = position, 1 normal = normal, 2 probe = probe, 3 tint = tint, 4 coverage = coverage,
            5 planar = planar, 6 loose = loose, 7 edge = edge, 8 mirror = mirror,
        )
    }

    /// `None` if no pane is in view.
    pub fn new(gpu: &Gpu, plan: &SamplePlan<'_>, render_view: &RenderView) -> Option<Self> {
        let mut builder = Builder {
            view: &render_view.view,
            vertices: Vec::new(),
        };
        let mut ranges = Vec::new();
        let mut probe = 0.0;
        for (index, pane) in plan.snapshot.panes.iter().enumerate() {
            let start = builder.vertices.len() as u32;
            // A view in a plane does not show that plane's own glass, only the shards that have left it.
            let is_own_plane = render_view.lies_in_plane_of(pane);
            let template = PaneVertex {
                probe,
                tint: pane.tint,
                coverage: 1.0,
                ..PaneVertex::zeroed()
            };
            match (&pane.glass, pane.broken()) {
                (Some(glass), Some(broken)) => {
                    for (cell, shard) in broken.fracture.cells.iter().zip(&broken.shards) {
                        let coverage = if is_own_plane { shard.loose } else { 1.0 };
                        builder.add_slab(cell, shard, glass.thickness, PaneVertex { coverage, ..template });
                    }
                    probe += 1.0;
                }
                (Some(glass), None) if !is_own_plane => {
                    let whole = Shard {
                        position: pane.position,
                        rotation: pane.rotation,
                        cracked: 0.0,
                        loose: 0.0,
                    };
                    builder.add_slab(&Cell::whole(pane.size), &whole, glass.thickness, template);
                }
                (None, _) if plan.reflects(render_view, index) => builder.add_mirror(pane, template),
                _ => {}
            }
            ranges.push(start..builder.vertices.len() as u32);
        }
        let vertices = builder.vertices;
        if vertices.is_empty() {
            return None;
        }
        let is_lit = |&index: &u32| vertices[index as usize].loose + vertices[index as usize].edge > 0.0;
        let lit_faces: Vec<u32> = (0..vertices.len() as u32).filter(is_lit).collect();
        Some(Self {
            vertices: gpu.pooled_buffer(wgpu::BufferUsages::VERTEX, &vertices),
            ranges,
            count: vertices.len() as u32,
            lit_faces: gpu.pooled_buffer(wgpu::BufferUsages::INDEX, &lit_faces),
            lit_count: lit_faces.len() as u32,
        })
    }

    pub fn draw_all(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.draw(0..self.count, 0..1);
        count_draw(self.count as usize / 3);
    }

    pub fn has_lit_faces(&self) -> bool {
        self.lit_count > 0
    }

    pub fn draw_lit_faces(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.lit_faces.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..self.lit_count, 0, 0..1);
        count_draw(self.lit_count as usize / 3);
    }

    pub fn draw_some(&self, pass: &mut wgpu::RenderPass<'_>, panes: &[usize]) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        for &pane in panes {
            pass.draw(self.ranges[pane].clone(), 0..1);
            count_draw(self.ranges[pane].len() / 3);
        }
    }
}

struct Builder<'a> {
    view: &'a View,
    vertices: Vec<PaneVertex>,
}

impl Builder<'_> {
    /// A convex polygon in eye space, unless it faces away.
    fn add_face(&mut self, outline: &[DVec3], normal: DVec3, template: PaneVertex) {
        if normal.dot(self.view.toward_eye(outline[0])) > 0.0 {
            let vertex = |point: DVec3| PaneVertex {
                position: point.as_vec3(),
                normal: normal.as_vec3(),
                ..template
            };
            for side in outline[1..].windows(2) {
                self.vertices.extend([outline[0], side[0], side[1]].map(vertex));
            }
        }
    }

    fn add_mirror(&mut self, pane: &Pane, template: PaneVertex) {
        let in_eye = |corner: &DVec2| pane.world_from_pane().transform_point3(corner.extend(0.0)) - self.view.eye;
        let outline: Vec<DVec3> = Cell::whole(pane.size).outline.iter().map(in_eye).collect();
        self.add_face(
            &outline,
            pane.rotation * DVec3::Z,
            PaneVertex {
                planar: 1.0,
                mirror: 1.0,
                ..template
            },
        );
    }

    fn add_slab(&mut self, cell: &Cell, shard: &Shard, thickness: f64, template: PaneVertex) {
        let world_from_shard = DAffine3::from_rotation_translation(shard.rotation, shard.position);
        let bounds = Bounds::around(cell.outline.iter().map(|corner| corner.extend(0.0))).grown(thickness);
        let placed = self.view.place_box(&world_from_shard, bounds);
        if !placed.in_view || template.coverage == 0.0 {
            return;
        }
        let in_eye = |flat: DVec2, height: f64| placed.eye_from_mesh.transform_point3(flat.extend(height));
        let bevel = BEVEL * thickness * f64::from(shard.cracked);
        let ridge: Vec<DVec3> = cell.outline.iter().map(|corner| in_eye(*corner, 0.0)).collect();
        for side in [1.0, -1.0] {
            let face: Vec<DVec3> = cell
                .inset(bevel)
                .map(|corner| in_eye(corner, side * thickness / 2.0))
                .collect();
            let face_template = PaneVertex {
                planar: 1.0 - shard.loose,
                loose: shard.loose,
                ..template
            };
            self.add_face(&face, placed.eye_from_mesh.z_axis * side, face_template);

            for (((a, b), (above_a, above_b)), is_outer) in sides(&ridge).zip(sides(&face)).zip(&cell.on_edge) {
                let normal = ((b - a).cross(above_a - a) * side).normalize_or_zero();
                // An edge inside the pane appears as its crack opens.
                let coverage = template.coverage * if *is_outer { 1.0 } else { shard.cracked };
                if coverage > 0.0 {
                    self.add_face(
                        &[a, b, above_b, above_a],
                        normal,
                        PaneVertex {
                            coverage,
                            edge: 1.0,
                            ..template
                        },
                    );
                }
            }
        }
    }
}
