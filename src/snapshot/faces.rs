//! The flat pictures that a panorama or a stereo pair is made from.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_3, PI, TAU};

use glam::{DQuat, DVec2, DVec3, UVec2};
use serde::Serialize;

use super::{Projection, Viewpoint, panoramic::Panoramic};
use crate::anim::keys::smoothstep;

/// Radians. Neighbours fade into each other over so much, which hides how their shadows, noise and detail differ.
const OVERLAP: f64 = 0.12;

/// A 360° pair's eyes turn with the direction of view, in so many steps (omnidirectional stereo).
const STEREO_COLUMNS: u32 = 12;

/// The part of a face that the picture needs is found from a grid of so many steps a side.
const SURVEY_STEPS: u32 = 256;

/// Pixels around that part, for filtering.
const MARGIN: f64 = 2.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Face {
    /// 1 for the right one of two.
    pub eye: usize,
    pub size: UVec2,
    /// Metres, in the camera's view space.
    offset: DVec3,
    lens: FaceLens,
}

#[derive(Clone, Copy, Debug, Serialize)]
enum FaceLens {
    /// The camera's, shifted so that both eyes agree at this depth.
    Converging(f64),
    /// Part of a panorama, as seen from the origin of the camera's view space.
    Turned(Viewpoint),
}

/// One of a camera's eyes, so many metres to its right.
#[derive(Clone, Copy)]
pub struct Eye {
    pub index: usize,
    pub size: UVec2,
    pub offset: f64,
}

impl Face {
    pub fn flat(eye: Eye, convergence: f64) -> Self {
        Self {
            eye: eye.index,
            size: eye.size,
            offset: DVec3::X * eye.offset,
            lens: FaceLens::Converging(convergence),
        }
    }

    /// Those of a cube, each cut down to what the picture shows of it.
    pub fn around(eye: Eye, panoramic: Panoramic) -> Vec<Self> {
        let eyes_turn = panoramic == Panoramic::Equirectangular && eye.offset != 0.0;
        let rotations = if eyes_turn {
            column_rotations()
        } else {
            cube_rotations()
        };
        let size = eye.size.as_dvec2();
        let aspect = size.x / size.y;
        let pixel = panoramic.height_angle(aspect) / size.y;
        let face = |(rotation, [low, high]): (DQuat, [DVec2; 2])| {
            let size = ((high - low) / pixel + 2.0 * MARGIN).ceil();
            let height = size.y * pixel;
            let mut viewpoint = Viewpoint {
                rotation,
                shift: (low + high) / 2.0 / height,
                ..Viewpoint::default()
            };
            viewpoint.lens.projection = Projection::Perspective {
                fov: 2.0 * libm::atan(height / 2.0).to_degrees(),
            };
            let right = if eyes_turn { rotation * DVec3::X } else { DVec3::X };
            Self {
                eye: eye.index,
                size: size.as_uvec2(),
                offset: right * eye.offset,
                lens: FaceLens::Turned(viewpoint),
            }
        };
        let spans = tangent_spans(&rotations, panoramic, aspect);
        rotations
            .into_iter()
            .zip(spans)
            .filter(|(_, [low, high])| low.x <= high.x)
            .map(face)
            .collect()
    }

    pub fn viewpoint(&self, camera: Viewpoint) -> Viewpoint {
        let mut viewpoint = Viewpoint {
            position: camera.position + camera.rotation * self.offset,
            ..camera
        };
        match self.lens {
            FaceLens::Converging(depth) => viewpoint.shift.x -= self.offset.x / camera.height_at(depth),
            FaceLens::Turned(turned) => {
                viewpoint.rotation *= turned.rotation;
                viewpoint.lens.projection = turned.lens.projection;
                viewpoint.shift = turned.shift;
            }
        }
        viewpoint
    }

    /// `None` unless it is part of a panorama.
    pub fn in_panorama(&self) -> Option<&Viewpoint> {
        match &self.lens {
            FaceLens::Turned(viewpoint) => Some(viewpoint),
            FaceLens::Converging(_) => None,
        }
    }
}

/// A face's part in a direction, from the cosines of that with its axis and with the nearest face's.
pub fn blend_weight(cosine: f64, nearest_cosine: f64) -> f64 {
    if nearest_cosine - cosine > OVERLAP {
        return 0.0;
    }
    let excess = libm::acos(cosine.min(1.0)) - libm::acos(nearest_cosine.min(1.0));
    smoothstep(1.0 - excess / OVERLAP)
}

fn cube_rotations() -> Vec<DQuat> {
    let sides = [0.0, FRAC_PI_2, PI, -FRAC_PI_2].map(DQuat::from_rotation_y);
    sides
        .into_iter()
        .chain([FRAC_PI_2, -FRAC_PI_2].map(DQuat::from_rotation_x))
        .collect()
}

/// Three faces make each column, from pole to pole.
fn column_rotations() -> Vec<DQuat> {
    let column = |index: u32| {
        let heading = DQuat::from_rotation_y(TAU * f64::from(index) / f64::from(STEREO_COLUMNS));
        [-FRAC_PI_3, 0.0, FRAC_PI_3].map(|pitch| heading * DQuat::from_rotation_x(pitch))
    };
    (0..STEREO_COLUMNS).flat_map(column).collect()
}

/// For each face, the least and the greatest tangents of the directions in which it has a part.
fn tangent_spans(rotations: &[DQuat], panoramic: Panoramic, aspect: f64) -> Vec<[DVec2; 2]> {
    let axes: Vec<DVec3> = rotations.iter().map(|rotation| *rotation * DVec3::NEG_Z).collect();
    let step = TAU / f64::from(SURVEY_STEPS);
    let mut spans = vec![[DVec2::INFINITY, DVec2::NEG_INFINITY]; axes.len()];
    for index in 0..(SURVEY_STEPS + 1).pow(2) {
        let node = UVec2::new(index % (SURVEY_STEPS + 1), index / (SURVEY_STEPS + 1));
        let direction = panoramic.direction(node.as_dvec2() / f64::from(SURVEY_STEPS), aspect);
        let nearest = axes.iter().map(|axis| axis.dot(direction)).fold(-1.0, f64::max);
        let least_cosine = libm::cos(libm::acos(nearest.min(1.0)) + OVERLAP + step);
        for face in (0..axes.len()).filter(|&face| axes[face].dot(direction) > least_cosine) {
            let local = rotations[face].inverse() * direction;
            let tangents = local.truncate() / -local.z;
            let [low, high] = spans[face];
            spans[face] = [low.min(tangents - step / 2.0), high.max(tangents + step / 2.0)];
        }
    }
    spans
}
