//! All that the window knows, and its dealings with the other threads.

use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use eframe::egui::{self, TextureHandle, TextureOptions};
use glam::DVec2;

use super::{
    News, Options, Post,
    document::{KeyPath, Refusal, Script},
    free_camera::FreeCamera,
    loader::{self, Request},
    overlay::Overlays,
    render_worker::{Painted, Painter, RenderRequest},
    take::Take,
    transport::Transport,
};
use crate::{
    render::{DrawCounts, Renderer, Shaders},
    scene::{film::Film, viewing::CameraChoice},
    snapshot::{DebugView, DebugViews, Viewpoint},
};

/// The frame rate is the mean over this long.
const RATE_SPAN: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub enum Looking {
    #[default]
    AtShot,
    Through(String),
    Freely(FreeCamera),
}

#[derive(Default)]
pub struct Switches {
    pub debug: Vec<DebugView>,
    pub terrain_normals: bool,
    pub wheels: bool,
    pub draws_all: bool,
    pub frozen: Option<Viewpoint>,
    pub hovers: bool,
    pub actual_size: bool,
    pub help: bool,
}

pub struct AppState {
    pub script: Script,
    /// The last that loaded.
    pub film: Option<Arc<Film>>,
    pub transport: Transport,
    pub looking: Looking,
    pub switches: Switches,
    /// The path of a table.
    pub selection: Option<KeyPath>,
    /// A curve of the selection, and one of its keys.
    pub curve: Option<(KeyPath, Option<usize>)>,
    pub take: Option<Take>,
    pub pick: Option<DVec2>,
    pub errors: String,
    /// Whether those are the renderer's, which the next picture ends.
    painting_failed: bool,
    pub warnings: String,
    pub notice: Option<(Refusal, Instant)>,
    pub shown: Option<(Box<Painted>, TextureHandle)>,
    pub counts: DrawCounts,
    /// Whether the next load starts the simulations again.
    pub restarts: bool,
    /// Revisions of the script: the last sent to be loaded, and the last that came back.
    requested: u64,
    pub loaded: u64,
    loads: u64,
    shaders: Arc<Shaders>,
    ordered: Option<(RenderRequest, u64)>,
    drafts: VecDeque<Instant>,
    loader: mpsc::Sender<Request>,
    painter: Painter,
    news: mpsc::Receiver<News>,
}

impl AppState {
    pub fn new(options: Options, renderer: Renderer, window: &egui::Context) -> Self {
        let (sender, news) = mpsc::channel();
        let post = Post {
            sender,
            window: window.clone(),
        };
        Self {
            script: Script::new(options.timeline, options.overrides),
            film: None,
            transport: Transport::default(),
            looking: Looking::default(),
            switches: Switches::default(),
            selection: None,
            curve: None,
            take: None,
            pick: None,
            errors: String::new(),
            painting_failed: false,
            warnings: String::new(),
            notice: None,
            shown: None,
            counts: DrawCounts::default(),
            restarts: false,
            requested: 0,
            loaded: 0,
            loads: 0,
            shaders: Arc::default(),
            ordered: None,
            drafts: VecDeque::new(),
            loader: loader::start(options.shaders, post.clone()),
            painter: Painter::start(renderer, post),
            news,
        }
    }

    pub fn report(&mut self, outcome: Result<(), Refusal>) {
        self.notice = outcome
            .err()
            .map(|refusal| (refusal, Instant::now()))
            .or(self.notice.take());
    }

    pub fn select(&mut self, table: Option<KeyPath>) {
        (self.selection, self.curve) = (table, None);
    }

    pub fn selected_thing(&self, film: &Film) -> Option<usize> {
        let name = self.selection.as_ref()?.get(1)?;
        Some(film.graph.names.find(name).ok()??.entity)
    }

    /// The one that is looked through or selected, or else the shot's.
    pub fn camera(&self, film: &Film) -> usize {
        let named = match &self.looking {
            Looking::Through(name) => film.graph.names.find(name).ok().flatten().map(|anchor| anchor.entity),
            Looking::Freely(_) => self.selected_thing(film),
            Looking::AtShot => None,
        };
        named
            .filter(|&entity| film.graph.camera(entity).is_some())
            .unwrap_or(film.shot_of(self.transport.frame(film)).camera)
    }

    /// Starts from the present view, if the camera is not free yet.
    pub fn free_camera(&mut self, film: &Film) -> &mut FreeCamera {
        if !matches!(self.looking, Looking::Freely(_)) {
            let (entity, mut stage) = (
                self.camera(film),
                film.stage(film.rate.time_of(self.transport.frame(film))),
            );
            let view = stage.viewpoint(entity, film.aspect());
            let aim = film.graph.camera(entity).and_then(|camera| camera.aim(&mut stage));
            let over_ground =
                Some(view.position.y - stage.ground_at(view.position)).filter(|height| height.is_finite());
            let distance = aim.map_or(over_ground.map_or(5.0, |height| 3.0 * height), |aim| {
                aim.distance(view.position)
            });
            self.looking = Looking::Freely(FreeCamera::new(&view, distance.max(0.1)));
        }
        let Looking::Freely(free) = &mut self.looking else {
            unreachable!("it was just made free")
        };
        free
    }

