//! Collision shapes for meshes and terrain. Throughout, `origin` is the physics world's origin in the scene.
//!
//! Rapier's poses are rigid, so a transform is split into a pose and a scale, and the scale is baked into the shape.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, IVec2, IVec3, Vec3, Vec3Swizzles};
use rapier3d::prelude::*;

use crate::{
    anim::transform::rotation_of,
    geometry::{
        bounds::Bounds,
        lod,
        mesh::{Mesh, Triangles},
    },
    snapshot::{HeightField, Instance},
};

/// A plane is the face of a slab this many metres deep, so that a figure cannot press a shard through it.
const SLAB_DEPTH: f64 = 0.1;

/// A box thinner than this many metres is a plane.
const PLANE_THICKNESS: f64 = 1e-6;

/// A box is a room if the origin lies more than this many metres inside it.
const ROOM_MARGIN: f64 = 0.01;

/// Metres that a mesh's collider may stray from it.
const LOD_TOLERANCE: f64 = 0.003;

/// A moving mesh up to this many metres long collides as its convex hull.
const MAX_HULL_SIZE: f64 = 3.0;

/// Metres along the side of a patch of terrain.
pub const PATCH_SIDE: f64 = 2.0;

/// Cells along that side.
const PATCH_CELLS: u32 = 8;

pub struct JointCollider {
    /// 0 for a rigid solid.
    pub joint: usize,
    pub collider: ColliderBuilder,
}

pub fn world_from_joint(solid: &Instance, joint: usize) -> DAffine3 {
    let mesh_from_joint = match solid.joints() {
        Some(joints) => joints[joint].as_dmat4(),
        None => DMat4::IDENTITY,
    };
    solid.world_from_mesh * DAffine3::from_mat4(mesh_from_joint)
}

/// The rigid part of a transform.
pub fn pose_of(transform: &DAffine3, origin: DVec3) -> Pose {
    let translation = transform.translation - origin;
    Pose::from_parts(translation.as_vec3(), rotation_of(transform).as_quat())
}

/// The scale and shear that `pose_of` leaves out.
fn scale_of(transform: &DAffine3) -> DAffine3 {
    let inverse_rotation = DMat3::from_quat(rotation_of(transform).inverse());
    DAffine3::from_mat3(inverse_rotation * transform.matrix3)
}

pub fn for_moving_solid(solid: &Instance, origin: DVec3) -> Vec<JointCollider> {
    if solid.joints().is_some() {
        return for_skinned_solid(solid);
    }
    match for_rigid_solid(solid, origin, true) {
        Some(collider) => vec![JointCollider { joint: 0, collider }],
        None => Vec::new(),
    }
}

/// A cuboid, a convex hull or a triangle mesh, in the space of the solid's pose.
pub fn for_rigid_solid(solid: &Instance, origin: DVec3, moves: bool) -> Option<ColliderBuilder> {
    let triangles = &solid.mesh.triangles;
    let points = scaled_points(solid, triangles, triangles.vertices.len());
    let bounds = Bounds::around(points.iter().map(|point| point.as_dvec3()));
    let size = bounds.size();
    if !size.is_finite() || size.max_element() == 0.0 {
        return None;
    }
    let transform = &solid.world_from_mesh;
    let local_origin = rotation_of(transform).inverse() * (origin - transform.translation);
    if is_box(&solid.mesh) && !bounds.grown(-ROOM_MARGIN).holds(local_origin) {
        return Some(cuboid(bounds, local_origin));
    }
    // A hull pushes out a body that it has swept over, where triangles would trap it inside.
    if moves
        && size.max_element() < MAX_HULL_SIZE
        && let Some(hull) = convex_hull(&points)
    {
        return Some(hull);
    }
    triangle_mesh(solid, size)
}

/// The first `count` vertices of the solid's mesh, or of an LOD of it, deformed and scaled.
pub fn scaled_points(solid: &Instance, triangles: &Triangles, count: usize) -> Vec<Vec3> {
    let scale = scale_of(&solid.world_from_mesh);
    let point = |vertex: usize| {
        let deformed = triangles.posed(vertex, solid.deform.as_deref());
        scale.transform_point3(deformed.as_dvec3()).as_vec3()
    };
    (0..count).map(point).collect()
}

