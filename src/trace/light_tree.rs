//! Chooses among glowing triangles by their power and nearness (after Conty Estevez and Kulla, 2018).

use glam::Vec3;

use super::{bvh::Aabb, geometry::Geometry, part::Part};
use crate::base::color::luminance;

/// Below this, a triangle is chosen by its power alone.
const MAX_DEPTH: usize = 10;

#[derive(Clone, Copy)]
pub struct Emitter {
    /// Among the geometry's parts.
    pub part: u32,
    pub triangle: u32,
    pub corners: [Vec3; 3],
    pub power: f32,
    /// Of it and those before it in its leaf.
    pub cumulative_power: f32,
}

/// A k-d tree, so that a triangle's centroid leads to its leaf.
pub struct Node {
    pub centre: Vec3,
    pub radius_squared: f32,
    pub power: f32,
    pub contents: Contents,
}

pub enum Contents {
    Split { axis: usize, at: f32, children: [usize; 2] },
    Leaf(std::ops::Range<usize>),
}

#[derive(Default)]
pub struct LightTree {
    /// The root is the last.
    pub nodes: Vec<Node>,
    pub emitters: Vec<Emitter>,
}

pub struct ChosenEmitter<'a> {
    pub emitter: &'a Emitter,
    pub chance: f32,
    /// What is left of the random number, in [0, 1).
    pub rest: f32,
}

impl Node {
    fn importance(&self, from: Vec3) -> f32 {
        self.power / self.centre.distance_squared(from).max(self.radius_squared)
    }
}

impl LightTree {
    pub fn new(geometry: &Geometry) -> Self {
        let mut emitters = Vec::new();
        for (part, index) in geometry.parts().zip(0..).filter(|(part, _)| part.is_sampled) {
            for triangle in 0..part.triangle_count() as u32 {
                let corners = part.corners(triangle);
                emitters.push(Emitter {
                    part: index,
                    triangle,
                    corners,
                    power: power(part, &corners),
                    cumulative_power: 0.0,
                });
            }
        }
        emitters.retain(|emitter| emitter.power.is_normal());
        let mut tree = Self::default();
        if !emitters.is_empty() {
            tree.add_node(&mut emitters, 0);
        }
        tree
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    fn add_node(&mut self, emitters: &mut [Emitter], depth: usize) -> usize {
        let corners = emitters.iter().flat_map(|emitter| emitter.corners);
        let bounds = corners.fold(Aabb::EMPTY, Aabb::including);
        let centroids = emitters.iter().map(|emitter| centroid(&emitter.corners));
        let span = centroids.fold(Aabb::EMPTY, Aabb::including);
        let axis = span.size().max_position();
        let at = span.centre()[axis];
        let is_above = |emitter: &Emitter| centroid(&emitter.corners)[axis] >= at;
        let mut below = 0;
        for index in 0..emitters.len() {
            if !is_above(&emitters[index]) {
                emitters.swap(below, index);
                below += 1;
            }
        }
        let contents = if depth < MAX_DEPTH && below > 0 && emitters.len() > 2 {
            let (low, high) = emitters.split_at_mut(below);
            let children = [self.add_node(low, depth + 1), self.add_node(high, depth + 1)];
            Contents::Split { axis, at, children }
        } else {
            self.add_leaf(emitters)
        };
        self.nodes.push(Node {
            centre: bounds.centre(),
            radius_squared: bounds.size().length_squared() / 4.0,
            power: emitters.iter().map(|emitter| emitter.power).sum(),
            contents,
        });
        self.nodes.len() - 1
    }

    fn add_leaf(&mut self, emitters: &[Emitter]) -> Contents {
        let first = self.emitters.len();
        let mut cumulative_power = 0.0;
        for emitter in emitters {
            cumulative_power += emitter.power;
            self.emitters.push(Emitter {
                cumulative_power,
                ..*emitter
            });
        }
        Contents::Leaf(first..self.emitters.len())
    }

    fn chance_of_first(&self, children: [usize; 2], from: Vec3) -> f32 {
        let [first, second] = children.map(|child| self.nodes[child].importance(from));
        first / (first + second)
    }

    pub fn choose(&self, from: Vec3, mut random: f32) -> Option<ChosenEmitter<'_>> {
        let mut node = self.nodes.last()?;
        let mut chance = 1.0;
        loop {
            match &node.contents {
                Contents::Split { children, .. } => {
                    let first = self.chance_of_first(*children, from);
                    let is_second = random >= first;
                    let share = if is_second { 1.0 - first } else { first };
                    random = (random - if is_second { first } else { 0.0 }) / share;
                    chance *= share;
                    node = &self.nodes[children[usize::from(is_second)]];
                }
                Contents::Leaf(range) => {
                    let emitters = &self.emitters[range.clone()];
                    let wanted = random * node.power;
                    let index = emitters.partition_point(|emitter| emitter.cumulative_power <= wanted);
                    let emitter = &emitters[index.min(emitters.len() - 1)];
                    return Some(ChosenEmitter {
                        emitter,
                        chance: chance * emitter.power / node.power,
                        rest: (1.0 - (emitter.cumulative_power - wanted) / emitter.power).clamp(0.0, 1.0),
                    });
                }
            }
        }
    }

    /// That `choose` gives a part's triangle with these corners.
    pub fn chance_of(&self, from: Vec3, part: &Part, corners: &[Vec3; 3]) -> f32 {
        let Some(mut node) = self.nodes.last() else { return 0.0 };
        let centroid = centroid(corners);
        let mut chance = 1.0;
        while let Contents::Split { axis, at, children } = node.contents {
            let first = self.chance_of_first(children, from);
            let is_second = centroid[axis] >= at;
            chance *= if is_second { 1.0 - first } else { first };
            node = &self.nodes[children[usize::from(is_second)]];
        }
        chance * power(part, corners) / node.power
    }
}

fn centroid(corners: &[Vec3; 3]) -> Vec3 {
    (corners[0] + corners[1] + corners[2]) / 3.0
}

/// Square to a triangle, and as long as its area.
pub fn area_vector(corners: &[Vec3; 3]) -> Vec3 {
    (corners[1] - corners[0]).cross(corners[2] - corners[0]) / 2.0
}

fn power(part: &Part, corners: &[Vec3; 3]) -> f32 {
    luminance(part.peak_emission()) * area_vector(corners).length()
}
