//! Records passes, and sends them to the adapter.

use glam::UVec2;

use super::device::Gpu;
use crate::base::profile::{self, Side};

/// The side of every compute shader's workgroup.
const WORKGROUP_SIDE: u32 = 8;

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
}

impl Commands {
    pub fn new(gpu: &Gpu, label: &'static str) -> Self {
        Self {
            gpu: gpu.clone(),
            encoder: gpu.device.create_command_encoder(&Default::default()),
            label,
        }
    }

    /// Under `--profile`, it waits until they are done.
    pub fn submit(self) -> wgpu::SubmissionIndex {
        let Self { gpu, encoder, label } = self;
        let commands = encoder.finish();
        profile::on(Side::Adapter, label, || {
            let index = gpu.queue.submit([commands]);
            if profile::is_on() {
                // A failure stays recorded, and ends the frame at its next wait.
                let _ = gpu.wait(Some(index.clone()));
            }
            index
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
        if profile::is_on() {
            // Each pass is timed as a submission of its own.
            self.flush();
            self.label = label;
        }
        let colors: Vec<_> = colors.iter().map(|color| color.map(Attachment::describe)).collect();
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments: &colors,
            depth_stencil_attachment: depth,
            ..Default::default()
        })
    }
}

/// Runs the pass's pipeline once for each pixel of a picture.
pub fn dispatch_over(pass: &mut wgpu::ComputePass<'_>, size: UVec2) {
    pass.dispatch_workgroups(size.x.div_ceil(WORKGROUP_SIDE), size.y.div_ceil(WORKGROUP_SIDE), 1);
}
