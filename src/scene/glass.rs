//! A pane of glass, whole or in shards.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use super::{mirror::pane_at, stage::Stage};
use crate::{
    anim::{clock::Now, transform::rotation_from_degrees},
    base::{diagnostic::Diagnostics, digest},
    geometry::{
        fracture::{Cell, Fracture},
        mesh::Mesh,
        primitives::Shape,
    },
    load::{assets::Assets, names::Anchor},
    sim::{
        shards::{Break, Shards},
        stepper::{Between, Stepper},
    },
    snapshot::{
        Instance, Pane,
        pane::{self, Broken, LOOSE_DISTANCE, Shard},
    },
    timeline::tables::{GlassTable, ShatterTable},
};

/// A shard has a reflection of its own once it has turned this many radians.
const LOOSE_ANGLE: f64 = 0.15;

/// A crack opens over this share of the time that the cracks take to cross the pane.
const OPENING: f64 = 0.15;

pub struct Glass {
    table: GlassTable,
    label: Arc<str>,
    slab: Arc<Mesh>,
    /// Made when the film first reaches the break.
    simulation: OnceLock<(Arc<Break>, Stepper<Shards>)>,
}

impl Glass {
    pub fn new(name: &str, table: GlassTable, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        if let Some(shatter) = &table.shatter {
            let half = table.size.at(Now::both(shatter.t.0)) / 2.0;
            if shatter.point.abs().cmpgt(half).any() {
                let message = format!(
                    "the point lies outside the pane, which reaches ±{} and ±{} from its centre",
                    half.x, half.y
                );
                problems.error(shatter.place.near("point"), message);
            }
        }
        Self {
            table,
            label: name.into(),
            slab: assets.shape(Shape::Box, None),
            simulation: OnceLock::new(),
        }
    }

    pub fn parent_from_glass(&self, now: Now) -> DAffine3 {
        DAffine3::from_rotation_translation(
            rotation_from_degrees(self.table.rotation.at(now)),
            self.table.position.at(now),
        )
    }

