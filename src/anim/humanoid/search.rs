//! Guesses which joint has each role, from the joints' names and their hierarchy.

use super::{
    ARM, HEAD, LEG, ROLES_PER_SIDE, RoleMap, TOE,
    names::{JointName, SUFFIXES},
};
use crate::anim::skeleton::Skeleton;

/// A wrist or an ankle is within this share of the lower bone's length of the hand or the foot that follows it.
const MAX_HAND_SHARE: f64 = 0.4;

/// Completes `given` as far as it can.
pub fn guess_roles(skeleton: &Skeleton, bones: &[bool], given: &RoleMap) -> RoleMap {
    let search = Search::new(skeleton, bones, given);
    let mut roles = *given;
    for side in 0..2 {
        let of_side = &mut roles[side * ROLES_PER_SIDE..][..ROLES_PER_SIDE];
        for limb in [ARM, LEG] {
            if let Some(joints) = search.limb(side, limb) {
                of_side[limb..][..3].copy_from_slice(&joints);
            }
        }
        let foot = of_side[LEG + 2];
        of_side[TOE] = search.toe(side, foot);
    }
    roles[HEAD] = given[HEAD].or_else(|| search.head());
    roles
}

struct Candidate {
    joint: usize,
    name: JointName,
}

struct Search<'a> {
    skeleton: &'a Skeleton,
    bones: &'a [bool],
    given: &'a RoleMap,
    /// Every joint, in order of preference: bones first, and otherwise parents before their children.
    candidates: Vec<Candidate>,
}

impl<'a> Search<'a> {
    fn new(skeleton: &'a Skeleton, bones: &'a [bool], given: &'a RoleMap) -> Self {
        let candidate = |&joint: &usize| Candidate {
            joint,
            name: JointName::parse(&skeleton.joints[joint].name),
        };
        let mut candidates: Vec<Candidate> = skeleton.order.iter().map(candidate).collect();
        candidates.sort_by_key(|candidate| !bones[candidate.joint]);
        Self {
            skeleton,
            bones,
            given,
            candidates,
        }
    }

    fn with_suffix(&self, side: Option<usize>, suffix: &str) -> impl DoubleEndedIterator<Item = usize> {
        self.candidates
            .iter()
            .filter(move |candidate| candidate.name.side == side && candidate.name.stem.ends_with(suffix))
            .map(|candidate| candidate.joint)
    }

    fn parent(&self, joint: usize) -> Option<usize> {
        self.skeleton.joints[joint].parent
    }

    fn first_child(&self, parent: usize) -> Option<usize> {
        let mut joints = self.candidates.iter().map(|candidate| candidate.joint);
        joints.find(|&joint| self.parent(joint) == Some(parent))
    }

    /// The joint given for one side's role, or else the likeliest by name that `fits`.
    fn role(&self, side: usize, role: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let mut by_name = SUFFIXES[role]
            .iter()
            .flat_map(|suffix| self.with_suffix(Some(side), suffix));
        self.given[side * ROLES_PER_SIDE + role].or_else(|| by_name.find(|&joint| fits(joint)))
    }

    /// The upper, lower and end joints of the `ARM` or the `LEG`. The others are found from the lower one.
    fn limb(&self, side: usize, limb: usize) -> Option<[Option<usize>; 3]> {
        let lower = self.lower_joint(side, limb)?;
        let upper = self.role(side, limb, |joint| self.skeleton.descends_from(lower, joint));
        let upper = upper.or(self.parent(lower));
        let mut end = self.role(side, limb + 2, |joint| self.skeleton.descends_from(joint, lower));
        if limb == LEG {
            // Some rigs parent the foot elsewhere, as an IK handle.
            end = end.or_else(|| self.role(side, limb + 2, |_| true));
        }
        if self.given[side * ROLES_PER_SIDE + limb + 2].is_none() {
            end = end.map(|end| self.wrist_above(side, lower, end).unwrap_or(end));
        }
        let end = end.or_else(|| self.first_child(lower));
        Some([upper, Some(lower), end])
    }

    /// In SMPL, "hand" is the knuckles and "foot" the toe. In other rigs, a "wrist" only twists the forearm, halfway up.
    fn wrist_above(&self, side: usize, lower: usize, end: usize) -> Option<usize> {
        let parent = self.parent(end).filter(|&parent| parent != lower)?;
        let mut named = ["wrist", "ankle"]
            .into_iter()
            .flat_map(|suffix| self.with_suffix(Some(side), suffix));
        let rest = self.skeleton.at_rest();
        let distance_to_end = |joint: usize| rest.position(joint).distance(rest.position(end));
        let is_near = distance_to_end(parent) < MAX_HAND_SHARE * distance_to_end(lower);
        (is_near && named.any(|joint| joint == parent)).then_some(parent)
    }

    fn lower_joint(&self, side: usize, limb: usize) -> Option<usize> {
        if let Some(joint) = self.role(side, limb + 1, |joint| self.can_be_lower_joint(side, joint)) {
            return Some(joint);
        }
        // Some rigs only number a limb's joints.
        let suffix = if limb == ARM { "arm" } else { "leg" };
        let numbered: Vec<usize> = self.with_suffix(Some(side), suffix).collect();
        if numbered.len() > 2 {
            return Some(numbered[1]);
        }
        let given_end = self.given[side * ROLES_PER_SIDE + limb + 2]?;
        self.parent(given_end)
    }

    /// A plain "leg" is a shin only below another part of the leg.
    fn can_be_lower_joint(&self, side: usize, joint: usize) -> bool {
        let ends_with = |joint: usize, suffix: &str| self.with_suffix(Some(side), suffix).any(|other| other == joint);
        let is_plain_leg = ends_with(joint, "leg") && !ends_with(joint, "lowerleg");
        let mut ancestors = self.skeleton.lineage(joint).skip(1);
        !is_plain_leg || ancestors.any(|ancestor| ends_with(ancestor, "leg") || ends_with(ancestor, "thigh"))
    }

    fn toe(&self, side: usize, foot: Option<usize>) -> Option<usize> {
        let is_on_foot = |joint: usize| foot.is_some_and(|foot| self.skeleton.descends_from(joint, foot));
        let is_ankle = self.with_suffix(Some(side), "ankle").any(|joint| Some(joint) == foot);
        let foot_below_ankle = || {
            self.with_suffix(Some(side), "foot")
                .find(|&joint| is_ankle && is_on_foot(joint))
        };
        let by_name = self.role(side, TOE, is_on_foot).or_else(foot_below_ankle);
        by_name.or_else(|| self.first_child(foot?).filter(|&child| self.bones[child]))
    }

    /// The last joint of the neck stands in for a missing head.
    fn head(&self) -> Option<usize> {
        let head = self.with_suffix(None, "head").next();
        head.or_else(|| self.with_suffix(None, "neck").next_back())
    }
}
