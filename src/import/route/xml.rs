//! What GPX and KML share. Elements go by their names in any namespace.

use roxmltree::{Document, Node};

use crate::import::Result;

pub type Element<'a> = Node<'a, 'a>;

/// `root` is the name that its outermost element must have.
pub fn parse<'a>(text: &'a str, root: &str) -> Result<Document<'a>> {
    let document = Document::parse(text.trim_start()).map_err(|cause| format!("it is not whole XML: {cause}"))?;
    if !is_named(document.root_element(), root) {
        return Err(format!("it starts with no <{root}>"));
    }
    Ok(document)
}

pub fn is_named(element: Element<'_>, name: &str) -> bool {
    element.tag_name().name().eq_ignore_ascii_case(name)
}

pub fn children<'a>(parent: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |child| is_named(*child, name))
}

pub fn descendants<'a>(parent: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.descendants().filter(move |each| is_named(*each, name))
}

/// Of its first such child, if that has any.
pub fn text<'a>(parent: Element<'a>, name: &'static str) -> Option<&'a str> {
    Some(children(parent, name).next()?.text()?.trim()).filter(|text| !text.is_empty())
}

/// Adds an element's line to an error in it.
pub fn at<T>(element: Element<'_>, result: Result<T>) -> Result<T> {
    result.map_err(|cause| {
        format!(
            "on line {}, {cause}",
            element.document().text_pos_at(element.range().start).row
        )
    })
}
