//! The data arrays of VTK's XML files: as text, inline or appended, raw or in base64, and compressed or not.

use std::{borrow::Cow, io::Read};

use base64::{Engine, engine::general_purpose::STANDARD};
use roxmltree::Node;

use crate::{
    geometry::cells::Cells,
    import::{
        AssetReader, Result,
        dataset::{
            field::Field,
            scanner::{CUT_SHORT, Scanner},
            values::{Endian, Scalar, Values},
        },
        words,
    },
};

#[derive(Clone, Copy)]
enum Compressor {
    Zlib,
    Lz4,
    Lzma,
}

/// What the arrays of one file share.
pub struct Arrays<'a> {
    endian: Endian,
    /// Of the sizes before each array.
    header: Scalar,
    compressor: Option<Compressor>,
    appended: Stream<'a>,
    reader: &'a AssetReader,
}

#[derive(Clone, Copy)]
struct Stream<'a> {
    bytes: &'a [u8],
    is_base64: bool,
}

impl<'a> Stream<'a> {
    /// The first `length` bytes. Base64 may be padded after the sizes and start anew, or may run on.
    fn head(&self, length: usize) -> Result<Cow<'a, [u8]>> {
        if !self.is_base64 {
            return Ok(self.bytes.get(..length).ok_or(CUT_SHORT)?.into());
        }
        let mut decoded = Vec::new();
        let mut rest = self.bytes;
        while decoded.len() < length {
            let wanted = rest.get(..(length - decoded.len()).div_ceil(3).saturating_mul(4));
            let wanted = wanted.ok_or(CUT_SHORT)?;
            let run = memchr::memchr(b'=', wanted).map_or(wanted.len(), |at| at / 4 * 4 + 4);
            let result = STANDARD.decode_vec(&wanted[..run], &mut decoded);
            result.map_err(|cause| format!("its base64 is damaged: {cause}"))?;
            rest = &rest[run..];
        }
        decoded.truncate(length);
        Ok(decoded.into())
    }
}

impl<'a> Arrays<'a> {
    /// `appended` is all that follows the `_` in `<AppendedData>`.
    pub fn new(root: Node<'_, '_>, appended: &'a [u8], reader: &'a AssetReader) -> Result<Self> {
        let compressor = match root.attribute("compressor").unwrap_or_default() {
            "" => None,
            "vtkZLibDataCompressor" => Some(Compressor::Zlib),
            "vtkLZ4DataCompressor" => Some(Compressor::Lz4),
            "vtkLZMADataCompressor" => Some(Compressor::Lzma),
            other => return Err(format!("its compressor, `{}`, is unknown", words::shortened(other))),
        };
        let is_big = root.attribute("byte_order") == Some("BigEndian");
        let encoding = root.children().find_map(|child| child.attribute("encoding"));
        Ok(Self {
            endian: if is_big { Endian::Big } else { Endian::Little },
            header: Scalar::named(root.attribute("header_type").unwrap_or("UInt32"))?,
            compressor,
            appended: Stream {
                bytes: appended,
                is_base64: encoding != Some("raw"),
            },
            reader,
        })
    }

    pub fn read(&self, element: Node<'_, '_>) -> Result<Field> {
        let name = element.attribute("Name").unwrap_or_default();
        let line = || element.document().text_pos_at(element.range().start).row;
        self.read_field(element, name).map_err(|cause| match cause.as_str() {
            CUT_SHORT => cause,
            _ => format!("in the array on line {}, {cause}", line()),
        })
    }

    fn read_field(&self, element: Node<'_, '_>, name: &str) -> Result<Field> {
        let count = |attribute: &str, default: usize| match element.attribute(attribute) {
            Some(text) => text.trim().parse().map_err(|_| format!("`{attribute}` is not a count")),
            None => Ok(default),
        };
        let scalar = Scalar::named(element.attribute("type").unwrap_or_default())?;
        let text = || {
            let texts = element.children().filter(Node::is_text);
            texts.filter_map(|child| child.text()).collect::<String>()
        };
        let values = match element.attribute("format").unwrap_or("ascii") {
            "appended" => {
                let bytes = self.appended.bytes.get(count("offset", 0)?..).ok_or(CUT_SHORT)?;
                self.decode(Stream { bytes, ..self.appended }, scalar)?
            }
            "binary" => {
                let mut bytes = text().into_bytes();
                bytes.retain(|byte| !byte.is_ascii_whitespace());
                self.decode(
                    Stream {
                        bytes: &bytes,
                        is_base64: true,
                    },
                    scalar,
                )?
            }
            _ => {
                let text = text();
                Scanner::new(text.as_bytes()).array(scalar, text.split_ascii_whitespace().count())?
            }
        };
        let components = count("NumberOfComponents", 1)?.clamp(1, u32::MAX as usize);
        Ok(Field::new(name, components, scalar, values))
    }

    fn sizes(&self, stream: Stream<'_>, count: usize) -> Result<Vec<usize>> {
        let bytes = stream.head(count.saturating_mul(self.header.size()))?;
        let sizes = Values::decode(&bytes, self.header, self.endian);
        Ok(sizes.iter().map(|size| size as usize).collect())
    }

    fn decode(&self, stream: Stream<'_>, scalar: Scalar) -> Result<Values> {
        if stream.bytes.is_empty() {
            return Ok(Values::new(scalar));
        }
        let first = self.sizes(stream, 1)?[0];
        let Some(compressor) = self.compressor else {
            let bytes = stream.head(first.saturating_add(self.header.size()))?;
            return Ok(Values::decode(&bytes[self.header.size()..], scalar, self.endian));
        };
        // The count of blocks, the size of each but the last, that of the last, and then each one's compressed size.
        let sizes = self.sizes(stream, first.saturating_add(3))?;
        let block_size = sizes[1];
        self.reader.reserve(first, block_size)?;
        let start = sizes.len() * self.header.size();
        let bytes = stream.head(sizes[3..].iter().fold(start, |sum, size| sum.saturating_add(*size)))?;
        let mut rest = &bytes[start..];
        let mut unpacked = Vec::new();
        for &size in &sizes[3..] {
            let (block, after) = rest.split_at(size);
            let result = compressor.unpack(block, block_size, &mut unpacked);
            result.map_err(|cause| format!("it cannot be unpacked: {cause}"))?;
            rest = after;
        }
        Ok(Values::decode(&unpacked, scalar, self.endian))
    }
}

impl Compressor {
    fn unpack(self, block: &[u8], max_size: usize, unpacked: &mut Vec<u8>) -> std::io::Result<()> {
        let mut read = |decoder: &mut dyn Read| decoder.take(max_size as u64).read_to_end(unpacked).map(drop);
        match self {
            Self::Zlib => read(&mut flate2::read::ZlibDecoder::new(block)),
            Self::Lzma => read(&mut lzma_rust2::XzReader::new(block, false)),
            Self::Lz4 => read(&mut &lz4_flex::block::decompress(block, max_size).map_err(std::io::Error::other)?[..]),
        }
    }
}

/// `ends` has where each cell's points end.
pub fn cells_of(points: &[u32], ends: &[u32]) -> Result<Cells> {
    let mut cells = Cells::default();
    for (cell, &end) in ends.iter().enumerate() {
        let own = points.get(cells.corners.len()..end as usize);
        cells.push(
            own.ok_or_else(|| format!("the offset of cell {cell} lies outside its list"))?
                .iter()
                .copied(),
        );
    }
    Ok(cells)
}
