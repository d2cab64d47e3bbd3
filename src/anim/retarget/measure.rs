//! Measurements of a posed body, from the positions of its joints alone.

use glam::{DAffine3, DVec3};

use crate::anim::humanoid::Humanoid;

/// A pose, as `model_from_joint` for every joint.
pub type Matrices = Vec<DAffine3>;

/// Cosines. A standing trunk is within about 32° of upright, and its shoulders are within about 37° of its hips.
const MIN_UPRIGHTNESS: f64 = 0.85;
const MIN_SHOULDER_ALIGNMENT: f64 = 0.8;

/// A foot is taken to lie flat in one pose out of this many.
const POSES_PER_FLAT_FOOT: usize = 12;

/// From the right shoulder or hip to the left.
pub fn leftward(pose: &Matrices, [left, right]: &[[usize; 3]; 2]) -> DVec3 {
    pose[left[0]].translation - pose[right[0]].translation
}

/// Between the shoulders, or between the hips.
pub fn root_midpoint(pose: &Matrices, [left, right]: &[[usize; 3]; 2]) -> DVec3 {
    pose[left[0]].translation.midpoint(pose[right[0]].translation)
}

pub fn ankle_midpoint(body: &Humanoid, pose: &Matrices) -> DVec3 {
    pose[body.foot(0)].translation.midpoint(pose[body.foot(1)].translation)
}

/// The mean of the two, from hip to knee to ankle.
pub fn leg_length(body: &Humanoid, pose: &Matrices) -> f64 {
    let bones = body.legs.iter().flat_map(|leg| leg.windows(2));
    let lengths = bones.map(|bone| pose[bone[0]].translation.distance(pose[bone[1]].translation));
    lengths.sum::<f64>() / 2.0
}

/// The signed axis nearest to the mean direction from the feet to the head.
pub fn up_axis<'a>(body: &Humanoid, poses: impl IntoIterator<Item = &'a Matrices>) -> DVec3 {
    let feet_to_head = |pose: &Matrices| pose[body.head()].translation - ankle_midpoint(body, pose);
    let up: DVec3 = poses.into_iter().map(feet_to_head).sum();
    let axis = up.abs().max_position();
    DVec3::AXES[axis] * up[axis].signum()
}

/// Whether a rest pose is a standing body. That of some capture systems is a heap of bones.
pub fn is_standing(body: &Humanoid, rest: &Matrices) -> bool {
    let trunk = (rest[body.head()].translation - root_midpoint(rest, &body.legs)).normalize_or_zero();
    let shoulders = leftward(rest, &body.arms).normalize_or_zero();
    let hips = leftward(rest, &body.legs).normalize_or_zero();
    trunk.dot(up_axis(body, [rest])) > MIN_UPRIGHTNESS && shoulders.dot(hips) > MIN_SHOULDER_ALIGNMENT
}

/// The poses in which a foot is lowest, and so lies flat. The very lowest comes first.
pub fn flat_foot_poses<'a>(body: &Humanoid, side: usize, poses: &'a [Matrices]) -> Vec<&'a Matrices> {
    let foot = body.foot(side);
    let toe = body.toes[side].unwrap_or(foot);
    let height = |pose: &Matrices| pose[foot].translation.y + pose[toe].translation.y;
    let mut lowest: Vec<&Matrices> = poses.iter().collect();
    lowest.sort_by(|a, b| height(a).total_cmp(&height(b)));
    lowest.truncate(poses.len().div_ceil(POSES_PER_FLAT_FOOT));
    lowest
}

/// How far along `up` the lowest hand, foot or hip is from the origin, in the middle one of the poses.
pub fn median_clearance(body: &Humanoid, poses: &[Matrices], up: DVec3) -> f64 {
    let lowest = |pose: &Matrices| {
        body.roles()
            .map(|(_, joint)| pose[joint].translation.dot(up))
            .fold(f64::INFINITY, f64::min)
    };
    let mut heights: Vec<f64> = poses.iter().map(lowest).collect();
    heights.sort_by(f64::total_cmp);
    heights[heights.len() / 2]
}
