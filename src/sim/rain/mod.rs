//! Rain: particles that fall on a terrain, run off it and gather in pools.

mod bed;
mod forces;
mod skin;
mod storm;
mod table;

use std::sync::Arc;

use bed::Bed;
use forces::{Law, Particle};
use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};
use serde_json::{Value, json};
use storm::{Cloud, Storm};
use table::{RainLook, RainTable};

use super::{
    BuildContext, Disturbance, Placed, Simulation, SimulationKind, Surroundings,
    control::{Control, ControlInput, ControlRange},
    per_frame::PerFrame,
    stepper::{SimulationState, Stepper},
    water::ABSORPTION,
};
use crate::{
    anim::{clock::Now, integral::Integral, keys::Keys},
    base::digest,
    geometry::mesh::Mesh,
    snapshot::{
        Instance, Snapshot,
        material::{Liquid, Material},
        water::{Droplet, Droplets},
    },
    timeline::SimulationInputs,
};

const MOST_PARTICLES: f64 = 2e6;
const MOST_PARTS_A_STEP: f64 = 64.0;
/// Seconds over which a drop's share of a pool fades at the end of its life.
const DRYING: f32 = 1.0;

pub struct Rain {
    cloud: Arc<Cloud>,
    label: Arc<str>,
    stepper: Stepper<Storm>,
    skins: PerFrame<Option<Arc<Mesh>>>,
}

/// The most drops that are alive at once, found at the ends of the keys' stretches and all through them.
fn busiest(table: &RainTable, fallen: &Integral) -> f64 {
    let (keys, life) = (table.rate.keys(), table.lifetime);
    let (first, span) = (
        (keys[0].time - life).max(table.start.0),
        keys[keys.len() - 1].time - keys[0].time + 2.0 * life,
    );
    let starts = (0..=1000)
        .map(|step| first + span * f64::from(step) / 1000.0)
        .chain(keys.iter().map(|key| key.time));
    starts
        .map(|start| start.max(table.start.0))
        .map(|start| fallen.until(start + life) - fallen.until(start))
        .fold(0.0, f64::max)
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
        let above = table
            .above
            .as_ref()
            .and_then(|name| context.terrain(Some(name), &table.place));
        let terrain = context.terrain(table.terrain.as_ref(), &table.place)?;
        let (field, fallen) = (context.fields.get(&terrain)?, Integral::new(table.rate.clone()));
        if busiest(&table, &fallen) > MOST_PARTICLES {
            context.problems.error(
                table.place.near("rate"),
                format!("`rate` times `lifetime` is over the limit of {MOST_PARTICLES} drops"),
            );
        }
        if let Some(span) = table.place.key("streak").filter(|_| table.look == RainLook::Spheres) {
            context.problems.error(span, "`streak` means nothing for spheres");
        }
        let start = table.position.at(Now::both(table.start.0));
        let RainTable {
            size,
            strength,
            limit,
            viscosity,
            ..
        } = table;
        let cloud = Arc::new(Cloud {
            terrain,
            above,
            law: Law {
                size: size as f32,
                strength: strength as f32,
                limit: limit as f32,
                viscosity: viscosity as f32,
            },
            fallen: fallen.into(),
            bed: Bed::new(
                size,
                table.radius.keys().iter().map(|key| key.value).fold(0.0, f64::max),
            ),
            origin: start.with_y(field.surface(start)),
            anchor: (start - field.position).xz(),
            splashes: Default::default(),
            table,
        });
        if cloud.parts_a_step() > MOST_PARTS_A_STEP {
            let message = "drops this small would need too short a step; raise `size`, or lower `strength`, `limit` and `terminal_speed`";
            context.problems.error(cloud.table.place.near("size"), message);
        }
        let stepper = Stepper::new(cloud.table.start.0, Storm::new(cloud.clone()));
        Some(Self {
            cloud,
            label: name.into(),
            stepper,
            skins: PerFrame::default(),
        })
    }
}

impl Rain {
    /// Each particle of the step after a time, with where it is at that time.
    fn visit(&self, time: f64, around: &dyn Surroundings, mut visit: impl FnMut(&Particle, Vec3)) {
        let steps = self.stepper.around(time, around);
        let share = steps.share(time) as f32;
        steps
            .after
            .iter()
            .filter(|_| time > self.cloud.table.start.0)
            .for_each(|particle| visit(particle, particle.before.lerp(particle.position, share)));
    }

    fn skin(&self, time: f64, around: &dyn Surroundings) -> Option<Arc<Mesh>> {
        let (cloud, mut drops) = (&self.cloud, Vec::new());
        self.visit(time, around, |particle, position| {
            let share = particle.wetness * ((cloud.table.lifetime as f32 - particle.age) / DRYING).min(1.0);
            drops.extend((share > 0.0).then_some((position, share)));
        });
        let triangles = skin::skin(&drops, cloud.law.size, |points| cloud.floor(time, around, points));
        (!triangles.indices.is_empty()).then(|| Mesh::transient(triangles).into())
    }
}

