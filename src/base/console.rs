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

/// Prints a message. A closed standard error is no reason to stop a render.
pub fn say(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{message}");
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// Prints a result. A reader that has seen enough, such as `head`, is no error.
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

/// The latest report from a long task, which the preview window shows while it waits.
#[derive(Clone)]
struct Activity {
    task: String,
    fraction_done: f32,
    reported_at: Instant,
}

static ACTIVITY: Mutex<Option<Activity>> = Mutex::new(None);

pub fn note_activity(task: &str, done: u64, total: u64) {
    let activity = Activity {
        task: task.into(),
        fraction_done: done as f32 / total as f32,
        reported_at: Instant::now(),
    };
    *ACTIVITY.lock().expect("setting cannot panic") = Some(activity);
}

/// The long task that is running, and the fraction of it that is done.
pub fn activity() -> Option<(String, f32)> {
    // Tasks do not report their end, so one that has been silent this long counts as over.
    const MAX_SILENCE: Duration = Duration::from_millis(500);
    let activity = ACTIVITY.lock().expect("setting cannot panic").clone()?;
    if activity.reported_at.elapsed() >= MAX_SILENCE {
        return None;
    }
    Some((activity.task, activity.fraction_done))
}

/// A bar on a terminal, and plain lines in a log.
pub struct Progress {
    task: String,
    unit: &'static str,
    bar: ProgressBar,
    logs_first_step: bool,
    last_logged: Instant,
}

impl Progress {
    const LOG_INTERVAL: Duration = Duration::from_secs(2);

    pub fn new(task: &str, frames: usize) -> Self {
        let mut progress = Self::counting(task.into(), "frames", frames);
        progress.logs_first_step = true;
        progress.bar.tick();
        progress
    }

    /// It stays out of a log unless the work turns out to be long.
    pub fn reading(path: &Path, rows: u32) -> Self {
        let task = format!("reading {}", path.file_name().unwrap_or_default().display());
        Self::counting(task, "rows", rows as usize)
    }

    fn counting(task: String, unit: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg}, {eta} left");
        let bar = ProgressBar::new(total as u64)
            .with_prefix(task.clone())
            .with_message(unit)
            .with_style(style.expect("the template is valid"));
        Self {
            task,
            unit,
            bar,
            logs_first_step: false,
            last_logged: Instant::now(),
        }
    }

    pub fn advance(&mut self) {
        self.bar.inc(1);
        let done = self.bar.position();
        let total = self.bar.length().unwrap_or(0);
        note_activity(&self.task, done, total);

        let bar_is_visible = io::stderr().is_terminal() && !self.bar.is_hidden();
        if bar_is_visible || done >= total {
            return;
        }
        if (done == 1 && self.logs_first_step) || self.last_logged.elapsed() >= Self::LOG_INTERVAL {
            let left = HumanDuration(self.bar.elapsed().mul_f64((total - done) as f64 / done as f64));
            say(format_args!("{} {done}/{total} {}, {left} left", self.task, self.unit));
            self.last_logged = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
