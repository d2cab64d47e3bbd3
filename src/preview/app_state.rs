//! The UI thread's state, and its exchanges with the loader and the render workers.

use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use eframe::egui::{self, TextureHandle, TextureOptions};
use glam::DVec2;

use super::{
    Options,
    document::{Document, EditError, KeyPath},
    event::{self, WorkerEvent},
    free_camera::{DEFAULT_DISTANCE, FreeCamera},
    internal_error,
    loader::{self, LoadRequest, LoadResult},
    overlay::{CameraPath, Overlays},
    panels::handle_drag::HandleDrag,
    render_job::{Quality, RenderRequest, RenderedImage},
    render_worker::RenderQueue,
    take::Take,
    transport::Transport,
};
use crate::{
    render::{DrawCounts, Renderer, Shaders},
    scene::{eval::Evaluator, film::Film, viewing::CameraChoice},
    snapshot::{DebugView, DebugViews, Viewpoint},
};

/// The frame rate on show is the mean over this long.
const FPS_WINDOW: Duration = Duration::from_secs(2);

/// Which camera the viewport looks through.
#[derive(Clone, Default)]
pub enum CameraMode {
    /// The current shot's.
    #[default]
    Shot,
    /// One of the film's, whatever the shot.
    Named(String),
    Free(FreeCamera),
}

/// The toggles in the menus.
#[derive(Default)]
pub struct ViewOptions {
    pub debug_views: Vec<DebugView>,
    pub terrain_normals: bool,
    pub simulation_guides: bool,
    pub disable_culling: bool,
    /// The viewpoint at which culling and LOD selection were frozen.
    pub frozen_view: Option<Viewpoint>,
    /// Whether the free camera keeps its height above the terrain as it flies.
    pub follow_terrain: bool,
    /// One pixel of the film to one of the screen, as opposed to fitting the viewport.
    pub actual_size: bool,
    pub show_help: bool,
}

#[derive(Clone, PartialEq)]
pub struct CurveSelection {
    pub path: KeyPath,
    /// The selected keyframe, as an index into `Curve::keyframes`.
    pub keyframe: Option<usize>,
}

/// A message that stays over the viewport for a few seconds.
pub struct Notice {
    pub text: String,
    pub since: Instant,
}

pub struct DisplayedImage {
    /// Its pixels have been moved into `texture`.
    pub image: Box<RenderedImage>,
    pub texture: TextureHandle,
}

struct SubmittedJob {
    id: u64,
    request: RenderRequest,
}

pub struct AppState {
    pub document: Document,
    /// The last that loaded without errors.
    pub film: Option<Arc<Film>>,
    shaders: Arc<Shaders>,
    pub transport: Transport,
    pub camera_mode: CameraMode,
    pub view_options: ViewOptions,
    /// The path of the selected table.
    pub selection: Option<KeyPath>,
    pub selected_curve: Option<CurveSelection>,
    /// The take that is being recorded.
    pub take: Option<Take>,
    pub handle_drag: Option<HandleDrag>,

    pub errors: String,
    /// Whether `errors` came from a render worker, in which case the next good draft clears them.
    render_failed: bool,
    /// Whether there has been a panic since `film` was loaded. It may have left a simulation unusable.
    has_panicked: bool,
    pub warnings: String,
    pub notice: Option<Notice>,

    load_requests: mpsc::Sender<LoadRequest>,
    /// Whether the next load starts the simulations again.
    pub restart_simulations: bool,
    /// The document's last revision that was sent to the loader.
    requested_revision: u64,
    /// The document's last revision that the loader has answered, with or without errors.
    pub loaded_revision: u64,
    /// Counts the loads that call for a new render.
    load_count: u64,

    render_queue: RenderQueue,
    /// A click that is still to be sent for picking, from 0 to 1 across and down the image.
    pub pending_pick: Option<DVec2>,
    last_job: Option<SubmittedJob>,
    pub displayed: Option<DisplayedImage>,
    pub draw_counts: DrawCounts,
    /// When each draft within `FPS_WINDOW` arrived.
    draft_times: VecDeque<Instant>,

