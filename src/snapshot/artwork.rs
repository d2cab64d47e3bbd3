//! A flat picture whose colours are for the screen: a logo, or a plate.

use glam::{UVec2, Vec2, Vec4};
use image::{Rgba32FImage, RgbaImage, imageops};
use resvg::{tiny_skia, usvg};

use crate::base::{digest::Digest, picture::Grid};

/// The digest stands for its pixels.
#[derive(serde::Serialize)]
pub struct Artwork {
    pub digest: Digest,
    #[serde(skip)]
    pub content: ArtworkContent,
}

pub enum ArtworkContent {
    /// With straight alpha.
    Raster(RgbaImage),
    Vector(Box<usvg::Tree>),
}

impl Artwork {
    /// Its width over its height.
    pub fn aspect(&self) -> f32 {
        match &self.content {
            ArtworkContent::Raster(image) => image.width() as f32 / image.height() as f32,
            ArtworkContent::Vector(tree) => tree.size().width() / tree.size().height(),
        }
    }

    /// A picture of `size` in premultiplied sRGB, in which it spans `extent` pixels from `corner`.
    pub fn draw(&self, size: UVec2, corner: Vec2, extent: Vec2) -> Grid<Vec4> {
        match &self.content {
            ArtworkContent::Raster(image) => draw_raster(image, size, corner, extent),
            ArtworkContent::Vector(tree) => draw_vector(tree, size, corner, extent),
        }
    }
}

fn draw_raster(image: &RgbaImage, size: UVec2, corner: Vec2, extent: Vec2) -> Grid<Vec4> {
    let native = UVec2::from(image.dimensions());
    let mut texels = Rgba32FImage::from_fn(native.x, native.y, |x, y| {
        let straight = Vec4::from(image.get_pixel(x, y).0.map(f32::from)) / 255.0;
        (straight.with_w(1.0) * straight.w).to_array().into()
    });
    let reduced = extent.round().as_uvec2().clamp(UVec2::ONE, native);
    if reduced != native {
        texels = imageops::resize(&texels, reduced.x, reduced.y, imageops::FilterType::CatmullRom);
    }
    let texels = Grid {
        size: reduced,
        // The filter can overshoot.
        pixels: texels
            .pixels()
            .map(|texel| Vec4::from(texel.0).min(Vec4::splat(texel[3])))
            .collect(),
    };
    Grid::from_fn(size, |x, y| {
        let place = UVec2::new(x, y).as_vec2() + 0.5 - corner;
        let coverage = (place.min(extent - place) + 0.5).clamp(Vec2::ZERO, Vec2::ONE);
        texels.bilinear(place * (reduced.as_vec2() / extent)) * coverage.element_product()
    })
}

fn draw_vector(tree: &usvg::Tree, size: UVec2, corner: Vec2, extent: Vec2) -> Grid<Vec4> {
    let mut pixmap = tiny_skia::Pixmap::new(size.x, size.y).expect("no side is 0, or longer than a frame's");
    let scale = extent / Vec2::new(tree.size().width(), tree.size().height());
    let transform = tiny_skia::Transform::from_row(scale.x, 0.0, 0.0, scale.y, corner.x, corner.y);
    resvg::render(tree, transform, &mut pixmap.as_mut());
    let texels = pixmap.data().as_chunks::<4>().0.iter();
    Grid {
        size,
        pixels: texels.map(|texel| Vec4::from(texel.map(f32::from)) / 255.0).collect(),
    }
}
