//! Dispatches rays.wgsl: gathers a view's indirect light, follows its smooth lobes, and fills the probes.

use glam::{DMat4, DVec3, Mat4, UVec2, Vec3};
use wgpu::{BindingResource::TextureView, TextureUsages};

use super::{buffers::Buffers, denoise::Denoiser};
use crate::{
    render::{
        gpu::{
            commands::WORKGROUP_SIDE,
            device::{FLOAT_TEXTURE, Gpu, UINT_TEXTURE, WRITABLE_STORAGE, storage_texture},
            formats,
            kernels::{Dispatches, Kernels, compute_layout, workgroups_over},
            layout::shader_struct,
        },
        passes::{gbuffer::GBuffer, lighting_inputs::LightingBinder},
        plan::{indirect_buffer::Probes, view_uniforms::FootprintUniforms},
        view::{Rect, View},
    },
    snapshot::sampling::Sample,
    trace::Lobe,
};

/// A submission starts paths from at most so many texels. That is about ten million rays, which the slowest GPU follows
/// well within the two seconds that Windows allows.
const MAX_TEXELS_PER_SUBMISSION: u32 = 1 << 20;

/// In each sample, one smooth pixel in a square of this side trains the irradiance cache.
const SMOOTH_TRAINING_SIDE: u32 = 2;

/// Shadows of glass are faint, and need no more pairs of rays than this.
const MAX_GLASS_PAIRS: u32 = 4;

/// The texels whose paths find the mean light at the camera: a sixth for each face of a cube.
const AMBIENT_SIZE: UVec2 = UVec2::new(64, 96);

/// The tasks of receiver.wgsl and probes.wgsl.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Diffuse,
    Specular,
    Glass,
    OpenCatcher,
    CaughtShare,
    Smooth,
    Ambient,
    ShardProbe,
}

impl Task {
    fn label(self) -> &'static str {
        match self {
            Self::Diffuse => "diffuse rays",
            Self::Specular => "specular rays",
            Self::Glass => "glass shadows",
            Self::OpenCatcher | Self::CaughtShare => "shadow catcher",
            Self::Smooth => "smooth rays",
            Self::Ambient | Self::ShardProbe => "probes",
        }
    }

    fn lobe(self) -> Lobe {
        match self {
            Self::Specular => Lobe::Specular,
            Self::Glass | Self::Smooth => Lobe::Smooth,
            _ => Lobe::Diffuse,
        }
    }
}

shader_struct! {
    /// `RayJob` in receiver.wgsl.
    pub struct RayJob {
        eye_from_texel: Mat4,
        footprint: FootprintUniforms,
        eye: Vec3,
        task: u32,
        forward: Vec3,
        is_training: u32,
        corner: UVec2,
        size: UVec2,
        first_texel: UVec2,
        stride: u32,
        index: u32,
        count: u32,
        run: u32,
        seed: u32,
        skips_smooth_lobes: u32,
        picture_width: u32,
        light_row: u32,
        shares_row: u32,
        _padding: u32,
    }
}

impl RayJob {
    /// `size` is that of the whole picture in the G-buffer, and `origin` is the scene's.
    pub fn in_view(view: &View, size: UVec2, rect: Rect, origin: DVec3) -> Self {
        let texel_pixels = view.size.as_dvec2() / size.as_dvec2();
        Self {
            eye_from_texel: (view.eye_from_pixel * DMat4::from_scale(texel_pixels.extend(1.0))).as_mat4(),
            footprint: FootprintUniforms::new(view),
            eye: (view.eye - origin).as_vec3(),
            forward: view.forward.as_vec3(),
            corner: rect.min,
            size: rect.size(),
            stride: 1,
            picture_width: size.x,
            ..Self::default()
        }
    }

    fn with_task(self, task: Task, count: u32, seed: u32) -> Self {
        Self {
            task: task as u32,
            count,
            run: count.next_power_of_two(),
            seed,
            ..self
        }
    }
}

/// One G-buffer's part of a gather.
pub struct GatherLayer<'a> {
    pub job: RayJob,
    pub gbuffer: &'a GBuffer,
    pub indirect_buffer: &'a wgpu::TextureView,
    /// Its first rows in that buffer.
    pub light_row: u32,
    pub shares_row: Option<u32>,
    pub pairs: u32,
    /// Gathers that will be averaged need different ones.
    pub seed: u32,
    pub skips_smooth_lobes: bool,
    pub has_glass: bool,
    pub has_catchers: bool,
}

/// Groups 1 and 2 of rays.wgsl.
#[derive(Clone)]
pub struct BoundInstant {
    pub tables: wgpu::BindGroup,
    pub scene: wgpu::BindGroup,
    /// Whether any part tints direct light.
    pub has_glass: bool,
}

