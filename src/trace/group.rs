//! Parts arranged for rays. Those that stay put share one hierarchy, and each of the others is an instance of its mesh's.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use bytemuck::{bytes_of, cast_slice};
use fearless_simd::{Level, dispatch};
use glam::Affine3A;
use rayon::prelude::*;

use super::{
    bvh::Bvh,
    part::{self, Part},
    ray::Ray,
    sphere_bvh::{SphereBvh, Walk},
    triangle_bvh::{Crossing, Triangle, TriangleBvh},
};
use crate::{
    base::{
        derived_cache::DerivedCache,
        digest::{self, Digest},
    },
    geometry::mesh::Mesh,
};

/// Copies of a mesh are merged only up to this many triangles between them. One hierarchy is quicker to walk, but holds
/// every copy.
const MAX_MERGED_COPIES: usize = 200_000;

/// Rays are aimed at no more glowing triangles than this. The rest give their light to rays that chance on them.
const MAX_SAMPLED_TRIANGLES: usize = 500_000;

/// Hierarchies that outlast a frame. Each is kept under a digest of all that made it.
#[derive(Default)]
pub struct BvhCache {
    of_meshes: DerivedCache<Digest, Mesh, Arc<TriangleBvh>>,
    of_clouds: DerivedCache<Digest, Mesh, Arc<SphereBvh>>,
    /// The last pose of each, which a cloud that stays put keeps from sample to sample.
    cloud_poses: HashMap<Digest, (Digest, Arc<OnceLock<SphereBvh>>)>,
    merged: Option<MergedBvh>,
}

struct MergedBvh {
    digest: Digest,
    tree: Arc<TriangleBvh>,
}

impl BvhCache {
    pub fn sweep(&mut self) {
        self.of_meshes.sweep();
        self.of_clouds.sweep();
        self.cloud_poses.retain(|mesh, _| self.of_clouds.contains(mesh));
    }

    fn merged(&mut self, parts: &[Part]) -> Arc<TriangleBvh> {
        if parts.is_empty() {
            return Arc::default();
        }
        let placements: Vec<Placement> = parts.iter().map(Placement::of).collect();
        let digest = digest::of_parts(&[cast_slice(&placements)]);
        self.merged.take_if(|kept| kept.digest != digest);
        let build = || {
            let placed =
                |(index, part): (usize, &Part)| part::triangles(&part.mesh, None, &part.scene_from_mesh, index as u32);
            let triangles: Vec<Triangle> = parts.par_iter().enumerate().flat_map_iter(placed).collect();
            MergedBvh {
                digest,
                tree: Arc::new(TriangleBvh::new(&triangles)),
            }
        };
        self.merged.get_or_insert_with(build).tree.clone()
    }
}

/// A part's mesh and place. Parts are sorted by it, so that the order of a timeline's objects changes nothing.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
struct Placement {
    mesh: [u8; 32],
    matrix: [u32; 12],
}

impl Placement {
    fn of(part: &Part) -> Self {
        Self {
            mesh: part.mesh.digest.into(),
            matrix: bytemuck::pod_read_unaligned(bytes_of(&part.scene_from_mesh.to_cols_array())),
        }
    }
}

struct Instanced {
    part: u32,
    mesh_from_scene: Affine3A,
    tree: Tree,
}

/// A posed one is made when a ray first comes near. Copies in one pose share it.
enum Tree {
    Triangles {
        at_rest: Arc<TriangleBvh>,
        posed: Option<Arc<OnceLock<TriangleBvh>>>,
    },
    Spheres {
        at_rest: Arc<SphereBvh>,
        posed: Arc<OnceLock<SphereBvh>>,
    },
}

#[derive(Default)]
pub struct Group {
    pub parts: Vec<Part>,
    merged: Arc<TriangleBvh>,
    instanced: Vec<Instanced>,
    over_instanced: Bvh<1>,
}

/// A crossing, with what it is in.
#[derive(Clone, Copy)]
pub struct PartCrossing<'a> {
    pub part: &'a Part,
    pub crossing: Crossing<'a>,
    /// Whether the crossing's triangle is in its mesh's space, and not the scene's.
    pub is_instanced: bool,
}

impl Group {
    /// `fixed` are expected in the same places in the next frame.
    pub fn new(fixed: Vec<Part>, mut loose: Vec<Part>, cache: &mut BvhCache) -> Self {
        let mut copies: HashMap<Digest, usize> = HashMap::new();
        for part in &fixed {
            *copies.entry(part.mesh.digest).or_default() += 1;
        }
        let mut parts = Vec::new();
        for part in fixed {
            let is_worth_merging = (copies[&part.mesh.digest] - 1) * part.triangle_count() <= MAX_MERGED_COPIES;
            if is_worth_merging && part.deform.is_none() {
                parts.push(part);
            } else {
                loose.push(part);
            }
        }
        parts.sort_by_cached_key(Placement::of);
        let merged = cache.merged(&parts);

        loose.retain(|part| part.scene_from_mesh.inverse().is_finite());
        loose.sort_by_cached_key(Placement::of);
        let instanced = instances(&loose, parts.len() as u32, cache);
        let over_instanced = Bvh::new(loose.iter().map(Part::scene_box));
        parts.extend(loose);
        choose_sampled(&mut parts);
        Self {
            parts,
            merged,
            instanced,
            over_instanced,
        }
    }

