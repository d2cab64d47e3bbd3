//! Turns instants into pictures. Nothing outside this folder knows wgpu.
//!
//! Each sample draws its surfaces, then for each sun its shadow maps and its light, which is added to the frame.

mod batches;
mod cascades;
mod device;
mod light_pass;
mod materials;
mod mesh_pass;
mod meshes;
mod passes;
mod prefilter;
mod reflectance;
mod sample_scene;
mod shaders;
mod skies;
mod sunlight;
mod targets;
mod tile_textures;
mod tiles;
mod uniforms;
mod view;

use std::collections::VecDeque;

use batches::Batcher;
pub use device::Adapter;
use device::Gpu;
use glam::Vec4;
use light_pass::{Inputs, Layer, LightPass, LightingBlock};
use materials::Materials;
use mesh_pass::{MeshPass, Output, Resources, ViewBlock};
use meshes::Meshes;
pub use passes::{MATTE_RANKS, Mattes, Pass, Passes};
use sample_scene::SampleScene;
use skies::Skies;
use sunlight::{ShadowDraws, Sunlight};
use targets::{Target, begin_pass, color_attachment};
use tiles::Tiles;
use uniforms::Uniforms;

use crate::{
    error::{Error, Result},
    picture::Picture,
    scene::{
        instant::{Framing, Instant},
        sampling::{self, Sample},
    },
};

/// The CPU prepares this many samples ahead of the GPU.
const SAMPLES_IN_FLIGHT: usize = 2;

/// Mesh instances in the camera's own view, at the middle of the shutter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub drawn: usize,
    pub culled: usize,
}

/// It holds only caches and scratch space: nothing from one frame can change the next.
pub struct Renderer {
    gpu: Gpu,
    uniforms_layout: wgpu::BindGroupLayout,
    meshes: Meshes,
    materials: Materials,
    skies: Skies,
    tiles: Tiles,
    mesh_pass: MeshPass,
    light_pass: LightPass,
    surfaces: Target,
    emission: Target,
    depth: Target,
    shadows: Target,
    sum: Target,
}

impl Renderer {
    /// On the best adapter whose description holds `adapter`.
    pub fn new(adapter: Option<&str>) -> Result<Self> {
        let gpu = Gpu::open(adapter)?;
        let (uniforms_layout, materials) = (Uniforms::layout(&gpu), Materials::new(&gpu));
        let renderer = Self {
            meshes: Meshes::default(),
            skies: Skies::new(&gpu),
            tiles: Tiles::new(&materials.layout),
            mesh_pass: MeshPass::new(&gpu, &uniforms_layout, &materials.layout),
            light_pass: LightPass::new(&gpu, &uniforms_layout),
            surfaces: Target::new("surfaces", targets::SURFACE),
            emission: Target::new("emission", targets::LIGHT),
            depth: Target::new("depth", targets::DEPTH),
            shadows: Target::new("shadow atlas", targets::DEPTH),
            sum: Target::new("sum of samples", targets::LIGHT),
            materials,
            uniforms_layout,
            gpu,
        };
        renderer.gpu.check().map(|()| renderer)
    }

    pub fn adapter(&self) -> &str {
        &self.gpu.description
    }

    /// The mean of the frame's samples, in nits.
    pub fn render(&mut self, framing: &Framing, instant_of: impl Fn(&Sample) -> Instant) -> Result<(Picture, Counts)> {
        if framing.size.max_element() > self.gpu.longest_side() {
            return Err(Error::machine(format!(
                "{} draws at most {} pixels a side",
                self.adapter(),
                self.gpu.longest_side()
            )));
        }
        self.guarded(|this| this.sum_samples(framing, instant_of))
    }

