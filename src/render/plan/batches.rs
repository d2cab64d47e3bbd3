//! Turns the drawables that a pass wants into instanced draws, each at the coarsest LOD that will do.

use std::{collections::HashMap, ops::Range, sync::Arc};

use glam::{DAffine3, DMat4, DVec3, UVec2, Vec4};
use indexmap::IndexMap;

use super::{
    cascades::thickened,
    drawables::Drawables,
    skinned_vertices::SkinnedVertices,
    splats::{Splat, SplatTarget},
};
use crate::{
    base::profile,
    geometry::mesh::Mesh,
    render::{
        resources::{
            Resources,
            meshes::{GpuMesh, MeshKey, VertexFormat},
            skinning::{Pose, SourceKey},
        },
        view::{PlacedBox, Rect, View},
    },
    snapshot::{Snapshot, sampling::Sample},
};

/// How far an LOD may stray from its mesh.
const VIEW_LOD_PIXELS: f64 = 0.3;
const SHADOW_LOD_TEXELS: f64 = 0.4;

/// A mesh is distant if its box's diagonal spans less than so many times what its LOD may stray. That is 24 pixels.
const DISTANT_TOLERANCES: f64 = 80.0;

/// How far from the sun, and how far down, those parts of a tile are moved that could otherwise cause acne.
const TILE_PUSH_BACK_TEXELS: f64 = 12.0;
const TILE_SINK_TEXELS: f64 = 4.0;

#[derive(Clone)]
pub struct Batch {
    pub mesh: Arc<GpuMesh>,
    pub format: VertexFormat,
    pub indices: Range<u32>,
    /// Rows of the view's instance buffer.
    pub instances: Range<u32>,
    /// Which of the view's skinned meshes stands in for the mesh's own vertices.
    pub skinned: Option<usize>,
    /// The first of those that it draws, whose material they share.
    pub drawable: usize,
    /// A shadow map reads only a material that can let light through.
    pub reads_material: bool,
    /// Whether its triangles' winding is reversed.
    pub mirrored: bool,
    /// Whether the lamp may lie inside it.
    pub encloses_light: bool,
    /// A point cloud's, which is a batch to itself.
    pub splat: Option<Splat>,
}

/// A row of the instance buffer: the rows of `eye_from_mesh`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct InstanceTransform {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

/// One face of a lamp's shadow cube.
pub struct LampFace {
    /// The lamp, in eye space.
    pub source: DVec3,
    /// A texel's side in metres, one metre from the lamp.
    pub texel: f64,
    /// Whether it sees the world mirrored, beside a sun's map.
    pub is_flipped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    View,
    Shadow,
}

/// Instances with one key share a draw. Draws are sorted by it, so their order does not depend on which others are
/// drawn, and culling cannot decide a tie in depth.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey<'a> {
    format: VertexFormat,
    mirrored: bool,
    material_offset: u32,
    mesh_digest: [u8; 32],
    is_distant: bool,
    lod: usize,
    pose: Option<PoseKey<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct PoseKey<'a> {
    digest: [u8; 32],
    /// Two figures in one pose may be in different poses by the next frame, which motion vectors need.
    owner: &'a str,
}

struct Draw<'a> {
    key: SortKey<'a>,
    drawable: usize,
    mesh: &'a Arc<GpuMesh>,
}

#[derive(PartialEq, Eq, Hash)]
struct SkinKey {
    mesh: MeshKey,
    pose_digest: [u8; 32],
    owner: Arc<str>,
}

/// One pose of a mesh, which a crowd's copies share.
struct SkinJob {
    instance: usize,
    mesh: Arc<GpuMesh>,
    /// Those of the finest LOD that any pass draws.
    vertex_count: usize,
}

#[derive(Clone, Copy)]
pub struct Viewport {
    pub size: UVec2,
    pub scissor: Rect,
}

