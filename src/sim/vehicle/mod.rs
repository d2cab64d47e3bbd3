//! A heavy car on a terrain.

mod built_in;
mod motion;
mod rubber;
mod shell;
mod spray;
mod table;

use std::{
    f64::consts::PI,
    sync::{Arc, OnceLock},
};

use glam::{DAffine3, DQuat, DVec3, Vec3};
use motion::{Car, Controls, Design, State};
use rubber::Lattice;
use serde_json::{Value, json};
use shell::Shell;
use table::VehicleTable;

use super::{
    BuildContext, Disturbance, Placed, Simulation, SimulationKind, Surroundings,
    control::{Control, ControlInput, ControlRange},
    stepper::Stepper,
};
use crate::{
    anim::{
        clock::{Clock, Now},
        keys::Keys,
        transform::rotation_of,
    },
    base::digest,
    import::model::{Model, NamedMaterial},
    load::{follow::Follow, material_override::MaterialOverrides},
    snapshot::{Instance, Lamp, Snapshot, overlay::Line, water::Droplets},
    timeline::{Exclusion, SimulationInputs},
};

const WARM_WHITE: Vec3 = Vec3::new(1.0, 0.9, 0.75);
const RED: Vec3 = Vec3::new(1.0, 0.03, 0.015);

pub struct Vehicle {
    design: Arc<Design>,
    label: Arc<str>,
    model: Arc<Model>,
    shell: Shell,
    styles: MaterialOverrides,
    /// With the body's parts bound to it, if the car is ever rubber.
    lattice: Option<(Lattice, Vec<Instance>)>,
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
        let terrain = context.terrain(table.terrain.as_ref(), &table.place);
        let BuildContext {
            names,
            assets,
            problems,
            ..
        } = context;
        table.place.require(&["wheels"], &["model"], problems);
        if let Some(span) = table.follow.as_ref().and_then(|follow| follow.place.key("upright")) {
            problems.error(span, "`upright` means nothing for a vehicle, which lies on its terrain");
        }
        let follow = table
            .follow
            .as_ref()
            .and_then(|follow| Follow::new(follow, Clock::Scene, true, names, problems));
        let model = table.model.as_ref().map_or_else(
            || Some(built_in::model().into()),
            |file| assets.model(file, None, problems),
        )?;
        let styles = MaterialOverrides::new(&mut table.materials, &model.materials, assets, problems);
        let shell = Shell::new(&model, &table, problems)?;
        let lattice = table.rubber.keys().iter().any(|key| key.value > 0.0).then(|| {
            let lattice = Lattice::new(shell.layout);
            let parts = shell.body.iter().map(|part| lattice.bind(part)).collect();
            (lattice, parts)
        });
        let [throttle, steer, brake] = [&table.throttle, &table.steer, &table.brake].map(Keys::clone);
        let controls = Controls {
            throttle,
            steer,
            brake,
            spray: table.spray.clone(),
        }
        .into();
        let design = Arc::new(Design {
            table,
            controls,
            layout: shell.layout,
            terrain: terrain?,
            follow,
        });
        Some(Self {
            design,
            label: name.into(),
            model,
            shell,
            styles,
            lattice,
            stepper: OnceLock::new(),
        })
    }
}

impl Vehicle {
    /// At a time, and at the step before it.
    fn states(&self, time: f64, around: &dyn Surroundings) -> [State; 2] {
        let steps = self
            .stepper
            .get_or_init(|| Stepper::new(0.0, Car::new(self.design.clone(), around)))
            .around(time, around);
        [steps.before.mix(*steps.after, steps.share(time)), *steps.before]
    }

    /// `world_from_wheel`, for each.
    fn wheels(&self, state: &State, time: f64, around: &dyn Surroundings) -> [DAffine3; 4] {
        let (layout, body) = (&self.shell.layout, rotation_of(&state.world_from_car()));
        let hubs = state.hubs(layout, &around.terrain(self.design.terrain, time));
        [0, 1, 2, 3].map(|wheel| {
            // Ackermann's geometry: both front axles point at the middle of the turn.
            let tangent = state.steering.tan();
            let steering = if wheel < 2 {
                tangent.atan2(1.0 + tangent * layout.hubs[wheel].x / layout.wheelbase())
            } else {
                0.0
            };
            DAffine3::from_rotation_translation(
                body * DQuat::from_rotation_y(-steering) * DQuat::from_rotation_x(state.spins[wheel]),
                hubs[wheel],
            )
        })
    }

