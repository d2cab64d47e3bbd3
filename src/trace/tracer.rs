//! Mesh instances, simplified and arranged for rays. Positions count from an origin near them.

use std::{collections::HashMap, sync::Arc};

use glam::{Affine3A, DAffine3, DVec3, Vec2, Vec3};

use super::{
    bvh::{Aabb, Bvh, Ray},
    finish::{Finish, Thumbnails},
    soup::{Face, Soup},
};
use crate::{
    base::{derived_cache::DerivedCache, digest::Digest},
    geometry::{
        bounds::Bounds,
        lod::{self, Lod, LodChain},
        mesh::{Mesh, Triangles},
    },
    snapshot::{Instance, material::Material},
};

/// How far a simplified mesh may stray: a share of its diagonal, and at most so many metres.
const TOLERANCE: [f64; 2] = [0.005, 0.008];

/// One tree over many meshes is quicker to walk, and slower to build. Past this many triangles, each keeps its own.
const MOST_MERGED: usize = 100_000;

/// What outlasts a frame.
#[derive(Default)]
pub struct Library {
    thumbnails: Thumbnails,
    /// By mesh, and by whether its paint is kept.
    levels: DerivedCache<(Digest, bool), Mesh, LodChain>,
    /// Also by the level's first index.
    soups: DerivedCache<(Digest, bool, u32), Mesh, Arc<Soup>>,
}

impl Library {
    pub fn sweep(&mut self) {
        self.thumbnails.sweep();
        self.levels.sweep();
        self.soups.sweep();
    }
}

struct Placed {
    soup: Arc<Soup>,
    mesh_from_world: Affine3A,
    finish: u32,
}

pub struct Tracer {
    merged: Soup,
    placed: Vec<Placed>,
    placed_tree: Bvh,
    finishes: Vec<Finish>,
    /// How far its surfaces stray from the true ones, in metres.
    pub slack: f32,
    pub bounds: Bounds,
}

pub struct Hit {
    pub distance: f32,
    /// On the ray's side.
    pub normal: Vec3,
    pub albedo: Vec3,
    pub emission: Vec3,
    /// About the solid angle of all of what was hit.
    pub apparent_size: f32,
    /// The emission before its texture, if the face is one of `emitters`.
    pub listed_emission: Vec3,
}

impl Tracer {
    pub fn new(instances: &[&Instance], materials: &[Material], origin: DVec3, library: &mut Library) -> Self {
        let mut finishes: Vec<Finish> = materials
            .iter()
            .map(|each| Finish::new(each, &mut library.thumbnails))
            .collect();
        for instance in instances {
            let (matrix, own) = (instance.world_from_mesh.matrix3, instance.mesh.bounds.size());
            let size = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length()) * own;
            let sides = |size: DVec3| size.dot(DVec3::new(size.y, size.z, size.x));
            let area = &mut finishes[instance.material].area;
            *area = area.max((instance.mesh.area * sides(size) / sides(own).max(1e-30)) as f32);
        }
        let key_of = |instance: &Instance| {
            (
                instance.mesh.digest,
                finishes[instance.material].is_textured() || instance.mesh.has_vertex_colors,
            )
        };
        let wanted = instances.iter().map(|instance| (key_of(instance), &instance.mesh));
        library.levels.make_all(wanted, |&(_, painted), mesh| {
            if painted {
                lod::for_view(mesh, true)
            } else {
                lod::for_shadow(mesh)
            }
        });

