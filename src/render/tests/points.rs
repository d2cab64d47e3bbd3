//! Point clouds, and colours by field.

use std::f64::consts::PI;

use crate::testing::*;

const SPHERES: &str = "object.a = { shape = 'sphere', size = 2, position = [-1.2, 1, 0] }
object.b = { shape = 'sphere', size = 1, position = [1, 0.5, 1] }";
const POINTS: &str = "object.both = { model = 'a.csv', radius_by = 'r' }";
const TABLE: &str = "x,y,z,r\n-1.2,1,0,1\n1,0.5,1,0.5\n";

#[test]
fn points_are_lit_shadowed_and_reflected_as_sphere_shapes_are() {
    let set = "film.size = [96, 64]\nrender.samples = 32\nsky.color = [0.3, 0.3, 0.3]
        camera.main = { position = [0, 3, 6], look_at = [0, 0.7, 0] }
        light.sun = { kind = 'sun', azimuth = 120, elevation = 40, intensity = 2 }
        light.lamp = { kind = 'point', position = [-3, 3, 2], intensity = 10 }
        mirror.back = { size = [6, 3], position = [0, 1.5, -2] }
        object.ball = { shape = 'sphere', position = [2.2, 0.5, 0], material = { metallic = 1, roughness = 0 } }
        object.floor = { shape = 'plane', size = 20 }\n";
    // Points are always traced on the CPU, and another tracer would leave other noise on the shapes.
    let picture = |objects: &str| {
        Studio::new(&format!("{set}{objects}"))
            .write("a.csv", TABLE)
            .load(&[])
            .with_tracer(TracerKind::Cpu)
            .light(0)
    };
    let shapes = picture(SPHERES);
    let missing = shapes.mean_difference(&picture(""));
    let error = shapes.mean_difference(&picture(POINTS));
    assert!(error < 0.06 * missing, "{error} against {missing}");
}

/// At ten pixels a metre.
fn flat(keys: &str) -> Studio {
    Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [0, 0, 0]\nrender.samples = 64\n[object.it]\n{keys}"
    ))
}

#[test]
fn spheres_smaller_than_a_pixel_cover_their_true_area() {
    let studio = flat("model = 'a.xyz'\npoint_radius = 0.02\nmaterial = { unlit = true, color = [1, 1, 1] }");
    let row = |index: u32| {
        format!(
            "{} {} 0\n",
            f64::from(index % 40) * 0.0731 - 1.5,
            f64::from(index / 40) * 0.0677 - 1.5
        )
    };
    studio.write("a.xyz", (0..1600).map(row).collect::<String>());
    let covered = |keys: &[&str]| f64::from(studio.light(0, keys).mean().x) * 64.0 * 64.0;
    let area = 1600.0 * PI * 0.2 * 0.2;
    assert_near(covered(&[]), area, 0.03 * area);
    assert_near(covered(&["object.it.material.opacity=0.25"]), area / 4.0, 0.02 * area);
    // A dot's mean is a third of its middle.
    assert_near(covered(&["object.it.point_glow=6"]), 2.0 * area, 0.1 * area);
}

#[test]
fn glowing_dots_light_a_floor_by_the_inverse_square_law() {
    let studio = flat(
        "model = 'a.xyz'\npoint_radius = 0.1\npoint_glow = 3000\nposition = [0, 0, 12]\nmaterial.color = [1, 1, 1]",
    );
    studio.write("a.xyz", "0 0 0\n0 0 0\n");
    let wall = "object.wall={shape='plane',size=3,rotation=[90,0,0],material={color=[1,1,1],specular=0,roughness=1}}";
    let candela = 2.0 * 3000.0 * PI * 0.01 / 3.0;
    let nits = candela / 144.0 / PI;
    // An octahedron is a little wider along an axis than its mean.
    assert_near(
        studio.light(0, &[wall]).centre().x,
        nits * 2.0 / 3f64.sqrt(),
        0.06 * nits,
    );
}

#[test]
fn a_field_runs_through_viridis_on_points_and_across_faces() {
    let studio = flat("model = 'a.ply'\nmaterial.unlit = true\ncolor_by.field = 'heat'");
    let ply = |faces: u32| {
        format!(
            "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nproperty float heat\n\
             element face {faces}\nproperty list uchar int vertex_indices\nend_header\n\
             -2 -2 0 1\n2 -2 0 100\n2 2 0 100\n-2 2 0 1\n4 0 1 2 3\n"
        )
    };
    // Matplotlib's, at 0, 0.5 and 1.
    let [low, middle, high] = [[68, 1, 84], [33, 145, 140], [253, 231, 37]];
    let assert_color = |x: u32, y: u32, keys: &[&str], expected: [u8; 3]| {
        let picture = studio.light(0, keys);
        let color = (picture.at(x - 1, y) + picture.at(x, y)) / 2.0;
        let bytes = color.truncate().to_array().map(crate::base::color::srgb8_from_linear);
        assert!(
            (0..3).all(|part| bytes[part].abs_diff(expected[part]) <= 3),
            "{bytes:?} with {keys:?}"
        );
    };
    studio.write("a.ply", ply(1));
    assert_color(32, 32, &[], middle);
    assert_color(
        32,
        32,
        &["object.it.color_by.range=[{t=-1,v=[0,1]},{t=0,v=[60,200]}]"],
        low,
    );
    studio.write("a.ply", ply(0));
    let large = "object.it.point_radius=0.5";
    assert_color(12, 12, &[large], low);
    assert_color(52, 12, &[large], high);
    assert_color(
        52,
        12,
        &[large, "object.it.color_by={scale='log',range=[10,1000]}"],
        middle,
    );
}

#[test]
fn a_line_is_a_tube_of_its_radius() {
    let studio = flat("model = 'a.vtk'\nline_radius = 0.5\nmaterial = { unlit = true, color = [1, 1, 1] }");
    studio.write(
        "a.vtk",
        "# vtk\n\nASCII\nDATASET POLYDATA\nPOINTS 3 float\n0 -9 0 0 1 0 0 9 0\nLINES 1 4\n3 0 1 2\n",
    );
    assert_near(studio.light(0, &[]).row(32).iter().sum::<f64>(), 10.0, 0.8);
}

#[test]
fn a_sequence_is_blurred_and_has_motion_vectors_as_a_keyed_shape_has() {
    let unlit = "material = { unlit = true, color = [1, 1, 1] }";
    let keyed = "position = [{ t = 0, v = [-24, 0, 0], ease = 'linear' }, { t = 1, v = [24, 0, 0] }]";
    let shape = flat(&format!("shape = 'sphere'\n{keyed}\n{unlit}"));
    let points = flat(&format!(
        "model = 's#.xyz'\nsequence.rate = 2\npoint_radius = 0.5\n{unlit}"
    ));
    points
        .write("s0.xyz", "-24 0 0")
        .write("s1.xyz", "0 0 0")
        .write("s2.xyz", "24 0 0");
    for frame in [12, 13] {
        let error = points.light(frame, &[]).mean_difference(&shape.light(frame, &[]));
        assert!(error < 0.03 * f64::from(shape.light(frame, &[]).mean().x), "{error}");
    }
    let layers = points.load(&[]).layers(12, &[Aov::Depth, Aov::Normal, Aov::Motion]);
    assert_near(layers.at("motion.X", 32, 32), 21.0, 0.3);
    assert_near(layers.at("Z", 32, 32), 9.5, 0.01);
    assert_near(layers.at("normal.Z", 32, 32), 1.0, 0.02);
}
