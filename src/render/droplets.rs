//! The droplets in one view, as instances to draw.

use super::{device::Gpu, view::View};
use crate::snapshot::water::{Droplet, Droplets};

pub struct DropletBuffer {
    buffer: wgpu::Buffer,
    count: u32,
}

impl DropletBuffer {
    /// `None` if none is in view.
    pub fn new(gpu: &Gpu, view: &View, clouds: &[Droplets]) -> Option<Self> {
        let planes = view.sides.map(|side| (side / side.truncate().length()).as_vec4());
        let in_eye = |cloud: &'_ Droplets| {
            let shift = (cloud.origin - view.eye).as_vec3();
            cloud
                .all
                .iter()
                .map(|each| Droplet {
                    from: each.from + shift,
                    to: each.to + shift,
                    ..*each
                })
                .filter(|each| {
                    let reach = each.radius + each.from.distance(each.to) + 0.01 * each.from.length();
                    planes.iter().all(|plane| plane.dot(each.from.extend(1.0)) > -reach)
                })
                .collect::<Vec<Droplet>>()
        };
        let seen: Vec<Droplet> = clouds.iter().flat_map(in_eye).collect();
        (!seen.is_empty()).then(|| Self {
            buffer: gpu.buffer("droplets", wgpu::BufferUsages::VERTEX, &seen),
            count: seen.len() as u32,
        })
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..4, 0..self.count);
    }
}
