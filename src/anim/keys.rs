//! A value that changes: keys joined by monotone cubic, spline, linear or step segments.

use glam::{DVec2, DVec3};

use super::{
    clock::{Clock, Moment, Now, SAME_TIME},
    cubic_spline,
};

/// A value that can be interpolated between keys.
pub trait Blend: Copy {
    /// Applies `blend` to each component of four consecutive keys' values.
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
    Spline,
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
    /// Shapes the segment after this key.
    pub ease: Ease,
}

#[derive(Clone, Debug)]
pub struct Keys<T> {
    keys: Vec<Key<T>>,
    repeat: Repeat,
    clock: Clock,
    /// The least and the greatest that a spline may overshoot to.
    limits: [f64; 2],
}

/// A time, brought within the range of the keys by their `Repeat`.
pub struct WrappedTime {
    pub time: f64,
    /// The whole repeats before it, which is negative before the first key.
    pub periods: f64,
    /// Whether this repeat runs backward.
    pub is_reversed: bool,
}

/// Where a time falls among the keys.
pub enum Position {
    OnKey(usize),
    InSegment { key: usize, fraction: f64 },
}

/// The keys that a segment runs between as time goes on. They are the same key where the value is held.
#[derive(Clone, Copy)]
struct Segment {
    from: usize,
    to: usize,
}

impl Segment {
    /// The one whose ease shapes it, whichever way it runs.
    fn earlier_key(self) -> usize {
        self.from.min(self.to)
    }
}

impl<T> Keys<T> {
    /// `keys` is not empty, and its times increase.
    pub fn new(keys: Vec<Key<T>>, repeat: Repeat, clock: Clock) -> Self {
        let repeat = if keys.len() == 1 { Repeat::Hold } else { repeat };
        Self {
            keys,
            repeat,
            clock,
            limits: [f64::MIN, f64::MAX],
        }
    }

    pub fn with_limits(self, limits: [f64; 2]) -> Self {
        Self { limits, ..self }
    }

    pub fn constant(value: T) -> Self {
        let key = Key {
            time: 0.0,
            value,
            ease: Ease::Step,
        };
        Self::new(vec![key], Repeat::Hold, Clock::Film)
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
        Some(Keys::new(
            keys.into_iter().collect::<Option<_>>()?,
            self.repeat,
            self.clock,
        ))
    }

    /// The same timing with other values.
    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Keys<U> {
        self.try_map(|value| Some(convert(value))).expect("no value fails")
    }

    pub fn position_at(&self, now: Now) -> Position {
        self.position(now.on(self.clock))
    }

    /// Blends what `value_of` makes of the keys, such as the present positions of the entities that they name.
    pub fn blend<V: Blend>(&self, now: Now, mut value_of: impl FnMut(&T) -> V) -> V {
        match self.position_at(now) {
            Position::OnKey(key) => value_of(&self.keys[key].value),
            Position::InSegment { key, fraction } => self.interpolate(key, fraction, value_of),
        }
    }

    /// The value `fraction` of the way through the segment after `key`.
    pub fn interpolate<V: Blend>(&self, key: usize, fraction: f64, mut value_of: impl FnMut(&T) -> V) -> V {
        if self.keys[key].ease == Ease::Spline {
            return self.on_spline(key, fraction, value_of);
        }
        let last = self.keys.len() - 1;
        let around = [key.saturating_sub(1), key, key + 1, (key + 2).min(last)].map(|index| &self.keys[index]);
        let times = around.map(|key| key.time);
        let values = around.map(|key| value_of(&key.value));
        V::per_component(values, |values| match self.keys[key].ease {
            Ease::Smooth | Ease::Spline => monotone_hermite(times, values, fraction),
            Ease::Linear => values[1] + (values[2] - values[1]) * fraction,
            Ease::Step => values[1],
        })
    }

