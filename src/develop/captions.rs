//! Draws text into a layer that goes over the finished picture.

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::{
    base::{color::srgb_from_linear, picture::Grid},
    snapshot::overlay::Caption,
    text::{Bitmap, Line, Setting},
};

/// The shadow's blur radius, in ems. Tuned by eye.
const SHADOW_BLUR: f32 = 0.1;
/// Blurring leaves little of a thin stroke, so the shadow's coverage is multiplied by this. Tuned by eye.
const SHADOW_GAIN: f32 = 2.5;
const MAX_SAMPLES_PER_SIDE: u32 = 32;
const OPAQUE_BLACK: Vec4 = Vec4::W;

/// `layer` is premultiplied sRGB.
pub fn draw(caption: &Caption, layer: &mut Grid<Vec4>) {
    let em = caption.size * layer.size.y as f32;
    let lines = set(caption, em, layer.size);
    let outline: Vec<zeno::Command> = lines.iter().flat_map(|line| line.outline.clone()).collect();
    let ink = Ink {
        color: caption.color,
        opacity: caption.opacity,
        shadow: caption.shadow,
        shadow_blur: em * SHADOW_BLUR,
    };
    fill_path(layer, &outline, ink);
    for bitmap in lines.iter().flat_map(|line| &line.bitmaps) {
        paste(layer, bitmap, caption.opacity);
    }
}

pub struct Ink {
    /// Linear.
    pub color: Vec3,
    pub opacity: f32,
    pub shadow: f32,
    /// Pixels.
    pub shadow_blur: f32,
}

pub fn fill_path(layer: &mut Grid<Vec4>, path: &[zeno::Command], ink: Ink) {
    let size = layer.size;
    let mut coverage = image::GrayImage::new(size.x, size.y);
    zeno::Mask::new(path)
        .size(size.x, size.y)
        .render_into(&mut coverage, None);
    if ink.shadow > 0.0 {
        let shadow = image::imageops::fast_blur(&coverage, ink.shadow_blur.max(1.0));
        fill(layer, &shadow, OPAQUE_BLACK, SHADOW_GAIN * ink.shadow, ink.opacity);
    }
    fill(
        layer,
        &coverage,
        ink.color.map(srgb_from_linear).extend(1.0),
        1.0,
        ink.opacity,
    );
}

/// `em` is the font's size in pixels.
fn set(caption: &Caption, em: f32, size: UVec2) -> Vec<Line> {
    let setting = Setting {
        size: em,
        tracking: caption.tracking * em,
        width: caption.width * size.x as f32,
        align: caption.align,
        anchor: caption.position * size.as_vec2(),
    };
    caption.font.set(&caption.text, setting)
}

/// Lays an opaque colour over `layer`, through a mask whose coverage is first multiplied by `gain`.
fn fill(layer: &mut Grid<Vec4>, mask: &[u8], color: Vec4, gain: f32, opacity: f32) {
    for (pixel, &coverage) in layer.pixels.iter_mut().zip(mask) {
        if coverage > 0 {
            let alpha = (f32::from(coverage) / 255.0 * gain).min(1.0) * opacity;
            *pixel = pixel.lerp(color, alpha);
        }
    }
}

/// Lays an emoji over `layer`. Each pixel is the mean of a grid of samples that is at least as fine as the emoji's own.
fn paste(layer: &mut Grid<Vec4>, bitmap: &Bitmap, opacity: f32) {
    let (width, height) = bitmap.picture.dimensions();
    let texels_per_pixel = UVec2::new(width, height).as_vec2() / bitmap.size;
    let side = (texels_per_pixel.max_element().ceil() as u32).clamp(1, MAX_SAMPLES_PER_SIDE);
    let first = bitmap.top_left.as_uvec2();
    let end = (bitmap.top_left + bitmap.size).ceil().as_uvec2().min(layer.size);
    for y in first.y..end.y {
        for x in first.x..end.x {
            let sample = |index: u32| {
                let within = (UVec2::new(index % side, index / side).as_vec2() + 0.5) / side as f32;
                let place = UVec2::new(x, y).as_vec2() + within - bitmap.top_left;
                bilinear(&bitmap.picture, place * texels_per_pixel - 0.5)
            };
            let color = (0..side * side).map(sample).sum::<Vec4>() * opacity / (side * side) as f32;
            let pixel = &mut layer.pixels[(y * layer.size.x + x) as usize];
            *pixel = color + *pixel * (1.0 - color.w);
        }
    }
}

/// Premultiplied, and transparent outside the picture.
fn bilinear(picture: &image::RgbaImage, place: Vec2) -> Vec4 {
    let corner = place.floor().as_ivec2();
    let fraction = place - place.floor();
    let texel = |right: i32, down: i32| {
        let stored = picture.get_pixel_checked((corner.x + right) as u32, (corner.y + down) as u32);
        let straight = stored.map_or(Vec4::ZERO, |texel| Vec4::from(texel.0.map(f32::from)) / 255.0);
        straight.with_w(1.0) * straight.w
    };
    let row = |down: i32| texel(0, down).lerp(texel(1, down), fraction.x);
    row(0).lerp(row(1), fraction.y)
}
