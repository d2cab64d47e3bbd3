//! Makes a video from a frame folder alone.

mod mp4;
mod raw_format;
mod sequence;
mod spherical;
mod subtitles;
mod timed_text;
mod unsealed;

use std::{
    fs,
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    process::{ChildStdin, Command, Output, Stdio},
};

use glam::UVec2;
use raw_format::RawFormat;
pub use sequence::Reel;
pub use unsealed::FilmOutline;

use super::{
    codec::{Codec, CodecChoice, Encoding},
    manifest::Manifest,
    mix,
};
use crate::base::{
    atomic_file::{self, AtomicFile},
    console::{self, Progress},
    error::{Error, Result},
    ffmpeg::{self, Ffmpeg},
    files, ownership,
};

/// A GIF's delays are hundredths of a second, and most viewers lengthen one of less than two.
const MAX_GIF_FPS: f64 = 50.0;

pub struct Video {
    path: PathBuf,
    ffmpeg: Ffmpeg,
    encoding: Encoding,
    film: FilmOutline,
}

impl Video {
    /// Finds out now, before any frame is rendered, whatever would stop the video from being made.
    pub fn new(path: &Path, choice: &CodecChoice, film: FilmOutline) -> Result<Self> {
        // The user's own mistake is reported before a missing ffmpeg.
        choice.resolve(path)?;
        let ffmpeg = Ffmpeg::find()?;
        let encoding = Encoding::new(choice, path, film.has_sound, &ffmpeg)?;
        if ownership::is_stream(path) {
            return Err(Error::input(format!(
                "cannot write {}: a video needs a real file",
                path.display()
            )));
        }
        ownership::claim(path, |path| unsealed::fits(path, &film, &encoding, &ffmpeg))?;
        atomic_file::sweep(files::folder_of(path), |name| {
            path.file_name().is_some_and(|own| own == name)
        });
        // Making a file, which is deleted at once, shows that the folder can be written.
        AtomicFile::new(path)?;
        Ok(Self {
            path: path.into(),
            ffmpeg,
            encoding,
            film,
        })
    }

    /// Fails if another program's file is at `path`. It needs no ffmpeg, and leaves to `new` what only that can judge.
    pub fn claim(path: &Path, choice: &CodecChoice, film: &FilmOutline) -> Result<()> {
        ownership::claim(path, |path| {
            let Ok(ffmpeg) = Ffmpeg::find() else { return true };
            let Ok(encoding) = Encoding::new(choice, path, film.has_sound, &ffmpeg) else {
                return true;
            };
            unsealed::fits(path, film, &encoding, &ffmpeg)
        })
    }

    pub fn encode(&self, sequence: &Reel<'_>) -> Result<()> {
        let raw = RawFormat::new(sequence.manifest, self.encoding.codec);
        self.report_compromises(sequence.manifest, raw);
        // These temporary files last until this function returns.
        let palette = self.make_palette(sequence, raw)?;
        let sound = self.mix_sound(sequence)?;
        let tracks = self.write_subtitles(sequence)?;
        let output = AtomicFile::new(&self.path)?;

        let mut command = self.command_reading_frames(sequence.manifest, raw);
        if let Some(palette) = &palette {
            // Ffmpeg's palette is a picture with a pixel for each of the 256 colours.
            command.args(["-f", "rawvideo", "-pixel_format", "bgra", "-video_size", "16x16"]);
            command.arg("-i").arg(ffmpeg::file_url(palette.path()));
        }
        if let Some(sound) = &sound {
            command.args(ffmpeg::raw_sound_arguments());
            command.arg("-i").arg(ffmpeg::file_url(sound.path()));
        }
        if let Some(format) = self.encoding.subtitle_format() {
            subtitles::add_tracks(&mut command, &tracks, 1 + usize::from(sound.is_some()), format);
        }
        let layout = sequence.manifest.layout;
        if self.encoding.is_matroska() {
            command.args(spherical::matroska_arguments(layout));
        }
        command.args(self.encoding.arguments(raw.keeps_alpha));
        command.args(["-metadata", &format!("comment={}", ownership::blank_comment())]);
        command.arg(ffmpeg::file_url(output.path()));
        self.run_on_frames(command, sequence, raw, "encoding")?;

        if self.encoding.codec == Codec::Gif {
            sign_gif(output.path()).map_err(|cause| output.failed(cause))?;
        } else if !self.encoding.is_matroska() {
            spherical::mark_mp4(output.path(), layout).map_err(|cause| output.failed(cause))?;
        }
        seal(output.path()).map_err(|cause| output.failed(cause))?;
        // Another program's file may have taken the name since `new`.
        ownership::claim(&self.path, |path| {
            unsealed::fits(path, &self.film, &self.encoding, &self.ffmpeg)
        })?;
        output.publish()?;
        console::print(self.path.display())
    }

    /// Says what of the film the codec cannot keep.
    fn report_compromises(&self, manifest: &Manifest, raw: RawFormat) {
        let codec = self.encoding.codec;
        let name = codec.name();
        let size = UVec2::from(manifest.size);
        if raw.size != size {
            console::say(format!(
                "note: {name} needs even sides, so {}x{} is padded to {}x{}",
                size.x, size.y, raw.size.x, raw.size.y
            ));
        }
        if manifest.transparent && !codec.keeps_alpha() {
            console::say(format!(
                "note: {name} has no alpha, so the picture lies over black; .mov and .webm keep it"
            ));
        }
        if !manifest.audio.is_empty() && self.encoding.sound_encoder.is_none() {
            console::say("note: a GIF has no sound");
        }
        if !manifest.subtitles.is_empty() && self.encoding.subtitle_format().is_none() {
            console::say("note: a GIF has no subtitle tracks; `burn = true` draws them into the frames");
        }
        if codec == Codec::Gif && manifest.fps.per_second() > MAX_GIF_FPS {
            console::warn(format!(
                "most viewers slow down a GIF of more than {MAX_GIF_FPS} frames a second"
            ));
        }
    }

