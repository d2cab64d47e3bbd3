//! A model's animations.

use glam::{DQuat, DVec4, Vec4};

use super::{
    clock::{Moment, SAME_TIME},
    skeleton::{Pose, Skeleton},
    transform::Transform,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Three values a key: the tangent in, the value and the tangent out.
    Cubic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    Position,
    Rotation,
    Scale,
    /// The weight of one morph target.
    Morph(usize),
}

#[derive(Clone, Debug)]
pub struct Track {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Not empty, and never decreasing.
    pub times: Vec<f32>,
    pub values: Vec<Vec4>,
}

impl Track {
    /// Straight from one pose to the next. `property` is not a morph.
    pub fn through(node: usize, property: Property, times: &[f32], poses: impl Iterator<Item = Transform>) -> Self {
        let value = |pose: Transform| match property {
            Property::Rotation => DVec4::from(pose.rotation).as_vec4(),
            Property::Scale => pose.scale.as_vec3().extend(0.0),
            _ => pose.position.as_vec3().extend(0.0),
        };
        Self {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: times.into(),
            values: poses.map(value).collect(),
        }
    }

    pub fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    /// glTF 2.0, appendix C.
    fn sample(&self, moment: Moment) -> DVec4 {
        let value = |index: usize| self.values[index].as_dvec4();
        // Clips store their times in single precision, so a key meant for this frame can lie just after it.
        let time = match self.interpolation {
            Interpolation::Step => moment.frame + moment.frame.abs() * f64::from(f32::EPSILON) + SAME_TIME,
            _ => moment.instant,
        };
        let next = self.times.partition_point(|&key| f64::from(key) <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(if self.interpolation == Interpolation::Cubic {
                3 * key + 1
            } else {
                key
            });
        }
        let span = f64::from(self.times[next]) - f64::from(self.times[key]);
        let u = (time - f64::from(self.times[key])) / span;
        match (self.interpolation, self.property) {
            (Interpolation::Cubic, _) => {
                let tangents = value(3 * key + 2) * (1.0 - u) - value(3 * next) * u;
                value(3 * key + 1).lerp(value(3 * next + 1), u * u * (3.0 - 2.0 * u)) + tangents * span * u * (1.0 - u)
            }
            (_, Property::Rotation) => unit_rotation(value(key)).slerp(unit_rotation(value(next)), u).into(),
            _ => value(key).lerp(value(next), u),
        }
    }
}

pub fn unit_rotation(xyzw: DVec4) -> DQuat {
    DQuat::from_vec4(xyzw.normalize_or(DVec4::W))
}

#[derive(Debug)]
pub struct Clip {
    pub name: String,
    /// The time of the last key.
    pub duration: f64,
    /// In order of node.
    pub tracks: Vec<Track>,
    /// For a gait on the spot, the speed that it was made for. Without one, its feet tell.
    pub pace: Option<f64>,
}

impl Clip {
    pub fn new(name: String, mut tracks: Vec<Track>) -> Self {
        tracks.sort_by_key(|track| track.node);
        let duration = tracks
            .iter()
            .filter_map(|track| track.times.last())
            .fold(0.0, |a, &b| f32::max(a, b));
        Self {
            name,
            duration: f64::from(duration),
            tracks,
            pace: None,
        }
    }

    /// From poses at `times`. It has tracks for what differs from rest.
    pub fn of_poses(name: String, times: &[f64], poses: &[Pose<'_>]) -> Self {
        let (times, mut tracks) = (times.iter().map(|time| *time as f32).collect::<Vec<f32>>(), Vec::new());
        for (node, joint) in poses[0].skeleton.joints.iter().enumerate() {
            for property in [Property::Position, Property::Rotation, Property::Scale] {
                let track = Track::through(node, property, &times, poses.iter().map(|pose| pose.locals[node]));
                let rest = Track::through(node, property, &[], [joint.rest].into_iter());
                tracks.extend((track.varies() || track.values[0] != rest.values[0]).then_some(track));
            }
        }
        Self {
            duration: times.last().copied().unwrap_or(0.0).into(),
            ..Self::new(name, tracks)
        }
    }

    fn tracks_of(&self, node: usize) -> impl Iterator<Item = &Track> {
        let first = self.tracks.partition_point(|track| track.node < node);
        self.tracks[first..].iter().take_while(move |track| track.node == node)
    }

    pub fn local(&self, node: usize, mut pose: Transform, moment: Moment) -> Transform {
        for track in self.tracks_of(node) {
            match track.property {
                Property::Position => pose.position = track.sample(moment).truncate(),
                Property::Rotation => pose.rotation = unit_rotation(track.sample(moment)),
                Property::Scale => pose.scale = track.sample(moment).truncate(),
                Property::Morph(_) => {}
            }
        }
        pose
    }

    pub fn weight(&self, node: usize, target: usize, moment: Moment) -> Option<f64> {
        self.tracks_of(node)
            .find(|track| track.property == Property::Morph(target))
            .map(|track| track.sample(moment).x)
    }

    pub fn pose<'a>(&self, skeleton: &'a Skeleton, time: f64) -> Pose<'a> {
        let moment = Moment {
            instant: time,
            frame: time,
        };
        let locals = skeleton
            .joints
            .iter()
            .enumerate()
            .map(|(node, joint)| self.local(node, joint.rest, moment));
        Pose {
            skeleton,
            locals: locals.collect(),
        }
    }
}

/// Times from one to another, ends included, close enough to sample any motion at. A very long take gets fewer a second.
pub fn sampling_times([from, to]: [f64; 2]) -> Vec<f64> {
    let steps = ((to - from) * 120.0).ceil().clamp(1.0, 36_000.0);
    (0..=steps as u32)
        .map(|step| from + (to - from) * f64::from(step) / steps)
        .collect()
}
