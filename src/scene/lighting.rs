//! The sky and the suns.

use std::sync::Arc;

use glam::{DQuat, DVec3, UVec2, Vec3};

use super::{
    assets::Assets,
    instant::{Dome, Sky, Sun},
    panorama::Panorama,
};
use crate::{
    anim::{clock::Now, transform::direction_from_degrees},
    color::luminance,
    diagnostic::Diagnostics,
    timeline::tables::{LightKind, LightTable, SkyTable},
};

pub const MOST_SUNS: usize = 8;
const DEFAULT_LUX: f32 = 3.0;

pub struct Lighting {
    sky: Option<SkyTable>,
    suns: Vec<LightTable>,
    backdrop: Option<Arc<Panorama>>,
    /// The backdrop less the spot that a sun has taken over, or the studio.
    light: Option<Arc<Panorama>>,
    /// That spot's direction and lux.
    spot: (DVec3, Vec3),
}

impl Lighting {
    pub fn new(sky: Option<SkyTable>, suns: Vec<LightTable>, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        if let Some(sky) = sky.as_ref().filter(|sky| sky.place.lacks(&["hdri", "color"])) {
            problems.error(&sky.place.span, "a sky needs `hdri` or `color`");
        }
        if let Some(extra) = suns.get(MOST_SUNS) {
            problems.error(&extra.place.span, format!("the limit is {MOST_SUNS} suns"));
        }
        let backdrop = sky.as_ref().and_then(|sky| assets.panorama(sky.hdri.as_ref()?, problems));
        let (mut light, mut spot) = (backdrop.clone(), (DVec3::Y, Vec3::ZERO));
        if let Some(sun) = suns.iter().find(|sun| sun.from_sky) {
            if let Some(found) = backdrop.as_deref().map(Panorama::brightest_spot) {
                (light, spot) =
                    (Some(Arc::new(found.rest)), (found.direction.as_dvec3().normalize(), found.illuminance));
            } else if sky.as_ref().is_none_or(|sky| sky.place.lacks(&["hdri"])) {
                problems.error(sun.place.near("from_sky"), "`from_sky` needs a `[sky]` with an `hdri`");
            }
        }
        if sky.is_none() && suns.is_empty() {
            light = Some(Arc::new(studio()));
        }
        Self { sky, suns, backdrop, light, spot }
    }

    fn sky_rotation(&self, now: Now) -> f64 {
        self.sky.as_ref().map_or(0.0, |sky| (sky.rotation.at(now) % 360.0).to_radians())
    }

    /// Toward a sun.
    pub fn direction(&self, sun: usize, now: Now) -> DVec3 {
        match &self.suns[sun] {
            LightTable { from_sky: true, .. } => DQuat::from_rotation_y(-self.sky_rotation(now)) * self.spot.0,
            sun => direction_from_degrees(sun.azimuth.at(now), sun.elevation.at(now)),
        }
    }

    pub fn at(&self, now: Now) -> (Sky, Vec<Sun>) {
        if self.sky.is_none() && self.suns.is_empty() {
            let key =
                Sun { direction: direction_from_degrees(220.0, 50.0), illuminance: Vec3::splat(2.2), radius: 0.1 };
            return (
                Sky { light: Dome { panorama: self.light.clone(), tint: Vec3::ONE }, ..Sky::default() },
                vec![key],
            );
        }
        let tint = self.sky.as_ref().map_or(Vec3::ZERO, |sky| {
            (sky.color.as_ref().map_or(DVec3::ONE, |color| color.at(now).0) * sky.intensity.at(now)).as_vec3()
        });
        let dome = |panorama: &Option<Arc<Panorama>>| Dome { panorama: panorama.clone(), tint };
        let sky =
            Sky { light: dome(&self.light), backdrop: dome(&self.backdrop), rotation: self.sky_rotation(now) as f32 };
        let sun = |(index, table): (usize, &LightTable)| {
            let LightKind::Sun = table.kind;
            let usual = if table.from_sky { self.spot.1 * tint } else { Vec3::splat(DEFAULT_LUX) };
            let usual_color = if luminance(usual) > 0.0 { usual / luminance(usual) } else { Vec3::ONE };
            let lux = table.intensity.as_ref().map_or(luminance(usual), |lux| lux.at(now) as f32);
            let illuminance = table.color.as_ref().map_or(usual_color, |color| color.at(now).0.as_vec3()) * lux;
            let sun = Sun {
                direction: self.direction(index, now),
                illuminance,
                radius: table.diameter.at(now).to_radians() / 2.0,
            };
            (table.visible.is_on(now) && illuminance != Vec3::ZERO).then_some(sun)
        };
        (sky, self.suns.iter().enumerate().filter_map(sun).collect())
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
