//! Changes one value in a TOML file's text, and leaves its comments, order and layout as they were.

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, RawString, Table, Value};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub enum Change {
    Set(Json),
    /// Into an array, at the index that the path ends with.
    Insert(Json),
    Remove,
}

/// Returns the changed text. Each part of `path` is a table's key or an array's index, and missing tables are created.
/// `None` if the text is not TOML, or its structure has no room for that path.
pub fn apply(text: &str, path: &[String], change: &Change) -> Option<String> {
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    let byte_order_mark = &text[..text.len() - body.len()];
    let mut document: DocumentMut = body.replace("\r\n", "\n").parse().ok()?;

    let (key, parent_path) = path.split_last()?;
    let index = key.parse::<usize>().ok();
    match find_or_create(&mut document, parent_path)? {
        Item::Value(Value::Array(array)) => change_array(array, index?, change)?,
        Item::ArrayOfTables(tables) => change_array_of_tables(tables, index, change)?,
        table => change_table(table, key, change)?,
    }

    let mut changed = document.to_string();
    if body.contains("\r\n") {
        changed = changed.replace('\n', "\r\n");
    }
    Some(format!("{byte_order_mark}{changed}"))
}

fn find_or_create<'a>(document: &'a mut DocumentMut, path: &[String]) -> Option<&'a mut Item> {
    let mut item = document.as_item_mut();
    for (depth, part) in path.iter().enumerate() {
        if item.is_array() || item.is_array_of_tables() {
            item = item.get_mut(part.parse::<usize>().ok()?)?;
            continue;
        }
        // A new table gets a `[header]` at the top level, and is inline below that.
        let empty_table = if depth == 0 && item.is_table() {
            Item::Table(Table::new())
        } else {
            InlineTable::new().into()
        };
        item = item.as_table_like_mut()?.entry(part).or_insert(empty_table);
    }
    Some(item)
}

fn change_table(table: &mut Item, key: &str, change: &Change) -> Option<()> {
    let (Change::Set(json) | Change::Insert(json)) = change else {
        table.as_table_like_mut()?.remove(key);
        return Some(());
    };
    if let Some(old) = table.as_table_like_mut()?.get_mut(key).and_then(Item::as_value_mut) {
        replace_value(old, json);
        return Some(());
    }
    let mut new = to_toml(json);
    // The space before a closing brace is stored with the last value, so it passes to the new one.
    if let Some(inline) = table.as_inline_table_mut()
        && let Some((_, last)) = inline.iter_mut().last()
    {
        let space = last.decor().suffix().cloned().unwrap_or_else(|| " ".into());
        new.decor_mut().set_suffix(space);
        last.decor_mut().set_suffix("");
    }
    table.as_table_like_mut()?.insert(key, Item::Value(new));
    Some(())
}

/// Keeps the space and comments around the value. A number that has not changed keeps its spelling, even in a vector.
fn replace_value(old: &mut Value, json: &Json) {
    if let Value::Array(old_items) = old
        && let Json::Array(new_items) = json
        && old_items.len() == new_items.len()
        && new_items.iter().all(Json::is_number)
    {
        for (old_item, new_item) in old_items.iter_mut().zip(new_items) {
            replace_value(old_item, new_item);
        }
        return;
    }
    let old_number = old.as_float().or(old.as_integer().map(|integer| integer as f64));
    if old_number.is_some() && old_number == json.as_f64() {
        return;
    }
    let decor = old.decor().clone();
    *old = to_toml(json);
    *old.decor_mut() = decor;
}

/// A new `[[table]]` always goes at the end, whatever the index.
fn change_array_of_tables(tables: &mut ArrayOfTables, index: Option<usize>, change: &Change) -> Option<()> {
    match change {
        Change::Insert(json) => {
            let table = Item::Value(to_toml(json)).into_table().ok()?;
            tables.push(table);
        }
        Change::Remove => {
            let index = index.filter(|&index| index < tables.len())?;
            tables.remove(index);
        }
        Change::Set(_) => return None,
    }
    Some(())
}

