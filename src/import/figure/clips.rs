//! The figure's clips, baked from stances. Their numbers were set by eye, in seconds, metres and degrees.

use std::sync::Arc;

use super::{
    gaits::{self, Gait, RUN, WALK},
    keyframes::Curve,
    leaps,
    stance::Stance,
    standing,
};
use crate::anim::{
    clip::{Clip, sampling_times},
    keys::Key,
    skeleton::{Pose, Skeleton},
};

const BREATH_PERIOD: f64 = 4.0;
const FLAIL_PERIOD: f64 = 1.5;

pub fn all(skeleton: &Skeleton) -> Vec<Arc<Clip>> {
    let baker = Baker { skeleton };
    vec![
        baker.cycle("idle", BREATH_PERIOD, standing::idle),
        baker.cycle("sit", BREATH_PERIOD, standing::sit),
        baker.keyframed("stand_up", standing::stand_up()),
        baker.keyframed("sit_down", standing::sit_down()),
        baker.keyframed("look_around", standing::look_around()),
        baker.gait("walk", WALK, gaits::walk),
        baker.gait("run", RUN, gaits::run),
        baker.keyframed("vault", leaps::vault()),
        baker.keyframed("jump", leaps::jump()),
        baker.cycle("fall", FLAIL_PERIOD, leaps::fall),
        baker.keyframed("land", leaps::land()),
    ]
}

struct Baker<'a> {
    skeleton: &'a Skeleton,
}

impl Baker<'_> {
    /// `stance_at` takes a phase from 0 to 1.
    fn cycle(&self, name: &str, period: f64, stance_at: fn(f64) -> Stance) -> Arc<Clip> {
        self.bake(name, period, 0.0, |time| stance_at(time / period))
    }

    fn gait(&self, name: &str, gait: Gait, stance_at: fn(f64) -> Stance) -> Arc<Clip> {
        self.bake(name, gait.period, gait.speed, |time| stance_at(time / gait.period))
    }

    fn keyframed(&self, name: &str, keys: Vec<Key<Stance>>) -> Arc<Clip> {
        let duration = keys[keys.len() - 1].time;
        let curve = Curve::new(keys);
        self.bake(name, duration, 0.0, |time| curve.at(time))
    }

    fn bake(&self, name: &str, duration: f64, pace: f64, stance_at: impl Fn(f64) -> Stance) -> Arc<Clip> {
        let times = sampling_times([0.0, duration]);
        let poses: Vec<Pose<'_>> = times.iter().map(|&time| stance_at(time).pose(self.skeleton)).collect();
        Arc::new(Clip {
            pace: Some(pace),
            ..Clip::of_poses(name.into(), &times, &poses)
        })
    }
}
