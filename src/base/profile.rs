//! Where the time goes, for `--profile`. A stage's time leaves out the stages within it.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

/// Which part of the machine a stage keeps busy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// The thread that feeds the adapter, and those that it waits for.
    Feeding,
    /// The same thread, while it is blocked on the adapter.
    Waiting,
    Adapter,
    /// The threads that develop and write frames while the next ones render.
    Writing,
}

impl Side {
    fn heading(self) -> &'static str {
        match self {
            Self::Feeding => "CPU, feeding",
            Self::Waiting => "CPU, waiting",
            Self::Adapter => "adapter",
            Self::Writing => "CPU, writing",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stage {
    side: Side,
    name: &'static str,
}

/// The time spent in each stage, and how much there was of whatever is counted.
#[derive(Default)]
pub struct Timings {
    stages: BTreeMap<Stage, Duration>,
    counts: BTreeMap<&'static str, usize>,
}

impl Timings {
    fn milliseconds(&self, include: impl Fn(&Stage) -> bool) -> f64 {
        let included = self.stages.iter().filter(|(stage, _)| include(stage));
        let total: Duration = included.map(|(_, time)| time).sum();
        total.as_secs_f64() * 1000.0
    }
}

/// Unset unless profiling is on.
static TIMINGS: OnceLock<Mutex<Timings>> = OnceLock::new();

thread_local! {
    /// The time that this thread's innermost running stage has spent in stages nested within it.
    static NESTED_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub fn start() {
    TIMINGS.get_or_init(Mutex::default);
}

pub fn is_on() -> bool {
    TIMINGS.get().is_some()
}

/// Times `work` as a stage of the thread that feeds the adapter.
pub fn stage<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    on(Side::Feeding, name, work)
}

/// Times `work` as a stage of `side`.
pub fn on<T>(side: Side, name: &'static str, work: impl FnOnce() -> T) -> T {
    if !is_on() {
        return work();
    }
    let started = Instant::now();
    let earlier_siblings = NESTED_TIME.take();
    let result = work();
    let elapsed = started.elapsed();
    let children = NESTED_TIME.replace(earlier_siblings + elapsed);
    add(side, name, elapsed.saturating_sub(children));
    result
}

/// For a time that was measured elsewhere.
pub fn add(side: Side, name: &'static str, time: Duration) {
    if let Some(timings) = TIMINGS.get() {
        let mut timings = timings.lock().expect("adding cannot panic");
        *timings.stages.entry(Stage { side, name }).or_default() += time;
    }
}

pub fn count(name: &'static str, amount: usize) {
    if let Some(timings) = TIMINGS.get() {
        let mut timings = timings.lock().expect("adding cannot panic");
        *timings.counts.entry(name).or_default() += amount;
    }
}

/// Hands over what has been counted, and starts again from zero.
pub fn take() -> Timings {
    match TIMINGS.get() {
        Some(timings) => std::mem::take(&mut *timings.lock().expect("adding cannot panic")),
        None => Timings::default(),
    }
}

/// Each stage's milliseconds and each count in the first frame, which fills the caches, and their means over the rest.
pub fn table(first: &Timings, later: &Timings, later_frames: usize) -> String {
    let row = |label: &str, include: &dyn Fn(&Stage) -> bool| {
        let first_time = first.milliseconds(include);
        let later_mean = if later_frames > 0 {
            format!("{:.1}", later.milliseconds(include) / later_frames as f64)
        } else {
            String::new()
        };
        format!("{label:<26}{first_time:>12.1}{later_mean:>12}")
    };
    let stages: BTreeSet<&Stage> = first.stages.keys().chain(later.stages.keys()).collect();

    let mut lines = vec![format!("{:<26}{:>12}{:>12}", "ms a frame", "first", "later")];
    for side in [Side::Feeding, Side::Waiting, Side::Adapter, Side::Writing] {
        lines.push(row(side.heading(), &|stage| stage.side == side));
        for &stage in stages.iter().filter(|stage| stage.side == side) {
            lines.push(row(&format!("  {}", stage.name), &|other| other == stage));
        }
    }
    lines.push(format!("{:<26}{:>12}{:>12}", "counts a frame", "first", "later"));
    let names: BTreeSet<&str> = first.counts.keys().chain(later.counts.keys()).copied().collect();
    for name in names {
        let amount = |timings: &Timings| timings.counts.get(name).copied().unwrap_or(0);
        let later_mean = amount(later).checked_div(later_frames);
        let later_mean = later_mean.map(|mean| mean.to_string()).unwrap_or_default();
        lines.push(format!("  {name:<24}{:>12}{later_mean:>12}", amount(first)));
    }
    lines.join("\n")
}