    pub fn shows(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    /// A pane that breaks counts, as it stops being a solid.
    pub fn moves(&self) -> bool {
        let GlassTable {
            position,
            rotation,
            size,
            visible,
            shatter,
            ..
        } = &self.table;
        position.varies() || rotation.varies() || size.varies() || visible.varies() || shatter.is_some()
    }

    pub fn shatter(&self) -> Option<&ShatterTable> {
        self.table.shatter.as_ref()
    }

    fn broken_by(&self, now: Now) -> Option<&ShatterTable> {
        self.shatter().filter(|shatter| now.scene.instant >= shatter.t.0)
    }

    fn whole(&self, world_from_glass: &DAffine3, now: Now) -> Pane {
        let glass = Some(pane::Glass {
            thickness: self.table.thickness.at(now),
            broken: None,
        });
        Pane {
            glass,
            ..pane_at(world_from_glass, self.table.size.at(now), self.table.tint.at(now).0)
        }
    }

    /// What other panes' shards can hit.
    pub fn solid(&self, world_from_glass: &DAffine3, moves: bool, now: Now) -> Option<Instance> {
        let pane = self.whole(world_from_glass, now);
        let world_from_mesh =
            pane.world_from_pane() * DAffine3::from_scale(pane.size.extend(self.table.thickness.at(now)));
        let (label, mesh) = (self.label.clone(), self.slab.clone());
        self.broken_by(now).is_none().then_some(Instance {
            label,
            mesh,
            material: 0,
            world_from_mesh,
            deform: None,
            moves,
        })
    }

    fn simulation(&self, entity: usize, shatter: &ShatterTable, stage: &Stage<'_>) -> &(Arc<Break>, Stepper<Shards>) {
        self.simulation.get_or_init(|| {
            const MOMENT: f64 = 1e-3;
            let place = |time: f64| stage.at_scene_time(time).world_from(Anchor { entity, node: None });
            let (time, now) = (shatter.t.0, Now::both(shatter.t.0));
            let Pane {
                position,
                rotation,
                size,
                ..
            } = self.whole(&place(time), now);
            let (impact, size) = (
                shatter.point * size / self.table.size.at(now),
                size.max(glam::DVec2::splat(1e-3)),
            );
            let event = Arc::new(Break {
                time,
                position,
                rotation,
                size,
                thickness: self.table.thickness.at(now),
                fracture: Arc::new(Fracture::new(size, impact, shatter.shards as usize, shatter.seed)),
                impact,
                velocity: shatter.velocity,
                carried: ((position - place(time - MOMENT).translation) / MOMENT).clamp_length_max(300.0),
                seed: shatter.seed,
                keep_edge: shatter.keep_edge,
                crack_time: shatter.crack_time,
                friction: shatter.friction,
                restitution: shatter.restitution,
            });
            (event.clone(), Stepper::new(time, Shards::new(event, stage)))
        })
    }

    pub fn pane(&self, entity: usize, stage: &mut Stage<'_>) -> Pane {
        let (now, time) = (stage.now, stage.now.scene.instant);
        let whole = self.whole(&stage.world_from(Anchor { entity, node: None }), now);
        let Some(shatter) = self.broken_by(now) else {
            return whole;
        };
        let (event, stepper) = self.simulation(entity, shatter, stage);
        let Between { before, after, times } = stepper.around(time, stage);
        let shard = |(index, cell): (usize, &Cell)| {
            let (seat, freed) = (
                whole.position + whole.rotation * cell.centroid.extend(0.0),
                event.cracks_at(cell),
            );
            let cracked = ((time - freed) / (OPENING * event.crack_time).max(1e-9) + 1.0).clamp(0.0, 1.0);
            let cracked = cracked.min((time - event.time) / (OPENING * event.crack_time).max(1e-9)) as f32;
            let Some((end, end_turn)) = after[index].filter(|_| time >= freed) else {
                return Shard {
                    position: seat,
                    rotation: whole.rotation,
                    cracked,
                    loose: 0.0,
                };
            };
            let (since, start, start_turn) = match before[index] {
                Some((position, rotation)) => (times[0], position.as_dvec3(), rotation.as_dquat()),
                None => (freed, event.seat(cell, freed), event.rotation),
            };
            let along = ((time - since) / (times[1] - since).max(1e-12)).clamp(0.0, 1.0);
            let (position, rotation) = (
                event.position + start.lerp(end.as_dvec3(), along),
                start_turn.lerp(end_turn.as_dquat(), along),
            );
            let tilt = (rotation * DVec3::Z).distance(whole.rotation * DVec3::Z);
            let loose = (position.distance(seat) / LOOSE_DISTANCE + tilt / LOOSE_ANGLE).min(1.0) as f32;
            Shard {
                position,
                rotation,
                cracked,
                loose,
            }
        };
        let shards = event.fracture.cells.iter().enumerate().map(shard).collect();
        let broken = Some(Broken {
            fracture: event.fracture.clone(),
            shards,
        });
        Pane {
            size: event.size,
            glass: Some(pane::Glass {
                thickness: event.thickness,
                broken,
            }),
            ..whole
        }
    }

    /// For `rushes probe`. The centroid is the centre of mass, and a whole pane has no shards.
    pub fn report(&self, entity: usize, stage: &mut Stage<'_>) -> Value {
        let pane = self.pane(entity, stage);
        let shards = pane.broken().map_or(&[][..], |broken| &broken.shards);
        let centroid = pane.broken().map_or(pane.position, |Broken { fracture, shards }| {
            let moments = fracture
                .cells
                .iter()
                .zip(shards)
                .map(|(cell, shard)| (shard.position - pane.position) * cell.area);
            pane.position + moments.sum::<DVec3>() / pane.size.element_product()
        });
        let heights = || shards.iter().map(|shard| shard.position.y);
        let state = self.broken_by(stage.now).map(|shatter| {
            self.simulation(entity, shatter, stage)
                .1
                .around(stage.now.scene.instant, stage)
                .before
        });
        json!({
            "count": shards.len(),
            "centroid": centroid,
            "lowest": heights().reduce(f64::min),
            "highest": heights().reduce(f64::max),
            "hash": digest::of_data(&state).to_string(),
        })
    }
}
