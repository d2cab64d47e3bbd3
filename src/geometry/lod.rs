//! Simpler versions of a mesh, each with its error. On a software driver, triangles are most of the cost.

use std::ops::Range;

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::mesh::{Mesh, Triangles, Vertex, VertexAttributes};
use crate::anim::noise::random;

/// A box. A crowd's far parts are drawn this simply by the hundred thousand.
const FEWEST_TRIANGLES: usize = 12;

/// The share of the triangles that each level keeps of the one before.
const KEPT: f32 = 0.6;

#[derive(Debug)]
pub struct Lod {
    pub indices: Range<u32>,
    /// The level uses only this many vertices, from the first on, so only those need skinning.
    pub vertices: usize,
    /// How far it strays from the full mesh, in the mesh's units.
    pub error: f32,
}

/// The mesh's vertices, coarsest first, with the indices of every level.
pub struct LodChain {
    pub triangles: Triangles,
    /// From the full mesh to the coarsest.
    pub levels: Vec<Lod>,
    /// Whether a light needs only its front faces.
    pub is_solid: bool,
}

impl LodChain {
    /// The coarsest level that strays no farther than this, in the mesh's units.
    pub fn within(&self, tolerance: f32) -> usize {
        self.levels.partition_point(|level| level.error <= tolerance).max(1) - 1
    }
}

pub fn whole(mesh: &Mesh) -> LodChain {
    let Triangles {
        vertices: points,
        indices,
        ..
    } = &mesh.triangles;
    let level = Lod {
        indices: 0..indices.len() as u32,
        vertices: points.len(),
        error: 0.0,
    };
    LodChain {
        triangles: mesh.triangles.clone(),
        levels: vec![level],
        is_solid: false,
    }
}

/// For the camera: it keeps the shading and the textures, as well as the outline.
pub fn for_view(mesh: &Mesh, textured: bool) -> LodChain {
    let Triangles {
        vertices: points,
        attributes: paint,
        ..
    } = &mesh.triangles;
    let describe = |vertex: usize| {
        let uv = if textured {
            (paint[vertex].uv + paint[vertex].second_uv) * 2.0
        } else {
            glam::Vec2::ZERO
        };
        [
            &(points[vertex].normal * 0.5).to_array()[..],
            &uv.to_array(),
            &paint[vertex].color,
        ]
        .concat()
    };
    simplify(&mesh.triangles, (0..points.len()).map(describe).collect())
}

/// For lights: only the outline matters, so the seams of normals and textures are welded away.
pub fn for_shadow(mesh: &Mesh) -> LodChain {
    let mut bare = mesh.triangles.clone();
    bare.vertices
        .iter_mut()
        .chain(bare.morphs.iter_mut().flatten())
        .for_each(|point| {
            *point = Vertex {
                position: point.position,
                ..Vertex::default()
            }
        });
    bare.attributes.fill(VertexAttributes::white(glam::Vec2::ZERO));
    let bare = bare.welded();
    LodChain {
        is_solid: bare.is_solid(),
        ..simplify(&bare, vec![Vec::new(); bare.vertices.len()])
    }
}

fn simplify(full: &Triangles, mut attributes: Vec<Vec<f32>>) -> LodChain {
    // A straight limb would lose the rings that it bends at, unless their weights count as shape.
    // Squaring them makes even a steady change from one joint to the next count.
    for (attributes, influence) in attributes.iter_mut().zip(&full.influences) {
        let mark = |joint: usize| Vec3::from_array([0, 1, 2].map(|axis| random(axis, joint as i64) as f32));
        attributes.extend(
            influence
                .weighted_joints()
                .map(|(joint, weight)| mark(joint) * weight * weight)
                .sum::<Vec3>()
                .to_array(),
        );
    }
    // Likewise a flat cheek would lose the vertices that make it smile.
    for (vertex, attributes) in attributes.iter_mut().enumerate().filter(|_| !full.morphs.is_empty()) {
        let step = |(morph, seed): (&Vec<Vertex>, i64)| morph[vertex].position * (8.0 + 4.0 * random(0, seed) as f32);
        attributes.extend(full.morphs.iter().zip(0..).map(step).sum::<Vec3>().to_array());
    }
    let stride = attributes[0].len();
    let attributes = attributes.concat();
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&full.vertices), size_of::<Vertex>(), 0)
        .expect("positions come first");
    let unlocked = vec![false; full.vertices.len()];

    let mut versions = vec![(full.indices.clone(), 0.0)];
    while let Some((indices, error)) = versions
        .last()
        .filter(|(indices, _)| indices.len() > 3 * FEWEST_TRIANGLES)
    {
        let mut added_error = 0.0;
        let simpler = meshopt::simplify_with_attributes_and_locks(
            indices,
            &vertices,
            &attributes,
            &vec![1.0; stride],
            stride * size_of::<f32>(),
            &unlocked,
            (indices.len() as f32 * KEPT) as usize,
            f32::MAX,
            // An open edge may meet another mesh's, as where a model changes material.
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::LockBorder,
            Some(&mut added_error),
        );
        if simpler.is_empty() || simpler.len() * 10 > indices.len() * 9 {
            break;
        }
        versions.push((simpler, f32::hypot(*error, added_error)));
    }
    pack(full, versions)
}

/// Each version uses a subset of the vertices of the one before, so numbering from the coarsest gives prefixes.
fn pack(full: &Triangles, versions: Vec<(Vec<u32>, f32)>) -> LodChain {
    let mut numbers = vec![None; full.vertices.len()];
    let (mut order, mut indices, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    for (version, error) in versions.into_iter().rev() {
        let start = indices.len() as u32;
        for vertex in meshopt::optimize_vertex_cache(&version, full.vertices.len()) {
            indices.push(*numbers[vertex as usize].get_or_insert_with(|| {
                order.push(vertex);
                order.len() as u32 - 1
            }));
        }
        levels.push(Lod {
            indices: start..indices.len() as u32,
            vertices: order.len(),
            error,
        });
    }
    levels.reverse();
    LodChain {
        triangles: Triangles {
            indices,
            ..full.pick(&order)
        },
        levels,
        is_solid: false,
    }
}
