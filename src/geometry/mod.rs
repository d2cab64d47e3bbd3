//! Triangle meshes: their form, the built-in shapes, tangents, bounds and levels of detail.

pub mod bounds;
pub mod box_mapping;
pub mod deform;
pub mod fracture;
pub mod lod;
pub mod loft;
pub mod mesh;
pub mod octahedral;
pub mod parts;
pub mod polygon;
pub mod primitives;
pub mod spline;
pub mod tangents;
pub mod text_mesh;
mod triangles;
pub mod wires;
