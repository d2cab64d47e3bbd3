//! Indirect light, against physics.

use std::f64::consts::PI;

use serde_json::json;

use crate::testing::*;

/// Six walls with no thickness, four metres apart, that meet exactly.
fn room(wall: &str) -> String {
    let sides = [
        ("0, -2, 0", "0, 0, 0"),
        ("0, 2, 0", "180, 0, 0"),
        ("0, 0, -2", "90, 0, 0"),
        ("0, 0, 2", "-90, 0, 0"),
        ("-2, 0, 0", "0, 0, -90"),
        ("2, 0, 0", "0, 0, 90"),
    ];
    let side = |(index, (position, rotation))| {
        format!("object.wall{index} = {{ {wall}, position = [{position}], rotation = [{rotation}] }}\n")
    };
    sides.into_iter().enumerate().map(side).collect()
}

/// The same room as one mesh of twelve triangles, as a modeller would export it.
fn cube() -> Gltf {
    let mut cube = Gltf::square();
    let corners: Vec<f32> = (0..8)
        .flat_map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -2.0 } else { 2.0 }))
        .collect();
    let positions = cube.floats("VEC3", &corners);
    let quads = [
        [0u8, 1, 3, 2],
        [4, 6, 7, 5],
        [0, 4, 5, 1],
        [2, 3, 7, 6],
        [0, 2, 6, 4],
        [1, 5, 7, 3],
    ];
    let indices: Vec<u8> = quads
        .iter()
        .flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner]))
        .collect();
    let indices = cube.accessor("SCALAR", Gltf::UNSIGNED_BYTE, &indices, 36);
    *cube.primitive() = json!({ "attributes": { "POSITION": positions }, "indices": indices, "material": 0 });
    cube.0["materials"][0] = json!({ "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0 } });
    cube
}

#[test]
fn a_closed_room_under_a_bright_sky_is_black() {
    let studio = Studio::empty();
    studio
        .write("cube.gltf", cube().text())
        .write("defaults.toml", "film = { size = [96, 64], duration = 1 }");
    for walls in [
        room("shape = 'plane', size = 4"),
        "object.room = { shape = 'box', size = 4 }".into(),
        "object.room.model = 'cube.gltf'".into(),
    ] {
        studio.film(&format!(
            "sky.color = [100, 100, 100]
            light.sun = {{ kind = 'sun', intensity = 100 }}
            light.porch = {{ kind = 'point', position = [2.5, 2.5, -2.5], intensity = 100 }}
            camera.main = {{ position = [-1.5, 0, 1.5], look_at = [2, 0, -2], fov = 100 }}
            object.chrome = {{ shape = 'sphere', material = {{ metallic = 1, roughness = 0.1 }} }}\n{walls}"
        ));
        for overrides in [
            &[][..],
            &["film.size=[320,200]", "light.sun.azimuth=310", "light.sun.elevation=20"],
        ] {
            let brightest = studio
                .light(0, overrides)
                .pixels()
                .map(|pixel| pixel.y)
                .fold(0.0, f32::max);
            assert_eq!(brightest, 0.0, "{walls} {overrides:?}");
        }
    }
}

#[test]
fn an_integrating_sphere_sums_every_bounce() {
    let studio = Studio::new(
        "camera.main.position = [0, 0, 1]
        light.bulb = { kind = 'point', intensity = 4, radius = 0 }
        object.sphere = { shape = 'sphere', size = 4, material = { color = [0.2, 0.5, 0.7], specular = 0 } }",
    );
    let centre = studio.light(0, &[]).centre();
    for (radiance, albedo) in [(centre.x, 0.2), (centre.y, 0.5), (centre.z, 0.7)] {
        assert_near(f64::from(radiance) / (albedo / PI / (1.0 - albedo)), 1.0, 0.06);
    }
    assert_near(studio.light(0, &["render.bounce=false"]).centre().y, 0.5 / PI, 0.002);
}

#[test]
fn a_disc_hides_the_sky_and_lights_the_floor_by_its_form_factor() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 0.8, 4], look_at = [0, 0, 0], fov = 8 }}
        sky.color = [0, 1, 0]
        object.floor = {{ shape = 'plane', size = 100, {MATT} }}
        object.disc = {{ shape = 'cylinder', size = [2, 0.001, 2], position = [0, 1, 0], \
            material = {{ color = [0, 0, 0], specular = 0, emission = [1, 0, 0] }} }}"
    ));
    // r² / (r² + h²). A small mover is found by different rays from those that find the static scene.
    let mover = &[
        "object.disc.size=[0.8,0.001,0.8]",
        "object.disc.position=[{t=0,v=[0,0.4,0]},{t=9,v=[0,0.5,0]}]",
    ];
    for overrides in [&[][..], mover] {
        let centre = studio.light(0, overrides).centre();
        assert_near(centre.x, 0.5, 0.05);
        assert_near(centre.y, 0.5, 0.05);
    }
}

#[test]
fn a_red_wall_tints_the_floor_and_follows_a_keyed_sun() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}object.floor = {{ shape = 'plane', size = 400, \
            material = {{ color = [0.02, 0.02, 0.02], specular = 0 }} }}
        object.wall = {{ shape = 'box', size = [0.1, 400, 400], position = [-1, 0, 0], \
            material = {{ color = [1, 0, 0], specular = 0 }} }}
        light.sun = {{ kind = 'sun', azimuth = 90, elevation = [{{ t = 0, v = 30 }}, {{ t = 0.5, v = 60 }}], \
            intensity = {PI} }}"
    ));
    // An endless wall fills half of the floor's sky.
    for (frame, elevation) in [(0, 30f64), (20, 60.0)] {
        let centre = studio.light(frame, &[]).centre();
        assert_near((centre.x - centre.y) / 0.02, elevation.to_radians().cos() / 2.0, 0.04);
    }
}

#[test]
fn a_patch_of_wall_does_not_flicker_as_the_camera_or_the_sun_moves() {
    let view = [
        "film.size=[128,72]",
        "render.samples=16",
        "camera.main={look_at=[-1.5,1.3,-3.5],fov=10}",
    ];
    let turning = ["light.sun.azimuth=[{t=0,v=70,ease='linear'},{t=2,v=75}]"];
    for sun in [&[][..], &turning] {
        let film = Studio::empty().load_file(INTERIOR, &[&view, sun].concat());
        let levels: Vec<f32> = (0..8).map(|frame| film.light(frame).mean().y).collect();
        let is_steady = levels.windows(2).all(|pair| (pair[1] / pair[0] - 1.0).abs() < 0.03);
        assert!(is_steady, "{levels:?}");
    }
}
