//! A four-way tree of boxes. Physics turns off glam's SIMD, and with it that of the ray-tracing crates.

use glam::Vec3;
use wide::f32x4;

/// Items in a leaf.
pub const WIDTH: usize = 4;

const LEAF: u32 = 1 << 31;
const BINS: usize = 12;

/// From this depth on, splits are even, which bounds the stack.
const DEEPEST_UNEVEN: usize = 14;
const STACK: usize = 96;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    /// With room for the rounding of a ray that grazes it.
    pub fn around(points: &[Vec3]) -> Self {
        let tight = points
            .iter()
            .fold(Self::EMPTY, |all, &point| all.union(Self { min: point, max: point }));
        let room = (tight.max - tight.min).max_element() * 2e-5 + tight.max.abs().max(tight.min.abs()) * 1e-6;
        Self {
            min: tight.min - room,
            max: tight.max + room,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn half_area(self) -> f32 {
        let size = (self.max - self.min).max(Vec3::ZERO);
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
}

impl Ray {
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

struct Node {
    /// The low and the high side on X, then on Y and on Z.
    sides: [f32x4; 6],
    children: [u32; 4],
}

#[derive(Default)]
pub struct Bvh {
    nodes: Vec<Node>,
    /// The items of each leaf. A leaf with too few repeats its last.
    pub leaves: Vec<[u32; WIDTH]>,
}

type Item = (Aabb, u32);

impl Bvh {
    pub fn new(boxes: impl Iterator<Item = Aabb>) -> Self {
        let is_finite = |(aabb, _): &Item| aabb.min.is_finite() && aabb.max.is_finite();
        let (mut tree, mut items) = (Self::default(), boxes.zip(0..).filter(is_finite).collect::<Vec<Item>>());
        if !items.is_empty() {
            tree.add_node(&mut items, 0);
        }
        tree
    }

    fn add_node(&mut self, items: &mut [Item], depth: usize) -> u32 {
        fn bounded(items: &mut [Item]) -> (Aabb, &mut [Item]) {
            (items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.0)), items)
        }
        let mut parts = vec![bounded(items)];
        while parts.len() < 4 {
            let splittable = (0..parts.len()).filter(|&part| parts[part].1.len() > WIDTH);
            let size = |part: usize| match depth < DEEPEST_UNEVEN {
                true => parts[part].0.half_area(),
                false => parts[part].1.len() as f32,
            };
            let Some(largest) = splittable.max_by(|&a, &b| size(a).total_cmp(&size(b))) else {
                break;
            };
            let (_, items) = parts.swap_remove(largest);
            let cut = if depth < DEEPEST_UNEVEN { partition(items) } else { None }.unwrap_or(items.len() / 2);
            parts.extend(<[_; 2]>::from(items.split_at_mut(cut)).map(bounded));
        }
        let index = self.nodes.len();
        let side = |side: usize| {
            f32x4::from([0, 1, 2, 3].map(|child| {
                let aabb = parts.get(child).map_or(Aabb::EMPTY, |part| part.0);
                [aabb.min, aabb.max][side % 2][side / 2]
            }))
        };
        self.nodes.push(Node {
            sides: std::array::from_fn(side),
            children: [0; 4],
        });
        for (child, (_, items)) in parts.into_iter().enumerate() {
            self.nodes[index].children[child] = if items.len() > WIDTH {
                self.add_node(items, depth + 1)
            } else {
                self.leaves
                    .push(std::array::from_fn(|slot| items[slot.min(items.len() - 1)].1));
                (self.leaves.len() as u32 - 1) | LEAF
            };
        }
        index as u32
    }

    /// Visits the leaves along a ray, mostly near ones first. A visit gets how far the ray still reaches, and returns
    /// its new reach; 0 ends the walk.
    #[inline]
    pub fn walk(&self, ray: &Ray, mut reach: f32, mut visit: impl FnMut(usize, f32) -> f32) -> f32 {
        if self.nodes.is_empty() {
            return reach;
        }
        let inverse = ray
            .direction
            .to_array()
            .map(|along| 1.0 / if along.abs() < 1e-20 { 1e-20 } else { along });
        let entry = [0, 1, 2].map(|axis| 2 * axis + usize::from(inverse[axis] < 0.0));
        let (origin, inverse) = (ray.origin.to_array().map(f32x4::splat), inverse.map(f32x4::splat));
        let (mut stack, mut waiting, mut current) = ([0; STACK], 0, 0);
        loop {
            if current & LEAF == 0 {
                let node = &self.nodes[current as usize];
                let to = |axis: usize, flip: usize| (node.sides[entry[axis] ^ flip] - origin[axis]) * inverse[axis];
                let enters = to(0, 0).fast_max(to(1, 0)).fast_max(to(2, 0).fast_max(f32x4::ZERO));
                let leaves = to(0, 1)
                    .fast_min(to(1, 1))
                    .fast_min(to(2, 1).fast_min(f32x4::splat(reach)));
                let (mut crossed, enters) = (enters.simd_le(leaves).to_bitmask(), enters.to_array());
                if crossed != 0 {
                    let mut nearest = crossed.trailing_zeros() as usize % 4;
                    crossed &= crossed - 1;
                    while crossed != 0 {
                        let other = crossed.trailing_zeros() as usize % 4;
                        let is_nearer = enters[other] < enters[nearest];
                        stack[waiting] = node.children[if is_nearer { nearest } else { other }];
                        nearest = if is_nearer { other } else { nearest };
                        waiting += 1;
                        crossed &= crossed - 1;
                    }
                    current = node.children[nearest];
                    continue;
                }
            } else {
                reach = visit((current ^ LEAF) as usize, reach);
            }
            if waiting == 0 || reach <= 0.0 {
                return reach;
            }
            waiting -= 1;
            current = stack[waiting];
        }
    }
}

/// Sorts the items to the two sides of the cut with the least surface area cost (Wald, 2007), if there is one.
fn partition(items: &mut [Item]) -> Option<usize> {
    let centre = |item: &Item| item.0.min + item.0.max;
    let centres = items.iter().fold(Aabb::EMPTY, |all, item| {
        all.union(Aabb {
            min: centre(item),
            max: centre(item),
        })
    });
    let scale = BINS as f32 / (centres.max - centres.min).max(Vec3::splat(1e-20));
    let bins_of = |item: &Item| {
        ((centre(item) - centres.min) * scale)
            .to_array()
            .map(|at| (at as usize).min(BINS - 1))
    };
    let mut bins = [[(Aabb::EMPTY, 0usize); BINS]; 3];
    for item in items.iter() {
        for (row, bin) in bins.iter_mut().zip(bins_of(item)) {
            row[bin] = (row[bin].0.union(item.0), row[bin].1 + 1);
        }
    }
    let join = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(b.0), a.1 + b.1);
    let cost = |(aabb, count): (Aabb, usize)| aabb.half_area() * count.div_ceil(WIDTH) as f32;
    let mut best = (f32::INFINITY, None);
    for (axis, row) in bins.iter().enumerate() {
        let (mut above, mut below) = (*row, row[0]);
        (0..BINS - 1)
            .rev()
            .for_each(|bin| above[bin] = join(above[bin], above[bin + 1]));
        for bin in 1..BINS {
            if below.1 > 0 && above[bin].1 > 0 && cost(below) + cost(above[bin]) < best.0 {
                best = (cost(below) + cost(above[bin]), Some((axis, bin)));
            }
            below = join(below, row[bin]);
        }
    }
    let ((axis, bin), mut cut) = (best.1?, 0);
    for index in 0..items.len() {
        if bins_of(&items[index])[axis] < bin {
            items.swap(index, cut);
            cut += 1;
        }
    }
    Some(cut)
}
