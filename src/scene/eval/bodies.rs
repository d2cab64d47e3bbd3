//! Hands objects to physics as their keys have them at their start, and takes their motion back.

use glam::{DAffine3, DVec3};

use super::Evaluator;
use crate::{
    anim::transform::rotation_of,
    sim::{
        StepPair,
        bodies::{Body, Cast, Vehicle},
    },
    snapshot::{Instance, Snapshot},
    timeline::tables::BodyTable,
};

/// Seconds before its start over which a body's keyed velocity is measured.
const VELOCITY_INTERVAL: f64 = 1e-4;

/// The most metres and radians a second that it takes from its keys, as it may have jumped to its place.
const MAX_KEYED_SPEED: f64 = 1000.0;

/// An object, or one copy of it, as its keys place it.
struct KeyedCopy {
    world_from_copy: DAffine3,
    parts: Vec<Instance>,
}

impl<'a> Evaluator<'a> {
    /// Its table, if physics has taken an entity over by now.
    pub(super) fn released_body(&self, entity: usize) -> Option<&'a BodyTable> {
        let is_copied = self
            .scope
            .subtree
            .is_some_and(|subtree| subtree.is_copy || subtree.root != entity);
        let is_released = |body: &&BodyTable| self.now.scene.instant > body.start.0;
        let body = self.graph.body(entity).filter(is_released);
        body.filter(|_| !self.scope.follows_keys && !is_copied)
    }

    /// Whether the bodies' own world has an entity as a body, a vehicle or a part of one, and so not as an obstacle.
    pub(super) fn is_simulated(&self, entity: usize) -> bool {
        let from = self.graph.bodies.simulated_from[entity];
        let is_released = from.is_some_and(|from| self.now.scene.instant > from);
        self.scope.follows_keys && (is_released || self.graph.bodies.is_pushed[entity])
    }

    /// In which all is where its keys put it at a scene time.
    pub(super) fn keyed_at(&self, time: f64) -> Self {
        let mut evaluator = Self::new(self.graph, self.clocks, self.clocks.at_scene_time(time));
        evaluator.scope.follows_keys = true;
        evaluator
    }

    /// Of each of an entity's bodies, from where it was let go.
    pub(super) fn body_motions(&self, entity: usize) -> Vec<DAffine3> {
        let time = self.now.scene.instant;
        let bodies = &self.graph.bodies;
        bodies
            .world
            .motions(bodies.numbers[entity].clone(), time, &self.keyed_at(time))
    }

    pub(super) fn vehicle_among_bodies(&self, name: &str, time: f64) -> Option<StepPair<Vec<f64>>> {
        let bodies = &self.graph.bodies;
        let is_among_bodies = !self.scope.follows_keys && time > bodies.start? && bodies.is_pushed.contains(&true);
        is_among_bodies.then(|| bodies.world.vehicle_steps(name, time, &self.keyed_at(time)))?
    }

    fn vehicle(&self, entity: usize, time: f64) -> Option<Vehicle> {
        let simulation = self.graph.simulation(entity)?;
        let mass = simulation.pushable_mass()?;
        let mut driver = simulation.driver(self)?;
        driver.advance_to(time, self);
        let mut drawn = Snapshot::default();
        self.keyed_at(time).for_solids().draw(entity, &mut drawn);
        let body = Body {
            origin: driver.world_from_vehicle().translation,
            parts: drawn.instances,
            mass: Some(mass),
            ..Body::default()
        };
        Some(Vehicle {
            name: self.graph.names.name(entity).into(),
            driver,
            body,
        })
    }

    fn bodies_of(&self, entity: usize) -> Vec<Body> {
        let Some(table) = self.graph.body(entity) else {
            return Vec::new();
        };
        let start = table.start.0;
        let copies = self.keyed_at(start).for_solids().keyed_copies(entity);
        let earlier = self
            .keyed_at(start - VELOCITY_INTERVAL)
            .for_solids()
            .keyed_copies(entity);
        let shape = self.graph.object(entity).and_then(|object| object.table.shape);
        let body = |(copy, earlier): (KeyedCopy, KeyedCopy)| {
            let [to, from] = [copy.world_from_copy, earlier.world_from_copy];
            let turn = rotation_of(&to) * rotation_of(&from).inverse();
            // For so small a turn, the angle is twice the quaternion's vector part.
            let spin = 2.0 * turn.xyz() * turn.w.signum();
            let rate = |change: DVec3| (change / VELOCITY_INTERVAL).clamp_length_max(MAX_KEYED_SPEED);
            Body {
                start,
                origin: to.translation,
                shape: shape.filter(|_| copy.parts.len() == 1),
                parts: copy.parts,
                velocity: rate(to.translation - from.translation) + table.velocity,
                spin: rate(spin) + table.spin.map(f64::to_radians),
                mass: table.mass,
                friction: table.friction,
                restitution: table.restitution,
                damping: table.damping,
            }
        };
        copies.into_iter().zip(earlier).map(body).collect()
    }

    /// One for each of an entity's bodies. One that is hidden has its parts too, as it may yet be shown.
    fn keyed_copies(mut self, entity: usize) -> Vec<KeyedCopy> {
        self.scope.shown = Some(entity);
        let world_from_entity = self.world_from(entity.into());
        let mut drawn = Snapshot::default();
        self.draw_tree(entity, &mut drawn);
        let count = self.graph.bodies.numbers[entity].len();
        let mut placements = vec![DAffine3::IDENTITY; count];
        if self.graph.grid(entity).is_some()
            && let Some(crowd) = drawn.crowds.first()
        {
            placements = crowd.copies().iter().map(|copy| copy.matrix).collect();
        }
        drawn.expand_crowds(false, |_| true);
        let parts_each = drawn.instances.len() / count;
        let mut parts = drawn.instances.into_iter();
        let copy = |placement: DAffine3| KeyedCopy {
            world_from_copy: placement * world_from_entity,
            parts: parts.by_ref().take(parts_each).collect(),
        };
        placements.into_iter().map(copy).collect()
    }
}

impl Cast for Evaluator<'_> {
    fn bodies(&self) -> Vec<Body> {
        self.graph.indices().flat_map(|entity| self.bodies_of(entity)).collect()
    }

    fn vehicles(&self, time: f64) -> Vec<Vehicle> {
        self.graph
            .indices()
            .filter_map(|entity| self.vehicle(entity, time))
            .collect()
    }
}
