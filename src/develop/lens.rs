//! What a lens does toward the picture's corners.

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::base::picture::{Grid, Picture};

/// With a `fringing` of 1, red's picture is larger than green's by this share, and blue's smaller.
const FRINGE_SCALE: f32 = 0.01;
const SPECTRUM_STEPS: i32 = 3;

/// Light falls as the fourth power of a cosine, until the corners have lost the share `strength`.
pub fn vignette(picture: &mut Picture, strength: f32) {
    let middle = picture.size.as_vec2() / 2.0;
    let corner_tangent_squared = (1.0 - strength).max(1e-4).sqrt().recip() - 1.0;
    *picture = Grid::from_fn(picture.size, |x, y| {
        let radius_squared = (UVec2::new(x, y).as_vec2() + 0.5).distance_squared(middle) / middle.length_squared();
        let kept = (1.0 + corner_tangent_squared * radius_squared).powi(-2);
        picture.at(x, y) * Vec3::splat(kept).extend(1.0)
    });
}

/// Lateral chromatic aberration. Each channel is a mean over its band of the spectrum, so a fringe is no hard copy.
pub fn fringe(picture: &mut Picture, strength: f32) {
    let middle = picture.size.as_vec2() / 2.0;
    *picture = Grid::from_fn(picture.size, |x, y| {
        let outward: Vec2 = UVec2::new(x, y).as_vec2() + 0.5 - middle;
        let mut sum = Vec4::ZERO;
        let mut total = Vec4::ZERO;
        for step in -SPECTRUM_STEPS..=SPECTRUM_STEPS {
            let redness = step as f32 / SPECTRUM_STEPS as f32;
            let green = 1.0 - redness.abs();
            let weights = Vec4::new(redness, green, -redness, green).max(Vec4::ZERO);
            sum += picture.bilinear(middle + outward / (1.0 + FRINGE_SCALE * strength * redness)) * weights;
            total += weights;
        }
        sum / total
    });
}
