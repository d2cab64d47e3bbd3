//! Dates, as seconds after 1970 in UTC.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

/// From ISO 8601, such as `2021-04-19T07:34:00Z`. One with no offset is in UTC.
pub fn parse(text: &str) -> Option<f64> {
    let text = text.trim();
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let timestamp = text.parse::<Timestamp>().ok().or_else(in_utc)?;
    Some(timestamp.as_duration().as_secs_f64())
}

/// In UTC, by a format of strftime's.
pub fn format(seconds: f64, format: &str) -> Result<String, jiff::Error> {
    let timestamp = Timestamp::from_millisecond((seconds * 1000.0).round() as i64)?;
    jiff::fmt::strtime::format(format, timestamp)
}
