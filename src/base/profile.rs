//! Where the time goes, for `--profile`. A stage's time leaves out the stages within it.

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// The thread that feeds the adapter, and those that it waits for.
    Feeding,
    Adapter,
    /// Beside the next frames.
    Writing,
}

type Totals = BTreeMap<(Side, &'static str), Duration>;

static TOTALS: OnceLock<Mutex<Totals>> = OnceLock::new();

thread_local! {
    static WITHIN: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub fn start() {
    TOTALS.get_or_init(Mutex::default);
}

pub fn is_on() -> bool {
    TOTALS.get().is_some()
}

pub fn stage<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    on(Side::Feeding, name, work)
}

pub fn on<T>(side: Side, name: &'static str, work: impl FnOnce() -> T) -> T {
    let Some(totals) = TOTALS.get() else { return work() };
    let (started, earlier) = (Instant::now(), WITHIN.take());
    let result = work();
    let taken = started.elapsed();
    let own = taken.saturating_sub(WITHIN.replace(earlier + taken));
    *totals
        .lock()
        .expect("adding cannot panic")
        .entry((side, name))
        .or_default() += own;
    result
}

/// Hands over what has been counted, and starts again.
pub fn take() -> Totals {
    TOTALS
        .get()
        .map(|totals| std::mem::take(&mut *totals.lock().expect("adding cannot panic")))
        .unwrap_or_default()
}

/// Milliseconds in the first frame, which fills the caches, and in the mean of the `later` ones.
pub fn table(first: &Totals, (rest, later): (&Totals, usize)) -> String {
    let mut lines = vec![format!("{:<26}{:>10}{:>10}", "ms a frame", "first", "later")];
    for (side, heading) in [
        (Side::Feeding, "CPU, feeding"),
        (Side::Adapter, "adapter"),
        (Side::Writing, "CPU, writing"),
    ] {
        let row = |label: &str, name: Option<&str>| {
            let [first, rest] = [first, rest].map(|totals| {
                let chosen = totals
                    .iter()
                    .filter(|(key, _)| key.0 == side && name.is_none_or(|name| name == key.1));
                chosen.map(|(_, time)| *time).sum::<Duration>().as_secs_f64() * 1000.0
            });
            let rest = if later > 0 {
                format!("{:.1}", rest / later as f64)
            } else {
                String::new()
            };
            format!("{label:<26}{first:>10.1}{rest:>10}")
        };
        let names = first
            .keys()
            .chain(rest.keys())
            .filter(|key| key.0 == side)
            .map(|key| key.1);
        lines.push(row(heading, None));
        let names: std::collections::BTreeSet<&str> = names.collect();
        lines.extend(names.into_iter().map(|name| row(&format!("  {name}"), Some(name))));
    }
    lines.join("\n")
}
