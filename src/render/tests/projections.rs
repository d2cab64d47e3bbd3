//! Fisheye, 360°, stereo and orthographic cameras, lens shift and bokeh.

use glam::{DVec2, DVec3, Vec3};

use crate::testing::*;

/// A small white ball on black.
fn ball_at(position: [f64; 3], camera: &str) -> Studio {
    Studio::new(&format!(
        "film.size = [128, 64]\ncamera.main = {{ {camera} }}
        object.ball = {{ shape = 'sphere', size = 1, position = {position:?}, material = {{ unlit = true, color = [1, 1, 1] }} }}"
    ))
}

/// Of the green in those pixels that are `counted`, in pixels.
fn centroid_where(picture: &Picture, counted: impl Fn(u32, u32) -> bool) -> DVec3 {
    let pixels = picture.0.enumerate_pixels().filter(|(x, y, _)| counted(*x, *y));
    let sum: DVec3 = pixels
        .map(|(x, y, pixel)| DVec3::new(f64::from(x) + 0.5, f64::from(y) + 0.5, 1.0) * f64::from(pixel[1]))
        .sum();
    (sum / sum.z).with_z(0.0)
}

fn centroid(picture: &Picture) -> DVec3 {
    centroid_where(picture, |_, _| true)
}

#[test]
fn each_direction_lands_where_its_projection_puts_it() {
    let equirectangular = "projection = 'equirectangular'";
    for (camera, position, [x, y]) in [
        (equirectangular, [0.0, 0.0, -9.0], [64.0, 32.0]),
        (equirectangular, [9.0, 0.0, 0.0], [96.0, 32.0]),
        (equirectangular, [-7.0, 0.0, 7.0], [16.0, 32.0]),
        (equirectangular, [0.0, 7.0, -7.0], [64.0, 16.0]),
        ("projection = 'fisheye'", [7.0, 0.0, -7.0], [80.0, 32.0]),
        ("projection = 'fisheye', tilt = 45", [0.0, 0.0, -9.0], [64.0, 48.0]),
        ("projection = 'fisheye', fov = 360", [0.0, 5.0, 5.0], [64.0, 8.0]),
        (
            "projection = 'orthographic', height = 8",
            [2.0, 1.0, -50.0],
            [80.0, 24.0],
        ),
        ("fov = 90, shift = [0.25, 0.125]", [0.0, 0.0, -9.0], [48.0, 40.0]),
        // A frame of 4:1 fits the width of one of 2:1, at half the scale.
        ("fov = 90, aspect = 4", [0.0, 9.0, -9.0], [64.0, 16.0]),
        ("fov = 90, aspect = 1, fit = 'cover'", [2.5, 0.0, -10.0], [80.0, 32.0]),
    ] {
        assert_close(centroid(&ball_at(position, camera).light(0, &[])), [x, y, 0.0], 0.25);
    }
}

#[test]
fn a_panorama_of_a_sky_is_that_sky_with_no_seam_in_its_bloom() {
    let studio = Studio::new("film.size = [128, 64]\ncamera.main.projection = 'equirectangular'\nsky.hdri = 'sky.exr'");
    studio.write(
        "sky.exr",
        fixtures::panorama(image::ImageFormat::OpenExr, |toward: Vec3| (toward * 0.4 + 0.5).into()),
    );
    let picture = studio.light(0, &[]);
    for (x, y, pixel) in picture.0.enumerate_pixels() {
        let longitude = (f64::from(x) - 63.5) / 64.0 * std::f64::consts::PI;
        let latitude = (31.5 - f64::from(y)) / 64.0 * std::f64::consts::PI;
        let [around, up] = [longitude, latitude].map(DVec2::from_angle);
        assert_near(pixel[0], 0.5 + 0.4 * around.y * up.x, 0.02);
        assert_near(pixel[2], 0.5 - 0.4 * around.x * up.x, 0.02);
    }
    let glowing = ball_at([1.5, 0.0, 9.0], "projection = 'equirectangular'").light(0, &["render.bloom=0.5"]);
    // The ball is 3.4 pixels from the right edge.
    assert!(glowing.at(1, 32).y > 0.5 * glowing.at(119, 32).y && glowing.at(1, 32).y > 1e-4);
}

