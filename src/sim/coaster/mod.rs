//! A roller coaster: a train on a spline, with the speed that its energy gives.

mod meshes;
mod table;
mod track;
mod train;

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use meshes::{CAR_PITCH, EYE, Piece, RAILS, SPINE};
use serde_json::{Value, json};
use table::{CoasterTable, UpAxis};
use track::Track;
use train::{Progress, Train};

use super::{BuildContext, Placed, Simulation, SimulationKind, Surroundings, stepper::Stepper};
use crate::{
    anim::clock::Now,
    base::digest,
    geometry::spline::{Spline, SplineKind},
    import::{model::NamedMaterial, track::MAX_POINTS},
    load::material_override::{MaterialOverride, MaterialOverrides},
    snapshot::{Instance, Snapshot},
    timeline::{Exclusion, SimulationInputs},
};

/// In gauges.
const LONGEST: f64 = 20_000.0;
/// The track is banked for the Earth's gravity. Another changes only the small part that `crest_speed` plays.
const USUAL_GRAVITY: f64 = 9.81;

pub struct Coaster {
    table: CoasterTable,
    label: Arc<str>,
    terrain: Option<usize>,
    track: Arc<Track>,
    style: Option<MaterialOverride>,
    styles: MaterialOverrides,
    car: Vec<Piece>,
    structure: OnceLock<Vec<Piece>>,
    stepper: OnceLock<Stepper<Train>>,
}

/// Files close a track by repeating its first three points.
pub fn wraps_around(points: &[DVec3]) -> bool {
    points.len() > 5
        && points
            .iter()
            .zip(&points[points.len() - 3..])
            .all(|(first, last)| first.abs_diff_eq(*last, 1e-6))
}

fn spline(table: &CoasterTable, points: &[DVec3]) -> Result<Spline, String> {
    let is_closed = table.closed.unwrap_or(wraps_around(points));
    let repeated = match is_closed {
        true if wraps_around(points) => 3,
        true => usize::from(points.len() > 1 && points.first() == points.last()),
        false => 0,
    };
    let placed = |point: &DVec3| {
        table.scale
            * if table.up == UpAxis::Z {
                DVec3::new(point.x, point.z, -point.y)
            } else {
                *point
            }
    };
    let mut points: Vec<DVec3> = points[..points.len() - repeated].iter().map(placed).collect();
    if is_closed && repeated < 3 && table.spline != SplineKind::Natural && !points.is_empty() {
        // A span starts at its second point, and the ride should start at the first that was written.
        points.rotate_right(1);
    }
    if points.len() > MAX_POINTS {
        return Err(format!("the limit is {MAX_POINTS} points"));
    }
    let least = if is_closed {
        3
    } else if table.spline == SplineKind::Natural {
        2
    } else {
        4
    };
    Spline::uniform(table.spline, &points, is_closed).ok_or_else(|| {
        format!(
            "this track needs at least {least} points, not all at one place, and has {}",
            points.len()
        )
    })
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
        let terrain = table
            .terrain
            .as_ref()
            .and_then(|name| context.terrain(Some(name), &table.place));
        let BuildContext { assets, problems, .. } = context;
        let style = table
            .material
            .take()
            .map(|material| MaterialOverride::new(material, assets, problems));
        let styles = MaterialOverrides::new(&mut table.materials, &meshes::materials(), assets, problems);
        let points = match &table.track {
            Some(file) => assets.track(file, problems)?,
            None if table.place.lacks(&["track", "points"]) => {
                problems.error(&table.place.span, "a coaster needs a `track` or `points`");
                return None;
            }
            None if table.points.is_empty() && problems.has_errors() => return None,
            None => Arc::new(table.points.clone()),
        };
        let span = table.place.key("track").unwrap_or(table.place.near("points"));
        let spline = spline(&table, &points)
            .map_err(|message| problems.error(span, message))
            .ok()?;
        let gauge = table.gauge.unwrap_or((spline.length() / 300.0).clamp(0.08, 1.1));
        if spline.length() > LONGEST * gauge {
            problems.error(
                span,
                format!(
                    "the track is {:.0} m long, and the limit is {LONGEST} times its `gauge`",
                    spline.length()
                ),
            );
            return None;
        }
        let top = spline.top() + table.crest_speed.powi(2) / (2.0 * USUAL_GRAVITY);
        let track = Arc::new(Track::new(spline, gauge, table.banking, |height| 2.0 * (top - height)));
        let (structure, stepper) = Default::default();
        Some(Self {
            table,
            label: name.into(),
            terrain,
            track,
            style,
            styles,
            car: meshes::car(gauge),
            structure,
            stepper,
        })
    }
}

