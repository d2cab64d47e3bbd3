//! Mixes the film's sounds for a selection of its frames, to the sample.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    rc::Rc,
};

use ebur128::{EbuR128, Mode};
use glam::Vec2;

use super::{folder::is_whole_sound, manifest::Manifest, selection::runs};
use crate::{
    anim::{frame_rate::FrameRate, keys::Keys},
    base::{
        atomic_file::AtomicFile,
        console,
        error::{Error, Result},
        ffmpeg::{Ffmpeg, SAMPLE_RATE},
        files,
    },
    scene::sound::Sound,
};

const SAMPLES_PER_SECOND: f64 = SAMPLE_RATE as f64;
/// A sample is a left and a right 32-bit float.
const BYTES_PER_SAMPLE: u64 = size_of::<Vec2>() as u64;

/// Samples mixed at a time. Sounds stay on disk, so memory does not grow with the film.
const BLOCK_SAMPLES: i64 = 1 << 16;

/// Full scale is 1. Clipping by less than this is let pass without a warning.
const MAX_UNREPORTED_PEAK: f32 = 1.01;

/// Decibels of true peak that bringing a sound to a loudness may not pass, as EBU R 128 has it.
const MAX_TRUE_PEAK: f64 = -1.0;

fn to_samples(seconds: f64) -> i64 {
    (seconds * SAMPLES_PER_SECOND).round() as i64
}

fn to_seconds(samples: i64) -> f64 {
    samples as f64 / SAMPLES_PER_SECOND
}

/// A sound, placed in samples of film time.
struct Voice<'a> {
    sound: &'a Sound,
    /// The decoded sound. It is shared, since a film may have more sounds than a process may have open files.
    samples: Rc<File>,
    gain: Keys<f64>,
    /// How many samples the file holds. A looping voice lasts longer than this.
    length: i64,
    start: i64,
    end: i64,
}

impl<'a> Voice<'a> {
    fn new(sound: &'a Sound, samples: Rc<File>, film_end: i64) -> io::Result<Self> {
        // Longer than any film, and short enough that sums of samples cannot overflow.
        const MAX_SECONDS: f64 = 1e7;
        let sample_at = |time: f64| to_samples(time.clamp(-MAX_SECONDS, MAX_SECONDS));
        let length = (samples.metadata()?.len() / BYTES_PER_SAMPLE) as i64;
        let start = sample_at(sound.start);
        let natural_end = if sound.looping && length > 0 {
            i64::MAX
        } else {
            start + length
        };
        let requested_end = sound.end.map_or(film_end, sample_at);
        Ok(Self {
            sound,
            samples,
            gain: sound.gain().ok_or(io::ErrorKind::InvalidData)?,
            length,
            start,
            end: requested_end.min(natural_end),
        })
    }

    /// `block` begins at sample `block_start` of the film.
    fn add_to(&self, block: &mut [Vec2], block_start: i64) -> io::Result<()> {
        let mut position = block_start.max(self.start);
        let stop = (block_start + block.len() as i64).min(self.end);
        // Each turn reads up to the end of the block or of the file, so a loop may take several.
        while position < stop {
            let offset = (position - self.start) % self.length;
            let count = (stop - position).min(self.length - offset);
            for sample in self.read(offset, count)? {
                block[(position - block_start) as usize] += sample * self.level_at(position);
                position += 1;
            }
        }
        Ok(())
    }

    fn read(&self, offset: i64, count: i64) -> io::Result<Vec<Vec2>> {
        let mut samples = vec![Vec2::ZERO; count as usize];
        let mut file = &*self.samples;
        file.seek(io::SeekFrom::Start(offset as u64 * BYTES_PER_SAMPLE))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut samples))?;
        Ok(samples)
    }

    fn level_at(&self, position: i64) -> f32 {
        self.sound.level(&self.gain, to_seconds(position), to_seconds(self.end)) as f32
    }
}

pub struct Mixer<'a>(Vec<Voice<'a>>);

impl<'a> Mixer<'a> {
    /// `decode` gives at most so many seconds of a file, as stereo 32-bit floats.
    pub fn new(
        sounds: &'a [Sound],
        duration: f64,
        decode: impl Fn(&Path, f64) -> io::Result<File>,
    ) -> io::Result<Self> {
        let earliest_start = sounds.iter().map(|sound| sound.start).fold(0.0, f64::min);
        // A second more than can be heard, so that a sound that is cut off here never reaches its loop point.
        let max_seconds = duration - earliest_start + 1.0;
        let mut decoded: HashMap<&Path, Rc<File>> = HashMap::new();
        let mut voices = Vec::new();
        for sound in sounds {
            let path = sound.file.as_path();
            if !decoded.contains_key(path) {
                decoded.insert(path, Rc::new(decode(path, max_seconds)?));
            }
            voices.push(Voice::new(sound, Rc::clone(&decoded[path]), to_samples(duration))?);
        }
        Ok(Self(voices))
    }

