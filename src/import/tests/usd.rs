//! USD, as text.

use glam::DVec3;

use super::posing::{assert_spans, instances, vertices};
use crate::{import::AssetReader, snapshot::material::TextureSlot, testing::*};

const SQUARE: &str = "int[] faceVertexCounts = [4]\nint[] faceVertexIndices = [0, 1, 2, 3]\nuniform token subdivisionScheme = \"none\"\n";
const POINTS: &str = "point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]\n";

/// In metres, at 10 time codes a second from 10 to 30.
fn stage(prims: &str) -> Studio {
    let studio = Studio::new("camera.main = {}\nobject.it.model = 'a.usda'");
    let metadata = "metersPerUnit = 1\ntimeCodesPerSecond = 10\nstartTimeCode = 10\nendTimeCode = 30";
    studio.write("a.usda", format!("#usda 1.0\n(\n{metadata}\n)\n{prims}\n"));
    studio
}

fn playing(studio: &Studio, time: f64) -> Vec<DVec3> {
    vertices(&studio.path("a.usda"), "clips = [{}]", time)
}

#[test]
fn a_stage_with_no_unit_is_in_centimetres_and_z_up_is_turned() {
    let studio = Studio::empty();
    let text = "#usda 1.0\n(\nupAxis = \"Z\"\n)\ndef Cylinder \"c\" {\ndouble height = 100\ndouble radius = 10\n}";
    studio.write("a.usd", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_at(&studio.info("a.usd").json["size"], [0.2, 1.0, 0.2]);
}

#[test]
fn references_and_payloads_are_followed_watched_and_chosen_by_variant() {
    let studio = stage(
        r#"def "Left" (prepend references = @parts/kit.usda@) {}
        def "Right" (prepend payload = @parts/kit.usda@) {
            double3 xformOp:translate = (10, 0, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }"#,
    );
    let kit = r#"#usda 1.0
        (defaultPrim = "Kit")
        def Xform "Kit" (variants = { string size = "small" }
            prepend variantSets = "size") {
            variantSet "size" = {
                "small" { def Cube "Box" { double size = 2 } }
                "large" { def Cube "Box" { double size = 6 } }
            }
            def Sphere "Proxy" { uniform token purpose = "proxy"
                double radius = 99 }
        }"#;
    studio.write("parts/kit.usda", kit);
    for (keys, left, right) in [
        ("", 1.0, 1.0),
        ("variant = 'large'", 3.0, 3.0),
        ("variants = { size = 'large', 'Left/size' = 'small' }", 1.0, 3.0),
    ] {
        let points = vertices(&studio.path("a.usda"), keys, 0.0);
        assert_spans(&points, [-left, -right, -right], [10.0 + right, right, right], 1e-6);
    }
    studio.assert_refused(&["object.it.variants.size='larg'"], &["did you mean `large`"]);
    studio.assert_refused(&["object.it.variants.colour='red'"], &["no variant set `colour`"]);
    let before = studio.load(&[]).film.digest;
    studio.write("parts/kit.usda", kit.replace("= 2", "= 3"));
    assert_ne!(before, studio.load(&[]).film.digest);
}

#[test]
fn an_angle_turns_all_the_way_between_two_samples_and_visibility_switches() {
    let studio = stage(&format!(
        r#"def Mesh "m" {{ {SQUARE}{POINTS}
            float xformOp:rotateZ.timeSamples = {{ 10: 0, 30: 720 }}
            uniform token[] xformOpOrder = ["xformOp:rotateZ"]
            token visibility.timeSamples = {{ 10: "inherited", 20: "invisible" }}
        }}"#
    ));
    assert_spans(&playing(&studio, 0.5), [-1.0, -1.0, 0.0], [0.0; 3], 1e-5);
    assert!(playing(&studio, 1.0).is_empty());
}

