//! The camera at one time.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec2, DVec3};
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Viewpoint {
    pub position: DVec3,
    pub rotation: DQuat,
    pub lens: Lens,
    /// Metres; 0 for a pinhole.
    pub aperture_radius: f64,
    /// Metres along the view axis.
    pub focus: f64,
    /// How far the picture's middle is to the right of the view axis and above it, in heights of the picture.
    pub shift: DVec2,
    pub bokeh: Bokeh,
}

impl Viewpoint {
    /// Where a ray through a point of the picture starts and heads. The point is in shares, from the top left.
    pub fn ray(&self, point: DVec2, aspect: f64) -> [DVec3; 2] {
        let in_heights = (point - 0.5) * DVec2::new(aspect, -1.0) + self.shift;
        let at_depth = |depth: f64| self.rotation * (in_heights * self.height_at(depth)).extend(-depth);
        [
            self.position + at_depth(0.0),
            (at_depth(1.0) - at_depth(0.0)).normalize(),
        ]
    }

    /// The metres that the picture's height spans at a depth.
    pub fn height_at(&self, depth: f64) -> f64 {
        match self.lens.projection {
            Projection::Perspective { fov } => 2.0 * depth * libm::tan((fov / 2.0).to_radians()),
            Projection::Orthographic { height, .. } => height,
        }
    }

    pub fn in_view_space(&self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.position)
    }

    /// From view space, in shares of the picture from its top left. The point must be ahead.
    pub fn on_picture(&self, point: DVec3, aspect: f64) -> DVec2 {
        (point.truncate() / self.height_at(-point.z) - self.shift) / DVec2::new(aspect, -1.0) + 0.5
    }
}

/// The shape of the aperture, and so of a highlight that is out of focus.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bokeh {
    /// `None` for a round one.
    pub blades: Option<u32>,
    /// Radians.
    pub rotation: f64,
    /// Its height over its width.
    pub squeeze: f64,
}

impl Default for Bokeh {
    fn default() -> Self {
        Self {
            blades: None,
            rotation: 0.0,
            squeeze: 1.0,
        }
    }
}

impl Bokeh {
    /// Takes an even spread over the unit disc to one over the aperture. Before its squeeze, that has the same area.
    pub fn shape(&self, in_disc: DVec2) -> DVec2 {
        let Some(blades) = self.blades.map(f64::from) else {
            return in_disc / DVec2::new(self.squeeze, 1.0);
        };
        let wedges = libm::atan2(in_disc.y, in_disc.x) / TAU * blades;
        let corner = |index: f64| DVec2::from_angle(index / blades * TAU + FRAC_PI_2 + self.rotation);
        let on_edge = corner(wedges.floor()).lerp(corner(wedges.floor() + 1.0), wedges - wedges.floor());
        let area = blades / 2.0 * libm::sin(TAU / blades);
        on_edge * in_disc.length() * (PI / area).sqrt() / DVec2::new(self.squeeze, 1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lens {
    pub projection: Projection,
    /// Nothing nearer than this is drawn.
    pub near: f64,
}

/// Reversed float depth loses nothing to a near plane this close.
impl Default for Lens {
    fn default() -> Self {
        Self {
            projection: Projection::Perspective { fov: 40.0 },
            near: 0.001,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Projection {
    /// The vertical field of view, in degrees.
    Perspective {
        fov: f64,
    },
    Orthographic {
        height: f64,
        far: f64,
    },
}
