//! Keys of a distance that changes in proportion, so that a descent through many powers of ten looks even.

use super::{clock::Now, keys::Keys};

/// Metres. A key that is nearer to its base, or past it, counts as 1 m from a lower one.
const MIN_DISTANCE: f64 = 0.01;

pub struct Proportional {
    /// Of the distances from `base`.
    pub logarithms: Keys<f64>,
    base: f64,
    /// The range of the keys, which rounding must not leave.
    least: f64,
    greatest: f64,
}

impl Proportional {
    /// The proportions are those of the values less `base`.
    pub fn new(keys: &Keys<f64>, base: f64) -> Self {
        let values = || keys.keys().iter().map(|key| key.value);
        let least = values().fold(f64::INFINITY, f64::min);
        let base = if least - base >= MIN_DISTANCE {
            base
        } else {
            least - 1.0
        };
        Self {
            logarithms: keys.map(|value| libm::log(value - base)),
            base,
            least,
            greatest: values().fold(least, f64::max),
        }
    }

    pub fn at(&self, now: Now) -> f64 {
        (self.base + libm::exp(self.logarithms.at(now))).clamp(self.least, self.greatest)
    }
}
