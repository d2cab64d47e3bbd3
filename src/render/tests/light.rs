//! Shading and shadows, against physics.

use std::f64::consts::PI;

use glam::Vec3;
use image::ImageFormat;

use crate::testing::{fixtures::panorama, *};

/// In direct light alone, for which there are formulas.
fn sunlit_floor(more: &str) -> Studio {
    Studio::new(&format!(
        "{TOP_CAMERA}render.bounce = false
        object.floor = {{ shape = 'plane', size = 100, {MATT} }}
        light.sun = {{ kind = 'sun', azimuth = 270, elevation = 45, intensity = {PI} }}\n{more}"
    ))
}

#[test]
fn a_white_ball_vanishes_in_a_white_furnace() {
    let mut film = format!("{FRONT_CAMERA}sky.color = [0.5, 0.5, 0.5]\n");
    for (x, roughness) in [(-2, 0.0), (0, 0.45), (2, 1.0)] {
        for (y, metallic) in [(-2, 0.0), (0, 0.5), (2, 1.0)] {
            let material = format!("{{ color = [1, 1, 1], roughness = {roughness}, metallic = {metallic} }}");
            film += &format!(
                "object.'{x},{y}' = {{ shape = 'sphere', size = 1.9, position = [{x}, {y}, 0], \
                    material = {material} }}\n"
            );
        }
    }
    let studio = Studio::new(&film);
    studio.write("even.hdr", panorama(ImageFormat::Hdr, |_| [0.5; 3]));
    for sky in [&[][..], &["sky.hdri=even.hdr"]] {
        let traced = studio.light(0, sky);
        assert_near(traced.mean().y, 0.5, 0.002);
        let direct = studio.light(0, &[sky, &["render.bounce=false"]].concat());
        direct.assert_uniform(0.5, 0.002);
        assert_near(traced.mean_difference(&direct), 0.0, 0.004);
    }
}

#[test]
fn sunlight_is_conserved_by_every_finish() {
    let studio = sunlit_floor("");
    for metallic in [0, 1] {
        let material = format!("object.floor.material={{ specular = 1, roughness = 0.8, metallic = {metallic} }}");
        // Summed over a ring of suns at each height, the sun's light must give what the even sky gives: 1.
        let mut albedo = 0.0;
        for step in 0..8 {
            let sine = (f64::from(step) + 0.5) / 8.0;
            let sun = format!("light.sun.elevation={}", sine.asin().to_degrees());
            let overrides = [
                "film.size=[4,4]",
                "render.samples=1",
                "camera.main.fov=1",
                &sun,
                &material,
            ];
            albedo += 2.0 * f64::from(studio.light(0, &overrides).centre().y) / 8.0;
        }
        assert_near(albedo, 1.0, 0.02);
    }
}

#[test]
fn light_falls_off_by_the_cosine_with_no_acne() {
    let studio = sunlit_floor("object.speck = { shape = 'box', size = 40, position = [0, -20.5, 0] }");
    for elevation in [90.0_f64, 60.0, 30.0, 4.0] {
        let picture = studio.light(0, &[&format!("light.sun.elevation={elevation}")]);
        picture.assert_uniform(elevation.to_radians().sin(), 0.002);
    }
    let wide_sun = ["light.sun.elevation=90", "light.sun.diameter=60", "render.exposure=2"];
    assert_near(studio.light(0, &wide_sun).centre().y, 4.0, 0.004);
}

#[test]
fn a_ball_shades_smoothly_up_to_its_terminator() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 0, 1000], focal_length = 16875 }}
        object.ball = {{ shape = 'sphere', size = 2, {MATT} }}
        light.sun = {{ kind = 'sun', azimuth = 90, elevation = 0, intensity = {PI} }}"
    ));
    // Lit along X, a unit ball's brightness is x, and the picture is 32/15 m wide.
    let row = studio.light(0, &["film.size=[256,256]"]).row(128);
    for (x, &value) in row.iter().enumerate().take(240).skip(130) {
        assert_near(value, (x as f64 + 0.5 - 128.0) / 120.0, 0.012);
    }
}

#[test]
fn a_shadow_falls_where_geometry_says_and_touches_its_caster() {
    // A thin wall 2 m high at x = 0, seen edge-on. A western sun at 45° darkens 2 m to its east.
    let studio = sunlit_floor(
        "object.wall = { shape = 'box', size = [0.01, 2, 20], position = [0, 1, 0], material.color = [0, 0, 0] }",
    );
    let row = studio.light(0, &["film.size=[256,256]"]).row(128);
    let lit = 0.5f64.sqrt();
    let shadow_length: f64 = row[128..].iter().map(|value| (1.0 - value / lit) / 40.0).sum();
    assert_near(shadow_length, 2.0, 0.05);
    assert!(
        row[130..200].iter().all(|&value| value < 1e-4),
        "light leaks: {:?}",
        &row[128..140]
    );
    for &value in &row[..126] {
        assert_near(value, lit, 0.002);
    }
}

