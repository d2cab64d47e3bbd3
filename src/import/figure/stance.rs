//! A pose as an animator sets it. The feet are placed and the legs follow by IK, so a planted foot cannot slide.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DQuat, DVec3};

use super::skeleton::{LEG_X, Side, find_joint, trunk_joint};
use crate::anim::{
    ik,
    keys::{Blend, smoothstep},
    skeleton::{Pose, Skeleton},
    transform::rotation_from_degrees,
};

/// From the ground under a flat foot's ankle.
const ANKLE: DVec3 = DVec3::new(0.0, 0.085, 0.0);
const BALL: DVec3 = DVec3::new(0.0, 0.03, 0.135);
const HEEL: DVec3 = DVec3::new(0.0, 0.0, -0.055);

/// How far each foot turns outward, in radians.
const TOE_OUT: f64 = 0.09;
/// The toes bend up to this many degrees to stay on the ground, and are straight once the foot is this high.
const MAX_TOE_BEND: f64 = 60.0;
const STRAIGHT_TOES_LIFT: f64 = 0.08;

/// The shares of an arm's swing and lift that its shoulder makes.
const SHOULDER_SWING_SHARE: f64 = 0.12;
const SHOULDER_LIFT_SHARE: f64 = 0.2;
/// At rest the upper arm runs 0.042 m outward over 0.285 m down. The elbow's hinge is square to it.
const UPPER_ARM_SLOPE: f64 = 0.147;

/// These lay the left palm flat on what it is planted on. In radians.
const PLANTED_HAND_YAW: f64 = -0.9;
const PLANTED_HAND_ROLL: f64 = 1.35;

/// Angles are in degrees. About X, Y and Z they lean forward, turn left and tip to the right.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Stance {
    /// The hips' offset from where they rest.
    pub hips: DVec3,
    /// The angles of these three are in the model's space, and not in their parents'.
    pub pelvis: DVec3,
    pub chest: DVec3,
    pub head: DVec3,
    /// Left, and then right.
    pub arms: [Arm; 2],
    pub feet: [Foot; 2],
    /// Where the left hand is planted, and from 0 to 1 how firmly.
    pub hand_target: DVec3,
    pub hand_weight: f64,
}

/// In degrees.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Arm {
    /// Forward.
    pub swing: f64,
    /// Outward.
    pub lift: f64,
    /// Inward.
    pub twist: f64,
    pub elbow_bend: f64,
    pub finger_curl: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Foot {
    /// From where it rests.
    pub x: f64,
    pub lift: f64,
    pub z: f64,
    /// In degrees, with the heel up.
    pub pitch: f64,
}

/// A short form, for tables of keyframes.
pub fn arm(swing: f64, lift: f64, twist: f64, elbow_bend: f64, finger_curl: f64) -> Arm {
    Arm {
        swing,
        lift,
        twist,
        elbow_bend,
        finger_curl,
    }
}

/// A short form, for tables of keyframes.
pub fn foot(x: f64, lift: f64, z: f64, pitch: f64) -> Foot {
    Foot { x, lift, z, pitch }
}

impl Blend for Stance {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        type Components = [f64; size_of::<Stance>() / size_of::<f64>()];
        let values = values.map(bytemuck::cast::<Self, Components>);
        let blended: Components = std::array::from_fn(|index| blend(values.map(|components| components[index])));
        bytemuck::cast(blended)
    }
}

impl Stance {
    pub fn moved_forward(mut self, metres: f64) -> Self {
        self.hips.z += metres;
        for foot in &mut self.feet {
            foot.z += metres;
        }
        self
    }

    /// Moves the hips up and forward from where they rest.
    pub fn with_hips(mut self, y: f64, z: f64) -> Self {
        self.hips = DVec3::new(0.0, y, z);
        self
    }

    /// Leans each part of the trunk forward.
    pub fn with_lean(mut self, pelvis: f64, chest: f64, head: f64) -> Self {
        self.pelvis = DVec3::X * pelvis;
        self.chest = DVec3::X * chest;
        self.head = DVec3::X * head;
        self
    }

    pub fn with_arms(mut self, both: Arm) -> Self {
        self.arms = [both; 2];
        self
    }