#[test]
fn a_fisheye_is_black_outside_its_circle_whatever_the_grade_and_its_depth_is_the_distance() {
    let studio = ball_at([6.0, 0.0, -8.0], "projection = 'fisheye'");
    let picture = studio
        .load(&[
            "sky.color=[0.5,0.5,0.5]",
            "grade={lift=0.2,grain=0.1}",
            "render.bloom=0.2",
        ])
        .png(0);
    assert_eq!(picture.at(30, 32), glam::Vec4::W);
    assert!(picture.at(34, 32).y > 0.5);
    assert_near(
        studio
            .load(&["object.ball.size=10"])
            .layers(0, &[Aov::Depth])
            .at("Z", 77, 32),
        5.0,
        0.1,
    );
}

#[test]
fn two_eyes_differ_by_the_parallax_and_agree_where_they_converge() {
    let eyes = |picture: Picture| {
        [
            centroid_where(&picture, |x, _| x < 64).x,
            centroid_where(&picture, |x, _| x >= 64).x - 64.0,
        ]
    };
    let studio = ball_at([0.0, 0.0, -8.0], "fov = 90, stereo = 1");
    let [left, right] = eyes(studio.light(0, &[]));
    assert_near(left - right, 32.0 / 8.0, 0.1);
    let [left, right] = eyes(studio.light(0, &["camera.main.convergence=8"]));
    assert_near(left - right, 0.0, 0.1);

    // In 360°, the eyes turn with the view, so a thing to the side has parallax too.
    let picture = ball_at([4.0, 0.0, 0.0], "projection = 'equirectangular', stereo = 0.4")
        .light(0, &["film.size=[128,128]", "render.samples=4"]);
    let parallax = centroid_where(&picture, |_, y| y < 64).x - centroid_where(&picture, |_, y| y >= 64).x;
    assert_near(parallax, 128.0 * 0.1 / std::f64::consts::TAU, 0.2);
}

#[test]
fn blades_shape_a_blur_circle_and_a_squeeze_narrows_it() {
    let studio = ball_at([0.0, 0.0, -40.0], "focal_length = 50, fstop = 0.1, focus = 2");
    let blur = |keys: &str| {
        studio.light(
            0,
            &[
                "film.size=[96,96]",
                "render.samples=256",
                &format!("camera.main={{{keys}}}"),
            ],
        )
    };
    let round = blur("").moments();
    assert_near(blur("squeeze=2").moments().variance / round.variance, 0.27, 0.04);
    // The radius is 15.8 pixels. A square of the same area has its corners at 19.8, and its sides at 14.
    let diamond = blur("blades=4");
    assert_near(diamond.moments().total, round.total, 0.03 * round.total);
    assert!(diamond.at(48 + 16, 48).y > 3.0 * diamond.at(48 + 11, 48 + 11).y);
}

#[test]
fn a_plate_keeps_its_bytes_under_any_tone_map_and_takes_a_catchers_shadow() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}render = {{ tonemap = 'agx', exposure = 2 }}
        light.sun = {{ kind = 'sun', elevation = 90 }}
        object.floor = {{ shape = 'plane', size = 40, shadow_catcher = true }}
        object.card = {{ shape = 'plane', size = 2, position = [0, 30, 0] }}"
    ));
    studio.write(
        "street.png",
        fixtures::png(128, 64, |x, y| [2 * x as u8, 200, y as u8, 255]),
    );
    let picture = studio.load(&["camera.main.plate=street.png"]).png(0);
    assert_eq!((picture.at(3, 5) * 255.0).round().to_array(), [70.0, 200.0, 5.0, 255.0]);
    assert!(picture.centre().y < 0.1);
}
