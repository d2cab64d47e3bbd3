//! Clouds, and fog's effect on light.

use crate::testing::*;

/// From straight below, with each ray nearly upright.
const LOOKING_UP: &str = "film = { duration = 200, size = [96, 96], fps = 1 }
    render = { samples = 1, bounce = false }
    sky.color = [0, 0, 1]
    light.sun = { kind = 'sun', elevation = 90, color = [1, 1, 0], intensity = 3.14159 }
    clouds = { base = 20000, thickness = 300, cirrus = 0, change = 0 }
    camera.main = { position = [0, 1, 0], rotation = [90, 0, 0], fov = 30 }\n";

const GROUND: [&str; 2] = [
    "object.ground={shape='plane',size=1e5,material={color=[1,1,1],specular=0}}",
    "camera.main={position=[0,19000,0],rotation=[-90,0,0]}",
];

#[test]
fn cover_is_the_share_of_the_sky_that_is_hidden_and_of_the_ground_that_is_shaded() {
    let studio = Studio::new(LOOKING_UP);
    for cover in [0.0, 0.2, 0.5, 0.8, 1.0] {
        let setting = format!("clouds.cover={cover}");
        let sky = studio.light(0, &[&setting]);
        let clouded = sky.pixels().filter(|pixel| pixel.x > 0.02).count() as f64 / (96.0 * 96.0);
        assert_near(clouded, cover, 0.12);
        let ground = studio.light(0, &[&setting, GROUND[0], GROUND[1]]);
        let shaded = ground.pixels().filter(|pixel| pixel.x < 0.75).count() as f64 / (96.0 * 96.0);
        assert_near(shaded, cover, 0.12);
    }
}

#[test]
fn clouds_drift_with_the_wind() {
    let studio = Studio::new(LOOKING_UP);
    let before = studio.light(0, &[]);
    let wind = "clouds.wind=[10,0]";
    let following = studio.light(100, &[wind, "camera.main.position=[1000,1,0]"]);
    assert!(following.mean_difference(&before) < 0.02 * studio.light(100, &[wind]).mean_difference(&before));
}

#[test]
fn a_cloud_hides_only_what_is_beyond_it_and_is_nearly_white_from_above() {
    let studio = Studio::new(&format!(
        "{LOOKING_UP}object.card = {{ shape = 'plane', size = 1e5, material = {{ color = [0, 0, 0], unlit = true }} }}"
    ));
    let from_above = [
        "clouds.cover=1",
        "camera.main={position=[0,22000,0],rotation=[-90,0,0]}",
    ];
    let seen = |card: &str| studio.light(0, &[from_above[0], from_above[1], card]).mean().x;
    assert!((0.6..1.05).contains(&seen("object.card.position=[0,19000,0]")));
    assert_near(seen("object.card.position=[0,21000,0]"), 0.0, 1e-6);
    studio.film("film.duration = 1\ncamera.main = {}\nclouds = {}");
    studio.assert_refused(&[], &["clouds need"]);
}

#[test]
fn fog_dims_a_sun_and_a_lamp_by_beers_law_and_banks_make_it_uneven() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}render.bounce = false\nobject.floor = {{ shape = 'plane', size = 100, {MATT} }}"
    ));
    let fog = "fog={density=0.05,floor=20,height=1,color=[0,0,0]}";
    let loss =
        |light: &str| -f64::from(studio.light(0, &[light, fog]).centre().y / studio.light(0, &[light]).centre().y).ln();
    // The camera is 10 m up.
    assert_near(
        loss("light.sun={kind='sun',elevation=30}"),
        0.05 * (10.0 + 2.0 * 21.0),
        0.01,
    );
    assert_near(
        loss("light.lamp={kind='point',position=[3,4,0],radius=0}"),
        0.05 * (10.0 + 5.0),
        0.01,
    );
    let banked = studio.light(0, &["sky.color=[1,1,1]", fog, "fog={banks=1,bank_size=2}"]);
    let values = || banked.pixels().map(|pixel| pixel.y);
    assert!(values().fold(0.0, f32::max) > 0.85 && values().fold(1.0, f32::min) < 0.3);
}
