//! The sky, the lights and the fog at one time.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3, Mat3, UVec2, Vec3};
use serde::Serialize;

use super::panorama::Panorama;
use crate::{
    base::{
        digest::{self, Digest},
        picture::Grid,
    },
    geo::{body::Body, globe::Globe},
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sky {
    /// What lights the scene.
    pub light: Environment,
    /// What the camera sees behind it.
    pub backdrop: Environment,
    /// Radians, clockwise from above.
    pub rotation: f32,
    pub atmosphere: Option<Atmosphere>,
    /// It takes the place of the backdrop, and of the atmosphere's haze.
    pub planet: Option<PlanetSky>,
}

/// All that a planet's air is made from. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct AirSpec {
    /// Whose air it is, whatever the radius.
    pub body: Body,
    pub radius: f64,
    /// The altitude of the lowest ground. It is not above 0.
    pub floor: f64,
    pub haze: f32,
}

impl AirSpec {
    /// For a sky over flat ground.
    pub fn flat(body: Body) -> Self {
        Self {
            body,
            radius: body.ellipsoid().radius,
            floor: 0.0,
            haze: 1.0,
        }
    }
}

/// The air around a planet. Its tables cost much, so all here is at the frame's own time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PlanetSky {
    pub globe: Globe,
    pub air: AirSpec,
    pub eye: DVec3,
    /// Metres, below the eye.
    pub ground_altitude: f64,
    pub toward_sun: DVec3,
    /// Multiplies the air's light.
    pub tint: Vec3,
}

impl PlanetSky {
    /// Metres. Ground that is farther away is lit by its own sky, and not by rays. It is in lighting.wgsl too.
    pub const FAR_GROUND: f64 = 6e4;

    pub fn is_near_ground(&self) -> bool {
        self.globe.geodetic(self.eye).altitude - self.ground_altitude < Self::FAR_GROUND
    }
}

/// What a preset sky has besides its panoramas.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Atmosphere {
    /// The haze's, per metre, at the world's y of `floor`. It thins by e over each `scale_height` metres above.
    pub extinction: Vec3,
    pub floor: f64,
    pub scale_height: f32,
    /// For its disc.
    pub sun: Sun,
    pub stars: f32,
    pub stars_from_world: Mat3,
}

/// A panorama times a tint, or the tint alone all around.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Environment {
    pub panorama: Option<Arc<Panorama>>,
    pub tint: Vec3,
}

impl Environment {
    /// `direction` is in the panorama's own axes.
    pub fn toward(&self, direction: Vec3) -> Vec3 {
        let panorama = self.panorama.as_ref();
        self.tint * panorama.map_or(Vec3::ONE, |panorama| panorama.toward(direction))
    }
}

/// A layer of clouds. They cost much, so a frame marches only those in the middle of its shutter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Clouds {
    pub cover: f32,
    pub cirrus: f32,
    pub density: f32,
    /// The world's y or, on a planet, an altitude.
    pub base: f64,
    pub thickness: f64,
    /// Metres along X and Z that they have drifted, and the seconds that they have been changing for.
    pub drift: DVec2,
    pub time: f64,
    pub seed: u32,
    pub toward_sun: DVec3,
    /// Lux, above any `air`.
    pub illuminance: Vec3,
    pub air: Option<AirSpec>,
    pub globe: Option<Globe>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sun {
    /// Toward the sun.
    pub direction: DVec3,
    /// Lux.
    pub illuminance: Vec3,
    /// Half its width, in radians.
    pub radius: f64,
    /// The share that a planet's air, clouds and fog let through near the camera. Rays use it, and the raster finds each pixel's own.
    pub transmittance: Vec3,
}

impl Sun {
    pub fn new(direction: DVec3, illuminance: Vec3, radius: f64) -> Self {
        Self {
            direction,
            illuminance,
            radius,
            transmittance: Vec3::ONE,
        }
    }

    /// The real sun's, from Earth.
    pub const USUAL_RADIUS: f64 = 0.265f64.to_radians();
}

/// It shines down its own -Z.
#[derive(Clone, Debug, Serialize)]
pub struct Lamp {
    pub position: DVec3,
    pub rotation: DQuat,
    /// Candela.
    pub intensity: Vec3,
    pub radius: f64,
    /// A point light has none.
    pub cone: Option<Cone>,
    /// Where a model's light fades to nothing, in metres. It may be infinite.
    pub range: f32,
    pub profile: Option<Arc<Profile>>,
}

/// The share of a lamp's intensity that goes in each direction. The digest stands for the shares.
#[derive(Debug, Serialize)]
pub struct Profile {
    pub digest: Digest,
    /// Across is the angle from the lamp's -Z, up to 180°. Down is the turn from its +X toward its +Y, up to 360°.
    #[serde(skip)]
    pub shares: Grid<f32>,
}

impl Profile {
    /// As in lamp.wgsl. The outer texels' centres lie on the ends of the ranges.
    pub const SIZE: UVec2 = UVec2::new(361, 73);

    /// Scaled to a peak of 1. `None` if it is dark all round.
    pub fn new(mut shares: Grid<f32>) -> Option<Self> {
        let peak = shares.pixels.iter().copied().fold(0.0, f32::max);
        for share in &mut shares.pixels {
            *share = (*share / peak).max(0.0);
        }
        let digest = digest::of_parts(&[bytemuck::cast_slice(&shares.pixels)]);
        (peak > 0.0).then_some(Self { digest, shares })
    }
}

impl Lamp {
    pub const USUAL_RADIUS: f64 = 0.05;

    /// Nothing nearer than this many metres casts a shadow.
    pub const NEAR: f64 = 0.01;

    #[expect(clippy::disallowed_methods, reason = "it only shades")]
    pub fn cone_ramp(&self) -> ConeRamp {
        let Some(Cone { inner, outer }) = self.cone else {
            return ConeRamp {
                scale: 0.0,
                offset: 1.0,
            };
        };
        let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-5);
        ConeRamp {
            scale,
            offset: -outer.cos() * scale,
        }
    }
}

/// A spot's half-angles, in radians.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cone {
    pub inner: f32,
    pub outer: f32,
}

/// Takes the cosine from a lamp's axis to 0 at its outer cone, and to 1 at its inner.
pub struct ConeRamp {
    pub scale: f32,
    pub offset: f32,
}

/// Its density falls exponentially above its floor.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fog {
    /// Per metre.
    pub density: f32,
    pub floor: f64,
    pub height: f32,
    pub color: Vec3,
    pub anisotropy: f32,
    pub banks: Option<Banks>,
}

impl Fog {
    /// The share of a sun's light that comes down through it to a y, banks aside. It is in fog.wgsl too.
    pub fn sun_transmittance(&self, y: f64, toward_sun: DVec3) -> f32 {
        const MIN_SINE: f64 = 0.1;
        let above_floor = (y - self.floor) / f64::from(self.height);
        let heights = libm::exp(-above_floor.max(0.0)) - above_floor.min(0.0);
        libm::exp(-f64::from(self.density * self.height) * heights / toward_sun.y.max(MIN_SINE)) as f32
    }
}

/// How unevenly a fog lies.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Banks {
    pub strength: f32,
    /// Metres across one, and along X and Z that they have drifted.
    pub size: f64,
    pub drift: DVec2,
}
