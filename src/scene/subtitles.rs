//! Subtitles that a video carries as tracks, as a frame folder's manifest stores them.

use serde::{Deserialize, Serialize};

use super::shots::Shot;
use crate::{
    base::diagnostic::Diagnostics,
    import::subtitles::{self, Cue},
    load::assets::Assets,
    timeline::tables::SubtitlesTable,
};

/// ISO 639-2's code for a language that is not stated.
const UNDETERMINED: &str = "und";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubtitleTrack {
    pub language: String,
    /// On film time, in order of start.
    pub cues: Vec<Cue>,
}

impl SubtitleTrack {
    pub fn new(table: &SubtitlesTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        let language = table
            .language
            .as_ref()
            .map_or(UNDETERMINED.into(), |code| code.value.trim().to_lowercase());
        if language.len() != 3 || !language.bytes().all(|letter| letter.is_ascii_lowercase()) {
            problems.error(
                table.place.near("language"),
                "a language is three letters of ISO 639-2, such as \"eng\" or \"ara\"",
            );
        }
        let cues = assets.load(&table.file, subtitles::load, problems)?;
        let cues = cues
            .iter()
            .filter_map(|cue| cue.delayed(table.start.0, 0.0..f64::INFINITY))
            .collect();
        Some(Self { language, cues })
    }

    /// Adds what `shot` shows of another timeline's tracks, whose 0 is at `offset`. Those of one language become one.
    pub fn merge(tracks: &mut Vec<Self>, others: &[Self], shot: &Shot, offset: f64) {
        for other in others {
            let cues = other
                .cues
                .iter()
                .filter_map(|cue| cue.delayed(offset, shot.start..shot.end));
            match tracks.iter_mut().find(|track| track.language == other.language) {
                Some(track) => {
                    track.cues.extend(cues);
                    track.cues.sort_by(|a, b| a.start.total_cmp(&b.start));
                }
                None => tracks.push(Self {
                    language: other.language.clone(),
                    cues: cues.collect(),
                }),
            }
        }
    }
}
