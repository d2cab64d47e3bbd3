//! What the UI thread asks of the render workers, and what it gets back.

use std::sync::Arc;

use eframe::egui::ColorImage;
use glam::{DVec2, UVec2};

use super::{handles::Handles, overlay::Overlays};
use crate::{
    develop::grading::Exposed,
    export::frame::Finishing,
    render::{DrawCounts, Shaders},
    scene::{
        film::Film,
        viewing::{CameraChoice, FilmView},
    },
    snapshot::{DebugView, DebugViews, RenderSettings, Viewpoint, overlay::Guide},
};

/// What the viewport should show. It is rendered again whenever this changes.
#[derive(Clone, PartialEq)]
pub struct RenderRequest {
    /// Stands for the film and the shaders, so that a reload makes the request differ.
    pub load_count: u64,
    pub frame: u32,
    pub camera: CameraChoice,
    pub debug_views: DebugViews,
    pub culling: bool,
    /// The viewpoint for culling and LOD selection, in place of the camera's.
    pub frozen_view: Option<Viewpoint>,
    pub overlays: Overlays,
    /// Whether the draft is to be followed by the full-quality frame.
    pub refine: bool,
}

pub struct RenderJob {
    /// Counts up from 1, so a later job has a greater id.
    pub id: u64,
    pub request: RenderRequest,
    pub film: Arc<Film>,
    pub shaders: Arc<Shaders>,
    /// A point at which to pick an entity, from 0 to 1 across and down the image.
    pub pick: Option<DVec2>,
}

pub struct RenderedImage {
    pub job_id: u64,
    pub frame: u32,
    pub pixels: ColorImage,
    pub camera: Viewpoint,
    pub guides: Vec<Guide>,
    pub handles: Option<Handles>,
    pub quality: Quality,
}

#[derive(Clone, Copy)]
pub enum Quality {
    Draft(DrawCounts),
    /// The mean of the first `samples`. It is the exported frame once they reach `total`.
    Refined {
        samples: u32,
        total: u32,
    },
}

impl RenderJob {
    /// The film at its own size and quality, with the request's camera and debug settings.
    pub fn full_view(&self) -> FilmView<'_> {
        let request = &self.request;
        let film_settings = self.film.settings;
        let settings = RenderSettings {
            debug: request.debug_views,
            bounce: film_settings.bounce && !request.debug_views.has(DebugView::Normals),
            frozen: request.frozen_view,
            culling: request.culling && film_settings.culling,
            ..film_settings
        };
        let mut view = self.film.viewing();
        view.settings = settings;
        view.camera = request.camera;
        view
    }

    /// One sample, and at most `max_side` pixels on the longer side.
    pub fn draft_view(&self, max_side: f64) -> FilmView<'_> {
        let full_size = self.film.settings.size.as_dvec2();
        let scale = (max_side / full_size.max_element()).min(1.0);
        let mut view = self.full_view();
        view.settings.size = (full_size * scale).round().as_uvec2().max(UVec2::ONE);
        view.settings.samples = 1;
        view
    }
}

/// Turns a frame's light into display pixels, just as an export does.
pub fn develop(finishing: &Finishing, exposed: Exposed) -> ColorImage {
    let bytes = finishing.frame(exposed).display().over_black().to_8_bits();
    let size = bytes.size.to_array().map(|side| side as usize);
    ColorImage::from_rgba_premultiplied(size, bytes.pixels.as_flattened())
}