    /// How bright the headlights and the tail lights are, from 0 to 1.
    fn lights(&self, now: Now) -> [f32; 2] {
        let is_on = f32::from(self.design.table.headlights.is_on(now));
        [
            is_on,
            (10.0 * self.design.controls().brake.at(now) as f32)
                .min(1.0)
                .max(0.12 * is_on),
        ]
    }

    fn shine(&self, now: Now, world_from_car: &DAffine3, carry: impl Fn(DVec3) -> DVec3, snapshot: &mut Snapshot) {
        let ([heads, tails], layout) = (self.lights(now), &self.shell.layout);
        let (candela, body) = (self.design.table.headlight_intensity.at(now) as f32, layout.body);
        let (height, margin) = (body.min.y + 0.36 * body.size().y, 0.1 * layout.radius());
        let kinds = [
            (body.max.z + margin, PI, 0.11, WARM_WHITE * heads, [0.14, 0.55]),
            (body.min.z - margin, 0.0, 0.5, RED * tails / 40.0, [0.3, 1.0]),
        ];
        for (z, yaw, dip, color, cone) in kinds.into_iter().filter(|kind| kind.3 != Vec3::ZERO) {
            snapshot.lamps.extend([-1.0, 1.0].map(|side| Lamp {
                position: world_from_car.transform_point3(carry(DVec3::new(0.3 * side * layout.track(), height, z))),
                rotation: rotation_of(world_from_car) * DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(-dip),
                intensity: color * candela,
                radius: margin / 2.0,
                cone: Some(cone),
                range: f32::INFINITY,
            }));
        }
    }
}

