//! Frames as PNG, JPEG or OpenEXR files, and back.

use std::path::Path;

use glam::{UVec2, Vec4};
use serde::{Deserialize, Serialize};

use super::{exr_file, frame::Frame, stamp::PNG_KEYWORD};
use crate::{
    base::picture::Grid,
    develop::{Display, ToneMap},
    import,
};

const JPEG_QUALITY: u8 = 95;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Png,
    Png16,
    #[value(alias = "jpeg")]
    Jpg,
    Exr,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png | Self::Png16 => "png",
            Self::Jpg => "jpg",
            Self::Exr => "exr",
        }
    }

    /// How every such file starts.
    pub fn magic(self) -> &'static [u8] {
        match self {
            Self::Png | Self::Png16 => b"\x89PNG\r\n\x1a\n",
            Self::Jpg => b"\xff\xd8\xff",
            Self::Exr => b"\x76\x2f\x31\x01",
        }
    }

    pub fn has_more_than_8_bits(self) -> bool {
        matches!(self, Self::Png16 | Self::Exr)
    }

    /// The file's bytes, with `note` among its metadata.
    pub fn encode(self, frame: Frame, note: &str) -> Vec<u8> {
        let keeps_alpha = frame.transparent;
        match self {
            Self::Png => png(&frame.display().to_8_bits(), keeps_alpha, note, |channel| [channel]),
            Self::Png16 => png(&frame.display().to_16_bits(), keeps_alpha, note, u16::to_be_bytes),
            Self::Jpg => jpeg(&frame.display().over_black().to_8_bits(), note),
            Self::Exr => exr_file::encode(&frame, note),
        }
    }
}

/// Any picture file as it shows on a screen. `tonemap` is for those that hold linear light.
pub fn decode(bytes: &[u8], name: &Path, tonemap: ToneMap) -> import::Result<Display> {
    if bytes.starts_with(Format::Exr.magic()) {
        return exr_file::decode(bytes, tonemap).map(Frame::display);
    }
    let picture = import::picture::decode(bytes, name, |pixels| {
        import::AssetReader::default().make_room(pixels, size_of::<Vec4>())
    })?;
    let (size, linear) = (
        UVec2::new(picture.width(), picture.height()),
        import::picture::holds_linear_light(&picture),
    );
    let pixels = Grid {
        size,
        pixels: picture.into_rgba32f().chunks_exact(4).map(Vec4::from_slice).collect(),
    };
    Ok(if linear {
        Display::new(pixels, tonemap)
    } else {
        Display(pixels)
    })
}

/// An opaque or transparent 8-bit PNG, for anything that is not a frame.
pub fn png8(pixels: &Grid<[u8; 4]>, note: &str) -> Vec<u8> {
    png(
        pixels,
        pixels.pixels.iter().any(|pixel| pixel[3] < u8::MAX),
        note,
        |channel| [channel],
    )
}

fn png<T: Copy, const BYTES: usize>(
    pixels: &Grid<[T; 4]>,
    alpha: bool,
    note: &str,
    to_bytes: impl Fn(T) -> [u8; BYTES],
) -> Vec<u8> {
    let channels = if alpha { 4 } else { 3 };
    let mut samples = Vec::with_capacity(pixels.pixels.len() * channels * BYTES);
    pixels.pixels.iter().for_each(|pixel| {
        pixel[..channels]
            .iter()
            .for_each(|&channel| samples.extend(to_bytes(channel)))
    });
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.size.x, pixels.size.y);
    encoder.set_color(if alpha {
        png::ColorType::Rgba
    } else {
        png::ColorType::Rgb
    });
    encoder.set_depth(if BYTES == 2 {
        png::BitDepth::Sixteen
    } else {
        png::BitDepth::Eight
    });
    encoder.set_compression(png::Compression::Fast);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let write = || {
        encoder.add_text_chunk(PNG_KEYWORD.into(), note.into())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&samples)?;
        writer.finish()
    };
    write().expect("the size is valid, and the note is ASCII");
    file
}

fn jpeg(pixels: &Grid<[u8; 4]>, note: &str) -> Vec<u8> {
    let rgb: Vec<u8> = pixels.pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let mut file = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY);
    encoder
        .encode(&rgb, pixels.size.x, pixels.size.y, image::ExtendedColorType::Rgb8)
        .expect("the size is valid");
    // A comment segment, after the JFIF one that must come first.
    let after_jfif = 4 + usize::from(u16::from_be_bytes([file[4], file[5]]));
    file.splice(
        after_jfif..after_jfif,
        [
            &b"\xff\xfe"[..],
            &(note.len() as u16 + 2).to_be_bytes(),
            note.as_bytes(),
        ]
        .concat(),
    );
    file
}
