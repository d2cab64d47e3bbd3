//! The MOTION section: a line for each frame, with a number for each channel.

use std::ops::RangeInclusive;

use glam::{DQuat, DVec3};
use indexmap::IndexSet;

use super::{hierarchy::Channel, tokens::Tokens};
use crate::{
    anim::{
        clip::{Clip, Property, Track},
        skeleton::Skeleton,
        transform::Transform,
    },
    import::{AssetReader, Result},
};

/// In seconds.
const FRAME_TIMES: RangeInclusive<f64> = 1e-6..=1e3;

pub fn read(
    tokens: &mut Tokens<'_>,
    channels: &[Channel],
    skeleton: &Skeleton,
    name: &str,
    reader: &AssetReader,
) -> Result<Clip> {
    tokens.expect("Frames")?;
    let frame_count = tokens.number()? as usize;
    tokens.expect("Frame")?;
    tokens.expect("Time")?;
    let frame_time = tokens.number()?;
    if frame_count == 0 || !FRAME_TIMES.contains(&frame_time) {
        return Err(format!(
            "there can be no motion in {frame_count} frames of {frame_time} s"
        ));
    }

    // A pose holds only the nodes that have channels, each in a slot.
    let mut nodes = IndexSet::new();
    let slots: Vec<usize> = channels
        .iter()
        .map(|channel| nodes.insert_full(channel.node).0)
        .collect();
    let rest_pose: Vec<Transform> = nodes.iter().map(|&node| skeleton.joints[node].rest).collect();
    let frames = Frames {
        count: frame_count,
        channels,
        slots: &slots,
    };
    let poses = frames.read(tokens, &rest_pose, reader)?;

    let times: Vec<f32> = (0..frame_count)
        .map(|frame| (frame as f64 * frame_time) as f32)
        .collect();
    let mut tracked = IndexSet::new();
    let mut tracks = Vec::new();
    for (channel, &slot) in channels.iter().zip(&slots) {
        // The channels of a node's three axes make one track.
        if tracked.insert((channel.node, channel.is_rotation)) {
            let property = if channel.is_rotation {
                Property::Rotation
            } else {
                Property::Position
            };
            let transforms = poses.iter().map(|pose| pose[slot]);
            tracks.push(Track::through(channel.node, property, &times, transforms));
        }
    }
    Ok(Clip::new(name.into(), tracks))
}

struct Frames<'a> {
    count: usize,
    channels: &'a [Channel],
    /// For each channel, the place of its node in a pose.
    slots: &'a [usize],
}

impl Frames<'_> {
    fn read(
        &self,
        tokens: &mut Tokens<'_>,
        rest_pose: &[Transform],
        reader: &AssetReader,
    ) -> Result<Vec<Vec<Transform>>> {
        let count = self.count;
        let mut poses = Vec::new();
        for frame in 0..count {
            reader.reserve(rest_pose.len(), size_of::<Transform>())?;
            let mut pose = rest_pose.to_vec();
            for (channel, &slot) in self.channels.iter().zip(self.slots) {
                if tokens.is_at_end() {
                    return Err(format!("it is cut short: it has {frame} of its {count} frames"));
                }
                apply(channel, tokens.number()?, &mut pose[slot]);
            }
            if tokens.line_goes_on() {
                return Err(format!(
                    "a frame does not have one number for each of the {} channels",
                    self.channels.len()
                ));
            }
            poses.push(pose);
        }
        if tokens.is_number_next() {
            return Err(format!("there are more frames than the {count} that it states"));
        }
        Ok(poses)
    }
}

/// A position replaces the joint's offset, and rotations compose in the order that they are listed.
fn apply(channel: &Channel, value: f64, transform: &mut Transform) {
    if channel.is_rotation {
        transform.rotation *= DQuat::from_axis_angle(DVec3::AXES[channel.axis], value.to_radians());
    } else {
        transform.position[channel.axis] = value;
    }
}
