//! The label's `^IMAGE` pointer, which says where the samples start.

use crate::import::{Result, raster::label::Block};

pub struct Pointer<'a> {
    /// `None` for the label's own file.
    pub file: Option<&'a str>,
    /// In bytes, from 0.
    pub start: u64,
}

impl<'a> Pointer<'a> {
    /// It is written `n`, `n <BYTES>`, `"file"`, `("file", n)` or `("file", n <BYTES>)`. `path_to_image` has the
    /// blocks from the label down to the IMAGE, and the innermost that has a key decides.
    pub fn read(path_to_image: &[&'a Block]) -> Result<Self> {
        let Some(pointer) = path_to_image.iter().rev().find_map(|block| block.get("^IMAGE")) else {
            // The one object of a FILE needs no pointer.
            let file = path_to_image[1..].iter().rev().find_map(|block| block.get("FILE_NAME"));
            let file = file.ok_or("the label has no ^IMAGE pointer")?;
            return Ok(Self {
                file: Some(file.text()),
                start: 0,
            });
        };
        let parts = pointer.scalars();
        let file = parts.iter().find(|part| part.number().is_none());
        let start = match parts.iter().find_map(|part| Some((part.number()?, part.unit()))) {
            Some((position, unit)) => byte_offset(position, unit, path_to_image)?,
            None => 0,
        };
        Ok(Self {
            file: file.map(|file| file.text()),
            start,
        })
    }
}

/// `position` counts records, or bytes if that is its unit, from 1.
fn byte_offset(position: f64, unit: Option<&str>, path_to_image: &[&Block]) -> Result<u64> {
    if position < 1.0 || position.fract() != 0.0 {
        return Err(format!("^IMAGE counts from 1, and cannot be {position}"));
    }
    let skipped = position as u64 - 1;
    if skipped == 0 || matches!(unit, Some("BYTES" | "BYTE")) {
        return Ok(skipped);
    }
    let owner = path_to_image.iter().rfind(|block| block.get("RECORD_BYTES").is_some());
    let record_bytes = owner.unwrap_or(&path_to_image[0]).required_count("RECORD_BYTES")?;
    Ok(skipped.saturating_mul(record_bytes.into()))
}
