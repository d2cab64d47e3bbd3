//! The film's sounds, as a frame folder's manifest stores them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    anim::{
        clock::Clock,
        fade::Fade,
        keys::{Key, Keys, Repeat},
    },
    base::{diagnostic::Diagnostics, ffmpeg::Ffmpeg, files},
    import::AssetReader,
    load::assets::Assets,
    timeline::tables::AudioTable,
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
}

impl Sound {
    /// `None` for one that never starts.
    pub fn new(table: AudioTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        let start = table.start.0;
        let end = table.end.map(|end| end.0).filter(|end| end.is_finite());
        if end.is_some_and(|end| end <= start) {
            problems.error(table.place.near("end"), "the sound would end before it starts");
        }
        assets.load(&table.file, check_file, problems);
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
        })
    }

    /// `None` if the stored keys are missing or out of order.
    pub fn gain(&self) -> Option<Keys<f64>> {
        let is_valid = !self.gain.is_empty() && self.gain.is_sorted_by(|a, b| a.time < b.time);
        is_valid.then(|| Keys::new(self.gain.clone(), self.gain_repeat, Clock::Film))
    }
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
