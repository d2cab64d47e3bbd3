//! Grids of numbers on a map: elevation models and orthoimages.
//!
//! A raster format is one file or folder here, which defines a `RasterFormat`, and one entry in `FORMATS`.

mod aux_xml;
mod esri_ascii;
mod format;
pub mod georeference;
mod geotiff;
mod hgt;
mod isis;
mod jpeg2000;
mod label;
mod label_parser;
mod length_unit;
mod pds3;
mod pds4;
mod picture;
mod plain;
mod prj;
mod projection;
mod sample_type;
mod world_file;

use std::path::{Path, PathBuf};

pub use format::NO_LABEL;
use format::RasterFormat;
use georeference::Georeference;
use glam::UVec2;
pub use label_parser::is_label;
use projection::Projection;

use super::{AssetReader, Result};
use crate::{base::console::Progress, geo::map_grid::MapGrid};

/// Every raster format, in the order that they are tried and that messages list them.
const FORMATS: &[RasterFormat] = &[
    isis::FORMAT,
    pds4::FORMAT,
    pds3::FORMAT,
    geotiff::FORMAT,
    hgt::FORMAT,
    esri_ascii::FORMAT,
    jpeg2000::FORMAT,
    picture::FORMAT,
];

const MAX_SIDE: u32 = 1 << 20;
const MAX_SAMPLES: u64 = 1 << 33;

/// A sample beyond this is no data. The special pixel values of ISIS all lie near the most negative float.
const MAX_MAGNITUDE: f64 = 1e30;

/// Takes each row from the top, with its bands interleaved.
type RowSink<'a> = &'a mut dyn FnMut(&mut [f64]) -> Result<()>;

/// Decodes the given number of bands, from the first.
type Decoder = Box<dyn FnOnce(usize, RowSink<'_>) -> Result<()>>;

/// An opened file, whose samples are not decoded yet.
pub struct Raster {
    pub size: UVec2,
    pub bands: usize,
    pub georeference: Georeference,
    pub projection: Projection,
    /// The largest number that a sample can store; `None` for floats.
    pub full_scale: Option<f64>,
    /// A sample's value is the stored number × `gain` + `offset`.
    pub gain: f64,
    pub offset: f64,
    /// The unit of that value.
    pub metres_per_unit: f64,
    /// Stored numbers that stand for no data.
    pub no_data: Vec<f64>,
    /// Whether a mask or an alpha band may leave pixels with no data.
    pub has_mask: bool,
    /// If it is not empty, the sRGB colour of each stored number.
    palette: Vec<[u8; 3]>,
    /// Whether its numbers are only shades, with no unit.
    pub is_picture: bool,
    /// Whether maps in its format fill their margins with 0, without declaring that as no data.
    pub pads_maps_with_zero: bool,
    path: PathBuf,
    decoder: Decoder,
}

pub struct Statistics {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub missing: u64,
}

impl Raster {
    /// A raster with no georeference, whose numbers are metres as they are stored.
    fn new(size: UVec2, bands: usize, full_scale: Option<f64>, decoder: Decoder) -> Result<Self> {
        if size.min_element() == 0 || bands == 0 {
            return Err("it has no samples".into());
        }
        if size.max_element() > MAX_SIDE || size.as_u64vec2().element_product() > MAX_SAMPLES {
            return Err(format!(
                "it is {}x{}, and the limit is {MAX_SIDE} a side and {MAX_SAMPLES} in all",
                size.x, size.y
            ));
        }
        Ok(Self {
            size,
            bands,
            georeference: Georeference::Unknown,
            projection: Projection::Unstated,
            full_scale,
            gain: 1.0,
            offset: 0.0,
            metres_per_unit: 1.0,
            no_data: Vec::new(),
            has_mask: false,
            palette: Vec::new(),
            is_picture: false,
            pads_maps_with_zero: false,
            path: PathBuf::new(),
            decoder,
        })
    }

    pub fn open(path: &Path, reader: &AssetReader) -> Result<Self> {
        let mut raster = format::open(path, reader)?;
        aux_xml::apply(&mut raster, path, reader)?;
        world_file::apply(&mut raster, path, reader)?;
        raster.path = path.into();
        Ok(raster)
    }

    /// `None` if it does not say where it lies.
    pub fn grid(&self) -> Option<MapGrid> {
        self.georeference.grid(self.size, &self.projection)
    }

    /// With three bands of 8 bits in place of its palette, if it has one.
    pub fn with_palette_applied(self) -> Self {
        if self.palette.is_empty() {
            return self;
        }
        let has_mask = self.has_mask || !self.no_data.is_empty();
        let Self {
            palette,
            no_data,
            decoder: read_indices,
            ..
        } = self;
        let decoder = move |wanted_bands: usize, sink: RowSink<'_>| {
            let mut colors = Vec::new();
            read_indices(1, &mut |row| {
                colors.clear();
                for index in row {
                    let has_data = !index.is_nan() && !no_data.contains(index);
                    let color = palette.get(*index as usize).filter(|_| has_data);
                    colors.extend(&color.map_or([f64::NAN; 3], |color| color.map(f64::from))[..wanted_bands]);
                }
                sink(&mut colors)
            })
        };
        Self {
            bands: 3,
            full_scale: Some(u8::MAX.into()),
            no_data: Vec::new(),
            has_mask,
            palette: Vec::new(),
            decoder: Box::new(decoder),
            ..self
        }
    }

    /// Gives `sink` each row of the first `bands`, as stored, with NaN for no data.
    pub fn read(self, bands: usize, mut sink: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let mut progress = Progress::reading(&self.path, self.size.y);
        // A no-data value written in decimal equals a 32-bit float sample only once both are rounded to 32 bits.
        let is_float = self.full_scale.is_none();
        let rounded = |value: f64| if is_float { f64::from(value as f32) } else { value };
        let no_data: Vec<f64> = self.no_data.iter().copied().map(rounded).collect();
        (self.decoder)(bands, &mut |row| {
            for value in row.iter_mut() {
                if value.abs() > MAX_MAGNITUDE || no_data.contains(&rounded(*value)) {
                    *value = f64::NAN;
                }
            }
            progress.advance();
            sink(row)
        })
    }

    /// Of band 1, after gain and offset.
    pub fn statistics(self) -> Result<Statistics> {
        let Self { gain, offset, .. } = self;
        let count = self.size.as_u64vec2().element_product();
        let mut min = f64::NAN;
        let mut max = f64::NAN;
        let mut sum = 0.0;
        let mut valid = 0;
        self.read(1, |row| {
            for stored in row.iter().filter(|stored| !stored.is_nan()) {
                let value = stored * gain + offset;
                min = min.min(value);
                max = max.max(value);
                sum += value;
                valid += 1;
            }
            Ok(())
        })?;
        Ok(Statistics {
            min,
            max,
            mean: sum / valid as f64,
            missing: count - valid,
        })
    }
}

/// The largest integer of so many bits.
fn full_scale_of(bits: i32, is_signed: bool) -> f64 {
    2f64.powi(bits - i32::from(is_signed)) - 1.0
}
