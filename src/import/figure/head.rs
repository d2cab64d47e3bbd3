//! The figure's face and hair, sculpted from a loft. The numbers were set by eye, in metres.

use glam::Vec3;

use crate::{
    anim::keys::smoothstep,
    geometry::{
        loft::{Loft, Section, Tessellation, displaced},
        mesh::Triangles,
    },
};

#[rustfmt::skip]
const SKULL: [Section; 7] = [
    [0.0, 1.57, 0.054, 0.027, 0.035], [0.0, 1.585, 0.038, 0.049, 0.055], [0.0, 1.602, 0.025, 0.059, 0.069], [0.0, 1.62, 0.015, 0.065, 0.08],
    [0.0, 1.645, 0.006, 0.07, 0.088], [0.0, 1.67, 0.002, 0.072, 0.093], [0.0, 1.7, 0.001, 0.074, 0.096],
];

/// A Gaussian on the left side, and its mirror image.
struct Stroke {
    centre: Vec3,
    radii: Vec3,
    /// A push, or a factor of the skin's colour.
    effect: Vec3,
}

const fn stroke(centre: [f32; 3], [across, up]: [f32; 2], effect: [f32; 3]) -> Stroke {
    Stroke {
        centre: Vec3::from_array(centre),
        radii: Vec3::new(across, up, 0.03),
        effect: Vec3::from_array(effect),
    }
}

#[rustfmt::skip]
const RELIEF: [Stroke; 13] = [
    // An eye's socket and its brow.
    stroke([0.031, 1.676, 0.09], [0.017, 0.012], [0.0, 0.0, -0.009]),
    stroke([0.026, 1.695, 0.093], [0.028, 0.008], [0.0, 0.0, 0.003]),
    // The nose's bridge, its tip and a nostril.
    stroke([0.0, 1.664, 0.095], [0.0075, 0.017], [0.0, 0.0, 0.009]),
    stroke([0.0, 1.643, 0.095], [0.0095, 0.0105], [0.0, -0.002, 0.018]),
    stroke([0.012, 1.637, 0.093], [0.006, 0.0055], [0.001, 0.0, 0.007]),
    // The mouth, its two lips, the line between them and the hollow under them.
    stroke([0.0, 1.613, 0.095], [0.026, 0.016], [0.0, 0.0, 0.003]),
    stroke([0.0, 1.6145, 0.095], [0.017, 0.0035], [0.0, 0.0, 0.003]),
    stroke([0.0, 1.606, 0.095], [0.015, 0.004], [0.0, 0.0, 0.004]),
    stroke([0.0, 1.6103, 0.095], [0.024, 0.0016], [0.0, 0.0, -0.0035]),
    stroke([0.0, 1.596, 0.093], [0.018, 0.005], [0.0, 0.0, -0.0025]),
    // The chin, a cheekbone and a corner of the jaw.
    stroke([0.0, 1.578, 0.09], [0.019, 0.011], [0.0, 0.0, 0.005]),
    stroke([0.05, 1.652, 0.068], [0.02, 0.014], [0.003, 0.0, 0.003]),
    stroke([0.056, 1.598, 0.0], [0.02, 0.016], [0.005, -0.003, 0.0]),
];

/// The lips, the line between them, stubble, a cheek, and the two halves of an eyebrow.
#[rustfmt::skip]
const TINTS: [Stroke; 6] = [
    stroke([0.0, 1.61, 0.095], [0.018, 0.0048], [0.85, 0.6, 0.62]),
    stroke([0.0, 1.6103, 0.095], [0.021, 0.0011], [0.35, 0.25, 0.25]),
    stroke([0.0, 1.578, 0.07], [0.055, 0.017], [0.82, 0.85, 0.88]),
    stroke([0.045, 1.645, 0.08], [0.016, 0.014], [1.0, 0.9, 0.88]),
    stroke([0.024, 1.693, 0.092], [0.011, 0.0028], [0.15, 0.15, 0.17]),
    stroke([0.04, 1.694, 0.088], [0.011, 0.0022], [0.2, 0.2, 0.22]),
];

/// Radians from the front, and the hairline's height there.
#[rustfmt::skip]
const HAIRLINE: [[f32; 2]; 10] = [
    [0.0, 1.738], [0.6, 1.736], [0.85, 1.718], [1.15, 1.696], [1.3, 1.666], [1.42, 1.668], [1.52, 1.695], [1.8, 1.688], [2.1, 1.644], [3.2, 1.62],
];

impl Stroke {
    fn weight(&self, position: Vec3) -> f32 {
        libm::expf(-((position.with_x(position.x.abs()) - self.centre) / self.radii).length_squared())
    }
}

fn skull(rings_per_span: usize, forward_bias: f32) -> Triangles {
    let loft = Loft {
        sections: &SKULL,
        domes: [0.012, 0.076],
        squareness: 2.3,
    };
    loft.tessellated(Tessellation {
        rings_per_span,
        rings_per_dome: 12,
        segments: 80,
        forward_bias,
    })
}

pub fn face() -> Triangles {
    let mut face = skull(10, 0.65);
    for (vertex, attributes) in face.vertices.iter().zip(&mut face.attributes) {
        let factor = |tint: &Stroke| Vec3::ONE.lerp(tint.effect, (1.6 * tint.weight(vertex.position)).min(1.0));
        attributes.color = TINTS.iter().map(factor).product::<Vec3>().extend(1.0).into();
    }
    displaced(face, |position, _| {
        let push: Vec3 = RELIEF
            .iter()
            .map(|stroke| stroke.effect * stroke.weight(position))
            .sum();
        push.with_x(push.x * position.x.signum())
    })
}

/// A second skull, which rises through the skin at the hairline.
pub fn hair() -> Triangles {
    displaced(skull(4, 0.0), |Vec3 { x, y, z }, normal| {
        let around = libm::atan2f(x.abs(), z);
        let next = HAIRLINE.partition_point(|&[angle, _]| angle <= around);
        let [[from, low], [to, high]] = [HAIRLINE[next - 1], HAIRLINE[next]];
        let above_line = y - (low + (high - low) * (around - from) / (to - from));
        let locks = libm::sinf(210.0 * x + 3.0 * libm::sinf(37.0 * z)) + libm::sinf(95.0 * x + 60.0 * z);
        let crown = smoothstep(((y - 1.7) / 0.06).into()) as f32 * (0.008 + 0.0012 * locks);
        normal * ((0.45 * above_line).clamp(-0.016, 0.005) + crown * smoothstep((above_line / 0.02).into()) as f32)
    })
}
