//! Sets text in a list of fonts, in any script and direction, as outlines and emoji.

mod font;
mod glyph;
mod layout;
#[cfg(test)]
mod tests;

pub use font::{Face, Font};
pub use glyph::Bitmap;
pub use layout::{Align, Line, Setting};
