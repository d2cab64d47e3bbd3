//! A roller coaster: a train on a spline, with the speed that its energy gives.

mod banking;
mod car_mesh;
mod control_points;
mod parts;
mod table;
mod track;
mod track_mesh;
mod train;

use std::{
    f64::consts::PI,
    sync::{Arc, OnceLock},
};

use car_mesh::{CAR_SPACING, EYE};
pub use control_points::wraps_around;
use glam::{DAffine3, DVec3, Vec4};
use parts::{Part, RAILS, SPINE};
use serde_json::{Value, json};
use table::CoasterTable;
use track::Track;
use train::{Progress, Train};

use super::{
    BuildContext, Placed, Simulation, SimulationKind, Surroundings,
    stepper::{StepPair, Stepper},
};
use crate::{
    anim::clock::Now,
    base::{diagnostic::Diagnostics, digest},
    import::model::NamedMaterial,
    load::material_override::{MaterialOverride, MaterialOverrides},
    snapshot::{Instance, Snapshot, Visibility},
    timeline::{Exclusion, SimulationInputs},
};

/// In gauges.
const MAX_LENGTH: f64 = 20_000.0;

pub struct Coaster {
    table: CoasterTable,
    label: Arc<str>,
    terrain: Option<usize>,
    track: Arc<Track>,
    /// The table's `material`, for the rails and the spine.
    track_override: Option<MaterialOverride>,
    overrides: MaterialOverrides,
    car_parts: Vec<Part>,
    /// This and `stepper` are made on first use, as they need the surroundings.
    track_parts: OnceLock<Vec<Part>>,
    stepper: OnceLock<Stepper<Train>>,
}

impl SimulationKind for Coaster {
    type Table = CoasterTable;

    const KEY: &'static str = "coaster";
    const INPUTS: SimulationInputs = SimulationInputs::Environment;
    const EXCLUSIONS: &'static [Exclusion] = &[
        Exclusion::new("track", &["points"]),
        Exclusion::new("points", &["track"]),
    ];

    fn build(name: &str, mut table: CoasterTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let terrain = table.terrain.as_ref().and_then(|name| context.terrain(name));
        let BuildContext { assets, problems, .. } = context;
        let track_material = table.material.take();
        let track_override = track_material.map(|material| MaterialOverride::new(material, assets, problems));
        let overrides = MaterialOverrides::new(&mut table.materials, &parts::materials(), assets, problems);
        let points = read_points(&table, context)?;
        let track = build_track(&table, &points, context.problems)?;
        Some(Self {
            table,
            label: name.into(),
            terrain,
            car_parts: car_mesh::parts(track.gauge),
            track: track.into(),
            track_override,
            overrides,
            track_parts: OnceLock::new(),
            stepper: OnceLock::new(),
        })
    }
}

fn read_points(table: &CoasterTable, context: &mut BuildContext<'_>) -> Option<Arc<Vec<DVec3>>> {
    if let Some(file) = &table.track {
        return context.assets.track(file, context.problems);
    }
    if table.place.lacks(&["track", "points"]) {
        let message = "a coaster needs a `track` or `points`";
        context.problems.error(&table.place.span, message);
        return None;
    }
    if table.points.is_empty() && context.problems.has_errors() {
        // The key is there, and most likely could not be read. That needs no second error.
        return None;
    }
    Some(Arc::new(table.points.clone()))
}

fn build_track(table: &CoasterTable, points: &[DVec3], problems: &mut Diagnostics) -> Option<Track> {
    let span = table.place.key("track").unwrap_or(table.place.near("points"));
    let spline = match control_points::spline(table, points) {
        Ok(spline) => spline,
        Err(message) => {
            problems.error(span, message);
            return None;
        }
    };
    let length = spline.length();
    // From a toy's to a real ride's, as `CoasterTable::gauge` says.
    let default_gauge = (length / 300.0).clamp(0.08, 1.1);
    let gauge = table.gauge.unwrap_or(default_gauge);
    if length > MAX_LENGTH * gauge {
        let message = format!("the track is {length:.0} m long, and the limit is {MAX_LENGTH} times its `gauge`");
        problems.error(span, message);
        return None;
    }
    Some(Track::new(spline, gauge, table.banking, table.crest_speed))
}

