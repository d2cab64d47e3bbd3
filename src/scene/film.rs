//! A timeline that has loaded without error, and the frames that it makes.

use std::{path::Path, sync::Arc};

use glam::UVec2;

use super::{
    eval::Evaluator,
    graph::{Graph, Kind, Tables},
    shots::{Shot, Shots},
    sound::Sound,
    titles::Title,
    viewing::{CameraChoice, FilmView},
};
use crate::{
    anim::{
        clock::{Clocks, SAME_TIME},
        frame_rate::FrameRate,
    },
    base::{
        diagnostic::{Diagnostic, Diagnostics, Source, Span},
        digest::Digest,
        error::{Error, Result},
    },
    load::assets::Assets,
    sim,
    snapshot::{DebugViews, RenderSettings, overlay::Caption},
    timeline::{
        self, InputDigests, Loaded, Root, Text,
        tables::{RenderTable, Timeline, TitlesAndAudio},
    },
};

pub const MOST_FRAMES: u128 = 10_000_000;
const MOST_PIXELS: u32 = 1 << 27;

/// Seconds of scene time. Each is stepped through.
const LONGEST_SIMULATION: f64 = 86_400.0;

pub struct Film {
    pub settings: RenderSettings,
    pub rate: FrameRate,
    pub duration: f64,
    pub frame_count: u32,
    pub clocks: Clocks,
    /// Each name, with its scene time.
    pub markers: Vec<(String, f64)>,
    pub shots: Shots,
    pub graph: Graph,
    pub sounds: Vec<Sound>,
    /// Of the timeline and its assets' bytes, less the sound.
    pub digest: Digest,
    titles: Vec<Title>,
    pub(super) render: RenderTable,
    simulation_inputs: InputDigests,
}

impl Film {
    /// Prints the warnings. With any error, they are part of the error instead.
    pub fn load(path: &Path, overrides: &[Arc<Source>]) -> Result<Self> {
        let mut problems = Diagnostics::default();
        let loaded = timeline::load(
            path,
            overrides,
            &mut crate::base::diagnostic::read_source,
            sim::formats(),
            &mut problems,
        )?;
        let film = loaded.map(|loaded| Self::new(loaded, &mut Assets::default(), &mut problems));
        match film {
            Some(film) if !problems.has_errors() => {
                problems.print();
                Ok(film)
            }
            _ => Err(Error::diagnosed(problems)),
        }
    }

