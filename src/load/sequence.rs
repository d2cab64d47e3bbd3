//! Sequences of models and of pictures. A step is read when a frame needs it, and let go soon after.
//!
//! So no step is in the film's digest. A frame's own digest covers those that it shows.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use super::assets::Assets;
use crate::{
    anim::{
        clock::Moment,
        playback::{Place, Playback},
    },
    base::{
        diagnostic::{Diagnostic, Diagnostics},
        profile,
        recent::Recent,
    },
    import::{
        self, AssetReader, ModelOptions,
        model::Piece,
        sequence::{self, Listing, LoadedStep, Toward},
        texture::Floats,
    },
    snapshot::material::{Texture, TextureSlot},
    timeline::{tables::SequenceTable, values::FilePath},
};

const DEFAULT_RATE: f64 = 24.0;

/// Two for this frame, and two for the next.
const KEPT_STEPS: usize = 4;
/// For frames that are rendered at once, or copies that run ahead.
const KEPT_FRAMES: usize = 2;

struct Steps {
    listing: Arc<Listing>,
    playback: Playback,
}

impl Steps {
    fn new(
        file: &FilePath,
        table: Option<&SequenceTable>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        assets.has_sequences = true;
        let listing = assets.load(file, sequence::list, problems)?;
        if let Some(missing) = listing
            .gap
            .as_ref()
            .filter(|_| !table.is_some_and(|table| table.allow_gaps))
        {
            let error = Diagnostic::error(
                &file.span,
                format!("{} is missing from the sequence", missing.display()),
            );
            problems.push(error.help("to play across it, set `sequence.allow_gaps`"));
        }
        let rate = table.and_then(|table| table.rate);
        let start = table.map_or(0.0, |table| table.start.0);
        let speed = table.map_or(1.0, |table| table.speed);
        let seconds = |index: usize| match rate {
            _ if !sequence::is_collection(&file.path) => listing.steps[index].time / rate.unwrap_or(DEFAULT_RATE),
            Some(rate) => index as f64 / rate,
            None => listing.steps[index].time - listing.steps[0].time,
        };
        let times: Vec<f64> = (0..listing.steps.len())
            .map(|index| start + seconds(index) / speed)
            .collect();
        if !times.is_sorted_by(|a, b| a < b) {
            problems.error(
                &file.span,
                "its steps would come too fast to tell apart; give it a lower `sequence.speed`",
            );
            return None;
        }
        let is_looping = table.is_some_and(|table| table.r#loop);
        Some(Self {
            playback: Playback { times, is_looping },
            listing,
        })
    }

    /// Those that `check` reads.
    fn ends(&self) -> BTreeSet<usize> {
        BTreeSet::from([0, self.listing.steps.len() - 1])
    }

    /// Without reading any.
    fn first_missing(&self) -> Option<String> {
        let mut files = self.listing.steps.iter().flat_map(|step| &step.files);
        let missing = files.find(|file| !file.exists())?;
        Some(format!("{} is missing from the sequence", missing.display()))
    }
}

pub struct ModelSequence {
    pub file: FilePath,
    steps: Steps,
    options: ModelOptions,
    interpolates: bool,
    loaded: Recent<usize, import::Result<Arc<LoadedStep>>>,
    frames: Recent<Between, import::Result<Arc<[Piece]>>>,
}

/// All that one frame's pieces depend on.
#[derive(Clone, Copy, PartialEq)]
struct Between {
    step: usize,
    other: Option<usize>,
    share: f32,
    has_velocities: bool,
}

impl ModelSequence {
    pub fn new(
        file: &FilePath,
        table: Option<&SequenceTable>,
        options: ModelOptions,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        Some(Self {
            file: file.clone(),
            steps: Steps::new(file, table, assets, problems)?,
            options,
            interpolates: table.and_then(|table| table.interpolate).unwrap_or(true),
            loaded: Recent::new(KEPT_STEPS),
            frames: Recent::new(KEPT_FRAMES),
        })
    }

    pub fn place(&self, moment: Moment) -> Place {
        self.steps.playback.place(moment)
    }

