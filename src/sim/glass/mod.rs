//! A pane of glass, whole or in shards.

mod shards;
mod table;

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec2, DVec3};
use serde_json::{Value, json};
use shards::{Break, Poses, Shards};
use table::{GlassTable, ShatterTable};

use super::{
    Attachment, BuildContext, Event, Placed, Simulation, SimulationKind, Surroundings,
    pane::pane_at,
    stepper::{Between, Stepper},
};
use crate::{
    anim::{clock::Now, transform::rotation_from_degrees},
    base::digest,
    geometry::{fracture::Fracture, mesh::Mesh, primitives::Shape},
    snapshot::{
        Instance, Pane, Snapshot,
        pane::{self, Broken, LOOSE_DISTANCE, Shard},
    },
    timeline::SimulationInputs,
};

/// A shard has a reflection of its own once it has turned this many radians.
const LOOSE_ANGLE: f64 = 0.15;

/// A crack opens over this share of the time that the cracks take to cross the pane.
const CRACK_OPENING_SHARE: f64 = 0.15;

/// Seconds before the break over which the pane's own velocity is measured.
const VELOCITY_INTERVAL: f64 = 1e-3;

/// Metres a second that shards can inherit from the pane, which may have jumped to its place at the break.
const MAX_INHERITED_SPEED: f64 = 300.0;

/// Metres along each side of a pane that breaks, which its parent may have scaled to nothing.
const MIN_SIDE: f64 = 1e-3;

pub struct Glass {
    table: GlassTable,
    attachment: Attachment,
    label: Arc<str>,
    /// The unit box that stands for the whole pane as a solid.
    slab: Arc<Mesh>,
    /// Made when the film first reaches the break.
    shattered: OnceLock<Shattered>,
}

struct Shattered {
    event: Arc<Break>,
    stepper: Stepper<Shards>,
}

impl SimulationKind for Glass {
    type Table = GlassTable;

    const KEY: &'static str = "glass";
    const INPUTS: SimulationInputs = SimulationInputs::Solids;
    const IS_SET_PIECE: bool = true;

    fn build(name: &str, table: GlassTable, context: &mut BuildContext<'_>) -> Option<Self> {
        if let Some(shatter) = &table.shatter {
            let half = table.size.at(Now::both(shatter.t.0)) / 2.0;
            if shatter.point.abs().cmpgt(half).any() {
                let message = format!(
                    "the point lies outside the pane, which reaches ±{} and ±{} from its centre",
                    half.x, half.y
                );
                context.problems.error(shatter.place.near("point"), message);
            }
        }
        let attachment = Attachment {
            parent: table.parent.clone(),
            above: table.above.clone(),
        };
        Some(Self {
            table,
            attachment,
            label: name.into(),
            slab: context.assets.shape(Shape::Box, None),
            shattered: OnceLock::new(),
        })
    }
}

impl Glass {
    /// The break, if it has happened by `now`.
    fn broken_by(&self, now: Now) -> Option<&ShatterTable> {
        self.table
            .shatter
            .as_ref()
            .filter(|shatter| now.scene.instant >= shatter.t.0)
    }

    fn whole_pane(&self, world_from_glass: &DAffine3, now: Now) -> Pane {
        let glass = Some(pane::Glass {
            thickness: self.table.thickness.at(now),
            broken: None,
        });
        Pane {
            glass,
            ..pane_at(world_from_glass, self.table.size.at(now), self.table.tint.at(now).0)
        }
    }

    /// `None` until the break.
    fn shattered(&self, entity: usize, now: Now, around: &dyn Surroundings) -> Option<&Shattered> {
        let shatter = self.broken_by(now)?;
        Some(self.shattered.get_or_init(|| {
            let event = Arc::new(self.break_event(entity, shatter, around));
            let stepper = Stepper::new(event.time, Shards::new(event.clone(), around));
            Shattered { event, stepper }
        }))
    }

    fn break_event(&self, entity: usize, shatter: &ShatterTable, around: &dyn Surroundings) -> Break {
        let time = shatter.t.0;
        let now = Now::both(time);
        let pane = self.whole_pane(&around.world_from_entity(entity, time), now);
        // The point is written in the pane's own units, which its parents may scale.
        let impact = shatter.point * pane.size / self.table.size.at(now);
        let size = pane.size.max(DVec2::splat(MIN_SIDE));
        let earlier_position = around.world_from_entity(entity, time - VELOCITY_INTERVAL).translation;
        let pane_velocity = (pane.position - earlier_position) / VELOCITY_INTERVAL;
        Break {
            time,
            position: pane.position,
            rotation: pane.rotation,
            size,
            thickness: self.table.thickness.at(now),
            fracture: Arc::new(Fracture::new(size, impact, shatter.shards as usize, shatter.seed)),
            impact,
            velocity: shatter.velocity,
            carried: pane_velocity.clamp_length_max(MAX_INHERITED_SPEED),
            seed: shatter.seed,
            keep_edge: shatter.keep_edge,
            crack_time: shatter.crack_time,
            friction: shatter.friction,
            restitution: shatter.restitution,
        }
    }

