//! Frame rates as exact fractions, so that counts and times never drift.

use std::fmt;

/// The usual name of each NTSC rate, and its frames in 1001 seconds.
const NTSC_RATES: [(f64, u128); 3] = [(23.976, 24_000), (29.97, 30_000), (59.94, 60_000)];

/// A decimal this long, times a term of 32 bits, still fits 128 bits.
const MAX_DECIMAL_LENGTH: usize = 28;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FrameRate {
    pub frames: u32,
    pub seconds: u32,
}

impl FrameRate {
    /// `None` unless the fraction is positive and its lowest terms fit the 31 bits that video containers give them.
    pub fn from_fraction(frames: u128, seconds: u128) -> Option<Self> {
        let divisor = gcd(frames, seconds);
        let reduced = |term: u128| i32::try_from(term.checked_div(divisor)?).ok().filter(|&term| term > 0);
        Some(Self {
            frames: reduced(frames)? as u32,
            seconds: reduced(seconds)? as u32,
        })
    }

    pub fn from_decimal(rate: f64) -> Option<Self> {
        for (name, frames) in NTSC_RATES {
            if name == rate {
                return Self::from_fraction(frames, 1001);
            }
        }
        let rate = Decimal::of(rate)?;
        Self::from_fraction(rate.numerator, rate.denominator)
    }

    pub fn per_second(self) -> f64 {
        f64::from(self.frames) / f64::from(self.seconds)
    }

    pub fn time_of(self, frame: u32) -> f64 {
        f64::from(frame) * f64::from(self.seconds) / f64::from(self.frames)
    }

    /// ceil(duration × rate), with `duration` taken as the decimal that was typed.
    pub fn frames_in(self, duration: f64) -> u128 {
        let Some(duration) = Decimal::of(duration) else {
            return 0;
        };
        (duration.numerator * u128::from(self.frames)).div_ceil(duration.denominator * u128::from(self.seconds))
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

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

struct Decimal {
    numerator: u128,
    /// A power of ten.
    denominator: u128,
}

impl Decimal {
    /// The shortest decimal that reads as `number`. `None` if it is negative or very long.
    fn of(number: f64) -> Option<Self> {
        let text = number.to_string();
        if text.len() > MAX_DECIMAL_LENGTH {
            return None;
        }
        let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
        Some(Self {
            numerator: format!("{whole}{decimals}").parse().ok()?,
            denominator: 10u128.pow(decimals.len() as u32),
        })
    }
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
