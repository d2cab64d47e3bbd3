//! Records passes, and sends them to the adapter.

use glam::UVec2;

use super::{device::Gpu, timer::PassQueries};
use crate::base::profile::{self, Side};

/// The side of the workgroup of every compute shader that covers a picture.
pub const WORKGROUP_SIDE: u32 = 8;

/// A GPU's watchdog ends a long submission. And wgpu makes two command buffers a pass, of which Metal allows 4,096.
const MAX_PASSES_PER_SUBMISSION: usize = 32;

/// How a pass treats its depth attachment.
#[derive(Clone, Copy)]
pub enum DepthAccess {
    Clear,
    /// Writes over what is there.
    Load,
    ReadOnly,
}

/// A colour attachment.
#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    view: &'a wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
}

impl<'a> Attachment<'a> {
    pub fn loaded(view: &'a wgpu::TextureView) -> Self {
        Self {
            view,
            load: wgpu::LoadOp::Load,
        }
    }

    /// To zero.
    pub fn cleared(view: &'a wgpu::TextureView) -> Self {
        Self {
            view,
            load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
        }
    }

    pub fn cleared_if(clears: bool, view: &'a wgpu::TextureView) -> Self {
        if clears {
            Self::cleared(view)
        } else {
            Self::loaded(view)
        }
    }

    pub fn cleared_to_white(view: &'a wgpu::TextureView) -> Self {
        Self {
            view,
            load: wgpu::LoadOp::Clear(wgpu::Color::WHITE),
        }
    }

    /// For a later pass into the same target.
    pub fn again(self) -> Self {
        Self::loaded(self.view)
    }

    fn describe(self) -> wgpu::RenderPassColorAttachment<'a> {
        wgpu::RenderPassColorAttachment {
            view: self.view,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: self.load,
                store: wgpu::StoreOp::Store,
            },
        }
    }
}

pub struct Commands {
    gpu: Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// What `--profile` calls the work that is recorded here.
    label: &'static str,
    passes: usize,
}

impl Commands {
    pub fn new(gpu: &Gpu, label: &'static str) -> Self {
        Self {
            gpu: gpu.clone(),
            encoder: gpu.device.create_command_encoder(&Default::default()),
            label,
            passes: 0,
        }
    }

    pub fn submit(self) -> wgpu::SubmissionIndex {
        profile::count("submissions", 1);
        let Self {
            gpu, encoder, label, ..
        } = self;
        let index = gpu.submit(encoder.finish());
        if !profile::is_on() || gpu.timer.is_some() && !gpu.is_software {
            return index;
        }
        // Only a wait can time an adapter with no clock. One in software would slow the CPU's stages by running beside them.
        // A failure stays recorded, and ends the frame at its next wait.
        let wait = || drop(gpu.poll_until(Some(index.clone())));
        match gpu.timer {
            Some(_) => profile::on(Side::Waiting, "for the adapter", wait),
            None => profile::on(Side::Adapter, label, wait),
        }
        index
    }

    pub fn begin_compute_pass(&mut self, label: &'static str) -> wgpu::ComputePass<'_> {
        let queries = self.prepare_pass(label);
        self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(label),
            timestamp_writes: queries.as_ref().map(|queries| wgpu::ComputePassTimestampWrites {
                query_set: &queries.set,
                beginning_of_pass_write_index: Some(queries.beginning),
                end_of_pass_write_index: Some(queries.end),
            }),
        })
    }

    pub fn begin_pass(
        &mut self,
        label: &'static str,
        colors: &[Option<Attachment<'_>>],
        depth: &wgpu::TextureView,
        access: DepthAccess,
    ) -> wgpu::RenderPass<'_> {
        let load = match access {
            DepthAccess::Clear => Some(wgpu::LoadOp::Clear(0.0)),
            DepthAccess::Load => Some(wgpu::LoadOp::Load),
            DepthAccess::ReadOnly => None,
        };
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: load.map(|load| wgpu::Operations {
                load,
                store: wgpu::StoreOp::Store,
            }),
            stencil_ops: None,
        };
        self.begin(label, colors, Some(depth))
    }

    /// With no depth.
    pub fn begin_flat_pass(&mut self, label: &'static str, colors: &[Option<Attachment<'_>>]) -> wgpu::RenderPass<'_> {
        self.begin(label, colors, None)
    }

    /// Submits what has been recorded so far.
    pub fn flush(&mut self) {
        std::mem::replace(self, Self::new(&self.gpu, self.label)).submit();
    }

    fn begin(
        &mut self,
        label: &'static str,
        colors: &[Option<Attachment<'_>>],
        depth: Option<wgpu::RenderPassDepthStencilAttachment<'_>>,
    ) -> wgpu::RenderPass<'_> {
        let queries = self.prepare_pass(label);
        let colors: Vec<_> = colors.iter().map(|color| color.map(Attachment::describe)).collect();
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments: &colors,
            depth_stencil_attachment: depth,
            timestamp_writes: queries.as_ref().map(|queries| wgpu::RenderPassTimestampWrites {
                query_set: &queries.set,
                beginning_of_pass_write_index: Some(queries.beginning),
                end_of_pass_write_index: Some(queries.end),
            }),
            ..Default::default()
        })
    }

    fn prepare_pass(&mut self, label: &'static str) -> Option<PassQueries> {
        let is_timed_by_waiting = profile::is_on() && self.gpu.timer.is_none();
        if is_timed_by_waiting || self.passes == MAX_PASSES_PER_SUBMISSION {
            self.flush();
            self.label = label;
        }
        self.passes += 1;
        let timer = self.gpu.timer.as_ref()?;
        Some(timer.queries_for(&self.gpu.device, label))
    }
}

/// Runs the pass's pipeline once for each pixel of a picture.
pub fn dispatch_over(pass: &mut wgpu::ComputePass<'_>, size: UVec2) {
    pass.dispatch_workgroups(size.x.div_ceil(WORKGROUP_SIDE), size.y.div_ceil(WORKGROUP_SIDE), 1);
}

/// For `--profile`.
pub fn count_draw(triangles: usize) {
    profile::count("draws", 1);
    profile::count("triangles", triangles);
}