#[test]
fn sampled_points_move_between_their_samples_and_may_change_in_number() {
    let studio = stage(&format!(
        r#"def Mesh "m" {{ {SQUARE}
            point3f[] points.timeSamples = {{
                10: [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], 20: [(0, 0, 0), (1, 0, 0), (1, 5, 0), (0, 1, 0)] }}
        }}
        def Points "p" {{
            point3f[] points.timeSamples = {{ 10: [(0, 0, 1)], 20: [(0, 0, 3)], 30: [(0, 0, 7), (0, 0, 8)] }}
            float[] widths = [0.5]
        }}"#
    ));
    for (time, height, depth) in [(0.0, 1.0, 1.0), (0.25, 2.0, 1.5), (1.5, 5.0, 3.0), (2.0, 5.0, 8.0)] {
        assert_spans(&playing(&studio, time), [0.0; 3], [1.0, height, depth], 1e-5);
    }
}

#[test]
fn an_instancer_places_its_prototypes_whether_it_is_still_or_sampled() {
    let instancer = |positions: &str| {
        stage(&format!(
            r#"def PointInstancer "i" {{
                rel prototypes = [</i/Parts/Box>]
                int[] protoIndices = [0, 0, 0]
                int64[] invisibleIds = [2]
                float3[] scales = [(1, 1, 1), (2, 2, 2), (1, 1, 1)]
                quath[] orientations = [(1, 0, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0)]
                point3f[] positions{positions}
                def Scope "Parts" {{ def Cube "Box" {{
                    double3 xformOp:translate = (0, 1, 0)
                    uniform token[] xformOpOrder = ["xformOp:translate"]
                }} }}
            }}"#
        ))
    };
    let still = instancer(" = [(0, 0, 0), (10, 0, 0), (99, 0, 0)]");
    let moving =
        instancer(".timeSamples = { 10: [(0, 0, 0), (0, 0, 0), (99, 0, 0)], 30: [(0, 0, 0), (20, 0, 0), (99, 0, 0)] }");
    for points in [vertices(&still.path("a.usda"), "", 0.0), playing(&moving, 1.0)] {
        assert_spans(&points, [-1.0, -4.0, -2.0], [12.0, 2.0, 2.0], 1e-5);
    }
}

#[test]
fn dual_quaternions_keep_a_twisted_vertex_at_its_distance_and_in_betweens_take_their_turn() {
    let identity = "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))";
    let rig = |method: &str| {
        stage(&format!(
            r#"def SkelRoot "r" {{
                def Mesh "m" {{ {SQUARE}{POINTS}
                    rel skel:skeleton = </r/s>
                    uniform token primvars:skel:skinningMethod = "{method}"
                    int[] primvars:skel:jointIndices = [0, 1] (elementSize = 2)
                    float[] primvars:skel:jointWeights = [0.5, 0.5] (elementSize = 2)
                    uniform token[] skel:blendShapes = ["puff"]
                    rel skel:blendShapeTargets = </r/m/puff>
                    def BlendShape "puff" {{
                        uniform int[] pointIndices = [0]
                        uniform vector3f[] offsets = [(0, 0, 1)]
                        uniform vector3f[] inbetweens:half = [(0, 0, 4)] (weight = 0.5)
                    }}
                }}
                def Skeleton "s" {{
                    uniform token[] joints = ["a", "a/b"]
                    uniform matrix4d[] bindTransforms = [{identity}, {identity}]
                    rel skel:animationSource = </r/s/anim>
                    def SkelAnimation "anim" {{
                        uniform token[] joints = ["a/b"]
                        float3[] translations = [(0, 0, 0)]
                        quatf[] rotations = [(0.5, 0, 0, 0.8660254)]
                        uniform token[] blendShapes = ["puff"]
                        float[] blendShapeWeights.timeSamples = {{ 10: [0], 20: [1] }}
                    }}
                }}
            }}"#
        ))
    };
    // Half way to a turn of 120°.
    for (method, radius) in [("classicLinear", 0.5), ("dualQuaternion", 1.0)] {
        assert_close(
            playing(&rig(method), 0.0)[1],
            DVec3::new(0.5, 0.75f64.sqrt(), 0.0) * radius,
            1e-5,
        );
    }
    for (time, lift) in [(0.25, 2.0), (0.5, 4.0), (0.75, 2.5), (1.0, 1.0)] {
        assert_near(playing(&rig("classicLinear"), time)[0].z, lift, 1e-5);
    }
}

