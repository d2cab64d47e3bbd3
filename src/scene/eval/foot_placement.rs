//! Foot IK: fits a pose that was animated on level ground to the ground that is there.
//!
//! All is in the model's space, where level ground is at y = 0. The constants are in leg lengths, to suit any figure.

use glam::{DAffine3, DQuat, DVec3, Vec3Swizzles};

use super::{Evaluator, ground::Ground};
use crate::{
    anim::{ik, keys::smoothstep, skeleton::Pose},
    geometry::bounds::Bounds,
    scene::graph::ik::FootPlacement,
};

/// How far from each foot the ground's triangles are gathered.
const GATHER_RADIUS: f64 = 2.0;
/// How far above and below level the ground is looked for.
const MAX_STEP_HEIGHT: f64 = 0.6;

// Places on the sole, forward from the ankle.
const HEEL: f64 = -0.03;
const MID_SOLE: f64 = 0.07;
const TOE: f64 = 0.17;

/// Where the slope is sampled along the foot: a little past each end of the sole, and in its middle.
const SLOPE_TAPS_ALONG: [f64; 3] = [-0.06, MID_SOLE, 0.2];
const SLOPE_TAP_SPACING_ALONG: f64 = 0.13;
const SLOPE_TAP_SPACING_ACROSS: f64 = 0.05;

/// A foot in the air averages the ground over this distance each way, which eases it over a step.
const SWING_FILTER_RADIUS: f64 = 0.5;
/// That radius grows from nothing as the foot lifts past the first of these, by the second.
const SWING_LIFT_START: f64 = 0.03;
const SWING_LIFT_RANGE: f64 = 0.12;

/// Thirteen taps this far apart span about one step, which keeps the hips from jolting at a stair's edge.
const HIP_TAP_SPACING: f64 = 0.06;

/// A foot stops tilting with the slope as it lifts from half of this to one and a half.
const TILT_FADE_LIFT: f64 = 0.15;

/// How strongly a knee is steered forward. It matters only where the leg is nearly straight.
const KNEE_BIAS: f64 = 0.3;

impl FootPlacement {
    /// Raises each foot by the ground under it, and the hips as far as the lower foot allows.
    pub(super) fn solve(
        &self,
        pose: &mut Pose<'_>,
        rest_pose: &[DAffine3],
        world_from_model: &DAffine3,
        evaluator: &Evaluator<'_>,
    ) {
        let legs = self.humanoid.legs;
        let feet = legs.map(|leg| Foot::new(pose, rest_pose, leg));
        let region = feet[0].region().union(feet[1].region()).transformed(world_from_model);
        let ground = ModelGround {
            ground: Ground::gather(evaluator, &self.ground, region),
            world_from_model: *world_from_model,
            model_from_world: world_from_model.inverse(),
        };
        let goals = feet.each_ref().map(|foot| foot.goal(&ground));

        let hips = self.humanoid.hips();
        let hip_rise = goals[0].hip_rise.min(goals[1].hip_rise);
        pose.move_to(hips, pose.position(hips) + DVec3::Y * hip_rise);
        for (side, leg) in legs.into_iter().enumerate() {
            let [thigh, _, ankle] = leg;
            let animated = &feet[side].model_from_ankle;
            let target = animated.translation + DVec3::Y * goals[side].rise;
            let bend = pose.turned_since(thigh, &rest_pose[thigh]) * DVec3::Z * KNEE_BIAS;
            ik::reach(pose, leg, target, bend);
            pose.orient(ankle, animated, goals[side].tilt);
        }
    }
}

/// The ground as seen from the model's space.
struct ModelGround {
    ground: Ground,
    world_from_model: DAffine3,
    model_from_world: DAffine3,
}

impl ModelGround {
    fn height_near(&self, point: DVec3, reach: f64) -> Option<f64> {
        let in_world = self.world_from_model.transform_point3(point);
        let reach_in_world = reach * self.world_from_model.y_axis.length();
        let height = self.ground.height_near(in_world, reach_in_world)?;
        Some(self.model_from_world.transform_point3(in_world.with_y(height)).y)
    }
}

/// A foot as it was animated.
struct Foot {
    model_from_ankle: DAffine3,
    /// Level, toward the toes.
    forward: DVec3,
    leg_length: f64,
    /// Above its height at rest, in leg lengths.
    lift: f64,
}

struct FootGoal {
    /// How far the foot is raised.
    rise: f64,
    /// How far this leg lets the hips be raised.
    hip_rise: f64,
    tilt: DQuat,
}

