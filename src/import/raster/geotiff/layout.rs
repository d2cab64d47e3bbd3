//! How one image of a TIFF is stored, and where its strips or tiles lie. Together those are called chunks.

use std::ops::Range;

use glam::UVec2;
use tiff::tags::{ByteOrder, Tag};

use super::{TRUNCATED, Tiff, compression::Compression, explain};
use crate::import::{Result, raster::full_scale_of};

/// Of one row of chunks, which is held in memory whole.
const MAX_SAMPLES_AT_ONCE: u128 = 1 << 28;

/// A value of PlanarConfiguration.
const SEPARATE_PLANES: u16 = 2;
/// The values of ExtraSamples for premultiplied and for straight alpha.
const ALPHA: [u16; 2] = [1, 2];

#[derive(Clone, Copy, PartialEq)]
pub enum SampleFormat {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
}

pub struct Layout {
    pub size: UVec2,
    pub bands: usize,
    pub alpha_band: Option<usize>,
    pub bits: u32,
    pub format: SampleFormat,
    pub is_big_endian: bool,
    /// Whether each band has chunks of its own. Otherwise each chunk interleaves all of them.
    pub is_planar: bool,
    pub compression: Compression,
    pub predictor: Predictor,
    pub chunk_size: UVec2,
    /// Each one's bytes in the file. A sparse file has empty ones.
    pub chunks: Vec<Range<usize>>,
}

impl Layout {
    pub fn read(tiff: &mut Tiff, file_length: usize) -> Result<Self> {
        let size = UVec2::from(tiff.dimensions().map_err(explain)?);
        let bands = usize::from(tag_or(tiff, Tag::SamplesPerPixel, 1));
        let bits = u32::from(tag_or(tiff, Tag::BitsPerSample, 1));
        let format = match (tag_or(tiff, Tag::SampleFormat, 1), bits) {
            (1 | 4, 1..=23 | 25..=32 | 64) => SampleFormat::Unsigned,
            (2, 8 | 16 | 32 | 64) => SampleFormat::Signed,
            (3, 16 | 32 | 64) => SampleFormat::Float,
            _ => {
                return Err(format!(
                    "its samples, of {bits} bits, are not plain numbers; convert it, as with `gdal_translate -ot Float32`"
                ));
            }
        };
        let predictor = match tag_or(tiff, Tag::Predictor, 1) {
            2 if bits.is_multiple_of(8) => Predictor::Horizontal,
            3 if format == SampleFormat::Float => Predictor::FloatingPoint,
            1 => Predictor::None,
            other => return Err(format!("its predictor, {other}, does not suit its samples")),
        };
        let extra_samples = tiff.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
        let alpha_from_end = extra_samples.iter().rev().position(|kind| ALPHA.contains(kind));
        let is_tiled = tiff.find_tag(Tag::TileOffsets).is_ok_and(|tag| tag.is_some());
        let chunk_size = UVec2::from(tiff.chunk_dimensions()).max(UVec2::ONE);
        let layout = Self {
            size,
            bands,
            alpha_band: alpha_from_end.and_then(|place| bands.checked_sub(place + 1)),
            bits,
            format,
            is_big_endian: tiff.byte_order() == ByteOrder::BigEndian,
            is_planar: tag_or(tiff, Tag::PlanarConfiguration, 1) == SEPARATE_PLANES,
            compression: Compression::read(tiff)?,
            predictor,
            chunk_size: chunk_size.with_y(if is_tiled {
                chunk_size.y
            } else {
                chunk_size.y.min(size.y).max(1)
            }),
            chunks: read_chunks(tiff, is_tiled, file_length)?,
        };
        let padded_width = u128::from(layout.chunk_counts().x) * u128::from(layout.chunk_size.x);
        if padded_width * u128::from(layout.chunk_size.y) * bands as u128 > MAX_SAMPLES_AT_ONCE {
            let shape = if is_tiled { "tiles" } else { "strips" };
            return Err(format!(
                "its {shape} are too large to decode; save it with smaller ones, as with `gdal_translate -co TILED=YES`"
            ));
        }
        Ok(layout)
    }

    /// Across and down.
    pub fn chunk_counts(&self) -> UVec2 {
        UVec2::new(
            self.size.x.div_ceil(self.chunk_size.x),
            self.size.y.div_ceil(self.chunk_size.y),
        )
    }

    pub fn bands_per_chunk(&self) -> usize {
        if self.is_planar { 1 } else { self.bands }
    }

    pub fn samples_per_line(&self) -> usize {
        self.chunk_size.x as usize * self.bands_per_chunk()
    }

    /// Each line of a chunk starts on a byte.
    pub fn bytes_per_line(&self) -> usize {
        (self.samples_per_line() * self.bits as usize).div_ceil(8)
    }

    pub fn full_scale(&self) -> Option<f64> {
        let is_signed = self.format == SampleFormat::Signed;
        (self.format != SampleFormat::Float).then(|| full_scale_of(self.bits as i32, is_signed))
    }
}

fn read_chunks(tiff: &mut Tiff, is_tiled: bool, file_length: usize) -> Result<Vec<Range<usize>>> {
    let tags = if is_tiled {
        [Tag::TileOffsets, Tag::TileByteCounts]
    } else {
        [Tag::StripOffsets, Tag::StripByteCounts]
    };
    let [offsets, byte_counts] = tags.map(|tag| tiff.get_tag_u64_vec(tag).map_err(explain));
    let mut chunks = Vec::new();
    for (offset, count) in std::iter::zip(offsets?, byte_counts?) {
        let end = offset.saturating_add(count);
        if end > file_length as u64 {
            return Err(TRUNCATED.into());
        }
        chunks.push(offset as usize..end as usize);
    }
    Ok(chunks)
}

/// A tag's first value.
pub fn tag_or(tiff: &mut Tiff, tag: Tag, default: u16) -> u16 {
    let values = tiff.find_tag_unsigned_vec::<u16>(tag).ok().flatten();
    values.and_then(|values| values.first().copied()).unwrap_or(default)
}
