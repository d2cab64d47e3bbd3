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
    /// What its copies turn about.
    pivot: DVec3,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Placement {
    pub prototype: usize,
    pub shift: DVec3,
    /// Radians about +Y.
    pub turn: f64,
}

impl Placement {
    pub fn matrix(&self, pivot: DVec3) -> DAffine3 {
        let turn = if self.turn == 0.0 {
            DAffine3::IDENTITY
        } else {
            DAffine3::from_rotation_y(self.turn)
        };
        DAffine3 {
            translation: pivot - turn.transform_vector3(pivot) + self.shift,
            ..turn
        }
    }
}

impl Prototype {
    pub fn new(instances: Vec<Instance>, crowds: Vec<Crowd>, pivot: DVec3) -> Self {
        let boxes = instances
            .iter()
            .map(|each| each.bounds().transformed(&each.world_from_mesh));
        let bounds = boxes
            .chain(crowds.iter().map(|crowd| crowd.sphere.bounds()))
            .fold(Bounds::EMPTY, Bounds::union);
        let count = instances.len() + crowds.iter().map(|crowd| crowd.count).sum::<usize>();
        Self {
            sphere: if count == 0 { Bounds::around([pivot]) } else { bounds }.sphere(),
            instances,
            crowds,
            count,
            pivot,
        }
    }
}

impl Crowd {
    pub fn new(mut prototypes: Vec<Prototype>, copies: Vec<Placement>) -> Self {
        let moves = prototypes.iter().any(|prototype| {
            prototype.instances.iter().any(|each| each.moves) || prototype.crowds.iter().any(|crowd| crowd.moves)
        });
        // Bounce light keeps what stands still, and must not be given a part of a figure that the view may drop.
        prototypes
            .iter_mut()
            .flat_map(|prototype| &mut prototype.instances)
            .for_each(|each| each.moves = moves);
        let around = |copy: &Placement| {
            prototypes[copy.prototype]
                .sphere
                .moved(&copy.matrix(prototypes[copy.prototype].pivot))
                .bounds()
        };
        let sphere = copies.iter().map(around).fold(Bounds::EMPTY, Bounds::union).sphere();
        Self {
            count: copies.iter().map(|copy| prototypes[copy.prototype].count).sum(),
            prototypes,
            copies,
            sphere,
            moves,
        }
    }

    /// Below all of it.
    pub fn floor(&self) -> f64 {
        let lowest = |copy: &Placement| self.prototypes[copy.prototype].sphere.bounds().min.y + copy.shift.y;
        self.copies.iter().map(lowest).fold(f64::INFINITY, f64::min)
    }

    /// Walks down the spheres that `wanted` accepts, with whether what is in them moves, and gives each instance there
    /// to `take`, with its number. With `all`, it gives the others too, marked as unwanted.
    pub fn expand(
        &self,
        all: bool,
        wanted: &mut impl FnMut(Sphere, bool) -> bool,
        take: &mut impl FnMut(Instance, usize, bool),
    ) {
        self.expand_at((&DAffine3::IDENTITY, 0), true, all, wanted, take);
    }

    fn expand_at(
        &self,
        (placing, mut next): (&DAffine3, usize),
        is_wanted: bool,
        all: bool,
        wanted: &mut impl FnMut(Sphere, bool) -> bool,
        take: &mut impl FnMut(Instance, usize, bool),
    ) {
        let is_wanted = is_wanted && wanted(self.sphere.moved(placing), self.moves);
        for copy in if is_wanted || all { &self.copies[..] } else { &[] } {
            let prototype = &self.prototypes[copy.prototype];
            let placing = *placing * copy.matrix(prototype.pivot);
            let is_wanted = is_wanted && wanted(prototype.sphere.moved(&placing), self.moves);
            if is_wanted || all {
                for (number, each) in (next..).zip(&prototype.instances) {
                    take(
                        Instance {
                            world_from_mesh: placing * each.world_from_mesh,
                            ..each.clone()
                        },
                        number,
                        is_wanted,
                    );
                }
                prototype
                    .crowds
                    .iter()
                    .fold(next + prototype.instances.len(), |first, crowd| {
                        crowd.expand_at((&placing, first), is_wanted, all, wanted, take);
                        first + crowd.count
                    });
            }
            next += prototype.count;
        }
    }
}
