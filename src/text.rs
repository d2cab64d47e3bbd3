//! Sets text in a font, with its kerning, ligatures and accents, as outlines.

use std::sync::{Arc, LazyLock};

use glam::Vec2;
use skrifa::{
    FontRef, MetadataProvider,
    instance::{LocationRef, Size},
    metrics::Metrics,
    outline::OutlinePen,
};
use zeno::Command;

use crate::base::digest::Digest;

/// In ems. The second is for a font that does not state its own.
const MIN_LINE_HEIGHT: f32 = 1.2;
const DEFAULT_CAP_HEIGHT: f32 = 0.7;

/// The glyph that a font draws for a character that it lacks.
const NOTDEF: u32 = 0;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub enum Align {
    Left,
    Center,
    Right,
}

impl Align {
    /// The share of a line that lies left of the anchor.
    fn fraction(self) -> f32 {
        match self {
            Self::Left => 0.0,
            Self::Center => 0.5,
            Self::Right => 1.0,
        }
    }
}

/// Every field is computed from a `FontInputs` alone, so the digest identifies the whole font.
#[derive(serde::Serialize)]
pub struct Font {
    digest: Digest,
    #[serde(skip)]
    bytes: Arc<Vec<u8>>,
    #[serde(skip)]
    shaper: harfrust::Font,
}

struct FontInputs {
    bytes: Vec<u8>,
}

impl FontInputs {
    /// The pattern has no `..`, so a new field does not compile until it is digested.
    #[deny(unused_variables)]
    fn digest(&self) -> Digest {
        let Self { bytes } = self;
        blake3::hash(bytes)
    }
}

/// How to lay text out. Lengths are in the units of the outlines.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Of an em.
    pub size: f32,
    /// Extra space between letters.
    pub tracking: f32,
    /// Longer lines wrap, at spaces.
    pub width: f32,
    pub align: Align,
    /// The point of each line that `align` names, and the middle of the block's capitals. Y runs down.
    pub anchor: Vec2,
}

/// Lengths are in ems.
#[derive(Default)]
struct Line {
    glyphs: Vec<Glyph>,
    length: f32,
}

struct Glyph {
    id: u32,
    /// From the start of its line.
    offset: Vec2,
}

