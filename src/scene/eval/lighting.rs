//! The sky, the suns and the fog at one time.

use glam::{DQuat, DVec3, Vec3};

use crate::{
    anim::{clock::Now, transform::direction_from_degrees},
    base::color::luminance,
    scene::graph::lighting::{CachedSky, Lighting},
    sky::atmosphere::{Planet, Skies},
    snapshot::{Atmosphere, Environment, Fog, Sky, Snapshot, Sun},
    timeline::tables::{FogTable, SkyTable},
};

// A sun's defaults, in lux and degrees.
const DEFAULT_LUX: f32 = 3.0;
const DEFAULT_AZIMUTH: f64 = 135.0;
const DEFAULT_ELEVATION: f64 = 45.0;

impl Lighting {
    /// Sets the snapshot's sky, suns and fog. `haze_floor` is the world's y at which haze is thickest.
    pub(super) fn draw(&self, haze_floor: f64, now: Now, snapshot: &mut Snapshot) {
        snapshot.fog = self.fog.as_ref().and_then(|table| fog(table, now));
        if self.is_studio {
            snapshot.sky.light = Environment {
                panorama: self.environment.clone(),
                tint: Vec3::ONE,
            };
            snapshot.suns.push(studio_key_light());
            return;
        }

        let tint = self.sky_tint(now);
        let mut suns: Vec<Sun> = (0..self.suns.len()).map(|index| self.sun(index, tint, now)).collect();
        if let Some(radius) = self.extracted_sun.own_radius {
            suns.push(Sun {
                direction: self.extracted_direction(now),
                illuminance: self.extracted_sun.illuminance * tint,
                radius,
            });
        }
        snapshot.sky = if let Some(table) = &self.sky
            && let Some(planet) = table.preset
        {
            self.preset_sky(planet, table, &mut suns, haze_floor, now)
        } else {
            self.plain_sky(tint, now)
        };
        for (index, sun) in suns.into_iter().enumerate() {
            // A sun that the sky adds has no table.
            let is_visible = self.suns.get(index).is_none_or(|table| table.visible.is_on(now));
            if is_visible && sun.illuminance != Vec3::ZERO {
                snapshot.suns.push(sun);
            }
        }
    }

    /// Toward a sun.
    pub(super) fn sun_direction(&self, index: usize, now: Now) -> DVec3 {
        let table = &self.suns[index];
        if table.from_sky {
            self.extracted_direction(now)
        } else {
            direction_from_degrees(table.azimuth.at(now), table.elevation.at(now))
        }
    }

    fn extracted_direction(&self, now: Now) -> DVec3 {
        DQuat::from_rotation_y(-self.sky_rotation(now)) * self.extracted_sun.direction
    }

    fn sun(&self, index: usize, sky_tint: Vec3, now: Now) -> Sun {
        let table = &self.suns[index];
        let default_illuminance = if table.from_sky {
            self.extracted_sun.illuminance * sky_tint
        } else {
            Vec3::splat(DEFAULT_LUX)
        };
        let default_lux = luminance(default_illuminance);
        let color = match &table.color {
            Some(color) => color.at(now).0.as_vec3(),
            None if default_lux > 0.0 => default_illuminance / default_lux,
            None => Vec3::ONE,
        };
        let lux = table.intensity.as_ref().map_or(default_lux, |lux| lux.at(now) as f32);
        Sun {
            direction: self.sun_direction(index, now),
            illuminance: color * lux,
            radius: table.diameter.at(now).to_radians() / 2.0,
        }
    }

    /// Radians.
    fn sky_rotation(&self, now: Now) -> f64 {
        let Some(sky) = &self.sky else { return 0.0 };
        (sky.rotation.at(now) % 360.0).to_radians()
    }

    fn sky_tint(&self, now: Now) -> Vec3 {
        let Some(sky) = &self.sky else { return Vec3::ZERO };
        let color = sky.color.as_ref().map_or(DVec3::ONE, |color| color.at(now).0);
        (color * sky.intensity.at(now)).as_vec3()
    }

    /// An environment map, or one colour.
    fn plain_sky(&self, tint: Vec3, now: Now) -> Sky {
        Sky {
            light: Environment {
                panorama: self.environment.clone(),
                tint,
            },
            backdrop: Environment {
                panorama: self.backdrop.clone(),
                tint,
            },
            rotation: self.sky_rotation(now) as f32,
            atmosphere: None,
        }
    }

    /// A planet's sky, lit by the first of `suns`, which its air dims and reddens in turn. With no sun, it adds one.
    fn preset_sky(&self, planet: Planet, table: &SkyTable, suns: &mut Vec<Sun>, haze_floor: f64, now: Now) -> Sky {
        let toward_sun = if suns.is_empty() {
            suns.push(default_sun());
            suns[0].direction
        } else {
            // The sky changes slowly and costs much, so it is made for the frame's own time.
            self.sun_direction(0, now.of_frame())
        };
        let sun_height = toward_sun.y as f32;
        let skies = self.cached_skies(planet, sun_height);

        let sun = &mut suns[0];
        let tint = sun.illuminance * table.intensity.at(now) as f32;
        sun.illuminance *= planet.sunlight(sun.direction.y as f32);
        let (extinction, scale_height) = planet.haze();
        Sky {
            light: Environment {
                panorama: Some(skies.light),
                tint,
            },
            backdrop: Environment {
                panorama: Some(skies.backdrop),
                tint,
            },
            rotation: libm::atan2(toward_sun.z, toward_sun.x) as f32,
            atmosphere: Some(Atmosphere {
                extinction: extinction * table.haze.at(now) as f32,
                floor: haze_floor,
                scale_height,
                sun: *sun,
                stars: luminance(tint) * star_visibility(sun_height),
            }),
        }
    }

    /// The lock is not held while a sky is computed, so that no thread waits for another's frame.
    fn cached_skies(&self, planet: Planet, sun_height: f32) -> Skies {
        if let Ok(cache) = self.sky_cache.lock()
            && let Some(cached) = &*cache
            && cached.sun_height == sun_height
        {
            return cached.skies.clone();
        }
        let skies = planet.skies(sun_height);
        if let Ok(mut cache) = self.sky_cache.lock() {
            *cache = Some(CachedSky {
                sun_height,
                skies: skies.clone(),
            });
        }
        skies
    }
}

fn default_sun() -> Sun {
    Sun {
        direction: direction_from_degrees(DEFAULT_AZIMUTH, DEFAULT_ELEVATION),
        illuminance: Vec3::splat(DEFAULT_LUX),
        radius: Sun::USUAL_RADIUS,
    }
}

/// High and to the left of a camera that looks north, and wide enough to cast soft shadows.
fn studio_key_light() -> Sun {
    Sun {
        direction: direction_from_degrees(220.0, 50.0),
        illuminance: Vec3::splat(2.2),
        radius: 0.1,
    }
}

/// Stars fade in as the sun sinks from 2° to 9° below the horizon. `sun_height` is the sine of its elevation.
fn star_visibility(sun_height: f32) -> f32 {
    (-sun_height * 8.0 - 0.3).clamp(0.0, 1.0).powi(2)
}

fn fog(table: &FogTable, now: Now) -> Option<Fog> {
    let fog = Fog {
        density: table.density.at(now) as f32,
        floor: table.floor.at(now),
        height: table.height.at(now) as f32,
        color: table.color.at(now).0.as_vec3(),
        anisotropy: table.anisotropy.at(now) as f32,
    };
    (fog.density > 0.0).then_some(fog)
}
