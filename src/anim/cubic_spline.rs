//! The cubic spline with continuous acceleration, as weights on the keys that it passes through.

use super::keys::{Ease, Key};

/// A key's pull falls at least by half from each key to the next, and by nearly three quarters where they are evenly spaced.
/// Those farther off than this are left out.
const REACH: usize = 16;

pub struct Weights {
    /// The index of the key that `shares` start with.
    pub first: usize,
    /// They add up to 1.
    pub shares: Vec<f64>,
}

/// For the point `fraction` of the way through the segment after `key`, whose ease is `Spline`.
pub fn weights<T>(keys: &[Key<T>], key: usize, fraction: f64) -> Weights {
    let last = keys.len() - 1;
    let is_spline = |segment: &usize| keys[*segment].ease == Ease::Spline;
    let start = key - (0..key).rev().take(REACH).take_while(is_spline).count();
    let end = key + 1 + (key + 1..last).take(REACH).take_while(is_spline).count();
    // With one more on each side, for the slopes at its ends.
    let first = start.saturating_sub(1);
    let count = (end + 1).min(last) + 1 - first;
    let duration = |segment: usize| keys[segment + 1].time - keys[segment].time;
    let secant = |from: usize, to: usize| {
        let mut slope = vec![0.0; count];
        slope[to - first] = (keys[to].time - keys[from].time).recip();
        slope[from - first] = -slope[to - first];
        slope
    };
    // Where the spline ends, it takes the slope of the segment beyond, or comes to rest.
    let end_slope = |at: usize, beyond: Option<usize>| match beyond.map(|segment| (segment, keys[segment].ease)) {
        Some((segment, Ease::Linear)) => secant(segment, segment + 1),
        Some((_, Ease::Smooth | Ease::Spline)) => secant(at - 1, at + 1),
        Some((_, Ease::Step)) | None => vec![0.0; count],
    };

    // Thomas's algorithm. Each row says that a key's slope, plus `upper` times the next one's, is `known`.
    let mut rows = vec![Row {
        upper: 0.0,
        known: end_slope(start, start.checked_sub(1)),
    }];
    for at in start + 1..end {
        let [before, after] = [duration(at - 1), duration(at)];
        let previous = &rows[rows.len() - 1];
        let diagonal = 2.0 * (before + after) - after * previous.upper;
        let [rise_in, rise_out] = [secant(at - 1, at), secant(at, at + 1)];
        let known =
            |index: usize| 3.0 * (after * rise_in[index] + before * rise_out[index]) - after * previous.known[index];
        rows.push(Row {
            upper: before / diagonal,
            known: (0..count).map(|index| known(index) / diagonal).collect(),
        });
    }
    let mut slope_in = end_slope(end, (end < last).then_some(end));
    let mut slope_out = Vec::new();
    for row in rows[key - start..].iter().rev() {
        slope_out = slope_in;
        slope_in = row
            .known
            .iter()
            .zip(&slope_out)
            .map(|(known, next)| known - row.upper * next)
            .collect();
    }

    // Hermite's basis.
    let tangents = duration(key) * fraction * (1.0 - fraction);
    let share = |(slope_in, slope_out): (&f64, &f64)| tangents * (slope_in * (1.0 - fraction) - slope_out * fraction);
    let mut shares: Vec<f64> = slope_in.iter().zip(&slope_out).map(share).collect();
    let eased = fraction * fraction * (3.0 - 2.0 * fraction);
    shares[key - first] += 1.0 - eased;
    shares[key + 1 - first] += eased;
    Weights { first, shares }
}

struct Row {
    upper: f64,
    /// As weights on the keys.
    known: Vec<f64>,
}
