//! Renders a frame: finds its indirect light, and then adds up its samples.

use std::{collections::VecDeque, sync::Arc};

use glam::Vec4;

use super::{
    aov::{self, Aov, Aovs},
    context::RenderContext,
    draw_sample::{DrawCounts, draw_sample},
    gpu::{device::Gpu, readback::Readback, shaders::Shaders},
    indirect::indirect_light,
    plan::{
        culling::{CrowdCuller, expand_crowds},
        indirect_buffer::IndirectLight,
        sample_plan::SamplePlan,
    },
};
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

/// Indirect light sees all the still instances of crowds up to this many, and past it only those that the view needs.
const MAX_UNCULLED_INSTANCES: usize = 200_000;

/// A frame that the adapter may still be drawing, while the next one is prepared.
pub struct PendingFrame {
    sum: Readback<Vec4>,
    samples: u32,
    pub counts: DrawCounts,
}

impl PendingFrame {
    /// The mean of its samples, in nits.
    pub fn wait(self) -> Result<Picture> {
        let gpu = self.sum.gpu().clone();
        let mut picture = gpu.catch_device_faults(|| self.sum.wait())?;
        for pixel in &mut picture.pixels {
            *pixel /= self.samples as f32;
        }
        Ok(picture)
    }
}

/// It holds only caches and scratch space: nothing from one frame can change the next.
pub struct Renderer {
    context: RenderContext,
    bounce: Bounce,
}

impl Renderer {
    /// On the best adapter whose description holds `adapter`.
    pub fn new(adapter: Option<&str>) -> Result<Self> {
        Self::with_shaders(adapter, Arc::default())
    }

    pub fn with_shaders(adapter: Option<&str>, shaders: Arc<Shaders>) -> Result<Self> {
        let context = RenderContext::new(Gpu::open(adapter, shaders)?);
        context.gpu().check()?;
        Ok(Self {
            context,
            bounce: Bounce::default(),
        })
    }

    pub fn adapter(&self) -> &str {
        &self.context.gpu().description
    }

