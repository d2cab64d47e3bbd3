//! Finding elements and reading their text.

use glam::{DAffine3, DMat4};

use crate::import::{Result, words};

pub type Element<'a> = roxmltree::Node<'a, 'a>;

pub fn children<'a>(parent: Element<'a>, tag: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

pub fn descendants<'a>(parent: Element<'a>, tag: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.descendants().filter(move |each| each.has_tag_name(tag))
}

/// The first at any depth.
pub fn descendant<'a>(parent: Element<'a>, tag: &'static str) -> Option<Element<'a>> {
    descendants(parent, tag).next()
}

pub fn required<'a>(parent: Element<'a>, tag: &'static str) -> Result<Element<'a>> {
    descendant(parent, tag).ok_or_else(|| fault(parent, format_args!("there is no <{tag}>")))
}

/// Finding the line means scanning the file, so call this only for a fault that will be reported.
pub fn fault(element: Element<'_>, cause: impl std::fmt::Display) -> String {
    let line = element.document().text_pos_at(element.range().start).row;
    format!("in the <{}> on line {line}, {cause}", element.tag_name().name())
}

pub fn name_of(element: Element<'_>) -> Option<&str> {
    ["name", "id", "sid"]
        .into_iter()
        .find_map(|key| element.attribute(key).filter(|name| !name.is_empty()))
}

pub fn text(element: Element<'_>) -> &str {
    element.text().unwrap_or_default().trim()
}

pub fn numbers(element: Element<'_>) -> Result<Vec<f64>> {
    words::numbers(text(element)).map_err(|cause| fault(element, cause))
}

/// Those of the first such descendant.
pub fn numbers_in(parent: Element<'_>, tag: &'static str) -> Result<Option<Vec<f64>>> {
    descendant(parent, tag).map(numbers).transpose()
}

pub fn number_in(parent: Element<'_>, tag: &'static str) -> Result<Option<f64>> {
    Ok(numbers_in(parent, tag)?.and_then(|numbers| numbers.first().copied()))
}

/// `None` unless there are sixteen numbers.
pub fn matrix_from_rows(numbers: &[f64]) -> Option<DAffine3> {
    let transposed = DMat4::from_cols_array(numbers.try_into().ok()?);
    Some(DAffine3::from_mat4(transposed.transpose()))
}
