//! Draws titles, overlays and subtitles into a layer that goes over the finished picture.

use glam::{DVec2, UVec2, Vec2, Vec3, Vec4};

use super::captions::{self, Ink};
use crate::{
    base::{color::srgb_from_linear, picture::Grid},
    snapshot::overlay::{Element, Graphic, OnDome},
};

/// In heights of the picture.
const SHAPE_SHADOW_BLUR: f32 = 0.002;

/// A layer of premultiplied sRGB, or `None` if there are no graphics.
pub fn draw(graphics: &[Graphic], size: UVec2) -> Option<Grid<Vec4>> {
    if graphics.is_empty() {
        return None;
    }
    let mut layer = Grid::filled(size, Vec4::ZERO);
    for graphic in graphics {
        let draw_flat =
            |layer: &mut Grid<Vec4>| graphic.elements.iter().for_each(|element| draw_element(element, layer));
        match graphic.on_dome {
            None => draw_flat(&mut layer),
            Some(place) => {
                let mut flat = Grid::filled(size, Vec4::ZERO);
                draw_flat(&mut flat);
                lay_over(&mut layer, &onto_dome(&flat, place), UVec2::ZERO, 1.0);
            }
        }
    }
    Some(layer)
}

fn draw_element(element: &Element, layer: &mut Grid<Vec4>) {
    let rows = layer.size.y as f32;
    match element {
        Element::Text(caption) => captions::draw(caption, layer),
        Element::Image {
            artwork,
            corner,
            extent,
            is_snapped,
            opacity,
        } => {
            let [mut corner, mut extent] = [corner * rows, extent * rows];
            if *is_snapped {
                corner = corner.round();
                extent = extent.round().max(Vec2::ONE);
            }
            fill_box(layer, corner, extent, *opacity, |size, corner| {
                artwork.draw(size, corner, extent)
            });
        }
        Element::Shape {
            polygons,
            color,
            opacity,
            shadow,
        } => {
            let path: Vec<zeno::Command> = polygons.iter().flat_map(|corners| closed_path(corners, rows)).collect();
            let ink = Ink {
                color: *color,
                opacity: *opacity,
                shadow: *shadow,
                shadow_blur: SHAPE_SHADOW_BLUR * rows,
            };
            captions::fill_path(layer, &path, ink);
        }
        Element::Gradient {
            corner,
            extent,
            colors,
            opacity,
        } => {
            let [corner, end] = [*corner, corner + extent].map(|place| (place * rows).round());
            let color_at = |down: f32| -> Vec3 {
                let share = 1.0 - down / (end.y - corner.y);
                colors[((share * colors.len() as f32) as usize).min(colors.len() - 1)].map(srgb_from_linear)
            };
            fill_box(layer, corner, end - corner, *opacity, |size, corner| {
                Grid::from_fn(size, |_, y| color_at(y as f32 + 0.5 - corner.y).extend(1.0))
            });
        }
    }
}

fn closed_path(corners: &[Vec2], scale: f32) -> impl Iterator<Item = zeno::Command> {
    let steps = corners.iter().enumerate().map(move |(index, corner)| {
        let point = zeno::Point::new(corner.x * scale, corner.y * scale);
        if index == 0 {
            zeno::Command::MoveTo(point)
        } else {
            zeno::Command::LineTo(point)
        }
    });
    steps.chain([zeno::Command::Close])
}

/// `paint` makes only the part of the box that is in the picture. It is given that size, and the box's corner within it.
fn fill_box(
    layer: &mut Grid<Vec4>,
    corner: Vec2,
    extent: Vec2,
    opacity: f32,
    paint: impl Fn(UVec2, Vec2) -> Grid<Vec4>,
) {
    let first = corner.as_uvec2();
    let end = (corner + extent).ceil().as_uvec2().min(layer.size);
    if first.cmplt(end).all() {
        lay_over(layer, &paint(end - first, corner - first.as_vec2()), first, opacity);
    }
}

fn lay_over(layer: &mut Grid<Vec4>, over: &Grid<Vec4>, corner: UVec2, opacity: f32) {
    for (&color, index) in over.pixels.iter().zip(0..) {
        let pixel = &mut layer[corner + UVec2::new(index % over.size.x, index / over.size.x)];
        *pixel = color * opacity + *pixel * (1.0 - color.w * opacity);
    }
}

/// From the dome's centre it then looks flat and upright.
fn onto_dome(flat: &Grid<Vec4>, OnDome { panoramic, direction }: OnDome) -> Grid<Vec4> {
    let size = flat.size.as_dvec2();
    let aspect = flat.aspect();
    let pixels_per_tangent = size.y / panoramic.height_angle(aspect);
    let facing_from_view = panoramic.facing(direction).transpose();
    Grid::from_fn(flat.size, |x, y| {
        let point = (UVec2::new(x, y).as_dvec2() + 0.5) / size;
        let ray = facing_from_view * panoramic.direction(point, aspect);
        let offset = DVec2::new(ray.x, -ray.y) / -ray.z * pixels_per_tangent;
        let is_on_it = ray.z < 0.0 && offset.abs().cmplt(size / 2.0).all() && panoramic.holds(point, aspect);
        if is_on_it {
            flat.bilinear((size / 2.0 + offset).as_vec2())
        } else {
            Vec4::ZERO
        }
    })
}
