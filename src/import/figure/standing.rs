//! Standing, sitting, and the moves that the figure makes without a step.

use glam::{DVec3, dvec3};

use super::{
    keyframes::{key, wave},
    stance::{Stance, arm, foot},
};
use crate::anim::keys::Key;

const STAND_UP_DURATION: f64 = 1.5;

pub fn standing() -> Stance {
    Stance {
        hips: dvec3(0.0, -0.008, 0.015),
        arms: [arm(-3.0, 0.0, 10.0, 16.0, 12.0); 2],
        feet: [foot(0.025, 0.0, 0.0, 0.0), foot(-0.025, 0.0, 0.0, 0.0)],
        ..Stance::default()
    }
}

/// On a seat 0.45 m high, whose middle is 0.4 m behind the feet.
fn seated() -> Stance {
    standing()
        .with_hips(-0.395, -0.41)
        .with_lean(-8.0, 6.0, 0.0)
        .with_arms(arm(17.0, 0.0, 38.0, 52.0, 10.0))
}

pub fn idle(phase: f64) -> Stance {
    breathing(standing(), phase, 0.012)
}

pub fn sit(phase: f64) -> Stance {
    breathing(seated(), phase, 0.0)
}

/// One breath, during which the hips shift by `sway` to each side.
fn breathing(mut stance: Stance, phase: f64, sway: f64) -> Stance {
    let breath = 0.5 - 0.5 * wave(phase);
    let side = wave(phase - 0.25);
    stance.hips.x += sway * side;
    stance.pelvis.z += 80.0 * sway * side;
    stance.chest.x -= 1.6 * breath;
    stance.head += dvec3(-breath, 2.5 * side, 0.0);
    for arm in &mut stance.arms {
        arm.lift += 1.2 * breath;
    }
    stance
}

pub fn stand_up() -> Vec<Key<Stance>> {
    let leaning_forward = seated()
        .with_hips(-0.39, -0.37)
        .with_lean(22.0, 42.0, 16.0)
        .with_arms(arm(32.0, 6.0, 38.0, 80.0, 10.0));
    let off_the_seat = seated()
        .with_hips(-0.28, -0.21)
        .with_lean(36.0, 48.0, 18.0)
        .with_arms(arm(40.0, 5.0, 30.0, 55.0, 10.0));
    let nearly_upright = seated()
        .with_hips(-0.07, -0.05)
        .with_lean(14.0, 16.0, 6.0)
        .with_arms(arm(10.0, 2.0, 14.0, 26.0, 12.0));
    vec![
        key(0.0, seated()),
        key(0.42, leaning_forward),
        key(0.72, off_the_seat),
        key(1.08, nearly_upright),
        key(STAND_UP_DURATION, standing()),
    ]
}

pub fn sit_down() -> Vec<Key<Stance>> {
    let reversed = stand_up().into_iter().rev();
    reversed
        .map(|each| key(STAND_UP_DURATION - each.time, each.value))
        .collect()
}

pub fn look_around() -> Vec<Key<Stance>> {
    // The body follows the head by less and less, and the hips shift 2 cm at most.
    let looking = |yaw: f64, pitch: f64| Stance {
        hips: standing().hips + DVec3::X * yaw / 4000.0,
        pelvis: DVec3::Y * yaw * 0.12,
        chest: DVec3::Y * yaw * 0.35,
        head: dvec3(pitch, yaw, 0.0),
        ..standing()
    };
    vec![
        key(0.0, looking(0.0, 0.0)),
        key(0.6, looking(72.0, -2.0)),
        key(1.3, looking(80.0, -5.0)),
        key(2.1, looking(-70.0, 2.0)),
        key(2.9, looking(-82.0, -4.0)),
        key(3.6, looking(0.0, 0.0)),
    ]
}
