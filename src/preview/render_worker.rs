//! The two threads that render: one draws a draft at once, and the other refines it to the exported frame.
//!
//! Bounce light can take seconds and cannot be interrupted, so each has a renderer of its own.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use eframe::egui::ColorImage;
use glam::{DVec2, UVec2};

use super::{News, Post, overlay::Overlays};
use crate::{
    base::{error::Result, picture::Picture},
    export::frame::Frame,
    render::{Aov, Aovs, DrawCounts, Renderer, Shaders},
    scene::{
        film::Film,
        viewing::{CameraChoice, FilmView},
    },
    snapshot::{DebugView, DebugViews, RenderSettings, Viewpoint, overlay::Guide},
};

/// A draft's longer side is never less than this, unless the film's is. Past that, frames are skipped.
const SMALLEST_DRAFT: f64 = 480.0;
/// How long nothing must change before refining begins.
const REST: Duration = Duration::from_millis(200);

/// What the picture should show.
#[derive(Clone, PartialEq)]
pub struct RenderRequest {
    /// Counts the loads of the film and the shaders.
    pub load: u64,
    pub frame: u32,
    pub eye: CameraChoice,
    pub debug: DebugViews,
    pub culling: bool,
    pub frozen: Option<Viewpoint>,
    pub overlays: Overlays,
    pub refines: bool,
}

#[derive(Clone)]
struct Order {
    serial: u64,
    request: RenderRequest,
    film: Arc<Film>,
    shaders: Arc<Shaders>,
    /// A place in the picture, as shares of it, to say what lies there.
    pick: Option<DVec2>,
}

pub struct Painted {
    pub serial: u64,
    pub frame: u32,
    pub image: ColorImage,
    pub camera: Viewpoint,
    pub guides: Vec<Guide>,
    pub counts: Option<DrawCounts>,
    /// Done and wanted. A draft has none done.
    pub samples: [u32; 2],
}

pub struct Painter {
    orders: mpsc::Sender<Order>,
    latest: Arc<AtomicU64>,
}

impl Painter {
    pub fn start(renderer: Renderer, post: Post) -> Self {
        let ((orders, for_drafts), (to_refine, for_refining)) = (mpsc::channel(), mpsc::channel());
        let (latest, adapter) = (Arc::new(AtomicU64::new(0)), renderer.adapter().to_string());
        let [mut quick, mut fine] = [Some(renderer), None].map(|renderer| Easel {
            renderer,
            adapter: adapter.clone(),
            shaders: Arc::default(),
            latest: latest.clone(),
            post: post.clone(),
        });
        std::thread::spawn(move || quick.draft_all(&for_drafts, &to_refine));
        std::thread::spawn(move || {
            for_refining
                .iter()
                .for_each(|(order, draft)| fine.refine(&order, draft))
        });
        Self { orders, latest }
    }

    /// Returns the serial that its pictures will bear.
    pub fn order(&self, request: RenderRequest, film: Arc<Film>, shaders: Arc<Shaders>, pick: Option<DVec2>) -> u64 {
        let serial = self.latest.fetch_add(1, Ordering::Relaxed) + 1;
        let _ = self.orders.send(Order {
            serial,
            request,
            film,
            shaders,
            pick,
        });
        serial
    }
}

impl Order {
    fn viewing(&self) -> FilmView<'_> {
        let RenderRequest {
            eye,
            debug,
            culling,
            frozen,
            ..
        } = self.request;
        let usual = self.film.settings;
        let bounce = usual.bounce && !debug.has(DebugView::Normals);
        let settings = RenderSettings {
            debug,
            bounce,
            frozen,
            culling: culling && usual.culling,
            ..usual
        };
        FilmView {
            film: &self.film,
            settings,
            eye,
        }
    }

    fn draft(&self, longer_side: f64) -> FilmView<'_> {
        let (viewing, whole) = (self.viewing(), self.film.settings.size.as_dvec2());
        let size = (whole * (longer_side / whole.max_element()).min(1.0))
            .round()
            .as_uvec2()
            .max(UVec2::ONE);
        FilmView {
            settings: RenderSettings {
                size,
                samples: 1,
                bounce: false,
                ..viewing.settings
            },
            ..viewing
        }
    }

    fn image(&self, viewing: &FilmView<'_>, light: Picture) -> ColorImage {
        let frame = Frame::develop(viewing, self.request.frame, light, Aovs::default());
        let bytes = frame.display().over_black().to_8_bits();
        ColorImage::from_rgba_premultiplied(
            bytes.size.to_array().map(|side| side as usize),
            bytes.pixels.as_flattened(),
        )
    }
}

struct Easel {
    renderer: Option<Renderer>,
    adapter: String,
    shaders: Arc<Shaders>,
    latest: Arc<AtomicU64>,
    post: Post,
}