impl Simulation for Vehicle {
    fn nodes(&self) -> &'static [&'static str] {
        &["wheel_fl", "wheel_fr", "wheel_rl", "wheel_rr", "level"]
    }

    fn place(&self, node: Option<usize>, now: Now, around: &dyn Surroundings) -> DAffine3 {
        let [state, _] = self.states(now.scene.instant, around);
        match node {
            None => state.world_from_car(),
            Some(wheel @ 0..4) => self.wheels(&state, now.scene.instant, around)[wheel],
            Some(_) => State {
                posture: DVec3::X * state.posture.x,
                ..state
            }
            .world_from_car(),
        }
    }

    fn draw(&self, _: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        let (
            Design {
                table, layout, terrain, ..
            },
            time,
        ) = (&*self.design, now.scene.instant);
        let ([state, _], first_material, [heads, tails]) =
            (self.states(time, around), snapshot.materials.len(), self.lights(now));
        for NamedMaterial { name, material } in &self.model.materials {
            let mut material = material.clone();
            match name.as_str() {
                built_in::HEADLIGHTS => material.emission += WARM_WHITE * 12.0 * heads,
                built_in::TAIL_LIGHTS => material.emission += RED * 8.0 * tails,
                _ => {}
            }
            snapshot.materials.push(self.styles.apply(name, material, now));
        }

        let (world_from_car, rubber) = (state.world_from_car(), table.rubber.at(now) * (1.0 - state.falling));
        let bent = self.lattice.as_ref().map(|(lattice, parts)| {
            (
                lattice,
                parts,
                lattice.fit(&world_from_car, &around.terrain(*terrain, time), rubber),
            )
        });
        let placed = |part: &Instance, world_from_part: &DAffine3| Instance {
            label: self.label.clone(),
            material: first_material + part.material,
            world_from_mesh: *world_from_part * part.world_from_mesh,
            moves: true,
            ..part.clone()
        };
        for part in bent.as_ref().map_or(&self.shell.body, |(_, parts, _)| parts) {
            let NamedMaterial { name, material } = &self.model.materials[part.material];
            let is_window = material.is_clear()
                || ["window", "glass"]
                    .iter()
                    .any(|word| name.to_lowercase().contains(word));
            if if is_window { &table.windows } else { &table.chassis }.is_on(now) {
                let deform = bent.as_ref().map(|(.., deform)| deform.clone()).or(part.deform.clone());
                snapshot.instances.push(Instance {
                    deform,
                    ..placed(part, &world_from_car)
                });
            }
        }
        for (parts, world_from_wheel) in self.shell.wheels.iter().zip(self.wheels(&state, time, around)) {
            snapshot
                .instances
                .extend(parts.iter().map(|part| placed(part, &world_from_wheel)));
        }
        self.shine(
            now,
            &world_from_car,
            |point| {
                bent.as_ref()
                    .map_or(point, |(lattice, _, deform)| lattice.carry(point, deform))
            },
            snapshot,
        );

        let spray = self.design.controls().spray.clone();
        if around.liquid_level(*terrain, time).is_some() || spray.keys().iter().any(|key| key.value) {
            let thrown_at = |time: f64| (self.states(time, around)[0], spray.is_on(Now::both(time)));
            let all = spray::droplets(layout, time, around.gravity(time), state.position(), thrown_at);
            snapshot.droplets.push(Droplets {
                origin: state.position(),
                all,
            });
        }
    }

    fn report(&self, _: &Placed, now: Now, around: &dyn Surroundings) -> Value {
        let ([state, stepped], layout) = (self.states(now.scene.instant, around), &self.shell.layout);
        json!({
            "speed": state.speed,
            "heading": state.heading.to_degrees().rem_euclid(360.0),
            "wheel_radius": layout.radius(),
            "wheelbase": layout.wheelbase(),
            "hash": digest::of_data(&stepped).to_string(),
        })
    }

    fn perform(&self, key: &str, keys: &Keys<f64>) {
        let mut controls = self.design.controls.write().expect("setting cannot panic");
        match key {
            "throttle" => controls.throttle = keys.clone(),
            "steer" => controls.steer = keys.clone(),
            "brake" => controls.brake = keys.clone(),
            _ => controls.spray = keys.try_map(|on| Some(*on > 0.0)).expect("every key maps"),
        }
    }

    /// A cross where each wheel touches, each axle, and the body's axes, of which up is the longest.
    fn guides(&self, now: Now, around: &dyn Surroundings) -> Vec<Line> {
        let (time, radius) = (now.scene.instant, self.shell.layout.radius());
        let ([state, _], ground) = (self.states(time, around), around.terrain(self.design.terrain, time));
        let (body, yellow, mut lines) = (state.world_from_car(), Vec3::new(1.0, 1.0, 0.2), Vec::new());
        for DAffine3 {
            matrix3,
            translation: hub,
        } in self.wheels(&state, time, around)
        {
            let contact = hub.with_y(ground.surface(hub));
            lines.extend([DVec3::X, DVec3::Z].map(|way| ([contact - way * radius, contact + way * radius], yellow)));
            lines.push(([contact, hub], yellow));
            lines.push(([-1.0, 1.0].map(|side| hub + matrix3.x_axis * side * radius), Vec3::ONE));
        }
        for (axis, length) in [5.0, 8.0, 7.0].into_iter().enumerate() {
            let tip = body.transform_point3(DVec3::AXES[axis] * length * radius);
            lines.push(([body.translation, tip], Vec3::AXES[axis].max(Vec3::splat(0.2))));
        }
        lines
    }

    fn draw_solids(&self, placed: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        self.draw(placed, now, around, snapshot);
    }

    fn lamp_count(&self) -> usize {
        if self.design.table.headlights.keys().iter().any(|key| key.value) {
            4
        } else {
            0
        }
    }

    fn camera_clearance(&self) -> Option<f64> {
        Some(self.shell.layout.radius())
    }

    fn disturbances(&self, terrain: usize, [_, time]: [f64; 2], around: &dyn Surroundings) -> Vec<Disturbance> {
        let ([state, _], layout) = (self.states(time, around), &self.shell.layout);
        // It draws the surface down less once the water is over its roof.
        let draught = state.wading.min(layout.radius()) * (layout.body.max.y / state.wading).min(1.0).powi(2);
        let stir = |along: f64| Disturbance {
            place: state.place + state.ahead() * along * layout.wheelbase(),
            radius: 0.45 * layout.track(),
            depth: 0.4 * draught * (state.speed.abs() / 2.5).min(2.0),
            presses: true,
        };
        if terrain == self.design.terrain && state.wading > 0.0 {
            vec![stir(0.5), stir(-0.4)]
        } else {
            Vec::new()
        }
    }
}
