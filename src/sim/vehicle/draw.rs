//! Puts a car into a snapshot.

use glam::DAffine3;

use super::{Vehicle, lights::Lights, spray, state::CarState};
use crate::{
    anim::clock::Now,
    import::model::NamedMaterial,
    sim::Surroundings,
    snapshot::{Instance, Snapshot},
};

/// A material is a window's if it is clear, or if its name has one of these.
const WINDOW_WORDS: [&str; 2] = ["window", "glass"];

impl Vehicle {
    /// Its body, wheels and lamps.
    pub(super) fn draw_car(
        &self,
        state: &CarState,
        now: Now,
        surroundings: &dyn Surroundings,
        snapshot: &mut Snapshot,
    ) {
        let layout = &self.config.layout;
        let ground = surroundings.terrain(self.config.terrain, now.scene.instant);
        let world_from_car = state.world_from_car();
        let lights = Lights::at(&self.config, now);
        let first_material = snapshot.materials.len();
        self.draw_materials(&lights, now, snapshot);
        let placed = |part: &Instance, world_from_part: &DAffine3| Instance {
            label: self.label.clone(),
            material: first_material + part.material,
            world_from_mesh: *world_from_part * part.world_from_mesh,
            moves: true,
            ..part.clone()
        };

        let rubber = self.config.table.rubber.at(now) * (1.0 - state.falling);
        let deform = self
            .lattice
            .as_ref()
            .map(|lattice| lattice.fit(&world_from_car, &ground, rubber));
        let body = self.lattice.as_ref().map_or(&self.parts.body, |lattice| &lattice.body);
        for part in body.iter().filter(|part| self.is_body_part_visible(part, now)) {
            snapshot.instances.push(Instance {
                deform: deform.clone().or(part.deform.clone()),
                ..placed(part, &world_from_car)
            });
        }
        for (parts, world_from_wheel) in self.parts.wheels.iter().zip(state.world_from_wheels(layout, &ground)) {
            for part in parts {
                snapshot.instances.push(placed(part, &world_from_wheel));
            }
        }

        let deform_point = |point| match (&self.lattice, &deform) {
            (Some(lattice), Some(deform)) => lattice.deform_point(point, deform),
            _ => point,
        };
        snapshot
            .lamps
            .extend(lights.lamps(layout, &world_from_car, deform_point));
    }

    fn draw_materials(&self, lights: &Lights, now: Now, snapshot: &mut Snapshot) {
        for NamedMaterial { name, material } in &self.model.materials {
            let mut material = material.clone();
            lights.add_emission(name, &mut material);
            snapshot.materials.push(self.overrides.apply(name, material, now));
        }
    }

    fn is_body_part_visible(&self, part: &Instance, now: Now) -> bool {
        let NamedMaterial { name, material } = &self.model.materials[part.material];
        let name = name.to_lowercase();
        if material.is_transmissive() || WINDOW_WORDS.iter().any(|word| name.contains(word)) {
            self.config.table.windows.is_on(now)
        } else {
            self.config.table.chassis.is_on(now)
        }
    }

    pub(super) fn draw_spray(
        &self,
        state: &CarState,
        time: f64,
        surroundings: &dyn Surroundings,
        snapshot: &mut Snapshot,
    ) {
        // A copy, as stepping the car takes the controls' lock too.
        let switch = self.config.controls().spray.clone();
        let has_water = surroundings.liquid_level(self.config.terrain, time).is_some();
        if !has_water && !switch.keys().iter().any(|key| key.value) {
            return;
        }
        let source_at = |time: f64| spray::Source {
            state: self.state_at(time, surroundings),
            is_switched_on: switch.is_on(Now::both(time)),
        };
        let gravity = surroundings.gravity(time);
        let droplets = spray::droplets(&self.config.layout, time, gravity, state.position(), source_at);
        snapshot.droplets.push(droplets);
    }
}