#[test]
fn a_subset_has_its_own_material_whose_texture_gives_the_channel_that_is_connected() {
    let studio = stage(&format!(
        r#"def Mesh "m" {{ {POINTS}
            int[] faceVertexCounts = [3, 3]
            int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
            color3f[] primvars:displayColor = [(0, 1, 0)]
            def GeomSubset "s" {{ int[] indices = [1]
                rel material:binding = </Paint> }}
        }}
        def Material "Paint" {{
            color3f inputs:tint = (0.5, 0.25, 0)
            token outputs:surface.connect = </Paint/s.outputs:surface>
            def Shader "s" {{ uniform token info:id = "UsdPreviewSurface"
                color3f inputs:diffuseColor.connect = </Paint.inputs:tint>
                float inputs:roughness.connect = </Paint/t.outputs:r> }}
            def Shader "t" {{ uniform token info:id = "UsdUVTexture"
                asset inputs:file = @maps/gloss.png@
                float4 inputs:scale = (-1, 1, 1, 1)
                float4 inputs:bias = (1, 0, 0, 0) }}
        }}
        def Volume "Smoke" {{}}"#
    ));
    studio.write("maps/gloss.png", fixtures::png(1, 1, |_, _| [55, 0, 0, 255]));
    let model =
        crate::import::load_model(&studio.path("a.usda"), &Default::default(), &AssetReader::default()).unwrap();
    assert_eq!(
        model.warnings.iter().collect::<Vec<_>>(),
        ["each Volume is left out: /Smoke"]
    );
    let [plain, painted] = &model.nodes[1].parts[..] else {
        panic!()
    };
    assert_eq!(plain.mesh.triangles.attributes[0].color, [0.0, 1.0, 0.0, 1.0]);
    let paint = &model.materials[painted.material].material;
    assert_eq!(paint.color.to_array(), [0.5, 0.25, 0.0, 1.0]);
    assert_eq!(paint.maps.get(TextureSlot::Roughness).unwrap().texture.at(0, 0)[1], 200);
    // Each triangle becomes three quads, and each of those four.
    let subdivided = instances(&studio.path("a.usda"), "", 0.0);
    assert_eq!(subdivided[1].mesh.triangle_count(), 24);
}

#[test]
fn a_camera_zooms_and_a_light_has_the_intensity_of_its_nits_and_its_area() {
    let studio = stage(
        r#"def Camera "c" { float verticalAperture = 20
            float focalLength.timeSamples = { 10: 10, 20: 17.320508 } }
        def SphereLight "l" { float inputs:radius = 0.5
            float inputs:intensity = 100
            float inputs:exposure = 1 }"#,
    );
    let keys = ["camera.main.node='it/c'", "object.it.clips=[{}]", "film.duration=2"];
    assert_near(number(&studio.probe(0.0, &keys)["camera"]["fov"]), 90.0, 1e-4);
    assert_near(number(&studio.probe(1.0, &keys)["camera"]["fov"]), 60.0, 1e-4);
    let snapshot = studio
        .load(&keys)
        .film
        .viewing()
        .snapshot(0, &crate::snapshot::sampling::Sample::CENTRE);
    assert_near(snapshot.lamps[0].intensity.x, 200.0 * std::f64::consts::PI / 4.0, 1e-3);
}

#[test]
fn a_fault_names_its_place() {
    stage("def Mesh \"m\" {\nint[] faceVertexCounts = [3\n}").assert_refused(&[], &["on line 10 of a.usda"]);
    stage(&format!("def Mesh \"m\" {{ {SQUARE} point3f[] points = [(0, 0, 0)] }}"))
        .assert_refused(&[], &["in /m", "point 1"]);
    stage(&"def \"a\" {\n".repeat(9000)).assert_refused(&[], &["nested deeper"]);
    let circle = "def PointInstancer \"i\" { rel prototypes = </i>\nint[] protoIndices = [0]\npoint3f[] positions = [(0, 0, 0)] }";
    stage(circle).assert_refused(&[], &["nested deeper"]);
}
