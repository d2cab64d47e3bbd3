//! Draws the lines of the debug views.

use glam::{UVec2, Vec3, Vec4};

use crate::{base::picture::Grid, snapshot::overlay::Guide};

/// Lines are a pixel wide up to this picture height, and widen in proportion above it.
const REFERENCE_HEIGHT: f32 = 480.0;

/// Draws into a layer of premultiplied sRGB, which is made if there is none and something to draw.
pub fn draw(guides: &[Guide], size: UVec2, layer: &mut Option<Grid<Vec4>>) {
    // All the lines of a colour are one path, so the picture is rasterised once a colour and not once a line.
    let mut colors: Vec<Vec3> = guides.iter().map(|guide| guide.color).collect();
    colors.sort_by_key(|color| color.to_array().map(f32::to_bits));
    colors.dedup();
    for color in colors {
        let path: Vec<zeno::Command> = guides
            .iter()
            .filter(|guide| guide.color == color)
            .flat_map(|guide| line_path(guide, size))
            .collect();
        let stroke = zeno::Stroke::new((size.y as f32 / REFERENCE_HEIGHT).max(1.0));
        let (mask, _) = zeno::Mask::new(&path).style(stroke).size(size.x, size.y).render();
        let layer = layer.get_or_insert_with(|| Grid::filled(size, Vec4::ZERO));
        for (pixel, coverage) in layer.pixels.iter_mut().zip(mask) {
            *pixel = pixel.lerp(color.extend(1.0), f32::from(coverage) / 255.0);
        }
    }
}

fn line_path(guide: &Guide, size: UVec2) -> [zeno::Command; 2] {
    let [from, to] = guide.ends.map(|end| {
        let pixel = (end * size.as_dvec2()).as_vec2();
        zeno::Point::new(pixel.x, pixel.y)
    });
    [zeno::Command::MoveTo(from), zeno::Command::LineTo(to)]
}
