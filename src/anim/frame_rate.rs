//! Frame rates as exact fractions, so that counts and times never drift.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FrameRate {
    pub frames: u32,
    pub seconds: u32,
}

impl FrameRate {
    /// `None` unless the fraction is positive and its lowest terms fit the 31 bits that video containers give them.
    pub fn from_fraction(frames: u128, seconds: u128) -> Option<Self> {
        let (mut divisor, mut rest) = (frames, seconds);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let reduced = |term: u128| i32::try_from(term.checked_div(divisor)?).ok().filter(|&term| term > 0);
        Some(Self {
            frames: reduced(frames)? as u32,
            seconds: reduced(seconds)? as u32,
        })
    }

    pub fn from_decimal(rate: f64) -> Option<Self> {
        let ntsc = [(23.976, 24_000), (29.97, 30_000), (59.94, 60_000)]
            .into_iter()
            .find(|(name, _)| *name == rate);
        let (frames, seconds) = ntsc.map(|(_, frames)| (frames, 1001)).or_else(|| as_typed(rate))?;
        Self::from_fraction(frames, seconds)
    }

    pub fn per_second(self) -> f64 {
        f64::from(self.frames) / f64::from(self.seconds)
    }

    pub fn time_of(self, frame: u32) -> f64 {
        f64::from(frame) * f64::from(self.seconds) / f64::from(self.frames)
    }

    /// ceil(duration × rate), with `duration` taken as the decimal that was typed.
    pub fn frames_in(self, duration: f64) -> u128 {
        let exact = |(digits, scale): (u128, u128)| {
            (digits * u128::from(self.frames)).div_ceil(scale * u128::from(self.seconds))
        };
        as_typed(duration).map_or(0, exact)
    }
}

impl fmt::Display for FrameRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            1 => write!(f, "{}", self.frames),
            _ => write!(f, "{}/{}", self.frames, self.seconds),
        }
    }
}

/// The shortest decimal that reads as `number`, as digits over a power of ten.
fn as_typed(number: f64) -> Option<(u128, u128)> {
    let text = number.to_string();
    let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
    if text.len() > 28 {
        return None;
    }
    Some((
        format!("{whole}{decimals}").parse().ok()?,
        10u128.pow(decimals.len() as u32),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_counts_are_exact() {
        for (rate, duration, frames) in [
            (30.0, 1.0, 30),
            (30.0, 8.3, 249),
            (25.0, 0.28, 7),
            (24.0, 0.01, 1),
            (23.976, 1.001, 24),
            (23.976, 3600.0, 86_314),
            (29.97, 10.01, 300),
            (29.97, 600.0, 17_983),
            (59.94, 1001.0, 60_000),
            (12.5, 2.0, 25),
        ] {
            assert_eq!(
                FrameRate::from_decimal(rate).unwrap().frames_in(duration),
                frames,
                "{duration} s at {rate}"
            );
        }
    }
}
