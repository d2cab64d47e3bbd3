//! The record inside every frame file: what it shows, what drew it, and a checksum.
//!
//! Being inside, it is written in the same step as the pixels and travels with them, so any number of processes can
//! share a folder with no lock.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::{atomic_file::SIGNATURE, digest::Digest};

/// A stamp starts within this many bytes of the file's start.
pub const SEARCHED: usize = 1 << 16;

/// Each field keeps its width, so that a stamp can be changed in place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// Of the timeline, assets, settings and renderer that the frame belongs to.
    pub cut: String,
    /// Of all that decides this one frame's pixels.
    pub content: String,
    /// Its number in the film.
    pub frame: u32,
    pub adapter: String,
    length: String,
    /// Of the file, up to this value and from four bytes after the stamp, where PNG keeps a CRC of it.
    checksum: String,
}

pub enum Integrity {
    Whole,
    /// As long as it was, with other bytes.
    Corrupt,
    /// Cut short, or saved again by another program.
    Resized,
}

impl Stamp {
    pub fn new(cut: &Digest, content: &Digest, frame: u32, adapter: &str) -> Self {
        let adapter = ascii(adapter);
        Self {
            cut: cut.to_string(),
            content: content.to_string(),
            frame,
            adapter,
            length: "0".repeat(12),
            checksum: "0".repeat(64),
        }
    }

    pub fn text(&self) -> String {
        format!(
            "{SIGNATURE} {}",
            serde_json::to_string(self).expect("it holds only text and numbers")
        )
    }

    /// The stamp, and where its text lies.
    pub fn find(file: &[u8]) -> Option<(Self, Range<usize>)> {
        note_in::<Self>(file)
            .filter(|(stamp, place)| stamp.checksum.len() == 64 && stamp.text().as_bytes() == &file[place.clone()])
    }

    pub fn integrity(&self, file: &[u8], place: &Range<usize>) -> Integrity {
        match self.length.parse() == Ok(file.len()) {
            true if self.checksum == checksum(file, place) => Integrity::Whole,
            true => Integrity::Corrupt,
            false => Integrity::Resized,
        }
    }

    /// Writes the file's length and checksum into the stamp that it holds, and with them a new cut.
    pub fn seal(file: &mut [u8], cut: Option<&Digest>) {
        let Some((mut stamp, place)) = Self::find(file) else {
            return;
        };
        stamp.cut = cut.map_or(stamp.cut, Digest::to_string);
        stamp.length = format!("{:012}", file.len());
        file[place.clone()].copy_from_slice(stamp.text().as_bytes());
        stamp.checksum = checksum(file, &place);
        file[place.clone()].copy_from_slice(stamp.text().as_bytes());
        if file.starts_with(b"\x89PNG") {
            let chunk = place.start - "tEXt".len() - PNG_KEYWORD.len() - 1..place.end;
            let crc = crc32fast::hash(&file[chunk]);
            file[place.end..place.end + 4].copy_from_slice(&crc.to_be_bytes());
        }
    }
}

pub const PNG_KEYWORD: &str = "rushes";

/// The JSON after a file's signature, and where the two lie.
pub fn note_in<T: serde::de::DeserializeOwned>(file: &[u8]) -> Option<(T, Range<usize>)> {
    let start = memchr::memmem::find(&file[..file.len().min(SEARCHED)], SIGNATURE.as_bytes())?;
    let json = start + SIGNATURE.len();
    let mut values = serde_json::Deserializer::from_slice(&file[json..]).into_iter();
    Some((values.next()?.ok()?, start..json + values.byte_offset()))
}

/// The formats' text fields agree on nothing wider.
pub fn ascii(text: &str) -> String {
    text.chars()
        .filter(|letter| letter.is_ascii() && !letter.is_control())
        .collect()
}

fn checksum(file: &[u8], place: &Range<usize>) -> String {
    let value_starts = place.end - "\"}".len() - 64;
    let after = file.get(place.end + 4..).unwrap_or_default();
    blake3::Hasher::new()
        .update(&file[..value_starts])
        .update(after)
        .finalize()
        .to_string()
}
