//! The cut: which camera shows each moment, and the fades between.

use std::collections::HashMap;

use super::graph::{Graph, Kind};
use crate::{
    anim::{clock::SAME_TIME, fade::Fade},
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    timeline::{Place, Text, tables::ShotTable},
};

/// Times are film seconds.
#[derive(Debug)]
pub struct Shot {
    pub name: String,
    pub camera: usize,
    pub start: f64,
    /// The next shot's start, or the film's end.
    pub end: f64,
    fade: Fade,
}

impl Shot {
    fn new(table: &ShotTable, end: f64, cameras: &Cameras<'_>, problems: &mut Diagnostics) -> Option<Self> {
        let camera = match &table.camera {
            Some(name) => cameras.find(name, problems)?,
            None if table.place.lacks(&["camera"]) => {
                cameras.only(&table.place.span, "a shot needs `camera`", problems)?
            }
            // The key may have been written, and has then been reported.
            None => return None,
        };
        let name = match &table.name {
            Some(name) => name.value.as_str(),
            None => cameras.graph.names.name(camera),
        };
        Some(Self {
            name: name.into(),
            camera,
            start: table.start.0,
            end,
            fade: Fade {
                fade_in: table.fade_in,
                fade_out: table.fade_out,
            },
        })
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
            camera,
            start: 0.0,
            end: duration,
            fade: Fade::default(),
        })
    }

    /// The share of the light that the fades leave.
    pub fn fade(&self, time: f64) -> f64 {
        self.fade.level(time, self.start, self.end)
    }
}

/// In order of start, the first at 0.
pub struct Shots(Vec<Shot>);

impl Shots {
    pub fn new(mut tables: Vec<ShotTable>, cameras: &Cameras<'_>, duration: f64, problems: &mut Diagnostics) -> Self {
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
            let next = tables.get(index + 1);
            let end = next.map_or(duration, |next| next.start.0.min(duration));
            shots.extend(Shot::new(table, end, cameras, problems));
        }
        Self(shots)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Shot> {
        self.0.iter()
    }

    pub fn at(&self, time: f64) -> &Shot {
        let started = self.0.partition_point(|shot| shot.start <= time + SAME_TIME);
        &self.0[started.saturating_sub(1)]
    }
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
