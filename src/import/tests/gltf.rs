//! glTF models, made in code so that the right answer is known.

use std::f64::consts::PI;

use serde_json::json;

use crate::testing::{
    fixtures::{encode, png},
    *,
};

#[test]
fn texture_factor_and_vertex_colour_multiply_in_linear_light() {
    let mut gltf = Gltf::square();
    let texture = gltf.texture(&png(8, 8, |x, y| {
        if x < 4 && y < 4 {
            [188, 188, 188, 255]
        } else {
            [0, 0, 0, 255]
        }
    }));
    gltf.0["materials"][0]["pbrMetallicRoughness"] =
        json!({ "baseColorTexture": texture, "baseColorFactor": [1, 0.5, 1, 1] });
    gltf.attribute("COLOR_0", "VEC3", &[1.0, 1.0, 0.25].repeat(4));
    let picture = showing(&gltf, "").light(0, &[]);
    let lit = picture.at(27, 27);
    assert!(lit.abs_diff_eq(glam::vec4(0.503, 0.251, 0.126, 1.0), 0.005), "{lit}");
    assert_eq!([picture.at(37, 27).x, picture.at(27, 37).x], [0.0; 2]);
}

#[test]
fn a_mask_cuts_the_surface_and_its_shadow() {
    let mut gltf = Gltf::square();
    let texture = gltf.texture(&png(16, 1, |x, _| [0, 0, 0, if x < 8 { 255 } else { 0 }]));
    gltf.0["materials"][0] = json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorTexture": texture } });
    let wall = "object.wall = { shape = 'plane', size = 20, rotation = [90, 0, 0], position = [0, 0, -2], \
            material.specular = 0 }
        light.sun = { kind = 'sun', azimuth = 180, elevation = 45 }";
    let picture = showing(&gltf, wall).light(0, &[]);
    for y in [32, 48] {
        assert!(picture.at(27, y).y < 0.05 && picture.at(36, y).y > 0.5, "row {y}");
    }
}

#[test]
fn a_normal_map_has_green_up_and_red_to_the_right() {
    let mut gltf = Gltf::square();
    // Tilted 30° up and 30° to the right.
    let texture = gltf.texture(&png(1, 1, |_, _| [191, 191, 218, 255]));
    gltf.0["materials"][0] = json!({ "normalTexture": texture, "pbrMetallicRoughness": { "metallicFactor": 0 } });
    let studio = showing(
        &gltf,
        "render.bounce = false\nobject.model.material.specular = 0\nlight.sun = { kind = 'sun', intensity = 3.14159 }",
    );
    for (azimuth, elevation, expected) in [(180, 45, 0.854), (180, -45, 0.146), (135, 0, 0.854), (225, 0, 0.146)] {
        let sun = format!("light.sun={{ azimuth = {azimuth}, elevation = {elevation} }}");
        assert_near(studio.light(0, &[&sun]).centre().y, expected, 0.01);
    }
}

#[test]
fn one_sided_faces_hide_from_behind_but_not_when_mirrored() {
    let studio = showing(&Gltf::square(), "");
    assert_eq!(studio.light(0, &["object.model.scale=[-1,1,1]"]).centre().y, 1.0);
    assert_eq!(studio.light(0, &["object.model.rotation=[0,180,0]"]).centre().y, 0.0);
}

#[test]
fn a_skin_follows_its_joints_and_is_not_culled_when_it_reaches_into_view() {
    let studio = showing(
        &Gltf::square().skinned(),
        "object.model.clips = [{ name = 'Reach' }]\nrender.shutter = 0",
    );
    assert_near(studio.light(12, &[]).moments().total, 25.0 * 20.0, 1.0);
    assert_near(
        studio.light(12, &["object.model.position=[-4.3,0,0]"]).moments().total,
        4.0 * 20.0,
        1.0,
    );
    assert_near(studio.light(12, &["object.model.clips=[]"]).moments().total, 400.0, 1.0);
}

