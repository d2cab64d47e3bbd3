//! Scientific data: points, with or without cells between them, and the fields that a solver or a scanner gave them.
//!
//! Each reader gives a `Dataset`. A `Style` picks what is drawn of it, as a `PolyData`, and that makes the meshes.

mod csv;
mod field;
mod numpy;
mod ply;
mod poly_data;
mod scanner;
mod stl;
mod style;
mod values;
mod vtk;

use std::path::Path;

use field::{Field, Quantity};
use glam::{DVec3, Vec2, Vec3};
pub use poly_data::PolyData;
pub use style::{ColorField, Style};
pub use vtk::collection::read as read_collection;

use super::{AssetReader, ModelFormat, Result, model::Model, polygons::origin_near};
use crate::{
    geometry::{bounds::Bounds, cells::Cells},
    snapshot::material::TextureMap,
};

const MAX_POINTS: usize = 100_000_000;
const MAX_FIELDS: usize = 4096;

/// What the positions among a table's columns may be called.
const POSITION_NAMES: [&str; 11] = [
    "",
    "position",
    "positions",
    "pos",
    "points",
    "point",
    "xyz",
    "coordinates",
    "coords",
    "vertices",
    "p",
];

macro_rules! format_of {
    ($extensions:expr, $read:path) => {
        ModelFormat {
            extensions: $extensions,
            is_motion_capture: false,
            load: |path, _, reader| model_of($read(path, reader)?),
        }
    };
}

pub const PLY: ModelFormat = format_of!(&["ply"], ply::read);
pub const STL: ModelFormat = format_of!(&["stl"], stl::read);
pub const VTK: ModelFormat = format_of!(&["vtk", "vtp", "vtu", "vts", "vtr", "vti", "pvtp", "pvtu"], vtk::read);
pub const CSV: ModelFormat = format_of!(&["csv", "tsv", "xyz"], csv::read);
pub const NUMPY: ModelFormat = format_of!(&["npy", "npz"], numpy::read);

fn model_of(dataset: Dataset) -> Result<Model> {
    dataset.check()?;
    Ok(Model {
        dataset: Some(dataset),
        ..Model::default()
    })
}

#[derive(Debug, Default)]
pub struct Dataset {
    /// What its positions count from.
    origin: DVec3,
    positions: Vec<Vec3>,
    /// With none of these three, every point is drawn.
    faces: NumberedCells,
    lines: NumberedCells,
    vertices: NumberedCells,
    /// Of the file's own cells.
    cell_count: usize,
    fields: Vec<Field>,
    texture: Option<TextureMap>,
    /// Empty, or one for each corner of the faces.
    corner_uvs: Vec<Vec2>,
}

/// Each is one of the file's cells, or a part of one.
#[derive(Clone, Debug, Default, PartialEq)]
struct NumberedCells {
    cells: Cells,
    sources: Vec<u32>,
}

impl NumberedCells {
    fn push(&mut self, source: usize, points: impl IntoIterator<Item = u32>) {
        self.cells.push(points);
        self.sources.push(source as u32);
    }
}

/// What `info` says of a dataset.
#[derive(Clone, Debug)]
pub struct Summary {
    pub bounds: Bounds,
    pub points: usize,
    pub cells: usize,
    pub fields: Vec<FieldSummary>,
}

#[derive(Clone, Debug)]
pub struct FieldSummary {
    pub name: String,
    pub components: usize,
    pub is_on_cells: bool,
    /// A vector's is of its length.
    pub range: Option<[f64; 2]>,
}

impl Summary {
    /// Widens its bounds, its counts and its ranges to another step's.
    pub fn include(&mut self, other: Self) {
        self.bounds = self.bounds.union(other.bounds);
        self.points = self.points.max(other.points);
        self.cells = self.cells.max(other.cells);
        for field in other.fields {
            match self
                .fields
                .iter_mut()
                .find(|own| own.name == field.name && own.is_on_cells == field.is_on_cells)
            {
                Some(own) => own.range = field::range_of(own.range.into_iter().chain(field.range).flatten()),
                None => self.fields.push(field),
            }
        }
    }
}

impl Dataset {
    fn of_points(positions: impl Iterator<Item = DVec3>) -> Self {
        let mut positions = positions.peekable();
        let first = positions.peek().filter(|first| first.is_finite());
        let origin = first.copied().map(origin_near).unwrap_or_default();
        Self {
            origin,
            positions: positions.map(|position| (position - origin).as_vec3()).collect(),
            ..Self::default()
        }
    }

    /// Finds the positions among them.
    fn of_columns(mut fields: Vec<Field>) -> Result<Self> {
        let positions = positions_among(&fields).ok_or_else(|| {
            let names: Vec<String> = fields
                .iter()
                .take(20)
                .map(|field| super::words::shortened(&field.name))
                .collect();
            format!(
                "it has no `x`, `y` and `z`, nor a `position`, among: {}",
                names.join(", ")
            )
        })?;
        let dataset = Self::of_points((0..positions.len()).map(|point| positions.vector(point)));
        let used: Vec<String> = positions.fields().iter().map(|field| field.name.clone()).collect();
        fields.retain(|field| !used.contains(&field.name));
        Ok(Self { fields, ..dataset })
    }

