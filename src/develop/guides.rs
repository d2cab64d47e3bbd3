//! Draws the lines of the debug views.

use glam::{UVec2, Vec4};

use crate::{base::picture::Grid, snapshot::overlay::Guide};

/// Into a layer of premultiplied sRGB, which is made if need be.
pub fn draw(guides: &[Guide], size: UVec2, layer: &mut Option<Grid<Vec4>>) {
    let mut colors: Vec<glam::Vec3> = guides.iter().map(|guide| guide.color).collect();
    colors.sort_by_key(|color| color.to_array().map(f32::to_bits));
    colors.dedup();
    for color in colors {
        let line = |guide: &Guide| {
            let [from, to] = guide
                .ends
                .map(|end| (end * size.as_dvec2()).as_vec2().to_array().into());
            [zeno::Command::MoveTo(from), zeno::Command::LineTo(to)]
        };
        let path: Vec<zeno::Command> = guides
            .iter()
            .filter(|guide| guide.color == color)
            .flat_map(line)
            .collect();
        let stroke = zeno::Stroke::new((size.y as f32 / 480.0).max(1.0));
        let (coverage, _) = zeno::Mask::new(&path).style(stroke).size(size.x, size.y).render();
        for (pixel, covered) in layer
            .get_or_insert_with(|| Grid::filled(size, Vec4::ZERO))
            .pixels
            .iter_mut()
            .zip(coverage)
        {
            *pixel = pixel.lerp(color.extend(1.0), f32::from(covered) / 255.0);
        }
    }
}
