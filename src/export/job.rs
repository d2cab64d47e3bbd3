//! Brings some frames of a folder up to date with a film, rendering only those that have changed.

use std::{
    sync::{Arc, Mutex, OnceLock, mpsc},
    time::Instant,
};

use rayon::prelude::*;

use super::{
    folder::{Folder, Found, warn_of_mixed_adapters},
    frame::{RenderedFrame, content_digest},
    manifest::Manifest,
    stamp::Stamp,
};
use crate::{
    base::{
        atomic_file,
        console::{self, Progress},
        digest::{self, Digest},
        error::Result,
        profile::{self, Side},
    },
    render::{Aov, DrawCounts, Renderer},
    scene::film::Film,
};

/// Bounds the memory of the frames that are being written at once.
const MOST_PIXELS_WRITING: usize = 1 << 25;

pub struct Job<'a> {
    film: &'a Film,
    folder: &'a Folder,
    passes: Vec<Aov>,
    /// Of the renderer, and of what the flags decide.
    settings: Digest,
    cut: Digest,
}

/// An entry of `--stats`.
#[derive(serde::Serialize)]
pub struct Rendered {
    frame: u32,
    seconds: f64,
    drawn: usize,
    culled: usize,
    reflections: usize,
}

impl<'a> Job<'a> {
    pub fn new(film: &'a Film, folder: &'a Folder, passes: Vec<Aov>) -> Self {
        let settings = digest::of_data(&(crate::base::VERSION, film.settings, folder.format, &passes));
        Self {
            film,
            folder,
            passes,
            settings,
            cut: digest::of_parts(&[settings.as_bytes(), film.digest.as_bytes()]),
        }
    }

    /// Writes nothing if another program's file is in the way of any frame.
    pub fn run(&self, renderer: &mut Renderer, frames: &[u32], force: bool) -> Result<(Manifest, Vec<Rendered>)> {
        Manifest::claim(&self.folder.path)?;
        let stamps: Vec<Result<Option<Stamp>>> = frames.par_iter().map(|&frame| self.stamp_of(frame, force)).collect();
        let (mut to_stamp, mut to_render) = (Vec::new(), Vec::new());
        // In order and on this thread, as a simulation runs forward, under a lock.
        for (&frame, stamp) in frames.iter().zip(stamps) {
            match stamp? {
                Some(stamp) if stamp.cut == self.cut.to_string() => {}
                Some(stamp) if stamp.content == self.content(frame).to_string() => {
                    to_stamp.push((frame, stamp.content))
                }
                _ => to_render.push(frame),
            }
        }

        atomic_file::create_folder(&self.folder.path)?;
        self.folder.sweep(frames);
        let manifest = Manifest::new(
            self.film,
            self.cut.to_string(),
            self.folder.format,
            self.folder.keep_sounds(&self.film.sounds)?,
        );
        manifest.write(&self.folder.path)?;
        to_stamp
            .into_par_iter()
            .try_for_each(|(frame, content)| self.stamp_again(frame, &content))?;
        let rendered = self.render(renderer, &to_render)?;
        self.compare_adapters(frames);
        Ok((manifest, rendered))
    }

    fn content(&self, frame: u32) -> Digest {
        content_digest(self.film, frame, &self.passes, &self.settings)
    }

    /// Nothing for a frame that cannot be kept.
    fn stamp_of(&self, frame: u32, force: bool) -> Result<Option<Stamp>> {
        match self.folder.inspect(frame)? {
            Found::Foreign => Err(atomic_file::not_ours(&self.folder.frame_path(frame))),
            Found::Whole(stamp, _) if !force && stamp.frame == frame => Ok(Some(stamp)),
            _ => Ok(None),
        }
    }

    /// The film has changed, but not in this frame.
    fn stamp_again(&self, frame: u32, content: &str) -> Result<()> {
        // Read again, as another process may have replaced it. If so, `encode` will find it stale.
        match self.folder.inspect(frame)? {
            Found::Whole(stamp, mut bytes) if stamp.content == content => {
                Stamp::seal(&mut bytes, Some(&self.cut));
                atomic_file::write_whole(&self.folder.frame_path(frame), &bytes)
            }
            _ => Ok(()),
        }
    }

