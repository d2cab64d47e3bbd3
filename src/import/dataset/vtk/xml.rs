//! VTK's XML files: polygonal data, unstructured and structured grids, and the lists of their pieces.

use std::path::Path;

use glam::{DMat3, DVec3};
use roxmltree::{Document, Node};

use super::{
    arrays::{Arrays, cells_of},
    cells, dataset_of,
    structured::Grid,
};
use crate::{
    base::files,
    geometry::cells::Cells,
    import::{
        AssetReader, Result,
        dataset::{
            Dataset,
            field::{Field, Role},
            naming,
            scanner::CUT_SHORT,
            values::Values,
        },
        words,
    },
};

/// In the order that their cells are numbered.
const POLYDATA_SECTIONS: [(&str, u32); 4] = [
    ("Verts", cells::POLY_VERTEX),
    ("Lines", cells::POLY_LINE),
    ("Polys", cells::POLYGON),
    ("Strips", cells::TRIANGLE_STRIP),
];

type Element<'a> = Node<'a, 'a>;

pub fn read(bytes: &[u8], path: &Path, reader: &AssetReader) -> Result<Dataset> {
    read_pieces(bytes, Some(files::folder_of(path)), reader)
}

/// Only with a `folder` may it name pieces in other files, which can then name none.
fn read_pieces(bytes: &[u8], folder: Option<&Path>, reader: &AssetReader) -> Result<Dataset> {
    let (text, appended) = split_appended(bytes)?;
    let document = parse(&text)?;
    let root = document.root_element();
    let arrays = Arrays::new(root, appended, reader)?;
    let whole = root.first_element_child().ok_or("it holds no dataset")?;
    if whole.has_tag_name("Collection") {
        return Err("it is a collection; give it a name that ends in .pvd".into());
    }
    let mut dataset = Dataset::default();
    for piece in whole.children().filter(|child| child.has_tag_name("Piece")) {
        let own = match piece.attribute("Source").zip(folder) {
            Some((source, folder)) => {
                let read = |path: &Path, reader: &AssetReader| read_pieces(&reader.read(path)?, None, reader);
                naming(&files::beside_model(folder, source), read, reader)?
            }
            None => read_piece(whole, piece, &arrays, reader)?,
        };
        own.check()?;
        dataset.append(own);
    }
    Ok(dataset)
}

pub fn parse(text: &str) -> Result<Document<'_>> {
    if !text.contains("</VTKFile>") {
        return Err(if text.contains("<VTKFile") {
            CUT_SHORT
        } else {
            "it has no <VTKFile>"
        }
        .into());
    }
    Document::parse(text.trim_start()).map_err(|cause| format!("it is not whole XML: {cause}"))
}

/// Raw data is no XML, so the text is closed before it.
fn split_appended(bytes: &[u8]) -> Result<(String, &[u8])> {
    let Some(tag) = memchr::memmem::find(bytes, b"<AppendedData") else {
        return Ok((words::text_of(bytes), &[]));
    };
    let start = tag + memchr::memchr(b'_', &bytes[tag..]).ok_or(CUT_SHORT)?;
    let text = words::text_of(&bytes[..start]) + "</AppendedData></VTKFile>";
    Ok((text, &bytes[start + 1..]))
}

fn child<'a>(parent: Element<'a>, name: &str) -> Option<Element<'a>> {
    parent.children().find(|child| child.has_tag_name(name))
}

fn arrays_in<'a>(parent: Option<Element<'a>>) -> impl Iterator<Item = Element<'a>> {
    let children = parent.into_iter().flat_map(|parent| parent.children());
    children.filter(|child| child.has_tag_name("DataArray"))
}

fn numbers<const COUNT: usize>(element: Element<'_>, name: &str) -> Result<Option<[f64; COUNT]>> {
    let read = |text: &str| {
        let all = words::numbers(text)?;
        all.try_into().map_err(|_| format!("`{name}` needs {COUNT} numbers"))
    };
    element.attribute(name).map(read).transpose()
}

fn read_piece(whole: Element<'_>, piece: Element<'_>, arrays: &Arrays<'_>, reader: &AssetReader) -> Result<Dataset> {
    let points = arrays_in(child(piece, "Points"))
        .next()
        .map(|points| arrays.read(points));
    let mut dataset = points.transpose()?.map(|points| dataset_of(&points.values));
    if let Some(extent) = numbers::<6>(piece, "Extent")? {
        let grid = Grid::new([0, 2, 4].map(|low| extent[low + 1] - extent[low] + 1.0), reader)?;
        let mut own = match dataset {
            Some(own) => own,
            None => implied_points(whole, piece, grid, [0, 2, 4].map(|low| extent[low]).into(), arrays)?,
        };
        grid.add_cells(&mut own)?;
        dataset = Some(own);
    }
    let mut dataset = dataset.unwrap_or_default();
    if let Some([stated]) =
        numbers(piece, "NumberOfPoints")?.filter(|&[stated]| stated != dataset.positions.len() as f64)
    {
        return Err(format!(
            "a piece has {} points, and says that it has {stated}",
            dataset.positions.len()
        ));
    }
    if let Some(section) = child(piece, "Cells") {
        add_unstructured(&mut dataset, section, arrays, reader)?;
    }
    for (name, cell_type) in POLYDATA_SECTIONS {
        if let Some(section) = child(piece, name) {
            cells::add(
                &mut dataset,
                &read_cells(section, "connectivity", "offsets", arrays)?,
                |_| cell_type,
                reader,
            )?;
        }
    }
    for (name, is_on_cells) in [("PointData", false), ("CellData", true)] {
        for element in arrays_in(child(piece, name)) {
            if matches!(element.attribute("type"), Some("String" | "Bit")) {
                let name = element.attribute("Name").unwrap_or_default();
                reader.warn(format!("`{name}` is left out: it does not hold numbers"));
                continue;
            }
            let field = arrays.read(element)?;
            let role = role_of(&field, element.parent().expect("it is a child"));
            dataset.fields.push(Field {
                is_on_cells,
                role,
                ..field
            });
        }
    }
    Ok(dataset)
}

