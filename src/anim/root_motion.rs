//! Root motion: splits a clip into its movement over the ground, and a clip that plays in place.

use std::cmp::Reverse;

use glam::{DAffine3, DQuat, DVec3};

use super::{
    clip::{Clip, Property, sampling_times},
    keys::smoothstep,
    skeleton::{Pose, Skeleton},
};

/// A smaller change of heading, in degrees, is taken for the hips' sway, which would bend a straight run.
const MIN_TURN: f64 = 40.0;
/// Seconds over which a loop's last pose is eased into its first.
const SEAM_SECONDS: f64 = 0.25;
/// A loop counts as in place if it moves less than this share of the skeleton's height, and as standing still if the
/// ground passes under it by less than that each second.
const MIN_TRAVEL: f64 = 0.1;
/// Keeps a clip of one pose from dividing by 0.
const MIN_SECONDS: f64 = 1e-9;

/// A rigid motion over level ground.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanarTransform {
    pub offset: DVec3,
    /// Radians about +Y.
    pub yaw: f64,
}

impl PlanarTransform {
    pub fn rotation(self) -> DQuat {
        DQuat::from_rotation_y(self.yaw)
    }

    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation(), self.offset)
    }

    /// `next` is in the frame that this one ends in.
    pub fn then(self, next: Self) -> Self {
        Self {
            offset: self.offset + self.rotation() * next.offset,
            yaw: self.yaw + next.yaw,
        }
    }

    pub fn inverse(self) -> Self {
        Self {
            offset: self.rotation().inverse() * -self.offset,
            yaw: -self.yaw,
        }
    }

    pub fn mix(self, other: Self, weight: f64) -> Self {
        Self {
            offset: self.offset.lerp(other.offset, weight),
            yaw: self.yaw + (other.yaw - self.yaw) * weight,
        }
    }

    /// By repeated squaring, so that a late time costs little more than an early one.
    fn repeated(self, times: u64) -> Self {
        if times == 0 {
            return Self::default();
        }
        let pairs = self.then(self).repeated(times / 2);
        if times % 2 == 1 { self.then(pairs) } else { pairs }
    }
}

/// Radians about +Y, for something whose +X is `side`. Unlike the forward axis, that stays level when a body pitches.
pub fn heading(side: DVec3) -> f64 {
    libm::atan2(-side.z, side.x)
}

#[derive(Debug)]
pub struct RootMotion {
    /// Relative to the start, at evenly spaced times. There are at least two.
    samples: Vec<PlanarTransform>,
    duration: f64,
}

impl RootMotion {
    /// The motion once `played` seconds of the clip have passed.
    pub fn after(&self, played: f64, looping: bool) -> PlanarTransform {
        let last = self.samples.len() - 1;
        let laps = played / self.duration.max(MIN_SECONDS);
        let whole_laps = if looping { laps.floor() } else { 0.0 };
        let position = (laps - whole_laps).min(1.0) * last as f64;
        let index = (position as usize).min(last - 1);
        let in_lap = self.samples[index].mix(self.samples[index + 1], position - index as f64);
        self.samples[last].repeated(whole_laps as u64).then(in_lap)
    }

    /// In the model's units a second.
    pub fn speed(&self) -> f64 {
        self.samples[self.samples.len() - 1].offset.length() / self.duration.max(MIN_SECONDS)
    }

    /// The root motion of `span` of a clip, and the clip without it. `bones` marks the nodes that a skin is bound to.
    pub fn split(clip: &Clip, skeleton: &Skeleton, bones: &[bool], span: [f64; 2], looping: bool) -> (Self, Clip) {
        let [from, to] = span;
        let duration = to - from;
        let times = sampling_times(span);
        let mut poses: Vec<Pose<'_>> = times.iter().map(|&time| clip.pose(skeleton, time)).collect();

        let mut samples = extract(clip, &mut poses, looping);
        let from_start = samples[0].inverse();
        for sample in &mut samples {
            *sample = from_start.then(*sample);
        }

        if looping {
            let min_travel = MIN_TRAVEL * rest_height(skeleton);
            let is_in_place = samples[samples.len() - 1].offset.length() < min_travel;
            if is_in_place {
                let velocity = match clip.pace {
                    Some(pace) => DVec3::Z * pace,
                    None => -ground_velocity(&poses, bones, duration),
                };
                let velocity = if velocity.length() > min_travel {
                    velocity
                } else {
                    DVec3::ZERO
                };
                for (sample, time) in samples.iter_mut().zip(&times) {
                    sample.offset += velocity * (time - from);
                }
            }
            close_seam(&mut poses, &times);
        }

        let mut tracks = Clip::of_poses(String::new(), &times, &poses).tracks;
        let morphs = clip
            .tracks
            .iter()
            .filter(|track| matches!(track.property, Property::Morph(_)));
        tracks.extend(morphs.cloned());
        (Self { samples, duration }, Clip::new(clip.name.clone(), tracks))
    }
}

fn rest_height(skeleton: &Skeleton) -> f64 {
    let matrices = skeleton.at_rest().matrices();
    matrices.iter().map(|matrix| matrix.translation.y).fold(0.0, f64::max)
}

