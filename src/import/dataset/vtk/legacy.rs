//! The legacy `.vtk` format, up to version 5.1.

use glam::DVec3;

use super::{cells, dataset_of, structured::Grid};
use crate::{
    geometry::cells::Cells,
    import::{
        AssetReader, Result,
        dataset::{
            Dataset,
            field::{Field, Role},
            scanner::{CUT_SHORT, Scanner},
            values::{self, Endian, Scalar, Values},
        },
        words,
    },
};

/// Polygonal data numbers its cells in this order, whatever the file's.
const POLYDATA_SECTIONS: [(&str, u32); 4] = [
    ("vertices", cells::POLY_VERTEX),
    ("lines", cells::POLY_LINE),
    ("polygons", cells::POLYGON),
    ("triangle_strips", cells::TRIANGLE_STRIP),
];

#[derive(Default)]
struct Contents {
    points: Option<Values>,
    sections: [Cells; 4],
    cells: Cells,
    cell_types: Vec<u32>,
    dimensions: Option<DVec3>,
    origin: DVec3,
    spacing: Option<DVec3>,
    axes: [Vec<f64>; 3],
    /// Once attributes have begun: how many points or cells they are for.
    attributes: Option<Attributes>,
    fields: Vec<Field>,
}

#[derive(Clone, Copy)]
struct Attributes {
    count: usize,
    are_on_cells: bool,
}

/// A line's words, after its keyword.
struct Arguments<'a>(Vec<&'a str>);

impl Arguments<'_> {
    fn word(&self, index: usize) -> Result<&str> {
        self.0.get(index).copied().ok_or("the line has too few words".into())
    }

    fn count(&self, index: usize) -> Result<usize> {
        Ok(values::index(words::number(self.word(index)?)?)? as usize)
    }

    fn scalar(&self, index: usize) -> Result<Scalar> {
        Scalar::named(self.word(index)?)
    }

    fn vector(&self) -> Result<DVec3> {
        let number = |index: usize| words::number(self.word(index)?);
        Ok(DVec3::new(number(0)?, number(1)?, number(2)?))
    }
}

pub fn read(bytes: &[u8], reader: &AssetReader) -> Result<Dataset> {
    let mut scanner = Scanner::new(bytes);
    let mut contents = Contents::default();
    let result = contents.read(&mut scanner, reader);
    scanner.locate(result)?;
    contents.dataset(reader)
}

impl Contents {
    fn read(&mut self, scanner: &mut Scanner<'_>, reader: &AssetReader) -> Result<()> {
        if !scanner.full_line().ok_or(CUT_SHORT)?.to_lowercase().contains("vtk") {
            return Err("it does not start with `# vtk DataFile`".into());
        }
        // Its title, which may be blank.
        scanner.line();
        scanner.binary = match scanner.full_line().ok_or(CUT_SHORT)?.to_lowercase().as_str() {
            "ascii" => None,
            "binary" => Some(Endian::Big),
            _ => return Err("expected ASCII or BINARY".into()),
        };
        while let Some(line) = scanner.full_line() {
            let (keyword, rest) = words::split_keyword(&line);
            self.read_section(&keyword, &Arguments(rest.split_whitespace().collect()), scanner, reader)?;
        }
        Ok(())
    }

    fn read_section(
        &mut self,
        keyword: &str,
        line: &Arguments<'_>,
        scanner: &mut Scanner<'_>,
        reader: &AssetReader,
    ) -> Result<()> {
        if let Some(index) = POLYDATA_SECTIONS.iter().position(|(name, _)| *name == keyword) {
            self.sections[index] = read_cells(line, scanner)?;
            return Ok(());
        }
        match keyword {
            "dataset" => {}
            "points" => self.points = Some(scanner.array(line.scalar(1)?, 3 * line.count(0)?)?),
            "cells" => self.cells = read_cells(line, scanner)?,
            "cell_types" => self.cell_types = scanner.array(Scalar::I32, line.count(0)?)?.indices()?,
            "dimensions" => self.dimensions = Some(line.vector()?),
            "origin" => self.origin = line.vector()?,
            "spacing" | "aspect_ratio" => self.spacing = Some(line.vector()?),
            "x_coordinates" | "y_coordinates" | "z_coordinates" => {
                let axis = usize::from(keyword.as_bytes()[0] - b'x');
                self.axes[axis] = scanner.array(line.scalar(1)?, line.count(0)?)?.iter().collect();
            }
            "point_data" | "cell_data" => {
                self.attributes = Some(Attributes {
                    count: line.count(0)?,
                    are_on_cells: keyword == "cell_data",
                });
            }
            "field" => {
                for _ in 0..line.count(1)? {
                    self.read_field_array(scanner, reader)?;
                }
            }
            "metadata" => skip_metadata(scanner),
            "lookup_table" => _ = scanner.array(color_scalar(scanner), 4 * line.count(1)?)?,
            _ if keyword.starts_with('#') => {}
            _ => self.read_attribute(keyword, line, scanner)?,
        }
        Ok(())
    }

    fn read_attribute(&mut self, keyword: &str, line: &Arguments<'_>, scanner: &mut Scanner<'_>) -> Result<()> {
        let (components, scalar, role) = match keyword {
            "scalars" if line.0.len() > 2 => (line.count(2)?, line.scalar(1)?, None),
            "scalars" | "global_ids" | "pedigree_ids" | "edge_flags" => (1, line.scalar(1)?, None),
            "color_scalars" => (line.count(1)?, color_scalar(scanner), Some(Role::Color)),
            "vectors" => (3, line.scalar(1)?, None),
            "normals" => (3, line.scalar(1)?, Some(Role::Normal)),
            "texture_coordinates" => (line.count(1)?, line.scalar(2)?, Some(Role::TextureCoordinate)),
            "tensors" => (9, line.scalar(1)?, None),
            "tensors6" => (6, line.scalar(1)?, None),
            _ => return Err(format!("`{}` is not one of VTK's keywords", words::shortened(keyword))),
        };
        let attributes = self.attributes.ok_or("values come before POINT_DATA or CELL_DATA")?;
        if keyword == "scalars" && starts_with(scanner, "lookup_table") {
            scanner.full_line();
        }
        let values = scanner.array(scalar, attributes.count.saturating_mul(components))?;
        self.add_field(Field {
            role,
            ..Field::new(line.word(0)?, components, scalar, values)
        });
        Ok(())
    }

