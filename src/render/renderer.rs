//! Renders a frame: gathers indirect light, and adds up the samples that it lights.

use std::{
    collections::VecDeque,
    sync::{Arc, Once},
};

use super::{
    aov::{self, Aov, Aovs},
    context::RenderContext,
    frame_samples::FrameSamples,
    frame_scene::FrameScene,
    frame_work::FrameWork,
    gpu::{adapter::DeviceChoice, device::Gpu, shaders::Shaders, tracer::TracerKind},
    hardware::{HardwareFrame, HardwarePath},
    mattes::render_mattes,
    native_frame::NativeFrame,
    pending_frame::PendingFrame,
    plan::{
        culling::{CrowdCuller, expand_crowds},
        gathers::gathers,
        sample_plan::{LaterMoment, SamplePlan},
    },
    resources::volumes::Volumes,
};
use crate::{
    base::{
        console,
        error::{Error, Result},
        picture::Picture,
        profile,
    },
    develop::Development,
    snapshot::PlanetSky,
    snapshot::{DebugView, Pane, RenderSettings, Snapshot, sampling::Sample},
    terrain::mosaic::lazy::Fault,
    trace::SceneCache,
};

/// Indirect light sees all the still instances of crowds up to this many, and past it only those that the view needs.
const MAX_UNCULLED_INSTANCES: usize = 200_000;

/// It holds only caches and scratch space: nothing from one frame can change the next.
pub struct Renderer {
    context: RenderContext,
    scenes: SceneCache,
    /// Unless the CPU traces.
    hardware: Option<HardwarePath>,
}

impl Renderer {
    pub fn new(choice: &DeviceChoice) -> Result<Self> {
        Self::with_shaders(choice, Arc::default())
    }

    pub fn with_shaders(choice: &DeviceChoice, shaders: Arc<Shaders>) -> Result<Self> {
        let context = RenderContext::new(Gpu::open(choice, shaders)?);
        let hardware = (context.gpu().tracer != TracerKind::Cpu).then(|| HardwarePath::new(&context));
        context.gpu().check()?;
        Ok(Self {
            context,
            scenes: SceneCache::default(),
            hardware,
        })
    }

    pub fn adapter(&self) -> &str {
        &self.context.gpu().description
    }

    /// What `new` takes to open this very adapter again, among identical ones.
    pub fn device_choice(&self) -> DeviceChoice {
        let gpu = self.context.gpu();
        DeviceChoice {
            adapter: Some(format!("#{}", gpu.number)),
            tracer: Some(gpu.tracer),
        }
    }

    pub fn is_software(&self) -> bool {
        self.context.gpu().is_software
    }

