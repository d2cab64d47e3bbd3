//! VTK's legacy and XML files. They are read here because vtkio fails on most of those that VTK itself writes.

mod arrays;
mod cells;
pub mod collection;
mod legacy;
mod structured;
mod xml;

use std::path::Path;

use glam::DVec3;

use super::{Dataset, values::Values};
use crate::import::{AssetReader, Result};

pub fn read(path: &Path, reader: &AssetReader) -> Result<Dataset> {
    let bytes = reader.read(path)?;
    if super::scanner::Scanner::new(&bytes)
        .word()
        .is_some_and(|word| word.starts_with(b"<"))
    {
        xml::read(&bytes, path, reader)
    } else {
        legacy::read(&bytes, reader)
    }
}

/// From three numbers for each.
fn dataset_of(points: &Values) -> Dataset {
    let point = |index: usize| DVec3::from([0, 1, 2].map(|axis| points.get(3 * index + axis)));
    Dataset::of_points((0..points.len() / 3).map(point))
}