#[test]
fn clips_hold_blend_loop_trim_and_interpolate() {
    let mut gltf = Gltf::square();
    gltf.clip("Across", 0, "LINEAR", &[1.0, 0.0, 0.0, 3.0, 0.0, 0.0]);
    gltf.clip("Hop", 0, "STEP", &[0.0, 4.0, 0.0, 0.0, 8.0, 0.0]);
    gltf.clip(
        "Curve",
        0,
        "CUBICSPLINE",
        &[[0.0; 3], [0.0; 3], [0.0, 0.0, 4.0], [0.0; 3], [0.0, 0.0, 1.0], [0.0; 3]].concat(),
    );
    let studio = showing(&gltf, "film.duration = 9");
    for (clips, time, expected) in [
        ("{ name = 'Across', start = 2 }", 1.0, [1.0, 0.0, 0.0]),
        ("{ name = 'Across', start = 2 }", 7.0, [3.0, 0.0, 0.0]),
        ("{ name = 'Across', loop = true, speed = 2 }", 1.125, [1.5, 0.0, 0.0]),
        (
            "{ name = 'Across', loop = true, from = 0.5, to = 0.75 }",
            0.375,
            [2.25, 0.0, 0.0],
        ),
        (
            "{ name = 'Hop', start = 2, blend = 2 }, { name = 'Across' }",
            2.5,
            [2.25, 1.0, 0.0],
        ),
        ("{ name = 'Curve' }", 0.5, [0.0, 0.0, 1.0]),
    ] {
        let clips = format!("object.model.clips=[{clips}]");
        let state = studio.states([time], &["model/Square"], &[&clips]).remove(0);
        assert_at(&state["nodes"]["model/Square"]["position"], expected);
    }
    studio.assert_refused(
        &["object.model.clips=[{ name = 'Acros' }]"],
        &["did you mean `Across`?"],
    );
}

#[test]
fn a_camera_inside_a_model_brings_its_motion_and_its_lens() {
    let mut gltf = Gltf::square();
    gltf.push(
        "cameras",
        json!({ "type": "perspective", "perspective": { "yfov": 0.5, "znear": 0.1 } }),
    );
    gltf.push(
        "cameras",
        json!({ "type": "orthographic", "orthographic": { "xmag": 4, "ymag": 4, "znear": 0, "zfar": 50 } }),
    );
    gltf.push("nodes", json!({ "name": "Eye", "camera": 0 }));
    gltf.push(
        "nodes",
        json!({ "name": "Plan", "camera": 1, "translation": [0, 0, 30] }),
    );
    gltf.clip("Dolly", 1, "LINEAR", &[0.0, 0.0, 4.0, 0.0, 0.0, 8.0]);
    let studio = Studio::new(
        "object.set = { model = 'set.GLB', clips = [{ name = 'Dolly' }] }
        camera.main.node = 'set/Eye'
        time.speed = 0.5",
    );
    studio.write("set.GLB", gltf.glb());
    let camera = &studio.probe(1.0, &[])["camera"];
    assert_at(&camera["position"], [0.0, 0.0, 6.0]);
    assert_near(number(&camera["fov"]), 0.5f64.to_degrees(), 1e-5);
    assert_near(
        studio.light(0, &["camera.main.node=set/Plan"]).moments().total,
        16.0 * 16.0,
        1.0,
    );
    let info = studio.info("set.GLB").json;
    assert_eq!(info["cameras"], json!(["Eye", "Plan"]));
    assert_eq!(info["triangles"], json!(2));
    assert_eq!(info["size"], json!([2.0, 2.0, 0.0]));
}

#[test]
fn a_damaged_model_is_refused_with_its_cause() {
    let studio = Studio::empty();
    for (place, value, cause) in [
        ("/accessors/0/count", json!(4_000_000_000u64), "runs past the end"),
        ("/accessors/1/count", json!(3), "3 values for 4 vertices"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(99), "accessor 99"),
        ("/nodes/2", json!({ "children": [1] }), "cycle"),
        ("/skins/0/joints", json!([1]), "more joints"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin"),
        ("/asset/version", json!("1.0"), "version 2"),
    ] {
        let mut gltf = Gltf::square().skinned();
        *gltf.0.pointer_mut(place).unwrap() = value;
        studio
            .write("model.gltf", gltf.text())
            .assert_asset_refused("model.gltf", &["model.gltf", cause]);
    }
    let mut gltf = Gltf::square();
    studio
        .write("half.glb", &gltf.glb()[..200])
        .assert_asset_refused("half.glb", &["cut short"]);
    studio
        .write("lfs.glb", "version https://git-lfs.github.com/spec/v1\n")
        .assert_asset_refused("lfs.glb", &["Git LFS"]);
    gltf.0["extensionsRequired"] = json!(["EXT_unheard_of"]);
    studio
        .write("model.gltf", gltf.text())
        .assert_asset_refused("model.gltf", &["EXT_unheard_of"]);
}

#[test]
fn morphs_follow_their_rest_weight_their_clip_and_their_keys() {
    let mut gltf = Gltf::square();
    let targets = [[1.0, 0.0], [0.0, 1.0]].map(|[x, y]| {
        let offsets = gltf.floats("VEC3", &[0.0, 0.0, 0.0, x, 0.0, 0.0, x, y, 0.0, 0.0, y, 0.0]);
        json!({ "POSITION": offsets })
    });
    gltf.primitive()["targets"] = json!(targets);
    gltf.0["meshes"][0]["weights"] = json!([0.5, 0]);
    gltf.0["meshes"][0]["extras"] = json!({ "targetNames": ["Wide", "Tall"] });
    let input = gltf.floats("SCALAR", &[0.0, 1.0]);
    let output = gltf.floats("SCALAR", &[0.0, 0.0, 1.0, 2.0]);
    let sampler = json!({ "input": input, "output": output });
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "weights" } });
    gltf.push("animations", json!({ "samplers": [sampler], "channels": [channel] }));

    let studio = showing(&gltf, "render.shutter = 0");
    let area = |overrides: &[&str]| studio.light(12, overrides).moments().total;
    let playing = "object.model.clips=[{}]";
    assert_near(area(&[]), 25.0 * 20.0, 1.5);
    assert_near(area(&[playing]), 25.0 * 30.0, 1.5);
    assert_near(area(&[playing, "object.model.morphs.Tall=-1"]), 25.0 * 10.0, 1.5);
    let reaching_into_view = ["object.model.morphs.Wide=3", "object.model.position=[-6.2,0,0]"];
    assert_near(area(&reaching_into_view), 10.0 * 20.0, 1.5);
}

