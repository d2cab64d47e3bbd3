//! Smooth curves, measured by length.

use glam::DVec3;

/// Lengths are tabled this many times a span.
const MARKS: usize = 16;

/// A cubic, from its constant term up.
type Span = [DVec3; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SplineKind {
    BSpline,
    CatmullRom,
    Natural,
}

#[derive(Debug)]
pub struct Spline {
    spans: Vec<Span>,
    /// From the start to each mark.
    lengths: Vec<f64>,
    pub is_closed: bool,
}

fn hermite([from, to]: [DVec3; 2], [leaving, arriving]: [DVec3; 2]) -> Span {
    [
        from,
        leaving,
        3.0 * (to - from) - 2.0 * leaving - arriving,
        2.0 * (from - to) + leaving + arriving,
    ]
}

/// The slopes that make the curvature continuous, and nil at open ends. Each of Jacobi's rounds halves the error.
fn natural_slopes(points: &[DVec3], is_closed: bool) -> Vec<DVec3> {
    let count = points.len();
    (0..56).fold(vec![DVec3::ZERO; count], |slopes, _| {
        let improved = |index: usize| match ((index + count - 1) % count, (index + 1) % count) {
            (_, after) if index == 0 && !is_closed => (3.0 * (points[after] - points[0]) - slopes[after]) / 2.0,
            (before, 0) if !is_closed => (3.0 * (points[index] - points[before]) - slopes[before]) / 2.0,
            (before, after) => (3.0 * (points[after] - points[before]) - slopes[before] - slopes[after]) / 4.0,
        };
        (0..count).map(improved).collect()
    })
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
        let last = points.len().checked_sub(1).filter(|last| *last > 0)?;
        let (before, after) = match is_closed {
            true => (vec![points[last]], points[..2].to_vec()),
            false => (
                vec![2.0 * points[0] - points[1]],
                vec![2.0 * points[last] - points[last - 1]],
            ),
        };
        let span = |p: &[DVec3]| {
            let gaps = [0, 1, 2].map(|index| p[index].distance(p[index + 1]).sqrt());
            let slope = |i: usize| {
                (p[i + 1] - p[i]) / gaps[i] - (p[i + 2] - p[i]) / (gaps[i] + gaps[i + 1])
                    + (p[i + 2] - p[i + 1]) / gaps[i + 1]
            };
            hermite([p[1], p[2]], [slope(0) * gaps[1], slope(1) * gaps[1]])
        };
        Self::new(
            [before, points, after].concat().windows(4).map(span).collect(),
            is_closed,
        )
    }

    /// With evenly spaced knots. `None` with too few points, or with no length.
    pub fn uniform(kind: SplineKind, points: &[DVec3], is_closed: bool) -> Option<Self> {
        let count = points.len();
        let at = |index: usize| points[index % count];
        let spans = match (kind, is_closed) {
            (_, true) => Some(count).filter(|count| *count > 2)?,
            (SplineKind::Natural, false) => count.checked_sub(1)?,
            (_, false) => count.checked_sub(3)?,
        };
        let slopes = if kind == SplineKind::Natural && count > 1 {
            natural_slopes(points, is_closed)
        } else {
            Vec::new()
        };
        let span = |first: usize| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|step| at(first + step));
            match kind {
                SplineKind::BSpline => [
                    (a + 4.0 * b + c) / 6.0,
                    (c - a) / 2.0,
                    (a + c) / 2.0 - b,
                    (d - a) / 6.0 + (b - c) / 2.0,
                ],
                SplineKind::CatmullRom => hermite([b, c], [(c - a) / 2.0, (d - b) / 2.0]),
                SplineKind::Natural => hermite([a, b], [slopes[first], slopes[(first + 1) % count]]),
            }
        };
        Self::new((0..spans).map(span).collect(), is_closed).filter(|spline| spline.length() > 1e-6)
    }

    /// The greatest y, found where each span's slope is level.
    pub fn top(&self) -> f64 {
        let top = |span: &Span| {
            let [a, b, c, d] = span.map(|term| term.y);
            let root = (c * c - 3.0 * b * d).max(0.0).sqrt();
            let level = [0.0, 1.0, b / (root - c), (-c - root) / (3.0 * d)]
                .into_iter()
                .filter(|u| (0.0..=1.0).contains(u));
            level.map(|u| a + u * (b + u * (c + u * d))).fold(f64::MIN, f64::max)
        };
        self.spans.iter().map(top).fold(f64::MIN, f64::max)
    }

    fn new(spans: Vec<Span>, is_closed: bool) -> Option<Self> {
        let mut spline = Self {
            spans,
            lengths: vec![0.0],
            is_closed,
        };
        for mark in 0..spline.spans.len() * MARKS {
            spline
                .lengths
                .push(spline.lengths[mark] + spline.length_past(mark, 1.0));
        }
        spline.length().is_normal().then_some(spline)
    }

    pub fn length(&self) -> f64 {
        self.lengths[self.lengths.len() - 1]
    }

    /// The position, and its derivative by marks, a share of the way from one mark to the next.
    fn past(&self, mark: usize, share: f64) -> [DVec3; 2] {
        let ([a, b, c, d], u) = (self.spans[mark / MARKS], ((mark % MARKS) as f64 + share) / MARKS as f64);
        [
            a + u * (b + u * (c + u * d)),
            (b + u * (2.0 * c + 3.0 * u * d)) / MARKS as f64,
        ]
    }

    /// By Gauss-Legendre quadrature, with three points.
    fn length_past(&self, mark: usize, share: f64) -> f64 {
        let speed = |node: f64| self.past(mark, share * (0.5 + node * 0.15f64.sqrt()))[1].length();
        share * (5.0 * speed(-1.0) + 8.0 * speed(0.0) + 5.0 * speed(1.0)) / 18.0
    }

    /// A closed curve goes round again, and an open one stops at its ends.
    pub fn within(&self, distance: f64) -> f64 {
        if self.is_closed {
            distance.rem_euclid(self.length())
        } else {
            distance.clamp(0.0, self.length())
        }
    }

    /// The position and the direction, so far along it.
    pub fn at(&self, distance: f64) -> (DVec3, DVec3) {
        let distance = self.within(distance);
        let mark = self
            .lengths
            .partition_point(|length| *length <= distance)
            .clamp(1, self.lengths.len() - 1)
            - 1;
        let (left, gap) = (
            distance - self.lengths[mark],
            self.lengths[mark + 1] - self.lengths[mark],
        );
        let improve = |share: f64, _| {
            (share
                - (self.length_past(mark, share) - left) / self.past(mark, share)[1].length().max(gap / 8.0 + 1e-300))
            .clamp(0.0, 1.0)
        };
        let [position, velocity] = self.past(mark, (0..3).fold(left / gap.max(1e-300), improve));
        let chord = self.past(mark, 1.0)[0] - self.past(mark, 0.0)[0];
        (position, (velocity + chord * 1e-9).normalize_or(DVec3::Z))
    }
}
