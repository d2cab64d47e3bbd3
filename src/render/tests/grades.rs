//! `[grade]`, and automatic exposure.

use crate::{
    base::color::{linear_from_srgb, srgb_from_linear},
    testing::*,
};

const LEVEL: f64 = 1.0 / 255.0;

fn graded(sky: &str, grade: &str) -> Picture {
    Studio::new(&format!(
        "render.samples = 1\ncamera.main = {{}}\nsky.color = {sky}\ngrade = {{ {grade} }}"
    ))
    .load(&[])
    .png(0)
}

#[test]
fn each_control_follows_its_formula() {
    let encoded = |linear: f32| f64::from(srgb_from_linear(linear));
    for (sky, grade, expected) in [
        ("'#cc6633'", "", [0.8, 0.4, 0.2]),
        ("[0.1, 0.2, 0.4]", "exposure = 1", [0.2, 0.4, 0.8].map(encoded)),
        ("[0.09, 0.18, 0.36]", "contrast = 2", [0.045, 0.18, 0.72].map(encoded)),
        ("[1, 0, 0]", "saturation = 0", [encoded(0.2126); 3]),
        ("'#cc6600'", "lift = 0.5, gain = [1, 0.5, 0.5]", [0.9, 0.35, 0.25]),
        ("'#cc6633'", "gamma = 0.5", [0.64, 0.16, 0.04]),
    ] {
        assert_close(graded(sky, grade).mean().truncate().as_dvec3(), expected, LEVEL);
    }
}

#[test]
fn white_balance_makes_a_tungsten_lamp_grey() {
    // CIE illuminant A in linear sRGB, at a quarter of its luminance.
    let mean = graded("[0.461, 0.2066, 0.0583]", "temperature = 2856").mean();
    assert_near(mean.x, mean.y.into(), 0.02);
    assert_near(mean.z, mean.y.into(), 0.02);
}

#[test]
fn the_corners_lose_the_vignettes_share_and_grain_has_its_deviation() {
    let picture = graded("[0.8, 0.8, 0.8]", "vignette = 0.5");
    assert_near(linear_from_srgb(picture.at(0, 0).y), 0.4, 0.012);
    assert_near(linear_from_srgb(picture.centre().y), 0.8, 0.01);

    let film = Studio::new("render.samples = 1\ncamera.main = {}\nsky.color = '#808080'\ngrade.grain = 0.05").load(&[]);
    let frames = [film.png(0), film.png(1), film.png(0)];
    let variance: f32 = frames[0].pixels().map(|pixel| (pixel.y - 0.502).powi(2)).sum::<f32>() / 4096.0;
    assert_near(variance.sqrt(), 0.05, 0.003);
    assert_near(frames[0].mean().y, 0.502, 0.003);
    assert!(frames[0] == frames[2] && frames[0].mean_difference(&frames[1]) > 0.04);
}

#[test]
fn a_bright_light_throws_a_level_streak_and_a_ghost_across_the_middle_and_red_fringes_outward() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.bulb = {{ shape = 'sphere', size = 0.3, position = [2, 2, 0], material.emission = [50, 50, 50] }}"
    ));
    let with = |grade: &str| studio.load(&[grade]).png(0);
    let streaked = with("grade.streaks=1");
    assert!(streaked.at(30, 12).z > 0.3 && streaked.at(52, 34).z == 0.0);
    let ghosted = with("grade.flare=1");
    assert!(ghosted.at(12, 52).z > 0.3 && ghosted.at(12, 12).z == 0.0);
    let fringed = with("grade.fringing=10");
    assert!(fringed.at(56, 10).x > fringed.at(56, 10).z + 0.2 && fringed.at(48, 13).z > fringed.at(48, 13).x + 0.2);
}

#[test]
fn automatic_exposure_holds_middle_grey_and_crosses_a_jump_smoothly_in_any_order() {
    let studio = Studio::new(
        "film = { duration = 6, fps = 8, size = [16, 16] }\nrender = { auto_exposure = 1, samples = 1 }\ncamera.main = {}
        sky.color = [{ t = 0, v = [0.01, 0.01, 0.01], ease = 'step' }, { t = 3, v = [10, 10, 10] }]",
    );
    let film = studio.load(&[]);
    let stops: Vec<f32> = (0..48)
        .map(|frame| (film.light(frame).centre().y / if frame < 24 { 0.01 } else { 10.0 }).log2())
        .collect();
    assert_near(stops[0].exp2() * 0.01, 0.18, 0.002);
    assert_near(stops[47].exp2() * 10.0, 0.18, 0.002);
    // Ten stops take three spans of four frames, and the spline's steepest slope is three quarters.
    assert!(
        stops.windows(2).all(|pair| (-1e-3..1.9).contains(&(pair[0] - pair[1]))),
        "{stops:?}"
    );
    assert!(studio.load(&[]).light(25) == film.light(25));
}