    fn on_spline<V: Blend>(&self, key: usize, fraction: f64, mut value_of: impl FnMut(&T) -> V) -> V {
        let weights = cubic_spline::weights(&self.keys, key, fraction);
        // The segment's ends keep their places among the four, as a blend of directions works about those.
        let [from, to] = [key, key + 1].map(|index| value_of(&self.keys[index].value));
        let mut sum = from;
        for (other, share) in self.keys[weights.first..].iter().zip(weights.shares) {
            let values = [value_of(&other.value), from, to, sum];
            sum = V::per_component(values, |[other, from, _, sum]| sum + share * (other - from));
        }
        let [least, greatest] = self.limits;
        V::per_component([from, from, to, sum], |[.., sum]| sum.clamp(least, greatest))
    }

    /// Walks from the frame's segment toward the instant's, and stops short of any jump on the way. So a shutter never
    /// blurs across a step.
    fn position(&self, moment: Moment) -> Position {
        if self.keys.len() == 1 {
            return Position::OnKey(0);
        }
        let (mut number, _) = self.segment_at(moment.frame + SAME_TIME);
        let (goal, fraction) = self.segment_at(moment.instant);
        let mut segment = self.segment(number);
        if self.is_step(segment) {
            return Position::OnKey(segment.earlier_key());
        }
        let direction = (goal - number).signum();
        // One period there and back meets every segment.
        let max_steps = 2 * self.keys.len() as i64;
        for _ in 0..(goal - number).abs().min(max_steps) {
            let boundary = if direction > 0 { segment.to } else { segment.from };
            number += direction;
            segment = self.segment(number);
            if self.is_step(segment) {
                return Position::OnKey(boundary);
            }
        }
        let segment = self.segment(goal);
        let key = segment.earlier_key();
        if segment.from == segment.to {
            Position::OnKey(key)
        } else {
            Position::InSegment { key, fraction }
        }
    }

    fn is_step(&self, segment: Segment) -> bool {
        segment.from != segment.to && self.keys[segment.earlier_key()].ease == Ease::Step
    }

    /// The number of the segment that holds `time`, and the fraction of the way from its earlier key to its later.
    /// Numbers run on through the repeats, and are negative before the first key.
    fn segment_at(&self, time: f64) -> (i64, f64) {
        let count = self.keys.len() - 1;
        let keyed = self.keys[0].time..self.keys[count].time;
        if self.repeat == Repeat::Hold && !keyed.contains(&time) {
            let number = if time < keyed.start { -1 } else { count as i64 };
            return (number, 0.0);
        }
        let wrapped = self.wrap(time);
        let (key, fraction) = self.locate(wrapped.time);
        let in_period = if wrapped.is_reversed { count - 1 - key } else { key };
        (wrapped.periods as i64 * count as i64 + in_period as i64, fraction)
    }

    fn segment(&self, number: i64) -> Segment {
        let count = self.keys.len() as i64 - 1;
        let in_period = number.rem_euclid(count);
        let between = |from: i64, to: i64| Segment {
            from: from as usize,
            to: to as usize,
        };
        match self.repeat {
            Repeat::Hold => between(number.clamp(0, count), (number + 1).clamp(0, count)),
            Repeat::Bounce if number.div_euclid(count) % 2 != 0 => between(count - in_period, count - in_period - 1),
            _ => between(in_period, in_period + 1),
        }
    }

    pub fn wrap(&self, time: f64) -> WrappedTime {
        let first = self.keys[0].time;
        let last = self.keys[self.keys.len() - 1].time;
        if self.repeat == Repeat::Hold {
            return WrappedTime {
                time: time.clamp(first, last),
                periods: 0.0,
                is_reversed: false,
            };
        }
        let period = last - first;
        let periods = ((time - first) / period).floor();
        let elapsed = (time - first - periods * period).clamp(0.0, period);
        let is_reversed = self.repeat == Repeat::Bounce && periods % 2.0 != 0.0;
        let time = if is_reversed { last - elapsed } else { first + elapsed };
        WrappedTime {
            time,
            periods,
            is_reversed,
        }
    }

