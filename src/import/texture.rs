//! Pictures as materials' textures.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::UVec2;

use super::{AssetReader, Result, picture, udim};
use crate::{
    base::{color::srgb_from_linear, files, picture::Grid},
    snapshot::material::{Texture, TextureMap, TextureSlot},
};

pub const BYTES_PER_TEXEL: usize = 4;

/// Ends the warning of a picture that is missing.
pub const LEFT_OUT: &str = "its materials go without it";

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20";
const MAX_KTX2_SIDE: u32 = 16_384;

/// What a picture of floats holds, which decides how they become bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// Linear light, which is encoded as sRGB.
    Color,
    /// Such as normals or roughness, which are kept as they are.
    Data,
}

impl Floats {
    /// Any other kind of file is the same in every slot, and is then loaded only once.
    pub fn of(path: &Path, slot: TextureSlot) -> Self {
        let may_hold_floats = ["exr", "hdr", "tif", "tiff"].contains(&files::extension(path).as_str());
        if may_hold_floats && !slot.holds_srgb() {
            Self::Data
        } else {
            Self::Color
        }
    }
}

pub fn load(path: &Path, floats: Floats, reader: &AssetReader) -> Result<Texture> {
    decode(&reader.read(path)?, path, floats, reader).map(Texture::imported)
}

pub fn decode(bytes: &[u8], name: &Path, floats: Floats, reader: &AssetReader) -> Result<Grid<[u8; 4]>> {
    if bytes.starts_with(KTX2_SIGNATURE) {
        return decode_ktx2(bytes, reader);
    }
    let mut picture = picture::decode(bytes, name, |pixels| reader.reserve(pixels, BYTES_PER_TEXEL))?;
    if picture::holds_linear_light(&picture) {
        let mut linear = picture.into_rgba32f();
        for pixel in linear.pixels_mut() {
            pixel.0 = pixel.0.map(|value| picture::finite_radiance(value).min(1.0));
            if floats == Floats::Color {
                let [red, green, blue, alpha] = pixel.0;
                pixel.0 = [
                    srgb_from_linear(red),
                    srgb_from_linear(green),
                    srgb_from_linear(blue),
                    alpha,
                ];
            }
        }
        picture = linear.into();
    }
    Ok(Grid {
        size: UVec2::new(picture.width(), picture.height()),
        pixels: picture::into_pixels(picture.into_rgba8().into_raw()),
    })
}

fn decode_ktx2(bytes: &[u8], reader: &AssetReader) -> Result<Grid<[u8; 4]>> {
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
    Ok(Grid { size, pixels })
}

/// A transform of texture coordinates whose v runs up the picture, for ours, whose v runs down.
#[cfg(any(feature = "fbx", feature = "usd"))]
pub fn upside_down(transform: glam::Affine2) -> glam::Affine2 {
    let flip = glam::Affine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.0, 1.0]);
    flip * transform * flip
}

/// The textures that a model names by their paths. Each is read once.
#[derive(Default)]
pub struct TextureCache(HashMap<(PathBuf, Floats), Option<TextureMap>>);

impl TextureCache {
    /// `written` is the path as the model in `folder` has it. A missing file gives `None`, and a warning.
    pub fn get(
        &mut self,
        folder: &Path,
        written: &str,
        slot: TextureSlot,
        reader: &AssetReader,
    ) -> Result<Option<TextureMap>> {
        let path = files::beside_model(folder, written);
        let floats = Floats::of(&path, slot);
        let key = (path, floats);
        if let Some(map) = self.0.get(&key) {
            return Ok(map.clone());
        }
        let path = &key.0;
        let tiles = udim::find_tiles(folder, written, reader);
        let map = if !tiles.is_empty() {
            Some(udim::atlas(&tiles, |tile| load_texels(tile, floats, reader), reader)?)
        } else if reader.finds(path, LEFT_OUT) {
            Some(TextureMap::plain(Arc::new(Texture::imported(load_texels(
                path, floats, reader,
            )?))))
        } else {
            None
        };
        self.0.insert(key, map.clone());
        Ok(map)
    }
}

/// The error names the file.
fn load_texels(path: &Path, floats: Floats, reader: &AssetReader) -> Result<Grid<[u8; 4]>> {
    let texels = reader.read(path).and_then(|bytes| decode(&bytes, path, floats, reader));
    texels.map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}
