//! The sky, the suns and the fog at one time.

use glam::{DQuat, DVec3, Vec3};

use super::Evaluator;
use crate::{
    anim::{clock::Now, transform::direction_from_degrees},
    base::color::luminance,
    geo::body::up_at,
    load::planet::Planet,
    scene::graph::lighting::Lighting,
    snapshot::{AirSpec, Banks, Clouds, Environment, Fog, Sky, Snapshot, Sun},
    timeline::tables::FogTable,
};

// A sun's defaults, in lux and degrees.
const DEFAULT_LUX: f32 = 3.0;
const DEFAULT_AZIMUTH: f64 = 135.0;
const DEFAULT_ELEVATION: f64 = 45.0;

impl Evaluator<'_> {
    /// Toward the first sun, or where it would be.
    pub fn toward_sun(&self) -> DVec3 {
        self.graph
            .lighting
            .sun_direction(0, self.graph.planet.as_ref(), self.now)
    }
}

impl Lighting {
    /// Sets the snapshot's sky, suns, clouds and fog. `frame_eye` gives the camera's place at the frame's own time.
    pub(super) fn draw(&self, evaluator: &Evaluator<'_>, frame_eye: impl FnOnce() -> DVec3, snapshot: &mut Snapshot) {
        let now = evaluator.now;
        let planet = evaluator.graph.planet.as_ref();
        snapshot.fog = self.fog.as_ref().and_then(|table| fog(table, evaluator));
        if self.is_studio {
            snapshot.sky.light = Environment {
                panorama: self.environment.clone(),
                tint: Vec3::ONE,
            };
            snapshot.suns.push(studio_key_light());
            return;
        }

        let tint = self.sky_tint(now);
        let mut suns: Vec<Sun> = (0..self.suns.len())
            .map(|index| self.sun(index, tint, planet, now))
            .collect();
        if let Some(radius) = self.extracted_sun.own_radius {
            suns.push(Sun::new(
                self.extracted_direction(now),
                self.extracted_sun.illuminance * tint,
                radius,
            ));
        }
        let is_dated = planet.is_some_and(|planet| planet.sun_at(0.0).is_some());
        if suns.is_empty() && (self.preset.is_some() || is_dated) {
            let radius = real_radius(planet, now).unwrap_or(Sun::USUAL_RADIUS);
            suns.push(Sun::new(
                self.sun_direction(0, planet, now),
                Vec3::splat(DEFAULT_LUX),
                radius,
            ));
        }
        let above_air = suns.first().copied();
        snapshot.sky = match (self.preset, planet) {
            (Some(body), Some(planet)) => self.planet_sky(body, planet, &mut suns, frame_eye(), evaluator),
            (Some(body), None) => self.flat_sky(body, &mut suns[0], evaluator),
            (None, _) => self.plain_sky(tint, now),
        };
        snapshot.clouds = self.clouds(above_air, &snapshot.sky, evaluator);
        for (index, sun) in suns.into_iter().enumerate() {
            // A sun that the sky adds has no table.
            let is_visible = self.suns.get(index).is_none_or(|table| table.visible.is_on(now));
            if is_visible && sun.illuminance != Vec3::ZERO {
                snapshot.suns.push(sun);
            }
        }
    }

    fn clouds(&self, sun: Option<Sun>, sky: &Sky, evaluator: &Evaluator<'_>) -> Option<Clouds> {
        let graph = evaluator.graph;
        let table = graph.clouds.as_ref()?;
        let now = evaluator.now.of_frame();
        let time = now.scene.instant;
        let flat_air = self.preset.map(AirSpec::flat);
        Some(Clouds {
            cover: table.cover.at(now) as f32,
            cirrus: table.cirrus.at(now) as f32,
            density: table.density.at(now) as f32,
            base: table.base.at(now),
            thickness: table.thickness,
            drift: graph.winds.aloft.drift(time),
            time: time * table.change,
            seed: table.seed,
            toward_sun: sun.map_or(DVec3::Y, |sun| sun.direction),
            illuminance: sun.map_or(Vec3::ZERO, |sun| sun.illuminance),
            air: sky.planet.map(|planet| planet.air).or(flat_air),
            globe: graph.globe().copied(),
        })
    }

    /// Toward a sun. The first may have no table.
    pub(super) fn sun_direction(&self, index: usize, planet: Option<&Planet>, now: Now) -> DVec3 {
        if let Some(planet) = planet.filter(|_| index == 0)
            && let Some(sun) = planet.sun_at(now.scene.instant)
        {
            return planet.globe.world_from_body * up_at(sun.lon_lat);
        }
        let Some(table) = self.suns.get(index) else {
            return direction_from_degrees(DEFAULT_AZIMUTH, DEFAULT_ELEVATION);
        };
        if table.from_sky {
            self.extracted_direction(now)
        } else {
            direction_from_degrees(table.azimuth.at(now), table.elevation.at(now))
        }
    }

    fn extracted_direction(&self, now: Now) -> DVec3 {
        DQuat::from_rotation_y(-self.sky_rotation(now)) * self.extracted_sun.direction
    }

    fn sun(&self, index: usize, sky_tint: Vec3, planet: Option<&Planet>, now: Now) -> Sun {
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
        let real = real_radius(planet, now).filter(|_| index == 0 && table.place.key("diameter").is_none());
        let radius = real.unwrap_or(table.diameter.at(now).to_radians() / 2.0);
        Sun::new(self.sun_direction(index, planet, now), color * lux, radius)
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
            ..Sky::default()
        }
    }
}

/// Of the sun's disc, on a planet that has a date.
fn real_radius(planet: Option<&Planet>, now: Now) -> Option<f64> {
    Some(Sun::USUAL_RADIUS / planet?.sun_at(now.scene.frame)?.distance)
}

/// High and to the left of a camera that looks north, and wide enough to cast soft shadows.
fn studio_key_light() -> Sun {
    Sun::new(direction_from_degrees(220.0, 50.0), Vec3::splat(2.2), 0.1)
}

fn fog(table: &FogTable, evaluator: &Evaluator<'_>) -> Option<Fog> {
    /// A bank's default width, in the fog's heights.
    const BANK_ASPECT: f64 = 10.0;
    let now = evaluator.now;
    let banks = Banks {
        strength: table.banks.at(now) as f32,
        size: table.bank_size.unwrap_or(BANK_ASPECT * table.height.keys()[0].value),
        drift: evaluator.graph.winds.ground.drift(now.scene.instant),
    };
    let fog = Fog {
        density: table.density.at(now) as f32,
        floor: table.floor.at(now),
        height: table.height.at(now) as f32,
        color: table.color.at(now).0.as_vec3(),
        anisotropy: table.anisotropy.at(now) as f32,
        banks: (banks.strength > 0.0).then_some(banks),
    };
    (fog.density > 0.0).then_some(fog)
}
