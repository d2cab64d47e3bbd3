//! The two render threads: one draws a draft at once, and the other refines it to the exported frame.
//!
//! Bounce light can take seconds and cannot be interrupted, so each thread has a renderer of its own.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use glam::DVec2;

use super::{
    event::{EventSender, WorkerEvent},
    handles::Handles,
    internal_error, picking,
    render_job::{Quality, RenderJob, RenderRequest, RenderedImage, develop},
};
use crate::{
    base::{error::Result, picture::Picture},
    develop::grading::Exposed,
    export::{exposing, frame::Finishing},
    render::{DeviceChoice, Renderer, Shaders},
    scene::{composite::Composite, film::Film},
    snapshot::{Viewpoint, overlay::Guide, panoramic::FrameLayout},
};

/// A draft's longer side has at least this many pixels, unless the film's has fewer. If drafts of this size are still
/// too slow, playback skips frames.
const MIN_DRAFT_SIDE: f64 = 480.0;
/// The longer side of the ID buffer that a click is looked up in.
const PICK_SIDE: f64 = 2.0 * MIN_DRAFT_SIDE;
/// Drafts do not shrink to keep up with a frame rate above this.
const MAX_DRAFT_FPS: f64 = 30.0;
/// Refining begins only once no newer job has come for this long.
const REFINE_DELAY: Duration = Duration::from_millis(200);

/// The UI thread's handle to the render threads. They end when it is dropped.
pub struct RenderQueue {
    jobs: mpsc::Sender<RenderJob>,
    latest_id: Arc<AtomicU64>,
}

impl RenderQueue {
    /// Drafts use `renderer`. The refining thread opens its own, on the same adapter, when it first needs one.
    pub fn start(renderer: Renderer, events: EventSender) -> Self {
        let (jobs, job_receiver) = mpsc::channel();
        let (drafted, drafted_receiver) = mpsc::channel();
        let latest_id = Arc::new(AtomicU64::new(0));

        let mut refine_worker = RenderWorker::new(renderer.device_choice(), events.clone());
        let mut draft_worker = RenderWorker::new(renderer.device_choice(), events);
        draft_worker.renderer = Some(renderer);

        thread::spawn(move || draft_worker.run_drafts(&job_receiver, &drafted));
        let shared_id = latest_id.clone();
        thread::spawn(move || {
            for drafted in drafted_receiver {
                refine_worker.refine(&drafted, &shared_id);
            }
        });
        Self { jobs, latest_id }
    }

    /// Supersedes all earlier jobs. Returns the id that this job's images will carry.
    pub fn submit(&self, request: RenderRequest, film: Arc<Film>, shaders: Arc<Shaders>, pick: Option<DVec2>) -> u64 {
        let id = self.latest_id.fetch_add(1, Ordering::Relaxed) + 1;
        let _ = self.jobs.send(RenderJob {
            id,
            request,
            film,
            shaders,
            pick,
        });
        id
    }
}

/// A job whose draft has been shown, with the parts of the draft that its refined images share.
struct DraftedJob {
    job: RenderJob,
    camera: Viewpoint,
    guides: Vec<Guide>,
    handles: Option<Handles>,
}

/// The state of one render thread.
struct RenderWorker {
    renderer: Option<Renderer>,
    device: DeviceChoice,
    /// Those that `renderer` was built with.
    shaders: Arc<Shaders>,
    events: EventSender,
}

impl RenderWorker {
    fn new(device: DeviceChoice, events: EventSender) -> Self {
        Self {
            renderer: None,
            device,
            shaders: Arc::default(),
            events,
        }
    }

