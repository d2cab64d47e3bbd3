//! Inverse kinematics, in the model's space.

use glam::{DQuat, DVec3};

use super::skeleton::Pose;

/// The shortest turn from one direction to another, and none if either has no length.
pub fn arc(from: DVec3, to: DVec3) -> DQuat {
    from.try_normalize()
        .zip(to.try_normalize())
        .map_or(DQuat::IDENTITY, |(from, to)| DQuat::from_rotation_arc(from, to))
}

/// Bends a limb of three joints so that the last is at `target`, or as near as it reaches. The middle one stays on the
/// side that it is on, which for a straight limb is `bend`.
pub fn reach(pose: &mut Pose<'_>, [upper, lower, end]: [usize; 3], target: DVec3, bend: DVec3) {
    let [root, middle, tip] = [upper, lower, end].map(|joint| pose.position(joint));
    let (first, second) = (root.distance(middle), middle.distance(tip));
    let Some(along) = (target - root).try_normalize().filter(|_| first > 0.0 && second > 0.0) else {
        return;
    };
    let span = root
        .distance(target)
        .max((first - second).abs() + 1e-6 * first)
        .min(first + second);

    let swing = arc(tip - root, along);
    let outward = (swing * (middle - root + bend * 0.1 * first)).reject_from_normalized(along);
    let outward = outward.normalize_or(along.any_orthonormal_vector());
    let forward = (span * span + first * first - second * second) / (2.0 * span);
    let knee = along * forward + outward * (first * first - forward * forward).max(0.0).sqrt();
    pose.turn(upper, arc(swing * (middle - root), knee) * swing);
    let middle = pose.position(lower);
    pose.turn(lower, arc(pose.position(end) - middle, root + along * span - middle));
}

/// Rolls a limb about the line between its ends, by `weight` of the way until its middle joint points at `pole`.
pub fn roll_toward(pose: &mut Pose<'_>, [upper, lower, end]: [usize; 3], pole: DVec3, weight: f64) {
    let [root, middle, tip] = [upper, lower, end].map(|joint| pose.position(joint));
    let Some(along) = (tip - root).try_normalize() else {
        return;
    };
    let [from, to] = [middle, pole].map(|point| (point - root).reject_from_normalized(along));
    pose.turn(
        upper,
        DQuat::from_axis_angle(along, from.cross(to).dot(along).atan2(from.dot(to)) * weight),
    );
}
