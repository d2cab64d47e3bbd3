//! Rigid bodies against mechanics.

use glam::DVec3;

use crate::testing::*;

const FILM: &str = "camera.main = {}\n";
const FLOOR: &str = "object.floor = { shape = 'plane', size = 100 }\n";
const G: f64 = 9.81;

#[test]
fn a_body_falls_freely_and_comes_to_rest_on_a_plane_or_a_terrain() {
    let body = "object.box = { shape = 'box', position = [0, 10, 0], body.velocity = [1, 0, 0] }\n";
    let on_plane = Studio::new(&format!("{FILM}{FLOOR}{body}"));
    let on_land = Studio::on_land(41, |_, _| 0.0, &format!("{FILM}{body}"));
    for studio in [on_plane, on_land] {
        assert_close(studio.locate("box", 1.0, &[]), [1.0, 10.0 - G / 2.0, 0.0], 0.015);
        assert_near(studio.locate("box", 6.0, &[]).y, 0.5, 0.01);
    }
}

#[test]
fn what_rolls_down_a_slope_is_slowed_by_its_own_inertia() {
    let slope = 20f64.to_radians();
    // A solid ball's moment of inertia is 2/5 m r², and a cylinder's 1/2.
    for (shape, inertia) in [("sphere", 0.4), ("cylinder", 0.5)] {
        let studio = Studio::new(&format!(
            "{FILM}object.ramp = {{ shape = 'plane', size = 100, rotation = [0, 0, 20] }}
            object.roller = {{ shape = '{shape}', parent = 'ramp', position = [0, 0.5, 0], rotation = [90, 0, 0], body = {{}} }}"
        ));
        let [[start], [end]] = studio.trace(["roller"], [0.0, 2.0], &[])[..] else {
            panic!()
        };
        assert_near(start.distance(end), G * slope.sin() / (1.0 + inertia) * 2.0, 0.05);
    }
}

#[test]
fn a_box_slides_only_on_a_slope_that_is_steeper_than_its_friction() {
    let studio = Studio::new(&format!(
        "{FILM}object.ramp = {{ shape = 'plane', size = 100, rotation = [0, 0, 20] }}
        object.box = {{ shape = 'box', parent = 'ramp', position = [0, 0.5, 0], body.friction = 0.2 }}"
    ));
    let slid = |overrides: &[&str]| {
        studio
            .locate("box", 0.0, overrides)
            .distance(studio.locate("box", 2.0, overrides))
    };
    let slope = 20f64.to_radians();
    assert_near(slid(&[]), G * (slope.sin() - 0.2 * slope.cos()) * 2.0, 0.05);
    assert_near(slid(&["object.box.body.friction=0.4"]), 0.0, 0.01);
}

#[test]
fn a_collision_keeps_momentum_and_an_elastic_one_keeps_energy() {
    let studio = Studio::new(&format!(
        "{FILM}physics.gravity = 0
        object.light = {{ shape = 'sphere', position = [-3, 0, 0], body = {{ mass = 1, restitution = 1, velocity = [4, 0, 0] }} }}
        object.heavy = {{ shape = 'sphere', body.mass = 3 }}"
    ));
    let places = studio.trace(["light", "heavy"], [1.0, 2.0], &[]);
    assert_close(places[1][0] - places[0][0], [-2.0, 0.0, 0.0], 0.02);
    assert_close(places[1][1] - places[0][1], [2.0, 0.0, 0.0], 0.02);
}

#[test]
fn what_is_let_go_flies_on_with_its_keyed_velocity_and_carries_its_children() {
    let studio = Studio::new(&format!(
        "{FILM}object.tag = {{ shape = 'box', size = 0.1, parent = 'ball', position = [0, 1, 0] }}
        [object.ball]
        shape = 'sphere'
        position = [{{ t = 0, v = [0, 0, 0], ease = 'linear' }}, {{ t = 2, v = [6, 10, 0] }}]
        body.start = 1.003"
    ));
    assert_close(studio.locate("ball", 0.5, &[]), [1.5, 2.5, 0.0], 1e-9);
    let expected = DVec3::new(6.0, 10.0 - G / 2.0 * 0.997f64.powi(2), 0.0);
    assert_close(studio.locate("ball", 2.0, &[]), expected, 0.015);
    assert_close(studio.locate("tag", 2.0, &[]), expected + DVec3::Y, 0.015);
}

