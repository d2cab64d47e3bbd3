//! Turns the instances that a pass wants into instanced draws, each at the least detail that will do.

use std::{collections::HashMap, ops::Range, sync::Arc};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{
    cascades::thickened,
    device::Gpu,
    meshes::{GpuMesh, Look, Meshes},
    sample_scene::SampleScene,
    tiles::Drawn,
    view::Placed,
};
use crate::{
    base::profile,
    geometry::mesh::Vertex,
    snapshot::{Instance, sampling::Sample},
};

/// How far a simplified mesh may stray, in the camera's pixels and in a shadow map's texels.
const VIEW_TOLERANCE: f64 = 0.3;
const SHADOW_TOLERANCE: f64 = 0.4;

#[derive(Clone)]
pub struct Batch {
    pub mesh: Arc<GpuMesh>,
    pub look: Look,
    pub indices: Range<u32>,
    /// Rows of the sample's instance buffer.
    pub instances: Range<u32>,
    /// Which of the sample's skinned meshes stands in for the mesh's own points.
    pub skinned: Option<usize>,
    /// The first of those that it draws, whose material they share.
    pub drawable: usize,
    pub mirrored: bool,
    /// Whether the light may lie inside it.
    pub is_enclosing: bool,
}

/// The digests of a mesh and of its pose, and whose it is.
type PoseKey = ([u8; 32], [u8; 32], Arc<str>, Look);

/// One pose of a mesh, which a crowd's copies share. It is skinned as far as the finest level that any pass draws.
struct Skinning {
    instance: usize,
    mesh: Arc<GpuMesh>,
    vertices: usize,
}

/// Collects the batches of all of one sample's passes, which share their buffers.
pub struct Batcher<'a> {
    scene: &'a SampleScene<'a>,
    /// The drawable in each row of the instance buffer.
    rows: Vec<usize>,
    /// Rows that are drawn a little out of place.
    nudged: HashMap<usize, DAffine3>,
    skinning: indexmap::IndexMap<PoseKey, Skinning>,
}

pub struct Buffers {
    pub instances: wgpu::Buffer,
    pub skinned: Vec<wgpu::Buffer>,
}

impl Buffers {
    pub fn points_of<'a>(&'a self, batch: &'a Batch) -> wgpu::BufferSlice<'a> {
        batch
            .skinned
            .map_or(&batch.mesh.points, |skinned| &self.skinned[skinned])
            .slice(..)
    }
}

impl<'a> Batcher<'a> {
    pub fn new(scene: &'a SampleScene<'a>) -> Self {
        Self {
            scene,
            rows: Vec::new(),
            nudged: HashMap::new(),
            skinning: Default::default(),
        }
    }

    fn look_of(&self, instance: usize, depth_only: bool) -> Look {
        let traits = self.scene.material(instance).traits;
        match depth_only {
            _ if traits.cuts_out => Look::Painted,
            true if traits.is_clear => Look::Painted,
            false if traits.is_liquid => Look::Painted,
            true => Look::Outline,
            false if traits.maps != 0 || self.scene.snapshot.instances[instance].mesh.has_vertex_colors => {
                Look::Painted
            }
            false => Look::Shaded,
        }
    }

    /// The samples disagree a little about the level of detail, which fades one level into the next.
    pub fn batch_for_view(&mut self, gpu: &Gpu, meshes: &mut Meshes, chosen: &[usize], sample: &Sample) -> Vec<Batch> {
        let (view, pixels) = (&self.scene.view, VIEW_TOLERANCE * (sample.choice[2] - 0.5).exp2());
        let mut batches = self.batch(gpu, meshes, chosen, false, |each| {
            view.pixel_at(each.depths[0]) * pixels
        });
        batches.iter_mut().for_each(|batch| batch.mirrored ^= view.is_flipped);
        batches
    }

    /// The lamp is at `source`, and its map's texels span `texel` metres at one metre. A flipped map sees the world
    /// the other way round from a sun's.
    pub fn batch_for_lamp(
        &mut self,
        gpu: &Gpu,
        meshes: &mut Meshes,
        chosen: &[usize],
        source: DVec3,
        texel: f64,
        is_flipped: bool,
    ) -> Vec<Batch> {
        let tolerance = |each: &Placed| {
            let bounds = each.bounds.transformed(&each.eye_from_mesh);
            source.distance(source.max(bounds.min).min(bounds.max)) * texel * SHADOW_TOLERANCE
        };
        let mut batches = self.batch(gpu, meshes, chosen, true, tolerance);
        for batch in &mut batches {
            batch.mirrored ^= is_flipped;
            // From inside a room that is one solid, only its back faces can be seen.
            let rows = &self.rows[batch.instances.start as usize..batch.instances.end as usize];
            batch.is_enclosing = rows.iter().any(|&index| self.scene.placed[index].holds(source));
            if batch.look == Look::Ground {
                batch.indices = batch.mesh.detail.levels[1].indices.clone();
            }
        }
        batches
    }

