//! A film as it is seen: through which camera, at what size, and with which debug views.

use std::ops::Range;

use glam::UVec2;

use super::{
    clay, debug,
    eval::{Evaluator, Sight},
    film::Film,
    graph::camera::Camera,
    shots::Shot,
};
use crate::{
    anim::clock::Now,
    develop::{Exposure, ToneMap},
    snapshot::{
        DebugView, Projection, RenderSettings, Snapshot, Viewpoint,
        artwork::Artwork,
        faces::{Eye, Face},
        overlay::Guide,
        panoramic::FrameLayout,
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
    /// That of the exported frame, where `settings` may have a preview's.
    pub full_size: UVec2,
    /// In place of the one that each frame lies in, as for the outgoing side of a dissolve.
    pub shot: Option<usize>,
    /// The part of a panorama or a stereo pair that it draws.
    face: Option<Face>,
}

impl<'a> FilmView<'a> {
    pub fn new(film: &'a Film) -> Self {
        Self {
            film,
            settings: film.settings,
            camera: CameraChoice::Shot,
            full_size: film.settings.size,
            shot: None,
            face: None,
        }
    }

    pub fn shot_index(&self, frame: u32) -> usize {
        self.shot
            .unwrap_or_else(|| self.film.shots.index_at(self.film.rate.time_of(frame)))
    }

    pub fn shot(&self, frame: u32) -> &'a Shot {
        self.film.shots.get(self.shot_index(frame))
    }

    pub fn now(&self, frame: u32) -> Now {
        self.film.clocks.at(self.film.rate.time_of(frame))
    }

    /// Of the whole frame.
    pub fn aspect(&self) -> f64 {
        f64::from(self.full_size.x) / f64::from(self.full_size.y)
    }

    fn camera_entity(&self, frame: u32) -> Option<usize> {
        match self.camera {
            CameraChoice::Shot => self.shot(frame).camera(),
            CameraChoice::Camera(camera) => Some(camera),
            CameraChoice::Free(_) => None,
        }
    }

    fn film_camera(&self, frame: u32) -> Option<&'a Camera> {
        self.film.graph.camera(self.camera_entity(frame)?)
    }

    pub fn layout(&self, frame: u32) -> FrameLayout {
        self.film_camera(frame)
            .map(|camera| camera.layout(self.now(frame)))
            .unwrap_or_default()
    }

    pub fn plate(&self, frame: u32) -> Option<&'a Artwork> {
        self.film_camera(frame)?
            .plate
            .as_deref()
            .filter(|_| self.layout(frame).panoramic.is_none())
    }

    /// None for a plain layout.
    pub fn faces(&self, frame: u32) -> Vec<Face> {
        let layout = self.layout(frame);
        let Some(camera) = self.film_camera(frame).filter(|_| !layout.is_plain()) else {
            return Vec::new();
        };
        let now = self.now(frame);
        let is_orthographic = matches!(self.viewpoint(frame).lens.projection, Projection::Orthographic { .. });
        let offsets = match &camera.table.stereo {
            Some(_) if is_orthographic => vec![0.0; 2],
            Some(distance) => vec![distance.at(now) / -2.0, distance.at(now) / 2.0],
            None => vec![0.0],
        };
        let convergence = camera
            .table
            .convergence
            .as_ref()
            .map_or(f64::INFINITY, |keys| keys.at(now));
        let size = layout.eye_size(self.settings.size);
        let eyes = offsets
            .into_iter()
            .enumerate()
            .map(|(index, offset)| Eye { index, size, offset });
        match layout.panoramic {
            Some(panoramic) => eyes.flat_map(|eye| Face::around(eye, panoramic)).collect(),
            None => eyes.map(|eye| Face::flat(eye, convergence)).collect(),
        }
    }

    pub fn through(self, face: Face) -> Self {
        Self {
            settings: RenderSettings {
                size: face.size,
                ..self.settings
            },
            face: Some(face),
            ..self
        }
    }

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
        let shot = self.shot(frame);
        let opens = (time - half_interval).max(shot.start.min(time));
        // Another timeline's shot may run on past this one's end.
        let cut = if time < shot.gone_at() {
            shot.gone_at()
        } else {
            f64::INFINITY
        };
        let closes = (time + half_interval).min(cut);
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
            size: self.face.map_or(self.full_size, |face| face.size),
        });
        if self.settings.debug.has(DebugView::Clay) {
            clay::override_materials(&mut snapshot);
        }
        snapshot
    }

    fn evaluate_viewpoint(&self, evaluator: &mut Evaluator<'_>, frame: u32) -> Viewpoint {
        let camera = match (self.camera, self.camera_entity(frame)) {
            (CameraChoice::Free(viewpoint), _) => viewpoint,
            (_, Some(entity)) => evaluator.viewpoint(entity, self.aspect()),
            // The shot is another timeline's, and shows nothing of this one's world.
            (_, None) => Viewpoint::default(),
        };
        self.face.map_or(camera, |face| face.viewpoint(camera))
    }

    pub fn evaluator(&self, frame: u32) -> Evaluator<'a> {
        self.film.evaluator_at(self.film.rate.time_of(frame))
    }

    pub fn viewpoint(&self, frame: u32) -> Viewpoint {
        self.evaluate_viewpoint(&mut self.evaluator(frame), frame)
    }

    /// A panorama has none.
    pub fn guides(&self, frame: u32) -> Vec<Guide> {
        let layout = self.layout(frame);
        if layout.panoramic.is_some() {
            return Vec::new();
        }
        debug::guides(
            self.settings.debug,
            self.evaluator(frame),
            &self.viewpoint(frame),
            layout.eye_aspect(self.full_size),
        )
    }

    pub fn tonemap(&self) -> ToneMap {
        if self.settings.debug.has(DebugView::Normals) {
            ToneMap::None
        } else {
            self.film.render.tonemap
        }
    }

    /// The share of the light that the shot's fades leave.
    pub fn fade(&self, frame: u32) -> f64 {
        if self.camera != CameraChoice::Shot || self.settings.debug.has(DebugView::Normals) {
            return 1.0;
        }
        self.shot(frame).fade(self.film.rate.time_of(frame))
    }

    /// `gain` is what fades and automatic exposure multiply it by.
    pub fn exposure(&self, frame: u32, gain: f64) -> Exposure {
        if self.settings.debug.has(DebugView::Normals) {
            return Exposure { gain: 1.0, bloom: 0.0 };
        }
        let render = &self.film.render;
        let now = self.now(frame);
        Exposure {
            gain: (libm::exp2(render.exposure.at(now)) * gain) as f32,
            bloom: render.bloom.at(now) as f32,
        }
    }
}
