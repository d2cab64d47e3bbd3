//! Root motion: splits a clip into its way over the ground, and a clip that stays on the spot.

use glam::{DAffine3, DQuat, DVec3};

use super::{
    clip::{Clip, Property, sampling_times},
    keys::smoothstep,
    skeleton::{Pose, Skeleton},
    transform::Transform,
};

/// A change of heading below this many degrees is the hips' sway, and would bend a straight run.
const LEAST_TURN: f64 = 40.0;
/// Seconds over which a loop's last pose is eased into its first.
const SEAM: f64 = 0.25;

/// A move over level ground.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub offset: DVec3,
    /// Radians about +Y.
    pub turn: f64,
}

impl Step {
    pub fn rotation(self) -> DQuat {
        DQuat::from_rotation_y(self.turn)
    }

    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation(), self.offset)
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            offset: self.offset + self.rotation() * next.offset,
            turn: self.turn + next.turn,
        }
    }

    pub fn inverse(self) -> Self {
        Self {
            offset: self.rotation().inverse() * -self.offset,
            turn: -self.turn,
        }
    }

    pub fn mix(self, other: Self, weight: f64) -> Self {
        Self {
            offset: self.offset.lerp(other.offset, weight),
            turn: self.turn + (other.turn - self.turn) * weight,
        }
    }

    fn repeated(self, times: u64) -> Self {
        match times {
            0 => Self::default(),
            _ if times % 2 == 1 => self.then(self.then(self).repeated(times / 2)),
            _ => self.then(self).repeated(times / 2),
        }
    }
}

/// Radians about +Y, for something whose +X is `side`. The side stays level when a body or a foot pitches.
pub fn heading(side: DVec3) -> f64 {
    (-side.z).atan2(side.x)
}

#[derive(Debug)]
pub struct RootMotion {
    /// From the start, at even times.
    steps: Vec<Step>,
    length: f64,
}

impl RootMotion {
    pub fn after(&self, played: f64, looping: bool) -> Step {
        let (last, laps) = (self.steps.len() - 1, played / self.length.max(1e-9));
        let whole = if looping { laps.floor() } else { 0.0 };
        let place = (laps - whole).min(1.0) * last as f64;
        let before = (place as usize).min(last - 1);
        self.steps[last]
            .repeated(whole as u64)
            .then(self.steps[before].mix(self.steps[before + 1], place - before as f64))
    }

    /// In the model's units a second.
    pub fn speed(&self) -> f64 {
        self.steps[self.steps.len() - 1].offset.length() / self.length.max(1e-9)
    }

    /// A loop travels evenly, and keeps its surge and sway in the pose. `bones` are the nodes that a skin hangs on.
    pub fn split(clip: &Clip, skeleton: &Skeleton, bones: &[bool], span: [f64; 2], looping: bool) -> (Self, Clip) {
        let (times, length) = (sampling_times(span), span[1] - span[0]);
        let mut poses: Vec<Pose<'_>> = times.iter().map(|&time| clip.pose(skeleton, time)).collect();
        let (roots, last) = (roots_of(clip, skeleton), times.len() - 1);
        let mut steps = vec![Step::default(); times.len()];
        if let Some(&root) = roots.first() {
            let origin = clip.pose(skeleton, 0.0).position(root);
            let offsets: Vec<DVec3> = poses
                .iter()
                .map(|pose| (pose.position(root) - origin).with_y(0.0))
                .collect();
            let turns = poses
                .windows(2)
                .map(|pair| heading(pair[1].turned_since(root, &pair[0].matrix(root)) * DVec3::X));
            let turn = Some(turns.sum::<f64>())
                .filter(|turn| turn.abs() > LEAST_TURN.to_radians())
                .unwrap_or(0.0);
            for (index, (step, pose)) in steps.iter_mut().zip(&mut poses).enumerate() {
                let along = index as f64 / last as f64;
                let offset = if looping && turn == 0.0 {
                    offsets[0].lerp(offsets[last], along)
                } else {
                    offsets[index]
                };
                *step = Step {
                    offset,
                    turn: turn * along,
                };
                for &root in &roots {
                    pose.move_to(root, step.inverse().matrix().transform_point3(pose.position(root)));
                    pose.turn(root, step.rotation().inverse());
                }
            }
        }
        let start = steps[0].inverse();
        steps.iter_mut().for_each(|step| *step = start.then(*step));
        if looping {
            let size = skeleton
                .at_rest()
                .matrices()
                .iter()
                .map(|each| each.translation.y)
                .fold(0.0, f64::max);
            if steps[last].offset.length() < 0.1 * size {
                let velocity = clip
                    .pace
                    .map_or_else(|| -ground_velocity(&poses, bones, length), |pace| DVec3::Z * pace);
                let velocity = if velocity.length() > 0.1 * size {
                    velocity
                } else {
                    DVec3::ZERO
                };
                steps
                    .iter_mut()
                    .zip(&times)
                    .for_each(|(step, time)| step.offset += velocity * (time - span[0]));
            }
            close_seam(&mut poses, &times);
        }
        let mut tracks = Clip::of_poses(String::new(), &times, &poses).tracks;
        tracks.extend(
            clip.tracks
                .iter()
                .filter(|track| matches!(track.property, Property::Morph(_)))
                .cloned(),
        );
        (Self { steps, length }, Clip::new(clip.name.clone(), tracks))
    }
}

