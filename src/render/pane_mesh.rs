//! The triangles of mirrors, panes and shards that face one view.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec2, DVec3, Vec3};

use super::{device::Gpu, outlooks::Outlook, view::View};
use crate::{
    geometry::{bounds::Bounds, fracture::Cell, polygon::sides},
    snapshot::{Pane, pane::Shard},
};

/// A shard's edge is a ridge that stands out by this share of its thickness, so that a crack shows head-on too.
const BEVEL: f64 = 0.18;

/// `Facet` in glass.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Corner {
    position: Vec3,
    normal: Vec3,
    environment: f32,
    tint: Vec3,
    presence: f32,
    looks: [f32; 4],
}

pub struct PaneMesh {
    pub corners: wgpu::Buffer,
    /// The corners of each pane.
    pub ranges: Vec<Range<u32>>,
    pub count: u32,
    /// Whether any facet has a look of its own.
    pub has_shards: bool,
}

impl PaneMesh {
    /// `mirrored` tells whether a pane's reflection is drawn. `None` if no pane is in view.
    pub fn new(gpu: &Gpu, outlook: &Outlook, panes: &[Pane], mirrored: impl Fn(usize) -> bool) -> Option<Self> {
        let (mut builder, mut ranges) = (
            Builder {
                view: &outlook.view,
                corners: Vec::new(),
            },
            Vec::new(),
        );
        let mut environment = 0.0;
        for (index, pane) in panes.iter().enumerate() {
            let (start, is_here) = (builder.corners.len() as u32, !outlook.lies_in_plane_of(pane));
            let look = Corner {
                environment,
                tint: pane.tint,
                presence: 1.0,
                ..Corner::zeroed()
            };
            let thickness = pane.glass.as_ref().map(|glass| glass.thickness);
            match (thickness, pane.broken()) {
                (Some(thickness), Some(broken)) => {
                    for (cell, shard) in broken.fracture.cells.iter().zip(&broken.shards) {
                        let presence = if is_here { 1.0 } else { shard.loose };
                        builder.add_slab(cell, shard, thickness, Corner { presence, ..look });
                    }
                    environment += 1.0;
                }
                (Some(thickness), None) if is_here => {
                    let shard = Shard {
                        position: pane.position,
                        rotation: pane.rotation,
                        cracked: 0.0,
                        loose: 0.0,
                    };
                    builder.add_slab(&Cell::whole(pane.size), &shard, thickness, look);
                }
                (None, _) if mirrored(index) => {
                    let in_eye =
                        |corner: &DVec2| pane.world_from_pane().transform_point3(corner.extend(0.0)) - outlook.view.eye;
                    let outline: Vec<DVec3> = Cell::whole(pane.size).outline.iter().map(in_eye).collect();
                    builder.add_facet(
                        &outline,
                        pane.rotation * DVec3::Z,
                        Corner {
                            looks: [1.0, 0.0, 0.0, 1.0],
                            ..look
                        },
                    );
                }
                _ => {}
            }
            ranges.push(start..builder.corners.len() as u32);
        }
        let corners = builder.corners;
        (!corners.is_empty()).then(|| Self {
            corners: gpu.buffer("panes", wgpu::BufferUsages::VERTEX, &corners),
            ranges,
            count: corners.len() as u32,
            has_shards: corners.iter().any(|corner| corner.looks[1] + corner.looks[2] > 0.0),
        })
    }
}

struct Builder<'a> {
    view: &'a View,
    corners: Vec<Corner>,
}

impl Builder<'_> {
    fn add_facet(&mut self, outline: &[DVec3], normal: DVec3, look: Corner) {
        if normal.dot(self.view.toward_eye(outline[0])) > 0.0 {
            let corner = |point: DVec3| Corner {
                position: point.as_vec3(),
                normal: normal.as_vec3(),
                ..look
            };
            self.corners.extend(
                outline[1..]
                    .windows(2)
                    .flat_map(|side| [outline[0], side[0], side[1]].map(corner)),
            );
        }
    }

    fn add_slab(&mut self, cell: &Cell, shard: &Shard, thickness: f64, look: Corner) {
        let world_from_shard = DAffine3::from_rotation_translation(shard.rotation, shard.position);
        let bounds = Bounds::around(cell.outline.iter().map(|corner| corner.extend(0.0))).grown(thickness);
        let placed = self.view.place_box(&world_from_shard, bounds);
        if !placed.in_view || look.presence == 0.0 {
            return;
        }
        let in_eye = |flat: DVec2, height: f64| placed.eye_from_mesh.transform_point3(flat.extend(height));
        let bevel = BEVEL * thickness * f64::from(shard.cracked);
        let ridge: Vec<DVec3> = cell.outline.iter().map(|corner| in_eye(*corner, 0.0)).collect();
        for side in [1.0, -1.0] {
            let front = placed.eye_from_mesh.z_axis * side;
            let face: Vec<DVec3> = cell
                .inset(bevel)
                .map(|corner| in_eye(corner, side * thickness / 2.0))
                .collect();
            self.add_facet(
                &face,
                front,
                Corner {
                    looks: [1.0 - shard.loose, shard.loose, 0.0, 0.0],
                    ..look
                },
            );
            for (((a, b), (above_a, above_b)), is_outer) in sides(&ridge).zip(sides(&face)).zip(&cell.on_edge) {
                let normal = ((b - a).cross(above_a - a) * side).normalize_or_zero();
                let presence = look.presence * if *is_outer { 1.0 } else { shard.cracked };
                if presence > 0.0 {
                    self.add_facet(
                        &[a, b, above_b, above_a],
                        normal,
                        Corner {
                            presence,
                            looks: [0.0, 0.0, 1.0, 0.0],
                            ..look
                        },
                    );
                }
            }
        }
    }
}
