//! Triangle meshes: their form, the built-in shapes, tangents, bounds and levels of detail.

pub mod bounds;
pub mod detail;
pub mod mesh;
pub mod primitives;
pub mod tangents;
