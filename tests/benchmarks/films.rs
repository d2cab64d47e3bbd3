//! Frames of the example films, at their own size and samples. The timelines are those of the first release, so that
//! editing a film changes no figure.

use std::process::Command;

use tempfile::TempDir;

const RELEASE: &str = "c6aa827";

const FRAMES: [&str; 9] = [
    "hirise 480",
    "hirise 624",
    "hirise 763",
    "robots 50",
    "robots 280",
    "rain 30",
    "offroad 220",
    "coaster 150",
    "mars 280",
];

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn released_films() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let archive = run(Command::new("git").current_dir(env!("CARGO_MANIFEST_DIR")).args([
        "archive",
        RELEASE,
        "timelines",
        "assets",
    ]));
    std::fs::write(folder.path().join("films.tar"), archive).unwrap();
    run(Command::new("tar")
        .current_dir(folder.path())
        .args(["-xf", "films.tar"]));
    folder
}

/// From the program's start to its end, with an empty cache. Less the first, the second is the cost of a later frame.
#[divan::bench(args = FRAMES, consts = [1, 2], sample_count = 1, sample_size = 1)]
fn frames_from<const COUNT: u32>(bencher: divan::Bencher, frame: &str) {
    let (film, first) = frame.split_once(' ').unwrap();
    let last = first.parse::<u32>().unwrap() + COUNT - 1;
    bencher.with_inputs(released_films).bench_local_refs(|folder| {
        run(Command::new(env!("CARGO_BIN_EXE_rushes"))
            .current_dir(folder.path())
            .env("RUSHES_CACHE", folder.path().join("cache"))
            .args([
                "render",
                &format!("timelines/{film}.toml"),
                "--frames",
                &format!("{first}-{last}"),
            ]))
    });
}
