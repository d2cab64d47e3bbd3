//! The one name space of a film, and the nodes that `/` reaches inside its models.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{path::Path, rig::Rig};
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    import::model::Model,
    timeline::Text,
};

/// An entity, or one node inside it: what `"hero"` or `"hero/Head"` refers to.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub entity: usize,
    pub node: Option<usize>,
}

impl From<usize> for Anchor {
    fn from(entity: usize) -> Self {
        Self { entity, node: None }
    }
}

/// What other tables can use of an entity, besides its place.
pub enum Contents {
    Nothing,
    Model(Box<Rig>),
    Path(Arc<Path>),
    /// The names of a simulation's nodes.
    Nodes(&'static [&'static str]),
    /// Its table or its file has a problem, which is reported already.
    Unreadable,
}

/// Why a name leads nowhere.
pub struct Missing {
    pub message: String,
    pub help: String,
}

struct Declaration {
    span: Span,
    contents: Contents,
}

/// An entity's index is the position of its name here.
#[derive(Default)]
pub struct Names(IndexMap<String, Declaration>);

impl Names {
    /// False if the name is taken, which is reported.
    pub fn declare(&mut self, name: &Text, contents: Contents, problems: &mut Diagnostics) -> bool {
        if let Some(first) = self.0.get(&name.value) {
            let error = Diagnostic::error(&name.span, format!("two things are named `{}`", name.value))
                .related(&first.span, "the other one")
                .help("everything that has a name shares one name space, cameras and lights too");
            problems.push(error);
            return false;
        }
        let span = name.span.clone();
        self.0.insert(name.value.clone(), Declaration { span, contents });
        true
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn name(&self, entity: usize) -> &str {
        self.0.get_index(entity).map_or("", |(name, _)| name)
    }

    pub fn span(&self, entity: usize) -> &Span {
        &self.0[entity].span
    }

    pub fn contents(&self, entity: usize) -> &Contents {
        &self.0[entity].contents
    }

    pub fn model(&self, entity: usize) -> Option<&Model> {
        match self.contents(entity) {
            Contents::Model(rig) => Some(&rig.model),
            _ => None,
        }
    }

    /// `path` is `name` or `name/node`. `Ok(None)` for a node in a model that could not be read.
    pub fn find(&self, path: &str) -> Result<Option<Anchor>, Missing> {
        let Some((name, node_name)) = path.split_once('/') else {
            return Ok(Some(self.find_entity(path)?.into()));
        };
        let entity = self.find_entity(name)?;
        let found = match self.contents(entity) {
            Contents::Model(rig) => rig.find(node_name),
            Contents::Nodes(nodes) => {
                let position = nodes.iter().position(|node| *node == node_name);
                position.ok_or_else(|| suggest(node_name, nodes.iter().copied()))
            }
            Contents::Unreadable => return Ok(None),
            Contents::Nothing | Contents::Path(_) => {
                return Err(Missing {
                    message: format!("`{name}` is not a model, so it has no node `{node_name}`"),
                    help: "a child object goes by its own name alone".into(),
                });
            }
        };
        let node = found.map_err(|help| Missing {
            message: format!("`{name}` has no node `{node_name}`"),
            help,
        })?;
        Ok(Some(Anchor {
            entity,
            node: Some(node),
        }))
    }

    fn find_entity(&self, name: &str) -> Result<usize, Missing> {
        self.0.get_index_of(name).ok_or_else(|| Missing {
            message: format!("nothing is named `{name}`"),
            help: suggest(name, self.all()),
        })
    }

    /// As `find`, but it reports a failure.
    pub fn resolve(&self, path: &Text, problems: &mut Diagnostics) -> Option<Anchor> {
        match self.find(&path.value) {
            Ok(anchor) => anchor,
            Err(missing) => {
                problems.push(Diagnostic::error(&path.span, missing.message).help(missing.help));
                None
            }
        }
    }
}

/// Reports a name that is not among those `known` to a model. `kind` says what they name, such as "material".
pub fn check_in_model<'a>(
    name: &Text,
    kind: &str,
    known: impl Iterator<Item = &'a String>,
    problems: &mut Diagnostics,
) {
    let known: IndexSet<&str> = known.map(String::as_str).collect();
    if !known.contains(name.value.as_str()) {
        let error = Diagnostic::error(&name.span, format!("the model has no {kind} `{}`", name.value));
        problems.push(error.help(suggest(&name.value, known)));
    }
}
