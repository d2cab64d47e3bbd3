//! Whether one page of `--help` offers all that another did. It reads clap's one-line and long layouts alike.

use std::collections::BTreeMap;

/// A description that has lines of its own is indented this far, and no entry's first line is.
const DESCRIPTION_INDENT: &str = "          ";

/// A command, a flag or a positional argument.
#[derive(Default)]
struct Parameter {
    short: Option<String>,
    /// The placeholder for a flag's value, such as `<DIR>`.
    value: Option<String>,
    is_required: bool,
    /// The default, split at its commas, as some have a clause for each case: "h264 in .mp4, vp9 in .webm".
    default_clauses: Vec<String>,
    choices: Vec<String>,
}

/// Each way in which the command that `current` describes breaks a command line that was written for `released`.
pub fn breaking_changes(released: &str, current: &str) -> Vec<String> {
    let released = parse_page(released);
    let current = parse_page(current);
    assert!(released.contains_key("--help"), "this test cannot read the help");

    let mut breaks = Vec::new();
    for (name, old) in &released {
        let Some(new) = current.get(name) else {
            breaks.push(format!("{name} is gone"));
            continue;
        };
        if old.short.is_some() && old.short != new.short {
            breaks.push(format!("{name} has lost its short form"));
        }
        if old.value != new.value {
            breaks.push(format!("{name} took {:?}, and takes {:?}", old.value, new.value));
        }
        if old
            .default_clauses
            .iter()
            .any(|clause| !new.default_clauses.contains(clause))
        {
            breaks.push(format!("{name} had the default `{}`", old.default_clauses.join(", ")));
        }
        for choice in old.choices.iter().filter(|choice| !new.choices.contains(choice)) {
            breaks.push(format!("{name} has lost the value `{choice}`"));
        }
        if old.choices.is_empty() && !new.choices.is_empty() {
            breaks.push(format!("{name} took any value"));
        }
    }
    for (name, new) in &current {
        if new.is_required && !released.get(name).is_some_and(|old| old.is_required) {
            breaks.push(format!("{name} has become required"));
        }
    }
    breaks
}

/// The parameters by name: `command render`, `--output` or `argument 1`.
fn parse_page(page: &str) -> BTreeMap<String, Parameter> {
    let usage = page.lines().find(|line| line.starts_with("Usage:")).unwrap();
    let mut parameters = BTreeMap::new();
    let mut argument_count = 0;
    for entry in entries(page) {
        // Two spaces or a new line part the syntax from the description.
        let syntax = entry.lines().next().unwrap().split("  ").next().unwrap();
        let mut parameter = Parameter {
            default_clauses: bracketed_list(&entry, "[default: "),
            choices: choices(&entry),
            ..Parameter::default()
        };
        let name = if syntax.starts_with('-') {
            let words: Vec<&str> = syntax.split([',', ' ']).collect();
            let long = words.iter().find(|word| word.starts_with("--")).unwrap_or(&words[0]);
            parameter.short = words.iter().find(|word| word.len() == 2).map(|word| word.to_string());
            parameter.value = words
                .iter()
                .find(|word| word.starts_with('<'))
                .map(|word| word.to_string());
            // The usage line spells out only the flags that are required.
            parameter.is_required = usage.split(' ').any(|word| word == *long);
            long.to_string()
        } else if syntax.starts_with(['<', '[']) {
            parameter.is_required = syntax.starts_with('<');
            argument_count += 1;
            format!("argument {argument_count}")
        } else {
            format!("command {syntax}")
        };
        parameters.insert(name, parameter);
    }
    parameters
}

/// The text of each parameter under the page's headings, with its lines trimmed.
fn entries(page: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in page.lines().skip_while(|line| !line.starts_with("Usage:")) {
        if line.starts_with(DESCRIPTION_INDENT) {
            *entries.last_mut().unwrap() += &format!("\n{}", line.trim());
        } else if line.starts_with(' ') {
            entries.push(line.trim().into());
        }
    }
    entries
}

/// They are either in brackets, or a line each as `- name: description`.
fn choices(entry: &str) -> Vec<String> {
    let mut choices = bracketed_list(entry, "[possible values: ");
    for item in entry.lines().filter_map(|line| line.strip_prefix("- ")) {
        choices.push(item.split(':').next().unwrap().into());
    }
    choices
}

fn bracketed_list(entry: &str, opening: &str) -> Vec<String> {
    let Some((_, rest)) = entry.split_once(opening) else {
        return Vec::new();
    };
    let (list, _) = rest.split_once(']').unwrap();
    list.split(", ").map(String::from).collect()
}

#[test]
fn only_a_change_that_breaks_a_command_line_is_reported() {
    let released = "\
Usage: rushes draw [OPTIONS] [FILE]

Commands:
  again  Draw again

Arguments:
  [FILE]  The file

Options:
  -s, --size <N>   The size [default: 4]
      --pen <PEN>  The pen [possible values: fine, broad]
      --ink <INK>
          The ink

          Possible values:
          - red: For mistakes
          - blue
      --force      Overwrite
  -h, --help       Print help
";
    let breaks_with = |old: &str, new: &str| {
        assert!(released.contains(old));
        breaking_changes(released, &released.replace(old, new)).join("\n")
    };

    assert_eq!(breaks_with("The size", "How large"), "");
    assert_eq!(breaks_with("   The size [", "\n          The size\n\n          ["), "");
    assert_eq!(breaks_with("fine, broad", "fine, medium, broad"), "");
    assert_eq!(breaks_with("    --force", "-f, --force"), "");
    assert_eq!(breaks_with("Options:", "Options:\n      --new <N>  An addition"), "");

    assert_eq!(breaks_with("  again", "  redo"), "command again is gone");
    assert_eq!(breaks_with("--force", "--overwrite"), "--force is gone");
    assert_eq!(breaks_with("-s, ", "    "), "--size has lost its short form");
    assert_eq!(breaks_with("default: 4", "default: 40"), "--size had the default `4`");
    assert_eq!(breaks_with("fine, ", ""), "--pen has lost the value `fine`");
    assert_eq!(breaks_with("- red", "- pink"), "--ink has lost the value `red`");
    assert_eq!(
        breaks_with("--force", "--force <WHEN>"),
        "--force took None, and takes Some(\"<WHEN>\")"
    );
    assert_eq!(breaks_with("[FILE]", "<FILE>"), "argument 1 has become required");
    assert_eq!(
        breaks_with("[OPTIONS]", "[OPTIONS] --pen <PEN>"),
        "--pen has become required"
    );
}
