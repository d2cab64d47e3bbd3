//! Panes against Fresnel's equations, and shards against mechanics.

use crate::testing::{fixtures::elevation_model, *};

const PANE: &str = "glass.pane = { size = [3, 2], position = [0, 2, 0], \
        shatter = { t = 0.5, point = [0, 0.2], velocity = [0, 0, -5], shards = 150 } }\n";

const FLOOR: &str = "object.floor = { shape = 'plane', size = 100 }\n";

#[test]
fn a_pane_reflects_and_transmits_by_fresnel_and_tints_the_sun() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 0, 0]
        glass.pane = {{ size = [4, 4], tint = [1, 1, 0.5] }}
        object.card = {{ shape = 'box', position = [0, 0, -5], material = {{ color = [0, 1, 1], unlit = true }} }}"
    ));
    // Two faces of index 1.5 reflect 2r / (1 + r) of each polarisation.
    for (angle, reflected) in [(0, 0.0769), (60, 0.1519)] {
        let picture = studio.light(0, &[&format!("glass.pane.rotation=[0,{angle},0]")]);
        let centre = picture.at(31, 32).midpoint(picture.at(32, 32));
        assert_near(centre.x, reflected, 0.002);
        assert_near(centre.y, 1.0 - reflected, 0.002);
        assert_near(centre.z / centre.y, if angle == 0 { 0.5 } else { 0.428 }, 0.003);
    }
    studio.film(&format!(
        "{TOP_CAMERA}object.floor = {{ shape = 'plane', size = 100, {MATT} }}
        light.sun = {{ kind = 'sun', elevation = 90, intensity = 3.14159 }}
        glass.roof = {{ size = [2, 2], position = [0, 11, 0], rotation = [90, 0, 0], tint = [1, 0.3, 1] }}"
    ));
    let row = studio.light(0, &[]).row(32);
    assert_near(row[32], 0.3, 0.002);
    assert_near(row[50], 1.0, 0.002);
}

#[test]
fn the_break_starts_from_the_very_picture_of_the_pane() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [1, 2, 5], look_at = 'pane' }}
        sky.color = [0.3, 0.4, 0.5]
        light.sun.kind = 'sun'\n{FLOOR}{PANE}render = {{ shutter = 0, bounce = false, samples = 8 }}"
    ));
    let broken_for = |seconds: f64| studio.light(12, &[&format!("glass.pane.shatter.t={}", 0.5 - seconds)]);
    let whole = broken_for(-0.1);
    let changes = [1e-5, 0.003, 0.012].map(|seconds| broken_for(seconds).mean_difference(&whole));
    assert!(
        changes[0] < 1e-4 && changes[0] < changes[1] && changes[1] < changes[2],
        "{changes:?}"
    );
}

#[test]
fn shards_indoors_reflect_the_room_and_not_the_sky() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 2, 4], look_at = 'pane' }}\nsky.color = [9, 0, 0]\n{PANE}
        object.room = {{ shape = 'box', size = 10, \
            material = {{ color = [0, 0, 0], specular = 0, emission = [0, 1, 0] }} }}"
    ));
    let picture = studio.light(18, &[]);
    assert!(picture.pixels().all(|pixel| pixel.x == 0.0) && picture.pixels().any(|pixel| (pixel.y - 1.0).abs() > 0.02));
}

#[test]
fn shards_leave_with_the_blow_and_fall_under_the_planets_gravity() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{PANE}physics.gravity = 3.71"));
    let states = studio.reports("pane", [0.4, 0.6, 1.1, 1.6], &[]);
    assert_eq!([&states[0]["count"], &states[1]["count"]], [0, 150]);
    let [a, b, c] = [1, 2, 3].map(|index| vector(&states[index]["centroid"]));
    assert_near((a.y - 2.0 * b.y + c.y) / 0.25, -3.71, 0.01);
    assert!((1.0..5.0).contains(&(a.z - c.z)), "{a} {c}");
}

