//! The tables of the sky, the suns and the fog, and the environment maps that they name.

use std::sync::{Arc, Mutex};

use glam::{DVec3, UVec2, Vec3};

use crate::{
    anim::transform::direction_from_degrees,
    base::diagnostic::Diagnostics,
    geo::body::Body,
    load::{assets::Assets, planet::Planet},
    sky::{
        cube_map,
        panoramas::{Outlook, Skies},
    },
    snapshot::{Sun, panorama::Panorama},
    timeline::tables::{FogTable, LightTable, SkyTable},
};

const MAX_SUNS: usize = 8;

pub struct Lighting {
    pub sky: Option<SkyTable>,
    /// Whose air the sky is: the preset's or, with no sky, the planet's own.
    pub preset: Option<Body>,
    pub fog: Option<FogTable>,
    pub suns: Vec<LightTable>,
    /// Whether default lighting stands in, because the film has no sky and no light of any kind.
    pub is_studio: bool,
    /// The environment map that the camera sees.
    pub backdrop: Option<Arc<Panorama>>,
    /// The environment map that lights the scene: the backdrop less `extracted_sun`, or the studio.
    pub environment: Option<Arc<Panorama>>,
    pub extracted_sun: ExtractedSun,
    /// The preset sky that was last evaluated.
    pub sky_cache: Mutex<Option<CachedSky>>,
}

/// The backdrop's brightest spot, which a sun with `from_sky` takes over. Failing that, a bright enough one
/// becomes a sun by itself.
pub struct ExtractedSun {
    /// Before the sky's rotation.
    pub direction: DVec3,
    /// Lux.
    pub illuminance: Vec3,
    /// Half its width in radians, if it is a sun by itself.
    pub own_radius: Option<f64>,
}

pub struct CachedSky {
    pub outlook: Outlook,
    pub skies: Skies,
}

impl Lighting {
    pub fn new(
        sky: Option<SkyTable>,
        fog: Option<FogTable>,
        suns: Vec<LightTable>,
        planet: Option<&Planet>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Self {
        if let Some(sky) = &sky {
            check_sky_keys(sky, problems);
        }
        if let Some(fog) = &fog {
            fog.place.require(&["bank_size"], &["banks"], problems);
        }
        if let Some(extra) = suns.get(MAX_SUNS) {
            problems.error(&extra.place.span, format!("the limit is {MAX_SUNS} suns"));
        }
        if let Some(sun) = suns
            .first()
            .filter(|_| planet.is_some_and(|planet| planet.sun_at(0.0).is_some()))
        {
            for span in ["azimuth", "elevation", "from_sky"]
                .into_iter()
                .filter_map(|key| sun.place.key(key))
            {
                problems.warning(span, "the planet's `date` places the first sun, in place of this");
            }
        }
        let backdrop = sky.as_ref().and_then(|sky| load_backdrop(sky, assets, problems));
        // A sphere with only a radius has no air, as the Moon has none.
        let own_air = planet.map(|planet| planet.globe.body.unwrap_or(Body::Moon));
        let mut lighting = Self {
            preset: sky.as_ref().map_or(own_air, |sky| sky.preset),
            sky,
            fog,
            suns,
            is_studio: false,
            environment: backdrop.clone(),
            backdrop,
            extracted_sun: ExtractedSun {
                direction: DVec3::Y,
                illuminance: Vec3::ZERO,
                own_radius: None,
            },
            sky_cache: Mutex::default(),
        };
        lighting.extract_sun(problems);
        lighting
    }

    /// Moves the backdrop's brightest spot out of the environment map, if it is a sun or a sun has `from_sky`.
    fn extract_sun(&mut self, problems: &mut Diagnostics) {
        let mut from_sky = self.suns.iter().filter(|sun| sun.from_sky);
        let taker = from_sky.next();
        if let Some(second) = from_sky.next() {
            problems.error(second.place.near("from_sky"), "only one sun can be taken from the sky");
        }
        if let Some(backdrop) = &self.backdrop {
            let spot = backdrop.brightest_spot();
            if taker.is_some() || spot.is_sun {
                self.environment = Some(Arc::new(spot.rest));
                self.extracted_sun = ExtractedSun {
                    direction: spot.direction.as_dvec3().normalize(),
                    illuminance: spot.illuminance,
                    own_radius: taker.is_none().then(|| f64::from(spot.radius).max(Sun::USUAL_RADIUS)),
                };
            }
        } else if let Some(sun) = taker
            && self.sky.as_ref().is_none_or(|sky| sky.place.lacks(&["hdri", "faces"]))
        {
            let message = "`from_sky` needs a `[sky]` with `hdri` or `faces`";
            problems.error(sun.place.near("from_sky"), message);
        }
    }

    /// For a film with no lamps.
    pub(super) fn use_studio_if_dark(&mut self) {
        if self.sky.is_none() && self.suns.is_empty() {
            self.is_studio = true;
            self.environment = Some(Arc::new(studio_environment()));
        }
    }
}

fn check_sky_keys(sky: &SkyTable, problems: &mut Diagnostics) {
    let place = &sky.place;
    if place.lacks(&["hdri", "color", "faces", "preset"]) {
        problems.error(&place.span, "a sky needs one of `hdri`, `faces`, `color` and `preset`");
    }
    place.require(&["flip"], &["faces"], problems);
    place.require(&["haze"], &["preset"], problems);
}

fn load_backdrop(sky: &SkyTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Arc<Panorama>> {
    let Some(files) = &sky.faces else {
        return assets.panorama(sky.hdri.as_ref()?, problems);
    };
    // All six are loaded before any failure returns, so that each is reported.
    let loaded = files.each_ref().map(|file| assets.panorama(file, problems));
    let faces: Vec<&Panorama> = loaded.iter().map(Option::as_deref).collect::<Option<_>>()?;
    Some(Arc::new(cube_map::panorama(faces.try_into().ok()?, sky.flip)))
}

/// A round light in the studio, for metals to reflect. Its angles are in degrees.
struct Softbox {
    azimuth: f64,
    elevation: f64,
    nits: f32,
}

impl Softbox {
    const FILL: Self = Self {
        azimuth: 110.0,
        elevation: 20.0,
        nits: 1.6,
    };
    const RIM: Self = Self {
        azimuth: 340.0,
        elevation: 35.0,
        nits: 2.5,
    };

    /// Its edge is 23° from its centre, and it is at full brightness within 19°.
    const EDGE_COSINE: f32 = 0.92;
    const EDGE_SHARPNESS: f32 = 40.0;

    fn radiance(&self, direction: Vec3) -> f32 {
        let cosine = direction.dot(direction_from_degrees(self.azimuth, self.elevation).as_vec3());
        self.nits * ((cosine - Self::EDGE_COSINE) * Self::EDGE_SHARPNESS).clamp(0.0, 1.0)
    }
}

/// A grey room that is brighter above, with two softboxes. The key light is a sun, so that it casts shadows.
fn studio_environment() -> Panorama {
    Panorama::from_fn(UVec2::new(256, 128), |direction| {
        let walls = 0.2 + 0.12 * direction.y;
        let softboxes = Softbox::FILL.radiance(direction) + Softbox::RIM.radiance(direction);
        Vec3::splat(walls + softboxes)
    })
}
