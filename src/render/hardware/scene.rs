//! One instant on the adapter, as rays see it: bind group 2 of rays.wgsl.
//!
//! Each array holds what lasts between frames, then what the frame's instants share, and then one instant's own.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};

use super::{
    accelerator::{Accelerator, GroupKind, NO_ROOT, TreePlace, invertible_matrix, mask_of, rows_of},
    hierarchies::Hierarchies,
    lights::{Portal, RayLights},
    materials::{RayMaterials, bits_of},
    meshes::{PlacedPart, RayMeshes},
    structures::Structures,
};
use crate::{
    base::{color::luminance, digest::Digest},
    geometry::mesh::{Mesh, Vertex},
    render::{
        gpu::{
            arena::{Arena, Stack},
            device::{Gpu, STORAGE},
            kernels::compute_layout,
            layout::shader_struct,
            tracer::TracerKind,
        },
        resources::{Resources, skinning, sky::SkyUniforms},
    },
    snapshot::{Snapshot, material::Material, sampling::Sample},
    trace::{self, MAX_PORTALS, Part, Scene},
};

/// Before the accelerator's.
const STORAGE_BINDINGS: usize = 13;

/// Bytes. Past this, meshes and textures are loaded anew once half of them are no longer in use.
const MIN_EVICTED_SIZE: usize = 32 << 20;

/// Bounces can brighten a white room so many times over its lights.
const BOUNCE_HEADROOM: f32 = 16.0;

shader_struct! {
    /// `RayScene` in ray_scene.wgsl.
    pub struct RaySceneRecord {
        sky: SkyUniforms,
        cell_sizes: CellSizes,
        portals: [Portal; MAX_PORTALS],
        sky_map_tint: Vec3,
        radiance_scale: f32,
        sky_share: f32,
        portal_share: f32,
        portal_count: u32,
        sun_count: u32,
        lamp_count: u32,
        light_node_count: u32,
        still_root: u32,
        moving_root: u32,
        has_panorama: u32,
        has_backdrop: u32,
        has_bright_sky: u32,
        _padding: u32,
    }
}

shader_struct! {
    struct CellSizes {
        eye: Vec3,
        at_eye: f32,
        per_distance: f32,
        per_ray_length: f32,
        _padding: Vec2,
    }
}

shader_struct! {
    /// `Part` in ray_scene.wgsl.
    pub struct PartRecord {
        scene_from_mesh: [Vec4; 3],
        mesh_from_scene: [Vec4; 3],
        first_vertex: u32,
        first_attribute: u32,
        first_index: u32,
        first_node: u32,
        first_leaf: u32,
        material: u32,
        flags: u32,
        diagonal: f32,
        peak_luminance: f32,
        _padding: Vec3,
    }
}

impl PartRecord {
    fn new(&PlacedPart { part, place }: &PlacedPart<'_>, tree: TreePlace, material: u32) -> Self {
        let matrix = invertible_matrix(part).unwrap_or_default();
        let flags = bits_of([
            part.is_mirrored,
            part.is_ground,
            part.moves,
            part.is_camera_visible,
            part.casts_shadow,
            part.is_sampled,
        ]);
        Self {
            scene_from_mesh: rows_of(matrix),
            mesh_from_scene: rows_of(matrix.inverse()),
            first_vertex: place.first_vertex,
            first_attribute: place.first_attribute,
            first_index: place.first_index,
            first_node: tree.first_node,
            first_leaf: tree.first_leaf,
            material,
            flags: u32::from(mask_of(part)) | flags << 4,
            diagonal: part.diagonal(),
            peak_luminance: luminance(part.peak_emission()),
            _padding: Vec3::ZERO,
        }
    }
}

/// The length of each of the scene's stacks.
#[derive(Clone, Default)]
struct Mark(Vec<usize>);

pub struct RayScene {
    gpu: Gpu,
    pub layout: wgpu::BindGroupLayout,
    meshes: RayMeshes,
    materials: RayMaterials,
    lights: RayLights,
    accelerator: Box<dyn Accelerator>,
    parts: Arena<PartRecord>,
    /// Up to what lasts between frames, and up to what this frame's instants share.
    lasting: Mark,
    shared: Mark,
    /// With what those share filled in.
    record: RaySceneRecord,
}

