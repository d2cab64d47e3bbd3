//! How a frame is to be rendered.

use glam::UVec2;
use serde::Serialize;

use super::camera::Viewpoint;

/// The most that `mirror_depth` can be.
pub const DEEPEST_MIRROR: u32 = 16;

/// What is the same for every sample of a frame.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RenderSettings {
    pub size: UVec2,
    pub samples: u32,
    pub transparent: bool,
    pub bounce: bool,
    pub mirror_depth: u32,
    pub debug: DebugViews,
    /// It never changes a pixel.
    #[serde(skip)]
    pub culling: bool,
    /// A camera that culls and chooses terrain detail in place of the one that looks, to show what those do.
    #[serde(skip)]
    pub frozen: Option<Viewpoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DebugView {
    /// The world's X, Y and Z as red, green and blue
    Normals,
    /// Plain grey, with no textures
    Clay,
    /// The triangles that are drawn
    Wireframe,
    /// A colour for each of a terrain's levels of detail
    Levels,
    /// The boxes that culling tests
    Bounds,
    Skeletons,
    /// Of each thing and each joint: X red, Y green and Z blue
    Axes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct DebugViews(u8);

impl DebugViews {
    pub fn of(views: &[DebugView]) -> Self {
        Self(views.iter().fold(0, |bits, view| bits | 1 << *view as u8))
    }

    pub fn has(self, view: DebugView) -> bool {
        self.0 & 1 << view as u8 != 0
    }
}