    pub fn is_loading(&self) -> bool {
        self.loaded < self.requested
    }

    /// Whether the picture that was last asked for is still to come.
    pub fn is_waiting(&self) -> bool {
        let shown = self.shown.as_ref().map_or(0, |(painted, _)| painted.serial);
        self.is_loading() || self.errors.is_empty() && self.ordered.as_ref().is_some_and(|(_, serial)| *serial > shown)
    }

    pub fn frames_a_second(&self) -> f64 {
        let span = self
            .drafts
            .front()
            .zip(self.drafts.back())
            .map_or(0.0, |(first, last)| (*last - *first).as_secs_f64());
        if span > 0.0 {
            (self.drafts.len() - 1) as f64 / span
        } else {
            0.0
        }
    }

    pub fn hear(&mut self, window: &egui::Context) {
        while let Ok(news) = self.news.try_recv() {
            match news {
                News::FilesChanged => {
                    self.end_take();
                    let outcome = self.script.catch_up();
                    self.report(outcome);
                }
                News::Loaded(outcome) => {
                    self.loads += u64::from(outcome.errors.is_empty() || self.film.is_none());
                    (self.loaded, self.errors, self.warnings) = (outcome.revision, outcome.errors, outcome.warnings);
                    self.painting_failed = false;
                    self.film = outcome.film.or(self.film.take());
                    self.shaders = outcome.shaders.unwrap_or(self.shaders.clone());
                }
                News::Painted(painted) => self.show(painted, window),
                News::PaintingFailed(error) => (self.errors, self.painting_failed) = (error, true),
                News::Picked(name) => self.select(name.and_then(|name| self.script.table_of(&name))),
            }
        }
    }

    fn show(&mut self, mut painted: Box<Painted>, window: &egui::Context) {
        if self
            .shown
            .as_ref()
            .is_some_and(|(shown, _)| shown.serial > painted.serial)
        {
            return;
        }
        if let Some(counts) = painted.counts {
            if std::mem::take(&mut self.painting_failed) {
                self.errors.clear();
            }
            self.counts = counts;
            self.drafts.push_back(Instant::now());
            self.drafts.retain(|when| when.elapsed() < RATE_SPAN);
        }
        let texture = window.load_texture("picture", std::mem::take(&mut painted.image), TextureOptions::LINEAR);
        self.shown = Some((painted, texture));
    }

    /// Sends off whatever has changed.
    pub fn dispatch(&mut self, is_dragging: bool) {
        let is_performing = self.take.as_ref().is_some_and(|take| take.revision <= self.requested) && !self.restarts;
        if (self.requested != self.script.revision || self.restarts) && !is_performing {
            self.requested = self.script.revision;
            let (files, restarts) = (self.script.files.clone(), std::mem::take(&mut self.restarts));
            let _ = self.loader.send(Request {
                files,
                revision: self.requested,
                restarts,
            });
        }
        let Some(film) = self.film.clone() else { return };
        let request = self.request(&film, is_dragging);
        if self.pick.is_some() || self.ordered.as_ref().is_none_or(|(ordered, _)| *ordered != request) {
            let serial = self
                .painter
                .order(request.clone(), film, self.shaders.clone(), self.pick.take());
            self.ordered = Some((request, serial));
        }
    }

    fn request(&self, film: &Film, is_dragging: bool) -> RenderRequest {
        let (frame, camera) = (self.transport.frame(film), self.camera(film));
        let eye = match &self.looking {
            Looking::AtShot => CameraChoice::Shot,
            Looking::Through(_) => CameraChoice::Camera(camera),
            Looking::Freely(free) => CameraChoice::Free(free.viewpoint()),
        };
        let in_shot = film.frames_of(film.shot_of(frame));
        let path = if film.shot_of(frame).camera == camera {
            in_shot
        } else {
            0..film.frame_count
        };
        let overlays = Overlays {
            selection: self
                .selected_thing(film)
                .filter(|&entity| entity != camera && !self.transport.is_playing()),
            camera_path: matches!(eye, CameraChoice::Free(_)).then_some((camera, [path.start, path.end])),
            terrain_normals: self.switches.terrain_normals,
            wheels: self.switches.wheels,
        };
        RenderRequest {
            load: self.loads,
            frame,
            eye,
            debug: DebugViews::of(&self.switches.debug),
            culling: !self.switches.draws_all,
            frozen: self.switches.frozen,
            overlays,
            refines: !self.transport.is_playing() && !is_dragging && self.take.is_none(),
        }
    }

    pub fn end_take(&mut self) {
        if self.take.take().is_some() {
            self.transport.pause();
            self.restarts = true;
        }
    }
}
