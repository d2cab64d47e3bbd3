//! Debug lines over the picture: axes, skeletons and bounding boxes.

use glam::{DAffine3, DVec2, DVec3, Vec3};

use super::eval::{Evaluator, Sight};
use crate::{
    geometry::{bounds::Bounds, polygon},
    import::model::Model,
    snapshot::{
        DebugView, DebugViews, Snapshot, Viewpoint,
        crowd::CrowdGroup,
        overlay::{Guide, Line},
    },
};

/// More boxes than this would hide the picture.
const MAX_BOXES: usize = 20_000;

/// As a share of half the picture's height.
const AXIS_LENGTH: f64 = 0.1;

const AXIS_COLORS: [Vec3; 3] = [
    Vec3::new(1.0, 0.2, 0.2),
    Vec3::new(0.2, 1.0, 0.2),
    Vec3::new(0.2, 0.2, 1.0),
];
const BONE_COLOR: Vec3 = Vec3::new(0.2, 1.0, 1.0);
const BOX_COLOR: Vec3 = Vec3::new(1.0, 0.9, 0.1);

pub fn guides(views: DebugViews, mut evaluator: Evaluator<'_>, viewpoint: &Viewpoint, aspect: f64) -> Vec<Guide> {
    let mut lines = Vec::new();
    if views.has(DebugView::Axes) || views.has(DebugView::Skeletons) {
        for entity in evaluator.graph.indices() {
            lines.extend(axes_and_bones(entity, views, &mut evaluator, viewpoint));
        }
    }
    if views.has(DebugView::Bounds) {
        // No line's width shows in its box.
        let sight = || Sight {
            camera: *viewpoint,
            size: glam::UVec2::splat(1000),
        };
        lines.extend(bounding_boxes(evaluator.snapshot(*viewpoint, sight)));
    }
    project_all(lines, viewpoint, aspect)
}

fn axes_and_bones(entity: usize, views: DebugViews, evaluator: &mut Evaluator<'_>, viewpoint: &Viewpoint) -> Vec<Line> {
    let mut lines = Vec::new();
    let state = evaluator.world_state(entity);
    if !state.is_visible {
        return lines;
    }
    let world_from_entity = state.world_from_entity;
    let is_at_camera = world_from_entity.translation == viewpoint.position;
    if views.has(DebugView::Axes) && !is_at_camera {
        lines.extend(axes(&world_from_entity, viewpoint));
    }
    let Some(model) = evaluator.graph.names.model(entity) else {
        return lines;
    };
    let pose = evaluator.pose(entity);
    let is_bone = nodes_shown_as_bones(model);
    for (node, joint) in model.skeleton.joints.iter().enumerate() {
        if views.has(DebugView::Axes) {
            lines.extend(axes(&(world_from_entity * pose[node]), viewpoint));
        }
        if views.has(DebugView::Skeletons)
            && let Some(parent) = joint.parent
            && is_bone[node]
            && is_bone[parent]
        {
            let ends = [parent, node].map(|end| world_from_entity.transform_point3(pose[end].translation));
            lines.push(Line {
                ends,
                color: BONE_COLOR,
            });
        }
    }
    lines
}

/// A model with no skin shows its whole hierarchy.
fn nodes_shown_as_bones(model: &Model) -> Vec<bool> {
    let mut is_bone = model.bones();
    if model.skins.is_empty() {
        is_bone.fill(true);
    }
    is_bone
}

fn bounding_boxes(mut snapshot: Snapshot) -> Vec<Line> {
    // A crowd's copies that are wholly behind the camera must not use up the boxes.
    let camera = snapshot.camera;
    snapshot.expand_crowds(false, |CrowdGroup { sphere, .. }| {
        let in_view_space = camera.rotation.inverse() * (sphere.centre - camera.position);
        in_view_space.z < sphere.radius
    });
    let instances = snapshot.instances.iter().take(MAX_BOXES);
    instances
        .flat_map(|instance| box_edges(instance.bounds(), &instance.world_from_mesh, BOX_COLOR))
        .collect()
}

/// They look the same length at any distance.
pub fn axes(transform: &DAffine3, viewpoint: &Viewpoint) -> [Line; 3] {
    let origin = transform.translation;
    let length = AXIS_LENGTH * half_height(viewpoint, origin.distance(viewpoint.position));
    [0, 1, 2].map(|axis| {
        let tip = origin + transform.matrix3.col(axis).normalize_or_zero() * length;
        Line {
            ends: [origin, tip],
            color: AXIS_COLORS[axis],
        }
    })
}

pub fn box_edges(bounds: Bounds, world_from_box: &DAffine3, color: Vec3) -> impl Iterator<Item = Line> {
    // A corner's index has one bit for each axis, so an edge joins two corners that differ in one bit.
    let edges = (0..8)
        .flat_map(|corner| [1, 2, 4].map(|bit| [corner, corner ^ bit]))
        .filter(|[from, to]| from < to);
    edges.map(move |corners| {
        let ends = corners.map(|corner| world_from_box.transform_point3(bounds.corner(corner)));
        Line { ends, color }
    })
}

/// Lines that are out of view are left out.
pub fn project_all(lines: Vec<Line>, viewpoint: &Viewpoint, aspect: f64) -> Vec<Guide> {
    let to_guide = |Line { ends, color }: Line| {
        let ends = project(ends, viewpoint, aspect)?;
        Some(Guide { ends, color })
    };
    lines.into_iter().filter_map(to_guide).collect()
}

/// Half the height of the view frustum at a depth, in metres.
pub fn half_height(camera: &Viewpoint, depth: f64) -> f64 {
    camera.height_at(depth) / 2.0
}

/// Clips a line to the frustum, and gives its ends as shares of the picture from the top left.
fn project(ends: [DVec3; 2], camera: &Viewpoint, aspect: f64) -> Option<[DVec2; 2]> {
    let in_view_space = ends.map(|end| camera.in_view_space(end));
    let mut clipped = polygon::clip(&in_view_space, |point| -point.z - camera.lens.near);
    for side in [DVec3::X / aspect, DVec3::NEG_X / aspect, DVec3::Y, DVec3::NEG_Y] {
        let reach = 1.0 + 2.0 * camera.shift.dot(side.truncate());
        clipped = polygon::clip(&clipped, |point| {
            half_height(camera, -point.z) * reach - point.dot(side)
        });
    }
    // It was clipped as a polygon of two corners, which can leave an end listed twice.
    let first = *clipped.first()?;
    let farthest = clipped
        .into_iter()
        .max_by(|a, b| a.distance(first).total_cmp(&b.distance(first)))?;
    Some([first, farthest].map(|point| camera.on_picture(point, aspect)))
}