/// Takes the roots' motion over the ground out of each pose, and returns it. A straight loop moves at an even speed,
/// and keeps its surge and sway in the poses.
fn extract(clip: &Clip, poses: &mut [Pose<'_>], looping: bool) -> Vec<PlanarTransform> {
    let skeleton = poses[0].skeleton;
    let roots = moving_roots(clip, skeleton);
    let Some(&main_root) = roots.first() else {
        return vec![PlanarTransform::default(); poses.len()];
    };
    let origin = clip.pose(skeleton, 0.0).position(main_root);
    let offsets: Vec<DVec3> = poses
        .iter()
        .map(|pose| (pose.position(main_root) - origin).with_y(0.0))
        .collect();
    let total_yaw = total_yaw(poses, main_root);
    let last = poses.len() - 1;

    let mut samples = Vec::with_capacity(poses.len());
    for (index, pose) in poses.iter_mut().enumerate() {
        let progress = index as f64 / last as f64;
        let offset = if looping && total_yaw == 0.0 {
            offsets[0].lerp(offsets[last], progress)
        } else {
            offsets[index]
        };
        let sample = PlanarTransform {
            offset,
            yaw: total_yaw * progress,
        };
        for &root in &roots {
            let in_place = sample.inverse().matrix().transform_point3(pose.position(root));
            pose.move_to(root, in_place);
            pose.turn(root, sample.rotation().inverse());
        }
        samples.push(sample);
    }
    samples
}

/// Summed from pose to pose, so that it can exceed half a turn. It is 0 if below `MIN_TURN`.
fn total_yaw(poses: &[Pose<'_>], root: usize) -> f64 {
    let yaw_between = |pair: &[Pose<'_>]| heading(pair[1].turned_since(root, &pair[0].matrix(root)) * DVec3::X);
    let yaw: f64 = poses.windows(2).map(yaw_between).sum();
    if yaw.abs() > MIN_TURN.to_radians() { yaw } else { 0.0 }
}

/// The topmost nodes that the clip translates, starting with the one that has most descendants.
fn moving_roots(clip: &Clip, skeleton: &Skeleton) -> Vec<usize> {
    let translated: Vec<usize> = clip
        .tracks
        .iter()
        .filter(|track| track.property == Property::Position && track.varies())
        .map(|track| track.node)
        .collect();
    let mut roots = translated.clone();
    roots.retain(|&node| !translated.iter().any(|&other| skeleton.descends_from(node, other)));
    let descendants = |root: usize| {
        (0..skeleton.joints.len())
            .filter(|&node| skeleton.descends_from(node, root))
            .count()
    };
    roots.sort_by_cached_key(|&root| Reverse(descendants(root)));
    roots
}

/// The lowest joint of one pose.
struct Contact {
    height: f64,
    velocity: DVec3,
}

/// How the ground passes under a gait in place: the median velocity of the lowest joint, over the quarter of the poses
/// in which that joint is lowest.
fn ground_velocity(poses: &[Pose<'_>], bones: &[bool], duration: f64) -> DVec3 {
    let joint_positions = |pose: &Pose<'_>| pose.matrices().iter().map(|matrix| matrix.translation).collect();
    let frames: Vec<Vec<DVec3>> = poses.iter().map(joint_positions).collect();
    let moves = |node: usize| frames.iter().any(|frame| frame[node].distance(frames[0][node]) > 1e-4);
    let has_skin = bones.contains(&true);
    // Descendants of bones count too: rigid parts hang on the last joints of a chain, which no skin lists.
    let is_of_body = |node: usize| !has_skin || poses[0].skeleton.lineage(node).any(|above| bones[above]);
    let candidates: Vec<usize> = (0..bones.len())
        .filter(|&node| moves(node) && is_of_body(node))
        .collect();

    let mut contacts = Vec::new();
    for (frame, next) in frames.iter().zip(&frames[1..]) {
        if let Some(&foot) = candidates.iter().min_by(|&&a, &&b| frame[a].y.total_cmp(&frame[b].y)) {
            contacts.push(Contact {
                height: frame[foot].y,
                velocity: (next[foot] - frame[foot]) * (poses.len() - 1) as f64 / duration.max(MIN_SECONDS),
            });
        }
    }
    contacts.sort_by(|a, b| a.height.total_cmp(&b.height));
    contacts.truncate(contacts.len().div_ceil(4));

    let mut median = |axis: usize| {
        contacts.sort_by(|a, b| a.velocity[axis].total_cmp(&b.velocity[axis]));
        contacts
            .get(contacts.len() / 2)
            .map_or(0.0, |contact| contact.velocity[axis])
    };
    DVec3::new(median(0), 0.0, median(2))
}

/// Spreads the difference between a loop's last pose and its first over its final moments.
fn close_seam(poses: &mut [Pose<'_>], times: &[f64]) {
    let first = poses[0].locals.clone();
    let last = poses[poses.len() - 1].locals.clone();
    let end = times[times.len() - 1];
    let seam = SEAM_SECONDS.min((end - times[0]) / 2.0).max(MIN_SECONDS);
    for (pose, time) in poses.iter_mut().zip(times).filter(|(_, time)| end - **time < seam) {
        let weight = smoothstep(1.0 - (end - time) / seam);
        for ((local, first), last) in pose.locals.iter_mut().zip(&first).zip(&last) {
            let correction = DQuat::IDENTITY.slerp(first.rotation * last.rotation.inverse(), weight);
            local.position += (first.position - last.position) * weight;
            local.rotation = correction * local.rotation;
        }
    }
}
