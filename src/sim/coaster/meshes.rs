//! Rails, ties, supports and cars. Lengths are in gauges.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};

use super::track::Track;
use crate::{
    geometry::mesh::{Mesh, Triangles},
    import::model::NamedMaterial,
    snapshot::material::Material,
};

pub const RAILS: usize = 0;
pub const SPINE: usize = 1;
const SUPPORTS: usize = 2;
const TRAIN: usize = 3;
const SEATS: usize = 4;

pub const CAR_PITCH: f64 = 2.1;
pub const EYE: DVec3 = DVec3::new(0.0, 1.3, 0.1);
const SPINE_BELOW: Vec3 = Vec3::new(0.0, -0.42, 0.0);
/// Each piece is culled and simplified alone. It has so many ties, a gauge apart, and a support at every eighth.
const PIECE: usize = 32;

pub fn materials() -> [NamedMaterial; 5] {
    let mut paint = Material::plain([0.8, 0.5, 0.02], 0.4, 0.0);
    paint.layers.coat = 1.0;
    [
        ("rails", Material::plain([0.7, 0.7, 0.72], 0.3, 1.0)),
        ("spine", Material::plain([0.5, 0.03, 0.02], 0.4, 0.0)),
        ("supports", Material::plain([0.7, 0.7, 0.68], 0.55, 0.0)),
        ("train", paint),
        ("seats", Material::plain([0.025, 0.025, 0.03], 0.55, 0.0)),
    ]
    .map(|(name, material)| NamedMaterial::new(name, material))
}

pub struct Piece {
    pub mesh: Arc<Mesh>,
    pub material: usize,
    /// `track_from_mesh`.
    pub placing: DAffine3,
}

fn pieces<const N: usize>(meshes: [(Triangles, usize); N], placing: DAffine3) -> impl Iterator<Item = Piece> {
    let filled = meshes
        .into_iter()
        .filter(|(triangles, _)| !triangles.indices.is_empty());
    filled.map(move |(triangles, material)| Piece {
        mesh: Mesh::new(triangles).into(),
        material,
        placing,
    })
}

