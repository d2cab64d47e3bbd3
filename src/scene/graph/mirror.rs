//! A planar mirror's table.

use std::sync::Arc;

use crate::{
    geometry::{mesh::Mesh, primitives::Shape},
    load::assets::Assets,
    timeline::tables::MirrorTable,
};

pub struct Mirror {
    pub table: MirrorTable,
    /// Its name in ID mattes.
    pub label: Arc<str>,
    /// The opaque plane behind the reflection.
    pub backing: Arc<Mesh>,
}

impl Mirror {
    pub fn new(name: &str, table: MirrorTable, assets: &mut Assets) -> Self {
        Self {
            table,
            label: name.into(),
            backing: assets.shape(Shape::Plane, None),
        }
    }

    pub fn moves(&self) -> bool {
        let table = &self.table;
        table.position.varies() || table.rotation.varies() || table.size.varies() || table.visible.varies()
    }
}
