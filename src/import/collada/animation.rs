//! Animations, sampled into clips. A channel changes some numbers of one transform in a node's stack.

use std::collections::{BTreeMap, HashMap};

use super::{
    document::{Document, Element, Table, children, fault, input, name_of, names},
    placing::Placing,
};
use crate::{
    anim::clip::{Clip, Property, Track},
    import::{AssetReader, Result, model::Model, words},
};

/// A stretch that is not a straight move is sampled this many times a second, and at most so many in all.
const RATE: f64 = 60.0;
const MOST_SAMPLES: f64 = 240.0;

struct Curve<'a> {
    /// In the node's stack, and the first of that transform's numbers that it changes.
    step: usize,
    first: usize,
    times: std::rc::Rc<[f64]>,
    values: Table<'a>,
    kinds: Vec<&'a str>,
    /// In and out. Each has a time and a value for each number.
    handles: Option<[Table<'a>; 2]>,
}

pub fn read<'a>(
    document: &Document<'a>,
    elements: &[Element<'a>],
    reads: &AssetReader,
    model: &mut Model,
) -> Result<()> {
    let channels_in = |parent: Element<'a>| parent.descendants().filter(|each| each.has_tag_name("channel"));
    let mut takes = Vec::new();
    for (index, take) in document
        .root
        .descendants()
        .filter(|each| each.has_tag_name("animation_clip"))
        .enumerate()
    {
        let animations =
            children(take, "instance_animation").map(|instance| document.follow(instance, "url", "animation"));
        let channels: Vec<Element<'a>> = animations
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flat_map(channels_in)
            .collect();
        let time = |key: &str| {
            take.attribute(key)
                .map(words::number)
                .transpose()
                .map_err(|cause| fault(take, cause))
        };
        let span = [time("start")?.unwrap_or(0.0), time("end")?.unwrap_or(f64::INFINITY)];
        takes.push((
            name_of(take).map_or_else(|| format!("clip_{index}"), String::from),
            channels,
            span,
        ));
    }
    if takes.is_empty() && channels_in(document.root).next().is_some() {
        takes.push((
            "clip_0".into(),
            channels_in(document.root).collect(),
            [0.0, f64::INFINITY],
        ));
    }

    let mut nodes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (node, element) in elements.iter().enumerate() {
        element
            .attribute("id")
            .inspect(|id| nodes.entry(id).or_default().push(node));
    }
    for (name, channels, span) in takes {
        let mut curves: BTreeMap<usize, Vec<Curve<'a>>> = BTreeMap::new();
        for channel in channels {
            let (id, target) = channel
                .attribute("target")
                .and_then(|target| target.split_once('/'))
                .unwrap_or_default();
            let (sid, member) = target.split_at(target.find(['.', '(']).unwrap_or(target.len()));
            let mut is_read = false;
            for &node in nodes.get(id).into_iter().flatten() {
                let stack = Placing::of(elements[node])?.0;
                if let Some(step) = stack.iter().position(|(step, _)| step.attribute("sid") == Some(sid)) {
                    curves.entry(node).or_default().push(Curve::read(
                        document,
                        channel,
                        step,
                        member,
                        stack[step].1.len(),
                    )?);
                    is_read = true;
                }
            }
            if !is_read {
                model.warn("animations of anything but a node's transform are ignored");
            }
        }
        let moments = |(node, curves): (usize, Vec<Curve<'a>>)| {
            let placing = Placing::of(elements[node])?;
            let times = moments(&placing, &curves, span);
            reads
                .reserve(times.len(), size_of::<crate::anim::transform::Transform>())
                .map(|()| (node, placing, curves, times))
        };
        let planned: Vec<_> = curves.into_iter().map(moments).collect::<Result<_>>()?;
        let tracks = planned
            .into_iter()
            .map(|(node, placing, curves, times)| sample(node, placing, &curves, &times, span[0]));
        model.clips.push(
            Clip::new(
                name,
                tracks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(),
            )
            .into(),
        );
    }
    Ok(())
}

