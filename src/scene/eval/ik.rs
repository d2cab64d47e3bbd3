//! Solves a model's inverse kinematics: its feet on the ground, then its head, then the limbs that reach.

use glam::{DAffine3, DQuat, DVec3};

use super::Evaluator;
use crate::{
    anim::{ik, keys::smoothstep, skeleton::Pose, transform::looking_along},
    scene::graph::{
        ik::{IkRig, LookAt, LookJoint, TwoBoneIk},
        target::Target,
    },
};

/// Degrees that a head turns from the chest, at most.
const MAX_HEAD_YAW: f64 = 110.0;

/// Degrees past which a head turns back to the front, so that it does not snap round as its target passes behind.
const FADE_OUT_YAW: f64 = 145.0;

impl IkRig {
    pub(super) fn solve(&self, pose: &mut Pose<'_>, world_from_model: &DAffine3, evaluator: &mut Evaluator<'_>) {
        let model_from_world = world_from_model.inverse();
        // A scale of zero has no inverse.
        if !model_from_world.is_finite() {
            return;
        }
        if let Some(feet) = &self.foot_placement {
            feet.solve(pose, &self.rest_pose, world_from_model, evaluator);
        }
        let now = evaluator.now;
        let mut in_model = |target: &Target| model_from_world.transform_point3(evaluator.target_position(target));
        if let Some(look_at) = &self.look_at {
            look_at.solve(pose, &self.rest_pose, in_model(&look_at.target), look_at.weight.at(now));
        }
        for reach in &self.reaches {
            let weight = reach.weight.at(now);
            if weight > 0.0 {
                let target = in_model(&reach.target);
                let pole = reach.pole.as_ref().map(&mut in_model);
                reach.solve(pose, &self.rest_pose, target, pole, weight);
            }
        }
    }
}

impl LookAt {
    /// `target` is in the model's space.
    fn solve(&self, pose: &mut Pose<'_>, rest_pose: &[DAffine3], target: DVec3, weight: f64) {
        let base = self.chain[0].joint;
        let head = self.chain[self.chain.len() - 1].joint;
        let facing = |pose: &Pose<'_>, joint: usize| pose.turned_since(joint, &rest_pose[joint]) * DVec3::Z;
        let base_forward = facing(pose, base).with_y(0.0);
        let animated_gaze = facing(pose, head);
        for &LookJoint { joint, share } in &self.chain {
            let mut gaze = target - pose.position(head);
            let mut weight = weight;
            // A lone node has no neck to limit it.
            if base != head {
                let yaw = libm::atan2(base_forward.cross(gaze).y, base_forward.dot(gaze)).to_degrees();
                let correction = yaw.clamp(-MAX_HEAD_YAW, MAX_HEAD_YAW) - yaw;
                gaze = DQuat::from_rotation_y(correction.to_radians()) * gaze;
                weight *= smoothstep((180.0 - yaw.abs()) / (180.0 - FADE_OUT_YAW));
            }
            // Between upright frames, so that the head does not tilt as it turns.
            let goal = looking_along(-animated_gaze).slerp(looking_along(-gaze), weight);
            let remaining = goal * looking_along(-facing(pose, head)).inverse();
            pose.turn(joint, DQuat::IDENTITY.slerp(remaining, share));
        }
    }
}

impl TwoBoneIk {
    /// `target` and `pole` are in the model's space.
    fn solve(&self, pose: &mut Pose<'_>, rest_pose: &[DAffine3], target: DVec3, pole: Option<DVec3>, weight: f64) {
        let [upper, _, end] = self.limb;
        let animated_end = pose.matrix(end);
        let bend = pose.turned_since(upper, &rest_pose[upper]) * self.bend;
        let goal = animated_end.translation.lerp(target, weight);
        ik::reach(pose, self.limb, goal, bend * weight);
        if let Some(pole) = pole {
            ik::roll_toward(pose, self.limb, pole, weight);
        }
        // A foot keeps the orientation that it had, where a hand turns with the forearm.
        if self.is_leg {
            pose.orient(end, &animated_end, DQuat::IDENTITY);
        }
    }
}
