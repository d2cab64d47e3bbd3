//! A film as it is seen: through which camera, at what size, and with which debug views.

use std::ops::Range;

use super::{
    clay, debug,
    eval::{Evaluator, Sight},
    film::Film,
};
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
    pub camera: CameraChoice,
}

impl FilmView<'_> {
    /// The scene as one of a frame's samples sees it.
    pub fn snapshot(&self, frame: u32, sample: &Sample) -> Snapshot {
        let shutter = self.shutter_interval(frame);
        let time = shutter.start + (shutter.end - shutter.start) * sample.time;
        self.snapshot_at(frame, time, self.sample_gap(frame))
    }

    /// In scene seconds. `None` if the shutter is closed.
    fn sample_gap(&self, frame: u32) -> Option<f64> {
        let Range { start, end } = self.shutter_interval(frame);
        let open_for = self.film.clocks.scene_time(end) - self.film.clocks.scene_time(start);
        (open_for > 0.0).then(|| open_for / f64::from(self.settings.samples))
    }

    /// Reads the steps of sequences that a frame will need.
    pub fn read_ahead(&self, frame: u32) {
        let now = self.film.clocks.at(self.film.rate.time_of(frame));
        for object in self
            .film
            .graph
            .objects()
            .filter(|object| object.table.visible.is_on(now))
        {
            if let Some(sequence) = object.sequence() {
                sequence.steps.read_ahead(now.scene, self.sample_gap(frame).is_some());
            }
            object
                .texture_sequences()
                .for_each(|sequence| drop(sequence.at(now.scene)));
        }
    }

    /// In film time. It is centred on the frame, and never reaches across a cut. A lone sample has no motion blur.
    fn shutter_interval(&self, frame: u32) -> Range<f64> {
        let film = self.film;
        let time = film.rate.time_of(frame);
        let shutter_angle = if self.settings.samples == 1 {
            0.0
        } else {
            film.render.shutter.at(film.clocks.at(time))
        };
        // 360° is one whole frame.
        let half_interval = shutter_angle / (2.0 * 360.0) / film.rate.per_second();
        let shot = film.shot_of(frame);
        let opens = (time - half_interval).max(shot.start.min(time));
        let closes = (time + half_interval).min(shot.end);
        opens..closes
    }

    /// At the frame's own time, and one frame later, for motion vectors.
    pub fn aov_snapshots(&self, frame: u32) -> [Snapshot; 2] {
        let times = [frame, frame + 1].map(|frame| self.film.rate.time_of(frame));
        times.map(|time| self.snapshot_at(frame, time, Some(0.0)))
    }

    /// The scene at a film time near a frame's. The camera, and all else that jumps, is that frame's.
    fn snapshot_at(&self, frame: u32, time: f64, sample_gap: Option<f64>) -> Snapshot {
        let film = self.film;
        let now = film.clocks.now(film.rate.time_of(frame), time);
        let mut evaluator = Evaluator::new(&film.graph, &film.clocks, now).with_sample_gap(sample_gap);
        let camera = self.evaluate_viewpoint(&mut evaluator, frame);
        let mut snapshot = evaluator.snapshot(camera, || Sight {
            camera: self.viewpoint(frame),
            size: film.settings.size,
        });
        if self.settings.debug.has(DebugView::Clay) {
            clay::override_materials(&mut snapshot);
        }
        snapshot
    }

    fn evaluate_viewpoint(&self, evaluator: &mut Evaluator<'_>, frame: u32) -> Viewpoint {
        match self.camera {
            CameraChoice::Shot => evaluator.viewpoint(self.film.shot_of(frame).camera, self.film.aspect()),
            CameraChoice::Camera(camera) => evaluator.viewpoint(camera, self.film.aspect()),
            CameraChoice::Free(viewpoint) => viewpoint,
        }
    }

    fn evaluator(&self, frame: u32) -> Evaluator<'_> {
        self.film.evaluator_at(self.film.rate.time_of(frame))
    }

    pub fn viewpoint(&self, frame: u32) -> Viewpoint {
        self.evaluate_viewpoint(&mut self.evaluator(frame), frame)
    }

    pub fn guides(&self, frame: u32) -> Vec<Guide> {
        let viewpoint = self.viewpoint(frame);
        debug::guides(
            self.settings.debug,
            self.evaluator(frame),
            &viewpoint,
            self.film.aspect(),
        )
    }

    pub fn captions(&self, frame: u32) -> Vec<Caption> {
        if self.camera == CameraChoice::Shot {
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
        let film = self.film;
        let time = film.rate.time_of(frame);
        let now = film.clocks.at(time);
        let fade = if self.camera == CameraChoice::Shot {
            film.shot_of(frame).fade(time)
        } else {
            1.0
        };
        Grade {
            gain: (libm::exp2(film.render.exposure.at(now)) * fade) as f32,
            bloom: film.render.bloom.at(now) as f32,
        }
    }
}