/// The times between which a node moves in straight steps.
fn moments(placing: &Placing<'_>, curves: &[Curve<'_>], [start, end]: [f64; 2]) -> Vec<f64> {
    let mut times: Vec<f64> = Vec::new();
    for curve in curves {
        times.extend(&*curve.times);
        for (key, pair) in curve.times.windows(2).enumerate() {
            let is_turn = placing.0[curve.step].0.has_tag_name("rotate");
            let count = match curve.kinds.get(key).copied() {
                Some("STEP") => {
                    times.push(pair[1] - (pair[1] - pair[0]).min(1e-3) / 2.0);
                    continue;
                }
                None | Some("LINEAR") if !is_turn => continue,
                _ => ((pair[1] - pair[0]) * RATE).ceil().min(MOST_SAMPLES),
            };
            times.extend((1..count as u32).map(|part| pair[0] + (pair[1] - pair[0]) * f64::from(part) / count));
        }
    }
    times.iter_mut().for_each(|time| *time = time.min(end).max(start));
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

fn sample(
    node: usize,
    mut placing: Placing<'_>,
    curves: &[Curve<'_>],
    times: &[f64],
    start: f64,
) -> Result<[Track; 3]> {
    let mut poses = Vec::new();
    for &time in times {
        for curve in curves {
            curve.apply(time, &mut placing.0[curve.step].1[curve.first..][..curve.values.stride])?;
        }
        poses.push(placing.transform()?);
    }
    let times: Vec<f32> = times.iter().map(|time| (time - start) as f32).collect();
    Ok([Property::Position, Property::Rotation, Property::Scale]
        .map(|property| Track::through(node, property, &times, poses.iter().copied())))
}

impl<'a> Curve<'a> {
    /// The transform has `room` numbers.
    fn read(document: &Document<'a>, channel: Element<'a>, step: usize, member: &str, room: usize) -> Result<Self> {
        let sampler = document.follow(channel, "source", "sampler")?;
        let table = |semantic: &str| document.table(document.source(sampler, semantic)?, 1);
        let (times, values) = (table("INPUT")?.numbers, table("OUTPUT")?);
        let places: Vec<usize> = member
            .split(['(', ')'])
            .filter_map(|place| place.parse::<u8>().ok())
            .map(usize::from)
            .collect();
        let first = match (member, &places[..]) {
            ("" | ".X", _) => 0,
            (".Y", _) => 1,
            (".Z", _) => 2,
            (".ANGLE", _) => 3,
            (_, [place]) => *place,
            (_, [column, row]) => 4 * row + column,
            _ => room,
        };
        if first.saturating_add(values.stride) > room {
            return Err(fault(channel, "its values do not fit what it animates"));
        }
        if times.is_empty() || !times.is_sorted() {
            return Err(fault(sampler, "the times are missing or out of order"));
        }
        // Asking for what is absent would word a fault, whose line takes long to find.
        let optional = |semantic: &str| document.find("source", input(sampler, semantic)?.attribute("source")?);
        let tangents = |semantic: &str| document.table(optional(semantic)?, 1).ok();
        let handles = tangents("IN_TANGENT")
            .zip(tangents("OUT_TANGENT"))
            .map(<[Table<'a>; 2]>::from);
        let handles = handles.filter(|both| both.iter().all(|handles| handles.stride == 2 * values.stride));
        let kinds = optional("INTERPOLATION").map(names).unwrap_or_default();
        Ok(Self {
            step,
            first,
            times,
            values,
            kinds,
            handles,
        })
    }

    fn apply(&self, time: f64, numbers: &mut [f64]) -> Result<()> {
        let key = self.times.partition_point(|key| *key <= time).saturating_sub(1);
        let next = (key + 1).min(self.times.len() - 1);
        let ([start, end], kind) = ([self.times[key], self.times[next]], self.kinds.get(key).copied());
        let (from, to) = (self.values.row(key as f64)?, self.values.row(next as f64)?);
        if time <= start || key == next || kind == Some("STEP") {
            numbers.copy_from_slice(from);
            return Ok(());
        }
        let along = (time - start) / (end - start);
        // Matrices blend as poses, or a turn would shrink them.
        if let Some((from, to)) = super::document::matrix(from).zip(super::document::matrix(to)) {
            let [from, to] = [from, to].map(|matrix| crate::anim::transform::Transform::of(&matrix));
            glam::DMat4::from(from.mix(&to, along).matrix())
                .transpose()
                .write_cols_to_slice(numbers);
            return Ok(());
        }
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = match &self.handles {
                Some([entering, leaving]) if kind == Some("BEZIER") => {
                    let (out, into) = (
                        &leaving.row(key as f64)?[2 * index..],
                        &entering.row(next as f64)?[2 * index..],
                    );
                    let (mut low, mut high) = (0.0, 1.0);
                    for _ in 0..30 {
                        let middle = (low + high) / 2.0;
                        *(if bezier([start, out[0], into[0], end], middle) < time {
                            &mut low
                        } else {
                            &mut high
                        }) = middle;
                    }
                    bezier([from[index], out[1], into[1], to[index]], low)
                }
                _ => from[index] + (to[index] - from[index]) * along,
            };
        }
        Ok(())
    }
}

fn bezier([a, b, c, d]: [f64; 4], u: f64) -> f64 {
    let v = 1.0 - u;
    a * v * v * v + 3.0 * u * v * (b * v + c * u) + d * u * u * u
}
