//! Reads a file in which lines, words and binary arrays follow one another.

use super::values::{Endian, Scalar, Values};
use crate::{
    base::escaped_text,
    import::{Result, words},
};

pub const CUT_SHORT: &str = "it ends early, as if it were cut short or still being written";

pub struct Scanner<'a> {
    bytes: &'a [u8],
    position: usize,
    /// How its arrays are stored. `None` is as text.
    pub binary: Option<Endian>,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes: bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes),
            position: 0,
            binary: None,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// Adds the place that reading has reached to an error.
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|cause| {
            if cause == CUT_SHORT {
                return cause;
            }
            if self.binary.is_some() {
                return format!("at byte {}, {cause}", self.position);
            }
            let read = words::text_of(self.bytes[..self.position].trim_ascii_end());
            format!("on line {}, {cause}", read.matches('\n').count() + 1)
        })
    }

    /// The rest of the line, trimmed. `None` at the file's end.
    pub fn line(&mut self) -> Option<String> {
        let rest = self.rest();
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line_end = if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        self.position += (length + line_end).min(rest.len());
        Some(escaped_text::decode(&rest[..length]).trim().into())
    }

    /// The next line that is not blank.
    pub fn full_line(&mut self) -> Option<String> {
        self.skip_spaces();
        self.line()
    }

    pub fn skip_spaces(&mut self) {
        self.position = self.bytes.len() - self.rest().trim_ascii_start().len();
    }

    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_spaces();
        let rest = self.rest();
        let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
        self.position += length;
        (length > 0).then(|| &rest[..length])
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..length).ok_or(CUT_SHORT)?;
        self.position += length;
        Ok(taken)
    }

    /// It may be NaN, as a solver's often are.
    #[inline]
    pub fn number(&mut self, scalar: Scalar) -> Result<f64> {
        if let Some(endian) = self.binary {
            return Ok(scalar.read(self.take(scalar.size())?, endian));
        }
        let word = String::from_utf8_lossy(self.word().ok_or(CUT_SHORT)?);
        match word.parse() {
            Ok(number) => Ok(number),
            Err(_) if words::is_not_finite(&word) => Ok(f64::NAN),
            Err(_) => words::number(&word),
        }
    }

    /// Memory grows only with what the file really holds, whatever `count` claims.
    pub fn array(&mut self, scalar: Scalar, count: usize) -> Result<Values> {
        if let Some(endian) = self.binary {
            return Ok(Values::decode(
                self.take(count.saturating_mul(scalar.size()))?,
                scalar,
                endian,
            ));
        }
        let mut values = Values::new(scalar);
        for _ in 0..count {
            values.extend([self.number(scalar)?]);
        }
        Ok(values)
    }
}
