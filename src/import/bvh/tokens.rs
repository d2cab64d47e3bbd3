//! A BVH file's words, one at a time.

use std::iter::Peekable;

use crate::import::{
    Result,
    words::{self, Line},
};

struct Token<'a> {
    line: usize,
    word: &'a str,
}

pub struct Tokens<'a> {
    rest: Peekable<Box<dyn Iterator<Item = Token<'a>> + 'a>>,
    line: usize,
}

impl<'a> Tokens<'a> {
    /// Starts at `HIERARCHY`, since some files have a title before it.
    pub fn new(text: &'a str) -> Result<Self> {
        let start = words::lines(text).position(|line| words::split_keyword(line.text).0 == "hierarchy");
        let start = start.ok_or("it has no HIERARCHY, so it is not a BVH file")?;
        let tokens: Box<dyn Iterator<Item = _>> = Box::new(words::lines(text).skip(start).flat_map(split));
        Ok(Self {
            rest: tokens.peekable(),
            line: 1,
        })
    }

    /// Of the word that was read last.
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn is_at_end(&mut self) -> bool {
        self.rest.peek().is_none()
    }

    pub fn line_goes_on(&mut self) -> bool {
        self.rest.peek().is_some_and(|token| token.line == self.line)
    }

    /// `wanted` names it in the message if there is none.
    pub fn word(&mut self, wanted: &str) -> Result<&'a str> {
        let token = self
            .rest
            .next()
            .ok_or_else(|| format!("it is cut short before {wanted}"))?;
        self.line = token.line;
        Ok(token.word)
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        let word = self.word(&format!("`{wanted}`"))?;
        if !word.eq_ignore_ascii_case(wanted) {
            return Err(format!("expected `{wanted}`, found `{}`", words::shortened(word)));
        }
        Ok(())
    }

    pub fn number(&mut self) -> Result<f64> {
        words::number(self.word("a number")?)
    }

    pub fn is_number_next(&mut self) -> bool {
        self.rest.peek().is_some_and(|token| token.word.parse::<f64>().is_ok())
    }

    /// It may have spaces and colons, and ends with its line or at a brace.
    pub fn name(&mut self) -> String {
        let mut words = Vec::new();
        while let Some(token) = self.rest.next_if(|token| token.line == self.line && token.word != "{") {
            words.push(token.word);
        }
        words.join(" ")
    }
}

fn split(line: Line<'_>) -> impl Iterator<Item = Token<'_>> {
    // `Frames:120` and `Frame Time : 0.04` are both written. Elsewhere a colon is part of a joint's name.
    let is_header = line
        .text
        .get(.."frame".len())
        .is_some_and(|start| start.eq_ignore_ascii_case("frame"));
    line.text
        .split(move |letter: char| letter.is_whitespace() || is_header && letter == ':')
        .filter(|word| !word.is_empty())
        .map(move |word| Token {
            line: line.number,
            word,
        })
}
