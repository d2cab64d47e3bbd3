//! The sky, the suns and the fog.

use std::sync::{Arc, Mutex};

use glam::{DQuat, DVec3, UVec2, Vec3};

use crate::{
    anim::{clock::Now, transform::direction_from_degrees},
    base::{color::luminance, diagnostic::Diagnostics},
    load::assets::Assets,
    sky::{
        atmosphere::{Planet, Skies},
        cube_map,
    },
    snapshot::{Atmosphere, Environment, Fog, Sky, Sun, panorama::Panorama},
    timeline::tables::{FogTable, LightTable, SkyTable},
};

pub const MOST_SUNS: usize = 8;
const DEFAULT_LUX: f32 = 3.0;

pub struct Lighting {
    sky: Option<SkyTable>,
    fog: Option<FogTable>,
    suns: Vec<LightTable>,
    /// With no sky and no light of any kind.
    is_studio: bool,
    backdrop: Option<Arc<Panorama>>,
    /// The backdrop less the spot that a sun has taken over, or the studio.
    light: Option<Arc<Panorama>>,
    /// That spot's direction and lux.
    spot: (DVec3, Vec3),
    /// A preset's panoramas for the sine of the sun's elevation that was last asked for.
    last_skies: Mutex<Option<(f32, Skies)>>,
}

