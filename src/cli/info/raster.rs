//! What `info` says of a raster.

use std::path::Path;

use serde_json::json;

use super::Description;
use crate::{
    base::console,
    import::{
        self, AssetReader,
        raster::{Raster, Statistics, georeference::GeoTransform},
    },
};

pub fn describe(path: &Path) -> import::Result<Description> {
    let raster = Raster::open(path, &AssetReader::default())?;
    let Raster { size, bands, .. } = raster;
    let transform = raster.georeference.transform();
    let Statistics {
        min,
        max,
        mean,
        missing,
    } = raster.statistics()?;
    let in_metres = transform.filter(|transform| !transform.from_degrees);
    let json = json!({
        "kind": "raster",
        "width": size.x,
        "height": size.y,
        "bands": bands,
        "spacing": in_metres.map(|transform| transform.spacing.x),
        "min": min,
        "max": max,
        "mean": mean,
        "missing": missing,
    });
    let lines = [
        format!(
            "a raster of {}x{}, with {}",
            size.x,
            size.y,
            console::count(bands, "band")
        ),
        spacing_line(transform),
        format!("band 1: from {min:.3} to {max:.3}, mean {mean:.3}, {missing} missing"),
    ];
    Ok(Description::new(json, &lines))
}

fn spacing_line(transform: Option<GeoTransform>) -> String {
    let Some(transform) = transform else {
        return "spacing: none in metres".into();
    };
    let spacing = transform.spacing;
    let source = if transform.from_degrees { ", from degrees" } else { "" };
    format!("spacing: {:.4} m east and {:.4} m south{source}", spacing.x, spacing.y)
}
