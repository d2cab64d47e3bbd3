//! Imports run one way. docs/architecture.md has the same map.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module of `src/`, and the layers that it may import besides `base`.
struct Layer {
    name: &'static str,
    imports: &'static str,
}

const fn layer(name: &'static str, imports: &'static str) -> Layer {
    Layer { name, imports }
}

const LAYERS: &[Layer] = &[
    layer("base", ""),
    layer("anim", ""),
    layer("geo", ""),
    layer("geometry", "anim"),
    layer("text", ""),
    layer("terrain", "anim geo geometry"),
    layer("snapshot", "anim geo geometry text terrain"),
    layer("flora", "anim geometry terrain snapshot"),
    layer("scatter", "anim geometry terrain snapshot flora"),
    layer("presets", "terrain snapshot"),
    layer("sky", "geo terrain snapshot"),
    layer("develop", "text snapshot"),
    layer("import", "anim geo geometry terrain snapshot flora"),
    layer(
        "timeline",
        "anim geo geometry text terrain snapshot presets sky develop",
    ),
    layer(
        "load",
        "anim geo geometry text terrain snapshot presets sky import timeline",
    ),
    layer("sim", "anim geo geometry terrain snapshot import timeline load"),
    layer(
        "scene",
        "anim geo geometry text terrain snapshot flora scatter sky develop import timeline load sim",
    ),
    layer("trace", "anim geometry snapshot"),
    layer("render", "anim geo geometry terrain snapshot sky develop trace"),
    layer("export", "anim snapshot develop import scene render"),
    layer("golden", "develop import timeline scene export"),
    layer(
        "preview",
        "anim geometry snapshot develop timeline load sim scene render export",
    ),
    layer(
        "cli",
        "anim geo geometry text snapshot develop import timeline load sim scene render export golden preview",
    ),
];

/// Within these folders too, a module imports only those listed before it.
const SUBLAYERS: &[(&str, &[&str])] = &[
    ("scene", &["graph", "eval"]),
    (
        "render",
        &["gpu", "view", "occlusion", "splatting", "resources", "plan", "passes"],
    ),
];

/// A file's path from the crate's root, and the absolute paths that it names outside its tests.
struct Module {
    file: PathBuf,
    path: Vec<String>,
    imports: BTreeSet<Vec<String>>,
}

impl Module {
    fn parse(file: &Path, text: &str) -> Self {
        let stem = file.with_extension("");
        let mut path: Vec<String> = stem.iter().map(|part| part.to_string_lossy().into()).collect();
        path.pop_if(|last| last == "mod");
        let mut imports = BTreeSet::new();
        scan(text.parse().unwrap(), &path, &mut imports);
        Self {
            file: file.into(),
            path,
            imports,
        }
    }

    fn violations(&self) -> Vec<String> {
        let Some(own) = LAYERS.iter().find(|layer| layer.name == self.path[0]) else {
            return vec![format!("{} is in no layer", self.file.display())];
        };
        let is_allowed = |import: &[String]| match import[0].as_str() {
            "base" => true,
            name if name == own.name => sublayer(import)
                .zip(sublayer(&self.path))
                .is_none_or(|(to, from)| to <= from),
            name => own.imports.split(' ').any(|allowed| allowed == name),
        };
        let wrong = self.imports.iter().filter(|import| !is_allowed(import));
        wrong
            .map(|import| format!("{} imports {}", self.file.display(), import.join("::")))
            .collect()
    }
}

/// What a folder's own `mod.rs` holds comes after all of its sublayers.
fn sublayer(path: &[String]) -> Option<usize> {
    let (_, order) = SUBLAYERS.iter().find(|(folder, _)| *folder == path[0])?;
    let position = path
        .get(1)
        .and_then(|name| order.iter().position(|listed| listed == name));
    Some(position.unwrap_or(order.len()))
}

