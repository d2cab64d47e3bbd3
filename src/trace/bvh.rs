//! An eight-way bounding volume hierarchy. Physics turns off glam's SIMD, and with it that of the ray-tracing crates.

use arrayvec::ArrayVec;
use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;
use rayon::prelude::*;

use super::{
    ray::Ray,
    simd::{LANES, Lanes, Vec3x8},
};

/// Children of a node.
const WIDTH: usize = LANES;

/// Fills the rest of a leaf that has too few items.
pub const NO_ITEM: u32 = u32::MAX;

/// Set in a child that is a leaf.
const LEAF: u32 = 1 << 31;
const NO_CHILD: u32 = u32::MAX;
const BINS: usize = 16;

/// From this depth on, splits are even. Eleven more levels hold any number of items, and each level leaves at most
/// seven children on the stack.
const DEEPEST_UNEVEN: usize = 16;
const STACK_SIZE: usize = (WIDTH - 1) * (DEEPEST_UNEVEN + 12);

/// A node over more items builds its children in parallel.
const MIN_PARALLEL_ITEMS: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    /// With room for the rounding of a ray that grazes it.
    pub fn around(points: &[Vec3]) -> Self {
        let tight = points.iter().copied().fold(Self::EMPTY, Self::including);
        let room = tight.size().max_element() * 2e-5 + tight.max.abs().max(tight.min.abs()) * 1e-6;
        Self {
            min: tight.min - room,
            max: tight.max + room,
        }
    }

    pub fn including(self, point: Vec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    fn half_area(self) -> f32 {
        let size = self.size().max(Vec3::ZERO);
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

/// bvh_node.wgsl has its twin.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Node {
    /// The low and the high side on X, then on Y and on Z.
    sides: [Lanes; 6],
    children: [u32; WIDTH],
}

impl Node {
    pub const WIDTH: usize = WIDTH;

    /// For a hierarchy that starts at `first_node`, and whose leaves have other numbers.
    pub fn renumbered(&self, first_node: u32, leaf_number: impl Fn(u32) -> u32) -> Self {
        let children = self.children.map(|child| renumbered(child, first_node, &leaf_number));
        Self { children, ..*self }
    }

    fn new(boxes: [Aabb; WIDTH], children: [u32; WIDTH]) -> Self {
        let side = |side: usize| boxes.map(|aabb| [aabb.min, aabb.max][side % 2][side / 2]);
        Self {
            sides: std::array::from_fn(side),
            children,
        }
    }
}

fn renumbered(child: u32, first_node: u32, leaf_number: impl Fn(u32) -> u32) -> u32 {
    match child {
        NO_CHILD => NO_CHILD,
        LEAF.. => leaf_number(child ^ LEAF) | LEAF,
        _ => child + first_node,
    }
}

/// Each node comes before its children.
#[derive(Clone, Default)]
pub struct Bvh<const LEAF_SIZE: usize> {
    pub nodes: Vec<Node>,
    /// The items of each leaf.
    pub leaves: Vec<[u32; LEAF_SIZE]>,
}

#[derive(Clone, Copy)]
struct Item {
    aabb: Aabb,
    index: u32,
}

/// Items that will be under one child.
struct Branch<'a> {
    aabb: Aabb,
    items: &'a mut [Item],
}

impl<'a> Branch<'a> {
    fn new(items: &'a mut [Item]) -> Self {
        Self {
            aabb: items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.aabb)),
            items,
        }
    }
}

/// A child, under the distance at which a ray enters it. As one integer, two are ordered with no branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting(u64);

impl Waiting {
    fn new(child: u32, distance: f32) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(child))
    }

    fn child(self) -> u32 {
        self.0 as u32
    }

    fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }
}

impl<const LEAF_SIZE: usize> Bvh<LEAF_SIZE> {
    /// Items are numbered in order. Those whose boxes are not finite are left out.
    pub fn new(boxes: impl Iterator<Item = Aabb>) -> Self {
        let numbered = boxes.zip(0..).map(|(aabb, index)| Item { aabb, index });
        let mut items: Vec<Item> = numbered.filter(|item| item.aabb.size().is_finite()).collect();
        let mut tree = Self::default();
        if !items.is_empty() {
            tree.add_node(&mut items, 0);
        }
        tree
    }