impl Foot {
    fn new(pose: &Pose<'_>, rest_pose: &[DAffine3], leg: [usize; 3]) -> Self {
        let [thigh, _, ankle] = leg;
        let model_from_ankle = pose.matrix(ankle);
        let leg_length = rest_pose[thigh].translation.distance(rest_pose[ankle].translation);
        // The foot's sideways axis stays level as the foot pitches, where its forward axis would not.
        let sideways = pose.turned_since(ankle, &rest_pose[ankle]) * DVec3::X;
        Self {
            model_from_ankle,
            forward: sideways.cross(DVec3::Y).normalize_or(DVec3::Z),
            leg_length,
            lift: (model_from_ankle.translation.y - rest_pose[ankle].translation.y) / leg_length,
        }
    }

    /// On level ground, under the ankle.
    fn footprint(&self) -> DVec3 {
        self.model_from_ankle.translation.with_y(0.0)
    }

    fn sideways(&self) -> DVec3 {
        DVec3::Y.cross(self.forward)
    }

    /// Holds all the ground that it samples.
    fn region(&self) -> Bounds {
        Bounds::around([self.footprint()]).grown(GATHER_RADIUS * self.leg_length)
    }

    /// At so many leg lengths from the ankle. Where there is no ground, it is taken to be level.
    fn ground_height(&self, ground: &ModelGround, along: f64, across: f64) -> f64 {
        let point = self.footprint() + (self.forward * along + self.sideways() * across) * self.leg_length;
        let reach = MAX_STEP_HEIGHT * self.leg_length;
        ground.height_near(point, reach).unwrap_or(0.0)
    }

    /// The gradient of the ground's height under the sole.
    fn slope(&self, ground: &ModelGround) -> DVec3 {
        let taps_across = [-SLOPE_TAP_SPACING_ACROSS, 0.0, SLOPE_TAP_SPACING_ACROSS];
        let heights_along = SLOPE_TAPS_ALONG.map(|along| self.ground_height(ground, along, 0.0));
        let heights_across = taps_across.map(|across| self.ground_height(ground, MID_SOLE, across));
        let along = minmod_slope(heights_along, SLOPE_TAP_SPACING_ALONG * self.leg_length);
        let across = minmod_slope(heights_across, SLOPE_TAP_SPACING_ACROSS * self.leg_length);
        self.forward * along + self.sideways() * across
    }

    /// How far the foot must rise for its heel and its toe to clear the ground, once it is tilted to `slope`.
    fn rise(&self, ground: &ModelGround, slope: DVec3) -> f64 {
        let slope_along = slope.xz().dot(self.forward.xz());
        let rise_at = |along: f64| self.ground_height(ground, along, 0.0) - slope_along * along * self.leg_length;
        let radius = SWING_FILTER_RADIUS * smoothstep((self.lift - SWING_LIFT_START) / SWING_LIFT_RANGE);
        box_filter(4, |tap| {
            let shift = radius * tap / 4.0;
            rise_at(shift + HEEL).max(rise_at(shift + TOE))
        })
    }

    fn goal(&self, ground: &ModelGround) -> FootGoal {
        let slope = self.slope(ground);
        let rise = self.rise(ground, slope);
        let mean_height = box_filter(6, |tap| {
            self.ground_height(ground, MID_SOLE + tap * HIP_TAP_SPACING, 0.0)
        });
        let ground_normal = DVec3::Y - slope;
        let contact = smoothstep(1.5 - self.lift / TILT_FADE_LIFT);
        FootGoal {
            rise,
            hip_rise: mean_height.min(rise),
            tilt: DQuat::IDENTITY.slerp(ik::arc(DVec3::Y, ground_normal), contact),
        }
    }
}

/// The mean of `sample` at the whole numbers from `-radius` to `radius`.
fn box_filter(radius: i32, sample: impl Fn(f64) -> f64) -> f64 {
    let sum: f64 = (-radius..=radius).map(|tap| sample(f64::from(tap))).sum();
    sum / f64::from(2 * radius + 1)
}

/// The gentler of the two slopes between three heights, or none if they disagree. A stair's edge then has no slope.
fn minmod_slope(heights: [f64; 3], spacing: f64) -> f64 {
    let first = heights[1] - heights[0];
    let second = heights[2] - heights[1];
    if first * second > 0.0 {
        first.abs().min(second.abs()).copysign(first) / spacing
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_has_a_slope_and_a_stair_or_a_ridge_has_none() {
        assert_eq!(minmod_slope([0.0, 1.0, 3.0], 2.0), 0.5);
        assert_eq!(minmod_slope([3.0, 1.0, 0.0], 2.0), -0.5);
        assert_eq!(minmod_slope([0.0, 0.0, 1.0], 2.0), 0.0);
        assert_eq!(minmod_slope([0.0, 1.0, 0.0], 2.0), 0.0);
    }
}
