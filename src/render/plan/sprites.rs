//! The particles that one sample draws in one view, from the back to the front.
//!
//! Where they would cover too many pixels, each sample draws only a share of the faint ones, and those more opaque. Over
//! a frame's samples that comes to the same. Those that others hide are left out.

use glam::{Affine3A, DAffine3, UVec2, Vec2, Vec3, Vec4Swizzles};
use rayon::prelude::*;

use crate::{
    anim::noise::mixed,
    base::picture::Grid,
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

/// The cost of a larger set is judged from so many of its particles.
const MAX_COSTED: usize = 200_000;

/// None is made more opaque than this.
const MAX_OPACITY: f32 = 0.7;

/// Where one sample each is still too many, a frame draws as few as one in so many.
const MAX_THINNING: f32 = 4.0;

/// What is hidden is found on a grid of so many rows. A sprite is, if so little of its light gets through.
const OCCLUSION_ROWS: u32 = 72;
const HIDDEN_TRANSMITTANCE: f32 = 0.01;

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

/// The same for one `Particles`.
struct Placing {
    eye_from_set: Affine3A,
    scale: f32,
    elapsed: f32,
    streak: f32,
    brightness: Vec3,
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
        let visible = |particles: &Particles| {
            let eye_from_set =
                view.eye_from_mesh(&(particles.world_from_set * DAffine3::from_translation(particles.set.origin)));
            let placing = Placing {
                eye_from_set: eye_from_set.as_affine3a(),
                scale: eye_from_set.matrix3.determinant().abs().cbrt() as f32,
                elapsed: particles.elapsed,
                streak: particles.streak,
                brightness: particles.brightness,
            };
            let lens = &lens;
            move |particle: &Particle| {
                let sprite = lens.sprite(particle, &placing);
                let point = sprite.middle.extend(1.0);
                let is_in_view = planes.iter().all(|plane| plane.dot(point) > -sprite.reach());
                (is_in_view && sprite.opacity > 0.0 && mirror.is_none_or(|plane| plane.dot(point) > 0.0))
                    .then_some(sprite)
            }
        };
        let mut cost = 0.0;
        for particles in all {
            let step = particles.set.all.len().div_ceil(MAX_COSTED).max(1);
            for sprite in particles.set.all.iter().step_by(step).filter_map(visible(particles)) {
                let pixels = 4.0 * sprite.radius * sprite.reach() / lens.pixel_at(sprite.middle).powi(2);
                cost += (pixels.min(picture) + PIXELS_PER_SPRITE) * step as f32;
            }
        }
        let stride = cost / (OVERDRAW * picture.max(1e5));
        let mut drawn: Vec<Sprite> = Vec::new();
        for particles in all {
            let visible = visible(particles);
            let thin = |particle: &Particle| visible(particle)?.thinned(stride, mixed(particle.number.into()), sample);
            drawn.par_extend(particles.set.all.par_iter().with_min_len(MAX_COSTED).filter_map(thin));
        }
        drawn.sort_by(|a, b| a.middle.dot(lens.forward).total_cmp(&b.middle.dot(lens.forward)));
        if stride > 1.0 {
            remove_hidden(&mut drawn, view, &lens);
        }
        drawn.reverse();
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

impl Sprite {
    fn reach(&self) -> f32 {
        self.radius + self.streak.length()
    }

    /// As a sample draws it, if it does, when about one in `wanted_stride` should be. `random` is the particle's own.
    fn thinned(self, wanted_stride: f32, random: u64, sample: &Sample) -> Option<Self> {
        let count = u64::from(sample.count);
        let stride = wanted_stride.min(MAX_OPACITY / self.opacity).max(1.0);
        // A whole number of the samples draw it, so that their mean is exact.
        let draws = (count as f32 / stride).ceil() as u64;
        let turn = (random % count + u64::from(sample.index) * draws) % count;
        // As the share that is kept changes, those at its edge fade in or out.
        let kept = (count as f32 / stride).clamp(MAX_THINNING.recip(), 1.0);
        let edge = (0.5 * kept).min(2.0 * (1.0 - kept)).max(1e-6);
        let rank = (random >> 40) as f32 / (1 << 24) as f32;
        let weight = (0.5 + (kept - rank) / edge).clamp(0.0, 1.0) / kept;
        (turn < draws && weight > 0.0).then_some(Self {
            opacity: self.opacity * weight * count as f32 / draws as f32,
            ..self
        })
    }
}

/// `sprites` run from the front to the back.
fn remove_hidden(sprites: &mut Vec<Sprite>, view: &View, lens: &Lens) {
    let size = (view.size * OCCLUSION_ROWS / view.size.y).max(UVec2::ONE);
    let cells_per_pixel = size.y as f32 / view.size.y as f32;
    let clip_from_eye = view.clip_from_eye.as_mat4();
    let mut transmittance = Grid::filled(size, 1.0f32);
    sprites.retain(|sprite| {
        let clip = clip_from_eye * sprite.middle.extend(1.0);
        let centre = (clip.xy() / clip.w + 1.0) / 2.0 * size.as_vec2();
        let radius = sprite.radius / lens.pixel_at(sprite.middle) * cells_per_pixel;
        if radius < 2.0 {
            return true;
        }
        let first = (centre - radius).max(Vec2::ZERO).as_uvec2();
        let last = (centre + radius).as_uvec2().min(size - 1);
        let mut whole = 0.0;
        let mut seen = 0.0;
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let cell = UVec2::new(x, y);
                let inside = (1.0 - (cell.as_vec2() + 0.5).distance_squared(centre) / (radius * radius)).max(0.0);
                let opacity = sprite.opacity * inside * inside;
                whole += opacity;
                seen += opacity * transmittance[cell];
                transmittance[cell] *= 1.0 - opacity;
            }
        }
        seen >= HIDDEN_TRANSMITTANCE * whole
    });
}

impl Lens {
    fn pixel_at(&self, point: Vec3) -> f32 {
        (self.footprint.x + self.footprint.y * point.dot(self.forward)).max(1e-9)
    }

    /// One that is drawn wider or longer than it is, is fainter by as much.
    fn sprite(&self, particle: &Particle, placing: &Placing) -> Sprite {
        let middle = placing
            .eye_from_set
            .transform_point3(particle.position + particle.velocity * placing.elapsed);
        let own_radius = particle.radius * placing.scale;
        let radius = own_radius.max(MIN_RADIUS_PIXELS * self.pixel_at(middle));
        let glows = particle.emission != Vec3::ZERO;
        let streak =
            placing.eye_from_set.transform_vector3(particle.velocity) * if glows { placing.streak / 2.0 } else { 0.0 };
        let area_ratio = own_radius.powi(2) / (radius * (radius + streak.length()));
        // One at the lens would fill the picture, so it fades out between three radii away and one.
        let near_fade = (middle.dot(self.forward) / (2.0 * radius) - 0.5).clamp(0.0, 1.0);
        Sprite {
            middle,
            radius,
            streak,
            opacity: particle.opacity * area_ratio * near_fade,
            color: particle.color,
            emission: particle.emission * placing.brightness,
        }
    }
}
