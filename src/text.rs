//! Sets text in a font, with its kerning, ligatures and accents, as outlines.

use std::sync::{Arc, LazyLock};

use glam::Vec2;
use skrifa::{
    MetadataProvider,
    instance::{LocationRef, Size},
    outline::OutlinePen,
};
use zeno::Command;

use crate::base::digest::Digest;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub enum Align {
    Left,
    Center,
    Right,
}

/// The digest stands for the rest.
#[derive(serde::Serialize)]
pub struct Font {
    digest: Digest,
    #[serde(skip)]
    bytes: Arc<Vec<u8>>,
    #[serde(skip)]
    shaper: harfrust::Font,
}

/// Lengths are in the units of the outlines.
#[derive(Clone, Copy)]
pub struct Setting {
    pub size: f32,
    pub tracking: f32,
    pub width: f32,
    pub align: Align,
    /// The point of each line that `align` names, and the middle of the block's capitals. Y runs down.
    pub anchor: Vec2,
}

/// Glyphs at their offsets from the line's start, and its length, in ems.
struct Line {
    glyphs: Vec<(u32, Vec2)>,
    length: f32,
}

impl Font {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        let bytes = Arc::new(bytes);
        let has_outlines = |font: skrifa::FontRef<'_>| {
            font.outline_glyphs().format().is_some()
                && font.metrics(Size::unscaled(), LocationRef::default()).units_per_em > 0
        };
        let usable = skrifa::FontRef::from_index(&bytes, 0).is_ok_and(has_outlines);
        let shaper = harfrust::Font::new(bytes.clone() as Arc<dyn AsRef<[u8]> + Send + Sync>, 0).filter(|_| usable);
        Ok(Self {
            digest: blake3::hash(&bytes),
            bytes,
            shaper: shaper.ok_or("it is not a whole TrueType or OpenType font")?,
        })
    }

    pub fn built_in() -> Arc<Self> {
        static FONT: LazyLock<Arc<Font>> = LazyLock::new(|| {
            Arc::new(Font::new(epaint_default_fonts::UBUNTU_LIGHT.into()).expect("the built-in font is valid"))
        });
        FONT.clone()
    }

    fn tables(&self) -> skrifa::FontRef<'_> {
        skrifa::FontRef::from_index(&self.bytes, 0).expect("it was read when the font was made")
    }

    /// Shaping decides, because it can build a letter from parts or drop a joiner.
    pub fn first_missing(&self, text: &str) -> Option<char> {
        paragraphs(text).find_map(|paragraph| {
            let shaped = self.shape(&paragraph, false);
            let missing = shaped.glyph_infos().iter().find(|glyph| glyph.glyph_id == 0)?;
            paragraph.get(missing.cluster as usize..)?.chars().next()
        })
    }

    fn shape(&self, text: &str, spaced: bool) -> harfrust::Buffer {
        let mut buffer = harfrust::Buffer::new();
        buffer.push_str(text);
        buffer.guess_segment_properties();
        // A ligature would stand out as two letters with no space between.
        let no_ligatures = [harfrust::Feature::new(harfrust::Tag::new(b"liga"), 0, ..)];
        let options = harfrust::ShapeOptions::default().features(if spaced { &no_ligatures } else { &[] });
        if harfrust::shape(&harfrust::ShaperFont::new(&self.shaper), &mut buffer, options).is_err() {
            buffer.clear();
        }
        buffer
    }

    fn line(&self, text: &str, tracking: f32) -> Line {
        let em = f32::from(
            self.tables()
                .metrics(Size::unscaled(), LocationRef::default())
                .units_per_em,
        );
        let shaped = self.shape(text, tracking != 0.0);
        let mut line = Line {
            glyphs: Vec::new(),
            length: 0.0,
        };
        for (glyph, place) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
            // An accent has no advance, and stays on its letter.
            line.length += if place.x_advance != 0 && !line.glyphs.is_empty() {
                tracking
            } else {
                0.0
            };
            line.glyphs.push((
                glyph.glyph_id,
                Vec2::new(line.length + place.x_offset as f32 / em, -place.y_offset as f32 / em),
            ));
            line.length += place.x_advance as f32 / em;
        }
        line
    }

    fn lines(&self, text: &str, tracking: f32, width: f32) -> Vec<Line> {
        let mut lines = Vec::new();
        for paragraph in paragraphs(text) {
            let (mut start, mut fitted) = (0, 0);
            for end in paragraph.match_indices(' ').map(|(at, _)| at).chain([paragraph.len()]) {
                if fitted > start && self.line(&paragraph[start..end], tracking).length > width {
                    lines.push(self.line(&paragraph[start..fitted], tracking));
                    start = fitted + 1;
                }
                fitted = end;
            }
            lines.push(self.line(&paragraph[start..], tracking));
        }
        lines
    }

    pub fn outline(&self, text: &str, setting: Setting) -> Vec<Command> {
        let tables = self.tables();
        let metrics = tables.metrics(Size::unscaled(), LocationRef::default());
        let scale = setting.size / f32::from(metrics.units_per_em);
        let leading = ((metrics.ascent - metrics.descent + metrics.leading) * scale).max(setting.size * 1.2);
        let capitals = metrics
            .cap_height
            .filter(|height| *height > 0.0)
            .map_or(0.7 * setting.size, |height| height * scale);
        let lines = self.lines(text, setting.tracking / setting.size, setting.width / setting.size);
        let first_baseline = setting.anchor.y + (capitals - leading * (lines.len() as f32 - 1.0)) / 2.0;
        let mut pen = Pen {
            commands: Vec::new(),
            origin: Vec2::ZERO,
            scale,
        };
        for (row, line) in lines.iter().enumerate() {
            let before = match setting.align {
                Align::Left => 0.0,
                Align::Center => 0.5,
                Align::Right => 1.0,
            };
            let start = Vec2::new(
                setting.anchor.x - before * line.length * setting.size,
                first_baseline + row as f32 * leading,
            );
            for &(glyph, offset) in &line.glyphs {
                pen.origin = start + offset * setting.size;
                // A glyph with no outline, such as a space, draws nothing.
                tables
                    .outline_glyphs()
                    .get(glyph.into())
                    .map(|outline| outline.draw(Size::unscaled(), &mut pen));
            }
        }
        pen.commands
    }
}

fn paragraphs(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| line.replace('\t', " "))
}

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