    /// It cannot be run if there are errors among the `problems`.
    pub fn new(
        Loaded {
            root,
            clocks,
            digest,
            simulation_inputs,
        }: Loaded,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Self {
        let Root {
            timeline,
            simulations,
            titles_and_audio,
        } = root;
        let TitlesAndAudio { title, audio, .. } = titles_and_audio;
        let Timeline {
            film,
            render,
            marker,
            physics,
            sky,
            fog,
            light,
            camera,
            shot,
            object,
            path,
            terrain,
            mirror,
            place,
            ..
        } = timeline;
        let header = place.near("film");
        let size = UVec2::from(film.size);
        if let Err(message) = check_size(size) {
            problems.error(film.place.near("size"), message);
        }
        let duration = film.duration.map_or(f64::INFINITY, |duration| duration.0);
        let frame_count = film.fps.frames_in(duration);
        if film.place.lacks(&["duration"]) && (place.key("film").is_some() || place.lacks(&["film"])) {
            problems.push(
                Diagnostic::error(header, "the film has no `duration`").help("give one in seconds, under `[film]`"),
            );
        } else if film.duration.is_some() && !(1..=MOST_FRAMES).contains(&frame_count) {
            problems.error(
                film.place.near("duration"),
                format!("the film would be longer than the limit of {MOST_FRAMES} frames"),
            );
        }

        let cameras: Vec<Text> = camera.0.iter().map(|(name, _)| name.clone()).collect();
        let graph = Graph::new(
            Tables {
                objects: object,
                cameras: camera,
                paths: path,
                lights: light,
                terrains: terrain,
                mirrors: mirror,
                simulations: sim::Tables::new(simulations),
                sky,
                fog,
                physics,
            },
            assets,
            problems,
        );
        let simulation_inputs = simulation_inputs.with_assets(&assets.contents);

        let scene_seconds = clocks.scene_time(duration);
        let is_simulated = graph.simulations().any(|simulation| simulation.runs_throughout());
        if film.duration.is_some() && scene_seconds > LONGEST_SIMULATION && is_simulated {
            let message = format!(
                "the scene runs for {scene_seconds:.0} s, and the limit with a simulation is {LONGEST_SIMULATION}"
            );
            problems.error(film.place.near("duration"), message);
        }

        let mut events: Vec<(&Span, String, f64)> = Vec::new();
        events.extend(marker.readable().map(|(name, time)| {
            (
                &name.span,
                format!("the marker `{}`", name.value),
                clocks.film_time(*time),
            )
        }));
        for entity in &graph.entities {
            if let Kind::Simulation { simulation, .. } = &entity.kind {
                for event in simulation.events() {
                    events.push((event.span, event.description.into(), clocks.film_time(event.scene_time)));
                }
            }
            let Kind::Object(object) = &entity.kind else { continue };
            let later_clips = object.table.clips.iter().filter(|clip| clip.start.0 > 0.0);
            events.extend(later_clips.map(|clip| {
                (
                    clip.place.near("start"),
                    "this clip".into(),
                    clocks.film_time(clip.start.0),
                )
            }));
        }
        events.extend(
            title
                .iter()
                .map(|title| (title.place.near("start"), "this title".into(), title.start.0)),
        );
        events.extend(
            audio
                .iter()
                .map(|audio| (audio.place.near("start"), "this sound".into(), audio.start.0)),
        );
        let last_frame = if frame_count == 0 {
            f64::INFINITY
        } else {
            film.fps.time_of(frame_count as u32 - 1)
        };
        let late_shots = shot.iter().filter(|shot| shot.start.0 > last_frame + SAME_TIME);
        let late_events = events.into_iter().filter(|(.., time)| *time > duration + SAME_TIME);
        for (span, what, time) in
            late_events.chain(late_shots.map(|shot| (shot.place.near("start"), "this shot".into(), shot.start.0)))
        {
            let why = match time.is_finite() {
                true => format!("it comes at {time} s of film time, and the film is {duration} s long"),
                false => "`[time] speed` stops the scene before it".into(),
            };
            problems.push(Diagnostic::warning(span, format!("the film never reaches {what}")).help(why));
        }

        // A list or a table that could not be read looks empty, and has its own report.
        let unreadable =
            place.key("shot").is_some() && shot.is_empty() || cameras.is_empty() && !place.lacks(&["camera"]);
        let shots = match unreadable && problems.has_errors() {
            true => Shots(Vec::new()),
            false => Shots::new(shot, &cameras, &graph, duration, header, problems),
        };
        let titles = title
            .into_iter()
            .filter_map(|table| Title::new(table, duration, assets, problems))
            .collect();
        Self {
            titles,
            simulation_inputs,
            digest: assets.contents.update(digest.as_bytes()).finalize(),
            sounds: audio
                .into_iter()
                .filter_map(|table| Sound::new(table, assets, problems))
                .collect(),
            settings: RenderSettings {
                size,
                samples: render.samples,
                transparent: render.transparent,
                bounce: render.bounce,
                mirror_depth: render.mirror_depth,
                debug: DebugViews::default(),
                culling: render.culling,
                frozen: None,
            },
            rate: film.fps,
            duration,
            frame_count: frame_count as u32,
            clocks,
            markers: marker
                .readable()
                .map(|(name, time)| (name.value.clone(), *time))
                .collect(),
            shots,
            graph,
            render,
        }
    }

    pub fn aspect(&self) -> f64 {
        f64::from(self.settings.size.x) / f64::from(self.settings.size.y)
    }

    pub fn shot_of(&self, frame: u32) -> &Shot {
        self.shots.at(self.rate.time_of(frame))
    }

    pub fn frames_of(&self, shot: &Shot) -> std::ops::Range<u32> {
        let first_from =
            |time: f64| (((time - SAME_TIME) * self.rate.per_second()).ceil() as u32).min(self.frame_count);
        first_from(shot.start)..if shot.end < self.duration {
            first_from(shot.end)
        } else {
            self.frame_count
        }
    }

    pub fn stage(&self, time: f64) -> Evaluator<'_> {
        Evaluator::new(&self.graph, &self.clocks, self.clocks.at(time))
    }

    /// As it is exported.
    pub fn viewing(&self) -> FilmView<'_> {
        FilmView {
            film: self,
            settings: self.settings,
            eye: CameraChoice::Shot,
        }
    }

    /// Keeps each of an earlier version's simulations whose inputs have not changed, with all that it has computed.
    pub fn take_over_simulations(&mut self, earlier: &Self) {
        // Equal digests imply that a simulation has the same entity index in both films.
        for (entity, earlier_entity) in self.graph.entities.iter_mut().zip(&earlier.graph.entities) {
            if let Kind::Simulation { simulation, inputs } = &mut entity.kind
                && let Kind::Simulation { simulation: kept, .. } = &earlier_entity.kind
                && self.simulation_inputs.of(*inputs) == earlier.simulation_inputs.of(*inputs)
            {
                *simulation = kept.clone();
            }
        }
    }

    pub fn captions(&self, frame: u32) -> Vec<Caption> {
        self.titles
            .iter()
            .filter_map(|title| title.at(self.clocks.at(self.rate.time_of(frame))))
            .collect()
    }
}

pub fn check_size(size: UVec2) -> std::result::Result<(), String> {
    let sides = timeline::tables::SIDES;
    if !size.to_array().iter().all(|&side| sides.contains(&side.into())) {
        return Err(format!("each side is from {} to {} pixels", sides.start(), sides.end()));
    }
    if size.element_product() > MOST_PIXELS {
        Err(format!("the limit is {MOST_PIXELS} pixels a frame"))
    } else {
        Ok(())
    }
}