impl RayScene {
    pub fn new(gpu: &Gpu) -> Self {
        let accelerator: Box<dyn Accelerator> = match gpu.tracer {
            TracerKind::RayQueries => Box::new(Structures::new(gpu)),
            _ => Box::new(Hierarchies::new(gpu)),
        };
        let mut bindings = vec![STORAGE; STORAGE_BINDINGS];
        bindings.push(accelerator.binding_type());
        Self {
            gpu: gpu.clone(),
            layout: compute_layout(gpu, "ray scene", &bindings),
            meshes: RayMeshes::new(gpu),
            materials: RayMaterials::new(gpu),
            lights: RayLights::new(gpu),
            accelerator,
            parts: Arena::new(gpu, "ray parts"),
            lasting: Mark::default(),
            shared: Mark::default(),
            record: RaySceneRecord::default(),
        }
    }

    /// A third of a binding leaves room for the meshes that earlier frames and other instants have.
    pub fn has_room_for(&self, scene: &Scene) -> bool {
        let parts: Vec<&Part> = scene.parts().collect();
        let poses = parts.iter().filter_map(|part| {
            let deform = part.deform.as_ref()?;
            Some(([part.mesh.digest, deform.digest], &*part.mesh))
        });
        let poses: HashMap<[Digest; 2], &Mesh> = poses.collect();
        let posed: usize = poses.values().map(|mesh| skinning::source_size(&mesh.triangles)).sum();
        let largest = (mesh_bytes(&parts) + posed).max(parts.len() * size_of::<PartRecord>());
        let has_too_many_instances = self.gpu.tracer == TracerKind::RayQueries
            && 2 * parts.len() > self.gpu.device.limits().max_tlas_instance_count as usize;
        largest <= self.gpu.max_storage_size() / 3 && !has_too_many_instances
    }

    /// Nits. No light that it stores is brighter.
    pub fn radiance_scale(&self) -> f32 {
        self.record.radiance_scale
    }

    /// `scene` and `snapshot` are at the middle of the shutter.
    pub fn begin_frame(
        &mut self,
        resources: &mut Resources,
        scene: &Scene,
        snapshot: &Snapshot,
        sizes: trace::CellSizes,
    ) {
        let moving = scene.moving_parts().iter().filter(|part| !part.mesh.is_transient);
        let lasting: Vec<&Part> = scene.still_parts().iter().chain(moving).collect();
        self.load_lasting(&lasting, snapshot);
        self.record = RaySceneRecord {
            cell_sizes: CellSizes {
                eye: sizes.eye,
                at_eye: sizes.at_eye,
                per_distance: sizes.per_distance,
                per_ray_length: sizes.per_ray_length,
                _padding: Vec2::ZERO,
            },
            radiance_scale: BOUNCE_HEADROOM * self.brightest_light(scene, snapshot),
            still_root: self.add_group(resources, scene.still_parts(), GroupKind::Still),
            moving_root: NO_ROOT,
            ..RaySceneRecord::default()
        };
        self.shared = self.mark();
    }

