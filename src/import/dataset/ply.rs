//! PLY, as text or binary. It is read here so that millions of points go straight into arrays.

use std::path::Path;

use super::{
    Dataset, MAX_FIELDS,
    field::Field,
    scanner::{CUT_SHORT, Scanner},
    values::{self, Endian, Scalar, Values},
};
use crate::{
    base::files,
    geometry::cells::Cells,
    import::{AssetReader, Result, texture::TextureCache, words},
    snapshot::material::TextureSlot,
};

#[derive(Default)]
struct Header {
    elements: Vec<Element>,
    binary: Option<Endian>,
    texture: Option<String>,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    field: Field,
    /// The type of a list's length.
    length: Option<Scalar>,
    /// A list's lengths. Its items are the field's values.
    lengths: Vec<u32>,
}

pub fn read(path: &Path, reader: &AssetReader) -> Result<Dataset> {
    let bytes = reader.read(path)?;
    let mut scanner = Scanner::new(&bytes);
    let header = read_header(&mut scanner);
    let mut header = scanner.locate(header)?;
    scanner.binary = header.binary;
    for element in &mut header.elements {
        let result = element.read(&mut scanner);
        scanner.locate(result)?;
    }
    drop(bytes);
    let mut take = |name: &str| {
        let index = header.elements.iter().position(|element| element.name == name)?;
        Some(header.elements.remove(index))
    };
    let mut dataset = Dataset::of_columns(take("vertex").ok_or("it has no `element vertex`")?.scalars())?;
    if let Some(faces) = take("face").filter(|faces| faces.count > 0) {
        add_faces(&mut dataset, faces, reader)?;
    } else if let Some(edges) = take("edge") {
        add_edges(&mut dataset, edges)?;
    }
    for element in header.elements.iter().filter(|element| element.count > 0) {
        reader.warn(format!("the element `{}` is left out", element.name));
    }
    if let Some(written) = header.texture {
        dataset.texture = TextureCache::default().get(files::folder_of(path), &written, TextureSlot::Color, reader)?;
    }
    Ok(dataset)
}

/// A line that it does not know counts as a comment.
fn read_header(scanner: &mut Scanner<'_>) -> Result<Header> {
    if !scanner.full_line().ok_or(CUT_SHORT)?.eq_ignore_ascii_case("ply") {
        return Err("it does not start with `ply`".into());
    }
    let mut header = Header::default();
    loop {
        let line = scanner.full_line().ok_or(CUT_SHORT)?;
        let (keyword, rest) = words::split_keyword(&line);
        let arguments: Vec<&str> = rest.split_whitespace().collect();
        match (keyword.as_str(), &arguments[..]) {
            ("end_header", _) => return Ok(header),
            ("format", [format, ..]) => header.binary = read_format(format)?,
            ("comment", [kind, _, ..]) if kind.eq_ignore_ascii_case("TextureFile") => {
                header.texture = Some(rest[kind.len()..].trim().into());
            }
            ("element", [name, count]) => header.elements.push(Element {
                name: name.to_lowercase(),
                count: values::index(words::number(count)?)? as usize,
                properties: Vec::new(),
            }),
            ("property", _) => {
                let element = header
                    .elements
                    .last_mut()
                    .ok_or("a property comes before any element")?;
                if element.properties.len() >= MAX_FIELDS {
                    return Err(format!("an element has more than the limit of {MAX_FIELDS} properties"));
                }
                element.properties.push(Property::new(&arguments)?);
            }
            ("element", _) => return Err("an element needs a name and a count".into()),
            _ => {}
        }
    }
}

fn read_format(name: &str) -> Result<Option<Endian>> {
    match name.to_lowercase().as_str() {
        "ascii" => Ok(None),
        "binary_little_endian" => Ok(Some(Endian::Little)),
        "binary_big_endian" => Ok(Some(Endian::Big)),
        _ => Err(format!("`{}` is not one of PLY's formats", words::shortened(name))),
    }
}

impl Property {
    fn new(arguments: &[&str]) -> Result<Self> {
        let (length, scalar, name) = match arguments {
            [list, length, scalar, name] if list.eq_ignore_ascii_case("list") => {
                (Some(Scalar::named(length)?), scalar, name)
            }
            [scalar, name] => (None, scalar, name),
            _ => return Err("a property needs a type and a name".into()),
        };
        let scalar = Scalar::named(scalar)?;
        Ok(Self {
            field: Field::new(*name, 1, scalar, Values::new(scalar)),
            length,
            lengths: Vec::new(),
        })
    }

