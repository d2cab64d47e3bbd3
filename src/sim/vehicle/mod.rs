//! A heavy car on a terrain.

mod built_in;
mod draw;
mod dynamics;
mod guides;
mod lattice;
mod layout;
mod lights;
mod parts;
mod pushed;
mod spray;
mod state;
mod table;
mod wake;

use std::sync::{Arc, OnceLock};

use dynamics::{Car, CarConfig, Controls};
use glam::DAffine3;
use lattice::Lattice;
use layout::WHEEL_COUNT;
use parts::CarParts;
use pushed::PushedCar;
use serde_json::{Value, json};
use state::CarState;
use table::VehicleTable;

use super::{
    BuildContext, Disturbance, Placed, Simulation, SimulationKind, Surroundings,
    bodies::Driver,
    control::{Control, ControlInput, ControlRange},
    stepper::{StepPair, Stepper},
};
use crate::{
    anim::{
        clock::{Clock, Now},
        keys::Keys,
    },
    base::digest,
    import::model::Model,
    load::{follow::Follow, material_override::MaterialOverrides},
    snapshot::{Snapshot, overlay::Line},
    timeline::{Exclusion, SimulationInputs, Text},
};

pub struct Vehicle {
    config: Arc<CarConfig>,
    label: Arc<str>,
    model: Arc<Model>,
    parts: CarParts,
    overrides: MaterialOverrides,
    /// If the car is ever rubber.
    lattice: Option<Lattice>,
    /// Made on first use, as it needs the surroundings.
    stepper: OnceLock<Stepper<Car>>,
}

impl SimulationKind for Vehicle {
    type Table = VehicleTable;

    const KEY: &'static str = "vehicle";
    const INPUTS: SimulationInputs = SimulationInputs::Environment;
    const EXCLUSIONS: &'static [Exclusion] = &[Exclusion::new(
        "follow",
        &[
            "position",
            "heading",
            "throttle",
            "steer",
            "mass",
            "engine_force",
            "top_speed",
            "brake_force",
            "grip",
            "rolling_resistance",
            "drag",
            "water_drag",
            "steer_angle",
        ],
    )];
    const CONTROLS: &'static [Control] = &[
        Control {
            key: "throttle",
            input: ControlInput::Forward,
            range: ControlRange::Unit,
        },
        Control {
            key: "steer",
            input: ControlInput::Right,
            range: ControlRange::Unit,
        },
        Control {
            key: "brake",
            input: ControlInput::Brake,
            range: ControlRange::Unit,
        },
        Control {
            key: "spray",
            input: ControlInput::Emit,
            range: ControlRange::Switch,
        },
    ];

    fn build(name: &str, mut table: VehicleTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let terrain = context.terrain_or_only(table.terrain.as_ref(), &table.place);
        table.place.require(&["wheels"], &["model"], context.problems);
        let follow = build_follow(&table, context);
        let model = match &table.model {
            Some(file) => context.assets.model(file, context.problems)?,
            None => built_in::model().into(),
        };
        let overrides =
            MaterialOverrides::new(&mut table.materials, &model.materials, context.assets, context.problems);
        let parts = CarParts::new(&model, &table, context.problems)?;
        let is_ever_rubber = table.rubber.keys().iter().any(|key| key.value > 0.0);
        let config = CarConfig {
            controls: Controls::new(&table).into(),
            table,
            layout: parts.layout,
            // Only now, so that the model's problems are reported too.
            terrain: terrain?,
            follow,
        };
        Some(Self {
            config: config.into(),
            label: name.into(),
            model,
            lattice: is_ever_rubber.then(|| Lattice::new(&parts.layout, &parts.body)),
            parts,
            overrides,
            stepper: OnceLock::new(),
        })
    }
}

fn build_follow(table: &VehicleTable, context: &mut BuildContext<'_>) -> Option<Follow> {
    let follow = table.follow.as_ref()?;
    if let Some(span) = follow.place.key("upright") {
        let message = "`upright` means nothing for a vehicle, which lies on its terrain";
        context.problems.error(span, message);
    }
    Follow::new(follow, Clock::Scene, true, context.names, context.problems)
}

