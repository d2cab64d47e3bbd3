//! A pane of glass, whole or in shards.

mod impact;
mod interpolation;
mod shards;
mod stabilizer;
mod table;

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec2, DVec3};
use impact::Impact;
use interpolation::shard_at;
use serde_json::{Value, json};
use shards::Shards;
use table::{GlassTable, ShatterTable};

use super::{
    Attachment, BuildContext, Event, Placed, Simulation, SimulationKind, Surroundings, pane::pane_at, stepper::Stepper,
};
use crate::{
    anim::{clock::Now, transform::rotation_from_degrees},
    base::digest,
    geometry::{fracture::Fracture, mesh::Mesh, primitives::Shape},
    snapshot::{
        Instance, Pane, Snapshot, Visibility,
        pane::{self, Broken},
    },
    timeline::SimulationInputs,
};

/// Seconds before the break over which the pane's own velocity is measured.
const VELOCITY_INTERVAL: f64 = 1e-3;

/// The most metres a second that shards inherit from the pane, as it may have jumped to its place at the break.
const MAX_INHERITED_SPEED: f64 = 300.0;

/// The least metres along each side of a pane that breaks, as its parent may have scaled it to nothing.
const MIN_SIDE: f64 = 1e-3;

pub struct Glass {
    table: GlassTable,
    attachment: Attachment,
    label: Arc<str>,
    /// Scaled, it stands for the whole pane as a solid.
    unit_box: Arc<Mesh>,
    /// Made when the film first reaches the break.
    shattered: OnceLock<Shattered>,
}

struct Shattered {
    impact: Arc<Impact>,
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
            geo: table.geo.clone(),
        };
        Some(Self {
            table,
            attachment,
            label: name.into(),
            unit_box: context.assets.shape(Shape::Box, None),
            shattered: OnceLock::new(),
        })
    }
}

impl Glass {
    /// The break, if it has happened by `now`.
    fn broken_by(&self, now: Now) -> Option<&ShatterTable> {
        let shatter = self.table.shatter.as_ref()?;
        (now.scene.instant >= shatter.t.0).then_some(shatter)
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
    fn shattered(&self, entity: usize, now: Now, surroundings: &dyn Surroundings) -> Option<&Shattered> {
        let shatter = self.broken_by(now)?;
        Some(self.shattered.get_or_init(|| {
            let impact = Arc::new(self.impact(entity, shatter, surroundings));
            let stepper = Stepper::new(impact.time, Shards::new(impact.clone(), surroundings));
            Shattered { impact, stepper }
        }))
    }

    fn impact(&self, entity: usize, shatter: &ShatterTable, surroundings: &dyn Surroundings) -> Impact {
        let time = shatter.t.0;
        let now = Now::both(time);
        let pane = self.whole_pane(&surroundings.world_from_entity(entity, time), now);
        // The point is written in the pane's own units, which its parents may scale.
        let point = shatter.point * pane.size / self.table.size.at(now);
        let size = pane.size.max(DVec2::splat(MIN_SIDE));
        let earlier_position = surroundings
            .world_from_entity(entity, time - VELOCITY_INTERVAL)
            .translation;
        let pane_velocity = (pane.position - earlier_position) / VELOCITY_INTERVAL;
        Impact {
            time,
            position: pane.position,
            rotation: pane.rotation,
            size,
            thickness: self.table.thickness.at(now),
            fracture: Arc::new(Fracture::new(size, point, shatter.shards as usize, shatter.seed)),
            point,
            velocity: shatter.velocity,
            pane_velocity: pane_velocity.clamp_length_max(MAX_INHERITED_SPEED),
            seed: shatter.seed,
            keep_edge: shatter.keep_edge,
            piles: shatter.pile,
            crack_time: shatter.crack_time,
            friction: shatter.friction,
            restitution: shatter.restitution,
        }
    }

    fn pane(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings) -> Pane {
        let whole = self.whole_pane(&placed.world_from_entity, now);
        let Some(Shattered { impact, stepper }) = self.shattered(placed.entity, now, surroundings) else {
            return whole;
        };
        let time = now.scene.instant;
        let steps = stepper.steps_around(time, surroundings);
        let shards = (0..impact.fracture.cells.len())
            .map(|index| shard_at(impact, index, &whole, &steps, time))
            .collect();
        let broken = Some(Broken {
            fracture: impact.fracture.clone(),
            shards,
        });
        Pane {
            size: impact.size,
            glass: Some(pane::Glass {
                thickness: impact.thickness,
                broken,
            }),
            ..whole
        }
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

    fn draw(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        snapshot.panes.push(self.pane(placed, now, surroundings));
    }

    /// A whole pane has no shards.
    fn report(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let pane = self.pane(placed, now, surroundings);
        let shards = pane.broken().map_or(&[][..], |broken| &broken.shards);
        let heights = || shards.iter().map(|shard| shard.position.y);
        let shattered = self.shattered(placed.entity, now, surroundings);
        let state = shattered.map(|shattered| shattered.stepper.steps_around(now.scene.instant, surroundings).before);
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
            mesh: self.unit_box.clone(),
            material: 0,
            world_from_mesh: pane.world_from_pane() * pane_from_mesh,
            deform: None,
            moves: placed.moves,
            visibility: Visibility::default(),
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
    fn stepped_from(&self) -> Option<f64> {
        Some(self.table.shatter.as_ref()?.t.0)
    }

    fn pane_count(&self) -> usize {
        1
    }

    fn copy_error(&self) -> Option<&'static str> {
        let shatters = self.table.shatter.is_some();
        shatters.then_some("glass that shatters; give each pane a table of its own")
    }
}
