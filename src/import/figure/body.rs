//! The figure's mesh: overlapping lofts, in a jacket, trousers and trainers. Its numbers were set by eye, in metres.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3};

use super::{
    head,
    skeleton::{Side, find_joint},
};
use crate::{
    anim::{keys::smoothstep, skeleton::Skeleton},
    geometry::{
        deform::Influence,
        loft::{Loft, Section, Tessellation, displaced},
        mesh::Triangles,
    },
    import::model::{NamedMaterial, Part},
    snapshot::material::Material,
};

/// Each is the index of its material.
#[derive(Clone, Copy)]
enum Surface {
    Skin,
    Hair,
    Eyes,
    Jacket,
    Trim,
    Trousers,
    Shoes,
    Soles,
    EyeWhites,
}

const SURFACE_COUNT: usize = Surface::EyeWhites as usize + 1;

/// In the order of `Surface`.
pub fn materials() -> Vec<NamedMaterial> {
    let material = |name: &str, linear_color: [f32; 3], roughness: f32| {
        let material = Material {
            color: Vec3::from(linear_color).extend(1.0),
            roughness,
            double_sided: false,
            ..Material::default()
        };
        NamedMaterial::new(name, material)
    };
    vec![
        material("skin", [0.52, 0.29, 0.18], 0.55),
        material("hair", [0.035, 0.02, 0.012], 0.8),
        material("eyes", [0.01, 0.008, 0.008], 0.2),
        material("jacket", [0.62, 0.17, 0.03], 0.7),
        material("trim", [0.025, 0.027, 0.032], 0.7),
        material("trousers", [0.035, 0.055, 0.1], 0.85),
        material("shoes", [0.05, 0.05, 0.055], 0.55),
        material("soles", [0.7, 0.68, 0.63], 0.7),
        material("eye_whites", [0.5, 0.46, 0.43], 0.25),
    ]
}

pub fn parts(skeleton: &Skeleton, materials: &[NamedMaterial]) -> Vec<Part> {
    let mut builder = BodyBuilder {
        skeleton,
        meshes: Default::default(),
    };
    builder.add_trunk();
    builder.add_head();
    builder.add_arms();
    builder.add_legs();
    let meshes = builder.meshes.into_iter().enumerate();
    meshes
        .map(|(material, mesh)| Part::new(mesh, material, materials))
        .collect()
}

/// Gives a piece its skin weights: along an axis, each joint in turn takes over from the one before.
#[derive(Clone, Copy)]
struct JointChain {
    axis: Vec3,
    first: &'static str,
    transitions: &'static [Transition],
}

struct Transition {
    joint: &'static str,
    /// Where on the axis it is half done, and how long it is.
    centre: f32,
    width: f32,
}

const fn chain(axis: Vec3, first: &'static str, transitions: &'static [Transition]) -> JointChain {
    JointChain {
        axis,
        first,
        transitions,
    }
}

const fn then(joint: &'static str, centre: f32, width: f32) -> Transition {
    Transition { joint, centre, width }
}

const TRUNK: JointChain = chain(Vec3::Y, "hips", &[then("spine", 1.08, 0.18), then("chest", 1.25, 0.2)]);
const NECK: JointChain = chain(Vec3::Y, "chest", &[then("neck", 1.515, 0.06), then("head", 1.59, 0.06)]);
const HEAD: JointChain = chain(Vec3::Y, "head", &[]);
const ARM: JointChain = chain(
    Vec3::Y,
    "fingers",
    &[
        then("hand", 0.8, 0.03),
        then("forearm", 0.895, 0.04),
        then("upper_arm", 1.14, 0.08),
        then("shoulder", 1.5, 0.16),
    ],
);
const HAND: JointChain = chain(Vec3::Y, "hand", &[]);
const LEG: JointChain = chain(
    Vec3::Y,
    "foot",
    &[
        then("shin", 0.085, 0.05),
        then("thigh", 0.51, 0.1),
        then("hips", 0.96, 0.2),
    ],
);
const FOOT: JointChain = chain(Vec3::Z, "foot", &[then("toe", 0.135, 0.05)]);

