//! Jobs for schedulers, run as those schedulers run them.
#![cfg(unix)]

use crate::{
    resume::busy,
    studio::*,
    video::{AWKWARD, stream},
};

/// Prints a job in which every name is awkward, and renders the same film plainly.
fn job(studio: &Studio, scheduler: &str) -> String {
    let timeline = format!("{AWKWARD}.toml");
    let title = format!("--set=title=[{{ text = '''{AWKWARD}''' }}]");
    studio.write(&timeline, studio.read("film.toml"));
    Run::of(
        studio
            .command("render film.toml -o plain --shot a --size 32x32")
            .arg(&title),
    )
    .ok();
    let mut farm = studio.command(&format!(
        "farm --for {scheduler} --chunks 4 --shot a --size 32x32 --quality 50"
    ));
    Run::of(farm.args([&title, &format!("--output={AWKWARD}"), "--", &timeline]))
        .ok()
        .out
}

fn assert_delivered(studio: &Studio) {
    assert!(studio.files(AWKWARD) == studio.files("plain"));
    assert_eq!(stream(studio, &format!("{AWKWARD}.mp4"), "v")["nb_read_frames"], "6");
    assert!(!studio.path("x").exists());
}

#[test]
fn a_slurm_array_makes_the_video_when_its_last_task_ends() {
    let studio = busy();
    let script = job(&studio, "slurm");
    assert!(script.contains("\n#SBATCH --array=0-3\n"));
    studio.write("elsewhere/job.sh", script);
    for task in ["3", "0", "2", "1"] {
        assert!(!studio.path(&format!("{AWKWARD}.mp4")).exists());
        let mut shell = studio.program("sh");
        shell.arg("job.sh").current_dir(studio.path("elsewhere"));
        Run::of(shell.env("SLURM_ARRAY_TASK_ID", task)).ok();
    }
    assert_delivered(&studio);
}

#[test]
#[ignore = "needs openjd-cli"]
fn openjd_checks_and_runs_the_job() {
    let studio = busy();
    studio.write("job.json", job(&studio, "openjd"));
    Run::of(studio.program("openjd").args(["check", "job.json"])).ok();
    Run::of(
        studio
            .program("openjd")
            .args(["run", "job.json", "--step", "Encode", "--run-dependencies"]),
    )
    .ok();
    assert_delivered(&studio);
}