    /// Frames are read back, finished and written on other threads, while the next ones render.
    fn render(&self, renderer: &mut Renderer, frames: &[u32]) -> Result<Vec<Rendered>> {
        let (adapter, progress) = (
            renderer.adapter().to_owned(),
            Mutex::new(Progress::new("rendering", frames.len())),
        );
        let (to_writers, exposed) = mpsc::sync_channel::<(Stamp, RenderedFrame)>(0);
        let (exposed, failure) = (Arc::new(Mutex::new(exposed)), OnceLock::new());
        let pixels = self.film.settings.size.element_product() as usize;
        let writers = (rayon::current_num_threads() / 2)
            .min(MOST_PIXELS_WRITING / pixels)
            .max(1);
        let write = |stamp: Stamp, exposed: RenderedFrame| match self.write(&stamp, exposed) {
            Ok(()) => progress.lock().expect("counting cannot panic").advance(),
            Err(error) => _ = failure.set(error),
        };
        let (mut rendered, mut first) = (Vec::new(), Default::default());
        std::thread::scope(|scope| {
            for queue in std::iter::repeat_n(exposed, writers) {
                let next = move || queue.lock().ok()?.recv().ok();
                scope.spawn(|| std::iter::from_fn(next).for_each(|(stamp, exposed)| write(stamp, exposed)));
            }
            for &frame in frames.iter().take_while(|_| failure.get().is_none()) {
                let started = Instant::now();
                let exposed = RenderedFrame::render(renderer, self.film, frame, &self.passes);
                let Ok(exposed) = exposed.map_err(|error| failure.set(error)) else {
                    break;
                };
                let DrawCounts {
                    drawn,
                    culled,
                    reflections,
                } = exposed.counts;
                // Here, while the simulations are still at this frame.
                let stamp = Stamp::new(
                    &self.cut,
                    &profile::stage("digest", || self.content(frame)),
                    frame,
                    &adapter,
                );
                if profile::is_on() {
                    write(stamp, exposed);
                    first = if rendered.is_empty() {
                        profile::take()
                    } else {
                        std::mem::take(&mut first)
                    };
                } else if to_writers.send((stamp, exposed)).is_err() {
                    break;
                }
                rendered.push(Rendered {
                    frame,
                    seconds: started.elapsed().as_secs_f64(),
                    drawn,
                    culled,
                    reflections,
                });
            }
            drop(to_writers);
        });
        drop(progress);
        if profile::is_on() {
            console::say(profile::table(
                &first,
                (&profile::take(), rendered.len().saturating_sub(1)),
            ));
        }
        failure.into_inner().map_or(Ok(rendered), Err)
    }

    fn write(&self, stamp: &Stamp, exposed: RenderedFrame) -> Result<()> {
        let frame = stamp.frame;
        let finished = profile::on(Side::Writing, "develop", || exposed.finish(self.film))?;
        let mut bytes = profile::on(Side::Writing, "tone map and encode", || {
            self.folder.format.encode(finished, &stamp.text())
        });
        Stamp::seal(&mut bytes, None);
        let path = self.folder.frame_path(frame);
        // Hours may have passed since the folder was looked at.
        if matches!(self.folder.inspect(frame)?, Found::Foreign) {
            return Err(atomic_file::not_ours(&path));
        }
        profile::on(Side::Writing, "disk", || atomic_file::write_whole(&path, &bytes))
    }

    /// Among these frames and their neighbours, which other chunks may have made. `encode` compares them all.
    fn compare_adapters(&self, frames: &[u32]) {
        let around = frames
            .iter()
            .flat_map(|&frame| [frame.saturating_sub(1), frame, frame + 1]);
        let stamp_of = |frame: u32| {
            let stamp = self.folder.stamp(frame)?;
            (stamp.cut == self.cut.to_string()).then_some((frame, stamp.adapter))
        };
        let stamps: Vec<_> = around
            .collect::<std::collections::BTreeSet<u32>>()
            .into_iter()
            .filter_map(stamp_of)
            .collect();
        warn_of_mixed_adapters(stamps.iter().map(|(frame, adapter)| (*frame, adapter.as_str())));
    }
}
