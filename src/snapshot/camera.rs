//! The camera at one time.

use glam::{DQuat, DVec3};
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
