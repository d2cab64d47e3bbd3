//! A boulder about a metre across, a third buried: a ball cut by random planes, and roughened. The numbers are tuned by eye.

use glam::{Vec2, Vec3};

use super::{
    Plant,
    shapes::{Corner, Random, push_corner},
};
use crate::{
    geometry::octahedral,
    terrain::noise::{nyquist_fade, solid_noise},
};

pub struct Form {
    cuts: u32,
    /// The power of the norm that joins the cuts. A higher one leaves sharper edges.
    sharpness: i32,
    /// Multiplies the colour of what faces up.
    top_shade: Vec3,
}

pub const WEATHERED: Form = Form {
    cuts: 18,
    sharpness: 22,
    top_shade: Vec3::new(1.05, 1.1, 0.95),
};

/// Wind has faceted it, and left dust on top.
pub const ANGULAR: Form = Form {
    cuts: 15,
    sharpness: 50,
    top_shade: Vec3::new(1.55, 1.4, 1.2),
};

/// Along a side of the octahedral map that it is meshed on, for each level.
const CELLS: [u32; 6] = [64, 32, 16, 8, 4, 2];
const OCTAVES: u32 = 5;

pub fn carve(form: &Form, variant: u64, detail: u32) -> Plant {
    let mut random = Random::new([4, variant, form.cuts.into()]);
    let half_size = Vec3::new(
        random.between(0.6, 0.75),
        random.between(0.38, 0.55),
        random.between(0.48, 0.62),
    );
    let cuts: Vec<Vec3> = (0..form.cuts)
        .map(|_| random.direction() / random.between(0.42, 0.72))
        .collect();
    let cells = CELLS[detail as usize];
    let footprint = 2.5 / f64::from(cells);
    let noise = |direction: Vec3, seed: u32, falloff: f32| -> f32 {
        let octave = |octave: u32| {
            let wavelength = 0.9 / f64::from(1 << octave);
            let value = solid_noise(seed + octave + 16 * variant as u32, direction.as_dvec3() / wavelength);
            value * falloff.powi(octave as i32) * nyquist_fade(wavelength, footprint)
        };
        (0..OCTAVES).map(octave).sum::<f32>()
    };
    let point = |direction: Vec3| {
        let reaches = cuts.iter().map(|cut| cut.dot(direction).max(0.0).powi(form.sharpness));
        let radius = libm::powf(1.0 + reaches.sum::<f32>(), -1.0 / form.sharpness as f32);
        direction * radius * (1.0 + 0.07 * noise(direction, 0, 0.72)) * 1.25 * half_size + Vec3::Y * 0.12
    };

    let mut plant = Plant::default();
    for row in 0..=cells {
        for column in 0..=cells {
            let direction = octahedral::decode(Vec2::new(column as f32, row as f32) / cells as f32 * 2.0 - 1.0);
            let (u, v) = direction.any_orthonormal_pair();
            let change = |axis: Vec3| {
                let [before, after] = [-0.4, 0.4].map(|side| (direction + axis * side * footprint as f32).normalize());
                point(after) - point(before)
            };
            let normal: Vec3 = change(u).cross(change(v)).normalize_or(direction);
            let normal = normal * normal.dot(direction).signum();
            let dusted = Vec3::ONE.lerp(form.top_shade, normal.y.max(0.0).powi(3));
            let corner = Corner {
                position: point(direction),
                normal,
                shade: dusted * (1.0 + 0.5 * noise(direction, 8, 0.95)).max(0.3),
            };
            let here = push_corner(&mut plant.solid, corner);
            if row == 0 || column == 0 {
                continue;
            }
            let above = here - cells - 1;
            // Each quadrant's diagonals run along the octahedron's own edge.
            plant
                .solid
                .indices
                .extend(if (2 * row > cells) == (2 * column > cells) {
                    [above - 1, here - 1, above, above, here - 1, here]
                } else {
                    [above - 1, here - 1, here, above - 1, here, above]
                });
        }
    }
    plant
}
