//! Brings some frames of a folder up to date with a film, rendering only those that have changed.

use std::{sync::mpsc, time::Instant};

use rayon::prelude::*;

use super::{
    folder::{Folder, Found, warn_of_mixed_adapters},
    frame::{Exposed, content_digest},
    manifest::Manifest,
    output,
    stamp::Stamp,
};
use crate::{
    console::Progress,
    digest::{self, Digest},
    error::Result,
    render::{Pass, Renderer},
    scene::film::Film,
};

pub struct Job<'a> {
    film: &'a Film,
    folder: &'a Folder,
    passes: Vec<Pass>,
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

#[derive(PartialEq)]
enum Need {
    Nothing,
    /// The film has changed, but not in this frame.
    NewStamp,
    Render,
}

impl<'a> Job<'a> {
    pub fn new(film: &'a Film, folder: &'a Folder, passes: Vec<Pass>) -> Self {
        let settings = digest::of_data(&(crate::VERSION, film.framing, folder.format, &passes));
        Self { film, folder, passes, settings, cut: digest::of_parts(&[settings.as_bytes(), film.digest.as_bytes()]) }
    }

    /// Writes nothing if another program's file is in the way of any frame.
    pub fn run(&self, renderer: &mut Renderer, frames: &[u32], force: bool) -> Result<(Manifest, Vec<Rendered>)> {
        Manifest::claim(&self.folder.path)?;
        let needs: Vec<Result<Need>> = frames.par_iter().map(|&frame| self.need(frame, force)).collect();
        let needs: Vec<Need> = needs.into_iter().collect::<Result<_>>()?;
        let needing = |wanted: Need| {
            frames
                .iter()
                .zip(&needs)
                .filter(|(_, need)| **need == wanted)
                .map(|(frame, _)| *frame)
                .collect::<Vec<u32>>()
        };

        output::create_folder(&self.folder.path)?;
        self.folder.sweep(frames);
        let manifest = Manifest::new(
            self.film,
            self.cut.to_string(),
            self.folder.format,
            self.folder.keep_sounds(&self.film.sounds)?,
        );
        manifest.write(&self.folder.path)?;
        needing(Need::NewStamp).into_par_iter().try_for_each(|frame| self.stamp_again(frame))?;
        let rendered = self.render(renderer, &needing(Need::Render))?;
        self.compare_adapters(frames);
        Ok((manifest, rendered))
    }

    fn content(&self, frame: u32) -> Digest {
        content_digest(self.film, frame, &self.passes, &self.settings)
    }

    fn need(&self, frame: u32, force: bool) -> Result<Need> {
        Ok(match self.folder.inspect(frame)? {
            Found::Foreign => return Err(output::not_ours(&self.folder.frame_path(frame))),
            Found::Whole(stamp, _) if force || stamp.frame != frame => Need::Render,
            Found::Whole(stamp, _) if stamp.cut == self.cut.to_string() => Need::Nothing,
            Found::Whole(stamp, _) if stamp.content == self.content(frame).to_string() => Need::NewStamp,
            _ => Need::Render,
        })
    }

    fn stamp_again(&self, frame: u32) -> Result<()> {
        // Read again, as another process may have replaced it. If so, `encode` will find it stale.
        match self.folder.inspect(frame)? {
            Found::Whole(stamp, mut bytes) if stamp.content == self.content(frame).to_string() => {
                Stamp::seal(&mut bytes, Some(&self.cut));
                output::write_whole(&self.folder.frame_path(frame), &bytes)
            }
            _ => Ok(()),
        }
    }

    /// Each frame is finished and written while the next one renders.
    fn render(&self, renderer: &mut Renderer, frames: &[u32]) -> Result<Vec<Rendered>> {
        let adapter = renderer.adapter().to_owned();
        let (to_writer, exposed) = mpsc::sync_channel::<(u32, Exposed)>(0);
        std::thread::scope(|scope| {
            let writer = scope.spawn(move || {
                let mut progress = Progress::new("rendering", frames.len());
                exposed
                    .into_iter()
                    .try_for_each(|(frame, exposed)| self.write(frame, exposed, &adapter).map(|()| progress.advance()))
            });
            let mut rendered = Vec::new();
            let mut outcome = Ok(());
            for &frame in frames {
                let started = Instant::now();
                let Ok(exposed) =
                    Exposed::render(renderer, self.film, frame, &self.passes).map_err(|error| outcome = Err(error))
                else {
                    break;
                };
                let (seconds, counts) = (started.elapsed().as_secs_f64(), exposed.counts);
                rendered.push(Rendered {
                    frame,
                    seconds,
                    drawn: counts.drawn,
                    culled: counts.culled,
                    reflections: counts.reflections,
                });
                if to_writer.send((frame, exposed)).is_err() {
                    break;
                }
            }
            drop(to_writer);
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome).map(|()| rendered)
        })
    }

    fn write(&self, frame: u32, exposed: Exposed, adapter: &str) -> Result<()> {
        let stamp = Stamp::new(&self.cut, &self.content(frame), frame, adapter);
        let mut bytes = self.folder.format.encode(exposed.finish(self.film), &stamp.text());
        Stamp::seal(&mut bytes, None);
        let path = self.folder.frame_path(frame);
        // Hours may have passed since the folder was looked at.
        if matches!(self.folder.inspect(frame)?, Found::Foreign) {
            return Err(output::not_ours(&path));
        }
        output::write_whole(&path, &bytes)
    }

    /// Among these frames and their neighbours, which other chunks may have made. `encode` compares them all.
    fn compare_adapters(&self, frames: &[u32]) {
        let around = frames.iter().flat_map(|&frame| [frame.saturating_sub(1), frame, frame + 1]);
        let stamp_of = |frame: u32| {
            let stamp = self.folder.stamp(frame)?;
            (stamp.cut == self.cut.to_string()).then_some((frame, stamp.adapter))
        };
        let stamps: Vec<_> =
            around.collect::<std::collections::BTreeSet<u32>>().into_iter().filter_map(stamp_of).collect();
        warn_of_mixed_adapters(stamps.iter().map(|(frame, adapter)| (*frame, adapter.as_str())));
    }
}
