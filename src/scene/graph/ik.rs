//! A timeline's inverse kinematics: feet on the ground, then the head, then limbs that reach.

use glam::{DAffine3, DQuat, DVec3, Vec3Swizzles};

use super::target::Target;
use crate::{
    anim::{
        humanoid::Humanoid,
        ik::{self, arc},
        keys::{Keys, smoothstep},
        skeleton::Pose,
        transform::looking_along,
    },
    base::diagnostic::Diagnostics,
    geometry::bounds::Bounds,
    load::{names::Names, rig::Rig},
    scene::eval::Evaluator,
    timeline::tables::{LookTable, ObjectTable, ReachTable},
};

/// Degrees that a head turns from the chest at most, and those past which it gives up and turns back.
const NECK_RANGE: [f64; 2] = [110.0, 145.0];

struct Reach {
    limb: [usize; 3],
    /// Which way its middle joint bends at rest.
    bend: DVec3,
    is_leg: bool,
    target: Target,
    pole: Option<Target>,
    weight: Keys<f64>,
}

struct Look {
    /// Each joint that turns, with its share of the turn that is left. The last one looks.
    joints: Vec<(usize, f64)>,
    target: Target,
    weight: Keys<f64>,
}

pub struct Posing {
    rest: Vec<DAffine3>,
    ground: Option<(Humanoid, Vec<usize>)>,
    look: Option<Look>,
    reaches: Vec<Reach>,
}

impl Reach {
    fn new(table: &ReachTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let (end, target) = (
            rig.resolve(&table.node, problems),
            Target::new(&table.target, names, problems),
        );
        let pole = table.pole.as_ref().and_then(|keys| Target::new(keys, names, problems));
        let end = end?;
        let of_body =
            |limbs: fn(&Humanoid) -> [[usize; 3]; 2]| rig.humanoid.iter().flat_map(limbs).find(|limb| limb[2] == end);
        let (arm, leg) = (of_body(|body| body.arms), of_body(|body| body.legs));
        let above: Vec<usize> = rig.model.skeleton.lineage(end).take(3).collect();
        let Some(limb) = arm.or(leg).or(above.get(2).map(|&upper| [upper, above[1], end])) else {
            problems.error(
                &table.node.span,
                format!("`{}` needs two nodes above it, to bend", table.node.value),
            );
            return None;
        };
        let bend = if arm.is_some() { DVec3::NEG_Z } else { DVec3::Z };
        Some(Self {
            limb,
            bend,
            is_leg: leg.is_some(),
            target: target?,
            pole,
            weight: table.weight.clone(),
        })
    }
}

impl Look {
    fn new(table: &LookTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let target = Target::new(&table.target, names, problems);
        let joints = match &table.node {
            Some(name) => vec![(rig.resolve(name, problems)?, 1.0)],
            None => {
                let body = rig.body(&table.place.span, "the model", problems)?.parts;
                let neck = body
                    .neck
                    .iter()
                    .zip((1..=body.neck.len()).rev())
                    .map(|(&joint, left)| (joint, 1.0 / left as f64));
                [(body.chest(), 0.2)].into_iter().chain(neck).collect()
            }
        };
        Some(Self {
            joints,
            target: target?,
            weight: table.weight.clone(),
        })
    }

    fn solve(&self, pose: &mut Pose<'_>, rest: &[DAffine3], target: DVec3, weight: f64) {
        let (base, head) = (self.joints[0].0, self.joints[self.joints.len() - 1].0);
        let facing = |pose: &Pose<'_>, joint: usize| pose.turned_since(joint, &rest[joint]) * DVec3::Z;
        let (ahead, start) = (facing(pose, base).with_y(0.0), facing(pose, head));
        for &(joint, share) in &self.joints {
            let (mut wanted, mut weight) = (target - pose.position(head), weight);
            if base != head {
                let yaw = ahead.cross(wanted).y.atan2(ahead.dot(wanted)).to_degrees();
                wanted = DQuat::from_rotation_y((yaw.clamp(-NECK_RANGE[0], NECK_RANGE[0]) - yaw).to_radians()) * wanted;
                weight *= smoothstep((180.0 - yaw.abs()) / (180.0 - NECK_RANGE[1]));
            }
            // Between upright frames, so that the head does not tilt as it turns.
            let goal = looking_along(-start).slerp(looking_along(-wanted), weight);
            pose.turn(
                joint,
                DQuat::IDENTITY.slerp(goal * looking_along(-facing(pose, head)).inverse(), share),
            );
        }
    }
}

impl Posing {
    /// `None` if the table asks for none.
    pub fn new(table: &ObjectTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let reaches: Vec<Reach> = table
            .reach
            .iter()
            .filter_map(|reach| Reach::new(reach, rig, names, problems))
            .collect();
        let look = table
            .look
            .as_ref()
            .and_then(|look| Look::new(look, rig, names, problems));
        let ground = table.ground.as_ref().and_then(|listed| {
            let entities = listed
                .0
                .iter()
                .filter_map(|name| Some(names.resolve(name, problems)?.entity))
                .collect();
            Some((
                rig.body(table.place.near("ground"), "the model", problems)?
                    .parts
                    .clone(),
                entities,
            ))
        });
        let is_wanted = !reaches.is_empty() || look.is_some() || ground.is_some();
        is_wanted.then(|| Self {
            rest: rig.model.skeleton.at_rest().matrices(),
            ground,
            look,
            reaches,
        })
    }

