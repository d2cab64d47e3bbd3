//! What one frame is made of: a layer for each shot that shows, from this timeline or another, and what goes over them.

use std::{ops::Deref, sync::Arc};

use glam::UVec2;

use super::{
    film::Film,
    overlays::Canvas,
    shots::{ShotShare, ShotSource},
    viewing::{CameraChoice, FilmView},
};
use crate::{
    base::error::Result,
    develop::{
        ToneMap,
        grade::Grade,
        grading::{Grading, Look},
    },
    snapshot::{DebugView, RenderSettings, overlay::Graphic},
};

#[derive(Clone)]
enum HeldFilm<'a> {
    Outermost(&'a Film),
    Nested(Arc<Film>),
}

impl Deref for HeldFilm<'_> {
    type Target = Film;

    fn deref(&self) -> &Film {
        match self {
            Self::Outermost(film) => film,
            Self::Nested(film) => film,
        }
    }
}

/// One timeline's frame, with what it inherits from the timelines that hold it.
#[derive(Clone)]
pub struct Layer<'a> {
    film: HeldFilm<'a>,
    /// In that timeline.
    pub frame: u32,
    /// Its share of the picture.
    pub weight: f64,
    /// What the fades leave of its light.
    pub fade: f64,
    shot: Option<usize>,
    settings: RenderSettings,
    camera: CameraChoice,
    full_size: UVec2,
    states_samples: bool,
    overlay_scale: f64,
    /// That of the outermost timeline that states one.
    tonemap: Option<ToneMap>,
    /// Its own first.
    grades: Vec<Grade>,
}

pub struct Composite<'a> {
    /// In the outermost film.
    pub frame: u32,
    /// Those with a camera. There is at least one.
    pub layers: Vec<Layer<'a>>,
    /// Each timeline that takes part, the inner ones first.
    timelines: Vec<Layer<'a>>,
    pub settings: RenderSettings,
}

impl<'a> Layer<'a> {
    pub fn view(&self) -> FilmView<'_> {
        let mut view = FilmView::new(&self.film);
        view.settings = self.settings;
        view.camera = self.camera;
        view.full_size = self.full_size;
        view.shot = self.shot;
        view.settings.transparent |= view.plate(self.frame).is_some();
        view
    }

    /// Takes in its own timeline's part of what is inherited.
    fn with_own_look(mut self) -> Self {
        let film = &*self.film;
        self.overlay_scale *= film.overlay_scale;
        self.states_samples |= film.states_samples;
        self.tonemap = self
            .tonemap
            .or(film.render.place.key("tonemap").map(|_| film.render.tonemap));
        if let Some(grade) = &film.grade {
            self.grades
                .insert(0, grade.at(film.clocks.at(film.rate.time_of(self.frame))));
        }
        self
    }

    fn within(self, film: Arc<Film>, frame: u32) -> Self {
        let own = film.settings;
        let outer = self.settings;
        let states = |key: &str| self.film.render.place.key(key).is_some();
        let settings = RenderSettings {
            samples: if self.states_samples {
                outer.samples
            } else {
                own.samples
            },
            mirror_depth: if states("mirror_depth") {
                outer.mirror_depth
            } else {
                own.mirror_depth
            },
            bounce: outer.bounce && own.bounce,
            culling: outer.culling && own.culling,
            ..outer
        };
        Self {
            film: HeldFilm::Nested(film),
            frame,
            shot: None,
            settings,
            ..self
        }
        .with_own_look()
    }

    fn look(&self) -> Look {
        let mut look = Look {
            weight: self.weight as f32,
            tonemap: self.tonemap.unwrap_or(self.film.render.tonemap),
            grades: self.grades.clone(),
        };
        if self.settings.debug.has(DebugView::Normals) {
            look.tonemap = ToneMap::None;
            look.grades.clear();
        }
        look
    }
}

