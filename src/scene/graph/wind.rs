//! The one wind that all share. It is twice as fast among the clouds as near the ground, unless both are given.

use glam::DVec2;

use crate::{
    anim::{clock::Now, integral::Integral, keys::Keys},
    timeline::tables::{CloudsTable, PhysicsTable},
};

const SHEAR: f64 = 2.0;

pub struct Winds {
    pub ground: Wind,
    pub aloft: Wind,
}

/// Along X and Z.
pub struct Wind {
    velocity: Keys<DVec2>,
    travel: [Integral; 2],
}

impl Winds {
    pub fn new(physics: &PhysicsTable, clouds: Option<&CloudsTable>) -> Self {
        let ground = physics.wind.as_ref();
        let aloft = clouds.and_then(|clouds| clouds.wind.as_ref());
        let choose = |own: Option<&Keys<DVec2>>, other: Option<&Keys<DVec2>>, ratio: f64| {
            let derived = || other.map(|keys| keys.map(|velocity| velocity * ratio));
            Wind::new(own.cloned().or_else(derived).unwrap_or(Keys::constant(DVec2::ZERO)))
        };
        Self {
            ground: choose(ground, aloft, SHEAR.recip()),
            aloft: choose(aloft, ground, SHEAR),
        }
    }
}

impl Wind {
    fn new(velocity: Keys<DVec2>) -> Self {
        Self {
            travel: [0, 1].map(|axis| Integral::new(velocity.map(|velocity| velocity[axis]))),
            velocity,
        }
    }

    /// Metres a second, at a scene time.
    pub fn velocity(&self, time: f64) -> DVec2 {
        self.velocity.at(Now::both(time))
    }

    /// Metres that the air has gone since time 0.
    pub fn drift(&self, time: f64) -> DVec2 {
        self.travel.each_ref().map(|travel| travel.until(time)).into()
    }
}
