//! The one name space of a film, and the nodes that `/` reaches inside its models.

use std::sync::Arc;

use indexmap::IndexMap;

use super::rig::Rig;
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    geometry::spline::Spline,
    import::model::Model,
    timeline::Text,
};

/// A named thing, or one node inside its model.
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

pub enum Contents {
    Nothing,
    Model(Box<Rig>),
    Path(Arc<Spline>),
    /// A simulation's.
    Nodes(&'static [&'static str]),
    /// Its table or its file has a problem, which is reported already.
    Unreadable,
}

/// Why a name leads nowhere.
pub struct Missing {
    pub message: String,
    pub help: String,
}

/// A thing's number is its place here.
#[derive(Default)]
pub struct Names(IndexMap<String, (Span, Contents)>);

impl Names {
    /// False if the name is taken.
    pub fn declare(&mut self, name: &Text, contents: Contents, problems: &mut Diagnostics) -> bool {
        if let Some((first, _)) = self.0.get(&name.value) {
            let error = Diagnostic::error(&name.span, format!("two things are named `{}`", name.value));
            problems.push(
                error
                    .related(first, "the other one")
                    .help("everything that has a name shares one name space, cameras and lights too"),
            );
            return false;
        }
        self.0.insert(name.value.clone(), (name.span.clone(), contents));
        true
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn name(&self, entity: usize) -> &str {
        self.0.get_index(entity).map_or("", |(name, _)| name)
    }

    pub fn span(&self, entity: usize) -> &Span {
        &self.0[entity].0
    }

    pub fn contents(&self, entity: usize) -> &Contents {
        &self.0[entity].1
    }

    pub fn model(&self, entity: usize) -> Option<&Model> {
        match &self.0[entity].1 {
            Contents::Model(rig) => Some(&rig.model),
            _ => None,
        }
    }

    /// `Ok(None)` for a node in a model that could not be read.
    pub fn find(&self, path: &str) -> Result<Option<Anchor>, Missing> {
        let (name, inner) = path
            .split_once('/')
            .map_or((path, None), |(name, inner)| (name, Some(inner)));
        let Some((entity, _, (_, contents))) = self.0.get_full(name) else {
            return Err(Missing {
                message: format!("nothing is named `{name}`"),
                help: suggest(name, self.all()),
            });
        };
        match (inner, contents) {
            (None, _) => Ok(Some(Anchor { entity, node: None })),
            (Some(_), Contents::Unreadable) => Ok(None),
            (Some(inner), Contents::Nothing | Contents::Path(_)) => Err(Missing {
                message: format!("`{name}` is not a model, so it has no node `{inner}`"),
                help: "a child object goes by its own name alone".into(),
            }),
            (Some(inner), Contents::Nodes(nodes)) => match nodes.iter().position(|node| *node == inner) {
                Some(node) => Ok(Some(Anchor {
                    entity,
                    node: Some(node),
                })),
                None => Err(Missing {
                    message: format!("`{name}` has no node `{inner}`"),
                    help: suggest(inner, nodes.iter().copied()),
                }),
            },
            (Some(inner), Contents::Model(rig)) => match rig.find(inner) {
                Ok(node) => Ok(Some(Anchor {
                    entity,
                    node: Some(node),
                })),
                Err(help) => Err(Missing {
                    message: format!("`{name}` has no node `{inner}`"),
                    help,
                }),
            },
        }
    }

    pub fn resolve(&self, path: &Text, problems: &mut Diagnostics) -> Option<Anchor> {
        let report = |Missing { message, help }| problems.push(Diagnostic::error(&path.span, message).help(help));
        self.find(&path.value).map_err(report).ok()?
    }
}

/// Reports a name that is not one of those that a model has.
pub fn is_among<'a>(
    name: &Text,
    kind: &str,
    known: impl Iterator<Item = &'a String>,
    problems: &mut Diagnostics,
) -> bool {
    let known: indexmap::IndexSet<&str> = known.map(String::as_str).collect();
    let is_known = known.contains(name.value.as_str());
    if !is_known {
        problems.push(
            Diagnostic::error(&name.span, format!("the model has no {kind} `{}`", name.value))
                .help(suggest(&name.value, known)),
        );
    }
    is_known
}
