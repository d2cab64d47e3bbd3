//! A whole timeline, loaded and checked.

use std::{ops::Range, path::Path, sync::Arc};

use glam::UVec2;

pub use super::checks::{MAX_FRAMES, check_size};
use super::{
    checks::{self, Schedule},
    eval::Evaluator,
    grade::KeyedGrade,
    graph::{Graph, Kind, Tables},
    metering::Meter,
    nested::Nesting,
    overlays::{Overlays, Surroundings},
    shots::{Cameras, Shot, ShotSource, Shots},
    sound::Sound,
    subtitles::SubtitleTrack,
    viewing::FilmView,
};
use crate::{
    anim::{
        clock::{Clocks, SAME_TIME},
        frame_rate::FrameRate,
    },
    base::{
        diagnostic::{Diagnostics, Source, read_source},
        digest::Digest,
        error::{Error, Result},
    },
    load::assets::Assets,
    sim,
    snapshot::{
        DebugViews, RenderSettings,
        panoramic::{FrameLayout, Panoramic},
    },
    timeline::{
        self, InputDigests, Loaded, Named, Text,
        tables::{FilmTable, RenderTable},
    },
};

pub struct Film {
    pub settings: RenderSettings,
    pub rate: FrameRate,
    /// Seconds of film time.
    pub duration: f64,
    pub frame_count: u32,
    pub clocks: Clocks,
    pub markers: Vec<Marker>,
    pub shots: Shots,
    pub graph: Graph,
    pub sounds: Vec<Sound>,
    /// Of the timeline and its assets' bytes, less the sound and the steps of sequences.
    pub digest: Digest,
    pub has_sequences: bool,
    pub subtitle_tracks: Vec<SubtitleTrack>,
    /// LUFS.
    pub loudness: Option<f64>,
    /// Whether the timeline or a flag states its samples, which then hold for the timelines within it too.
    pub states_samples: bool,
    pub meter: Meter,
    pub(super) grade: Option<KeyedGrade>,
    pub(super) overlays: Overlays,
    pub(super) overlay_scale: f64,
    pub(super) render: RenderTable,
    simulation_inputs: InputDigests,
}

/// A named moment.
pub struct Marker {
    pub name: String,
    pub scene_time: f64,
}

impl Film {
    /// Prints the warnings. With any error, they are part of the error instead.
    pub fn load(path: &Path, overrides: &[Arc<Source>]) -> Result<Self> {
        let (film, warnings) = Self::load_with_warnings(path, overrides)?;
        warnings.print();
        Ok(film)
    }

    pub fn load_with_warnings(path: &Path, overrides: &[Arc<Source>]) -> Result<(Self, Diagnostics)> {
        let mut problems = Diagnostics::default();
        let loaded = timeline::load(path, overrides, &mut read_source, sim::formats(), &mut problems)?;
        let film = loaded.map(|loaded| Self::new(loaded, &mut Assets::default(), &mut problems));
        match film {
            Some(film) if !problems.has_errors() => {
                super::underground::check(&film, &mut problems);
                Ok((film, problems))
            }
            _ => Err(Error::diagnosed(problems)),
        }
    }

    /// It must not be evaluated if there are errors among the `problems`.
    pub fn new(loaded: Loaded, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        Self::nested(loaded, 0, assets, problems)
    }

    /// `depth` is how many timelines hold it.
    pub(super) fn nested(loaded: Loaded, depth: usize, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let clocks = loaded.clocks;
        let timeline = loaded.root.timeline;
        let finishing = loaded.root.finishing;
        let duration = checks::duration(&timeline.film);
        checks::check_film_table(&timeline.film, &timeline.place, problems);

        let camera_names: Vec<Text> = timeline.camera.0.iter().map(|(name, _)| name.clone()).collect();
        let tables = Tables {
            objects: timeline.object,
            cameras: timeline.camera,
            paths: timeline.path,
            lines: timeline.line,
            scatters: timeline.scatter,
            planet: timeline.planet,
            simulations: sim::Tables::new(loaded.root.simulations),
            lights: timeline.light,
            terrains: timeline.terrain,
            mirrors: timeline.mirror,
            sky: timeline.sky,
            clouds: timeline.clouds,
            fog: timeline.fog,
            physics: timeline.physics,
        };
        let graph = Graph::new(tables, assets, problems);
        // Each digest is taken once the assets that it covers are loaded, and before any others are.
        let simulation_inputs = loaded.simulation_inputs.with_assets(&assets.contents);
        for (index, entity) in graph.entities.iter().enumerate() {
            if let Kind::Simulation { simulation, inputs } = &entity.kind {
                let store = sim::CheckpointStore::new(&simulation_inputs.of(*inputs), index);
                simulation.set_checkpoint_store(Some(store));
            }
        }

        let schedule = Schedule {
            film: &timeline.film,
            clocks: &clocks,
            graph: &graph,
            markers: &timeline.marker,
            finishing: &finishing,
            shots: &timeline.shot,
        };
        schedule.check(problems);
        checks::check_lights(&graph, &timeline.render, problems);
        super::adjacent_tiles::check(&graph, problems);

        let cameras = Cameras {
            names: &camera_names,
            graph: &graph,
            root: &timeline.place,
        };
        let first_film = timeline.shot.iter().find_map(|shot| shot.film.as_ref());
        let mut films = timeline.shot.iter().filter_map(|shot| shot.film.as_ref());
        let mut nesting = Nesting {
            rate: timeline.film.fps,
            keeps_loaded: films.all(|file| first_film.is_some_and(|first| first.path == file.path)),
            assets,
            depth,
        };
        let shots = Shots::new(timeline.shot, &cameras, &mut nesting, duration, problems);
        let (burnt, carried): (Vec<_>, Vec<_>) = finishing.subtitles.into_iter().partition(|table| table.burn);
        let mut surroundings = Surroundings {
            graph: &graph,
            shots: &shots,
            duration,
            assets,
            problems,
        };
        let overlays = Overlays::new(finishing.title, finishing.overlay, burnt, &mut surroundings);
        let grade = finishing.grade.map(|table| KeyedGrade::new(table, assets, problems));
        let digest = assets.contents.update(loaded.digest.as_bytes()).finalize();
        let sounds = finishing.audio.into_iter();
        let sounds = sounds
            .filter_map(|table| Sound::new(table, &shots, assets, problems))
            .collect();
        checks::check_subtitle_tracks(&carried, problems);
        let subtitle_tracks = carried
            .iter()
            .filter_map(|table| SubtitleTrack::new(table, assets, problems))
            .collect();
        let mut film = Self {
            settings: render_settings(&timeline.film, &timeline.render),
            rate: timeline.film.fps,
            duration,
            frame_count: timeline.film.fps.frames_in(duration) as u32,
            clocks,
            markers: markers(&timeline.marker),
            shots,
            graph,
            sounds,
            digest,
            has_sequences: assets.has_sequences,
            subtitle_tracks,
            loudness: timeline.film.loudness,
            states_samples: timeline.render.place.key("samples").is_some(),
            meter: Meter::default(),
            grade,
            overlays,
            overlay_scale: timeline.film.overlay_scale,
            render: timeline.render,
            simulation_inputs,
        };
        film.add_nested_sounds_and_subtitles();
        if let Some(grade) = &film.grade
            && film.layout().panoramic == Some(Panoramic::Equirectangular)
        {
            grade.warn_of_equirectangular(problems);
        }
        if film.loudness.is_some() && film.sounds.is_empty() {
            problems.warning(
                timeline.film.place.near("loudness"),
                "the film has no sound to bring to a loudness",
            );
        }
        film
    }