    fn add_node(&mut self, items: &mut [Item], depth: usize) -> u32 {
        let is_parallel = items.len() > MIN_PARALLEL_ITEMS;
        let branches = split(items, LEAF_SIZE, depth < DEEPEST_UNEVEN);
        let boxes = std::array::from_fn(|child| branches.get(child).map_or(Aabb::EMPTY, |branch| branch.aabb));
        let index = self.nodes.len();
        self.nodes.push(Node::new(boxes, [NO_CHILD; WIDTH]));
        if is_parallel {
            let build = |branch: Branch<'_>| {
                let mut subtree = Self::default();
                subtree.add_child(branch.items, depth + 1);
                subtree
            };
            let subtrees: Vec<Self> = branches.into_par_iter().map(build).collect();
            for (child, subtree) in subtrees.into_iter().enumerate() {
                self.nodes[index].children[child] = self.append(subtree);
            }
        } else {
            for (child, branch) in branches.into_iter().enumerate() {
                self.nodes[index].children[child] = self.add_child(branch.items, depth + 1);
            }
        }
        index as u32
    }

    fn add_child(&mut self, items: &mut [Item], depth: usize) -> u32 {
        if items.len() > LEAF_SIZE {
            return self.add_node(items, depth);
        }
        let leaf = std::array::from_fn(|slot| items.get(slot).map_or(NO_ITEM, |item| item.index));
        self.leaves.push(leaf);
        (self.leaves.len() as u32 - 1) | LEAF
    }

    /// Returns the child that the subtree's root has become.
    fn append(&mut self, subtree: Self) -> u32 {
        let first_node = self.nodes.len() as u32;
        let first_leaf = self.leaves.len() as u32;
        let leaf_number = |leaf: u32| leaf + first_leaf;
        let root = if subtree.nodes.is_empty() { LEAF } else { 0 };
        let nodes = subtree.nodes.iter();
        self.nodes
            .extend(nodes.map(|node| node.renumbered(first_node, leaf_number)));
        self.leaves.extend(subtree.leaves);
        renumbered(root, first_node, leaf_number)
    }

    /// The most nodes on the way to a leaf.
    pub fn levels(&self) -> usize {
        let mut levels = vec![1; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            for &child in node.children.iter().filter(|&&child| child < LEAF) {
                levels[child as usize] = levels[index] + 1;
            }
        }
        levels.into_iter().max().unwrap_or(0)
    }

    /// The same hierarchy, around items that have moved.
    pub fn refitted(&self, box_of: impl Fn(u32) -> Aabb) -> Self {
        let mut tree = self.clone();
        let mut node_boxes = vec![Aabb::EMPTY; self.nodes.len()];
        for (index, node) in tree.nodes.iter_mut().enumerate().rev() {
            let boxes = node.children.map(|child| match child {
                NO_CHILD => Aabb::EMPTY,
                LEAF.. => {
                    let items = self.leaves[(child ^ LEAF) as usize].into_iter();
                    let boxes = items.filter(|&item| item != NO_ITEM).map(&box_of);
                    boxes.fold(Aabb::EMPTY, Aabb::union)
                }
                _ => node_boxes[child as usize],
            });
            node_boxes[index] = boxes.into_iter().fold(Aabb::EMPTY, Aabb::union);
            *node = Node::new(boxes, node.children);
        }
        tree
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Visits the leaves along a ray, mostly near ones first. A visit gets how far the ray still reaches, and returns
    /// its new reach; 0 ends the walk.
    #[inline(always)]
    pub fn walk<S: Simd>(&self, simd: S, ray: &Ray, mut reach: f32, mut visit: impl FnMut(usize, f32) -> f32) -> f32 {
        if self.is_empty() {
            return reach;
        }
        let slabs = SlabTest::new(simd, ray);
        let mut stack = ArrayVec::<Waiting, STACK_SIZE>::new();
        let mut current = 0;
        loop {
            if current & LEAF == 0 {
                let node = &self.nodes[current as usize];
                let Crossings { mut mask, distances } = slabs.cross(simd, node, reach);
                let mut next_crossed = || {
                    let lane = mask.trailing_zeros() as usize % WIDTH;
                    let is_any = mask != 0;
                    mask &= mask.wrapping_sub(1);
                    is_any.then(|| Waiting::new(node.children[lane], distances[lane]))
                };
                if let Some(mut nearest) = next_crossed() {
                    while let Some(other) = next_crossed() {
                        stack.push(nearest.max(other));
                        nearest = nearest.min(other);
                    }
                    current = nearest.child();
                    continue;
                }
            } else if current != NO_CHILD {
                reach = visit((current ^ LEAF) as usize, reach);
                if reach <= 0.0 {
                    return reach;
                }
            }
            current = loop {
                match stack.pop() {
                    Some(waiting) if waiting.distance() <= reach => break waiting.child(),
                    Some(_) => {}
                    None => return reach,
                }
            };
        }
    }
}

/// One ray against eight boxes at once (Kay and Kajiya, 1986).
struct SlabTest<S: Simd> {
    origin: [f32x8<S>; 3],
    inverse_direction: [f32x8<S>; 3],
    /// On each axis, 1 if the ray meets a box's high side first.
    entry_sides: [usize; 3],
}

struct Crossings {
    /// A bit for each child.
    mask: u32,
    distances: Lanes,
}

