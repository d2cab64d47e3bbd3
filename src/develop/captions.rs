//! Draws text into a layer that goes over the finished picture.

use glam::{UVec2, Vec4};

use crate::{
    base::{color::srgb_from_linear, picture::Grid},
    snapshot::overlay::Caption,
    text::Setting,
};

/// Premultiplied sRGB; `None` with no captions.
pub fn draw(captions: &[Caption], size: UVec2) -> Option<Grid<Vec4>> {
    let mut layer = (!captions.is_empty()).then(|| Grid::filled(size, Vec4::ZERO))?;
    for caption in captions {
        let em = caption.size * size.y as f32;
        let (width, anchor) = (caption.width * size.x as f32, caption.position * size.as_vec2());
        let outline = caption.font.outline(
            &caption.text,
            Setting {
                size: em,
                tracking: caption.tracking * em,
                width,
                align: caption.align,
                anchor,
            },
        );
        let mut coverage = image::GrayImage::new(size.x, size.y);
        zeno::Mask::new(&outline)
            .size(size.x, size.y)
            .render_into(&mut coverage, None);
        let mut paint = |coverage: &[u8], color: Vec4, strength: f32| {
            for (pixel, &covered) in layer
                .pixels
                .iter_mut()
                .zip(coverage)
                .filter(|(_, covered)| **covered > 0)
            {
                *pixel = pixel.lerp(
                    color,
                    (f32::from(covered) / 255.0 * strength).min(1.0) * caption.opacity,
                );
            }
        };
        if caption.shadow > 0.0 {
            // Blurring leaves little of a thin stroke, so the halo is strengthened.
            paint(
                &image::imageops::fast_blur(&coverage, (em * 0.1).max(1.0)),
                Vec4::W,
                2.5 * caption.shadow,
            );
        }
        paint(&coverage, caption.color.map(srgb_from_linear).extend(1.0), 1.0);
    }
    Some(layer)
}
