//! Projections that are too wide for a flat picture, and how a frame is shared between two eyes.
//!
//! Directions are in view space, where -Z is ahead. Points are shares of one eye's picture, from its top left.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Panoramic {
    /// Equidistant. Its circle spans so many degrees, and the picture's shorter side.
    Fisheye {
        fov: f64,
    },
    Equirectangular,
}

impl Panoramic {
    /// From the middle, in radii of a fisheye's circle, with Y up.
    pub fn in_circle(point: DVec2, aspect: f64) -> DVec2 {
        (point - 0.5) * DVec2::new(aspect, -1.0) * 2.0 / aspect.min(1.0)
    }

    /// Outside a fisheye's circle it is that of the rim.
    pub fn direction(self, point: DVec2, aspect: f64) -> DVec3 {
        match self {
            Self::Fisheye { fov } => {
                let (outward, radius) = Self::in_circle(point, aspect).normalize_and_length();
                let (sine, cosine) = libm::sincos(radius.min(1.0) * fov.to_radians() / 2.0);
                (outward * sine).extend(-cosine)
            }
            Self::Equirectangular => self.dome_direction((point - 0.5) * DVec2::new(360.0, -180.0)),
        }
    }

    pub fn point(self, direction: DVec3, aspect: f64) -> DVec2 {
        let DVec3 { x, y, z } = direction;
        match self {
            Self::Fisheye { fov } => {
                let (outward, sideways) = DVec2::new(x, -y).normalize_and_length();
                let radius = libm::atan2(sideways, -z) / fov.to_radians();
                outward * radius * aspect.min(1.0) / DVec2::new(aspect, 1.0) + 0.5
            }
            Self::Equirectangular => {
                DVec2::new(libm::atan2(x, -z) / TAU, -libm::atan2(y, libm::hypot(x, z)) / PI) + 0.5
            }
        }
    }

    pub fn holds(self, point: DVec2, aspect: f64) -> bool {
        self == Self::Equirectangular || Self::in_circle(point, aspect).length() <= 1.0
    }

    /// Radians that the picture's height would span, at the scale of its middle.
    pub fn height_angle(self, aspect: f64) -> f64 {
        match self {
            Self::Fisheye { fov } => fov.to_radians() / aspect.min(1.0),
            Self::Equirectangular => PI.min(TAU / aspect),
        }
    }

    /// The audience's right, up and back. A dome's zenith is the middle of a fisheye, and its front the bottom.
    fn dome_axes(self) -> DMat3 {
        match self {
            Self::Fisheye { .. } => DMat3::from_rotation_x(-FRAC_PI_2),
            Self::Equirectangular => DMat3::IDENTITY,
        }
    }

    /// From degrees to the right of the audience's front, and above their horizon.
    pub fn dome_direction(self, angles: DVec2) -> DVec3 {
        let [azimuth, elevation] = angles.to_array().map(|angle| DVec2::from_angle(angle.to_radians()));
        self.dome_axes() * DVec3::new(azimuth.y * elevation.x, elevation.y, -azimuth.x * elevation.x)
    }

    /// The right, up and back of one in the audience who looks in a direction.
    pub fn facing(self, direction: DVec3) -> DMat3 {
        let axes = self.dome_axes();
        let across = direction.cross(axes.y_axis);
        let right = if across.length() > 1e-9 {
            across.normalize()
        } else {
            axes.x_axis
        };
        DMat3::from_cols(right, right.cross(direction), -direction)
    }
}

/// The left eye comes first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StereoLayout {
    SideBySide,
    TopBottom,
}

/// What lies where in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameLayout {
    pub panoramic: Option<Panoramic>,
    pub stereo: Option<StereoLayout>,
}

impl FrameLayout {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Of an odd side, the two eyes share the middle row or column.
    pub fn eye_size(self, size: UVec2) -> UVec2 {
        match self.stereo {
            None => size,
            Some(StereoLayout::SideBySide) => size.with_x(size.x.div_ceil(2)),
            Some(StereoLayout::TopBottom) => size.with_y(size.y.div_ceil(2)),
        }
    }

    pub fn eye_aspect(self, size: UVec2) -> f64 {
        let size = self.eye_size(size).as_dvec2();
        size.x / size.y
    }

    /// The top left of each eye's picture.
    pub fn eye_corners(self, size: UVec2) -> Vec<UVec2> {
        let second = self.stereo.map(|_| size - self.eye_size(size));
        std::iter::once(UVec2::ZERO).chain(second).collect()
    }
}
