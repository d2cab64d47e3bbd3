//! The exact area under a keyed rate, such as the scene's speed or a shake's frequency.

use super::keys::{Keys, Repeat};

#[derive(Clone, Debug)]
pub struct Integral {
    rate: Keys<f64>,
    /// The area from the first key to each key.
    to_key: Vec<f64>,
}

impl Integral {
    pub fn new(rate: Keys<f64>) -> Self {
        let mut to_key = vec![0.0];
        for key in 0..rate.keys().len() - 1 {
            to_key.push(to_key[key] + integral_within(&rate, key, 1.0));
        }
        Self { rate, to_key }
    }

    /// The area from time 0.
    pub fn until(&self, time: f64) -> f64 {
        self.antiderivative(time) - self.antiderivative(0.0)
    }

    fn antiderivative(&self, time: f64) -> f64 {
        let keys = self.rate.keys();
        if let [only] = keys {
            return only.value * time;
        }
        let (period, backward, local) = self.rate.fold(time);
        let (key, fraction) = self.rate.locate(local);
        let whole = self.to_key[keys.len() - 1];
        let part = self.to_key[key] + integral_within(&self.rate, key, fraction);
        match self.rate.repeat() {
            Repeat::Hold => part + (time - local) * keys[if time < local { 0 } else { keys.len() - 1 }].value,
            _ => period * whole + if backward { whole - part } else { part },
        }
    }
}

/// Simpson's rule, which is exact for a cubic.
fn integral_within(rate: &Keys<f64>, key: usize, fraction: f64) -> f64 {
    let at = |fraction: f64| rate.within(key, fraction, |value| *value);
    let span = rate.keys()[key + 1].time - rate.keys()[key].time;
    span * fraction * (at(0.0) + 4.0 * at(fraction / 2.0) + at(fraction)) / 6.0
}