fn role_of(field: &Field, attributes: Element<'_>) -> Option<Role> {
    let is = |role: &str| attributes.attribute(role) == Some(field.name.as_str());
    let is_color = is("Scalars") && field.components >= 3 && field.scalar.size() == 1;
    let roles = [
        (is("Normals"), Role::Normal),
        (is("TCoords"), Role::TextureCoordinate),
        (is_color, Role::Color),
    ];
    roles.into_iter().find_map(|(has_it, role)| has_it.then_some(role))
}

/// Of a rectilinear grid or an image. `first` is the steps to its first point.
fn implied_points(
    whole: Element<'_>,
    piece: Element<'_>,
    grid: Grid,
    first: DVec3,
    arrays: &Arrays<'_>,
) -> Result<Dataset> {
    if let Some(coordinates) = child(piece, "Coordinates") {
        let mut axes: [Vec<f64>; 3] = Default::default();
        for (axis, element) in axes.iter_mut().zip(arrays_in(Some(coordinates))) {
            *axis = arrays.read(element)?.values.iter().collect();
        }
        return grid.rectilinear(&axes);
    }
    let origin = numbers(whole, "Origin")?.map_or(DVec3::ZERO, DVec3::from);
    let spacing = numbers(whole, "Spacing")?.map_or(DVec3::ONE, DVec3::from);
    let rows = numbers(whole, "Direction")?;
    let direction = rows.map_or(DMat3::IDENTITY, |rows| DMat3::from_cols_array(&rows).transpose());
    Ok(grid.dataset(|steps| origin + direction * (spacing * (first + DVec3::from(steps.map(|step| step as f64))))))
}

fn named_array(section: Element<'_>, name: &str, arrays: &Arrays<'_>) -> Result<Values> {
    let found = arrays_in(Some(section)).find(|element| element.attribute("Name") == Some(name));
    found.map_or(Ok(Values::Single(Vec::new())), |element| {
        Ok(arrays.read(element)?.values)
    })
}

fn read_cells(section: Element<'_>, points: &str, ends: &str, arrays: &Arrays<'_>) -> Result<Cells> {
    let indices = |name: &str| named_array(section, name, arrays)?.indices();
    cells_of(&indices(points)?, &indices(ends)?)
}

fn add_unstructured(
    dataset: &mut Dataset,
    section: Element<'_>,
    arrays: &Arrays<'_>,
    reader: &AssetReader,
) -> Result<()> {
    let mut all = read_cells(section, "connectivity", "offsets", arrays)?;
    let types = named_array(section, "types", arrays)?.indices()?;
    if types.len() != all.len() {
        return Err(format!("it has {} types for {} cells", types.len(), all.len()));
    }
    if types.contains(&cells::POLYHEDRON) {
        let streams = face_streams(section, arrays)?;
        if streams.len() != all.len() {
            return Err("its polyhedra have no faces".into());
        }
        let own = std::mem::take(&mut all);
        for (cell, &cell_type) in types.iter().enumerate() {
            let source = if cell_type == cells::POLYHEDRON { &streams } else { &own };
            all.push(source.points(cell).iter().copied());
        }
    }
    cells::add(dataset, &all, |cell| types[cell], reader)
}

/// For each cell, its faces as `cells::add` takes a polyhedron's. VTK 9.4 changed how they are written.
fn face_streams(section: Element<'_>, arrays: &Arrays<'_>) -> Result<Cells> {
    let old_ends = named_array(section, "faceoffsets", arrays)?;
    if old_ends.len() > 0 {
        // Any other cell has -1.
        let mut end = 0;
        let carry_on = |own: f64| {
            end = end.max(own as u32);
            end
        };
        let ends: Vec<u32> = old_ends.iter().map(carry_on).collect();
        return cells_of(&named_array(section, "faces", arrays)?.indices()?, &ends);
    }
    let faces = read_cells(section, "face_connectivity", "face_offsets", arrays)?;
    let mut streams = Cells::default();
    for numbers in read_cells(section, "polyhedron_to_faces", "polyhedron_offsets", arrays)?.iter() {
        if numbers.iter().any(|&face| face as usize >= faces.len()) {
            return Err("a polyhedron refers to a face that is not in the file".into());
        }
        let own = numbers.iter().map(|&face| faces.points(face as usize));
        let counted = own.flat_map(|face| [face.len() as u32].into_iter().chain(face.iter().copied()));
        streams.push([numbers.len() as u32].into_iter().chain(counted));
    }
    Ok(streams)
}