/// Collects the batches of all of one view's passes, which share their buffers.
pub struct Batcher<'a> {
    drawables: &'a Drawables<'a>,
    /// The view's own, unless it is drawn at another size.
    pub viewport: Viewport,
    /// The drawable in each row of the instance buffer.
    rows: Vec<usize>,
    /// `eye_from_mesh` for rows that a shadow map draws a little out of place.
    displaced: HashMap<usize, DAffine3>,
    skin_jobs: IndexMap<SkinKey, SkinJob>,
}

pub struct InstanceBuffers {
    pub transforms: wgpu::Buffer,
    skinned: SkinnedVertices,
}

impl InstanceBuffers {
    pub fn vertices_of<'a>(&'a self, batch: &'a Batch) -> wgpu::BufferSlice<'a> {
        match batch.skinned {
            Some(number) => self.skinned.slice(number),
            None => batch.mesh.vertices.slice(..),
        }
    }
}

impl<'a> Batcher<'a> {
    pub fn new(drawables: &'a Drawables<'a>) -> Self {
        Self {
            drawables,
            viewport: Viewport {
                size: drawables.view.size,
                scissor: drawables.view.scissor,
            },
            rows: Vec::new(),
            displaced: HashMap::new(),
            skin_jobs: IndexMap::new(),
        }
    }

    pub fn drawables(&self) -> &'a Drawables<'a> {
        self.drawables
    }

    pub fn for_view(&mut self, resources: &mut Resources, selected: &[usize], sample: &Sample) -> Vec<Batch> {
        let view = &self.drawables.view;
        // The samples disagree about the tolerance by up to an octave, which fades one LOD into the next.
        let pixels = VIEW_LOD_PIXELS * sample.tolerance * (sample.dither.lod - 0.5).exp2();
        let tolerance = |placed: &PlacedBox| view.pixel_at(placed.near_depth) * pixels;
        let mut batches = self.batch(resources, selected, Purpose::View, tolerance);
        for batch in &mut batches {
            batch.mirrored ^= view.is_flipped;
        }
        let Viewport { size, scissor } = self.viewport;
        let target = SplatTarget {
            clip_from_eye: view.clip_from_eye,
            viewport: Rect::at(UVec2::ZERO, size),
            scissor,
            is_shadow_map: false,
            dither: sample.dither.alpha.x as f32,
        };
        self.splat_clouds(resources, &mut batches, target);
        batches
    }

    /// A cloud that has no pixel there loses its batch.
    pub fn splat_clouds(&self, resources: &Resources, batches: &mut Vec<Batch>, target: SplatTarget) {
        batches.retain_mut(|batch| {
            if batch.format == VertexFormat::Splat {
                batch.splat = Splat::new(resources, self.drawables, batch.drawable, target);
            }
            batch.format != VertexFormat::Splat || batch.splat.is_some()
        });
    }

    pub fn for_lamp(&mut self, resources: &mut Resources, selected: &[usize], face: &LampFace) -> Vec<Batch> {
        let tolerance = |placed: &PlacedBox| {
            let bounds = placed.bounds.transformed(&placed.eye_from_mesh);
            let nearest = face.source.max(bounds.min).min(bounds.max);
            face.source.distance(nearest) * face.texel * SHADOW_LOD_TEXELS
        };
        let mut batches = self.batch(resources, selected, Purpose::Shadow, tolerance);
        for batch in &mut batches {
            batch.mirrored ^= face.is_flipped;
            // From inside a room that is one solid, only its back faces can be seen.
            let rows = &self.rows[batch.instances.start as usize..batch.instances.end as usize];
            batch.encloses_light = rows
                .iter()
                .any(|&drawable| self.drawables.boxes[drawable].contains(face.source));
            if batch.format == VertexFormat::Terrain {
                batch.indices = batch.mesh.tile_without_skirts();
            }
        }
        batches
    }

