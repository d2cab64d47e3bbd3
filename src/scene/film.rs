//! A whole timeline, loaded and checked.

use std::{ops::Range, path::Path, sync::Arc};

use glam::UVec2;

pub use super::checks::{MAX_FRAMES, check_size};
use super::{
    checks::{self, Schedule},
    eval::Evaluator,
    graph::{Graph, Kind, Tables},
    shots::{Cameras, Shot, Shots},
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
        diagnostic::{Diagnostics, Source, read_source},
        digest::Digest,
        error::{Error, Result},
    },
    load::assets::Assets,
    sim,
    snapshot::{DebugViews, RenderSettings, overlay::Caption},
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
    titles: Vec<Title>,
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
        let mut problems = Diagnostics::default();
        let loaded = timeline::load(path, overrides, &mut read_source, sim::formats(), &mut problems)?;
        let film = loaded.map(|loaded| Self::new(loaded, &mut Assets::default(), &mut problems));
        match film {
            Some(film) if !problems.has_errors() => {
                super::underground::check(&film, &mut problems);
                problems.print();
                Ok(film)
            }
            _ => Err(Error::diagnosed(problems)),
        }
    }

    /// It must not be evaluated if there are errors among the `problems`.
    pub fn new(loaded: Loaded, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let clocks = loaded.clocks;
        let timeline = loaded.root.timeline;
        let title_tables = loaded.root.titles_and_audio.title;
        let audio_tables = loaded.root.titles_and_audio.audio;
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
            titles: &title_tables,
            audio: &audio_tables,
            shots: &timeline.shot,
        };
        schedule.check(problems);
        checks::check_lights(&graph, &timeline.render, problems);

        let cameras = Cameras {
            names: &camera_names,
            graph: &graph,
            root: &timeline.place,
        };
        let shots = Shots::new(timeline.shot, &cameras, duration, problems);
        let titles = title_tables
            .into_iter()
            .filter_map(|table| Title::new(table, duration, assets, problems))
            .collect();
        let digest = assets.contents.update(loaded.digest.as_bytes()).finalize();
        let sounds = audio_tables
            .into_iter()
            .filter_map(|table| Sound::new(table, assets, problems))
            .collect();
        Self {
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
            titles,
            render: timeline.render,
            simulation_inputs,
        }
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

    fn first_frame_from(&self, time: f64) -> u32 {
        let frame = ((time - SAME_TIME) * self.rate.per_second()).ceil() as u32;
        frame.min(self.frame_count)
    }

    /// The scene at a film time.
    pub fn evaluator_at(&self, time: f64) -> Evaluator<'_> {
        Evaluator::new(&self.graph, &self.clocks, self.clocks.at(time))
    }

    /// The film as it is exported.
    pub fn viewing(&self) -> FilmView<'_> {
        FilmView {
            film: self,
            settings: self.settings,
            camera: CameraChoice::Shot,
        }
    }

    pub fn captions(&self, frame: u32) -> Vec<Caption> {
        let now = self.clocks.at(self.rate.time_of(frame));
        self.titles.iter().filter_map(|title| title.at(now)).collect()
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
