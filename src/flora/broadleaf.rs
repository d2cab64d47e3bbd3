//! Trees and bushes whose limbs end in clusters of leaves. The numbers are tuned by eye.

use glam::Vec3;

use super::{
    Plant,
    shapes::{Corner, Random, Ring, add_cone, add_leaf, add_limb},
};

/// In metres.
pub struct Form {
    /// Where the limbs part.
    fork: f32,
    /// The height of the crown's middle, and its radii.
    middle: f32,
    radii: Vec3,
    trunk_radius: f32,
    clusters: u32,
    /// In each cluster, at the first level.
    leaves: u32,
}

pub const TREE: Form = Form {
    fork: 2.4,
    middle: 6.6,
    radii: Vec3::new(5.0, 4.4, 5.0),
    trunk_radius: 0.3,
    clusters: 56,
    leaves: 1024,
};

pub const BUSH: Form = Form {
    fork: 0.0,
    middle: 0.55,
    radii: Vec3::new(0.9, 0.75, 0.9),
    trunk_radius: 0.04,
    clusters: 28,
    leaves: 384,
};

/// The leaves of a cluster have this many times the area of its outline.
const LEAF_AREA_INDEX: f32 = 2.1;

struct Cluster {
    centre: Vec3,
    radius: f32,
    shade: Vec3,
}

pub fn grow(form: &Form, variant: u64, detail: u32) -> Plant {
    let mut random = Random::new([2, variant, 0]);
    let stretch = Vec3::new(
        random.between(0.85, 1.15),
        random.between(0.88, 1.12),
        random.between(0.85, 1.15),
    );
    let radii = form.radii * stretch;
    let middle = Vec3::Y * form.middle;
    let clusters: Vec<Cluster> = (0..form.clusters)
        .map(|_| Cluster::new(form, radii, &mut random))
        .collect();

    let mut plant = Plant::default();
    let leaves = form.leaves >> (2 * detail);
    if leaves == 0 {
        let is_last = form.leaves >> (2 * detail - 2) == 0;
        add_crown(&mut plant, &clusters, middle, radii, is_last, &mut random);
        return plant;
    }
    let fork = Vec3::new(random.between(-0.1, 0.1), 1.0, random.between(-0.1, 0.1)) * form.fork;
    let trunk = [(-0.25, 1.7), (0.12, 1.1), (0.6, 0.9), (1.0, 0.85), (2.6, 0.2)].map(|(share, width)| Ring {
        centre: fork * share,
        radius: form.trunk_radius * width,
    });
    if form.fork > 0.0 {
        let ends = [trunk[0], trunk[4]];
        add_limb(
            &mut plant.solid,
            if detail < 4 { &trunk } else { &ends },
            (24 >> detail).max(3),
            &mut random,
        );
    }
    for (index, cluster) in (1..).zip(&clusters) {
        let mut random = Random::new([2, variant, index]);
        if detail < 3 || detail == 3 && index % 4 == 0 {
            let root = fork * (cluster.centre.y / form.middle * 1.3).clamp(0.8, 2.2);
            let elbow = root.midpoint(cluster.centre) + random.direction() * radii.x * 0.1;
            let limb = [(root, 0.3), (elbow, 0.17), (cluster.centre, 0.04)].map(|(centre, width)| Ring {
                centre,
                radius: form.trunk_radius * width,
            });
            add_limb(&mut plant.solid, &limb, 5 - detail.min(2), &mut random);
        }
        for _ in 0..leaves {
            cluster.add_leaf(&mut plant, middle, leaves, detail < 2, &mut random);
        }
    }
    plant
}

/// From afar the crown is one lumpy dome. It has no point at its top, which would make it a conifer.
fn add_crown(plant: &mut Plant, clusters: &[Cluster], middle: Vec3, radii: Vec3, is_last: bool, random: &mut Random) {
    let ring = |height: f32, width: f32| Ring {
        centre: middle + Vec3::Y * radii.y * height,
        radius: radii.x * width,
    };
    let apex = Corner {
        position: middle + Vec3::Y * radii.y * 0.85,
        normal: Vec3::Y,
        shade: clusters[0].shade * 0.85,
    };
    // So few triangles let a scatter merge its copies.
    let sides = if is_last { 3 } else { 6 };
    let rings = [ring(0.55, 0.8), ring(-0.55, 1.1)];
    add_cone(&mut plant.leaves, apex, &rings, sides, random);
}

impl Cluster {
    fn new(form: &Form, radii: Vec3, random: &mut Random) -> Self {
        let direction = (random.direction() + Vec3::Y * 0.25).normalize_or(Vec3::Y);
        let depth = random.between(0.1, 1.0).sqrt();
        Self {
            centre: Vec3::Y * form.middle + direction * radii * depth * 0.88,
            radius: radii.x * random.between(1.5, 2.4) / (form.clusters as f32).sqrt(),
            shade: Vec3::new(random.between(0.85, 1.25), 1.0, random.between(0.8, 1.1)) * random.between(0.8, 1.15),
        }
    }

    /// One of `count`. Fewer are larger, and cover as much.
    fn add_leaf(&self, plant: &mut Plant, crown: Vec3, count: u32, is_diamond: bool, random: &mut Random) {
        let direction = random.direction();
        let depth = random.between(0.05, 1.0).sqrt() * (1.0 - 1.0 / (count as f32).sqrt());
        let centre = self.centre + direction * Vec3::new(1.1, 0.7, 1.1) * self.radius * depth;
        let outward = (centre - crown).normalize_or(Vec3::Y) + direction * 0.5 + Vec3::Y * 0.4;
        let facing = (outward * 0.5 + random.direction()).normalize_or(Vec3::Y);
        // A few large leaves reach past the cluster's outline, where no other overlaps them.
        let area = LEAF_AREA_INDEX * (1.0 - 0.4 / count as f32) * std::f32::consts::PI * self.radius * self.radius
            / count as f32;
        let along = facing.cross(random.direction()).normalize_or(Vec3::X) * area.sqrt() * 0.8;
        let across = facing.cross(along) * 0.62;
        let shade = self.shade * random.between(0.8, 1.2);
        if is_diamond {
            let widest = centre - along * 0.2;
            let outline = [centre - along, widest + across, centre + along, widest - across];
            add_leaf(&mut plant.leaves, &outline, outward, shade);
        } else {
            let back = centre - along * 0.6;
            let outline = [back + across * 1.35, centre + along, back - across * 1.35];
            add_leaf(&mut plant.leaves, &outline, outward, shade);
        }
    }
}
