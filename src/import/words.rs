//! Text formats whose words stand apart by spaces, and the wording of their messages.

use super::Result;
use crate::base::escaped_text;

/// In OBJ, MTL and BVH, these are followed by a name, as is every keyword that starts with `map_`.
const NAMING_KEYWORDS: [&str; 9] = ["newmtl", "usemtl", "mtllib", "o", "g", "bump", "norm", "root", "joint"];

const MAX_QUOTED_CHARACTERS: usize = 40;

/// A line that says something, without its comment or the spaces around it.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn fault(&self, cause: impl std::fmt::Display) -> String {
        format!("on line {}, {cause}", self.number)
    }
}

/// A file's text, with every kind of line end as `\n`.
pub fn text_of(bytes: &[u8]) -> String {
    escaped_text::decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let all = text.lines().zip(1..).map(|(text, number)| Line {
        number,
        text: without_comment(text).trim(),
    });
    all.filter(|line| !line.text.is_empty())
}

/// A comment starts at a `#` that begins a word, except within a name such as `Material #25`.
fn without_comment(line: &str) -> &str {
    if !line.contains('#') {
        return line;
    }
    let has_name = has_name(line);
    for (at, _) in line.match_indices('#') {
        let before = &line[..at];
        let begins_word = before.chars().next_back().is_none_or(char::is_whitespace);
        let is_in_name = has_name && line[at + 1..].starts_with(|letter: char| letter.is_ascii_digit());
        if begins_word && !is_in_name {
            return before;
        }
    }
    line
}

/// Whether a name follows the line's keyword.
pub fn has_name(line: &str) -> bool {
    let (keyword, _) = split_keyword(line.trim_start());
    keyword.starts_with("map_") || NAMING_KEYWORDS.contains(&keyword.as_str())
}

/// Whether a word is NaN or infinity as some C library prints it: `nan`, `-nan(ind)`, `inf` or `1.#QNAN`.
pub fn is_not_finite(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['-', '+']);
    let start = unsigned.get(..3).unwrap_or_default();
    ["nan", "inf", "1.#"]
        .iter()
        .any(|known| start.eq_ignore_ascii_case(known))
}

/// A line's first word, in lower case, and the rest.
pub fn split_keyword(line: &str) -> (String, &str) {
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (first.to_ascii_lowercase(), rest.trim())
}

/// It must be finite in single precision too, since meshes are stored in that.
pub fn number(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(number) if (number as f32).is_finite() => Ok(number),
        Ok(_) => Err(format!("`{}` is not a finite number", shortened(word))),
        Err(_) if word.replace(',', ".").parse::<f64>().is_ok() => Err(format!(
            "`{word}` has a comma; numbers take a decimal point, and spaces between them"
        )),
        Err(_) => Err(format!("expected a number, found `{}`", shortened(word))),
    }
}

pub fn numbers(text: &str) -> Result<Vec<f64>> {
    text.split_whitespace().map(number).collect()
}

/// For a message. A word from a damaged file may be very long, or hold control characters.
pub fn shortened(word: &str) -> String {
    word.chars()
        .take(MAX_QUOTED_CHARACTERS)
        .flat_map(char::escape_debug)
        .collect()
}

/// For a message: "a, b or c".
pub fn alternatives(names: impl IntoIterator<Item = impl Into<String>>) -> String {
    let names: Vec<String> = names.into_iter().map(Into::into).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
