//! Models as scanners, converters and other people's computers really write them.

use glam::{DVec3, Vec3};
use image::ImageFormat;
use serde_json::json;

use crate::{
    import::{AssetReader, load_model, model::Model},
    snapshot::material::{Alpha, TextureSlot},
    testing::{
        fixtures::{encode, png},
        *,
    },
};

const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n";

fn model(studio: &Studio, name: &str) -> Model {
    load_model(&studio.path(name), &Default::default(), &AssetReader::default()).unwrap()
}

fn warnings(model: &Model) -> String {
    Vec::from_iter(model.warnings.clone()).join("\n")
}

fn with_material(mtl: &str) -> Studio {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.m = {{ model = 'a.obj', material.unlit = true }}"
    ));
    let uvs = "vt 0 0\nvt 2 0\nvt 2 2\nvt 0 2\n";
    studio
        .write(
            "a.obj",
            format!("mtllib a.mtl\n{SQUARE}{uvs}usemtl m\nf 1/1 2/2 3/3 4/4\n"),
        )
        .write("a.mtl", format!("newmtl m\n{mtl}\n"));
    studio
}

#[test]
fn a_scan_in_map_coordinates_keeps_its_millimetres() {
    let studio = Studio::empty();
    studio.write(
        "a.obj",
        "v 500000.001 5400000.002 3\nv 500000.011 5400000.002 3\nv 500000.001 5400000.005 3\nf 1 2 3",
    );
    let info = studio.info("a.obj").json;
    assert_close(vector(&info["size"]), [0.01, 0.003, 0.0], 1e-6);
    assert_close(vector(&info["min"]), [500_000.001, 5_400_000.002, 3.0], 1e-6);
}

#[test]
fn names_that_are_not_utf_8_stay_apart_and_explain_a_missing_file() {
    let studio = Studio::empty();
    // The last is Shift JIS, whose second byte here is a backslash.
    let names: [&[u8]; 4] = [b"\xe0", b"\xe1", "\u{fffd}E0".as_bytes(), b"\x95\x5c"];
    let mut obj = [b"mtllib a.mtl\n", SQUARE.as_bytes()].concat();
    let mut mtl = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        obj.extend([b"usemtl ", name, b"\nf 1 2 3\n"].concat());
        mtl.extend([b"newmtl ", name, format!("\nKd 0.{index}\n").as_bytes()].concat());
    }
    studio
        .write("a.obj", obj)
        .write("a.mtl", [&mtl, &b"map_Ke \xe0.png\n"[..]].concat());
    let model = model(&studio, "a.obj");
    let reds: Vec<f32> = model.materials.iter().map(|each| each.material.color.x).collect();
    assert_eq!(reds, [0.0, 0.1, 0.2, 0.3]);
    assert_contains(&warnings(&model), &["is missing", "UTF-8"]);
}

#[test]
fn a_normal_that_is_no_number_is_replaced_with_a_warning() {
    let studio = Studio::empty();
    let mut gltf = Gltf::square();
    gltf.attribute("NORMAL", "VEC3", &[f32::NAN; 12]);
    studio.write("a.gltf", gltf.text());
    let mut models = vec![model(&studio, "a.gltf")];
    for word in ["nan", "-nan(ind)", "1.#QNAN0", "INF"] {
        studio.write("a.obj", format!("{SQUARE}vn {word} 0 0\nf 1//1 2//1 3//1\n"));
        models.push(model(&studio, "a.obj"));
    }
    for model in models {
        assert_contains(&warnings(&model), &["not numbers"]);
        assert_eq!(model.nodes[0].parts[0].mesh.triangles.vertices[0].normal, Vec3::Z);
    }
}

#[test]
fn a_missing_texture_is_a_warning_and_tr_1_is_opaque() {
    let studio = with_material("Kd 1 0 0\nTr 1.000000\nmap_Kd gone.png");
    let mut gltf = Gltf::square();
    gltf.0["materials"][0]["emissiveTexture"] = gltf.texture(&[]);
    gltf.0["images"][0] = json!({ "uri": "gone.png" });
    studio.write("a.gltf", gltf.text());
    for name in ["a.obj", "a.gltf"] {
        let model = model(&studio, name);
        assert_contains(&warnings(&model), &["gone.png is missing"]);
        assert!(matches!(model.materials[0].material.alpha, Alpha::Opaque));
    }
    assert_eq!(studio.info("a.obj").json["colors"], json!({ "m": "#ff0000" }));
}

#[test]
fn floats_are_light_in_a_colour_map_and_data_in_a_roughness_map() {
    for (name, format) in [("t.exr", ImageFormat::OpenExr), ("t.tif", ImageFormat::Tiff)] {
        let studio = with_material(&format!("map_Kd {name}\nmap_Pr {name}"));
        studio.write(
            name,
            encode(image::Rgb32FImage::from_pixel(2, 2, [0.2; 3].into()).into(), format),
        );
        let model = model(&studio, "a.obj");
        let green = |slot| model.materials[0].material.maps.get(slot).unwrap().texture.at(0, 0)[1];
        assert_eq!([TextureSlot::Color, TextureSlot::MetalRough].map(green), [124, 51]);
    }
}

