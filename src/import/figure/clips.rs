//! The figure's clips. The walk and the run stay on the spot; the vault and the jump travel, and start and end as the
//! run does, with the left foot landing.

use std::{f64::consts::TAU, sync::Arc};

use glam::{DVec3, dvec3};

use super::stance::Stance;
use crate::anim::{
    clip::{Clip, sampling_times},
    clock::{Clock, Now},
    keys::{Blend, Ease, Key, Keys, Repeat},
    skeleton::{Pose, Skeleton},
};

/// Seconds for two steps, and metres a second.
const WALK: [f64; 2] = [1.08, 1.3];
const RUN: [f64; 2] = [0.68, 4.6];

pub fn all(skeleton: &Skeleton) -> Vec<Arc<Clip>> {
    let clip = |name: &str, duration: f64, pace: f64, stance: &dyn Fn(f64) -> Stance| {
        let times = sampling_times([0.0, duration]);
        let poses: Vec<Pose<'_>> = times.iter().map(|&time| stance(time).pose(skeleton)).collect();
        Arc::new(Clip {
            pace: Some(pace),
            ..Clip::of_poses(name.into(), &times, &poses)
        })
    };
    let keyed = |name: &str, stances: Vec<(f64, Stance)>| {
        let keys = smooth(&stances);
        clip(name, stances[stances.len() - 1].0, 0.0, &|time| {
            keys.at(Now::both(time))
        })
    };
    vec![
        clip("idle", 4.0, 0.0, &|time| breathing(standing(), time / 4.0, 0.012)),
        clip("sit", 4.0, 0.0, &|time| breathing(seated(), time / 4.0, 0.0)),
        keyed("stand_up", stand_up()),
        keyed(
            "sit_down",
            stand_up()
                .into_iter()
                .rev()
                .map(|(time, stance)| (1.5 - time, stance))
                .collect(),
        ),
        keyed("look_around", look_around()),
        clip("walk", WALK[0], WALK[1], &|time| walking(time / WALK[0])),
        clip("run", RUN[0], RUN[1], &|time| running(time / RUN[0])),
        keyed("vault", vault()),
        keyed("jump", jump()),
        clip("fall", 1.5, 0.0, &|time| falling(time / 1.5)),
        keyed("land", land()),
    ]
}

fn smooth<T: Blend>(values: &[(f64, T)]) -> Keys<T> {
    Keys::new(
        values
            .iter()
            .map(|&(time, value)| Key {
                time,
                value,
                ease: Ease::Smooth,
            })
            .collect(),
        Repeat::Hold,
        Clock::Film,
    )
}

fn curve(values: &[(f64, f64)], at: f64) -> f64 {
    smooth(values).at(Now::both(at))
}

/// A cosine that peaks where `phase` is a whole number.
fn wave(phase: f64) -> f64 {
    libm::cos(TAU * phase)
}

fn standing() -> Stance {
    Stance {
        hips: dvec3(0.0, -0.008, 0.015),
        arms: [[-3.0, 0.0, 10.0, 16.0, 12.0]; 2],
        feet: [[0.025, 0.0, 0.0, 0.0], [-0.025, 0.0, 0.0, 0.0]],
        ..Stance::default()
    }
}

/// On a seat 0.45 m high, whose middle is 0.4 m behind the feet.
fn seated() -> Stance {
    let arms = [[17.0, 0.0, 38.0, 52.0, 10.0]; 2];
    Stance {
        hips: dvec3(0.0, -0.395, -0.41),
        pelvis: DVec3::X * -8.0,
        chest: DVec3::X * 6.0,
        arms,
        ..standing()
    }
}

fn breathing(mut stance: Stance, phase: f64, sway: f64) -> Stance {
    let (breath, side) = (0.5 - 0.5 * wave(phase), wave(phase - 0.25));
    stance.hips.x += sway * side;
    stance.pelvis.z += 80.0 * sway * side;
    stance.chest.x -= 1.6 * breath;
    stance.head += dvec3(-breath, 2.5 * side, 0.0);
    stance.arms.iter_mut().for_each(|arm| arm[1] += 1.2 * breath);
    stance
}

