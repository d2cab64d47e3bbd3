//! The set, the terrain and moving figures, as colliders. Each is made when something first comes near it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::{DAffine3, DMat4, DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};
use rapier3d::prelude::*;

use super::{
    SolidKey, Surroundings,
    physics::{Physics, SET},
};
use crate::{
    anim::transform::rotation_of,
    geometry::{bounds::Bounds, lod, mesh::Triangles},
    snapshot::{HeightField, Instance},
};

/// A plane is the face of a slab this many metres deep, so that a figure cannot press a shard through it.
const SLAB: f64 = 0.1;

/// Metres that a mesh's collider may stray from it.
const TOLERANCE: f64 = 0.003;

/// A moving mesh up to this many metres long collides as its convex hull.
const LARGEST_HULL: f64 = 3.0;

/// A patch of terrain, in metres and in cells.
const PATCH_SIDE: f64 = 2.0;
const PATCH_CELLS: u32 = 8;

#[derive(Clone)]
pub struct Obstacles {
    /// Where the physics' positions count from. It lies in open space, and tells a room from a crate.
    origin: DVec3,
    /// The fixed solids that have no collider yet.
    waiting: Vec<(Bounds, Arc<Instance>)>,
    /// One body for a rigid solid, and one for each joint of a skinned one.
    movers: BTreeMap<SolidKey, Vec<(usize, RigidBodyHandle)>>,
    terrains: Vec<HeightField>,
    patches: BTreeSet<[i32; 2]>,
}

impl Obstacles {
    /// Terrain stays as it is at `time`.
    pub fn new(origin: DVec3, time: f64, surroundings: &dyn Surroundings) -> Self {
        let fixed = surroundings.solids(time, None).into_iter();
        let waiting = fixed
            .map(|(_, solid)| (solid.bounds().transformed(&solid.world_from_mesh), solid.into()))
            .collect();
        Self {
            origin,
            waiting,
            movers: BTreeMap::new(),
            terrains: surroundings.terrains(time),
            patches: BTreeSet::new(),
        }
    }

    /// Readies the step that ends at `time`, in which bodies stay within `reaches`.
    pub fn follow(&mut self, physics: &mut Physics, time: f64, reaches: &[Bounds], surroundings: &dyn Surroundings) {
        let all = reaches.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        for (_, solid) in self
            .waiting
            .extract_if(.., |(bounds, _)| !bounds.intersection(all).is_empty())
        {
            let pose = pose_of(&solid.world_from_mesh, self.origin);
            if let Some(collider) = rigid_shape(&solid, self.origin, false) {
                let placed = pose * collider.position;
                physics.insert_collider(solid_ground(collider.position(placed)), None);
            }
        }
        for reach in reaches.iter().filter(|_| !self.terrains.is_empty()) {
            let [low, high] = [reach.min, reach.max].map(|corner| (corner.xz() / PATCH_SIDE).floor().as_ivec2());
            for patch in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| [x, z])) {
                if self.patches.insert(patch) {
                    for collider in self
                        .terrains
                        .iter()
                        .filter_map(|field| terrain_patch(field, patch.into(), self.origin))
                    {
                        physics.insert_collider(solid_ground(collider), None);
                    }
                }
            }
        }

        let mut earlier = std::mem::take(&mut self.movers);
        let is_near = |solid: &Instance| {
            !solid
                .bounds()
                .transformed(&solid.world_from_mesh)
                .grown(1.0)
                .intersection(all)
                .is_empty()
        };
        for (key, solid) in surroundings
            .solids(time, Some(all.grown(1.0)))
            .into_iter()
            .filter(|(_, solid)| is_near(solid))
        {
            let bodies = earlier.remove(&key).unwrap_or_else(|| self.add_mover(physics, &solid));
            for &(joint, body) in &bodies {
                let pose = pose_of(&world_from_joint(&solid, joint), self.origin);
                if pose != *physics.bodies[body].position() {
                    physics.bodies[body].set_next_kinematic_position(pose);
                }
            }
            self.movers.insert(key, bodies);
        }
        for (_, body) in earlier.into_values().flatten() {
            physics.remove_body(body);
        }
    }

    fn add_mover(&self, physics: &mut Physics, solid: &Instance) -> Vec<(usize, RigidBodyHandle)> {
        let shapes = match solid.joints() {
            Some(_) => limbs(solid),
            None => rigid_shape(solid, self.origin, true)
                .map(|shape| (0, shape))
                .into_iter()
                .collect(),
        };
        let add = |(joint, shape): (usize, ColliderBuilder)| {
            let body = RigidBodyBuilder::kinematic_position_based()
                .pose(pose_of(&world_from_joint(solid, joint), self.origin));
            (joint, physics.insert(body, solid_ground(shape)).0)
        };
        shapes.into_iter().map(add).collect()
    }
}

/// With no friction of its own, so that each shard's decides.
fn solid_ground(shape: ColliderBuilder) -> ColliderBuilder {
    shape.friction(0.0).collision_groups(SET)
}

fn world_from_joint(solid: &Instance, joint: usize) -> DAffine3 {
    let mesh_from_joint = solid
        .joints()
        .map_or(DMat4::IDENTITY, |joints| joints[joint].as_dmat4());
    solid.world_from_mesh * DAffine3::from_mat4(mesh_from_joint)
}

/// Less its scale, which goes into the shape.
fn pose_of(matrix: &DAffine3, origin: DVec3) -> Pose {
    Pose::from_parts((matrix.translation - origin).as_vec3(), rotation_of(matrix).as_quat())
}

