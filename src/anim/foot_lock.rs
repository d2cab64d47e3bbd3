//! Keeps feet planted through a cross-fade.
//!
//! Two clips seldom have a foot in the same place, so fading from one to the other would drag it over the floor. Here a
//! foot makes up that distance only while it is in the air. One that never leaves the floor takes a step.

use glam::DVec3;

use super::{
    clock::Moment,
    cue::{Cue, Mix},
    humanoid::Humanoid,
    keys::smoothstep,
    skeleton::Skeleton,
};

/// A cross-fade is followed in so many steps.
const STEPS: usize = 24;

/// These are in leg lengths, and tuned by eye. A foot is on the floor up to the first height, and clear of it from the second.
const PLANTED_HEIGHT: f64 = 0.01;
const LIFTED_HEIGHT: f64 = 0.05;
const MAX_STEP_HEIGHT: f64 = 0.08;
const STEP_HEIGHT_PER_LENGTH: f64 = 0.5;

/// With this share of the fade in the air, a foot needs no step of its own.
const ENOUGH_AIR: f64 = 0.15;

pub struct FootLock<'a> {
    pub cues: &'a [Cue],
    pub skeleton: &'a Skeleton,
    pub body: &'a Humanoid,
    /// As for `Mix::new`.
    pub distance_at: &'a dyn Fn(f64) -> f64,
}

/// One of `STEPS`.
struct Span {
    /// How far the fade alone moves the foot in it.
    drag: DVec3,
    /// From 0 on the floor to 1.
    air: f64,
}

impl FootLock<'_> {
    /// For each side, what to add to the place that the fades give its foot, in the model's space.
    pub fn offsets(&self, time: f64) -> [DVec3; 2] {
        let mut offsets = [DVec3::ZERO; 2];
        for (index, cue) in self.cues.iter().enumerate() {
            let weight = cue.weight(Moment::at(time));
            for (side, offset) in offsets.iter_mut().enumerate() {
                *offset *= 1.0 - weight;
                if weight > 0.0 && weight < 1.0 {
                    *offset += self.offset(index, side, weight);
                }
            }
        }
        offsets
    }

    /// `weight` is how far the fade into cue `index` has come.
    fn offset(&self, index: usize, side: usize, weight: f64) -> DVec3 {
        let rest = self.skeleton.at_rest();
        let [thigh, _, foot] = self.body.legs[side];
        let leg_length = rest.position(thigh).distance(rest.position(foot));
        let spans = self.spans(index, side, leg_length);
        let share_passed = |span: usize| (weight * STEPS as f64 - span as f64).clamp(0.0, 1.0);
        let whole_drag: DVec3 = spans.iter().map(|span| span.drag).sum();
        let whole_air: f64 = spans.iter().map(|span| span.air).sum();
        let mut drag = DVec3::ZERO;
        let mut air = 0.0;
        for (number, span) in spans.iter().enumerate() {
            drag += span.drag * share_passed(number);
            air += span.air * share_passed(number);
        }
        // The left foot steps in the first half, and the right in the second.
        let step = (2.0 * weight - side as f64).clamp(0.0, 1.0);
        let step_share = (1.0 - whole_air / (ENOUGH_AIR * STEPS as f64)).max(0.0);
        let made_up = step_share * smoothstep(smoothstep(step)) + (1.0 - step_share) * air / whole_air.max(1e-9);
        let height = (STEP_HEIGHT_PER_LENGTH * whole_drag.length()).min(MAX_STEP_HEIGHT * leg_length);
        whole_drag * made_up - drag + DVec3::Y * step_share * height * (4.0 * step * (1.0 - step)).powi(2)
    }

    fn spans(&self, index: usize, side: usize, leg_length: f64) -> [Span; STEPS] {
        let cue = &self.cues[index];
        let ball = self.body.toes[side].unwrap_or(self.body.foot(side));
        let floor = self.skeleton.at_rest().position(ball).y;
        std::array::from_fn(|span| {
            let weight = (span as f64 + 0.5) / STEPS as f64;
            let moment = Moment::at(cue.start + cue.blend * weight);
            let from = Mix::new(&self.cues[..index], moment, self.distance_at).blended_position(self.skeleton, ball);
            let between =
                Mix::new(&self.cues[..=index], moment, self.distance_at).blended_position(self.skeleton, ball);
            let height = (between.y - floor) / leg_length;
            Span {
                drag: (between - from).with_y(0.0) / weight / STEPS as f64,
                air: smoothstep((height - PLANTED_HEIGHT) / (LIFTED_HEIGHT - PLANTED_HEIGHT)),
            }
        })
    }
}
