//! Many copies of a few poses, as plain data. They become instances only where a view or a light needs them.

use glam::{DAffine3, DVec3};
use serde::Serialize;

use super::Instance;
use crate::geometry::bounds::{Bounds, Sphere};

#[derive(Debug, Serialize)]
pub struct Crowd {
    prototypes: Vec<Prototype>,
    copies: Vec<Placement>,
    sphere: Sphere,
    moves: bool,
    /// The instances of all its copies.
    pub count: usize,
}

/// A subtree in one pose, where the original stands.
#[derive(Debug, Serialize)]
pub struct Prototype {
    instances: Vec<Instance>,
    crowds: Vec<Crowd>,
    sphere: Sphere,
    count: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Placement {
    pub prototype: usize,
    /// From where the original stands.
    pub matrix: DAffine3,
    pub fade: Fade,
}

/// The samples that show a copy, by their place in [0, 1). Two levels of detail share them out, and so cross-fade.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fade {
    pub from: f32,
    pub to: f32,
}

impl Fade {
    pub const WHOLE: Self = Self { from: 0.0, to: 1.0 };

    pub fn shows_in(self, place: f64) -> bool {
        (self.from..self.to).contains(&(place as f32))
    }
}

/// A crowd, or one copy in it, which is kept or culled as a whole.
#[derive(Clone, Copy)]
pub struct CrowdGroup {
    /// In the world.
    pub sphere: Sphere,
    pub moves: bool,
    pub fade: Fade,
}

/// One instance of one copy.
pub struct CrowdMember {
    pub instance: Instance,
    /// Its place among all the crowd's instances, whichever of them are culled.
    pub number: usize,
    pub is_wanted: bool,
}

/// Where the walk over nested crowds has come to.
#[derive(Clone, Copy)]
struct Parent {
    world_from_crowd: DAffine3,
    first_number: usize,
    is_wanted: bool,
}

impl Prototype {
    /// If it is empty, it lies at `pivot`.
    pub fn new(instances: Vec<Instance>, crowds: Vec<Crowd>, pivot: DVec3) -> Self {
        let count = instances.len() + crowds.iter().map(|crowd| crowd.count).sum::<usize>();
        let own_boxes = instances.iter().map(Instance::world_bounds);
        let nested_boxes = crowds.iter().map(|crowd| crowd.sphere.bounds());
        let bounds = match count {
            0 => Bounds::around([pivot]),
            _ => own_boxes.chain(nested_boxes).fold(Bounds::EMPTY, Bounds::union),
        };
        Self {
            sphere: bounds.sphere(),
            instances,
            crowds,
            count,
        }
    }

    fn moves(&self) -> bool {
        self.instances.iter().any(|instance| instance.moves) || self.crowds.iter().any(|crowd| crowd.moves)
    }
}

impl Crowd {
    pub fn new(mut prototypes: Vec<Prototype>, copies: Vec<Placement>) -> Self {
        let moves = prototypes.iter().any(Prototype::moves);
        // Indirect light keeps what stands still, and must not be given a part of a figure that the view may drop.
        for instance in prototypes.iter_mut().flat_map(|prototype| &mut prototype.instances) {
            instance.moves = moves;
        }
        let bounds_of = |copy: &Placement| {
            let prototype = &prototypes[copy.prototype];
            prototype.sphere.moved(&copy.matrix).bounds()
        };
        let sphere = copies.iter().map(bounds_of).fold(Bounds::EMPTY, Bounds::union).sphere();
        let count = copies.iter().map(|copy| prototypes[copy.prototype].count).sum();
        Self {
            prototypes,
            copies,
            sphere,
            moves,
            count,
        }
    }

    pub fn copies(&self) -> &[Placement] {
        &self.copies
    }

    /// Below all of it.
    pub fn floor(&self) -> f64 {
        let lowest = |copy: &Placement| {
            self.prototypes[copy.prototype]
                .sphere
                .moved(&copy.matrix)
                .bounds()
                .min
                .y
        };
        self.copies.iter().map(lowest).fold(f64::INFINITY, f64::min)
    }

    /// Walks down the groups that `wanted` accepts, and gives each instance there to `take`. With `keeps_all`, it gives
    /// the others too.
    pub fn expand(
        &self,
        keeps_all: bool,
        wanted: &mut impl FnMut(CrowdGroup) -> bool,
        take: &mut impl FnMut(CrowdMember),
    ) {
        let root = Parent {
            world_from_crowd: DAffine3::IDENTITY,
            first_number: 0,
            is_wanted: true,
        };
        self.expand_within(root, keeps_all, wanted, take);
    }

    fn expand_within(
        &self,
        parent: Parent,
        keeps_all: bool,
        wanted: &mut impl FnMut(CrowdGroup) -> bool,
        take: &mut impl FnMut(CrowdMember),
    ) {
        let group = |sphere: Sphere, fade: Fade| CrowdGroup {
            sphere,
            fade,
            moves: self.moves,
        };
        let is_crowd_wanted =
            parent.is_wanted && wanted(group(self.sphere.moved(&parent.world_from_crowd), Fade::WHOLE));
        if !is_crowd_wanted && !keeps_all {
            return;
        }
        let mut number = parent.first_number;
        for copy in &self.copies {
            let prototype = &self.prototypes[copy.prototype];
            let world_from_copy = parent.world_from_crowd * copy.matrix;
            let is_wanted = is_crowd_wanted && wanted(group(prototype.sphere.moved(&world_from_copy), copy.fade));
            // One that fades may be unwanted because another level of detail stands in its place.
            let is_extra = keeps_all && copy.fade == Fade::WHOLE;
            if !is_wanted && !is_extra {
                number += prototype.count;
                continue;
            }
            for original in &prototype.instances {
                let instance = Instance {
                    world_from_mesh: world_from_copy * original.world_from_mesh,
                    ..original.clone()
                };
                take(CrowdMember {
                    instance,
                    number,
                    is_wanted,
                });
                number += 1;
            }
            for nested in &prototype.crowds {
                nested.expand_within(
                    Parent {
                        world_from_crowd: world_from_copy,
                        first_number: number,
                        is_wanted,
                    },
                    keeps_all,
                    wanted,
                    take,
                );
                number += nested.count;
            }
        }
    }
}
