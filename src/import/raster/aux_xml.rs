//! The `.aux.xml` file in which GDAL and ArcGIS keep what a raster's own format cannot.

use std::path::Path;

use super::{Raster, length_unit};
use crate::import::{AssetReader, Result};

const NO_DATA: &str = "NoDataValue";
const UNIT: &str = "UnitType";
const SCALE: &str = "Scale";
const OFFSET: &str = "Offset";

/// Applies the first band's no-data value, unit, scale and offset, if there is such a file beside `path`.
pub fn apply(raster: &mut Raster, path: &Path, reader: &AssetReader) -> Result<()> {
    let path = path.with_added_extension("aux.xml");
    reader.watch(&path);
    if !path.exists() {
        return Ok(());
    }
    let in_file = |cause: String| format!("in {}, {cause}", path.display());
    // A viewer writes one with only statistics. That must not count as a change, so it is first read apart.
    let text = reader.part().text(&path).map_err(in_file)?;
    if ![NO_DATA, UNIT, SCALE, OFFSET]
        .iter()
        .any(|tag| text.contains(&format!("<{tag}")))
    {
        return Ok(());
    }
    let text = reader.text(&path).map_err(in_file)?;
    let document = roxmltree::Document::parse(text.trim_start()).map_err(|cause| in_file(cause.to_string()))?;
    let is_first_band =
        |node: &roxmltree::Node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some("1");
    let band = document.descendants().find(is_first_band);
    let item = |tag: &str| Some(band?.children().find(|child| child.has_tag_name(tag))?.text()?.trim());
    let number = |tag: &str| item(tag)?.parse::<f64>().ok().filter(|number| number.is_finite());

    raster.no_data.extend(number(NO_DATA));
    raster.gain = number(SCALE).unwrap_or(raster.gain);
    raster.offset = number(OFFSET).unwrap_or(raster.offset);
    raster.metres_per_unit = item(UNIT)
        .and_then(length_unit::from_name)
        .unwrap_or(raster.metres_per_unit);
    Ok(())
}
