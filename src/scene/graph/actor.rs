//! A model in a timeline: its clips, its keyed nodes and its materials.

use std::{collections::BTreeMap, sync::Arc};

use glam::DAffine3;

use super::clip_binding;
use crate::{
    anim::{
        clock::Now,
        cue::{Cue, Journey, Mix},
        keys::Keys,
        skeleton::Pose,
        transform::{Transform, rotation_from_degrees},
    },
    base::diagnostic::Diagnostics,
    import::model::{MorphTarget, NamedMaterial, instances_of},
    load::{
        assets::Assets,
        material_override::{MaterialOverride, MaterialOverrides},
        names::is_among,
        rig::Rig,
    },
    snapshot::{Instance, Snapshot},
    timeline::{
        tables::{NodeTable, ObjectTable},
        values::FilePath,
    },
};

pub struct Actor {
    pub rig: Rig,
    pub cues: Vec<Cue>,
    pub journey: Journey,
    nodes: BTreeMap<usize, NodeTable>,
    morphs: BTreeMap<String, Keys<f64>>,
    styles: MaterialOverrides,
    /// For each node: what mattes call it, and whether anything moves it.
    labels: Vec<Arc<str>>,
    pub animated: Vec<bool>,
}

impl Actor {
    /// Takes the tables that it keeps.
    pub fn new(
        name: &str,
        file: &FilePath,
        table: &mut ObjectTable,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let model = assets.model(
            file,
            table.variant.as_ref().map(|variant| variant.value.as_str()),
            problems,
        )?;
        table
            .variant
            .as_ref()
            .map(|variant| is_among(variant, "variant", model.variants.iter(), problems));
        let rig = Rig::new(model.clone(), &table.map, problems);
        let cues = table
            .clips
            .iter()
            .filter_map(|clip| clip_binding::cue(clip, &rig, table.follow.is_some(), assets, problems));
        let mut cues: Vec<Cue> = cues.collect();
        cues.sort_by(|a, b| a.start.total_cmp(&b.start));

        let (mut nodes, mut morphs) = (BTreeMap::new(), BTreeMap::new());
        for (name, keys) in table.nodes.take_readable() {
            if rig
                .resolve(&name, problems)
                .is_some_and(|node| nodes.insert(node, keys).is_some())
            {
                problems.error(&name.span, "this node has keys under another name too");
            }
        }
        for (name, keys) in table.morphs.take_readable() {
            is_among(
                &name,
                "morph target",
                model
                    .nodes
                    .iter()
                    .flat_map(|node| &node.morphs)
                    .map(|morph| &morph.name),
                problems,
            );
            morphs.insert(name.value, keys);
        }
        let styles = MaterialOverrides::new(&mut table.materials, &model.materials, assets, problems);

        let is_one_piece = model.nodes.iter().filter(|node| !node.parts.is_empty()).count() == 1;
        let label = |node: &str| {
            if is_one_piece {
                name.into()
            } else {
                format!("{name}/{node}").into()
            }
        };
        let labels = model.skeleton.names().map(label).collect();
        let mut actor = Self {
            journey: Journey::new(&cues),
            rig,
            cues,
            nodes,
            morphs,
            styles,
            labels,
            animated: Vec::new(),
        };
        actor.animated = actor.ever_moved(!table.reach.is_empty() || table.look.is_some() || table.ground.is_some());
        Some(actor)
    }

    fn ever_moved(&self, is_solved: bool) -> Vec<bool> {
        let model = &self.rig.model;
        let is_morphed = |morph: &MorphTarget| self.morphs.get(&morph.name).is_some_and(Keys::varies);
        let mut moved: Vec<bool> = model
            .nodes
            .iter()
            .map(|node| is_solved || node.morphs.iter().any(is_morphed))
            .collect();
        let changes_clips = self.cues.len() > 1 || self.cues.iter().any(|cue| cue.blend > 0.0);
        for track in self.cues.iter().flat_map(|cue| &cue.clip.tracks) {
            moved[track.node] |= changes_clips || track.varies();
        }
        for (
            &node,
            NodeTable {
                position,
                rotation,
                scale,
                turn,
                visible,
                ..
            },
        ) in &self.nodes
        {
            moved[node] |= visible.varies()
                || [position, rotation, scale, turn]
                    .into_iter()
                    .flatten()
                    .any(Keys::varies);
        }
        model.skeleton.spread_down(&mut moved);
        moved
    }

