//! What a timeline means, seen through `probe` and `check`.

use crate::studio::*;

const RUNNER: &str =
    "object.runner.position = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 10, v = [10, 0, 0] }]\n";

#[test]
fn includes_and_overrides_merge_tables_and_replace_arrays() {
    let studio = Studio::empty();
    studio.write(
        "sets/a.toml",
        "include = ['b.toml']\ncamera.main = { fov = 20, position = [1, 2, 3] }\n[[shot]]\nname = 'old'",
    );
    studio.write(
        "sets/b.toml",
        "film.duration = 2\ncamera.main = { fov = 10, look_at = [1, 2, 9], lag = 1 }",
    );
    studio.write("film.toml", "include = ['sets/a.toml']\ncamera.main.position = [1, 2, 4]\nshot = [{ name = 'one' }, { name = 'two', start = 1 }]");
    let state = studio.probe(0.5, "");
    assert_eq!((&state["shot"], &state["camera"]["fov"]), (&"one".into(), &20.0.into()));
    assert_at(&state["camera"]["position"], [1.0, 2.0, 4.0]);
    assert_at(&state["camera"]["forward"], [0.0, 0.0, 1.0]);

    let state = studio.probe(0.5, "--set shot.1.start=0.5 --set shot.1.name=bare --set camera.main.focal_length=18 --set camera.main.rotation=[0,90,0]");
    assert_eq!(state["shot"], "bare");
    assert_near(
        state["camera"]["fov"].as_f64().unwrap(),
        2.0 * (9.0f64 / 16.0).atan().to_degrees(),
        1e-9,
    );
    assert_at(&state["camera"]["forward"], [-1.0, 0.0, 0.0]);
}

#[test]
fn a_path_is_relative_to_what_names_it() {
    let studio = Studio::empty();
    studio.write("sets/props/dot.png", crate::fixtures::png(1, 1, |_, _| [255; 4]));
    studio.write(
        "sets/a.toml",
        r"object.a = { shape = 'box', material.texture = 'props\dot.png' }",
    );
    studio.write(
        "films/film.toml",
        "include = ['../sets/a.toml']\nfilm.duration = 1\ncamera.main = {}",
    );
    studio.run("check films/film.toml").ok();
    studio
        .run("check films/film.toml --set object.a.material.texture=sets/props/dot.png")
        .ok();
}

#[test]
fn a_file_as_windows_saves_it_means_the_same() {
    let text = format!("film.duration = 1\n\n{RUNNER}[camera.main]\nlook_at = 'runner'\n[render]\ntonemap = 'AgX'\n");
    let studio = Studio::empty();
    let clean = studio.write("film.toml", &text).probe(1.0, "");
    assert_eq!(
        studio
            .write("film.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")))
            .probe(1.0, ""),
        clean
    );
}

#[test]
fn the_camera_keeps_film_time_through_slow_motion() {
    let studio = Studio::new(&format!(
        "{RUNNER}film.duration = 9
        time.speed = [{{ t = 0, v = 1, ease = 'step' }}, {{ t = 2, v = 0.25 }}]
        marker = {{ pre-smash = 3, late = 8 }}
        camera.main.position = [{{ t = 'pre-smash + 2', v = [0, 8, 0] }}, {{ t = 'pre-smash - 6', v = [0, 0, 0], ease = 'linear' }}]
        object.flash.position = [{{ t = 0, v = [0, 0, 0], ease = 'linear' }}, {{ t = 'pre-smash+1', v = [8, 0, 0] }}]"
    ));
    let state = studio.probe(6.0, "");
    assert_eq!(state["scene_time"], 3.0);
    assert_at(&state["nodes"]["runner"]["position"], [3.0, 0.0, 0.0]);
    assert_at(&state["nodes"]["flash"]["position"], [6.0, 0.0, 0.0]);
    assert_at(&state["camera"]["position"], [0.0, 6.0, 0.0]);
    let checked = studio
        .run("check film.toml")
        .ends(0, &["warning: the film never reaches the marker `late`"]);
    assert!(
        checked.out.contains("marker pre-smash: scene time 3 s, film time 6 s"),
        "{}",
        checked.out
    );
    studio
        .run("check film.toml --set time.speed.1.v=0")
        .ends(0, &["stops the scene"]);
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
    let state = studio.probe(0.0, "");
    assert_at(&state["nodes"]["hand"]["position"], [2.0, 3.0, 0.0]);
    assert_at(&state["camera"]["position"], [4.0, 5.0, 0.0]);
    assert_at(&state["camera"]["forward"], [0.0, 1.0, 0.0]);
}