    /// For a time within the range of the keys, the key before it and the fraction of the way to the next.
    pub fn locate(&self, time: f64) -> (usize, f64) {
        let passed = self.keys.partition_point(|key| key.time <= time);
        let key = passed.clamp(1, self.keys.len() - 1) - 1;
        let start = self.keys[key].time;
        let end = self.keys[key + 1].time;
        (key, (time - start) / (end - start))
    }
}

impl<T: Blend> Keys<T> {
    pub fn at(&self, now: Now) -> T {
        self.blend(now, |value| *value)
    }
}

impl Keys<bool> {
    pub fn is_on(&self, now: Now) -> bool {
        let (Position::OnKey(key) | Position::InSegment { key, .. }) = self.position(now.of_frame().on(self.clock));
        self.keys[key].value
    }
}

/// `smoothstep(0, 1, x)`, as in a shader.
pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

/// The value a fraction `u` of the way between the middle two of four keys, with times `t` and values `v`. An end key
/// stands in for its missing neighbour, which makes its slope 0.
fn monotone_hermite(t: [f64; 4], v: [f64; 4], u: f64) -> f64 {
    let slope = |i: usize| {
        let rise_in = v[i] - v[i - 1];
        let rise_out = v[i + 1] - v[i];
        if rise_in * rise_out <= 0.0 {
            return 0.0;
        }
        // Fritsch and Carlson (1980): a slope within three times both secants cannot overshoot.
        let secant_in = rise_in / (t[i] - t[i - 1]);
        let secant_out = rise_out / (t[i + 1] - t[i]);
        let limit = 3.0 * secant_in.abs().min(secant_out.abs());
        let central_difference = (v[i + 1] - v[i - 1]) / (t[i + 1] - t[i - 1]);
        central_difference.clamp(-limit, limit)
    };
    let duration = t[2] - t[1];
    let rise = v[2] - v[1];
    let tangents = slope(1) * (1.0 - u) - slope(2) * u;
    let value = v[1] + rise * u * u * (3.0 - 2.0 * u) + duration * u * (1.0 - u) * tangents;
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
    fn a_spline_through_a_cubic_that_starts_and_ends_at_rest_is_that_cubic() {
        let cubic = |time: f64| time * time * (15.0 - 2.0 * time);
        let few = [0.0, 0.3, 2.0, 2.4, 5.0].to_vec();
        let many = (0..=100).map(|index| f64::from(index) / 20.0).collect();
        for times in [few, many] {
            let points: Vec<_> = times.iter().map(|&time| (time, cubic(time), Ease::Spline)).collect();
            let keys = curve(&points, Repeat::Hold);
            for time in [0.11, 1.03, 2.21, 4.93] {
                assert!((at(&keys, time) - cubic(time)).abs() < 1e-9, "{time}");
            }
        }
    }

    #[test]
    fn a_spline_goes_on_from_a_straight_line_and_overshoots_only_to_its_limits() {
        let points = [
            (0.0, 0.0, Ease::Linear),
            (1.0, 5.0, Ease::Spline),
            (3.0, 5.0, Ease::Spline),
        ];
        let keys = curve(&points, Repeat::Hold);
        assert!(((at(&keys, 1.000_001) - 5.0) / 1e-6 - 5.0).abs() < 1e-4);
        assert!((at(&keys, 2.0) - 6.25).abs() < 1e-12);
        assert_eq!(at(&keys.with_limits([0.0, 6.0]), 2.0), 6.0);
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
                let (t0, v0, _) = pair[0];
                let (t1, v1, _) = pair[1];
                prop_assert!((at(&keys, t0) - v0).abs() < 1e-9 && (at(&keys, t1) - v1).abs() < 1e-9);
                let values: Vec<f64> = (0..=50).map(|i| at(&keys, t0 + (t1 - t0) * f64::from(i) / 50.0)).collect();
                // Strictly, so that a curve which overshot and was clamped flat would fail too.
                prop_assert!(values.windows(2).all(|two| (two[1] - two[0]) * (v1 - v0) > 0.0));
            }
        }
    }
}
