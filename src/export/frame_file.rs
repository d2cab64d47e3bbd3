//! Frames as PNG, JPEG or OpenEXR files, and back.

use std::{io::Cursor, path::Path};

use glam::{UVec2, Vec4};
use serde::{Deserialize, Serialize};

use super::{
    exr_file::{self, LightFormat, Notes, Primaries},
    frame::{Encoding, Frame},
    stamp::{self, PNG_KEYWORD},
};
use crate::{
    base::{
        files,
        ownership::{self, SIGNATURE},
        picture::Grid,
    },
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
    /// EXR with its light in half floats
    Exr16,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png | Self::Png16 => "png",
            Self::Jpg => "jpg",
            Self::Exr | Self::Exr16 => "exr",
        }
    }

    /// The bytes that every such file starts with.
    pub fn magic(self) -> &'static [u8] {
        match self {
            Self::Png | Self::Png16 => b"\x89PNG\r\n\x1a\n",
            Self::Jpg => b"\xff\xd8\xff",
            Self::Exr | Self::Exr16 => b"\x76\x2f\x31\x01",
        }
    }

    pub fn has_more_than_8_bits(self) -> bool {
        matches!(self, Self::Png16 | Self::Exr | Self::Exr16)
    }

    pub fn is_exr(self) -> bool {
        self.encoding() == Encoding::Linear
    }

    /// What it needs of a frame.
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Png | Self::Png16 | Self::Jpg => Encoding::Display,
            Self::Exr | Self::Exr16 => Encoding::Linear,
        }
    }

    /// The file's bytes. Only an EXR has `primaries` and names its grade.
    pub fn encode(self, frame: Frame, primaries: Primaries, notes: Notes<'_>) -> Vec<u8> {
        let keeps_alpha = frame.grading.is_transparent;
        let comment = notes.stamp;
        match self {
            Self::Png => png(&frame.display().to_8_bits(), keeps_alpha, comment, u8::to_be_bytes),
            Self::Png16 => png(&frame.display().to_16_bits(), keeps_alpha, comment, u16::to_be_bytes),
            Self::Jpg => jpeg(&frame.display().over_black().to_8_bits(), comment),
            Self::Exr | Self::Exr16 => exr_file::encode(
                &frame,
                LightFormat {
                    is_half: self == Self::Exr16,
                    primaries,
                },
                notes,
            ),
        }
    }
}

/// Any picture file as it shows on a screen. `tonemap` is for those that hold linear light.
pub fn decode(bytes: &[u8], name: &Path, tonemap: ToneMap) -> import::Result<Display> {
    if bytes.starts_with(Format::Exr.magic()) {
        return exr_file::decode(bytes, files::folder_of(name), tonemap).map(Frame::display);
    }
    let picture = import::picture::decode(bytes, name, |pixels| {
        import::AssetReader::default().reserve(pixels, size_of::<Vec4>())
    })?;
    let size = UVec2::new(picture.width(), picture.height());
    let is_linear = import::picture::holds_linear_light(&picture);
    let pixels = Grid {
        size,
        pixels: picture.into_rgba32f().chunks_exact(4).map(Vec4::from_slice).collect(),
    };
    if is_linear {
        Ok(Display::new(pixels, tonemap))
    } else {
        Ok(Display(pixels))
    }
}

/// An 8-bit PNG for anything that is not a frame. It has alpha only if some pixel needs it.
pub fn png8(pixels: &Grid<[u8; 4]>, comment: &str) -> Vec<u8> {
    let has_alpha = pixels.pixels.iter().any(|&[.., alpha]| alpha < u8::MAX);
    png(pixels, has_alpha, comment, u8::to_be_bytes)
}

/// As `png8`, with a checksum.
pub fn sealed_png8(pixels: &Grid<[u8; 4]>) -> Vec<u8> {
    let comment = ownership::blank_comment();
    let mut file = Cursor::new(png8(pixels, &comment));
    let end = ownership::seal(&mut file).expect("it has a blank checksum") as usize;
    let mut bytes = file.into_inner();
    stamp::update_png_crc(&mut bytes, &(end - comment.len()..end));
    bytes
}

/// Whether a file is, byte for byte, what `png8` makes of its pixels with the bare signature.
pub fn is_unsealed_png8(path: &Path) -> bool {
    let bytes = ownership::contents(path);
    let Ok(picture) = import::picture::decode(&bytes, path, |_| Ok(())) else {
        return false;
    };
    let pixels = Grid {
        size: UVec2::new(picture.width(), picture.height()),
        pixels: picture.into_rgba8().as_chunks().0.to_vec(),
    };
    png8(&pixels, SIGNATURE) == bytes
}

fn png<T: Copy, const BYTES: usize>(
    pixels: &Grid<[T; 4]>,
    has_alpha: bool,
    comment: &str,
    to_bytes: impl Fn(T) -> [u8; BYTES],
) -> Vec<u8> {
    let color_type = if has_alpha {
        png::ColorType::Rgba
    } else {
        png::ColorType::Rgb
    };
    let bit_depth = if BYTES == 2 {
        png::BitDepth::Sixteen
    } else {
        png::BitDepth::Eight
    };
    let channels = if has_alpha { 4 } else { 3 };
    let mut samples = Vec::with_capacity(pixels.pixels.len() * channels * BYTES);
    for pixel in &pixels.pixels {
        for &channel in &pixel[..channels] {
            samples.extend(to_bytes(channel));
        }
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.size.x, pixels.size.y);
    encoder.set_color(color_type);
    encoder.set_depth(bit_depth);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let write = || {
        encoder.add_text_chunk(PNG_KEYWORD.into(), comment.into())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&samples)?;
        writer.finish()
    };
    write().expect("the size is valid, and the comment is ASCII");
    file
}

fn jpeg(pixels: &Grid<[u8; 4]>, comment: &str) -> Vec<u8> {
    let rgb: Vec<u8> = pixels.pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let mut file = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY);
    encoder
        .encode(&rgb, pixels.size.x, pixels.size.y, image::ExtendedColorType::Rgb8)
        .expect("the size is valid");
    insert_jpeg_comment(&mut file, comment);
    file
}

/// Adds a comment segment after the JFIF one, which must come first. A segment is a two-byte marker, a two-byte
/// length that counts itself, and its data.
fn insert_jpeg_comment(file: &mut Vec<u8>, comment: &str) {
    const COMMENT_MARKER: &[u8] = b"\xff\xfe";
    // After the markers for the start of the image and for JFIF.
    const JFIF_LENGTH_OFFSET: usize = 4;
    let jfif_length = u16::from_be_bytes([file[JFIF_LENGTH_OFFSET], file[JFIF_LENGTH_OFFSET + 1]]);
    let jfif_end = JFIF_LENGTH_OFFSET + usize::from(jfif_length);
    let length = comment.len() as u16 + 2;
    let segment = [COMMENT_MARKER, &length.to_be_bytes(), comment.as_bytes()].concat();
    file.splice(jfif_end..jfif_end, segment);
}
