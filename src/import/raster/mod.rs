//! Grids of numbers on a map: elevation models and orthoimages.

mod geotiff;
mod jpeg2000;
mod label;
pub mod map;
mod pds3;
mod picture;
mod sample_type;

use std::path::{Path, PathBuf};

use glam::UVec2;
use map::Scale;

pub use label::recognises as is_label;

use super::{AssetReader, Result};
use crate::base::{console::Progress, files};

const LONGEST_SIDE: u32 = 1 << 20;
const MOST_SAMPLES: u64 = 1 << 33;

/// Takes each row from the top, with its bands interleaved.
type RowSink<'a> = &'a mut dyn FnMut(&mut [f64]) -> Result<()>;

/// Decodes the first so many bands.
type Decoder = Box<dyn FnOnce(usize, RowSink<'_>) -> Result<()>>;

/// An opened file, whose samples are not decoded yet.
pub struct Raster {
    pub size: UVec2,
    pub bands: usize,
    pub scale: Scale,
    /// The largest number that a sample can store; `None` for floats.
    pub white: Option<f64>,
    /// A sample means stored × `gain` + `offset`.
    pub gain: f64,
    pub offset: f64,
    /// Of one of the units that it then has.
    pub metres: f64,
    /// Stored numbers that stand for no data.
    pub missing: Vec<f64>,
    pub format: Format,
    path: PathBuf,
    decoder: Decoder,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Pds3,
    Tiff,
    Jpeg2000,
    /// Its numbers are only shades.
    Picture,
}

pub struct Statistics {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub missing: u64,
}

impl Raster {
    fn new(format: Format, size: UVec2, bands: usize, white: Option<f64>, decoder: Decoder) -> Result<Self> {
        if size.min_element() == 0 || bands == 0 {
            return Err("it has no samples".into());
        }
        if size.max_element() > LONGEST_SIDE || size.as_u64vec2().element_product() > MOST_SAMPLES {
            return Err(format!(
                "it is {}x{}, and the limit is {LONGEST_SIDE} a side and {MOST_SAMPLES} in all",
                size.x, size.y
            ));
        }
        let (scale, missing, path) = (Scale::Unknown, Vec::new(), PathBuf::new());
        Ok(Self {
            size,
            bands,
            scale,
            white,
            gain: 1.0,
            offset: 0.0,
            metres: 1.0,
            missing,
            format,
            path,
            decoder,
        })
    }

    /// The content decides the format. A data file with no label of its own uses the `.lbl` beside it.
    pub fn open(path: &Path, reads: &AssetReader) -> Result<Self> {
        let bytes = reads.read(path)?;
        let label_beside = || {
            reads.watch(&path.with_extension("lbl"));
            let label = files::find_in_any_case(&path.with_extension("lbl")).filter(|label| label != path)?;
            let text = reads
                .read(&label)
                .map_err(|cause| format!("by its label, {}, {cause}", label.display()));
            Some(text.map(|text| (label, text)))
        };
        let raster = if geotiff::recognises(&bytes) {
            geotiff::open(bytes)
        } else if label::recognises(&bytes) {
            pds3::open(path, bytes, None, reads)
        } else if let Some((label, text)) = label_beside()
            .filter(|_| !picture::recognises(&bytes, path))
            .transpose()?
        {
            pds3::open(&label, text, Some((path, bytes)), reads)
                .map_err(|cause| format!("by its label, {}, {cause}", label.display()))
        } else if jpeg2000::recognises(&bytes) {
            jpeg2000::open(bytes)
        } else if picture::recognises(&bytes, path) {
            picture::open(&bytes, path)
        } else {
            Err("it is not PDS3, GeoTIFF, JPEG 2000, PNG, BMP or JPEG, and has no .lbl file beside it".into())
        };
        raster.map(|raster| Self {
            path: path.into(),
            ..raster
        })
    }

    /// Gives each row of the first `bands`, as stored, with NaN for no data.
    pub fn read(self, bands: usize, mut sink: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let mut progress = Progress::reading(&self.path, self.size.y);
        // A label's decimal and a 32-bit sample agree only in 32 bits.
        let narrow = |value: f64| {
            if self.white.is_none() {
                f64::from(value as f32)
            } else {
                value
            }
        };
        let missing: Vec<f64> = self.missing.iter().copied().map(narrow).collect();
        (self.decoder)(bands, &mut |row| {
            // The special values of ISIS all lie at the far end of the floats.
            row.iter_mut()
                .filter(|value| value.abs() > 1e30 || missing.contains(&narrow(**value)))
                .for_each(|value| *value = f64::NAN);
            progress.advance();
            sink(row)
        })
    }

    /// Of band 1, after gain and offset.
    pub fn statistics(self) -> Result<Statistics> {
        let (gain, offset, count) = (self.gain, self.offset, self.size.as_u64vec2().element_product());
        let (mut min, mut max, mut sum, mut valid) = (f64::NAN, f64::NAN, 0.0, 0);
        self.read(1, |row| {
            for value in row
                .iter()
                .filter(|value| !value.is_nan())
                .map(|value| value * gain + offset)
            {
                (min, max, sum, valid) = (min.min(value), max.max(value), sum + value, valid + 1);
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
