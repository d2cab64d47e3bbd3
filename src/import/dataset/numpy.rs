//! Points from NumPy: one array with a row for each, or an archive of arrays by name.

use std::{
    io::{Cursor, Read},
    path::Path,
};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::{
    Dataset, MAX_FIELDS,
    field::Field,
    positions_among,
    scanner::CUT_SHORT,
    values::{Endian, Scalar, Values},
};
use crate::{
    base::files,
    import::{AssetReader, Result},
};

pub fn read(path: &Path, reader: &AssetReader) -> Result<Dataset> {
    let bytes = reader.read(path)?;
    if files::extension(path) == "npz" {
        return read_archive(&bytes, reader);
    }
    let fields = read_array(&bytes, "")?;
    drop(bytes);
    match &fields[..] {
        [only] if only.name.is_empty() => Dataset::of_columns(columns_of(only)?),
        _ => Dataset::of_columns(fields),
    }
}

/// Of an array that has no names.
fn columns_of(array: &Field) -> Result<Vec<Field>> {
    if array.components < 2 {
        return Err("its array needs a row for each point: x, y, z and then any values".into());
    }
    let column = |index: usize| {
        let mut values = Values::new(array.scalar);
        values.extend((0..array.len()).map(|row| array.values.get(row * array.components + index)));
        Field::new(super::column_name(index), 1, array.scalar, values)
    };
    Ok((0..array.components).map(column).collect())
}

/// An array that does not have a row for each point, such as the step's time, is left out.
fn read_archive(bytes: &[u8], reader: &AssetReader) -> Result<Dataset> {
    let damaged = |cause: &dyn std::fmt::Display| format!("{CUT_SHORT}, or is no archive: {cause}");
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(&cause))?;
    let mut fields = Vec::new();
    let mut unread = Vec::new();
    for index in 0..archive.len().min(MAX_FIELDS) {
        let entry = archive.by_index(index).map_err(|cause| damaged(&cause))?;
        let name = entry.name().trim_end_matches(".npy").to_owned();
        let size = entry.size();
        reader.reserve(size as usize, 1)?;
        let mut unpacked = Vec::new();
        entry
            .take(size)
            .read_to_end(&mut unpacked)
            .map_err(|cause| damaged(&cause))?;
        match read_array(&unpacked, &name) {
            Ok(more) => fields.extend(more),
            Err(cause) => unread.push(format!("`{name}` is left out: {cause}")),
        }
    }
    let Some(count) = positions_among(&fields).map(|positions| positions.len()) else {
        return match &fields[..] {
            [only] if only.name == "arr_0" => Dataset::of_columns(columns_of(only)?),
            [] if !unread.is_empty() => Err(unread.remove(0)),
            _ => Dataset::of_columns(fields),
        };
    };
    unread.into_iter().for_each(|warning| reader.warn(warning));
    for field in fields.iter().filter(|field| field.len() != count && field.len() > 1) {
        reader.warn(format!(
            "`{}` is left out: it has {} rows for {count} points",
            field.name,
            field.len()
        ));
    }
    let has_rows = |field: &Field| field.len() == count;
    Dataset::of_columns(fields.into_iter().filter(has_rows).collect())
}

/// One field called `name`, or one for each member of a structured array.
fn read_array(bytes: &[u8], name: &str) -> Result<Vec<Field>> {
    let mut body = bytes;
    let header = NpyHeader::from_reader(&mut body).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::UnexpectedEof => CUT_SHORT.into(),
        _ => format!("it is not an array from `numpy.save`: {cause}"),
    })?;
    let [rows, columns] = match *header.shape() {
        [] => [1, 1],
        [rows] => [rows as usize, 1],
        [rows, columns] if (1..=MAX_FIELDS as u64).contains(&columns) => [rows as usize, columns as usize],
        _ => {
            let shape = header.shape();
            return Err(format!(
                "its shape is {shape:?}; save one step a file, with a row for each point"
            ));
        }
    };
    match header.dtype() {
        DType::Plain(kind) => {
            let (scalar, endian) = scalar_of(&kind).ok_or(format!("its type, {kind}, is not a real number"))?;
            let length = rows.saturating_mul(columns * scalar.size());
            let body = body.get(..length).ok_or(CUT_SHORT)?;
            let place = |index: usize| match header.order() {
                Order::C => index,
                Order::Fortran => index % columns * rows + index / columns,
            };
            let mut values = Values::new(scalar);
            values.extend((0..rows * columns).map(|index| scalar.read(&body[place(index) * scalar.size()..], endian)));
            Ok(vec![Field::new(name, columns, scalar, values)])
        }
        record => read_members(body, &record, rows.saturating_mul(columns)),
    }
}

/// Those that are not numbers are left out.
fn read_members(body: &[u8], record: &DType, count: usize) -> Result<Vec<Field>> {
    let (DType::Record(members), Some(stride @ 1..)) = (record, record.num_bytes()) else {
        return Err("it holds Python objects, and not plain numbers".into());
    };
    let rows = body.get(..count.saturating_mul(stride)).ok_or(CUT_SHORT)?;
    let mut fields = Vec::new();
    let mut offset = 0;
    for member in members {
        let size = member.dtype.num_bytes().unwrap_or_default();
        let mut element = &member.dtype;
        while let DType::Array(_, inner) = element {
            element = inner;
        }
        if let DType::Plain(kind) = element
            && let Some((scalar, endian)) = scalar_of(kind).filter(|_| size > 0)
        {
            let numbers = rows
                .chunks(stride)
                .flat_map(|row| row[offset..][..size].chunks(scalar.size()));
            let mut values = Values::new(scalar);
            values.extend(numbers.map(|bytes| scalar.read(bytes, endian)));
            fields.push(Field::new(&member.name, size / scalar.size(), scalar, values));
        }
        offset += size;
    }
    Ok(fields)
}

fn scalar_of(kind: &TypeStr) -> Option<(Scalar, Endian)> {
    let bits = kind.size_field().checked_mul(8)?;
    let scalar = match kind.type_char() {
        TypeChar::Bool => Scalar::U8,
        TypeChar::Float if bits == 16 => Scalar::F16,
        TypeChar::Float => Scalar::named(&format!("float{bits}")).ok()?,
        TypeChar::Int => Scalar::named(&format!("int{bits}")).ok()?,
        TypeChar::Uint => Scalar::named(&format!("uint{bits}")).ok()?,
        _ => return None,
    };
    let is_big = kind.endianness() == Endianness::Big;
    Some((scalar, if is_big { Endian::Big } else { Endian::Little }))
}
