//! The window in which a film is watched and directed.
//!
//! The UI thread owns `AppState` and draws the panels. A loader thread builds the film from the `Document`, and two
//! render workers draw drafts and refine them. All three report back with a `WorkerEvent`.

mod actions;
mod app_state;
mod audio_player;
mod camera_key;
mod curve;
mod document;
mod event;
mod free_camera;
mod handles;
mod internal_error;
mod keyboard;
mod keymap;
mod loader;
mod overlay;
mod panels;
mod picking;
mod render_job;
mod render_worker;
mod source_files;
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
        console,
        diagnostic::Source,
        error::{Error, Result},
    },
    render::{DeviceChoice, Renderer},
};

pub struct Options {
    pub timeline: PathBuf,
    /// The `--set` arguments.
    pub overrides: Vec<Arc<Source>>,
    /// A folder whose WGSL files replace the built-in ones of the same name.
    pub shaders: Option<PathBuf>,
    pub device: DeviceChoice,
}

/// Opens the window, and returns once it has closed.
pub fn run(options: Options) -> Result<()> {
    let hint = format!(
        "`rushes sheet {}` shows the film without one",
        options.timeline.display()
    );
    if is_headless() {
        return Err(Error::machine(format!(
            "there is no display to open a window on; {hint}"
        )));
    }
    let renderer = Renderer::new(&options.device)?;
    console::say(format_args!("adapter: {}", renderer.adapter()));

    let create_window = move |creation: &eframe::CreationContext<'_>| {
        let app = app_state::AppState::new(options, renderer, &creation.egui_ctx);
        Ok(Box::new(panels::Window::new(app, &creation.egui_ctx)) as Box<dyn eframe::App>)
    };
    eframe::run_native("rushes", window_options(), Box::new(create_window))
        .map_err(|cause| Error::machine(format!("cannot open a window on this display: {cause}; {hint}")))
}

fn is_headless() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")
}

fn window_options() -> eframe::NativeOptions {
    let mut wgpu_options = WgpuConfiguration::default();
    if let WgpuSetup::CreateNew(setup) = &mut wgpu_options.wgpu_setup {
        setup.instance_descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    }
    eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([640.0, 400.0]),
        // The window must show the exported frame's pixels exactly, and dither would change them.
        dithering: false,
        wgpu_options,
        ..Default::default()
    }
}