impl JointChain {
    fn joint_names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.first).chain(self.transitions.iter().map(|transition| transition.joint))
    }

    /// Of the joint at `index`, on a vertex at `position`.
    fn weight(self, index: usize, position: Vec3) -> f32 {
        let progress = |transition: &Transition| {
            let along = (position.dot(self.axis) - transition.centre) / transition.width + 0.5;
            smoothstep(along.into()) as f32
        };
        let gained = if index == 0 {
            1.0
        } else {
            progress(&self.transitions[index - 1])
        };
        let passed_on = self.transitions.get(index).map_or(0.0, progress);
        gained - passed_on
    }
}

fn loft(sections: &[Section], domes: [f32; 2], squareness: f32) -> Triangles {
    let loft = Loft {
        sections,
        domes,
        squareness,
    };
    loft.triangles()
}

/// A loft with folds. They are deepest near the heights of `creases`, where a garment bends or gathers.
fn cloth(sections: &[Section], domes: [f32; 2], squareness: f32, creases: &[f32]) -> Triangles {
    const FOLD_DEPTH: f32 = 0.0016;
    const CREASE_DEPTH: f32 = 0.0032;
    const CREASE_REACH: f32 = 0.07;
    let smooth = Loft {
        sections,
        domes,
        squareness,
    }
    .tessellated(Tessellation {
        rings_per_span: 10,
        ..Tessellation::USUAL
    });
    displaced(smooth, |Vec3 { x, y, z }, normal| {
        let nearness = |height: &f32| (1.0 - ((y - height) / CREASE_REACH).abs() / 2.0).max(0.0);
        let fold = libm::sinf(38.0 * y + 70.0 * x + 2.0 * libm::sinf(55.0 * z));
        let crease = libm::sinf(125.0 * y + 2.4 * libm::sinf(45.0 * x + 20.0 * y) + 1.8 * libm::sinf(60.0 * z));
        normal * (FOLD_DEPTH * fold + CREASE_DEPTH * crease * creases.iter().map(nearness).fold(0.0, f32::max))
    })
}

/// It is turned about X and Z, in degrees.
fn ellipsoid(centre: [f32; 3], [radius_x, radius_y, radius_z]: [f32; 3], [pitch, roll]: [f32; 2]) -> Triangles {
    let rotation = Quat::from_rotation_x(pitch.to_radians()) * Quat::from_rotation_z(roll.to_radians());
    let upright = loft(&[[0.0, 0.0, 0.0, radius_x, radius_z]], [radius_y; 2], 2.0);
    upright.transformed(Affine3A::from_rotation_translation(rotation, centre.into()))
}

/// Each section is its z, its centre's y, and its radii in X and Y.
fn loft_along_z(x: f32, sections: &[[f32; 4]], domes: [f32; 2], squareness: f32) -> Triangles {
    let upright: Vec<Section> = sections
        .iter()
        .map(|&[z, y, radius_x, radius_y]| [x, z, -y, radius_x, radius_y])
        .collect();
    loft(&upright, domes, squareness).transformed(Affine3A::from_rotation_x(FRAC_PI_2))
}

struct BodyBuilder<'a> {
    skeleton: &'a Skeleton,
    meshes: [Triangles; SURFACE_COUNT],
}

