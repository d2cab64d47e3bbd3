//! The light that reaches a point straight from the sky, the suns and the lamps.

use std::f32::consts::PI;

use glam::{DVec3, Quat, UVec2, Vec2, Vec3};

use super::{
    bvh::Ray,
    sphere::{BINS, Cells, Surround, bin_toward},
};
use crate::{
    base::{color::luminance, picture::Grid},
    snapshot::{
        ConeRamp, Lamp, Sky, Snapshot, Sun, Tint,
        panorama::{Panorama, direction_of, solid_angle},
    },
};

/// The sky is averaged over this many pixels before it is averaged over cells.
const SKY_PIXELS: UVec2 = UVec2::new(256, 128);

pub fn small_sky(panorama: &Panorama) -> Grid<Vec3> {
    panorama
        .radiance
        .shrunk(SKY_PIXELS, |rgb| rgb.extend(0.0), glam::Vec4::truncate)
}

pub struct PlacedLamp {
    pub lamp: Lamp,
    pub position: Vec3,
    forward: Vec3,
    cone_ramp: ConeRamp,
    /// Within this many metres lies its own bulb, which casts no shadow.
    pub clearance: f32,
    /// How many sparks it sends into each steradian of its cone.
    pub spark_density: f32,
}

impl PlacedLamp {
    /// Lux on a surface, the direction toward the lamp, and the distance.
    pub fn at(&self, point: Vec3, normal: Vec3) -> (Vec3, Vec3, f32) {
        let offset = self.position - point;
        let distance = offset.length().max(1e-9);
        let toward = offset / distance;
        // As `lamp_falloff` in lamp.wgsl.
        let cone = (self.cone_ramp.offset - toward.dot(self.forward) * self.cone_ramp.scale).clamp(0.0, 1.0);
        let window = (1.0 - (distance / self.lamp.range).powi(4)).max(0.0);
        let share = cone * cone * window / distance.max(self.lamp.radius as f32).powi(2) * normal.dot(toward).max(0.0);
        (self.lamp.intensity * share, toward, distance)
    }

    /// Sparks a square metre, on a surface that it lights.
    pub fn sparks_at(&self, normal: Vec3, toward: Vec3, distance: f32) -> f32 {
        self.spark_density * normal.dot(toward) / (distance * distance)
    }
}

pub struct Lights {
    /// The sky's mean radiance in each of the fine cells.
    pub sky: Vec<Vec3>,
    pub open_sky: Surround,
    pub suns: Vec<Sun>,
    pub lamps: Vec<PlacedLamp>,
    tints: Vec<Tint>,
}

/// The radiance of a white surface in direct light.
#[derive(Default)]
pub struct Direct {
    pub from_suns: Vec3,
    pub from_lamps: Vec3,
    /// Sparks a square metre, from the lamp that stood for them all.
    pub sparks: f32,
}

impl Lights {
    pub fn new(snapshot: &Snapshot, small_sky: Option<&Grid<Vec3>>, cells: &Cells, origin: DVec3) -> Self {
        let sky = sky_by_cell(&snapshot.sky, small_sky, cells);
        let mut fluxes = [Vec3::ZERO; BINS];
        for (cell, (radiance, solid_angle)) in sky.iter().zip(&cells.solid_angles).enumerate() {
            fluxes[bin_toward(cells.direction(cell, Vec2::splat(0.5)))] += *radiance * *solid_angle;
        }
        let place = |lamp: &Lamp| PlacedLamp {
            lamp: *lamp,
            position: (lamp.position - origin).as_vec3(),
            forward: (lamp.rotation * DVec3::NEG_Z).as_vec3(),
            cone_ramp: lamp.cone_ramp(),
            clearance: snapshot.bulb_radius(lamp) as f32,
            spark_density: 0.0,
        };
        Self {
            sky,
            open_sky: Surround::new(fluxes),
            suns: snapshot.suns.clone(),
            lamps: snapshot.lamps.iter().map(place).collect(),
            tints: snapshot.tints(origin).collect(),
        }
    }

    /// The share of light that coloured panes let along a ray.
    pub fn through_glass(&self, ray: &Ray, reach: f32) -> Vec3 {
        self.tints
            .iter()
            .filter(|tint| tint.is_crossed(ray.origin, ray.direction, reach))
            .map(|tint| tint.color)
            .product()
    }

    /// One lamp, drawn by `chance` in proportion to its light, stands for them all. `sunlit` dims the first sun.
    pub fn direct(
        &self,
        (point, normal): (Vec3, Vec3),
        chance: f32,
        sunlit: f32,
        blocks: impl Fn(&Ray, f32) -> bool,
    ) -> Direct {
        let seen = |direction: Vec3, reach: f32| {
            let ray = Ray {
                origin: point,
                direction,
            };
            if blocks(&ray, reach) {
                Vec3::ZERO
            } else {
                self.through_glass(&ray, reach) / PI
            }
        };
        let mut direct = Direct::default();
        for (index, sun) in self.suns.iter().enumerate() {
            let share = normal.dot(sun.direction.as_vec3()) * if index == 0 { sunlit } else { 1.0 };
            if share > 0.0 {
                direct.from_suns += sun.illuminance * share * seen(sun.direction.as_vec3(), f32::MAX);
            }
        }
        // One pass, which uses the chance again at each lamp (Chao, 1982).
        let (mut total, mut chance, mut chosen) = (0.0, chance, None);
        for lamp in &self.lamps {
            let lit = lamp.at(point, normal);
            let weight = luminance(lit.0);
            if weight > 0.0 {
                total += weight;
                let share = weight / total;
                (chance, chosen) = match chance < share {
                    true => (chance / share, Some((lamp, lit))),
                    false => ((chance - share) / (1.0 - share), chosen),
                };
            }
        }
        if let Some((lamp, (lux, toward, distance))) = chosen {
            direct.from_lamps = lux * (total / luminance(lux)) * seen(toward, distance - lamp.clearance);
            direct.sparks = lamp.sparks_at(normal, toward, distance);
        }
        direct
    }
}

fn sky_by_cell(sky: &Sky, pixels: Option<&Grid<Vec3>>, cells: &Cells) -> Vec<Vec3> {
    let Some(pixels) = pixels else {
        return vec![sky.light.tint; cells.count()];
    };
    let (mut sums, turn) = (
        vec![(Vec3::ZERO, 0.0); cells.count()],
        Quat::from_rotation_y(-sky.rotation),
    );
    for y in 0..pixels.size.y {
        let weight = solid_angle(pixels.size, y);
        for x in 0..pixels.size.x {
            let sum = &mut sums[cells.toward(turn * direction_of(pixels.size, x, y))];
            *sum = (sum.0 + pixels.at(x, y) * weight, sum.1 + weight);
        }
    }
    sums.into_iter()
        .map(|(sum, weight)| sum / weight * sky.light.tint)
        .collect()
}