impl<S: Simd> SlabTest<S> {
    #[inline(always)]
    fn new(simd: S, ray: &Ray) -> Self {
        let invert = |along: f32| 1.0 / if along.abs() < 1e-20 { 1e-20 } else { along };
        let inverse = ray.direction.map(invert);
        Self {
            origin: Vec3x8::splat(simd, ray.origin).to_array(),
            inverse_direction: Vec3x8::splat(simd, inverse).to_array(),
            entry_sides: [inverse.x < 0.0, inverse.y < 0.0, inverse.z < 0.0].map(usize::from),
        }
    }

    #[inline(always)]
    fn cross(&self, simd: S, node: &Node, reach: f32) -> Crossings {
        let mut enters = f32x8::splat(simd, 0.0);
        let mut leaves = f32x8::splat(simd, reach);
        for axis in 0..3 {
            let entry: f32x8<S> = node.sides[2 * axis + self.entry_sides[axis]].simd_into(simd);
            let exit: f32x8<S> = node.sides[2 * axis + 1 - self.entry_sides[axis]].simd_into(simd);
            enters = ((entry - self.origin[axis]) * self.inverse_direction[axis]).max(enters);
            leaves = ((exit - self.origin[axis]) * self.inverse_direction[axis]).min(leaves);
        }
        Crossings {
            mask: enters.simd_le(leaves).to_bitmask() as u32,
            distances: enters.to_array(),
        }
    }
}

/// Splits the largest branch until there are eight, or all fit in leaves.
fn split(items: &mut [Item], leaf_size: usize, may_be_uneven: bool) -> Vec<Branch<'_>> {
    let size = |branch: &Branch<'_>| {
        if may_be_uneven {
            branch.aabb.half_area()
        } else {
            branch.items.len() as f32
        }
    };
    let mut branches = vec![Branch::new(items)];
    while branches.len() < WIDTH {
        let splittable = (0..branches.len()).filter(|&index| branches[index].items.len() > leaf_size);
        let Some(largest) = splittable.max_by(|&a, &b| size(&branches[a]).total_cmp(&size(&branches[b]))) else {
            break;
        };
        let items = branches.swap_remove(largest).items;
        let cut = may_be_uneven.then(|| partition(items, leaf_size)).flatten();
        let (below, above) = items.split_at_mut(cut.unwrap_or(items.len() / 2));
        branches.push(Branch::new(below));
        branches.push(Branch::new(above));
    }
    branches
}

#[derive(Clone, Copy)]
struct Bin {
    aabb: Aabb,
    count: usize,
}

impl Bin {
    const EMPTY: Self = Self {
        aabb: Aabb::EMPTY,
        count: 0,
    };

    fn union(self, other: Self) -> Self {
        Self {
            aabb: self.aabb.union(other.aabb),
            count: self.count + other.count,
        }
    }

    fn cost(self, leaf_size: usize) -> f32 {
        self.aabb.half_area() * self.count.div_ceil(leaf_size) as f32
    }
}

struct Cut {
    axis: usize,
    first_bin_above: usize,
}

/// Sorts the items to the two sides of the cut with the least surface area cost (Wald, 2007), if there is one.
fn partition(items: &mut [Item], leaf_size: usize) -> Option<usize> {
    let centres = items.iter().map(|item| item.aabb.centre());
    let span = centres.fold(Aabb::EMPTY, Aabb::including);
    let scale = BINS as f32 / span.size().max(Vec3::splat(1e-20));
    let bins_of = |item: &Item| {
        let place = (item.aabb.centre() - span.min) * scale;
        place.to_array().map(|along| (along as usize).min(BINS - 1))
    };
    let mut rows = [[Bin::EMPTY; BINS]; 3];
    for item in items.iter() {
        for (row, bin) in rows.iter_mut().zip(bins_of(item)) {
            row[bin].aabb = row[bin].aabb.union(item.aabb);
            row[bin].count += 1;
        }
    }
    let cut = cheapest_cut(&rows, leaf_size)?;
    let mut below = 0;
    for index in 0..items.len() {
        if bins_of(&items[index])[cut.axis] < cut.first_bin_above {
            items.swap(index, below);
            below += 1;
        }
    }
    Some(below)
}

fn cheapest_cut(rows: &[[Bin; BINS]; 3], leaf_size: usize) -> Option<Cut> {
    let mut least_cost = f32::INFINITY;
    let mut cheapest = None;
    for (axis, row) in rows.iter().enumerate() {
        let mut above = *row;
        for bin in (0..BINS - 1).rev() {
            above[bin] = above[bin].union(above[bin + 1]);
        }
        let mut below = row[0];
        for bin in 1..BINS {
            let cost = below.cost(leaf_size) + above[bin].cost(leaf_size);
            if below.count > 0 && above[bin].count > 0 && cost < least_cost {
                least_cost = cost;
                cheapest = Some(Cut {
                    axis,
                    first_bin_above: bin,
                });
            }
            below = below.union(row[bin]);
        }
    }
    cheapest
}
