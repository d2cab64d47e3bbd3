//! The versions of a film that a command makes: the one that its flags describe, or those of `[deliver.NAME]`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::ValueEnum;

use super::options::{FrameSettings, Timeline};
use crate::{
    base::{
        diagnostic::{Diagnostic, Diagnostics, Source, read_source, suggest},
        error::{Error, Result},
    },
    export::{codec::CodecChoice, folder::Folder, manifest::shot_frames, selection::Selection},
    render::Aov,
    scene::film::Film,
    sim,
    timeline::{self, Text, tables::DeliverTable},
};

const ALL: &str = "all";

#[derive(Clone)]
pub struct Version {
    /// A deliverable's.
    pub name: Option<String>,
    pub timeline: PathBuf,
    pub overrides: Vec<Arc<Source>>,
    pub settings: FrameSettings,
    pub selection: Selection,
    pub codec: CodecChoice,
    pub folder: PathBuf,
    pub video: Option<PathBuf>,
}

/// A version with its film loaded.
pub struct LoadedVersion {
    pub film: Film,
    pub warnings: Diagnostics,
    /// The selected ones.
    pub frames: Vec<u32>,
    pub folder: Folder,
}

impl Version {
    /// As no flags but `--set` describe it.
    pub fn new(timeline: &Timeline, folder: PathBuf) -> Self {
        Self {
            name: None,
            timeline: timeline.path.clone(),
            overrides: timeline.override_sources(),
            settings: FrameSettings::default(),
            selection: Selection::default(),
            codec: CodecChoice::default(),
            folder,
            video: None,
        }
    }

    pub fn load(&self) -> Result<LoadedVersion> {
        let folder = Folder {
            path: self.folder.clone(),
            format: self.settings.format()?,
        };
        let (mut film, warnings) = Film::load_with_warnings(&self.timeline, &self.overrides)?;
        self.settings.apply(&mut film);
        let frames = self.selection.resolve(film.frame_count, &shot_frames(&film))?;
        Ok(LoadedVersion {
            film,
            warnings,
            frames,
            folder,
        })
    }

    /// Each of the timeline's, with this one's flags over its keys, and its folder within this one's.
    pub fn deliverables(&self) -> Result<Vec<Self>> {
        let mut problems = Diagnostics::default();
        let loaded = timeline::load(
            &self.timeline,
            &self.overrides,
            &mut read_source,
            sim::formats(),
            &mut problems,
        )?;
        let mut versions: Vec<Self> = Vec::new();
        for (name, table) in loaded
            .iter()
            .flat_map(|loaded| loaded.root.finishing.deliver.readable())
        {
            let version = self.deliverable(name, table, &mut problems);
            let has_same_video = |other: &&Self| other.video.is_some() && other.video == version.video;
            if let Some(other) = versions
                .iter()
                .find(|other| other.folder == version.folder || has_same_video(other))
            {
                let other = other.name.as_deref().unwrap_or_default();
                problems.error(
                    &name.span,
                    format!("it would write the same video or folder as `{other}`"),
                );
            }
            versions.push(version);
        }
        if problems.has_errors() {
            Err(Error::diagnosed(problems))
        } else {
            Ok(versions)
        }
    }

    fn deliverable(&self, name: &Text, table: &DeliverTable, problems: &mut Diagnostics) -> Self {
        if name.value == ALL || name.value.starts_with('.') || name.value.contains([',', ':', '\\']) {
            problems.error(&name.span, "it names a folder and follows --deliver, so it cannot be `all`, start with `.`, or hold `,`, `:` or `\\`");
        }
        table
            .place
            .require(&["codec", "quality", "loudness"], &["video"], problems);
        let mut version = self.clone();
        version.name = Some(name.value.clone());
        version.video = table.video.as_ref().map(|file| file.path.clone());
        version.folder = table
            .output
            .as_ref()
            .map_or(self.folder.join(&name.value), |folder| folder.path.clone());

        let loudness = table.loudness.map(|lufs| Text {
            value: format!("film.loudness={lufs}"),
            span: table.place.near("loudness").clone(),
        });
        version
            .overrides
            .splice(..0, table.set.iter().chain(&loudness).map(timeline::override_in_file));

        let settings = &mut version.settings;
        settings.format = settings.format.or(choice(table.format.as_ref(), problems));
        settings.primaries = settings.primaries.or(choice(table.primaries.as_ref(), problems));
        settings.passes.extend(
            table
                .passes
                .iter()
                .filter_map(|word| choice::<Aov>(Some(word), problems)),
        );
        version.codec.codec = self.codec.codec.or(choice(table.codec.as_ref(), problems));
        version.codec.quality = self.codec.quality.or(table.quality.map(|quality| quality as u8));

        let frames = table.frames.as_ref().map(|list| list.0.parse()).transpose();
        let frames = frames.map_err(|cause: String| problems.error(table.place.near("frames"), cause));
        version.selection.frames = version.selection.frames.or(frames.ok().flatten());
        version.selection.shot = version
            .selection
            .shot
            .or(table.shot.as_ref().map(|name| name.value.clone()));
        if let Err(cause) = version.settings.format() {
            problems.error(table.place.near("format"), cause.to_string());
        }
        if let Some(Err(cause)) = version.video.as_ref().map(|video| version.codec.resolve(video)) {
            problems.error(table.place.near("video"), cause.to_string());
        }
        version
    }
}

/// One of a flag's values.
fn choice<T: ValueEnum>(word: Option<&Text>, problems: &mut Diagnostics) -> Option<T> {
    let word = word?;
    let chosen = T::from_str(word.value.trim(), true).ok();
    if chosen.is_none() {
        let known: Vec<_> = T::value_variants().iter().filter_map(T::to_possible_value).collect();
        let help = suggest(&word.value, known.iter().map(|value| value.get_name()));
        problems.push(Diagnostic::error(&word.span, format!("unknown choice `{}`", word.value)).help(help));
    }
    chosen
}

/// Those that `--deliver` names, in the timeline's order.
pub fn choose(deliverables: &[Version], names: &[String], timeline: &Path) -> Result<Vec<Version>> {
    if deliverables.is_empty() {
        return Err(Error::input(format!(
            "--deliver: {} has no `[deliver.NAME]`",
            timeline.display()
        )));
    }
    let known = || deliverables.iter().filter_map(|version| version.name.as_deref());
    if let Some(unknown) = names
        .iter()
        .find(|name| *name != ALL && !known().any(|known| known == *name))
    {
        return Err(Error::input(format!(
            "--deliver: none is named `{unknown}`; {}",
            suggest(unknown, known())
        )));
    }
    let is_chosen = |version: &&Version| {
        names
            .iter()
            .any(|name| name == ALL || Some(name) == version.name.as_ref())
    };
    Ok(deliverables.iter().filter(is_chosen).cloned().collect())
}
