//! Pictures, as textures and panoramas.

use std::{
    collections::HashMap,
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{UVec2, Vec3};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use memchr::memmem;

use super::{AssetReader, Result};
use crate::{
    base::{color::linear_from_srgb, files, picture::Grid},
    snapshot::{material::Texture, panorama::Panorama},
};

const MAX_SIDE: u32 = 32_768;
const MAX_KTX2_SIDE: u32 = 16_384;
const MAX_DECODED_BYTES: u64 = 3 << 30;

/// Far above the sun's, and low enough that sums over a panorama stay finite.
const MAX_RADIANCE: f32 = 1e12;

pub const BYTES_PER_TEXEL: usize = 4;

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20";
/// The last chunk's type and checksum.
const PNG_END: &[u8] = b"IEND\xae\x42\x60\x82";
const JPEG_END: &[u8] = b"\xff\xd9";
const JPEG_MARKER_BYTES: usize = 2;

/// The content decides the format. The name only helps with TGA, which has no signature.
/// `admit` is told the number of pixels before any is decoded, and may refuse them.
pub fn decode(bytes: &[u8], name: &Path, admit: impl FnOnce(usize) -> Result<()>) -> Result<DynamicImage> {
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let format = format.map_err(|_| "it is not a PNG, JPEG, BMP, TGA, WebP, Radiance or OpenEXR picture")?;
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

pub fn load_texture(path: &Path, reader: &AssetReader) -> Result<Texture> {
    decode_texture(&reader.read(path)?, path, reader)
}

pub fn decode_texture(bytes: &[u8], name: &Path, reader: &AssetReader) -> Result<Texture> {
    if bytes.starts_with(KTX2_SIGNATURE) {
        return decode_ktx2(bytes, reader);
    }
    let picture = decode(bytes, name, |pixels| reader.reserve(pixels, BYTES_PER_TEXEL))?;
    if holds_linear_light(&picture) {
        return Err("a texture is a PNG, JPEG, BMP, TGA, WebP or KTX2 picture".into());
    }
    let size = UVec2::new(picture.width(), picture.height());
    let pixels = into_pixels(picture.into_rgba8().into_raw());
    Ok(Texture::imported(Grid { size, pixels }))
}

fn decode_ktx2(bytes: &[u8], reader: &AssetReader) -> Result<Texture> {
    let explain =
        |cause: basisu::Error| format!("it is not a whole KTX2 texture in a Basis Universal format: {cause:?}");
    let transcoder = basisu::Transcoder::new(bytes).map_err(explain)?;
    let size = UVec2::from(transcoder.base_dimensions());
    if size.min_element() == 0 || size.max_element() > MAX_KTX2_SIDE {
        return Err(format!(
            "each side of a KTX2 texture is from 1 to {MAX_KTX2_SIDE} pixels"
        ));
    }
    let texel_count = size.element_product() as usize;
    reader.reserve(texel_count, BYTES_PER_TEXEL)?;
    let channels = transcoder
        .transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE)
        .map_err(explain)?;
    let (texels, _) = channels.as_chunks();
    let pixels = texels.get(..texel_count).ok_or("it is cut short")?.to_vec();
    Ok(Texture::imported(Grid { size, pixels }))
}

/// The textures that a model names by their paths. Each is read once.
#[derive(Default)]
pub struct TextureCache(HashMap<PathBuf, Arc<Texture>>);

impl TextureCache {
    /// `written` is the path as the model in `folder` has it.
    pub fn get(&mut self, folder: &Path, written: &str, reader: &AssetReader) -> Result<Arc<Texture>> {
        let path = files::beside_model(folder, written);
        if let Some(texture) = self.0.get(&path) {
            return Ok(texture.clone());
        }
        let texture =
            load_texture(&path, reader).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        let texture = Arc::new(texture);
        self.0.insert(path, texture.clone());
        Ok(texture)
    }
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
fn finite_radiance(value: f32) -> f32 {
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
fn into_pixels<Channel: bytemuck::Pod, Pixel: bytemuck::Pod>(channels: Vec<Channel>) -> Vec<Pixel> {
    bytemuck::allocation::cast_slice_box(channels.into_boxed_slice()).into_vec()
}
