//! Cubic splines, parameterised by arc length.

use glam::DVec3;

/// Arc length is tabulated at this many even intervals of each span's parameter.
const INTERVALS_PER_SPAN: usize = 16;

/// Each halves the error, so this many exhaust an f64's 53 bits.
const JACOBI_ITERATIONS: usize = 56;
const NEWTON_ITERATIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SplineKind {
    BSpline,
    CatmullRom,
    Natural,
}

/// The polynomial's coefficients, from its constant term up. Its parameter runs from 0 to 1.
#[derive(Clone, Copy, Debug)]
struct Cubic([DVec3; 4]);

impl Cubic {
    fn hermite(from: DVec3, to: DVec3, start_tangent: DVec3, end_tangent: DVec3) -> Self {
        Self([
            from,
            start_tangent,
            3.0 * (to - from) - 2.0 * start_tangent - end_tangent,
            2.0 * (from - to) + start_tangent + end_tangent,
        ])
    }

    fn b_spline([a, b, c, d]: [DVec3; 4]) -> Self {
        Self([
            (a + 4.0 * b + c) / 6.0,
            (c - a) / 2.0,
            (a + c) / 2.0 - b,
            (d - a) / 6.0 + (b - c) / 2.0,
        ])
    }

    fn catmull_rom([a, b, c, d]: [DVec3; 4]) -> Self {
        Self::hermite(b, c, (c - a) / 2.0, (d - b) / 2.0)
    }

    /// Between the middle two of four points. Knots are spaced by the square root of distance.
    fn centripetal_catmull_rom(p: &[DVec3]) -> Self {
        let knot_gaps = [0, 1, 2].map(|i| p[i].distance(p[i + 1]).sqrt());
        let tangent = |i: usize| {
            let secant_in = (p[i] - p[i - 1]) / knot_gaps[i - 1];
            let secant_across = (p[i + 1] - p[i - 1]) / (knot_gaps[i - 1] + knot_gaps[i]);
            let secant_out = (p[i + 1] - p[i]) / knot_gaps[i];
            (secant_in - secant_across + secant_out) * knot_gaps[1]
        };
        Self::hermite(p[1], p[2], tangent(1), tangent(2))
    }

    fn position(self, u: f64) -> DVec3 {
        let [a, b, c, d] = self.0;
        a + u * (b + u * (c + u * d))
    }

    fn derivative(self, u: f64) -> DVec3 {
        let [_, b, c, d] = self.0;
        b + u * (2.0 * c + 3.0 * u * d)
    }

    /// It lies at an end, or at a root of the derivative.
    fn max_y(self) -> f64 {
        let [_, b, c, d] = self.0.map(|coefficient| coefficient.y);
        let root = (c * c - 3.0 * b * d).max(0.0).sqrt();
        // These are two forms of the root that is a maximum. The first holds for a parabola too, where d is 0.
        let candidates = [0.0, 1.0, b / (root - c), (-c - root) / (3.0 * d)];
        let in_span = candidates.into_iter().filter(|u| (0.0..=1.0).contains(u));
        in_span.map(|u| self.position(u).y).fold(f64::MIN, f64::max)
    }
}

#[derive(Debug)]
pub struct Spline {
    spans: Vec<Cubic>,
    /// The arc length at the start of each interval, and at the end of the last.
    arc_lengths: Vec<f64>,
    pub is_closed: bool,
}

impl Spline {
    /// Through each point, with no loop or cusp between two: the centripetal Catmull-Rom curve (Yuksel, Schaefer and
    /// Keyser, 2011). `None` unless two of the points differ.
    pub fn through(points: &[DVec3], is_closed: bool) -> Option<Self> {
        let mut points = points.to_vec();
        points.dedup();
        if is_closed && points.first() == points.last() {
            points.pop();
        }
        if points.len() < 2 {
            return None;
        }
        // Each span needs a point on either side. An open curve's ends get a mirrored one.
        let last = points.len() - 1;
        let padded = if is_closed {
            [&points[last..], &points, &points[..2]].concat()
        } else {
            let before = 2.0 * points[0] - points[1];
            let after = 2.0 * points[last] - points[last - 1];
            [&[before], &points[..], &[after]].concat()
        };
        Self::new(
            padded.windows(4).map(Cubic::centripetal_catmull_rom).collect(),
            is_closed,
        )
    }

    /// With evenly spaced knots. `None` with too few points, or with no length.
    pub fn uniform(kind: SplineKind, points: &[DVec3], is_closed: bool) -> Option<Self> {
        let count = points.len();
        let span_count = match kind {
            _ if is_closed && count < 3 => return None,
            _ if is_closed => count,
            SplineKind::Natural => count.checked_sub(1)?,
            SplineKind::BSpline | SplineKind::CatmullRom => count.checked_sub(3)?,
        };
        let tangents = if kind == SplineKind::Natural && count > 1 {
            natural_tangents(points, is_closed)
        } else {
            Vec::new()
        };
        let span = |first: usize| {
            let window @ [from, to, ..] = [0, 1, 2, 3].map(|step| points[(first + step) % count]);
            match kind {
                SplineKind::BSpline => Cubic::b_spline(window),
                SplineKind::CatmullRom => Cubic::catmull_rom(window),
                SplineKind::Natural => Cubic::hermite(from, to, tangents[first], tangents[(first + 1) % count]),
            }
        };
        Self::new((0..span_count).map(span).collect(), is_closed).filter(|spline| spline.length() > 1e-6)
    }

