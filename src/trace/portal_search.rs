//! Finds a room's portals, so that nobody has to place them.
//!
//! Random walks start beside the camera, and a few of them escape to the sky. A portal is a small rectangle that many of
//! those pass through, in a plane that is parallel to a wall or to the floor.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{
    geometry::Geometry,
    portals::{Portal, Portals},
    ray::Ray,
    sampler::{Choice, Sampler, cosine_weighted},
};
use crate::base::digest::Digest;

/// Metres. Walks start on a grid, so that a moving camera seldom needs a new search. Its offset keeps them off round
/// coordinates, where walls are.
const START_GRID: f32 = 0.25;
const START_OFFSET: f32 = 0.0137;

const WALKS_PER_BATCH: u32 = 1024;
const MAX_BATCHES: u32 = 16;
const BOUNCES: u32 = 4;

/// Fewer escapes say too little about where the openings are.
const MIN_ESCAPES: usize = 32;
const WANTED_ESCAPES: usize = 600;

/// Where a larger share of the rays escapes, they find the sky well enough by chance.
const MAX_ESCAPE_SHARE: f32 = 0.2;

pub const MAX_PORTALS: usize = 6;
/// A portal is worth its cost from this score, for each of the escapes.
const MIN_SCORE: f32 = 0.06;

/// Planes are tried along so many directions of walls, and at these quantiles of the hits along each.
const WALL_DIRECTIONS: usize = 3;
const QUANTILES: [f32; 9] = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 1.0];

/// The search in a plane starts around the best of so many crossings.
const SEEDS: usize = 8;
/// It moves each side by these shares of the rectangle's size, in turn.
const STEPS: [f32; 8] = [1.0, 0.5, 0.5, 0.25, 0.25, 0.125, 0.125, 0.0625];

/// About the density of a matt surface's own rays, per steradian.
const CHANCE_DENSITY: f32 = 0.25;

/// The latest search, which serves while the room and the camera's place in it are the same.
#[derive(Default)]
pub struct PortalCache(Option<KeptPortals>);

struct KeptPortals {
    geometry: Digest,
    start: Vec3,
    portals: Portals,
}

impl PortalCache {
    /// `geometry` has no moving parts.
    pub fn around(&mut self, geometry: &Geometry, eye: Vec3) -> Portals {
        let digest = geometry.still.opaque_digest();
        let start = start_near(geometry, eye);
        self.0.take_if(|kept| kept.geometry != digest || kept.start != start);
        let search = || KeptPortals {
            geometry: digest,
            start,
            portals: find_portals(geometry, start),
        };
        self.0.get_or_insert_with(search).portals.clone()
    }
}

/// The nearest point of a grid, unless a wall lies between.
fn start_near(geometry: &Geometry, eye: Vec3) -> Vec3 {
    let snapped = (eye / START_GRID).round() * START_GRID + START_OFFSET;
    let ray = Ray {
        origin: eye,
        direction: snapped - eye,
    };
    // The ray goes on as far again, so that no walk starts right on a wall.
    geometry.first_opaque(&ray, 2.0).map_or(snapped, |_| eye)
}

fn find_portals(geometry: &Geometry, eye: Vec3) -> Portals {
    let mut portals = Portals::default();
    let Some(Walks { hits, mut escapes }) = Walks::in_room(geometry, eye) else {
        return portals;
    };
    let planes = candidate_planes(&hits);
    let min_score = MIN_SCORE * escapes.len() as f32;
    while portals.0.len() < MAX_PORTALS {
        let fits: Vec<Fit> = planes.par_iter().filter_map(|plane| plane.fit(&escapes)).collect();
        let best = fits.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        let Some(fit) = best.filter(|fit| fit.score >= min_score) else {
            break;
        };
        portals.0.push(fit.portal);
        escapes.retain(|ray| portals.density(ray.origin, ray.direction) == 0.0);
    }
    portals
}

struct WalkHit {
    position: Vec3,
    normal: Vec3,
}

#[derive(Default)]
struct Walks {
    hits: Vec<WalkHit>,
    escapes: Vec<Ray>,
}

impl Walks {
    /// `None` in the open, and in a room with next to no opening.
    fn in_room(geometry: &Geometry, eye: Vec3) -> Option<Self> {
        let mut all = Self::default();
        for batch in 0..MAX_BATCHES {
            let indices = batch * WALKS_PER_BATCH..(batch + 1) * WALKS_PER_BATCH;
            let walks: Vec<Self> = indices
                .into_par_iter()
                .map(|index| Self::one(geometry, eye, index))
                .collect();
            for mut walk in walks {
                all.hits.append(&mut walk.hits);
                all.escapes.append(&mut walk.escapes);
            }
            let is_open = all.escapes.len() as f32 > MAX_ESCAPE_SHARE * all.hits.len() as f32;
            if is_open || all.escapes.is_empty() {
                return None;
            }
            if all.escapes.len() >= WANTED_ESCAPES {
                break;
            }
        }
        (all.escapes.len() >= MIN_ESCAPES).then_some(all)
    }

