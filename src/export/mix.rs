//! Mixes the film's sounds for a selection of its frames, to the sample.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    rc::Rc,
};

use glam::Vec2;

use super::{folder::is_whole_sound, manifest::Manifest, selection::runs};
use crate::{
    anim::{clock::Now, keys::Keys},
    base::{
        atomic_file::AtomicFile,
        console,
        error::{Error, Result},
        ffmpeg::{Ffmpeg, SAMPLE_RATE},
    },
    scene::sound::Sound,
};

const RATE: f64 = SAMPLE_RATE as f64;

/// Samples mixed at a time. Sounds stay on disk, so memory does not grow with the film.
const BLOCK: i64 = 1 << 16;

/// A sound, placed in samples of film time.
struct Voice<'a> {
    sound: &'a Sound,
    /// Shared, since a film may have more sounds than a process has open files.
    samples: Rc<File>,
    gain: Keys<f64>,
    length: i64,
    start: i64,
    end: i64,
}

pub struct Mixer<'a>(Vec<Voice<'a>>);

impl<'a> Mixer<'a> {
    /// `decode` gives at most so many seconds of a file, as stereo 32-bit floats.
    pub fn new(
        sounds: &'a [Sound],
        duration: f64,
        decode: impl Fn(&Path, f64) -> io::Result<File>,
    ) -> io::Result<Self> {
        // A second more than can be heard, so that a sound cut off here never loops.
        let longest = duration - sounds.iter().map(|sound| sound.start).fold(0.0, f64::min) + 1.0;
        let mut decoded: HashMap<&Path, Rc<File>> = HashMap::new();
        let voice = |sound: &'a Sound| {
            if !decoded.contains_key(sound.file.as_path()) {
                decoded.insert(&sound.file, decode(&sound.file, longest)?.into());
            }
            Voice::new(
                sound,
                decoded[sound.file.as_path()].clone(),
                (duration * RATE).round() as i64,
            )
        };
        sounds.iter().map(voice).collect::<io::Result<_>>().map(Self)
    }

    /// From sample `first` of the film.
    pub fn block(&self, first: i64, length: usize) -> io::Result<Vec<Vec2>> {
        let mut block = vec![Vec2::ZERO; length];
        self.0
            .iter()
            .try_for_each(|voice| voice.add_to(&mut block, first))
            .map(|()| block)
    }
}

/// Writes stereo 32-bit floats to `mix`, as long as `frames` last. Scratch files go beside it.
pub fn write(folder: &Path, manifest: &Manifest, frames: &[u32], ffmpeg: &Ffmpeg, mix: &mut AtomicFile) -> Result<()> {
    let sample_of = |frame: u32| (manifest.fps.time_of(frame) * RATE).round() as i64;
    for sound in &manifest.audio {
        let file = folder.join(&sound.file);
        if !is_whole_sound(&file) {
            return Err(Error::input(format!(
                "{} is missing or damaged; `rushes render` copies it again",
                file.display()
            )));
        }
        if sound.gain().is_none() {
            return Err(Error::reading(
                folder,
                "a sound's gain has no keys, or has them out of order",
            ));
        }
    }
    let scratch = || tempfile::tempfile_in(crate::base::files::folder_of(mix.path()));
    let decode = |file: &Path, seconds: f64| ffmpeg.decode_into(&folder.join(file), seconds, scratch()?);
    let mixer = Mixer::new(&manifest.audio, manifest.fps.time_of(manifest.frames), decode)
        .map_err(|cause| mix.failed(cause))?;

    let (mut frames_done, mut peak) = (0, 0.0_f32);
    for run in runs(frames) {
        // Counted on the video's clock, so that rounding never adds up.
        let length = sample_of(frames_done + run.len() as u32) - sample_of(frames_done);
        for offset in (0..length).step_by(BLOCK as usize) {
            let mut block = mixer
                .block(sample_of(run[0]) + offset, BLOCK.min(length - offset) as usize)
                .map_err(|cause| mix.failed(cause))?;
            for sample in &mut block {
                peak = peak.max(sample.abs().max_element());
                *sample = sample.clamp(Vec2::NEG_ONE, Vec2::ONE);
            }
            mix.write(bytemuck::cast_slice(&block))?;
        }
        frames_done += run.len() as u32;
    }
    if peak > 1.01 {
        console::warn(format!(
            "the sound peaks at {peak:.2} times full scale, and is clipped; lower a `gain`"
        ));
    }
    Ok(())
}

impl<'a> Voice<'a> {
    fn new(sound: &'a Sound, samples: Rc<File>, film_end: i64) -> io::Result<Self> {
        let length = (samples.metadata()?.len() / size_of::<Vec2>() as u64) as i64;
        let to_sample = |time: f64| (time.clamp(-1e7, 1e7) * RATE).round() as i64;
        let start = to_sample(sound.start);
        let own_end = if sound.looping && length > 0 {
            i64::MAX
        } else {
            start + length
        };
        let gain = sound.gain().ok_or(io::ErrorKind::InvalidData)?;
        Ok(Self {
            sound,
            samples,
            gain,
            length,
            start,
            end: sound.end.map_or(film_end, to_sample).min(own_end),
        })
    }

    /// `block` begins at sample `first` of the film.
    fn add_to(&self, block: &mut [Vec2], first: i64) -> io::Result<()> {
        let (mut next, stop) = (first.max(self.start), (first + block.len() as i64).min(self.end));
        let mut samples = &*self.samples;
        while next < stop {
            let into = (next - self.start) % self.length;
            let mut piece = vec![Vec2::ZERO; (stop - next).min(self.length - into) as usize];
            samples.seek(io::SeekFrom::Start(into as u64 * size_of::<Vec2>() as u64))?;
            samples.read_exact(bytemuck::cast_slice_mut(&mut piece))?;
            for sample in piece {
                let time = next as f64 / RATE;
                let fade = self
                    .sound
                    .fade
                    .level(time, self.start.max(0) as f64 / RATE, self.end as f64 / RATE);
                block[(next - first) as usize] += sample * (self.gain.at(Now::both(time)) * fade) as f32;
                next += 1;
            }
        }
        Ok(())
    }
}
