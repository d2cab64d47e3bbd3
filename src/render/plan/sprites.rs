//! The particles that one sample draws in one view, from the back to the front.
//!
//! Where they would cover too many pixels, each sample draws only a share of the faint ones, and those more opaque. Over
//! a frame's samples that comes to the same.

use glam::{Vec2, Vec3};

use crate::{
    anim::noise::mixed,
    render::{
        gpu::{
            commands::count_draw,
            device::Gpu,
            layout::{VertexLayout, vertex_layout},
        },
        view::View,
    },
    snapshot::{
        particles::{Particle, Particles},
        sampling::Sample,
    },
};

/// A smaller one would slip between the pixels.
const MIN_RADIUS_PIXELS: f32 = 1.2;

/// A sample draws about so many times the picture's pixels, counting each sprite for so many more.
const OVERDRAW: f32 = 2.0;
const PIXELS_PER_SPRITE: f32 = 100.0;

/// None is made more opaque than this.
const MAX_OPACITY: f32 = 0.8;

/// Seconds of its flight that a spark shows at least, even with no motion blur, as the eye sees it.
const MIN_SPARK_STREAK: f32 = 0.012;

/// `SpriteInstance` in particles.wgsl.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Sprite {
    middle: Vec3,
    radius: f32,
    streak: Vec3,
    opacity: f32,
    color: Vec3,
    emission: Vec3,
}

pub struct SpriteBuffer {
    buffer: wgpu::Buffer,
    count: u32,
}

/// What the view's numbers come to, in single precision.
struct Lens {
    forward: Vec3,
    /// Metres that a pixel spans, at no depth and for each metre of it.
    footprint: Vec2,
}

impl SpriteBuffer {
    pub fn layout() -> VertexLayout {
        vertex_layout!(Sprite, per Instance, 0 middle = middle, 1 radius = radius, 2 streak = streak, 3 opacity = opacity, 4 color = color, 5 emission = emission)
    }

    /// `None` if none is in view.
    pub fn new(gpu: &Gpu, view: &View, all: &[Particles], sample: &Sample) -> Option<Self> {
        let lens = Lens {
            forward: view.forward.as_vec3(),
            footprint: Vec2::new(view.footprint.constant as f32, view.footprint.per_depth as f32),
        };
        let planes = view.sides.map(|side| (side / side.truncate().length()).as_vec4());
        let mirror = view.clip_plane.map(|plane| plane.as_vec4());
        let picture = view.size.element_product() as f32;
        let mut visible = Vec::new();
        let mut cost = 0.0;
        for Particles { set, elapsed } in all {
            let shift = (set.origin - view.eye).as_vec3();
            for (number, particle) in (0..).zip(&set.all) {
                let sprite = lens.sprite(particle, shift + particle.position + particle.velocity * *elapsed);
                let point = sprite.middle.extend(1.0);
                let reach = sprite.radius + sprite.streak.length();
                let is_in_view = planes.iter().all(|plane| plane.dot(point) > -reach);
                if is_in_view && sprite.opacity > 0.0 && mirror.is_none_or(|plane| plane.dot(point) > 0.0) {
                    let pixels = 4.0 * sprite.radius * reach / lens.pixel_at(sprite.middle).powi(2);
                    cost += pixels.min(picture) + PIXELS_PER_SPRITE;
                    visible.push((number, sprite));
                }
            }
        }

        let wanted_stride = (cost / (OVERDRAW * picture.max(1e5))).clamp(1.0, sample.count as f32);
        let thin = |(number, sprite): (u64, Sprite)| {
            let stride = wanted_stride.min(MAX_OPACITY / sprite.opacity).max(1.0);
            // A whole number of the samples draw it, so that their mean is exact.
            let draws = (sample.count as f32 / stride).ceil() as u64;
            let count = u64::from(sample.count);
            let turn = (mixed(number) % count + u64::from(sample.index) * draws) % count;
            (turn < draws).then_some(Sprite {
                opacity: sprite.opacity * count as f32 / draws as f32,
                ..sprite
            })
        };
        let mut drawn: Vec<Sprite> = visible.into_iter().filter_map(thin).collect();
        drawn.sort_by(|a, b| b.middle.dot(lens.forward).total_cmp(&a.middle.dot(lens.forward)));
        (!drawn.is_empty()).then(|| Self {
            buffer: gpu.pooled_buffer(wgpu::BufferUsages::VERTEX, &drawn),
            count: drawn.len() as u32,
        })
    }

    /// A quad for each.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..4, 0..self.count);
        count_draw(2 * self.count as usize);
    }
}

impl Lens {
    fn pixel_at(&self, point: Vec3) -> f32 {
        (self.footprint.x + self.footprint.y * point.dot(self.forward)).max(1e-9)
    }

    /// One that is drawn wider or longer than it is, is fainter by as much.
    fn sprite(&self, particle: &Particle, middle: Vec3) -> Sprite {
        let radius = particle.radius.max(MIN_RADIUS_PIXELS * self.pixel_at(middle));
        let glows = particle.emission != Vec3::ZERO;
        let streak = particle.velocity * if glows { MIN_SPARK_STREAK / 2.0 } else { 0.0 };
        let area_ratio = particle.radius.powi(2) / (radius * (radius + streak.length()));
        // One at the lens would fill the picture, so it fades out between three radii away and one.
        let near_fade = (middle.dot(self.forward) / (2.0 * radius) - 0.5).clamp(0.0, 1.0);
        Sprite {
            middle,
            radius,
            streak,
            opacity: particle.opacity * area_ratio * near_fade,
            color: particle.color,
            emission: particle.emission,
        }
    }
}
