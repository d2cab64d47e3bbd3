//! Turns instants into pictures. Outside this folder, only the window knows wgpu.
//!
//! A frame first finds its indirect light. Each sample then draws its surfaces and adds their light to the frame.

mod adapter;
mod batches;
mod cascades;
mod commands;
mod culling;
mod depth_copy;
mod device;
mod droplets;
mod lake;
mod lamps;
mod light_pass;
mod light_plan;
mod lighting_block;
mod materials;
mod mesh_pass;
mod meshes;
mod octahedral;
mod outlooks;
mod pane_mesh;
mod passes;
mod prefilter;
mod readback;
mod reflectance;
mod sample;
mod sample_scene;
mod shaders;
mod sheets;
mod skies;
mod sunlight;
mod targets;
mod tile_textures;
mod tiles;
mod uniforms;
mod view;
mod view_passes;

use std::{collections::VecDeque, sync::Arc};

pub use adapter::Adapter;
use culling::Interest;
use depth_copy::DepthCopier;
use device::Gpu;
use glam::Vec4;
use light_pass::LightPass;
use materials::Materials;
use mesh_pass::MeshPass;
use meshes::Meshes;
pub use passes::{MATTE_RANKS, Mattes, Pass, Passes};
use readback::Readback;
pub use shaders::Shaders;
use skies::Skies;
use targets::Targets;
use tiles::Tiles;
use uniforms::Uniforms;

use crate::{
    base::{
        error::{Error, Result},
        picture::Picture,
        profile,
    },
    snapshot::{
        DebugView, Framing, Instant,
        sampling::{self, Sample},
    },
    trace::Bounce,
};

/// The CPU prepares this many samples ahead of the GPU.
const SAMPLES_IN_FLIGHT: usize = 2;
/// Instances in crowds.
const MOST_KEPT_STILL: usize = 200_000;

/// Mesh instances in the camera's own view, at the middle of the shutter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub drawn: usize,
    pub culled: usize,
    /// How many more times the scene was drawn, in mirrors and panes.
    pub reflections: usize,
}

/// A frame that the adapter may still be drawing, while the next one is prepared.
pub struct Pending {
    sum: Readback<Vec4>,
    samples: u32,
}

impl Pending {
    /// The mean of its samples, in nits.
    pub fn wait(self) -> Result<Picture> {
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.sum.wait()));
        let mut picture = waited.unwrap_or_else(|_| Err(Error::machine("rendering failed: the driver gave up")))?;
        picture.pixels.iter_mut().for_each(|sum| *sum /= self.samples as f32);
        Ok(picture)
    }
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
    targets: Targets,
    depth_copier: DepthCopier,
    bounce: Bounce,
}

impl Renderer {
    /// On the best adapter whose description holds `adapter`.
    pub fn new(adapter: Option<&str>) -> Result<Self> {
        Self::with_shaders(adapter, Arc::default())
    }

    pub fn with_shaders(adapter: Option<&str>, shaders: Arc<Shaders>) -> Result<Self> {
        let gpu = Gpu::open(adapter, shaders)?;
        let (uniforms_layout, materials) = (Uniforms::layout(&gpu), Materials::new(&gpu));
        let renderer = Self {
            meshes: Meshes::default(),
            skies: Skies::new(&gpu),
            tiles: Tiles::new(&materials.layout),
            mesh_pass: MeshPass::new(&gpu, &uniforms_layout, &materials.layout),
            light_pass: LightPass::new(&gpu, &uniforms_layout),
            targets: Targets::new(),
            depth_copier: DepthCopier::new(&gpu),
            bounce: Bounce::default(),
            materials,
            uniforms_layout,
            gpu,
        };
        renderer.gpu.check().map(|()| renderer)
    }

    pub fn adapter(&self) -> &str {
        &self.gpu.description
    }

    pub fn render(&mut self, framing: &Framing, instant_of: impl Fn(&Sample) -> Instant) -> Result<(Pending, Counts)> {
        let finished = self.render_gradually(framing, instant_of, || true, None::<fn(Picture, u32)>)?;
        Ok(finished.expect("it was wanted to the end"))
    }

