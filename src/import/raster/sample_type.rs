//! How PDS3 stores a number (PDS Standards Reference, appendix C).

use crate::import::{Result, raster::full_scale_of};

/// The prefixes of a SAMPLE_TYPE.
const BIG_ENDIAN_MACHINES: [&str; 5] = ["MSB", "SUN", "MAC", "IEEE", "IBM"];
const LITTLE_ENDIAN_MACHINES: [&str; 4] = ["LSB", "PC", "VAX", "VAXG"];

const IBM_EXPONENT_BITS: u32 = 7;
const IBM_EXPONENT_BIAS: i32 = 64;

#[derive(Clone, Copy)]
pub struct SampleType {
    pub bytes: usize,
    is_little_endian: bool,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Unsigned,
    Signed,
    Ieee,
    Vax {
        exponent_bits: u32,
    },
    /// System/360's hexadecimal floating point.
    Ibm,
}

impl SampleType {
    pub fn new(name: &str, bits: u64) -> Result<Self> {
        let (machine, kind) = match name.split_once('_') {
            Some((machine, kind)) if machine != "UNSIGNED" => (machine, kind),
            _ => ("MSB", name),
        };
        let is_little_endian = LITTLE_ENDIAN_MACHINES.contains(&machine);
        let is_known = is_little_endian || BIG_ENDIAN_MACHINES.contains(&machine);
        let encoding = match (machine, kind, bits) {
            (_, "UNSIGNED_INTEGER", 8 | 16 | 32 | 64) if is_known => Encoding::Unsigned,
            (_, "INTEGER" | "SIGNED_INTEGER", 8 | 16 | 32 | 64) if is_known => Encoding::Signed,
            ("VAX", "REAL" | "DOUBLE", 32 | 64) => Encoding::Vax { exponent_bits: 8 },
            ("VAXG", "REAL", 64) => Encoding::Vax { exponent_bits: 11 },
            ("IBM", "REAL", 32 | 64) => Encoding::Ibm,
            (_, "REAL" | "FLOAT", 32 | 64) if is_known => Encoding::Ieee,
            _ => {
                return Err(format!(
                    "samples of {bits} bits and SAMPLE_TYPE {name} are not plain numbers that rushes reads"
                ));
            }
        };
        Ok(Self {
            bytes: bits as usize / 8,
            is_little_endian,
            encoding,
        })
    }

    /// The largest number that it can store; `None` for floats.
    pub fn full_scale(self) -> Option<f64> {
        let bits = 8 * self.bytes as i32;
        match self.encoding {
            Encoding::Unsigned => Some(full_scale_of(bits, false)),
            Encoding::Signed => Some(full_scale_of(bits, true)),
            _ => None,
        }
    }

    /// The sample at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = match (self.encoding, self.is_little_endian, &bytes[..self.bytes]) {
            // A VAX real is little-endian words, the most significant first.
            (Encoding::Vax { .. }, _, bytes) => bytes.chunks(2).flat_map(|word| word.iter().rev()).fold(0, append),
            // The commonest case, kept apart for speed.
            (_, true, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            (_, true, bytes) => bytes.iter().rev().fold(0, append),
            (_, false, bytes) => bytes.iter().fold(0, append),
        };
        self.value_of(bits)
    }

    pub fn value_of(self, bits: u64) -> f64 {
        let unused_bits = 64 - 8 * self.bytes as u32;
        let left_aligned = bits << unused_bits;
        match self.encoding {
            Encoding::Unsigned => (left_aligned >> unused_bits) as f64,
            Encoding::Signed => (left_aligned as i64 >> unused_bits) as f64,
            Encoding::Ieee if self.bytes == 4 => f32::from_bits(bits as u32).into(),
            Encoding::Ieee => f64::from_bits(bits),
            Encoding::Vax { exponent_bits } => {
                let float = FloatFields::split(left_aligned, exponent_bits);
                if float.exponent == 0 {
                    return 0.0;
                }
                // Its significand is 0.1f in binary where IEEE's is 1.f, which adds one to the bias.
                let bias = (1 << (exponent_bits - 1)) + 1;
                float.sign * (1.0 + float.fraction) * 2f64.powi(float.exponent - bias)
            }
            Encoding::Ibm => {
                let float = FloatFields::split(left_aligned, IBM_EXPONENT_BITS);
                float.sign * float.fraction * 16f64.powi(float.exponent - IBM_EXPONENT_BIAS)
            }
        }
    }
}

struct FloatFields {
    sign: f64,
    /// With its bias.
    exponent: i32,
    /// The remaining bits, as a number below 1.
    fraction: f64,
}

impl FloatFields {
    fn split(left_aligned: u64, exponent_bits: u32) -> Self {
        Self {
            sign: if left_aligned >> 63 == 1 { -1.0 } else { 1.0 },
            exponent: (left_aligned << 1 >> (64 - exponent_bits)) as i32,
            fraction: (left_aligned << (1 + exponent_bits)) as f64 / 2f64.powi(64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_reads_its_well_known_bytes() {
        for (name, bytes, expected) in [
            ("UNSIGNED_INTEGER", &[0xff, 0xfe][..], 65534.0),
            ("MSB_INTEGER", &[0xff, 0xfe], -2.0),
            ("VAX_INTEGER", &[0xfe, 0xff, 0xff, 0xff], -2.0),
            ("PC_UNSIGNED_INTEGER", &[1, 2], 513.0),
            ("SUN_INTEGER", &[0x80], -128.0),
            ("IEEE_REAL", &[0xc0, 0x20, 0, 0], -2.5),
            ("PC_REAL", &[0, 0, 0, 0, 0, 0, 0xf8, 0x3f], 1.5),
            ("VAX_REAL", &[0x80, 0x40, 0, 0], 1.0),
            ("VAX_REAL", &[0x60, 0xc1, 0, 0], -3.5),
            ("VAXG_REAL", &[0x10, 0x40, 0, 0, 0, 0, 0, 0], 1.0),
            ("IBM_REAL", &[0xc2, 0x76, 0xa0, 0], -118.625),
        ] {
            assert_eq!(
                SampleType::new(name, 8 * bytes.len() as u64).unwrap().read(bytes),
                expected,
                "{name}"
            );
        }
        assert!(SampleType::new("PC_COMPLEX", 64).is_err() && SampleType::new("MSB_INTEGER", 12).is_err());
    }
}