    pub fn ground(&self) -> &[usize] {
        self.ground.as_ref().map_or(&[], |(_, entities)| entities)
    }

    /// `stage` does no solving of its own, so two figures can look at each other.
    pub fn solve(&self, pose: &mut Pose<'_>, world_from_model: &DAffine3, stage: &mut Evaluator<'_>) {
        let (model_from_world, now) = (world_from_model.inverse(), stage.now);
        if !model_from_world.is_finite() {
            return;
        }
        if let Some((body, entities)) = &self.ground {
            let around = |[thigh, _, foot]: [usize; 3]| {
                let leg = self.rest[thigh].translation.distance(self.rest[foot].translation);
                Bounds::around([pose.position(foot).with_y(0.0)]).grown(2.0 * leg)
            };
            let near = around(body.legs[0])
                .union(around(body.legs[1]))
                .transformed(world_from_model);
            let ground = stage.ground_of(entities, near);
            self.stand(pose, body, &|point: DVec3, reach: f64| {
                let (at, reach) = (
                    world_from_model.transform_point3(point),
                    reach * world_from_model.y_axis.length(),
                );
                ground
                    .height_near(at, reach)
                    .map(|height| model_from_world.transform_point3(at.with_y(height)).y)
            });
        }
        let mut locate = |target: &Target| model_from_world.transform_point3(target.at(stage));
        if let Some(look) = &self.look {
            look.solve(pose, &self.rest, locate(&look.target), look.weight.at(now));
        }
        for (reach, weight) in self
            .reaches
            .iter()
            .map(|reach| (reach, reach.weight.at(now)))
            .filter(|(_, weight)| *weight > 0.0)
        {
            let (limb @ [upper, _, end], before) = (reach.limb, pose.matrix(reach.limb[2]));
            let bend = pose.turned_since(upper, &self.rest[upper]) * reach.bend;
            ik::reach(
                pose,
                limb,
                before.translation.lerp(locate(&reach.target), weight),
                bend * weight,
            );
            if let Some(pole) = &reach.pole {
                ik::roll_toward(pose, limb, locate(pole), weight);
            }
            if reach.is_leg {
                pose.orient(end, &before, DQuat::IDENTITY);
            }
        }
    }

    /// Raises each foot by the ground under it, and the hips as far as the lower foot allows.
    fn stand(&self, pose: &mut Pose<'_>, body: &Humanoid, height_at: &dyn Fn(DVec3, f64) -> Option<f64>) {
        let feet = body.legs.map(|[thigh, _, foot]| {
            let (matrix, leg) = (
                pose.matrix(foot),
                self.rest[thigh].translation.distance(self.rest[foot].translation),
            );
            let ahead = (pose.turned_since(foot, &self.rest[foot]) * DVec3::X)
                .cross(DVec3::Y)
                .normalize_or(DVec3::Z);
            let height = |along: f64, across: f64| {
                height_at(
                    matrix.translation.with_y(0.0) + (ahead * along + DVec3::Y.cross(ahead) * across) * leg,
                    0.6 * leg,
                )
                .unwrap_or(0.0)
            };
            // The gentler half of the sole gives the slope, so that a stair's edge is not taken for one.
            let gentler = |[a, b, c]: [f64; 3], gap: f64| {
                if (b - a) * (c - b) > 0.0 {
                    (b - a).abs().min((c - b).abs()).copysign(b - a) / (gap * leg)
                } else {
                    0.0
                }
            };
            let slope = ahead * gentler([-0.06, 0.07, 0.2].map(|along| height(along, 0.0)), 0.13)
                + DVec3::Y.cross(ahead) * gentler([-0.05, 0.0, 0.05].map(|across| height(0.07, across)), 0.05);
            let lift = (matrix.translation.y - self.rest[foot].translation.y) / leg;
            // A foot in the air feels farther around it, which eases it over a step.
            let spread = 0.5 * smoothstep((lift - 0.03) / 0.12);
            let rise = |along: f64| height(along, 0.0) - slope.xz().dot(ahead.xz()) * along * leg;
            let sole = |shift: f64| rise(shift - 0.03).max(rise(shift + 0.17));
            let rise = (-4..=4).map(|tap| sole(spread * f64::from(tap) / 4.0)).sum::<f64>() / 9.0;
            let stride = (-6..=6)
                .map(|tap| height(0.07 + f64::from(tap) * 0.06, 0.0))
                .sum::<f64>()
                / 13.0;
            (
                matrix,
                rise,
                stride.min(rise),
                DQuat::IDENTITY.slerp(arc(DVec3::Y, DVec3::Y - slope), smoothstep(1.5 - lift / 0.15)),
            )
        });
        let lower = feet[0].2.min(feet[1].2);
        pose.move_to(body.hips(), pose.position(body.hips()) + DVec3::Y * lower);
        for (leg @ [thigh, _, foot], (before, rise, _, tilt)) in body.legs.into_iter().zip(feet) {
            ik::reach(
                pose,
                leg,
                before.translation + DVec3::Y * rise,
                pose.turned_since(thigh, &self.rest[thigh]) * DVec3::Z * 0.3,
            );
            pose.orient(foot, &before, tilt);
        }
    }
}