    fn keyed(&self, node: usize, pose: Transform, now: Now) -> Transform {
        let Some(keys) = self.nodes.get(&node) else { return pose };
        let [position, rotation, scale, turn] = [&keys.position, &keys.rotation, &keys.scale, &keys.turn]
            .map(|keys| keys.as_ref().map(|keys| keys.at(now)));
        Transform {
            position: position.unwrap_or(pose.position),
            rotation: rotation.map_or(pose.rotation, rotation_from_degrees)
                * rotation_from_degrees(turn.unwrap_or_default()),
            scale: scale.unwrap_or(pose.scale),
        }
    }

    pub fn pose(&self, mix: &Mix<'_>, now: Now) -> Pose<'_> {
        let mut pose = mix.pose(&self.rig.model.skeleton, self.rig.humanoid.as_ref().ok());
        self.nodes
            .keys()
            .for_each(|&node| pose.locals[node] = self.keyed(node, pose.locals[node], now));
        pose
    }

    /// `model_from_node`. Outside a blend, it costs only its ancestors.
    pub fn pose_of(&self, node: usize, mix: &Mix<'_>, now: Now) -> DAffine3 {
        if mix.is_blending() {
            return self.pose(mix, now).matrix(node);
        }
        let skeleton = &self.rig.model.skeleton;
        let local = |node: usize| {
            self.keyed(node, mix.local(node, skeleton.joints[node].rest), now)
                .matrix()
        };
        skeleton
            .lineage(node)
            .fold(DAffine3::IDENTITY, |below, node| local(node) * below)
    }

    /// `style` is for all of its materials. `pose` has `model_from_node` for every node.
    pub fn draw(
        &self,
        placed: &Placed<'_>,
        mix: &Mix<'_>,
        style: Option<&MaterialOverride>,
        now: Now,
        snapshot: &mut Snapshot,
    ) {
        let (model, first_material) = (&self.rig.model, snapshot.materials.len());
        snapshot
            .materials
            .extend(model.materials.iter().map(|NamedMaterial { name, material }| {
                self.styles.apply(
                    name,
                    style.map_or_else(|| material.clone(), |style| style.apply(material.clone(), now)),
                    now,
                )
            }));
        let mut hidden = vec![false; model.nodes.len()];
        self.nodes
            .iter()
            .for_each(|(&node, keys)| hidden[node] = !keys.visible.is_on(now));
        model.skeleton.spread_down(&mut hidden);

        for (index, node) in model.nodes.iter().enumerate().filter(|(index, _)| !hidden[*index]) {
            let weight = |(target, morph): (usize, &MorphTarget)| {
                self.morphs.get(&morph.name).map_or_else(
                    || mix.weight(index, target, morph.rest_weight.into()),
                    |keys| keys.at(now),
                ) as f32
            };
            let joints = node
                .skin
                .into_iter()
                .flat_map(|skin| &model.skins[skin].joints)
                .map(|joint| joint.node);
            let moves = placed.moves || joints.chain([index]).any(|node| self.animated[node]);
            snapshot.instances.extend(
                instances_of(
                    model,
                    index,
                    placed.pose,
                    node.morphs.iter().enumerate().map(weight).collect(),
                )
                .map(|each| Instance {
                    label: self.labels[index].clone(),
                    material: first_material + each.material,
                    world_from_mesh: placed.world_from_model * each.world_from_mesh,
                    moves,
                    ..each
                }),
            );
            node.light.inspect(|light| {
                light.add_to(
                    &(placed.world_from_model * placed.pose[index]),
                    placed.light_strength,
                    snapshot,
                )
            });
        }
    }
}

pub struct Placed<'a> {
    pub world_from_model: DAffine3,
    pub pose: &'a [DAffine3],
    pub moves: bool,
    pub light_strength: f32,
}
