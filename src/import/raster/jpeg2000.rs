//! JPEG 2000, through OpenJPEG, which decodes by region and on every core.

use glam::UVec2;
use jpeg2k::{DecodeArea, DecodeParameters, DumpImage, Image};

use super::{Format, Raster, RowSink, geotiff, map::Scale};
use crate::import::Result;

/// Decoding takes about eight bytes for each sample of a region, and every region pays again to read the whole
/// file's packet headers. So a region has at least this many samples, and there are at most this many regions.
const SAMPLES_AT_ONCE: u32 = 12 << 20;
const MOST_REGIONS: u32 = 24;
const LARGEST_REGION: u64 = 1 << 28;

const GEOJP2_UUID: &[u8] = b"\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03";

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0\0\0\x0cjP  \r\n\x87\n") || bytes.starts_with(b"\xff\x4f\xff\x51")
}

pub fn open(bytes: Vec<u8>) -> Result<Raster> {
    let header = DumpImage::from_bytes(&bytes)
        .map_err(|cause| format!("its JPEG 2000 header is damaged or cut short: {cause}"))?;
    let (image, components) = (&header.img, header.img.components());
    let (size, corner) = (
        UVec2::new(image.orig_width(), image.orig_height()),
        UVec2::new(image.x_offset(), image.y_offset()),
    );
    if components
        .iter()
        .any(|band| UVec2::new(band.width(), band.height()) != size)
    {
        return Err("its bands are subsampled, which rushes does not read".into());
    }
    let (bands, white) = (
        components.len(),
        components
            .first()
            .map(|band| 2f64.powi(band.precision() as i32 - i32::from(band.is_signed())) - 1.0),
    );
    drop(header);
    let scale = read_scale(&bytes, size);
    let decoder = move |wanted: usize, sink: RowSink<'_>| {
        let mut row = vec![0.0; size.x as usize * wanted];
        let height = (SAMPLES_AT_ONCE / size.x / bands as u32)
            .max(size.y.div_ceil(MOST_REGIONS))
            .next_multiple_of(128);
        if u64::from(height.min(size.y)) * u64::from(size.x) * bands as u64 > LARGEST_REGION {
            return Err(format!(
                "a JPEG 2000 file is limited to {} samples in all its bands",
                LARGEST_REGION * u64::from(MOST_REGIONS)
            ));
        }
        for top in (0..size.y).step_by(height as usize) {
            let (start, end) = (
                corner + UVec2::new(0, top),
                corner + size.with_y((top + height).min(size.y)),
            );
            let region = DecodeParameters::new()
                .strict(true)
                .decode_area(Some(DecodeArea::new(start.x, start.y, end.x, end.y)));
            let image = Image::from_bytes_with(&bytes, region)
                .map_err(|cause| format!("its JPEG 2000 data is damaged or truncated: {cause}"))?;
            for line in 0..(end.y - start.y) as usize {
                for (band, component) in image.components().iter().take(wanted).enumerate() {
                    let samples = component
                        .data()
                        .chunks_exact(size.x as usize)
                        .nth(line)
                        .ok_or("its JPEG 2000 data is truncated")?;
                    row[band..]
                        .iter_mut()
                        .step_by(wanted)
                        .zip(samples)
                        .for_each(|(value, &sample)| *value = sample.into());
                }
                sink(&mut row)?;
            }
        }
        Ok(())
    };
    Ok(Raster {
        scale,
        ..Raster::new(Format::Jpeg2000, size, bands, white, Box::new(decoder))?
    })
}

/// Walks the boxes, each a length and a type, for the GeoJP2 one.
fn read_scale(mut boxes: &[u8], size: UVec2) -> Scale {
    while let Some((whole, rest)) = boxes
        .first_chunk()
        .and_then(|length| boxes.split_at_checked(u32::from_be_bytes(*length) as usize))
    {
        let Some((kind, contents)) = whole.get(4..8).zip(whole.get(8..)) else {
            break;
        };
        match (kind, contents.strip_prefix(GEOJP2_UUID)) {
            (b"uuid", Some(tiff)) => return geotiff::scale_in(tiff, size),
            _ => boxes = rest,
        }
    }
    Scale::Unknown
}
