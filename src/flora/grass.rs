//! A tuft of meadow grass, about 0.35 m tall and 0.7 m across. The numbers are tuned by eye.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{
    Plant,
    shapes::{Corner, Random, level, push_corner},
};

/// For each level. Fewer blades are wider, and cover as much.
const BLADES: [u32; 5] = [110, 56, 26, 10, 4];
const SEGMENTS: [u32; 5] = [3, 2, 1, 1, 1];

/// Metres, of all the blades side by side.
const TOTAL_WIDTH: f32 = 0.95;

const GREEN: Vec3 = Vec3::new(0.85, 1.0, 0.85);
const STRAW: Vec3 = Vec3::new(2.0, 1.35, 1.9);

pub fn grow(variant: u64, detail: u32) -> Plant {
    let blades = BLADES[detail as usize];
    let segments = SEGMENTS[detail as usize];
    let mut plant = Plant::default();
    for blade in 0..blades {
        let mut random = Random::new([3, variant, blade.into()]);
        let outward = level(random.between(0.0, TAU));
        let root = outward * 0.32 * random.between(0.0, 1.0).sqrt() - Vec3::Y * 0.03;
        let lean = (outward * 0.6 + level(random.between(0.0, TAU))) * random.between(0.05, 0.55);
        let height = random.between(0.42, 0.7).powi(2);
        let facing = lean.normalize_or(outward);
        let across = facing.cross(Vec3::Y) * TOTAL_WIDTH / blades as f32 / 2.0;
        let own_color = GREEN.lerp(STRAW, random.between(0.0, 1.0).powi(6)) * random.between(0.85, 1.2);
        // A blade that stands for many has their mean colour, and is lit more as the ground is.
        let likeness = (blades as f32 / BLADES[1] as f32).min(1.0).sqrt();
        let color = (GREEN.lerp(STRAW, 1.0 / 7.0) * 0.85).lerp(own_color, likeness);

        let mesh = &mut plant.leaves;
        let corner = |share: f32, side: f32| Corner {
            position: root + (Vec3::Y * share + lean * share * share) * height + across * side * (1.0 - share * share),
            normal: Vec3::Y * 0.8 - facing * likeness.max(0.6),
            shade: color * (0.7 + 0.5 * share),
        };
        for segment in 0..segments {
            let share = segment as f32 / segments as f32;
            let left = push_corner(mesh, corner(share, -1.0));
            let right = push_corner(mesh, corner(share, 1.0));
            mesh.indices.extend([left, right, left + 2]);
            if segment + 1 < segments {
                mesh.indices.extend([right, right + 2, left + 2]);
            }
        }
        push_corner(mesh, corner(1.0, 0.0));
    }
    plant
}
