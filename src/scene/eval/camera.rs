//! Where a camera's rig puts it.

use glam::{DAffine3, DQuat, DVec3};

use super::Evaluator;
use crate::{
    anim::{
        clock::Now,
        noise,
        transform::{direction_from_degrees, looking_along, looking_along_in, rotation_from_degrees, rotation_of},
    },
    scene::graph::camera::Camera,
};

/// How many intervals a lag is sampled in.
const LAG_STEPS: f64 = 64.0;

/// Seconds. A shorter lag counts as none.
const MIN_LAG: f64 = 1e-6;

/// Where an orbiting camera is, from its target.
#[derive(Clone, Copy)]
struct Orbit {
    direction: DVec3,
    radius: f64,
}

impl Camera {
    /// `world_from_camera`, which has no scale.
    pub(super) fn world_transform(
        &self,
        entity: usize,
        world_from_parent: &DAffine3,
        evaluator: &mut Evaluator<'_>,
    ) -> DAffine3 {
        let table = &self.table;
        let now = evaluator.now;
        let world_from_node = self.node.map(|node| evaluator.world_from(node.anchor));
        let aim = self.aim(evaluator);
        let level_at_aim = aim.and_then(|aim| evaluator.level_at(aim));
        let orbit = self.orbit(world_from_parent, level_at_aim, now);
        let parent_from_rider = self.parent_from_rider(now);

        let rig_position = if let Some(world_from_node) = world_from_node {
            world_from_node.translation
        } else if let (Some(aim), Some(orbit)) = (aim, orbit) {
            aim + orbit.direction * orbit.radius
        } else {
            let in_parent = parent_from_rider.transform_point3(table.position.at(now));
            evaluator.world_position(entity, world_from_parent, in_parent)
        };
        let position = self.clear_of_ground(entity, rig_position, evaluator);

        let graph = evaluator.graph;
        let level = if graph.entities[entity].geo.is_some() {
            Some(rotation_of(world_from_parent))
        } else if orbit.is_some() {
            level_at_aim
        } else {
            evaluator.level_at(position).filter(|_| graph.is_geographic(entity))
        };
        let looking_along =
            |forward: DVec3| level.map_or(looking_along(forward), |level| looking_along_in(level, forward));
        let mut rotation = if let Some(world_from_node) = world_from_node {
            rotation_of(&world_from_node)
        } else if let Some(orbit) = orbit
            && position == rig_position
        {
            // An orbit of no radius still has a direction.
            looking_along(-orbit.direction)
        } else if let Some(aim) = aim {
            looking_along(aim - position)
        } else {
            rotation_of(&(*world_from_parent * parent_from_rider)) * rotation_from_degrees(table.rotation.at(now))
        };
        rotation *= DQuat::from_rotation_x(table.tilt.at(now).to_radians());
        rotation *= DQuat::from_rotation_z(table.roll.at(now).to_radians());
        if let Some(shake) = self.shake(now) {
            rotation *= shake;
        }
        DAffine3::from_rotation_translation(rotation, position)
    }

    /// Its place on the path that it follows, if there is one.
    pub fn parent_from_rider(&self, now: Now) -> DAffine3 {
        match &self.follow {
            Some(follow) => follow.parent_from_rider(now, -1.0),
            None => DAffine3::IDENTITY,
        }
    }

    /// What it looks at: the target's mean position over the lag, plus the offset.
    pub fn aim(&self, evaluator: &mut Evaluator<'_>) -> Option<DVec3> {
        let target = self.look_at.as_ref()?;
        let lag = self.table.lag.at(evaluator.now);
        if lag < MIN_LAG {
            let position = evaluator.target_position(target);
            return Some(self.offset_from(position, evaluator));
        }
        // The target is sampled at fixed multiples of `step`, and interpolated linearly between them.
        // Sample times that slid along with the frame would turn a jump of the target into a judder.
        let step = lag / LAG_STEPS;
        let end = evaluator.now.film.instant / step;
        let start = end - LAG_STEPS;
        let mut sum = DVec3::ZERO;
        for sample in start.floor() as i64..=end.ceil() as i64 {
            let sample = sample as f64;
            let weight = tent_integral(end - sample) - tent_integral(start - sample);
            sum += evaluator.at_film_time(sample * step).target_position(target) * weight;
        }
        Some(self.offset_from(sum / LAG_STEPS, evaluator))
    }

    pub(super) fn offset_from(&self, target: DVec3, evaluator: &Evaluator<'_>) -> DVec3 {
        let offset = self.table.look_offset.at(evaluator.now);
        target + evaluator.level_at(target).map_or(offset, |level| level * offset)
    }

    /// `level` is the local axes at its target, on a planet.
    fn orbit(&self, world_from_parent: &DAffine3, level: Option<DQuat>, now: Now) -> Option<Orbit> {
        let table = self.table.orbit.as_ref()?;
        let in_parent = direction_from_degrees(table.azimuth.at(now), table.elevation.at(now));
        let turn = level
            .filter(|_| self.table.parent.is_none())
            .unwrap_or_else(|| rotation_of(world_from_parent));
        let in_proportion = self.orbit_radius.as_ref().filter(|_| level.is_some());
        Some(Orbit {
            direction: turn * in_parent,
            radius: in_proportion.map_or(table.radius.at(now), |radius| radius.at(now)),
        })
    }

    /// Raises `position` to the camera's `clearance`. The camera eases onto that height, and does not hit it.
    fn clear_of_ground(&self, entity: usize, position: DVec3, evaluator: &Evaluator<'_>) -> DVec3 {
        let keyed = self.table.clearance.as_ref().map(|keys| keys.at(evaluator.now));
        let Some(clearance) = keyed.or_else(|| evaluator.graph.default_clearance(entity)) else {
            return position;
        };
        let easing_height = (clearance / 2.0).max(1e-9);
        if let Some(globe) = evaluator.graph.globe() {
            let Some(height) = evaluator.height_above_ground(position) else {
                return position;
            };
            return position + globe.up(position) * (smooth_max(height, clearance, easing_height) - height);
        }
        let floor = evaluator.ground_at(position) + clearance;
        position.with_y(smooth_max(position.y, floor, easing_height))
    }

    fn shake(&self, now: Now) -> Option<DQuat> {
        let table = self.table.shake.as_ref()?;
        let phase = self.shake_phase.as_ref()?.until(now.film.instant);
        let about_axis = |axis: u64| noise::smooth(u64::from(table.seed) * 3 + axis, phase);
        let angles = DVec3::new(about_axis(0), about_axis(1), about_axis(2));
        Some(rotation_from_degrees(angles * table.amplitude.at(now)))
    }
}

/// The area under the tent filter `max(1 - |t|, 0)`, for `t` up to `x`.
fn tent_integral(x: f64) -> f64 {
    0.5 + x.clamp(-1.0, 1.0) * (1.0 - x.abs().min(1.0) / 2.0)
}

/// The greater of two numbers, with the corner rounded by a parabola where they are within `width` of each other.
fn smooth_max(a: f64, b: f64, width: f64) -> f64 {
    let overlap = (width - (a - b).abs()).max(0.0);
    a.max(b) + overlap * overlap / (4.0 * width)
}
