//! A raster whose file has been hashed and let go, and whose samples are decoded only if they come into view.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::UVec2;

use super::{
    AssetReader, Result,
    raster::{Raster, georeference::Georeference},
};
use crate::{
    base::digest::Digest,
    geo::map_grid::MapGrid,
    terrain::mosaic::lazy::{Fault, Lazy},
};

/// What is known of it without decoding.
#[derive(Clone)]
pub struct Header {
    pub path: PathBuf,
    /// Of its files.
    pub contents: Digest,
    pub size: UVec2,
    pub bands: usize,
    pub georeference: Georeference,
    pub grid: Option<MapGrid>,
    /// Why its projection cannot be used, if it cannot.
    pub projection_fault: Option<String>,
}

pub struct LazyRaster<T> {
    pub header: Header,
    pub data: Arc<Lazy<T>>,
}

impl Header {
    /// `reader` has opened it, and nothing else.
    pub fn of(raster: &Raster, path: &Path, reader: AssetReader) -> Self {
        Self {
            path: path.into(),
            contents: reader.digest(),
            size: raster.size,
            bands: raster.bands,
            georeference: raster.georeference,
            grid: raster.grid(),
            projection_fault: raster.projection.crs().err(),
        }
    }

    pub fn reopen(&self) -> Result<Raster> {
        let reader = AssetReader::default();
        let raster = Raster::open(&self.path, &reader)?;
        if reader.digest() != self.contents {
            return Err("it has changed since the film was loaded".into());
        }
        Ok(raster)
    }
}

impl<T: Send + Sync> LazyRaster<T> {
    /// A fault names the file, as it may be met far from the timeline's line.
    pub fn new(
        header: Header,
        decode: impl Fn(&Header) -> std::result::Result<T, Fault> + Send + Sync + 'static,
    ) -> Self {
        let own = header.clone();
        let data = Lazy::new(move || {
            let named = |cause: String| format!("cannot read {}: {cause}", own.path.display());
            decode(&own).map_err(|fault| match fault {
                Fault::File(cause) => Fault::File(named(cause)),
                Fault::Cache(cause) => Fault::Cache(named(cause)),
            })
        });
        Self {
            header,
            data: data.into(),
        }
    }
}