impl Lighting {
    pub fn new(
        sky: Option<SkyTable>,
        fog: Option<FogTable>,
        suns: Vec<LightTable>,

        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Self {
        if let Some(sky) = sky
            .as_ref()
            .filter(|sky| sky.place.lacks(&["hdri", "color", "faces", "preset"]))
        {
            problems.error(
                &sky.place.span,
                "a sky needs one of `hdri`, `faces`, `color` and `preset`",
            );
        }
        if let Some(sky) = &sky {
            sky.place.require(&["flip"], &["faces"], problems);
            sky.place.require(&["haze"], &["preset"], problems);
        }
        if let Some(extra) = suns.get(MOST_SUNS) {
            problems.error(&extra.place.span, format!("the limit is {MOST_SUNS} suns"));
        }
        let backdrop = sky.as_ref().and_then(|sky| match (&sky.hdri, &sky.faces) {
            (_, Some(files)) => {
                let faces = files.each_ref().map(|file| assets.panorama(file, problems));
                let faces: Option<Vec<&Panorama>> = faces.iter().map(Option::as_deref).collect();
                Some(Arc::new(cube_map::panorama(faces?.try_into().ok()?, sky.flip)))
            }
            (file, None) => assets.panorama(file.as_ref()?, problems),
        });
        let (mut light, mut spot) = (backdrop.clone(), (DVec3::Y, Vec3::ZERO));
        if let Some(second) = suns.iter().filter(|sun| sun.from_sky).nth(1) {
            problems.error(second.place.near("from_sky"), "only one sun can be taken from the sky");
        }
        if let Some(sun) = suns.iter().find(|sun| sun.from_sky) {
            if let Some(found) = backdrop.as_deref().map(Panorama::brightest_spot) {
                (light, spot) = (
                    Some(Arc::new(found.rest)),
                    (found.direction.as_dvec3().normalize(), found.illuminance),
                );
            } else if sky.as_ref().is_none_or(|sky| sky.place.lacks(&["hdri", "faces"])) {
                problems.error(
                    sun.place.near("from_sky"),
                    "`from_sky` needs a `[sky]` with `hdri` or `faces`",
                );
            }
        }
        Self {
            sky,
            fog,
            suns,
            is_studio: false,
            backdrop,
            light,
            spot,
            last_skies: Mutex::default(),
        }
    }

    /// For a film with no lamps.
    pub fn use_studio_if_dark(&mut self) {
        if self.sky.is_none() && self.suns.is_empty() {
            (self.is_studio, self.light) = (true, Some(Arc::new(studio())));
        }
    }

    fn sky_rotation(&self, now: Now) -> f64 {
        self.sky
            .as_ref()
            .map_or(0.0, |sky| (sky.rotation.at(now) % 360.0).to_radians())
    }

    /// Toward a sun.
    pub fn direction(&self, sun: usize, now: Now) -> DVec3 {
        match &self.suns[sun] {
            LightTable { from_sky: true, .. } => DQuat::from_rotation_y(-self.sky_rotation(now)) * self.spot.0,
            sun => direction_from_degrees(sun.azimuth.at(now), sun.elevation.at(now)),
        }
    }

    pub fn fog(&self, now: Now) -> Option<Fog> {
        let table = self.fog.as_ref()?;
        let fog = Fog {
            density: table.density.at(now) as f32,
            floor: table.floor.at(now),
            height: table.height.at(now) as f32,
            color: table.color.at(now).0.as_vec3(),
            anisotropy: table.anisotropy.at(now) as f32,
        };
        (fog.density > 0.0).then_some(fog)
    }

    /// `floor` is the world's y at which haze is thickest.
    pub fn at(&self, now: Now, floor: f64) -> (Sky, Vec<Sun>) {
        if self.is_studio {
            let key = Sun {
                direction: direction_from_degrees(220.0, 50.0),
                illuminance: Vec3::splat(2.2),
                radius: 0.1,
            };
            return (
                Sky {
                    light: Environment {
                        panorama: self.light.clone(),
                        tint: Vec3::ONE,
                    },
                    ..Sky::default()
                },
                vec![key],
            );
        }
        let tint = self.sky.as_ref().map_or(Vec3::ZERO, |sky| {
            (sky.color.as_ref().map_or(DVec3::ONE, |color| color.at(now).0) * sky.intensity.at(now)).as_vec3()
        });
        let dome = |panorama: &Option<Arc<Panorama>>| Environment {
            panorama: panorama.clone(),
            tint,
        };
        let sky = Sky {
            light: dome(&self.light),
            backdrop: dome(&self.backdrop),
            rotation: self.sky_rotation(now) as f32,
            air: None,
        };
        let mut suns: Vec<Sun> = (0..self.suns.len()).map(|index| self.sun(index, tint, now)).collect();
        let sky = match self.sky.as_ref().and_then(|table| Some((table, table.preset?))) {
            Some((table, planet)) => self.preset(planet, table, &mut suns, now, floor),
            None => sky,
        };
        let is_on = |index: usize| self.suns.get(index).is_none_or(|table| table.visible.is_on(now));
        (
            sky,
            suns.into_iter()
                .enumerate()
                .filter(|(index, sun)| is_on(*index) && sun.illuminance != Vec3::ZERO)
                .map(|(_, sun)| sun)
                .collect(),
        )
    }

    /// `tint` is the sky's.
    fn sun(&self, index: usize, tint: Vec3, now: Now) -> Sun {
        let table = &self.suns[index];
        let usual = if table.from_sky {
            self.spot.1 * tint
        } else {
            Vec3::splat(DEFAULT_LUX)
        };
        let usual_color = if luminance(usual) > 0.0 {
            usual / luminance(usual)
        } else {
            Vec3::ONE
        };
        let lux = table
            .intensity
            .as_ref()
            .map_or(luminance(usual), |lux| lux.at(now) as f32);
        let illuminance = table
            .color
            .as_ref()
            .map_or(usual_color, |color| color.at(now).0.as_vec3())
            * lux;
        Sun {
            direction: self.direction(index, now),
            illuminance,
            radius: table.diameter.at(now).to_radians() / 2.0,
        }
    }

    /// The sky of the first sun, which the air dims and reddens in turn. With no sun, it adds one.
    fn preset(&self, planet: Planet, table: &SkyTable, suns: &mut Vec<Sun>, now: Now, floor: f64) -> Sky {
        // The sky changes slowly and costs much, so it is made for the frame's own time.
        let toward_sun = if suns.is_empty() {
            direction_from_degrees(135.0, 45.0)
        } else {
            self.direction(0, now.of_frame())
        };
        if suns.is_empty() {
            suns.push(Sun {
                direction: toward_sun,
                illuminance: Vec3::splat(DEFAULT_LUX),
                radius: Sun::USUAL_RADIUS,
            });
        }
        let sine = toward_sun.y as f32;
        let kept = self
            .last_skies
            .lock()
            .ok()
            .and_then(|last| last.clone())
            .filter(|(made_for, _)| *made_for == sine);
        let (_, skies) = kept.unwrap_or_else(|| (sine, planet.skies(sine)));
        let _ = self
            .last_skies
            .lock()
            .map(|mut last| *last = Some((sine, skies.clone())));

        let tint = suns[0].illuminance * table.intensity.at(now) as f32;
        let first = &mut suns[0];
        first.illuminance *= planet.sunlight(first.direction.y as f32);
        let (extinction, scale_height) = planet.haze();
        let stars = luminance(tint) * (-sine * 8.0 - 0.3).clamp(0.0, 1.0).powi(2);
        Sky {
            light: Environment {
                panorama: Some(skies.light),
                tint,
            },
            backdrop: Environment {
                panorama: Some(skies.backdrop),
                tint,
            },
            rotation: toward_sun.z.atan2(toward_sun.x) as f32,
            air: Some(Atmosphere {
                extinction: extinction * table.haze.at(now) as f32,
                floor,
                scale_height,
                sun: suns[0],
                stars,
            }),
        }
    }
}

/// A grey room, brighter above, with a fill and a rim soft box for metals to reflect.
fn studio() -> Panorama {
    let soft_boxes = [(110.0, 20.0, 1.6), (340.0, 35.0, 2.5)];
    Panorama::from_fn(UVec2::new(256, 128), |direction| {
        let soft_box = |(azimuth, elevation, nits): (f64, f64, f32)| {
            nits * ((direction.dot(direction_from_degrees(azimuth, elevation).as_vec3()) - 0.92) * 40.0).clamp(0.0, 1.0)
        };
        Vec3::splat(0.2 + 0.12 * direction.y + soft_boxes.map(soft_box).iter().sum::<f32>())
    })
}