#[test]
fn udim_tiles_count_across_and_then_up() {
    let studio = with_material("map_Kd t.<UDIM>.png");
    for (number, channel) in [(1001, 0), (1002, 1), (1011, 2)] {
        let color = [0, 1, 2, channel].map(|each| if each == channel { 255 } else { 0 });
        studio.write(&format!("t.{number}.png"), png(16, 16, |_, _| color));
    }
    let picture = studio.light(0, &[]);
    for (x, y, expected) in [(27, 37, DVec3::X), (37, 37, DVec3::Y), (27, 27, DVec3::Z)] {
        assert_close(picture.at(x, y).truncate().as_dvec3(), expected, 0.01);
    }
}

#[test]
fn a_panorama_may_name_any_program_in_its_signature() {
    let studio = Studio::empty();
    let usual = fixtures::panorama(ImageFormat::Hdr, |_| [0.25; 3]);
    studio.write("a.hdr", [b"#?RGBE", &usual[b"#?RADIANCE".len()..]].concat());
    assert_eq!(studio.info("a.hdr").json["mean"], 0.25);
}

#[test]
fn collada_keeps_a_parents_skew_and_map_coordinates() {
    let studio = Studio::empty();
    let dae = r##"<COLLADA><library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array>0 0 0 1 0 0 1 1 0</float_array><technique_common><accessor stride="3"/></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene><node><skew>45 0 1 0 1 0 0</skew>
        <node><translate>0 2 0</translate><instance_geometry url="#g"/></node></node></visual_scene></library_visual_scenes></COLLADA>"##;
    let info = studio.write("a.dae", dae).info("a.dae").json;
    assert_close(vector(&info["min"]), [2.0, 2.0, 0.0], 1e-6);
    assert_close(vector(&info["max"]), [4.0, 3.0, 0.0], 1e-6);

    let on_a_map = dae.replace("0 0 0 1 0 0 1 1 0", "0 0 5400000.001 1 0 5400000.001 1 1 5400000.003");
    let info = studio.write("a.dae", on_a_map).info("a.dae").json;
    assert_close(vector(&info["size"]), [2.0, 1.0, 0.002], 1e-6);
}

#[test]
fn a_vrm_may_have_any_extras_and_integers_with_points() {
    let mut gltf = Gltf::square();
    gltf.0["extras"] = json!([1, "two"]);
    gltf.0["nodes"][0]["extras"] = json!("note");
    gltf.0["nodes"][0]["mesh"] = json!(0.0);
    gltf.0["accessors"][0]["count"] = json!(4.0);
    assert_eq!(
        Studio::empty().write("a.VRM", gltf.glb()).info("a.VRM").json["triangles"],
        2
    );
}

#[test]
fn specular_and_glossiness_give_the_reflectance_and_the_roughness() {
    let mut gltf = Gltf::square();
    let texture = gltf.texture(&png(1, 1, |_, _| [255, 188, 0, 255]));
    gltf.0["extensionsRequired"] = json!(["KHR_materials_pbrSpecularGlossiness"]);
    for (material, expected) in [
        (
            json!({ "diffuseTexture": texture, "specularFactor": [0, 0, 0] }),
            [1.0, 0.503, 0.0],
        ),
        (
            json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.9, 0.6, 0.3] }),
            [0.9, 0.6, 0.3],
        ),
        (
            json!({ "diffuseFactor": [0, 0, 0, 1], "specularGlossinessTexture": texture }),
            [1.0, 0.503, 0.0],
        ),
    ] {
        gltf.0["materials"][0] = json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": material } });
        let lit = showing(&gltf, "").light(0, &["sky.color=[1,1,1]"]).centre();
        assert_close(lit.truncate().as_dvec3(), expected, 0.03);
    }
    gltf.0["materials"][0]["extensions"]["KHR_materials_pbrSpecularGlossiness"]["glossinessFactor"] = json!(0.8);
    let model = model(Studio::empty().write("a.gltf", gltf.text()), "a.gltf");
    let roughness = model.materials[0].material.maps.get(TextureSlot::MetalRough).unwrap();
    assert_eq!(roughness.texture.at(0, 0)[1], 51);
}

#[test]
fn an_unknown_file_is_told_what_it_seems_to_be() {
    let studio = Studio::empty();
    studio
        .write("a.blend", "?")
        .assert_asset_refused("a.blend", &["Blender", "glTF"]);
    studio
        .write("heights", "EHFA_HEADER_TAG")
        .assert_asset_refused("heights", &["gdal_translate"]);
    studio
        .write("a.xyzzy", "?")
        .assert_asset_refused("a.xyzzy", &[".glb", "GeoTIFF"]);
}
