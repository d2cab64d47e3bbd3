//! A value that changes: keys joined by monotone cubic, linear or step stretches.

use glam::{DVec2, DVec3};

use super::clock::{Clock, Moment, Now, SAME_TIME};

/// What can lie between two keys.
pub trait Blend: Copy {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self;
}

impl Blend for f64 {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        blend(values)
    }
}

impl Blend for DVec2 {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        Self::from_array([0, 1].map(|axis| blend(values.map(|value| value[axis]))))
    }
}

impl Blend for DVec3 {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        Self::from_array([0, 1, 2].map(|axis| blend(values.map(|value| value[axis]))))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ease {
    Smooth,
    Linear,
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Repeat {
    Hold,
    Cycle,
    Bounce,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Key<T> {
    pub time: f64,
    pub value: T,
    /// Shapes the stretch after this key.
    pub ease: Ease,
}

#[derive(Clone, Debug)]
pub struct Keys<T> {
    keys: Vec<Key<T>>,
    repeat: Repeat,
    clock: Clock,
}

/// Where a time falls: on a key's own value, or a fraction of the way through the stretch after it.
enum Place {
    On(usize),
    After(usize, f64),
}

impl<T> Keys<T> {
    /// `keys` is not empty, and its times increase.
    pub fn new(keys: Vec<Key<T>>, repeat: Repeat, clock: Clock) -> Self {
        let repeat = if keys.len() == 1 { Repeat::Hold } else { repeat };
        Self { keys, repeat, clock }
    }

    pub fn constant(value: T) -> Self {
        Self::new(
            vec![Key {
                time: 0.0,
                value,
                ease: Ease::Step,
            }],
            Repeat::Hold,
            Clock::Film,
        )
    }

    pub fn keys(&self) -> &[Key<T>] {
        &self.keys
    }

    pub fn varies(&self) -> bool {
        self.keys.len() > 1
    }

    pub fn repeat(&self) -> Repeat {
        self.repeat
    }

    /// The same timing with other values. Every value is visited, so that each can report its own problem.
    pub fn try_map<U>(&self, mut convert: impl FnMut(&T) -> Option<U>) -> Option<Keys<U>> {
        let convert = |key: &Key<T>| {
            Some(Key {
                time: key.time,
                value: convert(&key.value)?,
                ease: key.ease,
            })
        };
        let keys: Vec<Option<Key<U>>> = self.keys.iter().map(convert).collect();
        Some(Keys {
            keys: keys.into_iter().collect::<Option<_>>()?,
            repeat: self.repeat,
            clock: self.clock,
        })
    }

    /// Blends what `value_of` makes of the keys, such as the present positions of the things that they name.
    pub fn blend<V: Blend>(&self, now: Now, mut value_of: impl FnMut(&T) -> V) -> V {
        match self.place(now.on(self.clock)) {
            Place::On(key) => value_of(&self.keys[key].value),
            Place::After(key, fraction) => self.within(key, fraction, value_of),
        }
    }

    /// The value `fraction` of the way through the stretch after `key`.
    pub fn within<V: Blend>(&self, key: usize, fraction: f64, mut value_of: impl FnMut(&T) -> V) -> V {
        let around = [key.saturating_sub(1), key, key + 1, (key + 2).min(self.keys.len() - 1)].map(|i| &self.keys[i]);
        let times = around.map(|key| key.time);
        V::per_component(around.map(|key| value_of(&key.value)), |values| {
            match self.keys[key].ease {
                Ease::Smooth => monotone_hermite(times, values, fraction),
                Ease::Linear => values[1] + (values[2] - values[1]) * fraction,
                Ease::Step => values[1],
            }
        })
    }

    /// Walks from the frame's stretch toward the instant's, and stops short of any jump on the way.
    fn place(&self, moment: Moment) -> Place {
        if self.keys.len() == 1 {
            return Place::On(0);
        }
        let (mut number, _) = self.stretch_at(moment.frame + SAME_TIME);
        let (goal, fraction) = self.stretch_at(moment.instant);
        let steps = |(from, to): (usize, usize)| from != to && self.keys[from.min(to)].ease == Ease::Step;
        let mut ends = self.ends(number);
        if steps(ends) {
            return Place::On(ends.0.min(ends.1));
        }
        let direction = (goal - number).signum();
        // One period there and back meets every stretch.
        for _ in 0..(goal - number).abs().min(2 * self.keys.len() as i64) {
            let edge = if direction > 0 { ends.1 } else { ends.0 };
            number += direction;
            ends = self.ends(number);
            if steps(ends) {
                return Place::On(edge);
            }
        }
        match self.ends(goal) {
            (from, to) if from == to => Place::On(from),
            (from, to) => Place::After(from.min(to), fraction),
        }
    }

    /// The stretch that holds `time`, counted on through repeats, and how far `time` lies past its earlier key.
    fn stretch_at(&self, time: f64) -> (i64, f64) {
        let stretches = self.keys.len() - 1;
        let (period, backward, local) = self.fold(time);
        if self.repeat == Repeat::Hold && !(self.keys[0].time..self.keys[stretches].time).contains(&time) {
            return (if time < self.keys[0].time { -1 } else { stretches as i64 }, 0.0);
        }
        let (key, fraction) = self.locate(local);
        let offset = if backward { stretches - 1 - key } else { key };
        (period as i64 * stretches as i64 + offset as i64, fraction)
    }

    /// The keys at which a numbered stretch begins and ends; the same one twice where the value holds.
    fn ends(&self, number: i64) -> (usize, usize) {
        let stretches = self.keys.len() as i64 - 1;
        let offset = number.rem_euclid(stretches);
        let (from, to) = match self.repeat {
            Repeat::Hold => (number.clamp(0, stretches), (number + 1).clamp(0, stretches)),
            Repeat::Bounce if number.div_euclid(stretches) % 2 != 0 => (stretches - offset, stretches - offset - 1),
            _ => (offset, offset + 1),
        };
        (from as usize, to as usize)
    }

    /// The count of whole repeats before `time`, whether this one runs backward, and the same time among the keys.
    pub fn fold(&self, time: f64) -> (f64, bool, f64) {
        let (first, last) = (self.keys[0].time, self.keys[self.keys.len() - 1].time);
        if self.repeat == Repeat::Hold {
            return (0.0, false, time.clamp(first, last));
        }
        let period = ((time - first) / (last - first)).floor();
        let into = (time - first - period * (last - first)).clamp(0.0, last - first);
        let backward = self.repeat == Repeat::Bounce && period % 2.0 != 0.0;
        (period, backward, if backward { last - into } else { first + into })
    }

    /// The key before a time that lies among the keys, and the fraction of the way to the next.
    pub fn locate(&self, time: f64) -> (usize, f64) {
        let key = self
            .keys
            .partition_point(|key| key.time <= time)
            .clamp(1, self.keys.len() - 1)
            - 1;
        (
            key,
            (time - self.keys[key].time) / (self.keys[key + 1].time - self.keys[key].time),
        )
    }
}

impl<T: Blend> Keys<T> {
    pub fn at(&self, now: Now) -> T {
        self.blend(now, |value| *value)
    }
}

impl Keys<bool> {
    pub fn is_on(&self, now: Now) -> bool {
        let (Place::On(key) | Place::After(key, _)) = self.place(now.of_frame().on(self.clock));
        self.keys[key].value
    }
}

/// From 0 to 1 as `x` is, level at both ends, and holding outside them.
pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

/// Between the middle two of four keys. An end key stands in for its missing neighbour, which makes its slope 0.
fn monotone_hermite(t: [f64; 4], v: [f64; 4], u: f64) -> f64 {
    // Fritsch and Carlson (1980): a slope within three times both secants cannot overshoot.
    let slope = |i: usize| {
        let (rise_in, rise_out) = (v[i] - v[i - 1], v[i + 1] - v[i]);
        if rise_in * rise_out <= 0.0 {
            return 0.0;
        }
        let limit = 3.0
            * (rise_in / (t[i] - t[i - 1]))
                .abs()
                .min((rise_out / (t[i + 1] - t[i])).abs());
        ((v[i + 1] - v[i - 1]) / (t[i + 1] - t[i - 1])).clamp(-limit, limit)
    };
    let (span, rise) = (t[2] - t[1], v[2] - v[1]);
    let value = v[1] + rise * u * u * (3.0 - 2.0 * u) + span * u * (1.0 - u) * (slope(1) * (1.0 - u) - slope(2) * u);
    // Only rounding can leave the range, but a speed of -1e-17 is still negative.
    value.clamp(v[1].min(v[2]), v[1].max(v[2]))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn curve(points: &[(f64, f64, Ease)], repeat: Repeat) -> Keys<f64> {
        Keys::new(
            points
                .iter()
                .map(|&(time, value, ease)| Key { time, value, ease })
                .collect(),
            repeat,
            Clock::Film,
        )
    }

    fn in_shutter(keys: &Keys<f64>, frame: f64, instant: f64) -> f64 {
        let moment = Moment { instant, frame };
        keys.at(Now {
            film: moment,
            scene: moment,
        })
    }

    fn at(keys: &Keys<f64>, time: f64) -> f64 {
        in_shutter(keys, time, time)
    }

    #[test]
    fn slopes_are_central_differences_cut_to_three_secants() {
        // Hermite's midpoint is the mean of the ends plus (slope in - slope out) × span / 8.
        let gentle = curve(
            &[
                (0.0, 0.0, Ease::Smooth),
                (1.0, 1.0, Ease::Smooth),
                (3.0, 6.0, Ease::Smooth),
            ],
            Repeat::Hold,
        );
        assert!((at(&gentle, 0.5) - (0.5 - 2.0 / 8.0)).abs() < 1e-12);
        assert!((at(&gentle, 2.0) - (3.5 + 2.0 * 2.0 / 8.0)).abs() < 1e-12);
        let steep = curve(
            &[
                (0.0, 0.0, Ease::Smooth),
                (1.0, 1.0, Ease::Smooth),
                (2.0, 100.0, Ease::Smooth),
            ],
            Repeat::Hold,
        );
        assert!((at(&steep, 0.5) - (0.5 - 3.0 / 8.0)).abs() < 1e-12);
    }

    #[test]
    fn repeats_go_on_in_both_directions() {
        let ramp = [(1.0, 0.0, Ease::Linear), (3.0, 8.0, Ease::Linear)];
        for (repeat, expected) in [
            (Repeat::Hold, [0.0, 8.0, 8.0]),
            (Repeat::Cycle, [6.0, 2.0, 2.0]),
            (Repeat::Bounce, [2.0, 6.0, 2.0]),
        ] {
            assert_eq!(
                [0.5, 3.5, 5.5].map(|time| at(&curve(&ramp, repeat), time)),
                expected,
                "{repeat:?}"
            );
        }
    }

    #[test]
    fn the_shutter_never_crosses_a_jump() {
        let points = [
            (0.0, 0.0, Ease::Linear),
            (1.0, 1.0, Ease::Step),
            (2.0, 5.0, Ease::Linear),
            (3.0, 6.0, Ease::Linear),
        ];
        let keys = curve(&points, Repeat::Cycle);
        for period in [0.0, 3.0] {
            assert_eq!(in_shutter(&keys, period + 1.99, period + 2.01), 1.0);
            assert_eq!(in_shutter(&keys, period + 2.0, period + 1.99), 5.0);
            assert_eq!(in_shutter(&keys, period + 2.0, period + 2.25), 5.25);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_curve_meets_its_keys_and_never_turns_back_between_them(
            steps in prop::collection::vec((0.01..5.0, -100.0..100.0), 2..9),
        ) {
            let mut time = 0.0;
            let points: Vec<_> = steps.iter().map(|&(gap, value)| { time += gap; (time, value, Ease::Smooth) }).collect();
            let keys = curve(&points, Repeat::Hold);
            for pair in points.windows(2) {
                let ((t0, v0, _), (t1, v1, _)) = (pair[0], pair[1]);
                prop_assert!((at(&keys, t0) - v0).abs() < 1e-9 && (at(&keys, t1) - v1).abs() < 1e-9);
                let values: Vec<f64> = (0..=50).map(|i| at(&keys, t0 + (t1 - t0) * f64::from(i) / 50.0)).collect();
                // Strictly, so that a curve which overshot and was clamped flat would fail too.
                prop_assert!(values.windows(2).all(|two| (two[1] - two[0]) * (v1 - v0) > 0.0));
            }
        }
    }
}
