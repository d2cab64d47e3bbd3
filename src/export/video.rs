//! Makes a video from a frame folder alone.

use std::{
    collections::BTreeMap,
    fs,
    io::{Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use glam::UVec2;
use rayon::prelude::*;

use super::{
    codec::{Codec, CodecChoice, Encoding},
    folder::{Folder, Found, warn_of_mixed_adapters},
    frame_file,
    manifest::Manifest,
    mix,
    selection::describe_frames,
    stamp::Stamp,
};
use crate::{
    base::{
        atomic_file::{self, AtomicFile, SIGNATURE},
        console::{self, Progress},
        error::{Error, Result},
        ffmpeg::{self, Ffmpeg},
        files,
        picture::Grid,
    },
    develop::Display,
};

pub struct Video {
    path: PathBuf,
    ffmpeg: Ffmpeg,
    encoding: Encoding,
}

/// The frames as ffmpeg is given them.
#[derive(Clone, Copy)]
struct Raw {
    size: UVec2,
    alpha: bool,
    deep: bool,
}

/// The frames to encode, each found whole and of the manifest's cut.
pub struct Reel<'a> {
    folder: Folder,
    manifest: &'a Manifest,
    frames: &'a [u32],
}

impl<'a> Reel<'a> {
    pub fn check(folder: &Path, manifest: &'a Manifest, frames: &'a [u32]) -> Result<Self> {
        let reel = Self {
            folder: Folder {
                path: folder.into(),
                format: manifest.format,
            },
            manifest,
            frames,
        };
        let adapter_of = |&frame: &u32| Ok(reel.read(frame)?.map(|(stamp, _)| stamp.adapter));
        let adapters: Vec<_> = frames.par_iter().map(adapter_of).collect::<Result<_>>()?;
        let (mut good, mut faults) = (Vec::new(), BTreeMap::<&str, Vec<u32>>::new());
        for (&frame, adapter) in frames.iter().zip(&adapters) {
            match adapter {
                Ok(adapter) => good.push((frame, adapter.as_str())),
                Err(fault) => faults.entry(fault).or_default().push(frame),
            }
        }
        if faults.is_empty() {
            warn_of_mixed_adapters(good);
            return Ok(reel);
        }
        let mut lines: Vec<String> = faults
            .iter()
            .map(|(fault, frames)| reel.describe(fault, frames))
            .collect();
        lines.push("run `rushes render` again to make just those, or choose others with --frames or --shot".into());
        Err(Error::input(lines.join("\n  ")))
    }

    /// A quick look, at the stamps alone. The late frames come first, as they are the likeliest to be missing.
    pub fn has_arrived(folder: &Path, manifest: &Manifest, frames: &[u32]) -> bool {
        let folder = Folder {
            path: folder.into(),
            format: manifest.format,
        };
        frames
            .iter()
            .rev()
            .all(|&frame| folder.stamp(frame).is_some_and(|stamp| stamp.cut == manifest.cut))
    }

    fn describe(&self, fault: &str, frames: &[u32]) -> String {
        let others = if frames.len() > 1 {
            format!(" (frames {} are)", describe_frames(frames))
        } else {
            String::new()
        };
        format!("{} is {fault}{others}", self.folder.frame_path(frames[0]).display())
    }

    /// The frame's file, or what is wrong with it.
    fn read(&self, frame: u32) -> Result<std::result::Result<(Stamp, Vec<u8>), &'static str>> {
        Ok(match self.folder.inspect(frame)? {
            Found::Whole(stamp, bytes) if stamp.cut == self.manifest.cut && stamp.frame == frame => Ok((stamp, bytes)),
            Found::Whole(stamp, _) if stamp.frame != frame => Err("a copy of another frame"),
            Found::Whole(..) => Err("stale, from an earlier cut of the film"),
            Found::Missing => Err("missing"),
            Found::Damaged => Err("empty, cut short or corrupt"),
            Found::Foreign => Err("not as rushes wrote it"),
        })
    }

    fn picture(&self, frame: u32) -> Result<Display> {
        let (_, bytes) = self
            .read(frame)?
            .map_err(|fault| Error::input(self.describe(fault, &[frame])))?;
        let path = self.folder.frame_path(frame);
        let picture =
            frame_file::decode(&bytes, &path, self.manifest.tonemap).map_err(|cause| Error::reading(&path, cause))?;
        if picture.0.size == self.manifest.size.into() {
            Ok(picture)
        } else {
            Err(Error::reading(&path, "it is not the size that the manifest gives"))
        }
    }
}

