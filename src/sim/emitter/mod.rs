//! Dust, smoke, sparks and snow. No particle touches another, so nothing is stepped.

mod flight;
mod style;
mod table;

use std::sync::Arc;

use flight::{Flight, Setting, Source};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use serde_json::{Value, json};
use style::Style;
use table::{EmitterTable, Look};

use super::{Attachment, BuildContext, Placed, Simulation, SimulationKind, Surroundings, frame_cache::FrameCache};
use crate::{
    anim::{clock::Now, integral::Integral, transform::rotation_of},
    snapshot::{
        HeightField, Snapshot,
        particles::{Particle, ParticleSet, Particles},
    },
    timeline::{Exclusion, SimulationInputs},
};

/// Seconds of its flight that a spark shows at least, even with no motion blur, as the eye sees it.
const SPARK_STREAK: f32 = 0.012;

const MAX_PARTICLES: f64 = 2e6;

/// The emitter is placed so many times a second, but no more often than the second in a lifetime.
const SOURCE_RATE: f64 = 60.0;
const MAX_SOURCES: f64 = 1200.0;

/// Seconds over which a particle's velocity is measured.
const VELOCITY_INTERVAL: f64 = 0.004;

/// The share of its height that a spark keeps when it comes off the ground.
const SPARK_BOUNCE: f64 = 0.15;

pub struct Emitter {
    table: EmitterTable,
    style: Style,
    attachment: Attachment,
    /// The terrain that it raises particles from.
    ground: Option<usize>,
    emitted: Integral,
    frames: FrameCache<Arc<ParticleSet>>,
}

/// The particles that leave between two placings of the emitter.
struct Burst {
    times: [f64; 2],
    sources: [Source; 2],
}

impl SimulationKind for Emitter {
    type Table = EmitterTable;

    const KEY: &'static str = "emitter";
    const INPUTS: SimulationInputs = SimulationInputs::Everything;
    const EXCLUSIONS: &'static [Exclusion] = &[
        Exclusion::new("geo", &["position", "parent"]),
        Exclusion::new("position", &["geo"]),
        Exclusion::new("parent", &["geo"]),
    ];

    fn build(_: &str, table: EmitterTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let place = &table.place;
        let style = Style::new(&table);
        place.require(&["reach"], &["on"], context.problems);
        if let Some(span) = place.key("brightness").filter(|_| table.look != Look::Sparks) {
            context
                .problems
                .error(span, "`brightness` means nothing but for sparks");
        }
        if style::peak_rate(&table) * style.lifetime > MAX_PARTICLES {
            let message = format!("`rate` times `lifetime` is over the limit of {MAX_PARTICLES} particles");
            context.problems.error(place.near("rate"), message);
        }
        let ground = match &table.on {
            Some(name) => Some(context.terrain(name)?),
            None => None,
        };
        Some(Self {
            attachment: Attachment {
                parent: table.parent.clone(),
                above: table.above.clone(),
                geo: table.geo.clone(),
            },
            emitted: Integral::new(table.rate.clone()),
            frames: FrameCache::default(),
            table,
            style,
            ground,
        })
    }
}

impl Emitter {
    fn source(&self, entity: usize, time: f64, surroundings: &dyn Surroundings) -> Source {
        let placed = surroundings.world_from_entity(entity, time);
        let rotation = rotation_of(&placed);
        let wind = surroundings.wind(time);
        let mut source = Source {
            world_from_emitter: DAffine3::from_rotation_translation(rotation, placed.translation),
            strength: 1.0,
            wind: DVec3::new(wind.x, 0.0, wind.y),
        };
        if let Some(terrain) = self.ground {
            let field = surroundings.terrain(terrain, time);
            let foot = placed.translation.with_y(field.surface(placed.translation));
            let is_dry = field.covers(foot)
                && surroundings
                    .liquid_level(terrain, time)
                    .is_none_or(|level| level < foot.y);
            let nearness = 1.0
                - ((placed.translation.y - foot.y) / self.table.reach)
                    .clamp(0.0, 1.0)
                    .powi(2);
            source.strength = if is_dry { nearness } else { 0.0 };
            source.world_from_emitter = DAffine3::from_mat3_translation(DMat3::IDENTITY, foot);
        }
        source
    }

    fn bursts(&self, entity: usize, time: f64, surroundings: &dyn Surroundings) -> Vec<Burst> {
        let start = self.table.start.0;
        let rate = SOURCE_RATE.min(MAX_SOURCES / self.style.lifetime);
        let first = ((time - self.style.lifetime - start) * rate).floor().max(0.0) as i64;
        let last = ((time - start) * rate).ceil() as i64;
        let times: Vec<f64> = (first..=last).map(|index| start + index as f64 / rate).collect();
        let sources: Vec<Source> = times
            .iter()
            .map(|&time| self.source(entity, time, surroundings))
            .collect();
        let burst = |index: usize| Burst {
            times: [times[index - 1], times[index]],
            sources: [sources[index - 1], sources[index]],
        };
        (1..times.len()).map(burst).collect()
    }

