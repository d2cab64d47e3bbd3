//! TIFF, with the tags of GeoTIFF 1.1 and GDAL's for no-data, scale and offset.

mod chunks;
mod geo_keys;

use std::io::{self, Cursor};

use chunks::Layout;
use glam::UVec2;
use tiff::{TiffError, decoder::Limits, tags::Tag};

use super::{Raster, RasterFormat, RowSink, full_scale_of, georeference::Georeference};
use crate::import::Result;

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["GeoTIFF"],
    is_self_describing: true,
    recognises: |_, bytes| recognises(bytes),
    open: |_, bytes, _| open(bytes),
};

type Tiff = tiff::decoder::Decoder<Cursor<Vec<u8>>>;

/// Classic TIFF and BigTIFF, each in both byte orders.
const SIGNATURES: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];

const GDAL_METADATA: Tag = Tag::Unknown(42_112);

// Values of the tags SampleFormat, PlanarConfiguration and PhotometricInterpretation.
const SIGNED_INTEGER: u16 = 2;
const FLOAT: u16 = 3;
const SEPARATE_PLANES: u16 = 2;
/// The two below it are grey.
const RGB: u16 = 2;

const MAX_BUFFER_BYTES: usize = 1 << 31;
const MAX_TAG_BYTES: usize = 1 << 26;

const TRUNCATED: &str = "truncated: the file ends before its data does";

pub fn recognises(bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
}

pub fn open(bytes: Vec<u8>) -> Result<Raster> {
    let file_length = bytes.len() as u64;
    let mut tiff = Tiff::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits());
    let size = UVec2::from(tiff.dimensions().map_err(explain)?);
    if runs_past(&mut tiff, Tag::StripOffsets, Tag::StripByteCounts, file_length)
        || runs_past(&mut tiff, Tag::TileOffsets, Tag::TileByteCounts, file_length)
    {
        return Err(TRUNCATED.into());
    }
    let layout = Layout {
        size,
        bands: tag_or_one(&mut tiff, Tag::SamplesPerPixel).into(),
        is_planar: tag_or_one(&mut tiff, Tag::PlanarConfiguration) == SEPARATE_PLANES,
    };
    let bits = tag_or_one(&mut tiff, Tag::BitsPerSample);
    if !bits.is_multiple_of(8) || tag_or_one(&mut tiff, Tag::PhotometricInterpretation) > RGB {
        return Err(
            "only grey and RGB TIFFs of 8 bits or more are read; convert it, as with `gdal_translate -expand rgb`"
                .into(),
        );
    }
    let full_scale = match tag_or_one(&mut tiff, Tag::SampleFormat) {
        FLOAT => None,
        format => Some(full_scale_of(bits.into(), format == SIGNED_INTEGER)),
    };
    let georeference = geo_keys::read(&mut tiff, size);
    let no_data = tiff.get_tag_ascii_string(Tag::GdalNodata).unwrap_or_default();
    let metadata = tiff.get_tag_ascii_string(GDAL_METADATA).unwrap_or_default();
    let decoder = move |wanted_bands, sink: RowSink<'_>| chunks::decode(tiff, layout, wanted_bands, sink);
    Ok(Raster {
        georeference,
        gain: gdal_item(&metadata, "scale").unwrap_or(1.0),
        offset: gdal_item(&metadata, "offset").unwrap_or(0.0),
        no_data: no_data.trim().parse().into_iter().collect(),
        ..Raster::new(size, layout.bands, full_scale, Box::new(decoder))?
    })
}

/// From the one-pixel TIFF that a GeoJP2 box holds. `size` is that of the real image.
pub fn embedded_georeference(bytes: &[u8], size: UVec2) -> Georeference {
    match Tiff::new(Cursor::new(bytes.into())) {
        Ok(mut tiff) => geo_keys::read(&mut tiff, size),
        Err(_) => Georeference::Unknown,
    }
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_BUFFER_BYTES;
    limits.intermediate_buffer_size = MAX_BUFFER_BYTES;
    limits.ifd_value_size = MAX_TAG_BYTES;
    limits
}

fn explain(cause: TiffError) -> String {
    match cause {
        TiffError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => TRUNCATED.into(),
        cause => cause.to_string(),
    }
}

/// Whether any strip or tile ends beyond the file's end.
fn runs_past(tiff: &mut Tiff, offsets: Tag, byte_counts: Tag, file_length: u64) -> bool {
    let offsets = tiff.get_tag_u64_vec(offsets).unwrap_or_default();
    let byte_counts = tiff.get_tag_u64_vec(byte_counts).unwrap_or_default();
    std::iter::zip(offsets, byte_counts).any(|(offset, count)| offset.saturating_add(count) > file_length)
}

/// A tag's first value. Those that are read this way all default to 1.
fn tag_or_one(tiff: &mut Tiff, tag: Tag) -> u16 {
    let values = tiff.find_tag_unsigned_vec::<u16>(tag).ok().flatten();
    values.and_then(|values| values.first().copied()).unwrap_or(1)
}

/// The number in an element such as `<Item name="SCALE" role="scale">0.5</Item>`.
fn gdal_item(metadata: &str, role: &str) -> Option<f64> {
    let (_, after_tag) = metadata.split_once(&format!("role=\"{role}\">"))?;
    let text = after_tag.split('<').next()?;
    text.trim().parse().ok()
}