impl Video {
    /// Finds out now whatever would stop the video from being made later.
    pub fn new(path: &Path, choice: &CodecChoice, has_sound: bool) -> Result<Self> {
        choice.resolve(path)?;
        let ffmpeg = Ffmpeg::find()?;
        let encoding = Encoding::new(choice, path, has_sound, &ffmpeg)?;
        if atomic_file::is_stream(path) {
            return Err(Error::input(format!(
                "cannot write {}: a video needs a real file",
                path.display()
            )));
        }
        atomic_file::claim(path)?;
        atomic_file::sweep(files::folder_of(path), |name| {
            path.file_name().is_some_and(|own| own == name)
        });
        AtomicFile::new(path)?;
        Ok(Self {
            path: path.into(),
            ffmpeg,
            encoding,
        })
    }

    pub fn encode(&self, reel: &Reel<'_>) -> Result<()> {
        let Reel { manifest, frames, .. } = *reel;
        let raw = self.plan(manifest);
        let palette = self
            .encoding
            .palette_filter()
            .map(|filter| self.choose_palette(reel, raw, &filter))
            .transpose()?;
        let mut command = self.reading_frames(manifest, raw);
        if let Some(palette) = &palette {
            command.args(["-f", "rawvideo", "-pixel_format", "bgra", "-video_size", "16x16", "-i"]);
            command.arg(ffmpeg::as_file(palette.path()));
        }
        let mut sound = self
            .encoding
            .sound_encoder
            .map(|_| AtomicFile::new(&self.path))
            .transpose()?;
        if let Some(sound) = &mut sound {
            mix::write(&reel.folder.path, manifest, frames, &self.ffmpeg, sound)?;
            command
                .args(ffmpeg::raw_sound())
                .arg("-i")
                .arg(ffmpeg::as_file(sound.path()));
        }
        let draft = AtomicFile::new(&self.path)?;
        command
            .args(self.encoding.arguments(raw.alpha))
            .args(["-metadata", &format!("comment={SIGNATURE}")])
            .arg(ffmpeg::as_file(draft.path()));
        self.feed(command, reel, raw, "encoding")?;
        if self.encoding.codec == Codec::Gif {
            sign_gif(draft.path()).map_err(|cause| draft.failed(cause))?;
        }
        atomic_file::claim(&self.path)?;
        draft.publish()?;
        console::print(self.path.display())
    }

    /// In a run of its own, or ffmpeg would hold every frame until it had seen the last.
    fn choose_palette(&self, reel: &Reel<'_>, raw: Raw, filter: &str) -> Result<AtomicFile> {
        let palette = AtomicFile::new(&self.path)?;
        let mut command = self.reading_frames(reel.manifest, raw);
        command
            .args(["-vf", filter, "-f", "rawvideo", "-pix_fmt", "bgra"])
            .arg(ffmpeg::as_file(palette.path()));
        self.feed(command, reel, raw, "choosing colours").map(|()| palette)
    }

    fn reading_frames(&self, manifest: &Manifest, raw: Raw) -> Command {
        let mut command = self.ffmpeg.command();
        command.args([
            "-f",
            "rawvideo",
            "-pixel_format",
            if raw.deep { "rgba64le" } else { "rgba" },
        ]);
        command.args(["-video_size", &format!("{}x{}", raw.size.x, raw.size.y)]);
        command.args(["-framerate", &manifest.fps.to_string(), "-i", "pipe:0"]);
        command
    }