    pub fn render(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<PendingFrame> {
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
    ) -> Result<Option<PendingFrame>> {
        self.check_supported(settings)?;
        let snapshot_of = |sample: &Sample| profile::stage("scene", || snapshot_of(sample));
        let gpu = self.context.gpu().clone();
        gpu.catch_device_faults(|| self.accumulate(settings, snapshot_of, is_wanted, show))
    }

    /// `now_and_next` gives the scene at the frame's own time, and a frame later.
    pub fn render_aovs(
        &mut self,
        settings: &RenderSettings,
        wanted: &[Aov],
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        now_and_next: impl FnOnce() -> [Snapshot; 2],
    ) -> Result<Aovs> {
        let gpu = self.context.gpu().clone();
        gpu.catch_device_faults(|| {
            let mut aovs = Aovs::default();
            if wanted.iter().any(|aov| *aov != Aov::Id) {
                let [now, next] = now_and_next();
                aovs = aov::render_geometry(&mut self.context, settings, wanted, now, next)?;
            }
            if wanted.contains(&Aov::Id) {
                aovs.mattes = Some(aov::render_mattes(&mut self.context, settings, snapshot_of)?);
            }
            Ok(aovs)
        })
    }

    fn check_supported(&self, settings: &RenderSettings) -> Result<()> {
        let gpu = self.context.gpu();
        let adapter = self.adapter();
        let max_side = gpu.max_texture_side();
        if settings.size.max_element() > max_side {
            return Err(Error::machine(format!(
                "{adapter} draws at most {max_side} pixels a side"
            )));
        }
        let draws_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
        if settings.debug.has(DebugView::Wireframe) && !draws_lines {
            return Err(Error::machine(format!("{adapter} cannot draw wireframes")));
        }
        Ok(())
    }

    fn accumulate(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<PendingFrame>> {
        let indirect = self.indirect_light(settings, &snapshot_of)?;
        let mut in_flight = VecDeque::new();
        let mut counts = DrawCounts::default();
        for sample in sampling::samples(settings.samples) {
            if !is_wanted() {
                return Ok(None);
            }
            if let Some(show) = &show
                && sample.index.is_power_of_two()
            {
                show(
                    self.start_readback(settings, sample.index, counts)?.wait()?,
                    sample.index,
                );
            }
            let mut snapshot = snapshot_of(&sample);
            expand_crowds(&mut snapshot, settings, &sample);
            let submitted = profile::stage("cull and record", || {
                let plan = SamplePlan::new(self.context.gpu(), settings, &snapshot, &sample, &indirect);
                draw_sample(&mut self.context, &plan)
            });
            if sample.index == settings.samples / 2 {
                counts = submitted.counts;
            }
            in_flight.push_back(submitted.submission);
            if in_flight.len() > SAMPLES_IN_FLIGHT {
                self.context.gpu().wait(in_flight.pop_front())?;
            }
        }
        let frame = self.start_readback(settings, settings.samples, counts)?;
        self.context.resources.end_frame();
        Ok(Some(frame))
    }

    fn indirect_light(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<IndirectLight> {
        let [mut middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(snapshot_of);
        if !middle.crowds.is_empty() {
            // The tracer keeps its work between frames only if it is given the same still instances in each.
            let keeps_still = middle.crowds.iter().map(|crowd| crowd.count).sum::<usize>() <= MAX_UNCULLED_INSTANCES;
            let culler = CrowdCuller::new(&middle, settings, &Sample::CENTRE);
            middle.expand_crowds(false, |group| !group.moves && keeps_still || culler.keeps(group.sphere));
        }
        profile::stage("indirect light", || {
            indirect_light(&mut self.context, &mut self.bounce, settings, &middle, &last)
        })
    }

    fn start_readback(&mut self, settings: &RenderSettings, samples: u32, counts: DrawCounts) -> Result<PendingFrame> {
        let gpu = &self.context.resources.gpu;
        let accumulation = self.context.targets.accumulation.sized(gpu, settings.size);
        Ok(PendingFrame {
            sum: Readback::start(gpu, &accumulation)?,
            samples,
            counts,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::scene::film::Film;

    fn small_film() -> Film {
        let mut film = Film::load(
            concat!(env!("CARGO_MANIFEST_DIR"), "/timelines/starter.toml").as_ref(),
            &[],
        )
        .unwrap();
        film.settings.size = glam::UVec2::splat(16);
        film
    }

    #[test]
    fn a_lost_device_is_a_failure_of_the_machine_and_never_a_picture() {
        let film = small_film();
        for lost_at in [0, 7, 15] {
            let mut renderer = Renderer::new(None).unwrap();
            let device = renderer.context.gpu().device.clone();
            let outcome = renderer.render(&film.settings, |sample| {
                if sample.index == lost_at {
                    device.destroy();
                }
                film.viewing().snapshot(0, sample)
            });
            let error = outcome.and_then(PendingFrame::wait).err();
            assert_eq!(error.map(|error| error.exit_status()), Some(3));
        }
    }

    #[test]
    fn a_panic_in_the_scene_is_not_blamed_on_the_driver() {
        let settings = small_film().settings;
        let mut renderer = Renderer::new(None).unwrap();
        let broken_scene = |_: &Sample| -> Snapshot { panic!("a bug in a simulation") };
        let picture = catch_unwind(AssertUnwindSafe(|| renderer.render(&settings, broken_scene).is_ok()));
        let mattes = catch_unwind(AssertUnwindSafe(|| {
            renderer
                .render_aovs(&settings, &[Aov::Id], broken_scene, Default::default)
                .is_ok()
        }));
        for outcome in [picture, mattes] {
            assert_eq!(
                outcome.unwrap_err().downcast_ref::<&str>(),
                Some(&"a bug in a simulation")
            );
        }
    }
}
