//! Which way is up, all along a track.
//!
//! A rotation-minimising frame (Bishop, 1975) is carried along it, and rolled toward the force that a rider feels. The
//! roll has a limited rate and is then smoothed, so the track cannot flip, whatever the curve does.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};

use crate::{anim::ik::arc, geometry::spline::Spline};

/// In gauges.
const SAMPLE_SPACING: f64 = 0.25;
const MIN_INTERVALS: f64 = 8.0;

/// Radians a gauge.
const MAX_ROLL_RATE: f64 = 0.3;

/// The roll is box-filtered this many times, over so many gauges to each side.
const SMOOTHING_PASSES: usize = 2;
const SMOOTHING_RADIUS: f64 = 3.0;

/// In gauges. Upside down, a tighter bend is a loop. On a gentler one, the track rights itself.
const MAX_LOOP_RADIUS: f64 = 150.0;

/// In g. In a loop, riders are taken to be pressed into their seats by at least this, however slowly the train goes.
const MIN_LOOP_LOAD: f64 = 0.5;

pub struct Banking<'a> {
    pub spline: &'a Spline,
    pub gauge: f64,
    /// At 1, riders feel no sideways force.
    pub amount: f64,
    /// The height at which the train would come to rest. Its speed anywhere follows from that.
    pub energy_height: f64,
}

#[derive(Clone, Copy)]
struct Sample {
    tangent: DVec3,
    /// The rotation-minimising frame's.
    untwisted_up: DVec3,
    /// Radians about the tangent, from that frame.
    roll: f64,
}

impl Sample {
    fn up(&self, extra_roll: f64) -> DVec3 {
        DQuat::from_axis_angle(self.tangent, self.roll + extra_roll) * self.untwisted_up
    }
}

impl Banking<'_> {
    /// Evenly spaced, from the start of the track to its end.
    pub fn up_vectors(&self) -> Vec<DVec3> {
        let length = self.spline.length();
        let intervals = (length / self.gauge / SAMPLE_SPACING).ceil().max(MIN_INTERVALS) as usize;
        let spacing = length / intervals as f64;
        // A closed track is run three times, so that the middle lap has settled and has neighbours to be smoothed with.
        let laps = if self.spline.is_closed { 3 } else { 1 };
        let mut samples: Vec<Sample> = Vec::new();
        for index in 0..=laps * intervals {
            samples.push(self.next_sample(samples.last(), index as f64 * spacing, spacing));
        }
        let radius = ((SMOOTHING_RADIUS * self.gauge / spacing) as usize).max(1);
        for _ in 0..SMOOTHING_PASSES {
            smooth_rolls(&mut samples, radius);
        }

        let lap = &samples[laps / 2 * intervals..][..=intervals];
        // The twist by which a closed track would miss its own start is spread along it.
        let gap = if self.spline.is_closed {
            signed_angle(lap[intervals].up(0.0), lap[0].up(0.0), lap[0].tangent) % TAU
        } else {
            0.0
        };
        (0..=intervals)
            .map(|index| lap[index].up(gap * index as f64 / intervals as f64))
            .collect()
    }

    fn next_sample(&self, previous: Option<&Sample>, distance: f64, spacing: f64) -> Sample {
        let (position, tangent) = self.spline.at(distance);
        let transported = match previous {
            Some(previous) => arc(previous.tangent, tangent) * previous.untwisted_up,
            None => DVec3::Y.reject_from_normalized(tangent),
        };
        let normal = transported.reject_from_normalized(tangent);
        let untwisted_up = normal.normalize_or(tangent.any_orthonormal_vector());
        let roll = previous.map_or(0.0, |previous| previous.roll);
        let up = DQuat::from_axis_angle(tangent, roll) * untwisted_up;

        let force = self.seat_force(position.y, tangent, self.curvature(distance, tangent), up);
        // Under half a g the force's direction means less and less, so the track follows it more slowly.
        let max_change = match previous {
            Some(_) => MAX_ROLL_RATE * spacing / self.gauge * (2.0 * force.length()).min(1.0),
            None => PI,
        };
        Sample {
            tangent,
            untwisted_up,
            roll: roll + signed_angle(up, force, tangent).clamp(-max_change, max_change),
        }
    }

    /// Toward the centre of the bend, by a central difference over one gauge each way.
    fn curvature(&self, distance: f64, tangent: DVec3) -> DVec3 {
        let on_track = |distance: f64| {
            if self.spline.is_closed {
                distance
            } else {
                self.spline.within(distance)
            }
        };
        let behind = on_track(distance - self.gauge);
        let ahead = on_track(distance + self.gauge);
        let (_, tangent_behind) = self.spline.at(behind);
        let (_, tangent_ahead) = self.spline.at(ahead);
        (tangent_ahead - tangent_behind).reject_from_normalized(tangent) / (ahead - behind)
    }

    /// With which the seat pushes a rider, in g and across the track. `up` is the track's so far.
    fn seat_force(&self, height: f64, tangent: DVec3, curvature: DVec3, up: DVec3) -> DVec3 {
        let against_gravity = DVec3::Y.reject_from_normalized(tangent);
        let vertical = against_gravity.normalize_or(up);
        let speed_squared_over_gravity = 2.0 * (self.energy_height - height);
        let vertical_curvature = curvature.dot(vertical);
        let load = against_gravity.length() + speed_squared_over_gravity * vertical_curvature;
        let is_looping = up.dot(vertical) < 0.0 && vertical_curvature * self.gauge < -1.0 / MAX_LOOP_RADIUS;
        // Outside a loop, the lightness over a crest is ignored, or it would turn the track over.
        let load = if is_looping {
            load.min(-MIN_LOOP_LOAD)
        } else {
            load.max(against_gravity.length())
        };
        let sideways = curvature.reject_from_normalized(vertical) * speed_squared_over_gravity * self.amount;
        vertical * load + sideways
    }
}

fn smooth_rolls(samples: &mut [Sample], radius: usize) {
    let rolls: Vec<f64> = samples.iter().map(|sample| sample.roll).collect();
    for (index, sample) in samples.iter_mut().enumerate() {
        let window = &rolls[index.saturating_sub(radius)..(index + radius + 1).min(rolls.len())];
        sample.roll = window.iter().sum::<f64>() / window.len() as f64;
    }
}

/// Radians about `axis`, to which both vectors are perpendicular.
fn signed_angle(from: DVec3, to: DVec3, axis: DVec3) -> f64 {
    libm::atan2(from.cross(to).dot(axis), from.dot(to))
}
