//! Turns instants into pictures. Outside this folder, only the window knows wgpu.
//!
//! A frame first finds its indirect light. Each sample then draws its surfaces and adds their light to the frame.

mod adapter;
mod aov;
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
#[cfg(test)]
mod tests;
mod tile_textures;
mod tiles;
mod uniforms;
mod view;
mod view_passes;

use std::{collections::VecDeque, sync::Arc};

pub use adapter::Adapter;
pub use aov::{Aov, Aovs, MATTE_RANKS, Mattes};
use culling::Interest;
use depth_copy::DepthCopier;
use device::Gpu;
use glam::Vec4;
use light_pass::LightPass;
use materials::Materials;
use mesh_pass::MeshPass;
use meshes::Meshes;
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
        DebugView, RenderSettings, Snapshot,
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
pub struct DrawCounts {
    pub drawn: usize,
    pub culled: usize,
    /// How many more times the scene was drawn, in mirrors and panes.
    pub reflections: usize,
}

/// A frame that the adapter may still be drawing, while the next one is prepared.
pub struct PendingFrame {
    sum: Readback<Vec4>,
    samples: u32,
}

impl PendingFrame {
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

    pub fn render(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<(PendingFrame, DrawCounts)> {
        let finished = self.render_gradually(settings, snapshot_of, || true, None::<fn(Picture, u32)>)?;
        Ok(finished.expect("it was wanted to the end"))
    }

    /// Shows the mean after 1, 2, 4 and so on samples. Gives nothing once it is no longer wanted.
    pub fn render_gradually(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<(PendingFrame, DrawCounts)>> {
        if settings.size.max_element() > self.gpu.longest_side() {
            return Err(Error::machine(format!(
                "{} draws at most {} pixels a side",
                self.adapter(),
                self.gpu.longest_side()
            )));
        }
        if settings.debug.has(DebugView::Wireframe)
            && !self.gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE)
        {
            return Err(Error::machine(format!("{} cannot draw wireframes", self.adapter())));
        }
        self.guarded(|this| this.sum_samples(settings, snapshot_of, is_wanted, show))
    }

    /// Some wgpu calls panic once the device is lost or out of memory. That is the machine's failure, not a bug.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu.check()?;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        outcome.unwrap_or_else(|_| Err(self.gpu.failed("the driver gave up")))
    }

    fn sum_samples(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<(PendingFrame, DrawCounts)>> {
        let mut in_flight = VecDeque::new();
        let mut counts = DrawCounts::default();
        let snapshot_of = |sample: &Sample| profile::stage("scene", || snapshot_of(sample));
        let [mut middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(snapshot_of);
        if !middle.crowds.is_empty() {
            // Bounce light keeps its work between frames only if it is given the same still things in each.
            let keeps_still = middle.crowds.iter().map(|crowd| crowd.count).sum::<usize>() <= MOST_KEPT_STILL;
            let interest = Interest::new(&middle, settings, &Sample::CENTRE);
            middle.expand(false, |sphere, moves| !moves && keeps_still || interest.holds(sphere));
        }
        let sheets = profile::stage("bounce light", || self.make_sheets(settings, &middle, &last))?;
        drop((middle, last));
        for sample in sampling::samples(settings.samples) {
            if !is_wanted() {
                return Ok(None);
            }
            if let Some(show) = show.as_ref().filter(|_| sample.index.is_power_of_two()) {
                show(self.mean_of(settings, sample.index)?.wait()?, sample.index);
            }
            let snapshot = with_crowds_expanded(snapshot_of(&sample), settings, &sample);
            let (submission, seen) = profile::stage("cull and record", || {
                self.draw_sample(settings, &snapshot, &sample, &sheets)
            });
            if sample.index == settings.samples / 2 {
                counts = seen;
            }
            in_flight.push_back(submission);
            if in_flight.len() > SAMPLES_IN_FLIGHT {
                self.gpu.wait(in_flight.pop_front())?;
            }
        }
        let picture = self.mean_of(settings, settings.samples)?;
        self.tiles.end_frame();
        self.meshes.end_frame();
        self.materials.end_frame();
        Ok(Some((picture, counts)))
    }

    fn mean_of(&mut self, settings: &RenderSettings, samples: u32) -> Result<PendingFrame> {
        Ok(PendingFrame {
            sum: Readback::start(&self.gpu, &self.targets.sum.sized(&self.gpu, settings.size))?,
            samples,
        })
    }
}

fn with_crowds_expanded(mut snapshot: Snapshot, settings: &RenderSettings, sample: &Sample) -> Snapshot {
    if !snapshot.crowds.is_empty() {
        let interest = Interest::new(&snapshot, settings, sample);
        profile::stage("crowds", || {
            snapshot.expand(!settings.culling, |sphere, _| interest.holds(sphere))
        });
    }
    snapshot
}

#[cfg(test)]
mod fault_tests {
    use super::*;
    use crate::scene::film::Film;

    #[test]
    fn a_lost_device_is_a_failure_of_the_machine_and_never_a_picture() {
        let mut film = Film::load(
            concat!(env!("CARGO_MANIFEST_DIR"), "/timelines/starter.toml").as_ref(),
            &[],
        )
        .unwrap();
        film.settings.size = glam::UVec2::splat(16);
        for lost_at in [0, 7, 15] {
            let mut renderer = Renderer::new(None).unwrap();
            let device = renderer.gpu.device.clone();
            let outcome = renderer.render(&film.settings, |sample| {
                if sample.index == lost_at {
                    device.destroy();
                }
                film.viewing().snapshot(0, sample)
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
