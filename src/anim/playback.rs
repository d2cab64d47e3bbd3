//! When each step of a sequence shows.

use super::clock::Moment;

/// A time within this share of a step counts as on it, since rates and frame times are rounded.
const ON_STEP: f64 = 1e-6;

#[derive(Debug)]
pub struct Playback {
    /// Of each step, in scene time and in order. It is not empty.
    pub times: Vec<f64>,
    pub is_looping: bool,
}

/// Where a frame lies among the steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub step: usize,
    /// Of the way to the next.
    pub share: f64,
    /// How many steps on from there this instant of the shutter is.
    pub elapsed: f64,
    pub steps_per_second: f64,
    /// Whether the frame lies within the sequence's time, and not before it or after it.
    pub is_playing: bool,
}

impl Playback {
    /// The first step shows until it starts, and the last for ever. In a loop the last lasts as long as the one before.
    pub fn place(&self, moment: Moment) -> Place {
        let last = self.times.len() - 1;
        let [start, end] = [self.times[0], self.times[last]];
        let duration_of = |step: usize| match step.min(last.saturating_sub(1)) {
            _ if last == 0 => 1.0,
            step => self.times[step + 1] - self.times[step],
        };
        let tolerance = ON_STEP * duration_of(0).min(duration_of(last));
        let mut time = moment.frame;
        if self.is_looping && time > start {
            time = (time - start + tolerance).rem_euclid(end - start + duration_of(last)) + start - tolerance;
        }
        let step = self
            .times
            .partition_point(|&each| each <= time + tolerance)
            .saturating_sub(1);
        let instant = (time + moment.instant - moment.frame).clamp(start, end);
        let share = (time.clamp(start, end) - self.times[step]) / duration_of(step);
        Place {
            step,
            share: if share < ON_STEP { 0.0 } else { share },
            elapsed: (instant - time.clamp(start, end)) / duration_of(step),
            steps_per_second: duration_of(step).recip(),
            is_playing: (start - tolerance..=end + tolerance).contains(&time),
        }
    }
}
