//! TIFF, with the tags of GeoTIFF 1.1 and GDAL's for no-data, masks, scale, offset and unit.
//!
//! The `tiff` crate reads only the tags. Its decoder has no LERC, masks, palettes, sparse tiles or unnamed bands.

mod chunk;
mod compression;
mod geo_keys;
mod layout;
mod rows;

use std::{
    io::{self, Cursor},
    path::Path,
};

use glam::UVec2;
use layout::{Layout, tag_or};
use rows::Rows;
use tiff::{TiffError, decoder::Limits, tags::Tag};

use super::{Raster, RasterFormat, RowSink, georeference::Georeference, length_unit, projection::Projection};
use crate::import::{AssetReader, Result};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["GeoTIFF"],
    is_self_describing: true,
    recognises: |_, bytes| recognises(bytes),
    open: |path, bytes, reader| open_masked(bytes, read_external_mask(path, reader)?),
};

type Tiff<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

/// Classic TIFF and BigTIFF, each in both byte orders.
const SIGNATURES: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];

const GDAL_METADATA: Tag = Tag::Unknown(42_112);

/// The NewSubfileType of a mask at full resolution.
const MASK_SUBFILE: u16 = 4;

// Values of PhotometricInterpretation.
const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const RGB: u16 = 2;
const PALETTE: u16 = 3;
const YCBCR: u16 = 6;

const MAX_TAG_BYTES: usize = 1 << 28;
/// Of a mask, its overviews and the image's own.
const MAX_SUBFILES: usize = 64;

const TRUNCATED: &str = "truncated: the file ends before its data does";

pub fn recognises(bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
}

pub fn open(bytes: Vec<u8>) -> Result<Raster> {
    open_masked(bytes, None)
}

/// `external_mask` is another TIFF, which is 0 where this one has no data.
fn open_masked(bytes: Vec<u8>, external_mask: Option<Vec<u8>>) -> Result<Raster> {
    let mut tiff = read_tags(&bytes)?;
    let layout = Layout::read(&mut tiff, bytes.len())?;
    let size = layout.size;
    let palette = read_palette(&mut tiff, &layout)?;
    let georeference = geo_keys::read(&mut tiff, size);
    let projection = geo_keys::projection(&mut tiff);
    let no_data = tiff.get_tag_ascii_string(Tag::GdalNodata).unwrap_or_default();
    let no_data: Option<f64> = no_data.trim().parse().ok();
    let metadata = tiff.get_tag_ascii_string(GDAL_METADATA).unwrap_or_default();
    let number = |role: &str| gdal_item(&metadata, role)?.parse().ok();
    let band_unit = gdal_item(&metadata, "unittype").and_then(length_unit::from_name);
    let metres_per_unit = band_unit.or_else(|| geo_keys::height_unit(&mut tiff));

    let mask = match &external_mask {
        Some(file) => Some(Layout::read(&mut read_tags(file)?, file.len())?),
        None => internal_mask(&mut tiff, bytes.len())?,
    };
    if mask.as_ref().is_some_and(|mask| mask.size != size) {
        return Err("its mask is of another size".into());
    }
    let has_mask = mask.is_some() || layout.alpha_band.is_some() || layout.compression.is_lerc();
    let bands = layout.bands;
    let full_scale = layout.full_scale();
    let decoder = move |wanted_bands, sink: RowSink<'_>| {
        // As GDAL has it, a tile that was never written is no data only if the file has a value for that.
        let image = Rows::new(&bytes, &layout, no_data.unwrap_or(0.0));
        let mask_file = external_mask.as_ref().unwrap_or(&bytes);
        let mask = mask.as_ref().map(|mask| Rows::new(mask_file, mask, 0.0));
        rows::decode(image, mask, wanted_bands, sink)
    };
    Ok(Raster {
        georeference,
        projection,
        gain: number("scale").unwrap_or(1.0),
        offset: number("offset").unwrap_or(0.0),
        metres_per_unit: metres_per_unit.unwrap_or(1.0),
        no_data: no_data.into_iter().collect(),
        has_mask,
        palette,
        ..Raster::new(size, bands, full_scale, Box::new(decoder))?
    })
}

/// From the one-pixel TIFF that a GeoJP2 box holds. `size` is that of the real image.
pub fn embedded_georeference(bytes: &[u8], size: UVec2) -> Georeference {
    match read_tags(bytes) {
        Ok(mut tiff) => geo_keys::read(&mut tiff, size),
        Err(_) => Georeference::Unknown,
    }
}

/// From the same.
pub fn embedded_projection(bytes: &[u8]) -> Projection {
    read_tags(bytes)
        .map(|mut tiff| geo_keys::projection(&mut tiff))
        .unwrap_or_default()
}

/// Metres in a unit of height, from the same.
pub fn embedded_height_unit(bytes: &[u8]) -> Option<f64> {
    geo_keys::height_unit(&mut read_tags(bytes).ok()?)
}

fn read_tags(bytes: &[u8]) -> Result<Tiff<'_>> {
    let mut limits = Limits::default();
    limits.ifd_value_size = MAX_TAG_BYTES;
    Ok(Tiff::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits))
}

fn explain(cause: TiffError) -> String {
    match cause {
        TiffError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => TRUNCATED.into(),
        cause => cause.to_string(),
    }
}

/// The `.msk` file that GDAL writes beside a raster, if there is one.
fn read_external_mask(path: &Path, reader: &AssetReader) -> Result<Option<Vec<u8>>> {
    let mask = path.with_added_extension("msk");
    reader.watch(&mask);
    mask.exists().then(|| reader.read(&mask)).transpose()
}

/// It leaves `tiff` at a later subfile.
fn internal_mask(tiff: &mut Tiff, file_length: usize) -> Result<Option<Layout>> {
    for _ in 0..MAX_SUBFILES {
        // A subfile that cannot be read is most likely a thumbnail.
        if !tiff.more_images() || tiff.next_image().is_err() {
            break;
        }
        if tag_or(tiff, Tag::NewSubfileType, 0) == MASK_SUBFILE {
            return Layout::read(tiff, file_length).map(Some);
        }
    }
    Ok(None)
}

/// The colour of each stored number, or nothing if the numbers are shades already.
fn read_palette(tiff: &mut Tiff, layout: &Layout) -> Result<Vec<[u8; 3]>> {
    match tag_or(tiff, Tag::PhotometricInterpretation, BLACK_IS_ZERO) {
        WHITE_IS_ZERO if layout.bits <= 16 => {
            let last = (1u32 << layout.bits) - 1;
            Ok((0..=last)
                .map(|stored| [((last - stored) * 255 / last) as u8; 3])
                .collect())
        }
        PALETTE => {
            // All the reds come first, then the greens, then the blues, each in 16 bits.
            let map = tiff.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
            let count = map.len() / 3;
            let color = |index: usize| [0, 1, 2].map(|channel| (map[channel * count + index] >> 8) as u8);
            Ok((0..count).map(color).collect())
        }
        WHITE_IS_ZERO | BLACK_IS_ZERO | RGB => Ok(Vec::new()),
        YCBCR if layout.compression.is_jpeg() => Ok(Vec::new()),
        _ => Err("its colours are CMYK, Lab or plain YCbCr; save it as RGB".into()),
    }
}

/// The text of the first element such as `<Item name="SCALE" role="scale">0.5</Item>`.
fn gdal_item<'a>(metadata: &'a str, role: &str) -> Option<&'a str> {
    let (_, after_tag) = metadata.split_once(&format!("role=\"{role}\">"))?;
    after_tag.split('<').next().map(str::trim)
}