    /// `texel` is the side of the cascade's, in metres.
    pub fn for_sun(
        &mut self,
        resources: &mut Resources,
        selected: &[usize],
        texel: f64,
        toward_sun: DVec3,
    ) -> Vec<Batch> {
        let drawables = self.drawables;
        let first_row = self.rows.len();
        let mut batches = self.batch(resources, selected, Purpose::Shadow, |_| texel * SHADOW_LOD_TEXELS);
        for (row, &drawable) in self.rows.iter().enumerate().skip(first_row) {
            if drawables.is_simple_convex(drawable)
                && let Some(matrix) = thickened(&drawables.boxes[drawable], drawables.view.lens, texel, toward_sun)
            {
                self.displaced.insert(row, matrix);
            }
        }
        self.split_tiles_for_sun(&mut batches, texel, toward_sun);
        batches
    }

    /// A ray that enters land leaves by a slope that faces away from the sun, so those are enough, and lit slopes get
    /// no acne. The rest is drawn farther from the sun, where it cannot touch the ground beside it: the skirts, which
    /// close cracks, and the lit slopes of land with an edge, which can have things beneath it.
    fn split_tiles_for_sun(&mut self, batches: &mut Vec<Batch>, texel: f64, toward_sun: DVec3) {
        let snapshot = self.drawables.snapshot;
        let is_alone = snapshot.instances.is_empty() && snapshot.fields.len() <= 1;
        let pushed_back = DAffine3::from_translation(-toward_sun * TILE_PUSH_BACK_TEXELS * texel);
        let sunk = DAffine3::from_translation(DVec3::NEG_Y * TILE_SINK_TEXELS * texel) * pushed_back;
        let mut extras = Vec::new();
        for batch in batches.iter_mut() {
            let Some(tile) = self.drawables.tile(batch.drawable) else {
                continue;
            };
            batch.indices = batch.mesh.tile_without_skirts();
            extras.push(Batch {
                indices: batch.indices.end..batch.mesh.tile_with_skirts().end,
                instances: self.push_displaced(batch.drawable, pushed_back),
                ..batch.clone()
            });
            if !is_alone && !snapshot.fields[tile.field].land.is_endless() {
                extras.push(Batch {
                    mirrored: true,
                    instances: self.push_displaced(batch.drawable, sunk),
                    ..batch.clone()
                });
            }
            if tile.unlit_slopes.serve(&snapshot.fields[tile.field], toward_sun) {
                batch.indices = batch.mesh.unlit_part_of_tile();
            }
        }
        batches.extend(extras);
        batches.retain(|batch| !batch.indices.is_empty() || batch.format == VertexFormat::Splat);
    }

    fn push_rows(&mut self, drawables: impl IntoIterator<Item = usize>) -> Range<u32> {
        let start = self.rows.len() as u32;
        self.rows.extend(drawables);
        start..self.rows.len() as u32
    }

    fn push_displaced(&mut self, drawable: usize, displacement: DAffine3) -> Range<u32> {
        self.displaced.insert(
            self.rows.len(),
            displacement * self.drawables.boxes[drawable].eye_from_mesh,
        );
        self.push_rows([drawable])
    }

