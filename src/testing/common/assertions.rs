//! Comparisons that say what they found when they fail.

use glam::DVec3;
use serde_json::Value;

use super::vector;

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
pub fn assert_close(actual: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(
        actual.distance(expected) <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// For a position or a direction in a probed state.
#[track_caller]
pub fn assert_at(json: &Value, expected: [f64; 3]) {
    assert!(
        vector(json).abs_diff_eq(expected.into(), 1e-5),
        "{json} is not {expected:?}"
    );
}

#[track_caller]
pub fn assert_contains(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}
