//! Takes a model apart into a body and four wheels, in the car's space.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DVec3};

use super::{
    layout::{Layout, WHEEL_COUNT, is_front},
    table::VehicleTable,
};
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    geometry::bounds::Bounds,
    import::model::{Model, instances_of},
    snapshot::Instance,
    timeline::Text,
};

/// A node is a wheel if its name has one of the first words and none of the second.
const WHEEL_WORDS: [&str; 3] = ["wheel", "tire", "tyre"];
const NOT_WHEEL_WORDS: [&str; 3] = ["steer", "spare", "wheels"];

type WheelNodes = [usize; WHEEL_COUNT];

pub struct CarParts {
    pub layout: Layout,
    pub body: Vec<Instance>,
    /// Each about its hub.
    pub wheels: [Vec<Instance>; WHEEL_COUNT],
}

struct Wheel {
    /// In the car's space.
    bounds: Bounds,
    /// About its hub.
    instances: Vec<Instance>,
}

impl CarParts {
    pub fn new(model: &Model, table: &VehicleTable, problems: &mut Diagnostics) -> Option<Self> {
        let nodes = match &table.wheels {
            Some(names) => named_wheels(model, names, problems)?,
            None => guessed_wheels(model, table, problems)?,
        };
        let rest_pose = model.skeleton.at_rest().matrices();
        let mut body = Vec::new();
        let mut wheels: [Vec<Instance>; WHEEL_COUNT] = Default::default();
        for node in 0..rest_pose.len() {
            let instances = instances_of(model, node, &rest_pose, Vec::new());
            let mut lineage = model.skeleton.lineage(node);
            match lineage.find_map(|ancestor| nodes.iter().position(|&wheel| wheel == ancestor)) {
                Some(wheel) => wheels[wheel].extend(instances),
                None => body.extend(instances),
            }
        }

        let fronts = std::array::from_fn(|wheel| match table.wheels {
            Some(_) => is_front(wheel),
            None => lowercase_name(model, nodes[wheel]).contains("front"),
        });
        let wheel_bounds = wheels.each_ref().map(|instances| bounds_of(instances));
        let car_from_model = car_from_model(wheel_bounds, fronts, table.scale);
        transform(&mut body, car_from_model);
        let mut wheels = wheels.map(|instances| Wheel::new(instances, car_from_model));
        wheels.sort_by_key(Wheel::corner);
        if !(0..WHEEL_COUNT).all(|index| wheels[index].corner() == index && wheels[index].has_mesh()) {
            let span = table.place.key("wheels").unwrap_or(table.place.near("model"));
            problems.error(span, "each wheel must have a mesh, and lie at a corner of its own");
            return None;
        }

        let hubs = wheels.each_ref().map(|wheel| wheel.bounds.centre());
        let layout = Layout {
            hubs,
            radii: wheels.each_ref().map(|wheel| wheel.bounds.size().y / 2.0),
            body: if body.is_empty() {
                Bounds::around(hubs)
            } else {
                bounds_of(&body)
            },
        };
        Some(Self {
            layout,
            body,
            wheels: wheels.map(|wheel| wheel.instances),
        })
    }
}

impl Wheel {
    fn new(mut instances: Vec<Instance>, car_from_model: DAffine3) -> Self {
        transform(&mut instances, car_from_model);
        let bounds = bounds_of(&instances);
        transform(&mut instances, DAffine3::from_translation(-bounds.centre()));
        Self { bounds, instances }
    }

    /// Its place in the order of wheels, by where it lies.
    fn corner(&self) -> usize {
        let hub = self.bounds.centre();
        let is_rear = hub.z < 0.0;
        let is_right = hub.x < 0.0;
        2 * usize::from(is_rear) + usize::from(is_right)
    }

    fn has_mesh(&self) -> bool {
        self.bounds.size().y.is_normal() && !self.bounds.is_empty()
    }
}

/// Stands the wheels on the origin, and turns the model by right angles until the `fronts` are toward +Z.
fn car_from_model(wheels: [Bounds; WHEEL_COUNT], fronts: [bool; WHEEL_COUNT], scale: f64) -> DAffine3 {
    let centres = wheels.map(Bounds::centre);
    let middle = centres.iter().sum::<DVec3>() / 4.0;
    let floor = wheels.iter().map(|bounds| bounds.min.y).sum::<f64>() / 4.0;
    let front_wheels = (0..WHEEL_COUNT).filter(|&wheel| fronts[wheel]);
    let forward: DVec3 = front_wheels.map(|wheel| centres[wheel] - middle).sum();
    let quarter_turns = (libm::atan2(forward.x, forward.z) / FRAC_PI_2).round();
    DAffine3::from_scale(DVec3::splat(scale))
        * DAffine3::from_rotation_y(-quarter_turns * FRAC_PI_2)
        * DAffine3::from_translation(-middle.with_y(floor))
}

fn bounds_of(instances: &[Instance]) -> Bounds {
    Bounds::around(instances.iter().flat_map(Instance::world_positions))
}

fn transform(instances: &mut [Instance], by: DAffine3) {
    for instance in instances {
        instance.world_from_mesh = by * instance.world_from_mesh;
    }
}

fn lowercase_name(model: &Model, node: usize) -> String {
    model.skeleton.joints[node].name.to_lowercase()
}

fn named_wheels(model: &Model, names: &[Text; WHEEL_COUNT], problems: &mut Diagnostics) -> Option<WheelNodes> {
    let mut nodes = Vec::new();
    for name in names {
        if let Some(node) = model.skeleton.find(&name.value) {
            nodes.push(node);
        } else {
            let error = Diagnostic::error(&name.span, format!("the model has no node `{}`", name.value));
            problems.push(error.help(suggest(&name.value, model.skeleton.names())));
        }
    }
    nodes.try_into().ok()
}

/// The topmost nodes that are named as wheels, in the model's order.
fn guessed_wheels(model: &Model, table: &VehicleTable, problems: &mut Diagnostics) -> Option<WheelNodes> {
    let is_wheel = |node: usize| {
        let name = lowercase_name(model, node);
        WHEEL_WORDS.iter().any(|word| name.contains(word)) && !NOT_WHEEL_WORDS.iter().any(|word| name.contains(word))
    };
    let is_within_wheel = |node: usize| model.skeleton.lineage(node).skip(1).any(is_wheel);
    let nodes: Vec<usize> = (0..model.nodes.len())
        .filter(|&node| is_wheel(node) && !is_within_wheel(node))
        .collect();
    if nodes.len() != WHEEL_COUNT {
        let message = format!("the model has {} nodes named as wheels, and a car needs 4", nodes.len());
        let help = format!("name them in `wheels`; {}", suggest("", model.skeleton.names()));
        problems.push(Diagnostic::error(table.place.near("model"), message).help(help));
    }
    nodes.try_into().ok()
}