    fn particles(&self, entity: usize, time: f64, surroundings: &dyn Surroundings) -> Arc<ParticleSet> {
        self.frames.get_or_build(time, || {
            let origin = surroundings.world_from_entity(entity, time).translation;
            let terrains = surroundings.terrains(time);
            let setting = Setting {
                style: &self.style,
                seed: self.table.seed,
                size: self.table.size,
                is_on_ground: self.ground.is_some(),
                gravity: surroundings.gravity(time),
            };
            let in_flight = |burst: &Burst| {
                let flights = self.flights(burst, &setting).into_iter();
                let particle =
                    |(flight, birth): (Flight, f64)| self.particle(&flight, &setting, time - birth, origin, &terrains);
                flights.filter_map(particle).collect::<Vec<_>>()
            };
            let bursts = self.bursts(entity, time, surroundings);
            let all = bursts.par_iter().flat_map_iter(in_flight).collect();
            Arc::new(ParticleSet::new(origin, all, self.style.is_soft))
        })
    }

    /// Each with the time of its birth.
    fn flights(&self, burst: &Burst, setting: &Setting<'_>) -> Vec<(Flight, f64)> {
        let [start, end] = burst.times;
        let [from, to] = burst.sources;
        let [first, last] = burst.times.map(|time| self.emitted.until(time));
        let travel = to.world_from_emitter.translation - from.world_from_emitter.translation;
        let moving = travel / (end - start);
        let by_speed = self
            .table
            .full_speed
            .map_or(1.0, |full| (moving.length() / full).min(1.0));
        let flight = |number: i64| {
            let share = (number as f64 - first) / (last - first);
            let mut source = from;
            source.world_from_emitter.translation += travel * share;
            source.strength = (from.strength + (to.strength - from.strength) * share) * by_speed;
            let birth = start + (end - start) * share;
            Some((Flight::new(setting, number, birth, &source, moving)?, birth))
        };
        (first.ceil() as i64..last.ceil() as i64).filter_map(flight).collect()
    }

    fn particle(
        &self,
        flight: &Flight,
        setting: &Setting<'_>,
        age: f64,
        origin: DVec3,
        terrains: &[HeightField],
    ) -> Option<Particle> {
        if age <= 0.0 || age >= flight.lifetime {
            return None;
        }
        let particle = flight.appearance(&self.style, age);
        let mut position = flight.position(setting, age);
        let mut velocity = (flight.position(setting, age + VELOCITY_INTERVAL) - position) / VELOCITY_INTERVAL;
        let heights = terrains.iter().filter(|field| field.covers(position));
        let ground = heights.map(|field| field.surface(position)).fold(f64::MIN, f64::max);
        let sunk = ground - position.y;
        match self.table.look {
            Look::Dust | Look::Smoke => position.y = position.y.max(ground + f64::from(particle.radius) * 0.3),
            Look::Snow if sunk > 0.0 => return None,
            Look::Sparks if sunk > 0.0 => {
                position.y = ground + sunk * SPARK_BOUNCE;
                velocity.y *= -SPARK_BOUNCE;
            }
            Look::Snow | Look::Sparks => {}
        }
        Some(Particle {
            position: (position - origin).as_vec3(),
            velocity: velocity.as_vec3(),
            ..particle
        })
    }
}

impl Simulation for Emitter {
    fn place(&self, _: Option<usize>, now: Now, _: &dyn Surroundings) -> DAffine3 {
        DAffine3::from_translation(self.table.position.at(now))
    }

    /// Its particles are found for the frame's own time, and go straight on within the shutter.
    fn draw(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        let set = self.particles(placed.entity, now.scene.frame, surroundings);
        if !set.all.is_empty() {
            snapshot.particles.push(Particles {
                set,
                world_from_set: DAffine3::IDENTITY,
                elapsed: (now.scene.instant - now.scene.frame) as f32,
                streak: SPARK_STREAK,
                brightness: glam::Vec3::ONE,
            });
        }
    }

    fn report(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let set = self.particles(placed.entity, now.scene.frame, surroundings);
        let sum: DVec3 = set.all.iter().map(|particle| particle.position.as_dvec3()).sum();
        json!({
            "count": set.all.len(),
            "centroid": set.origin + sum / set.all.len().max(1) as f64,
            "hash": set.digest.to_string(),
        })
    }

    fn attachment(&self) -> Option<&Attachment> {
        Some(&self.attachment)
    }

    fn is_visible(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    fn stepped_from(&self) -> Option<f64> {
        None
    }

    fn copy_error(&self) -> Option<&'static str> {
        Some("an emitter; give each a table of its own")
    }
}