    /// Mixes `length` samples, from sample `first` of the film.
    pub fn block(&self, first: i64, length: usize) -> io::Result<Vec<Vec2>> {
        let mut block = vec![Vec2::ZERO; length];
        for voice in &self.0 {
            voice.add_to(&mut block, first)?;
        }
        Ok(block)
    }
}

/// Writes stereo 32-bit floats to `mix`, for as long as `frames` last. Scratch files go beside it.
pub fn write(folder: &Path, manifest: &Manifest, frames: &[u32], ffmpeg: &Ffmpeg, mix: &mut AtomicFile) -> Result<()> {
    check_sounds(folder, &manifest.audio)?;
    let decode = |file: &Path, seconds: f64| {
        let scratch = tempfile::tempfile_in(files::folder_of(mix.path()))?;
        ffmpeg.decode_into(&folder.join(file), seconds, scratch)
    };
    let duration = manifest.fps.time_of(manifest.frames);
    let mixer = Mixer::new(&manifest.audio, duration, decode).map_err(|cause| mix.failed(cause))?;

    let blocks = || blocks(&mixer, manifest.fps, frames);
    let gain = match manifest.loudness {
        Some(target) => gain_to_loudness(blocks(), target).map_err(|cause| mix.failed(cause))?,
        None => 1.0,
    };
    let mut peak = 0.0_f32;
    for block in blocks() {
        let mut block = block.map_err(|cause| mix.failed(cause))?;
        for sample in &mut block {
            peak = peak.max(sample.abs().max_element() * gain);
            *sample = (*sample * gain).clamp(Vec2::NEG_ONE, Vec2::ONE);
        }
        mix.write(bytemuck::cast_slice(&block))?;
    }
    if peak > MAX_UNREPORTED_PEAK {
        console::warn(format!(
            "the sound peaks at {peak:.2} times full scale, and is clipped; lower a `gain`"
        ));
    }
    Ok(())
}

/// The mix, for as long as `frames` last.
fn blocks(mixer: &Mixer<'_>, rate: FrameRate, frames: &[u32]) -> impl Iterator<Item = io::Result<Vec<Vec2>>> {
    let sample_of = move |frame: u32| to_samples(rate.time_of(frame));
    let mut frames_done = 0;
    runs(frames).flat_map(move |run| {
        let run_start = sample_of(run[0]);
        // Counted on the video's clock and not the film's, so that rounding errors never add up.
        let run_length = sample_of(frames_done + run.len() as u32) - sample_of(frames_done);
        frames_done += run.len() as u32;
        let offsets = (0..run_length).step_by(BLOCK_SAMPLES as usize);
        offsets.map(move |offset| mixer.block(run_start + offset, BLOCK_SAMPLES.min(run_length - offset) as usize))
    })
}

/// By ITU-R BS.1770. It is one gain for the whole, so it stops short where the peaks would be too high.
fn gain_to_loudness(blocks: impl Iterator<Item = io::Result<Vec<Vec2>>>, target: f64) -> io::Result<f32> {
    let mut meter = EbuR128::new(2, SAMPLE_RATE, Mode::I | Mode::TRUE_PEAK).map_err(io::Error::other)?;
    for block in blocks {
        meter
            .add_frames_f32(bytemuck::cast_slice(&block?))
            .map_err(io::Error::other)?;
    }
    let loudness = meter.loudness_global().map_err(io::Error::other)?;
    if !loudness.is_finite() {
        console::warn("the sound is too short or too faint to have a loudness, and is left as it is");
        return Ok(1.0);
    }
    let peak = [0, 1]
        .into_iter()
        .filter_map(|channel| meter.true_peak(channel).ok())
        .fold(0.0, f64::max);
    let headroom = MAX_TRUE_PEAK - 20.0 * peak.log10();
    if target - loudness > headroom {
        console::warn(format!(
            "the sound reaches only {:.1} LUFS, as at {target} its peaks would pass {MAX_TRUE_PEAK} dBTP; compress it, or lower `loudness`",
            loudness + headroom
        ));
    }
    Ok(10_f64.powf((target - loudness).min(headroom) / 20.0) as f32)
}

fn check_sounds(folder: &Path, sounds: &[Sound]) -> Result<()> {
    for sound in sounds {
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
    Ok(())
}