    events: mpsc::Receiver<WorkerEvent>,
}

impl AppState {
    pub fn new(options: Options, renderer: Renderer, ctx: &egui::Context) -> Self {
        let (event_sender, events) = event::channel(ctx);
        Self {
            document: Document::new(options.timeline, options.overrides),
            film: None,
            shaders: Arc::default(),
            transport: Transport::default(),
            camera_mode: CameraMode::default(),
            view_options: ViewOptions::default(),
            selection: None,
            selected_curve: None,
            take: None,
            handle_drag: None,
            errors: String::new(),
            render_failed: false,
            has_panicked: false,
            warnings: String::new(),
            notice: None,
            load_requests: loader::start(options.shaders, event_sender.clone()),
            restart_simulations: false,
            requested_revision: 0,
            loaded_revision: 0,
            load_count: 0,
            render_queue: RenderQueue::start(renderer, event_sender),
            pending_pick: None,
            last_job: None,
            displayed: None,
            draw_counts: DrawCounts::default(),
            draft_times: VecDeque::new(),
            events,
        }
    }

    /// Shows an error as a notice.
    pub fn report(&mut self, result: Result<(), EditError>) {
        if let Err(text) = result {
            let since = Instant::now();
            self.notice = Some(Notice { text, since });
        }
    }

    /// For input that evaluates the scene on the UI thread, where a panic would close the window.
    pub fn catch_panic(&mut self, handle_input: impl FnOnce(&mut Self)) {
        if let Err(message) = internal_error::catch(|| handle_input(self)) {
            self.show_panic(message);
        }
    }

    /// The message stays until the next load. Later panics do not replace it, as they tend only to follow from the
    /// first: a simulation that has panicked leaves its lock poisoned.
    fn show_panic(&mut self, message: String) {
        if !self.has_panicked || self.errors.is_empty() {
            self.errors = message;
            self.render_failed = false;
        }
        self.has_panicked = true;
    }

    pub fn select(&mut self, table: Option<KeyPath>) {
        self.selection = table;
        self.selected_curve = None;
    }

    pub fn selected_entity(&self, film: &Film) -> Option<usize> {
        // An entity's table is at `[kind, name]`.
        let name = self.selection.as_ref()?.get(1)?;
        find_entity(film, name)
    }

