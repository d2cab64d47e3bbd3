//! `cargo bench`: times the program on scenes that it makes.

mod films;
mod nature;
mod planets;
mod points;
#[cfg(all(feature = "preview", target_os = "linux"))]
mod preview;

use std::process::Command;

fn main() {
    divan::main();
}

/// Runs a command on a timeline in a scratch folder.
fn run(timeline: &str, command: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("film.toml"), timeline).unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_rushes"));
    let output = program
        .current_dir(folder.path())
        .env("RUSHES_CACHE", folder.path().join("cache"))
        .args(command.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The first scene second holds the flight and most landings, and costs the most.
#[divan::bench(args = [1, 4], sample_count = 3)]
fn scene_seconds_of_2000_shards(seconds: u32) {
    let timeline = "film.duration = 5
        camera.main.position = [0, 1, 8]
        object.floor = { shape = 'plane', size = 100 }
        glass.pane = { size = [3, 2.5], position = [0, 1.5, 0], \
            shatter = { t = 0, velocity = [0, 0, -6], shards = 2000 } }";
    run(timeline, &format!("probe film.toml --time {seconds}"));
}

/// Four frames at 1280×720 and 4 samples, with about a fiftieth of the robots in view.
#[divan::bench(args = [true, false], sample_count = 1)]
fn ten_thousand_robots_with_culling(culling: bool) {
    let timeline = format!(
        "include = ['{}/timelines/props/robot.toml']
        film.duration = 1
        render = {{ samples = 4, culling = {culling} }}
        sky.color = [0.3, 0.4, 0.6]
        light.sun = {{ kind = 'sun', elevation = 40 }}
        camera.main = {{ position = [0, 18, 24], look_at = [0, 0, 0], fov = 34 }}
        object.ground = {{ shape = 'plane', size = 1000 }}
        object.robot.grid = {{ count = [100, 100], spacing = [2.5, 2.5], phase = 1.2 }}",
        env!("CARGO_MANIFEST_DIR")
    );
    run(&timeline, "render film.toml --frames 0-3");
}

const HILLS: &str =
    "film.duration = 100\ncamera.main = {}\nterrain.land.fractal = { seed = 3, size = 200, height = 20 }\n";

/// Twelve scene seconds. All the drops fall in the first, and nearly all are in pools by the third.
#[divan::bench(args = [10_000, 30_000, 100_000], sample_count = 1)]
fn twelve_scene_seconds_of_drops(count: u32) {
    let timeline = format!(
        "{HILLS}rain.storm = {{ above = 'land', position = [0, 8, 0], radius = {}, \
            rate = [{{ t = 0, v = {count}, ease = 'step' }}, {{ t = 1, v = 0 }}] }}",
        (f64::from(count) / 150.0).sqrt()
    );
    run(&timeline, "probe film.toml --time 12");
}

#[divan::bench(args = ["coaster", "vehicle", "water"], sample_count = 1)]
fn sixty_scene_seconds_of(simulation: &str) {
    let table = match simulation {
        "coaster" => "closed = true, points = [[0, 30, 0], [60, 5, 0], [60, 20, 60], [0, 5, 60]]",
        "vehicle" => "throttle = 0.6, steer = 0.3",
        _ => "level = 12, resolution = 512, drops = [{ t = 0, position = [0, 0] }]",
    };
    run(
        &format!("{HILLS}{simulation}.it = {{ {table} }}"),
        "probe film.toml --time 60",
    );
}