    fn feed(&self, mut command: Command, reel: &Reel<'_>, raw: Raw, task: &'static str) -> Result<()> {
        let started = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = started.map_err(|cause| self.ffmpeg.failed(cause))?;
        let mut input = child.stdin.take().expect("it was piped");
        let (fed, finished) = std::thread::scope(|scope| {
            // On its own thread, so that ffmpeg never waits for us to read its messages.
            let finished = scope.spawn(|| child.wait_with_output());
            let mut progress = Progress::new(task, reel.frames.len());
            let fed: Result<()> = reel.frames.iter().try_for_each(|&frame| {
                input
                    .write_all(&raw.bytes(reel.picture(frame)?))
                    .map_err(|cause| self.ffmpeg.failed(cause))?;
                progress.advance();
                Ok(())
            });
            drop(input);
            (fed, finished.join().expect("waiting does not panic"))
        });
        // Ffmpeg's own reason says more than our broken pipe, and some versions give one but still exit with 0.
        let finished = finished.map_err(|cause| self.ffmpeg.failed(cause))?;
        let said = String::from_utf8_lossy(&finished.stderr);
        let has_failed = !finished.status.success() || said.contains("Error writing") || said.contains("Error closing");
        match fed {
            Err(error) if error.exit_status() == 2 || !has_failed => Err(error),
            _ if has_failed => Err(self.ffmpeg.failed(format!("{}\n{}", finished.status, said.trim()))),
            _ => Ok(()),
        }
    }

    /// Says what the codec cannot keep.
    fn plan(&self, manifest: &Manifest) -> Raw {
        let (codec, size) = (self.encoding.codec, UVec2::from(manifest.size));
        let padded = if codec.needs_even_sides() {
            size.map(|side| side.next_multiple_of(2))
        } else {
            size
        };
        if padded != size {
            console::say(format!(
                "note: {} needs even sides, so {}x{} is padded to {}x{}",
                codec.name(),
                size.x,
                size.y,
                padded.x,
                padded.y
            ));
        }
        if manifest.transparent && !codec.keeps_alpha() {
            console::say(format!(
                "note: {} has no alpha, so the picture lies over black; .mov and .webm keep it",
                codec.name()
            ));
        }
        if !manifest.audio.is_empty() && self.encoding.sound_encoder.is_none() {
            console::say("note: a GIF has no sound");
        }
        if codec == Codec::Gif && manifest.fps.per_second() > 50.0 {
            console::warn("most viewers slow down a GIF of more than 50 frames a second");
        }
        Raw {
            size: padded,
            alpha: manifest.transparent && codec.keeps_alpha(),
            deep: codec == Codec::Prores && manifest.format.has_more_than_8_bits(),
        }
    }
}

impl Raw {
    fn bytes(self, picture: Display) -> Vec<u8> {
        /// Repeating the last row or column leaves no dark edge.
        fn padded<T: bytemuck::Pod + Send + Sync>(pixels: Grid<T>, size: UVec2) -> Vec<u8> {
            let pixels = if pixels.size == size {
                pixels
            } else {
                Grid::from_fn(size, |x, y| pixels.clamped(x as i32, y as i32))
            };
            bytemuck::cast_slice(&pixels.pixels).to_vec()
        }
        let picture = if self.alpha { picture } else { picture.over_black() };
        if self.deep {
            padded(picture.to_16_bits(), self.size)
        } else {
            padded(picture.to_8_bits(), self.size)
        }
    }
}

/// Ffmpeg writes no tags to a GIF, so a comment block goes in before its one-byte trailer.
fn sign_gif(path: &Path) -> std::io::Result<()> {
    let mut file = fs::OpenOptions::new().write(true).open(path)?;
    file.seek(SeekFrom::End(-1))?;
    file.write_all(&[&[0x21, 0xfe, SIGNATURE.len() as u8], SIGNATURE.as_bytes(), &[0, 0x3b]].concat())
}
