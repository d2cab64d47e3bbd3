//! How an object plays clips one after another.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{
    clip::Clip,
    clock::{Moment, SAME_TIME},
    humanoid::Humanoid,
    ik,
    root_motion::{RootMotion, Step},
    skeleton::{Pose, Skeleton},
    transform::Transform,
};

/// How many pieces a blend's travel is summed in.
const BLEND_STEPS: u32 = 48;

/// One entry of an object's `clips`, in scene time.
#[derive(Debug)]
pub struct Cue {
    pub clip: Arc<Clip>,
    pub start: f64,
    pub blend: f64,
    pub speed: f64,
    pub from: f64,
    pub to: f64,
    pub looping: bool,
    /// What was taken out of the clip, to carry the object by.
    pub travel: Option<RootMotion>,
    /// With this, distance along a path plays the clip, and not time. It is in the model's units a clip second.
    pub pace: Option<f64>,
}

impl Cue {
    fn played(&self, time: f64, distance_at: &dyn Fn(f64) -> f64) -> f64 {
        match self.pace {
            Some(pace) => (distance_at(time.max(self.start)) - distance_at(self.start)) / pace,
            None => (time - self.start).max(0.0) * self.speed,
        }
    }

    fn clip_time(&self, played: f64) -> f64 {
        let length = self.to - self.from;
        self.from
            + if self.looping && length > 0.0 {
                played.rem_euclid(length)
            } else {
                played.min(length)
            }
    }

    fn weight(&self, scene: Moment) -> f64 {
        if self.blend > 0.0 {
            ((scene.instant - self.start) / self.blend).clamp(0.0, 1.0)
        } else {
            f64::from(scene.frame + SAME_TIME >= self.start)
        }
    }

    fn step(&self, [from, to]: [f64; 2]) -> Step {
        let at = |travel: &RootMotion, time: f64| travel.after(self.played(time, &|_| 0.0), self.looping);
        self.travel.as_ref().map_or(Step::default(), |travel| {
            at(travel, from).inverse().then(at(travel, to))
        })
    }
}

/// The cues that show at one instant, each with its weight over those before it. `cues` are in order of start. The
/// first holds its first pose before it starts, unless it blends in from rest.
fn showing(cues: &[Cue], scene: Moment) -> Vec<(&Cue, f64)> {
    let started = cues.partition_point(|cue| cue.start <= scene.instant.max(scene.frame + SAME_TIME));
    let mut layers = Vec::new();
    for (index, cue) in cues.iter().enumerate().take(started.max(1)).rev() {
        let weight = if index == 0 && cue.blend == 0.0 {
            1.0
        } else {
            cue.weight(scene)
        };
        layers.push((cue, weight));
        if weight == 1.0 {
            break;
        }
    }
    layers.reverse();
    layers
}

#[derive(Default)]
pub struct Mix<'a>(Vec<(&'a Clip, Moment, f64)>);

impl<'a> Mix<'a> {
    /// `distance_at` gives how far along its path the object is at a scene time.
    pub fn new(cues: &'a [Cue], scene: Moment, distance_at: &dyn Fn(f64) -> f64) -> Self {
        let layer = |(cue, weight): (&'a Cue, f64)| {
            let [instant, frame] =
                [scene.instant, scene.frame].map(|time| cue.clip_time(cue.played(time, distance_at)));
            (&*cue.clip, Moment { instant, frame }, weight)
        };
        Self(showing(cues, scene).into_iter().map(layer).collect())
    }

    pub fn local(&self, node: usize, rest: Transform) -> Transform {
        self.0.iter().fold(rest, |below, &(clip, moment, weight)| {
            let pose = clip.local(node, rest, moment);
            if weight == 1.0 { pose } else { below.mix(&pose, weight) }
        })
    }

    pub fn is_blending(&self) -> bool {
        self.0.iter().any(|(.., weight)| *weight < 1.0)
    }

    /// Blending angles would swing a foot through the floor, so a body's feet go straight from one pose's to the other's.
    pub fn pose<'s>(&self, skeleton: &'s Skeleton, body: Option<&Humanoid>) -> Pose<'s> {
        let locals = skeleton
            .joints
            .iter()
            .enumerate()
            .map(|(node, joint)| self.local(node, joint.rest));
        let mut pose = Pose {
            skeleton,
            locals: locals.collect(),
        };
        let Some(body) = body.filter(|_| self.is_blending()) else {
            return pose;
        };
        for (leg @ [_, shin, foot], toe) in body.legs.into_iter().zip(body.toes) {
            let (ball, before) = (toe.unwrap_or(foot), pose.matrix(foot));
            let wanted = self
                .0
                .iter()
                .fold(skeleton.at_rest().position(ball), |below, &(clip, moment, weight)| {
                    let carry = |at: DVec3, node: usize| {
                        clip.local(node, skeleton.joints[node].rest, moment)
                            .matrix()
                            .transform_point3(at)
                    };
                    below.lerp(skeleton.lineage(ball).fold(DVec3::ZERO, carry), weight)
                });
            if skeleton.descends_from(foot, shin) {
                let ankle = before.translation + wanted - pose.position(ball);
                ik::reach(&mut pose, leg, ankle, DVec3::ZERO);
                pose.orient(foot, &before, DQuat::IDENTITY);
            }
        }
        pose
    }

    pub fn weight(&self, node: usize, target: usize, rest: f64) -> f64 {
        self.0.iter().fold(rest, |below, &(clip, moment, weight)| {
            below + (clip.weight(node, target, moment).unwrap_or(rest) - below) * weight
        })
    }
}

/// Where root motion has carried an object. Velocities blend as poses do, so it never jumps.
#[derive(Default)]
pub struct Journey(Vec<(f64, Step)>);

impl Journey {
    pub fn new(cues: &[Cue]) -> Self {
        let within = |cue: &Cue| {
            let (start, blend) = (cue.start, cue.blend);
            (0..=BLEND_STEPS).map(move |step| start + blend * f64::from(step) / f64::from(BLEND_STEPS))
        };
        let mut times: Vec<f64> = cues.iter().flat_map(within).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let (mut journey, travels) = (Self::default(), cues.iter().any(|cue| cue.travel.is_some()));
        for time in times.into_iter().filter(|_| travels) {
            journey.0.push((time, journey.at(cues, time)));
        }
        journey
    }

    pub fn goes_anywhere(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn at(&self, cues: &[Cue], time: f64) -> Step {
        let Some(&(since, so_far)) = self.0[..self.0.partition_point(|(knot, _)| *knot < time)].last() else {
            return Step::default();
        };
        let middle = since.midpoint(time);
        let layers = showing(
            cues,
            Moment {
                instant: middle,
                frame: middle,
            },
        )
        .into_iter();
        so_far.then(layers.fold(Step::default(), |below, (cue, weight)| {
            below.mix(cue.step([since, time]), weight)
        }))
    }
}
