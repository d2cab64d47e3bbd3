//! The Object Description Language of PDS3 labels (PDS Standards Reference, chapter 12).

use std::cell::LazyCell;

use super::label::{Attribute, Block, Value};
use crate::import::Result;

const MAX_DEPTH: usize = 64;
const MAX_LABEL_BYTES: usize = 4 << 20;

/// A label has one of these keys within its first `SNIFFED_BYTES`.
const OPENING_KEYS: [&str; 4] = ["PDS_VERSION_ID", "ODL_VERSION_ID", "RECORD_TYPE", "^IMAGE"];
const SNIFFED_BYTES: usize = 2048;

/// Whether a file starts with a label.
pub fn is_label(bytes: &[u8]) -> bool {
    let (head, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    let head = head.to_ascii_uppercase();
    let first_key = OPENING_KEYS.iter().filter_map(|key| head.find(key)).min();
    // After a zero byte, it is some binary format that only quotes a label.
    first_key.is_some_and(|start| !head[..start].contains('\0'))
}

/// Reads up to the label's `END`, after which the data may follow.
pub fn parse(bytes: &[u8]) -> Result<Block> {
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(MAX_LABEL_BYTES)]);
    let mut parser = Parser { rest: &text };
    parser.block(String::new(), 0).map_err(|cause| {
        if parser.rest.is_empty() && bytes.len() > MAX_LABEL_BYTES {
            return format!("the label is longer than the limit of {} MiB", MAX_LABEL_BYTES >> 20);
        }
        let parsed = &text[..text.len() - parser.rest.len()];
        let line_ends = parsed.matches('\n').count().max(parsed.matches('\r').count());
        format!("line {} of the label: {cause}", line_ends + 1)
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// The label itself is at depth 0.
    fn block(&mut self, name: String, depth: usize) -> Result<Block> {
        let mut block = Block {
            name,
            ..Block::default()
        };
        loop {
            let key = self.word().to_uppercase();
            let ends_label = key == "END" || key.is_empty() && self.rest.is_empty();
            let ends_block = key == "END_OBJECT" || key == "END_GROUP";
            match depth {
                0 if ends_label => return Ok(block),
                0 if ends_block => return Err(format!("{key} closes nothing")),
                _ if ends_label => return Err(format!("{} is never closed", block.name)),
                _ if ends_block => return self.close(block, depth),
                _ => self.statement(key, &mut block, depth)?,
            }
        }
    }

    /// After `END_OBJECT` or `END_GROUP`, which may repeat the block's name.
    fn close(&mut self, block: Block, depth: usize) -> Result<Block> {
        if self.eat('=') {
            let closed = self.value(depth)?;
            if !closed.text().eq_ignore_ascii_case(&block.name) {
                return Err(format!("{} is open, not {}", block.name, closed.text()));
            }
        }
        Ok(block)
    }

    /// Reads what follows `key`, and adds it to `block`.
    fn statement(&mut self, key: String, block: &mut Block, depth: usize) -> Result<()> {
        let after_key = self.rest;
        if key.is_empty() || !self.eat('=') {
            self.rest = after_key;
            // Only before the first statement may there be other lines, such as a title or an SFDU header.
            if depth > 0 || !block.attributes.is_empty() || !block.children.is_empty() {
                return Err(format!("expected `=` after `{key}`"));
            }
            self.rest = skip_line(self.rest);
            return Ok(());
        }
        let value = self.value(depth)?;
        match key.trim_start_matches("BEGIN_") {
            "OBJECT" | "GROUP" => block.children.push(self.block(value.text().to_uppercase(), depth + 1)?),
            _ => block.attributes.push(Attribute { key, value }),
        }
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth >= MAX_DEPTH {
            return Err(format!("it is nested deeper than the limit of {MAX_DEPTH}"));
        }
        if self.eat('(') {
            return self.list(')', depth);
        }
        if self.eat('{') {
            return self.list('}', depth);
        }
        let text = if self.eat('"') {
            self.until('"')?
        } else if self.eat('\'') {
            self.until('\'')?
        } else {
            match self.word() {
                "" => return Err("expected a value".into()),
                word => word,
            }
        };
        Ok(Value::Scalar {
            text: text.into(),
            unit: self.unit()?,
        })
    }

    fn list(&mut self, close: char, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.value(depth + 1)?);
            self.eat(',');
        }
        // Many labels put one unit after a whole list.
        self.unit()?;
        Ok(Value::List(items))
    }

    fn unit(&mut self) -> Result<Option<String>> {
        if !self.eat('<') {
            return Ok(None);
        }
        Ok(Some(self.until('>')?.trim().to_uppercase()))
    }

    fn until(&mut self, close: char) -> Result<&'a str> {
        let Some((inside, rest)) = self.rest.split_once(close) else {
            return Err(format!("the closing {close} is missing"));
        };
        self.rest = rest;
        Ok(inside)
    }

    fn word(&mut self) -> &'a str {
        self.skip_blanks();
        let text = self.rest;
        let ends_word = |&(at, letter): &(usize, char)| {
            is_blank(letter) || "=,(){}<>\"".contains(letter) || text[at..].starts_with("/*")
        };
        let end = text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at);
        self.rest = &text[end..];
        &text[..end]
    }

    /// Consumes `mark` if it comes next.
    fn eat(&mut self, mark: char) -> bool {
        self.skip_blanks();
        let Some(rest) = self.rest.strip_prefix(mark) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches(is_blank);
        while let Some(comment) = self.rest.strip_prefix("/*") {
            self.rest = skip_comment(comment).trim_start_matches(is_blank);
        }
    }
}

/// The standard keeps a comment to one line. Some labels run one over several, and some never close one. So a comment
/// ends at its `*/`, unless a later line opens another first, and then it ends with its own line.
fn skip_comment(comment: &str) -> &str {
    let first_line_length = LazyCell::new(|| comment.len() - skip_line(comment).len());
    for (star, _) in comment.match_indices('*') {
        if let Some(rest) = comment[star..].strip_prefix("*/") {
            return rest;
        }
        if comment[..star].ends_with('/') && star > *first_line_length {
            break;
        }
    }
    skip_line(comment)
}

fn skip_line(text: &str) -> &str {
    text.trim_start_matches(|letter| letter != '\n' && letter != '\r')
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