/// The topmost nodes that the clip moves about, with the one that carries most first.
fn roots_of(clip: &Clip, skeleton: &Skeleton) -> Vec<usize> {
    let slides = clip
        .tracks
        .iter()
        .filter(|track| track.property == Property::Position && track.varies());
    let moved: Vec<usize> = slides.map(|track| track.node).collect();
    let mut roots = moved.clone();
    roots.retain(|&node| !moved.iter().any(|&other| skeleton.descends_from(node, other)));
    let carried = |root: &usize| {
        (0..skeleton.joints.len())
            .filter(|&node| skeleton.descends_from(node, *root))
            .count()
    };
    roots.sort_by_cached_key(|root| std::cmp::Reverse(carried(root)));
    roots
}

/// How the ground passes under a gait on the spot: the median velocity of its lowest joint, while that is low.
fn ground_velocity(poses: &[Pose<'_>], bones: &[bool], length: f64) -> DVec3 {
    let places: Vec<Vec<DVec3>> = poses
        .iter()
        .map(|pose| pose.matrices().iter().map(|each| each.translation).collect())
        .collect();
    let moves = |&node: &usize| places.iter().any(|each| each[node].distance(places[0][node]) > 1e-4);
    let has_skin = bones.contains(&true);
    let mut feet: Vec<usize> = (0..bones.len()).filter(moves).collect();
    // Rigid parts hang on the last joints of a chain, which no skin lists.
    feet.retain(|&node| !has_skin || poses[0].skeleton.lineage(node).any(|above| bones[above]));
    let lowest = |pair: &[Vec<DVec3>]| {
        let foot = feet
            .iter()
            .copied()
            .min_by(|&a, &b| pair[0][a].y.total_cmp(&pair[0][b].y))?;
        Some((
            pair[0][foot].y,
            (pair[1][foot] - pair[0][foot]) * (poses.len() - 1) as f64 / length.max(1e-9),
        ))
    };
    let mut contacts: Vec<(f64, DVec3)> = places.windows(2).filter_map(lowest).collect();
    contacts.sort_by(|a, b| a.0.total_cmp(&b.0));
    contacts.truncate(contacts.len().div_ceil(4));
    let mut median = |axis: usize| {
        contacts.sort_by(|a, b| a.1[axis].total_cmp(&b.1[axis]));
        contacts
            .get(contacts.len() / 2)
            .map_or(0.0, |(_, velocity)| velocity[axis])
    };
    DVec3::new(median(0), 0.0, median(2))
}

fn close_seam(poses: &mut [Pose<'_>], times: &[f64]) {
    let (first, last, end) = (
        poses[0].locals.clone(),
        poses[poses.len() - 1].locals.clone(),
        times[times.len() - 1],
    );
    let seam = SEAM.min((end - times[0]) / 2.0).max(1e-9);
    for (pose, time) in poses.iter_mut().zip(times).filter(|(_, time)| end - **time < seam) {
        let weight = smoothstep(1.0 - (end - time) / seam);
        for ((local, first), last) in pose.locals.iter_mut().zip(&first).zip(&last) {
            *local = Transform {
                position: local.position + (first.position - last.position) * weight,
                rotation: DQuat::IDENTITY.slerp(first.rotation * last.rotation.inverse(), weight) * local.rotation,
                scale: local.scale,
            };
        }
    }
}
