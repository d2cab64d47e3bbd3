//! A quantity at each of a dataset's points, or in each of its cells.

use glam::DVec3;

use super::values::{Scalar, Values};

/// How the columns of a vector's parts may end.
const COMPONENT_SUFFIXES: [[&str; 3]; 6] = [
    ["x", "y", "z"],
    ["_x", "_y", "_z"],
    [".x", ".y", ".z"],
    [" x", " y", " z"],
    [":0", ":1", ":2"],
    ["_0", "_1", "_2"],
];

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// At least 1.
    pub components: usize,
    pub values: Values,
    /// As the file stores it.
    pub scalar: Scalar,
    pub is_on_cells: bool,
    pub role: Option<Role>,
}

/// What a file says that a field is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Normal,
    TextureCoordinate,
    Color,
}

impl Field {
    /// On points.
    pub fn new(name: impl Into<String>, components: usize, scalar: Scalar, values: Values) -> Self {
        Self {
            name: name.into(),
            components,
            values,
            scalar,
            is_on_cells: false,
            role: None,
        }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.components
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.name == other.name && self.components == other.components && self.is_on_cells == other.is_on_cells
    }
}

/// A field, or several that are one vector's parts.
#[derive(Clone)]
pub struct Quantity<'a>(Vec<&'a Field>);

impl<'a> Quantity<'a> {
    pub fn of(field: &'a Field) -> Self {
        Self(vec![field])
    }

    /// The scalars of these names, if it has them all.
    pub fn of_parts(fields: &'a [Field], names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        let find = |name: &str| named(fields, name).filter(|field| field.components == 1);
        let parts: Vec<&Field> = names
            .into_iter()
            .map(|name| find(name.as_ref()))
            .collect::<Option<_>>()?;
        let is_one_kind = parts.iter().all(|part| part.is_on_cells == parts[0].is_on_cells);
        is_one_kind.then_some(Self(parts))
    }

    /// `velocity` finds `velocity_x`, `velocity_y` and `velocity_z` too, or the first two alone.
    pub fn find(fields: &'a [Field], name: &str) -> Option<Self> {
        let parts = |suffixes: &[&str]| Self::of_parts(fields, suffixes.iter().map(|suffix| format!("{name}{suffix}")));
        let by_parts = || {
            let mut spellings = COMPONENT_SUFFIXES.iter();
            spellings.find_map(|suffixes| parts(suffixes).or_else(|| parts(&suffixes[..2])))
        };
        named(fields, name).map(Self::of).or_else(by_parts)
    }

    pub fn fields(&self) -> &[&'a Field] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    pub fn components(&self) -> usize {
        self.0[0].components * self.0.len()
    }

    pub fn is_on_cells(&self) -> bool {
        self.0[0].is_on_cells
    }

    #[inline]
    pub fn component(&self, index: usize, component: usize) -> f64 {
        match self.0[..] {
            [field] => field.values.get(index * field.components + component),
            _ => self.0[component].values.get(index),
        }
    }

    /// Its first three components, with 0 for any that it lacks.
    pub fn vector(&self, index: usize) -> DVec3 {
        let mut vector = DVec3::ZERO;
        for axis in 0..self.components().min(3) {
            vector[axis] = self.component(index, axis);
        }
        vector
    }

    /// A scalar as it is, or a vector's length.
    pub fn magnitude(&self, index: usize) -> f64 {
        if self.components() == 1 {
            return self.component(index, 0);
        }
        let squares = (0..self.components()).map(|component| self.component(index, component).powi(2));
        squares.sum::<f64>().sqrt()
    }
}

/// Those whose parts are fields of their own, by name.
pub fn vectors_among(fields: &[Field]) -> impl Iterator<Item = (&str, Quantity<'_>)> {
    fields.iter().filter_map(|field| {
        let mut spellings = COMPONENT_SUFFIXES.iter().rev();
        let stem = spellings.find_map(|[first, ..]| without_unit(&field.name).strip_suffix(first))?;
        let vector = Quantity::find(fields, stem).filter(|found| found.0.len() > 1)?;
        Some((stem, vector))
    })
}

/// In any letter case, and with or without a unit in brackets.
fn named<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    let loosely = || {
        fields
            .iter()
            .find(|field| without_unit(&field.name).eq_ignore_ascii_case(name))
    };
    fields.iter().find(|field| field.name == name).or_else(loosely)
}

fn without_unit(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or(name).trim()
}

/// The least and the most of those that are finite.
pub fn range_of(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[least, most], [value, _]| [least.min(value), most.max(value)])
}
