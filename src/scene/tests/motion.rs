//! Where objects and cameras are at a given time.

use crate::testing::*;

const RUNNER: &str =
    "object.runner.position = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 10, v = [10, 0, 0] }]\n";

#[test]
fn the_camera_keeps_film_time_through_slow_motion() {
    let studio = Studio::new(&format!(
        "{RUNNER}film.duration = 9
        time.speed = [{{ t = 0, v = 1, ease = 'step' }}, {{ t = 2, v = 0.25 }}]
        marker = {{ pre-smash = 3 }}
        camera.main.position = [{{ t = 'pre-smash + 2', v = [0, 8, 0] }}, \
            {{ t = 'pre-smash - 6', v = [0, 0, 0], ease = 'linear' }}]
        object.flash.position = [{{ t = 0, v = [0, 0, 0], ease = 'linear' }}, {{ t = 'pre-smash+1', v = [8, 0, 0] }}]"
    ));
    let state = studio.probe(6.0, &[]);
    assert_eq!(state["scene_time"], 3.0);
    assert_at(&state["nodes"]["runner"]["position"], [3.0, 0.0, 0.0]);
    assert_at(&state["nodes"]["flash"]["position"], [6.0, 0.0, 0.0]);
    assert_at(&state["camera"]["position"], [0.0, 6.0, 0.0]);
}

#[test]
fn children_move_turn_and_scale_with_their_parents() {
    let studio = Studio::new(
        "object.hand = { parent = 'arm', position = [0, 0, 1] }
        object.arm = { parent = 'body', position = [1, 0, 0], rotation = [90, 90, 0] }
        object.body = { position = [0, 5, 0], scale = 2 }
        camera.main = { parent = 'arm', position = [0, 1, 0] }",
    );
    // Ry·Rx turns +Z to -Y, and +Y to +X.
    let state = studio.probe(0.0, &[]);
    assert_at(&state["nodes"]["hand"]["position"], [2.0, 3.0, 0.0]);
    assert_at(&state["camera"]["position"], [4.0, 5.0, 0.0]);
    assert_at(&state["camera"]["forward"], [0.0, 1.0, 0.0]);
}

#[test]
fn orbits_run_clockwise_from_north_and_look_down_with_north_up() {
    let studio = Studio::new(
        "camera.main = { look_at = [0, 1, 0], look_offset = [0, 1, 0], \
            orbit = { radius = 4, azimuth = 90, elevation = 30 } }",
    );
    assert_at(&studio.probe(0.0, &[])["camera"]["position"], [12f64.sqrt(), 4.0, 0.0]);
    assert_at(
        &studio.probe(0.0, &["camera.main.orbit.elevation=90"])["camera"]["up"],
        [0.0, 0.0, -1.0],
    );
    assert_at(
        &studio.probe(0.0, &["camera.main.position=[0,2,5]", "camera.main.roll=90"])["camera"]["up"],
        [-1.0, 0.0, 0.0],
    );
}

#[test]
fn lag_aims_at_the_mean_and_keys_blend_between_targets() {
    let studio = Studio::new(&format!(
        "{RUNNER}camera.main = {{ look_at = 'runner', lag = 0.6, orbit = {{ radius = 1, azimuth = 180 }} }}"
    ));
    assert_at(&studio.probe(3.01, &[])["camera"]["position"], [2.71, 0.0, 1.0]);
    let keyed = &[
        "camera.main.lag=0",
        "camera.main.look_at=[{ t = 0, v = [0, 8, 0] }, { t = 4, v = 'runner' }]",
    ];
    assert_at(&studio.probe(2.0, keyed)["camera"]["position"], [1.0, 4.0, 1.0]);
}

#[test]
fn shake_is_seeded_smooth_and_within_its_amplitude() {
    let studio = Studio::new("camera.main.shake = { amplitude = 2, frequency = 3, seed = 1 }");
    let pitches = |overrides: &[&str]| -> Vec<f64> {
        let times = (0..2000).map(|step| f64::from(step) / 200.0);
        let states = studio.states(times, &[], overrides);
        states
            .iter()
            .map(|state| vector(&state["camera"]["forward"]).y.asin().to_degrees())
            .collect()
    };
    let shaken = pitches(&[]);
    assert!(shaken.iter().all(|pitch| pitch.abs() <= 2.0) && shaken.iter().any(|pitch| pitch.abs() > 1.0));
    assert!(shaken.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.2));
    let peaks = shaken
        .windows(3)
        .filter(|three| three[1] > three[0] && three[1] > three[2])
        .count();
    assert!((20..=36).contains(&peaks), "{peaks} swings in 10 s");
    assert!(shaken == pitches(&[]) && shaken != pitches(&["camera.main.shake.seed=2"]));
}

#[test]
fn a_keyed_parent_hands_an_object_over_without_a_jump() {
    let studio = Studio::new(
        "film.duration = 4\ncamera.main = {}\nobject.table.position = [0, 1, 0]
        object.arm.rotation = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 4, v = [0, 360, 0] }]
        object.cup = { position = [2, 0, 0], parent = [{ t = 0, v = 'table' }, { t = 1, v = 'arm' }, { t = 2, v = '' }] }",
    );
    let trace = studio.trace(["cup"], [3.0, 0.5, 1.0, 1.5], &[]);
    let root = 2.0_f64.sqrt();
    for ([cup], expected) in
        trace
            .into_iter()
            .zip([[0.0, 1.0, -2.0], [2.0, 1.0, 0.0], [2.0, 1.0, 0.0], [root, 1.0, -root]])
    {
        assert_close(cup, expected, 1e-9);
    }
    studio.assert_refused(&["object.arm.parent=cup"], &["depends on itself"]);
}
