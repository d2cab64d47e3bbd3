//! Draws text into a layer that goes over the finished picture.

use glam::{UVec2, Vec4};

use crate::{
    base::{color::srgb_from_linear, picture::Grid},
    snapshot::overlay::Caption,
    text::Setting,
};

/// The shadow's blur radius, in ems. Tuned by eye.
const SHADOW_BLUR: f32 = 0.1;
/// Blurring leaves little of a thin stroke, so the shadow's coverage is multiplied by this. Tuned by eye.
const SHADOW_GAIN: f32 = 2.5;
const OPAQUE_BLACK: Vec4 = Vec4::W;

/// A layer of premultiplied sRGB, or `None` if there are no captions.
pub fn draw(captions: &[Caption], size: UVec2) -> Option<Grid<Vec4>> {
    if captions.is_empty() {
        return None;
    }
    let mut layer = Grid::filled(size, Vec4::ZERO);
    for caption in captions {
        let em = caption.size * size.y as f32;
        let coverage = rasterize(caption, em, size);
        if caption.shadow > 0.0 {
            let shadow = image::imageops::fast_blur(&coverage, (em * SHADOW_BLUR).max(1.0));
            fill(
                &mut layer,
                &shadow,
                OPAQUE_BLACK,
                SHADOW_GAIN * caption.shadow,
                caption.opacity,
            );
        }
        let color = caption.color.map(srgb_from_linear).extend(1.0);
        fill(&mut layer, &coverage, color, 1.0, caption.opacity);
    }
    Some(layer)
}

/// How much of each pixel the glyphs cover. `em` is the font's size in pixels.
fn rasterize(caption: &Caption, em: f32, size: UVec2) -> image::GrayImage {
    let setting = Setting {
        size: em,
        tracking: caption.tracking * em,
        width: caption.width * size.x as f32,
        align: caption.align,
        anchor: caption.position * size.as_vec2(),
    };
    let outline = caption.font.outline(&caption.text, setting);
    let mut coverage = image::GrayImage::new(size.x, size.y);
    zeno::Mask::new(&outline)
        .size(size.x, size.y)
        .render_into(&mut coverage, None);
    coverage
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
