//! A shard as it is drawn, at a time between two steps.

use glam::{DQuat, DVec3};

use super::{impact::Impact, shards::ShardPoses};
use crate::{
    sim::stepper::StepPair,
    snapshot::{
        Pane,
        pane::{LOOSE_DISTANCE, Shard},
    },
};

/// A shard has a reflection of its own once it has turned this many radians.
const LOOSE_ANGLE: f64 = 0.15;

/// A crack opens over this fraction of the time that the cracks take to cross the pane.
const CRACK_OPENING_FRACTION: f64 = 0.15;

/// Relative to the pane's position at the impact.
struct Keyframe {
    time: f64,
    position: DVec3,
    rotation: DQuat,
}

/// One cell of the fracture. Until it comes free, it moves with the `whole` pane.
pub fn shard_at(impact: &Impact, index: usize, whole: &Pane, steps: &StepPair<ShardPoses>, time: f64) -> Shard {
    let cell = &impact.fracture.cells[index];
    let release_time = impact.release_time(cell);
    let attached = Shard {
        position: whole.position + whole.rotation * cell.centroid.extend(0.0),
        rotation: whole.rotation,
        cracked: crack_opening(impact, release_time, time),
        loose: 0.0,
    };
    let end = match steps.after[index] {
        Some(pose) if time >= release_time => pose,
        _ => return attached,
    };
    let start = match steps.before[index] {
        Some(pose) => Keyframe {
            time: steps.before_time,
            position: pose.position.as_dvec3(),
            rotation: pose.rotation.as_dquat(),
        },
        // It came free between the two steps.
        None => Keyframe {
            time: release_time,
            position: impact.attached_position(cell, release_time),
            rotation: impact.rotation,
        },
    };
    let duration = (steps.after_time - start.time).max(1e-12);
    let fraction = ((time - start.time) / duration).clamp(0.0, 1.0);
    let position = impact.position + start.position.lerp(end.position.as_dvec3(), fraction);
    let rotation = start.rotation.lerp(end.rotation.as_dquat(), fraction);
    let tilt = (rotation * DVec3::Z).distance(whole.rotation * DVec3::Z);
    let loose = (position.distance(attached.position) / LOOSE_DISTANCE + tilt / LOOSE_ANGLE).min(1.0) as f32;
    Shard {
        position,
        rotation,
        loose,
        ..attached
    }
}

/// From 0 to 1. A cell's cracks are fully open as it comes free, except that none starts to open before the impact.
fn crack_opening(impact: &Impact, release_time: f64, time: f64) -> f32 {
    let duration = (CRACK_OPENING_FRACTION * impact.crack_time).max(1e-9);
    let opening = ((time - release_time) / duration + 1.0).clamp(0.0, 1.0);
    opening.min((time - impact.time) / duration) as f32
}
