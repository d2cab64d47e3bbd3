//! A coaster's materials, and the meshes that use them.

use std::sync::Arc;

use glam::DAffine3;

use crate::{
    geometry::mesh::{Mesh, Triangles},
    import::model::NamedMaterial,
    snapshot::material::Material,
};

// Indices into `materials()`.
pub const RAILS: usize = 0;
pub const SPINE: usize = 1;
pub const SUPPORTS: usize = 2;
pub const TRAIN: usize = 3;
pub const SEATS: usize = 4;

pub fn materials() -> [NamedMaterial; 5] {
    let mut paint = Material::plain([0.8, 0.5, 0.02], 0.4, 0.0);
    paint.layers.coat = 1.0;
    let all = [
        ("rails", Material::plain([0.7, 0.7, 0.72], 0.3, 1.0)),
        ("spine", Material::plain([0.5, 0.03, 0.02], 0.4, 0.0)),
        ("supports", Material::plain([0.7, 0.7, 0.68], 0.55, 0.0)),
        ("train", paint),
        ("seats", Material::plain([0.025, 0.025, 0.03], 0.55, 0.0)),
    ];
    all.map(|(name, material)| NamedMaterial::new(name, material))
}

pub struct Part {
    pub mesh: Arc<Mesh>,
    pub material: usize,
    /// The parent is the track, or a car.
    pub parent_from_mesh: DAffine3,
}

impl Part {
    /// `None` if there are no triangles.
    pub fn new(triangles: Triangles, material: usize, parent_from_mesh: DAffine3) -> Option<Self> {
        (!triangles.indices.is_empty()).then(|| Self {
            mesh: Mesh::new(triangles).into(),
            material,
            parent_from_mesh,
        })
    }
}
