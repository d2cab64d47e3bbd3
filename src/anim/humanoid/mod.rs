//! The parts of a human body in a skeleton, whatever its joints are called.
//!
//! A side is an index: 0 is the left and 1 the right.

mod fingers;
mod names;
mod search;
mod shape;

pub use fingers::Fingers;

use super::skeleton::Skeleton;

/// The parts that a timeline can map to joints: those of the left side, those of the right, and the head.
pub const ROLES: [&str; 15] = [
    "left_upper_arm",
    "left_forearm",
    "left_hand",
    "left_thigh",
    "left_shin",
    "left_foot",
    "left_toe",
    "right_upper_arm",
    "right_forearm",
    "right_hand",
    "right_thigh",
    "right_shin",
    "right_foot",
    "right_toe",
    "head",
];
const ROLES_PER_SIDE: usize = 7;
/// Where each part's roles start among those of one side. A limb has three.
const ARM: usize = 0;
const LEG: usize = 3;
const TOE: usize = 6;
/// In `ROLES`.
const HEAD: usize = 2 * ROLES_PER_SIDE;

/// A joint, if one is known, for each of `ROLES`.
type RoleMap = [Option<usize>; ROLES.len()];

#[derive(Clone, Debug)]
pub struct Humanoid {
    /// From the hips to the chest.
    pub spine: Vec<usize>,
    /// From above the chest to the head.
    pub neck: Vec<usize>,
    /// By side. Each is the upper bone, the lower, and the hand or foot.
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
    pub toes: [Option<usize>; 2],
    /// Between the chest and each arm.
    pub collars: [Option<usize>; 2],
    pub fingers: [Fingers; 2],
}

impl Humanoid {
    /// Roles that are not `given` are guessed from the joints' names, preferring the nodes that `bones` marks, or else
    /// from the skeleton's shape. An error says what the names leave missing.
    pub fn find(skeleton: &Skeleton, bones: &[bool], given: &RoleMap) -> Result<Self, String> {
        let by_name = search::guess_roles(skeleton, bones, given);
        Self::from_roles(skeleton, by_name).or_else(|cause| {
            let Some(by_shape) = shape::guess_roles(skeleton, bones) else {
                return Err(cause);
            };
            let head = by_name[HEAD].or(by_shape[HEAD]);
            let mut roles: RoleMap = std::array::from_fn(|role| given[role].or(by_shape[role]));
            roles[HEAD] = head;
            Self::from_roles(skeleton, roles).map_err(|_| cause)
        })
    }

    fn from_roles(skeleton: &Skeleton, roles: RoleMap) -> Result<Self, String> {
        let mut missing = Vec::new();
        for (role, joint) in ROLES.into_iter().zip(roles) {
            if joint.is_none() && !role.ends_with("toe") {
                missing.push(role);
            }
        }
        if !missing.is_empty() {
            return Err(format!("no joint is known for {}", missing.join(", ")));
        }
        let joint = |role: usize| roles[role].expect("only toes may be missing");
        let limb = |first: usize| [first, first + 1, first + 2].map(joint);
        let arms = [limb(ARM), limb(ROLES_PER_SIDE + ARM)];
        let legs = [limb(LEG), limb(ROLES_PER_SIDE + LEG)];
        let head = joint(HEAD);

        let rest = skeleton.at_rest();
        let has_length = |from: usize, to: usize| rest.position(from).distance(rest.position(to)).is_normal();
        let is_limb = |&[upper, lower, end]: &[usize; 3]| {
            skeleton.descends_from(lower, upper) && has_length(upper, lower) && has_length(end, lower)
        };
        if !arms.iter().chain(&legs).all(is_limb) {
            return Err("a limb's joints lie at one point, or its lower bone does not hang from its upper one".into());
        }

        let no_trunk = "the head, the arms and the legs do not hang from one trunk";
        let chest = fork(skeleton, arms, head)
            .filter(|chest| *chest != head)
            .ok_or(no_trunk)?;
        let hips = fork(skeleton, legs, chest).ok_or(no_trunk)?;
        Ok(Self {
            spine: [vec![hips], chain(skeleton, hips, chest)].concat(),
            neck: chain(skeleton, chest, head),
            arms,
            legs,
            fingers: arms.map(|[.., hand]| fingers::find(skeleton, hand)),
            toes: [roles[TOE], roles[ROLES_PER_SIDE + TOE]],
            collars: arms.map(|[upper, ..]| skeleton.joints[upper].parent.filter(|&parent| parent != chest)),
        })
    }

    pub fn hips(&self) -> usize {
        self.spine[0]
    }

    pub fn chest(&self) -> usize {
        self.spine[self.spine.len() - 1]
    }

    pub fn head(&self) -> usize {
        self.neck[self.neck.len() - 1]
    }

    pub fn foot(&self, side: usize) -> usize {
        self.legs[side][2]
    }

    /// Each of `ROLES` that it has, and then the hips and the chest.
    pub fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let of_side = |side: usize| {
            let limbs = self.arms[side].into_iter().chain(self.legs[side]);
            limbs.map(Some).chain([self.toes[side]])
        };
        let trunk = [self.head(), self.hips(), self.chest()].map(Some);
        let joints = of_side(0).chain(of_side(1)).chain(trunk);
        let names = ROLES.into_iter().chain(["hips", "chest"]);
        names.zip(joints).filter_map(|(name, joint)| Some((name, joint?)))
    }
}

/// The joint at which a pair of limbs and one more joint branch apart.
fn fork(skeleton: &Skeleton, [left, right]: [[usize; 3]; 2], other: usize) -> Option<usize> {
    skeleton.common_ancestor(skeleton.common_ancestor(left[0], right[0])?, other)
}

/// The joints after `ancestor`, as far as `descendant`.
fn chain(skeleton: &Skeleton, ancestor: usize, descendant: usize) -> Vec<usize> {
    let mut chain: Vec<usize> = skeleton
        .lineage(descendant)
        .take_while(|&joint| joint != ancestor)
        .collect();
    chain.reverse();
    chain
}
