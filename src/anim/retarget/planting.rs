//! Holds a foot still while it bears weight. A capture's feet wander by centimetres.

use glam::DVec3;

use crate::anim::keys::smoothstep;

/// In leg lengths: the highest that a planted foot seems to be, its greatest speed a second, and its greatest drift.
const HIGHEST: f64 = 0.06;
const FASTEST: f64 = 0.5;
const FARTHEST: f64 = 0.14;
/// Seconds: the shortest contact, and how long a correction takes to fade.
const SHORTEST: f64 = 0.04;
const FADE: f64 = 0.12;

/// `balls` is the way of the foot's ball, `floors` the lowest that it can be, and `hips` the way of the body. All are
/// in leg lengths, at times `step` apart.
pub fn plant(balls: &mut [DVec3], floors: &[f64], hips: &[DVec3], step: f64) {
    let (count, reach) = (
        balls.len(),
        (SHORTEST / 2.0 / step).ceil().min(balls.len() as f64) as usize,
    );
    let is_planted = |index: usize| {
        let (before, after) = (index.saturating_sub(reach), (index + reach).min(count - 1));
        let speed = |way: &[DVec3]| (way[after] - way[before]).with_y(0.0).length() / ((after - before) as f64 * step);
        balls[index].y - floors[index] < HIGHEST && speed(balls) < FASTEST + 0.15 * speed(hips)
    };
    let marked: Vec<(usize, bool)> = (0..count).map(|index| (index, is_planted(index))).collect();
    let mut held: Vec<(usize, DVec3)> = Vec::new();
    for contact in marked
        .chunk_by(|a, b| a.1 == b.1)
        .filter(|run| run[0].1 && run.len() as f64 * step >= SHORTEST)
    {
        let spot = contact.iter().map(|(index, _)| balls[*index]).sum::<DVec3>() / contact.len() as f64;
        // A dancer's slide is meant.
        let slides = contact.iter().any(|(index, _)| balls[*index].distance(spot) > FARTHEST);
        let correction = |index: usize| (if slides { balls[index] } else { spot }).with_y(floors[index]) - balls[index];
        held.extend(contact.iter().map(|(index, _)| (*index, correction(*index))));
    }
    for (index, ball) in balls.iter_mut().enumerate() {
        let next = held.partition_point(|(at, _)| *at < index);
        let (before, after) = (next.checked_sub(1).map(|before| held[before]), held.get(next).copied());
        let gap = before
            .zip(after)
            .map_or(f64::INFINITY, |(before, after)| (after.0 - before.0) as f64 * step);
        let faded = |(at, correction): (usize, DVec3)| {
            correction * smoothstep(1.0 - at.abs_diff(index) as f64 * step / FADE.min(gap))
        };
        *ball += before.into_iter().chain(after).map(faded).sum::<DVec3>();
        ball.y = ball.y.max(floors[index]);
    }
}