impl Font {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        Self::build(FontInputs { bytes }).ok_or_else(|| "it is not a whole TrueType or OpenType font".into())
    }

    fn build(inputs: FontInputs) -> Option<Self> {
        let digest = inputs.digest();
        let bytes = Arc::new(inputs.bytes);
        let tables = FontRef::from_index(&bytes, 0).ok()?;
        let has_outlines = tables.outline_glyphs().format().is_some();
        if !has_outlines || unscaled_metrics(&tables).units_per_em == 0 {
            return None;
        }
        let shaper = harfrust::Font::new(bytes.clone() as Arc<dyn AsRef<[u8]> + Send + Sync>, 0)?;
        Some(Self { digest, bytes, shaper })
    }

    pub fn built_in() -> Arc<Self> {
        static FONT: LazyLock<Arc<Font>> = LazyLock::new(|| {
            Arc::new(Font::new(epaint_default_fonts::UBUNTU_LIGHT.into()).expect("the built-in font is valid"))
        });
        FONT.clone()
    }

    fn tables(&self) -> FontRef<'_> {
        FontRef::from_index(&self.bytes, 0).expect("it was read when the font was made")
    }

    /// The first character that the font cannot draw. Shaping decides, because it can build a letter from parts or drop
    /// a joiner.
    pub fn first_missing(&self, text: &str) -> Option<char> {
        paragraphs(text).find_map(|paragraph| {
            let shaped = self.shape(&paragraph, false);
            let missing = shaped.glyph_infos().iter().find(|glyph| glyph.glyph_id == NOTDEF)?;
            paragraph.get(missing.cluster as usize..)?.chars().next()
        })
    }

    fn shape(&self, text: &str, is_tracked: bool) -> harfrust::Buffer {
        let mut buffer = harfrust::Buffer::new();
        buffer.push_str(text);
        buffer.guess_segment_properties();
        // In tracked text, a ligature would stand out as two letters with no space between.
        let no_ligatures = [harfrust::Feature::new(harfrust::Tag::new(b"liga"), 0, ..)];
        let options = harfrust::ShapeOptions::default().features(if is_tracked { &no_ligatures } else { &[] });
        if harfrust::shape(&harfrust::ShaperFont::new(&self.shaper), &mut buffer, options).is_err() {
            buffer.clear();
        }
        buffer
    }

    /// `tracking` is in ems.
    fn layout_line(&self, text: &str, tracking: f32) -> Line {
        let em = f32::from(unscaled_metrics(&self.tables()).units_per_em);
        let shaped = self.shape(text, tracking != 0.0);
        let mut line = Line::default();
        for (info, position) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
            // An accent has no advance, and stays on its letter.
            if position.x_advance != 0 && !line.glyphs.is_empty() {
                line.length += tracking;
            }
            let x = line.length + position.x_offset as f32 / em;
            let y = -position.y_offset as f32 / em;
            line.glyphs.push(Glyph {
                id: info.glyph_id,
                offset: Vec2::new(x, y),
            });
            line.length += position.x_advance as f32 / em;
        }
        line
    }

    /// Greedy word wrap. `tracking` and `width` are in ems.
    fn layout_lines(&self, text: &str, tracking: f32, width: f32) -> Vec<Line> {
        let mut lines = Vec::new();
        for paragraph in paragraphs(text) {
            let spaces = paragraph.match_indices(' ').map(|(index, _)| index);
            let mut line_start = 0;
            let mut line_end = 0;
            for word_end in spaces.chain([paragraph.len()]) {
                let has_words = line_end > line_start;
                if has_words && self.layout_line(&paragraph[line_start..word_end], tracking).length > width {
                    lines.push(self.layout_line(&paragraph[line_start..line_end], tracking));
                    line_start = line_end + 1;
                }
                line_end = word_end;
            }
            lines.push(self.layout_line(&paragraph[line_start..], tracking));
        }
        lines
    }

    pub fn outline(&self, text: &str, setting: Setting) -> Vec<Command> {
        let tables = self.tables();
        let metrics = unscaled_metrics(&tables);
        let scale = setting.size / f32::from(metrics.units_per_em);
        let own_line_height = (metrics.ascent - metrics.descent + metrics.leading) * scale;
        let line_height = own_line_height.max(setting.size * MIN_LINE_HEIGHT);
        let cap_height = match metrics.cap_height {
            Some(height) if height > 0.0 => height * scale,
            _ => DEFAULT_CAP_HEIGHT * setting.size,
        };
        let lines = self.layout_lines(text, setting.tracking / setting.size, setting.width / setting.size);
        let first_baseline = setting.anchor.y + (cap_height - line_height * (lines.len() as f32 - 1.0)) / 2.0;

        let outlines = tables.outline_glyphs();
        let mut pen = Pen {
            commands: Vec::new(),
            origin: Vec2::ZERO,
            scale,
        };
        for (row, line) in lines.iter().enumerate() {
            let left = setting.anchor.x - setting.align.fraction() * line.length * setting.size;
            let baseline = first_baseline + row as f32 * line_height;
            for glyph in &line.glyphs {
                pen.origin = Vec2::new(left, baseline) + glyph.offset * setting.size;
                if let Some(outline) = outlines.get(glyph.id.into()) {
                    // A damaged glyph does not stop the rest of the text.
                    let _ = outline.draw(Size::unscaled(), &mut pen);
                }
            }
        }
        pen.commands
    }
}

fn unscaled_metrics(tables: &FontRef<'_>) -> Metrics {
    tables.metrics(Size::unscaled(), LocationRef::default())
}

fn paragraphs(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| line.replace('\t', " "))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_follows_the_bytes() {
        let bytes = epaint_default_fonts::UBUNTU_LIGHT;
        let digest = |bytes: Vec<u8>| Font::new(bytes).unwrap().digest;
        assert_eq!(digest(bytes.into()), Font::built_in().digest);
        assert_ne!(digest([bytes, &[0]].concat()), Font::built_in().digest);
    }
}
