//! Opens a stage with the timeline's choice of variants.

use std::{collections::BTreeMap, fmt::Write, rc::Rc};

use indexmap::{IndexMap, IndexSet};
use openusd::{
    sdf::{self, Value},
    usd::{Prim, PrimPredicate, Stage},
};

use super::{
    explain,
    resolver::{FileResolver, Files, SESSION_LAYER},
};
use crate::{
    base::diagnostic::suggest,
    import::{ModelOptions, Result, model::VariantSet},
};

/// A variant may bring further sets with it, down to this depth.
const MAX_NESTED_SETS: usize = 8;

pub struct Opened {
    pub stage: Stage,
    /// Those of one name count as one.
    pub sets: Vec<VariantSet>,
}

struct PrimSet {
    prim: String,
    set: VariantSet,
}

/// The variant for each set, by prim.
type Selections = BTreeMap<String, BTreeMap<String, String>>;

pub fn open(files: &Rc<Files>, options: &ModelOptions) -> Result<Opened> {
    let mut selections = Selections::new();
    for _ in 0..MAX_NESTED_SETS {
        let resolver = FileResolver {
            files: files.clone(),
            session: session_layer(&selections),
        };
        let builder = Stage::builder().resolver(resolver).session_layer(SESSION_LAYER);
        let stage = builder.open(&files.root.to_string_lossy()).map_err(explain)?;
        let found = sets_in(&stage)?;
        let before = selections.clone();
        for each in &found {
            if let Some(choice) = each.wanted(options).filter(|choice| **choice != each.set.selected) {
                let of_prim = selections.entry(each.prim.clone()).or_default();
                of_prim.insert(each.set.name.clone(), choice.clone());
            }
        }
        if selections == before {
            check_choices(&found, options)?;
            return Ok(Opened {
                stage,
                sets: by_name(found),
            });
        }
    }
    Err(format!(
        "its variant sets are nested deeper than the limit of {MAX_NESTED_SETS}"
    ))
}

impl PrimSet {
    /// `key` is the set's name, alone or after the end of its prim's path.
    fn is_named(&self, key: &str) -> bool {
        format!("{}/{}", self.prim, self.set.name).ends_with(&format!("/{}", key.trim_start_matches('/')))
    }

    /// By the longest key that names it.
    fn wanted<'a>(&self, options: &'a ModelOptions) -> Option<&'a String> {
        let offers = |choice: &&String| self.set.choices.contains(choice);
        let named = options
            .variants
            .iter()
            .filter(|(key, choice)| self.is_named(key) && offers(choice));
        let closest = named.max_by_key(|(key, _)| key.len()).map(|(_, choice)| choice);
        closest.or(options.variant.as_ref().filter(offers))
    }
}

fn check_choices(found: &[PrimSet], options: &ModelOptions) -> Result<()> {
    for (key, choice) in &options.variants {
        let named = || found.iter().filter(|each| each.is_named(key));
        if named().next().is_none() {
            let names: IndexSet<&str> = found.iter().map(|each| each.set.name.as_str()).collect();
            return Err(format!("it has no variant set `{key}`; {}", suggest(key, names)));
        }
        let choices: IndexSet<&str> = named().flat_map(|each| &each.set.choices).map(String::as_str).collect();
        if !choices.contains(choice.as_str()) {
            return Err(format!(
                "`{key}` has no variant `{choice}`; {}",
                suggest(choice, choices)
            ));
        }
    }
    Ok(())
}

/// An instance's descendants cannot be overridden, so their sets are left out.
fn sets_in(stage: &Stage) -> Result<Vec<PrimSet>> {
    let mut paths = Vec::new();
    stage
        .traverse(PrimPredicate::DEFAULT, |path| paths.push(path.clone()))
        .map_err(explain)?;
    let mut found = Vec::new();
    for path in paths {
        let sets = sets_of(&stage.prim(path.clone()))?;
        found.extend(sets.into_iter().map(|set| PrimSet {
            prim: path.as_str().into(),
            set,
        }));
    }
    Ok(found)
}

fn sets_of(prim: &Prim) -> Result<Vec<VariantSet>> {
    let mut choices: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for (identifier, path) in prim.prim_stack().map_err(explain)? {
        let Some(layer) = prim.stage().layer(&identifier) else {
            continue;
        };
        let children =
            |path: &sdf::Path, field: &str| match layer.data().try_field(path, field).ok().flatten().as_deref() {
                Some(Value::TokenVec(names)) => names.iter().map(|name| name.as_str().to_owned()).collect(),
                _ => Vec::new(),
            };
        for name in children(&path, "variantSetChildren") {
            let of_set = children(&path.append_variant_selection(&name, ""), "variantChildren");
            choices.entry(name).or_default().extend(of_set);
        }
    }
    if choices.is_empty() {
        return Ok(Vec::new());
    }
    let selections = prim.variant_sets().get_all_variant_selections().map_err(explain)?;
    let set = |(name, choices): (String, IndexSet<String>)| VariantSet {
        selected: selections
            .iter()
            .find(|(set, _)| *set == name)
            .map(|(_, choice)| choice.clone())
            .unwrap_or_default(),
        choices: choices.into_iter().collect(),
        name,
    };
    Ok(choices.into_iter().map(set).collect())
}

fn by_name(found: Vec<PrimSet>) -> Vec<VariantSet> {
    let mut sets: IndexMap<String, VariantSet> = IndexMap::new();
    for PrimSet { set, .. } in found {
        sets.entry(set.name.clone()).or_insert(set);
    }
    sets.into_values().collect()
}

/// Every name in it comes from the stage itself. Paths in order put each prim after its ancestors.
fn session_layer(selections: &Selections) -> String {
    let mut text = String::from("#usda 1.0\n");
    let mut open: Vec<&str> = Vec::new();
    for (path, of_prim) in selections {
        let names: Vec<&str> = path.split('/').skip(1).collect();
        let shared = open.iter().zip(&names).take_while(|(a, b)| a == b).count();
        text += &"}\n".repeat(open.len() - shared);
        for ancestor in &names[shared..names.len() - 1] {
            let _ = writeln!(text, "over {ancestor:?} {{");
        }
        let choices: Vec<String> = of_prim
            .iter()
            .map(|(set, choice)| format!("string {set} = {choice:?}\n"))
            .collect();
        let _ = writeln!(
            text,
            "over {:?} (\nvariants = {{\n{}}}\n) {{",
            names[names.len() - 1],
            choices.concat()
        );
        open = names;
    }
    text + &"}\n".repeat(open.len())
}