    /// With no development, the picture is in nits.
    pub fn render(
        &mut self,
        settings: &RenderSettings,
        development: Option<Development>,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<PendingFrame> {
        let finished = self.render_frame(settings, development, snapshot_of, || true, None::<fn(Picture, u32)>)?;
        Ok(finished.expect("it was wanted to the end"))
    }

    /// In nits. Gives nothing once it is no longer wanted.
    pub fn render_while(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
    ) -> Result<Option<PendingFrame>> {
        self.render_frame(settings, None, snapshot_of, is_wanted, None::<fn(Picture, u32)>)
    }

    /// Shows the mean after 1, 2, 4 and so on samples, in nits. Gives nothing once it is no longer wanted.
    pub fn render_gradually(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
        show: impl Fn(Picture, u32),
    ) -> Result<Option<PendingFrame>> {
        self.render_frame(settings, None, snapshot_of, is_wanted, Some(show))
    }

    fn render_frame(
        &mut self,
        settings: &RenderSettings,
        development: Option<Development>,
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
        gpu.catch_device_faults(|| self.accumulate(settings, development, snapshot_of, is_wanted, show))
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
        development: Option<Development>,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        is_wanted: impl Fn() -> bool,
        show: Option<impl Fn(Picture, u32)>,
    ) -> Result<Option<PendingFrame>> {
        let context = &mut self.context;
        let [middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(&snapshot_of);
        if let Some(fault) = middle.fault() {
            return Err(Error::input(fault));
        }
        let volumes = Arc::new(Volumes::new(&middle, settings));
        context.resources.sky.air.set_volumes(volumes.clone());
        let snapshot_of = |sample: &Sample| volumes.shade(snapshot_of(sample));
        let middle = with_crowds_for_rays(volumes.shade(middle), settings, &Sample::CENTRE);
        let broken: Vec<&Pane> = last.panes.iter().filter(|pane| pane.broken().is_some()).collect();
        let has_near_ground =
            !middle.fields.is_empty() && middle.sky.planet.as_ref().is_none_or(PlanetSky::is_near_ground);
        let has_solids = !middle.instances.is_empty() || has_near_ground;
        let needs_rays = settings.bounce && has_solids || !broken.is_empty();
        let scene = needs_rays.then(|| FrameScene::new(context, &mut self.scenes, settings, &middle));
        let mut work = start_work(context, self.hardware.as_mut(), settings, scene.transpose()?, &middle);

        let samples = profile::stage("motion", || FrameSamples::choose(context, settings, snapshot_of))?;
        let count = samples.list.len();
        profile::count("samples drawn", count);
        let mut upcoming = None;
        let mut in_flight = VecDeque::new();
        for gather in gathers(settings, count) {
            let has_own_time = needs_rays && gather.samples.len() < count;
            let own = has_own_time.then(|| with_crowds_for_rays(snapshot_of(&gather.sample), settings, &gather.sample));
            let snapshot = own.as_ref().unwrap_or(&middle);
            let find_indirect = || work.indirect_light(context, settings, snapshot, &gather, &broken);
            let indirect = profile::stage("indirect light", find_indirect)?;
            for sample in &samples.list[gather.samples] {
                if !is_wanted() {
                    return Ok(None);
                }
                if let Some(show) = show.as_ref().filter(|_| sample.index.is_power_of_two()) {
                    show(
                        work.so_far(context)?.wait()?,
                        sample.index * settings.samples / sample.count,
                    );
                }
                let mut snapshot = upcoming.take().unwrap_or_else(|| snapshot_of(sample));
                let after = samples.moment_after(sample);
                let mut next = samples.gapped.map(|_| snapshot_of(&after));
                let has_crowds = !snapshot.crowds.is_empty();
                expand_crowds(&mut snapshot, next.as_mut(), settings, sample);
                let later = samples.gapped.zip(next.as_ref()).map(|(rect, snapshot)| LaterMoment {
                    snapshot,
                    elapsed: after.time - sample.time,
                    rect,
                });
                let plan = SamplePlan::new(context.gpu(), settings, &snapshot, sample, &indirect, later);
                work.add_sample(context, &plan)?;
                // It is at the next sample's time, but that sample must cull its own crowds.
                upcoming = next.filter(|_| !has_crowds);

                context.gpu().recycle_buffers();
                in_flight.push_back(context.gpu().latest_submission());
                if in_flight.len() > work.samples_in_flight() {
                    context.gpu().wait(in_flight.pop_front().flatten())?;
                }
            }
        }
        let frame = work.finish(context, development)?;
        check_rasters(&middle)?;
        context.resources.end_frame();
        context.gpu().report_pass_times();
        Ok(Some(frame))
    }
}

/// A mosaic reads each raster when it first comes into view, so a fault in one may show only now.
fn check_rasters(snapshot: &Snapshot) -> Result<()> {
    match snapshot.fields.iter().find_map(|field| field.land.fault()) {
        Some(Fault::File(message)) => Err(Error::input(message)),
        Some(Fault::Cache(message)) => Err(Error::machine(message)),
        None => Ok(()),
    }
}

/// A frame that has point clouds, or is too large for the adapter's buffers, takes the native path. `middle` is what `scene` was made from.
fn start_work<'a>(
    context: &mut RenderContext,
    hardware: Option<&'a mut HardwarePath>,
    settings: &RenderSettings,
    mut scene: Option<FrameScene<'a>>,
    middle: &Snapshot,
) -> Box<dyn FrameWork + 'a> {
    if let Some(path) = hardware.filter(|_| !middle.has_point_clouds()) {
        if path.begin_frame(context, settings, scene.as_mut(), middle) {
            return Box::new(HardwareFrame::new(path, settings.size, scene));
        }
        static WARNING: Once = Once::new();
        WARNING
            .call_once(|| console::warn("a frame is too large for the adapter's buffers, so the CPU traces its rays"));
    }
    Box::new(NativeFrame::new(settings.size, scene))
}

fn with_crowds_for_rays(mut snapshot: Snapshot, settings: &RenderSettings, sample: &Sample) -> Snapshot {
    if !snapshot.crowds.is_empty() {
        // The tracer keeps its work between frames only if it is given the same still instances in each.
        let keeps_still = snapshot.crowds.iter().map(|crowd| crowd.count).sum::<usize>() <= MAX_UNCULLED_INSTANCES;
        let culler = CrowdCuller::new(&snapshot, settings, sample);
        snapshot.expand_crowds(false, |group| {
            group.fade.shows_in(sample.dither.lod) && (!group.moves && keeps_still || culler.keeps(group.sphere))
        });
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
            let mut renderer = Renderer::new(&DeviceChoice::default()).unwrap();
            let device = renderer.context.gpu().device.clone();
            let outcome = renderer.render(&film.settings, None, |sample| {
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
        let mut renderer = Renderer::new(&DeviceChoice::default()).unwrap();
        let broken_scene = |_: &Sample| -> Snapshot { panic!("a bug in a simulation") };
        let picture = catch_unwind(AssertUnwindSafe(|| {
            renderer.render(&settings, None, broken_scene).is_ok()
        }));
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
