//! References by id, and the `<source>` arrays that `<input>` elements name.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use roxmltree::NodeId;

use super::xml::{Element, children, descendant, fault, required, text};
use crate::import::{Result, words};

pub struct Document<'a> {
    pub root: Element<'a>,
    elements: HashMap<ElementKey<'a>, Element<'a>>,
    /// Each `<source>` is parsed once, since many primitives may share it.
    arrays: RefCell<HashMap<NodeId, Rc<[f64]>>>,
}

/// Exporters give one id to things of different kinds, so the tag counts too.
#[derive(PartialEq, Eq, Hash)]
struct ElementKey<'a> {
    tag: &'a str,
    id: &'a str,
}

/// The numbers of a `<source>`, in rows.
pub struct Source<'a> {
    element: Element<'a>,
    pub numbers: Rc<[f64]>,
    pub stride: usize,
}

impl Source<'_> {
    /// The index is as it was parsed, so it may be negative.
    pub fn row(&self, index: f64) -> Result<&[f64]> {
        match self.numbers.chunks_exact(self.stride).nth(index as usize) {
            Some(row) if index >= 0.0 => Ok(row),
            _ => Err(fault(self.element, format_args!("there is no row {index}"))),
        }
    }
}

impl<'a> Document<'a> {
    pub fn new(root: Element<'a>) -> Self {
        let mut elements = HashMap::new();
        for element in root.descendants() {
            if let Some(id) = element.attribute("id") {
                let tag = element.tag_name().name();
                elements.insert(ElementKey { tag, id }, element);
            }
        }
        Self {
            root,
            elements,
            arrays: RefCell::default(),
        }
    }

    pub fn find(&self, tag: &'a str, reference: &'a str) -> Option<Element<'a>> {
        let id = reference.trim_start_matches('#');
        self.elements.get(&ElementKey { tag, id }).copied()
    }

    /// The element that an attribute of `from` refers to.
    pub fn follow(&self, from: Element<'a>, attribute: &str, tag: &'a str) -> Result<Element<'a>> {
        let reference = from.attribute(attribute).unwrap_or_default();
        self.find(tag, reference)
            .ok_or_else(|| fault(from, format_args!("`{reference}` is not a <{tag}> in this file")))
    }

    /// The `<source>` that the `<input>` of that semantic refers to.
    pub fn follow_input(&self, parent: Element<'a>, semantic: &str) -> Result<Element<'a>> {
        let Some(input) = input(parent, semantic) else {
            return Err(fault(parent, format_args!("there is no {semantic} input")));
        };
        self.follow(input, "source", "source")
    }

    pub fn read_input(&self, parent: Element<'a>, semantic: &str, min_stride: usize) -> Result<Source<'a>> {
        self.read_source(self.follow_input(parent, semantic)?, min_stride)
    }

    pub fn read_source(&self, element: Element<'a>, min_stride: usize) -> Result<Source<'a>> {
        let source = self.read_source_with_gaps(element, min_stride)?;
        if source.numbers.iter().any(|number| number.is_nan()) {
            return Err(fault(element, "a number is not finite"));
        }
        Ok(source)
    }

    /// Whether any source that was read has a word such as `nan`.
    pub fn has_gaps(&self) -> bool {
        self.arrays
            .borrow()
            .values()
            .any(|array| array.iter().any(|number| number.is_nan()))
    }

    /// It has NaN for each word such as `nan`.
    pub fn read_source_with_gaps(&self, element: Element<'a>, min_stride: usize) -> Result<Source<'a>> {
        let numbers = self.float_array(element)?;
        let stride = accessor_setting(element, "stride").unwrap_or(1);
        if stride < min_stride {
            return Err(fault(
                element,
                format_args!("a row has {stride} numbers, and needs {min_stride}"),
            ));
        }
        Ok(Source {
            element,
            numbers,
            stride,
        })
    }

    fn float_array(&self, source: Element<'a>) -> Result<Rc<[f64]>> {
        if let Some(array) = self.arrays.borrow().get(&source.id()) {
            return Ok(array.clone());
        }
        let element = required(source, "float_array")?;
        let number = |word: &str| {
            if words::is_not_finite(word) {
                Ok(f64::NAN)
            } else {
                words::number(word)
            }
        };
        let all: Result<Vec<f64>> = text(element).split_whitespace().map(number).collect();
        let all = all.map_err(|cause| fault(element, cause))?;
        let offset = accessor_setting(source, "offset").unwrap_or(0);
        let array: Rc<[f64]> = all.get(offset..).unwrap_or_default().into();
        self.arrays.borrow_mut().insert(source.id(), array.clone());
        Ok(array)
    }
}

fn accessor_setting(source: Element<'_>, name: &str) -> Option<usize> {
    descendant(source, "accessor")?.attribute(name)?.parse().ok()
}

/// The words of a `<source>` that holds names.
pub fn name_array(source: Element<'_>) -> Vec<&str> {
    let array = descendant(source, "Name_array").or_else(|| descendant(source, "IDREF_array"));
    array.map_or("", text).split_whitespace().collect()
}

pub fn input<'a>(parent: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    children(parent, "input").find(|input| input.attribute("semantic") == Some(semantic))
}

/// Which of each group of indices belongs to this `<input>`.
pub fn offset_of(input: Element<'_>) -> usize {
    let offset = input.attribute("offset").and_then(|offset| offset.parse::<u8>().ok());
    offset.unwrap_or(0).into()
}
