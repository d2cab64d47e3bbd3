//! A film as it is seen: through which camera, at what size, and with which debug views.

use super::{debug, eval::Evaluator, film::Film};
use crate::{
    develop::{Grade, ToneMap},
    snapshot::{
        DebugView, RenderSettings, Snapshot, Viewpoint,
        overlay::{Caption, Guide},
        sampling::Sample,
    },
};

/// Only the shot's camera has the titles and the fades.
#[derive(Clone, Copy, PartialEq)]
pub enum CameraChoice {
    Shot,
    Camera(usize),
    Free(Viewpoint),
}

#[derive(Clone, Copy)]
pub struct FilmView<'a> {
    pub film: &'a Film,
    pub settings: RenderSettings,
    pub eye: CameraChoice,
}

impl FilmView<'_> {
    /// The scene as one of a frame's samples sees it. A lone sample is at the frame's own time.
    pub fn snapshot(&self, frame: u32, sample: &Sample) -> Snapshot {
        let film = self.film;
        let (time, shot) = (film.rate.time_of(frame), film.shot_of(frame));
        let degrees = if self.settings.samples == 1 {
            0.0
        } else {
            film.render.shutter.at(film.clocks.at(time))
        };
        let half_open = degrees / 720.0 / film.rate.per_second();
        let (opens, closes) = (
            (time - half_open).max(shot.start.min(time)),
            (time + half_open).min(shot.end),
        );
        self.snapshot_at(frame, opens + (closes - opens) * sample.time)
    }

    /// The frame's own time, and one frame later.
    pub fn aov_snapshots(&self, frame: u32) -> [Snapshot; 2] {
        [frame, frame + 1].map(|each| self.snapshot_at(frame, self.film.rate.time_of(each)))
    }

    /// The scene at a film time near a frame's, with that frame's camera and switches.
    fn snapshot_at(&self, frame: u32, time: f64) -> Snapshot {
        let Film {
            graph, clocks, rate, ..
        } = self.film;
        let mut stage = Evaluator::new(graph, clocks, clocks.now(rate.time_of(frame), time));
        let camera = self.viewpoint_on(&mut stage, frame);
        let mut snapshot = stage.snapshot(camera);
        if self.settings.debug.has(DebugView::Clay) {
            debug::strip_to_clay(&mut snapshot);
        }
        snapshot
    }

    fn viewpoint_on(&self, stage: &mut Evaluator<'_>, frame: u32) -> Viewpoint {
        match self.eye {
            CameraChoice::Shot => stage.viewpoint(self.film.shot_of(frame).camera, self.film.aspect()),
            CameraChoice::Camera(camera) => stage.viewpoint(camera, self.film.aspect()),
            CameraChoice::Free(viewpoint) => viewpoint,
        }
    }

    fn stage(&self, frame: u32) -> Evaluator<'_> {
        self.film.stage(self.film.rate.time_of(frame))
    }

    pub fn viewpoint(&self, frame: u32) -> Viewpoint {
        self.viewpoint_on(&mut self.stage(frame), frame)
    }

    pub fn guides(&self, frame: u32) -> Vec<Guide> {
        debug::guides(
            self.settings.debug,
            self.stage(frame),
            &self.viewpoint(frame),
            self.film.aspect(),
        )
    }

    pub fn captions(&self, frame: u32) -> Vec<Caption> {
        if self.eye == CameraChoice::Shot {
            self.film.captions(frame)
        } else {
            Vec::new()
        }
    }

    pub fn tonemap(&self) -> ToneMap {
        if self.settings.debug.has(DebugView::Normals) {
            ToneMap::None
        } else {
            self.film.render.tonemap
        }
    }

    pub fn grade(&self, frame: u32) -> Grade {
        if self.settings.debug.has(DebugView::Normals) {
            return Grade { gain: 1.0, bloom: 0.0 };
        }
        let (render, now) = (&self.film.render, self.stage(frame).now);
        let fade = if self.eye == CameraChoice::Shot {
            self.film.shot_of(frame).fade(now.film.frame)
        } else {
            1.0
        };
        Grade {
            gain: (render.exposure.at(now).exp2() * fade) as f32,
            bloom: render.bloom.at(now) as f32,
        }
    }
}
