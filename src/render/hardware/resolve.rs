//! Runs resolve.wgsl: keeps the blur layer up to date, and makes a picture of a frame's sums.

use glam::{Mat4, UVec2, Vec2};
use wgpu::BindingResource::TextureView;

use super::buffers::Buffers;
use crate::render::{
    blur::{self, GapScale},
    gpu::{
        device::{FLOAT_TEXTURE, Gpu, STORAGE, UINT_TEXTURE, WRITABLE_STORAGE, storage_texture, texture_size},
        formats,
        kernels::{Dispatches, Kernels, compute_layout, workgroups_over},
        layout::shader_struct,
    },
    motion::DrawnMotion,
};

shader_struct! {
    /// `ResolveJob` in resolve.wgsl.
    pub struct ResolveJob {
        next_clip_from_sky: Mat4,
        size: UVec2,
        defocus_axis: Vec2,
        per_elapsed: f32,
        spacing_per_dioptre: f32,
        inverse_focus: f32,
        samples: f32,
        spread: f32,
        has_traced_light: u32,
        has_layer: u32,
        _padding: u32,
    }
}

/// What a frame has summed so far.
pub struct Sums<'a> {
    pub accumulation: &'a wgpu::TextureView,
    /// Where its mean goes.
    pub picture: &'a wgpu::TextureView,
    pub samples: u32,
    /// Whether rays have followed any smooth lobe.
    pub has_traced_light: bool,
}

/// What the blur layer closes the gaps of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blur {
    Nothing,
    Motion,
    MotionAndDefocus,
}

pub struct Resolver {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
    no_motion: wgpu::TextureView,
}

impl Resolver {
    pub fn new(gpu: &Gpu, uint_placeholder: &wgpu::TextureView) -> Self {
        let mut bindings = vec![WRITABLE_STORAGE; 8];
        bindings.extend([STORAGE, FLOAT_TEXTURE, UINT_TEXTURE, storage_texture(formats::RADIANCE)]);
        let layout = compute_layout(gpu, "resolve", &bindings);
        Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, "resolve", &[&layout]),
            layout,
            no_motion: uint_placeholder.clone(),
        }
    }

    /// For the latest of the samples.
    pub fn add_to_layer(&mut self, buffers: &mut Buffers, sums: &Sums<'_>, motion: &DrawnMotion, scale: GapScale) {
        let size = texture_size(sums.accumulation);
        let mut dispatches = Dispatches::default();
        if sums.samples == 1 {
            buffers.reserve_blur(size);
            for buffer in [&buffers.layer, &buffers.shapes[0], &buffers.widest_gap] {
                dispatches.clear(buffer.buffer());
            }
        }
        let job = ResolveJob {
            next_clip_from_sky: (motion.next_view.clip_from_eye * motion.view.eye_from_pixel).as_mat4(),
            per_elapsed: scale.per_elapsed,
            spacing_per_dioptre: scale.spacing_per_dioptre,
            inverse_focus: scale.inverse_focus,
            ..job_of(sums)
        };
        dispatches.start("smooth blur", &[&self.bind(buffers, sums, Some(motion), 0)]);
        dispatches.push(self.kernels.get("add_sample"), &job, workgroups_over(size));
        dispatches.submit(&self.gpu);
    }

    /// The traced light must have been denoised. Blurring uses the layer up.
    pub fn record(&mut self, dispatches: &mut Dispatches, buffers: &Buffers, sums: &Sums<'_>, blur: Blur) {
        let job = ResolveJob {
            has_layer: (blur != Blur::Nothing).into(),
            ..job_of(sums)
        };
        let over_pixels = workgroups_over(job.size);
        // The shapes and the texels change places at different times, so each has its own pair of groups.
        let shape_groups = [0, 1].map(|turn| self.bind(buffers, sums, None, turn << 1));
        let texel_groups = [shape_groups[0].clone(), self.bind(buffers, sums, None, 1)];
        let mut push = |entry: &'static str, group: &wgpu::BindGroup, job: ResolveJob, workgroups: UVec2| {
            dispatches.start("smooth blur", &[group]);
            dispatches.push(self.kernels.get(entry), &job, workgroups);
        };
        let mut axes = Vec::new();
        if blur >= Blur::Motion {
            // An even number, which leaves the shapes where they started.
            for turn in 0..blur::MAX_GAP as u32 / blur::TILE {
                let spread = (turn * blur::TILE) as f32;
                let group = &shape_groups[turn as usize % 2];
                push(
                    "spread",
                    group,
                    ResolveJob { spread, ..job },
                    workgroups_over(over_pixels),
                );
            }
            push("start_blur", &texel_groups[0], job, over_pixels);
            axes.extend([Vec2::ZERO; 2]);
        }
        if blur == Blur::MotionAndDefocus {
            axes.extend(blur::defocus_axes());
        }
        for (turn, &defocus_axis) in axes.iter().enumerate() {
            push(
                "box_blur",
                &texel_groups[turn % 2],
                ResolveJob { defocus_axis, ..job },
                over_pixels,
            );
        }
        push("resolve", &texel_groups[axes.len() % 2], job, over_pixels);
    }

    /// The low bit of `swaps` has the two buffers of texels change places, and the next those of shapes.
    fn bind(&self, buffers: &Buffers, sums: &Sums<'_>, motion: Option<&DrawnMotion>, swaps: usize) -> wgpu::BindGroup {
        let rows = motion.map_or(&[][..], |motion| &motion.rows);
        let images: Vec<u32> = rows.iter().map(|shown| shown.shows_an_image.into()).collect();
        let images = self.gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, &images);
        let texels = [&buffers.noisy, &buffers.other_light];
        let scratch = [
            &buffers.layer,
            texels[swaps & 1],
            texels[1 - (swaps & 1)],
            &buffers.shapes[swaps >> 1],
            &buffers.shapes[1 - (swaps >> 1)],
            &buffers.widest_gap,
            &buffers.smooth_pixels,
            &buffers.denoised,
        ];
        let others = [
            images.as_entire_binding(),
            TextureView(sums.accumulation),
            TextureView(motion.map_or(&self.no_motion, |motion| &motion.targets.motion)),
            TextureView(sums.picture),
        ];
        let bound = scratch.map(|buffer| buffer.binding()).into_iter().chain(others);
        self.gpu.bind_group(&self.layout, bound)
    }
}

fn job_of(sums: &Sums<'_>) -> ResolveJob {
    ResolveJob {
        size: texture_size(sums.accumulation),
        samples: sums.samples as f32,
        has_traced_light: sums.has_traced_light.into(),
        ..ResolveJob::default()
    }
}