/// From a mesh's space to that of its pose.
fn stretch_of(matrix: &DAffine3) -> DAffine3 {
    DAffine3::from_mat3(glam::DMat3::from_quat(rotation_of(matrix).inverse()) * matrix.matrix3)
}

fn rigid_shape(solid: &Instance, origin: DVec3, moves: bool) -> Option<ColliderBuilder> {
    let (matrix, stretch) = (solid.world_from_mesh, stretch_of(&solid.world_from_mesh));
    let posed = |triangles: &Triangles, vertex: usize| {
        stretch
            .transform_point3(triangles.posed(vertex, solid.deform.as_deref()).as_dvec3())
            .as_vec3()
    };
    let points: Vec<Vec3> = (0..solid.mesh.triangles.vertices.len())
        .map(|vertex| posed(&solid.mesh.triangles, vertex))
        .collect();
    let bounds = Bounds::around(points.iter().map(|point| point.as_dvec3()));
    let (open, size) = (
        rotation_of(&matrix).inverse() * (origin - matrix.translation),
        bounds.size(),
    );
    if !size.is_finite() || size.max_element() == 0.0 {
        return None;
    }
    // A box, or a rectangle with both its faces counted, has all the surface of its bounds.
    let own = solid.mesh.bounds.size();
    let faces = if own.min_element() == 0.0 { 1.0 } else { 2.0 };
    let is_box = solid.mesh.is_simple_convex && solid.mesh.area > 0.999 * faces * own.dot(own.yzx());
    if is_box && !bounds.grown(-0.01).holds(open) {
        let flat = DVec3::select(size.cmplt(DVec3::splat(1e-6)), DVec3::splat(SLAB / 2.0), DVec3::ZERO);
        let (half, centre) = (
            (size / 2.0 + flat).as_vec3(),
            bounds.centre() - flat * (open - bounds.centre()).signum(),
        );
        return Some(ColliderBuilder::cuboid(half.x, half.y, half.z).translation(centre.as_vec3()));
    }
    // A hull pushes out what it swallows, where triangles would trap it.
    let hull = (moves && size.max_element() < LARGEST_HULL).then(|| hull_of(&points));
    hull.flatten().or_else(|| {
        let detail = lod::for_shadow(&solid.mesh);
        let level = &detail.levels[detail.within((TOLERANCE * own.length() / size.length()) as f32)];
        let points = (0..level.vertices)
            .map(|vertex| posed(&detail.triangles, vertex))
            .collect();
        let indices =
            bytemuck::cast_slice(&detail.triangles.indices[level.indices.start as usize..level.indices.end as usize]);
        ColliderBuilder::trimesh_with_flags(points, indices.to_vec(), TriMeshFlags::DELETE_DEGENERATE_TRIANGLES).ok()
    })
}

/// Of a cloud's extremes in 124 directions.
fn hull_of(cloud: &[Vec3]) -> Option<ColliderBuilder> {
    let extreme = |index: i32| {
        let toward = glam::IVec3::new(index % 5, index / 5 % 5, index / 25).as_vec3() - 2.0;
        cloud
            .iter()
            .copied()
            .max_by(|a, b| a.dot(toward).total_cmp(&b.dot(toward)))
    };
    ColliderBuilder::convex_hull(&(0..125).filter_map(extreme).collect::<Vec<Vec3>>())
}

/// For each joint, the hull of the vertices that it moves most.
fn limbs(solid: &Instance) -> Vec<(usize, ColliderBuilder)> {
    let (triangles, mut clouds) = (&solid.mesh.triangles, BTreeMap::<usize, Vec<DVec3>>::new());
    for (point, influence) in triangles.vertices.iter().zip(&triangles.influences) {
        let strongest = influence.weighted_joints().max_by(|a, b| a.1.total_cmp(&b.1));
        clouds
            .entry(strongest.map_or(0, |(joint, _)| joint))
            .or_default()
            .push(point.position.as_dvec3());
    }
    let hull = |(joint, cloud): (usize, Vec<DVec3>)| {
        let stretch = stretch_of(&world_from_joint(solid, joint));
        let cloud: Vec<Vec3> = cloud
            .iter()
            .map(|point| stretch.transform_point3(*point).as_vec3())
            .collect();
        Some((joint, hull_of(&cloud)?))
    };
    clouds.into_iter().filter_map(hull).collect()
}

fn terrain_patch(field: &HeightField, patch: IVec2, origin: DVec3) -> Option<ColliderBuilder> {
    let row = PATCH_CELLS + 1;
    let point = |index: u32| {
        let flat = (patch.as_dvec2() + DVec2::new((index % row).into(), (index / row).into()) / f64::from(PATCH_CELLS))
            * PATCH_SIDE;
        DVec3::new(flat.x, 0.0, flat.y)
    };
    let corners = (0..row * PATCH_CELLS).filter(|&index| index % row < PATCH_CELLS && field.covers(point(index)));
    let indices: Vec<[u32; 3]> = corners
        .flat_map(|a| [[a, a + row, a + 1], [a + 1, a + row, a + row + 1]])
        .collect();
    let raised = |index: u32| (point(index).with_y(field.surface(point(index))) - origin).as_vec3();
    ColliderBuilder::trimesh_with_flags(
        (0..row * row).map(raised).collect(),
        indices,
        TriMeshFlags::FIX_INTERNAL_EDGES,
    )
    .ok()
}