    /// Some wgpu calls panic once the device is lost or out of memory. That is the machine's failure, not a bug.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu.check()?;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        outcome.unwrap_or_else(|_| Err(self.gpu.failed("the driver gave up")))
    }

    fn sum_samples(&mut self, framing: &Framing, instant_of: impl Fn(&Sample) -> Instant) -> Result<(Picture, Counts)> {
        let mut in_flight = VecDeque::new();
        let mut counts = Counts::default();
        for sample in sampling::samples(framing.samples) {
            let (commands, seen) = self.draw_sample(framing, &instant_of(&sample), &sample);
            if sample.index == framing.samples / 2 {
                counts = seen;
            }
            in_flight.push_back(self.gpu.queue.submit([commands]));
            if in_flight.len() > SAMPLES_IN_FLIGHT {
                self.gpu.wait(in_flight.pop_front())?;
            }
        }
        let mut picture = targets::read_back::<Vec4>(&self.gpu, &self.sum.sized(&self.gpu, framing.size))?;
        picture.pixels.iter_mut().for_each(|sum| *sum /= framing.samples as f32);
        self.tiles.end_frame();
        Ok((picture, counts))
    }

    fn draw_sample(&mut self, framing: &Framing, instant: &Instant, sample: &Sample) -> (wgpu::CommandBuffer, Counts) {
        let gpu = &self.gpu;
        let mut uniforms = Uniforms::default();
        let scene =
            SampleScene::new(gpu, (&mut self.materials, &mut self.tiles), &mut uniforms, framing, instant, sample);
        let SampleScene { view, placed, .. } = &scene;
        let drawn = scene.choose(framing.culling, |index| placed[index].in_view);
        let has_emission = drawn.iter().any(|&index| placed[index].in_view && scene.material(index).emits);
        let mut batcher = Batcher::new(&scene);
        let batches = batcher.batch_for_view(gpu, &mut self.meshes, &drawn, sample);
        let view_block = uniforms.push(&ViewBlock::new(view.clip_from_eye, sample, framing.samples));

        let shadowed = cascades::Scene { view, placed, floor: scene.floor() };
        let unlit =
            LightingBlock::new(view, self.skies.prepare(gpu, &instant.sky, sample.choice[2]), instant.sky.air.as_ref());
        let mut lights = Vec::new();
        for sun in &instant.suns {
            let sun = Sunlight::new(sun, &shadowed, sample, framing.samples, gpu.longest_side());
            let shadow_draws = sun.maps().map(|cascade| {
                let casters = scene.choose(framing.culling, |index| cascade.casters.binary_search(&index).is_ok());
                let view_block =
                    uniforms.push(&ViewBlock::new(sun.cascades.clip_from_eye(cascade), sample, framing.samples));
                (view_block, batcher.batch_for_shadow(gpu, &mut self.meshes, &casters, cascade.texel, sun.direction))
            });
            let shadow_draws: Vec<ShadowDraws> = shadow_draws.collect();
            lights.push((uniforms.push(&unlit.with_sun(&sun, view, sample)), Some((sun, shadow_draws))));
        }
        if lights.is_empty() {
            lights.push((uniforms.push(&unlit), None));
        }

        let (uniforms, buffers) = (uniforms.upload(gpu, &self.uniforms_layout), batcher.upload(gpu));
        let resources = Resources { gpu, uniforms: &uniforms, scene: &scene, buffers: &buffers, later: None };
        let [surfaces, depth, sum] =
            [&mut self.surfaces, &mut self.depth, &mut self.sum].map(|target| target.sized(gpu, framing.size));
        let emission = has_emission.then(|| self.emission.sized(gpu, framing.size));
        let atlas_sizes = lights.iter().flat_map(|(_, sun)| sun).map(|(sun, _)| sun.cascades.atlas_size);
        let shadows = self.shadows.holding(gpu, atlas_sizes.fold(glam::UVec2::ONE, glam::UVec2::max));
        let inputs = self.light_pass.bind(
            gpu,
            &self.skies,
            &Inputs { shadows: &shadows, surfaces: &surfaces, emission: emission.as_ref(), depth: &depth },
        );

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        // Only pixels that a surface covers are read, so these need no clearing.
        let attachments: Vec<_> =
            [&surfaces].into_iter().chain(&emission).map(|target| color_attachment(target, false)).collect();
        let mut pass = begin_pass(&mut encoder, "surfaces", &attachments, &depth, true);
        self.mesh_pass.draw(&mut pass, &resources, Output::Surfaces { emission: has_emission }, view_block, &batches);
        drop(pass);
        for (index, (block, sun)) in lights.iter().enumerate() {
            if let Some((sun, draws)) = sun {
                sun.draw_shadows(&mut encoder, &shadows, &mut self.mesh_pass, &resources, draws);
            }
            let is_first = index == 0;
            let mut pass = begin_pass(
                &mut encoder,
                "light",
                &[color_attachment(&sum, is_first && sample.index == 0)],
                &depth,
                false,
            );
            pass.set_bind_group(0, &uniforms, &[*block]);
            pass.set_bind_group(1, &inputs, &[]);
            let layer = Layer {
                is_sky: false,
                has_air: instant.sky.air.is_some(),
                is_first,
                has_sun: sun.is_some(),
                softens: sun.as_ref().is_some_and(|(sun, _)| sun.spread > 0.0),
                has_panorama: is_first && instant.sky.light.panorama.is_some(),
                has_emission: is_first && has_emission,
            };
            self.light_pass.draw(gpu, &mut pass, layer);
            if is_first && !framing.transparent {
                self.light_pass.draw(
                    gpu,
                    &mut pass,
                    Layer {
                        is_sky: true,
                        has_air: layer.has_air,
                        has_panorama: instant.sky.backdrop.panorama.is_some(),
                        ..Layer::default()
                    },
                );
            }
        }
        let drawn = drawn.iter().filter(|&&index| scene.tile(index).is_none()).count();
        (encoder.finish(), Counts { drawn, culled: instant.instances.len() - drawn })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::film::Film;

    #[test]
    fn a_lost_device_is_a_failure_of_the_machine_and_never_a_picture() {
        let mut film =
            Film::load(concat!(env!("CARGO_MANIFEST_DIR"), "/timelines/starter.toml").as_ref(), &[]).unwrap();
        film.framing.size = glam::UVec2::splat(16);
        for lost_at in [0, 7, 15] {
            let mut renderer = Renderer::new(None).unwrap();
            let device = renderer.gpu.device.clone();
            let outcome = renderer.render(&film.framing, |sample| {
                if sample.index == lost_at {
                    device.destroy();
                }
                film.instant(0, sample)
            });
            assert_eq!(outcome.err().map(|error| error.exit_status()), Some(3));
        }
    }
}
