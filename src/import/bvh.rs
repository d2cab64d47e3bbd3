//! BVH motion capture, as a model with a skeleton, one clip and no mesh.

use std::path::Path;

use glam::{DQuat, DVec3};
use indexmap::IndexSet;

use super::{
    AssetReader, Result,
    model::{Model, Node},
    words,
};
use crate::anim::{
    clip::{Clip, Property, Track},
    skeleton::Joint,
    transform::Transform,
};

const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
struct Channel {
    node: usize,
    axis: usize,
    turns: bool,
}

struct Words<'a> {
    rest: std::iter::Peekable<Box<dyn Iterator<Item = (usize, &'a str)> + 'a>>,
    line: usize,
}

impl<'a> Words<'a> {
    fn next(&mut self, wanted: &str) -> Result<&'a str> {
        let (line, word) = self
            .rest
            .next()
            .ok_or_else(|| format!("it is cut short before {wanted}"))?;
        self.line = line;
        Ok(word)
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        match self.next(&format!("`{wanted}`"))? {
            word if word.eq_ignore_ascii_case(wanted) => Ok(()),
            word => Err(format!("expected `{wanted}`, found `{}`", words::shortened(word))),
        }
    }

    fn number(&mut self) -> Result<f64> {
        words::number(self.next("a number")?)
    }

    /// It may have spaces and colons, and ends with its line or at a brace.
    fn name(&mut self) -> String {
        let line = self.line;
        let words = std::iter::from_fn(|| self.rest.next_if(|&(at, word)| at == line && word != "{"));
        words.map(|(_, word)| word).collect::<Vec<&str>>().join(" ")
    }
}

pub const FORMAT: super::ModelFormat = super::ModelFormat {
    extensions: &["bvh"],
    is_motion_capture: true,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reads: &AssetReader) -> Result<Model> {
    let text = reads.text(path)?.replace('{', " { ").replace('}', " } ");
    let start = words::lines(&text).position(|(_, line)| words::keyword(line).0 == "hierarchy");
    let lines = words::lines(&text).skip(start.ok_or("it has no HIERARCHY, so it is not a BVH file")?);
    let all = lines.flat_map(|(number, line)| {
        // `Frames:120` and `Frames : 120` are both written.
        let has_label = line.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("frame"));
        let words = line.split(move |letter: char| letter.is_whitespace() || has_label && letter == ':');
        words.filter(|word| !word.is_empty()).map(move |word| (number, word))
    });
    let mut words = Words {
        rest: (Box::new(all) as Box<dyn Iterator<Item = _>>).peekable(),
        line: 1,
    };
    let (mut model, name) = (Model::default(), path.file_stem().unwrap_or_default().to_string_lossy());
    let clip = read_skeleton(&mut words, &mut model)
        .and_then(|channels| read_motion(&mut words, &channels, &model, &name, reads));
    model
        .clips
        .push(clip.map_err(|cause| format!("on line {}, {cause}", words.line))?.into());
    Ok(model)
}

