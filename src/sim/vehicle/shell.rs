//! A model, taken apart into a body and four wheels.
//!
//! The car's space is in metres, with +Z ahead and its origin on the ground between the wheels.

use glam::{DAffine3, DVec3};

use super::table::VehicleTable;
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    geometry::bounds::Bounds,
    import::model::{Model, instances_of},
    snapshot::Instance,
};

/// In the order front left, front right, rear left, rear right.
#[derive(Clone, Copy)]
pub struct Layout {
    pub hubs: [DVec3; 4],
    pub radii: [f64; 4],
    pub body: Bounds,
}

impl Layout {
    pub fn wheelbase(&self) -> f64 {
        (self.hubs[0].z + self.hubs[1].z - self.hubs[2].z - self.hubs[3].z) / 2.0
    }

    pub fn track(&self) -> f64 {
        (self.hubs[0].x - self.hubs[1].x + self.hubs[2].x - self.hubs[3].x) / 2.0
    }

    pub fn radius(&self) -> f64 {
        self.radii.iter().sum::<f64>() / 4.0
    }

    /// An even grid of points on the underside of the body's box.
    pub fn underside(&self, [across, along]: [u32; 2]) -> impl Iterator<Item = DVec3> {
        let share = move |index: u32| {
            DVec3::new(
                f64::from(index % across) / f64::from(across - 1),
                0.0,
                f64::from(index / across) / f64::from(along - 1),
            )
        };
        (0..across * along).map(move |index| self.body.min + self.body.size() * share(index))
    }
}

pub struct Shell {
    pub layout: Layout,
    pub body: Vec<Instance>,
    /// Each about its hub.
    pub wheels: [Vec<Instance>; 4],
}

fn bounds_of(instances: &[Instance]) -> Bounds {
    Bounds::around(instances.iter().flat_map(Instance::world_positions))
}

fn wheel_nodes(model: &Model, table: &VehicleTable, problems: &mut Diagnostics) -> Option<[usize; 4]> {
    let skeleton = &model.skeleton;
    if let Some(names) = &table.wheels {
        let nodes = names.each_ref().map(|name| {
            skeleton.find(&name.value).or_else(|| {
                let error = Diagnostic::error(&name.span, format!("the model has no node `{}`", name.value));
                problems.push(error.help(suggest(&name.value, skeleton.names())));
                None
            })
        });
        return Some([nodes[0]?, nodes[1]?, nodes[2]?, nodes[3]?]);
    }
    let is_named = |node: usize| {
        let name = skeleton.joints[node].name.to_lowercase();
        ["wheel", "tire", "tyre"].iter().any(|word| name.contains(word))
            && !["steer", "spare", "wheels"].iter().any(|word| name.contains(word))
    };
    let found: Vec<usize> = (0..model.nodes.len())
        .filter(|&node| is_named(node) && !skeleton.lineage(node).skip(1).any(is_named))
        .collect();
    let error = Diagnostic::error(
        table.place.near("model"),
        format!("the model has {} nodes named as wheels, and a car needs 4", found.len()),
    );
    found
        .try_into()
        .map_err(|_| problems.push(error.help(format!("name them in `wheels`; {}", suggest("", skeleton.names())))))
        .ok()
}

impl Shell {
    pub fn new(model: &Model, table: &VehicleTable, problems: &mut Diagnostics) -> Option<Self> {
        let (nodes, pose) = (
            wheel_nodes(model, table, problems)?,
            model.skeleton.at_rest().matrices(),
        );
        let (mut body, mut wheels) = (Vec::new(), nodes.map(|node| (node, Vec::new())));
        for node in 0..pose.len() {
            let wheel = model
                .skeleton
                .lineage(node)
                .find_map(|above| nodes.iter().position(|wheel| *wheel == above));
            wheel
                .map_or(&mut body, |wheel| &mut wheels[wheel].1)
                .extend(instances_of(model, node, &pose, Vec::new()));
        }

        let centres = wheels.each_ref().map(|(_, parts)| bounds_of(parts).centre());
        let middle = centres.iter().sum::<DVec3>() / 4.0;
        let is_front = |wheel: &usize| match table.wheels {
            Some(_) => *wheel < 2,
            None => model.skeleton.joints[nodes[*wheel]]
                .name
                .to_lowercase()
                .contains("front"),
        };
        let ahead = (0..4)
            .filter(is_front)
            .map(|wheel| centres[wheel] - middle)
            .sum::<DVec3>();
        let turn = DAffine3::from_rotation_y(
            -(libm::atan2(ahead.x, ahead.z) / std::f64::consts::FRAC_PI_2).round() * std::f64::consts::FRAC_PI_2,
        );
        let floor = wheels.iter().map(|(_, parts)| bounds_of(parts).min.y).sum::<f64>() / 4.0;
        let car_from_model =
            DAffine3::from_scale(DVec3::splat(table.scale)) * turn * DAffine3::from_translation(-middle.with_y(floor));
        let moved = |parts: &mut [Instance], by: DAffine3| {
            parts
                .iter_mut()
                .for_each(|part| part.world_from_mesh = by * part.world_from_mesh)
        };
        moved(&mut body, car_from_model);
        let mut wheels = wheels.map(|(_, mut parts)| {
            moved(&mut parts, car_from_model);
            let bounds = bounds_of(&parts);
            moved(&mut parts, DAffine3::from_translation(-bounds.centre()));
            (bounds, parts)
        });
        let corner = |bounds: &Bounds| 2 * usize::from(bounds.centre().z < 0.0) + usize::from(bounds.centre().x < 0.0);
        wheels.sort_by_key(|(bounds, _)| corner(bounds));
        if !wheels
            .iter()
            .enumerate()
            .all(|(index, (bounds, _))| corner(bounds) == index && bounds.size().y.is_normal() && !bounds.is_empty())
        {
            problems.error(
                table.place.key("wheels").unwrap_or(table.place.near("model")),
                "each wheel must have a mesh, and lie at a corner of its own",
            );
            return None;
        }
        let (hubs, radii) = (
            wheels.each_ref().map(|(bounds, _)| bounds.centre()),
            wheels.each_ref().map(|(bounds, _)| bounds.size().y / 2.0),
        );
        let bounds = if body.is_empty() {
            Bounds::around(hubs)
        } else {
            bounds_of(&body)
        };
        Some(Self {
            layout: Layout {
                hubs,
                radii,
                body: bounds,
            },
            body,
            wheels: wheels.map(|(_, parts)| parts),
        })
    }
}
