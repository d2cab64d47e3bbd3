//! A planet's outline, air and light, from any height.

use std::f64::consts::PI;

use crate::testing::*;

/// The sun is overhead at the origin, and the camera looks down at that from so far that the disc is 40 pixels in radius.
fn from_afar(body: &str, radius: f64, more: &str) -> Studio {
    let distance = 100.0 * radius;
    Studio::new(&format!(
        "film = {{ duration = 1, size = [100, 100] }}
        planet.body = '{body}'
        terrain.land = {{ fractal = {{ height = 0 }}, detail = 0, material = {{ color = [0.5, 0.5, 0.5], specular = 0 }} }}
        light.sun = {{ kind = 'sun', elevation = 90, azimuth = 90, intensity = 1 }}
        camera.main = {{ position = [0, {}, 0], rotation = [-90, 0, 0], focal_length = 1440 }}
        {more}",
        distance - radius
    ))
}

#[test]
fn a_globe_is_a_whole_disc_that_lambert_s_law_darkens_toward_its_limb() {
    let studio = from_afar("mars", 3_396_190.0, "sky.color = [0, 0, 0]\nrender.transparent = true");
    let picture = studio.light(0, &[]);
    assert_near(picture.mean().w, PI * 0.4 * 0.4, 0.006);
    assert_near(picture.centre().y, 0.5 / PI, 0.003);
    // At 0.79 of the radius.
    assert_near(picture.at(81, 50).y, 0.5 / PI * 0.62, 0.005);
}

#[test]
fn a_full_moon_has_no_dark_limb_and_is_far_brighter_than_a_half() {
    let studio = from_afar("moon", 1_737_400.0, "");
    let full = studio.light(0, &[]);
    assert_near(full.at(81, 50).y / full.centre().y, 1.0, 0.08);
    let half = studio.light(0, &["light.sun.elevation=0"]);
    // A matt ball's ratio is π.
    assert!(full.mean().y > 5.0 * half.mean().y);
    assert!(half.at(40, 50).y < 1e-5);
}

#[test]
fn the_earths_limb_is_blue_and_its_air_carries_twilight_past_the_terminator() {
    let studio = from_afar("earth", 6_378_137.0, "planet.sea_level = -100");
    let black = "terrain.land.material.color=[0,0,0]";
    let picture = studio.light(0, &[black]);
    assert!(picture.centre().z > 2.0 * picture.centre().x);
    assert!(picture.at(88, 50).x > 1.5 * picture.centre().x);
    let half = studio.light(0, &["light.sun.elevation=0"]);
    // These are 2° and 30° into the night.
    assert!(half.at(48, 50).z > 2.0 * half.at(30, 50).z);
    assert!(half.at(30, 50).y < 0.03 * half.at(70, 50).y);
}

#[test]
fn the_sky_darkens_with_height_as_the_air_above_thins() {
    let studio = Studio::new(
        "film = { duration = 1, size = [16, 16] }
        planet.body = 'earth'
        camera.main = { position = [0, 8000, 0], rotation = [90, 0, 0], fov = 1 }",
    );
    let low = studio.light(0, &[]).mean().x;
    // One scale height higher.
    assert_near(
        studio.light(0, &["camera.main.position=[0,16000,0]"]).mean().x / low,
        0.368,
        0.03,
    );
}

#[test]
fn the_sea_glints_where_it_mirrors_the_sun() {
    let studio = from_afar("earth", 6_378_137.0, "planet.sea_level = 1");
    let picture = studio.light(0, &[]);
    assert!(picture.centre().x > 2.5 * picture.at(70, 50).x);
}

#[test]
fn the_ground_has_no_crack_at_any_height_over_a_pole() {
    let studio = Studio::new(
        "film = { duration = 1, size = [64, 36] }
        render = { transparent = true, samples = 2, bounce = false }
        planet.body = 'moon'
        terrain.land.fractal = {}
        camera.main = { geo = { lat = -90, lon = 0 }, above = 'land', rotation = [-70, 30, 0], fov = 20 }",
    );
    for altitude in [1e6, 1e4, 1.0] {
        let picture = studio.light(0, &[&format!("camera.main.geo.altitude={altitude}")]);
        assert!(
            picture.pixels().all(|pixel| pixel.w == 1.0 && pixel.is_finite()),
            "{altitude} m"
        );
    }
}

#[test]
fn far_round_a_planet_a_thing_casts_its_shadow_as_at_the_origin() {
    let film = |origin: &str| {
        Studio::new(&format!(
            "film = {{ duration = 1, size = [48, 48] }}
            planet = {{ body = 'mars', origin = {origin}, date = 2021-04-19T07:34:00Z }}
            terrain.land = {{ fractal = {{ height = 0 }}, detail = 0 }}
            object.box = {{ shape = 'box', geo = {{ lat = 18, lon = 77, altitude = 1 }} }}
            camera.main = {{ look_at = 'box', orbit = {{ radius = 6, elevation = 50, azimuth = 30 }} }}"
        ))
    };
    let near = film("{ lat = 18, lon = 77 }").light(0, &[]);
    let far = film("{ lat = -40, lon = -100 }").light(0, &[]);
    assert!(near.mean_difference(&far) < 0.03 * f64::from(near.mean().x));
}