impl<'a> Composite<'a> {
    /// It loads the other timelines that the frame needs, and lets go of the rest.
    pub fn new(view: &FilmView<'a>, frame: u32) -> Result<Self> {
        let outermost = Layer {
            film: HeldFilm::Outermost(view.film),
            frame,
            weight: 1.0,
            fade: 1.0,
            shot: None,
            settings: view.settings,
            camera: view.camera,
            full_size: view.full_size,
            states_samples: view.settings.samples != view.film.settings.samples,
            overlay_scale: 1.0,
            tonemap: None,
            grades: Vec::new(),
        };
        let mut composite = Self {
            frame,
            layers: Vec::new(),
            timelines: Vec::new(),
            settings: view.settings,
        };
        composite.add(outermost.with_own_look())?;
        Ok(composite)
    }

    fn add(&mut self, timeline: Layer<'a>) -> Result<()> {
        let film = &*timeline.film;
        let time = film.rate.time_of(timeline.frame);
        let mix = match timeline.camera {
            CameraChoice::Shot => film.shots.mix_at(time),
            _ => vec![ShotShare {
                index: film.shots.index_at(time),
                share: 1.0,
            }],
        };
        let sources = || mix.iter().map(|each| &film.shots.get(each.index).source);
        for nested in film.shots.nested_films() {
            if !sources().any(|source| matches!(source, ShotSource::Film { film, .. } if Arc::ptr_eq(film, nested))) {
                nested.release();
            }
        }
        for &ShotShare { index, share } in &mix {
            let shot = film.shots.get(index);
            let mut layer = Layer {
                shot: Some(index),
                weight: timeline.weight * share,
                ..timeline.clone()
            };
            layer.fade *= layer.view().fade(layer.frame);
            match (&shot.source, timeline.camera) {
                (ShotSource::Camera(_), _) | (_, CameraChoice::Camera(_)) => self.layers.push(layer),
                (
                    ShotSource::Film {
                        film: nested,
                        first_frame,
                    },
                    _,
                ) => {
                    let frame = first_frame + timeline.frame.saturating_sub(film.first_frame_from(shot.start));
                    self.add(layer.within(nested.hold()?, frame))?;
                }
            }
        }
        self.timelines.push(timeline);
        Ok(())
    }

    /// The one with the largest share, which has the passes and decides the layout.
    pub fn main_layer(&self) -> &Layer<'a> {
        let largest = self.layers.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
        largest.expect("there is at least one")
    }

    pub fn grading(&self) -> Grading {
        let mut looks: Vec<Look> = Vec::new();
        for look in self.layers.iter().map(Layer::look) {
            match looks
                .iter_mut()
                .find(|known| known.tonemap == look.tonemap && known.grades == look.grades)
            {
                Some(known) => known.weight += look.weight,
                None => looks.push(look),
            }
        }
        if let [only] = &mut looks[..] {
            only.weight = 1.0;
        }
        let main = self.main_layer();
        Grading {
            looks,
            layout: main.view().layout(main.frame),
            is_transparent: self.settings.transparent,
        }
    }

    /// For each eye's picture, from the back.
    pub fn graphics(&self) -> Vec<Graphic> {
        let main = self.main_layer();
        if main.camera != CameraChoice::Shot {
            return Vec::new();
        }
        let layout = main.view().layout(main.frame);
        let canvas = |layer: &Layer<'_>| Canvas {
            panoramic: layout.panoramic,
            aspect: layout.eye_aspect(main.full_size),
            scale: layer.overlay_scale,
            opacity: layer.weight,
        };
        let of_shots = self
            .layers
            .iter()
            .map(|layer| layer.film.overlays.in_scene(&layer.view(), layer.frame, canvas(layer)));
        let of_films = self
            .timelines
            .iter()
            .map(|layer| layer.film.overlays.on_screen(&layer.view(), layer.frame, canvas(layer)));
        of_shots.chain(of_films).flatten().collect()
    }
}
