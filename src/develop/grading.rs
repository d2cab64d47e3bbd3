//! All that takes a frame's exposed light to the screen. An EXR frame holds the light, and names this.

use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{
    Display, ToneMap, eyes, flare,
    grade::{Grade, grain_noise},
    lens,
};
use crate::{
    base::{
        color::srgb_from_linear,
        picture::{Grid, Picture},
    },
    snapshot::panoramic::{FrameLayout, Panoramic},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grading {
    /// Several only in a dissolve between timelines that differ in them.
    pub looks: Vec<Look>,
    pub layout: FrameLayout,
    pub is_transparent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Its share of the picture.
    pub weight: f32,
    pub tonemap: ToneMap,
    /// The shot's own timeline's first, and then those of the timelines that hold it.
    pub grades: Vec<Grade>,
}

/// A frame after exposure. Both pictures are linear and premultiplied.
#[derive(Clone)]
pub struct Exposed {
    pub light: Picture,
    /// What shows of the camera's plate. It skips the tone map.
    pub plate: Option<Picture>,
}

impl Grading {
    pub fn plain(tonemap: ToneMap) -> Self {
        Self {
            looks: vec![Look {
                weight: 1.0,
                tonemap,
                grades: Vec::new(),
            }],
            layout: FrameLayout::default(),
            is_transparent: false,
        }
    }

    /// If there is nothing else to it.
    pub fn sole_tonemap(&self) -> Option<ToneMap> {
        match &self.looks[..] {
            [look] if look.grades.is_empty() => Some(look.tonemap),
            _ => None,
        }
    }

    pub fn grades(&self) -> impl Iterator<Item = &Grade> {
        self.looks.iter().flat_map(|look| &look.grades)
    }

    /// The frame's number seeds the grain.
    pub fn display(&self, exposed: Exposed, frame: u32) -> Display {
        if let Some(tonemap) = self.sole_tonemap().filter(|_| exposed.plate.is_none()) {
            return Display::new(exposed.light, tonemap);
        }
        let mut sum = Grid::filled(exposed.light.size, Vec4::ZERO);
        for look in &self.looks {
            let shown = look.display(exposed.clone(), self.layout, frame);
            for (sum, pixel) in sum.pixels.iter_mut().zip(shown.pixels) {
                *sum += pixel * look.weight;
            }
        }
        eyes::mask_circle(&mut sum, self.layout, self.is_transparent, 0.0);
        Display(sum)
    }
}

impl Look {
    fn display(&self, Exposed { mut light, mut plate }: Exposed, layout: FrameLayout, frame: u32) -> Picture {
        for grade in &self.grades {
            add_stray_light(&mut light, grade, layout);
            for picture in std::iter::once(&mut light).chain(&mut plate) {
                grade_light(picture, grade, layout);
            }
        }
        let has_grain = self.grades.iter().any(|grade| grade.grain > 0.0);
        let noise = has_grain.then(|| grain_noise(light.size, frame));
        Grid::from_fn(light.size, |x, y| {
            let shown = self.tone_map(light.at(x, y), plate.as_ref().map(|plate| plate.at(x, y)));
            let mut color = straight(shown).min(Vec3::ONE).map(srgb_from_linear);
            for grade in &self.grades {
                color = grade.adjust_display(color);
                color = grade.add_grain(color, noise.as_ref().map_or(0.0, |noise| noise.at(x, y)));
            }
            color.extend(shown.w.min(1.0))
        })
    }

    /// Linear and premultiplied.
    fn tone_map(&self, light: Vec4, plate: Option<Vec4>) -> Vec4 {
        // Over a plate, light with no alpha of its own still shows: a catcher's reflections, or flare.
        let coverage = plate.map_or(light.w, |_| light.max_element().min(1.0));
        let mapped = self
            .tonemap
            .apply(straight(light.with_w(coverage)))
            .clamp(Vec3::ZERO, Vec3::ONE);
        (mapped * coverage).extend(light.w) + plate.unwrap_or_default()
    }
}

fn straight(pixel: Vec4) -> Vec3 {
    if pixel.w > 0.0 {
        pixel.truncate() / pixel.w
    } else {
        Vec3::ZERO
    }
}

/// An equirectangular picture has no middle and no corners.
fn has_middle(layout: FrameLayout) -> bool {
    layout.panoramic != Some(Panoramic::Equirectangular)
}

fn add_stray_light(light: &mut Picture, grade: &Grade, layout: FrameLayout) {
    if grade.flare > 0.0 && has_middle(layout) {
        eyes::filter_each(light, layout, |eye| flare::add_ghosts(eye, grade.flare));
    }
    if grade.streaks > 0.0 {
        eyes::filter_each(light, layout, |eye| flare::add_streaks(eye, grade.streaks));
    }
}

fn grade_light(picture: &mut Picture, grade: &Grade, layout: FrameLayout) {
    if grade.fringing > 0.0 && has_middle(layout) {
        eyes::filter_each(picture, layout, |eye| lens::fringe(eye, grade.fringing));
    }
    if grade.vignette > 0.0 && has_middle(layout) {
        eyes::filter_each(picture, layout, |eye| lens::vignette(eye, grade.vignette));
    }
    let balance = grade.balance();
    *picture = Grid::from_fn(picture.size, |x, y| {
        let pixel = picture.at(x, y);
        let coverage = pixel.max_element().clamp(f32::MIN_POSITIVE, 1.0);
        (grade.adjust_light(balance * (pixel.truncate() / coverage)) * coverage).extend(pixel.w)
    });
}
