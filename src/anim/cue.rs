//! How an object plays clips one after another, and cross-fades between them.

use std::sync::Arc;

use glam::{DQuat, DVec3, DVec4};

use super::{
    clip::{Clip, Property},
    clock::{Moment, SAME_TIME},
    humanoid::Humanoid,
    ik,
    root_motion::{PlanarTransform, RootMotion},
    skeleton::{Pose, Skeleton},
    transform::Transform,
};

/// Root motion is integrated across a cross-fade in this many steps.
const BLEND_STEPS: u32 = 48;

/// One entry of an object's `clips`, in scene time.
#[derive(Debug)]
pub struct Cue {
    pub clip: Arc<Clip>,
    pub start: f64,
    /// The seconds that it takes to fade in.
    pub blend: f64,
    pub speed: f64,
    /// `from` and `to` bound the part that is played, in the clip's own time.
    pub from: f64,
    pub to: f64,
    pub looping: bool,
    /// The root motion that was taken out of the clip, and moves the object instead.
    pub travel: Option<RootMotion>,
    /// If set, distance along a path drives the clip instead of time, at this many of the model's units a clip second.
    pub pace: Option<f64>,
}

impl Cue {
    /// The clip seconds played by a scene time, not yet wrapped or clamped.
    fn played(&self, time: f64, distance_at: &dyn Fn(f64) -> f64) -> f64 {
        match self.pace {
            Some(pace) => (distance_at(time.max(self.start)) - distance_at(self.start)) / pace,
            None => (time - self.start).max(0.0) * self.speed,
        }
    }

    fn clip_time(&self, played: f64) -> f64 {
        let length = self.to - self.from;
        if self.looping && length > 0.0 {
            self.from + played.rem_euclid(length)
        } else {
            self.from + played.min(length)
        }
    }

    /// A cut is decided at the frame's time, so that no shutter sees both sides of it.
    pub(super) fn weight(&self, scene: Moment) -> f64 {
        if self.blend > 0.0 {
            ((scene.instant - self.start) / self.blend).clamp(0.0, 1.0)
        } else {
            f64::from(scene.frame + SAME_TIME >= self.start)
        }
    }

    /// How far its root motion moves the object between two scene times.
    fn root_delta(&self, from: f64, to: f64) -> PlanarTransform {
        let Some(root_motion) = &self.travel else {
            return PlanarTransform::default();
        };
        let at = |time: f64| root_motion.after(self.played(time, &|_| 0.0), self.looping);
        at(from).inverse().then(at(to))
    }
}

struct ActiveCue<'a> {
    cue: &'a Cue,
    /// Against the blend of all the cues before it.
    weight: f64,
}

/// The cues that show at one instant, earliest first. `cues` are in order of start. The first holds its first pose
/// before it starts, unless it fades in from rest.
fn active_cues(cues: &[Cue], scene: Moment) -> Vec<ActiveCue<'_>> {
    let started = cues.partition_point(|cue| cue.start <= scene.instant.max(scene.frame + SAME_TIME));
    let mut active = Vec::new();
    for (index, cue) in cues.iter().enumerate().take(started.max(1)).rev() {
        let is_held = index == 0 && cue.blend == 0.0;
        let weight = if is_held { 1.0 } else { cue.weight(scene) };
        active.push(ActiveCue { cue, weight });
        if weight == 1.0 {
            break;
        }
    }
    active.reverse();
    active
}

struct Layer<'a> {
    clip: &'a Clip,
    /// In the clip's own time.
    moment: Moment,
    /// Against the blend of all the layers before it.
    weight: f64,
}

/// The blend of clips at one instant.
#[derive(Default)]
pub struct Mix<'a> {
    layers: Vec<Layer<'a>>,
    /// By side, from a `FootLock`.
    pub foot_offsets: [DVec3; 2],
}

impl<'a> Mix<'a> {
    /// `distance_at` gives how far along its path the object is at a scene time.
    pub fn new(cues: &'a [Cue], scene: Moment, distance_at: &dyn Fn(f64) -> f64) -> Self {
        let mut layers = Vec::new();
        for ActiveCue { cue, weight } in active_cues(cues, scene) {
            let moment = Moment {
                instant: cue.clip_time(cue.played(scene.instant, distance_at)),
                frame: cue.clip_time(cue.played(scene.frame, distance_at)),
            };
            layers.push(Layer {
                clip: &cue.clip,
                moment,
                weight,
            });
        }
        Self {
            layers,
            ..Self::default()
        }
    }

