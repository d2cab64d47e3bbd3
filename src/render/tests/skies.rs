//! Preset skies and sky boxes.

use glam::Vec3;

use crate::testing::{fixtures::png, *};

/// The light from a direction, with the sun in the west.
fn toward(studio: &Studio, sun_elevation: f64, azimuth: f64, elevation: f64) -> Vec3 {
    let sun = format!("light.sun.elevation={sun_elevation}");
    let aim = format!("camera.main.rotation=[{elevation},{},0]", -azimuth);
    let film = studio.load(&["film.size=[8,8]", &sun, &aim]).draft();
    film.light(0).centre().truncate()
}

fn planet(name: &str) -> Studio {
    Studio::new(&format!(
        "sky.preset = '{name}'\nlight.sun = {{ kind = 'sun', azimuth = 270 }}\ncamera.main.fov = 2"
    ))
}

#[test]
fn earth_has_a_blue_day_and_a_red_sunset_and_mars_the_reverse() {
    for (name, sign) in [("earth", 1.0), ("mars", -1.0)] {
        let studio = planet(name);
        let blueness = |light: Vec3| sign * (light.z / light.x).ln();
        assert!(blueness(toward(&studio, 60.0, 90.0, 40.0)) > 0.7, "{name} by day");
        assert!(blueness(toward(&studio, 2.0, 274.0, 3.0)) < -0.3, "{name} at sunset");
    }
}

#[test]
fn night_is_dark_with_stars_and_no_sun_from_below() {
    let studio = planet("earth");
    let night = studio.light(
        0,
        &[
            "film.size=[256,256]",
            "light.sun.elevation=-30",
            "camera.main.fov=40",
            "camera.main.rotation=[50,0,0]",
        ],
    );
    let stars = night.pixels().filter(|pixel| pixel.y > 0.01).count();
    assert!(
        (5..2000).contains(&stars) && night.moments().total / 65_536.0 < 0.005,
        "{stars} pixels of stars"
    );
    let lid = &[
        "object.lid={ shape = 'plane', size = 9, position = [0, 1, 0] }",
        "camera.main.rotation=[90,0,0]",
        "light.sun.elevation=-30",
    ];
    assert!(studio.light(0, lid).centre().y < 0.005);
}

#[test]
fn haze_follows_beers_law_toward_the_skys_own_colour() {
    let studio = planet("mars");
    let wall = |metres: u32| {
        let wall = format!(
            "object.wall={{ shape = 'box', size = [1e4, 1e4, 1], position = [0, 0, -{metres}], \
             material = {{ color = [0, 0, 0], unlit = true }} }}"
        );
        studio.light(0, &[&wall, "camera.main.fov=0.01"]).centre().y
    };
    let sky = studio.light(0, &["camera.main.fov=0.01"]).centre().y;
    let [once, twice] = [20_000, 40_000].map(|metres| f64::from(1.0 - wall(metres) / sky));
    assert!((0.5..0.8).contains(&once));
    assert_near(twice, once * once, 0.005);
}

#[test]
fn six_faces_make_one_seamless_sky_either_way_up() {
    // The Vulkan specification's table of cube faces, inverted: each face's direction from its (s, t).
    let faces: [fn(f32, f32) -> [f32; 3]; 6] = [
        |s, t| [1.0, -t, -s],
        |s, t| [-1.0, -t, s],
        |s, t| [s, 1.0, t],
        |s, t| [s, -1.0, -t],
        |s, t| [s, -t, 1.0],
        |s, t| [-s, -t, -1.0],
    ];
    let studio = Studio::new(
        "sky.faces = ['0.png', '1.png', '2.png', '3.png', '4.png', '5.png']
        camera.main = { fov = 90, look_at = [1, 1, 1] }",
    );
    // From -1 to 1 across 64 pixels.
    let centred = |pixel: u32| (pixel as f32 - 31.5) / 32.0;
    for (flip, down) in [("none", 1.0), ("vertical", -1.0)] {
        for (index, face) in faces.iter().enumerate() {
            let texel = |x: u32, y: u32| {
                let direction = Vec3::from(face(centred(x), centred(y) * down)).normalize();
                let color = (direction * 127.0 + 128.0).extend(255.0);
                color.to_array().map(|value| value as u8)
            };
            studio.write(&format!("{index}.png"), png(64, 64, texel));
        }
        for corner in [Vec3::ONE, Vec3::NEG_ONE] {
            let aim = format!("camera.main.look_at=[{0},{0},{0}]", corner.x);
            let picture = studio.load(&[&format!("sky.flip={flip}"), &aim]).png(0);
            let forward = corner.normalize();
            let right = corner.cross(Vec3::Y).normalize();
            let up = right.cross(forward);
            for (x, y, pixel) in picture.0.enumerate_pixels() {
                let ray = (forward + right * centred(x) - up * centred(y)).normalize();
                let seen = Vec3::from_slice(&pixel.0) * 2.0 - 1.0;
                assert!(seen.abs_diff_eq(ray, 0.03), "{flip} at {x},{y}");
            }
        }
    }
}
