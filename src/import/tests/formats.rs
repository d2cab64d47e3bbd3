//! OBJ, COLLADA, BVH and pictures.

use glam::DVec3;

use crate::testing::{
    DebugView, FRONT_CAMERA, Studio, assert_close, assert_contains, assert_near,
    fixtures::{USUAL_JOINTS, capture, encode},
};

/// An L of 3 m², whose fan from the first corner would cover its notch.
const OBJ: &str = "mtllib My Paint.mtl\no Ell\nv 1 0 0\nv 0 0 0\nv 0 1 0\nv -1 1 0\nv -1 -1 0\nv 1 -1 0\nvt 0.25 0.75\n\
    usemtl glow\nf 1/1 2/1 3/1 4/1 -2/1 -1/1\n";

const MTL: &str = "newmtl glow\nKd 0 0 0\nKs 0 0 0\nKe 1 0.5 1\nmap_Ke -s 1 1 1 Maps\\Top Left.TGA\n";

/// In centimetres with Z up. `Arm` turns a quarter about Z in two seconds, and carries the skin's right edge.
const COLLADA: &str = r##"<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><constant><emission><color>1 0.5 0 1</color></emission></constant></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m" name="Paint"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array>0 0 0 100 0 0 100 0 100 0 0 100</float_array><technique_common><accessor stride="3"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist material="s"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_controllers><controller id="c"><skin source="#g"><bind_shape_matrix>2 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
<source id="j"><Name_array>base tip</Name_array></source>
<source id="b"><float_array>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 1 0 0 -200 0 1 0 0 0 0 1 0 0 0 0 1</float_array><technique_common><accessor stride="16"/></technique_common></source>
<source id="w"><float_array>1</float_array></source>
<joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
<vertex_weights><input semantic="JOINT" source="#j" offset="0"/><input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 1 1</vcount><v>0 0 1 0 1 0 0 0</v></vertex_weights>
</skin></controller></library_controllers>
<library_animations><animation><source id="in"><float_array>0 2</float_array></source><source id="out"><float_array>0 90</float_array></source>
<sampler id="sa"><input semantic="INPUT" source="#in"/><input semantic="OUTPUT" source="#out"/></sampler><channel source="#sa" target="Arm/turn.ANGLE"/></animation></library_animations>
<library_visual_scenes><visual_scene id="scene">
<node id="Base" sid="base"><node id="Arm"><rotate sid="turn">0 0 1 0</rotate><node id="Tip" sid="tip"><translate>200 0 0</translate></node></node></node>
<node id="Flag"><instance_controller url="#c"><bind_material><technique_common><instance_material symbol="s" target="#m"/></technique_common></bind_material></instance_controller></node>
</visual_scene></library_visual_scenes>
</COLLADA>"##;

fn showing(name: &str, text: &str) -> Studio {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.duration = 3\nrender.shutter = 0\nsky.color = [0, 0, 0]\nobject.model.model = '{name}'"
    ));
    let corner = image::RgbImage::from_fn(8, 8, |x, y| [if x < 4 && y < 4 { 255 } else { 0 }; 3].into());
    studio
        .write(name, text)
        .write("my paint.MTL", MTL)
        .write("maps/top left.tga", encode(corner.into(), image::ImageFormat::Tga));
    studio
}

#[test]
fn an_obj_keeps_its_concave_faces_and_finds_its_files_in_any_case() {
    let picture = showing("ell.obj", OBJ).light(0, &[]);
    assert_near(picture.moments().total, 150.0, 1.0);
    assert_eq!(picture.at(35, 28).y, 0.0);
}

#[test]
fn a_smoothing_group_gives_an_obj_its_normals() {
    let roof = "v -1 -1 0\nv 0 -1 1\nv 0 1 1\nv -1 1 0\nv 1 -1 0\nv 1 1 0\ns SMOOTH\nf 1 2 3 4\nf 2 5 6 3\n";
    for (group, across) in [("off", 0.854), ("1", 0.52)] {
        let studio = showing("roof.obj", &roof.replace("SMOOTH", group));
        let film = studio
            .load(&["render.samples=1"])
            .with_debug_views(&[DebugView::Normals]);
        let red = film.light(0).at(32, 32).x;
        // The view holds (n + 1) / 2 in sRGB's encoding.
        assert_near(1.055 * red.powf(1.0 / 2.4) - 0.055, across, 0.01);
    }
}

#[test]
fn collada_has_its_units_its_up_axis_its_skin_and_its_animation() {
    let studio = showing("flag.dae", COLLADA);
    assert_near(studio.light(0, &[]).moments().total, 100.0, 1.0);
    assert!(studio.light(0, &[]).at(45, 27).y > 0.49);
    let playing = &["object.model.clips=[{}]"];
    assert_close(
        studio.locate("model/Tip", 1.0, playing),
        DVec3::new(1.0, 0.0, -1.0) * 2f64.sqrt(),
        1e-3,
    );
    assert!(studio.light(48, playing).moments().total < 0.5);
}

