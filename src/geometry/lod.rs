//! Levels of detail: simpler versions of a mesh, each with its error. On a software driver, triangles are most of the
//! cost.

use std::ops::Range;

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::{
    deform::Influence,
    mesh::{Mesh, Triangles, Vertex, VertexAttributes},
};
use crate::anim::noise::random;

/// As many as a box has. A crowd's far parts are drawn this simply by the hundred thousand.
const MIN_TRIANGLES: usize = 12;

/// The share of the triangles that each level aims to keep of the one before.
const TARGET_RATIO: f32 = 0.6;

/// How much the simplifier minds a change in each attribute. They are tuned by eye.
const NORMAL_WEIGHT: f32 = 0.5;
const DISTANT_NORMAL_WEIGHT: f32 = 0.05;
const UV_WEIGHT: f32 = 2.0;
const MORPH_WEIGHT: f32 = 8.0;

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

/// A chain of one level, the full mesh.
pub fn whole(mesh: &Mesh) -> LodChain {
    let level = Lod {
        indices: 0..mesh.triangles.indices.len() as u32,
        vertices: mesh.triangles.vertices.len(),
        error: 0.0,
    };
    LodChain {
        triangles: mesh.triangles.clone(),
        levels: vec![level],
        is_solid: false,
    }
}

/// For the camera: it keeps the shading and the textures, as well as the silhouette. A `distant` mesh spans so few pixels
/// that its shading hardly shows.
pub fn for_view(mesh: &Mesh, textured: bool, distant: bool) -> LodChain {
    let Triangles {
        vertices, attributes, ..
    } = &mesh.triangles;
    let normal_weight = if distant { DISTANT_NORMAL_WEIGHT } else { NORMAL_WEIGHT };
    let weighted_attributes = |index: usize| {
        let VertexAttributes { uv, second_uv, color } = attributes[index];
        let normal = vertices[index].normal * normal_weight;
        let uv = if textured {
            (uv + second_uv) * UV_WEIGHT
        } else {
            Vec2::ZERO
        };
        [&normal.to_array()[..], &uv.to_array(), &color].concat()
    };
    simplify(&mesh.triangles, (0..vertices.len()).map(weighted_attributes).collect())
}

/// For lights: only the silhouette matters, so the seams of normals and textures are welded away.
pub fn for_shadow(mesh: &Mesh) -> LodChain {
    let mut bare = mesh.triangles.clone();
    for vertex in bare.vertices.iter_mut().chain(bare.morphs.iter_mut().flatten()) {
        vertex.normal = Vec3::ZERO;
        vertex.tangent = [0.0; 4];
    }
    bare.attributes.fill(VertexAttributes::white(Vec2::ZERO));
    let bare = bare.welded();
    LodChain {
        is_solid: bare.is_solid(),
        ..simplify(&bare, vec![Vec::new(); bare.vertices.len()])
    }
}

/// With the vertices in each `cell` of the mesh's units made one, whatever that does to its seams and loose pieces.
/// `None` if nothing is left.
pub fn clustered(mesh: &Mesh, cell: f64) -> Option<Triangles> {
    let full = &mesh.triangles;
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&full.vertices), size_of::<Vertex>(), 0)
        .expect("positions come first");
    let relative_error = (cell / mesh.bounds.size().max_element()) as f32;
    let indices = meshopt::simplify_sloppy(&full.indices, &vertices, 0, relative_error, None);
    (!indices.is_empty()).then(|| pack(full, vec![Simplified { indices, error: 0.0 }]).triangles)
}

/// A level, while its indices are still those of the full mesh's vertices.
struct Simplified {
    indices: Vec<u32>,
    error: f32,
}

/// `attributes` holds, for each vertex, the numbers besides its position that simplifying should preserve.
fn simplify(full: &Triangles, mut attributes: Vec<Vec<f32>>) -> LodChain {
    for (attributes, influence) in attributes.iter_mut().zip(&full.influences) {
        attributes.extend(skin_attribute(influence).to_array());
    }
    if !full.morphs.is_empty() {
        for (vertex, attributes) in attributes.iter_mut().enumerate() {
            attributes.extend(morph_attribute(&full.morphs, vertex).to_array());
        }
    }
    let stride = attributes[0].len();
    let attributes = attributes.concat();
    let attribute_weights = vec![1.0; stride];
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&full.vertices), size_of::<Vertex>(), 0)
        .expect("positions come first");
    let locks = vec![false; full.vertices.len()];

    let mut levels = vec![Simplified {
        indices: full.indices.clone(),
        error: 0.0,
    }];
    while let Some(finer) = levels.last()
        && finer.indices.len() > 3 * MIN_TRIANGLES
    {
        let mut added_error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks(
            &finer.indices,
            &vertices,
            &attributes,
            &attribute_weights,
            stride * size_of::<f32>(),
            &locks,
            (finer.indices.len() as f32 * TARGET_RATIO) as usize,
            f32::MAX,
            // An open edge may meet another mesh's, as where a model changes material.
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::LockBorder,
            Some(&mut added_error),
        );
        let saves_a_tenth = indices.len() * 10 <= finer.indices.len() * 9;
        if indices.is_empty() || !saves_a_tenth {
            break;
        }
        let error = root_sum_square(finer.error, added_error);
        levels.push(Simplified { indices, error });
    }
    pack(full, levels)
}

/// A straight limb would lose the rings that it bends at, unless their weights count as shape. Each joint stands for a
/// random vector, and squaring the weights makes even a steady change from one joint to the next count.
fn skin_attribute(influence: &Influence) -> Vec3 {
    let signature = |joint: usize| Vec3::from_array([0, 1, 2].map(|axis| random(axis, joint as i64) as f32));
    influence
        .weighted_joints()
        .map(|(joint, weight)| signature(joint) * weight * weight)
        .sum()
}

/// A flat cheek would lose the vertices that make it smile, unless their morphs count as shape. Each target's weight is
/// varied by up to a half, so that opposite targets do not cancel.
fn morph_attribute(morphs: &[Vec<Vertex>], vertex: usize) -> Vec3 {
    let weight = |target: i64| MORPH_WEIGHT + MORPH_WEIGHT / 2.0 * random(0, target) as f32;
    morphs
        .iter()
        .zip(0..)
        .map(|(morph, target)| morph[vertex].position * weight(target))
        .sum()
}

/// `hypot`, in operations that round alike on every machine: the error picks the level that a simulation collides with.
fn root_sum_square(a: f32, b: f32) -> f32 {
    let a = f64::from(a);
    let b = f64::from(b);
    (a * a + b * b).sqrt() as f32
}

/// Each level uses a subset of the vertices of the one before. Numbering them from the coarsest level on therefore
/// makes every level's vertices a prefix.
fn pack(full: &Triangles, simplified: Vec<Simplified>) -> LodChain {
    let mut new_indices = vec![None; full.vertices.len()];
    let mut order = Vec::new();
    let mut indices = Vec::new();
    let mut levels = Vec::new();
    for level in simplified.into_iter().rev() {
        let start = indices.len() as u32;
        for vertex in meshopt::optimize_vertex_cache(&level.indices, full.vertices.len()) {
            let new_index = new_indices[vertex as usize].get_or_insert_with(|| {
                order.push(vertex);
                order.len() as u32 - 1
            });
            indices.push(*new_index);
        }
        levels.push(Lod {
            indices: start..indices.len() as u32,
            vertices: order.len(),
            error: level.error,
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