    /// A node's transform within its parent.
    pub fn local(&self, node: usize, rest: Transform) -> Transform {
        let mut blended = rest;
        for layer in &self.layers {
            let local = layer.clip.local(node, rest, layer.moment);
            blended = if layer.weight == 1.0 {
                local
            } else {
                blended.mix(&local, layer.weight)
            };
        }
        blended
    }

    /// One of a node's properties other than its transform.
    pub fn value(&self, node: usize, property: Property, rest: DVec4) -> DVec4 {
        let mut blended = rest;
        for layer in &self.layers {
            let value = layer.clip.value(node, property, layer.moment).unwrap_or(rest);
            blended += (value - blended) * layer.weight;
        }
        blended
    }

    pub fn is_blending(&self) -> bool {
        self.layers.iter().any(|layer| layer.weight < 1.0)
    }

    pub fn pose<'s>(&self, skeleton: &'s Skeleton, body: Option<&Humanoid>) -> Pose<'s> {
        let mut pose = Pose::from_fn(skeleton, |node, rest| self.local(node, rest));
        if let Some(body) = body
            && self.is_blending()
        {
            self.correct_feet(&mut pose, body);
        }
        pose
    }

    /// Blending angles would swing a foot through the floor, so IK puts it on the line between the clips' feet.
    fn correct_feet(&self, pose: &mut Pose<'_>, body: &Humanoid) {
        for (side, leg @ [_, shin, foot]) in body.legs.into_iter().enumerate() {
            if !pose.skeleton.descends_from(foot, shin) {
                continue;
            }
            let ball = body.toes[side].unwrap_or(foot);
            let foot_before = pose.matrix(foot);
            let wanted = self.blended_position(pose.skeleton, ball) + self.foot_offsets[side];
            let ankle = foot_before.translation + wanted - pose.position(ball);
            ik::reach(pose, leg, ankle, DVec3::ZERO);
            pose.orient(foot, &foot_before, DQuat::IDENTITY);
        }
    }

    /// The blend of where each layer alone puts a joint, in the model's space.
    pub(super) fn blended_position(&self, skeleton: &Skeleton, joint: usize) -> DVec3 {
        let mut blended = skeleton.at_rest().position(joint);
        for layer in &self.layers {
            let mut position = DVec3::ZERO;
            for node in skeleton.lineage(joint) {
                let local = layer.clip.local(node, skeleton.joints[node].rest, layer.moment);
                position = local.matrix().transform_point3(position);
            }
            blended = blended.lerp(position, layer.weight);
        }
        blended
    }
}

/// The root motion accumulated by a scene time.
struct Knot {
    time: f64,
    transform: PlanarTransform,
}

/// Where root motion has carried an object. Velocities blend as poses do, so it never jumps.
#[derive(Default)]
pub struct Journey {
    /// In order of time, through every cross-fade. Empty if no cue has root motion.
    knots: Vec<Knot>,
}

impl Journey {
    pub fn new(cues: &[Cue]) -> Self {
        let mut journey = Self::default();
        if cues.iter().all(|cue| cue.travel.is_none()) {
            return journey;
        }
        let mut times = Vec::new();
        for cue in cues {
            for step in 0..=BLEND_STEPS {
                times.push(cue.start + cue.blend * f64::from(step) / f64::from(BLEND_STEPS));
            }
        }
        times.sort_by(f64::total_cmp);
        times.dedup();
        for time in times {
            let transform = journey.at(cues, time);
            journey.knots.push(Knot { time, transform });
        }
        journey
    }

    pub fn goes_anywhere(&self) -> bool {
        !self.knots.is_empty()
    }

    /// Steps on from the last knot before `time`, with the weights that hold halfway.
    pub fn at(&self, cues: &[Cue], time: f64) -> PlanarTransform {
        let passed = self.knots.partition_point(|knot| knot.time < time);
        let Some(knot) = self.knots[..passed].last() else {
            return PlanarTransform::default();
        };
        let mut delta = PlanarTransform::default();
        for ActiveCue { cue, weight } in active_cues(cues, Moment::at(knot.time.midpoint(time))) {
            delta = delta.mix(cue.root_delta(knot.time, time), weight);
        }
        knot.transform.then(delta)
    }
}