    /// `selected` is in order. `tolerance` gives how far an instance's LOD may stray, in metres.
    fn batch(
        &mut self,
        resources: &mut Resources,
        selected: &[usize],
        purpose: Purpose,
        tolerance: impl Fn(&PlacedBox) -> f64,
    ) -> Vec<Batch> {
        let drawables = self.drawables;
        let all_instances = &drawables.snapshot.instances;
        let (instances, tiles) =
            selected.split_at(selected.partition_point(|&drawable| drawable < all_instances.len()));
        let mut instances = instances.to_vec();
        if purpose == Purpose::Shadow {
            instances.retain(|&drawable| drawables.casts_shadow(drawable));
        }
        let mesh_of = |drawable: usize| {
            let mesh = &all_instances[drawable].mesh;
            match purpose {
                _ if drawables.is_in_lake => mesh.or_proxy(|proxies| &proxies.reflection),
                Purpose::Shadow => mesh.or_proxy(|proxies| &proxies.shadow),
                Purpose::View => Some(mesh),
            }
        };
        let instances: Vec<(usize, &Arc<Mesh>)> = instances
            .into_iter()
            .filter_map(|drawable| Some((drawable, mesh_of(drawable)?)))
            .filter(|(_, mesh)| mesh.triangle_count() > 0 || mesh.cloud.is_some())
            .collect();
        let is_distant = |placed: &PlacedBox| placed.diagonal < DISTANT_TOLERANCES * tolerance(placed);
        let mesh_key = |drawable: usize, mesh: &Mesh| MeshKey {
            digest: mesh.digest,
            format: vertex_format(drawables, drawable, purpose),
            is_distant: purpose == Purpose::View && !mesh.is_transient && is_distant(&drawables.boxes[drawable]),
        };
        let wanted = instances
            .iter()
            .map(|&(drawable, mesh)| (mesh_key(drawable, mesh), mesh));
        profile::stage("mesh lod", || resources.meshes.load(&resources.gpu, wanted));

        let mut draws = Vec::with_capacity(instances.len());
        for (drawable, mesh) in instances {
            let instance = &all_instances[drawable];
            let placed = &drawables.boxes[drawable];
            let key @ MeshKey {
                format,
                digest,
                is_distant,
            } = mesh_key(drawable, mesh);
            let mesh = resources.meshes.get(key);
            // A limb is a stretched shape, whose simpler forms stray mostly along its short axes.
            let scale = if is_distant { placed.mean_scale() } else { placed.scale };
            let key = SortKey {
                format,
                mirrored: placed.eye_from_mesh.matrix3.determinant() < 0.0,
                material_offset: match format {
                    VertexFormat::PositionOnly => 0,
                    _ => drawables.material(drawable).uniforms_offset,
                },
                mesh_digest: digest.into(),
                is_distant,
                lod: mesh.lods.within((tolerance(placed) / scale) as f32),
                pose: instance.deform.as_ref().map(|deform| PoseKey {
                    digest: deform.digest.into(),
                    owner: &instance.label,
                }),
            };
            draws.push(Draw { key, drawable, mesh });
        }
        draws.sort_by_key(|draw| draw.key);
        let mut batches: Vec<Batch> = draws
            .chunk_by(|a, b| a.key == b.key && a.key.format != VertexFormat::Splat)
            .map(|alike| self.merge(alike))
            .collect();
        batches.extend(self.batch_tiles(tiles, purpose));
        batches
    }

