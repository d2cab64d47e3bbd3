//! Turns what a table names into data: files into assets, and names into the entities that they stand for.

pub mod assets;
mod elevation;
mod features;
pub mod field_colors;
pub mod follow;
pub mod font;
pub mod grid_land;
pub mod imagery;
pub mod land;
pub mod material_override;
pub mod model_options;
pub mod names;
mod overlay;
pub mod path;
pub mod planet;
mod rasters;
pub mod rig;
pub mod sequence;