#[test]
fn a_penumbra_is_the_suns_disc_seen_from_the_edge() {
    // A roof above the camera covers x < 0. The share of a disc beyond a chord at u is (acos u - u√(1 - u²)) / π.
    let studio = sunlit_floor("object.roof = { shape = 'plane', size = [50, 50], position = [-25, 12, 0] }");
    for (diameter, samples, tolerance) in [(20.0_f64, 256, 0.02), (8.0, 16, 2.0 / 16.0)] {
        let samples = format!("render.samples={samples}");
        let sun = format!("light.sun.diameter={diameter}");
        let picture = studio.light(0, &[&samples, "light.sun.elevation=90", &sun]);
        let half_width = 12.0 * (diameter / 2.0).to_radians().tan();
        for (x, value) in picture.row(32).into_iter().enumerate() {
            let metres = (x as f64 + 0.5 - 32.0) / 10.0;
            let u = (-metres / half_width).clamp(-1.0, 1.0);
            assert_near(value, (u.acos() - u * (1.0 - u * u).sqrt()) / PI, tolerance);
        }
    }
}

#[test]
fn no_sun_reaches_inside_a_closed_box_and_suns_add_up_outside() {
    let studio = sunlit_floor(&format!(
        "light.second = {{ kind = 'sun', elevation = 30, intensity = {PI} }}
        object.room = {{ shape = 'box', size = 30 }}"
    ));
    assert!(studio.light(0, &[]).pixels().all(|pixel| pixel.y == 0.0));
    let corner = studio.light(0, &["object.floor.visible=false", "camera.main.look_at=[15,-15,5]"]);
    assert!(corner.pixels().all(|pixel| pixel.y == 0.0));
    assert_near(
        studio.light(0, &["object.room.visible=false"]).centre().y,
        0.5f64.sqrt() + 0.5,
        0.002,
    );
}

#[test]
fn a_panorama_lies_as_documented_behind_and_in_a_mirror_and_as_light() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.hdri = 'sky.exr'
        object.ball = {{ shape = 'sphere', size = 4, \
            material = {{ color = [1, 1, 1], metallic = 1, roughness = 0 }} }}"
    ));
    studio.write(
        "sky.exr",
        panorama(ImageFormat::OpenExr, |direction| (direction + 1.0).into()),
    );
    let assert_sees = |overrides: &[&str], expected: Vec3| {
        let seen = studio.light(0, overrides).centre().truncate();
        assert!(seen.abs_diff_eq(expected + 1.0, 0.07), "{seen} for {expected}");
    };
    assert_sees(&["object.ball.visible=false"], Vec3::NEG_Z);
    // Turned clockwise by a quarter, the west comes to the north.
    assert_sees(&["object.ball.visible=false", "sky.rotation=90"], Vec3::NEG_X);
    assert_sees(&["sky.rotation=90"], Vec3::X);
    // A sky of 1 + d gives a matt surface 1 + 2n/3.
    assert_sees(
        &["object.ball.material={ metallic = 0, specular = 0 }"],
        Vec3::Z * 2.0 / 3.0,
    );
}

#[test]
fn a_sun_from_the_sky_takes_over_the_brightest_spot_and_its_light() {
    let toward = Vec3::new(0.6, 0.64, -0.48);
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.hdri = 'sky.hdr'\nobject.floor = {{ shape = 'plane', size = 100, {MATT} }}"
    ));
    let radiance = |direction: Vec3| {
        if direction.angle_between(toward) < 0.04 {
            1024.0
        } else {
            0.25
        }
    };
    studio.write(
        "sky.hdr",
        panorama(ImageFormat::Hdr, |direction| [radiance(direction); 3]),
    );
    let with_sun = &["light.sun={ kind = 'sun', from_sky = true }"];
    let rotation: glam::Quat =
        serde_json::from_value(studio.probe(0.0, with_sun)["nodes"]["sun"]["rotation"].clone()).unwrap();
    assert!((rotation * Vec3::Z).angle_between(toward) < 0.01);
    let sky_alone = f64::from(studio.light(0, &[]).centre().y);
    assert!(sky_alone > 1.0);
    assert_near(studio.light(0, with_sun).centre().y, sky_alone, sky_alone * 0.02);
}

#[test]
fn with_no_light_a_studio_shows_the_scene_against_black() {
    let picture = Studio::new(&format!("{FRONT_CAMERA}object.ball = {{ shape = 'sphere', size = 4 }}")).light(0, &[]);
    assert!(picture.centre().y > 0.2 && picture.at(0, 0).y == 0.0);
}
