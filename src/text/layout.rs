//! Places glyphs. Parley orders, shapes and wraps each paragraph, and the lines are then aligned and stacked here.

use std::ops::Range;

use glam::Vec2;
use parley::{
    BreakReason, FontContext, FontData, FontFamily, Layout, LayoutContext, PositionedLayoutItem, StyleProperty,
};
use skrifa::FontRef;
use zeno::Command;

use super::{
    font::Font,
    glyph::{Bitmap, Glyph},
};

/// In ems. The second is for a font that does not state its own.
const MIN_LINE_HEIGHT: f32 = 1.2;
const DEFAULT_CAP_HEIGHT: f32 = 0.7;

/// The size that paragraphs are laid out at, whatever size they are drawn at.
const EM: f32 = 1024.0;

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
    pub fn fraction(self) -> f32 {
        match self {
            Self::Left => 0.0,
            Self::Center => 0.5,
            Self::Right => 1.0,
        }
    }
}

/// How to lay text out. Lengths are in the units of the outlines.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Of an em.
    pub size: f32,
    /// Extra space between letters.
    pub tracking: f32,
    /// Longer lines wrap, where Unicode allows.
    pub width: f32,
    pub align: Align,
    /// The point of each line that `align` names, and the middle of the block's capitals. Y runs down.
    pub anchor: Vec2,
}

#[derive(Default)]
pub struct Line {
    pub outline: Vec<Command>,
    pub bitmaps: Vec<Bitmap>,
}

impl Font {
    /// The first character that no face can draw. Shaping decides, because it can build a letter from parts or drop a
    /// joiner.
    pub fn first_missing(&self, text: &str) -> Option<char> {
        let mut shaper = Shaper::new(self);
        paragraphs(text).find_map(|paragraph| {
            let layout = shaper.lay_out(&paragraph, 0.0, f32::INFINITY);
            let mut runs = layout.lines().flat_map(|line| line.runs());
            let missing = runs.find_map(|run| {
                let tables = tables_of(run.font());
                let is_missing = |id: u32| {
                    let glyph = Glyph {
                        tables: &tables,
                        id: id.into(),
                        origin: Vec2::ZERO,
                        size: EM,
                    };
                    id == NOTDEF || glyph.is_only_layers()
                };
                run.clusters()
                    .find(|cluster| cluster.glyphs().any(|glyph| is_missing(glyph.id)))
            })?;
            paragraph.get(missing.text_range())?.chars().next()
        })
    }

    fn lay_out(&self, text: &str, setting: Setting) -> Vec<Layout<()>> {
        let scale = setting.size / EM;
        let mut shaper = Shaper::new(self);
        // Parley tracks after the last letter too.
        let width = (setting.width + setting.tracking) / scale;
        paragraphs(text)
            .map(|text| shaper.lay_out(&text, setting.tracking / scale, width))
            .collect()
    }

    fn line_height(&self, size: f32) -> f32 {
        let metrics = self.metrics(size);
        (metrics.ascent - metrics.descent + metrics.leading).max(size * MIN_LINE_HEIGHT)
    }

    /// The longest line's length, and the height of all the lines.
    pub fn extent(&self, text: &str, setting: Setting) -> Vec2 {
        let layouts = self.lay_out(text, setting);
        let longest = layouts.iter().map(Layout::width).fold(0.0, f32::max);
        let line_count: usize = layouts.iter().map(Layout::len).sum();
        Vec2::new(
            longest * setting.size / EM - setting.tracking,
            line_count as f32 * self.line_height(setting.size),
        )
    }

