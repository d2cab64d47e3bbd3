//! The indirect light over a grid of points that a view sees.

use std::ops::{Add, Mul};

use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::{
    Lit,
    gather::{Found, Gatherer, Receiver, Split},
};
use crate::base::picture::Grid;

/// Each 4×4 block holds every turn of the pattern, with neighbours far apart in it (Bayer, 1973).
const TURNS: [[usize; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// The steps to the other three turns in a row, each with the step to its twin, which casts the same rays.
const TAPS: [[i32; 2]; 3] = [[1, -3], [-1, 3], [2, -2]];

/// The roughness over which reflections come to be blurred over a block of points, and over a block of blocks.
const BLURRED: [[f32; 2]; 2] = [[0.0, 0.15], [0.12, 0.3]];

/// Meshes shade terrain out to the first of these many diagonals of their box, and fade out by the second.
const REACH_ON_TERRAIN: [f64; 2] = [1.0, 2.0];

#[derive(Clone, Copy)]
pub struct Indirect {
    pub matt: Split,
    pub glossy: Split,
    /// The lights that are hidden from here and from the points around, as `Gatherer::hidden_lights` numbers them.
    pub hidden: u8,
}

impl Lit<'_> {
    /// `corner` is the grid's place in the picture, in points.
    pub fn light(&self, receivers: &Grid<Option<Receiver>>, corner: IVec2) -> Grid<Indirect> {
        let width = receivers.size.x as usize;
        let bounds = self.probes.world.set.bounds.union(self.movers.bounds);
        let strength = |receiver: &Receiver| {
            let (point, [full, none]) = (receiver.position.as_dvec3(), REACH_ON_TERRAIN);
            let diagonals = point.distance(point.max(bounds.min).min(bounds.max)) / bounds.size().length();
            if receiver.is_ground && bounds.is_empty() {
                0.0
            } else if receiver.is_ground {
                ((none - diagonals) / (none - full)).clamp(0.0, 1.0) as f32
            } else {
                1.0
            }
        };
        let receivers = &Grid::from_fn(receivers.size, |x, y| {
            receivers.at(x, y).filter(|each| strength(each) > 0.0)
        });
        let mut found = Grid::<(Found, Split)>::filled(receivers.size, Default::default());
        let rows = found
            .pixels
            .par_chunks_mut(width)
            .zip(receivers.pixels.par_chunks(width))
            .enumerate();
        rows.with_max_len(8).for_each_init(
            || Gatherer::new(self.probes, &self.movers),
            |gatherer, (y, (row, receivers))| {
                for (x, (found, receiver)) in row.iter_mut().zip(receivers).enumerate() {
                    let (x, y) = (x + corner.x as usize, y + corner.y as usize);
                    let turns = [TURNS[y % 4][x % 4], TURNS[y / 4 % 4][x / 4 % 4]];
                    *found = receiver
                        .as_ref()
                        .map_or(*found, |receiver| gatherer.gather(receiver, turns));
                }
            },
        );
        let gatherer = Gatherer::new(self.probes, &self.movers);
        let hidden = Grid::from_fn(found.size, |x, y| {
            receivers.at(x, y).map_or([0; 2], |each| gatherer.hidden_lights(&each))
        });
        let (matt, glossy) = (
            Grid::from_fn(found.size, |x, y| found.at(x, y).0),
            Grid::from_fn(found.size, |x, y| found.at(x, y).1),
        );
        // Once cancels the pattern on an even surface. Twice also hides it where the light changes fast.
        let matt = (0..2).fold(matt, |matt, _| blur(matt, receivers, 1, |_, _, _| 1.0));
        let glossy = [1, 4]
            .into_iter()
            .zip(BLURRED)
            .fold(glossy, |glossy, (stride, [sharp, blurred])| {
                blur(glossy, receivers, stride, |centre, other, step| {
                    let is_alike = other.is_glossy && (centre.roughness - other.roughness).abs() < 0.2;
                    let spread = ((centre.roughness - sharp) / (blurred - sharp)).clamp(0.0, 1.0) * f32::from(is_alike);
                    // On a curved surface, neighbours soon look elsewhere.
                    let turned = centre.normal.distance_squared(other.normal) / (centre.roughness.powi(4) + 1e-9);
                    let overlap = if stride == 1 {
                        1.0
                    } else {
                        (2.0 - 2.0 * turned).clamp(0.0, 1.0)
                    };
                    overlap * if step.abs() == 1 { spread } else { spread * spread }
                })
            });
        Grid::from_fn(receivers.size, |x, y| {
            let (found, glossy, strength) = (
                matt.at(x, y),
                glossy.at(x, y),
                receivers.at(x, y).as_ref().map_or(0.0, strength),
            );
            let fade = |split: Split| split * strength + Split::OPEN * (1.0 - strength);
            Indirect {
                matt: fade(found.light()),
                glossy: fade(glossy),
                hidden: hidden_all_around(&hidden, receivers, x, y),
            }
        })
    }
}

/// Among points of the same surface, `stride` apart. `spread` weighs a neighbour that is so many strides away.
fn blur<T>(
    values: Grid<T>,
    receivers: &Grid<Option<Receiver>>,
    stride: i32,
    spread: impl Fn(&Receiver, &Receiver, i32) -> f32 + Sync,
) -> Grid<T>
where
    T: Copy + Send + Sync + Add<Output = T> + Mul<f32, Output = T>,
{
    let size = values.size;
    let at = |place: IVec2| {
        let index = place
            .as_uvec2()
            .cmplt(size)
            .all()
            .then(|| place.y as usize * size.x as usize + place.x as usize)?;
        Some((index, receivers.pixels[index].as_ref()?))
    };
    IVec2::AXES.into_iter().fold(values, |values, axis| {
        Grid::from_fn(size, |x, y| {
            let (place, mut sum, mut total) = (IVec2::new(x as i32, y as i32), values.at(x, y), 1.0);
            let Some((_, centre)) = at(place) else { return sum };
            // Every turn must count equally, so a twin makes up for a tap that is lost at a crease.
            for [step, twin] in TAPS {
                let weighed = |step: i32| {
                    let tap = at(place + axis * stride * step);
                    tap.map_or((0, 0.0), |(index, other)| {
                        (index, likeness(centre, other) * spread(centre, other, step))
                    })
                };
                let (index, weight) = weighed(step);
                let (twin_index, twin_weight) = if step == 2 || weight < 1.0 {
                    weighed(twin)
                } else {
                    (0, 0.0)
                };
                let share = if step == 2 {
                    (weight + twin_weight).max(1.0).recip()
                } else {
                    1.0
                };
                let (weight, twin_weight) = (
                    weight * share,
                    twin_weight * if step == 2 { share } else { 1.0 - weight },
                );
                sum = sum + values.pixels[index] * weight + values.pixels[twin_index] * twin_weight;
                total += weight + twin_weight;
            }
            sum * (1.0 / total)
        })
    })
}

fn hidden_all_around(hidden: &Grid<[u8; 2]>, receivers: &Grid<Option<Receiver>>, x: u32, y: u32) -> u8 {
    let Some(centre) = (hidden.at(x, y)[1] != 0).then(|| receivers.at(x, y)).flatten() else {
        return 0;
    };
    let around = (0..9).map(|index| (x as i32 + index % 3 - 1, y as i32 + index / 3 - 1));
    let alike = around.filter(|&(x, y)| {
        receivers
            .clamped(x, y)
            .is_some_and(|other| likeness(&centre, &other) > 0.0)
    });
    alike.fold(hidden.at(x, y)[1], |all, (x, y)| all & hidden.clamped(x, y)[0])
}

/// 1 for two points on one gently curved surface, falling to 0 across a crease or an outline.
fn likeness(a: &Receiver, b: &Receiver) -> f32 {
    let offset: Vec3 = b.position - a.position;
    let off_plane = offset.dot(a.face_normal).abs().max(offset.dot(b.face_normal).abs()) / (offset.length() + a.pixel);
    ((a.face_normal.dot(b.face_normal) - 0.6) * 4.0).clamp(0.0, 1.0) * ((0.5 - off_plane) * 5.0).clamp(0.0, 1.0)
}