#[test]
fn twelve_joints_move_one_vertex() {
    let mut gltf = Gltf::square();
    for set in 0..3 {
        let joints = gltf.accessor(
            "VEC4",
            Gltf::UNSIGNED_BYTE,
            &[0, 1, 2, 3].map(|joint| 4 * set + joint).repeat(4),
            4,
        );
        gltf.primitive()["attributes"][format!("JOINTS_{set}")] = joints.into();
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
    assert_near(showing(&gltf, "").light(0, &[]).moments().centroid, 42.0, 0.05);
}

#[test]
fn a_texture_takes_its_own_set_its_transform_and_its_variant() {
    struct Variant {
        name: &'static str,
        transform: serde_json::Value,
        bright_pixel: [u32; 2],
    }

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
    let variants = [
        Variant {
            name: "second",
            transform: json!({ "texCoord": 2 }),
            bright_pixel: [37, 27],
        },
        Variant {
            name: "shifted",
            transform: json!({ "offset": [0, 0.5] }),
            bright_pixel: [27, 37],
        },
        // A quarter turn counter-clockwise takes (u, v) to (v, -u).
        Variant {
            name: "turned",
            transform: json!({ "rotation": PI / 2.0 }),
            bright_pixel: [37, 27],
        },
    ];
    let mut mappings = Vec::new();
    for (index, variant) in variants.iter().enumerate() {
        let texture = json!({ "index": 0, "extensions": { "KHR_texture_transform": variant.transform } });
        let material = json!({
            "pbrMetallicRoughness": { "baseColorTexture": texture },
            "extensions": { "KHR_materials_unlit": {} },
        });
        mappings.push(json!({ "material": gltf.push("materials", material), "variants": [index] }));
    }
    gltf.primitive()["extensions"] = json!({ "KHR_materials_variants": { "mappings": mappings } });
    let names = variants.each_ref().map(|variant| json!({ "name": variant.name }));
    gltf.0["extensions"] = json!({ "KHR_materials_variants": { "variants": names } });
    for Variant {
        name,
        bright_pixel: [x, y],
        ..
    } in variants
    {
        let picture = showing(&gltf, &format!("object.model.variant = '{name}'")).light(0, &[]);
        assert!(
            picture.at(x, y).y > 0.99 && (picture.moments().total - 100.0).abs() < 3.0,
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
    let translations = gltf.floats("VEC3", &[-2.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    let scales = gltf.floats("VEC3", &[1.0, 1.0, 1.0, 0.5, 0.5, 0.5]);
    let attributes = json!({ "TRANSLATION": translations, "SCALE": scales });
    gltf.0["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    let image = showing(&gltf, "").light(0, &[]).moments();
    assert_near(image.total, 500.0, 1.5);
    assert_near(image.centroid, 20.0, 0.1);
    // Two lines, a loop of four and a strip of three.
    let lengths = [1, 2, 3].map(|mode| {
        gltf.primitive()["mode"] = mode.into();
        showing(&gltf, "").light(0, &["film.size=[512,512]"]).moments().total
    });
    assert_near(lengths[1] / lengths[0], 2.0, 0.2);
    assert_near(lengths[2] / lengths[0], 1.5, 0.2);
    gltf.0["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["byteStride"] = 7.into();
    showing(&gltf, "").assert_refused(&[], &["meshopt"]);
}