    pub fn set(&self, text: &str, setting: Setting) -> Vec<Line> {
        let scale = setting.size / EM;
        let layouts = self.lay_out(text, setting);
        let metrics = self.metrics(setting.size);
        let line_height = self.line_height(setting.size);
        let cap_height = metrics
            .cap_height
            .filter(|&height| height > 0.0)
            .unwrap_or(DEFAULT_CAP_HEIGHT * setting.size);
        let line_count: usize = layouts.iter().map(Layout::len).sum();
        let mut baseline = setting.anchor.y + (cap_height - line_height * (line_count as f32 - 1.0)) / 2.0;

        let mut lines = Vec::new();
        for layout in &layouts {
            for line in layout.lines() {
                // The space at which a line wraps is not a part of it. Right to left, it lies on the left.
                let is_wrapped = line.break_reason() == BreakReason::Regular;
                let hanging = if is_wrapped {
                    line.metrics().hanging_advance * scale
                } else {
                    0.0
                };
                let length = line.metrics().advance * scale - hanging - setting.tracking;
                let left =
                    setting.anchor.x - setting.align.fraction() * length - if layout.is_rtl() { hanging } else { 0.0 };
                lines.push(draw_line(&line, Vec2::new(left, baseline), setting.size));
                baseline += line_height;
            }
        }
        lines
    }
}

fn draw_line(line: &parley::Line<'_, ()>, start: Vec2, size: f32) -> Line {
    let scale = size / EM;
    let mut drawn = Line::default();
    let mut advance = 0.0;
    for item in line.items() {
        let PositionedLayoutItem::GlyphRun(run) = item else {
            continue;
        };
        let tables = tables_of(run.run().font());
        for placed in run.glyphs() {
            let glyph = Glyph {
                tables: &tables,
                id: placed.id.into(),
                origin: start + Vec2::new(advance + placed.x, placed.y) * scale,
                size,
            };
            match glyph.bitmap() {
                Some(bitmap) => drawn.bitmaps.push(bitmap),
                None => drawn.outline.extend(glyph.outline()),
            }
            advance += placed.advance;
        }
    }
    drawn
}

fn tables_of(font: &FontData) -> FontRef<'_> {
    FontRef::from_index(font.data.data(), font.index).expect("parley has read it")
}

/// An empty one is a space, so that it still has a line.
fn paragraphs(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| {
        if line.is_empty() {
            " ".into()
        } else {
            line.replace('\t', " ")
        }
    })
}

/// An emoji font has wide spaces and digits of its own. They are for keycaps, whose marks follow them.
fn plain_ascii_runs(paragraph: &str) -> Vec<Range<usize>> {
    const KEYCAP_MARKS: [char; 2] = ['\u{fe0f}', '\u{20e3}'];
    let mut runs = Vec::new();
    let mut start = 0;
    for run in paragraph.as_bytes().chunk_by(|a, b| a.is_ascii() == b.is_ascii()) {
        let end = start + run.len();
        if run.is_ascii() {
            let has_keycap = paragraph[end..].starts_with(KEYCAP_MARKS);
            runs.push(start..end - usize::from(has_keycap));
        }
        start = end;
    }
    runs
}

struct Shaper<'a> {
    font: &'a Font,
    fonts: FontContext,
    scratch: LayoutContext<()>,
}

impl<'a> Shaper<'a> {
    fn new(font: &'a Font) -> Self {
        Self {
            font,
            fonts: font.context(),
            scratch: LayoutContext::new(),
        }
    }

    /// Lengths are at the size `EM`.
    fn lay_out(&mut self, paragraph: &str, tracking: f32, width: f32) -> Layout<()> {
        let mut builder = self.scratch.ranged_builder(&mut self.fonts, paragraph, 1.0, false);
        let faces =
            |with_bitmaps| StyleProperty::FontFamily(FontFamily::List(self.font.family_names(with_bitmaps).into()));
        builder.push_default(faces(true));
        for range in plain_ascii_runs(paragraph) {
            builder.push(faces(false), range);
        }
        builder.push_default(StyleProperty::FontSize(EM));
        builder.push_default(StyleProperty::LetterSpacing(tracking));
        let mut layout = builder.build(paragraph);
        layout.break_all_lines(width.is_finite().then_some(width));
        layout
    }
}
