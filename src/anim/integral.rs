//! The exact area under a keyed rate, such as the scene's speed or a shake's frequency.

use super::keys::{Keys, Repeat};

#[derive(Clone, Debug)]
pub struct Integral {
    rate: Keys<f64>,
    /// The area from the first key to each key.
    area_to_key: Vec<f64>,
}

impl Integral {
    pub fn new(rate: Keys<f64>) -> Self {
        let mut area_to_key = vec![0.0];
        for key in 0..rate.keys().len() - 1 {
            area_to_key.push(area_to_key[key] + segment_area(&rate, key, 1.0));
        }
        Self { rate, area_to_key }
    }

    /// The area from time 0 to `time`.
    pub fn until(&self, time: f64) -> f64 {
        self.antiderivative(time) - self.antiderivative(0.0)
    }

    fn antiderivative(&self, time: f64) -> f64 {
        let keys = self.rate.keys();
        if let [only] = keys {
            return only.value * time;
        }
        let last = keys.len() - 1;
        let wrapped = self.rate.wrap(time);
        let (key, fraction) = self.rate.locate(wrapped.time);
        let partial = self.area_to_key[key] + segment_area(&self.rate, key, fraction);
        if self.rate.repeat() == Repeat::Hold {
            let held = if time < wrapped.time { 0 } else { last };
            return partial + (time - wrapped.time) * keys[held].value;
        }
        let per_period = self.area_to_key[last];
        let in_period = if wrapped.is_reversed {
            per_period - partial
        } else {
            partial
        };
        wrapped.periods * per_period + in_period
    }
}

/// The area under the first `fraction` of the segment after `key`, by Simpson's rule, which is exact for a cubic.
fn segment_area(rate: &Keys<f64>, key: usize, fraction: f64) -> f64 {
    let at = |fraction: f64| rate.interpolate(key, fraction, |value| *value);
    let duration = rate.keys()[key + 1].time - rate.keys()[key].time;
    duration * fraction * (at(0.0) + 4.0 * at(fraction / 2.0) + at(fraction)) / 6.0
}