/// The textures of group 3.
#[derive(Clone)]
struct Textures {
    depths: wgpu::TextureView,
    gbuffer: wgpu::TextureView,
    layers: wgpu::TextureView,
    throughputs: wgpu::TextureView,
    indirect_buffer: wgpu::TextureView,
    probes: wgpu::TextureView,
}

pub struct Rays {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
    placeholders: Textures,
}

impl Rays {
    pub fn new(gpu: &Gpu, binder: &LightingBinder, scene_layout: &wgpu::BindGroupLayout) -> Self {
        let mut bindings = vec![WRITABLE_STORAGE; 7];
        bindings.extend([FLOAT_TEXTURE, UINT_TEXTURE, UINT_TEXTURE, UINT_TEXTURE]);
        bindings.extend([formats::GBUFFER, Probes::FORMAT].map(storage_texture));
        let layout = compute_layout(gpu, "rays", &bindings);
        let mut kernels = Kernels::new(gpu, "rays", &[&binder.tables_layout, scene_layout, &layout]);
        kernels.overrides = vec![("HAS_LAYERS", 1.0), ("HAS_PROFILES", 1.0)];
        let output = |format| gpu.empty_texture("placeholder", UVec2::ONE, format, TextureUsages::STORAGE_BINDING);
        Self {
            gpu: gpu.clone(),
            layout,
            kernels,
            placeholders: Textures {
                depths: binder.float_placeholder.clone(),
                gbuffer: binder.uint_placeholder.clone(),
                layers: binder.uint_placeholder.clone(),
                throughputs: binder.uint_placeholder.clone(),
                indirect_buffer: output(formats::GBUFFER),
                probes: output(Probes::FORMAT),
            },
        }
    }

    pub fn gather(
        &mut self,
        denoiser: &mut Denoiser,
        buffers: &mut Buffers,
        instant: &BoundInstant,
        layer: &GatherLayer<'_>,
    ) {
        let size = layer.job.size;
        buffers.reserve_texels(size);
        buffers.gathered.reserve(&self.gpu, size.element_product());
        let textures = Textures {
            depths: layer.gbuffer.depth.clone(),
            gbuffer: layer.gbuffer.surfaces.clone(),
            indirect_buffer: layer.indirect_buffer.clone(),
            ..self.placeholders.clone()
        };
        let mut list = self.list(buffers, instant, &textures);
        let job = RayJob {
            skips_smooth_lobes: layer.skips_smooth_lobes.into(),
            light_row: layer.light_row,
            shares_row: layer.shares_row.unwrap_or(0),
            ..layer.job
        };
        let job_of = |task: Task| match task {
            Task::Specular => job.with_task(task, layer.pairs, 2 + 2 * layer.seed),
            Task::Glass => job.with_task(task, (layer.pairs / 2).clamp(1, MAX_GLASS_PAIRS), 1 + 2 * layer.seed),
            _ => job.with_task(task, layer.pairs, 1 + 2 * layer.seed),
        };
        list.push_bands("ray starts", "find_starts", job);

        let mut tasks = vec![Task::Diffuse, Task::Specular];
        for &task in &tasks {
            for index in 0..layer.pairs.div_ceil(2) {
                list.train(RayJob { index, ..job_of(task) });
            }
        }
        tasks.extend(layer.has_glass.then_some(Task::Glass));
        if layer.has_catchers {
            tasks.extend([Task::OpenCatcher, Task::CaughtShare]);
        }
        for task in tasks {
            let job = job_of(task);
            let entry = if task == Task::Glass {
                "find_glass_shadows"
            } else {
                "trace"
            };
            for index in 0..job.count {
                list.push_bands(task.label(), entry, RayJob { index, ..job });
            }
            denoiser.record(&mut list.dispatches, buffers, size, task.lobe());
            list.push("indirect buffer", "keep_denoised", job, workgroups_over(size));
        }
        list.push("indirect buffer", "find_mean_light", job, UVec2::ONE);
        list.push("indirect buffer", "pack_indirect", job, workgroups_over(size));
        list.submit();
    }

    /// Adds one sample's light to the smooth pixels.
    pub fn follow_smooth_lobes(
        &mut self,
        buffers: &Buffers,
        instant: &BoundInstant,
        job: RayJob,
        gbuffer: &GBuffer,
        throughputs: &wgpu::TextureView,
        sample: &Sample,
    ) {
        let textures = Textures {
            depths: gbuffer.depth.clone(),
            gbuffer: gbuffer.surfaces.clone(),
            layers: gbuffer.layers.as_ref().unwrap_or(&self.placeholders.layers).clone(),
            throughputs: throughputs.clone(),
            ..self.placeholders.clone()
        };
        let mut list = self.list(buffers, instant, &textures);
        let job = RayJob {
            index: sample.index,
            ..job.with_task(Task::Smooth, sample.count, 0)
        };
        list.push_bands("ray starts", "find_starts", job);
        let turn = UVec2::new(sample.index, sample.index / SMOOTH_TRAINING_SIDE);
        list.train(RayJob {
            first_texel: turn % SMOOTH_TRAINING_SIDE,
            stride: SMOOTH_TRAINING_SIDE,
            ..job
        });
        list.push_bands(Task::Smooth.label(), "trace", job);
        list.submit();
    }