    fn merge(&mut self, alike: &[Draw<'_>]) -> Batch {
        let first @ &Draw { key, drawable, mesh } = &alike[0];
        Batch {
            mesh: mesh.clone(),
            format: key.format,
            indices: mesh.lods.levels[key.lod].indices.clone(),
            instances: self.push_rows(alike.iter().map(|draw| draw.drawable)),
            skinned: key
                .pose
                .filter(|_| key.format != VertexFormat::Splat)
                .map(|pose| self.request_skinning(first, pose)),
            drawable,
            reads_material: key.format != VertexFormat::PositionOnly,
            mirrored: key.mirrored,
            encloses_light: false,
            splat: None,
        }
    }

    /// Returns its number among the skinned meshes.
    fn request_skinning(&mut self, draw: &Draw<'_>, pose: PoseKey<'_>) -> usize {
        let entry = self.skin_jobs.entry(SkinKey {
            mesh: MeshKey {
                digest: draw.key.mesh_digest.into(),
                format: draw.key.format,
                is_distant: draw.key.is_distant,
            },
            pose_digest: pose.digest,
            owner: self.drawables.label(draw.drawable).clone(),
        });
        let number = entry.index();
        let job = entry.or_insert_with(|| SkinJob {
            instance: draw.drawable,
            mesh: draw.mesh.clone(),
            vertex_count: 0,
        });
        job.vertex_count = job.vertex_count.max(draw.mesh.lods.levels[draw.key.lod].vertices);
        number
    }

    /// Front to back, so that the ground which they hide is never shaded. A light sees the same mesh as the camera.
    fn batch_tiles(&mut self, selected: &[usize], purpose: Purpose) -> Vec<Batch> {
        let drawables = self.drawables;
        let mut sorted = selected.to_vec();
        sorted.sort_by(|&a, &b| drawables.boxes[a].near_depth.total_cmp(&drawables.boxes[b].near_depth));
        let batch = |drawable: usize| {
            let mesh = &drawables.tile(drawable)?.mesh;
            Some(Batch {
                mesh: mesh.clone(),
                format: VertexFormat::Terrain,
                indices: mesh.tile_with_skirts(),
                instances: self.push_rows([drawable]),
                skinned: None,
                drawable,
                reads_material: purpose == Purpose::View || drawables.material(drawable).features.alpha_tested,
                mirrored: false,
                encloses_light: false,
                splat: None,
            })
        };
        sorted.into_iter().filter_map(batch).collect()
    }

    /// The drawable in each row of the instance buffer.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub fn upload(&self, resources: &mut Resources) -> InstanceBuffers {
        let matrix = |(row, &drawable): (usize, &usize)| {
            let in_place = &self.drawables.boxes[drawable].eye_from_mesh;
            *self.displaced.get(&row).unwrap_or(in_place)
        };
        self.upload_as(
            resources,
            self.drawables.snapshot,
            self.rows.iter().enumerate().map(matrix),
        )
    }

    /// The batches so far, as they stand in another snapshot of the frame.
    pub fn upload_later(&self, resources: &mut Resources, later: &Snapshot, view: &View) -> InstanceBuffers {
        let matrix = |&drawable: &usize| self.drawables.eye_from_mesh_in(later, view, drawable);
        self.upload_as(resources, later, self.rows.iter().map(matrix))
    }

    fn upload_as(
        &self,
        resources: &mut Resources,
        snapshot: &Snapshot,
        matrices: impl Iterator<Item = DAffine3>,
    ) -> InstanceBuffers {
        let transform = |eye_from_mesh: DAffine3| {
            let matrix = DMat4::from(eye_from_mesh).as_mat4();
            InstanceTransform {
                x: matrix.row(0),
                y: matrix.row(1),
                z: matrix.row(2),
            }
        };
        let transforms: Vec<InstanceTransform> = matrices.map(transform).collect();
        let mut poses = Vec::new();
        for (key, job) in &self.skin_jobs {
            let deform = snapshot.instances[job.instance].deform.as_ref();
            poses.push(Pose {
                key: SourceKey::Lods(key.mesh),
                triangles: &job.mesh.lods.triangles,
                deform: deform.expect("a frame's snapshots deform the same instances"),
                vertex_count: job.vertex_count,
                first_posed: 0,
            });
        }
        InstanceBuffers {
            transforms: resources.gpu.pooled_buffer(wgpu::BufferUsages::VERTEX, &transforms),
            skinned: profile::stage("skinning", || SkinnedVertices::new(resources, poses)),
        }
    }
}

/// The least that a mesh instance's material needs.
fn vertex_format(drawables: &Drawables<'_>, instance: usize, purpose: Purpose) -> VertexFormat {
    let features = drawables.material(instance).features;
    let has_vertex_colors = drawables.snapshot.instances[instance].mesh.has_vertex_colors;
    match purpose {
        _ if drawables.snapshot.instances[instance].mesh.cloud.is_some() => VertexFormat::Splat,
        _ if features.alpha_tested => VertexFormat::Textured,
        Purpose::Shadow if features.is_transmissive => VertexFormat::Textured,
        Purpose::Shadow => VertexFormat::PositionOnly,
        Purpose::View if features.is_liquid || features.maps != 0 || has_vertex_colors => VertexFormat::Textured,
        Purpose::View => VertexFormat::Untextured,
    }
}