impl Coaster {
    /// `None` while the train waits at the start.
    fn steps_around(&self, time: f64, surroundings: &dyn Surroundings) -> Option<StepPair<Progress>> {
        let table = &self.table;
        let start = table.start.0;
        if time < start {
            return None;
        }
        let stepper = self.stepper.get_or_init(|| {
            let gravity = surroundings.gravity(start);
            let train = Train::new(self.track.clone(), table.friction, table.crest_speed, gravity);
            Stepper::new(start, train)
        });
        Some(stepper.steps_around(time, surroundings))
    }

    fn progress_at(&self, time: f64, surroundings: &dyn Surroundings) -> Progress {
        match self.steps_around(time, surroundings) {
            Some(steps) => steps.before.lerp(*steps.after, steps.fraction(time)),
            None => Progress::default(),
        }
    }

    fn world_from_track(&self) -> DAffine3 {
        DAffine3::from_translation(self.table.position)
    }

    fn build_track_parts(&self, surroundings: &dyn Surroundings) -> Vec<Part> {
        let track = &self.track;
        let origin = self.table.position;
        let Some(terrain) = self.terrain else {
            // The world's y = 0, or a gauge below a track that goes lower.
            let floor = (track.lowest_height() - track.gauge).min(-origin.y);
            return track_mesh::parts(track, self.table.cars, |_| Some(floor));
        };
        let field = surroundings.terrain(terrain, 0.0);
        track_mesh::parts(track, self.table.cars, |point| {
            let in_world = origin + point;
            field.covers(in_world).then(|| field.surface(in_world) - origin.y)
        })
    }

    fn draw_materials(&self, now: Now, snapshot: &mut Snapshot) {
        for (index, NamedMaterial { name, mut material }) in parts::materials().into_iter().enumerate() {
            if let Some(track_override) = &self.track_override
                && matches!(index, RAILS | SPINE)
            {
                if track_override.table.texture.is_some() {
                    // The built-in colour would tint the texture.
                    material.color = Vec4::ONE;
                }
                material = track_override.apply(material, now);
            }
            snapshot.materials.push(self.overrides.apply(&name, material, now));
        }
    }
}

impl Simulation for Coaster {
    fn nodes(&self) -> &'static [&'static str] {
        &["car", "seat"]
    }

    fn place(&self, node: Option<usize>, now: Now, surroundings: &dyn Surroundings) -> DAffine3 {
        let Some(node) = node else {
            return self.world_from_track();
        };
        let progress = self.progress_at(now.scene.instant, surroundings);
        let world_from_car = self.world_from_track() * self.track.frame(progress.distance);
        if self.nodes()[node] == "car" {
            return world_from_car;
        }
        // Turned round, as a camera looks along its -Z.
        let car_from_seat = DAffine3::from_translation(EYE * self.track.gauge) * DAffine3::from_rotation_y(PI);
        world_from_car * car_from_seat
    }

    fn draw(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        let progress = self.progress_at(now.scene.instant, surroundings);
        let first_material = snapshot.materials.len();
        self.draw_materials(now, snapshot);
        let mut draw_parts = |parts: &[Part], track_from_parent: DAffine3, moves: bool| {
            for part in parts {
                snapshot.instances.push(Instance {
                    label: self.label.clone(),
                    mesh: part.mesh.clone(),
                    material: first_material + part.material,
                    world_from_mesh: self.world_from_track() * track_from_parent * part.parent_from_mesh,
                    deform: None,
                    moves,
                    visibility: Visibility::default(),
                });
            }
        };
        let track_parts = self.track_parts.get_or_init(|| self.build_track_parts(surroundings));
        draw_parts(track_parts, DAffine3::IDENTITY, false);
        for car in 0..self.table.cars {
            let distance = progress.distance - f64::from(car) * CAR_SPACING * self.track.gauge;
            draw_parts(&self.car_parts, self.track.frame(distance), true);
        }
    }

    fn report(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let time = now.scene.instant;
        let Progress { distance, speed } = self.progress_at(time, surroundings);
        let steps = self.steps_around(time, surroundings);
        let last_step = steps.map_or(Progress::default(), |steps| *steps.before);
        let spline = &self.track.spline;
        json!({
            "length": spline.length(),
            "distance": spline.within(distance),
            "laps": if spline.is_closed { (distance / spline.length()).floor() } else { 0.0 },
            "speed": speed,
            "hash": digest::of_data(&last_step).to_string(),
        })
    }

    fn draw_solids(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        self.draw(placed, now, surroundings, snapshot);
    }
}
