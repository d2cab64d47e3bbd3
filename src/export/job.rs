//! Brings some frames of a folder up to date with a film, rendering only those that have changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{Arc, Mutex, OnceLock, mpsc},
    time::Instant,
};

use super::{
    exposing,
    exr_file::{self, Notes, Primaries},
    folder::{Folder, FrameStatus, warn_of_mixed_adapters},
    frame::{Finishing, RenderedFrame},
    manifest::Manifest,
    overwriting::{self, Overwriting},
    stamp::{FrameDigests, Stamp},
    stored_grade,
};
use crate::{
    base::{
        VERSION, atomic_file,
        console::{self, Progress},
        digest::{self, Digest},
        error::{Error, Result},
        profile::{self, Side, Timings},
    },
    render::{Aov, DrawCounts, Renderer},
    scene::{composite::Composite, film::Film},
};

/// Bounds the memory of the frames that are being written at once: about four frames of 4K.
const MAX_PIXELS_IN_FLIGHT: usize = 1 << 25;

/// It keeps a stamp short enough for ffmpeg 5.1 to read past.
const LIGHT_DIGITS: usize = 24;

/// What an EXR holds besides its picture.
#[derive(Clone, Default, serde::Serialize)]
pub struct ExrOptions {
    pub aovs: Vec<Aov>,
    pub primaries: Primaries,
}

pub struct Job<'a> {
    pub(super) film: &'a Film,
    timeline: &'a Path,
    pub(super) folder: &'a Folder,
    pub(super) exr: ExrOptions,
    /// Other folders, whose frames it may take in place of rendering the same again.
    pub donors: Vec<Folder>,
    /// A digest of the build, and of the files' format.
    settings: Digest,
    /// A digest of `settings` and the whole film. A frame that is stamped with it is up to date, but for any sequences.
    pub(super) cut: Digest,
}

/// An entry of `--stats`.
#[derive(serde::Serialize)]
pub struct FrameStats {
    frame: u32,
    seconds: f64,
    drawn: usize,
    culled: usize,
    reflections: usize,
}

impl FrameStats {
    fn new(frame: u32, started: Instant, counts: DrawCounts) -> Self {
        Self {
            frame,
            seconds: started.elapsed().as_secs_f64(),
            drawn: counts.drawn,
            culled: counts.culled,
            reflections: counts.reflections,
        }
    }
}

pub struct Outcome {
    pub manifest: Manifest,
    pub rendered: Vec<FrameStats>,
    /// How many EXR frames kept their light, and got another grade or other overlays.
    pub refinished: usize,
    /// How many came from a donor.
    pub shared: usize,
}

/// A frame on its way from the rendering thread to a writer.
struct WriteTask {
    stamp: Stamp,
    rendered: RenderedFrame,
}

impl<'a> Job<'a> {
    pub fn new(film: &'a Film, timeline: &'a Path, folder: &'a Folder, exr: ExrOptions) -> Self {
        let settings = digest::of_data(&(VERSION, folder.format, &exr));
        let of_film = digest::of_data(&(film.settings, film.states_samples, film.digest));
        Self {
            film,
            timeline,
            folder,
            exr,
            donors: Vec::new(),
            settings,
            cut: digest::of_parts(&[settings.as_bytes(), of_film.as_bytes()]),
        }
    }

    /// The renderers share the frames. Writes nothing if another program's file is in the way of any frame.
    pub fn run(&self, renderers: &mut [Renderer], frames: &[u32], overwriting: Overwriting) -> Result<Outcome> {
        overwriting.clear_manifest(self.folder)?;
        let plan = self.plan(frames, overwriting)?;
        overwriting::report_replaced(self.folder, self.timeline, &plan.to_render, &self.cut);

        self.folder.sweep(frames);
        let manifest = self.write_manifest()?;

        self.reuse(&plan)?;
        let rendered = self.render(renderers, &plan.to_render)?;
        self.compare_adapters(frames);
        overwriting.handle_frames_past_the_end(self.folder, self.film.frame_count)?;
        Ok(Outcome {
            manifest,
            rendered,
            refinished: plan.refinished_count(),
            shared: plan.shared_count(),
        })
    }

    /// Marks a new folder as this timeline's, so that another of the same name does not choose it before this one runs.
    pub fn reserve_folder(&self) -> Result<()> {
        if !self.folder.path.exists() {
            self.write_manifest()?;
        }
        Ok(())
    }

