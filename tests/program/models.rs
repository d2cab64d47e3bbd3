//! glTF models, made in code so that the right answer is known.

use serde_json::json;

use crate::{
    fixtures::{Gltf, png},
    studio::*,
};

pub fn showing(gltf: &Gltf, more: &str) -> Studio {
    let studio = Studio::new(&format!("{FRONT_CAMERA}object.model.model = 'model.gltf'\n{more}"));
    studio.write("model.gltf", gltf.text());
    studio
}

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
    let picture = showing(&gltf, "").light(0, "");
    assert!(
        picture
            .at(27, 27)
            .abs_diff_eq(glam::vec4(0.503, 0.251, 0.126, 1.0), 0.005),
        "{}",
        picture.at(27, 27)
    );
    assert_eq!([picture.at(37, 27).x, picture.at(27, 37).x], [0.0; 2]);
}

#[test]
fn a_mask_cuts_the_surface_and_its_shadow() {
    let mut gltf = Gltf::square();
    let texture = gltf.texture(&png(16, 1, |x, _| [0, 0, 0, if x < 8 { 255 } else { 0 }]));
    gltf.0["materials"][0] = json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorTexture": texture } });
    let wall = "object.wall = { shape = 'plane', size = 20, rotation = [90, 0, 0], position = [0, 0, -2], material.specular = 0 }
        light.sun = { kind = 'sun', azimuth = 180, elevation = 45 }";
    let picture = showing(&gltf, wall).light(0, "");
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
        assert_near(
            studio
                .light(
                    0,
                    &format!("--set light.sun.azimuth={azimuth} --set light.sun.elevation={elevation}"),
                )
                .centre()
                .y,
            expected,
            0.01,
        );
    }
}

#[test]
fn one_sided_faces_hide_from_behind_but_not_when_mirrored() {
    let studio = showing(&Gltf::square(), "");
    assert_eq!(studio.light(0, "--set object.model.scale=[-1,1,1]").centre().y, 1.0);
    assert_eq!(studio.light(0, "--set object.model.rotation=[0,180,0]").centre().y, 0.0);
}

#[test]
fn a_skin_follows_its_joints_and_is_not_culled_when_it_reaches_into_view() {
    let studio = showing(
        &Gltf::square().skinned(),
        "object.model.clips = [{ name = 'Reach' }]\nrender.shutter = 0",
    );
    assert_near(studio.light(12, "").moments().0, 25.0 * 20.0, 1.0);
    assert_near(
        studio.light(12, "--set object.model.position=[-4.3,0,0]").moments().0,
        4.0 * 20.0,
        1.0,
    );
    assert_near(studio.light(12, "--set object.model.clips=[]").moments().0, 400.0, 1.0);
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
        let state = studio.probe(
            time,
            &format!("--node model/Square --set \"object.model.clips=[{clips}]\""),
        );
        assert_at(&state["nodes"]["model/Square"]["position"], expected);
    }
    studio
        .run("check film.toml --set 'object.model.clips=[{ name = \"Acros\" }]'")
        .ends(2, &["did you mean `Across`?"]);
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
        "object.set = { model = 'set.GLB', clips = [{ name = 'Dolly' }] }\ncamera.main.node = 'set/Eye'\ntime.speed = 0.5",
    );
    studio.write("set.GLB", gltf.glb());
    let camera = &studio.probe(1.0, "")["camera"];
    assert_at(&camera["position"], [0.0, 0.0, 6.0]);
    assert_near(camera["fov"].as_f64().unwrap(), 0.5f64.to_degrees(), 1e-5);
    assert_near(
        studio.light(0, "--set camera.main.node=set/Plan").moments().0,
        16.0 * 16.0,
        1.0,
    );
    let info: serde_json::Value = serde_json::from_str(&studio.run("info set.GLB --json").ok().out).unwrap();
    assert_eq!(
        (&info["cameras"], &info["triangles"], &info["size"]),
        (&json!(["Eye", "Plan"]), &json!(2), &json!([2.0, 2.0, 0.0]))
    );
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
            .run("info model.gltf")
            .ends(2, &["model.gltf", cause]);
    }
    let mut gltf = Gltf::square();
    studio
        .write("half.glb", &gltf.glb()[..200])
        .run("info half.glb")
        .ends(2, &["cut short"]);
    studio
        .write("lfs.glb", "version https://git-lfs.github.com/spec/v1\n")
        .run("info lfs.glb")
        .ends(2, &["Git LFS"]);
    gltf.0["extensionsRequired"] = json!(["EXT_unheard_of"]);
    studio
        .write("model.gltf", gltf.text())
        .run("info model.gltf")
        .ends(2, &["EXT_unheard_of"]);
}
