//! The shards of a broken pane, as rigid bodies.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3, Quat, Vec3};
use rapier3d::prelude::*;

use crate::{
    anim::noise::random,
    geometry::{
        bounds::Bounds,
        fracture::{Cell, Fracture},
    },
    sim::{
        Surroundings,
        obstacles::Obstacles,
        physics::{DEBRIS, Physics},
        stepper::SimulationState,
    },
};

/// The share of the impact's velocity that the farthest shards get.
const SLOWEST: f64 = 0.25;

/// Per second, in the air and in contact. The second stands for the rolling resistance that Rapier lacks.
const SPIN_DAMPING: [f32; 2] = [0.5, 12.0];

/// A shard that has stayed within so many metres for so many steps is at rest, until something hits it. Rapier's own
/// test lets the smallest tremble for ever.
const STILL_DISTANCE: f32 = 0.002;
const STILL_STEPS: u32 = 48;

/// What a blow on a corner may give back with no restitution: a share of the speed, and metres a second.
const GLANCING: (f32, f32) = (0.3, 0.5);

/// Kilograms a cubic metre.
const DENSITY: f32 = 2500.0;

/// A shard that has fallen this many metres below its pane has missed everything, and stops.
const DEEPEST_FALL: f32 = 20_000.0;

/// Metres around a shard's centroid in which the ground is made solid.
const WIDEST_REACH: f64 = 16.0;

/// How a pane breaks, in the world.
pub struct Break {
    pub time: f64,
    pub position: DVec3,
    pub rotation: DQuat,
    pub size: DVec2,
    pub thickness: f64,
    pub fracture: Arc<Fracture>,
    pub impact: DVec2,
    pub velocity: DVec3,
    /// Of the pane itself.
    pub carried: DVec3,
    pub seed: u32,
    pub keep_edge: bool,
    pub crack_time: f64,
    pub friction: f64,
    pub restitution: f64,
}

impl Break {
    /// From 0 at the impact to 1 at the farthest corner.
    fn remoteness(&self, cell: &Cell) -> f64 {
        cell.centroid.distance(self.impact) / (self.size / 2.0 + self.impact.abs()).length()
    }

    /// The scene time at which the cracks reach a cell.
    pub fn cracks_at(&self, cell: &Cell) -> f64 {
        self.time + self.crack_time * self.remoteness(cell)
    }

    /// Where a cell's centroid lies while it is in the pane, from the pane's position at the break.
    pub fn seat(&self, cell: &Cell, time: f64) -> DVec3 {
        self.rotation * cell.centroid.extend(0.0) + self.carried * (time - self.time)
    }

    /// Its velocity and its spin.
    fn kick(&self, index: usize) -> (DVec3, DVec3) {
        let (cell, speed) = (&self.fracture.cells[index], self.velocity.length());
        let noise = |set: i64| {
            DVec3::from([0, 1, 2].map(|axis| random(u64::from(self.seed) + 7, 6 * index as i64 + 3 * set + axis)))
        };
        let far = self.remoteness(cell) * 3.5;
        let share = SLOWEST + (1.0 - SLOWEST) / (1.0 + far * far * far * far);
        // The blow bulges the pane, so shards fan outward and turn about the axis that it bent along.
        let outward = self.rotation * (cell.centroid - self.impact).normalize_or_zero().extend(0.0);
        let sideways =
            (outward * far.min(1.0) * 0.22 + noise(0) * 0.1).reject_from(self.velocity.normalize_or(DVec3::X));
        let along = self.velocity * (1.0 + 0.15 * noise(0).x * far.min(1.0));
        let tumble =
            (outward.cross(self.velocity) * 0.25 + noise(1) * (0.3 * speed + 0.3)) * share / cell.area.sqrt().max(0.04);
        (
            (along + sideways * speed) * share + self.carried,
            tumble.clamp_length_max(40.0),
        )
    }
}

#[derive(Clone)]
pub struct Shards {
    event: Arc<Break>,
    physics: Physics,
    obstacles: Obstacles,
    /// For each cell, once it has left the pane.
    loose: Vec<Option<Loose>>,
}

