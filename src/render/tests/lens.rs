//! The shutter, the lens and the pixel filter, against their formulas. Variances add under convolution, so each
//! blur's width follows from how much it widens a small bright square.

use std::f64::consts::PI;

use crate::testing::*;

/// Six pixels wide.
fn square(position: &str, more: &str) -> Studio {
    let material = "material = { color = [1, 1, 1], unlit = true }";
    Studio::new(&format!(
        "{FRONT_CAMERA}object.square = {{ shape = 'plane', size = 0.6, rotation = [90, 0, 0], position = {position}, \
            {material} }}\n{more}"
    ))
}

/// Four metres a frame, through the middle at frame 1.
const CROSSING: &str = "[{ t = 0, v = [-4, 0, 0], ease = 'linear' }, { t = 2, v = [4, 0, 0] }]";

#[test]
fn the_pixel_filter_is_blackman_harris_of_radius_one_and_a_half() {
    let image = square("[0, 0, 0]", "").light(0, &["render.samples=256"]).moments();
    assert_near(image.total, 36.0, 0.1);
    assert_near(image.centroid, 32.0, 0.01);
    // The window's variance is r²(1/3 + 2(-a₁ + a₂/4 - a₃/9) / (a₀π²)), and the square's is 6²/12.
    let window = 2.25 * (1.0 / 3.0 + 2.0 * (-0.48829 + 0.14128 / 4.0 - 0.01168 / 9.0) / (0.35875 * PI.powi(2)));
    assert_near(image.variance, 3.0 + window, 0.02);
}

#[test]
fn a_streak_is_as_long_as_the_shutter_and_centred_on_the_frame() {
    let studio = square(CROSSING, "film = { fps = 1, duration = 3 }\nrender.samples = 64");
    let still = studio.light(1, &["render.shutter=0"]).moments();
    // A box of width w has a variance of w²/12.
    let streak_length = |variance: f64| (12.0 * (variance - still.variance)).sqrt();
    for (shutter, pixels) in [(180, 20.0), (360, 40.0)] {
        let streak = studio.light(1, &[&format!("render.shutter={shutter}")]).moments();
        assert_near(streak.total, 36.0, 0.3);
        assert_near(streak.centroid, 32.0, 0.1);
        assert_near(streak_length(streak.variance), pixels, 0.4);
    }
    // At half speed the scene moves half as far, and is in the middle a frame later.
    let slowed = studio.light(2, &["time.speed=0.5"]).moments();
    assert_near(streak_length(slowed.variance), 10.0, 0.4);
}

#[test]
fn the_shutter_stops_at_a_cut_and_one_sample_is_the_frames_own_time() {
    let studio = square(
        CROSSING,
        "film = { fps = 1, duration = 3 }\nshot = [{ start = 0 }, { start = 1 }]",
    );
    assert_near(studio.light(1, &[]).moments().centroid, 37.0, 0.2);
    assert_near(studio.load(&[]).draft().light(1).moments().centroid, 32.0, 0.01);
}

#[test]
fn a_switch_or_a_step_never_shows_half_way() {
    let studio = square(
        "[{ t = 0, v = [-2, 0, 0], ease = 'step' }, { t = 0.5, v = [2, 0, 0] }]",
        "",
    );
    assert_near(studio.light(11, &["render.shutter=360"]).moments().centroid, 12.0, 0.1);
    assert_near(studio.light(12, &["render.shutter=360"]).moments().centroid, 52.0, 0.1);
    let appears = &["object.square.visible=[{ t = 0, v = false }, { t = 0.25, v = true }]"];
    assert_eq!(studio.light(5, appears).moments().total, 0.0);
    assert_near(studio.light(6, appears).moments().total, 36.0, 0.5);
}

#[test]
fn a_blur_circle_is_as_wide_as_a_thin_lens_makes_it() {
    let studio = square("[0, 0, 0]", "render.samples = 128");
    let pinhole = studio.light(0, &[]).moments();
    let in_focus = studio
        .light(0, &["camera.main.fstop=0.1", "camera.main.focus=square"])
        .moments();
    assert_near(in_focus.variance, pinhole.variance, 0.01);
    // The aperture is 562.5 mm. Focused at 2.5 m, it spreads a point at 10 m over three apertures there.
    let blurred = studio
        .light(0, &["camera.main.fstop=0.1", "camera.main.focus=2.5"])
        .moments();
    assert_near(blurred.total, 36.0, 0.3);
    assert_near(blurred.centroid, 32.0, 0.1);
    // A disc of diameter d has a variance of d²/16 along each axis.
    assert_near(4.0 * (blurred.variance - pinhole.variance).sqrt(), 3.0 * 5.625, 0.3);
}

#[test]
fn a_scene_a_thousand_kilometres_out_looks_the_same() {
    let studio = square("[0.33, 0, 0]", "");
    let far = &[
        "object.square.position=[1000000.33, 0, 0]",
        "camera.main.position=[1e6, 0, 10]",
    ];
    assert_near(
        studio.light(0, far).moments().centroid,
        studio.light(0, &[]).moments().centroid,
        0.001,
    );
}

#[test]
fn bloom_spreads_light_without_making_any() {
    let studio = square("[0, 0, 0]", "");
    let plain = studio.light(0, &["film.size=[256,256]"]);
    let bloomed = studio.light(0, &["film.size=[256,256]", "render.bloom=0.5"]);
    assert_near(bloomed.moments().total / plain.moments().total, 1.0, 0.02);
    assert!(plain.at(100, 128).y == 0.0 && bloomed.at(100, 128).y > 0.001);
}
