//! Foot planting: holds a foot still while it bears weight. A motion capture's feet wander by centimetres.
//!
//! Lengths are in leg lengths. The thresholds are tuned by eye.

use glam::DVec3;

use crate::anim::keys::smoothstep;

/// A foot is in contact while it is lower than this, and slower than `MAX_SPEED` plus a share of the hips' speed.
const MAX_HEIGHT: f64 = 0.06;
const MAX_SPEED: f64 = 0.5;
const HIP_SPEED_SHARE: f64 = 0.15;
/// A foot that strays farther from its mean position during a contact is sliding on purpose, as a dancer's does.
const MAX_DRIFT: f64 = 0.14;
const MIN_CONTACT_SECONDS: f64 = 0.04;
/// How long a correction takes to fade, before and after a contact.
const FADE_SECONDS: f64 = 0.12;

/// What moves the foot onto its spot at one sample of a contact.
struct Correction {
    sample: usize,
    offset: DVec3,
}

/// `balls` is the path of the foot's ball, `floors` the lowest that it can be, and `hips` the path of the body. All are
/// sampled `time_step` apart.
pub fn plant(balls: &mut [DVec3], floors: &[f64], hips: &[DVec3], time_step: f64) {
    let in_contact = detect_contacts(balls, floors, hips, time_step);
    let corrections = corrections(balls, floors, &in_contact, time_step);
    for (sample, ball) in balls.iter_mut().enumerate() {
        let next = corrections.partition_point(|correction| correction.sample < sample);
        let before = corrections[..next].last();
        let after = corrections.get(next);
        // Each must have faded out by the time the other is at full strength.
        let fade = match (before, after) {
            (Some(before), Some(after)) => FADE_SECONDS.min((after.sample - before.sample) as f64 * time_step),
            _ => FADE_SECONDS,
        };
        let faded = |correction: &Correction| {
            let seconds_away = correction.sample.abs_diff(sample) as f64 * time_step;
            correction.offset * smoothstep(1.0 - seconds_away / fade)
        };
        *ball += before.into_iter().chain(after).map(faded).sum::<DVec3>();
        ball.y = ball.y.max(floors[sample]);
    }
}

fn detect_contacts(balls: &[DVec3], floors: &[f64], hips: &[DVec3], time_step: f64) -> Vec<bool> {
    let count = balls.len();
    let half_window = (MIN_CONTACT_SECONDS / 2.0 / time_step).ceil().min(count as f64) as usize;
    let is_in_contact = |sample: usize| {
        let before = sample.saturating_sub(half_window);
        let after = (sample + half_window).min(count - 1);
        let seconds = (after - before) as f64 * time_step;
        let speed = |path: &[DVec3]| (path[after] - path[before]).with_y(0.0).length() / seconds;
        let is_low = balls[sample].y - floors[sample] < MAX_HEIGHT;
        is_low && speed(balls) < MAX_SPEED + HIP_SPEED_SHARE * speed(hips)
    };
    (0..count).map(is_in_contact).collect()
}

/// In order of sample.
fn corrections(balls: &[DVec3], floors: &[f64], in_contact: &[bool], time_step: f64) -> Vec<Correction> {
    let mut corrections = Vec::new();
    let mut start = 0;
    for run in in_contact.chunk_by(|a, b| a == b) {
        let samples = start..start + run.len();
        start = samples.end;
        let is_contact = run[0] && run.len() as f64 * time_step >= MIN_CONTACT_SECONDS;
        if !is_contact {
            continue;
        }
        let path = &balls[samples.clone()];
        let mean = path.iter().sum::<DVec3>() / path.len() as f64;
        let slides = path.iter().any(|ball| ball.distance(mean) > MAX_DRIFT);
        for sample in samples {
            let spot = if slides { balls[sample] } else { mean };
            let offset = spot.with_y(floors[sample]) - balls[sample];
            corrections.push(Correction { sample, offset });
        }
    }
    corrections
}
