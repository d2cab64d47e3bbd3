//! Denoises the sum of a frame's smooth lobes.

use glam::UVec2;

use super::{buffers::Buffers, denoise::Denoiser};
use crate::{
    render::gpu::{
        device::{Gpu, WRITABLE_STORAGE},
        kernels::{Dispatches, Kernels, compute_layout, workgroups_over},
        layout::shader_struct,
    },
    trace::Lobe,
};

shader_struct! {
    /// `SmoothSumJob` in smooth_sum.wgsl.
    pub struct SmoothSumJob {
        size: UVec2,
    }
}

pub struct SmoothSumDenoiser {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
}

impl SmoothSumDenoiser {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = compute_layout(gpu, "smooth sum", &[WRITABLE_STORAGE; 5]);
        Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, "smooth_sum", &[&layout]),
            layout,
        }
    }

    /// It leaves the sum in the buffer of denoised light.
    pub fn record(&mut self, dispatches: &mut Dispatches, denoiser: &mut Denoiser, buffers: &Buffers, size: UVec2) {
        let bound = [
            &buffers.smooth_pixels,
            &buffers.noisy,
            &buffers.guides,
            &buffers.denoised,
            &buffers.octaves,
        ];
        let group = self.gpu.bind_group(&self.layout, bound.map(|buffer| buffer.binding()));
        let job = SmoothSumJob { size };
        dispatches.clear(buffers.octaves.buffer());
        dispatches.start("denoise", &[&group]);
        dispatches.push(self.kernels.get("find_knee"), &job, workgroups_over(size));
        dispatches.push(self.kernels.get("compress"), &job, workgroups_over(size));
        denoiser.record(dispatches, buffers, size, Lobe::Smooth);
        dispatches.start("denoise", &[&group]);
        dispatches.push(self.kernels.get("expand"), &job, workgroups_over(size));
    }
}
