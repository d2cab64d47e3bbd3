//! A time, written as seconds or as a marker with an optional offset, such as `"smash - 0.5"`.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::{
    document::{Data, Value},
    field::{Field, Limits},
    reader::Reader,
};
use crate::{
    anim::clock::{Clock, END_OF_TIME, to_nanosecond},
    base::diagnostic::{Diagnostic, suggest},
};

/// Bounds the work of parsing a very long text that is full of signs.
const MAX_OFFSET_BYTES: usize = 64;

/// Seconds on the clock of the table that holds it. Infinite for a marker that film time never reaches.
#[derive(Clone, Copy, Debug)]
pub struct Time(pub f64);

impl Field for Time {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let limits = limits.at_least(-END_OF_TIME).at_most(END_OF_TIME);
        let text = match &value.data {
            Data::Number(_) => return f64::read(value, limits, reader).map(Self),
            Data::Text(text) => text.trim(),
            _ => return reader.expected("a time in seconds, or a marker", value),
        };
        let time = read_marker_time(value, text, reader)?;
        // The upper limit does not apply, since a marker that is never reached has an infinite time.
        if time < limits.min {
            let message = format!("this is {time} s, and the earliest allowed is {}", limits.min);
            return reader.reject(value, message);
        }
        Some(Self(time))
    }

    fn describe() -> String {
        "a time".into()
    }

    fn schema(_: Limits) -> Json {
        json!({ "type": ["number", "string"] })
    }
}

/// The time on the reader's clock. The offset is in that clock's seconds too.
fn read_marker_time(value: &Value, text: &str, reader: &mut Reader<'_>) -> Option<f64> {
    let Some(markers) = &reader.markers else {
        let message = "the keys of `speed` take plain seconds: a marker's film time depends on them";
        return reader.reject(value, message);
    };
    let candidates = MarkerReference::candidates(text);
    for candidate in &candidates {
        if let Some(&scene_time) = markers.get(candidate.name) {
            let marker_time = match reader.clock {
                Clock::Film => reader.clocks.film_time(scene_time),
                Clock::Scene => scene_time,
            };
            return Some(to_nanosecond(marker_time + candidate.offset));
        }
    }
    let name = candidates[candidates.len() - 1].name;
    let error = Diagnostic::error(&value.span, format!("no marker is named `{name}`"));
    let help = unknown_marker_help(text, name, markers);
    reader.problems.push(error.help(help));
    None
}

fn unknown_marker_help(text: &str, name: &str, markers: &BTreeMap<String, f64>) -> String {
    if text.parse::<f64>().is_ok() {
        "write a number without quotes".into()
    } else {
        suggest(name, markers.keys().map(String::as_str))
    }
}

/// A marker's name, and seconds to add to its time.
#[derive(Debug, PartialEq)]
pub struct MarkerReference<'a> {
    pub name: &'a str,
    pub offset: f64,
}

impl<'a> MarkerReference<'a> {
    /// Each way to split `text` into a name and an offset. There may be several, because a name may itself hold a sign,
    /// as in `take-2`. The first is always the whole text, with no offset.
    pub fn candidates(text: &'a str) -> Vec<Self> {
        let mut candidates = vec![Self {
            name: text,
            offset: 0.0,
        }];
        for (sign, _) in text.match_indices(['+', '-']) {
            let (name, suffix) = text.split_at(sign);
            if suffix.len() <= MAX_OFFSET_BYTES
                && let Ok(offset) = suffix.replace(' ', "").parse::<f64>()
                && offset.abs() <= END_OF_TIME
            {
                candidates.push(Self {
                    name: name.trim_end(),
                    offset,
                });
            }
        }
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::MarkerReference;

    #[test]
    fn a_sign_may_belong_to_the_name_or_start_an_offset() {
        let reference = |name, offset| MarkerReference { name, offset };
        assert_eq!(
            MarkerReference::candidates("take-2"),
            [reference("take-2", 0.0), reference("take", -2.0)]
        );
        assert_eq!(
            MarkerReference::candidates("take-2 + 0.5"),
            [reference("take-2 + 0.5", 0.0), reference("take-2", 0.5)]
        );
    }
}
