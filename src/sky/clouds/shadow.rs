//! The clouds' shadows: what they let through of the sun, on a plane that faces it.

use glam::{DVec2, DVec3, UVec2, Vec2};

use super::Marcher;
use crate::base::picture::Grid;

const SIDE: u32 = 256;

/// Metres, and times the camera's height. Half of the map lies within the greater of these of its middle.
const MIN_SCALE: f64 = 3000.0;
const SCALE_PER_HEIGHT: f64 = 0.7;

/// Under a low sun the ground is foreshortened on that plane, and the map with it, but by no more than this.
const MIN_FORESHORTENING: f64 = 0.1;

pub struct ShadowMap {
    /// A place `p` along these, from `centre`, lies at `p / (1 + |p|)` on a map that runs from -1 to 1.
    pub axes: [DVec3; 2],
    /// In the world.
    pub centre: DVec3,
    pub transmittance: Grid<f32>,
}

impl ShadowMap {
    pub fn new(marcher: &Marcher, eye: DVec3) -> Self {
        let clouds = &marcher.field.clouds;
        let shell = &marcher.field.shell;
        let local = shell.local(eye);
        let up = local.normalize();
        let height = (local.length() - shell.radius - clouds.base).max(0.0);
        let centre = eye - up * height;
        let toward_sun = clouds.toward_sun;
        let scale = MIN_SCALE.max(SCALE_PER_HEIGHT * height.min(shell.radius));
        let across = toward_sun.cross(up).normalize_or(up.any_orthonormal_vector());
        let foreshortening = toward_sun.dot(up).max(MIN_FORESHORTENING).max(scale / shell.radius);
        let sides = [across * scale, toward_sun.cross(across) * scale * foreshortening];

        let transmittance = Grid::from_fn(UVec2::splat(SIDE), |x, y| {
            let on_map = (UVec2::new(x, y).as_dvec2() + 0.5) / f64::from(SIDE) * 2.0 - 1.0;
            let room = DVec2::ONE - on_map.abs();
            let place = on_map / room;
            let footprint = scale / f64::from(SIDE) / room.min_element().powi(2);
            let origin = centre + sides[0] * place.x + sides[1] * place.y + toward_sun * 3.0 * shell.radius;
            (-marcher.optical_depth(&shell.ray(origin, -toward_sun), footprint)).exp()
        });
        Self {
            axes: sides.map(|side| side / side.length_squared()),
            centre,
            transmittance,
        }
    }

    /// Beneath the clouds, at a point of the world.
    pub fn at(&self, point: DVec3) -> f32 {
        let place = Vec2::from(self.axes.map(|axis| axis.dot(point - self.centre) as f32));
        let on_map = place / (1.0 + place.abs());
        self.transmittance.bilinear((on_map + 1.0) / 2.0 * SIDE as f32)
    }
}
