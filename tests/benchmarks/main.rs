//! `cargo bench`: times the program on scenes that it makes.

use std::process::Command;

fn main() {
    divan::main();
}

/// Runs a command on a timeline in a scratch folder.
fn run(timeline: &str, command: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("film.toml"), timeline).unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_rushes"));
    let output = program.current_dir(folder.path()).args(command.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The first scene second holds the flight and most landings, and costs the most.
#[divan::bench(args = [1, 4], sample_count = 3)]
fn scene_seconds_of_2000_shards(seconds: u32) {
    let timeline = "film.duration = 5
        camera.main.position = [0, 1, 8]
        object.floor = { shape = 'plane', size = 100 }
        glass.pane = { size = [3, 2.5], position = [0, 1.5, 0], shatter = { t = 0, velocity = [0, 0, -6], shards = 2000 } }";
    run(timeline, &format!("probe film.toml --time {seconds}"));
}
