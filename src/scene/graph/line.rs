//! A line's table, with the names in it resolved.

use std::sync::{Arc, Mutex};

use crate::{
    base::{diagnostic::Diagnostics, digest::Digest},
    geometry::mesh::Mesh,
    load::{
        names::Names,
        path::{self, Path},
    },
    timeline::tables::LineTable,
};

pub struct Line {
    pub table: LineTable,
    /// Its name in ID mattes.
    pub label: Arc<str>,
    pub path: Arc<Path>,
    /// The mesh that was last made, which a frame's samples share.
    pub cache: Mutex<Option<CachedRibbon>>,
}

pub struct CachedRibbon {
    /// Of all that it was made from.
    pub inputs: Digest,
    pub mesh: Option<Arc<Mesh>>,
}

impl Line {
    pub fn new(name: &str, table: LineTable, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        Some(Self {
            path: path::resolve(&table.path, names, problems)?,
            table,
            label: name.into(),
            cache: Mutex::default(),
        })
    }
}
