//! Plays one skeleton's clip on another. The parts turn as the source's do; the hips and the feet go where the source's
//! go, scaled by the length of the legs, and the knees bend to fit.

mod anatomy;
mod hands;
mod measure;
mod planting;
mod solver;

use anatomy::Anatomy;
use glam::{DAffine3, DVec3};
use measure::{
    Matrices, ankle_midpoint, flat_foot_poses, is_standing, leftward, leg_length, median_clearance, root_midpoint,
    up_axis,
};
use solver::{FlatFoot, Solver};

use super::{
    clip::{Clip, Track, sampling_times},
    humanoid::Humanoid,
    ik::arc,
    root_motion::heading,
    skeleton::Skeleton,
};

/// Two rest transforms are the same if they differ by less than this share of the bone's length, or of one unit.
const REST_TOLERANCE: f64 = 1e-3;

/// The way that a capture faces is averaged over this many poses at its start: half a second.
const FACING_POSES: usize = 60;
/// A capture is aligned by its travel instead if it goes at least this many leg lengths, within this many radians of
/// the way that it faces.
const MIN_TRAVEL: f64 = 0.5;
const MAX_TRAVEL_ANGLE: f64 = 0.6;

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub skeleton: &'a Skeleton,
    pub parts: &'a Humanoid,
}

/// A take's lowest joint is within this many leg lengths of its floor, and never farther below than the second.
const MAX_FLOOR_DISTANCE: f64 = 0.25;
const MAX_FLOOR_DEPTH: f64 = 0.05;

/// The way up of a take that stands along another axis than its rest pose does. `None` for any other take.
///
/// A body that lies or crawls is along another axis too, but it then rests on its rest pose's floor.
pub fn wrong_up_axis(clip: &Clip, span: [f64; 2], source: Body<'_>) -> Option<DVec3> {
    let rest = source.skeleton.at_rest().matrices();
    let pose_at = |time: f64| clip.pose(source.skeleton, time).matrices();
    let poses: Vec<Matrices> = sampling_times(span).into_iter().map(pose_at).collect();
    let rest_up = up_axis(source.parts, [&rest]);
    let posed_up = up_axis(source.parts, &poses);
    if posed_up == rest_up || !is_standing(source.parts, &rest) {
        return None;
    }
    let clearance = |up: DVec3| median_clearance(source.parts, &poses, up) / leg_length(source.parts, &rest);
    let stands = clearance(posed_up).abs() < MAX_FLOOR_DISTANCE;
    let lies = (-MAX_FLOOR_DEPTH..MAX_FLOOR_DISTANCE).contains(&clearance(rest_up));
    (stands && !lies).then_some(posed_up)
}

/// The clip as it is, if the target has each joint that it moves, by name and at the same rest.
pub fn by_name(clip: &Clip, source: &Skeleton, target: &Skeleton) -> Option<Clip> {
    let mut tracks = Vec::new();
    for track in &clip.tracks {
        let joint = &source.joints[track.node];
        let node = target.find(&joint.name)?;
        let tolerance = REST_TOLERANCE * joint.rest.position.length().max(1.0);
        if !target.joints[node]
            .rest
            .matrix()
            .abs_diff_eq(joint.rest.matrix(), tolerance)
        {
            return None;
        }
        tracks.push(Track { node, ..track.clone() });
    }
    Some(Clip {
        pace: clip.pace,
        ..Clip::new(clip.name.clone(), tracks)
    })
}

