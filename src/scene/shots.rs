//! The cut: which camera or other timeline shows each moment, and the fades and dissolves between.

use std::{collections::HashMap, sync::Arc};

use super::{
    checks::MAX_FRAMES,
    graph::{Graph, Kind},
    nested::{NestedFilm, Nesting},
};
use crate::{
    anim::{clock::SAME_TIME, fade::Fade},
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    timeline::{Place, Text, tables::ShotTable},
};

/// Times are film seconds.
pub struct Shot {
    pub name: String,
    pub source: ShotSource,
    pub start: f64,
    /// The next shot's start, or the film's end.
    pub end: f64,
    /// Seconds of its own dissolve from `start`, and of the next shot's from `end`.
    pub dissolves: Fade,
    fade: Fade,
}

pub enum ShotSource {
    Camera(usize),
    Film {
        film: Arc<NestedFilm>,
        /// The frame of it that the shot starts on.
        first_frame: u32,
    },
}

impl ShotSource {
    fn new(
        table: &ShotTable,
        cameras: &Cameras<'_>,
        nesting: &mut Nesting<'_>,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        table.place.require(&["from", "set"], &["film"], problems);
        if let Some(file) = &table.film {
            if let Some(span) = table.place.key("camera") {
                let error = Diagnostic::error(span, "`camera` cannot be given together with `film`");
                problems.push(error.help("that timeline's own shots choose its cameras, and `set` can change them"));
            }
            return Some(Self::Film {
                film: nesting.open(file, &table.set, problems)?,
                first_frame: (table.from * nesting.rate.per_second()).round().min(MAX_FRAMES as f64) as u32,
            });
        }
        match &table.camera {
            Some(name) => cameras.find(name, problems),
            None if table.place.lacks(&["camera", "film"]) => {
                cameras.only(&table.place.span, "a shot needs `camera`", problems)
            }
            // The key may have been written, and has then been reported.
            None => None,
        }
        .map(Self::Camera)
    }
}

impl Shot {
    fn new(
        table: &ShotTable,
        next: Option<&ShotTable>,
        source: ShotSource,
        cameras: &Cameras<'_>,
        duration: f64,
    ) -> Self {
        let name = match (&table.name, &source) {
            (Some(name), _) => name.value.clone(),
            (None, ShotSource::Camera(camera)) => cameras.graph.names.name(*camera).into(),
            (None, ShotSource::Film { film, .. }) => film.path.file_stem().unwrap_or_default().to_string_lossy().into(),
        };
        Self {
            name,
            source,
            start: table.start.0,
            end: next.map_or(duration, |next| next.start.0.min(duration)),
            dissolves: Fade {
                fade_in: table.dissolve,
                fade_out: next.map_or(0.0, |next| next.dissolve),
            },
            fade: Fade {
                fade_in: table.fade_in,
                fade_out: table.fade_out,
            },
        }
    }

    fn check_length(&self, table: &ShotTable, nesting: &Nesting<'_>, problems: &mut Diagnostics) {
        let length = self.end - self.start;
        if length > 0.0 && table.dissolve > length + SAME_TIME {
            problems.error(
                table.place.near("dissolve"),
                format!("the dissolve is longer than the shot's {length} s"),
            );
        }
        if let ShotSource::Film { film, .. } = &self.source
            && length.is_finite()
            && table.from + length > film.duration + nesting.rate.time_of(1)
        {
            let message = format!(
                "the shot runs to {} s of a timeline that is {} s long",
                table.from + length,
                film.duration
            );
            problems.warning(table.place.near("film"), message);
        }
    }

    /// `None` if it comes from another timeline.
    pub fn camera(&self) -> Option<usize> {
        match self.source {
            ShotSource::Camera(camera) => Some(camera),
            ShotSource::Film { .. } => None,
        }
    }

    /// When the last of it has gone, under any dissolve.
    pub fn gone_at(&self) -> f64 {
        self.end + self.dissolves.fade_out
    }

    /// For a timeline that lists no shots.
    fn whole_film(duration: f64, cameras: &Cameras<'_>, problems: &mut Diagnostics) -> Option<Self> {
        let span = cameras.names.get(1).map_or(cameras.film_span(), |second| &second.span);
        let camera = cameras.only(
            span,
            "each stretch of the film needs a `[[shot]]` that names one",
            problems,
        )?;
        Some(Self {
            name: cameras.graph.names.name(camera).into(),
            source: ShotSource::Camera(camera),
            start: 0.0,
            end: duration,
            dissolves: Fade::default(),
            fade: Fade::default(),
        })
    }

    /// The share of the light that the fades leave.
    pub fn fade(&self, time: f64) -> f64 {
        self.fade.level(time, self.start, self.gone_at())
    }
}

/// In order of start, the first at 0.
pub struct Shots(Vec<Shot>);