impl Vehicle {
    fn steps_around(&self, time: f64, surroundings: &dyn Surroundings) -> StepPair<CarState> {
        if let Some(steps) = surroundings.pushed_vehicle(&self.label, time) {
            return steps.map(|numbers| bytemuck::cast_slice(numbers)[0]);
        }
        let start = || Stepper::new(0.0, Car::new(self.config.clone(), surroundings));
        self.stepper.get_or_init(start).steps_around(time, surroundings)
    }

    fn state_at(&self, time: f64, surroundings: &dyn Surroundings) -> CarState {
        let steps = self.steps_around(time, surroundings);
        steps.before.lerp(*steps.after, steps.fraction(time))
    }
}

impl Simulation for Vehicle {
    fn nodes(&self) -> &'static [&'static str] {
        &["wheel_fl", "wheel_fr", "wheel_rl", "wheel_rr", "level"]
    }

    fn place(&self, node: Option<usize>, now: Now, surroundings: &dyn Surroundings) -> DAffine3 {
        let time = now.scene.instant;
        let state = self.state_at(time, surroundings);
        match node {
            None => state.world_from_car(),
            Some(wheel @ 0..WHEEL_COUNT) => {
                let ground = surroundings.terrain(self.config.terrain, time);
                state.world_from_wheels(&self.config.layout, &ground)[wheel]
            }
            Some(_) => state.without_pitch_and_roll().world_from_car(),
        }
    }

    fn draw(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        let time = now.scene.instant;
        let state = self.state_at(time, surroundings);
        self.draw_car(&state, now, surroundings, snapshot);
        self.draw_spray(&state, time, surroundings, snapshot);
    }

    fn report(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let time = now.scene.instant;
        let steps = self.steps_around(time, surroundings);
        let state = steps.before.lerp(*steps.after, steps.fraction(time));
        json!({
            "speed": state.speed,
            "heading": state.heading.to_degrees().rem_euclid(360.0),
            "wheel_radius": self.config.layout.wheel_radius(),
            "wheelbase": self.config.layout.wheelbase(),
            "hash": digest::of_data(&*steps.before).to_string(),
        })
    }

    fn perform(&self, key: &str, keys: &Keys<f64>) {
        let mut controls = self.config.controls.write().expect("setting cannot panic");
        match key {
            "throttle" => controls.throttle = keys.clone(),
            "steer" => controls.steer = keys.clone(),
            "brake" => controls.brake = keys.clone(),
            _ => controls.spray = keys.try_map(|on| Some(*on > 0.0)).expect("every key maps"),
        }
    }

    fn guides(&self, now: Now, surroundings: &dyn Surroundings) -> Vec<Line> {
        let time = now.scene.instant;
        let ground = surroundings.terrain(self.config.terrain, time);
        guides::lines(&self.state_at(time, surroundings), &self.config.layout, &ground)
    }

    fn draw_solids(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        self.draw(placed, now, surroundings, snapshot);
    }

    fn lamp_count(&self) -> usize {
        let is_ever_lit = self.config.table.headlights.keys().iter().any(|key| key.value);
        if is_ever_lit { lights::LAMP_COUNT } else { 0 }
    }

    fn pushable_mass(&self) -> Option<f64> {
        self.config.follow.is_none().then_some(self.config.table.mass)
    }

    fn driver(&self, surroundings: &dyn Surroundings) -> Option<Box<dyn Driver>> {
        Some(Box::new(PushedCar {
            car: Car::new(self.config.clone(), surroundings),
            steps: 0,
        }))
    }

    fn road(&self) -> Option<&Text> {
        Some(&self.config.table.follow.as_ref()?.path)
    }

    fn camera_clearance(&self) -> Option<f64> {
        Some(self.config.layout.wheel_radius())
    }

    fn disturbances(&self, terrain: usize, _: f64, end: f64, surroundings: &dyn Surroundings) -> Vec<Disturbance> {
        if terrain != self.config.terrain {
            return Vec::new();
        }
        wake::disturbances(&self.state_at(end, surroundings), &self.config.layout)
    }
}