    /// Places count from the scene's origin. Returns the texture of `Probes`.
    pub fn fill_probes(
        &mut self,
        buffers: &mut Buffers,
        instant: &BoundInstant,
        panes: &[Vec3],
        camera: Option<Vec3>,
    ) -> wgpu::TextureView {
        let size = Probes::size(panes.len());
        let probes = self
            .gpu
            .empty_texture("probes", size, Probes::FORMAT, TextureUsages::STORAGE_BINDING);
        let map_size = UVec2::splat(Probes::SIDE);
        buffers.reserve_texels(map_size.max(AMBIENT_SIZE));
        let textures = Textures {
            probes: probes.clone(),
            ..self.placeholders.clone()
        };
        let mut list = self.list(buffers, instant, &textures);
        let mut fill = |task: Task, eye: Vec3, size: UVec2, light_row: u32| {
            let job = RayJob {
                eye,
                size,
                stride: 1,
                light_row,
                ..RayJob::default().with_task(task, 1, 0)
            };
            list.train(job);
            list.push_bands(task.label(), "trace", job);
            match task {
                Task::Ambient => list.push(task.label(), "store_ambient", job, UVec2::ONE),
                _ => list.push(task.label(), "store_shard_probe", job, workgroups_over(size)),
            }
        };
        for (&pane, index) in panes.iter().zip(0..) {
            fill(Task::ShardProbe, pane, map_size, index * Probes::SIDE);
        }
        if let Some(eye) = camera {
            fill(Task::Ambient, eye, AMBIENT_SIZE, size.y - 1);
        }
        list.submit();
        probes
    }

    fn list(&mut self, buffers: &Buffers, instant: &BoundInstant, textures: &Textures) -> RayDispatches<'_> {
        let scratch = [
            &buffers.cells,
            &buffers.starts,
            &buffers.gathered,
            &buffers.noisy,
            &buffers.guides,
            &buffers.denoised,
            &buffers.smooth_pixels,
        ];
        let views = [
            &textures.depths,
            &textures.gbuffer,
            &textures.layers,
            &textures.throughputs,
            &textures.indirect_buffer,
            &textures.probes,
        ];
        let bound = scratch
            .map(|buffer| buffer.binding())
            .into_iter()
            .chain(views.map(TextureView));
        RayDispatches {
            groups: [
                instant.tables.clone(),
                instant.scene.clone(),
                self.gpu.bind_group(&self.layout, bound),
            ],
            rays: self,
            dispatches: Dispatches::default(),
            texels: 0,
        }
    }
}

struct RayDispatches<'a> {
    rays: &'a mut Rays,
    groups: [wgpu::BindGroup; 3],
    dispatches: Dispatches,
    /// That rays have started from in this submission.
    texels: u32,
}

impl RayDispatches<'_> {
    fn push(&mut self, label: &'static str, entry: &'static str, job: RayJob, workgroups: UVec2) {
        self.dispatches.start(label, &self.groups.each_ref());
        self.dispatches.push(self.rays.kernels.get(entry), &job, workgroups);
    }

    /// For a kernel that casts rays from each of the job's texels.
    fn push_bands(&mut self, label: &'static str, entry: &'static str, job: RayJob) {
        let threads = job.size.map(|side| side.div_ceil(job.stride));
        let band_rows = (MAX_TEXELS_PER_SUBMISSION / threads.x / WORKGROUP_SIDE).max(1) * WORKGROUP_SIDE;
        for top in (0..threads.y).step_by(band_rows as usize) {
            let band = threads.with_y(band_rows.min(threads.y - top));
            if self.texels + band.element_product() > MAX_TEXELS_PER_SUBMISSION {
                self.dispatches.end_submission();
                self.texels = 0;
            }
            self.texels += band.element_product();
            let first_texel = job.first_texel + UVec2::Y * top * job.stride;
            self.push(label, entry, RayJob { first_texel, ..job }, workgroups_over(band));
        }
    }

    fn train(&mut self, job: RayJob) {
        self.push_bands("irradiance cache", "trace", RayJob { is_training: 1, ..job });
    }

    fn submit(self) {
        self.dispatches.submit(&self.rays.gpu);
    }
}
