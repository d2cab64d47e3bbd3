//! The Object Description Language of PDS3 labels (PDS Standards Reference, chapter 12).

use crate::import::Result;

const DEEPEST: usize = 64;

/// A label ends within this many bytes.
const MOST_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq)]
pub enum Value {
    /// A number, a word or quoted text, as written, with its unit in upper case.
    Scalar { text: String, unit: Option<String> },
    /// A sequence or a set.
    List(Vec<Value>),
}

/// The label itself, an OBJECT or a GROUP. Names are in upper case.
#[derive(Debug, Default)]
pub struct Block {
    pub name: String,
    values: Vec<(String, Value)>,
    children: Vec<Block>,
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

    /// An integer with its radix, such as `16#FF7FFFFB#`.
    pub fn based(&self) -> Option<i128> {
        let (radix, digits) = self.text().strip_suffix('#')?.split_once('#')?;
        i128::from_str_radix(digits, radix.parse().ok().filter(|radix| (2..=16).contains(radix))?).ok()
    }

    pub fn number(&self) -> Option<f64> {
        self.based()
            .map(|whole| whole as f64)
            .or_else(|| self.text().parse().ok().filter(|number: &f64| number.is_finite()))
    }
}

impl Block {
    /// `None` too where the label says that there is no value.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let (_, value) = self.values.iter().find(|(name, _)| name == key)?;
        (!["N/A", "UNK", "NULL", "NONE"]
            .iter()
            .any(|nothing| value.text().eq_ignore_ascii_case(nothing)))
        .then_some(value)
    }

    /// In upper case, with `_` for each space.
    pub fn word(&self, key: &str) -> Option<String> {
        self.get(key).map(|value| value.text().to_uppercase().replace(' ', "_"))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.get(key)
            .map(|value| {
                value
                    .number()
                    .ok_or_else(|| format!("{key} is `{}`, which is not a number", value.text()))
            })
            .transpose()
    }

    /// The blocks from this one down to the first of that name.
    pub fn path_to(&self, name: &str) -> Option<Vec<&Self>> {
        let below = if self.name == name {
            Vec::new()
        } else {
            self.children.iter().find_map(|child| child.path_to(name))?
        };
        Some([self].into_iter().chain(below).collect())
    }

    pub fn find(&self, name: &str) -> Option<&Self> {
        self.path_to(name)?.pop()
    }
}

pub fn recognises(bytes: &[u8]) -> bool {
    let head = encoding_rs::UTF_8
        .decode(&bytes[..bytes.len().min(2048)])
        .0
        .to_ascii_uppercase()
        .into_bytes();
    let start = ["PDS_VERSION_ID", "ODL_VERSION_ID", "RECORD_TYPE", "^IMAGE"]
        .iter()
        .filter_map(|key| memchr::memmem::find(&head, key.as_bytes()))
        .min();
    start.is_some_and(|start| !head[..start].contains(&0))
}