    /// A frame that lies on a step, with its shutter closed, needs that step alone.
    fn between(&self, place: Place, is_shutter_open: bool) -> Between {
        let has_velocities = is_shutter_open && place.is_playing;
        let is_last = place.step + 1 == self.steps.listing.steps.len();
        let neighbour = if is_last {
            place.step.checked_sub(1)
        } else {
            Some(place.step + 1)
        };
        let other = neighbour.filter(|_| self.interpolates && (place.share > 0.0 || has_velocities));
        Between {
            step: place.step,
            share: if other.is_some() { place.share as f32 } else { 0.0 },
            has_velocities: has_velocities && other.is_some(),
            other,
        }
    }

    fn step(&self, index: usize) -> import::Result<Arc<LoadedStep>> {
        let load = || self.steps.listing.steps[index].load(&self.options).map(Arc::new);
        self.loaded.get_or_make(index, load)
    }

    /// At the frame's own time. One that moves has a morph target, or velocities, for a step's worth of that.
    pub fn pieces(&self, place: Place, is_shutter_open: bool) -> import::Result<Arc<[Piece]>> {
        let between = self.between(place, is_shutter_open);
        let make = || {
            let own = self.step(between.step)?;
            let other = between.other.map(|other| self.step(other)).transpose()?;
            let sign = if between.other > Some(between.step) { 1.0 } else { -1.0 };
            let toward = other.as_deref().map(|other| Toward {
                other,
                share: between.share,
                direction: between.has_velocities.then_some(sign),
            });
            Ok(own.pieces(toward, &self.options.style).into())
        };
        self.frames.get_or_make(between, || profile::stage("sequence", make))
    }

    /// A fault is kept for the frame that needs the step.
    pub fn read_ahead(&self, moment: Moment, is_shutter_open: bool) {
        let Between { step, other, .. } = self.between(self.place(moment), is_shutter_open);
        for index in [step].into_iter().chain(other) {
            let _ = self.step(index);
        }
    }

    /// Reads its first step and its last, and returns their pieces. `None` if there is a fault.
    pub fn check(&self, problems: &mut Diagnostics) -> Option<Vec<Piece>> {
        let read = || self.steps.ends().into_iter().map(|index| self.step(index)).collect();
        let ends: import::Result<Vec<Arc<LoadedStep>>> = self.steps.first_missing().map_or_else(read, Err);
        let ends = ends.map_err(|cause| problems.error(&self.file.span, cause)).ok()?;
        for warning in &ends[0].warnings {
            problems.warning(&self.file.span, format!("in {}, {warning}", self.file.path.display()));
        }
        Some(
            ends.iter()
                .flat_map(|step| step.pieces(None, &self.options.style))
                .collect(),
        )
    }
}

/// Each picture shows until the next, as on a screen.
pub struct TextureSequence {
    file: FilePath,
    slot: TextureSlot,
    steps: Steps,
    loaded: Recent<usize, Arc<Texture>>,
}

impl TextureSequence {
    pub fn new(
        file: &FilePath,
        slot: TextureSlot,
        table: Option<&SequenceTable>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        Some(Self {
            file: file.clone(),
            slot,
            steps: Steps::new(file, table, assets, problems)?,
            loaded: Recent::new(KEPT_STEPS),
        })
    }

    fn step(&self, index: usize) -> Arc<Texture> {
        let load = |path: &Path| {
            let texture = import::texture::load(path, Floats::of(path, self.slot), &AssetReader::default());
            texture.unwrap_or_else(|cause| Texture::unreadable(format!("cannot read {}: {cause}", path.display())))
        };
        self.loaded
            .get_or_make(index, || Arc::new(load(&self.steps.listing.steps[index].files[0])))
    }

    pub fn at(&self, moment: Moment) -> Arc<Texture> {
        self.step(self.steps.playback.place(moment).step)
    }

    pub fn check(&self, problems: &mut Diagnostics) {
        if let Some(fault) = self
            .steps
            .ends()
            .into_iter()
            .find_map(|index| self.step(index).fault.clone())
        {
            problems.error(&self.file.span, fault);
        }
    }
}