    fn new(spans: Vec<Cubic>, is_closed: bool) -> Option<Self> {
        let mut spline = Self {
            spans,
            arc_lengths: vec![0.0],
            is_closed,
        };
        for interval in 0..spline.spans.len() * INTERVALS_PER_SPAN {
            let at_end = spline.arc_lengths[interval] + spline.length_within(interval, 1.0);
            spline.arc_lengths.push(at_end);
        }
        spline.length().is_normal().then_some(spline)
    }

    pub fn length(&self) -> f64 {
        self.arc_lengths[self.arc_lengths.len() - 1]
    }

    /// The arc length to one of the points that it was made `through`, if no two of those in a row are the same.
    pub fn distance_to_point(&self, index: usize) -> f64 {
        self.arc_lengths[(index * INTERVALS_PER_SPAN).min(self.arc_lengths.len() - 1)]
    }

    /// The greatest y.
    pub fn top(&self) -> f64 {
        self.spans.iter().map(|span| span.max_y()).fold(f64::MIN, f64::max)
    }

    /// Brings a distance onto the curve. A closed one goes round again, and an open one stops at its ends.
    pub fn within(&self, distance: f64) -> f64 {
        if self.is_closed {
            distance.rem_euclid(self.length())
        } else {
            distance.clamp(0.0, self.length())
        }
    }

    /// The position and the unit tangent, at an arc length.
    pub fn at(&self, distance: f64) -> (DVec3, DVec3) {
        let distance = self.within(distance);
        let passed = self.arc_lengths.partition_point(|length| *length <= distance);
        let interval = passed.clamp(1, self.arc_lengths.len() - 1) - 1;
        let fraction = self.fraction_at(interval, distance - self.arc_lengths[interval]);
        // A trace of the chord gives the direction where the velocity is 0.
        let chord = self.position(interval, 1.0) - self.position(interval, 0.0);
        let tangent = self.velocity(interval, fraction) + chord * 1e-9;
        (self.position(interval, fraction), tangent.normalize_or(DVec3::Z))
    }

    /// Inverts `length_within`, by Newton's method.
    fn fraction_at(&self, interval: usize, length: f64) -> f64 {
        const TINY: f64 = 1e-300;
        let interval_length = self.arc_lengths[interval + 1] - self.arc_lengths[interval];
        // This bounds the steps near a cusp.
        let min_speed = interval_length / 8.0 + TINY;
        let mut fraction = length / interval_length.max(TINY);
        for _ in 0..NEWTON_ITERATIONS {
            let excess = self.length_within(interval, fraction) - length;
            let speed = self.velocity(interval, fraction).length().max(min_speed);
            fraction = (fraction - excess / speed).clamp(0.0, 1.0);
        }
        fraction
    }

    /// The arc length of the first `fraction` of an interval, by three-point Gauss-Legendre quadrature.
    fn length_within(&self, interval: usize, fraction: f64) -> f64 {
        // On [0, 1], the outer nodes are sqrt(3/5) / 2 from the middle.
        let node_offset = 0.15f64.sqrt();
        let speed = |node: f64| self.velocity(interval, fraction * (0.5 + node * node_offset)).length();
        fraction * (5.0 * speed(-1.0) + 8.0 * speed(0.0) + 5.0 * speed(1.0)) / 18.0
    }

    fn position(&self, interval: usize, fraction: f64) -> DVec3 {
        self.spans[interval / INTERVALS_PER_SPAN].position(span_parameter(interval, fraction))
    }

    /// The derivative of `position` by `fraction`.
    fn velocity(&self, interval: usize, fraction: f64) -> DVec3 {
        let span = self.spans[interval / INTERVALS_PER_SPAN];
        span.derivative(span_parameter(interval, fraction)) / INTERVALS_PER_SPAN as f64
    }
}

fn span_parameter(interval: usize, fraction: f64) -> f64 {
    ((interval % INTERVALS_PER_SPAN) as f64 + fraction) / INTERVALS_PER_SPAN as f64
}

/// The tangents that make the second derivative continuous, and 0 at open ends. Jacobi's method solves for them.
fn natural_tangents(points: &[DVec3], is_closed: bool) -> Vec<DVec3> {
    let count = points.len();
    let mut tangents = vec![DVec3::ZERO; count];
    for _ in 0..JACOBI_ITERATIONS {
        let improved = |index: usize| {
            let before = (index + count - 1) % count;
            let after = (index + 1) % count;
            if !is_closed && index == 0 {
                (3.0 * (points[after] - points[index]) - tangents[after]) / 2.0
            } else if !is_closed && index == count - 1 {
                (3.0 * (points[index] - points[before]) - tangents[before]) / 2.0
            } else {
                (3.0 * (points[after] - points[before]) - tangents[before] - tangents[after]) / 4.0
            }
        };
        tangents = (0..count).map(improved).collect();
    }
    tangents
}
