//! JPEG 2000, through OpenJPEG, which decodes by region and on every core.

use std::ops::Range;

use glam::UVec2;
use jpeg2k::{DecodeArea, DecodeParameters, DumpImage, Image};

use super::{Raster, RasterFormat, RowSink, full_scale_of, geotiff};
use crate::import::Result;

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["JPEG 2000"],
    is_self_describing: false,
    recognises: |_, bytes| recognises(bytes),
    open: |_, bytes, _| open(bytes),
};

/// Decoding takes about eight bytes for each sample of a region, so regions should be small. But each one reads the
/// whole file's packet headers again, so they should be few.
const PREFERRED_REGION_SAMPLES: u32 = 12 << 20;
const MAX_REGION_SAMPLES: u64 = 1 << 28;
const MAX_REGIONS: u32 = 24;
/// A multiple of the usual code-block sizes, so that few blocks straddle two regions.
const REGION_ROW_ALIGNMENT: u32 = 128;

const JP2_SIGNATURE: &[u8] = b"\0\0\0\x0cjP  \r\n\x87\n";
const CODESTREAM_SIGNATURE: &[u8] = b"\xff\x4f\xff\x51";
const GEOJP2_UUID: &[u8] = b"\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03";

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(JP2_SIGNATURE) || bytes.starts_with(CODESTREAM_SIGNATURE)
}

pub fn open(bytes: Vec<u8>) -> Result<Raster> {
    let header = Header::read(&bytes)?;
    let tags = find_geojp2(&bytes).unwrap_or_default();
    let georeference = geotiff::embedded_georeference(tags, header.size);
    let projection = geotiff::embedded_projection(tags);
    let metres_per_unit = geotiff::embedded_height_unit(tags).unwrap_or(1.0);
    let decoder = move |wanted_bands, sink: RowSink<'_>| decode(&bytes, &header, wanted_bands, sink);
    Ok(Raster {
        georeference,
        projection,
        metres_per_unit,
        // HiRISE does so, and says so only in its label.
        pads_maps_with_zero: true,
        ..Raster::new(header.size, header.bands, header.full_scale, Box::new(decoder))?
    })
}

#[derive(Clone, Copy)]
struct Header {
    size: UVec2,
    /// Where the image starts on the codestream's reference grid.
    corner: UVec2,
    bands: usize,
    full_scale: Option<f64>,
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self> {
        let dump = DumpImage::from_bytes(bytes)
            .map_err(|cause| format!("its JPEG 2000 header is damaged or cut short: {cause}"))?;
        let image = &dump.img;
        let size = UVec2::new(image.orig_width(), image.orig_height());
        let bands = image.components();
        if bands.iter().any(|band| UVec2::new(band.width(), band.height()) != size) {
            return Err("its bands are subsampled, which rushes does not read".into());
        }
        Ok(Self {
            size,
            corner: UVec2::new(image.x_offset(), image.y_offset()),
            bands: bands.len(),
            full_scale: bands
                .first()
                .map(|band| full_scale_of(band.precision() as i32, band.is_signed())),
        })
    }

    /// How many rows to decode at once.
    fn region_height(&self) -> Result<u32> {
        let Self { size, bands, .. } = *self;
        let height = (PREFERRED_REGION_SAMPLES / size.x / bands as u32)
            .max(size.y.div_ceil(MAX_REGIONS))
            .next_multiple_of(REGION_ROW_ALIGNMENT);
        if u64::from(height.min(size.y)) * u64::from(size.x) * bands as u64 > MAX_REGION_SAMPLES {
            return Err(format!(
                "a JPEG 2000 file is limited to {} samples in all its bands",
                MAX_REGION_SAMPLES * u64::from(MAX_REGIONS)
            ));
        }
        Ok(height)
    }
}

fn decode(bytes: &[u8], header: &Header, wanted_bands: usize, sink: RowSink<'_>) -> Result<()> {
    let width = header.size.x as usize;
    let region_height = header.region_height()?;
    let mut row = vec![0.0; width * wanted_bands];
    for top in (0..header.size.y).step_by(region_height as usize) {
        let bottom = (top + region_height).min(header.size.y);
        let region = decode_region(bytes, header, top..bottom)?;
        for line in 0..(bottom - top) as usize {
            for (band, component) in region.components().iter().take(wanted_bands).enumerate() {
                let samples = component.data().chunks_exact(width).nth(line);
                let samples = samples.ok_or("its JPEG 2000 data is truncated")?;
                for (value, &sample) in row[band..].iter_mut().step_by(wanted_bands).zip(samples) {
                    *value = sample.into();
                }
            }
            sink(&mut row)?;
        }
    }
    Ok(())
}

fn decode_region(bytes: &[u8], header: &Header, rows: Range<u32>) -> Result<Image> {
    let start = header.corner + UVec2::new(0, rows.start);
    let end = header.corner + UVec2::new(header.size.x, rows.end);
    let area = DecodeArea::new(start.x, start.y, end.x, end.y);
    let parameters = DecodeParameters::new().strict(true).decode_area(Some(area));
    Image::from_bytes_with(bytes, parameters)
        .map_err(|cause| format!("its JPEG 2000 data is damaged or truncated: {cause}"))
}

/// The TIFF in the GeoJP2 box. Each box starts with its whole length and its type, in four bytes each.
fn find_geojp2(mut boxes: &[u8]) -> Option<&[u8]> {
    while let Some(length) = boxes.first_chunk()
        && let Some((whole, rest)) = boxes.split_at_checked(u32::from_be_bytes(*length) as usize)
        && let Some((box_header, contents)) = whole.split_at_checked(8)
    {
        if box_header.ends_with(b"uuid")
            && let Some(tiff) = contents.strip_prefix(GEOJP2_UUID)
        {
            return Some(tiff);
        }
        boxes = rest;
    }
    None
}