#[derive(Clone)]
struct Loose {
    body: RigidBodyHandle,
    /// How far it reaches from its centroid.
    radius: f64,
    /// A place that it has stayed at, and for how many steps.
    stay: (Vec3, u32),
    /// Where it is shown while it stays there, as Rapier may wake it again for nothing.
    rest: Option<Pose>,
}

/// Each loose shard's centroid, from the pane's position at the break, and its rotation.
pub type Poses = Vec<Option<(Vec3, Quat)>>;

impl Shards {
    pub fn new(event: Arc<Break>, surroundings: &dyn Surroundings) -> Self {
        Self {
            physics: Physics::new(Self::RATE),
            obstacles: Obstacles::new(event.position, event.time, surroundings),
            loose: vec![None; event.fracture.cells.len()],
            event,
        }
    }

    /// After a step that a shard began at `start`, with `velocity` and kinetic `energy`.
    fn restrain(&mut self, index: usize, start: Pose, velocity: Vec3, energy: f32) {
        let Some(Loose {
            body: handle,
            stay,
            rest,
            ..
        }) = &mut self.loose[index]
        else {
            return;
        };
        let way = self.physics.bodies[*handle].translation() - start.translation;
        if way == Vec3::ZERO {
            return;
        }
        // Contact between a thin shard and a vast floor can be missed in single precision. Its centre must never cross.
        let crossed = self.physics.cast_ray_and_get_normal(
            &Ray::new(start.translation, way.normalize_or(Vec3::NEG_Y)),
            way.length() + 2e-4,
            true,
            QueryFilter::only_fixed(),
        );
        let fallen = self.physics.gravity / Self::RATE as f32;
        let is_carried = |collider: ColliderHandle| {
            self.physics
                .colliders
                .get(collider)
                .and_then(Collider::parent)
                .is_some_and(|other| other != *handle)
        };
        let own = self.physics.bodies[*handle].colliders()[0];
        let is_pushed = self
            .physics
            .narrow_phase
            .contact_pairs_with(own)
            .any(|pair| is_carried(pair.collider1) || is_carried(pair.collider2));
        let body = &mut self.physics.bodies[*handle];
        // The solver now and then flings a sliver, by metres within one step.
        let farthest = 2.0 * (velocity.length() + 1.0) / Self::RATE as f32;
        if !is_pushed && way.length() > farthest {
            body.set_position(start, false);
        }
        // Only gravity and a moving solid may give one energy.
        let most = energy + body.mass() * fallen.length() * (velocity.length() + fallen.length());
        if !is_pushed && body.kinetic_energy() > most {
            // Its spin, which is the more often at fault, gives way first.
            let moving = body.mass() * body.linvel().length_squared() / 2.0;
            let spin_share =
                ((most - moving).max(0.0) / (body.kinetic_energy() - moving).max(f32::MIN_POSITIVE)).min(1.0);
            body.set_angvel(body.angvel() * spin_share.sqrt(), false);
            body.set_linvel(body.linvel() * (most / moving).min(1.0).sqrt(), false);
        }
        let blow = body.linvel() - velocity - fallen;
        let is_touching = blow.length() > 0.1 * fallen.length() + 1e-4;
        if is_touching && !is_pushed {
            // Or it turns a whole fall back upward.
            let (away, share) = (blow.normalize(), (self.event.restitution as f32).max(GLANCING.0));
            let most = (share * velocity.length() + GLANCING.1).max(velocity.dot(away));
            body.set_linvel(body.linvel() - away * (body.linvel().dot(away) - most).max(0.0), false);
        }
        if let Some((_, hit)) = crossed.filter(|(_, hit)| hit.time_of_impact > 0.0) {
            body.set_position(start, false);
            body.set_linvel(body.linvel().reject_from_normalized(hit.normal) * 0.5, false);
        }
        body.set_angular_damping(SPIN_DAMPING[usize::from(is_touching)]);
        if body.translation().distance(stay.0) < STILL_DISTANCE {
            stay.1 += 1;
        } else {
            (*stay, *rest) = ((body.translation(), 0), None);
        }
        if is_touching && stay.1 > STILL_STEPS {
            stay.1 = 0;
            body.sleep();
            rest.get_or_insert(*body.position());
        }
        rest.take_if(|_| is_pushed);
    }

