//! Land: its one height function, the picture that is draped on it, and the tiles that it is drawn in.
//!
//! A `place` here is in samples of the height data, with (0, 0) the north-west one and y running south. A `footprint`
//! is the distance between neighbouring look-ups, and features smaller than it are left out so that they do not alias.
//! Heights are metres before exaggeration.

mod detail;
pub mod drape;
mod erosion;
pub mod fractal;
pub mod heights;
pub mod land;
mod noise;
mod rtin;
mod shape;
mod surround;
mod survey;
#[cfg(test)]
mod tests;
pub mod texels;
pub mod tile;
