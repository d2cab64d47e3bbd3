//! Starts ffmpeg, always with a list of arguments and never through a shell.

use std::{
    ffi::OsString,
    fs::File,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::error::{Error, Result};

/// All sound is resampled to this, in hertz, before it is mixed.
pub const SAMPLE_RATE: u32 = 48_000;

const NOT_INSTALLED: &str = "video needs ffmpeg, which is not on the PATH. Install it:\n  \
    Debian, Ubuntu: sudo apt-get install ffmpeg\n  \
    Fedora:         sudo dnf install ffmpeg-free\n  \
    Arch:           sudo pacman -S ffmpeg\n  \
    without root:   conda install -c conda-forge ffmpeg\n  \
    macOS:          brew install ffmpeg\n  \
    Windows:        winget install ffmpeg";

/// Left alone, ffmpeg would drop a low-frequency channel, and play a mono file 3 dB quieter than the same sound in stereo.
const DOWNMIX: &str = "aresample=lfe_mix_level=0.5,aformat=channel_layouts=mono|stereo,pan=stereo|FL=FL+FC|FR=FR+FC";

pub struct Ffmpeg(PathBuf);

struct Channels {
    count: u16,
    /// WAV's mask of the speakers that they are for.
    speakers: u16,
}

impl Channels {
    fn filter_to_stereo(self) -> String {
        /// Those at ear level, which are all that ffmpeg mixes down.
        const KNOWN_SPEAKERS: u16 = 0x7ff;
        if (self.speakers & KNOWN_SPEAKERS).count_ones() == u32::from(self.count) {
            return DOWNMIX.into();
        }
        // A recorder's tracks have no places, so each goes to the middle. This gain keeps the power of unrelated ones.
        let gain = f64::from(self.count).sqrt().recip();
        let terms: Vec<String> = (0..self.count).map(|channel| format!("{gain:.6}*c{channel}")).collect();
        let sum = terms.join("+");
        format!("pan=stereo|c0={sum}|c1={sum}")
    }
}

impl Ffmpeg {
    pub fn find() -> Result<Self> {
        which::which("ffmpeg")
            .map(Self)
            .map_err(|_| Error::machine(NOT_INSTALLED))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command
            .args(["-hide_banner", "-nostdin", "-loglevel", "error", "-y"])
            .stdin(Stdio::null());
        // In its own process group, ffmpeg does not get the terminal's Ctrl-C. It stops when its input closes.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    /// A command whose input is a user's file.
    pub fn command_reading(&self, file: &Path) -> Command {
        let mut command = self.command();
        // The file may really be a playlist of URLs, which must not be fetched.
        command.args(["-protocol_whitelist", "file"]);
        // Left alone, ffmpeg would take a recorder's tracks for surround channels.
        command.args(["-guess_layout_max", "2", "-i"]).arg(file_url(file));
        command
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::machine(format!("{} failed: {cause}", self.0.display()))
    }

    /// The first of `encoders` that this build has.
    pub fn first_available(&self, encoders: &[&'static str]) -> Result<&'static str> {
        let listing = stdout_of(self.command().arg("-encoders")).map_err(|cause| self.failed(cause))?;
        let listing = String::from_utf8_lossy(&listing);
        // Each line is an encoder's capabilities, its name and its description.
        let is_listed = |name: &&str| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        encoders.iter().copied().find(is_listed).ok_or_else(|| {
            Error::machine(format!(
                "{} was built without {}; install a full ffmpeg, or choose another codec",
                self.0.display(),
                encoders.join(" or ")
            ))
        })
    }

    /// From the header of a moment of the sound, as ffmpeg writes it to a WAV file. `None` for mono and stereo.
    fn channels_of(&self, file: &Path) -> Option<Channels> {
        const EXTENSIBLE: u16 = 0xfffe;
        let mut command = self.command_reading(file);
        command.args(["-map", "0:a:0", "-t", "0.001", "-f", "wav", "pipe:1"]);
        let wav = stdout_of(&mut command).ok()?;
        let short_at = |offset: usize| Some(u16::from_le_bytes(*wav.get(offset..)?.first_chunk()?));
        let count = short_at(22).filter(|&count| count > 2)?;
        let speakers = if short_at(20)? == EXTENSIBLE { short_at(40)? } else { 0 };
        Some(Channels { count, speakers })
    }

    /// A command that writes at most `seconds` of a file's sound to standard output, as stereo 32-bit floats.
    fn decode_command(&self, file: &Path, seconds: f64) -> Command {
        let mut command = self.command_reading(file);
        let filter = self
            .channels_of(file)
            .map_or(DOWNMIX.into(), Channels::filter_to_stereo);
        command.args(["-af", &filter]);
        command
            .args(["-map", "0:a:0", "-t", &format!("{seconds:.6}")])
            .args(raw_sound_arguments())
            .arg("pipe:1");
        command
    }

    /// Fills `samples` with at most `seconds` of a file's sound, as stereo 32-bit floats, and hands it back.
    pub fn decode_into(&self, file: &Path, seconds: f64, samples: File) -> io::Result<File> {
        let mut command = self.decode_command(file, seconds);
        command.stdout(samples.try_clone()?);
        stdout_of(&mut command).map_err(|cause| io::Error::other(self.failed(cause)))?;
        Ok(samples)
    }

    /// Fails, with the reason, unless the start of the file decodes as sound.
    pub fn check_sound(&self, file: &Path) -> std::result::Result<(), String> {
        const TRIAL_SECONDS: f64 = 0.1;
        match stdout_of(&mut self.decode_command(file, TRIAL_SECONDS)) {
            Ok(samples) if samples.is_empty() => Err("it holds no sound".into()),
            Ok(_) => Ok(()),
            Err(cause) => {
                let last_line = cause.lines().last().unwrap_or_default();
                Err(format!("ffmpeg finds no sound in it: {last_line}"))
            }
        }
    }
}

/// The arguments that describe headerless stereo 32-bit floats, as an input or an output.
pub fn raw_sound_arguments() -> [String; 6] {
    ["-f", "f32le", "-ar", &SAMPLE_RATE.to_string(), "-ac", "2"].map(String::from)
}

/// With the protocol spelt out, a name that starts with `-` or holds `:` stays a name.
pub fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Runs a command to its end, and returns what it printed, or what it said was wrong.
pub fn stdout_of(command: &mut Command) -> std::result::Result<Vec<u8>, String> {
    let output = command.output().map_err(|cause| cause.to_string())?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    if stderr.trim().is_empty() {
        Err(output.status.to_string())
    } else {
        Err(stderr.trim().into())
    }
}