    fn one(geometry: &Geometry, eye: Vec3, index: u32) -> Self {
        let mut walk = Self::default();
        let mut origin = eye;
        let mut normal = if index.is_multiple_of(2) { Vec3::Y } else { Vec3::NEG_Y };
        for bounce in 0..=BOUNCES {
            let direction = cosine_weighted(
                normal,
                Sampler::new(index / 2, bounce << 1 | index & 1).point(Choice::Direction),
            );
            let ray = Ray { origin, direction };
            let Some(hit) = geometry.first_opaque(&ray, f32::MAX) else {
                walk.escapes.extend((bounce > 0).then_some(ray));
                break;
            };
            origin = hit.outside();
            normal = hit.face_normal;
            walk.hits.push(WalkHit {
                position: origin,
                normal,
            });
        }
        walk
    }
}

fn candidate_planes(hits: &[WalkHit]) -> Vec<Plane> {
    let mut normals = commonest_normals(hits);
    if normals.iter().all(|normal| normal.y.abs() < 0.99) {
        normals.push(Vec3::Y);
    }
    let mut planes = Vec::new();
    for normal in &normals {
        // A window's sides run along the other walls.
        let other = normals.iter().find(|other| other.dot(*normal).abs() < 0.5);
        let across = other.map_or(normal.any_orthonormal_vector(), |other| {
            other.cross(*normal).normalize()
        });
        let mut offsets: Vec<f32> = hits.iter().map(|hit| hit.position.dot(*normal)).collect();
        offsets.sort_unstable_by(f32::total_cmp);
        for sign in [1.0, -1.0] {
            let at = |quantile: f32| offsets[((0.5 + sign * (quantile - 0.5)) * (offsets.len() - 1) as f32) as usize];
            planes.extend(QUANTILES.map(|quantile| Plane {
                outward: normal * sign,
                offset: at(quantile) * sign,
                axes: [across, normal.cross(across)],
            }));
        }
    }
    planes
}

/// A normal and its opposite count as one.
fn commonest_normals(hits: &[WalkHit]) -> Vec<Vec3> {
    let mut sums = BTreeMap::<[i32; 3], Vec3>::new();
    for hit in hits {
        let normal = hit.normal * hit.normal[hit.normal.abs().max_position()].signum();
        *sums.entry((normal * 32.0).round().as_ivec3().to_array()).or_default() += normal;
    }
    let mut sums: Vec<Vec3> = sums.into_values().collect();
    sums.sort_by(|a, b| b.length().total_cmp(&a.length()));
    sums.into_iter().take(WALL_DIRECTIONS).map(Vec3::normalize).collect()
}

struct Plane {
    outward: Vec3,
    offset: f32,
    axes: [Vec3; 2],
}

/// Where an escape passes through a plane.
struct Crossing {
    place: Vec2,
    /// Aiming at a portal of this area would find it no more often than chance does.
    break_even_area: f32,
}

struct Fit {
    portal: Portal,
    score: f32,
}

impl Plane {
    fn crossing(&self, ray: &Ray) -> Option<Crossing> {
        let cosine = ray.direction.dot(self.outward);
        let distance = (self.offset - ray.origin.dot(self.outward)) / cosine;
        let position = ray.origin + ray.direction * distance;
        (cosine > 1e-3 && distance > 1e-3).then(|| Crossing {
            place: Vec2::from(self.axes.map(|axis| axis.dot(position))),
            break_even_area: distance * distance / (cosine * CHANCE_DENSITY),
        })
    }

    /// By hill climbing.
    fn fit(&self, escapes: &[Ray]) -> Option<Fit> {
        let crossings: Vec<Crossing> = escapes.iter().filter_map(|ray| self.crossing(ray)).collect();
        let seed = |crossing: &Crossing| {
            let half_side = crossing.break_even_area.sqrt() / 10.0;
            Rectangle::scored([crossing.place - half_side, crossing.place + half_side], &crossings)
        };
        let mut best = crossings.iter().take(SEEDS).map(seed).reduce(Rectangle::better)?;
        for step in STEPS {
            for [corner, axis] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
                for sign in [1.0, -1.0] {
                    let mut corners = best.corners;
                    corners[corner][axis] += sign * step * best.size()[axis];
                    best = best.better(Rectangle::scored(corners, &crossings));
                }
            }
        }
        let middle = best.corners[0].midpoint(best.corners[1]);
        let portal = Portal {
            centre: self.outward * self.offset + self.axes[0] * middle.x + self.axes[1] * middle.y,
            axes: self.axes,
            outward: self.outward,
            size: best.size(),
        };
        Some(Fit {
            portal,
            score: best.score,
        })
    }
}

#[derive(Clone, Copy)]
struct Rectangle {
    corners: [Vec2; 2],
    score: f32,
}

impl Rectangle {
    /// Each crossing within it scores up to 1, by how much of its variance a portal would take away.
    fn scored(corners: [Vec2; 2], crossings: &[Crossing]) -> Self {
        let area = (corners[1] - corners[0]).element_product();
        let is_within =
            |crossing: &&Crossing| (crossing.place.cmpgt(corners[0]) & crossing.place.cmplt(corners[1])).all();
        let score =
            |crossing: &Crossing| ((crossing.break_even_area - area) / (crossing.break_even_area + area)).max(0.0);
        Self {
            corners,
            score: crossings.iter().filter(is_within).map(score).sum(),
        }
    }

    fn size(&self) -> Vec2 {
        self.corners[1] - self.corners[0]
    }

    fn better(self, other: Self) -> Self {
        if other.score > self.score { other } else { self }
    }
}
