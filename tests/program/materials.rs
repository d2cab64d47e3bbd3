//! glTF's morphs, sets, modes and extensions, and solid text.

use std::f64::consts::PI;

use serde_json::json;

use crate::{
    fixtures::{Gltf, data_uri, encode, png},
    models::showing,
    studio::*,
};

#[test]
fn morphs_follow_their_rest_weight_their_clip_and_their_keys() {
    let mut gltf = Gltf::square();
    let targets = [[1.0, 0.0], [0.0, 1.0]].map(
        |[x, y]| json!({ "POSITION": gltf.floats("VEC3", &[0.0, 0.0, 0.0, x, 0.0, 0.0, x, y, 0.0, 0.0, y, 0.0]) }),
    );
    gltf.0["meshes"][0]["primitives"][0]["targets"] = json!(targets);
    gltf.0["meshes"][0]["weights"] = json!([0.5, 0]);
    gltf.0["meshes"][0]["extras"] = json!({ "targetNames": ["Wide", "Tall"] });
    let sampler =
        json!({ "input": gltf.floats("SCALAR", &[0.0, 1.0]), "output": gltf.floats("SCALAR", &[0.0, 0.0, 1.0, 2.0]) });
    gltf.push(
        "animations",
        json!({ "samplers": [sampler], "channels": [{ "sampler": 0, "target": { "node": 0, "path": "weights" } }] }),
    );
    let studio = showing(&gltf, "render.shutter = 0");
    for (flags, area) in [
        ("", 25.0 * 20.0),
        ("--set object.model.clips=[{}]", 25.0 * 30.0),
        (
            "--set object.model.clips=[{}] --set object.model.morphs.Tall=-1",
            25.0 * 10.0,
        ),
        (
            "--set object.model.morphs.Wide=3 --set object.model.position=[-6.2,0,0]",
            10.0 * 20.0,
        ),
    ] {
        assert_near(studio.light(12, flags).moments().0, area, 1.5);
    }
}

#[test]
fn twelve_joints_move_one_vertex() {
    let mut gltf = Gltf::square();
    for set in 0..3 {
        let joints = gltf.accessor("VEC4", 5121, &[0, 1, 2, 3].map(|joint| 4 * set + joint).repeat(4), 4);
        gltf.0["meshes"][0]["primitives"][0]["attributes"][format!("JOINTS_{set}")] = joints.into();
        gltf.attribute(&format!("WEIGHTS_{set}"), "VEC4", &[1.0 / 12.0; 16]);
    }
    let joints: Vec<usize> = (0..12)
        .map(|joint| {
            gltf.push(
                "nodes",
                json!({ "translation": [if joint == 11 { 12 } else { 0 }, 0, 0] }),
            )
        })
        .collect();
    gltf.0["nodes"][0]["skin"] = gltf.push("skins", json!({ "joints": joints })).into();
    assert_near(showing(&gltf, "").light(0, "").moments().1, 42.0, 0.05);
}

