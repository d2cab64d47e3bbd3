//! Triangle meshes: their form, the built-in shapes, tangents, bounds and levels of detail.

pub mod bounds;
pub mod box_mapping;
pub mod cells;
pub mod deform;
pub mod fracture;
pub mod lod;
pub mod loft;
pub mod mesh;
pub mod normals;
pub mod octahedral;
pub mod parts;
pub mod point_cloud;
pub mod polygon;
pub mod polygon_mesh;
pub mod primitives;
pub mod spline;
pub mod subdivision;
pub mod tangents;
pub mod text_mesh;
mod triangles;
pub mod tubes;
pub mod wires;