    /// It holds until the next instant is bound.
    pub fn bind(&mut self, resources: &mut Resources, scene: &Scene, snapshot: &Snapshot) -> wgpu::BindGroup {
        self.rewind(&self.shared.clone());
        let moving: Vec<&Part> = scene.moving_parts().iter().collect();
        self.load_meshes(&moving);
        let moving_root = self.add_group(resources, scene.moving_parts(), GroupKind::Moving);

        let gpu = &self.gpu;
        let lights = &scene.lights;
        resources.profiles.update(gpu, &snapshot.lamps);
        let mut record = RaySceneRecord {
            sky: resources.sky.prepare(gpu, &snapshot.sky, &Sample::CENTRE),
            sky_map_tint: snapshot.sky.light.tint,
            sky_share: lights.sky_share,
            portal_share: lights.portal_share,
            portal_count: lights.portals.0.len() as u32,
            sun_count: lights.suns.len() as u32,
            lamp_count: lights.lamps.len() as u32,
            light_node_count: lights.triangles.nodes.len() as u32,
            moving_root,
            has_panorama: snapshot.sky.light.panorama.is_some().into(),
            has_backdrop: snapshot.sky.backdrop.panorama.is_some().into(),
            has_bright_sky: lights.sky.is_sampled().into(),
            ..self.record
        };
        for (slot, portal) in record.portals.iter_mut().zip(&lights.portals.0) {
            *slot = Portal::new(portal);
        }
        let record = gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, &[record]);
        let light_buffers = self.lights.upload(gpu, lights, snapshot);
        let mut bound = vec![
            record.as_entire_binding(),
            self.parts.binding(),
            self.meshes.vertices.binding(),
            self.meshes.attributes.binding(),
            self.meshes.indices.binding(),
            self.materials.materials.binding(),
            self.materials.maps.binding(),
            self.materials.texels.binding(),
        ];
        bound.extend(light_buffers.iter().map(wgpu::Buffer::as_entire_binding));
        bound.push(self.accelerator.binding());
        gpu.bind_group(&self.layout, bound)
    }

    fn load_lasting(&mut self, parts: &[&Part], snapshot: &Snapshot) {
        self.rewind(&self.lasting.clone());
        // Any of the snapshot's materials may come into view at another instant.
        let of_ground = parts.iter().filter(|part| part.is_ground).map(|part| &*part.material);
        let materials: Vec<&Material> = snapshot.materials.iter().chain(of_ground).collect();
        let texel_bytes = self.materials.choose_resolution(&materials);
        let room = self.gpu.max_storage_size();
        let is_wasteful = |held: usize, needed: usize| held > MIN_EVICTED_SIZE.max(2 * needed) || held > room / 2;
        let held_mesh_bytes = self.meshes.vertices.bytes().max(self.meshes.indices.bytes());
        if is_wasteful(self.materials.texels.bytes(), texel_bytes) || is_wasteful(held_mesh_bytes, mesh_bytes(parts)) {
            self.rewind(&Mark::default());
        }
        self.materials.load_textures(&materials);
        self.load_meshes(parts);
        self.lasting = self.mark();
    }

    fn load_meshes(&mut self, parts: &[&Part]) {
        for part in parts {
            self.meshes.load(&part.mesh);
        }
        self.accelerator.load(&mut self.meshes, parts);
    }

    /// Returns the root of the hierarchy over them.
    fn add_group(&mut self, resources: &mut Resources, parts: &[Part], kind: GroupKind) -> u32 {
        let skinner = resources.skinner.as_mut().expect("an adapter that traces also skins");
        let placed = self.meshes.pose(skinner, parts);
        let built = self
            .accelerator
            .build(&self.meshes, &placed, self.parts.len() as u32, kind);
        let materials = self.materials.add(parts);
        let record = |index: usize| PartRecord::new(&placed[index], built.trees[index], materials[index]);
        let records: Vec<PartRecord> = (0..parts.len()).map(record).collect();
        self.parts.push(&records);
        built.root
    }

    /// Lux and candela count as nits.
    fn brightest_light(&mut self, scene: &Scene, snapshot: &Snapshot) -> f32 {
        let sky = snapshot.sky.light.tint * self.lights.sky_peak(&self.gpu, &scene.lights);
        let suns = snapshot.suns.iter().map(|sun| sun.illuminance);
        let lamps = snapshot.lamps.iter().map(|lamp| lamp.intensity);
        let glows = scene.parts().map(Part::peak_emission);
        let all = suns.chain(lamps).chain(glows).chain([sky]);
        all.map(Vec3::max_element).fold(1e-6, f32::max)
    }

    fn stacks(&mut self) -> Vec<&mut dyn Stack> {
        let mut stacks: Vec<&mut dyn Stack> = vec![&mut self.parts];
        stacks.extend(self.meshes.stacks());
        stacks.extend(self.materials.stacks());
        stacks.extend(self.accelerator.stacks());
        stacks
    }

    fn mark(&mut self) -> Mark {
        Mark(self.stacks().iter().map(|stack| stack.len()).collect())
    }

    /// The default mark empties them all.
    fn rewind(&mut self, mark: &Mark) {
        for (index, stack) in self.stacks().into_iter().enumerate() {
            stack.truncate(mark.0.get(index).copied().unwrap_or(0));
        }
    }
}

/// In the largest array. A triangle's indices and leaves, and its nodes, take less than a vertex each.
fn mesh_bytes(parts: &[&Part]) -> usize {
    let meshes: HashMap<Digest, &Mesh> = parts.iter().map(|part| (part.mesh.digest, &*part.mesh)).collect();
    let vertices: usize = meshes.values().map(|mesh| mesh.triangles.vertices.len()).sum();
    let triangles: usize = meshes.values().map(|mesh| mesh.triangle_count()).sum();
    vertices.max(triangles) * size_of::<Vertex>()
}
