//! Animations, as clips.

use glam::{Vec3, Vec4};
use gltf::json::{self, animation};

use super::{
    document::{Document, valid},
    name_or,
};
use crate::{
    anim::clip::{Clip, Interpolation, Property, Track},
    import::Result,
};

pub fn read(document: &Document, clip: &json::Animation, index: usize) -> Result<Clip> {
    let name = name_or(&clip.name, "clip", index);
    let tracks = clip.channels.iter().map(|channel| read_tracks(document, clip, channel));
    let tracks = tracks
        .collect::<Result<Vec<_>>>()
        .map_err(|cause| format!("in the clip `{name}`, {cause}"))?;
    Ok(Clip::new(name, tracks.into_iter().flatten().collect()))
}

/// A channel of weights gives a track for each morph target.
fn read_tracks(document: &Document, clip: &json::Animation, channel: &animation::Channel) -> Result<Vec<Track>> {
    document.get(channel.target.node)?;
    let property = match valid(&channel.target.path, "animated property")? {
        animation::Property::Translation => Property::Position,
        animation::Property::Rotation => Property::Rotation,
        animation::Property::Scale => Property::Scale,
        animation::Property::MorphTargetWeights => Property::Morph(0),
    };
    let sampler = clip
        .samplers
        .get(channel.sampler.value())
        .ok_or("a channel has no sampler")?;
    let (interpolation, values_per_key) = match valid(&sampler.interpolation, "interpolation")? {
        animation::Interpolation::Step => (Interpolation::Step, 1),
        animation::Interpolation::Linear => (Interpolation::Linear, 1),
        animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
    };
    let times = document.floats::<1>(sampler.input)?.into_flattened();
    let values: Vec<Vec4> = match property {
        Property::Rotation => document
            .floats::<4>(sampler.output)?
            .into_iter()
            .map(Vec4::from)
            .collect(),
        Property::Morph(_) => document
            .floats::<1>(sampler.output)?
            .into_iter()
            .map(|[weight]| Vec4::X * weight)
            .collect(),
        _ => document
            .floats::<3>(sampler.output)?
            .into_iter()
            .map(|xyz| Vec3::from(xyz).extend(0.0))
            .collect(),
    };
    let count = values.len().checked_div(times.len() * values_per_key).unwrap_or(0);
    if count == 0 || values.len() != count * times.len() * values_per_key || count > 1 && property != Property::Morph(0)
    {
        return Err(format!(
            "a channel has {} values for {} times",
            values.len(),
            times.len()
        ));
    }
    if !times.is_sorted() {
        return Err("a channel's times are out of order".into());
    }
    let track = |target: usize| Track {
        node: channel.target.node.value(),
        property: if target == 0 { property } else { Property::Morph(target) },
        interpolation,
        times: times.clone(),
        values: values.iter().skip(target).step_by(count).copied().collect(),
    };
    Ok((0..count).map(track).collect())
}