/// The trunk's three angles forward, with the hips' height and depth.
fn leaning(base: Stance, [y, z]: [f64; 2], [pelvis, chest, head]: [f64; 3], arms: [f64; 5]) -> Stance {
    let [pelvis, chest, head] = [pelvis, chest, head].map(|degrees| DVec3::X * degrees);
    Stance {
        hips: dvec3(0.0, y, z),
        pelvis,
        chest,
        head,
        arms: [arms; 2],
        ..base
    }
}

fn stand_up() -> Vec<(f64, Stance)> {
    vec![
        (0.0, seated()),
        (
            0.42,
            leaning(
                seated(),
                [-0.39, -0.37],
                [22.0, 42.0, 16.0],
                [32.0, 6.0, 38.0, 80.0, 10.0],
            ),
        ),
        (
            0.72,
            leaning(
                seated(),
                [-0.28, -0.21],
                [36.0, 48.0, 18.0],
                [40.0, 5.0, 30.0, 55.0, 10.0],
            ),
        ),
        (
            1.08,
            leaning(
                seated(),
                [-0.07, -0.05],
                [14.0, 16.0, 6.0],
                [10.0, 2.0, 14.0, 26.0, 12.0],
            ),
        ),
        (1.5, standing()),
    ]
}

fn look_around() -> Vec<(f64, Stance)> {
    let looking = |yaw: f64, pitch: f64| Stance {
        hips: standing().hips + DVec3::X * yaw / 4000.0,
        pelvis: DVec3::Y * yaw * 0.12,
        chest: DVec3::Y * yaw * 0.35,
        head: dvec3(pitch, yaw, 0.0),
        ..standing()
    };
    let turns = [
        (0.0, 0.0, 0.0),
        (0.6, 72.0, -2.0),
        (1.3, 80.0, -5.0),
        (2.1, -70.0, 2.0),
        (2.9, -82.0, -4.0),
        (3.6, 0.0, 0.0),
    ];
    turns
        .into_iter()
        .map(|(time, yaw, pitch)| (time, looking(yaw, pitch)))
        .collect()
}

/// A foot's z. It lands at `front`, passes back evenly until `off`, and then goes by way of `swing`.
fn stride([period, speed]: [f64; 2], front: f64, off: f64, swing: &[(f64, f64)], phase: f64) -> f64 {
    let planted = |phase: f64| front - speed * period * phase;
    let ends = [
        [(off - 0.05, planted(off - 0.05)), (off, planted(off))],
        [(1.0, front), (1.05, planted(0.05))],
    ];
    if phase < off {
        planted(phase)
    } else {
        curve(&[&ends[0], swing, &ends[1]].concat(), phase)
    }
}

fn walking(phase: f64) -> Stance {
    let foot = |phase: f64, x: f64| {
        let pitch = curve(
            &[
                (-0.1, -8.0),
                (0.0, -18.0),
                (0.11, 0.0),
                (0.33, 0.0),
                (0.5, 20.0),
                (0.65, 60.0),
                (0.82, 12.0),
                (0.9, -8.0),
                (1.0, -18.0),
                (1.11, 0.0),
            ],
            phase,
        );
        let lift = curve(
            &[(0.58, -0.015), (0.62, 0.0), (0.74, 0.045), (0.86, 0.035), (1.0, 0.0)],
            phase,
        )
        .max(0.0);
        [
            x,
            lift,
            stride(WALK, 0.33, 0.62, &[(0.66, -0.565), (0.81, -0.1), (0.96, 0.34)], phase),
            pitch,
        ]
    };
    let arm = |phase: f64| {
        [
            -5.0 - 17.0 * wave(phase - 0.02),
            0.0,
            10.0,
            24.0 - 12.0 * wave(phase - 0.08),
            18.0,
        ]
    };
    Stance {
        hips: dvec3(
            0.018 * wave(phase - 0.28),
            -0.027 - 0.02 * wave(2.0 * (phase - 0.03)),
            0.0,
        ),
        pelvis: dvec3(3.0, -7.0 * wave(phase), 3.0 * wave(phase - 0.16)),
        chest: dvec3(3.0, 5.0 * wave(phase), -wave(phase - 0.2)),
        head: DVec3::X * (1.0 + 0.8 * wave(2.0 * (phase - 0.1))),
        arms: [arm(phase), arm(phase + 0.5)],
        feet: [
            foot(phase.rem_euclid(1.0), -0.015),
            foot((phase + 0.5).rem_euclid(1.0), 0.015),
        ],
        ..Stance::default()
    }
}

