//! Brings some frames of a folder up to date with a film, rendering only those that have changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{Arc, Mutex, OnceLock, mpsc},
    time::Instant,
};

use rayon::prelude::*;

use super::{
    exr_file,
    folder::{Folder, FrameStatus, warn_of_mixed_adapters},
    frame::{RenderedFrame, content_digest},
    manifest::Manifest,
    overwriting::{self, Overwriting},
    stamp::Stamp,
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
    scene::film::Film,
};

/// Bounds the memory of the frames that are being written at once: about four frames of 4K.
const MAX_PIXELS_IN_FLIGHT: usize = 1 << 25;

pub struct Job<'a> {
    film: &'a Film,
    timeline: &'a Path,
    folder: &'a Folder,
    aovs: Vec<Aov>,
    /// A digest of the build, and of what the flags decide.
    settings: Digest,
    /// A digest of `settings` and the whole film. A frame that is stamped with it is up to date, but for any sequences.
    cut: Digest,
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

/// The frames that are not up to date.
#[derive(Default)]
struct Plan {
    /// Those from an earlier cut whose pixels would be the same in this one.
    to_restamp: Vec<Stamp>,
    to_render: Vec<u32>,
}

/// A frame on its way from the rendering thread to a writer.
struct WriteTask {
    stamp: Stamp,
    rendered: RenderedFrame,
}

impl<'a> Job<'a> {
    pub fn new(film: &'a Film, timeline: &'a Path, folder: &'a Folder, aovs: Vec<Aov>) -> Self {
        let settings = digest::of_data(&(VERSION, film.settings, folder.format, &aovs));
        Self {
            film,
            timeline,
            folder,
            aovs,
            settings,
            cut: digest::of_parts(&[settings.as_bytes(), film.digest.as_bytes()]),
        }
    }

    /// The renderers share the frames. Writes nothing if another program's file is in the way of any frame.
    pub fn run(
        &self,
        renderers: &mut [Renderer],
        frames: &[u32],
        overwriting: Overwriting,
    ) -> Result<(Manifest, Vec<FrameStats>)> {
        overwriting.clear_manifest(self.folder)?;
        let plan = self.plan(frames, overwriting)?;
        overwriting::report_replaced(self.folder, self.timeline, &plan.to_render, &self.cut);

        self.folder.sweep(frames);
        let manifest = self.write_manifest()?;

        plan.to_restamp.par_iter().try_for_each(|stamp| self.restamp(stamp))?;
        let stats = self.render(renderers, &plan.to_render)?;
        self.compare_adapters(frames);
        overwriting.handle_frames_past_the_end(self.folder, self.film.frame_count)?;
        Ok((manifest, stats))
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

    fn plan(&self, frames: &[u32], overwriting: Overwriting) -> Result<Plan> {
        let stamps: Vec<Result<Option<Stamp>>> = frames
            .par_iter()
            .map(|&frame| self.reusable_stamp(frame, overwriting))
            .collect();
        let mut plan = Plan::default();
        // A content digest runs the simulations, which step forward under a lock. So this loop is serial and in order.
        for (&frame, stamp) in frames.iter().zip(stamps) {
            match stamp? {
                Some(stamp) if stamp.cut == self.cut.to_string() && !self.film.has_sequences => {}
                Some(stamp) if stamp.content == self.content(frame).to_string() => {
                    plan.to_restamp
                        .extend((stamp.cut != self.cut.to_string()).then_some(stamp));
                }
                _ => plan.to_render.push(frame),
            }
        }
        Ok(plan)
    }

    fn content(&self, frame: u32) -> Digest {
        content_digest(self.film, frame, &self.aovs, &self.settings)
    }

    /// The stamp of the frame's file, or `None` if the frame must be rendered whatever its stamp says.
    fn reusable_stamp(&self, frame: u32, overwriting: Overwriting) -> Result<Option<Stamp>> {
        match self.folder.inspect(frame)? {
            FrameStatus::Foreign => {
                overwriting.clear_the_way(self.folder, &self.folder.frame_path(frame))?;
                Ok(None)
            }
            FrameStatus::Whole { stamp, .. } if !overwriting.force && stamp.frame == frame => Ok(Some(stamp)),
            _ => Ok(None),
        }
    }

    /// Moves a frame into this cut, keeping its pixels.
    fn restamp(&self, planned: &Stamp) -> Result<()> {
        // Read again, as another process may have replaced it. If so, `encode` will find it stale.
        match self.folder.inspect(planned.frame)? {
            FrameStatus::Whole { stamp, mut bytes } if stamp.content == planned.content => {
                Stamp::seal(&mut bytes, Some(&self.cut));
                atomic_file::write_whole(&self.folder.frame_path(planned.frame), &bytes)
            }
            _ => Ok(()),
        }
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
                let task = match self.render_reading_ahead(renderer, frame, upcoming) {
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
                let task = self.render_frame(&mut renderers[turn], frame)?;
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

    fn render_reading_ahead(&self, renderer: &mut Renderer, frame: u32, upcoming: Option<u32>) -> Result<WriteTask> {
        let viewing = self.film.viewing();
        std::thread::scope(|scope| {
            if let Some(upcoming) = upcoming.filter(|_| self.film.has_sequences) {
                // Its own come first, so that no step is read by both threads.
                viewing.read_ahead(frame);
                scope.spawn(move || viewing.read_ahead(upcoming));
            }
            self.render_frame(renderer, frame)
        })
    }

    fn render_frame(&self, renderer: &mut Renderer, frame: u32) -> Result<WriteTask> {
        let rendered = RenderedFrame::render(renderer, self.film, frame, self.folder.format.encoding(), &self.aovs)?;
        // Taken here and not by a writer, while the simulations are still at this frame.
        let content = profile::stage("digest", || self.content(frame));
        let stamp = Stamp::new(&self.cut, &content, frame, renderer.adapter());
        Ok(WriteTask { stamp, rendered })
    }

    fn write(&self, WriteTask { stamp, rendered }: WriteTask) -> Result<()> {
        let developed = profile::on(Side::Writing, "develop", || rendered.finish(self.film))?;
        if let Some(sidecar) = exr_file::sidecar(&developed) {
            atomic_file::write_if_changed(&self.folder.path.join(sidecar.path), sidecar.text.as_bytes())?;
        }
        let mut bytes = profile::on(Side::Writing, "encode", || {
            self.folder.format.encode(developed, &stamp.text())
        });
        Stamp::seal(&mut bytes, None);
        let path = self.folder.frame_path(stamp.frame);
        // Hours may have passed since the plan was made.
        if matches!(self.folder.inspect(stamp.frame)?, FrameStatus::Foreign) {
            return Err(self.folder.in_the_way(&path));
        }
        profile::on(Side::Writing, "disk", || atomic_file::write_whole(&path, &bytes))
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
