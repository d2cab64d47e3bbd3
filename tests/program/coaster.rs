//! The roller coaster.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::studio::*;

/// A drop, a level run, a loop, a level run, a hill and a turn to the left.
const COURSE: &str = "[[-40, 40, 0], [-20, 40, 0], [0, 30, 0], [20, 0, 0], [40, 0, 0], [60, 0, 0], [80, 0, 0], [100, 0, 0], [112, 10, 1], [106, 22, 2],
    [94, 22, 3], [88, 10, 4], [100, 0, 5], [120, 0, 5], [140, 0, 5], [160, 0, 5], [180, 0, 5], [190, 14, 5], [200, 0, 5], [220, 0, 5], [240, 0, 5], [260, 0, -15], [260, 0, -40], [260, 0, -60], [260, 0, -80]]";

pub fn ride(keys: &str) -> Studio {
    Studio::new(&format!(
        "film.duration = 100\ncamera.main.parent = 'ride/seat'\nobject.mast = {{ parent = 'ride/car', position = [0, 1, 0] }}\n[coaster.ride]\n{keys}"
    ))
}

/// The car's position and its up, many times a second.
pub fn frames(studio: &Studio, seconds: f64, rate: f64, flags: &str) -> Vec<[DVec3; 2]> {
    studio
        .trace(["ride/car", "mast"], times(seconds, rate), flags)
        .into_iter()
        .map(|[car, mast]| [car, mast - car])
        .collect()
}

#[test]
fn speed_follows_from_energy_less_friction_and_an_open_end_stops_it() {
    let studio = ride(&format!("points = {COURSE}\ncrest_speed = 3"));
    for (gravity, friction) in [(9.81, 0.0), (3.71, 0.02)] {
        let flags = format!("--set physics.gravity={gravity} --set coaster.ride.friction={friction}");
        let cars = frames(&studio, 12.0, 3.0, &flags);
        for (report, [car, _]) in studio.reports("ride", times(12.0, 3.0), &flags).iter().zip(&cars) {
            let expected = 9.0 + 2.0 * gravity * (cars[0][0].y - car.y - friction * number(&report["distance"]));
            assert_near(number(&report["speed"]), expected.sqrt(), 1e-3);
        }
    }
    let end = &studio.reports("ride", [60.0], "")[0];
    assert_eq!((&end["distance"], number(&end["speed"])), (&end["length"], 0.0));
    studio.assert_repeatable("ride", 5.0);
}

#[test]
fn a_train_short_of_energy_rolls_back_and_settles_in_the_dip() {
    let studio = ride(
        "points = [[-30, 9, 0], [-10, 1, 0], [0, 0, 0], [10, 1, 0], [30, 9, 0]]\nspline = 'natural'\ncrest_speed = 0\nfriction = 0.03",
    );
    let reports = studio.reports("ride", times(90.0, 1.0), "");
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
    let frames = frames(&ride(&format!("points = {COURSE}\ngauge = 0.6")), 22.0, 100.0, "");
    let nearest = |point: [f64; 3]| {
        frames
            .iter()
            .min_by(|a, b| a[0].distance(point.into()).total_cmp(&b[0].distance(point.into())))
            .unwrap()[1]
    };
    [[65.0, 0.0, 0.0], [150.0, 0.0, 5.0]]
        .into_iter()
        .for_each(|point| assert_close(nearest(point), DVec3::Y, 0.02));
    assert!(nearest([190.0, 14.0, 5.0]).y > 0.98 && nearest([100.0, 22.0, 2.5]).y < -0.9);
    assert!(nearest([253.0, 0.0, -7.0]).dot(DVec3::new(-1.0, 0.0, -1.0).normalize()) > 0.8);
    assert!(
        frames
            .windows(2)
            .all(|pair| pair[0][1].angle_between(pair[1][1]) < 0.12)
    );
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
        let flags = format!("--set coaster.ride.spline={spline}");
        assert_near(
            number(&studio.reports("ride", [0.0], &flags)[0]["length"]),
            TAU * radius,
            0.002,
        );
        for [car, up] in frames(&studio, 14.0, 1.0, &flags) {
            assert_near(car.y, 3.0, 1e-9);
            assert_close(
                up,
                (DVec3::Y * 9.81 - car.with_y(0.0).normalize() * 100.0 / radius).normalize(),
                0.01,
            );
        }
    }
    let camera = &studio.probe(0.0, "")["camera"];
    assert_close(vector(&camera["forward"]), DVec3::NEG_Z, 1e-3);
}

#[test]
fn track_files_read_however_they_are_typed_and_faults_have_their_line() {
    let clean = "5 0\n0 0 0\n1.5 0 0\n3 0 0\n4.5 0 0\n6 0 0\n";
    let studio = Studio::empty();
    let length = |name: &str| {
        number(
            &serde_json::from_str::<serde_json::Value>(&studio.run(&format!("info --json {name}")).ok().out).unwrap()["length"],
        )
    };
    for text in [
        clean.into(),
        format!("\u{feff}Montagnes russes\r\n{}", clean.replace('\n', "\t\r\n\r\n")),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace(' ', ";").replace('.', ","),
    ] {
        studio.write("parts/a.sp", text);
        assert_near(length("parts/a.sp"), 3.0, 1e-9);
    }
    studio.write("list.txt", "2\nparts\\A.SP\nparts/a.sp\n");
    assert_near(length("list.txt"), 9.0, 1e-9);
    for (text, words) in [
        (clean.replace("5 0\n0", "6 0\n0"), "states 6 points, and has 5"),
        (clean.replace("3 0 0", "3 0"), "line 4"),
        (String::new(), "no line with a count"),
    ] {
        studio
            .write("parts/a.sp", text)
            .run("info list.txt")
            .ends(2, &["a.sp", words]);
    }
    ride("points = [[0, 0, 0], [1, 0, 0]]")
        .run("check film.toml")
        .ends(2, &["at least 4 points"]);
}
