//! The playhead: play, pause, seek and loop.

use std::{ops::Range, time::Instant};

use super::audio_player::AudioPlayer;
use crate::scene::film::Film;

/// In frames. It keeps a frame's own time from rounding down into the frame before.
const FRAME_EPSILON: f64 = 1e-6;

#[derive(Default)]
pub struct Transport {
    /// Film time rather than a frame, so that the playhead stays put when an edit changes the frame rate.
    time: f64,
    /// Whether playback loops over the current shot, as opposed to the whole film.
    pub loop_shot: bool,
    playback: Option<Playback>,
}

struct Playback {
    /// The film time at which it began.
    start_time: f64,
    started_at: Instant,
    audio: Option<AudioPlayer>,
}

impl Playback {
    /// By the audio's clock, so that the picture stays in sync, or else by the wall clock.
    fn seconds_played(&self) -> f64 {
        let audio_clock = self.audio.as_ref().and_then(AudioPlayer::seconds_played);
        audio_clock.unwrap_or(self.started_at.elapsed().as_secs_f64())
    }
}

impl Transport {
    pub fn frame(&self, film: &Film) -> u32 {
        let frame = (self.time * film.rate.per_second() + FRAME_EPSILON) as u32;
        frame.min(film.frame_count - 1)
    }

    pub fn is_playing(&self) -> bool {
        self.playback.is_some()
    }

    pub fn play(&mut self, film: &Film) {
        let audio = AudioPlayer::start(film, self.time);
        self.playback = Some(Playback {
            start_time: self.time,
            started_at: Instant::now(),
            audio,
        });
    }

    pub fn pause(&mut self) {
        self.playback = None;
    }

    /// Also pauses.
    pub fn seek(&mut self, film: &Film, frame: u32) {
        self.time = film.rate.time_of(frame.min(film.frame_count - 1));
        self.pause();
    }

    fn loop_range(&self, film: &Film) -> Range<u32> {
        if self.loop_shot {
            film.frames_of(film.shot_of(self.frame(film)))
        } else {
            0..film.frame_count
        }
    }

    /// Advances the playhead, if it is playing. Returns whether it reached the end of the loop and began again.
    pub fn tick(&mut self, film: &Film) -> bool {
        let Some(playback) = &self.playback else {
            return false;
        };
        let frames = self.loop_range(film);
        // The audio's clock is extrapolated between reports and can step back. The playhead must not.
        self.time = self.time.max(playback.start_time + playback.seconds_played());
        let has_looped = self.time >= film.rate.time_of(frames.end);
        if has_looped {
            self.seek(film, frames.start);
            self.play(film);
        }
        has_looped
    }
}