#[test]
fn shards_come_to_rest_on_a_floor_a_table_and_terrain() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{PANE}"));
    studio.write("land.img", elevation_model(65, |x, _| 0.3 + 0.02 * x));
    for (ground, heights) in [
        ("object.floor={shape='plane',size=100}", 0.0..=0.0),
        ("object.table={shape='cylinder',size=[30,1,30]}", 0.5..=0.5),
        ("terrain.land.heights=land.img", 0.24..=0.36),
    ] {
        let states = studio.reports("pane", [4.0, 5.0], &[ground]);
        assert_eq!(states[0]["hash"], states[1]["hash"], "{ground} {states:?}");
        let rest = &states[0];
        assert!(number(&rest["lowest"]) > heights.start() - 0.003, "{ground} {rest}");
        assert!(number(&rest["highest"]) < heights.end() + 0.1, "{ground} {rest}");
    }
    let held = studio.report("pane", 4.0, &["glass.pane.shatter.keep_edge=true"]);
    assert!(number(&held["highest"]) > 2.7 && number(&held["lowest"]) < -30.0);
}

#[test]
fn the_floor_flings_no_shard_back_up() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{FLOOR}{PANE}"));
    for state in studio.reports("pane", [1.6, 2.0], &["glass.pane.shatter.shards=2000"]) {
        assert!(number(&state["highest"]) < 1.0, "{state}");
    }
}

#[test]
fn a_moving_thing_and_a_skinned_figure_sweep_shards_along() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{FLOOR}{PANE}"));
    let mut blade = Gltf::square();
    blade.attribute(
        "POSITION",
        "VEC3",
        &[-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 1.0, 1.0, 0.5, -1.0, 1.0, -0.5],
    );
    blade.attribute("WEIGHTS_0", "VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(4));
    let weights = blade.primitive()["attributes"]["WEIGHTS_0"].clone();
    let mut figure = blade.skinned();
    figure.primitive()["attributes"]["WEIGHTS_0"] = weights;
    studio.write("figure.gltf", figure.text());
    let way = "position=[{t=3,v=[0,0.2,3]},{t=9,v=[0,0.2,-9]}]";
    for body in ["shape='box',size=[8,1,1]", "model='figure.gltf',scale=[4,1,1]"] {
        let states = studio.reports("pane", [3.0, 9.0], &[&format!("object.plough={{{body},{way}}}")]);
        assert!(
            vector(&states[1]["centroid"]).z < vector(&states[0]["centroid"]).z - 3.0,
            "{body} {states:?}"
        );
    }
}

#[test]
fn the_hash_is_the_same_at_any_frame_rate_thread_count_and_order_of_seeking() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}{FLOOR}{PANE}object.ball = {{ shape = 'sphere', \
            position = [{{ t = 0, v = [0, 2, 2] }}, {{ t = 2, v = [0, 0, -4] }}] }}"
    ));
    let forward = studio.reports("pane", [0.7, 1.3, 1.9], &[]);
    assert!(forward[0]["hash"] != forward[1]["hash"] && forward[1]["hash"] != forward[2]["hash"]);
    // The first time is so late that the recent states of the others are forgotten, and they start from checkpoints.
    let shuffled = studio.reports("pane", [60.0, 1.9, 0.7, 1.3], &["film.fps=60"]);
    assert_eq!(shuffled[1..], [2, 0, 1].map(|index| forward[index].clone()));
    let slowed = studio.report("pane", 2.6, &["time.speed=0.5"]);
    assert_eq!(slowed["hash"], forward[1]["hash"]);
    let on_one_thread = on_threads(1, || studio.report("pane", 1.9, &[]));
    assert_eq!(on_one_thread["hash"], forward[2]["hash"]);
}

#[test]
fn motion_stays_smooth_a_hundred_times_slower() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{PANE}time.speed = 0.01"));
    let times = (0..120).map(|frame| 50.0 + f64::from(frame) / 24.0);
    let places: Vec<f64> = studio
        .reports("pane", times, &[])
        .iter()
        .map(|state| vector(&state["centroid"]).z)
        .collect();
    let steps: Vec<f64> = places.windows(2).map(|pair| pair[0] - pair[1]).collect();
    // Ten frames lie within each step. The shards gather speed while the cracks spread, and then keep it.
    assert!(steps[..30].is_sorted_by(|a, b| *a < b + 1e-6), "{steps:?}");
    for step in &steps[30..] {
        assert_near(step / steps[30], 1.0, 0.001);
    }
}

#[test]
fn a_point_of_impact_outside_the_pane_is_refused() {
    Studio::new(&format!("{FRONT_CAMERA}{PANE}"))
        .assert_refused(&["glass.pane.shatter.point=[0,1.2]"], &["outside the pane"]);
}
