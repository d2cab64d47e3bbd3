//! What a release wrote, and what its users typed, must work with every later build. See tests/released/README.md.

mod help;
mod schema;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::studio::{Run, Studio};

const PINNED: &str = "tests/released";

#[test]
fn frame_folders_encode_with_their_sound() {
    check_releases(PINNED, Release::encodes);
}

#[test]
fn frame_folders_can_be_rendered_into() {
    check_releases(PINNED, Release::renders);
}

#[test]
fn suites_pass() {
    check_releases(PINNED, Release::passes_suite);
}

#[test]
fn videos_can_be_replaced() {
    check_releases(PINNED, Release::replaces_video);
}

#[test]
fn keys_keep_their_meaning() {
    check_releases(PINNED, Release::keeps_keys);
}

#[test]
fn commands_and_flags_keep_their_meaning() {
    check_releases(PINNED, Release::keeps_flags);
}

mod shared {
    use super::{Release, check_releases};

    const SHARED: &str = "../shared/released";

    #[test]
    #[ignore = "needs ../shared"]
    fn frame_folders_encode_with_their_sound() {
        check_releases(SHARED, Release::encodes);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn frame_folders_can_be_rendered_into() {
        check_releases(SHARED, Release::renders);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn suites_pass() {
        check_releases(SHARED, Release::passes_suite);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn videos_can_be_replaced() {
        check_releases(SHARED, Release::replaces_video);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn keys_keep_their_meaning() {
        check_releases(SHARED, Release::keeps_keys);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn commands_and_flags_keep_their_meaning() {
        check_releases(SHARED, Release::keeps_flags);
    }
}

fn check_releases(parent: &str, check: fn(&Release)) {
    let releases = subfolders(&Path::new(env!("CARGO_MANIFEST_DIR")).join(parent));
    assert!(!releases.is_empty(), "{parent} holds no release");
    for folder in releases {
        // Shown only with a failure, to say which release it concerns.
        println!("checking {}", folder.display());
        check(&Release::copy_of(&folder));
    }
}

/// A writable copy of a release's folder.
struct Release {
    studio: Studio,
}

struct FrameFolder {
    name: String,
    format: String,
}

impl Release {
    fn copy_of(folder: &Path) -> Self {
        let studio = Studio::empty();
        copy_files(folder, studio.folder());
        Self { studio }
    }

    fn frame_folders(&self) -> Vec<FrameFolder> {
        let mut folders = Vec::new();
        for path in subfolders(self.studio.folder()) {
            if path.join("rushes.json").exists() {
                let name = path.file_name().unwrap().to_str().unwrap().to_owned();
                let manifest = self.studio.json(&format!("{name}/rushes.json"));
                let format = manifest["format"].as_str().unwrap().to_owned();
                folders.push(FrameFolder { name, format });
            }
        }
        assert!(!folders.is_empty(), "the release has no frame folder");
        folders
    }

    /// Each folder must give the video that the release itself made, as nearly as lossy codecs allow.
    fn encodes(&self) {
        let expected = Video::decode(&self.studio.path("film.mp4"));
        assert!(expected.sound_energy > 0.0, "the release's video is silent");
        for FrameFolder { name, .. } in self.frame_folders() {
            self.studio.run(&format!("encode {name} -o {name}.mp4")).ok();
            let actual = Video::decode(&self.studio.path(&format!("{name}.mp4")));
            assert_eq!(actual.rgb.len(), expected.rgb.len(), "{name} has other frames");
            let difference = actual.mean_difference(&expected);
            assert!(difference < 3.0, "{name} differs by {difference} in 255");
            let energy_ratio = actual.sound_energy / expected.sound_energy;
            assert!(
                (energy_ratio - 1.0).abs() < 0.1,
                "{name} has {energy_ratio} times the sound"
            );
        }
    }

    /// Afterwards each folder must be whole, with none of the release's files in the way of encoding it.
    fn renders(&self) {
        for FrameFolder { name, format } in self.frame_folders() {
            self.studio
                .run(&format!("render film.toml --format {format} -o {name}"))
                .ok();
            self.studio.run(&format!("encode {name} -o {name}.mp4")).ok();
        }
    }

    fn passes_suite(&self) {
        self.studio.run("test suite.toml").ok();
    }

    fn replaces_video(&self) {
        let released = self.studio.read("film.mp4");
        let released_length = Video::decode(&self.studio.path("film.mp4")).rgb.len();
        let encode = format!("encode {} --frames 0 -o film.mp4", self.frame_folders()[0].name);
        for command in [&encode, "render film.toml --frames 0 --video film.mp4"] {
            self.studio.write("film.mp4", &released);
            self.studio.run(command).ok();
            let length = Video::decode(&self.studio.path("film.mp4")).rgb.len();
            assert!(0 < length && length < released_length, "`{command}` left the old video");
        }
    }

    fn keeps_keys(&self) {
        let current = self.studio.run("schema").json();
        let breaks = schema::breaking_changes(&self.studio.json("schema.json"), &current);
        assert!(breaks.is_empty(), "{}", breaks.join("\n"));
    }

    /// `help.txt` is the program's own help, and then each command's under a line `=== COMMAND`.
    fn keeps_flags(&self) {
        let text = self.studio.text("help.txt");
        // The program's own help is that of a command with no name.
        let text = format!("\n{text}");
        let mut breaks = Vec::new();
        for section in text.split("\n=== ") {
            let (command, released) = section.split_once('\n').unwrap();
            let mut help = self.studio.command(&format!("{command} --help"));
            // A build that wraps its help could split a default or a list of choices.
            help.env("COLUMNS", "10000");
            let current = Run::of(&mut help).ok().out;
            for change in help::breaking_changes(released, &current) {
                breaks.push(format!("rushes {command}: {change}"));
            }
        }
        assert!(breaks.is_empty(), "{}", breaks.join("\n"));
    }
}

struct Video {
    /// Of every frame.
    rgb: Vec<u8>,
    /// The sum of the squared samples, which the silence that a codec pads with does not change.
    sound_energy: f32,
}

impl Video {
    fn decode(path: &Path) -> Self {
        let rgb_path = path.with_extension("rgb");
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-nostdin", "-y", "-i"]).arg(path);
        ffmpeg
            .args(["-map", "0:v", "-f", "rawvideo", "-pix_fmt", "rgb24"])
            .arg(&rgb_path);
        ffmpeg.args(["-map", "0:a", "-f", "f32le", "pipe:1"]);
        let output = ffmpeg.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let (samples, _) = output.stdout.as_chunks();
        Self {
            rgb: fs::read(rgb_path).unwrap(),
            sound_energy: samples.iter().map(|&bytes| f32::from_le_bytes(bytes).powi(2)).sum(),
        }
    }

    fn mean_difference(&self, other: &Self) -> f64 {
        let pairs = self.rgb.iter().zip(&other.rgb);
        let total: f64 = pairs.map(|(&a, &b)| f64::from(a.abs_diff(b))).sum();
        total / self.rgb.len() as f64
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap_or_else(|cause| panic!("{}: {cause}", folder.display()));
    let mut paths: Vec<PathBuf> = listing.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| path.is_dir()).collect()
}

/// Only the bytes are copied, as the originals may be read-only.
fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for original in entries(from) {
        let copy = to.join(original.file_name().unwrap());
        if original.is_dir() {
            copy_files(&original, &copy);
        } else {
            fs::write(copy, fs::read(original).unwrap()).unwrap();
        }
    }
}