#[test]
fn bvh_position_channels_replace_the_offset_and_rotations_compose_in_order() {
    let studio = showing("squat.bvh", &capture(USUAL_JOINTS));
    let [foot, hand] = studio.trace(
        ["model/LeftFoot", "model/LeftHand"],
        [2.0],
        &["object.model.clips=[{}]"],
    )[0];
    assert_close(foot, [500.0, 3.0, -304.0], 1e-3);
    assert_close(hand, [511.0, 21.0 + 40.0 * 40f64.to_radians().cos(), -318.0], 1e-3);
}

#[test]
fn files_as_people_save_them_read_as_clean_ones_do() {
    for (name, text) in [
        ("a.obj", OBJ.to_owned()),
        ("a.bvh", capture(USUAL_JOINTS)),
        ("a.dae", COLLADA.to_owned()),
    ] {
        let read = |bytes: &[u8]| {
            showing(name, "")
                .write(name, bytes)
                .info(name)
                .json
                .to_string()
                .to_lowercase()
        };
        let utf16: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let mut forms = vec![
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}"),
            format!("\n{}", text.replace('\n', " \n\n")),
        ];
        if name != "a.dae" {
            forms.extend([
                text.to_uppercase().replace("GLOW", "glow"),
                text.replace(" 0", "\t0"),
                format!("Exported à Genève\n{text}"),
            ]);
        }
        let clean = read(text.as_bytes());
        for form in forms.into_iter().map(String::into_bytes).chain([utf16]) {
            assert_eq!(read(&form), clean);
        }
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_line_and_its_cause() {
    let bvh = capture(USUAL_JOINTS);
    for (name, text, words) in [
        ("a.obj", OBJ.replace("4/1", "9/1"), ["line 11", "vertex 9"]),
        ("a.obj", OBJ.replace("0.25", "0,25"), ["line 9", "comma"]),
        ("a.obj", OBJ.replace("v 0 1 0", "v 0 nan 0"), ["line 5", "finite"]),
        ("a.obj", "hello".into(), ["no faces", "OBJ"]),
        ("a.bvh", bvh[..bvh.len() - 300].into(), ["cut short", "21 frames"]),
        (
            "a.bvh",
            bvh.replacen("Zrotation", "Wrotation", 1),
            ["line 5", "not a channel"],
        ),
        ("a.bvh", bvh.replacen("500 43 ", "500 ", 1), ["line", "48 channels"]),
        (
            "a.bvh",
            format!("HIERARCHY\nROOT a\n{{\n{}", "JOINT b\n{\n".repeat(999)),
            ["deeper", "256"],
        ),
        ("a.dae", COLLADA[..900].into(), ["not whole XML", "a.dae"]),
        ("a.dae", COLLADA.replace("0 1 2 3<", "0 1 2 7<"), ["line 7", "no row 7"]),
        (
            "a.dae",
            COLLADA.replace("<translate>", "<instance_node url=\"#Base\"/><translate>"),
            ["cycle", "line"],
        ),
        ("a.dae", "<a>".repeat(100_000), ["not whole XML", "a.dae"]),
        (
            "a.obj",
            OBJ[..OBJ.find("usemtl").unwrap()].into(),
            ["no faces", "cut short"],
        ),
        (
            "a.dae",
            COLLADA.replace(
                "0 90</float_array>",
                &format!("0 90</float_array><accessor stride=\"{}\"/>", u64::MAX),
            ),
            ["do not fit", "line"],
        ),
    ] {
        showing(name, &text).assert_asset_refused(name, &words);
    }
}

#[test]
fn a_name_may_hold_a_number_sign_and_a_path_accents_in_any_case() {
    let studio = showing(
        "a.obj",
        &format!(
            "{}usemtl Material #26 # the last\nf 1 2 3\n",
            OBJ.replace("glow", "Material #25")
        ),
    );
    studio.write(
        "my paint.MTL",
        "newmtl Material #25\nmap_Kd BÉTON #1.TGA\nnewmtl Material #26\n",
    );
    studio.write("béton #1.tga", studio.read("maps/top left.tga"));
    assert_contains(&studio.info("a.obj").text, &["materials: Material #25, Material #26\n"]);
}

#[test]
fn half_a_picture_is_refused_and_bytes_after_its_end_are_not() {
    let noise = image::RgbImage::from_fn(64, 64, |x, y| [(x * y * 37) as u8; 3].into());
    for (name, format) in [("a.jpg", image::ImageFormat::Jpeg), ("a.png", image::ImageFormat::Png)] {
        let bytes = encode(noise.clone().into(), format);
        let studio = Studio::new(&format!("camera.a = {{}}\nsky.hdri = '{name}'"));
        studio
            .write(name, &bytes[..bytes.len() * 3 / 4])
            .assert_refused(&[], &[name, "cut short"]);
        studio
            .write(name, [&bytes[..], b"\xff\xda a phone's video"].concat())
            .load(&[]);
    }
}