    fn pane(&self, placed: &Placed, now: Now, around: &dyn Surroundings) -> Pane {
        let whole = self.whole_pane(&placed.world_from_entity, now);
        let Some(Shattered { event, stepper }) = self.shattered(placed.entity, now, around) else {
            return whole;
        };
        let time = now.scene.instant;
        let steps = stepper.around(time, around);
        let shards = (0..event.fracture.cells.len())
            .map(|index| shard_at(event, index, &whole, &steps, time))
            .collect();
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
}

/// One cell of the fracture at a time between two steps. Until it comes free, it keeps its seat in the `whole` pane.
fn shard_at(event: &Break, index: usize, whole: &Pane, steps: &Between<Poses>, time: f64) -> Shard {
    let cell = &event.fracture.cells[index];
    let seat = whole.position + whole.rotation * cell.centroid.extend(0.0);
    let freed_at = event.cracks_at(cell);
    // Its cracks are fully open as it comes free, except that none starts to open before the impact.
    let opening_time = (CRACK_OPENING_SHARE * event.crack_time).max(1e-9);
    let opened = ((time - freed_at) / opening_time + 1.0).clamp(0.0, 1.0);
    let cracked = opened.min((time - event.time) / opening_time) as f32;
    let (end_position, end_rotation) = match steps.after[index] {
        Some(pose) if time >= freed_at => pose,
        _ => {
            return Shard {
                position: seat,
                rotation: whole.rotation,
                cracked,
                loose: 0.0,
            };
        }
    };
    // One that comes free between the two steps starts from its seat.
    let (start_time, start_position, start_rotation) = match steps.before[index] {
        Some((position, rotation)) => (steps.times[0], position.as_dvec3(), rotation.as_dquat()),
        None => (freed_at, event.seat(cell, freed_at), event.rotation),
    };
    let share = ((time - start_time) / (steps.times[1] - start_time).max(1e-12)).clamp(0.0, 1.0);
    let position = event.position + start_position.lerp(end_position.as_dvec3(), share);
    let rotation = start_rotation.lerp(end_rotation.as_dquat(), share);
    let tilt = (rotation * DVec3::Z).distance(whole.rotation * DVec3::Z);
    let loose = (position.distance(seat) / LOOSE_DISTANCE + tilt / LOOSE_ANGLE).min(1.0) as f32;
    Shard {
        position,
        rotation,
        cracked,
        loose,
    }
}

fn centre_of_mass(pane: &Pane) -> DVec3 {
    let Some(Broken { fracture, shards }) = pane.broken() else {
        return pane.position;
    };
    let moments = fracture
        .cells
        .iter()
        .zip(shards)
        .map(|(cell, shard)| (shard.position - pane.position) * cell.area);
    pane.position + moments.sum::<DVec3>() / pane.size.element_product()
}

impl Simulation for Glass {
    fn place(&self, _: Option<usize>, now: Now, _: &dyn Surroundings) -> DAffine3 {
        DAffine3::from_rotation_translation(
            rotation_from_degrees(self.table.rotation.at(now)),
            self.table.position.at(now),
        )
    }

    fn draw(&self, placed: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        snapshot.panes.push(self.pane(placed, now, around));
    }

    /// A whole pane has no shards.
    fn report(&self, placed: &Placed, now: Now, around: &dyn Surroundings) -> Value {
        let pane = self.pane(placed, now, around);
        let shards = pane.broken().map_or(&[][..], |broken| &broken.shards);
        let heights = || shards.iter().map(|shard| shard.position.y);
        let shattered = self.shattered(placed.entity, now, around);
        let state = shattered.map(|shattered| shattered.stepper.around(now.scene.instant, around).before);
        json!({
            "count": shards.len(),
            "centroid": centre_of_mass(&pane),
            "lowest": heights().reduce(f64::min),
            "highest": heights().reduce(f64::max),
            "hash": digest::of_data(&state).to_string(),
        })
    }

    fn attachment(&self) -> Option<&Attachment> {
        Some(&self.attachment)
    }

    fn is_visible(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    /// A pane that breaks counts, as it stops being a solid.
    fn moves(&self) -> bool {
        let table = &self.table;
        table.position.varies()
            || table.rotation.varies()
            || table.size.varies()
            || table.visible.varies()
            || table.shatter.is_some()
    }

    /// Other panes' shards can hit it for as long as it is whole.
    fn draw_solids(&self, placed: &Placed, now: Now, _: &dyn Surroundings, snapshot: &mut Snapshot) {
        if self.broken_by(now).is_some() {
            return;
        }
        let pane = self.whole_pane(&placed.world_from_entity, now);
        let pane_from_mesh = DAffine3::from_scale(pane.size.extend(self.table.thickness.at(now)));
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh: self.slab.clone(),
            material: 0,
            world_from_mesh: pane.world_from_pane() * pane_from_mesh,
            deform: None,
            moves: placed.moves,
        });
    }

    fn events(&self) -> Vec<Event<'_>> {
        let Some(shatter) = &self.table.shatter else {
            return Vec::new();
        };
        vec![Event {
            span: shatter.place.near("t"),
            description: "this break",
            scene_time: shatter.t.0,
        }]
    }

    /// Nothing is stepped until the break.
    fn runs_throughout(&self) -> bool {
        false
    }

    fn pane_count(&self) -> usize {
        1
    }

    fn copy_error(&self) -> Option<&'static str> {
        self.table
            .shatter
            .is_some()
            .then_some("glass that shatters; give each pane a table of its own")
    }
}