impl Easel {
    /// A renderer that has failed cannot be trusted again, so the next order gets a new one.
    fn with_renderer<T>(&mut self, order: &Order, work: impl FnOnce(&mut Renderer) -> Result<T>) -> Option<T> {
        let kept = self.renderer.take().filter(|_| self.shaders == order.shaders);
        self.shaders = order.shaders.clone();
        let outcome = kept.map_or_else(|| Renderer::with_shaders(Some(&self.adapter), self.shaders.clone()), Ok);
        let outcome = outcome.and_then(|mut renderer| work(&mut renderer).inspect(|_| self.renderer = Some(renderer)));
        outcome
            .map_err(|error| self.post.send(News::PaintingFailed(error.to_string())))
            .ok()
    }

    fn draft_all(&mut self, orders: &mpsc::Receiver<Order>, to_refine: &mpsc::Sender<(Order, Painted)>) {
        let mut longer_side = SMALLEST_DRAFT;
        while let Ok(first) = orders.recv() {
            let order = orders.try_iter().fold(first, |older, newer| Order {
                pick: newer.pick.or(older.pick),
                ..newer
            });
            if let Some(place) = order.pick {
                self.pick(&order, place);
            }
            let (started, viewing, frame) = (Instant::now(), order.draft(longer_side), order.request.frame);
            let drawn = self.with_renderer(&order, |renderer| {
                let (pending, counts) = renderer.render(&viewing.settings, |sample| viewing.snapshot(frame, sample))?;
                Ok((pending.wait()?, counts))
            });
            let Some((light, counts)) = drawn else { continue };
            let (camera, guides) = (viewing.viewpoint(frame), order.request.overlays.guides(&viewing, frame));
            let samples = [0, order.film.settings.samples];
            let draft = Painted {
                serial: order.serial,
                frame,
                image: ColorImage::default(),
                camera,
                guides,
                counts: Some(counts),
                samples,
            };
            let image = order.image(&viewing, light);
            self.post.send(News::Painted(
                Painted {
                    image,
                    guides: draft.guides.clone(),
                    ..draft
                }
                .into(),
            ));

            let frames_taken = started.elapsed().as_secs_f64() * order.film.rate.per_second().min(30.0);
            let change = if frames_taken > 1.0 {
                0.8
            } else if frames_taken < 0.5 {
                1.25
            } else {
                1.0
            };
            longer_side = (longer_side * change)
                .min(order.film.settings.size.max_element().into())
                .max(SMALLEST_DRAFT);
            if order.request.refines {
                let _ = to_refine.send((order, draft));
            }
        }
    }

    fn pick(&mut self, order: &Order, place: DVec2) {
        let (viewing, frame) = (order.draft(2.0 * SMALLEST_DRAFT), order.request.frame);
        let snapshot_of = |sample: &_| viewing.snapshot(frame, sample);
        let passes = self.with_renderer(order, |renderer| {
            renderer.render_aovs(&viewing.settings, &[Aov::Id], snapshot_of, || {
                viewing.aov_snapshots(frame)
            })
        });
        let label = passes.and_then(|passes| passes.mattes).and_then(|mattes| {
            let pixel = (place * mattes.ranks.size.as_dvec2())
                .as_uvec2()
                .min(mattes.ranks.size - 1);
            let (name, share) = mattes.ranks.at(pixel.x, pixel.y)[0];
            (share > 0.0).then(|| mattes.names[name as usize].clone())
        });
        self.post.send(News::Picked(
            label.and_then(|label| label.split('/').next().map(String::from)),
        ));
    }

    fn refine(&mut self, order: &Order, draft: Painted) {
        let (latest, post, viewing) = (self.latest.clone(), self.post.clone(), order.viewing());
        let is_wanted = || latest.load(Ordering::Relaxed) == order.serial;
        if !is_wanted() || (std::thread::sleep(REST), !is_wanted()).1 {
            return;
        }
        let show = |light: Picture, done: u32| {
            let (image, samples) = (order.image(&viewing, light), [done, viewing.settings.samples]);
            post.send(News::Painted(
                Painted {
                    image,
                    samples,
                    guides: draft.guides.clone(),
                    counts: None,
                    ..draft
                }
                .into(),
            ));
        };
        let snapshot_of = |sample: &_| viewing.snapshot(order.request.frame, sample);
        let finished = self.with_renderer(order, |renderer| {
            let finished = renderer.render_gradually(&viewing.settings, snapshot_of, is_wanted, Some(show))?;
            finished.map(|(pending, _)| pending.wait()).transpose()
        });
        if let Some(Some(light)) = finished {
            show(light, viewing.settings.samples);
        }
    }
}
