//! What rays ask scatter.wgsl of a surface, and its answers.

use std::ops::BitOr;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::surface::{PackedLayers, PackedSurface, pack_direction, unpack_direction};
use crate::base::error::Result;

/// Runs the shader, with the lamps of the scene that is being traced.
pub trait Scatterer {
    fn scatter(&mut self, queries: &[Query]) -> Result<Vec<Response>>;
}

/// Which lobes a path goes on by, and how. The bits are those of scatter.wgsl.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Lobes(u32);

impl Lobes {
    pub const BASE: Self = Self(1);
    pub const COAT: Self = Self(2);
    pub const TRANSMISSION: Self = Self(4);
    /// The reflection's weights average 1, as its albedo is applied elsewhere.
    pub const NORMALISED: Self = Self(8);
    /// The ray is leaving a solid.
    pub const INSIDE: Self = Self(16);
    /// The path has been blurred already, so highlights may be widened. Sharp ones would be fireflies.
    pub const BLURRED: Self = Self(32);

    pub fn from_bits(bits: u32) -> Self {
        Self(bits & 63)
    }

    pub fn when(self, is_so: bool) -> Self {
        Self(if is_so { self.0 } else { 0 })
    }

    pub fn has_any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }
}

impl BitOr for Lobes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Four texels. Directions are octahedral, with 16 bits an axis.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Query {
    surface: PackedSurface,
    layers: PackedLayers,
    toward_eye: u32,
    toward_emitter: u32,
    toward_sun: u32,
    /// Two numbers, which choose the microfacet.
    random: u32,
    to_lamp: Vec3,
    /// From the top: 16 bits for the lamp's number, 10 that choose between the base and the coat, and `Lobes`.
    choices: u32,
}

impl Query {
    pub fn new(surface: PackedSurface, layers: PackedLayers, toward_eye: Vec3, lobes: Lobes) -> Self {
        Self {
            surface,
            layers,
            toward_eye: pack_direction(toward_eye),
            choices: lobes.0,
            ..Self::zeroed()
        }
    }

    /// For the light of a sun or a lamp on a white, matt surface.
    pub fn matt_white(normal: Vec3) -> Self {
        Self::new(
            PackedSurface::matt_white(normal),
            PackedLayers::NONE,
            normal,
            Lobes::default(),
        )
    }

    /// All three are in [0, 1).
    pub fn set_random(&mut self, microfacet: Vec2, lobe: f32) {
        let steps = (microfacet * 65536.0).as_uvec2();
        self.random = steps.x | steps.y << 16;
        self.choices |= ((lobe * 1024.0) as u32) << 6;
    }

    pub fn set_emitter(&mut self, direction: Vec3) {
        self.toward_emitter = pack_direction(direction);
    }

    pub fn set_sun(&mut self, direction: Vec3) {
        self.toward_sun = pack_direction(direction);
    }

    pub fn set_lamp(&mut self, index: u16, offset: Vec3) {
        self.to_lamp = offset;
        self.choices |= u32::from(index) << 16;
    }
}

/// Three texels.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Response {
    /// The radiance toward the eye for one lux from the sun.
    pub sun: Rgbe,
    /// The same for one candela from the lamp, with its cone, its profile and its distance.
    pub lamp: Rgbe,
    /// The same for one lux from the emitter, by the chosen lobes alone.
    pub emitter: Rgbe,
    /// Of all the lobes that were not chosen.
    pub albedo: Rgbe,

    pub reflection_weight: Rgbe,
    reflection: u32,
    /// With which the chosen lobes give that direction, and the emitter's, per steradian.
    pub reflection_density: f32,
    pub emitter_density: f32,

    pub transmission_weight: Rgbe,
    transmission: u32,
    _padding: [u32; 2],
}

impl Response {
    pub fn reflection(&self) -> Vec3 {
        unpack_direction(self.reflection)
    }

    pub fn transmission(&self) -> Vec3 {
        unpack_direction(self.transmission)
    }
}

/// Three 8-bit mantissas, and the exponent field of the float that is their unit.
#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Rgbe(u32);

impl Rgbe {
    pub fn rgb(self) -> Vec3 {
        let [red, green, blue, exponent] = self.0.to_le_bytes();
        Vec3::new(red.into(), green.into(), blue.into()) * f32::from_bits(u32::from(exponent) << 23)
    }
}
