//! What finds rays' hits on the adapter.

use glam::{Affine3A, Mat4, Vec3A, Vec4};

use super::meshes::{PlacedPart, RayMeshes};
use crate::{render::gpu::arena::Stack, trace::Part};

/// The flags of a part in ray_scene.wgsl that a ray's mask can ask for.
const ANY_PART: u8 = 1;
const OPAQUE_PART: u8 = 2;
const GLASS_PART: u8 = 4;
const BARE_PART: u8 = 8;

/// For no hierarchy.
pub const NO_ROOT: u32 = u32::MAX;

/// Metres, for a part that has been scaled flat.
const MIN_THICKNESS: f32 = 1e-4;

/// The parts that are the same for a whole frame, or the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GroupKind {
    Still,
    Moving,
}

/// Where a part's own hierarchy is.
#[derive(Clone, Copy, Default)]
pub struct TreePlace {
    pub first_node: u32,
    pub first_leaf: u32,
}

pub struct BuiltGroup {
    /// One for each part.
    pub trees: Vec<TreePlace>,
    pub root: u32,
}

pub trait Accelerator: Send {
    /// All that it has added to, which the scene cuts back.
    fn stacks(&mut self) -> Vec<&mut dyn Stack>;

    /// Prepares their meshes at rest.
    fn load(&mut self, meshes: &mut RayMeshes, parts: &[&Part]);

    /// Their meshes have been loaded, and they are numbered from `first_part`. The still group comes first in each frame.
    fn build(&mut self, meshes: &RayMeshes, parts: &[PlacedPart<'_>], first_part: u32, kind: GroupKind) -> BuiltGroup;

    fn binding_type(&self) -> wgpu::BindingType;

    fn binding(&self) -> wgpu::BindingResource<'_>;
}

pub fn mask_of(part: &Part) -> u8 {
    let is_light = !part.casts_shadow && part.material.emits();
    let is_bare = is_light || part.material.is_shadow_catcher;
    ANY_PART
        + OPAQUE_PART * u8::from(part.is_opaque)
        + GLASS_PART * u8::from(part.tints_direct_light)
        + BARE_PART * u8::from(is_bare)
}

/// A ray is taken into each mesh's space, so a part that has been scaled flat is given some thickness. `None` for one
/// that no ray can hit.
pub fn invertible_matrix(part: &Part) -> Option<Affine3A> {
    let mut matrix = part.scene_from_mesh;
    let axes = matrix.matrix3;
    for axis in (0..3).filter(|&axis| axes.col(axis) == Vec3A::ZERO) {
        let normal = axes.col((axis + 1) % 3).cross(axes.col((axis + 2) % 3));
        *matrix.matrix3.col_mut(axis) = normal.normalize_or_zero() * MIN_THICKNESS;
    }
    (part.triangle_count() > 0 && matrix.inverse().is_finite()).then_some(matrix)
}

pub fn rows_of(matrix: Affine3A) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Mat4::from(matrix).row(row))
}
