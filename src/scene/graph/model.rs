//! A model as one object uses it: with clips, keyframed nodes and morph targets, and material overrides.

use std::{collections::BTreeMap, sync::Arc};

use super::clip_binding;
use crate::{
    anim::{
        cue::{Cue, Journey},
        keys::Keys,
    },
    base::diagnostic::Diagnostics,
    import::model::Model,
    load::{assets::Assets, material_override::MaterialOverrides, model_options, names::check_in_model, rig::Rig},
    timeline::{
        Named,
        tables::{NodeTable, ObjectTable},
        values::FilePath,
    },
};

pub struct AnimatedModel {
    pub rig: Rig,
    /// In order of start.
    pub cues: Vec<Cue>,
    pub root_motion: Journey,
    /// By node.
    pub node_keys: BTreeMap<usize, NodeTable>,
    /// By the morph target's name.
    pub morph_keys: BTreeMap<String, Keys<f64>>,
    pub material_overrides: MaterialOverrides,
    /// Each node's name in ID mattes.
    pub labels: Vec<Arc<str>>,
    /// Whether each node ever moves within the model, deforms, appears or disappears.
    pub is_node_animated: Vec<bool>,
}

impl AnimatedModel {
    /// Moves `nodes`, `morphs` and `materials` out of `table`.
    pub fn new(
        name: &str,
        file: &FilePath,
        table: &mut ObjectTable,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let model = assets.model_with(file, &model_options::of_object(table, problems), problems)?;
        check_options(table, &model, problems);
        let rig = Rig::new(model.clone(), &table.map, problems);
        let cues = clip_binding::bind_all(table, &rig, assets, problems);
        let node_keys = take_node_keys(&mut table.nodes, &rig, problems);
        let morph_keys = take_morph_keys(&mut table.morphs, &model, problems);
        let material_overrides = MaterialOverrides::new(&mut table.materials, &model.materials, assets, problems);

        let mut animated = Self {
            root_motion: Journey::new(&cues),
            rig,
            cues,
            node_keys,
            morph_keys,
            material_overrides,
            labels: node_labels(name, &model),
            is_node_animated: Vec::new(),
        };
        let has_ik = !table.reach.is_empty() || table.look.is_some() || table.ground.is_some();
        animated.is_node_animated = animated.find_animated_nodes(has_ik);
        Some(animated)
    }

    pub fn light_count(&self) -> usize {
        let nodes = &self.rig.model.nodes;
        nodes.iter().filter(|node| node.light.is_some()).count()
    }

    pub fn instance_count(&self) -> usize {
        let nodes = &self.rig.model.nodes;
        nodes
            .iter()
            .map(|node| node.parts.len() * node.copies.len().max(1))
            .sum()
    }

    /// Inverse kinematics is assumed to move every node.
    fn find_animated_nodes(&self, has_ik: bool) -> Vec<bool> {
        let model = &self.rig.model;
        let morph_varies = |name: &str| self.morph_keys.get(name).is_some_and(Keys::varies);
        let mut is_animated: Vec<bool> = model
            .nodes
            .iter()
            .map(|node| has_ik || node.morphs.iter().any(|morph| morph_varies(&morph.name)))
            .collect();

        // Even a constant track moves its node when its clip blends in, or gives way to another.
        let has_transitions = self.cues.len() > 1 || self.cues.iter().any(|cue| cue.blend > 0.0);
        for track in self.cues.iter().flat_map(|cue| &cue.clip.tracks) {
            is_animated[track.node] |= has_transitions || track.varies();
        }
        for (&node, keys) in &self.node_keys {
            let channels = [&keys.position, &keys.rotation, &keys.scale, &keys.turn];
            is_animated[node] |= keys.visible.varies() || channels.into_iter().flatten().any(Keys::varies);
        }
        model.skeleton.spread_down(&mut is_animated);
        is_animated
    }
}

/// Reports each key that asks for what the model does not have.
fn check_options(table: &ObjectTable, model: &Model, problems: &mut Diagnostics) {
    if let Some(variant) = &table.variant {
        check_in_model(variant, "variant", model.variants.iter(), problems);
    }
    let has_lines = model.materials.iter().any(|material| material.name == "lines");
    let needs = [
        ("variants", !model.variant_sets.is_empty(), "variant sets"),
        ("subdivision", model.has_subdivision_surfaces, "subdivision surfaces"),
        ("point_radius", model.has_clouds(), "points without faces"),
        ("point_glow", model.has_clouds(), "points without faces"),
        ("line_radius", has_lines, "lines"),
        (
            "radius_by",
            has_lines || model.has_clouds(),
            "lines, nor points without faces",
        ),
    ];
    for (key, _, what) in needs.into_iter().filter(|(_, is_there, _)| !is_there) {
        if let Some(span) = table.place.key(key) {
            problems.error(span, format!("`{key}` means nothing, as the model has no {what}"));
        }
    }
    if let Some(span) = table.place.key("sequence") {
        problems.error(
            span,
            "`sequence` means nothing, as the model has no `#` in its name and is no .pvd",
        );
    }
}

fn take_node_keys(tables: &mut Named<NodeTable>, rig: &Rig, problems: &mut Diagnostics) -> BTreeMap<usize, NodeTable> {
    let mut by_node = BTreeMap::new();
    for (name, keys) in tables.take_readable() {
        let Some(node) = rig.resolve(&name, problems) else {
            continue;
        };
        if by_node.insert(node, keys).is_some() {
            problems.error(&name.span, "this node has keys under another name too");
        }
    }
    by_node
}

fn take_morph_keys(
    weights: &mut Named<Keys<f64>>,
    model: &Model,
    problems: &mut Diagnostics,
) -> BTreeMap<String, Keys<f64>> {
    let mut by_name = BTreeMap::new();
    for (name, keys) in weights.take_readable() {
        let morphs = model.nodes.iter().flat_map(|node| &node.morphs);
        check_in_model(&name, "morph target", morphs.map(|morph| &morph.name), problems);
        by_name.insert(name.value, keys);
    }
    by_name
}

/// `object/node`, or the object's name alone where only one node has meshes.
fn node_labels(object: &str, model: &Model) -> Vec<Arc<str>> {
    let is_one_piece = model.nodes.iter().filter(|node| !node.parts.is_empty()).count() == 1;
    let label = |node: &str| {
        if is_one_piece {
            object.into()
        } else {
            format!("{object}/{node}").into()
        }
    };
    model.skeleton.names().map(label).collect()
}
