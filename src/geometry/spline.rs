//! Smooth curves, measured by length.

use glam::DVec3;

/// Lengths are tabled this many times a span.
const MARKS: usize = 16;

/// A cubic, from its constant term up.
type Span = [DVec3; 4];

#[derive(Debug)]
pub struct Spline {
    spans: Vec<Span>,
    /// From the start to each mark.
    lengths: Vec<f64>,
    pub is_closed: bool,
}

fn hermite([from, to]: [DVec3; 2], [leaving, arriving]: [DVec3; 2]) -> Span {
    [from, leaving, 3.0 * (to - from) - 2.0 * leaving - arriving, 2.0 * (from - to) + leaving + arriving]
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
            false => (vec![2.0 * points[0] - points[1]], vec![2.0 * points[last] - points[last - 1]]),
        };
        let span = |p: &[DVec3]| {
            let gaps = [0, 1, 2].map(|index| p[index].distance(p[index + 1]).sqrt());
            let slope = |i: usize| {
                (p[i + 1] - p[i]) / gaps[i] - (p[i + 2] - p[i]) / (gaps[i] + gaps[i + 1])
                    + (p[i + 2] - p[i + 1]) / gaps[i + 1]
            };
            hermite([p[1], p[2]], [slope(0) * gaps[1], slope(1) * gaps[1]])
        };
        Self::new([before, points, after].concat().windows(4).map(span).collect(), is_closed)
    }

    fn new(spans: Vec<Span>, is_closed: bool) -> Option<Self> {
        let mut spline = Self { spans, lengths: vec![0.0], is_closed };
        for mark in 0..spline.spans.len() * MARKS {
            spline.lengths.push(spline.lengths[mark] + spline.length_past(mark, 1.0));
        }
        spline.length().is_normal().then_some(spline)
    }

    pub fn length(&self) -> f64 {
        self.lengths[self.lengths.len() - 1]
    }

    /// The position, and its derivative by marks, a share of the way from one mark to the next.
    fn past(&self, mark: usize, share: f64) -> [DVec3; 2] {
        let ([a, b, c, d], u) = (self.spans[mark / MARKS], ((mark % MARKS) as f64 + share) / MARKS as f64);
        [a + u * (b + u * (c + u * d)), (b + u * (2.0 * c + 3.0 * u * d)) / MARKS as f64]
    }

    /// By Gauss-Legendre quadrature, with three points.
    fn length_past(&self, mark: usize, share: f64) -> f64 {
        let speed = |node: f64| self.past(mark, share * (0.5 + node * 0.15f64.sqrt()))[1].length();
        share * (5.0 * speed(-1.0) + 8.0 * speed(0.0) + 5.0 * speed(1.0)) / 18.0
    }

    /// A closed curve goes round again, and an open one stops at its ends.
    pub fn within(&self, distance: f64) -> f64 {
        if self.is_closed { distance.rem_euclid(self.length()) } else { distance.clamp(0.0, self.length()) }
    }

    /// The position and the direction, so far along it.
    pub fn at(&self, distance: f64) -> (DVec3, DVec3) {
        let distance = self.within(distance);
        let mark = self.lengths.partition_point(|length| *length <= distance).clamp(1, self.lengths.len() - 1) - 1;
        let (left, gap) = (distance - self.lengths[mark], self.lengths[mark + 1] - self.lengths[mark]);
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
