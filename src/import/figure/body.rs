//! The figure's mesh: overlapping lofts, in a jacket, trousers and trainers.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3};

use super::joint;
use crate::{
    anim::{keys::smoothstep, skeleton::Skeleton},
    geometry::{
        deform::Influence,
        loft::{Loft, Section},
        mesh::Triangles,
    },
    import::model::{NamedMaterial, Part},
    snapshot::material::Material,
};

#[derive(Clone, Copy)]
enum Stuff {
    Skin,
    Hair,
    Eyes,
    Jacket,
    Trim,
    Trousers,
    Shoes,
    Soles,
}

/// In the order of `Stuff`, each with its linear colour and its roughness.
const MATERIALS: [(&str, [f32; 3], f32); 8] = [
    ("skin", [0.52, 0.29, 0.18], 0.55),
    ("hair", [0.035, 0.02, 0.012], 0.6),
    ("eyes", [0.01, 0.008, 0.008], 0.2),
    ("jacket", [0.62, 0.17, 0.03], 0.7),
    ("trim", [0.025, 0.027, 0.032], 0.7),
    ("trousers", [0.035, 0.055, 0.1], 0.85),
    ("shoes", [0.05, 0.05, 0.055], 0.55),
    ("soles", [0.7, 0.68, 0.63], 0.7),
];

/// Joints along an axis. Each after the first takes over around a place on that axis, over so many metres.
type Chain<'a> = (usize, &'a [(&'a str, f32, f32)]);

const TRUNK: Chain<'_> = (1, &[("hips", 0.0, 0.0), ("spine", 1.08, 0.18), ("chest", 1.25, 0.2)]);
const NECK: Chain<'_> = (1, &[("chest", 0.0, 0.0), ("neck", 1.515, 0.06), ("head", 1.59, 0.06)]);
const HEAD: Chain<'_> = (1, &[("head", 0.0, 0.0)]);
const ARM: Chain<'_> = (
    1,
    &[
        ("fingers", 0.0, 0.0),
        ("hand", 0.8, 0.03),
        ("forearm", 0.895, 0.04),
        ("upper_arm", 1.14, 0.08),
        ("shoulder", 1.5, 0.16),
    ],
);
const HAND: Chain<'_> = (1, &[("hand", 0.0, 0.0)]);
const LEG: Chain<'_> = (
    1,
    &[
        ("foot", 0.0, 0.0),
        ("shin", 0.085, 0.05),
        ("thigh", 0.51, 0.1),
        ("hips", 0.96, 0.2),
    ],
);
const FOOT: Chain<'_> = (2, &[("foot", 0.0, 0.0), ("toe", 0.135, 0.05)]);

struct Tailor<'a> {
    skeleton: &'a Skeleton,
    meshes: [Triangles; 8],
}

fn loft(sections: &[Section], domes: [f32; 2], squareness: f32) -> Triangles {
    Loft {
        sections,
        domes,
        squareness,
    }
    .triangles()
}

/// An ellipsoid, turned by degrees about X and Z.
fn blob(centre: [f32; 3], [across, tall, deep]: [f32; 3], [pitch, roll]: [f32; 2]) -> Triangles {
    let turn = Quat::from_rotation_x(pitch.to_radians()) * Quat::from_rotation_z(roll.to_radians());
    loft(&[[0.0, 0.0, 0.0, across, deep]], [tall; 2], 2.0)
        .transformed(Affine3A::from_rotation_translation(turn, centre.into()))
}

/// A loft that lies along +Z. Each section is its z, its centre's y, and its half width and half height.
fn lengthwise(x: f32, sections: &[[f32; 4]], domes: [f32; 2], squareness: f32) -> Triangles {
    let upright: Vec<Section> = sections
        .iter()
        .map(|&[z, y, across, tall]| [x, z, -y, across, tall])
        .collect();
    loft(&upright, domes, squareness).transformed(Affine3A::from_rotation_x(FRAC_PI_2))
}

