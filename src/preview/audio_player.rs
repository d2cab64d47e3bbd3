//! Plays the film's sound through miniaudio, and reports how far it has got.

use std::{
    io,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use glam::Vec2;
use maudio::{
    audio::sample_rate::SampleRate,
    device::device_builder::{DeviceBuilder, DeviceBuilderOps},
};

use crate::{
    base::ffmpeg::{Ffmpeg, SAMPLE_RATE},
    export::mix::Mixer,
    scene::{film::Film, sound::Sound},
};

const _: () = assert!(SAMPLE_RATE == 48_000);

/// Playback waits this long for the sound to begin, and then goes on without it.
const START_TIMEOUT: Duration = Duration::from_secs(2);
/// Samples that are mixed at a time, and how many such blocks wait for the device.
const BLOCK_SIZE: usize = 4096;
const BLOCKS_AHEAD: usize = 8;

#[derive(Clone, Copy)]
enum AudioClock {
    Starting {
        since: Instant,
    },
    Playing {
        seconds: f64,
        reported_at: Instant,
    },
    /// There is no audio device, or a sound could not be read.
    Stopped,
}

/// The sound stops when this is dropped.
pub struct AudioPlayer {
    clock: Arc<Mutex<AudioClock>>,
    /// Nothing is sent. The device's thread waits for it to be dropped.
    _keep_playing: mpsc::Sender<()>,
}

/// The device's end of the mix. It never waits, as it runs on the audio thread.
struct Feed {
    blocks: mpsc::Receiver<Vec<Vec2>>,
    block: std::vec::IntoIter<Vec2>,
    samples_played: u64,
}

impl Feed {
    /// With silence, where the mix is late or over. Returns the seconds that had been played before, unless it is all silence.
    fn fill(&mut self, output: &mut [Vec2]) -> Option<f64> {
        let before = self.samples_played;
        for sample in output {
            if self.block.len() == 0 {
                self.block = self.blocks.try_recv().unwrap_or_default().into_iter();
            }
            self.samples_played += u64::from(self.block.len() > 0);
            *sample = self.block.next().unwrap_or_default();
        }
        (self.samples_played > before).then(|| before as f64 / f64::from(SAMPLE_RATE))
    }
}

impl AudioPlayer {
    /// Plays from a film time. `None` if there is nothing to play, or no ffmpeg to decode it with.
    pub fn start(film: &Film, start_time: f64) -> Option<Self> {
        if film.sounds.is_empty() {
            return None;
        }
        let ffmpeg = Ffmpeg::find().ok()?;
        let (mixed, blocks) = mpsc::sync_channel(BLOCKS_AHEAD);
        let sounds = film.sounds.clone();
        let duration = film.duration;
        thread::spawn(move || send_mix(&mixed, &sounds, start_time, duration, &ffmpeg));

        let clock = Arc::new(Mutex::new(AudioClock::Starting { since: Instant::now() }));
        let (keep_playing, dropped) = mpsc::channel();
        let feed = Feed {
            blocks,
            block: Vec::new().into_iter(),
            samples_played: 0,
        };
        let shared_clock = clock.clone();
        // Opening a device can take a while, and must not hold up the window.
        thread::spawn(move || {
            if play(feed, shared_clock.clone(), &dropped).is_err() {
                *shared_clock.lock().expect("setting cannot panic") = AudioClock::Stopped;
            }
        });
        Some(Self {
            clock,
            _keep_playing: keep_playing,
        })
    }

    /// `None` if it has stopped, or has not begun within `START_TIMEOUT`.
    pub fn seconds_played(&self) -> Option<f64> {
        match *self.clock.lock().expect("setting cannot panic") {
            AudioClock::Starting { since } if since.elapsed() < START_TIMEOUT => Some(0.0),
            AudioClock::Playing { seconds, reported_at } => Some(seconds + reported_at.elapsed().as_secs_f64()),
            AudioClock::Starting { .. } | AudioClock::Stopped => None,
        }
    }
}

/// Returns once the sender of `dropped` has gone.
fn play(mut feed: Feed, clock: Arc<Mutex<AudioClock>>, dropped: &mpsc::Receiver<()>) -> maudio::MaResult<()> {
    let mut device = DeviceBuilder::playback()
        .f32()
        .playback_channels(2)
        .sample_rate(SampleRate::Sr48000)
        .with_callback(move |_, output| {
            if let Some(seconds) = feed.fill(bytemuck::cast_slice_mut(output))
                && let Ok(mut clock) = clock.try_lock()
            {
                *clock = AudioClock::Playing {
                    seconds,
                    reported_at: Instant::now(),
                };
            }
        })?;
    device.device_start()?;
    let _ = dropped.recv();
    device.device_stop()
}

/// From `start_time` to the film's end, or until nobody listens.
fn send_mix(
    mixed: &mpsc::SyncSender<Vec<Vec2>>,
    sounds: &[Sound],
    start_time: f64,
    duration: f64,
    ffmpeg: &Ffmpeg,
) -> io::Result<()> {
    let mixer = Mixer::new(sounds, duration, |file, seconds| {
        ffmpeg.decode_into(file, seconds, tempfile::tempfile()?)
    })?;
    let sample_at = |time: f64| (time * f64::from(SAMPLE_RATE)) as i64;
    for first_sample in (sample_at(start_time)..sample_at(duration)).step_by(BLOCK_SIZE) {
        mixed
            .send(mixer.block(first_sample, BLOCK_SIZE)?)
            .map_err(io::Error::other)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_counts_only_what_was_heard() {
        let (mixed, blocks) = mpsc::sync_channel(2);
        let mut feed = Feed {
            blocks,
            block: Vec::new().into_iter(),
            samples_played: 0,
        };
        let mut output = vec![Vec2::NAN; 6000];
        assert_eq!(feed.fill(&mut output), None);
        mixed.send(vec![Vec2::X; 4800]).unwrap();
        assert_eq!(feed.fill(&mut output), Some(0.0));
        assert_eq!(output[4799..4801], [Vec2::X, Vec2::ZERO]);
        mixed.send(vec![Vec2::Y; 10]).unwrap();
        assert_eq!(feed.fill(&mut output), Some(0.1));
    }
}