        let (mut slack, mut bounds, mut chosen) = (0.0, Bounds::EMPTY, Vec::new());
        for &instance in instances {
            let matrix = DAffine3::from_translation(-origin) * instance.world_from_mesh;
            let (levels, placed) = (
                &library.levels[&key_of(instance)],
                instance.bounds().transformed(&matrix),
            );
            let scale = [matrix.x_axis, matrix.y_axis, matrix.z_axis]
                .map(DVec3::length)
                .into_iter()
                .fold(0.0, f64::max);
            let allowed = (placed.size().length() * TOLERANCE[0]).min(TOLERANCE[1]);
            let level = levels.within((allowed / scale) as f32);
            (slack, bounds) = (
                f32::max(slack, levels.levels[level].error * scale as f32),
                bounds.union(placed),
            );
            chosen.push((instance, matrix, placed, &levels.triangles, &levels.levels[level]));
        }
        chosen.sort_by_key(|(.., level)| level.indices.len());
        // Poses last only for this instant.
        let mut posed_soups = HashMap::new();
        let (mut merged, mut placed, mut boxes) = (Vec::new(), Vec::new(), Vec::new());
        for (instance, matrix, in_world, triangles, level) in chosen {
            let finish = instance.material as u32;
            let fits = merged.len() + level.indices.len() / 3 <= MOST_MERGED;
            let posed = || (0..level.vertices).map(|vertex| triangles.posed(vertex, instance.deform.as_deref()));
            if fits || !matrix.inverse().is_finite() {
                let matrix = matrix.as_affine3a();

                let points: Vec<Vec3> = posed().map(|point| matrix.transform_point3(point)).collect();
                merged.extend(faces(triangles, level, &points, finish));
            } else {
                let (digest, painted) = key_of(instance);
                let (key, make) = ((digest, painted, level.indices.start), || {
                    Arc::new(Soup::new(
                        faces(triangles, level, &posed().collect::<Vec<Vec3>>(), 0).collect(),
                    ))
                });
                let soup = match &instance.deform {
                    Some(deform) => posed_soups.entry((key, deform.digest)).or_insert_with(make),
                    None => library.soups.get_or_make(key, &instance.mesh, make),
                };
                placed.push(Placed {
                    soup: soup.clone(),
                    mesh_from_world: matrix.inverse().as_affine3a(),
                    finish,
                });
                boxes.push(Aabb::around(&[in_world.min.as_vec3(), in_world.max.as_vec3()]));
            }
        }
        Self {
            merged: Soup::new(merged),
            placed,
            placed_tree: Bvh::new(boxes.into_iter()),
            finishes,
            slack,
            bounds,
        }
    }

    /// The faces that give off light and can be aimed at, each with its finish.
    pub fn emitters(&self) -> impl Iterator<Item = (&Face, &Finish)> {
        let all = self
            .merged
            .faces
            .iter()
            .map(|face| (face, &self.finishes[face.finish as usize]));
        all.filter(|(_, finish)| finish.emission != Vec3::ZERO)
    }

    /// Offers each solid crossing to `cross`, which returns the ray's new reach. `chance` decides for a surface that is
    /// partly there.
    #[inline]
    fn walk<'a>(
        &'a self,
        ray: &Ray,
        reach: f32,
        chance: impl Fn(Vec2) -> f32,
        mut cross: impl FnMut(&'a Face, Option<&'a Placed>, Vec2, f32) -> f32,
    ) -> f32 {
        let mut solid = |face: &'a Face, placed: Option<&'a Placed>, within: Vec2, distance: f32| {
            let finish = &self.finishes[placed.map_or(face.finish, |placed| placed.finish) as usize];
            (finish.is_opaque() || !finish.is_hole(face.uv(within), chance(within)))
                .then(|| cross(face, placed, within, distance))
        };
        let reach = self
            .merged
            .walk(ray, reach, |face, within, distance| solid(face, None, within, distance));
        if self.placed.is_empty() || reach <= 0.0 {
            return reach;
        }
        self.placed_tree.walk(ray, reach, |leaf, reach| {
            self.placed_tree.leaves[leaf]
                .chunk_by(u32::eq)
                .fold(reach, |reach, same| {
                    let placed @ Placed {
                        soup, mesh_from_world, ..
                    } = &self.placed[same[0] as usize];
                    let origin = mesh_from_world.transform_point3(ray.origin);
                    let local = Ray {
                        origin,
                        direction: mesh_from_world.transform_vector3(ray.direction),
                    };
                    soup.walk(&local, reach, |face, within, distance| {
                        solid(face, Some(placed), within, distance)
                    })
                })
        })
    }

    pub fn blocks(&self, ray: &Ray, reach: f32) -> bool {
        self.walk(ray, reach, scrambled, |_, _, _, _| 0.0) < reach
    }

    /// The ray's direction is of unit length.
    pub fn first(&self, ray: &Ray, reach: f32) -> Option<Hit> {
        self.first_by(ray, reach, scrambled)
    }

    /// Passes whatever lets any light by: a chance just under 1 finds a hole in all but the opaque.
    pub fn first_opaque(&self, ray: &Ray, reach: f32) -> Option<Hit> {
        self.first_by(ray, reach, |_| 0.999)
    }

    fn first_by(&self, ray: &Ray, reach: f32, chance: impl Fn(Vec2) -> f32) -> Option<Hit> {
        let mut nearest = None;
        let distance = self.walk(ray, reach, chance, |face, placed, within, distance| {
            nearest = Some((face, placed, within));
            distance
        });
        let (face, placed, within) = nearest?;
        let finish = &self.finishes[placed.map_or(face.finish, |placed| placed.finish) as usize];
        let normal = placed.map_or(face.normal(), |placed| {
            placed.mesh_from_world.matrix3.transpose() * face.normal()
        });
        let (albedo, emission) = finish.at(face.uv(within), face.color);
        Some(Hit {
            distance,
            normal: (normal * -normal.dot(ray.direction).signum()).normalize_or(-ray.direction),
            albedo,
            emission,
            apparent_size: finish.area / (6.0 * distance * distance),
            listed_emission: if placed.is_none() { finish.emission } else { Vec3::ZERO },
        })
    }
}

/// In [0, 1), from where a ray crosses a face.
fn scrambled(within: Vec2) -> f32 {
    (within.x.to_bits().wrapping_mul(0x9e37_79b9) >> 8) as f32 / (1 << 24) as f32
}

fn faces(triangles: &Triangles, level: &Lod, points: &[Vec3], finish: u32) -> impl Iterator<Item = Face> {
    triangles.indices[level.indices.start as usize..level.indices.end as usize]
        .chunks(3)
        .map(move |corners| {
            let corners = [0, 1, 2].map(|corner| corners[corner] as usize);
            let paint = corners.map(|corner| triangles.attributes[corner]);
            Face {
                corners: corners.map(|corner| points[corner]),
                uvs: paint.map(|paint| paint.uv),
                color: paint.iter().map(|paint| Vec3::from_slice(&paint.color)).sum::<Vec3>() / 3.0,
                finish,
            }
        })
}
