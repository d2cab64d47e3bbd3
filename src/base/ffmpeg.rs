//! Starts ffmpeg, always with a list of arguments and never through a shell.

use std::{
    ffi::OsString,
    fs::File,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use super::error::{Error, Result};

pub const SAMPLE_RATE: u32 = 48_000;

const MISSING: &str = "video needs ffmpeg, which is not on the PATH. Install it:\n  \
    Debian, Ubuntu: sudo apt-get install ffmpeg\n  \
    macOS:          brew install ffmpeg\n  \
    Windows:        winget install ffmpeg";

pub struct Ffmpeg(PathBuf);

impl Ffmpeg {
    pub fn find() -> Result<Self> {
        which::which("ffmpeg").map(Self).map_err(|_| Error::machine(MISSING))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command
            .args(["-hide_banner", "-nostdin", "-loglevel", "error", "-y"])
            .stdin(Stdio::null());
        // Ctrl-C is for us alone to answer. Ffmpeg stops when its input does.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::machine(format!("{} failed: {cause}", self.0.display()))
    }

    /// The first of `encoders` that this build has.
    pub fn first_available(&self, encoders: &[&'static str]) -> Result<&'static str> {
        let listed = finish(self.command().arg("-encoders").output()).map_err(|cause| self.failed(cause))?;
        let listed = String::from_utf8_lossy(&listed);
        let found = encoders
            .iter()
            .find(|name| listed.lines().any(|line| line.split_whitespace().nth(1) == Some(name)));
        found.copied().ok_or_else(|| {
            Error::machine(format!(
                "{} was built without {}; install a full ffmpeg, or choose another codec",
                self.0.display(),
                encoders.join(" or ")
            ))
        })
    }

    /// Writes at most `seconds` of a file's sound to standard output, as stereo 32-bit floats.
    fn decode_sound(&self, file: &Path, seconds: f64) -> Command {
        let mut command = self.command();
        // A playlist in disguise must not reach the network.
        command.args(["-protocol_whitelist", "file", "-i"]).arg(as_file(file));
        // Left alone, ffmpeg would play a mono file 3 dB quieter than the same sound in stereo.
        command.args([
            "-af",
            "aformat=channel_layouts=mono|stereo,pan=stereo|FL=FL+FC|FR=FR+FC",
        ]);
        command
            .args(["-map", "0:a:0", "-t", &format!("{seconds:.6}")])
            .args(raw_sound())
            .arg("pipe:1");
        command
    }

    pub fn decode_into(&self, file: &Path, seconds: f64, samples: File) -> std::io::Result<File> {
        let run = self.decode_sound(file, seconds).stdout(samples.try_clone()?).output();
        finish(run)
            .map(|_| samples)
            .map_err(|cause| std::io::Error::other(self.failed(cause)))
    }

    pub fn check_sound(&self, file: &Path) -> std::result::Result<(), String> {
        match finish(self.decode_sound(file, 0.1).output()) {
            Ok(samples) if samples.is_empty() => Err("it holds no sound".into()),
            Ok(_) => Ok(()),
            Err(cause) => Err(format!(
                "ffmpeg finds no sound in it: {}",
                cause.lines().last().unwrap_or_default()
            )),
        }
    }
}

pub fn raw_sound() -> [String; 6] {
    ["-f", "f32le", "-ar", &SAMPLE_RATE.to_string(), "-ac", "2"].map(String::from)
}

/// With the protocol spelt out, a name that starts with `-` or holds `:` stays a name.
pub fn as_file(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

/// What a finished run printed, or what it said was wrong.
pub fn finish(output: std::io::Result<Output>) -> std::result::Result<Vec<u8>, String> {
    let output = output.map_err(|cause| cause.to_string())?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(output.stdout),
        false if said.trim().is_empty() => Err(output.status.to_string()),
        false => Err(said.trim().into()),
    }
}