    pub fn pose<'a>(&self, skeleton: &'a Skeleton) -> Pose<'a> {
        let mut pose = skeleton.at_rest();
        self.pose_trunk(&mut pose);
        for side in Side::BOTH {
            self.pose_arm(side, &mut pose);
            self.pose_leg(side, &mut pose);
        }
        if self.hand_weight > 0.0 {
            self.plant_hand(&mut pose);
        }
        pose
    }

    fn pose_trunk(&self, pose: &mut Pose<'_>) {
        let skeleton = pose.skeleton;
        let joint = |name: &str| trunk_joint(skeleton, name);
        let pelvis = rotation_from_degrees(self.pelvis);
        let chest = rotation_from_degrees(self.chest);
        let head = rotation_from_degrees(self.head);
        pose.locals[joint("hips")].position += self.hips;
        orient(pose, joint("hips"), pelvis);
        orient(pose, joint("spine"), pelvis.slerp(chest, 0.5));
        orient(pose, joint("chest"), chest);
        orient(pose, joint("neck"), chest.slerp(head, 0.5));
        orient(pose, joint("head"), head);
    }

    fn pose_arm(&self, side: Side, pose: &mut Pose<'_>) {
        let skeleton = pose.skeleton;
        let joint = |name: &str| find_joint(skeleton, side, name);
        let sign = side.sign();
        let arm = self.arms[side as usize];
        let swing = arm.swing.to_radians();
        let lift = arm.lift.to_radians();
        let shrug = DQuat::from_rotation_y(-SHOULDER_SWING_SHARE * swing * sign)
            * DQuat::from_rotation_z(SHOULDER_LIFT_SHARE * lift.max(0.0) * sign);
        pose.locals[joint("shoulder")].rotation = shrug;
        pose.locals[joint("upper_arm")].rotation = shrug.inverse()
            * DQuat::from_rotation_x(-swing)
            * DQuat::from_rotation_z(lift * sign)
            * DQuat::from_rotation_y(-arm.twist.to_radians() * sign);
        let hinge = DVec3::new(1.0, UPPER_ARM_SLOPE * sign, 0.0).normalize();
        pose.locals[joint("forearm")].rotation = DQuat::from_axis_angle(hinge, -arm.elbow_bend.to_radians());
        pose.locals[joint("fingers")].rotation = DQuat::from_rotation_z(-arm.finger_curl.to_radians() * sign);
    }

    fn pose_leg(&self, side: Side, pose: &mut Pose<'_>) {
        let skeleton = pose.skeleton;
        let joint = |name: &str| find_joint(skeleton, side, name);
        let foot = self.feet[side as usize];
        let toe_out = DQuat::from_rotation_y(TOE_OUT * side.sign());
        let tilt = DQuat::from_rotation_x(foot.pitch.to_radians());
        // The foot rolls about whichever end is down.
        let pivot = if foot.pitch > 0.0 { BALL } else { HEEL };
        let footprint = DVec3::new(foot.x + LEG_X * side.sign(), foot.lift, foot.z);
        let ankle = footprint + toe_out * (pivot + tilt * (ANKLE - pivot));
        let knee_direction = rotation_from_degrees(self.pelvis) * toe_out * DVec3::Z;
        ik::reach(pose, ["thigh", "shin", "foot"].map(joint), ankle, knee_direction);
        orient(pose, joint("foot"), toe_out * tilt);

        let contact = smoothstep(1.0 - foot.lift / STRAIGHT_TOES_LIFT);
        let toe_bend = foot.pitch.clamp(0.0, MAX_TOE_BEND).to_radians();
        pose.locals[joint("toe")].rotation = DQuat::from_rotation_x(-toe_bend * contact);
    }

    fn plant_hand(&self, pose: &mut Pose<'_>) {
        let arm @ [.., hand] = ["upper_arm", "forearm", "hand"].map(|name| find_joint(pose.skeleton, Side::Left, name));
        let target = pose.position(hand).lerp(self.hand_target, self.hand_weight);
        ik::reach(pose, arm, target, DVec3::NEG_Z);
        let flat = DQuat::from_rotation_y(PLANTED_HAND_YAW) * DQuat::from_rotation_z(PLANTED_HAND_ROLL);
        let rotation = pose
            .turned_since(hand, &DAffine3::IDENTITY)
            .slerp(flat, self.hand_weight);
        orient(pose, hand, rotation);
    }
}

/// Sets a joint's rotation in the model's space. At rest, every joint's is the identity.
fn orient(pose: &mut Pose<'_>, joint: usize, rotation: DQuat) {
    pose.orient(joint, &DAffine3::IDENTITY, rotation);
}
