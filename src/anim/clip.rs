//! A model's animations, and how an object plays them one after another.

use glam::{DQuat, DVec4, Vec4};

use super::{
    clock::{Moment, SAME_TIME},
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
}

#[derive(Debug)]
pub struct Track {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Not empty, and never decreasing.
    pub times: Vec<f32>,
    pub values: Vec<Vec4>,
}

impl Track {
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
            return value(if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key });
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
    tracks: Vec<Track>,
}

impl Clip {
    pub fn new(name: String, mut tracks: Vec<Track>) -> Self {
        tracks.sort_by_key(|track| track.node);
        let duration = tracks.iter().filter_map(|track| track.times.last()).fold(0.0, |a, &b| f32::max(a, b));
        Self { name, duration: f64::from(duration), tracks }
    }

    pub fn moved_nodes(&self) -> impl Iterator<Item = usize> {
        let varies = |track: &&Track| track.values.iter().any(|value| *value != track.values[0]);
        self.tracks.iter().filter(varies).map(|track| track.node)
    }

    pub fn posed_nodes(&self) -> impl Iterator<Item = usize> {
        self.tracks.iter().map(|track| track.node)
    }

    fn pose(&self, node: usize, mut pose: Transform, moment: Moment) -> Transform {
        let first = self.tracks.partition_point(|track| track.node < node);
        for track in self.tracks[first..].iter().take_while(|track| track.node == node) {
            let value = track.sample(moment);
            match track.property {
                Property::Position => pose.position = value.truncate(),
                Property::Rotation => pose.rotation = unit_rotation(value),
                Property::Scale => pose.scale = value.truncate(),
            }
        }
        pose
    }
}

/// One entry of an object's `clips`, in scene time.
#[derive(Debug)]
pub struct Cue {
    pub clip: usize,
    pub start: f64,
    pub blend: f64,
    pub speed: f64,
    pub from: f64,
    pub to: f64,
    pub looping: bool,
}

impl Cue {
    fn clip_time(&self, scene_time: f64) -> f64 {
        let (played, length) = ((scene_time - self.start).max(0.0) * self.speed, self.to - self.from);
        self.from + if self.looping && length > 0.0 { played % length } else { played.min(length) }
    }

    fn weight(&self, scene: Moment) -> f64 {
        if self.blend > 0.0 {
            ((scene.instant - self.start) / self.blend).clamp(0.0, 1.0)
        } else {
            f64::from(scene.frame + SAME_TIME >= self.start)
        }
    }
}

/// The clips that show at one instant, each blended over those before it.
pub struct Mix<'a>(Vec<(&'a Clip, Moment, f64)>);

impl<'a> Mix<'a> {
    /// `cues` are in order of start. The first holds its first pose before it starts, unless it blends in from rest.
    pub fn new(clips: &'a [Clip], cues: &[Cue], scene: Moment) -> Self {
        let started = cues.partition_point(|cue| cue.start <= scene.instant.max(scene.frame + SAME_TIME));
        let mut layers = Vec::new();
        for (index, cue) in cues.iter().enumerate().take(started.max(1)).rev() {
            let weight = if index == 0 && cue.blend == 0.0 { 1.0 } else { cue.weight(scene) };
            let moment = Moment { instant: cue.clip_time(scene.instant), frame: cue.clip_time(scene.frame) };
            layers.push((&clips[cue.clip], moment, weight));
            if weight == 1.0 {
                break;
            }
        }
        layers.reverse();
        Self(layers)
    }

    pub fn pose(&self, node: usize, rest: Transform) -> Transform {
        self.0.iter().fold(rest, |below, &(clip, moment, weight)| {
            let pose = clip.pose(node, rest, moment);
            if weight == 1.0 { pose } else { below.mix(&pose, weight) }
        })
    }
}