    fn write_manifest(&self) -> Result<Manifest> {
        atomic_file::create_folder(&self.folder.path)?;
        let sounds = self.folder.copy_sounds(&self.film.sounds)?;
        let manifest = Manifest::new(self.film, self.timeline, self.folder, self.cut.to_string(), sounds);
        manifest.write(&self.folder.path)?;
        Ok(manifest)
    }

    pub(super) fn digests(&self, composite: &Composite<'_>, finishing: &Finishing) -> FrameDigests {
        let light = digest::of_data(&(
            self.settings,
            exposing::light_digest(composite, !self.exr.aovs.is_empty()),
        ));
        FrameDigests {
            content: digest::of_data(&(light, finishing, self.grade_name(finishing))).to_string(),
            light: self
                .folder
                .format
                .is_exr()
                .then(|| light.to_hex()[..LIGHT_DIGITS].into()),
        }
    }

    fn grade_name(&self, finishing: &Finishing) -> Option<String> {
        stored_grade::name(&finishing.grading, self.film.viewing().tonemap()).filter(|_| self.folder.format.is_exr())
    }

    /// Returns its name, if a frame needs one.
    pub(super) fn store_grade(&self, finishing: &Finishing) -> Result<Option<String>> {
        let name = self.grade_name(finishing);
        if let Some(name) = &name {
            stored_grade::write(&self.folder.path, name, &finishing.grading)?;
        }
        Ok(name)
    }

    /// Seals a frame's file, and puts it in the folder.
    pub(super) fn publish(&self, frame: u32, mut bytes: Vec<u8>) -> Result<()> {
        Stamp::seal(&mut bytes, Some(&self.cut));
        let path = self.folder.frame_path(frame);
        // Hours may have passed since the plan was made.
        if matches!(self.folder.inspect(frame)?, FrameStatus::Foreign) {
            return Err(self.folder.in_the_way(&path));
        }
        profile::on(Side::Writing, "disk", || atomic_file::write_whole(&path, &bytes))
    }

    fn render(&self, renderers: &mut [Renderer], frames: &[u32]) -> Result<Vec<FrameStats>> {
        let progress = Progress::new("rendering", frames.len());
        if profile::is_on() {
            self.render_profiled(renderers, frames, progress)
        } else {
            self.render_pipelined(renderers, frames, progress)
        }
    }

