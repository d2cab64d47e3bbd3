//! A sky of air, over flat ground or around a planet. The first sun lights it, and it dims and reddens that in turn.

use glam::{DMat3, DVec3, Mat3, Vec3};

use super::Evaluator;
use crate::{
    anim::{clock::Now, keys::smoothstep},
    base::color::luminance,
    geo::body::Body,
    load::planet::Planet,
    scene::graph::lighting::{CachedSky, Lighting},
    sky::{
        air::Air,
        panoramas::{Outlook, Skies},
    },
    snapshot::{AirSpec, Atmosphere, Environment, PlanetSky, Sky, Sun},
};

/// The panoramas are made for a place that is rounded to so many radians and metres, so that frames can share them.
const ANGLE_STEP: f64 = 1e-4;
const ALTITUDE_STEP: f64 = 50.0;

/// The air's solid sphere is no deeper than this share of the radius, however the land is exaggerated.
const MAX_FLOOR_DEPTH: f64 = 0.05;

/// Stars in space are seen at a day's exposure, and are this much fainter than a night's.
const SPACE_STARS: f32 = 0.3;

impl Lighting {
    pub(super) fn flat_sky(&self, body: Body, sun: &mut Sun, evaluator: &Evaluator<'_>) -> Sky {
        let now = evaluator.now;
        // The sky changes slowly and costs much, so it is made for the frame's own time.
        let toward_sun = self.sun_direction(0, None, now.of_frame());
        let sin_elevation = toward_sun.y as f32;
        let spec = AirSpec::flat(body);
        let air = Air::of(spec);
        let tint = sun.illuminance * self.intensity(now);
        sun.illuminance *= air.sunlight(0.0, sun.direction.y as f32);
        let composition = air.shell.composition;
        let stars = if body == Body::Moon {
            SPACE_STARS
        } else {
            star_visibility(sin_elevation)
        };
        Sky {
            rotation: libm::atan2(toward_sun.z, toward_sun.x) as f32,
            atmosphere: Some(Atmosphere {
                extinction: composition.flat_extinction / 1000.0 * self.haze(now),
                floor: lowest_ground(evaluator),
                scale_height: composition.flat_scale_height * 1000.0,
                sun: *sun,
                stars: luminance(tint) * stars,
                stars_from_world: Mat3::IDENTITY,
            }),
            ..self.lit_by(
                Outlook::Flat {
                    air: spec,
                    sin_elevation,
                },
                tint,
            )
        }
    }

    /// `eye` is at the frame's own time.
    pub(super) fn planet_sky(
        &self,
        body: Body,
        planet: &Planet,
        suns: &mut [Sun],
        eye: DVec3,
        evaluator: &Evaluator<'_>,
    ) -> Sky {
        let evaluator = evaluator.at(evaluator.now.of_frame());
        let now = evaluator.now;
        let globe = planet.globe;
        let radius = globe.ellipsoid.radius;
        let spec = AirSpec {
            body,
            radius,
            floor: lowest_ground(&evaluator).clamp(-MAX_FLOOR_DEPTH * radius, 0.0),
            haze: self.haze(now),
        };
        let air = Air::of(spec);
        let eye_altitude = globe.geodetic(eye).altitude;
        let ground_altitude = evaluator
            .height_above_ground(eye)
            .map_or(0.0, |height| eye_altitude - height);
        // Things are lit as on the ground below, until the camera is so high that only its own neighbours need rays.
        let rise = smoothstep((eye_altitude - ground_altitude) / PlanetSky::FAR_GROUND - 1.0);
        let altitude = ground_altitude + (eye_altitude - ground_altitude) * rise;
        let up = globe.up(eye);
        let toward_sun = self.sun_direction(0, Some(planet), now);
        let outlook = Outlook::Planet {
            air: spec,
            altitude: (altitude / ALTITUDE_STEP).round() * ALTITUDE_STEP,
            up: (up / ANGLE_STEP).round().normalize().as_vec3(),
            toward_sun: (toward_sun / ANGLE_STEP).round().normalize().as_vec3(),
        };
        let height = ((altitude - spec.floor) / 1000.0).max(0.0) as f32;
        for sun in suns.iter_mut() {
            sun.transmittance = air.sunlight(height, up.dot(sun.direction) as f32);
        }

        let tint = suns[0].illuminance * self.intensity(now);
        let above_air = air.sunlight(air.shell.thickness() as f32, 1.0);
        let hour_angle = planet
            .sun_at(now.scene.instant)
            .map_or(0.0, |sun| sun.lon_lat.x.to_radians());
        let stars_from_world = DMat3::from_rotation_z(-hour_angle) * globe.world_from_body.transpose();
        let is_night = star_visibility(up.dot(toward_sun) as f32) * (1.0 - rise as f32);
        Sky {
            atmosphere: Some(Atmosphere {
                extinction: Vec3::ZERO,
                floor: 0.0,
                scale_height: 1.0,
                sun: Sun {
                    illuminance: suns[0].illuminance * above_air,
                    ..suns[0]
                },
                stars: luminance(tint) * is_night.max(SPACE_STARS),
                stars_from_world: stars_from_world.as_mat3(),
            }),
            planet: Some(PlanetSky {
                globe,
                air: spec,
                eye,
                ground_altitude,
                toward_sun,
                tint,
            }),
            ..self.lit_by(outlook, tint)
        }
    }

    fn intensity(&self, now: Now) -> f32 {
        self.sky.as_ref().map_or(1.0, |sky| sky.intensity.at(now) as f32)
    }

    fn haze(&self, now: Now) -> f32 {
        self.sky.as_ref().map_or(1.0, |sky| sky.haze.at(now) as f32)
    }

    fn lit_by(&self, outlook: Outlook, tint: Vec3) -> Sky {
        let Skies { backdrop, light } = self.cached_skies(outlook);
        let [light, backdrop] = [light, backdrop].map(|panorama| Environment {
            panorama: Some(panorama),
            tint,
        });
        Sky {
            light,
            backdrop,
            ..Sky::default()
        }
    }

    /// The lock is not held while a sky is computed, so that no thread waits for another's frame.
    fn cached_skies(&self, outlook: Outlook) -> Skies {
        let cache = || self.sky_cache.lock().expect("nothing panics under the lock");
        if let Some(cached) = cache().as_ref().filter(|cached| cached.outlook == outlook) {
            return cached.skies.clone();
        }
        let skies = outlook.skies();
        *cache() = Some(CachedSky {
            outlook,
            skies: skies.clone(),
        });
        skies
    }
}

fn lowest_ground(evaluator: &Evaluator<'_>) -> f64 {
    let floors = evaluator.graph.terrains().map(|terrain| terrain.floor(evaluator.now));
    floors.reduce(f64::min).unwrap_or(0.0)
}

/// Stars fade in as the sun sinks from 2° to 9° below the horizon.
fn star_visibility(sin_elevation: f32) -> f32 {
    (-sin_elevation * 8.0 - 0.3).clamp(0.0, 1.0).powi(2)
}