impl BodyBuilder<'_> {
    fn add_on(&mut self, side: Side, surface: Surface, chain: JointChain, mut piece: Triangles) {
        let joints: Vec<u32> = chain
            .joint_names()
            .map(|name| find_joint(self.skeleton, side, name) as u32)
            .collect();
        let influence = |position: Vec3| {
            let weights = (0..joints.len()).map(|index| chain.weight(index, position));
            Influence::new(joints.iter().copied().zip(weights))
        };
        piece.influences = piece.vertices.iter().map(|vertex| influence(vertex.position)).collect();
        self.meshes[surface as usize].append(piece);
    }

    /// A piece in the middle, whose joints belong to neither side.
    fn add(&mut self, surface: Surface, chain: JointChain, piece: Triangles) {
        self.add_on(Side::Left, surface, chain, piece);
    }

    /// A piece on the left, and its mirror image.
    fn add_pair(&mut self, surface: Surface, chain: JointChain, left: Triangles) {
        let right = left
            .clone()
            .transformed(Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
        self.add_on(Side::Right, surface, chain, right);
        self.add_on(Side::Left, surface, chain, left);
    }

    #[rustfmt::skip]
    fn add_trunk(&mut self) {
        let jacket = [
            [0.0, 0.995, 0.0, 0.166, 0.118], [0.0, 1.1, 0.004, 0.156, 0.113], [0.0, 1.22, 0.008, 0.166, 0.12],
            [0.0, 1.33, 0.006, 0.176, 0.123], [0.0, 1.41, -0.004, 0.182, 0.104], [0.0, 1.465, -0.014, 0.15, 0.078],
            [0.0, 1.505, -0.018, 0.075, 0.06],
        ];
        self.add(Surface::Jacket, TRUNK, cloth(&jacket, [0.02, 0.01], 2.4, &[1.04]));
        // A pocket on each side of the chest, and its flap.
        self.add_pair(Surface::Jacket, TRUNK, loft(&[[0.088, 1.25, 0.116, 0.04, 0.012], [0.088, 1.33, 0.117, 0.04, 0.012]], [0.006; 2], 5.0));
        self.add_pair(Surface::Trim, TRUNK, loft(&[[0.088, 1.322, 0.119, 0.043, 0.013], [0.088, 1.338, 0.118, 0.043, 0.013]], [0.002; 2], 6.0));
        // The zip, the hem and the collar.
        let zip = jacket.map(|[x, y, z, _, deep]| [x, y, z + deep, 0.005, 0.006]);
        self.add(Surface::Trim, TRUNK, loft(&zip, [0.003; 2], 3.0));
        self.add(Surface::Trim, TRUNK, loft(&[[0.0, 0.965, -0.002, 0.168, 0.117], [0.0, 1.0, 0.0, 0.163, 0.115]], [0.008; 2], 2.4));
        self.add(Surface::Trim, NECK, loft(&[[0.0, 1.485, -0.012, 0.072, 0.072], [0.0, 1.535, -0.012, 0.062, 0.065]], [0.01, 0.004], 2.0));
        self.add(Surface::Trousers, TRUNK, loft(&[[0.0, 0.91, -0.01, 0.158, 0.112], [0.0, 0.98, -0.004, 0.158, 0.11]], [0.085, 0.03], 2.4));
    }

    #[rustfmt::skip]
    fn add_head(&mut self) {
        self.add(Surface::Skin, NECK, loft(&[[0.0, 1.5, -0.014, 0.054, 0.056], [0.0, 1.56, -0.008, 0.049, 0.052], [0.0, 1.63, 0.0, 0.052, 0.055]], [0.01; 2], 2.0));
        self.add(Surface::Skin, HEAD, head::face());
        self.add(Surface::Hair, HEAD, head::hair());
        // An ear and its rim, and then an eye, its iris and its two lids.
        self.add_pair(Surface::Skin, HEAD, ellipsoid([0.073, 1.66, -0.002], [0.006, 0.026, 0.014], [-14.0, -10.0]));
        self.add_pair(Surface::Skin, HEAD, ellipsoid([0.076, 1.666, -0.008], [0.006, 0.02, 0.008], [-14.0, -14.0]));
        self.add_pair(Surface::EyeWhites, HEAD, ellipsoid([0.031, 1.676, 0.0755], [0.0135, 0.011, 0.0115], [0.0; 2]));
        self.add_pair(Surface::Eyes, HEAD, ellipsoid([0.0315, 1.6765, 0.0852], [0.006, 0.006, 0.0026], [0.0; 2]));
        self.add_pair(Surface::Skin, HEAD, ellipsoid([0.031, 1.6825, 0.0775], [0.0165, 0.005, 0.0112], [0.0; 2]));
        self.add_pair(Surface::Skin, HEAD, ellipsoid([0.031, 1.669, 0.0765], [0.016, 0.0042, 0.0105], [0.0; 2]));
    }

    #[rustfmt::skip]
    fn add_arms(&mut self) {
        let sleeve = [
            [0.253, 0.93, -0.01, 0.034, 0.036], [0.243, 1.0, -0.01, 0.041, 0.043], [0.23, 1.09, -0.01, 0.047, 0.049],
            [0.222, 1.15, -0.012, 0.046, 0.048], [0.204, 1.27, -0.01, 0.052, 0.057], [0.184, 1.36, -0.01, 0.057, 0.063], [0.166, 1.415, -0.01, 0.064, 0.064],
        ];
        self.add_pair(Surface::Jacket, ARM, cloth(&sleeve, [0.012, 0.052], 2.0, &[0.95, 1.14]));
        self.add_pair(Surface::Trim, ARM, loft(&[[0.257, 0.905, -0.01, 0.027, 0.031], [0.253, 0.935, -0.01, 0.03, 0.033]], [0.004; 2], 2.0));
        let palm = [[0.267, 0.805, -0.005, 0.014, 0.041], [0.263, 0.85, -0.005, 0.018, 0.04], [0.259, 0.895, -0.01, 0.02, 0.027]];
        self.add_pair(Surface::Skin, ARM, loft(&palm, [0.016, 0.02], 2.5));
        // From the index finger to the little one, each from its tip up to its knuckle.
        for (z, length) in [(0.025, 0.95), (0.005, 1.0), (-0.015, 0.95), (-0.034, 0.78)] {
            let finger = [(0.032, 0.072, 0.0072), (0.02, 0.058, 0.0082), (0.013, 0.048, 0.008), (0.005, 0.034, 0.0096), (0.001, 0.017, 0.009), (0.0, -0.005, 0.0112)];
            let finger = finger.map(|(curl, down, radius)| [0.268 - curl * length, 0.8 - down * length, z, radius, radius]);
            self.add_pair(Surface::Skin, ARM, loft(&finger, [0.008; 2], 2.0));
        }
        let thumb = [[0.24, 0.795, 0.046, 0.009, 0.009], [0.247, 0.828, 0.04, 0.011, 0.012], [0.256, 0.865, 0.014, 0.015, 0.018]];
        self.add_pair(Surface::Skin, HAND, loft(&thumb, [0.009, 0.015], 2.0));
    }

    #[rustfmt::skip]
    fn add_legs(&mut self) {
        let leg = [
            [0.09, 0.1, 0.0, 0.046, 0.054], [0.09, 0.2, -0.004, 0.05, 0.056], [0.091, 0.37, -0.012, 0.057, 0.063],
            [0.09, 0.5, 0.002, 0.056, 0.061], [0.09, 0.62, 0.006, 0.067, 0.074], [0.089, 0.79, 0.002, 0.081, 0.092],
            [0.083, 0.92, -0.008, 0.082, 0.1],
        ];
        self.add_pair(Surface::Trousers, LEG, cloth(&leg, [0.012, 0.07], 2.0, &[0.12, 0.5]));
        let shoe = [[-0.04, 0.062, 0.037, 0.05], [0.02, 0.062, 0.041, 0.05], [0.09, 0.046, 0.045, 0.034], [0.165, 0.036, 0.043, 0.023]];
        self.add_pair(Surface::Shoes, FOOT, loft_along_z(0.09, &shoe, [0.026, 0.042], 2.6));
        for (y, z) in [(0.098, 0.052), (0.088, 0.072), (0.079, 0.092)] {
            self.add_pair(Surface::Soles, FOOT, ellipsoid([0.09, y, z], [0.022, 0.004, 0.004], [0.0; 2]));
        }
        let sole = shoe.map(|[z, _, across, _]| [z, 0.013, across + 0.004, 0.013]);
        self.add_pair(Surface::Soles, FOOT, loft_along_z(0.09, &sole, [0.03, 0.048], 5.0));
    }
}
