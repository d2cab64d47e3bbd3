//! Which way is up, all along a track.
//!
//! The frame is carried along with no twist (Bishop, 1975), and rolled toward the force that a rider feels. It rolls at a
//! limited rate and is then smoothed, so it cannot flip, whatever the curve does.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::{anim::ik::arc, geometry::spline::Spline};

/// Lengths here are in gauges.
const STEP: f64 = 0.25;
/// Radians a gauge.
const QUICKEST_ROLL: f64 = 0.3;
const SMOOTHING: f64 = 3.0;
/// Upside down, a bend tighter than this is a loop. On a gentler one, the track rights itself.
const WIDEST_LOOP: f64 = 150.0;

pub struct Track {
    pub spline: Spline,
    pub gauge: f64,
    /// Evenly spaced, from the start to the end.
    ups: Vec<DVec3>,
}

impl Track {
    /// `head_at` gives the square of the speed at a height, over gravity.
    pub fn new(spline: Spline, gauge: f64, banking: f64, head_at: impl Fn(f64) -> f64) -> Self {
        let steps = (spline.length() / gauge / STEP).ceil().max(8.0) as usize;
        let step = spline.length() / steps as f64;
        // A closed track is run three times, so that the middle lap has settled and has neighbours to be smoothed with.
        let (first, total) = if spline.is_closed {
            (steps, 3 * steps)
        } else {
            (0, steps)
        };
        let (mut carried, mut rolls): (Vec<(DVec3, DVec3)>, Vec<f64>) = (Vec::new(), Vec::new());
        for distance in (0..=total).map(|index| index as f64 * step) {
            let (position, ahead) = spline.at(distance);
            let [before, after] =
                [distance - gauge, distance + gauge].map(|at| if spline.is_closed { at } else { spline.within(at) });
            let bend = (spline.at(after).1 - spline.at(before).1).reject_from_normalized(ahead) / (after - before);
            let skyward = DVec3::Y.reject_from_normalized(ahead);
            let untwisted = carried
                .last()
                .map_or(skyward, |(up, earlier)| arc(*earlier, ahead) * *up);
            let untwisted = untwisted
                .reject_from_normalized(ahead)
                .normalize_or(ahead.any_orthonormal_vector());
            let roll = rolls.last().copied().unwrap_or(0.0);
            let up = DQuat::from_axis_angle(ahead, roll) * untwisted;

            let (above, head) = (skyward.normalize_or(up), head_at(position.y));
            let load = skyward.length() + head * bend.dot(above);
            let is_looping = up.dot(above) < 0.0 && bend.dot(above) * gauge < -1.0 / WIDEST_LOOP;
            let load = if is_looping {
                load.min(-0.5)
            } else {
                load.max(skyward.length())
            };
            let felt = above * load + bend.reject_from_normalized(above) * head * banking;
            let wanted = libm::atan2(up.cross(felt).dot(ahead), up.dot(felt));
            let most = if rolls.is_empty() {
                PI
            } else {
                QUICKEST_ROLL * step / gauge * (2.0 * felt.length()).min(1.0)
            };
            rolls.push(roll + wanted.clamp(-most, most));
            carried.push((untwisted, ahead));
        }

        let reach = ((SMOOTHING * gauge / step) as usize).max(1);
        let smoothed = (0..2).fold(rolls, |rolls, _| {
            let mean = |index: usize| {
                let near = &rolls[index.saturating_sub(reach)..(index + reach + 1).min(rolls.len())];
                near.iter().sum::<f64>() / near.len() as f64
            };
            (0..rolls.len()).map(mean).collect()
        });
        let up_at = |index: usize, more: f64| {
            DQuat::from_axis_angle(carried[index].1, smoothed[index] + more) * carried[index].0
        };
        let (start, end) = (up_at(first, 0.0), up_at(first + steps, 0.0));
        let gap = if spline.is_closed {
            libm::atan2(end.cross(start).dot(carried[first].1), end.dot(start)) % TAU
        } else {
            0.0
        };
        Self {
            ups: (0..=steps)
                .map(|index| up_at(first + index, gap * index as f64 / steps as f64))
                .collect(),
            spline,
            gauge,
        }
    }

    /// Between the rails, with +Z ahead. An open track goes straight on past its ends.
    pub fn frame(&self, distance: f64) -> DAffine3 {
        let (within, (position, ahead)) = (self.spline.within(distance), self.spline.at(distance));
        let place = within / self.spline.length() * (self.ups.len() - 1) as f64;
        let before = (place as usize).min(self.ups.len() - 2);
        let left = self.ups[before]
            .lerp(self.ups[before + 1], place - before as f64)
            .cross(ahead)
            .normalize_or(ahead.any_orthonormal_vector());
        let past = if self.spline.is_closed { 0.0 } else { distance - within };
        DAffine3::from_mat3_translation(
            DMat3::from_cols(left, ahead.cross(left), ahead),
            position + ahead * past,
        )
    }
}
