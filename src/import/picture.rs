//! Textures and panoramas.

use std::{io::Cursor, path::Path};

use glam::{UVec2, Vec3};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{Reads, Result};
use crate::{
    color::linear_from_srgb,
    picture::Grid,
    scene::{material::Texture, panorama::Panorama},
};

const LONGEST_SIDE: u32 = 32_768;
const MOST_DECODED_BYTES: u64 = 3 << 30;

/// The content decides the format. The name only helps with TGA, which has no signature.
pub fn decode(bytes: &[u8], name: &Path) -> Result<DynamicImage> {
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let format = format.map_err(|_| "it is not a PNG, JPEG, BMP, TGA, WebP, Radiance or OpenEXR picture")?;
    let decode = || {
        let mut limits = image::Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(LONGEST_SIDE), Some(LONGEST_SIDE));
        limits.max_alloc = Some(MOST_DECODED_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits.clone());
        let decoder = reader.into_decoder()?;
        limits.reserve(decoder.total_bytes())?;
        DynamicImage::from_decoder(decoder)
    };
    let picture = decode().map_err(|cause| cause.to_string())?;
    if picture.width() == 0 || picture.height() == 0 { Err("the picture has no pixels".into()) } else { Ok(picture) }
}

pub fn load(path: &Path, reads: &Reads) -> Result<DynamicImage> {
    decode(&reads.read(path)?, path)
}

fn decode_basis(bytes: &[u8]) -> Result<Texture> {
    let refusal =
        |cause: basisu::Error| format!("it is not a whole KTX2 texture in a Basis Universal format: {cause:?}");
    let transcoder = basisu::Transcoder::new(bytes).map_err(refusal)?;
    let size = UVec2::from(transcoder.base_dimensions());
    if size.min_element() == 0 || size.max_element() > LONGEST_SIDE / 2 {
        return Err(format!("each side of a KTX2 texture is from 1 to {} pixels", LONGEST_SIDE / 2));
    }
    let texels = transcoder.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(refusal)?;
    let pixels = texels.as_chunks().0.get(..size.element_product() as usize).ok_or("it is cut short")?;
    Ok(Texture::new(Grid { size, pixels: pixels.to_vec() }))
}

pub fn decode_texture(bytes: &[u8], name: &Path) -> Result<Texture> {
    if bytes.starts_with(b"\xabKTX 20") {
        return decode_basis(bytes);
    }
    let picture = decode(bytes, name)?;
    if holds_linear_light(&picture) {
        return Err("a texture is a PNG, JPEG, BMP, TGA, WebP or KTX2 picture".into());
    }
    let size = UVec2::new(picture.width(), picture.height());
    Ok(Texture::new(Grid { size, pixels: bytemuck::cast_slice(&picture.into_rgba8()).to_vec() }))
}

pub fn load_texture(path: &Path, reads: &Reads) -> Result<Texture> {
    decode_texture(&reads.read(path)?, path)
}

pub fn load_panorama(path: &Path, reads: &Reads) -> Result<Panorama> {
    let picture = load(path, reads)?;
    let (size, linear) = (UVec2::new(picture.width(), picture.height()), holds_linear_light(&picture));
    // One NaN or infinity would spread over the whole sky's light. Half-float files clip their sun to infinity.
    let radiance = |value: f32| match value {
        f32::INFINITY => half::f16::MAX.to_f32(),
        _ if linear => {
            if value > 0.0 {
                value.min(1e12)
            } else {
                0.0
            }
        }
        _ => linear_from_srgb(value),
    };
    let mut values = picture.into_rgb32f().into_raw();
    values.iter_mut().for_each(|value| *value = radiance(*value));
    Ok(Panorama::new(Grid { size, pixels: bytemuck::cast_slice::<f32, Vec3>(&values).to_vec() }))
}

pub fn holds_linear_light(picture: &DynamicImage) -> bool {
    matches!(picture, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
}
