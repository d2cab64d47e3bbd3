//! Changes one value in a TOML file's text, and leaves its comments, order and layout as they were.

use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, Item, RawString, Table, Value};

pub enum Change {
    Set(Json),
    /// Into a list, at the place that the path ends with.
    Insert(Json),
    Remove,
}

/// A part of `path` is a key, or a place in a list. `None` if the text is not TOML, or has no room for that path.
pub fn changed(text: &str, path: &[String], change: &Change) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = body.replace("\r\n", "\n").parse().ok()?;
    let (last, outer) = path.split_last()?;
    let mut parent = document.as_item_mut();
    for (depth, part) in outer.iter().enumerate() {
        parent = match parent.is_array() || parent.is_array_of_tables() {
            true => parent.get_mut(part.parse::<usize>().ok()?)?,
            false => {
                let has_header = depth == 0 && parent.is_table();
                let empty = if has_header {
                    Item::Table(Table::new())
                } else {
                    toml_edit::InlineTable::new().into()
                };
                parent.as_table_like_mut()?.entry(part).or_insert(empty)
            }
        };
    }
    match (parent, last.parse::<usize>()) {
        (Item::Value(Value::Array(list)), index) => change_list(list, index.ok()?, change)?,
        (Item::ArrayOfTables(tables), index) => match change {
            Change::Insert(json) => tables.push(Item::Value(to_toml(json)).into_table().ok()?),
            Change::Remove => _ = tables.remove(index.ok().filter(|index| *index < tables.len())?),
            Change::Set(_) => return None,
        },
        (table, _) => change_table(table, last, change)?,
    }
    let written = if body.contains("\r\n") {
        document.to_string().replace('\n', "\r\n")
    } else {
        document.to_string()
    };
    Some(format!("{}{written}", &text[..text.len() - body.len()]))
}

fn change_table(table: &mut Item, key: &str, change: &Change) -> Option<()> {
    let (Change::Set(json) | Change::Insert(json)) = change else {
        table.as_table_like_mut()?.remove(key);
        return Some(());
    };
    if let Some(old) = table.as_table_like_mut()?.get_mut(key).and_then(Item::as_value_mut) {
        replace(old, json);
        return Some(());
    }
    let mut new = to_toml(json);
    // The space before a closing brace belongs to the last value.
    if let Some((_, last)) = table.as_inline_table_mut().and_then(|table| table.iter_mut().last()) {
        new.decor_mut()
            .set_suffix(last.decor().suffix().cloned().unwrap_or_else(|| " ".into()));
        last.decor_mut().set_suffix("");
    }
    table.as_table_like_mut()?.insert(key, Item::Value(new));
    Some(())
}

fn replace(old: &mut Value, json: &Json) {
    if let (Value::Array(old), Json::Array(new)) = (&mut *old, json)
        && old.len() == new.len()
        && new.iter().all(Json::is_number)
    {
        return old.iter_mut().zip(new).for_each(|(old, new)| replace(old, new));
    }
    if json
        .as_f64()
        .is_none_or(|new| Some(new) != old.as_float().or(old.as_integer().map(|whole| whole as f64)))
    {
        let decor = old.decor().clone();
        *old = to_toml(json);
        *old.decor_mut() = decor;
    }
}