impl Coaster {
    /// At a time, and at the step before it.
    fn progress(&self, time: f64, around: &dyn Surroundings) -> [Progress; 2] {
        let (spline, start) = (&self.track.spline, self.table.start.0);
        if time < start {
            return [Progress {
                distance: 0.0,
                speed: 0.0,
            }; 2];
        }
        let stepper = self.stepper.get_or_init(|| {
            let squared =
                self.table.crest_speed.powi(2) + 2.0 * around.gravity(start) * (spline.top() - spline.at(0.0).0.y);
            let progress = Progress {
                distance: 0.0,
                speed: squared.max(0.0).sqrt(),
            };
            Stepper::new(
                start,
                Train {
                    track: self.track.clone(),
                    friction: self.table.friction,
                    progress,
                    has_arrived: false,
                },
            )
        });
        let steps = stepper.around(time, around);
        let between = |read: fn(&Progress) -> f64| {
            read(&steps.before) + (read(&steps.after) - read(&steps.before)) * steps.share(time)
        };
        [
            Progress {
                distance: between(|each| each.distance),
                speed: between(|each| each.speed),
            },
            *steps.before,
        ]
    }

    fn world_from_track(&self) -> DAffine3 {
        DAffine3::from_translation(self.table.position)
    }

    fn structure(&self, around: &dyn Surroundings) -> &[Piece] {
        self.structure.get_or_init(|| {
            let (Track { spline, gauge, .. }, origin) = (&*self.track, self.table.position);
            let heights = (0..=2000).map(|step| spline.at(spline.length() * f64::from(step) / 2000.0).0.y);
            let floor = (heights.fold(f64::MAX, f64::min) - *gauge).min(-origin.y);
            let field = self.terrain.map(|terrain| around.terrain(terrain, 0.0));
            meshes::structure(&self.track, self.table.cars, |point| match &field {
                Some(field) => field
                    .covers(origin + point)
                    .then(|| field.surface(origin + point) - origin.y),
                None => Some(floor),
            })
        })
    }
}

impl Simulation for Coaster {
    fn nodes(&self) -> &'static [&'static str] {
        &["car", "seat"]
    }

    fn place(&self, node: Option<usize>, now: Now, around: &dyn Surroundings) -> DAffine3 {
        let Some(node) = node else {
            return self.world_from_track();
        };
        let car = self.world_from_track() * self.track.frame(self.progress(now.scene.instant, around)[0].distance);
        let seat = DAffine3::from_translation(EYE * self.track.gauge) * DAffine3::from_rotation_y(std::f64::consts::PI);
        if node == 0 { car } else { car * seat }
    }

    fn draw(&self, _: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        let (first_material, distance) = (
            snapshot.materials.len(),
            self.progress(now.scene.instant, around)[0].distance,
        );
        for (index, NamedMaterial { name, mut material }) in meshes::materials().into_iter().enumerate() {
            if let Some(style) = self.style.as_ref().filter(|_| [RAILS, SPINE].contains(&index)) {
                material.color = if style.texture.is_some() {
                    glam::Vec4::ONE
                } else {
                    material.color
                };
                material = style.apply(material, now);
            }
            snapshot.materials.push(self.styles.apply(&name, material, now));
        }
        let mut add = |pieces: &[Piece], frame: DAffine3, moves: bool| {
            snapshot.instances.extend(pieces.iter().map(
                |Piece {
                     mesh,
                     material,
                     placing,
                 }| Instance {
                    label: self.label.clone(),
                    mesh: mesh.clone(),
                    material: first_material + material,
                    world_from_mesh: self.world_from_track() * frame * *placing,
                    deform: None,
                    moves,
                },
            ));
        };
        add(self.structure(around), DAffine3::IDENTITY, false);
        for car in 0..self.table.cars {
            add(
                &self.car,
                self.track
                    .frame(distance - f64::from(car) * CAR_PITCH * self.track.gauge),
                true,
            );
        }
    }

    fn report(&self, _: &Placed, now: Now, around: &dyn Surroundings) -> Value {
        let [Progress { distance, speed }, state] = self.progress(now.scene.instant, around);
        let spline = &self.track.spline;
        json!({
            "length": spline.length(),
            "distance": spline.within(distance),
            "laps": if spline.is_closed { (distance / spline.length()).floor() } else { 0.0 },
            "speed": speed,
            "hash": digest::of_data(&state).to_string(),
        })
    }

    fn draw_solids(&self, placed: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        self.draw(placed, now, around, snapshot);
    }
}
