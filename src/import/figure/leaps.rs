//! The clips that leave the ground. The vault and the jump travel, and start and end as the run does, with the left
//! foot landing.

use glam::{DVec3, dvec3};

use super::{
    gaits::{self, RUN},
    keyframes::{Curve, key, wave},
    stance::{Arm, Foot, Stance, arm, foot},
    standing::standing,
};
use crate::anim::keys::Key;

const GRAVITY: f64 = 9.81;

/// How finely a leap copies the run's cycle before and after it.
const KEYS_PER_RUN_CYCLE: u32 = 48;

/// Where and when the right foot comes down.
struct Landing {
    time: f64,
    z: f64,
}

/// Bends the knees and folds the trunk under a load, of which 1 is a leap's landing.
fn loaded(mut stance: Stance, load: f64) -> Stance {
    stance.hips.y -= 0.13 * load;
    stance.pelvis.x += 8.0 * load;
    stance.chest.x += 19.0 * load;
    stance.head.x += 9.0 * load;
    for arm in &mut stance.arms {
        arm.lift += 14.0 * load;
        arm.elbow_bend -= 18.0 * load;
    }
    stance
}

/// A quarter of the run's cycle to push off the left foot, then `flight`, then the run's second half.
fn within_run(flight: impl IntoIterator<Item = Key<Stance>>, landing: Landing) -> Vec<Key<Stance>> {
    // Each is by cycles, and is 0 where the clip joins the run or the flight.
    let push_off_load = Curve::new([key(0.0, 0.0), key(0.1, 0.45), key(0.25, 0.0)]);
    let landing_load = Curve::new([
        key(-0.1, -0.8),
        key(0.0, 0.0),
        key(0.14, 1.0),
        key(0.48, 0.0),
        key(0.5, 0.0),
    ]);
    let run_key = |first_phase: f64, index: u32, load: &Curve<f64>| {
        let cycles = f64::from(index) / f64::from(KEYS_PER_RUN_CYCLE);
        let elapsed = cycles * RUN.period;
        let stance = loaded(gaits::run(first_phase + cycles), load.at(cycles));
        key(elapsed, stance.moved_forward(elapsed * RUN.speed))
    };
    let push_off = (0..=KEYS_PER_RUN_CYCLE / 4).map(|index| run_key(0.0, index, &push_off_load));
    let mut keys: Vec<_> = push_off.chain(flight).collect();
    for index in 0..=KEYS_PER_RUN_CYCLE / 2 {
        let running = run_key(0.5, index, &landing_load);
        keys.push(key(landing.time + running.time, running.value.moved_forward(landing.z)));
    }
    keys
}

/// One keyframe of the vault.
struct VaultKey {
    time: f64,
    hips: DVec3,
    /// Of the chest: forward, and toward the planted hand.
    pitch: f64,
    roll: f64,
    feet: [Foot; 2],
    hand_weight: f64,
}

/// Over a desk 0.75 m high, which lies from 1.5 to 2.2 m ahead.
pub fn vault() -> Vec<Key<Stance>> {
    let flight = [
        VaultKey {
            time: 0.3,
            hips: dvec3(-0.02, 0.18, 1.17),
            pitch: 40.0,
            roll: 28.0,
            feet: [foot(-0.2, 0.68, 0.6, 85.0), foot(-0.24, 0.84, 1.3, 25.0)],
            hand_weight: 0.6,
        },
        VaultKey {
            time: 0.4,
            hips: dvec3(-0.06, 0.18, 1.53),
            pitch: 28.0,
            roll: 44.0,
            feet: [foot(-0.5, 0.84, 1.4, 55.0), foot(-0.44, 0.95, 2.05, 0.0)],
            hand_weight: 1.0,
        },
        VaultKey {
            time: 0.5,
            hips: dvec3(-0.07, 0.16, 1.87),
            pitch: 10.0,
            roll: 46.0,
            feet: [foot(-0.5, 0.85, 2.12, 25.0), foot(-0.36, 0.85, 2.58, -10.0)],
            hand_weight: 1.0,
        },
        VaultKey {
            time: 0.62,
            hips: dvec3(-0.04, 0.11, 2.3),
            pitch: 4.0,
            roll: 24.0,
            feet: [foot(-0.28, 0.72, 2.42, 45.0), foot(-0.1, 0.42, 2.88, 0.0)],
            hand_weight: 0.2,
        },
    ];
    within_run(flight.map(VaultKey::into_key), Landing { time: 0.78, z: 2.9 })
}

impl VaultKey {
    fn into_key(self) -> Key<Stance> {
        let Self { pitch, roll, .. } = self;
        let stance = Stance {
            hips: self.hips,
            pelvis: dvec3(pitch - 22.0, 0.3 * roll, -roll * 1.15),
            chest: dvec3(pitch, 0.0, -roll),
            head: dvec3(pitch * 0.3, 0.0, -roll * 0.4),
            arms: [
                arm(35.0, 15.0, 0.0, 25.0, 0.0),
                arm(10.0, 15.0 + 0.6 * roll, 10.0, 55.0, 30.0),
            ],
            feet: self.feet,
            hand_target: dvec3(0.3, 0.785, 1.72),
            hand_weight: self.hand_weight,
        };
        key(self.time, stance)
    }
}

