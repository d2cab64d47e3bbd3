//! One animation channel: keyframes for some numbers of one entry in a node's transform stack.

use std::rc::Rc;

use glam::DMat4;

use super::{
    document::{Document, Source, input, name_array},
    transform_stack::TransformStack,
    xml::{Element, fault, matrix_from_rows},
};
use crate::{anim::transform::Transform, import::Result};

/// A span between keyframes that is not a straight move is sampled this many times a second, up to a limit.
const SAMPLE_RATE: f64 = 60.0;
const MAX_SAMPLES_PER_SPAN: f64 = 240.0;

/// Clips interpolate linearly, so a step becomes a ramp that lasts at most half of this many seconds.
const STEP_WINDOW: f64 = 1e-3;

/// Each halves the error, so this finds a Bézier's parameter to a billionth.
const BISECTIONS: usize = 30;

pub struct Curve<'a> {
    /// The index of the entry in the stack.
    entry: usize,
    /// The first of that entry's numbers that it changes.
    first_number: usize,
    is_rotation: bool,
    times: Rc<[f64]>,
    values: Source<'a>,
    /// For each keyframe, how the span after it is interpolated.
    interpolations: Vec<&'a str>,
    tangents: Option<Tangents<'a>>,
}

/// Bézier control points. Each row has a time and a value for each of the curve's numbers.
struct Tangents<'a> {
    incoming: Source<'a>,
    outgoing: Source<'a>,
}

impl<'a> Curve<'a> {
    /// `member` is what follows the entry's sid in the channel's target, such as `.X` or `(3)(0)`.
    pub fn read(
        document: &Document<'a>,
        channel: Element<'a>,
        stack: &TransformStack<'a>,
        entry: usize,
        member: &str,
    ) -> Result<Self> {
        let sampler = document.follow(channel, "source", "sampler")?;
        let times = document.read_input(sampler, "INPUT", 1)?.numbers;
        let values = document.read_input(sampler, "OUTPUT", 1)?;
        let target = &stack.entries[entry];
        let first_number = member_index(member)
            .filter(|first| first.saturating_add(values.stride) <= target.numbers.len())
            .ok_or_else(|| fault(channel, "its values do not fit what it animates"))?;
        if times.is_empty() || !times.is_sorted() {
            return Err(fault(sampler, "the times are missing or out of order"));
        }
        let interpolations = optional_input(document, sampler, "INTERPOLATION").map(name_array);
        Ok(Self {
            entry,
            first_number,
            is_rotation: target.element.has_tag_name("rotate"),
            times,
            interpolations: interpolations.unwrap_or_default(),
            tangents: Tangents::read(document, sampler, values.stride),
            values,
        })
    }

    /// Adds enough times that straight moves between them follow the curve.
    pub fn add_sample_times(&self, times: &mut Vec<f64>) {
        times.extend(&*self.times);
        for (key, span) in self.times.windows(2).enumerate() {
            let duration = span[1] - span[0];
            match self.interpolations.get(key).copied() {
                Some("STEP") => times.push(span[1] - duration.min(STEP_WINDOW) / 2.0),
                // A linear angle still needs samples, since it may turn by more than half a circle.
                None | Some("LINEAR") if !self.is_rotation => {}
                _ => {
                    let count = (duration * SAMPLE_RATE).ceil().min(MAX_SAMPLES_PER_SPAN);
                    times.extend((1..count as u32).map(|sample| span[0] + duration * f64::from(sample) / count));
                }
            }
        }
    }

    /// Sets its numbers in the stack to their values at `time`.
    pub fn apply(&self, time: f64, stack: &mut TransformStack<'_>) -> Result<()> {
        let numbers = &mut stack.entries[self.entry].numbers[self.first_number..][..self.values.stride];
        let key = self.times.partition_point(|key| *key <= time).saturating_sub(1);
        let next = (key + 1).min(self.times.len() - 1);
        let start = self.times[key];
        let end = self.times[next];
        let from = self.values.row(key as f64)?;
        let to = self.values.row(next as f64)?;
        let interpolation = self.interpolations.get(key).copied();
        if time <= start || key == next || interpolation == Some("STEP") {
            numbers.copy_from_slice(from);
            return Ok(());
        }
        let fraction = (time - start) / (end - start);
        if let Some((from, to)) = matrix_from_rows(from).zip(matrix_from_rows(to)) {
            // Blending a matrix number by number would shrink it as it turns.
            let blended = Transform::of(&from).mix(&Transform::of(&to), fraction);
            DMat4::from(blended.matrix()).transpose().write_cols_to_slice(numbers);
        } else if interpolation == Some("BEZIER")
            && let Some(tangents) = &self.tangents
        {
            let (outgoing, _) = tangents.outgoing.row(key as f64)?.as_chunks();
            let (incoming, _) = tangents.incoming.row(next as f64)?.as_chunks();
            for (index, number) in numbers.iter_mut().enumerate() {
                let [out_time, out_value] = outgoing[index];
                let [in_time, in_value] = incoming[index];
                let parameter = solve_bezier([start, out_time, in_time, end], time);
                *number = bezier([from[index], out_value, in_value, to[index]], parameter);
            }
        } else {
            for (index, number) in numbers.iter_mut().enumerate() {
                *number = from[index] + (to[index] - from[index]) * fraction;
            }
        }
        Ok(())
    }
}

impl<'a> Tangents<'a> {
    /// `None` unless both are there and well formed.
    fn read(document: &Document<'a>, sampler: Element<'a>, numbers_per_key: usize) -> Option<Self> {
        let read = |semantic: &str| {
            let source = document
                .read_source(optional_input(document, sampler, semantic)?, 1)
                .ok()?;
            (source.stride == 2 * numbers_per_key).then_some(source)
        };
        Some(Self {
            incoming: read("IN_TANGENT")?,
            outgoing: read("OUT_TANGENT")?,
        })
    }
}

/// Unlike `Document::follow_input`, it words no fault for one that is absent, which is slow.
fn optional_input<'a>(document: &Document<'a>, sampler: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    document.find("source", input(sampler, semantic)?.attribute("source")?)
}

/// Which of a transform's numbers a member selects.
fn member_index(member: &str) -> Option<usize> {
    let subscripts: Vec<usize> = member
        .split(['(', ')'])
        .filter_map(|subscript| subscript.parse::<u8>().ok())
        .map(usize::from)
        .collect();
    match (member, &subscripts[..]) {
        ("" | ".X", _) => Some(0),
        (".Y", _) => Some(1),
        (".Z", _) => Some(2),
        (".ANGLE", _) => Some(3),
        (_, &[index]) => Some(index),
        (_, &[column, row]) => Some(4 * row + column),
        _ => None,
    }
}

fn bezier([a, b, c, d]: [f64; 4], u: f64) -> f64 {
    let v = 1.0 - u;
    a * v * v * v + 3.0 * u * v * (b * v + c * u) + d * u * u * u
}

/// The parameter at which a rising curve reaches `target`.
fn solve_bezier(control_points: [f64; 4], target: f64) -> f64 {
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        if bezier(control_points, middle) < target {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
