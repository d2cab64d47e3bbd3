//! Renders a frame: gathers indirect light, and adds up the samples that it lights.

use std::sync::Arc;

use super::{
    aov::{self, Aov, Aovs},
    blur::Gap,
    context::RenderContext,
    frame_samples::FrameSamples,
    gpu::{device::Gpu, shaders::Shaders},
    mattes::render_mattes,
    motion::{MotionView, SnapshotPair},
    plan::{
        culling::{CrowdCuller, expand_crowds},
        gathers::gathers,
        indirect_buffer::IndirectLight,
        sample_plan::SamplePlan,
    },
    sample_sum::{PendingFrame, SampleSum},
    tracing::FrameTracing,
};
use crate::{
    base::{
        error::{Error, Result},
        picture::{Grid, Picture},
        profile,
    },
    snapshot::{DebugView, Pane, RenderSettings, Snapshot, sampling::Sample},
    trace::SceneCache,
};

/// Indirect light sees all the still instances of crowds up to this many, and past it only those that the view needs.
const MAX_UNCULLED_INSTANCES: usize = 200_000;

/// It holds only caches and scratch space: nothing from one frame can change the next.
pub struct Renderer {
    context: RenderContext,
    scenes: SceneCache,
}

impl Renderer {
    /// On the best adapter whose description holds `adapter`, or on the one that it numbers.
    pub fn new(adapter: Option<&str>) -> Result<Self> {
        Self::with_shaders(adapter, Arc::default())
    }

    pub fn with_shaders(adapter: Option<&str>, shaders: Arc<Shaders>) -> Result<Self> {
        let context = RenderContext::new(Gpu::open(adapter, shaders)?);
        context.gpu().check()?;
        Ok(Self {
            context,
            scenes: SceneCache::default(),
        })
    }

    pub fn adapter(&self) -> &str {
        &self.context.gpu().description
    }

    /// What `new` takes to open this very adapter again, among identical ones.
    pub fn adapter_number(&self) -> String {
        format!("#{}", self.context.gpu().number)
    }

    pub fn is_software(&self) -> bool {
        self.context.gpu().is_software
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
        let snapshot_of = |sample: &Sample| {
            let mut snapshot = profile::stage("scene", || snapshot_of(sample));
            snapshot.sort_lights();
            snapshot
        };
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
                aovs.mattes = Some(render_mattes(&mut self.context, settings, snapshot_of)?);
            }
            gpu.report_pass_times();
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
        let context = &mut self.context;
        let [middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(&snapshot_of);
        let middle = with_crowds_for_rays(middle, settings, &Sample::CENTRE);
        let broken: Vec<&Pane> = last.panes.iter().filter(|pane| pane.broken().is_some()).collect();
        let mut tracing = None;
        let has_solids = !middle.instances.is_empty() || !middle.fields.is_empty();
        if settings.bounce && has_solids || !broken.is_empty() {
            tracing = Some(FrameTracing::new(context, &mut self.scenes, settings, &middle)?);
        }

        let samples = profile::stage("motion", || FrameSamples::choose(context, settings, &snapshot_of))?;
        let count = samples.list.len();
        profile::count("samples drawn", count);
        let mut sum = SampleSum::new(settings.size, samples.gapped);
        for gather in gathers(settings, count) {
            let mut indirect = IndirectLight::default();
            if let Some(tracing) = &mut tracing {
                let is_middle = gather.samples.len() == count;
                let own =
                    (!is_middle).then(|| with_crowds_for_rays(snapshot_of(&gather.sample), settings, &gather.sample));
                let snapshot = own.as_ref().unwrap_or(&middle);
                let gather = || tracing.indirect_light(context, settings, snapshot, &gather, &broken);
                indirect = profile::stage("indirect light", gather)?;
            }
            for sample in &samples.list[gather.samples] {
                if !is_wanted() {
                    return Ok(None);
                }
                if let Some(show) = show.as_ref().filter(|_| sample.index.is_power_of_two()) {
                    let traced = tracing.as_ref().and_then(FrameTracing::smooth_light);
                    show(
                        sum.so_far(context, traced)?.wait()?,
                        sample.index * settings.samples / sample.count,
                    );
                }
                let gaps = profile::stage("motion", || gaps_of(context, settings, &samples, sample, &snapshot_of))?;
                let mut snapshot = snapshot_of(sample);
                expand_crowds(&mut snapshot, settings, sample);
                let plan = SamplePlan::new(context.gpu(), settings, &snapshot, sample, &indirect);
                sum.add(context, &plan, tracing.as_mut(), gaps)?;
            }
        }
        let frame = sum.finish(context, tracing.as_ref().and_then(FrameTracing::smooth_light))?;
        context.resources.end_frame();
        context.gpu().report_pass_times();
        Ok(Some(frame))
    }
}

/// In the part of the picture that has any.
fn gaps_of(
    context: &mut RenderContext,
    settings: &RenderSettings,
    samples: &FrameSamples,
    sample: &Sample,
    snapshot_of: impl Fn(&Sample) -> Snapshot,
) -> Result<Option<Grid<Gap>>> {
    let Some(rect) = samples.gapped else { return Ok(None) };
    let after = samples.moment_after(sample);
    let pair = SnapshotPair::new(snapshot_of(sample), snapshot_of(&after), settings, sample);
    let motion = MotionView::draw(context, settings, &pair, sample, rect)?;
    Ok(Some(Gap::in_view(
        &motion,
        &pair.now.camera,
        after.time - sample.time,
        sample.count,
    )))
}

fn with_crowds_for_rays(mut snapshot: Snapshot, settings: &RenderSettings, sample: &Sample) -> Snapshot {
    if !snapshot.crowds.is_empty() {
        // The tracer keeps its work between frames only if it is given the same still instances in each.
        let keeps_still = snapshot.crowds.iter().map(|crowd| crowd.count).sum::<usize>() <= MAX_UNCULLED_INSTANCES;
        let culler = CrowdCuller::new(&snapshot, settings, sample);
        snapshot.expand_crowds(false, |group| !group.moves && keeps_still || culler.keeps(group.sphere));
    }
    snapshot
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
        for lost_at in [0, 3, 7] {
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