    /// Frees a cell, as far along as it has come since the cracks reached it.
    fn release(&mut self, index: usize, time: f64) {
        let (event, cell) = (&self.event, &self.event.fracture.cells[index]);
        let ((velocity, spin), late) = (event.kick(index), time - event.cracks_at(cell));
        let position = event.seat(cell, time - late) + velocity * late;
        let pose = Pose::from_parts(
            position.as_vec3(),
            (DQuat::from_scaled_axis(spin * late) * event.rotation).as_quat(),
        );
        let fallen = self.physics.gravity * late as f32;
        let body = RigidBodyBuilder::dynamic()
            .pose(pose)
            .linvel(velocity.as_vec3() + fallen)
            .angvel(spin.as_vec3());
        let faces = [-0.5, 0.5].into_iter().flat_map(|side| {
            cell.outline
                .iter()
                .map(move |corner| corner.extend(side * event.thickness).as_vec3())
        });
        let shape = ColliderBuilder::convex_hull(&faces.collect::<Vec<Vec3>>())
            .unwrap_or_else(|| ColliderBuilder::ball(event.thickness as f32 / 2.0))
            .density(DENSITY)
            .friction(event.friction as f32)
            .friction_combine_rule(CoefficientCombineRule::Max)
            .restitution(event.restitution as f32)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .collision_groups(DEBRIS);
        let (body, _) = self.physics.insert(body.angular_damping(SPIN_DAMPING[0]), shape);
        let radius = cell
            .outline
            .iter()
            .map(|corner| corner.length())
            .fold(event.thickness, f64::max);
        self.loose[index] = Some(Loose {
            body,
            radius,
            stay: (pose.translation, 0),
            rest: None,
        });
    }
}

impl SimulationState for Shards {
    type Snapshot = Poses;
    const RATE: f64 = 240.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        let (event, mut reaches, mut starts) = (self.event.clone(), Vec::new(), Vec::new());
        for (index, loose) in self
            .loose
            .iter()
            .enumerate()
            .filter_map(|(index, loose)| Some((index, loose.as_ref()?)))
        {
            let body = &self.physics.bodies[loose.body];
            if body.translation().y < -DEEPEST_FALL {
                self.physics.bodies[loose.body].set_enabled(false);
                continue;
            }
            let (point, step) = (
                event.position + body.translation().as_dvec3(),
                f64::from(body.linvel().length()) / Self::RATE,
            );
            reaches.push(Bounds { min: point, max: point }.grown(loose.radius.min(WIDEST_REACH) + 0.1 + 2.0 * step));
            starts.push((index, *body.position(), body.linvel(), body.kinetic_energy()));
        }
        self.obstacles.follow(&mut self.physics, time, &reaches, surroundings);
        self.physics.gravity = Vec3::NEG_Y * surroundings.gravity(time - 0.5 / Self::RATE) as f32;
        self.physics.step();
        starts
            .into_iter()
            .for_each(|(index, pose, velocity, energy)| self.restrain(index, pose, velocity, energy));
        if time - 1.0 / Self::RATE <= event.time + event.crack_time + 1e-6 {
            for (index, cell) in event.fracture.cells.iter().enumerate() {
                let is_held = event.keep_edge && cell.on_edge.contains(&true);
                if self.loose[index].is_none() && !is_held && event.cracks_at(cell) <= time {
                    self.release(index, time);
                }
            }
        }
    }

    fn snapshot(&self) -> Poses {
        let pose = |loose: &Loose| loose.rest.unwrap_or(*self.physics.bodies[loose.body].position());
        self.loose
            .iter()
            .map(|loose| loose.as_ref().map(pose).map(|pose| (pose.translation, pose.rotation)))
            .collect()
    }

    fn snapshot_bytes(&self) -> usize {
        self.loose.len() * size_of::<Option<(Vec3, Quat)>>()
    }
}