/// From blue at rest, through white, to red at the terminal speed.
fn color_of_speed(share: f32) -> Vec3 {
    let (still, brisk, fastest) = (
        Vec3::new(0.03, 0.16, 0.8),
        Vec3::new(0.75, 0.85, 0.9),
        Vec3::new(0.9, 0.1, 0.03),
    );
    if share < 0.4 {
        still.lerp(brisk, share / 0.4)
    } else {
        brisk.lerp(fastest, ((share - 0.4) / 0.6).min(1.0))
    }
}

impl Simulation for Rain {
    fn place(&self, _: Option<usize>, now: Now, around: &dyn Surroundings) -> DAffine3 {
        DAffine3::from_translation(self.cloud.position(now, around))
    }

    /// The liquid is that of the frame's own time.
    fn draw(&self, _: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        let (Cloud { table, law, origin, .. }, mut all) = (&*self.cloud, Vec::new());
        let streak = table.streak.at(now) as f32;
        self.visit(
            now.scene.instant,
            around,
            |&Particle {
                 velocity, wetness, age, ..
             },
             from| {
                all.extend(match table.look {
                    RainLook::Spheres => {
                        let color = color_of_speed(velocity.length() / table.terminal_speed as f32);
                        Some(Droplet {
                            from,
                            radius: law.size / 2.0,
                            to: from,
                            opacity: 0.7,
                            color,
                        })
                    }
                    RainLook::Liquid => (wetness < 0.5).then(|| {
                        let opacity = 0.35 * (1.0 - 2.0 * wetness) * (4.0 * age).min(1.0);
                        Droplet {
                            from,
                            radius: law.size / 30.0,
                            to: from - velocity * streak,
                            opacity,
                            color: Vec3::ONE,
                        }
                    }),
                });
            },
        );
        snapshot.droplets.push(Droplets { origin: *origin, all });

        let time = now.scene.frame;
        if let Some(mesh) = (table.look == RainLook::Liquid)
            .then(|| self.skins.get(time, || self.skin(time, around)))
            .flatten()
        {
            let (label, world_from_mesh) = (self.label.clone(), DAffine3::from_translation(*origin));
            snapshot.instances.push(Instance {
                label,
                mesh,
                material: snapshot.materials.len(),
                world_from_mesh,
                deform: None,
                moves: true,
            });
            let liquid = Liquid {
                slope: 0.02,
                time: now.scene.instant as f32,
            };
            snapshot.materials.push(Material::water(
                Vec3::new(0.035, 0.1, 0.13),
                ABSORPTION * 0.2 / law.size,
                liquid,
            ));
        }
    }

    fn perform(&self, _: &str, rate: &Keys<f64>) {
        *self.cloud.fallen.write().expect("setting cannot panic") = Integral::new(rate.clone());
    }

    fn report(&self, _: &Placed, now: Now, around: &dyn Surroundings) -> Value {
        let (particles, origin) = (self.stepper.around(now.scene.instant, around).before, self.cloud.origin);
        let pooled = || particles.iter().filter(|particle| particle.wetness > 0.5);
        let mean = |sum: DVec3, count: usize| (count > 0).then(|| sum / count as f64);
        json!({
            "count": particles.len(),
            "centroid": mean(particles.iter().map(|particle| particle.position.as_dvec3()).sum(), particles.len()).unwrap_or_default() + origin,
            "pooled": pooled().count(),
            "pool_speed": mean(pooled().map(|particle| DVec3::splat(particle.velocity.length().into())).sum(), pooled().count()).map(|speed| speed.x),
            "hash": digest::of_parts(&[bytemuck::cast_slice(&particles)]).to_string(),
        })
    }

    fn disturbances(&self, terrain: usize, span: [f64; 2], around: &dyn Surroundings) -> Vec<Disturbance> {
        let Cloud {
            table,
            splashes,
            origin,
            ..
        } = &*self.cloud;
        let [before, last] = span.map(|time| ((time - table.start.0) * Storm::RATE + 1e-6) as u64);
        if terrain != self.cloud.terrain || last <= before {
            return Vec::new();
        }
        let known = || splashes.lock().expect("nothing panics under the lock");
        if !known().contains_key(&last) {
            self.stepper.around(span[1], around);
        }
        let stir = |place: &glam::Vec2| Disturbance {
            place: origin.xz() + place.as_dvec2(),
            radius: table.size,
            depth: table.size / 25.0,
            presses: false,
        };
        known()
            .range(before + 1..=last)
            .flat_map(|(_, places)| places.iter().map(stir))
            .collect()
    }
}