    fn lists(&self) -> Result<Cells> {
        let mut items = self.field.values.indices()?.into_iter();
        let mut lists = Cells::default();
        for &length in &self.lengths {
            lists.push(items.by_ref().take(length as usize));
        }
        Ok(lists)
    }
}

impl Element {
    fn read(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        if self.properties.is_empty() {
            return Ok(());
        }
        let has_lists = self.properties.iter().any(|property| property.length.is_some());
        if let Some(endian) = scanner.binary.filter(|_| !has_lists) {
            return self.read_even_rows(scanner, endian);
        }
        for _ in 0..self.count {
            for Property { field, length, lengths } in &mut self.properties {
                let mut count = 1;
                if let Some(length) = *length {
                    count = values::index(scanner.number(length)?)?;
                    lengths.push(count);
                }
                for _ in 0..count {
                    field.values.extend([scanner.number(field.scalar)?]);
                }
            }
        }
        Ok(())
    }

    fn read_even_rows(&mut self, scanner: &mut Scanner<'_>, endian: Endian) -> Result<()> {
        let stride: usize = self.properties.iter().map(|each| each.field.scalar.size()).sum();
        let rows = scanner.take(self.count.saturating_mul(stride))?.chunks_exact(stride);
        let mut offset = 0;
        for Property { field, .. } in &mut self.properties {
            let scalar = field.scalar;
            field
                .values
                .extend(rows.clone().map(|row| scalar.read(&row[offset..], endian)));
            offset += scalar.size();
        }
        Ok(())
    }

    fn scalars(self) -> Vec<Field> {
        let scalars = self.properties.into_iter().filter(|property| property.length.is_none());
        scalars.map(|property| property.field).collect()
    }

    fn property(&self, names: &[&str]) -> Option<&Property> {
        let is_named = |property: &&Property| names.contains(&property.field.name.to_lowercase().as_str());
        self.properties.iter().find(is_named)
    }
}

fn add_faces(dataset: &mut Dataset, element: Element, reader: &AssetReader) -> Result<()> {
    let indices = element.property(&["vertex_indices", "vertex_index"]);
    let indices = indices.filter(|property| property.length.is_some());
    let faces = indices.ok_or("its faces have no list of `vertex_indices`")?.lists()?;
    for (number, points) in faces.iter().enumerate() {
        let cells = if points.len() < 3 {
            &mut dataset.lines
        } else {
            &mut dataset.faces
        };
        cells.push(number, points.iter().copied());
    }
    if let Some(Property { field, .. }) = element.property(&["texcoord"]) {
        if field.values.len() == 2 * dataset.faces.cells.corners.len() {
            let uv = |corner: usize| glam::dvec2(field.values.get(2 * corner), field.values.get(2 * corner + 1));
            dataset.corner_uvs = (0..field.values.len() / 2).map(|corner| uv(corner).as_vec2()).collect();
        } else {
            reader.warn("`texcoord` does not have two numbers for each corner, and is left out");
        }
    }
    add_cell_fields(dataset, element);
    Ok(())
}

fn add_edges(dataset: &mut Dataset, mut element: Element) -> Result<()> {
    const ENDS: [&str; 2] = ["vertex1", "vertex2"];
    let ends = |name: &str| match element.property(&[name]) {
        Some(property) => property.field.values.indices(),
        None => Err(format!("its edges have no `{name}`")),
    };
    for (number, (from, to)) in ends(ENDS[0])?.into_iter().zip(ends(ENDS[1])?).enumerate() {
        dataset.lines.push(number, [from, to]);
    }
    element
        .properties
        .retain(|each| !ENDS.contains(&each.field.name.as_str()));
    add_cell_fields(dataset, element);
    Ok(())
}

fn add_cell_fields(dataset: &mut Dataset, element: Element) {
    dataset.cell_count = element.count;
    let on_cells = |field: Field| Field {
        is_on_cells: true,
        ..field
    };
    dataset.fields.extend(element.scalars().into_iter().map(on_cells));
}