impl Shots {
    pub fn new(
        mut tables: Vec<ShotTable>,
        cameras: &Cameras<'_>,
        nesting: &mut Nesting<'_>,
        duration: f64,
        problems: &mut Diagnostics,
    ) -> Self {
        // A list or a table that could not be read looks empty, and has been reported.
        let shots_look_unreadable = tables.is_empty() && cameras.root.key("shot").is_some();
        let cameras_look_unreadable = cameras.names.is_empty() && !cameras.root.lacks(&["camera"]);
        if (shots_look_unreadable || cameras_look_unreadable) && problems.has_errors() {
            return Self(Vec::new());
        }
        if tables.is_empty() {
            return Self(Vec::from_iter(Shot::whole_film(duration, cameras, problems)));
        }

        tables.sort_by(|a, b| a.start.0.total_cmp(&b.start.0));
        check_starts(&tables, problems);
        check_names(&tables, problems);
        let mut shots = Vec::new();
        for (index, table) in tables.iter().enumerate() {
            if let Some(source) = ShotSource::new(table, cameras, nesting, problems) {
                let shot = Shot::new(table, tables.get(index + 1), source, cameras, duration);
                shot.check_length(table, nesting, problems);
                shots.push(shot);
            }
        }
        Self(shots)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Shot> {
        self.0.iter()
    }

    pub fn get(&self, index: usize) -> &Shot {
        &self.0[index]
    }

    pub fn index_at(&self, time: f64) -> usize {
        let started = self.0.partition_point(|shot| shot.start <= time + SAME_TIME);
        started.saturating_sub(1)
    }

    pub fn at(&self, time: f64) -> &Shot {
        self.get(self.index_at(time))
    }

    /// The one or two that show at a time, the earlier first.
    pub fn mix_at(&self, time: f64) -> Vec<ShotShare> {
        let index = self.index_at(time);
        let shot = self.get(index);
        let elapsed = time - shot.start;
        if elapsed + SAME_TIME >= shot.dissolves.fade_in {
            return vec![ShotShare { index, share: 1.0 }];
        }
        let share = if elapsed < SAME_TIME {
            0.0
        } else {
            elapsed / shot.dissolves.fade_in
        };
        let both = [
            ShotShare {
                index: index - 1,
                share: 1.0 - share,
            },
            ShotShare { index, share },
        ];
        both.into_iter().filter(|each| each.share > 0.0).collect()
    }

    pub fn nested_films(&self) -> impl Iterator<Item = &Arc<NestedFilm>> {
        self.0.iter().filter_map(|shot| match &shot.source {
            ShotSource::Film { film, .. } => Some(film),
            ShotSource::Camera(_) => None,
        })
    }
}

#[derive(Clone, Copy)]
pub struct ShotShare {
    pub index: usize,
    /// Of the picture's light.
    pub share: f64,
}

/// The cameras that a shot can name.
pub struct Cameras<'a> {
    /// Of every camera's table, even one with an error.
    pub names: &'a [Text],
    pub graph: &'a Graph,
    /// The timeline's top level.
    pub root: &'a Place,
}

impl Cameras<'_> {
    /// Where to report what the timeline lacks.
    fn film_span(&self) -> &Span {
        self.root.near("film")
    }

    fn find(&self, name: &Text, problems: &mut Diagnostics) -> Option<usize> {
        if let Ok(Some(anchor)) = self.graph.names.find(&name.value)
            && let Kind::Camera(_) | Kind::Unreadable = self.graph.entities[anchor.entity].kind
        {
            return Some(anchor.entity);
        }
        let help = suggest(&name.value, self.names.iter().map(|camera| camera.value.as_str()));
        problems.push(Diagnostic::error(&name.span, format!("no camera is named `{}`", name.value)).help(help));
        None
    }

    /// The film's one camera. If it has several, reports `requirement` at `span`.
    fn only(&self, span: &Span, requirement: &str, problems: &mut Diagnostics) -> Option<usize> {
        match self.names {
            [name] => Some(self.graph.names.resolve(name, problems)?.entity),
            [] => {
                let error = Diagnostic::error(self.film_span(), "the film has no camera");
                problems.push(error.help("add `[camera.main]`, with a `position` and a `look_at`"));
                None
            }
            _ => {
                problems.error(span, format!("with several cameras, {requirement}"));
                None
            }
        }
    }
}

/// `tables` are in order of start, and there is at least one.
fn check_starts(tables: &[ShotTable], problems: &mut Diagnostics) {
    if tables[0].start.0 > SAME_TIME {
        let message = "the earliest shot must start at 0, or the film opens with no camera";
        problems.error(tables[0].place.near("start"), message);
    }
    if tables[0].dissolve > 0.0 {
        let message = "the first shot has none to dissolve from; `fade_in` brings it up from black";
        problems.error(tables[0].place.near("dissolve"), message);
    }
    for (earlier, later) in tables.iter().zip(&tables[1..]) {
        if later.start.0 - earlier.start.0 < SAME_TIME {
            let error = Diagnostic::error(
                later.place.near("start"),
                format!("two shots start at {} s", later.start.0),
            );
            problems.push(error.related(earlier.place.near("start"), "the other one"));
        }
    }
}

fn check_names(tables: &[ShotTable], problems: &mut Diagnostics) {
    let mut spans = HashMap::new();
    for name in tables.iter().filter_map(|table| table.name.as_ref()) {
        if let Some(other) = spans.insert(&name.value, &name.span) {
            let error = Diagnostic::error(&name.span, format!("two shots are named `{}`", name.value));
            problems.push(error.related(other, "the other one"));
        }
    }
}
