//! What the scene answers to its simulations, and what they report.

use glam::{DAffine3, DVec2, DVec3};
use serde_json::{Map, Value};

use super::Evaluator;
use crate::{
    anim::clock::Now,
    geometry::bounds::Bounds,
    sim::{Disturbance, Placed, Solid, SolidKey, StepPair, Surroundings},
    snapshot::{
        HeightField, Snapshot,
        crowd::{CrowdGroup, CrowdMember},
    },
};

impl Evaluator<'_> {
    /// What `rushes probe` says of each simulation, by name.
    pub fn reports(&mut self) -> Map<String, Value> {
        let graph = self.graph;
        let mut reports = Map::new();
        for entity in graph.indices() {
            let Some(simulation) = graph.simulation(entity) else {
                continue;
            };
            let placed = Placed {
                entity,
                world_from_entity: self.world_from(entity.into()),
                moves: self.moves(entity),
                visibility: self.visibility(entity),
            };
            let report = simulation.report(&placed, self.now, self);
            reports.insert(graph.names.name(entity).into(), report);
        }
        reports
    }
}

/// Each method is given its time, so the evaluator's own does not matter.
impl Surroundings for Evaluator<'_> {
    fn gravity(&self, time: f64) -> f64 {
        self.graph.physics.gravity.at(Now::both(time))
    }

    fn wind(&self, time: f64) -> DVec2 {
        self.graph.winds.ground.velocity(time)
    }

    fn frame_eye(&self) -> Option<DVec3> {
        self.frame_eye
    }

    fn rainfall(&self, terrain: usize, time: f64) -> f64 {
        let all = self
            .graph
            .simulations()
            .map(|simulation| simulation.rainfall(terrain, time));
        all.fold(0.0, f64::max)
    }

    fn pushed_vehicle(&self, name: &str, time: f64) -> Option<StepPair<Vec<f64>>> {
        self.vehicle_among_bodies(name, time)
    }

    fn solids(&self, time: f64, moving: Option<Bounds>) -> Vec<Solid> {
        let mut evaluator = self.at_scene_time(time).for_solids();
        let mut is_wanted = |group: CrowdGroup| match moving {
            Some(region) => group.moves && !group.sphere.bounds().intersection(region).is_empty(),
            None => !group.moves,
        };
        let mut solids = Vec::new();
        for entity in self.graph.outside_grids() {
            if moving.is_some() && !self.moves(entity) && !self.graph.draws_motion(entity) {
                continue;
            }
            if evaluator.is_simulated(entity) {
                continue;
            }
            let mut drawn = Snapshot::default();
            evaluator.draw(entity, &mut drawn);
            for (part, instance) in drawn.instances.into_iter().enumerate() {
                let key = SolidKey {
                    entity,
                    crowd: None,
                    part,
                };
                solids.push(Solid { key, instance });
            }
            for (index, crowd) in drawn.crowds.iter().enumerate() {
                crowd.expand(
                    false,
                    &mut is_wanted,
                    &mut |CrowdMember {
                              instance, number: part, ..
                          }| {
                        let key = SolidKey {
                            entity,
                            crowd: Some(index),
                            part,
                        };
                        solids.push(Solid { key, instance });
                    },
                );
            }
        }
        solids.retain(|solid| solid.instance.moves == moving.is_some());
        solids
    }

    fn world_from_entity(&self, entity: usize, time: f64) -> DAffine3 {
        self.at_scene_time(time).world_from(entity.into())
    }

    fn terrains(&self, time: f64) -> Vec<HeightField> {
        self.at_scene_time(time).height_fields()
    }

    fn terrain(&self, entity: usize, time: f64) -> HeightField {
        let terrain = self.graph.terrain(entity).expect("a film with errors is never run");
        terrain.field(Now::both(time))
    }

    fn liquid_level(&self, terrain: usize, time: f64) -> Option<f64> {
        self.graph
            .simulations()
            .filter_map(|simulation| simulation.liquid_level(terrain, time))
            .reduce(f64::max)
    }

    fn disturbances(&self, terrain: usize, start: f64, end: f64) -> Vec<Disturbance> {
        self.graph
            .simulations()
            .flat_map(|simulation| simulation.disturbances(terrain, start, end, self))
            .collect()
    }
}
