//! Turns what a table names into data: files into assets, and names into the entities that they stand for.

pub mod assets;
mod elevation;
pub mod follow;
pub mod font;
pub mod land;
pub mod material_override;
pub mod names;
pub mod rig;
