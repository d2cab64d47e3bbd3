//! The film's sounds, as a frame folder's manifest stores them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shots::{Shot, Shots};
use crate::{
    anim::{
        clock::{Clock, Now},
        fade::Fade,
        keys::{Key, Keys, Repeat},
    },
    base::{
        diagnostic::{Diagnostic, Diagnostics, suggest},
        ffmpeg::Ffmpeg,
        files,
    },
    import::AssetReader,
    load::assets::Assets,
    timeline::{Text, tables::AudioTable},
};

/// Times are film seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sound {
    pub file: PathBuf,
    pub start: f64,
    pub end: Option<f64>,
    #[serde(rename = "loop")]
    pub looping: bool,
    #[serde(flatten)]
    pub fade: Fade,
    gain: Vec<Key<f64>>,
    gain_repeat: Repeat,
    /// The film time of its own timeline's 0, from which its gain's keys count.
    #[serde(default, skip_serializing_if = "is_zero")]
    offset: f64,
    /// It is heard only within all of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shots: Vec<Crossfade>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Crossfade {
    start: f64,
    end: f64,
    #[serde(flatten)]
    fade: Fade,
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

impl Crossfade {
    fn of(shot: &Shot) -> Self {
        Self {
            start: shot.start,
            end: shot.gone_at(),
            fade: shot.dissolves,
        }
    }

    /// The root keeps the power of two unrelated sounds even.
    fn level(&self, time: f64) -> f64 {
        if (self.start..self.end).contains(&time) {
            self.fade.level(time, self.start, self.end).sqrt()
        } else {
            0.0
        }
    }
}

impl Sound {
    /// `None` for one that never starts.
    pub fn new(table: AudioTable, shots: &Shots, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        let start = table.start.0;
        let end = table.end.map(|end| end.0).filter(|end| end.is_finite());
        if end.is_some_and(|end| end <= start) {
            problems.error(table.place.near("end"), "the sound would end before it starts");
        }
        assets.load(&table.file, check_file, problems);
        let shot = table.shot.as_ref().and_then(|name| find_shot(name, shots, problems));
        if !start.is_finite() {
            return None;
        }
        Some(Self {
            file: table.file.path,
            start,
            end,
            looping: table.r#loop,
            fade: Fade {
                fade_in: table.fade_in.unwrap_or(table.fade),
                fade_out: table.fade_out.unwrap_or(table.fade),
            },
            gain: table.gain.keys().to_vec(),
            gain_repeat: table.gain.repeat(),
            offset: 0.0,
            shots: shot.map(Crossfade::of).into_iter().collect(),
        })
    }

    /// As it is heard in a film that takes `shot` from its timeline, whose 0 is then at `offset` and which lasts for `duration`.
    pub fn within(&self, shot: &Shot, offset: f64, duration: f64) -> Self {
        let delayed = |each: &Crossfade| Crossfade {
            start: each.start + offset,
            end: each.end + offset,
            ..*each
        };
        let natural_end = if self.fade.fade_out > 0.0 {
            duration
        } else {
            shot.gone_at() - offset
        };
        Self {
            start: self.start + offset,
            end: Some(self.end.unwrap_or(natural_end) + offset),
            offset: self.offset + offset,
            shots: self.shots.iter().map(delayed).chain([Crossfade::of(shot)]).collect(),
            ..self.clone()
        }
    }

    /// Its gain and all its fades together, if it stops at `end`. One that starts before its timeline does fades in from there.
    pub fn level(&self, gain: &Keys<f64>, time: f64, end: f64) -> f64 {
        let crossfades: f64 = self.shots.iter().map(|shot| shot.level(time)).product();
        gain.at(Now::both(time - self.offset)) * self.fade.level(time, self.start.max(self.offset), end) * crossfades
    }

    /// `None` if the stored keys are missing or out of order.
    pub fn gain(&self) -> Option<Keys<f64>> {
        let is_valid = !self.gain.is_empty() && self.gain.is_sorted_by(|a, b| a.time < b.time);
        is_valid.then(|| Keys::new(self.gain.clone(), self.gain_repeat, Clock::Film))
    }
}

fn find_shot<'a>(name: &Text, shots: &'a Shots, problems: &mut Diagnostics) -> Option<&'a Shot> {
    let named: Vec<&Shot> = shots.iter().filter(|shot| shot.name == name.value).collect();
    match named[..] {
        [shot] => return Some(shot),
        // It may be one that has an error.
        [] if problems.has_errors() => {}
        [] => {
            let help = suggest(&name.value, shots.iter().map(|shot| shot.name.as_str()));
            problems.push(Diagnostic::error(&name.span, format!("no shot is named `{}`", name.value)).help(help));
        }
        _ => problems.error(
            &name.span,
            "several shots go by that name; give this one a `name` of its own",
        ),
    }
    None
}

fn check_file(file: &Path, reader: &AssetReader) -> Result<(), String> {
    reader.watch(file);
    files::check(file, u64::MAX).map_err(|cause| cause.to_string())?;
    match Ffmpeg::find() {
        Ok(ffmpeg) => ffmpeg.check_sound(file),
        // A machine that only renders frames needs no ffmpeg. The sound is then first decoded where it is encoded.
        Err(_) => Ok(()),
    }
}
