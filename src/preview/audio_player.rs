//! Plays the film's sound through ffplay, which comes with ffmpeg, and reports how far it has got.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStderr, ChildStdin, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use crate::{
    base::ffmpeg::{Ffmpeg, SAMPLE_RATE},
    export::mix::Mixer,
    scene::{film::Film, sound::Sound},
};

/// Playback waits this long for the sound to begin, and then goes on without it.
const START_TIMEOUT: Duration = Duration::from_secs(2);
/// Samples that are mixed at a time.
const BLOCK_SIZE: usize = 4096;

#[derive(Clone, Copy)]
enum AudioClock {
    Starting {
        since: Instant,
    },
    Playing {
        seconds: f64,
        reported_at: Instant,
    },
    /// ffplay has exited, as it does when there is no audio device.
    Stopped,
}

/// The sound stops when this is dropped.
pub struct AudioPlayer {
    ffplay: Child,
    clock: Arc<Mutex<AudioClock>>,
}

impl AudioPlayer {
    /// Plays from a film time. `None` if there is nothing to play, or nothing to play it with.
    pub fn start(film: &Film, start_time: f64) -> Option<Self> {
        if film.sounds.is_empty() {
            return None;
        }
        let ffmpeg = Ffmpeg::find().ok()?;
        let mut ffplay = Command::new("ffplay")
            .args(["-nodisp", "-autoexit"])
            .args(["-loglevel", "quiet", "-stats"])
            .args(["-probesize", "32", "-f", "au", "pipe:0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .ok()?;
        let stdin = ffplay.stdin.take()?;
        let stderr = ffplay.stderr.take()?;

        let sounds = film.sounds.clone();
        let duration = film.duration;
        thread::spawn(move || stream_mix(stdin, &sounds, start_time, duration, &ffmpeg));

        let clock = Arc::new(Mutex::new(AudioClock::Starting { since: Instant::now() }));
        let shared_clock = clock.clone();
        thread::spawn(move || follow_status(stderr, &shared_clock));
        Some(Self { ffplay, clock })
    }

    /// `None` if ffplay has stopped, or has not begun within `START_TIMEOUT`.
    pub fn seconds_played(&self) -> Option<f64> {
        match *self.clock.lock().expect("setting cannot panic") {
            AudioClock::Starting { since } if since.elapsed() < START_TIMEOUT => Some(0.0),
            AudioClock::Playing { seconds, reported_at } => Some(seconds + reported_at.elapsed().as_secs_f64()),
            AudioClock::Starting { .. } | AudioClock::Stopped => None,
        }
    }
}

impl Drop for AudioPlayer {
    fn drop(&mut self) {
        if self.ffplay.kill().is_ok() {
            let _ = self.ffplay.wait();
        }
    }
}

/// Keeps `clock` up to date from ffplay's status lines, until it exits.
fn follow_status(stderr: ChildStderr, clock: &Mutex<AudioClock>) {
    let set_clock = |state: AudioClock| *clock.lock().expect("setting cannot panic") = state;
    for line in BufReader::new(stderr).split(b'\r').map_while(Result::ok) {
        // Each line begins with the seconds played, or with `nan`.
        let line = String::from_utf8_lossy(&line);
        if let Some(first_word) = line.split_whitespace().next()
            && let Ok(seconds) = first_word.parse::<f64>()
            && seconds >= 0.0
        {
            let reported_at = Instant::now();
            set_clock(AudioClock::Playing { seconds, reported_at });
        }
    }
    set_clock(AudioClock::Stopped);
}

/// Writes the mix from `start_time` to the film's end as a Sun AU stream. That format's header needs no length, and
/// every version of ffplay reads it with the same flags.
fn stream_mix(
    mut stdin: ChildStdin,
    sounds: &[Sound],
    start_time: f64,
    duration: f64,
    ffmpeg: &Ffmpeg,
) -> io::Result<()> {
    stdin.write_all(&au_header())?;
    let mixer = Mixer::new(sounds, duration, |file, seconds| {
        ffmpeg.decode_into(file, seconds, tempfile::tempfile()?)
    })?;
    let sample_at = |time: f64| (time * f64::from(SAMPLE_RATE)) as i64;
    for first_sample in (sample_at(start_time)..sample_at(duration)).step_by(BLOCK_SIZE) {
        let block = mixer.block(first_sample, BLOCK_SIZE)?;
        let interleaved = block.iter().flat_map(|sample| sample.to_array());
        let bytes: Vec<u8> = interleaved.flat_map(f32::to_be_bytes).collect();
        stdin.write_all(&bytes)?;
    }
    Ok(())
}

fn au_header() -> Vec<u8> {
    const MAGIC: u32 = u32::from_be_bytes(*b".snd");
    const DATA_OFFSET: u32 = 32;
    const UNKNOWN_LENGTH: u32 = u32::MAX;
    const ENCODING_F32: u32 = 6;
    const CHANNELS: u32 = 2;
    let fields = [MAGIC, DATA_OFFSET, UNKNOWN_LENGTH, ENCODING_F32, SAMPLE_RATE, CHANNELS];
    let mut header: Vec<u8> = fields.into_iter().flat_map(u32::to_be_bytes).collect();
    // The annotation, which is empty.
    header.resize(DATA_OFFSET as usize, 0);
    header
}
