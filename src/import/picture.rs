//! Decodes pictures, and reads them as panoramas.

use std::{borrow::Cow, io::Cursor, path::Path};

use glam::{UVec2, Vec3};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use memchr::memmem;

use super::{AssetReader, Result};
use crate::{
    base::{color::linear_from_srgb, picture::Grid},
    snapshot::panorama::Panorama,
};

const MAX_SIDE: u32 = 32_768;
const MAX_DECODED_BYTES: u64 = 3 << 30;

/// Far above the sun's, and low enough that sums over a panorama stay finite.
const MAX_RADIANCE: f32 = 1e12;

/// The last chunk's type and checksum.
const PNG_END: &[u8] = b"IEND\xae\x42\x60\x82";
const JPEG_END: &[u8] = b"\xff\xd9";
const JPEG_MARKER_BYTES: usize = 2;

/// The content decides the format. The name only helps with TGA, which has no signature.
/// `admit` is told the number of pixels before any is decoded, and may refuse them.
pub fn decode(bytes: &[u8], name: &Path, admit: impl FnOnce(usize) -> Result<()>) -> Result<DynamicImage> {
    let bytes = &*with_radiance_signature(bytes);
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let format = format.map_err(|_| "it is not a PNG, JPEG, BMP, TGA, TIFF, WebP, Radiance or OpenEXR picture")?;
    if is_cut_short(bytes, format) {
        return Err("it is cut short".into());
    }
    let explain = |cause: image::ImageError| cause.to_string();
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits());
    let decoder = reader.into_decoder().map_err(explain)?;
    limits().reserve(decoder.total_bytes()).map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if width == 0 || height == 0 {
        return Err("the picture has no pixels".into());
    }
    admit(width as usize * height as usize)?;
    DynamicImage::from_decoder(decoder).map_err(explain)
}

/// A Radiance file may name any program after its `#?`, as in `#?RGBE`. The decoder takes only one.
fn with_radiance_signature(bytes: &[u8]) -> Cow<'_, [u8]> {
    const USUAL: &[u8] = b"#?RADIANCE";
    if bytes.starts_with(b"#?")
        && !bytes.starts_with(USUAL)
        && let Some(line_end) = memchr::memchr(b'\n', bytes)
    {
        return [USUAL, &bytes[line_end..]].concat().into();
    }
    bytes.into()
}

fn limits() -> image::Limits {
    let mut limits = image::Limits::default();
    limits.max_image_width = Some(MAX_SIDE);
    limits.max_image_height = Some(MAX_SIDE);
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits
}

/// The decoders forgive a missing end, and JPEG's even fills in the rows that it lacks.
fn is_cut_short(bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Png => memmem::rfind(bytes, PNG_END).is_none(),
        ImageFormat::Jpeg => memmem::find(skip_jpeg_metadata(bytes), JPEG_END).is_none(),
        _ => false,
    }
}

/// Skips the start marker and the APPn segments, where a thumbnail may have an end marker of its own.
fn skip_jpeg_metadata(bytes: &[u8]) -> &[u8] {
    let mut rest = bytes.get(JPEG_MARKER_BYTES..).unwrap_or_default();
    while let [0xff, 0xe0..=0xef, high, low, ..] = *rest {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(JPEG_MARKER_BYTES + length..).unwrap_or_default();
    }
    rest
}

pub fn holds_linear_light(picture: &DynamicImage) -> bool {
    matches!(picture, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
}

pub fn load_panorama(path: &Path, reader: &AssetReader) -> Result<Panorama> {
    let picture = decode(&reader.read(path)?, path, |pixels| {
        reader.reserve(pixels, size_of::<Vec3>())
    })?;
    let size = UVec2::new(picture.width(), picture.height());
    let is_linear = holds_linear_light(&picture);
    let mut channels = picture.into_rgb32f().into_raw();
    for value in &mut channels {
        *value = if is_linear {
            finite_radiance(*value)
        } else {
            linear_from_srgb(*value)
        };
    }
    let pixels = into_pixels::<f32, Vec3>(channels);
    Ok(Panorama::new(Grid { size, pixels }))
}

/// One NaN or infinity would spread over the whole sky's light.
pub fn finite_radiance(value: f32) -> f32 {
    if value == f32::INFINITY {
        // A half-float file clips its sun to infinity.
        half::f16::MAX.to_f32()
    } else if value > 0.0 {
        value.min(MAX_RADIANCE)
    } else {
        0.0
    }
}

/// Groups channels into pixels, in the same memory.
pub fn into_pixels<Channel: bytemuck::Pod, Pixel: bytemuck::Pod>(channels: Vec<Channel>) -> Vec<Pixel> {
    bytemuck::allocation::cast_slice_box(channels.into_boxed_slice()).into_vec()
}
