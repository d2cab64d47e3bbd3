//! Runs the program in a studio's folder, and reads what it writes.

use std::{ffi::OsStr, process::Command};

use serde_json::Value;

pub use crate::common::*;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_rushes");

/// A process that has ended.
pub struct Run {
    /// -1 if a signal ended it.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.ends(0, &[])
    }

    /// Asserts the exit status, and that standard error has all of `words`.
    #[track_caller]
    pub fn ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        assert_contains(&self.err, words);
        self
    }

    /// The output of a run that succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().out).unwrap()
    }
}

impl Studio {
    /// Any program, to run in this folder with a cache of its own.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder())
            .env("RUSHES_CACHE", self.path("cache"));
        command
    }

    /// `rushes`, with `line` split into arguments as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// Renders `film.toml`, and gives the numbers of the frames that were not up to date.
    #[track_caller]
    pub fn render(&self, flags: &str) -> Vec<u64> {
        self.run(&format!("render film.toml --stats stats.json {flags}")).ok();
        self.rendered_frames("stats.json")
    }

    /// The frames that a `--stats` file lists.
    pub fn rendered_frames(&self, stats: &str) -> Vec<u64> {
        let stats = self.json(stats);
        let entries = stats["frames"].as_array().unwrap();
        entries.iter().map(|entry| entry["frame"].as_u64().unwrap()).collect()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> Picture {
        Picture::open(&self.path(name))
    }

    /// One frame's linear light, by way of an EXR file.
    #[track_caller]
    pub fn light(&self, frame: u32, flags: &str) -> Picture {
        self.render(&format!("-o light --format exr --frames {frame} {flags}"));
        self.picture(&format!("light/frame_{frame:05}.exr"))
    }

    /// Runs `rushes info --json`.
    pub fn info(&self, file: impl AsRef<OsStr>) -> Run {
        Run::of(self.command("info --json").arg(file))
    }

    /// What `rushes probe` prints for each time.
    #[track_caller]
    pub fn states(&self, times: impl IntoIterator<Item = f64>, nodes: &[&str], overrides: &[&str]) -> Vec<Value> {
        let times: Vec<String> = times.into_iter().map(|time| time.to_string()).collect();
        let mut probe = self.command("probe film.toml");
        probe.args(["--time", &times.join(",")]);
        for node in nodes {
            probe.args(["--node", node]);
        }
        for assignment in overrides {
            probe.args(["--set", assignment]);
        }
        let lines = Run::of(&mut probe).ok().out;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
