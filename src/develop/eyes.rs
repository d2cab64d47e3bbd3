//! Filters a frame one eye at a time, and with no seam where a panorama's edges meet.

use glam::{UVec2, Vec3};

use crate::{
    base::picture::{Grid, Picture},
    snapshot::panoramic::{FrameLayout, Panoramic},
};

pub fn filter_each(picture: &mut Picture, layout: FrameLayout, filter: impl Fn(&mut Picture)) {
    if layout.is_plain() {
        return filter(picture);
    }
    let size = layout.eye_size(picture.size);
    let margin = if layout.panoramic == Some(Panoramic::Equirectangular) {
        size.x / 2
    } else {
        0
    };
    for corner in layout.eye_corners(picture.size) {
        let wrapped = |x: u32, y: u32| picture.at(corner.x + (x + size.x - margin) % size.x, corner.y + y);
        let mut eye = Grid::from_fn(size + UVec2::X * 2 * margin, wrapped);
        filter(&mut eye);
        picture.paste(&eye.cropped(UVec2::X * margin, size), corner);
    }
}

/// Blackens what lies outside a fisheye's circle. An `edge` of 1 pixel smooths the rim, and one of 0 leaves it as it is.
pub fn mask_circle(picture: &mut Picture, layout: FrameLayout, is_transparent: bool, edge: f64) {
    if !matches!(layout.panoramic, Some(Panoramic::Fisheye { .. })) {
        return;
    }
    filter_each(picture, layout, |eye| {
        let size = eye.size.as_dvec2();
        *eye = Grid::from_fn(eye.size, |x, y| {
            let radius = Panoramic::in_circle((UVec2::new(x, y).as_dvec2() + 0.5) / size, eye.aspect()).length();
            let inside = (1.0 - radius) * size.min_element() / 2.0 + 0.5;
            let coverage = if inside > 0.0 {
                (inside / edge).min(1.0) as f32
            } else {
                0.0
            };
            eye.at(x, y) * Vec3::splat(coverage).extend(if is_transparent { coverage } else { 1.0 })
        });
    });
}
