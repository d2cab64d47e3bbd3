//! A scratch folder to run the program in, and readers for what it writes.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use glam::{DVec3, Vec4};
use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_rushes");

/// Beneath every test's film.
const DEFAULTS: &str = "film = { size = [64, 64], duration = 1 }\nrender = { tonemap = 'none' }\n";

/// Ten metres from the origin, where the 64 pixels span 6.4 m.
pub const FRONT_CAMERA: &str = "camera.main = { position = [0, 0, 10], focal_length = 56.25 }\n";
pub const TOP_CAMERA: &str = "camera.main = { position = [0, 10, 0], look_at = [0, 0, 0], focal_length = 56.25 }\n";

pub const MATT: &str = "material = { color = [1, 1, 1], specular = 0 }";

pub struct Studio(tempfile::TempDir);

pub struct Run {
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

    #[track_caller]
    pub fn ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        for word in words {
            assert!(self.err.contains(word), "no `{word}` in:\n{}", self.err);
        }
        self
    }
}

impl Studio {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new(film: &str) -> Self {
        let studio = Self::empty();
        studio.write("defaults.toml", DEFAULTS).film(film);
        studio
    }

    pub fn film(&self, film: &str) -> &Self {
        self.write("film.toml", format!("include = ['defaults.toml']\n{film}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("RUSHES_CACHE", self.path("cache"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// The frames that this run rendered.
    #[track_caller]
    pub fn render(&self, flags: &str) -> Vec<u64> {
        self.run(&format!("render film.toml --stats stats.json {flags}")).ok();
        self.json("stats.json")["frames"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry["frame"].as_u64().unwrap())
            .collect()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// One frame's linear light.
    #[track_caller]
    pub fn light(&self, frame: u32, flags: &str) -> Picture {
        self.render(&format!("-o light --format exr --frames {frame} {flags}"));
        Picture::open(&self.path(&format!("light/frame_{frame:05}.exr")))
    }

    #[track_caller]
    pub fn probe(&self, time: f64, flags: &str) -> Value {
        serde_json::from_str(&self.run(&format!("probe film.toml --time {time} {flags}")).ok().out).unwrap()
    }

    /// Where each of some names is, at each time.
    #[track_caller]
    pub fn trace<const N: usize>(
        &self,
        names: [&str; N],
        times: impl IntoIterator<Item = f64>,
        flags: &str,
    ) -> Vec<[DVec3; N]> {
        let times: Vec<String> = times.into_iter().map(|time| time.to_string()).collect();
        let run = self
            .run(&format!(
                "probe film.toml --time {} --node {} {flags}",
                times.join(","),
                names.join(" --node ")
            ))
            .ok();
        let states = run.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        states
            .map(|state| names.map(|name| vector(&state["nodes"][name]["position"])))
            .collect()
    }

    /// Every file in a folder, hidden ones too.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder))
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file());
        entries
            .map(|entry| {
                (
                    entry.file_name().into_string().unwrap(),
                    fs::read(entry.path()).unwrap(),
                )
            })
            .collect()
    }
}

#[derive(PartialEq)]
pub struct Picture(pub image::Rgba32FImage);

impl Picture {
    pub fn open(path: &Path) -> Self {
        Self(image::open(path).unwrap().into_rgba32f())
    }

    pub fn at(&self, x: u32, y: u32) -> Vec4 {
        self.0.get_pixel(x, y).0.into()
    }

    pub fn centre(&self) -> Vec4 {
        self.at(self.0.width() / 2, self.0.height() / 2)
    }

    pub fn pixels(&self) -> impl Iterator<Item = Vec4> {
        self.0.pixels().map(|pixel| pixel.0.into())
    }

    /// Over all pixels and colours.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        let sum: f32 = self
            .pixels()
            .zip(other.pixels())
            .map(|(a, b)| (a - b).truncate().abs().element_sum())
            .sum();
        f64::from(sum) / 3.0 / self.pixels().count() as f64
    }

    /// Green.
    pub fn row(&self, y: u32) -> Vec<f64> {
        (0..self.0.width()).map(|x| self.at(x, y).y.into()).collect()
    }

    /// The total of green, and its mean place and variance across the picture, in pixels.
    pub fn moments(&self) -> (f64, f64, f64) {
        let sum = |power: i32| {
            self.0
                .enumerate_pixels()
                .map(|(x, _, p)| f64::from(p[1]) * (f64::from(x) + 0.5).powi(power))
                .sum::<f64>()
        };
        (sum(0), sum(1) / sum(0), sum(2) / sum(0) - (sum(1) / sum(0)).powi(2))
    }
}

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

pub fn vector(json: &Value) -> DVec3 {
    serde_json::from_value(json.clone()).unwrap()
}

#[track_caller]
pub fn assert_at(json: &Value, expected: [f64; 3]) {
    assert!(
        vector(json).abs_diff_eq(expected.into(), 1e-5),
        "{json} is not {expected:?}"
    );
}

/// From 0 to `end`, `rate` times a second.
pub fn times(end: f64, rate: f64) -> impl Iterator<Item = f64> {
    (0..=(end * rate) as u32).map(move |step| f64::from(step) / rate)
}

#[track_caller]
pub fn assert_close(actual: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(
        actual.distance(expected) <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

impl Studio {
    /// With a terrain of `side` samples, a metre apart.
    pub fn on_land(side: u32, height: impl Fn(f32, f32) -> f32, film: &str) -> Self {
        let studio = Self::new(&format!(
            "film.duration = 100\nterrain.land.heights = 'land.img'\n{film}"
        ));
        studio.write("land.img", crate::fixtures::elevation_model(side, height));
        studio
    }

    /// What a simulation reports at each time.
    #[track_caller]
    pub fn reports(&self, name: &str, times: impl IntoIterator<Item = f64>, flags: &str) -> Vec<Value> {
        let times: Vec<String> = times.into_iter().map(|time| time.to_string()).collect();
        let run = self
            .run(&format!("probe film.toml --time {} {flags}", times.join(",")))
            .ok();
        run.out
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["sims"][name].take())
            .collect()
    }

    #[track_caller]
    pub fn assert_repeatable(&self, name: &str, time: f64) {
        let hash = |times: &[f64], flags: &str| self.reports(name, times.to_vec(), flags).pop().unwrap()["hash"].take();
        let expected = hash(&[time], "");
        assert_ne!(expected, hash(&[time / 2.0], ""));
        assert_eq!(
            expected,
            hash(&[1.7 * time, 0.3 * time, 1.1 * time, time], "--set film.fps=59.94")
        );
        for threads in ["1", "5"] {
            let run = Run::of(
                self.command(&format!("probe film.toml --time {time}"))
                    .env("RAYON_NUM_THREADS", threads),
            )
            .ok();
            assert_eq!(
                expected,
                serde_json::from_str::<Value>(&run.out).unwrap()["sims"][name]["hash"]
            );
        }
    }
}

pub fn number(json: &Value) -> f64 {
    json.as_f64().unwrap()
}
