//! Text formats whose words stand apart by spaces.

use super::Result;

const NAMING: [&str; 9] = ["newmtl", "usemtl", "mtllib", "o", "g", "bump", "norm", "root", "joint"];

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

pub fn shortened(word: &str) -> String {
    word.chars().take(40).flat_map(char::escape_debug).collect()
}

/// Each line that says something, with its number. A comment starts at a `#` that begins a word, except
/// within a name such as `Material #25`.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    fn uncommented(line: &str) -> &str {
        let is_named = || {
            let (first, _) = keyword(line.trim_start());
            first.starts_with("map_") || NAMING.contains(&first.as_str())
        };
        let is_named = line.contains('#') && is_named();
        let starts_word = |&at: &usize| {
            line[..at].chars().next_back().is_none_or(char::is_whitespace)
                && !(is_named && line[at + 1..].starts_with(|letter: char| letter.is_ascii_digit()))
        };
        line[..line
            .match_indices('#')
            .map(|(at, _)| at)
            .find(starts_word)
            .unwrap_or(line.len())]
            .trim()
    }
    (1..)
        .zip(text.lines().map(uncommented))
        .filter(|(_, line)| !line.is_empty())
}

/// A line's first word, in lower case, and the rest.
pub fn keyword(line: &str) -> (String, &str) {
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (first.to_ascii_lowercase(), rest.trim())
}

/// For a message: "a, b or c".
pub fn alternatives(names: impl IntoIterator<Item = impl Into<String>>) -> String {
    let names: Vec<String> = names.into_iter().map(Into::into).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