/// Finds each path that starts at `crate` or `super`. Tokens are read, and not items, so that macros count too.
fn scan(tokens: TokenStream, module: &[String], imports: &mut BTreeSet<Vec<String>>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let is_path = |at: usize| tokens.get(at).is_some_and(|token| token.to_string() == ":");
        match token {
            TokenTree::Group(group) if group.stream().to_string().replace(' ', "") == "cfg(test)" => {
                index += tokens[index..].iter().position(ends_item).unwrap();
            }
            TokenTree::Group(group) => scan(group.stream(), module, imports),
            TokenTree::Ident(word) if (word == "crate" || word == "super") && is_path(index + 1) => {
                index += follow_path(&tokens[index..], module.to_vec(), imports) - 1;
            }
            _ => {}
        }
        index += 1;
    }
}

fn ends_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => token.to_string() == ";",
    }
}

/// Adds each leaf of the path or `use` tree that `tokens` start with, and returns how many of them it spans.
fn follow_path(tokens: &[TokenTree], mut path: Vec<String>, imports: &mut BTreeSet<Vec<String>>) -> usize {
    let mut length = 0;
    loop {
        match tokens.get(length) {
            Some(TokenTree::Ident(word)) if word == "crate" => path.clear(),
            Some(TokenTree::Ident(word)) if word == "super" => drop(path.pop()),
            Some(TokenTree::Group(group)) => {
                let inner: Vec<TokenTree> = group.stream().into_iter().collect();
                for branch in inner
                    .split(|token| token.to_string() == ",")
                    .filter(|branch| !branch.is_empty())
                {
                    follow_path(branch, path.clone(), imports);
                }
                return length + 1;
            }
            other => path.extend(other.map(TokenTree::to_string)),
        }
        if tokens.get(length + 1).is_none_or(|token| token.to_string() != ":") {
            imports.insert(path);
            return length + 1;
        }
        // Past the word and its two colons.
        length += 3;
    }
}

/// Tests may use any layer, and the files at the top only join the layers.
fn modules_in(root: &Path, folder: &Path) -> Vec<Module> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let file = folder.join(entry.unwrap().file_name());
        let name = file.file_stem().unwrap().to_str().unwrap();
        if ["tests", "testing"].contains(&name) || ["lib.rs", "main.rs", "build.rs"].map(Path::new).contains(&&*file) {
            continue;
        }
        if root.join(&file).is_dir() {
            modules.extend(modules_in(root, &file));
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            modules.push(Module::parse(&file, &fs::read_to_string(root.join(&file)).unwrap()));
        }
    }
    modules
}

#[test]
fn no_import_runs_back() {
    let modules = modules_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Path::new(""));
    let violations: Vec<String> = modules.iter().flat_map(Module::violations).collect();
    assert!(violations.is_empty(), "{}", violations.join("\n"));
    for layer in LAYERS {
        assert!(
            modules.iter().any(|module| module.path[0] == layer.name),
            "there is no {}",
            layer.name
        );
    }
}

#[test]
fn the_map_has_no_cycle() {
    for (index, layer) in LAYERS.iter().enumerate() {
        for import in layer.imports.split_whitespace() {
            assert!(
                LAYERS[..index].iter().any(|earlier| earlier.name == import),
                "{} imports {import}",
                layer.name
            );
        }
    }
}

#[test]
fn an_import_that_runs_back_is_found_however_it_is_written() {
    let violations = |text: &str| Module::parse(Path::new("geometry/mesh.rs"), text).violations();
    for text in [
        "use crate::scene::film;",
        "use crate::{anim::{self, clock}, scene::{film::Film, *}};",
        "use super::super::scene;",
        "use super::{bounds, super::scene};",
        "fn f() { assert!(crate::scene::film::g::<u8>()); }",
        "#[cfg(test)] mod tests {} use crate::scene;",
    ] {
        assert!(
            violations(text)[0].starts_with("geometry/mesh.rs imports scene"),
            "{text}"
        );
    }
    for text in [
        "use crate::{anim::clock, base::digest}; use super::bounds;",
        "pub(crate) fn f() {} // crate::scene",
        "#[cfg(test)] mod tests { use crate::scene; }",
    ] {
        assert_eq!(violations(text), [""; 0], "{text}");
    }
}
