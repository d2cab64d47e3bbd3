//! Layered and transparent materials, against their formulas.

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::testing::{fixtures::png, *};

#[test]
fn each_extension_reflects_and_transmits_what_its_formula_says() {
    let mut gltf = Gltf::square();
    let grey = gltf.texture(&png(1, 1, |_, _| [128; 4]));
    // Head-on and smooth, under an even sky of 1 and before a wall of 0.5.
    let film = "object.model.scale = 2\nsky.color = [1, 1, 1]\nrender.bounce = false
        [object.behind]
        shape = 'box'
        size = [9, 9, 0.1]
        position = [0, 0, -3]
        material = { color = [0.5, 0.5, 0.5], unlit = true }";
    let mut radiance = |base: f64, extensions: Value| {
        let pbr = json!({ "baseColorFactor": [base, base, base, 1], "metallicFactor": 0, "roughnessFactor": 0 });
        gltf.0["materials"][0] = json!({ "pbrMetallicRoughness": pbr, "extensions": extensions });
        showing(&gltf, film).light(0, &["render.samples=2"]).centre().y
    };

    let ior = json!({ "KHR_materials_ior": { "ior": 3 } });
    assert_near(radiance(0.0, ior), 0.25, 0.004);
    let specular = json!({ "KHR_materials_specular": { "specularColorFactor": [1, 5, 1], "specularTexture": grey } });
    assert_near(radiance(0.0, specular), 0.1, 0.004);
    let clearcoat = json!({ "KHR_materials_clearcoat": { "clearcoatFactor": 1 } });
    assert_near(radiance(0.0, clearcoat), 0.04 + 0.96 * 0.04, 0.004);
    let coated_sheen = json!({
        "KHR_materials_sheen": { "sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.7 },
        "KHR_materials_clearcoat": { "clearcoatFactor": 0.6 },
    });
    assert_near(radiance(1.0, coated_sheen), 1.0, 0.004);
    let thin = json!({ "KHR_materials_transmission": { "transmissionFactor": 1 } });
    assert_near(radiance(0.8, thin), 0.04 + 0.96 * 0.8 * 0.5, 0.004);
    let volume = json!({
        "KHR_materials_transmission": { "transmissionFactor": 1 },
        "KHR_materials_volume": { "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.5, 0.5, 0.5] },
    });
    assert_near(radiance(1.0, volume), 0.04 + 0.96 * 0.25 * 0.5, 0.004);
}

#[test]
fn a_glass_slab_shifts_what_is_behind_it_by_snells_law_and_casts_a_pale_shadow() {
    let studio = Studio::new(
        "camera.main = { position = [0, 0, 1000], focal_length = 5625 }
        render.bounce = false
        sky.color = [0, 0, 0]
        object.slab = { shape = 'box', size = [9, 9, 1], rotation = [0, 45, 0], \
            material = { color = [1, 1, 1], roughness = 0, transmission = 1 } }
        object.stripe = { shape = 'box', size = [0.4, 3, 0.01], position = [0, 0, -6], \
            material = { color = [1, 1, 1], unlit = true } }",
    );
    let incident = PI / 4.0;
    let refracted = (incident.sin() / 1.5).asin();
    let shift = studio.light(0, &[]).moments().centroid - 32.0;
    assert_near(shift, 10.0 * (incident - refracted).sin(), 0.4);
    let floor = Studio::new(&format!(
        "{TOP_CAMERA}render.bounce = false
        object.floor = {{ shape = 'plane', size = 9, {MATT} }}
        light.sun = {{ kind = 'sun', elevation = 90, intensity = {PI} }}
        object.roof = {{ shape = 'plane', size = 30, position = [0, 12, 0], \
            material = {{ color = [0.5, 0.5, 0.5], transmission = 1 }} }}"
    ));
    assert_near(floor.light(0, &[]).centre().y, 0.46, 0.04);
}

#[test]
fn the_shadow_of_glass_is_even_right_up_to_its_foot() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.color = [0, 0, 0]
        object.floor = {{ shape = 'plane', size = 9, {MATT} }}
        light.sun = {{ kind = 'sun', azimuth = 90, elevation = 15, intensity = 10 }}
        object.wall = {{ shape = 'box', size = [0.05, 3, 30], position = [3.4, 1.5, 0], \
            material = {{ color = [0.5, 0.5, 0.5], transmission = 1 }} }}"
    ));
    let floor = studio.light(0, &[]);
    for pixel in floor.pixels() {
        assert_near(pixel.y / floor.centre().y, 1.0, 0.2);
    }
}

#[test]
fn a_half_clear_sheet_halves_its_own_shadow_at_every_pixel() {
    let mut sheet = Gltf::square();
    sheet.0["materials"][0]["alphaMode"] = json!("BLEND");
    sheet.0["materials"][0]["pbrMetallicRoughness"] = json!({ "baseColorFactor": [0, 0, 0, 0.5] });
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.color = [0, 0, 0]\nrender.bounce = false
        object.floor = {{ shape = 'plane', size = 9, {MATT} }}
        light.sun = {{ kind = 'sun', elevation = 90, intensity = {PI} }}
        object.sheet = {{ model = 'sheet.gltf', scale = 9, rotation = [-90, 0, 0], position = [0, 1, 0] }}"
    ));
    let floor = studio
        .write("sheet.gltf", sheet.text())
        .light(0, &["render.samples=64"]);
    floor.assert_uniform(0.25, 0.08);
}
