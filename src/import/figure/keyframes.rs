//! The curves that the figure's clips are drawn with.

use std::f64::consts::TAU;

use crate::anim::{
    clock::{Clock, Now},
    keys::{Blend, Ease, Key, Keys, Repeat},
};

pub fn key<T>(time: f64, value: T) -> Key<T> {
    Key {
        time,
        value,
        ease: Ease::Smooth,
    }
}

/// A smooth curve through keyframes, which holds its ends.
pub struct Curve<T>(Keys<T>);

impl<T: Blend> Curve<T> {
    pub fn new(keys: impl Into<Vec<Key<T>>>) -> Self {
        Self(Keys::new(keys.into(), Repeat::Hold, Clock::Film))
    }

    pub fn at(&self, time: f64) -> T {
        self.0.at(Now::both(time))
    }
}

/// A cosine that peaks where `phase` is a whole number.
pub fn wave(phase: f64) -> f64 {
    libm::cos(TAU * phase)
}
