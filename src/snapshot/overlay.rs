//! What is drawn over a finished picture: lines and text.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3};

use crate::text::{Align, Font};

/// A line between two places in the world. The colour is sRGB.
#[derive(Clone, Copy)]
pub struct Line {
    pub ends: [DVec3; 2],
    pub color: Vec3,
}

/// A line over the picture, between two places given as shares of it. The colour is sRGB.
#[derive(Clone, serde::Serialize)]
pub struct Guide {
    pub ends: [DVec2; 2],
    pub color: Vec3,
}

/// Text to draw over a picture. Lengths are shares of the picture, as in the timeline.
#[derive(serde::Serialize)]
pub struct Caption {
    pub text: String,
    pub font: Arc<Font>,
    pub size: f32,
    pub position: Vec2,
    pub align: Align,
    pub width: f32,
    pub tracking: f32,
    /// Linear.
    pub color: Vec3,
    pub opacity: f32,
    pub shadow: f32,
}
