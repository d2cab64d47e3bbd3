//! A pose as an animator sets it. The feet are placed and the legs follow, so a planted foot cannot slide.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DQuat, DVec3};

use super::{SIDES, joint};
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

/// Angles are in degrees. About X, Y and Z they lean forward, turn left and tip to the right.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Stance {
    /// From where they rest.
    pub hips: DVec3,
    pub pelvis: DVec3,
    /// These two are in the model's space, and not in their parents'.
    pub chest: DVec3,
    pub head: DVec3,
    /// Each arm's swing forward, lift outward, twist inward, bend at the elbow, and curl of the fingers.
    pub arms: [[f64; 5]; 2],
    /// Each foot's x from its own track, its lift, its z, and its pitch with the heel up.
    pub feet: [[f64; 4]; 2],
    /// Where the left hand lies flat, and how firmly.
    pub prop: DVec3,
    pub propped: f64,
}

impl Blend for Stance {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        let values = values.map(bytemuck::cast::<Self, [f64; 34]>);
        bytemuck::cast::<[f64; 34], Self>(std::array::from_fn(|index| blend(values.map(|numbers| numbers[index]))))
    }
}

impl Stance {
    pub fn ahead(mut self, metres: f64) -> Self {
        self.hips.z += metres;
        self.feet.iter_mut().for_each(|foot| foot[2] += metres);
        self
    }

    pub fn pose<'a>(&self, skeleton: &'a Skeleton) -> Pose<'a> {
        let mut pose = skeleton.at_rest();
        let orient = |pose: &mut Pose<'_>, joint: usize, turn: DQuat| pose.orient(joint, &DAffine3::IDENTITY, turn);
        let [pelvis, chest, head] = [self.pelvis, self.chest, self.head].map(rotation_from_degrees);
        pose.locals[joint(skeleton, 0, "hips")].position += self.hips;
        let turns = [pelvis, pelvis.slerp(chest, 0.5), chest, chest.slerp(head, 0.5), head];
        for (name, turn) in ["hips", "spine", "chest", "neck", "head"].into_iter().zip(turns) {
            orient(&mut pose, joint(skeleton, 0, name), turn);
        }
        for (side, (_, sign)) in SIDES.into_iter().enumerate() {
            let (joint, [swing, lift, twist, elbow, curl]) = (
                |name: &str| joint(skeleton, side, name),
                self.arms[side].map(f64::to_radians),
            );
            let shrug =
                DQuat::from_rotation_y(-0.12 * swing * sign) * DQuat::from_rotation_z(0.2 * lift.max(0.0) * sign);
            pose.locals[joint("shoulder")].rotation = shrug;
            pose.locals[joint("upper_arm")].rotation = shrug.inverse()
                * DQuat::from_rotation_x(-swing)
                * DQuat::from_rotation_z(lift * sign)
                * DQuat::from_rotation_y(-twist * sign);
            pose.locals[joint("forearm")].rotation =
                DQuat::from_axis_angle(DVec3::new(1.0, 0.147 * sign, 0.0).normalize(), -elbow);
            pose.locals[joint("fingers")].rotation = DQuat::from_rotation_z(-curl * sign);

            let [x, lift, z, pitch] = self.feet[side];
            let (splay, tilt) = (
                DQuat::from_rotation_y(0.09 * sign),
                DQuat::from_rotation_x(pitch.to_radians()),
            );
            let pivot = if pitch > 0.0 { BALL } else { HEEL };
            let ankle = DVec3::new(x + 0.09 * sign, lift, z) + splay * (pivot + tilt * (ANKLE - pivot));
            ik::reach(
                &mut pose,
                ["thigh", "shin", "foot"].map(joint),
                ankle,
                pelvis * splay * DVec3::Z,
            );
            orient(&mut pose, joint("foot"), splay * tilt);
            pose.locals[joint("toe")].rotation =
                DQuat::from_rotation_x(-pitch.clamp(0.0, 60.0).to_radians() * smoothstep(1.0 - lift / 0.08));
        }
        if self.propped > 0.0 {
            let arm @ [.., hand] = ["upper_arm", "forearm", "hand"].map(|name| joint(skeleton, 0, name));
            let target = pose.position(hand).lerp(self.prop, self.propped);
            ik::reach(&mut pose, arm, target, DVec3::NEG_Z);
            let flat = DQuat::from_rotation_y(-0.9) * DQuat::from_rotation_z(1.35);
            let turn = pose.turned_since(hand, &DAffine3::IDENTITY).slerp(flat, self.propped);
            orient(&mut pose, hand, turn);
        }
        pose
    }
}
