//! What a timeline lays over its picture: titles, labels, images, legends, map marks and subtitles.

mod canvas;
mod labels;
mod legend;
mod map_marks;
mod occlusion;
mod overlay;
mod projector;
mod subtitles;
mod title;
mod values;

pub use canvas::Canvas;
use labels::Labels;
use overlay::Overlay;
use subtitles::BurntSubtitles;
use title::Title;

use super::{graph::Graph, shots::Shots, viewing::FilmView};
use crate::{
    base::diagnostic::Diagnostics,
    load::assets::Assets,
    snapshot::overlay::Graphic,
    timeline::tables::{OverlayTable, SubtitlesTable, TitleTable},
};

/// What each of them is built with.
pub struct Surroundings<'a> {
    pub graph: &'a Graph,
    pub shots: &'a Shots,
    /// The film's, in seconds.
    pub duration: f64,
    pub assets: &'a mut Assets,
    pub problems: &'a mut Diagnostics,
}

pub struct Overlays {
    titles: Vec<Title>,
    labels: Labels,
    overlays: Vec<Overlay>,
    subtitles: Vec<BurntSubtitles>,
}

impl Overlays {
    pub fn new(
        titles: Vec<TitleTable>,
        overlays: Vec<OverlayTable>,
        subtitles: Vec<SubtitlesTable>,
        around: &mut Surroundings<'_>,
    ) -> Self {
        let titles = titles.into_iter().filter_map(|table| Title::new(table, around));
        let (labels, titles) = titles.partition(|title| title.tracked.is_some());
        Self {
            titles,
            labels: Labels::new(labels, around.problems),
            overlays: overlays
                .into_iter()
                .filter_map(|table| Overlay::new(table, around))
                .collect(),
            subtitles: subtitles
                .into_iter()
                .filter_map(|table| BurntSubtitles::new(table, around))
                .collect(),
        }
    }

    /// Those that depend on the shot's camera, and so dissolve with it.
    pub fn in_scene(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Vec<Graphic> {
        let mut graphics = self.labels.at(view, frame, canvas);
        let marks = self.overlays.iter().filter(|overlay| overlay.needs_camera());
        graphics.extend(marks.filter_map(|overlay| overlay.at(view, frame, canvas)));
        graphics
    }

    /// The rest, from the back.
    pub fn on_screen(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Vec<Graphic> {
        let overlays = self.overlays.iter().filter(|overlay| !overlay.needs_camera());
        let overlays = overlays.map(|overlay| overlay.at(view, frame, canvas));
        let titles = self.titles.iter().map(|title| title.at(view, frame, canvas));
        let subtitles = self.subtitles.iter().map(|each| each.at(view.now(frame), canvas));
        overlays.chain(titles).chain(subtitles).flatten().collect()
    }
}
