//! Checks of a film as a whole: its size, its length, and what is scheduled after its end.

use std::collections::HashSet;

use glam::UVec2;

use super::graph::{Graph, Kind};
use crate::{
    anim::clock::{Clocks, SAME_TIME},
    base::diagnostic::{Diagnostic, Diagnostics, Span},
    timeline::{
        Named, Place,
        tables::{FilmTable, Finishing, RenderTable, SIDES, ShotTable, SubtitlesTable},
    },
};

pub const MAX_FRAMES: u128 = 10_000_000;
const MAX_PIXELS: u32 = 1 << 27;

/// One day of scene time. A simulation has to step through all of it.
const MAX_SIMULATED_SECONDS: f64 = 86_400.0;

/// They share one texture.
const MAX_PROFILES: usize = 100;

pub fn check_size(size: UVec2) -> Result<(), String> {
    if !size.to_array().iter().all(|&side| SIDES.contains(&side.into())) {
        return Err(format!("each side is from {} to {} pixels", SIDES.start(), SIDES.end()));
    }
    if size.element_product() > MAX_PIXELS {
        return Err(format!("the limit is {MAX_PIXELS} pixels a frame"));
    }
    Ok(())
}

/// Seconds of film time. A missing duration is an error, and counts as endless so that it causes no others.
pub fn duration(film: &FilmTable) -> f64 {
    film.duration.map_or(f64::INFINITY, |duration| duration.0)
}

/// Warns of what only rays can do, if those are off.
pub fn check_lights(graph: &Graph, render: &RenderTable, problems: &mut Diagnostics) {
    render.place.require(&["adaptation"], &["auto_exposure"], problems);
    let mut profiles = HashSet::new();
    for entity in &graph.entities {
        match &entity.kind {
            Kind::Lamp(lamp) => {
                let place = &lamp.table.place;
                if lamp.panel.is_some() && !render.bounce {
                    problems.warning(place.near("kind"), "an area light lights nothing with `bounce = false`");
                }
                if let Some(profile) = &lamp.profile
                    && profiles.insert(profile.digest)
                    && profiles.len() == MAX_PROFILES + 1
                {
                    problems.error(
                        place.near("profile"),
                        format!("the limit is {MAX_PROFILES} different profiles"),
                    );
                }
            }
            Kind::Object(object) if object.table.shadow_catcher && !render.bounce => {
                let message = "a shadow catcher catches nothing with `bounce = false`";
                problems.warning(object.table.place.near("shadow_catcher"), message);
            }
            _ => {}
        }
    }
}

/// It is only a warning, so that a deliverable can turn `burn` on and off.
pub fn check_subtitle_tracks(tables: &[SubtitlesTable], problems: &mut Diagnostics) {
    for table in tables.iter().filter(|table| table.place.key("burn").is_none()) {
        for key in ["size", "position", "width", "color", "shadow", "font", "dome"] {
            if let Some(span) = table.place.key(key) {
                problems.warning(span, format!("`{key}` has no effect without `burn = true`"));
            }
        }
    }
}

/// `root` is the timeline's top level.
pub fn check_film_table(film: &FilmTable, root: &Place, problems: &mut Diagnostics) {
    if let Err(message) = check_size(UVec2::from(film.size)) {
        problems.error(film.place.near("size"), message);
    }
    let frame_count = film.fps.frames_in(duration(film));
    let may_be_misspelt = root.key("film").is_none() && !root.lacks(&["film"]);
    if film.place.lacks(&["duration"]) && !may_be_misspelt {
        let error = Diagnostic::error(root.near("film"), "the film has no `duration`");
        problems.push(error.help("give one in seconds, under `[film]`"));
    } else if film.duration.is_some() && !(1..=MAX_FRAMES).contains(&frame_count) {
        let message = format!("the film would be longer than the limit of {MAX_FRAMES} frames");
        problems.error(film.place.near("duration"), message);
    }
}