    /// Runs `work`. If it fails or panics, this tells the UI thread why and returns `None`. The renderer cannot be
    /// trusted after either, so it is dropped, and the next call opens a new one.
    fn with_renderer<T>(&mut self, shaders: &Arc<Shaders>, work: impl FnOnce(&mut Renderer) -> Result<T>) -> Option<T> {
        let failure = match internal_error::catch(|| self.renderer_with(shaders).and_then(work)) {
            Ok(Ok(output)) => return Some(output),
            Ok(Err(error)) => WorkerEvent::RenderFailed(error.to_string()),
            // The renderer returns a failed device as an error, so a panic that gets this far is a bug in rushes.
            Err(message) => WorkerEvent::Panicked(message),
        };
        self.events.send(failure);
        self.renderer = None;
        None
    }

    /// The kept renderer if it has these shaders, or else a new one.
    fn renderer_with(&mut self, shaders: &Arc<Shaders>) -> Result<&mut Renderer> {
        let kept = self.renderer.take().filter(|_| self.shaders == *shaders);
        self.shaders = shaders.clone();
        let renderer = match kept {
            Some(renderer) => renderer,
            None => Renderer::with_shaders(&self.device, shaders.clone())?,
        };
        Ok(self.renderer.insert(renderer))
    }

    fn run_drafts(&mut self, jobs: &mpsc::Receiver<RenderJob>, to_refine: &mpsc::Sender<DraftedJob>) {
        let mut draft_side = MIN_DRAFT_SIDE;
        while let Some(job) = receive_latest(jobs) {
            if let Some(point) = job.pick {
                self.pick(&job, point);
            }
            let started = Instant::now();
            let Some(draft) = self.draft(&job, draft_side) else {
                continue;
            };
            let camera = draft.camera;
            let guides = draft.guides.clone();
            let handles = draft.handles.clone();
            self.events.send(WorkerEvent::Rendered(Box::new(draft)));

            draft_side = next_draft_side(draft_side, started.elapsed(), &job.film);
            if job.request.refine {
                let _ = to_refine.send(DraftedJob {
                    job,
                    camera,
                    guides,
                    handles,
                });
            }
        }
    }

    fn draft(&mut self, job: &RenderJob, max_side: f64) -> Option<RenderedImage> {
        let view = job.draft_view(max_side);
        let frame = job.request.frame;
        // The camera and the overlays evaluate the scene too, so they belong where a panic is caught.
        self.with_renderer(&job.shaders, |renderer| {
            let composite = Composite::new(&view, frame)?;
            let (exposed, counts) =
                exposing::expose(renderer, &composite, &|| true)?.expect("it was wanted to the end");
            let layer = composite.main_layer();
            let shown = layer.view();
            // Another timeline's things are not this document's, and a panorama's lines would be curves.
            let has_gizmos = std::ptr::eq(shown.film, view.film) && shown.layout(layer.frame).is_plain();
            let overlays = Some(&job.request.overlays).filter(|_| has_gizmos);
            Ok(RenderedImage {
                job_id: job.id,
                frame,
                camera: shown.viewpoint(layer.frame),
                guides: overlays.map_or(Vec::new(), |overlays| overlays.guides(&shown, frame)),
                handles: overlays.and_then(|overlays| Handles::new(&shown, frame, overlays.selection?)),
                pixels: develop(&Finishing::new(&composite), exposed),
                quality: Quality::Draft(counts),
            })
        })
    }

    fn pick(&mut self, job: &RenderJob, point: DVec2) {
        let view = job.draft_view(PICK_SIDE);
        let request = &job.request;
        let name = self.with_renderer(&job.shaders, |renderer| {
            picking::entity_at(renderer, &view, request.frame, point, request.overlays.selection)
        });
        self.events.send(WorkerEvent::Picked(name.flatten()));
    }

