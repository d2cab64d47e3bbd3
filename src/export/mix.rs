//! Mixes the film's sounds for a selection of its frames, to the sample.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek},
    path::Path,
};

use glam::Vec2;

use super::{
    ffmpeg::{self, Ffmpeg, SAMPLE_RATE},
    folder::is_whole_sound,
    manifest::Manifest,
    output::Draft,
    selection::runs,
};
use crate::{
    anim::{clock::Now, keys::Keys},
    console,
    error::{Error, Result},
    scene::sound::Sound,
};

const RATE: f64 = SAMPLE_RATE as f64;

/// Samples mixed at a time. Sounds stay on disk, so memory does not grow with the film.
const BLOCK: i64 = 1 << 16;

/// A sound, placed in samples of film time.
struct Voice<'a> {
    sound: &'a Sound,
    samples: &'a File,
    gain: Keys<f64>,
    length: i64,
    start: i64,
    end: i64,
}

/// Writes stereo 32-bit floats to `mix`, as long as `frames` last. Scratch files go beside it.
pub fn write(folder: &Path, manifest: &Manifest, frames: &[u32], ffmpeg: &Ffmpeg, mix: &mut Draft) -> Result<()> {
    let sample_of = |frame: u32| (manifest.fps.time_of(frame) * RATE).round() as i64;
    let earliest = manifest.audio.iter().map(|sound| sound.start).fold(0.0, f64::min);
    // A second more than can be heard, so that a sound cut off here never loops.
    let longest = manifest.fps.time_of(manifest.frames) - earliest + 1.0;
    let mut decoded: HashMap<&Path, File> = HashMap::new();
    for sound in &manifest.audio {
        if !decoded.contains_key(sound.file.as_path()) {
            decoded.insert(&sound.file, decode(&folder.join(&sound.file), longest, ffmpeg, mix)?);
        }
    }
    let voice =
        |sound| Voice::new(sound, &decoded, sample_of(manifest.frames)).map_err(|cause| Error::reading(folder, cause));
    let voices: Vec<Voice<'_>> = manifest.audio.iter().map(voice).collect::<Result<_>>()?;

    let (mut frames_done, mut peak) = (0, 0.0_f32);
    for run in runs(frames) {
        // Counted on the video's clock, so that rounding never adds up.
        let length = sample_of(frames_done + run.len() as u32) - sample_of(frames_done);
        for offset in (0..length).step_by(BLOCK as usize) {
            let mut block = vec![Vec2::ZERO; BLOCK.min(length - offset) as usize];
            voices
                .iter()
                .try_for_each(|voice| voice.add_to(&mut block, sample_of(run[0]) + offset))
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
        console::warn(format!("the sound peaks at {peak:.2} times full scale, and is clipped; lower a `gain`"));
    }
    Ok(())
}

fn decode(file: &Path, seconds: f64, ffmpeg: &Ffmpeg, beside: &Draft) -> Result<File> {
    if !is_whole_sound(file) {
        return Err(Error::input(format!("{} is missing or damaged; `rushes render` copies it again", file.display())));
    }
    let samples =
        tempfile::tempfile_in(crate::files::folder_of(beside.path())).map_err(|cause| beside.failed(cause))?;
    let run = samples.try_clone().and_then(|output| ffmpeg.decode_sound(file, seconds).stdout(output).output());
    ffmpeg::finish(run).map(|_| samples).map_err(|cause| ffmpeg.failed(cause))
}

impl<'a> Voice<'a> {
    fn new(sound: &'a Sound, decoded: &'a HashMap<&Path, File>, film_end: i64) -> io::Result<Self> {
        let samples = &decoded[sound.file.as_path()];
        let length = (samples.metadata()?.len() / size_of::<Vec2>() as u64) as i64;
        let to_sample = |time: f64| (time.clamp(-1e7, 1e7) * RATE).round() as i64;
        let start = to_sample(sound.start);
        let own_end = if sound.looping && length > 0 { i64::MAX } else { start + length };
        let gain =
            sound.gain().ok_or_else(|| io::Error::other("a sound's gain has no keys, or has them out of order"))?;
        Ok(Self { sound, samples, gain, length, start, end: sound.end.map_or(film_end, to_sample).min(own_end) })
    }

    /// `block` begins at sample `first` of the film.
    fn add_to(&self, block: &mut [Vec2], first: i64) -> io::Result<()> {
        let (mut next, stop) = (first.max(self.start), (first + block.len() as i64).min(self.end));
        let mut samples = self.samples;
        while next < stop {
            let into = (next - self.start) % self.length;
            let mut piece = vec![Vec2::ZERO; (stop - next).min(self.length - into) as usize];
            samples.seek(io::SeekFrom::Start(into as u64 * size_of::<Vec2>() as u64))?;
            samples.read_exact(bytemuck::cast_slice_mut(&mut piece))?;
            for sample in piece {
                let time = next as f64 / RATE;
                let fade = self.sound.fade.level(time, self.start.max(0) as f64 / RATE, self.end as f64 / RATE);
                block[(next - first) as usize] += sample * (self.gain.at(Now::both(time)) * fade) as f32;
                next += 1;
            }
        }
        Ok(())
    }
}
