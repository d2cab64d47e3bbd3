//! The indirect light over a grid of points that a view sees.

use std::ops::{Add, Mul};

use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::{
    Lit,
    gather::{Found, Gatherer, Receiver, Split},
};
use crate::picture::Grid;

/// Each 4×4 block holds every turn of the pattern, with neighbours far apart in it (Bayer, 1973).
const TURNS: [[usize; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// A filter of these weights counts every turn equally.
const TAPS: [(i32, f32); 4] = [(-2, 0.5), (-1, 1.0), (1, 1.0), (2, 0.5)];

/// The roughness from which reflections are blurred over the whole block.
const FULLY_BLURRED: f32 = 0.15;

/// Meshes shade terrain out to the first of these many diagonals of their box, and fade out by the second.
const REACH_ON_TERRAIN: [f64; 2] = [1.0, 2.0];

#[derive(Clone, Copy)]
pub struct Indirect {
    pub matt: Split,
    pub glossy: Split,
}

impl Lit<'_> {
    /// `corner` is the grid's place in the picture, in points.
    pub fn light(&self, receivers: &Grid<Option<Receiver>>, corner: IVec2) -> Grid<Indirect> {
        let width = receivers.size.x as usize;
        let bounds = self.probes.world.set.bounds.union(self.movers.bounds);
        let strength = |receiver: &Receiver| {
            let (point, [full, none]) = (receiver.position.as_dvec3(), REACH_ON_TERRAIN);
            let diagonals = point.distance(point.max(bounds.min).min(bounds.max)) / bounds.size().length();
            if receiver.is_ground { ((none - diagonals) / (none - full)).clamp(0.0, 1.0) as f32 } else { 1.0 }
        };
        let receivers = &Grid::from_fn(receivers.size, |x, y| receivers.at(x, y).filter(|each| strength(each) > 0.0));
        let mut found = Grid::filled(receivers.size, Default::default());
        let rows = found.pixels.par_chunks_mut(width).zip(receivers.pixels.par_chunks(width)).enumerate();
        rows.with_max_len(8).for_each_init(
            || Gatherer::new(self.probes, &self.movers),
            |gatherer, (y, (row, receivers))| {
                for (x, (found, receiver)) in row.iter_mut().zip(receivers).enumerate() {
                    let turn = TURNS[(y + corner.y as usize) % 4][(x + corner.x as usize) % 4];
                    *found = receiver.as_ref().map_or(*found, |receiver| gatherer.gather(receiver, turn));
                }
            },
        );
        let blurred = blur(&blur(&found, receivers, IVec2::X), receivers, IVec2::Y);
        Grid::from_fn(receivers.size, |x, y| {
            let ((found, glossy), strength) = (blurred.at(x, y), receivers.at(x, y).as_ref().map_or(0.0, strength));
            let fade = |split: Split| split * strength + Split::OPEN * (1.0 - strength);
            Indirect { matt: fade(found.light()), glossy: fade(glossy) }
        })
    }
}

/// Along one axis, among points of the same surface.
fn blur(found: &Grid<(Found, Split)>, receivers: &Grid<Option<Receiver>>, axis: IVec2) -> Grid<(Found, Split)> {
    fn added<T: Add<Output = T> + Mul<f32, Output = T>>((sum, total): (T, f32), value: T, weight: f32) -> (T, f32) {
        (sum + value * weight, total + weight)
    }
    let index = |place: IVec2| {
        place.as_uvec2().cmplt(found.size).all().then(|| place.y as usize * found.size.x as usize + place.x as usize)
    };
    Grid::from_fn(found.size, |x, y| {
        let (own, place) = (found.at(x, y), IVec2::new(x as i32, y as i32));
        let Some(centre) = index(place).and_then(|index| receivers.pixels[index].as_ref()) else { return own };
        let (mut matt, mut glossy) = ((own.0, 1.0), (own.1, 1.0));
        for (step, weight) in TAPS {
            let Some(index) = index(place + axis * step) else { continue };
            let Some(other) = &receivers.pixels[index] else { continue };
            let weight = weight * likeness(centre, other);
            let spread = (centre.roughness / FULLY_BLURRED).min(1.0).powi(step.abs());
            let is_alike = other.is_glossy && (centre.roughness - other.roughness).abs() < 0.2;
            matt = added(matt, found.pixels[index].0, weight);
            glossy = added(glossy, found.pixels[index].1, if is_alike { weight * spread } else { 0.0 });
        }
        (matt.0 * (1.0 / matt.1), glossy.0 * (1.0 / glossy.1))
    })
}

/// 1 for two points on one gently curved surface, falling to 0 across a crease or an outline.
fn likeness(a: &Receiver, b: &Receiver) -> f32 {
    let offset: Vec3 = b.position - a.position;
    let off_plane = offset.dot(a.face_normal).abs().max(offset.dot(b.face_normal).abs()) / (offset.length() + a.pixel);
    ((a.face_normal.dot(b.face_normal) - 0.6) * 4.0).clamp(0.0, 1.0) * ((0.5 - off_plane) * 5.0).clamp(0.0, 1.0)
}
