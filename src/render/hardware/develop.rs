//! Runs develop.wgsl: exposure, bloom and the tone map.

use glam::{UVec2, Vec4};
use wgpu::BindingResource::TextureView;

use crate::{
    develop::{Development, bloom},
    render::gpu::{
        arena::Scratch,
        device::{FLOAT_TEXTURE, Gpu, WRITABLE_STORAGE, storage_texture, texture_size},
        formats,
        kernels::{Dispatches, Kernels, compute_layout, workgroups_over},
        layout::shader_struct,
    },
};

shader_struct! {
    struct Level {
        size: UVec2,
        first: u32,
        _padding: u32,
    }
}

shader_struct! {
    /// `DevelopJob` in develop.wgsl.
    pub struct DevelopJob {
        source: Level,
        destination: Level,
        coarse: Level,
        gain: f32,
        bloom: f32,
        level_count: f32,
        shrinks_picture: u32,
        is_for_display: u32,
        tone_map: u32,
    }
}

pub struct Developer {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
    /// Room for a level that is not blurred yet, and then each of bloom's levels.
    levels: Scratch,
}

impl Developer {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = [WRITABLE_STORAGE, FLOAT_TEXTURE, storage_texture(formats::RADIANCE)];
        let layout = compute_layout(gpu, "develop", &bindings);
        Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, "develop", &[&layout]),
            layout,
            levels: Scratch::new(gpu, "bloom", size_of::<Vec4>()),
        }
    }

    pub fn record(
        &mut self,
        dispatches: &mut Dispatches,
        picture: &wgpu::TextureView,
        developed: &wgpu::TextureView,
        development: Development,
    ) {
        let size = texture_size(picture);
        let sizes = bloom::level_sizes(size);
        let mut end = sizes[0].element_product();
        let levels = sizes.map(|size| {
            let first = end;
            end += size.element_product();
            Level {
                size,
                first,
                _padding: 0,
            }
        });
        self.levels.reserve(&self.gpu, end);
        let bound = [self.levels.binding(), TextureView(picture), TextureView(developed)];
        dispatches.start("develop", &[&self.gpu.bind_group(&self.layout, bound)]);

        let job = DevelopJob {
            source: levels[0],
            gain: development.exposure.gain,
            bloom: development.exposure.bloom,
            level_count: levels.len() as f32,
            is_for_display: development.tonemap.is_some().into(),
            tone_map: development.tonemap.map_or(0, |tonemap| tonemap as u32),
            ..DevelopJob::default()
        };
        if job.bloom > 0.0 {
            self.record_bloom(dispatches, job, size, &levels);
        }
        dispatches.push(self.kernels.get("develop"), &job, workgroups_over(size));
    }

    /// It leaves the sum of the levels in the first.
    fn record_bloom(&mut self, dispatches: &mut Dispatches, job: DevelopJob, size: UVec2, levels: &[Level]) {
        let mut make_blurred = |entry: &'static str, job: DevelopJob, level: Level| {
            let unblurred = Level { first: 0, ..level };
            let making = DevelopJob {
                destination: unblurred,
                ..job
            };
            let blurring = DevelopJob {
                source: unblurred,
                destination: level,
                ..job
            };
            dispatches.push(self.kernels.get(entry), &making, workgroups_over(level.size));
            dispatches.push(self.kernels.get("blur"), &blurring, workgroups_over(level.size));
        };
        let from_picture = DevelopJob {
            source: Level {
                size,
                ..Level::default()
            },
            shrinks_picture: 1,
            ..job
        };
        make_blurred("shrink", from_picture, levels[0]);
        for &[source, coarse] in levels.array_windows() {
            make_blurred("shrink", DevelopJob { source, ..job }, coarse);
        }
        for &[source, coarse] in levels.array_windows().rev() {
            make_blurred("upsample_and_add", DevelopJob { source, coarse, ..job }, source);
        }
    }
}
