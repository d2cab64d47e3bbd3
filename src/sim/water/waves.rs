//! Wind waves: a sum of Gerstner's (1802) trochoids, on a mesh that is finest around the camera.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::anim::noise::random;

const COUNT: i64 = 28;

/// In a fully grown sea, the strongest waves are about so many times as long as the significant height.
const PEAK_LENGTH_PER_HEIGHT: f64 = 26.0;

/// Of the longest wave over those, and of each wave over the one before.
const LONGEST: f64 = 1.6;
const LENGTH_RATIO: f64 = 0.87;

/// Radians either way from the wind, for the shortest waves. The longest keep to a third of that.
const SPREAD: f64 = 1.3;

/// A wave is drawn if it spans so many of the mesh's cells.
const MIN_CELLS: f64 = 2.5;

/// Crests foam as the surface is squeezed from the first of these shares of its area to the second.
const BREAKING: [f64; 2] = [0.86, 0.62];

const GRAVITY: f64 = 9.81;

pub struct Waves(Vec<Wave>);

struct Wave {
    direction: DVec2,
    length: f64,
    amplitude: f64,
    /// At the world's origin, now.
    phase: f64,
}

pub struct Displaced {
    pub offset: DVec3,
    pub normal: DVec3,
    /// From 0 to 1.
    pub breaking: f64,
}

impl Waves {
    /// `height` is the significant height, which is four deviations of the surface's. The lengths are those of a sea
    /// of the `peak` height, so that keys on the height do not make the waves race.
    pub fn new(height: f64, peak: f64, wind: DVec2, time: f64) -> Self {
        let peak_length = PEAK_LENGTH_PER_HEIGHT * peak;
        let wave = |index: i64| {
            let length = peak_length * LONGEST * LENGTH_RATIO.powi(index as i32);
            let relative = length / peak_length;
            let turn = random(1, index) * SPREAD * (1.0 - relative * 0.6).max(0.33);
            Wave {
                direction: DVec2::from_angle(turn).rotate(wind.normalize_or(DVec2::X)),
                length,
                // Pierson and Moskowitz's (1964) spectrum, over bands that are even in proportion.
                amplitude: relative * libm::exp(-0.625 * relative * relative),
                phase: TAU * random(2, index) - (GRAVITY * TAU / length).sqrt() * time,
            }
        };
        let mut waves: Vec<Wave> = (0..COUNT).map(wave).collect();
        let variance: f64 = waves.iter().map(|wave| wave.amplitude.powi(2) / 2.0).sum();
        for wave in &mut waves {
            wave.amplitude *= height / 4.0 / variance.sqrt();
        }
        Self(waves)
    }

    /// Of the water that rests at the world's x and z, where the mesh's cells are so many metres wide.
    pub fn at(&self, point: DVec2, cell: f64) -> Displaced {
        let mut offset = DVec3::ZERO;
        let mut slope = DVec2::ZERO;
        let mut area = 1.0;
        for wave in self.0.iter().take_while(|wave| wave.length > MIN_CELLS * cell) {
            let amplitude = wave.amplitude * (wave.length / (MIN_CELLS * cell) - 1.0).min(1.0);
            let wave_number = TAU / wave.length;
            let DVec2 { x: cosine, y: sine } = DVec2::from_angle(wave_number * wave.direction.dot(point) + wave.phase);
            offset += (-wave.direction * sine).extend(cosine).xzy() * amplitude;
            slope -= wave.direction * wave_number * amplitude * sine;
            area -= wave_number * amplitude * cosine;
        }
        Displaced {
            offset,
            normal: DVec3::new(-slope.x, area.max(0.3), -slope.y).normalize(),
            breaking: ((area - BREAKING[0]) / (BREAKING[1] - BREAKING[0])).clamp(0.0, 1.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_significant_height_is_four_deviations_of_the_surface() {
        let waves = Waves::new(2.0, 2.0, DVec2::X, 3.0);
        let height = |index: i64| {
            waves
                .at(DVec2::new(random(5, index), random(6, index)) * 5000.0, 1e-3)
                .offset
                .y
        };
        let variance = (0..20_000).map(|index| height(index).powi(2)).sum::<f64>() / 20_000.0;
        assert!((4.0 * variance.sqrt() - 2.0).abs() < 0.04);
    }
}