fn running(phase: f64) -> Stance {
    let foot = |phase: f64, x: f64| {
        let pitch = curve(
            &[
                (-0.1, -8.0),
                (0.0, -4.0),
                (0.04, 0.0),
                (0.12, 0.0),
                (0.27, 55.0),
                (0.5, 115.0),
                (0.72, 50.0),
                (0.9, -8.0),
                (1.0, -4.0),
                (1.04, 0.0),
            ],
            phase,
        );
        let lift = curve(
            &[
                (0.22, -0.04),
                (0.27, 0.0),
                (0.42, 0.24),
                (0.58, 0.4),
                (0.76, 0.27),
                (0.9, 0.1),
                (1.0, 0.0),
            ],
            phase,
        );
        let swing = [(0.38, -0.72), (0.56, -0.46), (0.73, 0.02), (0.9, 0.38)];
        [x, lift.max(0.0), stride(RUN, 0.28, 0.27, &swing, phase), pitch]
    };
    let arm = |phase: f64| {
        [
            -6.0 - 42.0 * wave(phase + 0.13),
            6.0,
            20.0,
            88.0 - 16.0 * wave(phase + 0.05),
            85.0,
        ]
    };
    Stance {
        hips: dvec3(
            0.01 * wave(phase - 0.14),
            -0.065 - 0.034 * wave(2.0 * (phase - 0.12)),
            0.0,
        ),
        pelvis: dvec3(12.0, -8.0 * wave(phase + 0.15), 3.5 * wave(phase - 0.12)),
        chest: dvec3(13.0 + 1.5 * wave(2.0 * (phase - 0.15)), 13.0 * wave(phase + 0.13), 0.0),
        head: dvec3(3.0, 2.0 * wave(phase + 0.13), 0.0),
        arms: [arm(phase), arm(phase + 0.5)],
        feet: [
            foot(phase.rem_euclid(1.0), -0.035),
            foot((phase + 0.5).rem_euclid(1.0), 0.035),
        ],
        ..Stance::default()
    }
}

/// The run's push off the left foot, then `flight`, then the run on from the right foot landing at `[time, z]`.
fn between_strides(flight: &[(f64, Stance)], [time, z]: [f64; 2]) -> Vec<(f64, Stance)> {
    let run = |since: f64, step: u32| {
        let elapsed = f64::from(step) / 48.0 * RUN[0];
        (elapsed, running(since + f64::from(step) / 48.0).ahead(elapsed * RUN[1]))
    };
    let landing = (0..=24)
        .map(|step| run(0.5, step))
        .map(|(elapsed, stance)| (time + elapsed, stance.ahead(z)));
    (0..=12)
        .map(|step| run(0.0, step))
        .chain(flight.iter().copied())
        .chain(landing)
        .collect()
}

/// Over a desk 0.75 m high, which lies from 1.5 to 2.2 m ahead.
fn vault() -> Vec<(f64, Stance)> {
    let over = |hips: [f64; 3], [pitch, roll]: [f64; 2], feet: [[f64; 4]; 2], propped: f64| Stance {
        hips: hips.into(),
        pelvis: dvec3(pitch - 22.0, 0.3 * roll, -roll * 1.15),
        chest: dvec3(pitch, 0.0, -roll),
        head: dvec3(pitch * 0.3, 0.0, -roll * 0.4),
        arms: [
            [35.0, 15.0, 0.0, 25.0, 0.0],
            [10.0, 15.0 + 0.6 * roll, 10.0, 55.0, 30.0],
        ],
        feet,
        prop: dvec3(0.3, 0.785, 1.72),
        propped,
    };
    let flight = [
        (
            0.3,
            over(
                [-0.02, 0.18, 1.17],
                [40.0, 28.0],
                [[-0.2, 0.68, 0.6, 85.0], [-0.24, 0.84, 1.3, 25.0]],
                0.6,
            ),
        ),
        (
            0.4,
            over(
                [-0.06, 0.18, 1.53],
                [28.0, 44.0],
                [[-0.5, 0.84, 1.4, 55.0], [-0.44, 0.95, 2.05, 0.0]],
                1.0,
            ),
        ),
        (
            0.5,
            over(
                [-0.07, 0.16, 1.87],
                [10.0, 46.0],
                [[-0.5, 0.85, 2.12, 25.0], [-0.36, 0.85, 2.58, -10.0]],
                1.0,
            ),
        ),
        (
            0.62,
            over(
                [-0.04, 0.11, 2.3],
                [4.0, 24.0],
                [[-0.28, 0.72, 2.42, 45.0], [-0.1, 0.42, 2.88, 0.0]],
                0.2,
            ),
        ),
    ];
    between_strides(&flight, [0.78, 2.9])
}