#[test]
fn a_stack_stands_until_something_keyed_or_a_car_runs_into_it() {
    let stack = "object.low = { shape = 'box', position = [0, 0.5, -10], body.mass = 10 }
        object.high = { shape = 'box', position = [0, 1.5, -10], body.mass = 10 }\n";
    let ram = "object.ram = { shape = 'box', position = [{ t = 3, v = [0, 0.5, 0] }, { t = 6, v = [0, 0.5, -15] }] }";
    let car = "vehicle.car = { throttle = [{ t = 3, v = 0 }, { t = 3.1, v = 1 }] }";
    for mover in [ram, car] {
        let studio = Studio::on_land(101, |_, _| 0.0, &format!("{FILM}{stack}{mover}"));
        let places = studio.trace(["low", "high"], [3.0, 7.0], &[]);
        assert_close(places[0][1], [0.0, 1.5, -10.0], 0.02);
        assert!(places[1][0].z < -12.0, "{mover}: {places:?}");
    }
}

#[test]
fn a_car_and_a_block_that_it_hits_share_its_momentum() {
    let studio = Studio::on_land(
        301,
        |_, _| 0.0,
        &format!(
            "{FILM}object.block = {{ shape = 'box', size = [4, 2, 1], position = [0, 1, -25], body = {{ mass = 1800, friction = 0, restitution = 0 }} }}
            [vehicle.car]
            drag = 0
            rolling_resistance = 0
            throttle = [{{ t = 0, v = 1, ease = 'step' }}, {{ t = 2, v = 0 }}]"
        ),
    );
    let [before, after] = [2.1, 8.0].map(|time| number(&studio.report("car", time, &[])["speed"]));
    let block = studio.trace(["block"], [8.0, 9.0], &[]);
    assert_near(after + block[0][0].distance(block[1][0]), before, 0.1);
    assert!(after < 0.51 * before);
    studio.assert_repeatable("car", 8.0);
}

#[test]
fn each_copy_in_a_grid_falls_and_the_order_of_seeking_changes_nothing() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.color = [1, 1, 1]\nrender.transparent = true
        object.shelf = {{ shape = 'box', size = [2, 1, 9], position = [-1, -0.5, 0], camera_visible = false }}
        object.box = {{ shape = 'box', size = 0.5, position = [0, 1, 0], body.start = -60, grid = {{ count = [2, 2], spacing = [2, 2] }} }}
        object.die = {{ shape = 'box', size = 0.2, position = [-1, 2, 3], rotation = [20, 30, 40], body = {{}}, camera_visible = false }}"
    ));
    // Two are on the shelf, and two have fallen out of sight.
    let picture = studio.light(0, &[]);
    let covered = |columns: std::ops::Range<u32>| {
        columns
            .map(|x| (0..64).map(|y| picture.at(x, y).w).sum::<f32>())
            .sum::<f32>()
    };
    assert!(covered(0..32) > 20.0 && covered(32..64) == 0.0);
    let seeking = studio.trace(["die"], [0.95, 0.2, 0.8], &["film.fps=60"]);
    assert_eq!(seeking[2][0], studio.locate("die", 0.8, &[]));
}

#[test]
fn shards_that_pile_lie_higher_than_those_that_pass_through_one_another() {
    let studio = Studio::new(&format!(
        "{FILM}{FLOOR}glass.pane = {{ size = [1, 2], position = [0, 1.2, 0], thickness = 0.03, \
            shatter = {{ t = 0, velocity = [0, 0, -0.2], shards = 200, keep_edge = false }} }}"
    ));
    let [piled, flat] =
        ["true", "false"].map(|pile| studio.report("pane", 3.0, &[&format!("glass.pane.shatter.pile={pile}")]));
    assert!(vector(&piled["centroid"]).y > 1.2 * vector(&flat["centroid"]).y);
    assert!(number(&piled["lowest"]) > 0.002);
}

#[test]
fn a_body_that_physics_cannot_move_is_refused() {
    let studio = Studio::new(&format!(
        "{FILM}object.a.shape = 'box'\nobject.b = {{ shape = 'box', parent = 'a', body = {{}} }}"
    ));
    studio.assert_refused(&["object.a.body={}"], &["cannot be carried by another"]);
    studio.assert_refused(
        &["object.a.grid={count=[2,2],spacing=[1,1]}"],
        &["the object that has the `grid`"],
    );
    studio.assert_refused(&["object.b.grid={count=[2,2],spacing=[1,1],phase=1}"], &["`phase`"]);
    studio.assert_refused(&["object.b.grid={count=[400,400],spacing=[1,1]}"], &["100000 bodies"]);
    studio.assert_refused(&["object.c.body={}"], &["a body needs"]);
}