    /// The scene at the playhead.
    pub fn evaluator<'a>(&self, film: &'a Film) -> Evaluator<'a> {
        film.evaluator_at(film.rate.time_of(self.transport.frame(film)))
    }

    /// The film's camera that is looked through, or selected while the view is free. Failing that, the shot's,
    /// unless that is in another timeline.
    pub fn active_camera(&self, film: &Film) -> Option<usize> {
        let chosen = match &self.camera_mode {
            CameraMode::Named(name) => find_entity(film, name),
            CameraMode::Free(_) => self.selected_entity(film),
            CameraMode::Shot => None,
        };
        match chosen {
            Some(entity) if film.graph.camera(entity).is_some() => Some(entity),
            _ => film.shot_of(self.transport.frame(film)).camera(),
        }
    }

    /// Switches to the free camera, which starts from the current view, unless it is in use already.
    pub fn free_camera(&mut self, film: &Film) -> &mut FreeCamera {
        if !matches!(self.camera_mode, CameraMode::Free(_)) {
            let shown = self
                .displayed
                .as_ref()
                .map(|displayed| displayed.image.camera)
                .unwrap_or_default();
            let camera = match self.active_camera(film) {
                Some(camera) => FreeCamera::from_film_camera(film, &mut self.evaluator(film), camera),
                None => FreeCamera::new(&shown, DEFAULT_DISTANCE),
            };
            self.camera_mode = CameraMode::Free(camera);
        }
        let CameraMode::Free(camera) = &mut self.camera_mode else {
            unreachable!("it was just made free")
        };
        camera
    }

    pub fn end_take(&mut self) {
        if self.take.take().is_some() {
            self.transport.pause();
            self.restart_simulations = true;
        }
    }

    pub fn is_loading(&self) -> bool {
        self.loaded_revision < self.requested_revision
    }

    /// Whether the image that was last asked for is still to come.
    pub fn is_waiting(&self) -> bool {
        let is_rendering = self
            .last_job
            .as_ref()
            .is_some_and(|job| job.id > self.displayed_job_id());
        self.is_loading() || (self.errors.is_empty() && is_rendering)
    }

    /// 0 before the first image.
    fn displayed_job_id(&self) -> u64 {
        self.displayed.as_ref().map_or(0, |displayed| displayed.image.job_id)
    }

    pub fn draft_fps(&self) -> f64 {
        let (Some(first), Some(last)) = (self.draft_times.front(), self.draft_times.back()) else {
            return 0.0;
        };
        let seconds = (*last - *first).as_secs_f64();
        if seconds > 0.0 {
            (self.draft_times.len() - 1) as f64 / seconds
        } else {
            0.0
        }
    }

    pub fn handle_worker_events(&mut self, ctx: &egui::Context) {
        while let Ok(event) = self.events.try_recv() {
            match event {
                WorkerEvent::FilesChanged => {
                    self.end_take();
                    let result = self.document.merge_disk_changes();
                    self.report(result);
                }
                WorkerEvent::Loaded(result) => self.finish_load(result),
                WorkerEvent::Rendered(image) => self.display(image, ctx),
                WorkerEvent::RenderFailed(message) => {
                    self.errors = message;
                    self.render_failed = true;
                }
                WorkerEvent::Panicked(message) => self.show_panic(message),
                WorkerEvent::Picked(name) => {
                    let table = name.and_then(|name| self.document.table_of(&name));
                    self.select(table);
                }
            }
        }
    }

    fn finish_load(&mut self, result: LoadResult) {
        // After an error the last good image stays, if there is a film that it came from.
        if result.errors.is_empty() || self.film.is_none() {
            self.load_count += 1;
        }
        self.loaded_revision = result.revision;
        self.errors = result.errors;
        self.warnings = result.warnings;
        self.render_failed = false;
        if let Some(film) = result.film {
            self.film = Some(film);
            self.has_panicked = false;
        }
        if let Some(shaders) = result.shaders {
            self.shaders = shaders;
        }
    }

    fn display(&mut self, mut image: Box<RenderedImage>, ctx: &egui::Context) {
        // A refinement of one job can arrive after the draft of a later one.
        if image.job_id < self.displayed_job_id() {
            return;
        }
        if let Quality::Draft(counts) = image.quality {
            if self.render_failed {
                self.render_failed = false;
                self.errors.clear();
            }
            self.draw_counts = counts;
            self.draft_times.push_back(Instant::now());
            self.draft_times.retain(|time| time.elapsed() < FPS_WINDOW);
        }
        let pixels = std::mem::take(&mut image.pixels);
        let texture = ctx.load_texture("picture", pixels, TextureOptions::LINEAR);
        self.displayed = Some(DisplayedImage { image, texture });
    }

    /// Asks for a load if the document has changed, and for a render if the view has.
    pub fn send_requests(&mut self, is_dragging: bool) {
        self.request_load();
        self.request_render(is_dragging);
    }

    fn request_load(&mut self) {
        let is_edited = self.requested_revision != self.document.revision;
        // Once a take's first edits have been sent, it hands its keyframes straight to the running simulation.
        let is_recording = self
            .take
            .as_ref()
            .is_some_and(|take| take.revision <= self.requested_revision);
        if self.restart_simulations || (is_edited && !is_recording) {
            self.requested_revision = self.document.revision;
            let _ = self.load_requests.send(LoadRequest {
                files: self.document.files.clone(),
                revision: self.requested_revision,
                restart_simulations: self.restart_simulations || self.has_panicked,
            });
            self.restart_simulations = false;
        }
    }

    fn request_render(&mut self, is_dragging: bool) {
        let Some(film) = self.film.clone() else { return };
        let request = self.render_request(&film, is_dragging);
        let pick = self.pending_pick.take();
        let has_changed = self.last_job.as_ref().is_none_or(|job| job.request != request);
        if has_changed || pick.is_some() {
            let shaders = self.shaders.clone();
            let id = self.render_queue.submit(request.clone(), film, shaders, pick);
            self.last_job = Some(SubmittedJob { id, request });
        }
    }

    fn render_request(&self, film: &Film, is_dragging: bool) -> RenderRequest {
        let camera = match &self.camera_mode {
            CameraMode::Shot => CameraChoice::Shot,
            CameraMode::Named(_) => self
                .active_camera(film)
                .map_or(CameraChoice::Shot, CameraChoice::Camera),
            CameraMode::Free(free) => CameraChoice::Free(free.viewpoint()),
        };
        RenderRequest {
            load_count: self.load_count,
            frame: self.transport.frame(film),
            camera,
            debug_views: DebugViews::of(&self.view_options.debug_views),
            culling: !self.view_options.disable_culling,
            frozen_view: self.view_options.frozen_view,
            overlays: self.overlays(film),
            refine: !self.transport.is_playing() && !is_dragging && self.take.is_none(),
        }
    }

    fn overlays(&self, film: &Film) -> Overlays {
        let camera = self.active_camera(film);
        let mut overlays = Overlays {
            selection: None,
            camera_path: None,
            terrain_normals: self.view_options.terrain_normals,
            simulation_guides: self.view_options.simulation_guides,
        };
        if !self.transport.is_playing() {
            overlays.selection = self.selected_entity(film).filter(|&entity| Some(entity) != camera);
        }
        if let Some(camera) = camera.filter(|_| matches!(self.camera_mode, CameraMode::Free(_))) {
            let shot = film.shot_of(self.transport.frame(film));
            let frames = if shot.camera() == Some(camera) {
                film.frames_of(shot)
            } else {
                0..film.frame_count
            };
            overlays.camera_path = Some(CameraPath { camera, frames });
        }
        overlays
    }
}

