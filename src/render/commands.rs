//! Records passes, and sends them to the adapter.

use super::device::Gpu;
use crate::base::profile::{self, Side};

#[derive(Clone, Copy)]
pub enum Depth {
    Clear,
    /// Writes over what is there.
    Keep,
    TestOnly,
}

pub struct Commands {
    gpu: Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// Of the latest pass.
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

    /// For a profile, it waits until they are done.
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
        color_attachments: &[Option<wgpu::RenderPassColorAttachment<'_>>],
        depth: &wgpu::TextureView,
        usage: Depth,
    ) -> wgpu::RenderPass<'_> {
        if profile::is_on() {
            std::mem::replace(self, Self::new(&self.gpu, label)).submit();
        }
        let load = match usage {
            Depth::Clear => Some(wgpu::LoadOp::Clear(0.0)),
            Depth::Keep => Some(wgpu::LoadOp::Load),
            Depth::TestOnly => None,
        };
        let depth_ops = load.map(|load| wgpu::Operations {
            load,
            store: wgpu::StoreOp::Store,
        });
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        };
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments,
            depth_stencil_attachment: Some(depth),
            ..Default::default()
        })
    }
}
