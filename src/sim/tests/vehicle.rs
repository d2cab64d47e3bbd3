//! The car.

use glam::{DQuat, DVec3, Vec3Swizzles};

use crate::testing::*;

const WHEELS: [&str; 4] = ["car/wheel_fl", "car/wheel_fr", "car/wheel_rl", "car/wheel_rr"];

fn car(height: impl Fn(f32, f32) -> f32, keys: &str) -> Studio {
    Studio::on_land(257, height, &format!("camera.main = {{}}\n[vehicle.car]\n{keys}"))
}

fn hills(x: f32, z: f32) -> f32 {
    2.0 * (x / 7.0).sin() + 0.7 * (z / 3.0 + x / 5.0).cos()
}

#[test]
fn it_coasts_and_brakes_to_a_stop_in_the_distances_that_its_forces_give() {
    let studio = car(
        |_, _| 0.0,
        "position = [-110, 0, 0]
        heading = 90
        drag = 0
        throttle = [{ t = 0, v = 1, ease = 'step' }, { t = 2, v = 0 }]",
    );
    for (brake, deceleration) in [(0.0, 0.035 * 9.81), (0.5, 0.035 * 9.81 + 7000.0 / 1800.0)] {
        let brake = format!("vehicle.car.brake=[{{ t = 0, v = 0, ease = 'step' }}, {{ t = 2, v = {brake} }}]");
        let states = studio.states([2.0, 40.0], &[], &[&brake]);
        let speed = |index: usize| number(&states[index]["sims"]["car"]["speed"]);
        let travel = position(&states[1], "car") - position(&states[0], "car");
        assert_close(travel, DVec3::X * speed(0).powi(2) / 2.0 / deceleration, 0.02);
        assert_eq!(speed(1), 0.0);
    }
}

#[test]
fn it_rolls_down_one_in_twenty_and_falls_off_the_edge() {
    let studio = car(|x, _| -x / 20.0, "position = [120, 0, 0]\nheading = 90\ndrag = 0");
    let slope = (1.0f64 / 20.0).atan();
    assert_near(
        number(&studio.report("car", 5.0, &[])["speed"]),
        5.0 * 9.81 * (slope.sin() - 0.035 * slope.cos()),
        0.01,
    );
    let heights: Vec<f64> = studio
        .trace(["car"], [14.0, 15.0, 16.0], &[])
        .iter()
        .map(|[car]| car.y)
        .collect();
    assert_near(heights[0] - 2.0 * heights[1] + heights[2], -9.81, 1e-3);
}

#[test]
fn it_turns_right_on_the_circle_that_its_wheelbase_gives_with_wheels_that_roll() {
    let studio = car(|_, _| 0.0, "throttle = 0.15\nsteer = 0.5");
    let radius = 2.6 / 15f64.to_radians().tan();
    for [left, right] in studio.trace(["car/wheel_rl", "car/wheel_rr"], times(20.0, 1.0), &[]) {
        assert_near(left.midpoint(right).xz().distance([radius, 1.3].into()), radius, 0.02);
    }
    let states = studio.states([5.0, 5.01], &["car/wheel_fl"], &["vehicle.car.steer=0"]);
    let [before, after] = [0, 1].map(|index| &states[index]["nodes"]["car/wheel_fl"]);
    let [from, to] = [before, after].map(|wheel| serde_json::from_value::<DQuat>(wheel["rotation"].clone()).unwrap());
    let wheel_radius = number(&studio.report("car", 0.0, &[])["wheel_radius"]);
    let rolled = (to * from.inverse()).to_scaled_axis().cross(DVec3::Y * wheel_radius);
    assert_close(rolled, vector(&after["position"]) - vector(&before["position"]), 2e-4);
}

