//! The record inside every frame file: what it shows, what drew it, and a checksum.
//!
//! Being inside, it is written in the same step as the pixels and travels with them, so any number of processes can
//! share a folder with no lock.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::{digest::Digest, ownership::SIGNATURE};

/// A stamp starts within this many bytes of the file's start.
pub const SEARCHED: usize = 1 << 16;

/// The name of the `tEXt` chunk that holds a PNG's stamp.
pub const PNG_KEYWORD: &str = "rushes";

const LENGTH_DIGITS: usize = 12;
const CHECKSUM_DIGITS: usize = 64;
/// A PNG chunk is followed by a CRC of this many bytes.
const PNG_CRC_BYTES: usize = 4;

/// The fields that `seal` changes have fixed widths, so that it can rewrite a stamp in place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// A digest of the timeline, assets, settings and renderer that the frame belongs to.
    pub cut: String,
    /// A digest of all that decides this one frame's pixels.
    pub content: String,
    /// In an EXR, a digest of the part of that which needs the renderer: all but the grade and the overlays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub light: Option<String>,
    /// Its number in the film.
    pub frame: u32,
    pub adapter: String,
    /// The file's, in bytes.
    length: String,
    /// A hash of the file, less what depends on the hash itself: this value, the end of the stamp, and the four bytes
    /// after it, where a PNG has the chunk's CRC. It must be the last field.
    checksum: String,
}

/// As the stamp's fields of these names.
pub struct FrameDigests {
    pub content: String,
    pub light: Option<String>,
}

pub enum Integrity {
    Whole,
    /// As long as it was, with other bytes.
    Corrupt,
    /// Cut short, or saved again by another program.
    Resized,
}

impl Stamp {
    pub fn new(cut: &Digest, digests: &FrameDigests, frame: u32, adapter: &str) -> Self {
        Self {
            cut: cut.to_string(),
            content: digests.content.clone(),
            light: digests.light.clone(),
            frame,
            adapter: ascii(adapter),
            length: "0".repeat(LENGTH_DIGITS),
            checksum: "0".repeat(CHECKSUM_DIGITS),
        }
    }

    pub fn text(&self) -> String {
        let json = serde_json::to_string(self).expect("it holds only text and numbers");
        format!("{SIGNATURE} {json}")
    }

    /// A file's stamp and its range of bytes. It must be spelt exactly as `text` would spell it, or it could not be
    /// rewritten in place.
    pub fn find(file: &[u8]) -> Option<(Self, Range<usize>)> {
        let (stamp, range) = note_in::<Self>(file)?;
        if stamp.checksum.len() != CHECKSUM_DIGITS || stamp.text().as_bytes() != &file[range.clone()] {
            return None;
        }
        Some((stamp, range))
    }

    /// `range` is where `find` found this stamp.
    pub fn integrity(&self, file: &[u8], range: &Range<usize>) -> Integrity {
        if self.length.parse() != Ok(file.len()) {
            Integrity::Resized
        } else if self.checksum != checksum(file, range) {
            Integrity::Corrupt
        } else {
            Integrity::Whole
        }
    }

    /// Writes the file's length and checksum into the stamp that it holds, and `new_cut` too if there is one.
    pub fn seal(file: &mut [u8], new_cut: Option<&Digest>) {
        let Some((mut stamp, range)) = Self::find(file) else {
            return;
        };
        if let Some(cut) = new_cut {
            stamp.cut = cut.to_string();
        }
        stamp.length = format!("{:0LENGTH_DIGITS$}", file.len());
        // The checksum covers the other fields, so they go in first.
        file[range.clone()].copy_from_slice(stamp.text().as_bytes());
        stamp.checksum = checksum(file, &range);
        file[range.clone()].copy_from_slice(stamp.text().as_bytes());
        if file.starts_with(b"\x89PNG") {
            update_png_crc(file, &range);
        }
    }
}

/// The JSON value that follows a file's signature, and the range of bytes that the two span.
pub fn note_in<T: serde::de::DeserializeOwned>(file: &[u8]) -> Option<(T, Range<usize>)> {
    let head = &file[..file.len().min(SEARCHED)];
    let start = memchr::memmem::find(head, SIGNATURE.as_bytes())?;
    let json_start = start + SIGNATURE.len();
    let mut values = serde_json::Deserializer::from_slice(&file[json_start..]).into_iter();
    let value = values.next()?.ok()?;
    Some((value, start..json_start + values.byte_offset()))
}

/// Keeps only printable ASCII, which is all that the text fields of PNG, JPEG and OpenEXR agree on.
pub fn ascii(text: &str) -> String {
    text.chars()
        .filter(|letter| letter.is_ascii() && !letter.is_control())
        .collect()
}

fn checksum(file: &[u8], stamp: &Range<usize>) -> String {
    let value_start = stamp.end - "\"}".len() - CHECKSUM_DIGITS;
    let before = &file[..value_start];
    let after = file.get(stamp.end + PNG_CRC_BYTES..).unwrap_or_default();
    blake3::Hasher::new()
        .update(before)
        .update(after)
        .finalize()
        .to_string()
}

/// The CRC covers the chunk's type and its data: the keyword, a zero byte and the stamp.
pub fn update_png_crc(file: &mut [u8], stamp: &Range<usize>) {
    let chunk_start = stamp.start - "tEXt".len() - PNG_KEYWORD.len() - 1;
    let crc = crc32fast::hash(&file[chunk_start..stamp.end]);
    file[stamp.end..stamp.end + PNG_CRC_BYTES].copy_from_slice(&crc.to_be_bytes());
}
