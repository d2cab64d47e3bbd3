//! Where a body's parts point, whatever the axes of its joints.
//!
//! A part's frame has +X to the body's left. A trunk's or a foot's has +Y up, and a limb's has +Y down the bone, with
//! its hinge for +X. Two bodies are in one pose when their frames agree.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use crate::anim::{humanoid::Humanoid, ik::arc, transform::rotation_of};

/// `model_from_joint`, for every joint.
pub type Matrices = Vec<DAffine3>;

/// Each part's frame, within its joint.
pub struct Anatomy(BTreeMap<usize, DQuat>);

fn frame(side: DVec3, up: DVec3) -> DQuat {
    let up = up.normalize_or(DVec3::Y);
    let side = side
        .reject_from_normalized(up)
        .normalize_or(up.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(side, up, side.cross(up))).normalize()
}

fn mean(rotations: impl Iterator<Item = DQuat>) -> DQuat {
    let sum = rotations
        .map(DVec4::from)
        .fold(DVec4::ZERO, |sum, next| sum + next * sum.dot(next).signum());
    DQuat::from_vec4(sum.normalize_or(DVec4::W))
}

/// From the right limb's root to the left's.
pub fn across(pose: &Matrices, limbs: &[[usize; 3]; 2]) -> DVec3 {
    pose[limbs[0][0]].translation - pose[limbs[1][0]].translation
}

/// Between the two limbs' joints at that place.
pub fn middle(pose: &Matrices, limbs: &[[usize; 3]; 2], joint: usize) -> DVec3 {
    pose[limbs[0][joint]]
        .translation
        .midpoint(pose[limbs[1][joint]].translation)
}

/// The axis nearest to the way from the feet to the head.
pub fn up_axis<'a>(body: &Humanoid, poses: impl Iterator<Item = &'a Matrices>) -> DVec3 {
    let up: DVec3 = poses
        .map(|pose| pose[body.head()].translation - middle(pose, &body.legs, 2))
        .sum();
    DVec3::AXES[up.abs().max_position()] * up[up.abs().max_position()].signum()
}

/// Some capture systems' rest pose is a heap of bones.
pub fn stands(body: &Humanoid, rest: &Matrices) -> bool {
    let trunk = rest[body.head()].translation - middle(rest, &body.legs, 0);
    let [trunk, arms, legs] = [trunk, across(rest, &body.arms), across(rest, &body.legs)].map(DVec3::normalize_or_zero);
    trunk.dot(up_axis(body, [rest].into_iter())) > 0.85 && arms.dot(legs) > 0.8
}

/// The poses in which a foot is lowest, and so lies flat.
pub fn planted<'a>(body: &Humanoid, side: usize, poses: &'a [Matrices]) -> Vec<&'a Matrices> {
    let foot = body.legs[side][2];
    let height = |pose: &Matrices| pose[foot].translation.y + pose[body.toes[side].unwrap_or(foot)].translation.y;
    let mut lowest: Vec<&Matrices> = poses.iter().collect();
    lowest.sort_by(|a, b| height(a).total_cmp(&height(b)));
    lowest.truncate(poses.len().div_ceil(12));
    lowest
}

impl Anatomy {
    /// Of a body that stands in its rest pose, with elbows that bend forward and knees that bend back.
    pub fn at_rest(body: &Humanoid, rest: &Matrices) -> Self {
        let (mut anatomy, upright) = (
            Self(BTreeMap::new()),
            frame(across(rest, &body.legs), up_axis(body, [rest].into_iter())),
        );
        let feet = body.legs.map(|[.., foot]| foot);
        for &joint in body
            .spine
            .iter()
            .chain(&body.neck)
            .chain(body.collars.iter().flatten())
            .chain(&feet)
        {
            anatomy.0.insert(joint, rotation_of(&rest[joint]).inverse() * upright);
        }
        for (limbs, bends) in [(body.arms, DVec3::Z), (body.legs, DVec3::NEG_Z)] {
            for limb @ [upper, lower, _] in limbs {
                let hinge = (rest[lower].translation - rest[upper].translation).cross(upright * bends);
                anatomy.set_limb(body, limb, rest, hinge);
            }
        }
        anatomy
    }

