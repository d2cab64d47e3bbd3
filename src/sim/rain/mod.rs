//! Rain: particles that fall on a terrain, run off it and gather in pools.

mod droplets;
mod emitter;
mod forces;
mod ground;
mod particle;
mod particle_system;
mod pool_mesh;
mod spatial_hash;
mod table;

use std::sync::Arc;

use emitter::Emitter;
use glam::{DAffine3, DVec3, Vec2, Vec3, Vec3Swizzles};
use particle::Particle;
use particle_system::{ParticleSystem, SplashLog};
use pool_mesh::PooledDrop;
use serde_json::{Value, json};
use table::{RainLook, RainTable};

use super::{
    BuildContext, CheckpointStore, Disturbance, Placed, Simulation, SimulationKind, Surroundings,
    control::{Control, ControlInput, ControlRange},
    frame_cache::FrameCache,
    stepper::Stepper,
    water::RELATIVE_ABSORPTION,
};
use crate::{
    anim::{clock::Now, keys::Keys},
    base::{diagnostic::Diagnostics, digest},
    geometry::mesh::Mesh,
    snapshot::{
        Instance, Snapshot, Visibility,
        material::{Liquid, Material},
        water::Droplets,
    },
    timeline::SimulationInputs,
};

const MAX_PARTICLES: f64 = 2e6;
const MAX_SUBSTEPS: f64 = 64.0;

/// Seconds over which a drop's part in a pool fades, at the end of its life.
const DRYING_TIME: f32 = 1.0;

const POOL_COLOR: Vec3 = Vec3::new(0.035, 0.055, 0.06);
const POOL_WAVELET_SLOPE: f32 = 0.02;

/// The optical depth of one drop's size of liquid, for green light.
const POOL_ABSORPTION: f32 = 0.2;

/// A drop dents a lake by its size over this.
const SIZE_OVER_SPLASH_DEPTH: f64 = 25.0;

/// Drops on a square metre in a second, which cover water with rings.
const DOWNPOUR: f64 = 2.0;

pub struct Rain {
    emitter: Arc<Emitter>,
    label: Arc<str>,
    stepper: Stepper<ParticleSystem>,
    splashes: SplashLog,
    pool_meshes: FrameCache<Option<Arc<Mesh>>>,
}

impl SimulationKind for Rain {
    type Table = RainTable;

    const KEY: &'static str = "rain";
    const INPUTS: SimulationInputs = SimulationInputs::Environment;
    const CONTROLS: &'static [Control] = &[Control {
        key: "rate",
        input: ControlInput::Emit,
        range: ControlRange::UpToPeak { default: 1000.0 },
    }];

    fn build(name: &str, table: RainTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let above = table.above.as_ref().and_then(|name| context.terrain(name));
        let terrain = context.terrain_or_only(table.terrain.as_ref(), &table.place)?;
        let field = context.fields.get(&terrain)?;
        let emitter = Arc::new(Emitter::new(table, terrain, field, above));
        check(&emitter, context.problems);
        let splashes = SplashLog::default();
        let particles = ParticleSystem::new(emitter.clone(), splashes.clone());
        Some(Self {
            stepper: Stepper::new(emitter.table.start.0, particles),
            emitter,
            label: name.into(),
            splashes,
            pool_meshes: FrameCache::default(),
        })
    }
}

fn check(emitter: &Emitter, problems: &mut Diagnostics) {
    let table = &emitter.table;
    if emitter.peak_count() > MAX_PARTICLES {
        let message = format!("`rate` times `lifetime` is over the limit of {MAX_PARTICLES} drops");
        problems.error(table.place.near("rate"), message);
    }
    if table.look == RainLook::Spheres
        && let Some(span) = table.place.key("streak")
    {
        problems.error(span, "`streak` means nothing for spheres");
    }
    if emitter.substeps() > MAX_SUBSTEPS {
        let message = "drops this small would need too short a step; raise `size`, or lower `strength`, `limit` and `terminal_speed`";
        problems.error(table.place.near("size"), message);
    }
}

impl Rain {
    /// Visits each particle of the step after a time, with its position interpolated to that time.
    fn for_each_particle(&self, time: f64, surroundings: &dyn Surroundings, mut visit: impl FnMut(&Particle, Vec3)) {
        let steps = self.stepper.steps_around(time, surroundings);
        if time <= self.emitter.table.start.0 {
            return;
        }
        let fraction = steps.fraction(time) as f32;
        for particle in steps.after.iter() {
            visit(particle, particle.previous_position.lerp(particle.position, fraction));
        }
    }

    fn droplets(&self, now: Now, surroundings: &dyn Surroundings) -> Droplets {
        let table = &self.emitter.table;
        let streak_duration = table.streak.at(now) as f32;
        let mut all = Vec::new();
        self.for_each_particle(now.scene.instant, surroundings, |particle, position| match table.look {
            RainLook::Spheres => all.push(droplets::sphere(particle, position, table)),
            RainLook::Liquid => {
                all.extend(droplets::streak(particle, position, table, streak_duration));
                all.extend(droplets::splash(particle, position, table));
            }
        });
        Droplets {
            origin: self.emitter.origin,
            all,
        }
    }