    /// A GIF's palette takes a run of its own. In a single run, ffmpeg would hold every frame until it saw the last.
    fn make_palette(&self, sequence: &Reel<'_>, raw: RawFormat) -> Result<Option<AtomicFile>> {
        let Some(filter) = self.encoding.palette_filter() else {
            return Ok(None);
        };
        let palette = AtomicFile::new(&self.path)?;
        let mut command = self.command_reading_frames(sequence.manifest, raw);
        command.args(["-vf", &filter, "-f", "rawvideo", "-pix_fmt", "bgra"]);
        command.arg(ffmpeg::file_url(palette.path()));
        self.run_on_frames(command, sequence, raw, "choosing colours")?;
        Ok(Some(palette))
    }

    fn write_subtitles(&self, sequence: &Reel<'_>) -> Result<Vec<subtitles::TrackFile>> {
        let Some(format) = self.encoding.subtitle_format() else {
            return Ok(Vec::new());
        };
        let write = |track| subtitles::TrackFile::write(track, sequence, format, &self.path).transpose();
        sequence.manifest.subtitles.iter().filter_map(write).collect()
    }

    fn mix_sound(&self, sequence: &Reel<'_>) -> Result<Option<AtomicFile>> {
        if self.encoding.sound_encoder.is_none() {
            return Ok(None);
        }
        let mut sound = AtomicFile::new(&self.path)?;
        mix::write(
            &sequence.folder.path,
            sequence.manifest,
            sequence.frames,
            &self.ffmpeg,
            &mut sound,
        )?;
        Ok(Some(sound))
    }

    /// An ffmpeg command whose first input is raw frames on its standard input.
    fn command_reading_frames(&self, manifest: &Manifest, raw: RawFormat) -> Command {
        let mut command = self.ffmpeg.command();
        command.args(["-f", "rawvideo", "-pixel_format", raw.pixel_format()]);
        command.args(["-video_size", &format!("{}x{}", raw.size.x, raw.size.y)]);
        command.args(["-framerate", &manifest.fps.to_string(), "-i", "pipe:0"]);
        command
    }

    /// Runs `command` to its end, piping the frames to it. `task` labels the progress bar.
    fn run_on_frames(&self, mut command: Command, sequence: &Reel<'_>, raw: RawFormat, task: &str) -> Result<()> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| self.ffmpeg.failed(cause))?;
        let stdin = child.stdin.take().expect("it was piped");
        std::thread::scope(|scope| {
            // On its own thread, so that ffmpeg never waits for us to read its messages.
            let waiter = scope.spawn(|| child.wait_with_output());
            let mut progress = Progress::new(task, sequence.frames.len());
            let piped = self.pipe_frames(stdin, sequence, raw, &mut progress);
            let output = waiter.join().expect("waiting does not panic");
            let output = output.map_err(|cause| self.ffmpeg.failed(cause))?;

            // A bad frame comes first, as ffmpeg's failure would only follow from it. Otherwise ffmpeg's own reason
            // says more than our broken pipe.
            if !piped.as_ref().is_err_and(Error::is_input) {
                self.check_exit(&output)?;
            }
            piped
        })
    }

    /// Closes `stdin` on return, which tells ffmpeg to finish.
    fn pipe_frames(
        &self,
        mut stdin: ChildStdin,
        sequence: &Reel<'_>,
        raw: RawFormat,
        progress: &mut Progress,
    ) -> Result<()> {
        for &frame in sequence.frames {
            let bytes = raw.bytes(sequence.picture(frame)?);
            stdin.write_all(&bytes).map_err(|cause| self.ffmpeg.failed(cause))?;
            progress.advance();
        }
        Ok(())
    }

    fn check_exit(&self, output: &Output) -> Result<()> {
        let stderr = String::from_utf8_lossy(&output.stderr);
        // Some versions report a failed write and still exit with 0.
        let write_failed = stderr.contains("Error writing") || stderr.contains("Error closing");
        if !output.status.success() || write_failed {
            return Err(self.ffmpeg.failed(format!("{}\n{}", output.status, stderr.trim())));
        }
        Ok(())
    }
}

fn seal(path: &Path) -> io::Result<u64> {
    ownership::seal(&mut fs::File::options().read(true).write(true).open(path)?)
}

/// Ffmpeg writes no tags to a GIF, so a comment block goes in before its one-byte trailer.
fn sign_gif(path: &Path) -> io::Result<()> {
    const COMMENT_EXTENSION: [u8; 2] = [0x21, 0xfe];
    const BLOCK_TERMINATOR: u8 = 0;
    const TRAILER: u8 = 0x3b;
    let mut ending = COMMENT_EXTENSION.to_vec();
    let comment = ownership::blank_comment();
    ending.push(comment.len() as u8);
    ending.extend(comment.as_bytes());
    ending.extend([BLOCK_TERMINATOR, TRAILER]);

    let mut file = fs::OpenOptions::new().write(true).open(path)?;
    file.seek(SeekFrom::End(-1))?;
    file.write_all(&ending)
}
