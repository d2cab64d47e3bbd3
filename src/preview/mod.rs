//! The window in which a film is watched and directed.
//!
//! The window's own thread only draws panels. One other loads the film, one draws drafts, and one refines.

mod actions;
mod app_state;
mod audio_player;
mod camera_key;
mod curve;
mod document;
mod free_camera;
mod loader;
mod overlay;
mod panels;
mod render_worker;
mod take;
mod toml_text;
mod transport;

use std::{path::PathBuf, sync::Arc};

use eframe::{
    egui,
    egui_wgpu::{WgpuConfiguration, WgpuSetup},
};

use crate::{
    base::{
        diagnostic::Source,
        error::{Error, Result},
    },
    render::Renderer,
};

pub struct Options {
    pub timeline: PathBuf,
    pub overrides: Vec<Arc<Source>>,
    pub shaders: Option<PathBuf>,
    pub adapter: Option<String>,
}

/// What the other threads tell the window.
enum News {
    FilesChanged,
    Loaded(loader::Outcome),
    Painted(Box<render_worker::Painted>),
    /// What is wrong with the shaders, or why nothing could be drawn.
    PaintingFailed(String),
    Picked(Option<String>),
}

#[derive(Clone)]
struct Post {
    sender: std::sync::mpsc::Sender<News>,
    window: egui::Context,
}

impl Post {
    fn send(&self, news: News) {
        // The window may have closed.
        let _ = self.sender.send(news);
        self.window.request_repaint();
    }
}

pub fn run(options: Options) -> Result<()> {
    let instead = format!(
        "`rushes sheet {}` shows the film without one",
        options.timeline.display()
    );
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err(Error::machine(format!(
            "there is no display to open a window on; {instead}"
        )));
    }
    let renderer = Renderer::new(options.adapter.as_deref())?;
    crate::base::console::say(format_args!("adapter: {}", renderer.adapter()));

    let mut wgpu_options = WgpuConfiguration::default();
    if let WgpuSetup::CreateNew(setup) = &mut wgpu_options.wgpu_setup {
        setup.instance_descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    }
    let native = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([640.0, 400.0]),
        // Dither would change the picture's pixels.
        dithering: false,
        wgpu_options,
        ..Default::default()
    };
    let open = move |context: &eframe::CreationContext<'_>| {
        let app = app_state::AppState::new(options, renderer, &context.egui_ctx);
        Ok(Box::new(panels::Window::new(app, &context.egui_ctx)) as Box<dyn eframe::App>)
    };
    eframe::run_native("rushes", native, Box::new(open))
        .map_err(|cause| Error::machine(format!("cannot open a window on this display: {cause}; {instead}")))
}