const JUMP_TAKEOFF_TIME: f64 = 0.25 * RUN.period;
const JUMP_FLIGHT_TIME: f64 = 0.62;

/// One keyframe of the jump.
struct JumpKey {
    /// Through the flight, from 0 to 1.
    progress: f64,
    lean: f64,
    /// They rise with the hips.
    feet: [Foot; 2],
    arm_swings: [f64; 2],
}

/// A leap of 3 m, in which the hips fall freely.
pub fn jump() -> Vec<Key<Stance>> {
    let flight = [
        JumpKey {
            progress: 0.2,
            lean: 10.0,
            feet: [foot(0.0, 0.14, -0.66, 80.0), foot(0.0, 0.42, 0.2, 25.0)],
            arm_swings: [70.0, -50.0],
        },
        JumpKey {
            progress: 0.5,
            lean: 8.0,
            feet: [foot(0.0, 0.4, -0.62, 110.0), foot(0.0, 0.42, 0.45, 0.0)],
            arm_swings: [95.0, -55.0],
        },
        JumpKey {
            progress: 0.78,
            lean: 12.0,
            feet: [foot(0.0, 0.44, -0.42, 105.0), foot(0.0, 0.17, 0.48, -10.0)],
            arm_swings: [55.0, -35.0],
        },
    ];
    let time = JUMP_TAKEOFF_TIME + JUMP_FLIGHT_TIME;
    within_run(
        flight.map(JumpKey::into_key),
        Landing {
            time,
            z: time * RUN.speed,
        },
    )
}

impl JumpKey {
    /// Running carries the hips this far below where they rest.
    const CROUCH: f64 = 0.06;

    fn into_key(self) -> Key<Stance> {
        let progress = self.progress;
        let parabola = GRAVITY / 2.0 * JUMP_FLIGHT_TIME * JUMP_FLIGHT_TIME * progress * (1.0 - progress);
        let rise = parabola - Self::CROUCH;
        let mut stance = standing().with_hips(rise, 0.0).with_lean(self.lean, self.lean, 0.0);
        stance.arms = self.arm_swings.map(|swing| arm(swing, 24.0, 10.0, 55.0, 30.0));
        stance.feet = self.feet;
        for foot in &mut stance.feet {
            foot.lift += rise;
        }
        let time = JUMP_TAKEOFF_TIME + JUMP_FLIGHT_TIME * progress;
        key(time, stance.moved_forward(time * RUN.speed))
    }
}

/// The legs pedal and the arms circle.
pub fn fall(phase: f64) -> Stance {
    let foot = |phase: f64, x: f64| Foot {
        x,
        lift: 0.24 + 0.14 * wave(phase - 0.75),
        z: -0.1 + 0.27 * wave(phase),
        pitch: 45.0 - 25.0 * wave(phase),
    };
    let arm = |phase: f64| Arm {
        swing: 25.0 - 32.0 * wave(phase),
        lift: 78.0 + 20.0 * wave(phase - 0.25),
        twist: -25.0,
        elbow_bend: 42.0 + 14.0 * wave(phase - 0.1),
        finger_curl: 5.0,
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
pub fn land() -> Vec<Key<Stance>> {
    let on_toes = |pitch: f64| Stance {
        feet: standing().feet.map(|foot| Foot { pitch, ..foot }),
        ..standing()
    };
    let touching = on_toes(28.0)
        .with_hips(0.0, -0.02)
        .with_lean(10.0, 12.0, 15.0)
        .with_arms(arm(25.0, 65.0, -10.0, 40.0, 5.0));
    let absorbing = on_toes(4.0)
        .with_hips(-0.27, -0.1)
        .with_lean(24.0, 30.0, 20.0)
        .with_arms(arm(35.0, 45.0, 0.0, 40.0, 5.0));
    // The left hand goes to the ground and takes some of the weight, while the right arm swings back to balance.
    let braced = |stance: Stance, right_swing: f64| Stance {
        chest: stance.chest + dvec3(0.0, -14.0, -10.0),
        arms: [stance.arms[0], arm(right_swing, 42.0, 0.0, 30.0, 20.0)],
        hand_target: dvec3(0.14, 0.04, 0.4),
        hand_weight: 1.0,
        ..stance
    };
    let lowest = on_toes(26.0)
        .with_hips(-0.59, -0.14)
        .with_lean(40.0, 76.0, 62.0)
        .with_arms(arm(72.0, 10.0, 10.0, 22.0, 0.0));
    let looking_up = on_toes(24.0)
        .with_hips(-0.57, -0.14)
        .with_lean(40.0, 74.0, 22.0)
        .with_arms(arm(68.0, 10.0, 10.0, 22.0, 0.0));
    let rising = on_toes(0.0)
        .with_hips(-0.13, -0.07)
        .with_lean(17.0, 20.0, 0.0)
        .with_arms(arm(10.0, 6.0, 12.0, 34.0, 20.0));
    vec![
        key(0.0, touching),
        key(0.07, absorbing),
        key(0.2, braced(lowest, 10.0)),
        key(0.52, braced(looking_up, -5.0)),
        key(0.95, rising),
        key(1.3, standing()),
    ]
}
