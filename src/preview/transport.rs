//! Which frame the window is at, as it plays, pauses and loops.

use std::{ops::Range, time::Instant};

use super::audio_player::Speaker;
use crate::scene::film::Film;

#[derive(Default)]
pub struct Transport {
    /// Film time, so that it stays put when the frame rate changes.
    time: f64,
    pub loops_shot: bool,
    playing: Option<Playing>,
}

struct Playing {
    from: f64,
    since: Instant,
    speaker: Option<Speaker>,
}

impl Transport {
    pub fn frame(&self, film: &Film) -> u32 {
        ((self.time * film.rate.per_second() + 1e-6) as u32).min(film.frame_count - 1)
    }

    pub fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    pub fn play(&mut self, film: &Film) {
        let speaker = Speaker::start(film, self.time);
        self.playing = Some(Playing {
            from: self.time,
            since: Instant::now(),
            speaker,
        });
    }

    pub fn pause(&mut self) {
        self.playing = None;
    }

    pub fn seek(&mut self, film: &Film, frame: u32) {
        (self.time, self.playing) = (film.rate.time_of(frame.min(film.frame_count - 1)), None);
    }

    fn frames(&self, film: &Film) -> Range<u32> {
        if self.loops_shot {
            film.frames_of(film.shot_of(self.frame(film)))
        } else {
            0..film.frame_count
        }
    }

    /// Moves on with the sound, or else with the wall clock. Returns whether it came to the end and began again.
    pub fn tick(&mut self, film: &Film) -> bool {
        let frames = self.frames(film);
        let Some(Playing { from, since, speaker }) = &self.playing else {
            return false;
        };
        let played = speaker
            .as_ref()
            .and_then(Speaker::played)
            .unwrap_or(since.elapsed().as_secs_f64());
        self.time = self.time.max(from + played);
        let has_ended = self.time >= film.rate.time_of(frames.end);
        if has_ended {
            self.seek(film, frames.start);
            self.play(film);
        }
        has_ended
    }
}