    /// `texel` is the side of the shadow map's, in metres.
    pub fn batch_for_shadow(
        &mut self,
        gpu: &Gpu,
        meshes: &mut Meshes,
        chosen: &[usize],
        texel: f64,
        toward_sun: DVec3,
    ) -> Vec<Batch> {
        let first_row = self.rows.len();
        let mut batches = self.batch(gpu, meshes, chosen, true, |_| texel * SHADOW_TOLERANCE);
        for (row, &index) in self
            .rows
            .iter()
            .enumerate()
            .skip(first_row)
            .filter(|(_, index)| self.scene.is_simple_convex(**index))
        {
            self.nudged.extend(
                thickened(&self.scene.placed[index], self.scene.view.lens, texel, toward_sun)
                    .map(|matrix| (row, matrix)),
            );
        }
        self.split_for_shadow(&mut batches, texel, toward_sun);
        batches
    }

    /// A ray that enters land leaves by a far slope, so those are enough, and near slopes get no acne. The rest is
    /// drawn farther from the light, where it cannot touch the ground beside it: the skirts, which close cracks,
    /// and the near slopes of land with an edge, which can have things beneath it.
    fn split_for_shadow(&mut self, batches: &mut Vec<Batch>, texel: f64, toward_sun: DVec3) {
        let (snapshot, tiles) = (
            self.scene.snapshot,
            batches.partition_point(|batch| batch.look != Look::Ground),
        );
        let has_company = !snapshot.instances.is_empty() || snapshot.fields.len() > 1;
        let back = DAffine3::from_translation(-toward_sun * 12.0 * texel);
        let sunk = DAffine3::from_translation(DVec3::NEG_Y * 4.0 * texel) * back;
        for index in tiles..batches.len() {
            let (all, surface) = (
                batches[index].indices.clone(),
                batches[index].mesh.detail.levels[1].indices.clone(),
            );
            batches[index].indices = surface.clone();
            let (drawable, row) = (batches[index].drawable, self.rows.len() as u32);
            let has_edges = self
                .scene
                .tile(drawable)
                .is_some_and(|tile| !snapshot.fields[tile.field].land.is_endless());
            let extras = [(surface.end..all.end, false, back), (surface, true, sunk)];
            for (row, (indices, mirrored, nudge)) in (row..).zip(extras).take(1 + usize::from(has_company && has_edges))
            {
                self.rows.push(drawable);
                self.nudged
                    .insert(row as usize, nudge * self.scene.placed[drawable].eye_from_mesh);
                batches.push(Batch {
                    indices,
                    instances: row..row + 1,
                    mirrored,
                    ..batches[index].clone()
                });
            }
        }
    }

    /// Near ones first, so that the ground which they hide is never shaded. A light sees the same mesh as the camera.
    fn batch_tiles(&mut self, chosen: &[usize]) -> Vec<Batch> {
        let mut tiles: Vec<_> = chosen
            .iter()
            .filter_map(|&index| Some((index, self.scene.tile(index)?)))
            .collect();
        tiles.sort_by(|a, b| self.scene.placed[a.0].depths[0].total_cmp(&self.scene.placed[b.0].depths[0]));
        let batch = |(drawable, tile): (usize, &Drawn)| {
            let (row, indices) = (self.rows.len() as u32, tile.mesh.detail.levels[0].indices.clone());
            self.rows.push(drawable);
            Batch {
                mesh: tile.mesh.clone(),
                look: Look::Ground,
                indices,
                instances: row..row + 1,
                skinned: None,
                drawable,
                mirrored: false,
                is_enclosing: false,
            }
        };
        tiles.into_iter().map(batch).collect()
    }

