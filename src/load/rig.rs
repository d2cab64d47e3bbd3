//! A model, and the names by which a timeline knows its nodes.

use std::sync::Arc;

use indexmap::IndexSet;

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
    /// Which nodes are which parts of the body, or why the model is not a humanoid.
    pub humanoid: Result<Humanoid, String>,
}

impl Rig {
    /// `map` names the node for some parts of the body. The others are found from the skeleton.
    pub fn new(model: Arc<Model>, map: &Named<Text>, problems: &mut Diagnostics) -> Self {
        // Until the humanoid is found, a node goes only by its own name.
        let mut rig = Self {
            model,
            humanoid: Err(String::new()),
        };
        let mut mapped = [None; ROLES.len()];
        for (role, name) in map.readable() {
            match ROLES.iter().position(|known| *known == role.value) {
                Some(index) => mapped[index] = rig.resolve(name, problems),
                None => {
                    let error = Diagnostic::error(&role.span, format!("`{}` is not a part of the body", role.value));
                    problems.push(error.help(suggest(&role.value, ROLES)));
                }
            }
        }
        rig.humanoid = Humanoid::find(&rig.model.skeleton, &rig.model.bones(), &mapped);
        // A `map` means nothing unless the model is a humanoid.
        if let Some((role, _)) = map.0.first()
            && let Err(cause) = &rig.humanoid
        {
            problems.push(not_a_humanoid(&role.span, "the model", cause));
        }
        rig
    }

    /// Each part of the body, with its node.
    fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.humanoid.iter().flat_map(Humanoid::roles)
    }

    /// A node by its own name, or else as a part of the body. The error suggests another name.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let skeleton = &self.model.skeleton;
        if let Some(node) = skeleton.find(name) {
            return Ok(node);
        }
        if let Some((_, node)) = self.roles().find(|(role, _)| *role == name) {
            return Ok(node);
        }
        let mut known: IndexSet<&str> = skeleton.names().collect();
        for (role, _) in self.roles() {
            known.insert(role);
        }
        Err(suggest(name, known))
    }

    /// As `find`, but it reports a failure.
    pub fn resolve(&self, name: &Text, problems: &mut Diagnostics) -> Option<usize> {
        match self.find(&name.value) {
            Ok(node) => Some(node),
            Err(help) => {
                let error = Diagnostic::error(&name.span, format!("the model has no node `{}`", name.value));
                problems.push(error.help(help));
                None
            }
        }
    }

    /// Reports at `span` if it is not a humanoid. The message calls it `subject`.
    pub fn body(&self, span: &Span, subject: &str, problems: &mut Diagnostics) -> Option<Body<'_>> {
        match &self.humanoid {
            Ok(parts) => Some(Body {
                skeleton: &self.model.skeleton,
                parts,
            }),
            Err(cause) => {
                problems.push(not_a_humanoid(span, subject, cause));
                None
            }
        }
    }
}

fn not_a_humanoid(span: &Span, subject: &str, cause: &str) -> Diagnostic {
    let message = format!("{subject} is not a humanoid that rushes can make out: {cause}");
    let help = "name its joints in `map`, as in `map = { left_hand = \"Bone.014\" }`; `rushes info` lists them";
    Diagnostic::error(span, message).help(help)
}
