//! A body's colliders. Their space has the world's axes as they are at its start, about its origin.

use glam::DVec3;
use rapier3d::prelude::*;

use super::Body;
use crate::{
    geometry::{bounds::Bounds, primitives::Shape},
    sim::colliders::{convex_hull, pose_of, scaled_points},
    snapshot::Instance,
};

/// About that of wood, in kilograms a cubic metre.
const DEFAULT_DENSITY: f32 = 500.0;

/// Metres. A plane is given so much, as a body needs a volume.
const MIN_HALF_THICKNESS: f64 = 0.002;

/// A shape counts as round if its two widths agree to this share.
const ROUNDNESS: f32 = 1e-3;

pub fn bounds_of(body: &Body) -> Bounds {
    let boxes = body.parts.iter().map(Instance::world_bounds);
    boxes.fold(Bounds::EMPTY, Bounds::union)
}

/// One for each part, which share the body's mass by volume.
pub fn colliders(body: &Body) -> Vec<Collider> {
    let build = |part: &Instance| {
        let collider = shape_of(part, body.shape)?;
        let pose = pose_of(&part.world_from_mesh, body.origin) * collider.position;
        let collider = collider
            .position(pose)
            .density(DEFAULT_DENSITY)
            .friction(body.friction as f32)
            .friction_combine_rule(CoefficientCombineRule::Max)
            .restitution(body.restitution as f32)
            .restitution_combine_rule(CoefficientCombineRule::Max);
        Some(collider.build())
    };
    let mut colliders: Vec<Collider> = body.parts.iter().filter_map(build).collect();
    if let Some(mass) = body.mass {
        let volume: f32 = colliders.iter().map(Collider::volume).sum();
        for collider in &mut colliders {
            collider.set_density(mass as f32 / volume);
        }
    }
    colliders
}

/// Round shapes are exact, so that they roll. Anything else is its convex hull.
fn shape_of(part: &Instance, shape: Option<Shape>) -> Option<ColliderBuilder> {
    let triangles = &part.mesh.triangles;
    let points = scaled_points(part, triangles, triangles.vertices.len());
    let bounds = Bounds::around(points.iter().map(|point| point.as_dvec3()));
    if !bounds.size().is_finite() || bounds.size().max_element() == 0.0 {
        return None;
    }
    let half = (bounds.size() / 2.0).max(DVec3::splat(MIN_HALF_THICKNESS)).as_vec3();
    let is_flat = bounds.size().min_element() < 2.0 * MIN_HALF_THICKNESS;
    let is_like_x = |width: f32| (width / half.x - 1.0).abs() < ROUNDNESS;
    let cuboid = || ColliderBuilder::cuboid(half.x, half.y, half.z).translation(bounds.centre().as_vec3());
    Some(match shape {
        _ if is_flat => cuboid(),
        Some(Shape::Box) => cuboid(),
        Some(Shape::Sphere) if is_like_x(half.y) && is_like_x(half.z) => ColliderBuilder::ball(half.x),
        Some(Shape::Cylinder) if is_like_x(half.z) => ColliderBuilder::cylinder(half.y, half.x),
        Some(Shape::Cone) if is_like_x(half.z) => ColliderBuilder::cone(half.y, half.x),
        Some(Shape::Capsule) if is_like_x(half.z) && half.y >= half.x => {
            ColliderBuilder::capsule_y(half.y - half.x, half.x)
        }
        _ => convex_hull(&points)
            .filter(|hull| hull.build().volume() > 0.0)
            .unwrap_or_else(cuboid),
    })
}
