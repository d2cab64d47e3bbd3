//! A model, and the names by which a timeline knows its nodes.

use std::sync::Arc;

use crate::{
    anim::{
        humanoid::{Humanoid, ROLES},
        retarget::Body,
    },
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    import::model::Model,
    timeline::{Named, Text},
};

#[derive(Clone)]
pub struct Rig {
    pub model: Arc<Model>,
    /// Or why it is not one.
    pub humanoid: Result<Humanoid, String>,
}

impl Rig {
    pub fn new(model: Arc<Model>, map: &Named<Text>, problems: &mut Diagnostics) -> Self {
        let (mut rig, mut given) = (
            Self {
                model,
                humanoid: Err(String::new()),
            },
            [None; ROLES.len()],
        );
        for (role, name) in map.readable() {
            match ROLES.iter().position(|known| *known == role.value) {
                Some(index) => given[index] = rig.resolve(name, problems),
                None => {
                    let error = Diagnostic::error(&role.span, format!("`{}` is not a part of the body", role.value));
                    problems.push(error.help(suggest(&role.value, ROLES)));
                }
            }
        }
        rig.humanoid = Humanoid::find(&rig.model.skeleton, &rig.model.bones(), &given);
        map.0
            .first()
            .map(|(role, _)| rig.body(&role.span, "the model", problems));
        rig
    }

    fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.humanoid.iter().flat_map(Humanoid::roles)
    }

    /// By its own name, or else as a part of the body. An error is a suggestion.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let found = self
            .model
            .skeleton
            .find(name)
            .or_else(|| Some(self.roles().find(|(role, _)| *role == name)?.1));
        let names = self
            .model
            .skeleton
            .names()
            .chain(self.roles().map(|(role, _)| role as &str));
        found.ok_or_else(|| suggest(name, names.collect::<indexmap::IndexSet<&str>>()))
    }

    pub fn resolve(&self, name: &Text, problems: &mut Diagnostics) -> Option<usize> {
        let error = || Diagnostic::error(&name.span, format!("the model has no node `{}`", name.value));
        self.find(&name.value)
            .map_err(|help| problems.push(error().help(help)))
            .ok()
    }

    /// Reports at `span` if `what` is not a humanoid.
    pub fn body(&self, span: &Span, what: &str, problems: &mut Diagnostics) -> Option<Body<'_>> {
        let report = |cause: &String| {
            let error = Diagnostic::error(
                span,
                format!("{what} is not a humanoid that rushes can make out: {cause}"),
            );
            problems.push(error.help(
                "name its joints in `map`, as in `map = { left_hand = \"Bone.014\" }`; `rushes info` lists them",
            ));
        };
        self.humanoid.as_ref().map_err(report).ok().map(|parts| Body {
            skeleton: &self.model.skeleton,
            parts,
        })
    }
}
