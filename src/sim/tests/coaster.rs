//! The roller coaster.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::testing::*;

/// A drop, a level run, a loop, a level run, a hill and a turn to the left.
const COURSE: &str = "[
    [-40, 40, 0], [-20, 40, 0], [0, 30, 0], [20, 0, 0], [40, 0, 0], [60, 0, 0], [80, 0, 0],
    [100, 0, 0], [112, 10, 1], [106, 22, 2], [94, 22, 3], [88, 10, 4], [100, 0, 5],
    [120, 0, 5], [140, 0, 5], [160, 0, 5], [180, 0, 5], [190, 14, 5], [200, 0, 5], [220, 0, 5],
    [240, 0, 5], [260, 0, -15], [260, 0, -40], [260, 0, -60], [260, 0, -80],
]";

#[test]
fn speed_follows_from_energy_less_friction_and_an_open_end_stops_it() {
    let studio = ride(&format!("points = {COURSE}\ncrest_speed = 3"));
    for (gravity, friction) in [(9.81, 0.0), (3.71, 0.02)] {
        let overrides: &[&str] = &[
            &format!("physics.gravity={gravity}"),
            &format!("coaster.ride.friction={friction}"),
        ];
        let cars = car_poses(&studio, 12.0, 3.0, overrides);
        for (report, car) in studio.reports("ride", times(12.0, 3.0), overrides).iter().zip(&cars) {
            let drop = cars[0].position.y - car.position.y;
            let speed_squared = 9.0 + 2.0 * gravity * (drop - friction * number(&report["distance"]));
            assert_near(number(&report["speed"]), speed_squared.sqrt(), 1e-3);
        }
    }
    let end = studio.report("ride", 60.0, &[]);
    assert_eq!(end["distance"], end["length"]);
    assert_eq!(number(&end["speed"]), 0.0);
    studio.assert_repeatable("ride", 5.0);
}

#[test]
fn a_train_short_of_energy_rolls_back_and_settles_in_the_dip() {
    let studio = ride(
        "points = [[-30, 9, 0], [-10, 1, 0], [0, 0, 0], [10, 1, 0], [30, 9, 0]]
        spline = 'natural'
        crest_speed = 0
        friction = 0.03",
    );
    let reports = studio.reports("ride", times(90.0, 1.0), &[]);
    assert!(reports.iter().any(|report| number(&report["speed"]) < -3.0));
    assert_eq!(number(&reports[90]["speed"]), 0.0);
    assert_near(
        number(&reports[90]["distance"]) / number(&reports[90]["length"]),
        0.5,
        0.04,
    );
}

#[test]
fn the_track_is_upright_on_runs_and_hills_inverted_in_the_loop_banked_in_the_turn_and_never_flips() {
    let cars = car_poses(&ride(&format!("points = {COURSE}\ngauge = 0.6")), 22.0, 100.0, &[]);
    let up_near = |point: [f64; 3]| {
        let distance = |car: &CarPose| car.position.distance(point.into());
        cars.iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap()
            .up
    };
    assert_close(up_near([65.0, 0.0, 0.0]), DVec3::Y, 0.02);
    assert_close(up_near([150.0, 0.0, 5.0]), DVec3::Y, 0.02);
    assert!(up_near([190.0, 14.0, 5.0]).y > 0.98, "the hill");
    assert!(up_near([100.0, 22.0, 2.5]).y < -0.9, "the loop");
    let into_the_turn = DVec3::new(-1.0, 0.0, -1.0).normalize();
    assert!(up_near([253.0, 0.0, -7.0]).dot(into_the_turn) > 0.8);
    assert!(cars.windows(2).all(|pair| pair[0].up.angle_between(pair[1].up) < 0.12));
}

#[test]
fn a_level_circle_has_its_length_and_its_textbook_bank_by_each_spline() {
    let points: Vec<[f64; 3]> = (0..48)
        .map(|step| f64::from(step) / 48.0 * TAU)
        .map(|angle| [20.0 * angle.cos(), 20.0 * angle.sin(), 3.0])
        .collect();
    let studio = ride(&format!(
        "points = {points:?}\nup = 'z'\nclosed = true\ncrest_speed = 10"
    ));
    // A B-spline passes (2 + cos θ) / 3 of the way out to its points.
    for (spline, radius) in [
        ("b-spline", 20.0 * (2.0 + (TAU / 48.0).cos()) / 3.0),
        ("catmull-rom", 20.0),
        ("natural", 20.0),
    ] {
        let spline = format!("coaster.ride.spline={spline}");
        let length = number(&studio.report("ride", 0.0, &[&spline])["length"]);
        assert_near(length, TAU * radius, 0.002);
        for car in car_poses(&studio, 14.0, 1.0, &[&spline]) {
            assert_near(car.position.y, 3.0, 1e-9);
            let centripetal = -car.position.with_y(0.0).normalize() * 100.0 / radius;
            assert_close(car.up, (DVec3::Y * 9.81 + centripetal).normalize(), 0.01);
        }
    }
    let camera = &studio.probe(0.0, &[])["camera"];
    assert_close(vector(&camera["forward"]), DVec3::NEG_Z, 1e-3);
}
