//! Textures and panoramas.

use std::{
    collections::HashMap,
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{UVec2, Vec3};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{AssetReader, Result};
use crate::{
    base::{color::linear_from_srgb, files, picture::Grid},
    snapshot::{material::Texture, panorama::Panorama},
};

const LONGEST_SIDE: u32 = 32_768;
const MOST_DECODED_BYTES: u64 = 3 << 30;

/// The content decides the format. The name only helps with TGA, which has no signature.
/// `admit` is told the number of pixels before any is decoded.
pub fn decode(bytes: &[u8], name: &Path, admit: impl FnOnce(usize) -> Result<()>) -> Result<DynamicImage> {
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let format = format.map_err(|_| "it is not a PNG, JPEG, BMP, TGA, WebP, Radiance or OpenEXR picture")?;
    if !has_its_end(bytes, format) {
        return Err("it is cut short".into());
    }
    let explain = |cause: image::ImageError| cause.to_string();
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(LONGEST_SIDE), Some(LONGEST_SIDE));
    limits.max_alloc = Some(MOST_DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits.clone());
    let decoder = reader.into_decoder().map_err(explain)?;
    limits.reserve(decoder.total_bytes()).map_err(explain)?;
    match decoder.dimensions() {
        (0, _) | (_, 0) => return Err("the picture has no pixels".into()),
        (width, height) => admit(width as usize * height as usize)?,
    }
    DynamicImage::from_decoder(decoder).map_err(explain)
}

/// The decoders forgive a missing end, and JPEG's even fills in the rows that it lacks.
fn has_its_end(mut bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Png => memchr::memmem::rfind(bytes, b"IEND\xae\x42\x60\x82").is_some(),
        ImageFormat::Jpeg => {
            // A thumbnail among the first segments has an end of its own.
            bytes = bytes.get(2..).unwrap_or_default();
            while let [0xff, 0xe0..=0xef, high, low, ..] = *bytes {
                bytes = bytes
                    .get(2 + usize::from(u16::from_be_bytes([high, low]))..)
                    .unwrap_or_default();
            }
            memchr::memmem::find(bytes, b"\xff\xd9").is_some()
        }
        _ => true,
    }
}

fn decode_basis(bytes: &[u8], reads: &AssetReader) -> Result<Texture> {
    let refusal =
        |cause: basisu::Error| format!("it is not a whole KTX2 texture in a Basis Universal format: {cause:?}");
    let transcoder = basisu::Transcoder::new(bytes).map_err(refusal)?;
    let size = UVec2::from(transcoder.base_dimensions());
    if size.min_element() == 0 || size.max_element() > LONGEST_SIDE / 2 {
        return Err(format!(
            "each side of a KTX2 texture is from 1 to {} pixels",
            LONGEST_SIDE / 2
        ));
    }
    reads.reserve(size.element_product() as usize, 4)?;
    let texels = transcoder
        .transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE)
        .map_err(refusal)?;
    let pixels = texels
        .as_chunks()
        .0
        .get(..size.element_product() as usize)
        .ok_or("it is cut short")?;
    Ok(Texture::new(Grid {
        size,
        pixels: pixels.to_vec(),
    }))
}

pub fn decode_texture(bytes: &[u8], name: &Path, reads: &AssetReader) -> Result<Texture> {
    if bytes.starts_with(b"\xabKTX 20") {
        return decode_basis(bytes, reads);
    }
    let picture = decode(bytes, name, |pixels| reads.reserve(pixels, 4))?;
    if holds_linear_light(&picture) {
        return Err("a texture is a PNG, JPEG, BMP, TGA, WebP or KTX2 picture".into());
    }
    let size = UVec2::new(picture.width(), picture.height());
    Ok(Texture::new(Grid {
        size,
        pixels: grouped(picture.into_rgba8().into_raw()),
    }))
}

pub fn load_texture(path: &Path, reads: &AssetReader) -> Result<Texture> {
    decode_texture(&reads.read(path)?, path, reads)
}

/// The textures that a model names by their paths. Each is read once.
#[derive(Default)]
pub struct Textures(HashMap<PathBuf, Arc<Texture>>);

impl Textures {
    pub fn get(&mut self, folder: &Path, written: &str, reads: &AssetReader) -> Result<Arc<Texture>> {
        let path = files::beside_model(folder, written);
        if !self.0.contains_key(&path) {
            let texture =
                load_texture(&path, reads).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
            self.0.insert(path.clone(), texture.into());
        }
        Ok(self.0[&path].clone())
    }
}

/// Channels as pixels, in the same memory.
fn grouped<Channel: bytemuck::Pod, Pixel: bytemuck::Pod>(channels: Vec<Channel>) -> Vec<Pixel> {
    bytemuck::allocation::cast_slice_box(channels.into_boxed_slice()).into_vec()
}

pub fn load_panorama(path: &Path, reads: &AssetReader) -> Result<Panorama> {
    let picture = decode(&reads.read(path)?, path, |pixels| {
        reads.reserve(pixels, size_of::<Vec3>())
    })?;
    let (size, linear) = (
        UVec2::new(picture.width(), picture.height()),
        holds_linear_light(&picture),
    );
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
    Ok(Panorama::new(Grid {
        size,
        pixels: grouped::<f32, Vec3>(values),
    }))
}

pub fn holds_linear_light(picture: &DynamicImage) -> bool {
    matches!(picture, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
}