    /// `hinge` is in the rest pose. A hand at rest lies as its forearm does.
    fn set_limb(&mut self, body: &Humanoid, limb: [usize; 3], rest: &Matrices, hinge: DVec3) {
        let [root, middle, tip] = limb.map(|joint| rest[joint].translation);
        let upper = frame(hinge, middle - root);
        let lower = arc(middle - root, tip - middle) * upper;
        for (joint, frame) in limb
            .into_iter()
            .zip([upper, lower, lower])
            .take(if body.arms.contains(&limb) { 3 } else { 2 })
        {
            self.0.insert(joint, rotation_of(&rest[joint]).inverse() * frame);
        }
    }

    /// A capture shows how its limbs hinge and its feet lie, and if need be how its trunk stands. +Y is up in `poses`.
    pub fn of_capture(body: &Humanoid, rest: &Matrices, poses: &[Matrices]) -> Self {
        let mut anatomy = Self::at_rest(body, rest);
        let mut learn = |joint: usize, poses: &[&Matrices], seen: &dyn Fn(&Matrices) -> DQuat| {
            anatomy.0.insert(
                joint,
                mean(
                    poses
                        .iter()
                        .map(|pose| rotation_of(&pose[joint]).inverse() * seen(pose)),
                ),
            );
        };
        if !stands(body, rest) {
            let all: Vec<&Matrices> = poses.iter().collect();
            let trunk = |pose: &Matrices| pose[body.neck[0]].translation - middle(pose, &body.legs, 0);
            for (index, &joint) in body.spine.iter().enumerate() {
                let limbs = if 2 * index < body.spine.len() {
                    &body.legs
                } else {
                    &body.arms
                };
                learn(joint, &all, &|pose| frame(across(pose, limbs), trunk(pose)));
            }
            for &joint in body.collars.iter().flatten() {
                learn(joint, &all, &|pose| frame(across(pose, &body.arms), trunk(pose)));
            }
            for &joint in &body.neck {
                learn(joint, &all, &|pose| {
                    frame(
                        across(pose, &body.arms),
                        trunk(pose).normalize_or_zero() + 2.0 * DVec3::Y,
                    )
                });
            }
        }
        for (side, [.., foot]) in body.legs.into_iter().enumerate() {
            let left = |pose: &Matrices| match body.toes[side] {
                Some(toe) => DVec3::Y.cross(pose[toe].translation - pose[foot].translation),
                None => across(pose, &body.legs),
            };
            learn(foot, &planted(body, side, poses), &|pose| frame(left(pose), DVec3::Y));
        }
        for limb in body.arms.into_iter().chain(body.legs) {
            let bend = |pose: &Matrices| {
                let [root, middle, tip] = limb.map(|joint| pose[joint].translation);
                let bend = (middle - root)
                    .normalize_or_zero()
                    .cross((tip - middle).normalize_or_zero());
                rotation_of(&pose[limb[0]]).inverse() * bend * bend.length()
            };
            let hinge = poses.iter().map(bend).sum::<DVec3>() / poses.len() as f64;
            if hinge.length() > 0.03 {
                anatomy.set_limb(body, limb, rest, rotation_of(&rest[limb[0]]) * hinge);
            }
        }
        anatomy
    }

    pub fn frame(&self, joint: usize, pose: &Matrices) -> DQuat {
        rotation_of(&pose[joint]) * self.0[&joint]
    }

    /// A share of the way along a chain of joints.
    pub fn along(&self, chain: &[usize], share: f64, pose: &Matrices) -> DQuat {
        let place = share * (chain.len() - 1) as f64;
        let [before, after] = [place.floor(), place.ceil()].map(|index| self.frame(chain[index as usize], pose));
        before.slerp(after, place.fract())
    }
}
