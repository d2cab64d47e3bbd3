//! A spline with an orientation at every point.

use glam::{DAffine3, DMat3, DVec3};

use super::banking::Banking;
use crate::geometry::spline::Spline;

/// The track is banked for the Earth's gravity. Another would change only the small part that `crest_speed` plays.
const BANKING_GRAVITY: f64 = 9.81;

pub struct Track {
    pub spline: Spline,
    /// Metres between the rails.
    pub gauge: f64,
    /// Evenly spaced, from the start to the end.
    up_vectors: Vec<DVec3>,
}

impl Track {
    /// See `CoasterTable` for `banking` and `crest_speed`.
    pub fn new(spline: Spline, gauge: f64, banking: f64, crest_speed: f64) -> Self {
        let banking = Banking {
            spline: &spline,
            gauge,
            amount: banking,
            energy_height: spline.top() + crest_speed.powi(2) / (2.0 * BANKING_GRAVITY),
        };
        Self {
            up_vectors: banking.up_vectors(),
            spline,
            gauge,
        }
    }

    /// Between the rails, with +Z ahead. An open track goes straight on past its ends.
    pub fn frame(&self, distance: f64) -> DAffine3 {
        let (position, tangent) = self.spline.at(distance);
        let on_spline = self.spline.within(distance);
        let left = self.up_at(on_spline).cross(tangent);
        let left = left.normalize_or(tangent.any_orthonormal_vector());
        let rotation = DMat3::from_cols(left, tangent.cross(left), tangent);
        let overrun = if self.spline.is_closed {
            0.0
        } else {
            distance - on_spline
        };
        DAffine3::from_mat3_translation(rotation, position + tangent * overrun)
    }

    pub fn height_at(&self, distance: f64) -> f64 {
        let (position, _) = self.spline.at(distance);
        position.y
    }

    /// The sine of the angle at which it climbs.
    pub fn climb_at(&self, distance: f64) -> f64 {
        let (_, tangent) = self.spline.at(distance);
        tangent.y
    }

    /// Approximate, from evenly spaced samples.
    pub fn lowest_height(&self) -> f64 {
        const SAMPLES: u32 = 2000;
        let height = |sample: u32| self.height_at(self.spline.length() * f64::from(sample) / f64::from(SAMPLES));
        (0..=SAMPLES).map(height).fold(f64::MAX, f64::min)
    }

    fn up_at(&self, distance: f64) -> DVec3 {
        let ups = &self.up_vectors;
        let position = distance / self.spline.length() * (ups.len() - 1) as f64;
        let index = (position as usize).min(ups.len() - 2);
        ups[index].lerp(ups[index + 1], position - index as f64)
    }
}
