//! A model's animations.

use glam::{DQuat, DVec4, Vec4};

use super::{
    clock::{Moment, SAME_TIME},
    skeleton::{Pose, Skeleton},
    transform::Transform,
};

/// Close enough to resample any motion at. A take of more than five minutes gets fewer samples a second.
const SAMPLES_PER_SECOND: f64 = 120.0;
const MAX_SAMPLE_STEPS: f64 = 36_000.0;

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
    /// 1 or 0.
    Visible,
    /// Of the node's light.
    Intensity,
    /// Of the node's camera, in degrees.
    Fov,
}

impl Property {
    /// As a track stores it. It is part of a transform.
    fn value_in(self, transform: Transform) -> Vec4 {
        match self {
            Self::Rotation => DVec4::from(transform.rotation).as_vec4(),
            Self::Scale => transform.scale.as_vec3().extend(0.0),
            _ => transform.position.as_vec3().extend(0.0),
        }
    }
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
    /// A linear track through one property of `poses`. `property` is part of a transform.
    pub fn through(node: usize, property: Property, times: &[f32], poses: impl Iterator<Item = Transform>) -> Self {
        Self {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: times.into(),
            values: poses.map(|pose| property.value_in(pose)).collect(),
        }
    }

    /// Of one number. Whether a node is visible changes in steps, and all else linearly.
    #[cfg(any(feature = "fbx", feature = "usd"))]
    pub fn of_numbers(
        node: usize,
        property: Property,
        times: Vec<f32>,
        numbers: impl IntoIterator<Item = f32>,
    ) -> Self {
        let is_stepped = property == Property::Visible;
        Self {
            node,
            property,
            interpolation: if is_stepped {
                Interpolation::Step
            } else {
                Interpolation::Linear
            },
            times,
            values: numbers.into_iter().map(Vec4::splat).collect(),
        }
    }

    pub fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    fn key_value(&self, key: usize) -> DVec4 {
        let index = if self.interpolation == Interpolation::Cubic {
            3 * key + 1
        } else {
            key
        };
        self.values[index].as_dvec4()
    }

    /// As in glTF 2.0, appendix C.
    fn sample(&self, moment: Moment) -> DVec4 {
        let time = match self.interpolation {
            // Clips store their times in single precision, so a key meant for this frame can lie just after it.
            Interpolation::Step => moment.frame + moment.frame.abs() * f64::from(f32::EPSILON) + SAME_TIME,
            _ => moment.instant,
        };
        let next = self.times.partition_point(|&key| f64::from(key) <= time);
        let key = next.saturating_sub(1);
        let from = self.key_value(key);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return from;
        }
        let to = self.key_value(next);
        let duration = f64::from(self.times[next]) - f64::from(self.times[key]);
        let u = (time - f64::from(self.times[key])) / duration;
        if self.interpolation == Interpolation::Cubic {
            let out_tangent = self.values[3 * key + 2].as_dvec4();
            let in_tangent = self.values[3 * next].as_dvec4();
            let tangents = out_tangent * (1.0 - u) - in_tangent * u;
            from.lerp(to, u * u * (3.0 - 2.0 * u)) + tangents * duration * u * (1.0 - u)
        } else if self.property == Property::Rotation {
            unit_rotation(from).slerp(unit_rotation(to), u).into()
        } else {
            from.lerp(to, u)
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
    /// For a gait in place, the speed that it was made for. If `None`, that is measured from its feet.
    pub pace: Option<f64>,
}

impl Clip {
    pub fn new(name: String, mut tracks: Vec<Track>) -> Self {
        tracks.sort_by_key(|track| track.node);
        let ends = tracks.iter().filter_map(|track| track.times.last());
        let duration = ends.copied().fold(0.0, f32::max);
        Self {
            name,
            duration: f64::from(duration),
            tracks,
            pace: None,
        }
    }

    /// From poses at `times`. It has tracks for what differs from rest.
    pub fn of_poses(name: String, times: &[f64], poses: &[Pose<'_>]) -> Self {
        let times: Vec<f32> = times.iter().map(|time| *time as f32).collect();
        let mut tracks = Vec::new();
        for (node, joint) in poses[0].skeleton.joints.iter().enumerate() {
            for property in [Property::Position, Property::Rotation, Property::Scale] {
                let track = Track::through(node, property, &times, poses.iter().map(|pose| pose.locals[node]));
                if track.varies() || track.values[0] != property.value_in(joint.rest) {
                    tracks.push(track);
                }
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

    /// `pose` gives the properties that no track animates.
    pub fn local(&self, node: usize, mut pose: Transform, moment: Moment) -> Transform {
        for track in self.tracks_of(node) {
            match track.property {
                Property::Position => pose.position = track.sample(moment).truncate(),
                Property::Rotation => pose.rotation = unit_rotation(track.sample(moment)),
                Property::Scale => pose.scale = track.sample(moment).truncate(),
                _ => {}
            }
        }
        pose
    }

    /// One of a node's properties, if a track animates it.
    pub fn value(&self, node: usize, property: Property, moment: Moment) -> Option<DVec4> {
        self.tracks_of(node)
            .find(|track| track.property == property)
            .map(|track| track.sample(moment))
    }

    pub fn pose<'a>(&self, skeleton: &'a Skeleton, time: f64) -> Pose<'a> {
        Pose::from_fn(skeleton, |node, rest| self.local(node, rest, Moment::at(time)))
    }
}

/// Evenly spaced times at which to resample a clip. Both ends are among them, so there are at least two.
pub fn sampling_times([from, to]: [f64; 2]) -> Vec<f64> {
    let steps = ((to - from) * SAMPLES_PER_SECOND).ceil().clamp(1.0, MAX_SAMPLE_STEPS);
    (0..=steps as u32)
        .map(|step| from + (to - from) * f64::from(step) / steps)
        .collect()
}