/// All that a timeline gives a time to.
pub struct Schedule<'a> {
    pub film: &'a FilmTable,
    pub clocks: &'a Clocks,
    pub graph: &'a Graph,
    pub markers: &'a Named<f64>,
    pub finishing: &'a Finishing,
    pub shots: &'a [ShotTable],
}

impl Schedule<'_> {
    pub fn check(&self, problems: &mut Diagnostics) {
        self.check_simulated_length(problems);
        let duration = duration(self.film);
        for event in self.events() {
            if event.film_time > duration + SAME_TIME {
                problems.push(event.never_reached(duration));
            }
        }
        // A shot must have a frame, so it is late even between the last frame and the end.
        let last_frame_time = self.last_frame_time();
        for shot in self.shots {
            if shot.start.0 > last_frame_time + SAME_TIME {
                let event = Event::new(shot.place.near("start"), "this shot", shot.start.0);
                problems.push(event.never_reached(duration));
            }
        }
    }

    fn check_simulated_length(&self, problems: &mut Diagnostics) {
        let seconds = self.clocks.scene_time(duration(self.film));
        let mut starts = self
            .graph
            .simulations()
            .filter_map(|simulation| simulation.stepped_from())
            .chain(self.graph.bodies.start);
        if self.film.duration.is_some() && starts.any(|start| seconds - start > MAX_SIMULATED_SECONDS) {
            let message = format!(
                "the scene runs for {seconds:.0} s, and the limit with a simulation is {MAX_SIMULATED_SECONDS}"
            );
            problems.error(self.film.place.near("duration"), message);
        }
    }

    fn last_frame_time(&self) -> f64 {
        match self.film.fps.frames_in(duration(self.film)) {
            0 => f64::INFINITY,
            frame_count => self.film.fps.time_of(frame_count as u32 - 1),
        }
    }

    /// All but the shots.
    fn events(&self) -> Vec<Event<'_>> {
        let mut events = Vec::new();
        for (name, scene_time) in self.markers.readable() {
            let description = format!("the marker `{}`", name.value);
            events.push(Event::new(&name.span, &description, self.clocks.film_time(*scene_time)));
        }
        for entity in self.graph.indices() {
            if let Some(simulation) = self.graph.simulation(entity) {
                for event in simulation.events() {
                    let film_time = self.clocks.film_time(event.scene_time);
                    events.push(Event::new(event.span, event.description, film_time));
                }
            }
            if let Some(object) = self.graph.object(entity) {
                for clip in object.table.clips.iter().filter(|clip| clip.start.0 > 0.0) {
                    let film_time = self.clocks.film_time(clip.start.0);
                    events.push(Event::new(clip.place.near("start"), "this clip", film_time));
                }
            }
        }
        for title in &self.finishing.title {
            events.push(Event::new(title.place.near("start"), "this title", title.start.0));
        }
        for overlay in &self.finishing.overlay {
            events.push(Event::new(overlay.place.near("start"), "this overlay", overlay.start.0));
        }
        for audio in &self.finishing.audio {
            events.push(Event::new(audio.place.near("start"), "this sound", audio.start.0));
        }
        events
    }
}

struct Event<'a> {
    span: &'a Span,
    /// Completes "the film never reaches …".
    description: String,
    /// Infinite if the scene's clock stops before it.
    film_time: f64,
}

impl<'a> Event<'a> {
    fn new(span: &'a Span, description: &str, film_time: f64) -> Self {
        Self {
            span,
            description: description.into(),
            film_time,
        }
    }

    fn never_reached(&self, duration: f64) -> Diagnostic {
        let time = self.film_time;
        let help = if time.is_finite() {
            format!("it comes at {time} s of film time, and the film is {duration} s long")
        } else {
            "`[time] speed` stops the scene before it".into()
        };
        Diagnostic::warning(self.span, format!("the film never reaches {}", self.description)).help(help)
    }
}
