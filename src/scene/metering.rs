//! Which frames automatic exposure measures, and how much each counts.
//!
//! They are fixed frames of the shot, and a B-spline runs through their readings. So exposure is smooth, and does not
//! depend on which frames were rendered before.

use std::sync::{Arc, OnceLock};

use glam::UVec2;

use super::viewing::{CameraChoice, FilmView};
use crate::{
    base::{digest::Digest, recent::Recent},
    snapshot::{DebugViews, RenderSettings},
};

/// A spline's four spans make up the adaptation time.
const SPANS: f64 = 4.0;
const LONGER_SIDE: f64 = 64.0;
const KEPT_READINGS: usize = 64;

/// What has been found of the latest measured frames, by shot and frame.
pub struct Meter {
    pub digests: Recent<MeterKey, Digest>,
    /// Each is empty until it has been measured.
    pub stops: Recent<MeterKey, Arc<OnceLock<f64>>>,
}

pub type MeterKey = [usize; 2];

impl Default for Meter {
    fn default() -> Self {
        Self {
            digests: Recent::new(KEPT_READINGS),
            stops: Recent::new(KEPT_READINGS),
        }
    }
}

/// A small draft to measure.
pub struct Metered<'a> {
    pub view: FilmView<'a>,
    pub frame: u32,
    pub weight: f64,
}

impl Metered<'_> {
    pub fn key(&self) -> MeterKey {
        [self.view.shot_index(self.frame), self.frame as usize]
    }
}

impl<'a> FilmView<'a> {
    /// The weights sum to `auto_exposure`. Any other camera takes the shot's readings.
    pub fn metered(&self, frame: u32) -> Vec<Metered<'a>> {
        let film = self.film;
        let strength = film.render.auto_exposure.at(self.now(frame));
        let shot = self.shot(frame);
        if strength == 0.0 || shot.camera().is_none() {
            return Vec::new();
        }
        let full_size = self.full_size.as_dvec2();
        let mut view = *self;
        view.camera = CameraChoice::Shot;
        view.shot = Some(self.shot_index(frame));
        view.full_size = (full_size * LONGER_SIDE / full_size.max_element())
            .round()
            .as_uvec2()
            .max(UVec2::ONE);
        view.settings = RenderSettings {
            size: view.full_size,
            samples: 1,
            transparent: false,
            debug: DebugViews::default(),
            ..film.settings
        };

        let first = i64::from(film.first_frame_from(shot.start));
        let last = (i64::from(film.first_frame_from(shot.gone_at())) - 1).max(first);
        let spacing = (film.render.adaptation * film.rate.per_second() / SPANS)
            .round()
            .max(1.0);
        let place = (f64::from(frame) - first as f64) / spacing;
        let knot = |(weight, step): (f64, i64)| Metered {
            view,
            frame: (first + (place.floor() as i64 + step) * spacing as i64).clamp(first, last) as u32,
            weight: weight * strength,
        };
        b_spline_weights(place - place.floor())
            .into_iter()
            .zip(-1..)
            .filter(|(weight, _)| *weight > 0.0)
            .map(knot)
            .collect()
    }
}

/// Of the four knots around a place that is the share `t` of the way from the second to the third.
fn b_spline_weights(t: f64) -> [f64; 4] {
    let outer = |t: f64| t * t * t / 6.0;
    let inner = |t: f64| (3.0 * t * t * t - 6.0 * t * t + 4.0) / 6.0;
    [outer(1.0 - t), inner(t), inner(1.0 - t), outer(t)]
}
