//! Copies and grids.

use std::collections::BTreeSet;

use crate::testing::*;

const GLOWING: &str = "material = { color = [1, 1, 1], unlit = true }";

#[test]
fn a_grid_and_a_copy_look_like_the_same_things_written_out() {
    let set = format!(
        "{TOP_CAMERA}light.sun = {{ kind = 'sun', elevation = 40 }}
        render.bounce = false
        object.floor = {{ shape = 'plane', size = 40 }}\n"
    );
    let boxed_hat = |name: &str, [x, z]: [f64; 2], more: &str| {
        format!(
            "object.{name} = {{ shape = 'box', size = 0.5, scale = 1.5, rotation = [0, 30, 0], \
                position = [{x}, 0.4, {z}]{more} }}
            object.{name}_hat = {{ shape = 'cone', size = 0.4, parent = '{name}', position = [0.3, 0.4, 0], \
                material.color = [1, 0, 0] }}\n"
        )
    };
    let light = |objects: &str| Studio::new(&format!("{set}{objects}")).light(0, &[]);
    let mut written_out = String::new();
    for index in 0..6 {
        let x = f64::from(index % 3) * 2.0 - 1.5;
        let z = f64::from(index / 3) * 3.0 - 1.5;
        written_out += &boxed_hat(&format!("t{index}"), [x, z], "");
    }
    let expected = light(&written_out);
    let grid = boxed_hat("t", [0.5, 0.0], ", grid = { count = [3, 2], spacing = [2, 3] }");
    let rows = "object.rows.grid = { count = [1, 2], spacing = [0, 3] }
        object.row = { copy = 't', parent = 'rows', position = [0.5, 0.4, 0], rotation = [0, 30, 0], \
            grid = { count = [3, 1], spacing = [2, 0] } }";
    let nested = boxed_hat("t", [9.0, 9.0], ", visible = false") + rows;
    for copies in [grid, nested] {
        assert!(light(&copies).mean_difference(&expected) < 2e-4, "{copies}");
    }
}

#[test]
fn phases_differ_by_seed_within_their_range() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}render.shutter = 0
        object.rank.grid = {{ count = [16, 1], spacing = [0.4, 0], phase = 2 }}
        object.dot = {{ parent = 'rank', shape = 'box', size = [0.3, 0.3, 0.001], {GLOWING}, \
            position = [{{ t = 0, v = [0, 0, 0], ease = 'linear' }}, {{ t = 9, v = [0, 9, 0] }}] }}"
    ));
    let heights = |overrides: &[&str]| {
        let picture = studio.light(0, overrides);
        let height = |dot: u32| {
            (0..64)
                .max_by(|&a, &b| picture.at(4 * dot + 2, a).y.total_cmp(&picture.at(4 * dot + 2, b).y))
                .unwrap()
        };
        (0..16).map(height).collect::<Vec<u32>>()
    };
    let first = heights(&[]);
    assert!(first.iter().all(|row| (11..=33).contains(row)), "{first:?}");
    assert!(BTreeSet::from_iter(&first).len() > 5, "{first:?}");
    assert_ne!(first, heights(&["object.rank.grid.seed=1"]));
}

#[test]
fn lamps_are_copied_only_when_asked() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}render.bounce = false
        object.floor = {{ shape = 'plane', size = 40, {MATT} }}
        object.posts.grid = {{ count = [3, 1], spacing = [2, 0] }}
        light.bulb = {{ kind = 'spot', parent = 'posts', position = [0, 1, 0], rotation = [-90, 0, 0], \
            cone = [20, 30] }}"
    ));
    let one = studio.light(0, &[]).moments();
    let three = studio.light(0, &["object.posts.grid.lamps=true"]).moments();
    assert_near(three.total / one.total, 3.0, 0.01);
    assert_near(one.centroid, 32.0, 0.1);
    studio.assert_refused(
        &["object.posts.grid.lamps=true", "object.posts.grid.count=[20,20]"],
        &["256 lamps"],
    );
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
            "object.a.grid = { count = [2, 2], spacing = [1, 1] }
            glass.b = { parent = 'a', size = [1, 1], shatter.t = 0 }",
            "shatters",
        ),
    ] {
        Studio::new(&format!("camera.main = {{}}\n{tables}")).assert_refused(&[], &[words]);
    }
}
