//! One glyph, as an outline or as a picture.

use glam::Vec2;
use image::RgbaImage;
use skrifa::{
    FontRef, GlyphId, MetadataProvider,
    bitmap::{BitmapData, Origin},
    instance::{LocationRef, Size},
    outline::OutlinePen,
};
use zeno::Command;

/// A colour emoji. Lengths are in the units of the outlines.
pub struct Bitmap {
    /// In sRGB, with straight alpha.
    pub picture: RgbaImage,
    pub top_left: Vec2,
    pub size: Vec2,
}

pub struct Glyph<'a> {
    pub tables: &'a FontRef<'a>,
    pub id: GlyphId,
    /// On the baseline. Y runs down.
    pub origin: Vec2,
    /// The length of an em.
    pub size: f32,
}

impl Glyph<'_> {
    /// From the font's units.
    fn scale(&self) -> f32 {
        self.size
            / f32::from(
                self.tables
                    .metrics(Size::unscaled(), LocationRef::default())
                    .units_per_em,
            )
    }

    pub fn outline(&self) -> Vec<Command> {
        let mut pen = Pen {
            commands: Vec::new(),
            origin: self.origin,
            scale: self.scale(),
        };
        if let Some(outline) = self.tables.outline_glyphs().get(self.id) {
            // A damaged glyph does not stop the rest of the text.
            let _ = outline.draw(Size::unscaled(), &mut pen);
        }
        pen.commands
    }

    /// The largest that the font has.
    pub fn bitmap(&self) -> Option<Bitmap> {
        let bitmap = self.tables.bitmap_strikes().glyph_for_size(Size::unscaled(), self.id)?;
        let BitmapData::Png(file) = bitmap.data else {
            return None;
        };
        let picture = image::load_from_memory_with_format(file, image::ImageFormat::Png)
            .ok()?
            .into_rgba8();
        let pixel = self.size / Vec2::new(bitmap.ppem_x, bitmap.ppem_y);
        let size = Vec2::new(picture.width() as f32, picture.height() as f32) * pixel;
        let mut top_left = self.origin
            + Vec2::new(bitmap.bearing_x, -bitmap.bearing_y) * self.scale()
            + Vec2::new(bitmap.inner_bearing_x, -bitmap.inner_bearing_y) * pixel;
        if matches!(bitmap.placement_origin, Origin::BottomLeft) {
            top_left.y -= size.y;
        }
        size.is_finite().then_some(Bitmap {
            picture,
            top_left,
            size,
        })
    }

    /// Whether it exists only as layers of colour (COLR), which are not drawn.
    pub fn is_only_layers(&self) -> bool {
        self.tables.color_glyphs().get(self.id).is_some() && self.outline().is_empty() && self.bitmap().is_none()
    }
}

/// Collects outlines, turning the font's units, with Y up, into the setting's, with Y down.
struct Pen {
    commands: Vec<Command>,
    origin: Vec2,
    scale: f32,
}

impl Pen {
    fn point(&self, x: f32, y: f32) -> zeno::Point {
        (self.origin + Vec2::new(x, -y) * self.scale).to_array().into()
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.commands.push(Command::MoveTo(self.point(x, y)));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.commands.push(Command::LineTo(self.point(x, y)));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.commands
            .push(Command::QuadTo(self.point(cx, cy), self.point(x, y)));
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.commands.push(Command::CurveTo(
            self.point(cx0, cy0),
            self.point(cx1, cy1),
            self.point(x, y),
        ));
    }

    fn close(&mut self) {
        self.commands.push(Command::Close);
    }
}