/// An End Site is not a node.
fn read_skeleton(words: &mut Words<'_>, model: &mut Model) -> Result<Vec<Channel>> {
    let (mut open, mut channels): (Vec<Option<usize>>, _) = (Vec::new(), Vec::new());
    words.expect("HIERARCHY")?;
    loop {
        let word = words.next("MOTION")?;
        match (word.to_ascii_lowercase().as_str(), open.last().copied()) {
            (_, _) if open.len() > DEEPEST => {
                return Err(format!("the joints nest deeper than the limit of {DEEPEST}"));
            }
            ("root", None) | ("joint", Some(Some(_))) => {
                let joint = Joint {
                    name: words.name(),
                    parent: open.last().copied().flatten(),
                    rest: Transform::IDENTITY,
                };
                open.push(Some(model.add_node(joint, Node::default())?));
                words.expect("{")?;
            }
            ("end", Some(Some(_))) => {
                words.name();
                open.push(None);
                words.expect("{")?;
            }
            ("offset", Some(node)) => {
                let offset = DVec3::new(words.number()?, words.number()?, words.number()?);
                node.inspect(|&node| model.skeleton.joints[node].rest.position = offset);
            }
            ("channels", Some(Some(node))) => {
                for _ in 0..words.number()? as usize {
                    let name = words.next("a channel")?.to_ascii_lowercase();
                    let (axis, kind) = name.split_at_checked(1).unwrap_or_default();
                    let axis = ["x", "y", "z"].iter().position(|known| *known == axis);
                    let axis = axis.filter(|_| ["position", "rotation"].contains(&kind));
                    let axis = axis.ok_or_else(|| format!("`{}` is not a channel", words::shortened(&name)))?;
                    channels.push(Channel {
                        node,
                        axis,
                        turns: kind == "rotation",
                    });
                }
            }
            ("}", Some(_)) => _ = open.pop(),
            ("motion", None) if !channels.is_empty() => return Ok(channels),
            ("motion", None) => return Err("no joint has any channels".into()),
            ("motion", _) => return Err("MOTION comes before the last `}`".into()),
            _ => return Err(format!("`{}` does not belong here", words::shortened(word))),
        }
    }
}

/// Position channels replace a joint's offset, and rotations compose in the order that they are listed.
fn read_motion(
    words: &mut Words<'_>,
    channels: &[Channel],
    model: &Model,
    name: &str,
    reads: &AssetReader,
) -> Result<Clip> {
    words.expect("Frames")?;
    let frames = words.number()? as usize;
    ["Frame", "Time"].into_iter().try_for_each(|word| words.expect(word))?;
    let step = words.number()?;
    if frames == 0 || !(1e-6..=1e3).contains(&step) {
        return Err(format!("there can be no motion in {frames} frames of {step} s"));
    }
    let moved: IndexSet<(usize, bool)> = channels.iter().map(|channel| (channel.node, channel.turns)).collect();
    let nodes: IndexSet<usize> = channels.iter().map(|channel| channel.node).collect();
    let at_rest: Vec<Transform> = nodes.iter().map(|&node| model.skeleton.joints[node].rest).collect();
    let places: Vec<usize> = channels
        .iter()
        .filter_map(|channel| nodes.get_index_of(&channel.node))
        .collect();
    let mut poses: Vec<Vec<Transform>> = Vec::new();
    while poses.len() < frames {
        reads.reserve(at_rest.len(), size_of::<Transform>())?;
        let mut pose = at_rest.clone();
        for (&Channel { axis, turns, .. }, &place) in channels.iter().zip(&places) {
            if words.rest.peek().is_none() {
                return Err(format!(
                    "it is cut short: it has {} of its {frames} frames",
                    poses.len()
                ));
            }
            match (words.number()?, turns) {
                (degrees, true) => {
                    pose[place].rotation *= DQuat::from_axis_angle(DVec3::AXES[axis], degrees.to_radians())
                }
                (length, false) => pose[place].position[axis] = length,
            }
        }
        if words.rest.peek().is_some_and(|(line, _)| *line == words.line) {
            return Err(format!(
                "a frame does not have one number for each of the {} channels",
                channels.len()
            ));
        }
        poses.push(pose);
    }
    if words.rest.next().is_some_and(|(_, word)| word.parse::<f64>().is_ok()) {
        return Err(format!("there are more frames than the {frames} that it states"));
    }
    let times: Vec<f32> = (0..frames).map(|frame| (frame as f64 * step) as f32).collect();
    let track = |(node, turns): (usize, bool)| {
        let place = nodes.get_index_of(&node).expect("it has a channel");
        Track::through(
            node,
            if turns { Property::Rotation } else { Property::Position },
            &times,
            poses.iter().map(|pose| pose[place]),
        )
    };
    Ok(Clip::new(name.into(), moved.into_iter().map(track).collect()))
}
