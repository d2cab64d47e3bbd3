//! How an emitter's particles move and look: its table, over the defaults of its `look`. Those are tuned by eye.

use glam::{DVec3, Vec3};

use super::table::{EmitterTable, Look};

/// With more puffs than this, each is fainter, so that a higher rate is smoother as well as thicker.
const USUAL_PUFFS: f64 = 3000.0;

pub struct Style {
    pub lifetime: f64,
    pub radius: f64,
    pub velocity: DVec3,
    pub spread: f64,
    /// `None` if gravity pulls them down against their drag.
    pub rise: Option<f64>,
    /// Seconds in which the air takes over from the velocity that they start with.
    pub relaxation: f64,
    pub turbulence: f64,
    /// Metres.
    pub eddy_size: f64,
    /// Widths.
    pub particle_size: [f64; 2],
    /// Through the middle of one that is fully grown.
    pub opacity: f64,
    pub color: Vec3,
    /// Nits, for a colour of 1.
    pub glow: f32,
    /// Whether they thin out as they grow, and shade one another.
    pub is_soft: bool,
}

const DUST: Style = Style {
    lifetime: 3.0,
    radius: 0.15,
    velocity: DVec3::new(0.0, 0.6, 0.0),
    spread: 2.0,
    rise: Some(0.15),
    relaxation: 0.7,
    turbulence: 0.8,
    eddy_size: 1.4,
    particle_size: [0.12, 0.6],
    opacity: 0.09,
    color: Vec3::new(0.62, 0.48, 0.34),
    glow: 0.0,
    is_soft: true,
};

const SMOKE: Style = Style {
    lifetime: 6.0,
    velocity: DVec3::new(0.0, 2.0, 0.0),
    spread: 0.45,
    rise: Some(1.3),
    relaxation: 1.0,
    turbulence: 0.55,
    eddy_size: 1.1,
    particle_size: [0.07, 0.42],
    opacity: 0.16,
    color: Vec3::splat(0.16),
    ..DUST
};

const SPARKS: Style = Style {
    lifetime: 1.2,
    radius: 0.01,
    velocity: DVec3::new(0.0, 3.5, 0.0),
    spread: 3.5,
    rise: None,
    relaxation: 0.9,
    turbulence: 0.1,
    eddy_size: 0.5,
    particle_size: [0.006, 0.003],
    opacity: 0.8,
    color: Vec3::new(1.0, 0.5, 0.14),
    glow: 90.0,
    is_soft: false,
};

const SNOW: Style = Style {
    lifetime: 12.0,
    radius: 0.0,
    velocity: DVec3::new(0.0, -1.0, 0.0),
    spread: 0.3,
    rise: Some(-1.0),
    relaxation: 0.3,
    turbulence: 0.25,
    eddy_size: 1.5,
    particle_size: [0.022, 0.022],
    opacity: 0.8,
    color: Vec3::splat(0.95),
    glow: 0.0,
    is_soft: false,
};

impl Style {
    pub fn new(table: &EmitterTable) -> Self {
        let look = match table.look {
            Look::Dust => DUST,
            Look::Smoke => SMOKE,
            Look::Sparks => SPARKS,
            Look::Snow => SNOW,
        };
        let lifetime = table.lifetime.unwrap_or(look.lifetime);
        let particle_size = table.particle_size.unwrap_or(look.particle_size);
        let growth = if look.is_soft {
            particle_size[1] / look.particle_size[1]
        } else {
            1.0
        };
        let crowding = if look.is_soft {
            peak_rate(table) * lifetime / USUAL_PUFFS
        } else {
            1.0
        };
        Self {
            lifetime,
            radius: table.radius.unwrap_or(look.radius),
            velocity: table.velocity.unwrap_or(look.velocity),
            spread: table.spread.unwrap_or(look.spread),
            rise: table.rise.or(look.rise),
            turbulence: table.turbulence.unwrap_or(look.turbulence),
            eddy_size: look.eddy_size * growth,
            particle_size,
            opacity: look.opacity * table.density / crowding.max(1.0).sqrt(),
            color: table.color.map_or(look.color, |color| color.0.as_vec3()),
            glow: look.glow * table.brightness as f32,
            ..look
        }
    }
}

pub fn peak_rate(table: &EmitterTable) -> f64 {
    table.rate.keys().iter().map(|key| key.value).fold(0.0, f64::max)
}
