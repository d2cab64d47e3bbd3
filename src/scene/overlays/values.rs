//! A title's text, with numbers and dates that change from frame to frame.

use glam::DVec3;

use super::Surroundings;
use crate::{
    base::diagnostic::Diagnostic,
    geo::date,
    load::names::Anchor,
    scene::viewing::FilmView,
    timeline::{
        Named, Text,
        tables::{Quantity, ValueTable},
    },
};

const DEFAULT_DATE_FORMAT: &str = "%Y-%m-%d %H:%M";

/// Film seconds over which a speed is measured.
const SPEED_INTERVAL: f64 = 1e-3;

pub struct Template {
    text: String,
    values: Vec<Value>,
}

struct Value {
    /// Its name, in braces.
    placeholder: String,
    table: ValueTable,
    /// `None` for the camera.
    subject: Option<Anchor>,
}

impl Template {
    pub fn new(
        text: &Text,
        tables: &mut Named<ValueTable>,
        tracked: Option<Anchor>,
        around: &mut Surroundings<'_>,
    ) -> Self {
        let mut values = Vec::new();
        for (name, table) in tables.take_readable() {
            let placeholder = format!("{{{}}}", name.value);
            if !text.value.contains(&placeholder) {
                around
                    .problems
                    .error(&name.span, format!("the text has no `{placeholder}`"));
            }
            let named = table
                .of
                .as_ref()
                .and_then(|name| around.graph.names.resolve(name, around.problems));
            let value = Value {
                placeholder,
                subject: named.or(tracked),
                table,
            };
            value.check(around);
            values.push(value);
        }
        Self {
            text: text.value.clone(),
            values,
        }
    }

    /// In one pass, so that a value's own text is never read as a name.
    pub fn at(&self, view: &FilmView<'_>, frame: u32) -> String {
        let mut filled = String::new();
        let mut rest = self.text.as_str();
        let next_in = |text: &str| {
            let found = self
                .values
                .iter()
                .filter_map(|value| Some((text.find(&value.placeholder)?, value)));
            found.min_by_key(|(start, _)| *start)
        };
        while let Some((start, value)) = next_in(rest) {
            filled += &rest[..start];
            filled += &value.text(view, frame);
            rest = &rest[start + value.placeholder.len()..];
        }
        filled + rest
    }
}

impl Value {
    fn check(
        &self,
        Surroundings {
            graph, shots, problems, ..
        }: &mut Surroundings<'_>,
    ) {
        use Quantity::*;
        let ValueTable { place, show, .. } = &self.table;
        let is_of_place = matches!(show, Some(Altitude | Height | Speed | Distance | Latitude | Longitude));
        let unused: &[&str] = match show {
            Some(Date) => &["number", "of", "scale", "decimals", "thousands"],
            Some(Timecode) => &["number", "of", "scale", "decimals", "thousands", "format"],
            Some(_) if is_of_place => &["number", "format"],
            Some(_) => &["number", "of", "format"],
            None => &["of", "format"],
        };
        for (key, span) in unused.iter().filter_map(|key| Some((key, place.key(key)?))) {
            problems.error(span, format!("`{key}` means nothing for this kind of value"));
        }
        let has_date = graph
            .planet
            .as_ref()
            .is_some_and(|planet| planet.date_at(0.0).is_some());
        let needs_subject = *show == Some(Distance) || is_of_place && shots.nested_films().next().is_some();
        let lack = match show {
            None if place.lacks(&["show", "number"]) => "`show` or `number`",
            Some(Date) if !has_date => "a `[planet]` with a `date`",
            Some(Latitude | Longitude) if graph.planet.is_none() => "a `[planet]`",
            Some(Height) if graph.terrains().next().is_none() => "a terrain",
            _ if needs_subject && self.subject.is_none() && place.lacks(&["of"]) => "`of`",
            _ => "",
        };
        if !lack.is_empty() {
            problems.error(&place.span, format!("this value needs {lack}"));
        }
        if let Some(format) = &self.table.format
            && let Err(cause) = date::format(0.0, &format.value)
        {
            problems.push(Diagnostic::error(&format.span, cause.to_string()).help("for example: \"%d %B %Y, %H:%M\""));
        }
    }

    fn text(&self, view: &FilmView<'_>, frame: u32) -> String {
        let table = &self.table;
        let film = view.film;
        let now = view.now(frame);
        let position = || self.position(view, frame, now.film.frame);
        let geodetic = || film.graph.globe().map(|globe| globe.geodetic(position()));
        let number = match table.show {
            Some(Quantity::Timecode) => return timecode(frame, film.rate.per_second()),
            Some(Quantity::Date) => {
                let seconds = film
                    .graph
                    .planet
                    .as_ref()
                    .and_then(|planet| planet.date_at(now.scene.frame));
                let format = table
                    .format
                    .as_ref()
                    .map_or(DEFAULT_DATE_FORMAT, |format| &format.value);
                return seconds
                    .and_then(|seconds| date::format(seconds, format).ok())
                    .unwrap_or_default();
            }
            Some(Quantity::Time) => now.film.frame,
            Some(Quantity::SceneTime) => now.scene.frame,
            Some(Quantity::Frame) => frame.into(),
            Some(Quantity::Altitude) => geodetic().map_or_else(|| position().y, |place| place.altitude),
            Some(Quantity::Height) => view
                .evaluator(frame)
                .height_above_ground(position())
                .unwrap_or_default(),
            Some(Quantity::Speed) => self.speed(view, frame),
            Some(Quantity::Distance) => position().distance(view.viewpoint(frame).position),
            Some(Quantity::Latitude) => geodetic().map_or(0.0, |place| place.lat),
            Some(Quantity::Longitude) => geodetic().map_or(0.0, |place| place.lon),
            None => table.number.as_ref().map_or(0.0, |keys| keys.at(now)),
        };
        let separator = table.thousands.as_ref().map_or("", |text| &text.value);
        format_number(number * table.scale, table.decimals as usize, separator)
    }

    fn position(&self, view: &FilmView<'_>, frame: u32, time: f64) -> DVec3 {
        let subject = self.subject.or(view.shot(frame).camera().map(Anchor::from));
        subject.map_or(DVec3::ZERO, |anchor| {
            view.film.evaluator_at(time).world_from(anchor).translation
        })
    }

    fn speed(&self, view: &FilmView<'_>, frame: u32) -> f64 {
        let start = (view.film.rate.time_of(frame) - SPEED_INTERVAL / 2.0).max(0.0);
        let times = [start, start + SPEED_INTERVAL];
        let [from, to] = times.map(|time| self.position(view, frame, time));
        let [before, after] = times.map(|time| view.film.clocks.scene_time(time));
        if after > before {
            from.distance(to) / (after - before)
        } else {
            0.0
        }
    }
}

/// With a true minus sign, and none on a number that rounds to 0.
pub fn format_number(number: f64, decimals: usize, separator: &str) -> String {
    let digits = format!("{:.decimals$}", number.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let is_negative = number < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit));
    format!(
        "{}{}{fraction}",
        if is_negative { "−" } else { "" },
        groups.join(separator)
    )
}

/// Without dropped frames.
fn timecode(frame: u32, rate: f64) -> String {
    let per_second = (rate.round() as u32).max(1);
    let seconds = frame / per_second;
    format!(
        "{:02}:{:02}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        frame % per_second
    )
}
