//! Views that show how a scene is built.

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec4};

use super::eval::Evaluator;
use crate::{
    geometry::{bounds::Bounds, polygon},
    snapshot::{
        DebugView, DebugViews, Palette, Projection, Snapshot, Viewpoint,
        material::{Alpha, Material, TextureSlot},
        overlay::{Guide, Line},
    },
};

/// More boxes than this would hide the picture.
const MOST_BOXES: usize = 20_000;

/// Cut-outs stay, or leaves would be cards.
pub fn strip_to_clay(snapshot: &mut Snapshot) {
    let clay = Material {
        color: Vec4::new(0.6, 0.6, 0.6, 1.0),
        roughness: 0.7,
        ..Material::default()
    };
    for material in &mut snapshot.materials {
        let mut plain = Material {
            double_sided: material.double_sided,
            ..clay.clone()
        };
        if let (Alpha::Mask(_), Some(map)) = (material.alpha, material.maps.get(TextureSlot::Color)) {
            (plain.alpha, plain.uv_scale) = (material.alpha, material.uv_scale);
            plain.maps.set(TextureSlot::Color, map.clone());
        }
        *material = plain;
    }
    for field in &mut snapshot.fields {
        (field.palette, field.material) = (Palette::Plain, clay.clone());
    }
}

pub fn guides(views: DebugViews, mut stage: Evaluator<'_>, viewpoint: &Viewpoint, aspect: f64) -> Vec<Guide> {
    if ![DebugView::Bounds, DebugView::Skeletons, DebugView::Axes]
        .into_iter()
        .any(|view| views.has(view))
    {
        return Vec::new();
    }
    let (graph, mut lines) = (stage.graph, Vec::new());
    let add_axes = |lines: &mut Vec<Line>, frame: DAffine3| {
        lines.extend(
            axes(&frame, viewpoint)
                .into_iter()
                .filter(|_| views.has(DebugView::Axes)),
        )
    };
    for entity in 0..graph.entities.len() {
        let (world_from_entity, true) = stage.place(entity) else {
            continue;
        };
        if world_from_entity.translation != viewpoint.position {
            add_axes(&mut lines, world_from_entity);
        }
        let Some(model) = graph.names.model(entity) else {
            continue;
        };
        let (pose, bones) = (stage.pose(entity), model.bones());
        let is_bone = |node: usize| bones[node] || model.skins.is_empty();
        for (node, joint) in model.skeleton.joints.iter().enumerate() {
            add_axes(&mut lines, world_from_entity * pose[node]);
            if let Some(parent) = joint
                .parent
                .filter(|&parent| views.has(DebugView::Skeletons) && is_bone(node) && is_bone(parent))
            {
                let ends = [parent, node].map(|node| world_from_entity.transform_point3(pose[node].translation));
                lines.push((ends, Vec3::new(0.2, 1.0, 1.0)));
            }
        }
    }
    if views.has(DebugView::Bounds) {
        let mut snapshot = stage.snapshot(*viewpoint);
        snapshot.expand(false, |sphere, _| {
            (viewpoint.rotation.inverse() * (sphere.centre - viewpoint.position)).z < sphere.radius
        });
        for each in snapshot.instances.iter().take(MOST_BOXES) {
            lines.extend(box_edges(
                each.bounds(),
                &each.world_from_mesh,
                Vec3::new(1.0, 0.9, 0.1),
            ));
        }
    }
    project_all(lines, viewpoint, aspect)
}

/// They look the same length at any distance.
pub fn axes(frame: &DAffine3, viewpoint: &Viewpoint) -> [Line; 3] {
    let length = 0.1 * half_height(viewpoint, frame.translation.distance(viewpoint.position));
    [0, 1, 2].map(|axis| {
        let tip = frame.translation + frame.matrix3.col(axis).normalize_or_zero() * length;
        ([frame.translation, tip], Vec3::AXES[axis].max(Vec3::splat(0.2)))
    })
}

pub fn box_edges(bounds: Bounds, world_from_box: &DAffine3, color: Vec3) -> impl Iterator<Item = Line> {
    let edges = (0..8)
        .flat_map(|corner| [1, 2, 4].map(|bit| [corner, corner ^ bit]))
        .filter(|[from, to]| from < to);
    edges.map(move |ends| {
        (
            ends.map(|corner| world_from_box.transform_point3(bounds.corner(corner))),
            color,
        )
    })
}

pub fn project_all(lines: Vec<Line>, viewpoint: &Viewpoint, aspect: f64) -> Vec<Guide> {
    lines
        .into_iter()
        .filter_map(|(ends, color)| {
            Some(Guide {
                ends: project(ends, viewpoint, aspect)?,
                color,
            })
        })
        .collect()
}

pub fn half_height(camera: &Viewpoint, depth: f64) -> f64 {
    match camera.lens.projection {
        Projection::Perspective { fov } => depth * (fov / 2.0).to_radians().tan(),
        Projection::Orthographic { height, .. } => height / 2.0,
    }
}

fn project(ends: [DVec3; 2], camera: &Viewpoint, aspect: f64) -> Option<[DVec2; 2]> {
    let mut seen = polygon::clip(
        &ends.map(|end| camera.rotation.inverse() * (end - camera.position)),
        |at| -at.z - camera.lens.near,
    );
    for side in [DVec3::X / aspect, DVec3::NEG_X / aspect, DVec3::Y, DVec3::NEG_Y] {
        seen = polygon::clip(&seen, |at| half_height(camera, -at.z) - at.dot(side));
    }
    let first = *seen.first()?;
    let other = seen
        .into_iter()
        .max_by(|a, b| a.distance(first).total_cmp(&b.distance(first)))?;
    Some([first, other].map(|at| DVec2::new(at.x / aspect, -at.y) / half_height(camera, -at.z) / 2.0 + 0.5))
}
