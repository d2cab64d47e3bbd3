//! A conifer about 15 m tall: whorls of drooping branches, which carry sprays of needles. The numbers are tuned by eye.

use glam::Vec3;

use super::{
    Plant,
    shapes::{Corner, Random, Ring, add_cone, add_leaf, add_limb, level},
};

const GOLDEN_ANGLE: f32 = 2.399_963;

/// For each level that has branches: how many, and the sprays on a full-length one.
const BRANCHES: [u32; 6] = [150, 150, 150, 150, 120, 64];
const SPRAYS: [f32; 5] = [480.0, 130.0, 36.0, 10.0, 2.8];

struct Crown {
    height: f32,
    /// Of its lowest branches.
    base: f32,
    radius: f32,
}

struct Branch {
    root: Vec3,
    outward: Vec3,
    length: f32,
    /// Rise over run, at its root.
    rise: f32,
    shade: Vec3,
}

pub fn grow(variant: u64, detail: u32) -> Plant {
    let mut random = Random::new([1, variant, 0]);
    let height = random.between(13.0, 17.0);
    let crown = Crown {
        height,
        base: height * random.between(0.1, 0.28),
        radius: height * random.between(0.17, 0.22),
    };
    let mut plant = Plant::default();
    let Some(&count) = BRANCHES.get(detail as usize) else {
        add_tiers(&mut plant, &crown, if detail == 6 { 3 } else { 1 }, &mut random);
        return plant;
    };
    let rings = if detail < 3 { 12 } else { 1 };
    let ring = |index: u32| {
        let share = index as f32 / rings as f32;
        Ring {
            centre: Vec3::Y * ((height + 0.8) * share - 1.0),
            radius: 0.24 * (1.0 - share) + 0.01,
        }
    };
    let trunk: Vec<Ring> = (0..=rings).map(ring).collect();
    add_limb(&mut plant.solid, &trunk, (20 >> detail).max(3), &mut random);
    for index in 0..count {
        let mut random = Random::new([1, variant, u64::from(index) + 1]);
        let branch = crown.branch(index, count, &mut random);
        match SPRAYS.get(detail as usize) {
            Some(&sprays) => branch.add_sprays(&mut plant, sprays / crown.radius, detail < 2, &mut random),
            None => branch.add_whole(&mut plant, count, &mut random),
        }
    }
    plant
}

/// From afar it is a stack of cones.
fn add_tiers(plant: &mut Plant, crown: &Crown, tiers: u32, random: &mut Random) {
    let span = crown.height - crown.base;
    for tier in 0..tiers {
        let share = tier as f32 / tiers as f32;
        let apex = Corner {
            position: Vec3::Y * (crown.base + span * (share + 1.7 / tiers as f32).min(1.0)),
            normal: Vec3::Y,
            shade: Vec3::splat(0.72),
        };
        let rim = Ring {
            centre: Vec3::Y * (crown.base * 0.6 + span * share),
            radius: crown.radius * (1.05 - 0.85 * share),
        };
        add_cone(&mut plant.leaves, apex, &[rim], 4, random);
    }
}

impl Crown {
    fn branch(&self, index: u32, count: u32, random: &mut Random) -> Branch {
        let share = (index as f32 + 0.5) / count as f32;
        let fullness = (1.03 - share) * (0.75 + 2.5 * share).min(1.08);
        Branch {
            root: Vec3::Y * (self.base + (self.height - self.base) * share),
            outward: level(index as f32 * GOLDEN_ANGLE + random.between(-0.4, 0.4)),
            length: self.radius * fullness * random.between(0.7, 1.25) + 0.2,
            rise: share * share - 0.5 + random.between(-0.12, 0.12),
            shade: Vec3::new(random.between(0.85, 1.2), 1.0, random.between(0.85, 1.1)) * random.between(0.8, 1.2),
        }
    }
}

impl Branch {
    /// It droops, and turns up at the tip.
    fn point(&self, share: f32) -> Vec3 {
        self.root + (self.outward * share + Vec3::Y * (self.rise * share + 0.2 * share * share * share)) * self.length
    }

    fn add_sprays(&self, plant: &mut Plant, per_metre: f32, has_wood: bool, random: &mut Random) {
        if has_wood {
            let rings = [0.0, 0.5, 0.9].map(|share| Ring {
                centre: self.point(share),
                radius: 0.012 * self.length * (1.0 - share),
            });
            add_limb(&mut plant.solid, &rings, 3, random);
        }
        let count = (per_metre * self.length).ceil();
        // Fewer sprays are larger, and cover as much.
        let size = self.length.max(0.7) * 1.75 / count.sqrt();
        let side = self.outward.cross(Vec3::Y);
        for _ in 0..count as u32 {
            let share = random.between(0.03, 1.0).sqrt();
            let spread = random.between(-1.0, 1.0);
            let off_axis = spread * 0.36 * self.length * (1.1 - share).sqrt();
            let hang = off_axis.abs() * 0.4 + random.between(0.0, 0.08) * self.length;
            let middle = self.point(share) + side * off_axis - Vec3::Y * hang;
            let along =
                (self.outward + side * spread + Vec3::Y * (self.rise - 0.25) + random.direction() * 0.45).normalize();
            let across = along.cross(Vec3::Y + random.direction() * 0.95).normalize_or(side) * size * 0.2;
            let back = middle - along * size * 0.4;
            let outline = [back - across, middle + along * size * 0.6, back + across];
            let shade = self.shade * (0.55 + 0.6 * share) * random.between(0.85, 1.15);
            add_leaf(&mut plant.leaves, &outline, self.outward + Vec3::Y * 0.7, shade);
        }
    }

    /// As one triangle, which hangs wider the fewer there are.
    fn add_whole(&self, plant: &mut Plant, count: u32, random: &mut Random) {
        let width = self.length.max(0.6) * 3.6 / (count as f32).sqrt();
        let across = (self.outward.cross(Vec3::Y) + Vec3::Y * random.between(-0.9, 0.9)) * width;
        let root = self.point(0.12) + Vec3::Y * width * 0.6;
        let outline = [root - across, self.point(1.1) - Vec3::Y * width * 0.4, root + across];
        add_leaf(
            &mut plant.leaves,
            &outline,
            self.outward + Vec3::Y * 0.7,
            self.shade * 0.9,
        );
    }
}