#[test]
fn every_wheel_rests_on_hills_under_a_smooth_body_and_a_chase_camera_stays_above_them() {
    let studio = car(
        hills,
        "position = [-100, 0, 0]\nheading = 80\nthrottle = 0.8\ntop_speed = 14\nsteer = 0.02",
    );
    for hub in studio.trace(WHEELS, times(10.0, 10.0), &[]).concat() {
        let around = (-8..=8).flat_map(|x| (-8..=8).map(move |z| hub + DVec3::new(x.into(), 0.0, z.into()) * 0.04));
        let gap = around
            .map(|at| at.with_y(hills(at.x as f32, at.z as f32).into()).distance(hub))
            .fold(f64::MAX, f64::min);
        assert_near(gap, 0.42, 0.03);
    }
    let body = studio.trace(["car"], times(10.0, 120.0), &[]).concat();
    for three in body.windows(3) {
        assert!((three[0] - 2.0 * three[1] + three[2]).length() < 0.004);
    }
    assert!(body[1200].x > -40.0);
    let chase = &["camera.main={ parent = 'car/level', position = [0, 0, -9], look_at = 'car' }"];
    for [eye] in studio.trace(["main"], times(10.0, 5.0), chase) {
        assert!(eye.y > f64::from(hills(eye.x as f32, eye.z as f32)) + 0.3);
    }
    studio.assert_repeatable("car", 4.0);
}

#[test]
fn it_follows_a_path_at_the_speed_given() {
    let studio = car(
        |_, _| 3.0,
        "follow = { path = 'road', speed = 5 }\n[path.road]\npoints = [[0, 0, 0], [60, 9, 80]]",
    );
    let along = 20.0 / (100.0f64.powi(2) + 81.0).sqrt();
    assert_close(studio.locate("car", 4.0, &[]), [60.0 * along, 3.0, 80.0 * along], 0.01);
    assert_near(
        number(&studio.report("car", 4.0, &[])["heading"]),
        180.0 - 0.75f64.atan().to_degrees(),
        1e-6,
    );
}

#[test]
fn headlights_and_brake_lights_light_the_ground_at_night() {
    let studio = Studio::on_land(
        65,
        |_, _| 0.0,
        "camera.main = { position = [0, 60, 0], look_at = [0, 0, 0], fov = 30 }\nsky.color = [0, 0, 0]
        render = { bounce = false, samples = 2 }\nvehicle.car.heading = 90",
    );
    assert_eq!(studio.light(0, &[]).moments().total, 0.0);
    let heads = studio.light(0, &["vehicle.car.headlights=true"]);
    let tails = studio.light(0, &["vehicle.car.brake=1"]);
    assert!(heads.at(50, 32).y > 0.05 && heads.at(32, 10).y == 0.0);
    assert!(tails.at(24, 32).x > 0.1 && tails.at(24, 32).x > 10.0 * tails.at(24, 32).y && tails.at(50, 32).x == 0.0);
}

#[test]
fn rubber_bends_the_body_over_a_ridge_and_keeps_it_out_of_the_ground() {
    let studio = Studio::on_land(
        33,
        |x, _| -0.12 * x * x,
        "camera.main = { position = [0, 0, 1000], focal_length = 5625 }
        sky.color = [1, 1, 1]
        render = { bounce = false, transparent = true }
        terrain.land.visible = false
        vehicle.car = { heading = 90, brake = 1, windows = false }",
    );
    // The world's y at the bottom of a column of the picture, which has ten pixels a metre.
    let bottom = |overrides: &[&str]| {
        let picture = studio.light(0, overrides);
        [32, 52].map(|x| {
            (0..64)
                .rfind(|&y| picture.at(x, y).w > 0.5)
                .map(|y| (31.0 - f64::from(y)) / 10.0)
                .unwrap()
        })
    };
    let rigid = bottom(&[]);
    let bent = bottom(&["vehicle.car.rubber=1"]);
    // The floor is 0.44 m up, and the bumper 0.55 m.
    assert_near(bent[0], 0.44, 0.11);
    assert_near(bent[1], 0.55 - 0.12 * 2.05 * 2.05, 0.11);
    assert!(rigid[1] > bent[1] + 0.15 && rigid[0] >= 0.0);
    let hidden = studio.light(0, &["vehicle.car.chassis=false"]);
    assert!(hidden.at(32, 24).w == 0.0 && hidden.at(45, 30).w == 1.0);
}
