//! The strips along paths that are kept clear, as they are seen from above.

use std::collections::HashMap;

use glam::{DVec2, I64Vec2, Vec3Swizzles};

use crate::geometry::spline::Spline;

/// A path is followed in steps of half its corridor's width, but in no more than so many.
const MAX_STEPS: f64 = 1e6;

#[derive(Default)]
pub struct Corridors {
    half_width: f64,
    /// Metres.
    bucket_side: f64,
    /// The ends of each straight piece that comes within reach of a bucket.
    buckets: HashMap<I64Vec2, Vec<[DVec2; 2]>>,
}

impl Corridors {
    pub fn new(splines: &[&Spline], width: f64) -> Self {
        let half_width = width / 2.0;
        let longest = splines.iter().map(|spline| spline.length()).fold(0.0, f64::max);
        let step = half_width.max(longest / MAX_STEPS).max(0.1);
        let mut corridors = Self {
            half_width,
            bucket_side: 4.0 * step,
            buckets: HashMap::new(),
        };
        for spline in splines {
            let steps = (spline.length() / step).ceil();
            let point = |index: u32| spline.at(spline.length() * f64::from(index) / steps).0.xz();
            for index in 0..steps as u32 {
                corridors.add([point(index), point(index + 1)]);
            }
        }
        corridors
    }

    fn bucket(&self, point: DVec2) -> I64Vec2 {
        (point / self.bucket_side).floor().as_i64vec2()
    }

    fn add(&mut self, piece @ [from, to]: [DVec2; 2]) {
        let first = self.bucket(from.min(to) - self.half_width);
        let last = self.bucket(from.max(to) + self.half_width);
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                self.buckets.entry(I64Vec2::new(x, z)).or_default().push(piece);
            }
        }
    }

    pub fn holds(&self, point: DVec2) -> bool {
        let is_near = |&[from, to]: &[DVec2; 2]| {
            let share = (point - from).dot(to - from) / from.distance_squared(to).max(1e-18);
            point.distance(from.lerp(to, share.clamp(0.0, 1.0))) < self.half_width
        };
        let pieces = self.buckets.get(&self.bucket(point));
        pieces.is_some_and(|pieces| pieces.iter().any(is_near))
    }
}
