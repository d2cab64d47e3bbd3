//! Runs denoise.wgsl, from the noisy light and its guides to the denoised light.

use glam::UVec2;

use super::buffers::Buffers;
use crate::{
    render::gpu::{
        device::{Gpu, WRITABLE_STORAGE},
        kernels::{Dispatches, Kernels, compute_layout, workgroups_over},
        layout::shader_struct,
    },
    trace::Lobe,
};

shader_struct! {
    /// `DenoiseJob` in denoise.wgsl.
    pub struct DenoiseJob {
        size: UVec2,
        spacing: u32,
        is_last_band: u32,
        noise_margin: f32,
        outlier_margin: f32,
        outlier_scale: f32,
        edge_margin: f32,
        has_sharp_edges: u32,
        is_specular: u32,
        min_weight_sum: f32,
        firefly_spacing: u32,
    }
}

impl DenoiseJob {
    fn new(size: UVec2, lobe: Lobe, band: u32) -> Self {
        let tuning = lobe.tuning();
        Self {
            size,
            spacing: 1 << band,
            is_last_band: (band + 1 == tuning.bands).into(),
            noise_margin: tuning.noise_margin_in(band),
            outlier_margin: tuning.outlier_margin,
            outlier_scale: tuning.outlier_scale_in(band),
            edge_margin: tuning.edge_margin,
            has_sharp_edges: tuning.has_sharp_edges.into(),
            is_specular: tuning.stopping.is_specular.into(),
            min_weight_sum: tuning.stopping.min_weight_sum,
            firefly_spacing: (lobe != Lobe::Smooth).into(),
        }
    }
}

pub struct Denoiser {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
}

impl Denoiser {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = compute_layout(gpu, "denoise", &[WRITABLE_STORAGE; 8]);
        Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, "denoise", &[&layout]),
            layout,
        }
    }

    pub fn record(&mut self, dispatches: &mut Dispatches, buffers: &Buffers, size: UVec2, lobe: Lobe) {
        // By which light is the finer, and then by which moments are blurred into the other.
        let groups = [0, 1].map(|light| [0, 1].map(|moments| self.bind(buffers, light, moments)));
        let over_texels = workgroups_over(size);
        let over_blocks = workgroups_over(over_texels);
        let tuning = lobe.tuning();
        for band in 0..tuning.bands {
            let job = DenoiseJob::new(size, lobe, band);
            let [forward, backward] = &groups[band as usize % 2];
            let mut push = |entry: &'static str, group: &wgpu::BindGroup, workgroups: UVec2| {
                dispatches.start("denoise", &[group]);
                dispatches.push(self.kernels.get(entry), &job, workgroups);
            };
            if band == 0 {
                push("start", forward, over_texels);
                push("find_scales", forward, over_blocks);
            }
            if band == 0 && tuning.has_sharp_edges {
                push("blur_moments", forward, over_texels);
                push("blur_moments", backward, over_texels);
                push("stop_at_finest_edges", forward, over_texels);
            }
            push("split_band", forward, over_texels);
            push("find_outliers", forward, over_blocks);
            push("blur_moments", forward, over_texels);
            push("blur_moments", backward, over_texels);
            push("shrink_band", forward, over_texels);
            if band + 1 < tuning.bands {
                push("stop_at_edges", forward, over_texels);
            }
        }
        dispatches.end_submission();
    }

    fn bind(&self, buffers: &Buffers, light: usize, moments: usize) -> wgpu::BindGroup {
        let lights = [&buffers.other_light, &buffers.noisy];
        let bound = [
            lights[light],
            lights[1 - light],
            &buffers.guides,
            &buffers.denoised,
            &buffers.weights,
            &buffers.moments[moments],
            &buffers.moments[1 - moments],
            &buffers.blocks,
        ];
        self.gpu.bind_group(&self.layout, bound.map(|buffer| buffer.binding()))
    }
}