    fn read_field_array(&mut self, scanner: &mut Scanner<'_>, reader: &AssetReader) -> Result<()> {
        if starts_with(scanner, "metadata") {
            scanner.full_line();
            skip_metadata(scanner);
        }
        let text = scanner.full_line().ok_or(CUT_SHORT)?;
        let line = Arguments(text.split_whitespace().collect());
        if line.word(0)? == "NULL_ARRAY" {
            return Ok(());
        }
        let components = line.count(1)?;
        let count = components.saturating_mul(line.count(2)?);
        if line.word(3)?.ends_with("string") {
            if self.attributes.is_some() {
                reader.warn(format!("`{}` is left out: it holds text", line.word(0)?));
            }
            return (0..count).try_for_each(|_| skip_string(scanner));
        }
        let scalar = line.scalar(3)?;
        let values = scanner.array(scalar, count)?;
        self.add_field(Field::new(line.word(0)?, components, scalar, values));
        Ok(())
    }

    /// One that comes before the attributes is of the whole dataset, and is left out.
    fn add_field(&mut self, field: Field) {
        if let Some(attributes) = self.attributes.filter(|_| field.components > 0) {
            self.fields.push(Field {
                name: percent_encoding::percent_decode_str(&field.name)
                    .decode_utf8_lossy()
                    .into(),
                is_on_cells: attributes.are_on_cells,
                ..field
            });
        }
    }

    fn dataset(self, reader: &AssetReader) -> Result<Dataset> {
        let grid = self
            .dimensions
            .map(|counts| Grid::new(counts.into(), reader))
            .transpose()?;
        let mut dataset = match (&self.points, grid) {
            (Some(points), _) => dataset_of(points),
            (None, Some(grid)) if !self.axes[0].is_empty() => grid.rectilinear(&self.axes)?,
            (None, Some(grid)) => {
                let spacing = self.spacing.unwrap_or(DVec3::ONE);
                grid.dataset(|steps| self.origin + spacing * DVec3::from(steps.map(|step| step as f64)))
            }
            (None, None) => return Err("it has no POINTS".into()),
        };
        if let Some(grid) = grid {
            grid.add_cells(&mut dataset)?;
        }
        if self.cell_types.len() != self.cells.len() {
            return Err(format!(
                "it has {} CELL_TYPES for {} CELLS",
                self.cell_types.len(),
                self.cells.len()
            ));
        }
        cells::add(&mut dataset, &self.cells, |cell| self.cell_types[cell], reader)?;
        for (section, (_, cell_type)) in self.sections.iter().zip(POLYDATA_SECTIONS) {
            cells::add(&mut dataset, section, |_| cell_type, reader)?;
        }
        dataset.fields = self.fields;
        // Of two with one name, that on the points counts.
        dataset.fields.sort_by_key(|field| field.is_on_cells);
        Ok(dataset)
    }
}

fn starts_with(scanner: &Scanner<'_>, keyword: &str) -> bool {
    let start = scanner.rest().trim_ascii_start().get(..keyword.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
}

fn color_scalar(scanner: &Scanner<'_>) -> Scalar {
    if scanner.binary.is_some() {
        Scalar::U8
    } else {
        Scalar::F32
    }
}

/// It ends at a blank line.
fn skip_metadata(scanner: &mut Scanner<'_>) {
    while scanner.line().is_some_and(|line| !line.is_empty()) {}
}

/// A binary one starts with its length, whose top two bits say how many bytes that takes.
fn skip_string(scanner: &mut Scanner<'_>) -> Result<()> {
    if scanner.binary.is_none() {
        return scanner.line().map(drop).ok_or(CUT_SHORT.into());
    }
    let first = scanner.take(1)?[0];
    let more = scanner.take([7, 3, 1, 0][usize::from(first >> 6)])?;
    let length = more
        .iter()
        .fold(usize::from(first & 0x3f), |sum, &byte| sum << 8 | usize::from(byte));
    scanner.take(length).map(drop)
}

/// Version 5 has offsets and points apart. Before it, each cell starts with its count.
fn read_cells(line: &Arguments<'_>, scanner: &mut Scanner<'_>) -> Result<Cells> {
    if starts_with(scanner, "offsets") {
        let mut array = |count: usize| {
            let heading = scanner.full_line().ok_or(CUT_SHORT)?;
            let scalar = Scalar::named(words::split_keyword(&heading).1)?;
            scanner.array(scalar, count)?.indices()
        };
        let offsets = array(line.count(0)?)?;
        return super::arrays::cells_of(&array(line.count(1)?)?, offsets.get(1..).unwrap_or_default());
    }
    let numbers = scanner.array(Scalar::I32, line.count(1)?)?.indices()?;
    let mut rest = &numbers[..];
    let mut cells = Cells::default();
    for cell in 0..line.count(0)? {
        let split = rest
            .split_first()
            .and_then(|(&count, tail)| tail.split_at_checked(count as usize));
        let (points, after) = split.ok_or(format!("cell {cell} runs past the end of its list"))?;
        cells.push(points.iter().copied());
        rest = after;
    }
    Ok(cells)
}
