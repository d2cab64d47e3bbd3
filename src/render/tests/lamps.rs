//! Point lights, spot lights and fog, against their formulas.

use std::f64::consts::PI;

use serde_json::json;

use crate::testing::*;

fn floor(more: &str) -> Studio {
    Studio::new(&format!(
        "{TOP_CAMERA}object.floor = {{ shape = 'plane', size = 100, {MATT} }}\n{more}"
    ))
}

/// Where a pixel of the row below the middle looks, as metres from the origin.
fn distance(x: usize) -> f64 {
    f64::hypot((x as f64 - 31.5) / 10.0, 0.05)
}

#[test]
fn a_lamp_follows_the_inverse_square_and_a_spot_its_cone() {
    let studio = floor(
        "object.arm.position = [0, 1, 0]
        light.lamp = { kind = 'point', parent = 'arm', position = [0, 1, 0], intensity = 10 }",
    );
    let bare = |x: usize| 10.0 / PI * 2.0 / f64::hypot(distance(x), 2.0).powi(3);
    for (x, light) in studio.light(0, &[]).row(32).into_iter().enumerate() {
        assert_near(light / bare(x), 1.0, 0.01);
    }
    for [inner, outer] in [[20f64, 45.0], [40.0, 80.0]] {
        let cone = format!("light.lamp.cone=[{inner},{outer}]");
        let picture = studio.light(0, &["light.lamp.kind=spot", "light.lamp.look_at=floor", &cone]);
        let [inner, outer] = [inner, outer].map(|angle| angle.to_radians().cos());
        for (x, light) in picture.row(32).into_iter().enumerate() {
            let cosine = 2.0 / f64::hypot(distance(x), 2.0);
            let share = ((cosine - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2);
            assert_near(light / bare(x), share, 0.035);
        }
    }
}

#[test]
fn a_penumbra_is_as_wide_as_the_lamp_makes_it() {
    // The edge is half-way up, so the penumbra is as wide as the lamp.
    let studio = floor(
        "light.lamp = { kind = 'point', position = [0, 24, 0], intensity = 1800 }
        object.roof = { shape = 'plane', size = 20, position = [10, 12, 0] }",
    );
    let share = |radius: f64, x: usize| {
        let radius = format!("light.lamp.radius={radius}");
        let picture = studio.light(0, &["film.size=[256,256]", "render.bounce=false", &radius]);
        (0..256).map(|y| picture.row(y)[x] / picture.row(y)[20]).sum::<f64>() / 256.0
    };
    assert_near(share(0.0, 128 - 12), 1.0, 0.03);
    assert_near(share(0.0, 128 + 12), 0.0, 0.01);
    // The share of a disc beyond a chord at half its radius.
    assert_near(share(1.0, 128 + 20), 0.196, 0.06);
    assert_near(share(1.0, 128 + 48), 0.0, 0.01);
}

#[test]
fn sixteen_lamps_each_cast_a_shadow() {
    let places: Vec<[f64; 2]> = (0..16)
        .map(|i| f64::from(i) * PI / 8.0)
        .map(|angle| [2.5 * angle.cos(), 2.5 * angle.sin()])
        .collect();
    let lamp = |(i, [x, z]): (usize, &[f64; 2])| {
        let aim = if i % 2 == 0 {
            "kind = 'point'"
        } else {
            "kind = 'spot', look_at = [0, 0, 0], cone = [50, 55]"
        };
        format!("light.lamp{i} = {{ {aim}, position = [{x}, 2, {z}], intensity = 1, radius = 0 }}\n")
    };
    let lamps: String = places.iter().enumerate().map(lamp).collect();
    let studio = floor(&format!(
        "{lamps}object.wall = {{ shape = 'box', size = [0.02, 5, 20], position = [0.45, 2.5, 0] }}"
    ));
    let lit = |&[x, z]: &[f64; 2]| 2.0 / PI / ((x + 0.45).powi(2) + (z - 0.05).powi(2) + 4.0).powf(1.5);
    let expected: f64 = places.iter().filter(|[x, _]| *x < 0.45).map(lit).sum();
    assert_near(
        studio.light(0, &["render.bounce=false"]).row(32)[27] / expected,
        1.0,
        0.01,
    );
}

#[test]
fn a_model_brings_its_lights() {
    let mut model = Gltf::square();
    let down = [-0.5f64.sqrt(), 0.0, 0.0, 0.5f64.sqrt()];
    model.0["nodes"][0] =
        json!({ "translation": [0, 2, 0], "rotation": down, "extensions": { "KHR_lights_punctual": { "light": 0 } } });
    model.0["extensionsRequired"] = json!(["KHR_lights_punctual"]);
    let studio = floor("object.rig.model = 'rig.gltf'");
    for (light, lux) in [
        (json!({ "type": "point", "intensity": 8, "color": [0, 0.5, 0] }), 1.0),
        (
            json!({ "type": "point", "intensity": 4, "range": 4 }),
            1.0 - 0.5f64.powi(4),
        ),
        (
            json!({ "type": "spot", "intensity": 12, "spot": { "innerConeAngle": 0.2 } }),
            3.0,
        ),
        (json!({ "type": "directional", "intensity": 2 }), 2.0),
    ] {
        model.0["extensions"] = json!({ "KHR_lights_punctual": { "lights": [light] } });
        studio.write("rig.gltf", model.text());
        assert_near(studio.light(0, &[]).centre().y, lux / PI, 0.005);
    }
    assert_near(
        studio.light(0, &["object.rig.light_strength=0.5"]).centre().y,
        1.0 / PI,
        0.005,
    );
}

#[test]
fn a_key_of_another_kind_of_light_is_refused() {
    let studio = floor("light.lamp.kind = 'point'");
    for (key, word) in [
        ("azimuth=3", "nothing for a point light"),
        ("cone=[1,2]", "nothing for a point light"),
        ("parent=lamp", "depends on itself"),
    ] {
        studio.assert_refused(&[&format!("light.lamp.{key}")], &[word]);
    }
    studio.assert_refused(&["light.lamp={kind='sun',radius=1}"], &["nothing for a sun"]);
    studio.assert_refused(&["light.lamp={kind='spot',cone=[30,20]}"], &["inner"]);
}

#[test]
fn fog_dims_by_beers_law_and_thins_with_height() {
    let studio = floor("fog = { density = 0.1, floor = 20, color = [0, 0, 0] }\nsky.color = [1, 1, 1]");
    assert_near(studio.light(0, &[]).centre().y, (-1f64).exp(), 0.003);
    let depth = 0.1 * (2.0 + 4.0 * (1.0 - (-2f64).exp()));
    assert_near(
        studio.light(0, &["fog.floor=2", "fog.height=4"]).centre().y,
        (-depth).exp(),
        0.003,
    );
}

#[test]
fn a_beam_and_a_sun_shaft_scatter_as_much_as_the_air_that_they_cross() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}fog = {{ density = 0.001, floor = 100, anisotropy = 0 }}"
    ));
    let scattered = 0.001 / (4.0 * PI) * (-0.01f64).exp();
    // Along a line d from a lamp, 1 / r² integrates to the angle that it spans, over d.
    let beam = &["light.lamp={kind='spot',position=[0,2,0],rotation=[-90,0,0],cone=[29.9,30],intensity=1000,radius=0}"];
    let radiance = f64::from(studio.light(0, beam).centre().y);
    assert_near(radiance / (1000.0 * scattered * 60f64.to_radians() / 2.05), 1.0, 0.04);

    // The sun reaches the camera's ray only through a gap 4 m wide.
    studio.film(&format!(
        "{FRONT_CAMERA}fog = {{ density = 0.001, floor = 100, anisotropy = 0 }}
        render.bounce = false
        light.sun = {{ kind = 'sun', elevation = 90, intensity = 1000 }}
        object.near = {{ shape = 'box', size = [50, 0.1, 20], position = [0, 5, 12] }}
        object.far = {{ shape = 'box', size = [50, 0.1, 20], position = [0, 5, -12] }}
        object.back = {{ shape = 'box', size = [50, 9, 1], position = [0, 0, -5] }}"
    ));
    let radiance = f64::from(studio.light(0, &[]).centre().y);
    assert_near(radiance / (1000.0 * scattered * 4.0), 1.0, 0.1);
}