    /// Shows the mean after 1, 2, 4 and so on samples. Gives nothing once it is no longer wanted.
    pub fn render_gradually(
        &mut self,
        framing: &Framing,
        instant_of: impl Fn(&Sample) -> Instant,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<(Pending, Counts)>> {
        if framing.size.max_element() > self.gpu.longest_side() {
            return Err(Error::machine(format!(
                "{} draws at most {} pixels a side",
                self.adapter(),
                self.gpu.longest_side()
            )));
        }
        if framing.debug.has(DebugView::Wireframe)
            && !self.gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE)
        {
            return Err(Error::machine(format!("{} cannot draw wireframes", self.adapter())));
        }
        self.guarded(|this| this.sum_samples(framing, instant_of, is_wanted, show))
    }

    /// Some wgpu calls panic once the device is lost or out of memory. That is the machine's failure, not a bug.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu.check()?;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        outcome.unwrap_or_else(|_| Err(self.gpu.failed("the driver gave up")))
    }

    fn sum_samples(
        &mut self,
        framing: &Framing,
        instant_of: impl Fn(&Sample) -> Instant,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<(Pending, Counts)>> {
        let mut in_flight = VecDeque::new();
        let mut counts = Counts::default();
        let instant_of = |sample: &Sample| profile::stage("scene", || instant_of(sample));
        let [mut middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(instant_of);
        if !middle.crowds.is_empty() {
            // Bounce light keeps its work between frames only if it is given the same still things in each.
            let keeps_still = middle.crowds.iter().map(|crowd| crowd.count).sum::<usize>() <= MOST_KEPT_STILL;
            let interest = Interest::new(&middle, framing, &Sample::CENTRE);
            middle.muster(false, |sphere, moves| !moves && keeps_still || interest.holds(sphere));
        }
        let sheets = profile::stage("bounce light", || self.make_sheets(framing, &middle, &last))?;
        drop((middle, last));
        for sample in sampling::samples(framing.samples) {
            if !is_wanted() {
                return Ok(None);
            }
            if let Some(show) = show.as_ref().filter(|_| sample.index.is_power_of_two()) {
                show(self.mean_of(framing, sample.index)?.wait()?, sample.index);
            }
            let instant = mustered(instant_of(&sample), framing, &sample);
            let (submission, seen) = profile::stage("cull and record", || {
                self.draw_sample(framing, &instant, &sample, &sheets)
            });
            if sample.index == framing.samples / 2 {
                counts = seen;
            }
            in_flight.push_back(submission);
            if in_flight.len() > SAMPLES_IN_FLIGHT {
                self.gpu.wait(in_flight.pop_front())?;
            }
        }
        let picture = self.mean_of(framing, framing.samples)?;
        self.tiles.end_frame();
        self.meshes.end_frame();
        self.materials.end_frame();
        Ok(Some((picture, counts)))
    }

    fn mean_of(&mut self, framing: &Framing, samples: u32) -> Result<Pending> {
        Ok(Pending {
            sum: Readback::start(&self.gpu, &self.targets.sum.sized(&self.gpu, framing.size))?,
            samples,
        })
    }
}

fn mustered(mut instant: Instant, framing: &Framing, sample: &Sample) -> Instant {
    if !instant.crowds.is_empty() {
        let interest = Interest::new(&instant, framing, sample);
        profile::stage("crowds", || {
            instant.muster(!framing.culling, |sphere, _| interest.holds(sphere))
        });
    }
    instant
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::film::Film;

    #[test]
    fn a_lost_device_is_a_failure_of_the_machine_and_never_a_picture() {
        let mut film = Film::load(
            concat!(env!("CARGO_MANIFEST_DIR"), "/timelines/starter.toml").as_ref(),
            &[],
        )
        .unwrap();
        film.framing.size = glam::UVec2::splat(16);
        for lost_at in [0, 7, 15] {
            let mut renderer = Renderer::new(None).unwrap();
            let device = renderer.gpu.device.clone();
            let outcome = renderer.render(&film.framing, |sample| {
                if sample.index == lost_at {
                    device.destroy();
                }
                film.viewing().instant(0, sample)
            });
            assert_eq!(
                outcome
                    .and_then(|(pending, _)| pending.wait())
                    .err()
                    .map(|error| error.exit_status()),
                Some(3)
            );
        }
    }
}
