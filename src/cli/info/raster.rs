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
    let Raster {
        size,
        bands,
        metres_per_unit,
        ..
    } = raster;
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
        "metres_per_unit": metres_per_unit,
    });
    let mut lines = vec![
        format!(
            "a raster of {}x{}, with {}",
            size.x,
            size.y,
            console::count(bands, "band")
        ),
        spacing_line(transform),
        format!("band 1: from {min:.3} to {max:.3}, mean {mean:.3}, {missing} missing"),
    ];
    if metres_per_unit != 1.0 {
        let [lowest, highest] = [min, max].map(|value| value * metres_per_unit);
        lines.push(format!(
            "its unit is {metres_per_unit:.4} m, so its heights are from {lowest:.3} to {highest:.3} m"
        ));
    }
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