fn find_entity(film: &Film, name: &str) -> Option<usize> {
    let anchor = film.graph.names.find(name).ok()??;
    Some(anchor.entity)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Does what a repaint would, until the loader has answered.
    fn load(app: &mut AppState, ctx: &egui::Context) {
        app.request_load();
        let started = Instant::now();
        while app.is_loading() {
            assert!(started.elapsed() < Duration::from_secs(60), "the loader is silent");
            std::thread::sleep(Duration::from_millis(5));
            app.handle_worker_events(ctx);
        }
    }

    #[test]
    fn the_first_panic_is_shown_until_the_next_load() {
        let folder = tempfile::tempdir().unwrap();
        let timeline = folder.path().join("film.toml");
        std::fs::write(&timeline, "film.duration = 1\ncamera.main = {}\n").unwrap();
        let options = Options {
            timeline,
            overrides: Vec::new(),
            shaders: None,
            device: Default::default(),
        };
        let ctx = egui::Context::default();
        let renderer = Renderer::new(&options.device).unwrap();
        let mut app = AppState::new(options, renderer, &ctx);
        load(&mut app, &ctx);

        app.catch_panic(|_| panic!("the cause"));
        app.catch_panic(|_| panic!("a consequence"));
        assert_eq!(app.errors, "internal error in rushes: the cause");
        assert!(!app.is_waiting());

        app.document.merge_disk_changes().unwrap();
        load(&mut app, &ctx);
        assert_eq!(app.errors, "");
        assert!(!app.has_panicked);
    }
}
