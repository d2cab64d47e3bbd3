//! Inverse kinematics, in the model's space.

use glam::{DQuat, DVec3};

use super::skeleton::Pose;

/// The shortest rotation from one direction to another; the identity if either has no length.
pub fn arc(from: DVec3, to: DVec3) -> DQuat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => DQuat::from_rotation_arc(from, to),
        _ => DQuat::IDENTITY,
    }
}

/// Two-bone IK: bends a limb so that its end joint is at `target`, or as near as it reaches. The middle joint stays on
/// the side that it is on. A straight limb has no such side, and bends toward `bend`.
pub fn reach(pose: &mut Pose<'_>, [upper, lower, end]: [usize; 3], target: DVec3, bend: DVec3) {
    let [root, middle, tip] = [upper, lower, end].map(|joint| pose.position(joint));
    let upper_length = root.distance(middle);
    let lower_length = middle.distance(tip);
    let has_length = upper_length > 0.0 && lower_length > 0.0;
    if !has_length {
        return;
    }
    let Some(axis) = (target - root).try_normalize() else {
        return;
    };
    // The margin keeps the span above 0 when the two bones are equally long.
    let min_span = (upper_length - lower_length).abs() + 1e-6 * upper_length;
    let span = root.distance(target).max(min_span).min(upper_length + lower_length);

    let swing = arc(tip - root, axis);
    // The nudge is small, so that it decides only for a limb that is nearly straight.
    let nudged = middle - root + bend * 0.1 * upper_length;
    let outward = (swing * nudged).reject_from_normalized(axis);
    let outward = outward.normalize_or(axis.any_orthonormal_vector());

    // The law of cosines places the middle joint.
    let along_axis = (span * span + upper_length * upper_length - lower_length * lower_length) / (2.0 * span);
    let off_axis = (upper_length * upper_length - along_axis * along_axis).max(0.0).sqrt();
    let upper_bone = axis * along_axis + outward * off_axis;
    pose.turn(upper, arc(swing * (middle - root), upper_bone) * swing);

    let middle = pose.position(lower);
    let lower_bone = root + axis * span - middle;
    pose.turn(lower, arc(pose.position(end) - middle, lower_bone));
}

/// Rolls a limb about the line between its ends, by `weight` of the way until its middle joint points at `pole`.
pub fn roll_toward(pose: &mut Pose<'_>, [upper, lower, end]: [usize; 3], pole: DVec3, weight: f64) {
    let [root, middle, tip] = [upper, lower, end].map(|joint| pose.position(joint));
    let Some(axis) = (tip - root).try_normalize() else {
        return;
    };
    let from = (middle - root).reject_from_normalized(axis);
    let to = (pole - root).reject_from_normalized(axis);
    let angle = libm::atan2(from.cross(to).dot(axis), from.dot(to));
    pose.turn(upper, DQuat::from_axis_angle(axis, angle * weight));
}
