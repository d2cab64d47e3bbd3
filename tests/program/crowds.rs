//! Copies, grids, culling and the debug views.

use crate::studio::*;

const GLOWING: &str = "material = { color = [1, 1, 1], unlit = true }";

#[test]
fn a_grid_and_a_copy_look_like_the_same_things_written_out() {
    let set = format!(
        "{TOP_CAMERA}light.sun = {{ kind = 'sun', elevation = 40 }}\nrender.bounce = false\nobject.floor = {{ shape = 'plane', size = 40 }}\n"
    );
    let thing = |name: &str, at: [f64; 2], more: &str| {
        format!("object.{name} = {{ shape = 'box', size = 0.5, scale = 1.5, rotation = [0, 30, 0], position = [{}, 0.4, {}]{more} }}
            object.{name}_hat = {{ shape = 'cone', size = 0.4, parent = '{name}', position = [0.3, 0.4, 0], material.color = [1, 0, 0] }}\n", at[0], at[1])
    };
    let written: String = (0..6)
        .map(|index| {
            thing(
                &format!("t{index}"),
                [f64::from(index % 3) * 2.0 - 1.5, f64::from(index / 3) * 3.0 - 1.5],
                "",
            )
        })
        .collect();
    let expected = Studio::new(&format!("{set}{written}")).light(0, "");
    let grid = thing("t", [0.5, 0.0], ", grid = { count = [3, 2], spacing = [2, 3] }");
    let nested = thing("t", [9.0, 9.0], ", visible = false") + "object.rows.grid = { count = [1, 2], spacing = [0, 3] }
        object.row = { copy = 't', parent = 'rows', position = [0.5, 0.4, 0], rotation = [0, 30, 0], grid = { count = [3, 1], spacing = [2, 0] } }";
    for copies in [grid, nested] {
        assert!(
            Studio::new(&format!("{set}{copies}"))
                .light(0, "")
                .mean_difference(&expected)
                < 2e-4,
            "{copies}"
        );
    }
}

#[test]
fn phases_differ_by_seed_within_their_range() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}render.shutter = 0
        object.rank.grid = {{ count = [16, 1], spacing = [0.4, 0], phase = 2 }}
        object.dot = {{ parent = 'rank', shape = 'box', size = [0.3, 0.3, 0.001], {GLOWING}, position = [{{ t = 0, v = [0, 0, 0], ease = 'linear' }}, {{ t = 9, v = [0, 9, 0] }}] }}"));
    let heights = |flags: &str| {
        let picture = studio.light(0, flags);
        let height = |dot: u32| {
            (0..64)
                .max_by(|&a, &b| picture.at(4 * dot + 2, a).y.total_cmp(&picture.at(4 * dot + 2, b).y))
                .unwrap()
        };
        (0..16).map(height).collect::<Vec<u32>>()
    };
    let first = heights("");
    assert!(
        first.iter().all(|row| (11..=33).contains(row))
            && first.iter().collect::<std::collections::BTreeSet<_>>().len() > 5,
        "{first:?}"
    );
    assert_ne!(first, heights("--set object.rank.grid.seed=1"));
}

#[test]
fn lamps_are_copied_only_when_asked() {
    let studio = Studio::new(&format!("{TOP_CAMERA}render.bounce = false\nobject.floor = {{ shape = 'plane', size = 40, {MATT} }}
        object.posts.grid = {{ count = [3, 1], spacing = [2, 0] }}
        light.bulb = {{ kind = 'spot', parent = 'posts', position = [0, 1, 0], rotation = [-90, 0, 0], cone = [20, 30] }}"));
    let (one, three) = (
        studio.light(0, "").moments(),
        studio.light(0, "--set object.posts.grid.lamps=true").moments(),
    );
    assert_near(three.0 / one.0, 3.0, 0.01);
    assert_near(one.1, 32.0, 0.1);
    studio
        .run("check film.toml --set object.posts.grid.lamps=true --set object.posts.grid.count=[20,20]")
        .ends(2, &["256 lamps"]);
}

#[test]
fn culling_changes_no_pixel_with_shadows_and_a_mirror_that_reach_out_of_view() {
    let studio = Studio::new("film.size = [160, 120]\nrender.samples = 4
        camera.main = { position = [1, 3, 1], look_at = [1, 0, -3], fov = 30 }
        sky.color = [0.1, 0.1, 0.1]
        light.sun = { kind = 'sun', azimuth = 100, elevation = 12 }
        light.lamp = { kind = 'spot', position = [-15, 3, -3], look_at = [1, 0, -3], cone = [10, 20], intensity = 2000 }
        mirror.wall = { size = [1, 2], position = [1.5, 0.6, -3.6], rotation = [-20, 0, 0] }
        object.floor = { shape = 'plane', size = 400 }
        object.walker.grid = { count = [24, 24], spacing = [4.3, 5.9], phase = 1, turn = 180, scatter = 1 }
        object.leg = { parent = 'walker', shape = 'capsule', size = [0.4, 5, 0.4], rotation = { repeat = 'bounce', keys = [{ t = 0, v = [-30, 0, 0] }, { t = 1, v = [30, 0, 0] }] } }");
    let culled = studio.light(3, "");
    let counts = studio.json("stats.json")["frames"][0].clone();
    assert!(
        counts["drawn"].as_u64() < Some(12)
            && counts["drawn"].as_u64().unwrap() + counts["culled"].as_u64().unwrap() == 578,
        "{counts}"
    );
    assert!(culled == studio.light(3, "--force --set render.culling=false"));
    assert!(culled.mean_difference(&studio.light(3, "--set object.walker.grid.count=[3,3]")) > 0.005);
    studio.render("--frames 3 --passes motion,id -o passes");
}

#[test]
fn copies_that_hold_themselves_or_pass_a_limit_are_refused() {
    for (tables, words) in [
        (
            "object.a = {}\nobject.b = { parent = 'a', copy = 'a' }",
            "a copy of itself",
        ),
        (
            "object.a = { shape = 'box', grid = { count = [1000000, 1000000], spacing = [1, 1] } }",
            "copies in grids",
        ),
        ("object.a.copy = 'main'", "takes an object"),
        (
            "object.a.grid = { count = [2, 2], spacing = [1, 1] }\nglass.b = { parent = 'a', size = [1, 1], shatter.t = 0 }",
            "shatters",
        ),
    ] {
        Studio::new(&format!("camera.main = {{}}\n{tables}"))
            .run("check film.toml")
            .ends(2, &[words]);
    }
}

#[test]
fn debug_views_show_normals_clay_wires_and_guides() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 1, 1]\nrender.bounce = false
        object.card = {{ shape = 'plane', size = 4, rotation = [90, 0, 0], material.color = [1, 0, 0] }}"
    ));
    let shown = |views: &str| {
        studio.render(&format!("--frames 0 -o out --debug {views}"));
        Picture::open(&studio.path("out/frame_00000.png"))
    };
    assert!(
        shown("normals")
            .at(40, 24)
            .abs_diff_eq(glam::vec4(0.5, 0.5, 1.0, 1.0), 0.01)
    );
    let clay = shown("clay").at(40, 24);
    assert_near(clay.x, clay.y.into(), 0.01);
    let wires = shown("wireframe");
    assert!(wires.at(40, 40).x.min(wires.at(40, 23).x) < 0.85 && wires.at(32, 20).x > 0.95);
    let guides = shown("bounds,axes");
    assert!(guides.at(12, 32).z < 0.6 && guides.at(12, 32).y > 0.4 && guides.at(32, 20).y < 0.4);
}