    fn add_nested_sounds_and_subtitles(&mut self) {
        for shot in self.shots.iter() {
            if let ShotSource::Film { film, first_frame } = &shot.source {
                let offset = self.rate.time_of(self.first_frame_from(shot.start)) - self.rate.time_of(*first_frame);
                self.sounds.extend(
                    film.sounds
                        .iter()
                        .map(|sound| sound.within(shot, offset, film.duration)),
                );
                SubtitleTrack::merge(&mut self.subtitle_tracks, &film.subtitle_tracks, shot, offset);
            }
        }
    }

    /// What a player must be told. It is plain unless all the shots agree.
    pub fn layout(&self) -> FrameLayout {
        let mut layouts = self.shots.iter().map(|shot| match &shot.source {
            ShotSource::Camera(camera) => Some(self.graph.camera(*camera)?.layout(self.clocks.at(shot.start))),
            ShotSource::Film { film, .. } => Some(film.layout),
        });
        let first = layouts.next().flatten();
        first
            .filter(|_| layouts.all(|other| other == first))
            .unwrap_or_default()
    }

    /// Reads the first step of each and the last, and prints the warnings.
    pub fn check_sequences(&self) -> Result<()> {
        let mut problems = Diagnostics::default();
        for object in self.graph.objects() {
            object.sequence().inspect(|sequence| sequence.check(&mut problems));
            object
                .texture_sequences()
                .for_each(|sequence| sequence.check(&mut problems));
        }
        if problems.has_errors() {
            return Err(Error::diagnosed(problems));
        }
        problems.print();
        for nested in self.shots.nested_films().filter(|nested| nested.has_sequences) {
            nested.hold()?.check_sequences()?;
            nested.release();
        }
        Ok(())
    }

    /// The picture's width over its height.
    pub fn aspect(&self) -> f64 {
        f64::from(self.settings.size.x) / f64::from(self.settings.size.y)
    }

    pub fn shot_of(&self, frame: u32) -> &Shot {
        self.shots.at(self.rate.time_of(frame))
    }

    pub fn frames_of(&self, shot: &Shot) -> Range<u32> {
        let end = if shot.end < self.duration {
            self.first_frame_from(shot.end)
        } else {
            self.frame_count
        };
        self.first_frame_from(shot.start)..end
    }

    pub(super) fn first_frame_from(&self, time: f64) -> u32 {
        let frame = ((time - SAME_TIME) * self.rate.per_second()).ceil() as u32;
        frame.min(self.frame_count)
    }

    /// The scene at a film time.
    pub fn evaluator_at(&self, time: f64) -> Evaluator<'_> {
        Evaluator::new(&self.graph, &self.clocks, self.clocks.at(time))
    }

    /// The film as it is exported.
    pub fn viewing(&self) -> FilmView<'_> {
        FilmView::new(self)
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
}

fn render_settings(film: &FilmTable, render: &RenderTable) -> RenderSettings {
    RenderSettings {
        size: UVec2::from(film.size),
        samples: render.samples,
        transparent: render.transparent,
        bounce: render.bounce,
        mirror_depth: render.mirror_depth,
        debug: DebugViews::default(),
        culling: render.culling,
        frozen: None,
    }
}

fn markers(table: &Named<f64>) -> Vec<Marker> {
    let mut markers = Vec::new();
    for (name, &scene_time) in table.readable() {
        let name = name.value.clone();
        markers.push(Marker { name, scene_time });
    }
    markers
}
