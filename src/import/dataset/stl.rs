//! STL, as text or binary. Its normals are not read, as they only repeat what the corners' order says.

use std::path::Path;

use glam::DVec3;

use super::{
    Dataset,
    scanner::{CUT_SHORT, Scanner},
    values::{Endian, Scalar},
};
use crate::{
    geometry::polygon_mesh::Classes,
    import::{AssetReader, Result},
};

const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = TITLE_BYTES + 4;
/// A normal, three corners, and two spare bytes.
const TRIANGLE_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;

pub fn read(path: &Path, reader: &AssetReader) -> Result<Dataset> {
    let bytes = reader.read(path)?;
    let mut scanner = Scanner::new(&bytes);
    // A binary file's title may start with `solid` too, but its count of triangles has a zero byte.
    let starts_as_text = scanner.word().is_some_and(|word| word.eq_ignore_ascii_case(b"solid"));
    let corners = if starts_as_text && !bytes[..bytes.len().min(4 * HEADER_BYTES)].contains(&0) {
        let corners = read_text(&mut scanner);
        scanner.locate(corners)?
    } else {
        read_binary(&bytes)?
    };
    // Adding zero turns -0 into 0.
    let points = Classes::of(corners.iter().map(|corner| (corner + 0.0).to_array().map(f64::to_bits)));
    let mut dataset = Dataset::of_points(points.firsts.iter().map(|&first| corners[first as usize]));
    for (number, triangle) in points.of_items.chunks(3).enumerate() {
        dataset.faces.push(number, triangle.iter().copied());
    }
    dataset.cell_count = corners.len() / 3;
    Ok(dataset)
}

fn read_text(scanner: &mut Scanner<'_>) -> Result<Vec<DVec3>> {
    let mut corners = Vec::new();
    let mut is_whole = false;
    scanner.line();
    while let Some(word) = scanner.word() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        if is("vertex") {
            let mut number = || scanner.number(Scalar::F64);
            corners.push(DVec3::new(number()?, number()?, number()?));
            is_whole = false;
        } else if is("endloop") && corners.len() % 3 != 0 {
            return Err("a facet does not have three vertices".into());
        } else if is("solid") || is("endsolid") {
            is_whole = is("endsolid") && corners.len() % 3 == 0;
            // Its name follows.
            scanner.line();
        }
    }
    if is_whole { Ok(corners) } else { Err(CUT_SHORT.into()) }
}

fn read_binary(bytes: &[u8]) -> Result<Vec<DVec3>> {
    let (header, body) = bytes.split_at_checked(HEADER_BYTES).ok_or(CUT_SHORT)?;
    let count = Scalar::U32.read(&header[TITLE_BYTES..], Endian::Little) as usize;
    let triangles = body.get(..count * TRIANGLE_BYTES).ok_or(CUT_SHORT)?;
    let vector = |bytes: &[u8]| DVec3::from([0, 4, 8].map(|at| Scalar::F32.read(&bytes[at..], Endian::Little)));
    let corners = |triangle: &[u8]| [1, 2, 3].map(|corner| vector(&triangle[corner * VECTOR_BYTES..]));
    Ok(triangles.chunks(TRIANGLE_BYTES).flat_map(corners).collect())
}
