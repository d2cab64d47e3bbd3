//! Arrays of numbers, as scientific formats store them.

use crate::import::{Result, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Endian {
    Little,
    Big,
}

impl Scalar {
    /// By its name in PLY or in either kind of VTK.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().trim_start_matches("vtktype") {
            "char" | "signed_char" | "int8" => Self::I8,
            "uchar" | "unsigned_char" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "unsigned_short" | "uint16" => Self::U16,
            "int" | "int32" | "vtkidtype" => Self::I32,
            "uint" | "unsigned_int" | "uint32" => Self::U32,
            "long" | "int64" => Self::I64,
            "unsigned_long" | "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return Err(format!("`{}` is not a type of number", words::shortened(name))),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The number at the start of `bytes`, which must hold it.
    #[inline]
    pub fn read(self, bytes: &[u8], endian: Endian) -> f64 {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk().expect("the caller has checked the length");
                match endian {
                    Endian::Little => <$type>::from_le_bytes(bytes),
                    Endian::Big => <$type>::from_be_bytes(bytes),
                }
            }};
        }
        match self {
            Self::I8 => read!(i8).into(),
            Self::U8 => read!(u8).into(),
            Self::I16 => read!(i16).into(),
            Self::U16 => read!(u16).into(),
            Self::I32 => read!(i32).into(),
            Self::U32 => read!(u32).into(),
            Self::I64 => read!(i64) as f64,
            Self::U64 => read!(u64) as f64,
            Self::F16 => read!(half::f16).into(),
            Self::F32 => read!(f32).into(),
            Self::F64 => read!(f64),
        }
    }

    /// What stands for full brightness in a colour of this type, where the type tells.
    pub fn full_scale(self) -> Option<f32> {
        match self {
            Self::U8 => Some(255.0),
            Self::U16 => Some(65_535.0),
            _ => None,
        }
    }
}

/// In single precision where that loses nothing.
#[derive(Clone, Debug)]
pub enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Values {
    pub fn new(scalar: Scalar) -> Self {
        if scalar.size() <= 2 || scalar == Scalar::F32 {
            Self::Single(Vec::new())
        } else {
            Self::Double(Vec::new())
        }
    }

    /// All the whole numbers in `bytes`.
    pub fn decode(bytes: &[u8], scalar: Scalar, endian: Endian) -> Self {
        let mut values = Self::new(scalar);
        values.extend(bytes.chunks_exact(scalar.size()).map(|each| scalar.read(each, endian)));
        values
    }

    pub fn extend(&mut self, numbers: impl IntoIterator<Item = f64>) {
        match self {
            Self::Single(values) => values.extend(numbers.into_iter().map(|number| number as f32)),
            Self::Double(values) => values.extend(numbers),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        match self {
            Self::Single(values) => values[index].into(),
            Self::Double(values) => values[index],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// As counts or as the numbers of points.
    pub fn indices(&self) -> Result<Vec<u32>> {
        self.iter().map(index).collect()
    }
}

pub fn index(number: f64) -> Result<u32> {
    let whole = number as u32;
    if f64::from(whole) == number {
        Ok(whole)
    } else {
        Err(format!("{number} is not a count or an index"))
    }
}
