//! Picks values out of the states that `rushes probe` gives.

use glam::DVec3;
use serde_json::Value;

use super::Studio;

impl Studio {
    #[track_caller]
    pub fn probe(&self, time: f64, overrides: &[&str]) -> Value {
        self.states([time], &[], overrides).remove(0)
    }

    /// Where each of some nodes is, at each time.
    #[track_caller]
    pub fn trace<const N: usize>(
        &self,
        names: [&str; N],
        times: impl IntoIterator<Item = f64>,
        overrides: &[&str],
    ) -> Vec<[DVec3; N]> {
        let states = self.states(times, &names, overrides);
        states
            .iter()
            .map(|state| names.map(|name| position(state, name)))
            .collect()
    }

    /// Where one node is at one time.
    #[track_caller]
    pub fn locate(&self, name: &str, time: f64, overrides: &[&str]) -> DVec3 {
        self.trace([name], [time], overrides)[0][0]
    }

    /// What a simulation reports at each time.
    #[track_caller]
    pub fn reports(&self, name: &str, times: impl IntoIterator<Item = f64>, overrides: &[&str]) -> Vec<Value> {
        let states = self.states(times, &[], overrides);
        states.into_iter().map(|mut state| state["sims"][name].take()).collect()
    }

    #[track_caller]
    pub fn report(&self, name: &str, time: f64, overrides: &[&str]) -> Value {
        self.reports(name, [time], overrides).remove(0)
    }
}

/// From 0 to `end`, `rate` times a second.
pub fn times(end: f64, rate: f64) -> impl Iterator<Item = f64> {
    (0..=(end * rate) as u32).map(move |step| f64::from(step) / rate)
}

#[track_caller]
pub fn position(state: &Value, node: &str) -> DVec3 {
    vector(&state["nodes"][node]["position"])
}

#[track_caller]
pub fn vector(json: &Value) -> DVec3 {
    serde_json::from_value(json.clone()).unwrap()
}

#[track_caller]
pub fn number(json: &Value) -> f64 {
    json.as_f64().unwrap()
}