#[test]
fn a_texture_takes_its_own_set_its_transform_and_its_variant() {
    let mut gltf = Gltf::square();
    let corner = image::RgbaImage::from_fn(16, 16, |x, y| {
        if x < 8 && y < 8 { [255; 4] } else { [0, 0, 0, 255] }.into()
    });
    let source = gltf.push(
        "images",
        json!({ "uri": data_uri(&encode(corner.into(), image::ImageFormat::WebP)) }),
    );
    gltf.push(
        "textures",
        json!({ "extensions": { "EXT_texture_webp": { "source": source } } }),
    );
    gltf.attribute("TEXCOORD_2", "VEC2", &[1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let placings = [
        ("second", json!({ "texCoord": 2 }), [37, 27]),
        ("shifted", json!({ "offset": [0, 0.5] }), [27, 37]),
        // A quarter turn counter-clockwise takes (u, v) to (v, -u).
        ("turned", json!({ "rotation": PI / 2.0 }), [37, 27]),
    ];
    let mut mappings = Vec::new();
    for (variant, (_, placing, _)) in placings.iter().enumerate() {
        let texture = json!({ "index": 0, "extensions": { "KHR_texture_transform": placing } });
        let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": texture }, "extensions": { "KHR_materials_unlit": {} } });
        mappings.push(json!({ "material": gltf.push("materials", material), "variants": [variant] }));
    }
    gltf.0["meshes"][0]["primitives"][0]["extensions"] = json!({ "KHR_materials_variants": { "mappings": mappings } });
    gltf.0["extensions"] = json!({ "KHR_materials_variants": { "variants": placings.each_ref().map(|(name, ..)| json!({ "name": name })) } });
    for (name, _, [x, y]) in placings {
        let picture = showing(&gltf, &format!("object.model.variant = '{name}'")).light(0, "");
        assert!(
            picture.at(x, y).y > 0.99 && (picture.moments().0 - 100.0).abs() < 3.0,
            "{name}"
        );
    }
}

#[test]
fn instances_lines_and_meshopt_data_are_drawn() {
    let mut gltf = Gltf::square();
    let corners = [[-1f32, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
    let packed = meshopt::encode_vertex_buffer(&corners).unwrap();
    let buffer = gltf.push(
        "buffers",
        json!({ "uri": data_uri(&packed), "byteLength": packed.len() }),
    );
    gltf.0["buffers"][0] =
        json!({ "byteLength": 48, "extensions": { "EXT_meshopt_compression": { "fallback": true } } });
    let how =
        json!({ "buffer": buffer, "byteLength": packed.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES" });
    gltf.0["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": how });
    let attributes = json!({ "TRANSLATION": gltf.floats("VEC3", &[-2.0, 0.0, 0.0, 2.0, 0.0, 0.0]), "SCALE": gltf.floats("VEC3", &[1.0, 1.0, 1.0, 0.5, 0.5, 0.5]) });
    gltf.0["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    let (area, middle, _) = showing(&gltf, "").light(0, "").moments();
    assert_near(area, 500.0, 1.5);
    assert_near(middle, 20.0, 0.1);
    // Two lines, a loop of four and a strip of three.
    let lengths = [1, 2, 3].map(|mode| {
        gltf.0["meshes"][0]["primitives"][0]["mode"] = mode.into();
        showing(&gltf, "").light(0, "--size 512x512").moments().0
    });
    assert_near(lengths[1] / lengths[0], 2.0, 0.2);
    assert_near(lengths[2] / lengths[0], 1.5, 0.2);
    gltf.0["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["byteStride"] = 7.into();
    showing(&gltf, "").run("check film.toml").ends(2, &["meshopt"]);
}

#[test]
fn each_extension_reflects_and_transmits_what_its_formula_says() {
    let clear = json!({ "transmissionFactor": 1 });
    let mut half = Gltf::square();
    let grey = half.texture(&png(1, 1, |_, _| [128; 4]));
    let backdrop = "object.behind = { shape = 'box', size = [9, 9, 0.1], position = [0, 0, -3], material = { color = [0.5, 0.5, 0.5], unlit = true } }";
    // Head-on and smooth, under an even sky of 1 and before a wall of 0.5.
    for (base, extensions, expected) in [
        (0.0, json!({ "KHR_materials_ior": { "ior": 3 } }), 0.25),
        (
            0.0,
            json!({ "KHR_materials_specular": { "specularColorFactor": [1, 5, 1], "specularTexture": grey } }),
            0.1,
        ),
        (
            0.0,
            json!({ "KHR_materials_clearcoat": { "clearcoatFactor": 1 } }),
            0.04 + 0.96 * 0.04,
        ),
        (
            1.0,
            json!({ "KHR_materials_sheen": { "sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.7 }, "KHR_materials_clearcoat": { "clearcoatFactor": 0.6 } }),
            1.0,
        ),
        (
            0.8,
            json!({ "KHR_materials_transmission": clear }),
            0.04 + 0.96 * 0.8 * 0.5,
        ),
        (
            1.0,
            json!({ "KHR_materials_transmission": clear, "KHR_materials_volume": { "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.5, 0.5, 0.5] } }),
            0.04 + 0.96 * 0.25 * 0.5,
        ),
    ] {
        half.0["materials"][0] = json!({ "pbrMetallicRoughness": { "baseColorFactor": [base, base, base, 1], "metallicFactor": 0, "roughnessFactor": 0 }, "extensions": extensions });
        let studio = showing(
            &half,
            &format!("object.model.scale = 2\nsky.color = [1, 1, 1]\nrender.bounce = false\n{backdrop}"),
        );
        assert_near(studio.light(0, "--samples 2").centre().y, expected, 0.004);
    }
}

#[test]
fn a_glass_slab_shifts_what_is_behind_it_by_snells_law_and_casts_a_pale_shadow() {
    let studio = Studio::new("camera.main = { position = [0, 0, 1000], focal_length = 5625 }\nrender.bounce = false\nsky.color = [0, 0, 0]
        object.slab = { shape = 'box', size = [9, 9, 1], rotation = [0, 45, 0], material = { color = [1, 1, 1], roughness = 0, transmission = 1 } }
        object.stripe = { shape = 'box', size = [0.4, 3, 0.01], position = [0, 0, -6], material = { color = [1, 1, 1], unlit = true } }");
    let (entering, inside) = (PI / 4.0, ((PI / 4.0).sin() / 1.5).asin());
    assert_near(
        studio.light(0, "").moments().1 - 32.0,
        10.0 * (entering - inside).sin(),
        0.4,
    );
    let floor = Studio::new(&format!("{TOP_CAMERA}render.bounce = false\nobject.floor = {{ shape = 'plane', size = 9, {MATT} }}
        light.sun = {{ kind = 'sun', elevation = 90, intensity = {PI} }}
        object.roof = {{ shape = 'plane', size = 30, position = [0, 12, 0], material = {{ color = [0.5, 0.5, 0.5], transmission = 1 }} }}"));
    assert_near(floor.light(0, "").centre().y, 0.46, 0.04);
}

#[test]
fn the_shadow_of_glass_is_even_right_up_to_its_foot() {
    let studio = Studio::new(&format!("{TOP_CAMERA}sky.color = [0, 0, 0]\nobject.floor = {{ shape = 'plane', size = 9, {MATT} }}
        light.sun = {{ kind = 'sun', azimuth = 90, elevation = 15, intensity = 10 }}
        object.wall = {{ shape = 'box', size = [0.05, 3, 30], position = [3.4, 1.5, 0], material = {{ color = [0.5, 0.5, 0.5], transmission = 1 }} }}"));
    let floor = studio.light(0, "");
    floor
        .pixels()
        .for_each(|pixel| assert_near(pixel.y / floor.centre().y, 1.0, 0.2));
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
    let floor = studio.write("sheet.gltf", sheet.text()).light(0, "--samples 64");
    floor.pixels().for_each(|pixel| assert_near(pixel.y, 0.25, 0.08));
}

#[test]
fn solid_letters_cover_what_a_title_covers_and_are_as_deep_as_asked() {
    let text = "'Öß8%'";
    let studio = Studio::new(&format!("film.size = [256, 256]\ncamera.main = {{ position = [0, 0, 1000], focal_length = 5625 }}\nsky.color = [0, 0, 0]
        object.word = {{ text = {text}, size = 2, depth = 0.25, material = {{ color = [1, 1, 1], unlit = true }} }}"));
    let (solid, side) = (
        studio.light(0, ""),
        studio.light(0, "--set object.word.rotation=[0,90,0]"),
    );
    assert_near(side.row(128).iter().sum::<f64>(), 20.0, 0.3);
    let flat = Studio::new(&format!(
        "film.size = [256, 256]\ncamera.main = {{}}\ntitle = [{{ text = {text}, size = 0.3125 }}]"
    ));
    flat.render("--frames 0 -o out");
    let flat = Picture::open(&flat.path("out/frame_00000.png"));
    assert_near(solid.moments().0 / flat.moments().0, 1.0, 0.03);
    assert!(solid.mean_difference(&flat) < 0.005);
    studio
        .run("check film.toml --set 'object.word.text=\" \"'")
        .ends(2, &["no letters"]);
}