    /// Shows the frame at ever more samples, until it is complete or a newer job supersedes it.
    fn refine(&mut self, drafted: &DraftedJob, latest_id: &AtomicU64) {
        let job = &drafted.job;
        let is_latest = || latest_id.load(Ordering::Relaxed) == job.id;
        if !is_latest() {
            return;
        }
        thread::sleep(REFINE_DELAY);
        if !is_latest() {
            return;
        }

        let view = job.full_view();
        let frame = job.request.frame;
        let events = self.events.clone();
        self.with_renderer(&job.shaders, |renderer| {
            let composite = Composite::new(&view, frame)?;
            let finishing = Finishing::new(&composite);
            let total = composite.main_layer().view().settings.samples;
            let show = |exposed: Exposed, samples: u32| {
                events.send(WorkerEvent::Rendered(Box::new(RenderedImage {
                    job_id: job.id,
                    frame,
                    pixels: develop(&finishing, exposed),
                    camera: drafted.camera,
                    guides: drafted.guides.clone(),
                    handles: drafted.handles.clone(),
                    quality: Quality::Refined { samples, total },
                })));
            };
            let Some(layer) = exposing::sole_layer(&composite) else {
                exposing::expose(renderer, &composite, &is_latest)?
                    .into_iter()
                    .for_each(|(exposed, _)| show(exposed, total));
                return Ok(());
            };
            let exposure = exposing::exposure_of(renderer, layer)?;
            let show_light = |mut light: Picture, samples: u32| {
                exposure.apply(&mut light, FrameLayout::default());
                show(Exposed { light, plate: None }, samples);
            };
            let view = layer.view();
            let snapshot_of = |sample: &_| view.snapshot(layer.frame, sample);
            if let Some(pending) = renderer.render_gradually(&view.settings, snapshot_of, is_latest, show_light)? {
                show_light(pending.wait()?, total);
            }
            Ok(())
        });
    }
}

/// Waits for a job, and skips to the newest one queued, which inherits a skipped job's pick. `None` once the window has
/// closed.
fn receive_latest(jobs: &mpsc::Receiver<RenderJob>) -> Option<RenderJob> {
    let mut latest = jobs.recv().ok()?;
    for mut newer in jobs.try_iter() {
        newer.pick = newer.pick.or(latest.pick);
        latest = newer;
    }
    Some(latest)
}

/// Dynamic resolution: steers a draft's time to between half a frame and a whole one. The two steps undo each other.
fn next_draft_side(side: f64, draft_time: Duration, film: &Film) -> f64 {
    let frames_taken = draft_time.as_secs_f64() * film.rate.per_second().min(MAX_DRAFT_FPS);
    let scale = if frames_taken > 1.0 {
        0.8
    } else if frames_taken < 0.5 {
        1.25
    } else {
        1.0
    };
    let full_side = f64::from(film.settings.size.max_element());
    (side * scale).min(full_side).max(MIN_DRAFT_SIDE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{base::error::Error, preview::event};

    #[test]
    fn a_panic_is_an_internal_error_and_the_next_job_gets_a_new_renderer() {
        let (events, received) = event::channel(&eframe::egui::Context::default());
        let renderer = Renderer::new(&DeviceChoice::default()).unwrap();
        let mut worker = RenderWorker::new(renderer.device_choice(), events);
        worker.renderer = Some(renderer);
        let shaders = Arc::default();

        let mut failure_of = |work: fn(&mut Renderer) -> Result<()>| {
            assert!(worker.with_renderer(&shaders, work).is_none());
            assert!(worker.renderer.is_none());
            received.try_recv().unwrap()
        };
        let WorkerEvent::Panicked(message) = failure_of(|_| panic!("a wheel came off")) else {
            panic!("the panic was not reported as one");
        };
        assert_eq!(message, "internal error in rushes: a wheel came off");
        let WorkerEvent::RenderFailed(message) = failure_of(|_| Err(Error::machine("no memory"))) else {
            panic!("the error was not reported as one");
        };
        assert_eq!(message, "no memory");

        assert_eq!(worker.with_renderer(&shaders, |_| Ok(7)), Some(7));
        assert!(worker.renderer.is_some());
        assert!(received.try_recv().is_err());
    }
}
