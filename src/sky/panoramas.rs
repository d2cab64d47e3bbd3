//! The air as panoramas, which light a scene. Each is for a sun of one lux.

use std::sync::Arc;

use glam::{UVec2, Vec3};

use super::{air::Air, sky_view::SkyView};
use crate::snapshot::{AirSpec, panorama::Panorama};

const BACKDROP_SIZE: UVec2 = UVec2::new(512, 256);
const LIGHT_SIZE: UVec2 = UVec2::new(256, 128);

#[derive(Clone)]
pub struct Skies {
    /// What the camera sees.
    pub backdrop: Arc<Panorama>,
    /// What lights the scene. Below the horizon it is sunlit ground.
    pub light: Arc<Panorama>,
}

/// All that the panoramas depend on.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlook {
    /// From flat ground, with the sun toward +X.
    Flat { air: AirSpec, sin_elevation: f32 },
    /// From `altitude` metres over a planet. The directions are in the world's axes.
    Planet {
        air: AirSpec,
        altitude: f64,
        up: Vec3,
        toward_sun: Vec3,
    },
}

impl Outlook {
    pub fn skies(self) -> Skies {
        match self {
            Self::Flat { air, sin_elevation } => over_flat_ground(&Air::of(air), sin_elevation),
            Self::Planet {
                air,
                altitude,
                up,
                toward_sun,
            } => {
                let view = SkyView::new(&Air::of(air), (altitude - air.floor) / 1000.0, up.dot(toward_sun));
                let level = |direction: Vec3| direction.reject_from_normalized(up).normalize_or_zero();
                let light = Arc::new(Panorama::from_fn(LIGHT_SIZE, |direction| {
                    view.radiance(direction.dot(up), level(direction).dot(level(toward_sun)))
                }));
                Skies {
                    backdrop: light.clone(),
                    light,
                }
            }
        }
    }
}

/// Below the horizon, the backdrop is the horizon's own haze, into which far land fades.
fn over_flat_ground(air: &Air, sin_elevation: f32) -> Skies {
    // The sky gives way to the ground over the first tenth of a radian below the horizon.
    const HORIZON_SHARPNESS: f32 = 10.0;
    let view = SkyView::new(air, 0.0, sin_elevation);
    let backdrop = Panorama::from_fn(BACKDROP_SIZE, |direction| {
        // All azimuths meet straight down, so on the way there they converge on the one at right angles to the sun.
        let convergence = (1.0 + direction.y.min(0.0)).powi(2);
        view.radiance(
            direction.y.max(0.0),
            direction.with_y(0.0).normalize_or(Vec3::Z).x * convergence,
        )
    });
    let ground = view.radiance(-1.0, 0.0);
    let light = Panorama::from_fn(LIGHT_SIZE, |direction| {
        let ground_weight = (-direction.y * HORIZON_SHARPNESS).clamp(0.0, 1.0);
        backdrop.toward(direction).lerp(ground, ground_weight)
    });
    Skies {
        backdrop: Arc::new(backdrop),
        light: Arc::new(light),
    }
}
