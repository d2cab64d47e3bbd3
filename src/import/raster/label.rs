//! A PDS3 or ISIS label, parsed: nested blocks of named values.

use crate::import::Result;

/// What a label writes for a value that it does not have.
const PLACEHOLDERS: [&str; 4] = ["N/A", "UNK", "NULL", "NONE"];

#[derive(Debug, PartialEq)]
pub enum Value {
    /// A number, a word or quoted text, as written, with its unit in upper case.
    Scalar { text: String, unit: Option<String> },
    /// A sequence or a set.
    List(Vec<Value>),
}

#[derive(Debug)]
pub struct Attribute {
    pub key: String,
    pub value: Value,
}

/// The label itself, an OBJECT or a GROUP. Names and keys are in upper case.
#[derive(Debug, Default)]
pub struct Block {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Block>,
}

impl Value {
    /// The scalars within it, in order.
    pub fn scalars(&self) -> Vec<&Self> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::scalars).collect(),
            scalar => vec![scalar],
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Scalar { text, .. } => text.trim(),
            Self::List(items) => items.first().map_or("", Self::text),
        }
    }

    pub fn unit(&self) -> Option<&str> {
        match self {
            Self::Scalar { unit, .. } => unit.as_deref(),
            Self::List(_) => None,
        }
    }

    /// An integer written with its radix, such as `16#FF7FFFFB#`.
    pub fn based_integer(&self) -> Option<i128> {
        let (radix, digits) = self.text().strip_suffix('#')?.split_once('#')?;
        let radix = radix.parse().ok().filter(|radix| (2..=16).contains(radix))?;
        i128::from_str_radix(digits, radix).ok()
    }

    pub fn number(&self) -> Option<f64> {
        match self.based_integer() {
            Some(integer) => Some(integer as f64),
            None => self.text().parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }
}

impl Block {
    /// `None` too where the label says that there is no value.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let value = &self.attributes.iter().find(|attribute| attribute.key == key)?.value;
        let is_placeholder = PLACEHOLDERS.iter().any(|word| value.text().eq_ignore_ascii_case(word));
        (!is_placeholder).then_some(value)
    }

    /// In upper case, with `_` for each space.
    pub fn word(&self, key: &str) -> Option<String> {
        self.get(key).map(|value| value.text().to_uppercase().replace(' ', "_"))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        match value.number() {
            Some(number) => Ok(Some(number)),
            None => Err(format!("{key} is `{}`, which is not a number", value.text())),
        }
    }

    pub fn count(&self, key: &str) -> Result<Option<u32>> {
        let Some(number) = self.number(key)? else {
            return Ok(None);
        };
        if number.fract() != 0.0 || !(0.0..=f64::from(u32::MAX)).contains(&number) {
            return Err(format!("{key} cannot be {number}"));
        }
        Ok(Some(number as u32))
    }

    pub fn required_count(&self, key: &str) -> Result<u32> {
        self.count(key)?.ok_or_else(|| format!("the label has no {key}"))
    }

    /// The blocks from this one down to the first of that name.
    pub fn path_to(&self, name: &str) -> Option<Vec<&Self>> {
        let mut path = vec![self];
        if self.name != name {
            path.extend(self.children.iter().find_map(|child| child.path_to(name))?);
        }
        Some(path)
    }

    pub fn find(&self, name: &str) -> Option<&Self> {
        self.path_to(name)?.pop()
    }
}
