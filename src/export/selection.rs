//! Which frames a command works on.

use std::{fmt, str::FromStr};

use super::manifest::ShotFrames;
use crate::base::{
    diagnostic::suggest,
    error::{Error, Result},
};

/// Inclusive ranges with steps, such as `0-47,60,70-90:2`.
#[derive(Clone, Debug)]
pub struct FrameList(Vec<(u32, u32, u32)>);

impl FromStr for FrameList {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let range = |part: &str| {
            let (span, step) = part.split_once(':').unwrap_or((part, "1"));
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            match [first, last, step].map(|number| number.trim().parse::<u32>()) {
                [Ok(first), Ok(last), _] if last < first => Err(format!("`{part}` runs backward")),
                [Ok(first), Ok(last), Ok(step @ 1..)] => Ok((first, last, step)),
                _ => Err(format!(
                    "`{part}` is not a frame, a range or a range with a step, as in 0-47,60,70-90:2"
                )),
            }
        };
        text.split(',')
            .map(range)
            .collect::<std::result::Result<_, _>>()
            .map(Self)
    }
}

impl fmt::Display for FrameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |&(first, last, step): &(u32, u32, u32)| match step {
            _ if first == last => first.to_string(),
            1 => format!("{first}-{last}"),
            _ => format!("{first}-{last}:{step}"),
        };
        f.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(","))
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Only these frames, counted from 0 and inclusive: 0-47,60,70-90:2
    #[arg(long, value_name = "LIST")]
    pub frames: Option<FrameList>,
    /// Only the frames of this shot
    #[arg(long, value_name = "NAME")]
    pub shot: Option<String>,
}

impl Selection {
    /// In order, each once, and at least one.
    pub fn resolve(&self, frame_count: u32, shots: &[ShotFrames]) -> Result<Vec<u32>> {
        let mut chosen = vec![self.frames.is_none(); frame_count as usize];
        for &(first, last, step) in self.frames.iter().flat_map(|list| &list.0) {
            let reached = last - (last - first) % step;
            if reached >= frame_count {
                return Err(Error::input(format!(
                    "there is no frame {reached}: the film's frames are 0 to {}",
                    frame_count - 1
                )));
            }
            (first..=last)
                .step_by(step as usize)
                .for_each(|frame| chosen[frame as usize] = true);
        }
        let mut frames: Vec<u32> = (0..frame_count).filter(|&frame| chosen[frame as usize]).collect();
        if let Some(name) = &self.shot {
            let named: Vec<&ShotFrames> = shots.iter().filter(|shot| shot.name == *name).collect();
            if named.is_empty() {
                return Err(Error::input(format!(
                    "no shot is named `{name}`; {}",
                    suggest(name, shots.iter().map(|shot| shot.name.as_str()))
                )));
            }
            frames.retain(|&frame| {
                named
                    .iter()
                    .any(|shot| frame.checked_sub(shot.first).is_some_and(|into| into < shot.count))
            });
            if frames.is_empty() {
                let which = if self.frames.is_some() {
                    "none of those frames"
                } else {
                    "no frames"
                };
                return Err(Error::input(format!("the shot `{name}` has {which}")));
            }
        }
        Ok(frames)
    }

    /// The flags that make this selection.
    pub fn arguments(&self) -> Vec<String> {
        let frames = self.frames.iter().map(|list| format!("--frames={list}"));
        frames
            .chain(self.shot.iter().map(|name| format!("--shot={name}")))
            .collect()
    }
}

/// One of several contiguous slices, written `I/N`.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    index: u32,
    count: u32,
}

impl FromStr for Chunk {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text
            .split_once('/')
            .map(|(index, count)| (index.trim().parse(), count.trim().parse()))
        {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            _ => Err("expected I/N, with I from 0 to N - 1".into()),
        }
    }
}

impl Chunk {
    pub fn of(self, frames: &[u32]) -> &[u32] {
        let edge = |index: u32| (frames.len() as u64 * u64::from(index) / u64::from(self.count)) as usize;
        &frames[edge(self.index)..edge(self.index + 1)]
    }
}

/// Runs of consecutive frames.
pub fn runs(frames: &[u32]) -> impl Iterator<Item = &[u32]> {
    frames.chunk_by(|a, b| a + 1 == *b)
}

/// As `--frames` takes them, cut short where there are many runs.
pub fn describe_frames(frames: &[u32]) -> String {
    const MOST_RUNS: usize = 20;
    let list = FrameList(
        runs(frames)
            .take(MOST_RUNS)
            .map(|run| (run[0], run[run.len() - 1], 1))
            .collect(),
    );
    format!(
        "{list}{}",
        if runs(frames).count() > MOST_RUNS {
            " and more"
        } else {
            ""
        }
    )
}