    /// `None` if nothing has pooled.
    fn pool_mesh(&self, time: f64, surroundings: &dyn Surroundings) -> Option<Arc<Mesh>> {
        let emitter = &self.emitter;
        let lifetime = emitter.table.lifetime as f32;
        let mut drops = Vec::new();
        self.for_each_particle(time, surroundings, |particle, position| {
            let weight = particle.wetness * ((lifetime - particle.age) / DRYING_TIME).min(1.0);
            if weight > 0.0 {
                drops.push(PooledDrop { position, weight });
            }
        });
        let drop_size = emitter.force.rest_distance;
        let triangles = pool_mesh::triangles(&drops, drop_size, |points| emitter.ground(time, surroundings, points));
        (!triangles.indices.is_empty()).then(|| Mesh::transient(triangles).into())
    }

    /// The mesh is costly, so all of a frame's samples share the one for the frame's own time.
    fn draw_pools(&self, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        let time = now.scene.frame;
        let Some(mesh) = self
            .pool_meshes
            .get_or_build(time, || self.pool_mesh(time, surroundings))
        else {
            return;
        };
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh,
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_translation(self.emitter.origin),
            deform: None,
            moves: true,
            visibility: Visibility::default(),
        });
        let absorption = RELATIVE_ABSORPTION * POOL_ABSORPTION / self.emitter.force.rest_distance;
        let liquid = Liquid {
            slope: POOL_WAVELET_SLOPE,
            foam: 0.0,
            far_wave_slope: 0.0,
            rain: self.rainfall(self.emitter.terrain, time) as f32,
            time: now.scene.instant as f32,
        };
        snapshot.materials.push(Material::water(POOL_COLOR, absorption, liquid));
    }

    fn splash_at(&self, position: Vec2) -> Disturbance {
        let size = self.emitter.table.size;
        Disturbance {
            position: self.emitter.origin.xz() + position.as_dvec2(),
            radius: size,
            depth: size / SIZE_OVER_SPLASH_DEPTH,
            is_sustained: false,
        }
    }
}

/// Zero if there are none.
fn centroid(particles: &[Particle]) -> DVec3 {
    if particles.is_empty() {
        return DVec3::ZERO;
    }
    let sum: DVec3 = particles.iter().map(|particle| particle.position.as_dvec3()).sum();
    sum / particles.len() as f64
}

impl Simulation for Rain {
    fn place(&self, _: Option<usize>, now: Now, surroundings: &dyn Surroundings) -> DAffine3 {
        DAffine3::from_translation(self.emitter.position(now, surroundings))
    }

    fn draw(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        snapshot.droplets.push(self.droplets(now, surroundings));
        if self.emitter.table.look == RainLook::Liquid {
            self.draw_pools(now, surroundings, snapshot);
        }
    }

    fn perform(&self, _: &str, rate: &Keys<f64>) {
        self.emitter.set_rate(rate);
    }

    fn set_checkpoint_store(&self, store: Option<CheckpointStore>) {
        self.stepper.set_store(store);
    }

    fn report(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let particles = self.stepper.steps_around(now.scene.instant, surroundings).before;
        let pooled = particles.iter().filter(|particle| particle.wetness > Particle::POOLED);
        let pooled_count = pooled.clone().count();
        let total_speed: f64 = pooled.map(|particle| f64::from(particle.velocity.length())).sum();
        let pool_speed = (pooled_count > 0).then(|| total_speed / pooled_count as f64);
        json!({
            "count": particles.len(),
            "centroid": centroid(&particles) + self.emitter.origin,
            "pooled": pooled_count,
            "pool_speed": pool_speed,
            "hash": digest::of_parts(&[bytemuck::cast_slice(&particles)]).to_string(),
        })
    }

    fn rainfall(&self, terrain: usize, time: f64) -> f64 {
        let table = &self.emitter.table;
        let now = Now::both(time);
        let is_falling = terrain == self.emitter.terrain && time > table.start.0 && table.look == RainLook::Liquid;
        let flux = table.rate.at(now) / (std::f64::consts::PI * table.radius.at(now).powi(2)).max(1.0);
        if is_falling {
            (flux / DOWNPOUR).sqrt().min(1.0)
        } else {
            0.0
        }
    }

    fn disturbances(&self, terrain: usize, start: f64, end: f64, surroundings: &dyn Surroundings) -> Vec<Disturbance> {
        let first_step = self.stepper.step_at(start) + 1;
        let last_step = self.stepper.step_at(end);
        if terrain != self.emitter.terrain || last_step < first_step {
            return Vec::new();
        }
        // Stepping writes to the log, so its lock must not be held meanwhile.
        let lock = || self.splashes.lock().expect("nothing panics under the lock");
        let is_logged = lock().contains_key(&last_step);
        if !is_logged {
            self.stepper.steps_around(end, surroundings);
        }
        let log = lock();
        let positions = log.range(first_step..=last_step).flat_map(|(_, positions)| positions);
        positions.map(|&position| self.splash_at(position)).collect()
    }
}
