//! The droplets in one view, as instances to draw.

use crate::{
    render::{
        gpu::{
            commands::count_draw,
            device::Gpu,
            layout::{VertexLayout, vertex_layout},
        },
        view::View,
    },
    snapshot::water::{Droplet, Droplets},
};

/// A thin droplet is drawn about a pixel wide, which is less than this share of its distance.
const WIDENING: f32 = 0.01;

pub struct DropletBuffer {
    buffer: wgpu::Buffer,
    count: u32,
}

impl DropletBuffer {
    pub fn layout() -> VertexLayout {
        vertex_layout!(Droplet, per Instance, 0 start = from, 1 radius = radius, 2 end = to, 3 opacity = opacity, 4 color = color)
    }

    /// `None` if none is in view.
    pub fn new(gpu: &Gpu, view: &View, clouds: &[Droplets]) -> Option<Self> {
        let planes = view.sides.map(|side| (side / side.truncate().length()).as_vec4());
        let is_in_view = |droplet: &Droplet| {
            let reach = droplet.radius + droplet.from.distance(droplet.to) + WIDENING * droplet.from.length();
            planes.iter().all(|plane| plane.dot(droplet.from.extend(1.0)) > -reach)
        };
        let mut visible = Vec::new();
        for cloud in clouds {
            let shift = (cloud.origin - view.eye).as_vec3();
            let in_eye = |droplet: &Droplet| Droplet {
                from: droplet.from + shift,
                to: droplet.to + shift,
                ..*droplet
            };
            visible.extend(cloud.all.iter().map(in_eye).filter(is_in_view));
        }
        if visible.is_empty() {
            return None;
        }
        Some(Self {
            buffer: gpu.pooled_buffer(wgpu::BufferUsages::VERTEX, &visible),
            count: visible.len() as u32,
        })
    }

    /// A quad for each.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..4, 0..self.count);
        count_draw(2 * self.count as usize);
    }
}
