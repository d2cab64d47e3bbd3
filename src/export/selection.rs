//! Which frames a command works on.

use std::{fmt, str::FromStr};

use super::manifest::ShotFrames;
use crate::base::{
    diagnostic::suggest,
    error::{Error, Result},
};

/// `first` and `last` are inclusive, `first` is no greater than `last`, and `step` is at least 1.
#[derive(Clone, Copy, Debug)]
struct FrameRange {
    first: u32,
    last: u32,
    step: u32,
}

impl FrameRange {
    fn frames(self) -> impl Iterator<Item = u32> {
        (self.first..=self.last).step_by(self.step as usize)
    }

    /// It is less than `last` where the steps pass over that.
    fn last_reached(self) -> u32 {
        self.last - (self.last - self.first) % self.step
    }
}

impl FromStr for FrameRange {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (span, step) = text.split_once(':').unwrap_or((text, "1"));
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        match [first, last, step].map(|number| number.trim().parse::<u32>()) {
            [Ok(first), Ok(last), _] if last < first => Err(format!("`{text}` runs backward")),
            [Ok(first), Ok(last), Ok(step @ 1..)] => Ok(Self { first, last, step }),
            _ => Err(format!(
                "`{text}` is not a frame, a range or a range with a step, as in 0-47,60,70-90:2"
            )),
        }
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last, step } = *self;
        if first == last {
            write!(f, "{first}")
        } else if step == 1 {
            write!(f, "{first}-{last}")
        } else {
            write!(f, "{first}-{last}:{step}")
        }
    }
}

/// Inclusive ranges with steps, such as `0-47,60,70-90:2`.
#[derive(Clone, Debug)]
pub struct FrameList(Vec<FrameRange>);

impl FromStr for FrameList {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let ranges: std::result::Result<_, _> = text.split(',').map(FrameRange::from_str).collect();
        ranges.map(Self)
    }
}

impl fmt::Display for FrameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges: Vec<String> = self.0.iter().map(FrameRange::to_string).collect();
        f.write_str(&ranges.join(","))
    }
}

impl FrameList {
    /// In order, and each once.
    fn resolve(&self, frame_count: u32) -> Result<Vec<u32>> {
        let mut is_listed = vec![false; frame_count as usize];
        for range in &self.0 {
            let reached = range.last_reached();
            if reached >= frame_count {
                return Err(Error::input(format!(
                    "there is no frame {reached}: the film's frames are 0 to {}",
                    frame_count - 1
                )));
            }
            for frame in range.frames() {
                is_listed[frame as usize] = true;
            }
        }
        Ok((0..frame_count).filter(|&frame| is_listed[frame as usize]).collect())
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
    /// The selected frames: in order, each once, and at least one.
    pub fn resolve(&self, frame_count: u32, shots: &[ShotFrames]) -> Result<Vec<u32>> {
        let mut frames = match &self.frames {
            Some(list) => list.resolve(frame_count)?,
            None => (0..frame_count).collect(),
        };
        let Some(name) = &self.shot else {
            return Ok(frames);
        };
        let named: Vec<&ShotFrames> = shots.iter().filter(|shot| shot.name == *name).collect();
        if named.is_empty() {
            let help = suggest(name, shots.iter().map(|shot| shot.name.as_str()));
            return Err(Error::input(format!("no shot is named `{name}`; {help}")));
        }
        frames.retain(|&frame| named.iter().any(|shot| shot.contains(frame)));
        if frames.is_empty() {
            let which = if self.frames.is_some() {
                "none of those frames"
            } else {
                "no frames"
            };
            return Err(Error::input(format!("the shot `{name}` has {which}")));
        }
        Ok(frames)
    }

    /// The flags that make this selection.
    pub fn arguments(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(list) = &self.frames {
            flags.push(format!("--frames={list}"));
        }
        if let Some(name) = &self.shot {
            flags.push(format!("--shot={name}"));
        }
        flags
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
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.trim().parse()
            && let Ok(count) = count.trim().parse()
            && index < count
        {
            return Ok(Self { index, count });
        }
        Err("expected I/N, with I from 0 to N - 1".into())
    }
}

impl Chunk {
    /// The chunks cover `frames` exactly, and their lengths differ by at most one.
    pub fn of(self, frames: &[u32]) -> &[u32] {
        let start_of = |index: u32| (frames.len() as u64 * u64::from(index) / u64::from(self.count)) as usize;
        &frames[start_of(self.index)..start_of(self.index + 1)]
    }
}

/// Runs of consecutive frames.
pub fn runs(frames: &[u32]) -> impl Iterator<Item = &[u32]> {
    frames.chunk_by(|frame, next| frame + 1 == *next)
}

/// Writes frames as `--frames` takes them, cut short where there are many runs.
pub fn describe_frames(frames: &[u32]) -> String {
    const MAX_RUNS: usize = 20;
    let ranges = runs(frames).take(MAX_RUNS).map(|run| FrameRange {
        first: run[0],
        last: run[run.len() - 1],
        step: 1,
    });
    let mut text = FrameList(ranges.collect()).to_string();
    if runs(frames).count() > MAX_RUNS {
        text += " and more";
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_sorted_and_may_step_over_the_films_end() {
        let list: FrameList = "8,4-11:3,0-1,1".parse().unwrap();
        assert_eq!(list.to_string(), "8,4-11:3,0-1,1");
        let frames = list.resolve(11).unwrap();
        assert_eq!(frames, [0, 1, 4, 7, 8, 10]);
        assert_eq!(describe_frames(&frames), "0-1,4,7-8,10");
        assert!(list.resolve(10).is_err());
    }

    #[test]
    fn chunks_share_out_every_frame_once() {
        let frames: Vec<u32> = (10..17).collect();
        let chunks = ["0/3", "1/3", "2/3"].map(|text| text.parse::<Chunk>().unwrap().of(&frames));
        assert_eq!(chunks.concat(), frames);
        assert_eq!(chunks.map(<[u32]>::len), [2, 2, 3]);
        assert!("3/3".parse::<Chunk>().is_err());
    }
}
