//! Which of a job's frames need no rendering: those that an earlier cut or another folder has, whole or as light.

use rayon::prelude::*;

use super::{
    exr_file::{self, Notes},
    folder::{Folder, FrameStatus},
    frame::Finishing,
    job::Job,
    overwriting::Overwriting,
    stamp::{FrameDigests, Stamp},
    stored_grade,
};
use crate::{
    base::{
        console::Progress,
        error::{Error, Result},
    },
    render::Aov,
    scene::composite::Composite,
};

/// The frames that are not up to date.
#[derive(Default)]
pub struct Plan<'a> {
    /// Their files would be the same in this cut, but for the stamp.
    to_restamp: Vec<Found<'a>>,
    /// EXR frames whose light would be.
    to_refinish: Vec<(Found<'a>, FrameDigests)>,
    pub to_render: Vec<u32>,
}

/// A whole frame.
struct Found<'a> {
    folder: &'a Folder,
    stamp: Stamp,
    /// Whether it is in the job's own folder, and all that it names is there too.
    is_in_place: bool,
    is_from_donor: bool,
}

impl Plan<'_> {
    pub fn shared_count(&self) -> usize {
        let all = self
            .to_restamp
            .iter()
            .chain(self.to_refinish.iter().map(|(found, _)| found));
        all.filter(|found| found.is_from_donor).count()
    }

    pub fn refinished_count(&self) -> usize {
        self.to_refinish
            .iter()
            .filter(|(found, _)| !found.is_from_donor)
            .count()
    }
}

impl Found<'_> {
    /// `None` if another process has replaced it since. `encode` will then find the frame stale.
    fn read_again(&self) -> Result<Option<Vec<u8>>> {
        Ok(match self.folder.inspect(self.stamp.frame)? {
            FrameStatus::Whole { stamp, bytes } if stamp.content == self.stamp.content => Some(bytes),
            _ => None,
        })
    }
}

impl Job<'_> {
    pub(super) fn plan(&self, frames: &[u32], overwriting: Overwriting) -> Result<Plan<'_>> {
        let own: Vec<Result<Option<Found<'_>>>> = frames
            .par_iter()
            .map(|&frame| self.own_frame(frame, overwriting))
            .collect();
        let mut plan = Plan::default();
        // A frame's digests run the simulations, which step forward under a lock. So this loop is serial and in order.
        for (&frame, own) in frames.iter().zip(own) {
            let own = own?;
            let is_of_this_cut = own
                .as_ref()
                .is_some_and(|own| own.is_in_place && own.stamp.cut == self.cut.to_string());
            if is_of_this_cut && !self.film.has_sequences {
                continue;
            }
            let donors = self
                .donors
                .iter()
                .filter(|_| !overwriting.force && !self.exr.aovs.contains(&Aov::Id));
            let mut candidates = own
                .into_iter()
                .chain(donors.filter_map(|folder| donated_frame(folder, frame)))
                .peekable();
            if candidates.peek().is_none() {
                plan.to_render.push(frame);
                continue;
            }
            let composite = Composite::new(&self.film.viewing(), frame)?;
            let digests = self.digests(&composite, &Finishing::new(&composite));
            let is_same = |found: &Found<'_>| found.stamp.content == digests.content;
            let has_same_light = |found: &Found<'_>| digests.light.is_some() && found.stamp.light == digests.light;
            match candidates.find(|found| is_same(found) || has_same_light(found)) {
                Some(found) if is_same(&found) && is_of_this_cut && found.is_in_place => {}
                Some(found) if is_same(&found) && (found.is_in_place || digests.light.is_none()) => {
                    plan.to_restamp.push(found)
                }
                Some(found) => plan.to_refinish.push((found, digests)),
                None => plan.to_render.push(frame),
            }
        }
        Ok(plan)
    }

    /// `None` if the frame must be rendered whatever its stamp says.
    fn own_frame(&self, frame: u32, overwriting: Overwriting) -> Result<Option<Found<'_>>> {
        match self.folder.inspect(frame)? {
            FrameStatus::Foreign => {
                overwriting.clear_the_way(self.folder, &self.folder.frame_path(frame))?;
                Ok(None)
            }
            FrameStatus::Whole { stamp, bytes } if !overwriting.force && stamp.frame == frame => {
                let is_there = |name: String| stored_grade::read(&self.folder.path, &name, false).is_ok();
                let is_in_place = exr_file::grade_name(&bytes).is_none_or(is_there);
                Ok(Some(Found {
                    folder: self.folder,
                    stamp,
                    is_in_place,
                    is_from_donor: false,
                }))
            }
            _ => Ok(None),
        }
    }

    /// Moves the frames that need no rendering into this cut.
    pub(super) fn reuse(&self, plan: &Plan<'_>) -> Result<()> {
        let restamp = |found: &Found<'_>| {
            found
                .read_again()?
                .map_or(Ok(()), |bytes| self.publish(found.stamp.frame, bytes))
        };
        plan.to_restamp.par_iter().try_for_each(restamp)?;
        if !plan.to_refinish.is_empty() {
            let mut progress = Progress::new("refinishing", plan.to_refinish.len());
            for (found, digests) in &plan.to_refinish {
                self.refinish(found, digests)?;
                progress.advance();
            }
        }
        Ok(())
    }

    fn refinish(&self, found: &Found<'_>, digests: &FrameDigests) -> Result<()> {
        let frame = found.stamp.frame;
        let Some(bytes) = found.read_again()? else {
            return Ok(());
        };
        let finishing = Finishing::new(&Composite::new(&self.film.viewing(), frame)?);
        let grade = self.store_grade(&finishing)?;
        let stamp = Stamp::new(&self.cut, digests, frame, &found.stamp.adapter);
        let notes = Notes {
            stamp: &stamp.text(),
            grade: grade.as_deref(),
        };
        let titles = finishing.titles(self.film.settings.size);
        let bytes = exr_file::with_other_titles(&bytes, titles.as_ref(), notes);
        self.publish(
            frame,
            bytes.map_err(|cause| Error::reading(&found.folder.frame_path(frame), cause))?,
        )
    }
}

fn donated_frame(folder: &Folder, frame: u32) -> Option<Found<'_>> {
    match folder.inspect(frame).ok()? {
        FrameStatus::Whole { stamp, .. } if stamp.frame == frame => Some(Found {
            folder,
            stamp,
            is_in_place: false,
            is_from_donor: true,
        }),
        _ => None,
    }
}
