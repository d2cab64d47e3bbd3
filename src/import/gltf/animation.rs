//! Animations, as clips.

use glam::{Vec3, Vec4};
use gltf::json::{self, Accessor, Index, animation};

use super::{
    document::{Document, valid},
    name_or_default,
};
use crate::{
    anim::clip::{Clip, Interpolation, Property, Track},
    import::Result,
};

pub fn read(document: &Document, animation: &json::Animation, index: usize) -> Result<Clip> {
    let name = name_or_default(animation.name.as_deref(), "clip", index);
    let mut tracks = Vec::new();
    for channel in &animation.channels {
        let read = read_channel(document, animation, channel);
        tracks.extend(read.map_err(|cause| format!("in the clip `{name}`, {cause}"))?);
    }
    Ok(Clip::new(name, tracks))
}

/// A channel of weights gives a track for each morph target. Any other gives one.
fn read_channel(document: &Document, animation: &json::Animation, channel: &animation::Channel) -> Result<Vec<Track>> {
    document.get(channel.target.node)?;
    let path = valid(&channel.target.path, "animated property")?;
    let sampler = animation.samplers.get(channel.sampler.value());
    let sampler = sampler.ok_or("a channel has no sampler")?;
    let interpolation = match valid(&sampler.interpolation, "interpolation")? {
        animation::Interpolation::Step => Interpolation::Step,
        animation::Interpolation::Linear => Interpolation::Linear,
        animation::Interpolation::CubicSpline => Interpolation::Cubic,
    };
    let times = document.floats::<1>(sampler.input)?.into_flattened();
    let values = read_values(document, sampler.output, path)?;

    // A cubic keyframe has a tangent on each side of its value.
    let values_per_key = if matches!(interpolation, Interpolation::Cubic) {
        3
    } else {
        1
    };
    let values_per_track = times.len() * values_per_key;
    let track_count = values.len().checked_div(values_per_track).unwrap_or(0);
    let is_weights = path == animation::Property::MorphTargetWeights;
    if track_count == 0 || values.len() != track_count * values_per_track || track_count > 1 && !is_weights {
        return Err(format!(
            "a channel has {} values for {} times",
            values.len(),
            times.len()
        ));
    }
    if !times.is_sorted() {
        return Err("a channel's times are out of order".into());
    }
    let track = |index: usize| Track {
        node: channel.target.node.value(),
        property: match path {
            animation::Property::Translation => Property::Position,
            animation::Property::Rotation => Property::Rotation,
            animation::Property::Scale => Property::Scale,
            animation::Property::MorphTargetWeights => Property::Morph(index),
        },
        interpolation,
        times: times.clone(),
        values: values.iter().skip(index).step_by(track_count).copied().collect(),
    };
    Ok((0..track_count).map(track).collect())
}

fn read_values(document: &Document, accessor: Index<Accessor>, path: animation::Property) -> Result<Vec<Vec4>> {
    Ok(match path {
        animation::Property::Rotation => {
            let quaternions = document.floats::<4>(accessor)?;
            quaternions.into_iter().map(Vec4::from).collect()
        }
        animation::Property::MorphTargetWeights => {
            let weights = document.floats::<1>(accessor)?;
            weights.into_iter().map(|[weight]| Vec4::X * weight).collect()
        }
        animation::Property::Translation | animation::Property::Scale => {
            let vectors = document.floats::<3>(accessor)?;
            vectors.into_iter().map(|xyz| Vec3::from(xyz).extend(0.0)).collect()
        }
    })
}
