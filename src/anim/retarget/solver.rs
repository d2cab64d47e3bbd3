//! Finds the target's pose for each of the source's.
//!
//! The constants are in the target's leg lengths, and tuned by eye.

use glam::{DQuat, DVec3};

use super::{Body, anatomy::Anatomy, measure::Matrices, planting};
use crate::anim::{humanoid::Humanoid, ik, keys::smoothstep, root_motion::heading, skeleton::Pose};

/// From the ankle to the ball of the foot, where neither skeleton has a toe.
const DEFAULT_BALL: DVec3 = DVec3::new(0.0, -0.06, 0.16);
/// Just short of straight, where a knee would pop.
const MAX_LEG_EXTENSION: f64 = 0.995;
const MAX_HIP_DROP: f64 = 0.1;
/// A foot lifted less than this pulls the hips down fully, and one lifted twice as far does not pull.
const HIP_DROP_FOOT_HEIGHT: f64 = 0.15;
/// A toe lifted this far no longer bends against the ground.
const TOE_RELEASE_HEIGHT: f64 = 0.1;

/// One of the source's feet, as it lies flat on the floor.
pub struct FlatFoot<'a> {
    pose: &'a Matrices,
    pub ankle_height: f64,
}

impl<'a> FlatFoot<'a> {
    /// From the poses in which it is flat, with the surest first.
    pub fn new(foot: usize, poses: &[&'a Matrices]) -> Self {
        let total_height: f64 = poses.iter().map(|pose| pose[foot].translation.y).sum();
        Self {
            pose: poses[0],
            ankle_height: total_height / poses.len() as f64,
        }
    }
}

pub struct Solver<'a> {
    pub source: &'a Humanoid,
    pub source_anatomy: Anatomy,
    pub target: Body<'a>,
    pub target_anatomy: Anatomy,
    pub target_rest: &'a Matrices,
    /// The target's.
    pub leg_length: f64,
    /// From the source's lengths to the target's.
    pub scale: f64,
}

impl<'a> Solver<'a> {
    /// Where one of the target's ankles is in each pose. The foot turns about its ball, which goes where the source's
    /// does. Given `planting_step`, the seconds between poses, the foot is planted too.
    pub fn ankle_path(
        &self,
        side: usize,
        poses: &[Matrices],
        flat: &FlatFoot<'_>,
        hips: &[DVec3],
        planting_step: Option<f64>,
    ) -> Vec<DVec3> {
        let source_ball = ball_offset(self.source, &self.source_anatomy, side, flat.pose).map(|ball| ball * self.scale);
        let target_ball = ball_offset(self.target.parts, &self.target_anatomy, side, self.target_rest);
        let target_ball = target_ball.or(source_ball).unwrap_or(DEFAULT_BALL * self.leg_length);
        let source_ball = source_ball.unwrap_or(target_ball);
        let source_foot = self.source.foot(side);
        let rest_height = self.target_rest[self.target.parts.foot(side)].translation.y;
        let frames: Vec<DQuat> = poses
            .iter()
            .map(|pose| self.source_anatomy.frame(source_foot, pose))
            .collect();

        // In leg lengths, as planting needs them.
        let mut balls = Vec::with_capacity(poses.len());
        for (pose, &frame) in poses.iter().zip(&frames) {
            let above_floor = pose[source_foot].translation - DVec3::Y * flat.ankle_height;
            let ankle = above_floor * self.scale + DVec3::Y * rest_height;
            // The feet's difference in size stays level, so that a longer foot does not pitch into the floor.
            let size_difference = DQuat::from_rotation_y(heading(frame * DVec3::X)) * (target_ball - source_ball);
            balls.push((ankle + frame * source_ball + size_difference) / self.leg_length);
        }
        if let Some(time_step) = planting_step {
            // A foot on its heel holds its ball above the floor.
            let floor = |frame: &DQuat| (rest_height + target_ball.y.max((*frame * target_ball).y)) / self.leg_length;
            let floors: Vec<f64> = frames.iter().map(floor).collect();
            let hips: Vec<DVec3> = hips.iter().map(|position| *position / self.leg_length).collect();
            planting::plant(&mut balls, &floors, &hips, time_step);
        }
        let ankle = |(ball, frame): (DVec3, DQuat)| ball * self.leg_length - frame * target_ball;
        balls.into_iter().zip(frames).map(ankle).collect()
    }

