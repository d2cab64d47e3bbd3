//! Chooses the reader of a raster by its file's content.

use std::path::Path;

use super::{FORMATS, Raster, pds3::DetachedLabel, pds4, picture};
use crate::import::{AssetReader, Result, foreign, words};

/// Ends the error for a file of no known format.
pub const NO_LABEL: &str = "has no .lbl file beside it";

pub struct RasterFormat {
    /// As messages list it.
    pub names: &'static [&'static str],
    /// Whether its files carry their own units and map. If not, a PDS3 label beside the file describes it.
    pub is_self_describing: bool,
    /// Goes by the signature in `bytes`. The path is for a format that has none.
    pub recognises: fn(path: &Path, bytes: &[u8]) -> bool,
    /// `bytes` is the whole file at `path`. Any other file must be read through `reader`.
    pub open: fn(path: &Path, bytes: Vec<u8>, reader: &AssetReader) -> Result<Raster>,
}

pub fn open(path: &Path, reader: &AssetReader) -> Result<Raster> {
    let bytes = reader.read(path)?;
    let format = FORMATS.iter().find(|format| (format.recognises)(path, &bytes));
    let is_self_describing = format.is_some_and(|format| format.is_self_describing);
    // A picture that shares a label's name is a preview of the data, and not the data.
    if !is_self_describing
        && let Some(label) = DetachedLabel::beside(path, reader)
        && !picture::recognises(path, &bytes)
    {
        return label?.open(bytes, reader);
    }
    let Some(format) = format else {
        if let Some(raster) = pds4::open_by_label_beside(path, bytes, reader) {
            return raster;
        }
        let known = words::alternatives(FORMATS.iter().flat_map(|format| format.names).copied());
        let unknown = format!("it is not {known}, and {NO_LABEL}");
        return Err(foreign::advice(path).unwrap_or(unknown));
    };
    (format.open)(path, bytes, reader)
}
