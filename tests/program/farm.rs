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
            .command("render -o plain --shot a --size 32x32")
            .args([&title, "--", &timeline]),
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
#[cfg(target_os = "linux")]
fn a_job_that_is_told_to_asks_for_a_gpu_and_fails_without_one() {
    let studio = busy();
    let template = studio.run("farm film.toml --for openjd --gpu").ok().out;
    assert!(template.contains("amount.worker.gpu") && template.contains("\"--gpu\""));
    assert!(!studio.run("farm film.toml --for slurm").ok().out.contains("--gres"));
    let script = studio
        .run("farm film.toml --for slurm --gpu --adapter lavapipe -o out")
        .ok()
        .out;
    assert!(script.contains("\n#SBATCH --gres=gpu:1\n"));
    studio.write("job.sh", script);
    let mut shell = studio.program("sh");
    Run::of(shell.arg("job.sh").env("SLURM_ARRAY_TASK_ID", "0")).ends(3, &["asks for a GPU"]);
    assert!(!studio.path("out").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn identical_adapters_are_told_apart_by_number_and_can_share_one_render() {
    let studio = busy();
    // The loader takes two copies of lavapipe's manifest for two drivers.
    let manifests = std::fs::read_dir("/usr/share/vulkan/icd.d")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut manifests = manifests.filter(|path| path.to_string_lossy().contains("lvp_icd"));
    let manifest = std::fs::read(manifests.next().unwrap()).unwrap();
    studio.write("a.json", &manifest).write("b.json", &manifest);
    let drivers = std::env::join_paths([studio.path("a.json"), studio.path("b.json")]).unwrap();
    let render = |flags: &str| {
        let mut command = studio.command(&format!("render film.toml --shot a --size 32x32 {flags}"));
        Run::of(command.env("VK_ICD_FILENAMES", &drivers))
    };
    render("-o second --adapter '#1'").ok();
    assert_eq!(render("-o both --adapter all").ok().err.matches("adapter: ").count(), 2);
    assert!(studio.files("both") == studio.files("second"));
    render("--adapter '#9'").ends(2, &["no adapter matches", "#1 llvmpipe"]);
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
