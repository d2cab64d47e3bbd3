//! A model's pose before inverse kinematics, and the instances and lights that it draws.

use glam::{DAffine3, DVec3, DVec4};

use super::Scope;
use crate::{
    anim::{
        clip::Property,
        clock::Now,
        cue::Mix,
        keys::Keys,
        skeleton::Pose,
        transform::{Transform, rotation_from_degrees},
    },
    import::model::{Node, instances_of},
    scene::graph::{model::AnimatedModel, object::Object},
    sim::Placed,
    snapshot::{Instance, Snapshot},
};

impl AnimatedModel {
    /// The clips' pose, with the keyframed nodes on top.
    pub(super) fn pose(&self, mix: &Mix<'_>, now: Now) -> Pose<'_> {
        let mut pose = mix.pose(&self.rig.model.skeleton, self.rig.humanoid.as_ref().ok());
        for &node in self.node_keys.keys() {
            pose.locals[node] = self.apply_node_keys(node, pose.locals[node], now);
        }
        pose
    }

    /// One node of `pose`. Outside a blend, only its ancestors need be evaluated.
    pub(super) fn model_from_node(&self, node: usize, mix: &Mix<'_>, now: Now) -> DAffine3 {
        if mix.is_blending() {
            return self.pose(mix, now).matrix(node);
        }
        let skeleton = &self.rig.model.skeleton;
        let mut model_from_node = DAffine3::IDENTITY;
        for ancestor in skeleton.lineage(node) {
            let from_clips = mix.local(ancestor, skeleton.joints[ancestor].rest);
            model_from_node = self.apply_node_keys(ancestor, from_clips, now).matrix() * model_from_node;
        }
        model_from_node
    }

    fn apply_node_keys(&self, node: usize, local: Transform, now: Now) -> Transform {
        let Some(keys) = self.node_keys.get(&node) else {
            return local;
        };
        let sample = |channel: &Option<Keys<DVec3>>| channel.as_ref().map(|keys| keys.at(now));
        let rotation = sample(&keys.rotation).map_or(local.rotation, rotation_from_degrees);
        let turn = rotation_from_degrees(sample(&keys.turn).unwrap_or_default());
        Transform {
            position: sample(&keys.position).unwrap_or(local.position),
            rotation: rotation * turn,
            scale: sample(&keys.scale).unwrap_or(local.scale),
        }
    }

    /// `object` is the one that has this model. `pose` has `model_from_node` for each node.
    pub(super) fn draw(
        &self,
        object: &Object,
        placed: &Placed,
        pose: &[DAffine3],
        now: Now,
        scope: &Scope,
        snapshot: &mut Snapshot,
    ) {
        let model = &self.rig.model;
        let world_from_model = placed.world_from_entity;
        let mix = object.clip_mix(now);
        let light_strength = object.table.light_strength.at(now) as f32;
        let first_material = snapshot.materials.len();
        let materials = model.materials.iter();
        snapshot
            .materials
            .extend(materials.map(|own| object.model_material(own, &self.material_overrides, now, scope)));

        let is_hidden = self.hidden_nodes(&object.clip_mix(now.of_frame()), now);
        for node in (0..model.nodes.len()).filter(|&node| !is_hidden[node]) {
            let moves = placed.moves || self.is_mesh_animated(node);
            for instance in instances_of(model, node, pose, self.morph_weights(node, &mix, now)) {
                snapshot.instances.push(Instance {
                    label: self.labels[node].clone(),
                    material: first_material + instance.material,
                    world_from_mesh: world_from_model * instance.world_from_mesh,
                    moves,
                    visibility: placed.visibility,
                    ..instance
                });
            }
            if let Some(mut light) = model.nodes[node].light {
                let at_rest = light.intensity.as_dvec3().extend(0.0);
                light.intensity = mix.value(node, Property::Intensity, at_rest).truncate().as_vec3();
                light.add_to(&(world_from_model * pose[node]), light_strength, snapshot);
            }
        }
    }

    /// Keys hide what a clip shows. They cannot show what the file hides.
    fn hidden_nodes(&self, mix: &Mix<'_>, now: Now) -> Vec<bool> {
        let model = &self.rig.model;
        let by_clips = |(index, node): (usize, &Node)| {
            mix.value(index, Property::Visible, DVec4::splat(f64::from(!node.is_hidden)))
                .x
                < 0.5
        };
        let mut is_hidden: Vec<bool> = model.nodes.iter().enumerate().map(by_clips).collect();
        for (&node, keys) in &self.node_keys {
            is_hidden[node] |= !keys.visible.is_on(now);
        }
        model.skeleton.spread_down(&mut is_hidden);
        is_hidden
    }

    /// Whether a node is animated, or any joint of its skin is.
    fn is_mesh_animated(&self, node: usize) -> bool {
        let model = &self.rig.model;
        let skin = model.nodes[node].skin;
        let mut joints = skin.into_iter().flat_map(|skin| &model.skins[skin].joints);
        self.is_node_animated[node] || joints.any(|joint| self.is_node_animated[joint.node])
    }

    /// A morph target's own keyframes replace the clips'.
    fn morph_weights(&self, node: usize, mix: &Mix<'_>, now: Now) -> Vec<f32> {
        let mut weights = Vec::new();
        for (target, morph) in self.rig.model.nodes[node].morphs.iter().enumerate() {
            let weight = match self.morph_keys.get(&morph.name) {
                Some(keys) => keys.at(now),
                None => {
                    mix.value(node, Property::Morph(target), DVec4::splat(morph.rest_weight.into()))
                        .x
                }
            };
            weights.push(morph.share_at(weight as f32));
        }
        weights
    }
}
