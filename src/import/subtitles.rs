//! SubRip and WebVTT files, as plain text with times. Styles and places are left out.

use std::{ops::Range, path::Path};

use serde::{Deserialize, Serialize};

use super::{AssetReader, Result, words};

const ARROW: &str = "-->";
const MAX_CUES: usize = 100_000;
const MAX_CUE_BYTES: usize = 10_000;

/// Those of SubRip and of WebVTT. Anything else between angle brackets is text.
const TAGS: [&str; 10] = ["b", "i", "u", "s", "c", "v", "font", "lang", "ruby", "rt"];

/// Times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub start: f64,
    pub end: f64,
    pub text: String,
}

impl Cue {
    /// More would fill the picture.
    pub const MAX_AT_ONCE: usize = 8;

    /// What is then left of it `within` a stretch of time.
    pub fn delayed(&self, delay: f64, within: Range<f64>) -> Option<Self> {
        let start = (self.start + delay).max(within.start);
        let end = (self.end + delay).min(within.end);
        (start < end).then(|| Self {
            start,
            end,
            text: self.text.clone(),
        })
    }

    /// A file rounds a frame's time to the millisecond, which may put it just after that frame.
    pub fn shows_at(&self, time: f64) -> bool {
        const ROUNDING: f64 = 0.000_501;
        (self.start..self.end).contains(&(time + ROUNDING))
    }
}

/// In order of start.
pub fn load(path: &Path, reader: &AssetReader) -> Result<Vec<Cue>> {
    let text = reader.text(path)?;
    let is_webvtt = text.trim_start().starts_with("WEBVTT");
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mut cues = Vec::new();
    for index in (0..lines.len()).filter(|&index| is_timing(lines[index])) {
        let cue = read_cue(&lines[index..], is_webvtt).map_err(|cause| format!("on line {}, {cause}", index + 1))?;
        cues.extend(Some(cue).filter(|cue| !cue.text.is_empty()));
        if cues.len() > MAX_CUES {
            return Err(format!("the limit is {MAX_CUES} cues"));
        }
    }
    if cues.is_empty() {
        return Err("it has no cues, whose times are written 00:00:01,000 --> 00:00:02,500".into());
    }
    cues.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(cues)
}

/// Whether a line is meant for one, even if it is mistyped.
fn is_timing(line: &str) -> bool {
    let starts_with_time = line
        .split_once(':')
        .is_some_and(|(first, _)| first.parse::<u32>().is_ok());
    starts_with_time && (line.contains("->") || line.matches(':').count() >= 4)
}

/// `lines` start with its times.
fn read_cue(lines: &[&str], is_webvtt: bool) -> Result<Cue> {
    let (start, rest) = lines[0].split_once(ARROW).ok_or("expected `-->` between two times")?;
    let start = seconds(start.trim())?;
    let end = seconds(rest.split_whitespace().next().unwrap_or_default())?;
    if end < start {
        return Err("the cue ends before it starts".into());
    }
    let length = lines[1..].iter().position(|line| is_timing(line));
    let mut body = &lines[1..length.map_or(lines.len(), |length| length + 1)];
    if is_webvtt {
        body = body.split(|line| line.is_empty()).next().unwrap_or_default();
    }
    let mut body: Vec<&str> = body.iter().copied().filter(|line| !line.is_empty()).collect();
    // The next cue's number comes just before its times.
    if !is_webvtt && length.is_some_and(|length| lines[length].parse::<u64>().is_ok()) {
        body.pop();
    }
    let written = body.join("\n");
    if written.len() > MAX_CUE_BYTES {
        return Err(format!("the limit is {MAX_CUE_BYTES} bytes a cue"));
    }
    let text = html_escape::decode_html_entities(&without_markup(&written))
        .trim()
        .into();
    Ok(Cue { start, end, text })
}

/// From `1:02:03,450` or `02:03.450`.
fn seconds(time: &str) -> Result<f64> {
    let parse = || {
        let mut parts = time.rsplit(':');
        let seconds: f64 = parts.next()?.replace(',', ".").parse().ok()?;
        let minutes: u8 = parts.next()?.parse().ok()?;
        let hours: u16 = parts.next().unwrap_or("0").parse().ok()?;
        let is_sound = parts.next().is_none() && minutes < 60 && (0.0..60.0).contains(&seconds);
        is_sound.then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
    };
    parse().ok_or_else(|| format!("`{}` is not a time such as 00:01:02,500", words::shortened(time)))
}

fn without_markup(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some(first) = text.chars().next() {
        let length = markup_length(text);
        if length.is_none() {
            plain.push(first);
        }
        text = &text[length.unwrap_or(first.len_utf8())..];
    }
    plain
}

/// Of the tag, the time or the `{\an8}` that a text starts with, if it does.
fn markup_length(text: &str) -> Option<usize> {
    if text.starts_with("{\\") {
        return Some(text.find('}')? + 1);
    }
    let (inside, _) = text.strip_prefix('<')?.split_once('>')?;
    let name = inside.trim_start_matches('/').split([' ', '.']).next()?;
    let is_markup = TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name)) || seconds(inside).is_ok();
    is_markup.then_some(inside.len() + 2)
}
