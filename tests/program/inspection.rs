//! What `check`, `probe` and `info` print.

use crate::{fixtures, studio::*};

const SLOW_MOTION: &str = "film.duration = 9
camera.main = {}
time.speed = [{ t = 0, v = 1, ease = 'step' }, { t = 2, v = 0.25 }]
marker = { pre-smash = 3, late = 8 }";

#[test]
fn check_gives_a_markers_two_times_and_warns_of_those_never_reached() {
    let studio = Studio::new(SLOW_MOTION);
    let checked = studio
        .run("check film.toml")
        .ends(0, &["warning: the film never reaches the marker `late`"]);
    assert_contains(&checked.out, &["marker pre-smash: scene time 3 s, film time 6 s"]);
    studio
        .run("check film.toml --set time.speed.1.v=0")
        .ends(0, &["stops the scene"]);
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

#[test]
fn probe_takes_markers_for_times_and_names_a_wrong_time_or_node() {
    let studio = Studio::new(SLOW_MOTION);
    assert_eq!(studio.run("probe film.toml --time pre-smash+1").json()["time"], 7.0);
    let refused = studio
        .run("probe film.toml --time 0,soon")
        .ends(2, &["--time", "`soon`"]);
    assert_eq!(refused.out, "");
    studio
        .run("probe film.toml --node mian")
        .ends(2, &["--node", "did you mean `main`?"]);
}

#[test]
fn info_prints_text_or_json_and_names_a_file_that_it_cannot_read() {
    let studio = Studio::empty();
    let glb = Gltf::square().glb();
    studio.write("whole.glb", &glb).write("half.glb", &glb[..200]);
    assert!(studio.run("info whole.glb").ok().out.starts_with("whole.glb: "));
    assert_eq!(studio.info("whole.glb").json()["triangles"], 2);
    studio.run("info half.glb").ends(2, &["half.glb", "cut short"]);
}

#[test]
fn a_path_in_an_override_is_relative_to_the_working_directory() {
    let studio = Studio::empty();
    studio.write("props/dot.png", fixtures::png(1, 1, |_, _| [255; 4]));
    studio.write(
        "films/film.toml",
        "film.duration = 1\ncamera.main = {}\nobject.a.shape = 'box'",
    );
    studio
        .run("check films/film.toml --set object.a.material.texture=props/dot.png")
        .ok();
}

#[test]
fn rain_and_the_water_that_it_stirs_go_on_from_the_cache_as_if_replayed() {
    let studio = Studio::new(
        "film.duration = 9\ncamera.main = {}
        terrain.land.fractal = { seed = 3, size = 30, height = 2 }
        water.lake = { level = 1.5, resolution = 64 }
        rain.storm = { position = [0, 6, 0], rate = 200 }",
    );
    let probe = |flags: &str| studio.run(&format!("probe film.toml {flags}")).ok().out;
    let replayed = probe("--time 4.6");
    let stored = studio.files("cache/checkpoints");
    assert_eq!(stored.len(), 4);
    assert_eq!(probe("--time 4.6"), replayed);
    // Water that starts from an earlier step than the rain needs the splashes in between.
    for name in stored.keys() {
        let path = studio.path("cache/checkpoints").join(name);
        std::fs::remove_file(&path).unwrap();
        assert_eq!(probe("--time 4.6"), replayed, "without {name}");
    }
    assert_ne!(probe("--time 4.6 --set rain.storm.seed=5"), replayed);
}