    /// `tolerance` gives how far an instance may stray from its full detail, in metres.
    /// The order of drawing does not depend on which others are drawn, so culling cannot decide a tie in depth.
    fn batch(
        &mut self,
        gpu: &Gpu,
        meshes: &mut Meshes,
        chosen: &[usize],
        depth_only: bool,
        tolerance: impl Fn(&Placed) -> f64,
    ) -> Vec<Batch> {
        let scene = self.scene;
        let (chosen, tiles) = chosen.split_at(chosen.partition_point(|&index| scene.tile(index).is_none()));
        let chosen: Vec<usize> = chosen
            .iter()
            .copied()
            .filter(|&index| !(depth_only && scene.material(index).traits.is_liquid))
            .collect();
        let wanted: Vec<_> = chosen
            .iter()
            .map(|&index| (&scene.snapshot.instances[index], self.look_of(index, depth_only)))
            .collect();
        profile::stage("mesh detail", || meshes.load(gpu, &wanted));
        let mut draws = Vec::with_capacity(chosen.len());
        for (&index, (instance, look)) in chosen.iter().zip(wanted) {
            let (placed, mesh) = (&scene.placed[index], meshes.get(instance, look));
            let level = mesh.detail.within((tolerance(placed) / placed.scale) as f32);
            let material = if look == Look::Outline {
                0
            } else {
                scene.material(index).offset
            };
            let mirrored = placed.eye_from_mesh.matrix3.determinant() < 0.0;
            let pose = instance
                .deform
                .as_ref()
                .map(|deform| (*deform.digest.as_bytes(), &instance.label));
            draws.push((
                (look, mirrored, material, *instance.mesh.digest.as_bytes(), level, pose),
                index,
                mesh,
            ));
        }
        draws.sort_by_key(|(key, ..)| *key);
        let batch = |alike: &[(_, usize, &Arc<GpuMesh>)]| {
            let ((look, mirrored, _, digest, level, pose), first, mesh): ((_, _, _, _, usize, Option<_>), _, _) =
                alike[0];
            let (level, start) = (&mesh.detail.levels[level], self.rows.len() as u32);
            self.rows.extend(alike.iter().map(|(_, index, _)| index));
            let skinned = pose.map(|(pose, label): (_, &Arc<str>)| {
                let entry = self.skinning.entry((digest, pose, label.clone(), look));
                let number = entry.index();
                let skinning = entry.or_insert_with(|| Skinning {
                    instance: first,
                    mesh: mesh.clone(),
                    vertices: 0,
                });
                skinning.vertices = skinning.vertices.max(level.vertices);
                number
            });
            let instances = start..self.rows.len() as u32;
            Batch {
                mesh: mesh.clone(),
                look,
                indices: level.indices.clone(),
                instances,
                skinned,
                drawable: first,
                mirrored,
                is_enclosing: false,
            }
        };
        let mut batches: Vec<Batch> = draws.chunk_by(|a, b| a.0 == b.0).map(batch).collect();
        batches.extend(self.batch_tiles(tiles));
        batches
    }

    pub fn into_rows(self) -> Vec<usize> {
        self.rows
    }

    pub fn upload(&self, gpu: &Gpu) -> Buffers {
        self.upload_as(gpu, &self.scene.snapshot.instances, &self.scene.placed)
    }

    /// The same batches, as they stand at another instant of the frame.
    ///
    /// Skins on the CPU, once for all passes. Lavapipe would load each joint's matrix a lane at a time in each pass.
    pub fn upload_as(&self, gpu: &Gpu, instances: &[Instance], placed: &[Placed]) -> Buffers {
        let matrices = self
            .rows
            .iter()
            .enumerate()
            .map(|(row, &index)| *self.nudged.get(&row).unwrap_or(&placed[index].eye_from_mesh));
        let matrices = matrices.map(|matrix| glam::DMat4::from(matrix).as_mat4());
        let rows: Vec<[[f32; 4]; 3]> = matrices
            .map(|matrix| [0, 1, 2].map(|row| matrix.row(row).to_array()))
            .collect();
        let skin = |Skinning {
                        instance,
                        mesh,
                        vertices,
                    }: &Skinning| {
            let (deform, triangles) = (&instances[*instance].deform, &mesh.detail.triangles);
            let posed: Vec<Vertex> = deform
                .iter()
                .flat_map(|deform| (0..*vertices).map(|vertex| deform.apply(triangles, vertex)))
                .collect();
            gpu.buffer("skinned points", wgpu::BufferUsages::VERTEX, &posed)
        };
        let skinning: Vec<&Skinning> = self.skinning.values().collect();
        Buffers {
            instances: gpu.buffer("instances", wgpu::BufferUsages::VERTEX, &rows),
            skinned: profile::stage("skinning", || skinning.into_par_iter().map(skin).collect()),
        }
    }
}