/// A comment at the end of an item's line is stored with the space before the next item.
fn change_list(list: &mut Array, index: usize, change: &Change) -> Option<()> {
    let text_of = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_string();
    let gap = |list: &Array, index: usize| {
        text_of(
            list.get(index)
                .map_or(Some(list.trailing()), |item| item.decor().prefix()),
        )
    };
    let set_gap = |list: &mut Array, index: usize, gap: String| match list.get_mut(index) {
        Some(item) => item.decor_mut().set_prefix(gap),
        None => list.set_trailing(gap),
    };
    if let Some(last) = list.len().checked_sub(1).filter(|_| !list.trailing_comma()) {
        let item = list.get_mut(last)?;
        let after = text_of(item.decor().suffix());
        item.decor_mut().set_suffix("");
        list.set_trailing(after + &text_of(Some(list.trailing())));
    }
    match change {
        Change::Set(json) => replace(list.get_mut(index)?, json),
        Change::Insert(json) => {
            let index = index.min(list.len());
            let (here, neighbour) = (gap(list, index), gap(list, index.min(list.len().saturating_sub(1))));
            let indent = neighbour.rsplit_once('\n').map_or(" ", |(_, indent)| indent);
            let (own, next) = match here.split_once('\n') {
                Some((comment, rest)) => (format!("{comment}\n{indent}"), format!("\n{rest}")),
                None if index == list.len() && index > 0 => (" ".into(), here),
                None => (here, if list.is_empty() { "" } else { " " }.into()),
            };
            list.insert_formatted(index, to_toml(json).decorated(own, ""));
            set_gap(list, index + 1, next);
        }
        Change::Remove => {
            let (own, next) = (list.get(index).map(|_| gap(list, index))?, gap(list, index + 1));
            list.remove(index);
            let joined = match (own.contains('#'), next.contains('\n')) {
                (true, true) if next.trim_start_matches(' ').starts_with('#') => own + next.trim_start(),
                (true, true) => own.trim_end().to_string() + &next,
                (false, true) => next,
                (has_comment, false) if has_comment || index < list.len() => own,
                _ => next,
            };
            set_gap(list, index, joined);
        }
    }
    Some(())
}

fn to_toml(json: &Json) -> Value {
    match json {
        Json::Number(number) => match number.as_f64().unwrap_or_default() {
            whole if whole.fract() == 0.0 => (whole as i64).into(),
            decimal => decimal.into(),
        },
        Json::Bool(on) => (*on).into(),
        Json::Array(items) => Value::Array(items.iter().map(to_toml).collect()),
        Json::Object(table) => Value::InlineTable(table.iter().map(|(key, value)| (key, to_toml(value))).collect()),
        text => text.as_str().unwrap_or_default().into(),
    }
}

/// As a person would type it: to three decimals, or three digits if it is small.
pub fn tidy(number: f64) -> f64 {
    let text = if (1e-7..0.1).contains(&number.abs()) {
        format!("{number:.2e}")
    } else {
        format!("{number:.3}")
    };
    text.parse().unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(text: &str, path: &str, change: Change) -> String {
        changed(text, &path.split('.').map(String::from).collect::<Vec<_>>(), &change).unwrap()
    }

    #[test]
    fn only_the_value_changes() {
        let text = "\u{feff}# top\r\n[a.b]  # here\r\nv = [ 1_000,  2.50 ] # two\r\nm = { x = 1 }\r\n";
        assert_eq!(
            after(text, "a.b.v", Change::Set(json!([1000, 3]))),
            text.replace("2.50", "3")
        );
        assert_eq!(
            after(text, "a.b.m.y", Change::Set(json!(true))),
            text.replace("1 }", "1, y = true }")
        );
        assert_eq!(
            after(text, "c.d", Change::Set(json!(0.5))),
            format!("{text}\r\n[c]\r\nd = 0.5\r\n")
        );
        assert_eq!(
            after("a.b = 1\n", "a.c", Change::Set(json!("x"))),
            "a.b = 1\na.c = \"x\"\n"
        );
    }

    #[test]
    fn comments_stay_beside_their_items_in_a_list() {
        let text = "k = [\n  1, # one\n  3, # three\n]\n";
        assert_eq!(
            after(text, "k.1", Change::Insert(json!(2))),
            "k = [\n  1, # one\n  2,\n  3, # three\n]\n"
        );
        assert_eq!(
            after(text, "k.2", Change::Insert(json!(4))),
            "k = [\n  1, # one\n  3, # three\n  4,\n]\n"
        );
        assert_eq!(
            after("k = [\n  1, # one\n  2,\n]\n", "k.1", Change::Remove),
            "k = [\n  1, # one\n]\n"
        );
        assert_eq!(
            after("k = [\n  1 # one\n]\n", "k.1", Change::Insert(json!(2))),
            "k = [\n  1, # one\n  2\n]\n"
        );
        for (index, expected) in ["k = [0, 1, 2]\n", "k = [1, 0, 2]\n", "k = [1, 2, 0]\n"]
            .into_iter()
            .enumerate()
        {
            assert_eq!(
                after("k = [1, 2]\n", &format!("k.{index}"), Change::Insert(json!(0))),
                expected
            );
            assert_eq!(after(expected, &format!("k.{index}"), Change::Remove), "k = [1, 2]\n");
        }
    }
}
