//! The XML, and the arrays and references within it.

use std::{
    cell::RefCell,
    collections::{HashMap, hash_map::Entry},
    rc::Rc,
};

use glam::{DAffine3, DMat4};

use crate::import::{Result, words};

pub type Element<'a> = roxmltree::Node<'a, 'a>;

pub fn children<'a>(parent: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

/// The first at any depth.
pub fn within<'a>(parent: Element<'a>, name: &str) -> Option<Element<'a>> {
    parent.descendants().find(|each| each.has_tag_name(name))
}

pub fn fault(element: Element<'_>, cause: impl std::fmt::Display) -> String {
    let place = element.document().text_pos_at(element.range().start);
    format!("in the <{}> on line {}, {cause}", element.tag_name().name(), place.row)
}

pub fn required<'a>(parent: Element<'a>, name: &'static str) -> Result<Element<'a>> {
    within(parent, name).ok_or_else(|| fault(parent, format_args!("there is no <{name}>")))
}

pub fn text(element: Element<'_>) -> &str {
    element.text().unwrap_or_default().trim()
}

pub fn numbers(element: Element<'_>) -> Result<Vec<f64>> {
    words::numbers(text(element)).map_err(|cause| fault(element, cause))
}

/// The first number of the first such element.
pub fn number_within(parent: Element<'_>, name: &str) -> Result<Option<f64>> {
    Ok(within(parent, name)
        .map(numbers)
        .transpose()?
        .and_then(|numbers| numbers.first().copied()))
}

pub fn name_of(element: Element<'_>) -> Option<&str> {
    ["name", "id", "sid"]
        .into_iter()
        .find_map(|key| element.attribute(key).filter(|name| !name.is_empty()))
}

/// From sixteen numbers, row by row.
pub fn matrix(numbers: &[f64]) -> Option<DAffine3> {
    Some(DAffine3::from_mat4(
        DMat4::from_cols_array(numbers.try_into().ok()?).transpose(),
    ))
}

pub fn input<'a>(parent: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    children(parent, "input").find(|input| input.attribute("semantic") == Some(semantic))
}

pub fn offset_of(input: Element<'_>) -> usize {
    input
        .attribute("offset")
        .and_then(|offset| offset.parse::<u8>().ok())
        .unwrap_or(0)
        .into()
}

/// Rows of numbers.
pub struct Table<'a> {
    element: Element<'a>,
    pub numbers: Rc<[f64]>,
    pub stride: usize,
}

impl Table<'_> {
    pub fn row(&self, index: f64) -> Result<&[f64]> {
        let row = self
            .numbers
            .chunks_exact(self.stride)
            .nth(index as usize)
            .filter(|_| index >= 0.0);
        row.ok_or_else(|| fault(self.element, format_args!("there is no row {index}")))
    }
}

pub struct Document<'a> {
    pub root: Element<'a>,
    /// Exporters give one id to things of different kinds, so the tag counts too.
    ids: HashMap<(&'a str, &'a str), Element<'a>>,
    /// Many primitives may share one.
    arrays: RefCell<HashMap<roxmltree::NodeId, Rc<[f64]>>>,
}

impl<'a> Document<'a> {
    pub fn new(root: Element<'a>) -> Self {
        let ids = root
            .descendants()
            .filter_map(|each| Some(((each.tag_name().name(), each.attribute("id")?), each)));
        Self {
            root,
            ids: ids.collect(),
            arrays: RefCell::default(),
        }
    }

    pub fn find(&self, kind: &'a str, id: &'a str) -> Option<Element<'a>> {
        self.ids.get(&(kind, id.trim_start_matches('#'))).copied()
    }

    /// What an attribute refers to.
    pub fn follow(&self, from: Element<'a>, attribute: &str, kind: &'a str) -> Result<Element<'a>> {
        let id = from.attribute(attribute).unwrap_or_default();
        self.find(kind, id)
            .ok_or_else(|| fault(from, format_args!("`{id}` is not a <{kind}> in this file")))
    }

    pub fn source(&self, parent: Element<'a>, semantic: &str) -> Result<Element<'a>> {
        let input =
            input(parent, semantic).ok_or_else(|| fault(parent, format_args!("there is no {semantic} input")))?;
        self.follow(input, "source", "source")
    }

    /// Each row has at least `least` numbers.
    pub fn table(&self, source: Element<'a>, least: usize) -> Result<Table<'a>> {
        let setting = |name: &str| within(source, "accessor")?.attribute(name)?.parse::<usize>().ok();
        let mut arrays = self.arrays.borrow_mut();
        if let Entry::Vacant(entry) = arrays.entry(source.id()) {
            let all = numbers(required(source, "float_array")?)?;
            entry.insert(all.get(setting("offset").unwrap_or(0)..).unwrap_or_default().into());
        }
        let (numbers, stride) = (arrays[&source.id()].clone(), setting("stride").unwrap_or(1));
        match stride >= least {
            true => Ok(Table {
                element: source,
                numbers,
                stride,
            }),
            false => Err(fault(
                source,
                format_args!("a row has {stride} numbers, and needs {least}"),
            )),
        }
    }
}

pub fn names(source: Element<'_>) -> Vec<&str> {
    let array = within(source, "Name_array").or_else(|| within(source, "IDREF_array"));
    array.map_or("", text).split_whitespace().collect()
}
