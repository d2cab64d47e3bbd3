//! One strip or tile, decoded.

use lerc::SampleData;

use super::{
    compression::{self, Compression, Stream, damaged},
    layout::{Layout, Predictor, SampleFormat},
};
use crate::import::Result;

/// Room for LERC's header and mask, beyond twice the samples' own size.
const LERC_OVERHEAD_BYTES: usize = 1 << 16;

pub enum Chunk {
    /// It was never written, and has this value throughout.
    Sparse(f64),
    /// Samples of whole bytes are little-endian, and others are packed from each byte's highest bit.
    Packed(Vec<u8>),
    Lerc(Box<lerc::Image>),
}

impl Chunk {
    /// `lines` is how many of its lines lie within the image.
    pub fn decode(data: &[u8], layout: &Layout, lines: usize) -> Result<Self> {
        let length = layout.bytes_per_line() * lines;
        let bytes = match &layout.compression {
            Compression::Lerc(stream) => return decode_lerc(data, *stream, layout, lines),
            Compression::WebP => compression::decode_webp(data, layout.bands, layout.chunk_size)?,
            Compression::Jpeg { tables, is_ycbcr } => {
                compression::decode_jpeg(data, tables, *is_ycbcr, layout.chunk_size)?
            }
            Compression::Stream(stream) => {
                let mut bytes = stream.decode(data, length)?;
                for line in bytes.chunks_exact_mut(layout.bytes_per_line()) {
                    restore_line(line, layout);
                }
                bytes
            }
        };
        if bytes.len() < length {
            return Err("a strip or tile is too short".into());
        }
        Ok(Self::Packed(bytes))
    }

    /// `band` counts within the chunk. It is NaN where LERC has no data.
    #[inline]
    pub fn sample(&self, layout: &Layout, line: usize, x: usize, band: usize) -> f64 {
        match self {
            Self::Sparse(value) => *value,
            Self::Packed(bytes) => {
                let line = &bytes[line * layout.bytes_per_line()..];
                unpack(line, x * layout.bands_per_chunk() + band, layout)
            }
            Self::Lerc(image) => lerc_sample(image, line * image.width as usize + x, band),
        }
    }
}

/// Undoes the predictor, and leaves the samples little-endian.
fn restore_line(line: &mut [u8], layout: &Layout) {
    if !layout.bits.is_multiple_of(8) {
        return;
    }
    let width = layout.bits as usize / 8;
    let bands = layout.bands_per_chunk();
    if layout.predictor == Predictor::FloatingPoint {
        // The line holds differences of bytes: every sample's highest, then every sample's next, and so on.
        for index in bands..line.len() {
            line[index] = line[index].wrapping_add(line[index - bands]);
        }
        let planes = line.to_vec();
        for (significance, plane) in planes.chunks_exact(layout.samples_per_line()).rev().enumerate() {
            for (sample, &byte) in line.chunks_exact_mut(width).zip(plane) {
                sample[significance] = byte;
            }
        }
        return;
    }
    if layout.is_big_endian {
        line.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
    if layout.predictor == Predictor::Horizontal {
        let pixel_bytes = width * bands;
        for start in (pixel_bytes..line.len()).step_by(width) {
            let mut carry = 0;
            for index in start..start + width {
                carry += u16::from(line[index]) + u16::from(line[index - pixel_bytes]);
                line[index] = carry as u8;
                carry >>= 8;
            }
        }
    }
}

#[inline]
fn unpack(line: &[u8], index: usize, layout: &Layout) -> f64 {
    fn at<const N: usize>(line: &[u8], index: usize) -> [u8; N] {
        line.as_chunks().0[index]
    }
    match (layout.format, layout.bits) {
        (SampleFormat::Unsigned, 8) => line[index].into(),
        (SampleFormat::Unsigned, 16) => u16::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Unsigned, 32) => u32::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Unsigned, 64) => u64::from_le_bytes(at(line, index)) as f64,
        (SampleFormat::Unsigned, bits) => {
            let places = index * bits as usize..(index + 1) * bits as usize;
            let bit = |place: usize| u32::from(line[place / 8] >> (7 - place % 8) & 1);
            places.fold(0, |value, place| value << 1 | bit(place)).into()
        }
        (SampleFormat::Signed, 8) => (line[index] as i8).into(),
        (SampleFormat::Signed, 16) => i16::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Signed, 32) => i32::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Signed, _) => i64::from_le_bytes(at(line, index)) as f64,
        (SampleFormat::Float, 16) => half::f16::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Float, 32) => f32::from_le_bytes(at(line, index)).into(),
        (SampleFormat::Float, _) => f64::from_le_bytes(at(line, index)),
    }
}

fn decode_lerc(data: &[u8], stream: Stream, layout: &Layout, lines: usize) -> Result<Chunk> {
    let limit = 2 * layout.bytes_per_line() * layout.chunk_size.y as usize + LERC_OVERHEAD_BYTES;
    let blob = stream.decode(data, limit)?;
    // The header comes first, so that an absurd size is refused before it is allocated.
    let info = lerc::decode_info(&blob).map_err(damaged)?;
    let has_our_size = info.width == layout.chunk_size.x && (lines as u32..=layout.chunk_size.y).contains(&info.height);
    if !has_our_size || info.bands != 1 || info.depth as usize > layout.bands_per_chunk() {
        return Err(damaged("it is not of the size that the file gives"));
    }
    let mut image = lerc::decode(&blob).map_err(damaged)?;
    // Libtiff swaps the samples' bytes before it compresses them.
    if layout.is_big_endian {
        match &mut image.data {
            SampleData::I8(_) | SampleData::U8(_) => {}
            SampleData::I16(values) => swap_bytes(values),
            SampleData::U16(values) => swap_bytes(values),
            SampleData::I32(values) => swap_bytes(values),
            SampleData::U32(values) => swap_bytes(values),
            SampleData::F32(values) => swap_bytes(values),
            SampleData::F64(values) => swap_bytes(values),
        }
    }
    Ok(Chunk::Lerc(Box::new(image)))
}

fn swap_bytes<T: bytemuck::Pod>(values: &mut [T]) {
    for value in values {
        bytemuck::bytes_of_mut(value).reverse();
    }
}

fn lerc_sample(image: &lerc::Image, pixel: usize, band: usize) -> f64 {
    let is_valid = image.mask().is_none_or(|mask| mask.is_valid(pixel));
    // An alpha band that is only ever 0 or 255 is stored as the mask.
    if band >= image.depth as usize {
        return if is_valid { 255.0 } else { 0.0 };
    }
    if !is_valid {
        return f64::NAN;
    }
    let index = pixel * image.depth as usize + band;
    match &image.data {
        SampleData::I8(values) => values[index].into(),
        SampleData::U8(values) => values[index].into(),
        SampleData::I16(values) => values[index].into(),
        SampleData::U16(values) => values[index].into(),
        SampleData::I32(values) => values[index].into(),
        SampleData::U32(values) => values[index].into(),
        SampleData::F32(values) => values[index].into(),
        SampleData::F64(values) => values[index],
    }
}