    /// Frames are read back, developed and written on other threads, while the next ones render.
    fn render_pipelined(
        &self,
        renderers: &mut [Renderer],
        frames: &[u32],
        progress: Progress,
    ) -> Result<Vec<FrameStats>> {
        let progress = Mutex::new(progress);
        let first_error = OnceLock::<Error>::new();
        // With no buffer, rendering waits for a free writer, so frames never pile up in memory.
        let (sender, receiver) = mpsc::sync_channel::<WriteTask>(0);
        let run_writer = |receiver: Arc<Mutex<mpsc::Receiver<WriteTask>>>| {
            // The lock is let go before the task is written.
            let next_task = || receiver.lock().ok()?.recv().ok();
            while let Some(task) = next_task() {
                match self.write(task) {
                    Ok(()) => progress.lock().expect("counting cannot panic").advance(),
                    Err(error) => _ = first_error.set(error),
                }
            }
        };

        // Frames are taken in order, so the simulations only ever step a little.
        let queue = Mutex::new(frames.iter().copied());
        let next_frame = || queue.lock().ok()?.next().filter(|_| first_error.get().is_none());
        let run_renderer = |renderer: &mut Renderer, sender: mpsc::SyncSender<WriteTask>| {
            let mut stats = Vec::new();
            while let Some(frame) = next_frame() {
                let started = Instant::now();
                let upcoming = queue.lock().ok().and_then(|queue| queue.clone().next());
                let task = match self.render_frame(renderer, frame, upcoming) {
                    Ok(task) => task,
                    Err(error) => {
                        let _ = first_error.set(error);
                        break;
                    }
                };
                let counts = task.rendered.counts;
                if sender.send(task).is_err() {
                    break;
                }
                stats.push(FrameStats::new(frame, started, counts));
            }
            stats
        };

        let (first, others) = renderers.split_first_mut().expect("there is at least one");
        let mut stats = std::thread::scope(|scope| {
            // Only the writers hold the receiver, so if they all panic, sending fails and does not block for ever.
            for receiver in std::iter::repeat_n(Arc::new(Mutex::new(receiver)), self.writer_count()) {
                scope.spawn(|| run_writer(receiver));
            }
            let mut threads = Vec::new();
            for renderer in others {
                let sender = sender.clone();
                threads.push(scope.spawn(|| run_renderer(renderer, sender)));
            }
            // The writers end once every sender has been dropped.
            let mut stats = run_renderer(first, sender);
            for thread in threads {
                stats.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            stats
        });
        stats.sort_by_key(|each| each.frame);
        match first_error.into_inner() {
            Some(error) => Err(error),
            None => Ok(stats),
        }
    }

    fn writer_count(&self) -> usize {
        let frame_pixels = self.film.settings.size.element_product() as usize;
        let half_the_cores = rayon::current_num_threads() / 2;
        half_the_cores.min(MAX_PIXELS_IN_FLIGHT / frame_pixels).max(1)
    }

    /// Each frame is written before the next starts, so that no two stages overlap.
    fn render_profiled(
        &self,
        renderers: &mut [Renderer],
        frames: &[u32],
        mut progress: Progress,
    ) -> Result<Vec<FrameStats>> {
        let mut stats = Vec::new();
        let mut first_frame = Timings::default();
        let mut render_all = || -> Result<()> {
            for (&frame, turn) in frames.iter().zip((0..renderers.len()).cycle()) {
                let started = Instant::now();
                let task = self.render_frame(&mut renderers[turn], frame, None)?;
                let counts = task.rendered.counts;
                let written = self.write(task);
                if stats.is_empty() {
                    first_frame = profile::take();
                }
                stats.push(FrameStats::new(frame, started, counts));
                written?;
                progress.advance();
            }
            Ok(())
        };
        let outcome = render_all();
        // This clears the bar. The table is printed even after a failure.
        drop(progress);
        let later_frames = stats.len().saturating_sub(1);
        console::say(profile::table(&first_frame, &profile::take(), later_frames));
        outcome?;
        Ok(stats)
    }

    /// Meanwhile, it reads the steps of sequences that the `upcoming` frame needs.
    fn render_frame(&self, renderer: &mut Renderer, frame: u32, upcoming: Option<u32>) -> Result<WriteTask> {
        let composite = Composite::new(&self.film.viewing(), frame)?;
        std::thread::scope(|scope| {
            if let Some(upcoming) = upcoming.filter(|_| self.film.has_sequences) {
                for layer in &composite.layers {
                    // Its own come first, so that no step is read by both threads.
                    layer.view().read_ahead(layer.frame);
                    scope.spawn(move || layer.view().read_ahead(layer.frame + (upcoming - frame)));
                }
            }
            let rendered =
                RenderedFrame::of_composite(renderer, &composite, self.folder.format.encoding(), &self.exr.aovs)?;
            // Taken here and not by a writer, while the simulations are still at this frame.
            let digests = profile::stage("digest", || self.digests(&composite, &rendered.finishing));
            let stamp = Stamp::new(&self.cut, &digests, frame, renderer.adapter());
            Ok(WriteTask { stamp, rendered })
        })
    }

    fn write(&self, WriteTask { stamp, rendered }: WriteTask) -> Result<()> {
        let grade = self.store_grade(&rendered.finishing)?;
        let developed = profile::on(Side::Writing, "develop", || rendered.finish())?;
        if let Some(sidecar) = exr_file::sidecar(&developed) {
            atomic_file::write_if_changed(&self.folder.path.join(sidecar.path), sidecar.text.as_bytes())?;
        }
        let notes = Notes {
            stamp: &stamp.text(),
            grade: grade.as_deref(),
        };
        let bytes = profile::on(Side::Writing, "encode", || {
            self.folder.format.encode(developed, self.exr.primaries, notes)
        });
        self.publish(stamp.frame, bytes)
    }

    /// Warns if these frames and their neighbours, which other chunks may have made, come from different adapters.
    /// `encode` compares them all.
    fn compare_adapters(&self, frames: &[u32]) {
        let with_neighbours: BTreeSet<u32> = frames
            .iter()
            .flat_map(|&frame| [frame.saturating_sub(1), frame, frame + 1])
            .collect();
        let mut adapter_by_frame = BTreeMap::new();
        for frame in with_neighbours {
            if let Some(stamp) = self.folder.stamp(frame)
                && stamp.cut == self.cut.to_string()
            {
                adapter_by_frame.insert(frame, stamp.adapter);
            }
        }
        warn_of_mixed_adapters(&adapter_by_frame);
    }
}
