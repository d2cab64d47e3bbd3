//! Guesses which joint has each role from the shape of the tree: two pairs of like limbs, and a head above the upper pair.

use glam::DVec3;

use super::{ARM, HEAD, LEG, ROLES, ROLES_PER_SIDE, RoleMap, TOE, names::JointName};
use crate::anim::skeleton::Skeleton;

/// A larger tree is a scene, and not one figure.
const MAX_JOINTS: usize = 1000;

/// The shorter of two like limbs is at least this share of the longer.
const MIN_LIKENESS: f64 = 0.9;

/// A limb's two long bones make up this share of it at least, and neither is twice the other.
const MIN_LONG_BONES_SHARE: f64 = 0.5;
const MAX_BONE_RATIO: f64 = 2.0;

/// A collar and an upper arm can be as long as the arm itself. So the limb is the last two bones that come this near.
const MIN_SHARE_OF_LONGEST: f64 = 0.85;

/// A last joint that is this many necks away marks the top of the head.
const MIN_HEAD_TO_NECK: f64 = 1.5;

/// A cosine. The trunk of a standing body goes on within about 35° of the line of its legs, and a quadruped's does not.
const MIN_UPRIGHTNESS: f64 = 0.8;

pub fn guess_roles(skeleton: &Skeleton, bones: &[bool]) -> Option<RoleMap> {
    let tree = Tree::new(skeleton, bones)?;
    let mut pairs: Vec<LimbPair> = skeleton
        .order
        .iter()
        .filter_map(|&joint| tree.limb_pair(joint))
        .collect();
    pairs.sort_by(|a, b| b.length.total_cmp(&a.length));
    let [longer, shorter, ..] = &pairs[..] else { return None };
    // The chest hangs from the hips, unless both hang from a root.
    let [legs, arms] = if skeleton.descends_from(longer.fork, shorter.fork) {
        [shorter, longer]
    } else {
        [longer, shorter]
    };
    let head = tree.head(arms)?;
    let hips = tree.middle(legs, 0);
    let up = (hips - tree.middle(legs, 2)).try_normalize()?;
    if up.dot((tree.positions[head] - hips).normalize_or_zero()) < MIN_UPRIGHTNESS {
        return None;
    }

    let toes = legs.limbs.map(|[.., foot]| tree.longest_child(foot));
    let left = up.cross(tree.forward(legs.limbs[0][2], toes[0], up));
    let mut roles = [None; ROLES.len()];
    for (pair, first_role) in [(arms, ARM), (legs, LEG)] {
        let first_side = tree.side_of_first(pair, left);
        for (index, limb) in pair.limbs.into_iter().enumerate() {
            let of_side = &mut roles[(index ^ first_side) * ROLES_PER_SIDE..];
            of_side[first_role..][..3].copy_from_slice(&limb.map(Some));
            if first_role == LEG {
                of_side[TOE] = toes[index];
            }
        }
    }
    roles[HEAD] = Some(head);
    Some(roles)
}

struct LimbPair {
    fork: usize,
    /// Each is the upper bone, the lower, and the hand or foot.
    limbs: [[usize; 3]; 2],
    /// Of the two long bones.
    length: f64,
}

struct Tree<'a> {
    skeleton: &'a Skeleton,
    /// At rest.
    positions: Vec<DVec3>,
    /// Only those that lead to a bone, if any joint is marked as one.
    children: Vec<Vec<usize>>,
    /// The length of the longest way down from each joint's parent, through it.
    reach: Vec<f64>,
}

impl<'a> Tree<'a> {
    fn new(skeleton: &'a Skeleton, bones: &[bool]) -> Option<Self> {
        let count = skeleton.joints.len();
        if count > MAX_JOINTS {
            return None;
        }
        let mut tree = Self {
            skeleton,
            positions: skeleton
                .at_rest()
                .matrices()
                .iter()
                .map(|matrix| matrix.translation)
                .collect(),
            children: vec![Vec::new(); count],
            reach: vec![0.0; count],
        };
        let has_bones = bones.contains(&true);
        for &joint in skeleton.order.iter().rev() {
            let counts = !has_bones || bones[joint] || !tree.children[joint].is_empty();
            if counts && let Some(parent) = skeleton.joints[joint].parent {
                let below = tree.longest_child(joint).map_or(0.0, |child| tree.reach[child]);
                tree.reach[joint] = below + tree.distance(parent, joint);
                tree.children[parent].push(joint);
            }
        }
        Some(tree)
    }

