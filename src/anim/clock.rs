//! The two clocks. Scene time is the integral of `[time] speed` over film time.

use super::{integral::Integral, keys::Keys};

/// Times closer than this are one time: `6.2 + 0.1` and frame 189 of 30 a second differ only by rounding.
pub const SAME_TIME: f64 = 1e-9;

/// The latest time that a timeline can name, in seconds.
pub const END_OF_TIME: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    Film,
    Scene,
}

/// One instant within a frame's shutter, on one clock.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub instant: f64,
    /// The frame's own time, at which anything that jumps is read.
    pub frame: f64,
}

impl Moment {
    /// A time outside any shutter.
    pub fn at(time: f64) -> Self {
        Self {
            instant: time,
            frame: time,
        }
    }
}

/// One instant on both clocks.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub film: Moment,
    pub scene: Moment,
}

impl Now {
    /// The same time on both clocks, outside any shutter.
    pub fn both(time: f64) -> Self {
        let moment = Moment::at(time);
        Self {
            film: moment,
            scene: moment,
        }
    }

    pub fn on(self, clock: Clock) -> Moment {
        match clock {
            Clock::Film => self.film,
            Clock::Scene => self.scene,
        }
    }

    /// The frame's own time, whichever instant of its shutter this is.
    pub fn of_frame(self) -> Self {
        Self {
            film: Moment::at(self.film.frame),
            scene: Moment::at(self.scene.frame),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Clocks {
    speed: Integral,
}

impl Default for Clocks {
    fn default() -> Self {
        Self::new(Keys::constant(1.0))
    }
}

impl Clocks {
    pub fn new(speed: Keys<f64>) -> Self {
        Self {
            speed: Integral::new(speed),
        }
    }

    /// The film time `instant`, within the shutter of a frame at film time `frame`.
    pub fn now(&self, frame: f64, instant: f64) -> Now {
        let scene = Moment {
            instant: self.scene_time(instant),
            frame: self.scene_time(frame),
        };
        Now {
            film: Moment { instant, frame },
            scene,
        }
    }

    pub fn at(&self, film_time: f64) -> Now {
        self.now(film_time, film_time)
    }

    /// A scene time as simulations see it: outside any shutter, and the same at any frame rate.
    pub fn at_scene_time(&self, time: f64) -> Now {
        Now {
            film: Moment::at(self.film_time(time).min(END_OF_TIME)),
            scene: Moment::at(time),
        }
    }

    pub fn scene_time(&self, film_time: f64) -> f64 {
        self.speed.until(film_time)
    }

    /// The first film time at which scene time reaches `scene_time`; infinite if it never does.
    pub fn film_time(&self, scene_time: f64) -> f64 {
        // The margin lets a clock that glides to a halt exactly on the moment count as reaching it.
        let reached = |film_time: f64| self.scene_time(film_time) >= scene_time * (1.0 - 1e-14);
        let mut before = 0.0;
        let mut after = END_OF_TIME;
        if !reached(after) {
            return f64::INFINITY;
        }
        // 64 bisections narrow the whole range to far less than a nanosecond.
        for _ in 0..64 {
            let middle = (before + after) / 2.0;
            if reached(middle) {
                after = middle;
            } else {
                before = middle;
            }
        }
        to_nanosecond(after)
    }
}

/// Drops the rounding noise of a sum or a search, so that a time reads as the decimal that was meant.
pub fn to_nanosecond(time: f64) -> f64 {
    (time * 1e9).round() / 1e9
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anim::keys::{Ease, Key, Repeat};

    fn slowing(ease: Ease, to: f64, repeat: Repeat) -> Keys<f64> {
        let keys = vec![
            Key {
                time: 1.0,
                value: 1.0,
                ease,
            },
            Key {
                time: 3.0,
                value: to,
                ease,
            },
        ];
        Keys::new(keys, repeat, Clock::Film)
    }

    #[test]
    fn scene_time_is_the_area_under_the_speed() {
        for ease in [Ease::Smooth, Ease::Linear, Ease::Step] {
            for repeat in [Repeat::Hold, Repeat::Cycle, Repeat::Bounce] {
                let speed = slowing(ease, 0.2, repeat);
                let clocks = Clocks::new(speed.clone());
                let midpoints = (0..7_500).map(|i| (f64::from(i) + 0.5) / 1000.0);
                let area: f64 = midpoints.map(|time| speed.at(clocks.at(time)) / 1000.0).sum();
                assert!((clocks.scene_time(7.5) - area).abs() < 1e-6, "{ease:?} {repeat:?}");
            }
        }
    }

    #[test]
    fn a_stopped_clock_reaches_its_last_moment_and_no_later_one() {
        let clocks = Clocks::new(slowing(Ease::Linear, 0.0, Repeat::Hold));
        assert_eq!(clocks.film_time(0.0), 0.0);
        assert_eq!(clocks.film_time(1.75), 2.0);
        assert!((clocks.film_time(2.0) - 3.0).abs() < 1e-6);
        assert_eq!(clocks.film_time(2.001), f64::INFINITY);
    }
}
