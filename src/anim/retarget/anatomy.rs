//! Where a body's parts point, whatever the axes of its joints.
//!
//! Each part has an anatomical frame, with +X to the body's left. A trunk's or a foot's has +Y up. A limb's has +Y down
//! the bone, and its hinge for +X. Two bodies are in the same pose when their frames agree.

use std::collections::BTreeMap;

use glam::{DMat3, DQuat, DVec3, DVec4};

use super::measure::{Matrices, flat_foot_poses, is_standing, leftward, root_midpoint, up_axis};
use crate::anim::{humanoid::Humanoid, ik::arc, transform::rotation_of};

/// A limb that bends less than this over a capture does not show its hinge. It is a mean of the bend's sine, squared:
/// about 10°.
const MIN_BEND: f64 = 0.03;

pub struct Anatomy {
    /// By joint, the anatomical frame within that joint's own.
    frames: BTreeMap<usize, DQuat>,
}

impl Anatomy {
    /// Of a body that stands in its rest pose, with elbows that bend forward and knees that bend back.
    pub fn at_rest(body: &Humanoid, rest: &Matrices) -> Self {
        let mut anatomy = Self {
            frames: BTreeMap::new(),
        };
        let upright = basis(leftward(rest, &body.legs), up_axis(body, [rest]));
        let trunk = body.spine.iter().chain(&body.neck).chain(body.collars.iter().flatten());
        let feet = body.legs.map(|[.., foot]| foot);
        for &joint in trunk.chain(&feet) {
            anatomy.set_frame(joint, rest, upright);
        }
        for (limbs, bend_direction) in [(body.arms, DVec3::Z), (body.legs, DVec3::NEG_Z)] {
            for limb @ [upper, lower, _] in limbs {
                let upper_bone = rest[lower].translation - rest[upper].translation;
                anatomy.set_limb(body, limb, rest, upper_bone.cross(upright * bend_direction));
            }
        }
        anatomy
    }

    /// Of a motion capture, whose poses say more than its rest pose does. +Y is up in `poses`.
    pub fn of_capture(body: &Humanoid, rest: &Matrices, poses: &[Matrices]) -> Self {
        let mut anatomy = Self::at_rest(body, rest);
        if !is_standing(body, rest) {
            anatomy.estimate_trunk(body, poses);
        }
        anatomy.estimate_feet(body, poses);
        anatomy.estimate_hinges(body, rest, poses);
        anatomy
    }

    /// A joint's anatomical frame, in the model's space.
    pub fn frame(&self, joint: usize, pose: &Matrices) -> DQuat {
        rotation_of(&pose[joint]) * self.frames[&joint]
    }

    /// The frame a fraction of the way along a chain of joints.
    pub fn frame_along(&self, chain: &[usize], fraction: f64, pose: &Matrices) -> DQuat {
        let position = fraction * (chain.len() - 1) as f64;
        let before = self.frame(chain[position.floor() as usize], pose);
        let after = self.frame(chain[position.ceil() as usize], pose);
        before.slerp(after, position.fract())
    }

    /// `frame` is in the model's space, in the rest pose.
    fn set_frame(&mut self, joint: usize, rest: &Matrices, frame: DQuat) {
        self.frames.insert(joint, rotation_of(&rest[joint]).inverse() * frame);
    }

    /// `hinge` is in the rest pose.
    fn set_limb(&mut self, body: &Humanoid, limb: [usize; 3], rest: &Matrices, hinge: DVec3) {
        let [upper, lower, end] = limb;
        let [root, middle, tip] = limb.map(|joint| rest[joint].translation);
        let upper_frame = basis(hinge, middle - root);
        let lower_frame = arc(middle - root, tip - middle) * upper_frame;
        self.set_frame(upper, rest, upper_frame);
        self.set_frame(lower, rest, lower_frame);
        // A hand at rest lies as its forearm does. A foot has a frame of its own.
        if body.arms.contains(&limb) {
            self.set_frame(end, rest, lower_frame);
        }
    }

    /// Gives a joint the mean of the frames that `observe` finds in the model's space.
    fn estimate<'a>(
        &mut self,
        joint: usize,
        poses: impl IntoIterator<Item = &'a Matrices>,
        observe: impl Fn(&Matrices) -> DQuat,
    ) {
        let within_joint = |pose: &Matrices| rotation_of(&pose[joint]).inverse() * observe(pose);
        self.frames
            .insert(joint, mean_rotation(poses.into_iter().map(within_joint)));
    }

    fn estimate_trunk(&mut self, body: &Humanoid, poses: &[Matrices]) {
        let trunk = |pose: &Matrices| pose[body.neck[0]].translation - root_midpoint(pose, &body.legs);
        for (index, &joint) in body.spine.iter().enumerate() {
            let is_lower_half = 2 * index < body.spine.len();
            let limbs = if is_lower_half { &body.legs } else { &body.arms };
            self.estimate(joint, poses, |pose| basis(leftward(pose, limbs), trunk(pose)));
        }
        for &joint in body.collars.iter().flatten() {
            self.estimate(joint, poses, |pose| basis(leftward(pose, &body.arms), trunk(pose)));
        }
        for &joint in &body.neck {
            // A head stays more upright than its trunk: it is taken to lean about a third as far.
            let up = |pose: &Matrices| trunk(pose).normalize_or_zero() + 2.0 * DVec3::Y;
            self.estimate(joint, poses, |pose| basis(leftward(pose, &body.arms), up(pose)));
        }
    }

    fn estimate_feet(&mut self, body: &Humanoid, poses: &[Matrices]) {
        for side in 0..2 {
            let foot = body.foot(side);
            let left = |pose: &Matrices| match body.toes[side] {
                Some(toe) => DVec3::Y.cross(pose[toe].translation - pose[foot].translation),
                None => leftward(pose, &body.legs),
            };
            self.estimate(foot, flat_foot_poses(body, side, poses), |pose| {
                basis(left(pose), DVec3::Y)
            });
        }
    }

    fn estimate_hinges(&mut self, body: &Humanoid, rest: &Matrices, poses: &[Matrices]) {
        for limb @ [upper, ..] in body.arms.into_iter().chain(body.legs) {
            // Within the upper bone. The more the limb is bent, the more the pose counts.
            let weighted_hinge = |pose: &Matrices| {
                let [root, middle, tip] = limb.map(|joint| pose[joint].translation);
                let upper_direction = (middle - root).normalize_or_zero();
                let lower_direction = (tip - middle).normalize_or_zero();
                let hinge = upper_direction.cross(lower_direction);
                rotation_of(&pose[upper]).inverse() * hinge * hinge.length()
            };
            let hinge = poses.iter().map(weighted_hinge).sum::<DVec3>() / poses.len() as f64;
            if hinge.length() > MIN_BEND {
                self.set_limb(body, limb, rest, rotation_of(&rest[upper]) * hinge);
            }
        }
    }
}

/// The rotation that takes +Y to `up`, and +X as near to `side` as it can.
pub fn basis(side: DVec3, up: DVec3) -> DQuat {
    let up = up.normalize_or(DVec3::Y);
    let side = side
        .reject_from_normalized(up)
        .normalize_or(up.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(side, up, side.cross(up))).normalize()
}

fn mean_rotation(rotations: impl Iterator<Item = DQuat>) -> DQuat {
    let mut sum = DVec4::ZERO;
    for rotation in rotations.map(DVec4::from) {
        // q and -q are the same rotation, and must not cancel.
        sum += rotation * sum.dot(rotation).signum();
    }
    DQuat::from_vec4(sum.normalize_or(DVec4::W))
}
