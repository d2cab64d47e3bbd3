//! Triangle meshes: their form, the built-in shapes, tangents, bounds and levels of detail.

pub mod bounds;
pub mod detail;
pub mod fracture;
pub mod mesh;
pub mod polygon;
pub mod primitives;
pub mod tangents;