    /// That its counts agree, and that its cells are among its points.
    fn check(&self) -> Result<()> {
        let count = self.positions.len();
        if count > MAX_POINTS || self.fields.len() > MAX_FIELDS {
            return Err(format!(
                "it has more than the limit of {MAX_POINTS} points or {MAX_FIELDS} fields"
            ));
        }
        for cells in [&self.faces, &self.lines, &self.vertices] {
            if let Some(corner) = cells.cells.corners.iter().position(|&point| point as usize >= count) {
                let cell = cells.sources[cells.cells.owners().nth(corner).unwrap_or_default()];
                let point = cells.cells.corners[corner];
                return Err(format!(
                    "cell {cell} refers to point {point}, and there are only {count}"
                ));
            }
        }
        for field in &self.fields {
            let (expected, kind) = match field.is_on_cells {
                true => (self.cell_count, "cells"),
                false => (count, "points"),
            };
            if field.values.len() != expected * field.components {
                return Err(format!(
                    "`{}` has {} values for {expected} {kind}",
                    field.name,
                    field.len()
                ));
            }
        }
        Ok(())
    }

    /// Adds another piece of the same whole. A field that only one of them has is NaN in the other.
    pub fn append(&mut self, mut other: Self) {
        if self.positions.is_empty() {
            *self = other;
            return;
        }
        self.corner_uvs.clear();
        self.draw_lone_points();
        other.draw_lone_points();
        for field in &other.fields {
            if !self.fields.iter().any(|own| own.is_like(field)) {
                let mut values = values::Values::new(field.scalar);
                values.extend(std::iter::repeat_n(f64::NAN, self.count_for(field) * field.components));
                self.fields.push(Field {
                    values,
                    name: field.name.clone(),
                    ..*field
                });
            }
        }
        for field in &mut self.fields {
            let count = other.count_for(field) * field.components;
            match other.fields.iter().find(|theirs| theirs.is_like(field)) {
                Some(theirs) => field.values.extend(theirs.values.iter()),
                None => field.values.extend(std::iter::repeat_n(f64::NAN, count)),
            }
        }
        let own_cells = [&mut self.faces, &mut self.lines, &mut self.vertices];
        for (own, theirs) in own_cells.into_iter().zip([&other.faces, &other.lines, &other.vertices]) {
            own.cells.append(&theirs.cells, self.positions.len() as u32);
            own.sources
                .extend(theirs.sources.iter().map(|source| source + self.cell_count as u32));
        }
        let shift = (other.origin - self.origin).as_vec3();
        self.positions
            .extend(other.positions.iter().map(|position| position + shift));
        self.cell_count += other.cell_count;
    }

    fn count_for(&self, field: &Field) -> usize {
        if field.is_on_cells {
            self.cell_count
        } else {
            self.positions.len()
        }
    }

    /// With no cells, gives it one that holds every point.
    fn draw_lone_points(&mut self) {
        if self.cell_count == 0 && !self.positions.is_empty() {
            self.vertices.push(0, 0..self.positions.len() as u32);
            self.cell_count = 1;
            self.fields.retain(|field| !field.is_on_cells);
        }
    }

    pub fn summary(&self) -> Summary {
        let summarise = |name: &str, quantity: Quantity<'_>| FieldSummary {
            name: name.into(),
            components: quantity.components(),
            is_on_cells: quantity.is_on_cells(),
            range: field::range_of((0..quantity.len()).map(|index| quantity.magnitude(index))),
        };
        let own = self
            .fields
            .iter()
            .map(|field| summarise(&field.name, Quantity::of(field)));
        let vectors = field::vectors_among(&self.fields);
        let finite = self.positions.iter().filter(|position| position.is_finite());
        Summary {
            bounds: Bounds::around(finite.map(|position| self.origin + position.as_dvec3())),
            points: self.positions.len(),
            cells: self.cell_count,
            fields: own
                .chain(vectors.map(|(name, quantity)| summarise(name, quantity)))
                .collect(),
        }
    }
}

fn positions_among(fields: &[Field]) -> Option<Quantity<'_>> {
    let candidates = POSITION_NAMES.iter().filter_map(|name| Quantity::find(fields, name));
    candidates
        .into_iter()
        .find(|found| (2..=3).contains(&found.components()))
}

/// For a message about a file that another names.
fn naming<T>(path: &Path, read: impl FnOnce(&Path, &AssetReader) -> Result<T>, reader: &AssetReader) -> Result<T> {
    read(path, reader).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

/// Of a table that has no headings.
fn column_name(index: usize) -> String {
    ["x", "y", "z"]
        .get(index)
        .map_or(format!("column{index}"), |axis| axis.to_string())
}
