//! Results go to standard output; messages and progress go to standard error.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::error::{Error, Result};

/// A message. A closed standard error is no reason to stop a render.
pub fn say(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{message}");
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// A result. A reader that has seen enough, such as `head`, is no error.
pub fn print(result: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{result}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// "1 frame", "2 frames".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The latest long job: what it is, the share of it that is done, and when it said so.
static ACTIVITY: Mutex<Option<(String, f32, Instant)>> = Mutex::new(None);

/// For the window to show.
pub fn note_activity(work: &str, done: u64, total: u64) {
    *ACTIVITY.lock().expect("setting cannot panic") = Some((work.into(), done as f32 / total as f32, Instant::now()));
}

pub fn activity() -> Option<(String, f32)> {
    let (work, share, when) = ACTIVITY.lock().expect("setting cannot panic").clone()?;
    (when.elapsed() < Duration::from_millis(500)).then_some((work, share))
}

/// A bar on a terminal, and plain lines in a log.
pub struct Progress {
    verb: String,
    noun: &'static str,
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    const LINE_INTERVAL: Duration = Duration::from_secs(2);

    pub fn new(verb: &str, frames: usize) -> Self {
        let progress = Self::counting(verb.into(), "frames", frames);
        progress.bar.tick();
        progress
    }

    /// It stays out of a log unless the work turns out to be long.
    pub fn reading(path: &Path, rows: u32) -> Self {
        Self::counting(
            format!("reading {}", path.file_name().unwrap_or_default().display()),
            "rows",
            rows as usize,
        )
    }

    fn counting(verb: String, noun: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg}, {eta} left");
        let bar = ProgressBar::new(total as u64)
            .with_prefix(verb.clone())
            .with_message(noun)
            .with_style(style.expect("the template is valid"));
        Self {
            verb,
            noun,
            bar,
            last_line: Instant::now(),
        }
    }

    pub fn advance(&mut self) {
        self.bar.inc(1);
        let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
        note_activity(&self.verb, done, total);
        let drawn = io::stderr().is_terminal() && !self.bar.is_hidden();
        if !drawn
            && done < total
            && (done == 1 && self.noun == "frames" || self.last_line.elapsed() >= Self::LINE_INTERVAL)
        {
            let left = self.bar.elapsed().mul_f64((total - done) as f64 / done as f64);
            say(format_args!(
                "{} {done}/{total} {}, {} left",
                self.verb,
                self.noun,
                HumanDuration(left)
            ));
            self.last_line = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
