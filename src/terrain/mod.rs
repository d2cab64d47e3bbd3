//! Land: its one height function, the picture that lies on it, and the tiles that it is drawn in.
//!
//! Places here are in samples, with (0, 0) the north-west one. Heights are metres before exaggeration.

mod detail;
pub mod drape;
pub mod fractal;
pub mod heights;
pub mod land;
mod noise;
mod surround;
#[cfg(test)]
mod tests;
pub mod texels;
pub mod tile;
