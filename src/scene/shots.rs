//! The cut: which camera shows each moment, and the fades between.

use std::collections::HashMap;

use super::graph::{Graph, Kind};
use crate::{
    anim::{clock::SAME_TIME, fade::Fade},
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    timeline::{Text, tables::ShotTable},
};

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
    /// The share of the light that the fades leave.
    pub fn fade(&self, time: f64) -> f64 {
        self.fade.level(time, self.start, self.end)
    }
}

/// In order of start, the first at 0.
pub struct Shots(pub Vec<Shot>);

impl Shots {
    /// `cameras` are all the cameras' names, and `film` is where to report what the timeline lacks.
    pub fn new(
        mut tables: Vec<ShotTable>,
        cameras: &[Text],
        graph: &Graph,
        duration: f64,
        film: &Span,
        problems: &mut Diagnostics,
    ) -> Self {
        let only_camera = |span: &Span, message: &str, problems: &mut Diagnostics| {
            match cameras {
                [only] => return graph.names.resolve(only, problems).map(|anchor| anchor.entity),
                [] => problems.push(
                    Diagnostic::error(film, "the film has no camera")
                        .help("add `[camera.main]`, with a `position` and a `look_at`"),
                ),
                _ => problems.error(span, format!("with several cameras, {message}")),
            }
            None
        };
        if tables.is_empty() {
            let span = cameras.get(1).map_or(film, |second| &second.span);
            let camera = only_camera(
                span,
                "each stretch of the film needs a `[[shot]]` that names one",
                problems,
            );
            let whole = |camera| Shot {
                name: graph.names.name(camera).into(),
                camera,
                start: 0.0,
                end: duration,
                fade: Fade::default(),
            };
            return Self(camera.map(whole).into_iter().collect());
        }
        tables.sort_by(|a, b| a.start.0.total_cmp(&b.start.0));
        check_order_and_names(&tables, problems);
        let mut shots = Vec::new();
        for (index, table) in tables.iter().enumerate() {
            let camera = match &table.camera {
                Some(name) => find_camera(name, cameras, graph, problems),
                None if table.place.lacks(&["camera"]) => {
                    only_camera(&table.place.span, "a shot needs `camera`", problems)
                }
                None => None,
            };
            shots.extend(camera.map(|camera| {
                Shot {
                    name: table
                        .name
                        .as_ref()
                        .map_or(graph.names.name(camera), |name| &name.value)
                        .into(),
                    camera,
                    start: table.start.0,
                    end: tables
                        .get(index + 1)
                        .map_or(duration, |next| next.start.0.min(duration)),
                    fade: Fade {
                        fade_in: table.fade_in,
                        fade_out: table.fade_out,
                    },
                }
            }));
        }
        Self(shots)
    }

    pub fn at(&self, time: f64) -> &Shot {
        &self.0[self
            .0
            .partition_point(|shot| shot.start <= time + SAME_TIME)
            .saturating_sub(1)]
    }
}

fn check_order_and_names(tables: &[ShotTable], problems: &mut Diagnostics) {
    if tables[0].start.0 > SAME_TIME {
        problems.error(
            tables[0].place.near("start"),
            "the earliest shot must start at 0, or the film opens with no camera",
        );
    }
    for pair in tables
        .windows(2)
        .filter(|pair| pair[1].start.0 - pair[0].start.0 < SAME_TIME)
    {
        let error = Diagnostic::error(
            pair[1].place.near("start"),
            format!("two shots start at {} s", pair[1].start.0),
        );
        problems.push(error.related(pair[0].place.near("start"), "the other one"));
    }
    let mut named = HashMap::new();
    for name in tables.iter().filter_map(|table| table.name.as_ref()) {
        if let Some(first) = named.insert(&name.value, &name.span) {
            problems.push(
                Diagnostic::error(&name.span, format!("two shots are named `{}`", name.value))
                    .related(first, "the other one"),
            );
        }
    }
}

fn find_camera(name: &Text, cameras: &[Text], graph: &Graph, problems: &mut Diagnostics) -> Option<usize> {
    match graph.names.find(&name.value) {
        Ok(Some(anchor)) if matches!(graph.entities[anchor.entity].kind, Kind::Camera(_) | Kind::Unreadable) => {
            Some(anchor.entity)
        }
        _ => {
            let help = suggest(&name.value, cameras.iter().map(|camera| camera.value.as_str()));
            problems.push(Diagnostic::error(&name.span, format!("no camera is named `{}`", name.value)).help(help));
            None
        }
    }
}
