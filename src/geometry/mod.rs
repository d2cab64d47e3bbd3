//! Triangle meshes: their form, the built-in shapes, tangents, bounds and levels of detail.

pub mod bounds;
pub mod deform;
pub mod detail;
pub mod fracture;
pub mod kit;
pub mod letters;
pub mod loft;
pub mod mesh;
pub mod polygon;
pub mod primitives;
pub mod spline;
pub mod tangents;
pub mod wires;