/// `is_capture` is for a source with no mesh, whose rest pose and floor mean little. `up` is the clip's, where
/// that is known.
pub fn retarget(
    clip: &Clip,
    span: [f64; 2],
    source: Body<'_>,
    is_capture: bool,
    up: Option<DVec3>,
    target: Body<'_>,
) -> Clip {
    let times = sampling_times(span);
    let source_rest = source.skeleton.at_rest().matrices();
    let target_rest = target.skeleton.at_rest().matrices();
    let mut poses: Vec<Matrices> = times
        .iter()
        .map(|&time| clip.pose(source.skeleton, time).matrices())
        .collect();
    let guess = || {
        if is_capture {
            likely_up(source.parts, &source_rest, &poses)
        } else {
            DVec3::Y
        }
    };
    let upright = DAffine3::from_quat(arc(up.unwrap_or_else(guess), DVec3::Y));
    transform_all(&mut poses, upright);
    let source_anatomy = if is_capture {
        align_capture(source.parts, &mut poses);
        Anatomy::of_capture(source.parts, &source_rest, &poses)
    } else {
        Anatomy::at_rest(source.parts, &source_rest)
    };
    let target_leg_length = leg_length(target.parts, &target_rest);
    let scale = target_leg_length / leg_length(source.parts, &poses[0]).max(1e-12);
    let solver = Solver {
        source: source.parts,
        source_anatomy,
        target,
        target_anatomy: Anatomy::at_rest(target.parts, &target_rest),
        target_rest: &target_rest,
        leg_length: target_leg_length,
        scale,
    };

    let flat_feet = [0, 1].map(|side| {
        let foot = source.parts.foot(side);
        if is_capture {
            FlatFoot::new(foot, &flat_foot_poses(source.parts, side, &poses))
        } else {
            FlatFoot::new(foot, &[&source_rest])
        }
    });
    // The lift brings the source's ankles, when its feet are flat, to the height of the target's.
    let source_ankle_height = flat_feet[0].ankle_height.midpoint(flat_feet[1].ankle_height);
    let lift = DVec3::Y * (ankle_midpoint(target.parts, &target_rest).y - scale * source_ankle_height);
    let hips: Vec<DVec3> = poses
        .iter()
        .map(|pose| root_midpoint(pose, &source.parts.legs) * scale + lift)
        .collect();
    let planting_step = is_capture.then(|| (times[1] - times[0]).max(1e-9));
    let [left, right] = [0, 1].map(|side| solver.ankle_path(side, &poses, &flat_feet[side], &hips, planting_step));

    let hands = [0, 1].map(|side| hands::HandMap::new(side, (source, &source_rest), (target, &target_rest)));
    let solve = |index: usize| {
        let mut pose = solver.pose(&poses[index], hips[index], [left[index], right[index]]);
        hands
            .iter()
            .flatten()
            .for_each(|hand| hand.copy(&mut pose, &poses[index]));
        pose
    };
    let solved: Vec<_> = (0..poses.len()).map(solve).collect();
    Clip {
        pace: clip.pace.map(|pace| pace * scale),
        ..Clip::of_poses(clip.name.clone(), &times, &solved)
    }
}

fn likely_up(body: &Humanoid, rest: &Matrices, poses: &[Matrices]) -> DVec3 {
    // Poses that disagree with a standing rest pose are of a body that lies or crawls, and do not say which way is up.
    if is_standing(body, rest) {
        up_axis(body, [rest])
    } else {
        up_axis(body, poses)
    }
}

/// A capture starts anywhere, facing anywhere. This puts its start at the origin, going along +Z.
fn align_capture(body: &Humanoid, poses: &mut [Matrices]) {
    let start = root_midpoint(&poses[0], &body.legs).with_y(0.0);
    let end = root_midpoint(&poses[poses.len() - 1], &body.legs).with_y(0.0);
    let first_poses = poses.iter().take(FACING_POSES);
    let left_of_hips: DVec3 = first_poses.map(|pose| leftward(pose, &body.legs).with_y(0.0)).sum();
    let left_of_travel = DVec3::Y.cross(end - start);
    let goes_ahead = left_of_travel.length() > MIN_TRAVEL * leg_length(body, &poses[0])
        && left_of_travel.angle_between(left_of_hips) < MAX_TRAVEL_ANGLE;
    let left = if goes_ahead { left_of_travel } else { left_of_hips };
    transform_all(
        poses,
        DAffine3::from_rotation_y(-heading(left)) * DAffine3::from_translation(-start),
    );
}

fn transform_all(poses: &mut [Matrices], transform: DAffine3) {
    for matrix in poses.iter_mut().flatten() {
        *matrix = transform * *matrix;
    }
}