/// Up to its `END`, after which the data may follow.
pub fn parse(bytes: &[u8]) -> Result<Block> {
    let text = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(MOST_BYTES)]).0;
    let mut parser = Parser { rest: &text };
    parser.block(String::new(), 0).map_err(|cause| {
        if parser.rest.is_empty() && bytes.len() > MOST_BYTES {
            return format!("the label is longer than the limit of {} MiB", MOST_BYTES >> 20);
        }
        let before = &text[..text.len() - parser.rest.len()];
        format!(
            "line {} of the label: {cause}",
            before.matches('\n').count().max(before.matches('\r').count()) + 1
        )
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn block(&mut self, name: String, depth: usize) -> Result<Block> {
        let mut block = Block {
            name,
            ..Block::default()
        };
        loop {
            let key = self.word().to_uppercase();
            match key.as_str() {
                "END" | "" if depth == 0 && (key == "END" || self.rest.is_empty()) => return Ok(block),
                "END" | "" if key == "END" || self.rest.is_empty() => {
                    return Err(format!("{} is never closed", block.name));
                }
                "END_OBJECT" | "END_GROUP" if depth == 0 => return Err(format!("{key} closes nothing")),
                "END_OBJECT" | "END_GROUP" => {
                    return match self.eat('=').then(|| self.value(depth)).transpose()? {
                        Some(closed) if !closed.text().eq_ignore_ascii_case(&block.name) => {
                            Err(format!("{} is open, not {}", block.name, closed.text()))
                        }
                        _ => Ok(block),
                    };
                }
                _ => {}
            }
            let after_key = self.rest;
            if key.is_empty() || !self.eat('=') {
                self.rest = after_key;
                // An SFDU line or a title may come first.
                if depth > 0 || !block.values.is_empty() || !block.children.is_empty() {
                    return Err(format!("expected `=` after `{key}`"));
                }
                self.rest = self.rest.trim_start_matches(|letter| letter != '\n' && letter != '\r');
                continue;
            }
            let value = self.value(depth)?;
            match key.trim_start_matches("BEGIN_") {
                "OBJECT" | "GROUP" => block.children.push(self.block(value.text().to_uppercase(), depth + 1)?),
                _ => block.values.push((key, value)),
            }
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth >= DEEPEST {
            return Err(format!("it is nested deeper than the limit of {DEEPEST}"));
        }
        if let Some((_, close)) = [('(', ')'), ('{', '}')].into_iter().find(|(open, _)| self.eat(*open)) {
            let mut items = Vec::new();
            while !self.eat(close) {
                items.push(self.value(depth + 1)?);
                self.eat(',');
            }
            // Many labels put one unit after a whole list.
            self.unit()?;
            return Ok(Value::List(items));
        }
        let text = match ['"', '\''].into_iter().find(|quote| self.eat(*quote)) {
            Some(quote) => self.until(quote)?,
            None => Some(self.word())
                .filter(|word| !word.is_empty())
                .ok_or("expected a value")?,
        };
        Ok(Value::Scalar {
            text: text.into(),
            unit: self.unit()?,
        })
    }

    fn unit(&mut self) -> Result<Option<String>> {
        self.eat('<')
            .then(|| self.until('>').map(|unit| unit.trim().to_uppercase()))
            .transpose()
    }

    fn until(&mut self, close: char) -> Result<&'a str> {
        let (inside, rest) = self
            .rest
            .split_once(close)
            .ok_or_else(|| format!("the closing {close} is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    fn word(&mut self) -> &'a str {
        self.skip_blanks();
        let ends = |&(at, letter): &(usize, char)| {
            is_blank(letter) || "=,(){}<>\"".contains(letter) || self.rest[at..].starts_with("/*")
        };
        let word;
        (word, self.rest) = self.rest.split_at(
            self.rest
                .char_indices()
                .find(ends)
                .map_or(self.rest.len(), |(at, _)| at),
        );
        word
    }

    fn eat(&mut self, mark: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            let Some(comment) = self.rest.strip_prefix("/*") else {
                return;
            };
            // The standard ends a comment with its line. Some labels go on, and some never close one.
            let is_line_end = |letter: char| letter == '\n' || letter == '\r';
            let first_line = std::cell::LazyCell::new(|| comment.find(is_line_end).unwrap_or(comment.len()));
            let mut stars = comment
                .match_indices('*')
                .map(|(at, _)| (at, comment[at + 1..].starts_with('/')));
            let close = stars.find(|&(at, closes)| closes || comment[..at].ends_with('/') && at > *first_line);
            self.rest = match close {
                Some((at, true)) => &comment[at + 2..],
                _ => comment.trim_start_matches(|letter| !is_line_end(letter)),
            };
        }
    }
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == ';' || letter == '\0'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_value_and_block_is_read() {
        let text = "\u{feff}CCSD3ZF0000100000001\r\npds_version_id = PDS3 /* a = \"comment */\r\nNOTE = \"two\r\n END = lines\"\r\n\
            ^IMAGE = (\"A B.IMG\", 3 <bytes>)\r\nMRO:SET = {a, 'b c', (1, 2) <m>}\r\nGroup = G\r\n Object = Image\r\n\
            MASK = 2#101#\r\n UNIT = W/m**2 /* x */ SCALE = 1.5E+2<KM/PIXEL>\r\n GONE = \"N/A\"\r\n End_Object\r\nEND_GROUP = g\r\nEND\r\n=(\0";
        let label = parse(text.as_bytes()).unwrap();
        let pointer = label.get("^IMAGE").unwrap().scalars();
        assert_eq!(
            (pointer[0].text(), pointer[1].number(), pointer[1].unit()),
            ("A B.IMG", Some(3.0), Some("BYTES"))
        );
        assert_eq!(label.get("MRO:SET").unwrap().scalars().len(), 4);
        let image = label.find("IMAGE").unwrap();
        assert_eq!(
            ["MASK", "SCALE", "GONE"].map(|key| image.number(key).unwrap()),
            [Some(5.0), Some(150.0), None]
        );
        assert_eq!(image.word("UNIT").unwrap(), "W/M**2");
    }

    #[test]
    fn a_broken_label_names_its_line() {
        for (text, cause) in [
            ("A = 1\nB 2\nEND", "line 2 of the label: expected `=`"),
            ("A = 1\nOBJECT = X\nEND", "X is never closed"),
            ("OBJECT = X\nEND_OBJECT = Y", "X is open, not Y"),
            ("A = \"open", "closing \""),
            ("A = (1, 2", "expected a value"),
            (&format!("A = {}", "(".repeat(10_000)), "limit of 64"),
            (&"OBJECT = X\n".repeat(10_000), "limit of 64"),
        ] {
            assert!(parse(text.as_bytes()).unwrap_err().contains(cause), "{cause}");
        }
    }
}
