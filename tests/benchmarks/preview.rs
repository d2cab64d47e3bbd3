//! The window, on the starter film.

#[path = "../program/screen.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod screen;

use std::{fs, process::Command};

use screen::{Screen, until};

const STARTER: &str = include_str!("../../timelines/starter.toml");

struct Preview {
    screen: Screen,
    /// Holds `film.toml`. It comes last so that it outlives the program.
    folder: tempfile::TempDir,
}

fn open() -> Preview {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("film.toml"), STARTER).unwrap();
    let screen = Screen::open(
        Command::new(env!("CARGO_BIN_EXE_rushes"))
            .current_dir(folder.path())
            .args(["preview", "film.toml"]),
    );
    screen.wait_for("final");
    Preview { screen, folder }
}

/// From saving the file to the new picture's first draft.
#[divan::bench(sample_count = 9, sample_size = 1)]
fn an_edit_shows(bencher: divan::Bencher) {
    let Preview { screen, folder } = &open();
    let mut edits = 0;
    bencher
        .with_inputs(|| screen.wait_for("final"))
        .bench_local_values(|()| {
            edits += 1;
            fs::write(
                folder.path().join("film.toml"),
                STARTER.replace("azimuth = 235", &format!("azimuth = {edits}0")),
            )
            .unwrap();
            screen.wait_for("draft");
        });
}

/// Prints the size and the rate that it reaches.
#[divan::bench(sample_count = 1, sample_size = 1)]
fn playing(bencher: divan::Bencher) {
    let Preview { screen, .. } = &open();
    screen.xdotool("key space");
    until("play", || screen.title().contains("playing"));
    bencher.bench_local(|| {
        for _ in 0..3 {
            screen.xdotool("sleep 2");
            eprintln!("{}", screen.title());
        }
    });
}
