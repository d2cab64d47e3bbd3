//! ISIS cubes, with an attached or a detached label.

use std::path::Path;

use glam::{DVec2, UVec2};

use super::{
    Raster, RasterFormat,
    georeference::{Equirectangular, Georeference},
    geotiff,
    label::Block,
    label_parser, pds3,
    plain::{Interleave, Layout},
    projection::{Parameters, Projection},
    sample_type::SampleType,
};
use crate::{
    base::{escaped_text, files},
    import::{AssetReader, Result},
};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["ISIS"],
    is_self_describing: true,
    recognises: |_, bytes| recognises(bytes),
    open,
};

const SNIFFED_BYTES: usize = 512;
const MAX_LABEL_BYTES: usize = 4 << 20;

fn recognises(bytes: &[u8]) -> bool {
    let text = label_text(&bytes[..bytes.len().min(SNIFFED_BYTES)]).to_uppercase();
    text.split_whitespace()
        .collect::<String>()
        .starts_with("OBJECT=ISISCUBE")
}

/// In PDS3's dialect: without `#` comments, and with each value whole that a `-` continues on the next line.
fn label_text(bytes: &[u8]) -> String {
    let head = &bytes[..bytes.len().min(MAX_LABEL_BYTES)];
    let mut text = String::new();
    for line in escaped_text::decode(head).split(['\n', '\0']).map(str::trim) {
        match line.strip_suffix('-') {
            _ if line.starts_with('#') => text.push('\n'),
            Some(start) => text += start,
            None => text.extend([line, "\n"]),
        }
        if line.eq_ignore_ascii_case("end") {
            break;
        }
    }
    text
}

fn open(path: &Path, bytes: Vec<u8>, reader: &AssetReader) -> Result<Raster> {
    let label = label_parser::parse(label_text(&bytes).as_bytes())?;
    let block = |name: &str| label.find(name).ok_or_else(|| format!("the label has no {name}"));
    let core = block("CORE")?;
    let pixels = block("PIXELS")?;
    let dimensions = block("DIMENSIONS")?;
    let size = UVec2::new(
        dimensions.required_count("SAMPLES")?,
        dimensions.required_count("LINES")?,
    );
    let tile_size = match core.word("FORMAT").as_deref() {
        Some("TILE") => UVec2::new(core.required_count("TILESAMPLES")?, core.required_count("TILELINES")?),
        _ => size,
    };
    let pixel_type = PixelType::read(pixels)?;
    let layout = Layout {
        start: core.count("STARTBYTE")?.unwrap_or(1).saturating_sub(1).into(),
        size,
        bands: dimensions.required_count("BANDS")? as usize,
        interleave: Interleave::Band,
        tile_size,
        sample_type: pixel_type.stored,
    };

    let name = core.get("^CORE").map(|name| name.text());
    let data = match name {
        Some(name) => pds3::read_data_file(files::folder_of(path), name, reader)?,
        None => bytes,
    };
    let raster = if geotiff::recognises(&data) {
        geotiff::open(data)?
    } else {
        layout.open(name.unwrap_or("the file"), data)?
    };
    Ok(Raster {
        georeference: label.find("MAPPING").map_or(Ok(Georeference::Unknown), georeference)?,
        projection: label.find("MAPPING").map_or(Ok(Projection::Unstated), projection)?,
        gain: pixels.number("MULTIPLIER")?.unwrap_or(1.0),
        offset: pixels.number("BASE")?.unwrap_or(0.0),
        no_data: pixel_type.special.into(),
        ..raster
    })
}

struct PixelType {
    stored: SampleType,
    /// The values for null and for saturation. Those of floats are beyond any height, and need no list.
    special: &'static [f64],
}

impl PixelType {
    fn read(pixels: &Block) -> Result<Self> {
        let name = pixels.word("TYPE").unwrap_or_default();
        let (kind, bits, special): (&str, u64, &[f64]) = match name.as_str() {
            "UNSIGNEDBYTE" => ("UNSIGNED_INTEGER", 8, &[0.0]),
            "UNSIGNEDWORD" => ("UNSIGNED_INTEGER", 16, &[0.0, 1.0, 2.0, 65_534.0, 65_535.0]),
            "SIGNEDWORD" => ("INTEGER", 16, &[-32_768.0, -32_767.0, -32_766.0, -32_765.0, -32_764.0]),
            "REAL" => ("REAL", 32, &[]),
            "DOUBLE" => ("REAL", 64, &[]),
            _ => {
                return Err(format!(
                    "its pixels are of the type `{name}`, which rushes does not read"
                ));
            }
        };
        let order = pixels.word("BYTEORDER").unwrap_or("LSB".into());
        let stored = SampleType::new(&format!("{order}_{kind}"), bits)?;
        Ok(Self { stored, special })
    }
}

/// Its lengths are always in metres.
fn georeference(mapping: &Block) -> Result<Georeference> {
    let Some(spacing) = mapping.number("PIXELRESOLUTION")? else {
        return Ok(Georeference::Unknown);
    };
    let corner = mapping
        .number("UPPERLEFTCORNERX")?
        .zip(mapping.number("UPPERLEFTCORNERY")?);
    let is_equirectangular = matches!(
        mapping.word("PROJECTIONNAME").as_deref(),
        Some("EQUIRECTANGULAR" | "SIMPLECYLINDRICAL")
    );
    let radius = mapping
        .number("CENTERLATITUDERADIUS")?
        .or(mapping.number("EQUATORIALRADIUS")?);
    let latitude = mapping.number("CENTERLATITUDE")?.unwrap_or(0.0);
    let longitude = centre_longitude(mapping)?;
    let projection = radius
        .filter(|_| is_equirectangular)
        .map(|radius| Equirectangular::new(radius, latitude, longitude));
    Ok(Georeference::from_corner(
        corner.map(DVec2::from),
        DVec2::splat(spacing),
        projection,
    ))
}

fn projection(mapping: &Block) -> Result<Projection> {
    let Some(name) = mapping.word("PROJECTIONNAME") else {
        return Ok(Projection::Unstated);
    };
    let parameters = Parameters {
        centre_longitude: Some(centre_longitude(mapping)?),
        centre_latitude: mapping.number("CENTERLATITUDE")?,
        standard_parallels: [
            mapping.number("FIRSTSTANDARDPARALLEL")?,
            mapping.number("SECONDSTANDARDPARALLEL")?,
        ],
        scale: mapping.number("SCALEFACTOR")?,
        ..Parameters::default()
    };
    let radius = if name.contains("POLAR") {
        "POLARRADIUS"
    } else {
        "EQUATORIALRADIUS"
    };
    Ok(Projection::planetary(&name, parameters, mapping.number(radius)?))
}

/// To the east.
fn centre_longitude(mapping: &Block) -> Result<f64> {
    let longitude = mapping.number("CENTERLONGITUDE")?.unwrap_or(0.0);
    let is_west = mapping.word("LONGITUDEDIRECTION").as_deref() == Some("POSITIVEWEST");
    Ok(if is_west { -longitude } else { longitude })
}