    /// `hips` is where the point between the target's thighs should be.
    pub fn pose(&self, source_pose: &Matrices, hips: DVec3, ankles: [DVec3; 2]) -> Pose<'a> {
        let mut pose = self.target.skeleton.at_rest();
        self.copy_trunk(&mut pose, source_pose);
        for side in 0..2 {
            self.copy_limbs(&mut pose, source_pose, side);
        }
        self.place_hips(&mut pose, hips, ankles);
        for (side, ankle) in ankles.into_iter().enumerate() {
            self.place_foot(&mut pose, source_pose, side, ankle);
        }
        pose
    }

    /// Turns one of the target's joints until its anatomical frame is `frame`.
    fn set_frame(&self, pose: &mut Pose<'_>, joint: usize, frame: DQuat) {
        let rest_frame = self.target_anatomy.frame(joint, self.target_rest);
        pose.orient(joint, &self.target_rest[joint], frame * rest_frame.inverse());
    }

    /// The spines and necks may differ in their number of joints, so the source's are resampled.
    fn copy_trunk(&self, pose: &mut Pose<'_>, source_pose: &Matrices) {
        let Humanoid { spine, neck, .. } = self.target.parts;
        for (index, &joint) in spine.iter().enumerate() {
            let fraction = index as f64 / (spine.len() - 1).max(1) as f64;
            let frame = self
                .source_anatomy
                .frame_along(&self.source.spine, fraction, source_pose);
            self.set_frame(pose, joint, frame);
        }
        let chest_to_head = [&[self.source.chest()], &self.source.neck[..]].concat();
        for (index, &joint) in neck.iter().enumerate() {
            let fraction = (index + 1) as f64 / neck.len() as f64;
            let frame = self.source_anatomy.frame_along(&chest_to_head, fraction, source_pose);
            self.set_frame(pose, joint, frame);
        }
    }

    fn copy_limbs(&self, pose: &mut Pose<'_>, source_pose: &Matrices, side: usize) {
        let target = self.target.parts;
        let collar = target.collars[side].zip(self.source.collars[side]);
        let arm = target.arms[side].into_iter().zip(self.source.arms[side]);
        let leg = target.legs[side].into_iter().zip(self.source.legs[side]);
        for (target_joint, source_joint) in collar.into_iter().chain(arm).chain(leg) {
            self.set_frame(pose, target_joint, self.source_anatomy.frame(source_joint, source_pose));
        }
    }

    fn place_hips(&self, pose: &mut Pose<'_>, hips: DVec3, ankles: [DVec3; 2]) {
        let target = self.target.parts;
        let thighs = target.legs.map(|[thigh, ..]| pose.position(thigh));
        let shift = hips - thighs[0].midpoint(thighs[1]);
        let [left_drop, right_drop] = [0, 1].map(|side| self.hip_drop(side, thighs[side] + shift, ankles[side]));
        let position = pose.position(target.hips()) + shift - DVec3::Y * left_drop.max(right_drop);
        pose.move_to(target.hips(), position);
    }

    /// How far the hips come down for a foot that is out of reach and near the ground.
    fn hip_drop(&self, side: usize, thigh: DVec3, ankle: DVec3) -> f64 {
        let leg = thigh - ankle;
        let max_length = MAX_LEG_EXTENSION * self.leg_length;
        let max_height = (max_length.powi(2) - leg.with_y(0.0).length_squared()).max(0.0).sqrt();
        let excess = (leg.y - max_height).clamp(0.0, MAX_HIP_DROP * self.leg_length);
        let foot_lift = ankle.y - self.target_rest[self.target.parts.foot(side)].translation.y;
        excess * smoothstep(2.0 - foot_lift / self.leg_length / HIP_DROP_FOOT_HEIGHT)
    }

    fn place_foot(&self, pose: &mut Pose<'_>, source_pose: &Matrices, side: usize, ankle: DVec3) {
        let leg @ [_, shin, foot] = self.target.parts.legs[side];
        let [source_thigh, _, source_foot] = self.source.legs[side];
        if self.target.skeleton.descends_from(foot, shin) {
            let knee_direction = self.source_anatomy.frame(source_thigh, source_pose) * DVec3::NEG_Z;
            ik::reach(pose, leg, ankle, knee_direction);
        } else {
            // Some rigs parent the foot elsewhere, as an IK handle. It is carried to the end of the shin.
            let posed_from_rest = pose.matrix(shin) * self.target_rest[shin].inverse();
            pose.move_to(
                foot,
                posed_from_rest.transform_point3(self.target_rest[foot].translation),
            );
        }
        let frame = self.source_anatomy.frame(source_foot, source_pose);
        self.set_frame(pose, foot, frame);
        if let Some(toe) = self.target.parts.toes[side] {
            self.flatten_toe(pose, toe, frame);
        }
    }

    /// A toe undoes up to a radian of its foot's pitch, and so lies flat until the foot leaves the ground.
    fn flatten_toe(&self, pose: &mut Pose<'_>, toe: usize, foot_frame: DQuat) {
        let lift = (pose.position(toe).y - self.target_rest[toe].translation.y) / self.leg_length;
        let forward = foot_frame * DVec3::Z;
        let up = foot_frame * DVec3::Y;
        let pitch = libm::atan2(-forward.y, up.y).clamp(0.0, 1.0);
        let angle = -pitch * smoothstep(1.0 - lift / TOE_RELEASE_HEIGHT);
        pose.turn(toe, DQuat::from_axis_angle(foot_frame * DVec3::X, angle));
    }
}

/// From the ankle to the toe, in the foot's anatomical frame. `None` if the body has no toe there.
fn ball_offset(body: &Humanoid, anatomy: &Anatomy, side: usize, pose: &Matrices) -> Option<DVec3> {
    let foot = body.foot(side);
    let toe = body.toes[side]?;
    Some(anatomy.frame(foot, pose).inverse() * (pose[toe].translation - pose[foot].translation))
}
