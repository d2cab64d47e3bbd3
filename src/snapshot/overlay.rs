//! What is drawn over a finished picture: lines, text, shapes and images.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::{artwork::Artwork, panoramic::Panoramic};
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
#[derive(Clone, serde::Serialize)]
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

/// One title, overlay or subtitle.
#[derive(serde::Serialize)]
pub struct Graphic {
    /// From the back.
    pub elements: Vec<Element>,
    pub on_dome: Option<OnDome>,
}

/// Places and sizes are in heights of the picture, from its top left, except a caption's. Colours are linear.
#[derive(serde::Serialize)]
pub enum Element {
    Text(Caption),
    Image {
        artwork: Arc<Artwork>,
        corner: Vec2,
        extent: Vec2,
        /// Whether it lies on whole pixels, which keeps it sharp and would make it judder if it moved.
        is_snapped: bool,
        opacity: f32,
    },
    Shape {
        /// Those that wind the other way are holes.
        polygons: Vec<Vec<Vec2>>,
        color: Vec3,
        opacity: f32,
        shadow: f32,
    },
    Gradient {
        corner: Vec2,
        extent: Vec2,
        /// From the bottom.
        colors: Vec<Vec3>,
        opacity: f32,
    },
}

/// A graphic is drawn around the picture's middle, which then touches the dome in this direction.
#[derive(Clone, Copy, serde::Serialize)]
pub struct OnDome {
    pub panoramic: Panoramic,
    pub direction: DVec3,
}
