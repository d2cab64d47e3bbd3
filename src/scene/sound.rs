//! The film's sounds, as a frame folder's manifest stores them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    anim::{
        clock::Clock,
        fade::Fade,
        keys::{Key, Keys, Repeat},
    },
    base::{diagnostic::Diagnostics, ffmpeg::Ffmpeg},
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
        let (start, end) = (table.start.0, table.end.map(|end| end.0).filter(|end| end.is_finite()));
        if end.is_some_and(|end| end <= start) {
            problems.error(table.place.near("end"), "the sound would end before it starts");
        }
        // A machine that only renders frames needs no ffmpeg, and leaves the decoding to be tried where there is one.
        let check = |file: &Path, reads: &AssetReader| {
            reads.watch(file);
            crate::base::files::check(file, u64::MAX).map_err(|cause| cause.to_string())?;
            Ffmpeg::find().map_or(Ok(()), |ffmpeg| ffmpeg.check_sound(file))
        };
        assets.load((&table.file, None), check, problems);
        let file = table.file.path;
        let fade = Fade {
            fade_in: table.fade_in.unwrap_or(table.fade),
            fade_out: table.fade_out.unwrap_or(table.fade),
        };
        let (gain, gain_repeat) = (table.gain.keys().to_vec(), table.gain.repeat());
        start.is_finite().then_some(Self {
            file,
            start,
            end,
            looping: table.r#loop,
            fade,
            gain,
            gain_repeat,
        })
    }

    /// `None` if the stored keys are missing or out of order.
    pub fn gain(&self) -> Option<Keys<f64>> {
        let usable = !self.gain.is_empty() && self.gain.is_sorted_by(|a, b| a.time < b.time);
        usable.then(|| Keys::new(self.gain.clone(), self.gain_repeat, Clock::Film))
    }
}
