//! The walk and the run. Both stay on the spot. A phase from 0 to 1 is two steps, from the left foot's landing.

use glam::{DVec3, dvec3};

use super::{
    keyframes::{Curve, key, wave},
    stance::{Arm, Foot, Stance},
};
use crate::anim::keys::Key;

#[derive(Clone, Copy)]
pub struct Gait {
    /// Seconds for two steps.
    pub period: f64,
    /// Metres a second.
    pub speed: f64,
}

pub const WALK: Gait = Gait {
    period: 1.08,
    speed: 1.3,
};
pub const RUN: Gait = Gait {
    period: 0.68,
    speed: 4.6,
};

/// A foot's path forward and back.
struct Stride<'a> {
    gait: Gait,
    landing_z: f64,
    toe_off_phase: f64,
    /// Its z while it is in the air.
    swing: &'a [Key<f64>],
}

impl Stride<'_> {
    /// A key this far into the planted stretch, at each end, makes the swing leave and join it at the ground's speed.
    const TANGENT_PHASE: f64 = 0.05;

    fn z_at(&self, phase: f64) -> f64 {
        let planted = |phase: f64| self.landing_z - self.gait.speed * self.gait.period * phase;
        if phase < self.toe_off_phase {
            return planted(phase);
        }
        let before_toe_off = self.toe_off_phase - Self::TANGENT_PHASE;
        let mut keys = vec![
            key(before_toe_off, planted(before_toe_off)),
            key(self.toe_off_phase, planted(self.toe_off_phase)),
        ];
        keys.extend_from_slice(self.swing);
        keys.push(key(1.0, self.landing_z));
        keys.push(key(1.0 + Self::TANGENT_PHASE, planted(Self::TANGENT_PHASE)));
        Curve::new(keys).at(phase)
    }
}

pub fn walk(phase: f64) -> Stance {
    let sway = 0.018 * wave(phase - 0.28);
    let bob = -0.027 - 0.02 * wave(2.0 * (phase - 0.03));
    Stance {
        hips: dvec3(sway, bob, 0.0),
        pelvis: dvec3(3.0, -7.0 * wave(phase), 3.0 * wave(phase - 0.16)),
        chest: dvec3(3.0, 5.0 * wave(phase), -wave(phase - 0.2)),
        head: DVec3::X * (1.0 + 0.8 * wave(2.0 * (phase - 0.1))),
        arms: [walking_arm(phase), walking_arm(phase + 0.5)],
        feet: [walking_foot(phase, -0.015), walking_foot(phase + 0.5, 0.015)],
        ..Stance::default()
    }
}

fn walking_arm(phase: f64) -> Arm {
    Arm {
        swing: -5.0 - 17.0 * wave(phase - 0.02),
        lift: 0.0,
        twist: 10.0,
        elbow_bend: 24.0 - 12.0 * wave(phase - 0.08),
        finger_curl: 18.0,
    }
}

fn walking_foot(phase: f64, x: f64) -> Foot {
    #[rustfmt::skip]
    let pitch = Curve::new([
        key(-0.1, -8.0), key(0.0, -18.0), key(0.11, 0.0), key(0.33, 0.0), key(0.5, 20.0),
        key(0.65, 60.0), key(0.82, 12.0), key(0.9, -8.0), key(1.0, -18.0), key(1.11, 0.0),
    ]);
    #[rustfmt::skip]
    let lift = Curve::new([key(0.58, -0.015), key(0.62, 0.0), key(0.74, 0.045), key(0.86, 0.035), key(1.0, 0.0)]);
    let stride = Stride {
        gait: WALK,
        landing_z: 0.33,
        toe_off_phase: 0.62,
        swing: &[key(0.66, -0.565), key(0.81, -0.1), key(0.96, 0.34)],
    };
    stepping_foot(phase, x, &lift, &stride, &pitch)
}

/// The hips sink onto each planted foot and tip toward the free one. The chest, and then the head, follow late.
pub fn run(phase: f64) -> Stance {
    let sway = 0.016 * wave(phase - 0.14);
    let bob = -0.072 - 0.044 * wave(2.0 * (phase - 0.12));
    let chest_pitch = 15.0 + 3.0 * wave(2.0 * (phase - 0.17));
    let head_pitch = 3.0 + 2.0 * wave(2.0 * (phase - 0.23));
    Stance {
        hips: dvec3(sway, bob, 0.0),
        pelvis: dvec3(13.0, -9.0 * wave(phase + 0.15), 5.0 * wave(phase - 0.12)),
        chest: dvec3(chest_pitch, 15.0 * wave(phase + 0.13), -2.5 * wave(phase - 0.16)),
        head: dvec3(head_pitch, 2.0 * wave(phase + 0.13), 0.0),
        arms: [running_arm(phase), running_arm(phase + 0.5)],
        feet: [running_foot(phase, -0.035), running_foot(phase + 0.5, 0.035)],
        ..Stance::default()
    }
}

fn running_arm(phase: f64) -> Arm {
    Arm {
        swing: -6.0 - 42.0 * wave(phase + 0.13),
        lift: 8.0 + 4.0 * wave(phase + 0.1),
        twist: 20.0,
        elbow_bend: 86.0 - 20.0 * wave(phase + 0.05) - 5.0 * wave(2.0 * (phase - 0.2)),
        finger_curl: 85.0,
    }
}

fn running_foot(phase: f64, x: f64) -> Foot {
    #[rustfmt::skip]
    let pitch = Curve::new([
        key(-0.1, -8.0), key(0.0, -4.0), key(0.04, 0.0), key(0.12, 0.0), key(0.27, 55.0),
        key(0.5, 115.0), key(0.72, 50.0), key(0.9, -8.0), key(1.0, -4.0), key(1.04, 0.0),
    ]);
    #[rustfmt::skip]
    let lift = Curve::new([
        key(0.22, -0.04), key(0.27, 0.0), key(0.42, 0.24), key(0.58, 0.4),
        key(0.76, 0.27), key(0.9, 0.1), key(1.0, 0.0),
    ]);
    let stride = Stride {
        gait: RUN,
        landing_z: 0.28,
        toe_off_phase: 0.27,
        swing: &[key(0.38, -0.72), key(0.56, -0.46), key(0.73, 0.02), key(0.9, 0.38)],
    };
    stepping_foot(phase, x, &lift, &stride, &pitch)
}

/// `pitch` has keys beyond both ends, so that it loops smoothly. `lift` starts below the ground, so that the foot
/// leaves it briskly.
fn stepping_foot(phase: f64, x: f64, lift: &Curve<f64>, stride: &Stride<'_>, pitch: &Curve<f64>) -> Foot {
    let phase = phase.rem_euclid(1.0);
    Foot {
        x,
        lift: lift.at(phase).max(0.0),
        z: stride.z_at(phase),
        pitch: pitch.at(phase),
    }
}