fn change_array(array: &mut Array, index: usize, change: &Change) -> Option<()> {
    move_last_suffix_to_trailing(array);
    match change {
        Change::Set(json) => replace_value(array.get_mut(index)?, json),
        Change::Insert(json) => insert_item(array, index.min(array.len()), to_toml(json)),
        Change::Remove if index < array.len() => remove_item(array, index),
        Change::Remove => return None,
    }
    Some(())
}

/// The whitespace and comments before an item, or before the closing bracket for the index past the end. A comment at
/// the end of an item's line is therefore in the next item's prefix.
fn prefix_at(array: &Array, index: usize) -> String {
    match array.get(index) {
        Some(item) => text_of(item.decor().prefix()),
        None => text_of(Some(array.trailing())),
    }
}

fn set_prefix_at(array: &mut Array, index: usize, prefix: String) {
    match array.get_mut(index) {
        Some(item) => item.decor_mut().set_prefix(prefix),
        None => array.set_trailing(prefix),
    }
}

fn text_of(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().to_string()
}

/// Without a trailing comma, what follows the last item is stored as its suffix, where `prefix_at` would not see it.
fn move_last_suffix_to_trailing(array: &mut Array) {
    if !array.trailing_comma()
        && let Some(last) = array.iter_mut().last()
    {
        let suffix = text_of(last.decor().suffix());
        last.decor_mut().set_suffix("");
        let trailing = text_of(Some(array.trailing()));
        array.set_trailing(suffix + &trailing);
    }
}

fn insert_item(array: &mut Array, index: usize, item: Value) {
    let old_prefix = prefix_at(array, index);
    let own_prefix;
    let next_prefix;
    if let Some((comment, rest)) = old_prefix.split_once('\n') {
        // One item a line: the new line goes after the previous item's comment, indented like its neighbour.
        let neighbour = prefix_at(array, index.min(array.len().saturating_sub(1)));
        let indent = neighbour.rsplit_once('\n').map_or(" ", |(_, indent)| indent);
        own_prefix = format!("{comment}\n{indent}");
        next_prefix = format!("\n{rest}");
    } else if array.is_empty() {
        own_prefix = old_prefix;
        next_prefix = String::new();
    } else if index == array.len() {
        own_prefix = " ".into();
        next_prefix = old_prefix;
    } else {
        own_prefix = old_prefix;
        next_prefix = " ".into();
    }
    array.insert_formatted(index, item.decorated(own_prefix, ""));
    set_prefix_at(array, index + 1, next_prefix);
}

/// Joins the prefixes on either side of the item, and keeps every comment in them.
fn remove_item(array: &mut Array, index: usize) {
    let before = prefix_at(array, index);
    let after = prefix_at(array, index + 1);
    array.remove(index);

    let has_comment_before = before.contains('#');
    let has_comment_after = after.trim_start_matches(' ').starts_with('#');
    let ended_line = after.contains('\n');
    let was_last = index == array.len();
    let joined = if has_comment_before && ended_line && has_comment_after {
        before + after.trim_start()
    } else if has_comment_before && ended_line {
        before.trim_end().to_string() + &after
    } else if has_comment_before {
        before
    } else if ended_line || was_last {
        after
    } else {
        before
    };
    set_prefix_at(array, index, joined);
}

/// A whole number is written as an integer.
fn to_toml(json: &Json) -> Value {
    match json {
        Json::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            if number.fract() == 0.0 {
                (number as i64).into()
            } else {
                number.into()
            }
        }
        Json::Bool(on) => (*on).into(),
        Json::Array(items) => Value::Array(items.iter().map(to_toml).collect()),
        Json::Object(table) => Value::InlineTable(table.iter().map(|(key, value)| (key, to_toml(value))).collect()),
        Json::String(text) => text.as_str().into(),
        Json::Null => "".into(),
    }
}

/// Rounds as a person would type a number: to three decimals, or to three significant digits if it is small. Anything
/// below 1e-7 is taken for rounding error, and becomes 0.
pub fn round_for_display(number: f64) -> f64 {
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
        apply(text, &path.split('.').map(String::from).collect::<Vec<_>>(), &change).unwrap()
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