impl Tailor<'_> {
    fn add_on(&mut self, side: usize, stuff: Stuff, (axis, chain): Chain<'_>, mut piece: Triangles) {
        let joints: Vec<u32> = chain
            .iter()
            .map(|(name, ..)| joint(self.skeleton, side, name) as u32)
            .collect();
        let influence = |at: Vec3| {
            let taken = |index: usize| match chain.get(index) {
                _ if index == 0 => 1.0,
                Some((_, place, width)) => smoothstep(((at[axis] - place) / width + 0.5).into()) as f32,
                None => 0.0,
            };
            Influence::new(
                joints
                    .iter()
                    .enumerate()
                    .map(|(index, joint)| (*joint, taken(index) - taken(index + 1))),
            )
        };
        piece.influences = piece.vertices.iter().map(|point| influence(point.position)).collect();
        self.meshes[stuff as usize].append(piece);
    }

    fn add(&mut self, stuff: Stuff, chain: Chain<'_>, piece: Triangles) {
        self.add_on(0, stuff, chain, piece);
    }

    /// The left one, and its mirror image.
    fn pair(&mut self, stuff: Stuff, chain: Chain<'_>, piece: Triangles) {
        self.add_on(
            1,
            stuff,
            chain,
            piece
                .clone()
                .transformed(Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0))),
        );
        self.add_on(0, stuff, chain, piece);
    }

    #[rustfmt::skip]
    fn trunk(&mut self) {
        let jacket = [
            [0.0, 0.995, 0.0, 0.166, 0.118], [0.0, 1.1, 0.004, 0.156, 0.113], [0.0, 1.22, 0.008, 0.166, 0.12],
            [0.0, 1.33, 0.006, 0.176, 0.123], [0.0, 1.41, -0.004, 0.182, 0.104], [0.0, 1.465, -0.014, 0.15, 0.078],
            [0.0, 1.505, -0.018, 0.075, 0.06],
        ];
        self.add(Stuff::Jacket, TRUNK, loft(&jacket, [0.02, 0.01], 2.4));
        let zip = jacket.map(|[x, y, z, _, deep]| [x, y, z + deep - 0.001, 0.005, 0.004]);
        self.add(Stuff::Trim, TRUNK, loft(&zip, [0.003; 2], 3.0));
        self.add(Stuff::Trim, TRUNK, loft(&[[0.0, 0.965, -0.002, 0.168, 0.117], [0.0, 1.0, 0.0, 0.163, 0.115]], [0.008; 2], 2.4));
        self.add(Stuff::Trim, NECK, loft(&[[0.0, 1.485, -0.012, 0.072, 0.072], [0.0, 1.535, -0.012, 0.062, 0.065]], [0.01, 0.004], 2.0));
        self.add(Stuff::Trousers, TRUNK, loft(&[[0.0, 0.91, -0.01, 0.158, 0.112], [0.0, 0.98, -0.004, 0.158, 0.11]], [0.085, 0.03], 2.4));
    }

    #[rustfmt::skip]
    fn head(&mut self) {
        self.add(Stuff::Skin, NECK, loft(&[[0.0, 1.5, -0.014, 0.054, 0.056], [0.0, 1.56, -0.008, 0.049, 0.052], [0.0, 1.63, 0.0, 0.052, 0.055]], [0.01; 2], 2.0));
        let skull = [
            [0.0, 1.572, 0.052, 0.034, 0.04], [0.0, 1.6, 0.028, 0.06, 0.071], [0.0, 1.645, 0.012, 0.072, 0.089],
            [0.0, 1.695, 0.006, 0.076, 0.096],
        ];
        self.add(Stuff::Skin, HEAD, loft(&skull, [0.016, 0.085], 2.25));
        self.add(Stuff::Hair, HEAD, blob([0.0, 1.7, -0.008], [0.087, 0.089, 0.101], [-35.0, 0.0]));
        self.add(Stuff::Hair, HEAD, blob([0.004, 1.754, 0.028], [0.069, 0.04, 0.08], [6.0, -6.0]));
        self.add(Stuff::Skin, HEAD, blob([0.0, 1.652, 0.098], [0.013, 0.026, 0.015], [-22.0, 0.0]));
        self.add(Stuff::Hair, HEAD, blob([0.0, 1.608, 0.0965], [0.02, 0.0016, 0.004], [0.0; 2]));
        self.pair(Stuff::Skin, HEAD, blob([0.076, 1.662, 0.004], [0.008, 0.025, 0.016], [-12.0, -10.0]));
        self.pair(Stuff::Eyes, HEAD, blob([0.031, 1.676, 0.0925], [0.0085, 0.0075, 0.005], [0.0; 2]));
        self.pair(Stuff::Hair, HEAD, blob([0.032, 1.697, 0.0925], [0.018, 0.0038, 0.007], [0.0, 3.0]));
    }

    #[rustfmt::skip]
    fn arms(&mut self) {
        let sleeve = [
            [0.253, 0.93, -0.01, 0.034, 0.036], [0.243, 1.0, -0.01, 0.041, 0.043], [0.23, 1.09, -0.01, 0.047, 0.049],
            [0.222, 1.15, -0.012, 0.046, 0.048], [0.204, 1.27, -0.01, 0.052, 0.057], [0.184, 1.36, -0.01, 0.057, 0.063], [0.166, 1.415, -0.01, 0.064, 0.064],
        ];
        self.pair(Stuff::Jacket, ARM, loft(&sleeve, [0.012, 0.052], 2.0));
        self.pair(Stuff::Trim, ARM, loft(&[[0.257, 0.905, -0.01, 0.027, 0.031], [0.253, 0.935, -0.01, 0.03, 0.033]], [0.004; 2], 2.0));
        let palm = [[0.267, 0.805, -0.005, 0.014, 0.041], [0.263, 0.85, -0.005, 0.018, 0.04], [0.259, 0.895, -0.01, 0.02, 0.027]];
        self.pair(Stuff::Skin, ARM, loft(&palm, [0.016, 0.02], 2.5));
        for (z, length) in [(0.025, 0.95), (0.005, 1.0), (-0.015, 0.95), (-0.034, 0.78)] {
            let finger = [(0.03, 0.07, 0.0078), (0.008, 0.04, 0.009), (0.0, -0.005, 0.0105)];
            let finger = finger.map(|(curl, down, radius)| [0.268 - curl * length, 0.8 - down * length, z, radius, radius]);
            self.pair(Stuff::Skin, ARM, loft(&finger, [0.008; 2], 2.0));
        }
        let thumb = [[0.24, 0.795, 0.046, 0.009, 0.009], [0.247, 0.828, 0.04, 0.011, 0.012], [0.256, 0.865, 0.014, 0.015, 0.018]];
        self.pair(Stuff::Skin, HAND, loft(&thumb, [0.009, 0.015], 2.0));
    }

    #[rustfmt::skip]
    fn legs(&mut self) {
        let leg = [
            [0.09, 0.1, 0.0, 0.04, 0.046], [0.09, 0.2, -0.004, 0.046, 0.051], [0.091, 0.37, -0.012, 0.057, 0.063],
            [0.09, 0.5, 0.002, 0.056, 0.061], [0.09, 0.62, 0.006, 0.067, 0.074], [0.089, 0.79, 0.002, 0.081, 0.092],
            [0.083, 0.92, -0.008, 0.082, 0.1],
        ];
        self.pair(Stuff::Trousers, LEG, loft(&leg, [0.012, 0.07], 2.0));
        let shoe = [[-0.04, 0.062, 0.037, 0.05], [0.02, 0.062, 0.041, 0.05], [0.09, 0.046, 0.045, 0.034], [0.165, 0.036, 0.043, 0.023]];
        self.pair(Stuff::Shoes, FOOT, lengthwise(0.09, &shoe, [0.026, 0.042], 2.6));
        let sole = shoe.map(|[z, _, across, _]| [z, 0.013, across + 0.004, 0.013]);
        self.pair(Stuff::Soles, FOOT, lengthwise(0.09, &sole, [0.03, 0.048], 5.0));
    }
}

pub fn parts(skeleton: &Skeleton) -> (Vec<NamedMaterial>, Vec<Part>) {
    let mut tailor = Tailor {
        skeleton,
        meshes: Default::default(),
    };
    [Tailor::trunk, Tailor::head, Tailor::arms, Tailor::legs]
        .into_iter()
        .for_each(|sew| sew(&mut tailor));
    let materials = MATERIALS.map(|(name, color, roughness)| {
        NamedMaterial::new(
            name,
            Material {
                color: Vec3::from(color).extend(1.0),
                roughness,
                double_sided: false,
                ..Material::default()
            },
        )
    });
    let parts = tailor
        .meshes
        .into_iter()
        .enumerate()
        .map(|(index, mesh)| Part::new(mesh, index, &materials))
        .collect();
    (materials.into(), parts)
}
