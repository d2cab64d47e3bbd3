//! One particle's flight, in closed form, so that any time can be found without those before it.

use glam::{DAffine3, DVec3, Vec3};

use super::style::Style;
use crate::{anim::noise::random, snapshot::particles::Particle, terrain::noise::solid_noise};

/// Soft particles leave in puffs, which keep together and so billow. There are so many puffs in a second.
const PUFFS_PER_SECOND: f64 = 40.0;

/// The share of a particle's random velocity that is its puff's.
const PUFF_SHARE: f64 = 0.75;

/// The share of the emitter's own velocity that they start with.
const INHERITED_VELOCITY: f64 = 0.4;

/// Over these shares of its life, a soft one fades in, and a hard one out.
const FADE_IN: f64 = 0.03;
const FADE_OUT: f64 = 0.15;

/// The emitter at one time.
#[derive(Clone, Copy)]
pub struct Source {
    pub world_from_emitter: DAffine3,
    /// The share of its particles that it emits.
    pub strength: f64,
    /// The wind's, in the world.
    pub wind: DVec3,
}

/// What all of an emitter's flights share.
pub struct Setting<'a> {
    pub style: &'a Style,
    pub seed: u32,
    /// Of the box that they start in.
    pub size: DVec3,
    pub is_on_ground: bool,
    pub gravity: f64,
}

pub struct Flight {
    start: DVec3,
    velocity: DVec3,
    /// What that gives way to.
    terminal_velocity: DVec3,
    pub lifetime: f64,
    number: u32,
    birth: f64,
    /// Multiplies its size.
    scale: f64,
}

impl Flight {
    /// Of the particle with this number, unless the source is too weak to emit it. `moving` is the source's velocity.
    pub fn new(setting: &Setting<'_>, number: i64, birth: f64, source: &Source, moving: DVec3) -> Option<Self> {
        let style = setting.style;
        let draw = |index: i64| random(setting.seed.into(), 16 * number + index);
        if 0.5 + 0.5 * draw(0) >= source.strength {
            return None;
        }
        let vector = |first: i64| DVec3::new(draw(first), draw(first + 1), draw(first + 2));
        let mut scatter = in_ball(vector(1));
        if style.is_soft {
            let puff = (birth * PUFFS_PER_SECOND) as i64 * 4 + number % 4;
            let of_puff = [0, 1, 2].map(|axis| random(u64::from(setting.seed) + 1, 3 * puff + axis));
            scatter = scatter.lerp(in_ball(of_puff.into()), PUFF_SHARE) * 1.25;
        }
        let mut offset = vector(4) * setting.size / 2.0 + in_ball(vector(7)) * style.radius;
        if setting.is_on_ground {
            let outward = scatter.with_y(0.0).normalize_or_zero();
            offset = offset.with_y(0.0);
            scatter = outward * (0.35 + scatter.length() * 0.65) + DVec3::Y * scatter.y.abs() * 0.3;
        }
        let axes = source.world_from_emitter.matrix3;
        let launch = axes * (style.velocity + scatter * style.spread);
        let rise = style.rise.unwrap_or(-setting.gravity * style.relaxation);
        Some(Self {
            start: source.world_from_emitter.transform_point3(offset),
            velocity: launch + moving * INHERITED_VELOCITY,
            terminal_velocity: source.wind + DVec3::Y * rise * (1.0 + 0.2 * draw(10)),
            lifetime: style.lifetime * (0.8 + 0.2 * draw(11)),
            number: number as u32,
            birth,
            scale: 1.0 + 0.35 * draw(12),
        })
    }

    /// Linear drag takes it toward its terminal velocity, and eddies shift it from that path.
    pub fn position(&self, setting: &Setting<'_>, age: f64) -> DVec3 {
        let style = setting.style;
        let coasting = style.relaxation * (1.0 - libm::exp(-age / style.relaxation));
        let smooth = self.start + self.terminal_velocity * age + (self.velocity - self.terminal_velocity) * coasting;
        if style.turbulence == 0.0 {
            return smooth;
        }
        // Eddies go along with the air, so that neighbours turn together.
        let in_air = smooth - self.terminal_velocity * (self.birth + age) * 0.7;
        let eddy = |seed: u32, size: f64| {
            let point = in_air / size + DVec3::splat(0.31 * f64::from(seed));
            DVec3::from_array([0, 1, 2].map(|axis| solid_noise(setting.seed ^ (3 * seed + axis), point).into()))
        };
        let stirring = eddy(1, style.eddy_size * 2.0) * 1.3 + eddy(2, style.eddy_size * 0.55) * 0.9;
        smooth + stirring * style.turbulence * 2.0 * age / (1.0 + age).sqrt()
    }

    /// With no position or velocity yet.
    pub fn appearance(&self, style: &Style, age: f64) -> Particle {
        let life = age / self.lifetime;
        let [young, old] = style.particle_size;
        let width = young + (old - young) * life.sqrt();
        let fade = if style.is_soft {
            // It thins as it spreads.
            (life / FADE_IN).min(1.0) * (1.0 - life * life).powi(2) * old / width
        } else {
            ((1.0 - life) / FADE_OUT).min(1.0)
        };
        // A spark cools toward red.
        let heat = (1.0 - life) as f32;
        let cooling = Vec3::new(heat, heat * heat, heat * heat * heat) * heat;
        Particle {
            radius: (width * self.scale / 2.0) as f32,
            opacity: (style.opacity * fade).min(0.95) as f32,
            color: if style.glow > 0.0 { Vec3::ZERO } else { style.color },
            emission: style.color * cooling * style.glow,
            number: self.number,
            ..Particle::default()
        }
    }
}

/// A point of the cube from -1 to 1, drawn in to the ball.
fn in_ball(point: DVec3) -> DVec3 {
    point.normalize_or_zero() * point.abs().max_element()
}