/// A leap of 3 m, in which the hips fall freely.
fn jump() -> Vec<(f64, Stance)> {
    let (off, flight) = (0.25 * RUN[0], 0.62);
    let airborne = |share: f64, lean: f64, feet: [[f64; 3]; 2], swings: [f64; 2]| {
        let rise = 9.81 / 2.0 * flight * flight * share * (1.0 - share) - 0.06;
        let stance = Stance {
            arms: swings.map(|swing| [swing, 24.0, 10.0, 55.0, 30.0]),
            feet: feet.map(|[lift, z, pitch]| [0.0, rise + lift, z, pitch]),
            ..leaning(standing(), [rise, 0.0], [lean, lean, 0.0], [0.0; 5])
        };
        let time = off + flight * share;
        (time, stance.ahead(time * RUN[1]))
    };
    let flight_stances = [
        airborne(0.2, 10.0, [[0.14, -0.66, 80.0], [0.42, 0.2, 25.0]], [70.0, -50.0]),
        airborne(0.5, 8.0, [[0.4, -0.62, 110.0], [0.42, 0.45, 0.0]], [95.0, -55.0]),
        airborne(0.78, 12.0, [[0.44, -0.42, 105.0], [0.17, 0.48, -10.0]], [55.0, -35.0]),
    ];
    between_strides(&flight_stances, [off + flight, (off + flight) * RUN[1]])
}

fn falling(phase: f64) -> Stance {
    let foot = |phase: f64, x: f64| {
        [
            x,
            0.24 + 0.14 * wave(phase - 0.75),
            -0.1 + 0.27 * wave(phase),
            45.0 - 25.0 * wave(phase),
        ]
    };
    let arm = |phase: f64| {
        [
            25.0 - 32.0 * wave(phase),
            78.0 + 20.0 * wave(phase - 0.25),
            -25.0,
            42.0 + 14.0 * wave(phase - 0.1),
            5.0,
        ]
    };
    Stance {
        pelvis: dvec3(16.0, -6.0 * wave(phase), 3.0 * wave(phase - 0.2)),
        chest: dvec3(12.0, 8.0 * wave(phase), 0.0),
        head: DVec3::X * 20.0,
        arms: [arm(phase), arm(phase + 0.5)],
        feet: [foot(phase, 0.06), foot(phase + 0.5, -0.06)],
        ..Stance::default()
    }
}

/// The toes touch at its start.
fn land() -> Vec<(f64, Stance)> {
    let on_toes = |pitch: f64| Stance {
        feet: standing().feet.map(|[x, lift, z, _]| [x, lift, z, pitch]),
        ..standing()
    };
    vec![
        (
            0.0,
            leaning(
                on_toes(28.0),
                [0.0, -0.02],
                [10.0, 12.0, 15.0],
                [25.0, 65.0, -10.0, 40.0, 5.0],
            ),
        ),
        (
            0.07,
            leaning(
                on_toes(4.0),
                [-0.27, -0.1],
                [24.0, 30.0, 20.0],
                [35.0, 45.0, 0.0, 40.0, 5.0],
            ),
        ),
        (
            0.22,
            leaning(
                on_toes(16.0),
                [-0.53, -0.16],
                [38.0, 62.0, 38.0],
                [62.0, 20.0, 10.0, 22.0, 5.0],
            ),
        ),
        (
            0.45,
            leaning(
                on_toes(14.0),
                [-0.49, -0.16],
                [36.0, 54.0, 10.0],
                [52.0, 16.0, 10.0, 30.0, 15.0],
            ),
        ),
        (
            0.85,
            leaning(
                on_toes(0.0),
                [-0.13, -0.07],
                [17.0, 20.0, 0.0],
                [10.0, 6.0, 12.0, 34.0, 20.0],
            ),
        ),
        (1.3, standing()),
    ]
}