/// A convex mesh is a box or a rectangle if it has all the area of its bounds.
fn is_box(mesh: &Mesh) -> bool {
    let size = mesh.bounds.size();
    let faces_per_axis = if size.min_element() == 0.0 { 1.0 } else { 2.0 };
    mesh.is_simple_convex && mesh.area > 0.999 * faces_per_axis * size.dot(size.yzx())
}

/// A plane is thickened into a slab, on the side away from `local_origin`.
fn cuboid(bounds: Bounds, local_origin: DVec3) -> ColliderBuilder {
    let size = bounds.size();
    let is_flat = size.cmplt(DVec3::splat(PLANE_THICKNESS));
    let padding = DVec3::select(is_flat, DVec3::splat(SLAB_DEPTH / 2.0), DVec3::ZERO);
    let half = (size / 2.0 + padding).as_vec3();
    let centre = bounds.centre() - padding * (local_origin - bounds.centre()).signum();
    ColliderBuilder::cuboid(half.x, half.y, half.z).translation(centre.as_vec3())
}

/// The coarsest LOD within the tolerance.
fn triangle_mesh(solid: &Instance, scaled_size: DVec3) -> Option<ColliderBuilder> {
    let chain = lod::for_shadow(&solid.mesh);
    let tolerance = LOD_TOLERANCE * solid.mesh.bounds.size().length() / scaled_size.length();
    let level = &chain.levels[chain.within(tolerance as f32)];
    let points = scaled_points(solid, &chain.triangles, level.vertices);
    let indices = &chain.triangles.indices[level.indices.start as usize..level.indices.end as usize];
    let triangles = bytemuck::cast_slice(indices).to_vec();
    ColliderBuilder::trimesh_with_flags(points, triangles, TriMeshFlags::DELETE_DEGENERATE_TRIANGLES).ok()
}

/// Approximate, to keep it small: the hull of the support points in the directions of a 5 × 5 × 5 grid.
pub fn convex_hull(points: &[Vec3]) -> Option<ColliderBuilder> {
    let mut support_points = Vec::new();
    for index in 0..125 {
        let direction = IVec3::new(index % 5, index / 5 % 5, index / 25).as_vec3() - 2.0;
        let farthest = points
            .iter()
            .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)));
        support_points.extend(farthest.copied());
    }
    ColliderBuilder::convex_hull(&support_points)
}

/// For each joint, the hull of the vertices in which it has the greatest weight.
fn for_skinned_solid(solid: &Instance) -> Vec<JointCollider> {
    let triangles = &solid.mesh.triangles;
    let mut points_by_joint = BTreeMap::<usize, Vec<DVec3>>::new();
    for (vertex, influence) in triangles.vertices.iter().zip(&triangles.influences) {
        let heaviest = influence.weighted_joints().max_by(|(_, a), (_, b)| a.total_cmp(b));
        let joint = heaviest.map_or(0, |(joint, _)| joint);
        points_by_joint
            .entry(joint)
            .or_default()
            .push(vertex.position.as_dvec3());
    }
    let mut colliders = Vec::new();
    for (joint, points) in points_by_joint {
        let scale = scale_of(&world_from_joint(solid, joint));
        let scaled: Vec<Vec3> = points
            .iter()
            .map(|point| scale.transform_point3(*point).as_vec3())
            .collect();
        if let Some(collider) = convex_hull(&scaled) {
            colliders.push(JointCollider { joint, collider });
        }
    }
    colliders
}

/// `patch` counts along the world's X and Z. `None` if the terrain has no ground there.
pub fn for_terrain_patch(terrain: &HeightField, patch: IVec2, origin: DVec3) -> Option<ColliderBuilder> {
    let stride = PATCH_CELLS + 1;
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for row in 0..=PATCH_CELLS {
        for column in 0..=PATCH_CELLS {
            let within_patch = DVec2::new(column.into(), row.into()) / f64::from(PATCH_CELLS);
            let xz = (patch.as_dvec2() + within_patch) * PATCH_SIDE;
            let point = DVec3::new(xz.x, 0.0, xz.y);
            points.push((point.with_y(terrain.surface(point)) - origin).as_vec3());
            if row < PATCH_CELLS && column < PATCH_CELLS && terrain.covers(point) {
                let corner = row * stride + column;
                triangles.push([corner, corner + stride, corner + 1]);
                triangles.push([corner + 1, corner + stride, corner + stride + 1]);
            }
        }
    }
    ColliderBuilder::trimesh_with_flags(points, triangles, TriMeshFlags::FIX_INTERNAL_EDGES).ok()
}
