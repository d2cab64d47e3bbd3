//! Samples that are stored plainly, one after another.

use super::Image;
use crate::import::{
    Result,
    raster::{Raster, RowSink, plain::check_length},
};

/// Where the samples lie, in bytes. The numbers are wide enough that no label can overflow them.
struct Layout {
    bands: u32,
    line_prefix: u128,
    sample_stride: u128,
    band_stride: u128,
    line_stride: u128,
    length: u128,
}

impl Layout {
    fn read(image: &Image<'_>) -> Result<Self> {
        let band_count = image.block.count("BANDS")?.unwrap_or(1);
        let prefix = u128::from(image.block.count("LINE_PREFIX_BYTES")?.unwrap_or(0));
        let suffix = u128::from(image.block.count("LINE_SUFFIX_BYTES")?.unwrap_or(0));
        let bands = u128::from(band_count);
        let sample = image.sample_type.bytes as u128;
        let width = u128::from(image.size.x);
        let height = u128::from(image.size.y);
        let line_of = |bands: u128| prefix + width * bands * sample + suffix;
        let line_interleaved = Self {
            bands: band_count,
            line_prefix: prefix,
            sample_stride: sample,
            band_stride: width * sample,
            line_stride: line_of(bands),
            length: line_of(bands) * height,
        };
        match image.block.word("BAND_STORAGE_TYPE").as_deref() {
            Some("LINE_INTERLEAVED") => Ok(line_interleaved),
            Some("SAMPLE_INTERLEAVED") => Ok(Self {
                sample_stride: sample * bands,
                band_stride: sample,
                ..line_interleaved
            }),
            None | Some("BAND_SEQUENTIAL") => Ok(Self {
                band_stride: line_of(1) * height,
                line_stride: line_of(1),
                length: line_of(1) * height * bands,
                ..line_interleaved
            }),
            Some(other) => Err(format!("BAND_STORAGE_TYPE {other} is unknown")),
        }
    }

    /// Of the first sample of one band of one line, from the image's start.
    fn offset_of(&self, line: usize, band: usize) -> usize {
        self.line_prefix as usize + line * self.line_stride as usize + band * self.band_stride as usize
    }
}

/// The image begins at `start` in `bytes`, which are the content of the file `name`.
pub fn open(image: &Image<'_>, start: u64, name: &str, bytes: Vec<u8>) -> Result<Raster> {
    if let Some(encoding) = image.block.word("ENCODING_TYPE")
        && !encoding.contains("DECOMPRESSED")
        && !encoding.contains("UNCOMPRESSED")
    {
        return Err(format!(
            "the image is compressed as {encoding}, which rushes does not read"
        ));
    }
    let layout = Layout::read(image)?;
    check_length(name, bytes.len(), start, layout.length)?;

    let Image { size, sample_type, .. } = *image;
    let bands = layout.bands as usize;
    let decoder = move |wanted_bands: usize, sink: RowSink<'_>| {
        let data = &bytes[start as usize..];
        let mut row = vec![0.0; size.x as usize * wanted_bands];
        for line in 0..size.y as usize {
            for band in 0..wanted_bands {
                let samples = data[layout.offset_of(line, band)..].chunks(layout.sample_stride as usize);
                for (value, sample) in row[band..].iter_mut().step_by(wanted_bands).zip(samples) {
                    *value = sample_type.read(sample);
                }
            }
            sink(&mut row)?;
        }
        Ok(())
    };
    Raster::new(size, bands, sample_type.full_scale(), Box::new(decoder))
}
