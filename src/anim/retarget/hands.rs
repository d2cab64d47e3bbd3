//! Gives a hand's fingers the pose that another's have, against their own palms.

use glam::{DQuat, DVec3};

use super::{Body, anatomy::basis, measure::Matrices};
use crate::anim::{humanoid::Fingers, ik::arc, skeleton::Pose, transform::rotation_of};

/// One hand at rest.
struct RestHand<'a> {
    joint: usize,
    fingers: &'a Fingers,
    rest: &'a Matrices,
    /// With +Y toward the knuckles, and +X across them toward the thumb.
    palm: DQuat,
}

impl<'a> RestHand<'a> {
    /// `shared` are the fingers that both hands have, at least two of them. The thumb counts only where it must.
    fn new(body: Body<'a>, side: usize, rest: &'a Matrices, shared: &[usize]) -> Self {
        let joint = body.parts.arms[side][2];
        let fingers = &body.parts.fingers[side];
        let knuckle = |&finger: &usize| rest[fingers[finger][0]].translation - rest[joint].translation;
        let others = shared.strip_prefix(&[0]).unwrap_or(shared);
        let across = if others.len() > 1 { others } else { shared };
        let palm = basis(
            knuckle(&across[0]) - knuckle(&across[across.len() - 1]),
            others.iter().map(knuckle).sum(),
        );
        Self {
            joint,
            fingers,
            rest,
            palm,
        }
    }

    /// The palm's frame, turned to lie along a bone. The last of a finger's bones goes on from the one before.
    fn bone_frame(&self, finger: usize, bone: usize) -> DQuat {
        let joints: Vec<usize> = [self.joint].iter().chain(&self.fingers[finger]).copied().collect();
        let end = (bone + 2).min(joints.len() - 1);
        let along = self.rest[joints[end]].translation - self.rest[joints[end - 1]].translation;
        arc(self.palm * DVec3::Y, along) * self.palm
    }
}

struct Bone {
    source: usize,
    target: usize,
    /// Its frame within the source's joint, and the target's joint within that frame.
    in_source: DQuat,
    target_in_frame: DQuat,
}

pub struct HandMap {
    source_hand: usize,
    target_hand: usize,
    /// From the source's hand joint to the target's, where their palms agree.
    target_from_source: DQuat,
    /// Each after its parent.
    bones: Vec<Bone>,
}

impl HandMap {
    /// `None` unless the two hands have two fingers in common.
    pub fn new(side: usize, source: (Body<'_>, &Matrices), target: (Body<'_>, &Matrices)) -> Option<Self> {
        let both_have = |&finger: &usize| {
            [source.0, target.0]
                .iter()
                .all(|body| !body.parts.fingers[side][finger].is_empty())
        };
        let shared: Vec<usize> = (0..5).filter(both_have).collect();
        if shared.len() < 2 {
            return None;
        }
        let [from, to] = [source, target].map(|(body, rest)| RestHand::new(body, side, rest, &shared));
        let mut bones = Vec::new();
        for &finger in &shared {
            for (bone, (&source, &target)) in from.fingers[finger].iter().zip(&to.fingers[finger]).enumerate() {
                bones.push(Bone {
                    source,
                    target,
                    in_source: rotation_of(&from.rest[source]).inverse() * from.bone_frame(finger, bone),
                    target_in_frame: to.bone_frame(finger, bone).inverse() * rotation_of(&to.rest[target]),
                });
            }
        }
        let [source_palm, target_palm] =
            [&from, &to].map(|hand| rotation_of(&hand.rest[hand.joint]).inverse() * hand.palm);
        Some(Self {
            source_hand: from.joint,
            target_hand: to.joint,
            target_from_source: target_palm * source_palm.inverse(),
            bones,
        })
    }

    /// The target's hand must be posed already.
    pub fn copy(&self, pose: &mut Pose<'_>, source_pose: &Matrices) {
        let hand = rotation_of(&pose.matrix(self.target_hand));
        let to_target = hand * self.target_from_source * rotation_of(&source_pose[self.source_hand]).inverse();
        for bone in &self.bones {
            let wanted = to_target * rotation_of(&source_pose[bone.source]) * bone.in_source * bone.target_in_frame;
            let present = rotation_of(&pose.matrix(bone.target));
            pose.turn(bone.target, wanted * present.inverse());
        }
    }
}
