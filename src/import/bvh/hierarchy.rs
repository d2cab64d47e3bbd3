//! The HIERARCHY section: the skeleton, and the channels that move it.

use glam::DVec3;

use super::tokens::Tokens;
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    import::{
        Result,
        model::{Model, Node},
        words,
    },
};

const MAX_DEPTH: usize = 256;

/// What one of each frame's numbers sets.
#[derive(Clone, Copy)]
pub struct Channel {
    pub node: usize,
    pub axis: usize,
    /// Otherwise it is a position.
    pub is_rotation: bool,
}

/// A pair of braces.
#[derive(Clone, Copy)]
enum Block {
    Joint {
        node: usize,
    },
    /// It marks the tip of a bone, and is not a node.
    EndSite,
}

/// Adds the joints to `model`, and reads up to and including `MOTION`.
pub fn read(tokens: &mut Tokens<'_>, model: &mut Model) -> Result<Vec<Channel>> {
    let mut open: Vec<Block> = Vec::new();
    let mut channels = Vec::new();
    tokens.expect("HIERARCHY")?;
    loop {
        let word = tokens.word("MOTION")?;
        if open.len() > MAX_DEPTH {
            return Err(format!("the joints nest deeper than the limit of {MAX_DEPTH}"));
        }
        match (word.to_ascii_lowercase().as_str(), open.last().copied()) {
            ("root", None) => open.push(open_joint(tokens, None, model)?),
            ("joint", Some(Block::Joint { node })) => open.push(open_joint(tokens, Some(node), model)?),
            ("end", Some(Block::Joint { .. })) => {
                tokens.name();
                tokens.expect("{")?;
                open.push(Block::EndSite);
            }
            ("offset", Some(block)) => {
                let offset = DVec3::new(tokens.number()?, tokens.number()?, tokens.number()?);
                if let Block::Joint { node } = block {
                    model.skeleton.joints[node].rest.position = offset;
                }
            }
            ("channels", Some(Block::Joint { node })) => {
                let count = tokens.number()? as usize;
                for _ in 0..count {
                    channels.push(read_channel(tokens, node)?);
                }
            }
            ("}", Some(_)) => _ = open.pop(),
            ("motion", None) if channels.is_empty() => return Err("no joint has any channels".into()),
            ("motion", None) => return Ok(channels),
            ("motion", Some(_)) => return Err("MOTION comes before the last `}`".into()),
            _ => return Err(format!("`{}` does not belong here", words::shortened(word))),
        }
    }
}

fn open_joint(tokens: &mut Tokens<'_>, parent: Option<usize>, model: &mut Model) -> Result<Block> {
    let joint = Joint {
        name: tokens.name(),
        parent,
        rest: Transform::IDENTITY,
    };
    let node = model.add_node(joint, Node::default())?;
    tokens.expect("{")?;
    Ok(Block::Joint { node })
}

/// Such as `Xposition` or `Zrotation`.
fn read_channel(tokens: &mut Tokens<'_>, node: usize) -> Result<Channel> {
    let name = tokens.word("a channel")?.to_ascii_lowercase();
    let (letter, kind) = name.split_at_checked(1).unwrap_or_default();
    let axis = ["x", "y", "z"].iter().position(|known| *known == letter);
    match (axis, kind) {
        (Some(axis), "position" | "rotation") => Ok(Channel {
            node,
            axis,
            is_rotation: kind == "rotation",
        }),
        _ => Err(format!("`{}` is not a channel", words::shortened(&name))),
    }
}