#[test]
fn orbits_run_clockwise_from_north_and_look_down_with_north_up() {
    let studio = Studio::new(
        "camera.main = { look_at = [0, 1, 0], look_offset = [0, 1, 0], orbit = { radius = 4, azimuth = 90, elevation = 30 } }",
    );
    assert_at(&studio.probe(0.0, "")["camera"]["position"], [12f64.sqrt(), 4.0, 0.0]);
    assert_at(
        &studio.probe(0.0, "--set camera.main.orbit.elevation=90")["camera"]["up"],
        [0.0, 0.0, -1.0],
    );
    assert_at(
        &studio.probe(0.0, "--set camera.main.position=[0,2,5] --set camera.main.roll=90")["camera"]["up"],
        [-1.0, 0.0, 0.0],
    );
}

#[test]
fn lag_aims_at_the_mean_and_keys_blend_between_targets() {
    let studio = Studio::new(&format!(
        "{RUNNER}camera.main = {{ look_at = 'runner', lag = 0.6, orbit = {{ radius = 1, azimuth = 180 }} }}"
    ));
    assert_at(&studio.probe(3.01, "")["camera"]["position"], [2.71, 0.0, 1.0]);
    let keyed =
        "--set camera.main.lag=0 --set 'camera.main.look_at=[{ t = 0, v = [0, 8, 0] }, { t = 4, v = \"runner\" }]'";
    assert_at(&studio.probe(2.0, keyed)["camera"]["position"], [1.0, 4.0, 1.0]);
}

#[test]
fn shake_is_seeded_smooth_and_within_its_amplitude() {
    let studio = Studio::new("camera.main.shake = { amplitude = 2, frequency = 3, seed = 1 }");
    let times: Vec<String> = (0..2000).map(|step| (f64::from(step) / 200.0).to_string()).collect();
    let pitches = |flags: &str| -> Vec<f64> {
        let lines = studio
            .run(&format!("probe film.toml --time {} {flags}", times.join(",")))
            .ok()
            .out;
        lines
            .lines()
            .map(|line| {
                vector(&serde_json::from_str::<serde_json::Value>(line).unwrap()["camera"]["forward"])
                    .y
                    .asin()
                    .to_degrees()
            })
            .collect()
    };
    let shaken = pitches("");
    assert!(shaken.iter().all(|pitch| pitch.abs() <= 2.0) && shaken.iter().any(|pitch| pitch.abs() > 1.0));
    assert!(shaken.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.2));
    let peaks = shaken
        .windows(3)
        .filter(|three| three[1] > three[0] && three[1] > three[2])
        .count();
    assert!((20..=36).contains(&peaks), "{peaks} swings in 10 s");
    assert!(shaken == pitches("") && shaken != pitches("--set camera.main.shake.seed=2"));
}

#[test]
fn a_frame_belongs_to_the_last_shot_that_has_started() {
    let studio = Studio::new(
        "film = { fps = 30, duration = 8.3 }\nmarker.hit = 0.1\ncamera.main = {}
        shot = [{ name = 'b', start = 'hit + 0.2' }, { name = 'a' }, { name = 'c', start = 0.31 }]",
    );
    let summary = studio.run("check film.toml").ok().out;
    for part in [
        "249 frames",
        "a: camera main, frames 0-8",
        "b: camera main, frames 9-9",
        "c: camera main, frames 10-248",
    ] {
        assert!(summary.contains(part), "{summary}");
    }
    assert_eq!(studio.render("--draft --shot b"), [9]);
}