/// An open track has a straight at each end for the train to stand on. `ground` gives the y under a point.
pub fn structure(track: &Track, cars: u32, ground: impl Fn(DVec3) -> Option<f64>) -> Vec<Piece> {
    let (gauge, is_closed) = (track.gauge, track.spline.is_closed);
    let [start, end] = if is_closed {
        [0.0; 2]
    } else {
        [f64::from(cars) * CAR_PITCH, CAR_PITCH]
    }
    .map(|extra| extra * gauge);
    let (start, length) = (-start, start + track.spline.length() + end);
    let ties = (length / gauge).ceil().max(4.0) as usize;
    let frame_at = |tie: f64| track.frame(start + length * tie / ties as f64);
    let way: Vec<DVec3> = (0..=ties).map(|tie| frame_at(tie as f64).translation).collect();

    let piece = |first: usize| {
        let (origin, last) = (way[first], (first + PIECE).min(ties));
        let local = |tie: f64| {
            let frame = frame_at(tie);
            DAffine3 {
                translation: (frame.translation - origin) / gauge,
                ..frame
            }
            .as_affine3a()
        };
        let [mut rails, mut spine, mut supports]: [Triangles; 3] = Default::default();
        let rings = |offset: Vec3| {
            let along = (3 * first..=3 * last)
                .map(|third| third as f64 / 3.0)
                .map(|tie| (local(tie), tie as f32));
            along
                .map(|(frame, tie)| {
                    (
                        frame.transform_point3(offset),
                        frame.x_axis.into(),
                        frame.z_axis.into(),
                        tie,
                    )
                })
                .collect::<Vec<_>>()
        };
        spine.add_tube(&rings(SPINE_BELOW), 0.16, 12);
        for rail in [Vec3::X / 2.0, Vec3::NEG_X / 2.0] {
            rails.add_tube(&rings(rail), 0.06, 10);
        }
        for tie in first..last + usize::from(last == ties && !is_closed) {
            let [left, right, below] =
                [Vec3::X / 2.0, Vec3::NEG_X / 2.0, SPINE_BELOW].map(|at| local(tie as f64).transform_point3(at));
            [(left, right), (left, below), (right, below)]
                .into_iter()
                .for_each(|(from, to)| spine.add_rod(from, to, 0.035, 6));
            let top = origin + below.as_dvec3() * gauge;
            let is_in_the_way = |other: &DVec3| other.y < top.y - gauge && other.xz().distance(top.xz()) < 1.6 * gauge;
            if tie % 8 == 0
                && frame_at(tie as f64).y_axis.y > -0.1
                && !way.iter().any(is_in_the_way)
                && let Some(floor) = ground(top).filter(|floor| *floor < top.y)
            {
                let foot = below.with_y(((floor - origin.y) / gauge) as f32);
                supports.add_rod(foot, below, 0.13 + 0.002 * (below.y - foot.y).min(100.0), 14);
                supports.add_box(
                    (foot - 0.45).into(),
                    (foot + Vec3::new(0.45, 0.18f32.min(below.y - foot.y), 0.45)).into(),
                    0.04,
                );
            }
        }
        for (tie, sign) in [(0, -1.0), (ties, 1.0)]
            .into_iter()
            .filter(|(tie, _)| !is_closed && (first..=last).contains(tie))
        {
            for (offset, radius) in [(SPINE_BELOW, 0.19), (Vec3::X / 2.0, 0.09), (Vec3::NEG_X / 2.0, 0.09)] {
                let [from, to] =
                    [offset, offset + Vec3::Z * 0.15 * sign].map(|at| local(tie as f64).transform_point3(at));
                spine.add_rod(from, to, radius, 12);
            }
        }
        pieces(
            [(rails, RAILS), (spine, SPINE), (supports, SUPPORTS)],
            DAffine3::from_translation(origin) * DAffine3::from_scale(DVec3::splat(gauge)),
        )
    };
    (0..ties).step_by(PIECE).flat_map(piece).collect()
}

pub fn car(gauge: f64) -> Vec<Piece> {
    let [mut shell, mut seats, mut steel]: [Triangles; 3] = Default::default();
    shell.add_box([-0.6, 0.12, -0.88], [0.6, 0.34, 0.88], 0.1);
    shell.add_box([-0.6, 0.14, 0.42], [0.6, 0.66, 0.96], 0.22);
    shell.add_box([-0.6, 0.14, -0.9], [0.6, 0.8, -0.62], 0.12);
    steel.add_rod(Vec3::new(-0.45, 0.78, 0.32), Vec3::new(0.45, 0.78, 0.32), 0.025, 10);
    steel.add_rod(Vec3::new(0.0, 0.2, -1.25), Vec3::new(0.0, 0.2, -0.8), 0.05, 8);
    for side in [-1.0, 1.0] {
        shell.add_box([0.5 * side, 0.16, -0.8], [0.62 * side, 0.54, 0.7], 0.05);
        seats.add_box([0.03 * side, 0.32, -0.55], [0.48 * side, 0.46, 0.0], 0.06);
        seats.add_box([0.05 * side, 0.4, -0.66], [0.46 * side, 1.12, -0.5], 0.07);
        steel.add_rod(
            Vec3::new(0.45 * side, 0.78, 0.32),
            Vec3::new(0.45 * side, 0.55, 0.55),
            0.025,
            10,
        );
        for (y, z) in [(0.14, 0.6), (0.14, -0.6), (-0.14, 0.6), (-0.14, -0.6)] {
            seats.add_rod(Vec3::new(0.47 * side, y, z), Vec3::new(0.6 * side, y, z), 0.08, 12);
            steel.add_rod(
                Vec3::new(0.62 * side, y, z),
                Vec3::new(0.62 * side, 0.2 + y.max(0.0), z),
                0.035,
                6,
            );
        }
    }
    pieces(
        [(shell, TRAIN), (seats, SEATS), (steel, RAILS)],
        DAffine3::from_scale(DVec3::splat(gauge)),
    )
    .collect()
}
