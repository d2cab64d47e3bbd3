//! A TIFF's compressions.

use std::io::Read;

use glam::UVec2;
use tiff::tags::Tag;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::{Tiff, YCBCR, layout::tag_or};
use crate::import::{Result, picture};

/// LERC's version, and what it is compressed with in turn.
const LERC_PARAMETERS: Tag = Tag::Unknown(50_674);

/// A JPEG stream starts and ends with a marker of this many bytes.
const JPEG_MARKER_BYTES: usize = 2;

pub enum Compression {
    Stream(Stream),
    Jpeg {
        /// What all the chunks share, as a stream of its own.
        tables: Vec<u8>,
        is_ycbcr: bool,
    },
    WebP,
    /// Within another compression.
    Lerc(Stream),
}

/// One that knows nothing of pictures.
#[derive(Clone, Copy)]
pub enum Stream {
    None,
    Lzw,
    Deflate,
    PackBits,
    Lzma,
    Zstd,
}

impl Compression {
    pub fn read(tiff: &mut Tiff) -> Result<Self> {
        Ok(match tag_or(tiff, Tag::Compression, 1) {
            1 => Self::Stream(Stream::None),
            5 => Self::Stream(Stream::Lzw),
            7 => Self::Jpeg {
                tables: tiff.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default(),
                is_ycbcr: tag_or(tiff, Tag::PhotometricInterpretation, 0) == YCBCR,
            },
            8 | 32_946 => Self::Stream(Stream::Deflate),
            32_773 => Self::Stream(Stream::PackBits),
            34_887 => match tiff.get_tag_u32_vec(LERC_PARAMETERS).unwrap_or_default().get(1) {
                Some(1) => Self::Lerc(Stream::Deflate),
                Some(2) => Self::Lerc(Stream::Zstd),
                _ => Self::Lerc(Stream::None),
            },
            34_925 => Self::Stream(Stream::Lzma),
            50_000 => Self::Stream(Stream::Zstd),
            50_001 => Self::WebP,
            code => {
                let name = match code {
                    2..=4 => "CCITT fax".into(),
                    6 => "old-style JPEG".into(),
                    50_002 | 52_546 => "JPEG XL".into(),
                    _ => format!("number {code}"),
                };
                return Err(format!(
                    "rushes does not read its compression, {name}; convert it, as with `gdal_translate -co COMPRESS=DEFLATE`"
                ));
            }
        })
    }

    pub fn is_jpeg(&self) -> bool {
        matches!(self, Self::Jpeg { .. })
    }

    pub fn is_lerc(&self) -> bool {
        matches!(self, Self::Lerc(_))
    }
}

pub fn damaged(cause: impl std::fmt::Display) -> String {
    format!("a strip or tile is damaged: {cause}")
}

impl Stream {
    /// At most `limit` bytes.
    pub fn decode(self, data: &[u8], limit: usize) -> Result<Vec<u8>> {
        let reader: Box<dyn Read> = match self {
            Self::Lzw => return decode_lzw(data, limit),
            Self::PackBits => return Ok(decode_packbits(data, limit)),
            Self::None => Box::new(data),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(data)),
            Self::Lzma => Box::new(lzma_rust2::XzReader::new(data, false)),
            Self::Zstd => Box::new(ruzstd::StreamingDecoder::new(data).map_err(damaged)?),
        };
        let mut bytes = Vec::new();
        reader.take(limit as u64).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }
}

fn decode_lzw(mut data: &[u8], limit: usize) -> Result<Vec<u8>> {
    let configuration = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    // Some writers leave out the end code.
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    let mut bytes = vec![0; limit];
    let mut length = 0;
    while length < limit {
        let step = decoder.decode_bytes(data, &mut bytes[length..]);
        data = &data[step.consumed_in..];
        length += step.consumed_out;
        if !matches!(step.status.map_err(damaged)?, weezl::LzwStatus::Ok) {
            break;
        }
    }
    bytes.truncate(length);
    Ok(bytes)
}

/// Each run starts with a signed count: of bytes that follow as they are, or of repeats of the next one.
fn decode_packbits(mut data: &[u8], limit: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < limit
        && let Some(&header) = data.split_off_first()
    {
        let count = usize::from((header as i8).unsigned_abs()) + 1;
        match header as i8 {
            i8::MIN => {}
            0.. => bytes.extend(data.split_off(..count.min(data.len())).unwrap_or_default()),
            _ => bytes.extend(data.split_off_first().into_iter().cycle().take(count)),
        }
    }
    bytes
}

pub fn decode_jpeg(data: &[u8], tables: &[u8], is_ycbcr: bool, chunk_size: UVec2) -> Result<Vec<u8>> {
    let stream = match tables.len().checked_sub(JPEG_MARKER_BYTES) {
        Some(end) => [&tables[..end], data.get(JPEG_MARKER_BYTES..).unwrap_or_default()].concat(),
        None => data.into(),
    };
    let options = DecoderOptions::default()
        .set_max_width(chunk_size.x as usize)
        .set_max_height(chunk_size.y.next_multiple_of(16) as usize);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(stream), options);
    decoder.decode_headers().map_err(damaged)?;
    // Any other bands are wanted just as they are stored.
    let stored = decoder.input_colorspace().filter(|_| !is_ycbcr);
    decoder.set_options(options.jpeg_set_out_colorspace(stored.unwrap_or(ColorSpace::RGB)));
    decoder.decode().map_err(damaged)
}

/// The encoder drops an alpha band that is wholly opaque.
pub fn decode_webp(data: &[u8], bands: usize, chunk_size: UVec2) -> Result<Vec<u8>> {
    let admit = |pixels: usize| {
        let fits = pixels as u64 <= chunk_size.as_u64vec2().element_product();
        if fits { Ok(()) } else { Err("it is too large".into()) }
    };
    let picture = picture::decode(data, "tile.webp".as_ref(), admit).map_err(damaged)?;
    Ok(if bands == 4 {
        picture.into_rgba8().into_raw()
    } else {
        picture.into_rgb8().into_raw()
    })
}