    fn distance(&self, from: usize, to: usize) -> f64 {
        self.positions[from].distance(self.positions[to])
    }

    fn longest(&self, joints: impl Iterator<Item = usize>) -> Option<usize> {
        joints.max_by(|&a, &b| self.reach[a].total_cmp(&self.reach[b]))
    }

    fn longest_child(&self, joint: usize) -> Option<usize> {
        self.longest(self.children[joint].iter().copied())
    }

    /// The longest way down from a joint, which it starts with.
    fn chain(&self, first: usize) -> Vec<usize> {
        std::iter::successors(Some(first), |&joint| self.longest_child(joint)).collect()
    }

    /// The two neighbouring bones that are longest, if they are a limb's.
    fn limb(&self, first: usize) -> Option<[usize; 3]> {
        let chain = self.chain(first);
        let mut limbs = chain.windows(3).map(|joints| [joints[0], joints[1], joints[2]]);
        let longest = limbs.clone().map(|limb| self.limb_length(limb)).fold(0.0, f64::max);
        let limb = limbs.rfind(|&limb| self.limb_length(limb) >= MIN_SHARE_OF_LONGEST * longest)?;
        let ratio = self.distance(limb[0], limb[1]) / self.distance(limb[1], limb[2]);
        let is_even = (1.0 / MAX_BONE_RATIO..MAX_BONE_RATIO).contains(&ratio);
        (is_even && self.limb_length(limb) > MIN_LONG_BONES_SHARE * self.reach[first]).then_some(limb)
    }

    fn limb_length(&self, [upper, lower, end]: [usize; 3]) -> f64 {
        self.distance(upper, lower) + self.distance(lower, end)
    }

    /// The longest two like limbs that branch at a joint.
    fn limb_pair(&self, fork: usize) -> Option<LimbPair> {
        let mut branches = self.children[fork].clone();
        branches.sort_by(|&a, &b| self.reach[b].total_cmp(&self.reach[a]));
        branches.windows(2).find_map(|two| {
            let limbs = [self.limb(two[0])?, self.limb(two[1])?];
            let [one, other] = limbs.map(|limb| self.limb_length(limb));
            let are_alike = self.reach[two[1]] >= MIN_LIKENESS * self.reach[two[0]]
                && one.min(other) >= MIN_LIKENESS * one.max(other);
            are_alike.then_some(LimbPair {
                fork,
                limbs,
                length: one,
            })
        })
    }

    /// Between the two limbs' joints at one place.
    fn middle(&self, pair: &LimbPair, place: usize) -> DVec3 {
        let [one, other] = pair.limbs.map(|limb| self.positions[limb[place]]);
        one.midpoint(other)
    }

    /// On the branch between the arms, it is where the face's joints fork, or else the last joint that is no end marker.
    fn head(&self, arms: &LimbPair) -> Option<usize> {
        let leads_to_arm = |joint: usize| arms.limbs.iter().any(|arm| self.skeleton.descends_from(arm[1], joint));
        let others = self.children[arms.fork]
            .iter()
            .copied()
            .filter(|&joint| !leads_to_arm(joint));
        let neck = self.chain(self.longest(others)?);
        let face = neck.iter().find(|&&joint| self.children[joint].len() > 1);
        match neck[..] {
            _ if face.is_some() => face.copied(),
            [.., below, head, end] if self.distance(head, end) > MIN_HEAD_TO_NECK * self.distance(below, head) => {
                Some(head)
            }
            _ => neck.last().copied(),
        }
    }

    /// The way that the toes point. With none, a figure faces +Z, or -Y if its up is Z.
    fn forward(&self, foot: usize, toe: Option<usize>, up: DVec3) -> DVec3 {
        let by_toe = toe.and_then(|toe| {
            (self.positions[toe] - self.positions[foot])
                .reject_from(up)
                .try_normalize()
        });
        by_toe.unwrap_or(DVec3::X.cross(up))
    }

    /// By its name if that has a side, and otherwise by its place.
    fn side_of_first(&self, pair: &LimbPair, left: DVec3) -> usize {
        let [first, second] = pair.limbs.map(|limb| limb[1]);
        let by_place = usize::from((self.positions[first] - self.positions[second]).dot(left) < 0.0);
        JointName::parse(&self.skeleton.joints[first].name)
            .side
            .unwrap_or(by_place)
    }
}
