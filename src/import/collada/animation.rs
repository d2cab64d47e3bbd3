//! Animations, baked into clips.

use std::collections::{BTreeMap, HashMap};

use super::{
    curve::Curve,
    document::Document,
    transform_stack::TransformStack,
    xml::{Element, children, descendants, fault, name_of},
};
use crate::{
    anim::{
        clip::{Clip, Property, Track},
        transform::Transform,
    },
    import::{AssetReader, Result, model::Model, words},
};

pub fn read_all<'a>(
    document: &Document<'a>,
    node_elements: &[Element<'a>],
    reader: &AssetReader,
    model: &mut Model,
) -> Result<()> {
    let targets = Targets::new(node_elements);
    for take in find_takes(document)? {
        let curves = targets.curves_by_node(document, &take, model)?;
        // Every node is counted against the budget before any is baked.
        let mut animated_nodes = Vec::new();
        for (node, curves) in curves {
            let stack = TransformStack::of(node_elements[node])?;
            let times = sample_times(&curves, &take);
            reader.reserve(times.len(), size_of::<Transform>())?;
            animated_nodes.push(AnimatedNode {
                node,
                stack,
                curves,
                times,
            });
        }
        let mut tracks = Vec::new();
        for animated in animated_nodes {
            tracks.extend(animated.bake(take.start)?);
        }
        model.clips.push(Clip::new(take.name, tracks).into());
    }
    Ok(())
}

/// The channels and the stretch of time that make one clip.
struct Take<'a> {
    name: String,
    channels: Vec<Element<'a>>,
    start: f64,
    end: f64,
}

/// One for each `<animation_clip>`. With none, all the file's channels make one.
fn find_takes<'a>(document: &Document<'a>) -> Result<Vec<Take<'a>>> {
    let mut takes = Vec::new();
    for (index, clip) in descendants(document.root, "animation_clip").enumerate() {
        let mut channels = Vec::new();
        for instance in children(clip, "instance_animation") {
            channels.extend(descendants(document.follow(instance, "url", "animation")?, "channel"));
        }
        let time_or = |attribute: &str, default: f64| match clip.attribute(attribute) {
            Some(time) => words::number(time).map_err(|cause| fault(clip, cause)),
            None => Ok(default),
        };
        takes.push(Take {
            name: name_of(clip).map_or_else(|| format!("clip_{index}"), String::from),
            channels,
            start: time_or("start", 0.0)?,
            end: time_or("end", f64::INFINITY)?,
        });
    }
    if takes.is_empty() && descendants(document.root, "channel").next().is_some() {
        takes.push(Take {
            name: "clip_0".into(),
            channels: descendants(document.root, "channel").collect(),
            start: 0.0,
            end: f64::INFINITY,
        });
    }
    Ok(takes)
}

/// Finds the nodes that a channel animates.
struct Targets<'a, 'b> {
    node_elements: &'b [Element<'a>],
    /// An element that is instanced stands for several nodes.
    nodes_by_id: HashMap<&'a str, Vec<usize>>,
}

impl<'a, 'b> Targets<'a, 'b> {
    fn new(node_elements: &'b [Element<'a>]) -> Self {
        let mut nodes_by_id: HashMap<&str, Vec<usize>> = HashMap::new();
        for (node, element) in node_elements.iter().enumerate() {
            if let Some(id) = element.attribute("id") {
                nodes_by_id.entry(id).or_default().push(node);
            }
        }
        Self {
            node_elements,
            nodes_by_id,
        }
    }

    fn curves_by_node(
        &self,
        document: &Document<'a>,
        take: &Take<'a>,
        model: &mut Model,
    ) -> Result<BTreeMap<usize, Vec<Curve<'a>>>> {
        let mut curves: BTreeMap<usize, Vec<Curve<'a>>> = BTreeMap::new();
        for &channel in &take.channels {
            // A target such as `arm/rotation.ANGLE` has a node's id, a transform's sid, and a member.
            let target = channel.attribute("target").unwrap_or_default();
            let (id, path) = target.split_once('/').unwrap_or_default();
            let (sid, member) = path.split_at(path.find(['.', '(']).unwrap_or(path.len()));
            let mut has_target = false;
            for &node in self.nodes_by_id.get(id).into_iter().flatten() {
                let stack = TransformStack::of(self.node_elements[node])?;
                let entry = stack
                    .entries
                    .iter()
                    .position(|entry| entry.element.attribute("sid") == Some(sid));
                if let Some(entry) = entry {
                    let curve = Curve::read(document, channel, &stack, entry, member)?;
                    curves.entry(node).or_default().push(curve);
                    has_target = true;
                }
            }
            if !has_target {
                model.warn("animations of anything but a node's transform are ignored");
            }
        }
        Ok(curves)
    }
}

/// In order, and within the take.
fn sample_times(curves: &[Curve<'_>], take: &Take<'_>) -> Vec<f64> {
    let mut times = Vec::new();
    for curve in curves {
        curve.add_sample_times(&mut times);
    }
    for time in &mut times {
        // Not `clamp`, which panics if a file's end is before its start.
        *time = time.min(take.end).max(take.start);
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

struct AnimatedNode<'a> {
    node: usize,
    stack: TransformStack<'a>,
    curves: Vec<Curve<'a>>,
    times: Vec<f64>,
}

impl AnimatedNode<'_> {
    /// The tracks count their time from `start`.
    fn bake(mut self, start: f64) -> Result<[Track; 3]> {
        let mut transforms = Vec::new();
        for &time in &self.times {
            for curve in &self.curves {
                curve.apply(time, &mut self.stack)?;
            }
            transforms.push(self.stack.transform()?);
        }
        let times: Vec<f32> = self.times.iter().map(|time| (time - start) as f32).collect();
        let track = |property| Track::through(self.node, property, &times, transforms.iter().copied());
        Ok([Property::Position, Property::Rotation, Property::Scale].map(track))
    }
}
