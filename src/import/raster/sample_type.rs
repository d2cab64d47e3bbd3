//! How PDS3 stores a number (PDS Standards Reference, appendix C).

use crate::import::Result;

#[derive(Clone, Copy)]
pub struct SampleType {
    pub bytes: usize,
    little_endian: bool,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Unsigned,
    Signed,
    Ieee,
    Vax { exponent_bits: u32 },
    Ibm,
}

impl SampleType {
    pub fn new(name: &str, bits: u64) -> Result<Self> {
        let (machine, kind) = match name.split_once('_') {
            Some((machine, kind)) if machine != "UNSIGNED" => (machine, kind),
            _ => ("MSB", name),
        };
        let known = ["MSB", "SUN", "MAC", "IEEE", "IBM", "LSB", "PC", "VAX", "VAXG"].contains(&machine);
        let encoding = match (machine, kind, bits) {
            (_, "UNSIGNED_INTEGER", 8 | 16 | 32 | 64) if known => Encoding::Unsigned,
            (_, "INTEGER" | "SIGNED_INTEGER", 8 | 16 | 32 | 64) if known => Encoding::Signed,
            ("VAX", "REAL" | "DOUBLE", 32 | 64) => Encoding::Vax { exponent_bits: 8 },
            ("VAXG", "REAL", 64) => Encoding::Vax { exponent_bits: 11 },
            ("IBM", "REAL", 32 | 64) => Encoding::Ibm,
            (_, "REAL" | "FLOAT", 32 | 64) if known => Encoding::Ieee,
            _ => {
                return Err(format!(
                    "samples of {bits} bits and SAMPLE_TYPE {name} are not plain numbers that rushes reads"
                ));
            }
        };
        Ok(Self {
            bytes: bits as usize / 8,
            little_endian: ["LSB", "PC", "VAX", "VAXG"].contains(&machine),
            encoding,
        })
    }

    pub fn white(self) -> Option<f64> {
        match self.encoding {
            Encoding::Unsigned => Some(2f64.powi(8 * self.bytes as i32) - 1.0),
            Encoding::Signed => Some(2f64.powi(8 * self.bytes as i32 - 1) - 1.0),
            _ => None,
        }
    }

    /// The sample at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        self.value_of(match (self.encoding, self.little_endian, &bytes[..self.bytes]) {
            // A VAX real is little-endian words, the most significant first.
            (Encoding::Vax { .. }, _, bytes) => bytes.chunks(2).flat_map(|word| word.iter().rev()).fold(0, push),
            (_, true, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            (_, true, bytes) => bytes.iter().rev().fold(0, push),
            (_, false, bytes) => bytes.iter().fold(0, push),
        })
    }

    pub fn value_of(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.bytes as u32;
        let top = bits << unused;
        // The sign, the exponent, and the rest as a fraction below 1.
        let fields = |exponent_bits: u32| {
            (
                if top >> 63 == 1 { -1.0 } else { 1.0 },
                (top << 1 >> (64 - exponent_bits)) as i32,
                (top << (1 + exponent_bits)) as f64 / 2f64.powi(64),
            )
        };
        match self.encoding {
            Encoding::Unsigned => (top >> unused) as f64,
            Encoding::Signed => (top as i64 >> unused) as f64,
            Encoding::Ieee if self.bytes == 4 => f32::from_bits(bits as u32).into(),
            Encoding::Ieee => f64::from_bits(bits),
            Encoding::Vax { exponent_bits } => match fields(exponent_bits) {
                (_, 0, _) => 0.0,
                (sign, exponent, fraction) => {
                    sign * (1.0 + fraction) * 2f64.powi(exponent - (1 << (exponent_bits - 1)) - 1)
                }
            },
            Encoding::Ibm => {
                let (sign, exponent, fraction) = fields(7);
                sign * fraction * 16f64.powi(exponent - 64)
            }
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
