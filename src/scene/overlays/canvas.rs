//! What all overlays share: the picture that they are laid out on, their timing, and their lines and text.

use std::{f32::consts::TAU, sync::Arc};

use glam::{DVec2, Vec2, Vec3};

use crate::{
    anim::{
        clock::{Now, SAME_TIME},
        fade::Fade,
    },
    snapshot::{
        overlay::{Caption, Element, OnDome},
        panoramic::Panoramic,
    },
    text::{Align, Font, Setting},
    timeline::tables::Dome,
};

/// One eye's picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Canvas {
    pub panoramic: Option<Panoramic>,
    pub aspect: f64,
    /// Multiplies every size.
    pub scale: f64,
    /// Multiplies every opacity.
    pub opacity: f64,
}

/// Where a graphic is drawn, in shares of the picture, and where on the dome that is then moved to.
pub struct Placement {
    pub position: DVec2,
    pub on_dome: Option<OnDome>,
}

impl Canvas {
    /// A flat picture has no dome, and keeps to `position`.
    pub fn place(&self, position: DVec2, dome: &Dome, now: Now) -> Placement {
        let on_dome = self.panoramic.and_then(|panoramic| {
            let direction = match dome {
                Dome::Flat => return None,
                Dome::InPlace => panoramic.direction(position, self.aspect),
                Dome::At(angles) => panoramic.dome_direction(angles.at(now)),
            };
            Some(OnDome { panoramic, direction })
        });
        Placement {
            position: on_dome.map_or(position, |_| DVec2::splat(0.5)),
            on_dome,
        }
    }

    /// From shares of the picture.
    pub fn in_heights(&self, point: DVec2) -> Vec2 {
        (point * DVec2::new(self.aspect, 1.0)).as_vec2()
    }

    pub fn in_shares(&self, point: Vec2) -> Vec2 {
        point / Vec2::new(self.aspect as f32, 1.0)
    }

    /// In heights of the picture.
    pub fn extent_of(&self, caption: &Caption) -> Vec2 {
        let setting = Setting {
            size: caption.size,
            tracking: caption.tracking * caption.size,
            width: caption.width * self.aspect as f32,
            align: caption.align,
            anchor: Vec2::ZERO,
        };
        caption.font.extent(&caption.text, setting)
    }
}

/// In film seconds.
pub struct Timing {
    pub start: f64,
    pub end: f64,
    pub fade: Fade,
}

impl Timing {
    /// What its fades leave. `None` before it starts and after it ends.
    pub fn level(&self, now: Now) -> Option<f64> {
        let time = now.film.frame;
        (self.start..self.end)
            .contains(&(time + SAME_TIME))
            .then(|| self.fade.level(time, self.start, self.end))
    }
}

/// How a graphic's lines and text are drawn. Lengths are heights of the picture.
pub struct Style {
    pub canvas: Canvas,
    pub font: Arc<Font>,
    /// Linear.
    pub color: Vec3,
    pub opacity: f32,
    pub shadow: f32,
}

impl Style {
    /// One line, whose middle is at the height of `place`.
    pub fn caption(&self, text: &str, size: f32, place: Vec2, align: Align) -> Caption {
        Caption {
            text: text.into(),
            font: self.font.clone(),
            size,
            position: self.canvas.in_shares(place),
            align,
            width: f32::INFINITY,
            tracking: 0.0,
            color: self.color,
            opacity: self.opacity,
            shadow: self.shadow,
        }
    }

    pub fn width_of(&self, text: &str, size: f32) -> f32 {
        self.canvas
            .extent_of(&self.caption(text, size, Vec2::ZERO, Align::Left))
            .x
    }

    pub fn shape(&self, polygons: Vec<Vec<Vec2>>) -> Element {
        Element::Shape {
            polygons,
            color: self.color,
            opacity: self.opacity,
            shadow: self.shadow,
        }
    }
}

/// A straight line with square ends. It winds as a `disc` does, so the two can overlap.
pub fn stroke(from: Vec2, to: Vec2, width: f32) -> Vec<Vec2> {
    let along = (to - from).normalize_or(Vec2::X) * width / 2.0;
    let across = along.perp();
    vec![
        from - along - across,
        to + along - across,
        to + along + across,
        from - along + across,
    ]
}

pub fn disc(centre: Vec2, radius: f32) -> Vec<Vec2> {
    const SIDES: u8 = 24;
    (0..SIDES)
        .map(|side| centre + Vec2::from_angle(TAU * f32::from(side) / f32::from(SIDES)) * radius)
        .collect()
}

/// The greatest of 1, 2 and 5 times a power of ten that is no more than `limit`.
pub fn round_number(limit: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(limit).floor());
    [5.0, 2.0]
        .map(|step| step * power)
        .into_iter()
        .find(|&number| number <= limit * (1.0 + 1e-9))
        .unwrap_or(power)
}