    /// Of the parts that stop all light.
    pub fn opaque_digest(&self) -> Digest {
        let opaque = || self.parts.iter().filter(|part| part.is_opaque);
        let placements: Vec<Placement> = opaque().map(Placement::of).collect();
        let pose = |part: &Part| part.deform.as_ref().map_or([0; 32], |deform| deform.digest.into());
        let poses: Vec<[u8; 32]> = opaque().map(pose).collect();
        digest::of_parts(&[cast_slice(&placements), poses.as_flattened()])
    }

    /// Offers each crossing within reach to `cross`, which returns the ray's new reach, or `None` to keep it.
    #[inline]
    pub fn walk<'a>(&'a self, ray: &Ray, reach: f32, cross: &mut impl FnMut(PartCrossing<'a>) -> Option<f32>) -> f32 {
        let reach = self.merged.walk(ray, reach, &mut |crossing| {
            cross(PartCrossing {
                part: &self.parts[crossing.id.part as usize],
                crossing,
                is_instanced: false,
            })
        });
        if reach <= 0.0 || self.instanced.is_empty() {
            return reach;
        }
        self.walk_instances(ray, reach, cross)
    }

    fn walk_instances<'a>(
        &'a self,
        ray: &Ray,
        reach: f32,
        cross: &mut dyn FnMut(PartCrossing<'a>) -> Option<f32>,
    ) -> f32 {
        let mut visit = |leaf: usize, reach: f32| {
            let [item] = self.over_instanced.leaves[leaf];
            self.walk_instance(&self.instanced[item as usize], ray, reach, cross)
        };
        dispatch!(Level::new(), simd => self.over_instanced.walk(simd, ray, reach, &mut visit))
    }

    fn walk_instance<'a>(
        &'a self,
        instanced: &'a Instanced,
        ray: &Ray,
        reach: f32,
        cross: &mut dyn FnMut(PartCrossing<'a>) -> Option<f32>,
    ) -> f32 {
        let part = &self.parts[instanced.part as usize];
        let ray = &ray.transformed(&instanced.mesh_from_scene);
        let cross = &mut |crossing| {
            cross(PartCrossing {
                part,
                crossing,
                is_instanced: true,
            })
        };
        // Refitting must not use the thread pool, whose other tasks may be waiting for this very tree.
        match &instanced.tree {
            Tree::Triangles { at_rest, posed } => {
                let refit = || {
                    at_rest.refitted(&part::triangles(
                        &part.mesh,
                        part.deform.as_deref(),
                        &Affine3A::IDENTITY,
                        0,
                    ))
                };
                posed
                    .as_ref()
                    .map_or(&**at_rest, |posed| posed.get_or_init(refit))
                    .walk(ray, reach, cross)
            }
            Tree::Spheres { at_rest, posed } => {
                let cloud = part.cloud().expect("its tree is of spheres");
                let tree = posed.get_or_init(|| at_rest.refitted(cloud));
                let has_insides = part.material.is_transmissive();
                tree.walk(
                    cloud,
                    Walk {
                        ray,
                        has_insides,
                        cross,
                    },
                    reach,
                )
            }
        }
    }
}

fn instances(parts: &[Part], first_index: u32, cache: &mut BvhCache) -> Vec<Instanced> {
    let of_triangles = parts.iter().filter(|part| part.mesh.cloud.is_none());
    cache
        .of_meshes
        .make_all(of_triangles.map(|part| (part.mesh.digest, &part.mesh)), |_, mesh| {
            Arc::new(TriangleBvh::new(&part::triangles(mesh, None, &Affine3A::IDENTITY, 0)))
        });
    let mut poses: HashMap<[Digest; 2], Arc<OnceLock<TriangleBvh>>> = HashMap::new();
    let instance = |(part, index): (&Part, u32)| {
        let pose = part.deform.as_ref().map(|deform| [part.mesh.digest, deform.digest]);
        let tree = match part.cloud() {
            None => Tree::Triangles {
                at_rest: cache.of_meshes[&part.mesh.digest].clone(),
                posed: pose.map(|pose| poses.entry(pose).or_default().clone()),
            },
            Some(cloud) => {
                let at_rest = cache
                    .of_clouds
                    .get_or_make(part.mesh.digest, &part.mesh, || Arc::new(SphereBvh::new(cloud.cloud)));
                let [_, pose] = pose.expect("a cloud is always posed");
                let last = cache
                    .cloud_poses
                    .entry(part.mesh.digest)
                    .or_insert_with(|| (pose, Arc::default()));
                if last.0 != pose {
                    *last = (pose, Arc::default());
                }
                Tree::Spheres {
                    at_rest: at_rest.clone(),
                    posed: last.1.clone(),
                }
            }
        };
        Instanced {
            part: index,
            mesh_from_scene: part.scene_from_mesh.inverse(),
            tree,
        }
    };
    parts.iter().zip(first_index..).map(instance).collect()
}

/// The simplest meshes come first, as each of their triangles gives the most light.
fn choose_sampled(parts: &mut [Part]) {
    let is_glowing = |part: &&mut Part| part.peak_emission().max_element() > 0.0 && part.mesh.cloud.is_none();
    let mut glowing: Vec<&mut Part> = parts.iter_mut().filter(is_glowing).collect();
    glowing.sort_by_key(|part| part.triangle_count());
    let mut total = 0;
    for part in glowing {
        total += part.triangle_count();
        part.is_sampled = total <= MAX_SAMPLED_TRIANGLES;
    }
}
