//! Land: its one height function, what colours it, and the tiles that it is drawn in.
//!
//! A land is either one grid of heights that lies flat, or a mosaic of rasters on a plane or a planet. On a grid, a
//! `place` is in samples, with (0, 0) the north-west one and y running south. A `footprint` is the distance between
//! neighbouring look-ups, and features smaller than it are left out so that they do not alias.

pub mod chart;
pub mod color_map;
mod continents;
mod continuation;
pub mod cover;
mod craters;
mod detail;
pub mod drape;
mod erosion;
pub mod fractal;
pub mod grid_land;
mod grid_texels;
pub mod height_pyramid;
pub mod heights;
pub mod land;
pub mod mosaic;
pub mod mosaic_land;
mod mosaic_texels;
pub mod noise;
pub mod outline;
pub mod overlay;
pub mod polygon;
mod rtin;
mod shape;
mod solid_detail;
mod spectrum;
mod surround;
mod survey;
#[cfg(test)]
mod tests;
pub mod texels;
pub mod tile;
