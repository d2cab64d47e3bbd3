//! Plays the film's sound through ffplay, which comes with ffmpeg, and tells how far it has got.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{
    base::ffmpeg::{Ffmpeg, SAMPLE_RATE},
    export::mix::Mixer,
    scene::{film::Film, sound::Sound},
};

/// The picture waits this long for the sound to begin, and then goes on without it.
const PATIENCE: Duration = Duration::from_secs(2);
const BLOCK: i64 = 4096;

#[derive(Clone, Copy)]
enum Clock {
    Starting(Instant),
    /// Seconds played, and when that was.
    Heard(f64, Instant),
    Silent,
}

pub struct Speaker {
    player: Child,
    clock: Arc<Mutex<Clock>>,
}

impl Speaker {
    /// `None` if there is nothing to play, or nothing to play it with.
    pub fn start(film: &Film, from: f64) -> Option<Self> {
        let ffmpeg = Ffmpeg::find().ok().filter(|_| !film.sounds.is_empty())?;
        let mut player = Command::new("ffplay")
            .args([
                "-nodisp",
                "-autoexit",
                "-loglevel",
                "quiet",
                "-stats",
                "-probesize",
                "32",
                "-f",
                "au",
                "pipe:0",
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .ok()?;
        let (input, report) = (player.stdin.take()?, player.stderr.take()?);
        let (sounds, duration) = (film.sounds.clone(), film.duration);
        std::thread::spawn(move || feed(input, &sounds, [from, duration], &ffmpeg));

        let clock = Arc::new(Mutex::new(Clock::Starting(Instant::now())));
        let shared = clock.clone();
        std::thread::spawn(move || {
            let set = |clock: Clock| *shared.lock().expect("setting cannot panic") = clock;
            // Each status line begins with the seconds played, or with `nan`.
            for line in BufReader::new(report).split(b'\r').map_while(Result::ok) {
                let played = String::from_utf8_lossy(&line)
                    .split_whitespace()
                    .next()
                    .and_then(|word| word.parse().ok());
                played
                    .filter(|played: &f64| *played >= 0.0)
                    .inspect(|played| set(Clock::Heard(*played, Instant::now())));
            }
            set(Clock::Silent);
        });
        Some(Self { player, clock })
    }

    /// Seconds. `None` where there is no device.
    pub fn played(&self) -> Option<f64> {
        match *self.clock.lock().expect("setting cannot panic") {
            Clock::Starting(since) => (since.elapsed() < PATIENCE).then_some(0.0),
            Clock::Heard(played, when) => Some(played + when.elapsed().as_secs_f64()),
            Clock::Silent => None,
        }
    }
}

impl Drop for Speaker {
    fn drop(&mut self) {
        let _ = self.player.kill().and_then(|()| self.player.wait());
    }
}

/// As a Sun audio stream, whose header needs no length, and which every version of ffplay reads with the same flags.
fn feed(mut input: ChildStdin, sounds: &[Sound], span: [f64; 2], ffmpeg: &Ffmpeg) -> io::Result<()> {
    const FLOATS: u32 = 6;
    let header = [u32::from_be_bytes(*b".snd"), 32, u32::MAX, FLOATS, SAMPLE_RATE, 2, 0, 0];
    input.write_all(header.map(u32::to_be_bytes).as_flattened())?;
    let mixer = Mixer::new(sounds, span[1], |file, seconds| {
        ffmpeg.decode_into(file, seconds, tempfile::tempfile()?)
    })?;
    let [first, end] = span.map(|time| (time * f64::from(SAMPLE_RATE)) as i64);
    for start in (first..end).step_by(BLOCK as usize) {
        let block = mixer.block(start, BLOCK as usize)?;
        input.write_all(
            &block
                .iter()
                .flat_map(|sample| sample.to_array())
                .flat_map(f32::to_be_bytes)
                .collect::<Vec<u8>>(),
        )?;
    }
    Ok(())
}
