//! Axis-aligned boxes, and spheres.

use glam::{DAffine3, DVec3};

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Sphere {
    pub centre: DVec3,
    pub radius: f64,
}

impl Sphere {
    /// It grows as the longest of the axes does, so `matrix` must not shear by much.
    pub fn moved(self, matrix: &DAffine3) -> Self {
        let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
        let squared_scale = axes.map(DVec3::length_squared).into_iter().fold(0.0, f64::max);
        Self {
            centre: matrix.transform_point3(self.centre),
            radius: self.radius * squared_scale.sqrt(),
        }
    }

    pub fn bounds(self) -> Bounds {
        Bounds::around([self.centre]).grown(self.radius)
    }
}

impl Bounds {
    pub const EMPTY: Self = Self {
        min: DVec3::INFINITY,
        max: DVec3::NEG_INFINITY,
    };

    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    pub fn including(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
        }
    }

    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub fn holds(self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn grown(self, margin: f64) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn sphere(self) -> Sphere {
        Sphere {
            centre: self.centre(),
            radius: self.size().length() / 2.0,
        }
    }

    pub fn centre(self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// Bit 0 of `index` picks the high side in X, bit 1 in Y and bit 2 in Z.
    pub fn corner(self, index: usize) -> DVec3 {
        let is_high = [1, 2, 4].map(|bit| index & bit != 0);
        DVec3::select(is_high.into(), self.max, self.min)
    }

    /// The box around this one once it is transformed (Arvo, 1990).
    pub fn transformed(self, matrix: &DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        let centre = matrix.transform_point3(self.centre());
        let half_size = matrix.matrix3.abs() * self.size() / 2.0;
        Self {
            min: centre - half_size,
            max: centre + half_size,
        }
    }
}
