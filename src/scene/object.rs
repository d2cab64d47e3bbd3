//! A shape, a model or a group, and the instances that it adds to an instant.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec4};

use super::{
    assets::Assets,
    instant::{Instance, Instant},
    material::{Alpha, Map, Material, Sampling, Texture},
    names::Contents,
};
use crate::{
    anim::{
        clip::{Cue, Mix},
        clock::Now,
        keys::Keys,
        transform::{Transform, rotation_from_degrees},
    },
    diagnostic::{Diagnostic, Diagnostics, suggest},
    geometry::{
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
    },
    import::model::Model,
    timeline::{
        tables::{ClipTable, MaterialTable, ObjectTable},
        values::Extents,
    },
};

pub struct Object {
    table: ObjectTable,
    /// One for a shape, and one for each node of a model.
    labels: Vec<Arc<str>>,
    body: Body,
    size: Keys<DVec3>,
    scale: Keys<DVec3>,
    texture: Option<Arc<Texture>>,
    /// For each node of a model, whether a clip moves it.
    animated: Vec<bool>,
}

enum Body {
    Group,
    Shape(Arc<Mesh>),
    Model(Arc<Model>, Vec<Cue>),
}

impl Object {
    pub fn new(name: &str, table: ObjectTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        let place = &table.place;
        if place.lacks(&["shape", "model"]) {
            place.require(&["size"], &["shape"], problems);
            place.require(&["clips", "light_strength"], &["model"], problems);
            place.require(&["material"], &["shape", "model"], problems);
        }
        let size = match table.shape {
            Some(Shape::Plane) => per_axis(&table.size, 2, "a plane's `size` is [x, z]"),
            Some(_) => per_axis(&table.size, 3, "a solid's `size` is [x, y, z]"),
            None => Ok(Keys::constant(DVec3::ONE)),
        };
        let mut or_report = |key: &str, keys: Result<Keys<DVec3>, String>| {
            keys.map_err(|message| problems.error(place.near(key), message))
                .unwrap_or_else(|()| Keys::constant(DVec3::ONE))
        };
        let size = or_report("size", size);
        let scale = or_report("scale", per_axis(&table.scale, 3, "`scale` is [x, y, z]"));
        let texture = table.material.as_ref().and_then(|material| assets.texture(material.texture.as_ref()?, problems));
        if let (Some(material), Some(_)) = (&table.material, table.shape) {
            material.place.require(&["texture_repeat"], &["texture"], problems);
            material.place.require(&["emission_strength"], &["emission"], problems);
        }
        let body = match (table.shape, &table.model) {
            (_, Some(file)) => {
                let model = assets.model(file, problems)?;
                let mut cues: Vec<Cue> = table.clips.iter().filter_map(|clip| cue(clip, &model, problems)).collect();
                cues.sort_by(|a, b| a.start.total_cmp(&b.start));
                Body::Model(model, cues)
            }
            (Some(shape), None) => {
                Body::Shape(assets.shape(shape, (size.keys().len() == 1).then(|| size.keys()[0].value.as_vec3())))
            }
            (None, None) if place.key("model").is_some() => return None,
            (None, None) => Body::Group,
        };
        let labels = match &body {
            Body::Model(model, _) => {
                let is_one_piece = model.nodes.iter().filter(|node| !node.parts.is_empty()).count() == 1;
                model
                    .nodes
                    .iter()
                    .map(|node| if is_one_piece { name.into() } else { format!("{name}/{}", node.name).into() })
                    .collect()
            }
            _ => vec![name.into()],
        };
        let animated = if let Body::Model(model, cues) = &body { model.animated_by(cues) } else { Vec::new() };
        let object = Self { table, labels, body, size, scale, texture, animated };
        if let Some(span) = object
            .table
            .place
            .key("light_strength")
            .filter(|_| object.table.model.is_some() && object.light_count() == 0)
        {
            problems.error(span, "`light_strength` means nothing, as the model has no lights");
        }
        Some(object)
    }

    pub fn contents(&self) -> Contents {
        match &self.body {
            Body::Model(model, _) => Contents::Model(model.clone()),
            _ => Contents::Nothing,
        }
    }

    pub fn clips(&self) -> &[ClipTable] {
        &self.table.clips
    }

    pub fn shows(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    /// As a whole.
    pub fn moves(&self) -> bool {
        let ObjectTable { position, rotation, visible, .. } = &self.table;
        position.varies() || rotation.varies() || visible.varies() || self.scale.varies()
    }

    pub fn animates(&self, node: usize) -> bool {
        self.animated[node]
    }

    /// Whether any part of it moves within it.
    pub fn is_animated(&self) -> bool {
        self.size.varies() || self.animated.contains(&true)
    }

    pub fn light_count(&self) -> usize {
        match &self.body {
            Body::Model(model, _) => model.nodes.iter().filter(|node| node.light.is_some()).count(),
            _ => 0,
        }
    }

    pub fn parent_from_object(&self, now: Now) -> DAffine3 {
        let rotation = rotation_from_degrees(self.table.rotation.at(now));
        Transform { position: self.table.position.at(now), rotation, scale: self.scale.at(now) }.matrix()
    }

    /// `object_from_node`.
    pub fn pose_of(&self, node: usize, now: Now) -> DAffine3 {
        match &self.body {
            Body::Model(model, cues) => model.pose_of(node, &Mix::new(&model.clips, cues, now.scene)),
            _ => DAffine3::IDENTITY,
        }
    }

    pub fn draw(&self, world_from_object: &DAffine3, moves: bool, now: Now, instant: &mut Instant) {
        let first_material = instant.materials.len();
        match &self.body {
            Body::Group => {}
            Body::Shape(mesh) => {
                let plain = Material::default();
                let base = if self.texture.is_some() { Material { color: Vec4::ONE, ..plain } } else { plain };
                instant.materials.push(self.restyled(base, now));
                let size = self.size.at(now);
                instant.instances.push(Instance {
                    label: self.labels[0].clone(),
                    mesh: mesh.clone(),
                    material: first_material,
                    world_from_mesh: *world_from_object * DAffine3::from_scale(size),
                    joints: (mesh.joint_count() > 0)
                        .then(|| capsule_joints(size.as_vec3().max(Vec3::splat(1e-9))).into()),
                    moves: moves || self.size.varies(),
                });
            }
            Body::Model(model, cues) => {
                instant.materials.extend(model.materials.iter().map(|material| self.restyled(material.clone(), now)));
                let mix = Mix::new(&model.clips, cues, now.scene);
                let (pose, moves) = (model.pose(&mix), |node: usize| moves || self.animated[node]);
                instant.instances.extend(instances_of(
                    model,
                    &self.labels,
                    &pose,
                    world_from_object,
                    first_material,
                    moves,
                ));
                let strength = self.table.light_strength.at(now) as f32;
                for (light, model_from_node) in
                    model.nodes.iter().zip(&pose).filter_map(|(node, pose)| Some((node.light?, pose)))
                {
                    light.shine(&(*world_from_object * *model_from_node), strength, instant);
                }
            }
        }
    }

    fn restyled(&self, mut material: Material, now: Now) -> Material {
        if let Some(texture) = &self.texture {
            material.maps.color = Some(Map { texture: texture.clone(), sampling: Sampling::default() });
            material.alpha = if texture.has_alpha { Alpha::Mask(0.5) } else { material.alpha };
        }
        match &self.table.material {
            Some(table) => restyled(material, table, now),
            None => material,
        }
    }
}

/// `material` with what the timeline says about it, its texture aside.
pub fn restyled(mut material: Material, table: &MaterialTable, now: Now) -> Material {
    let number = |keys: &Option<Keys<f64>>, own: f32| keys.as_ref().map_or(own, |keys| keys.at(now) as f32);
    if let Some(color) = &table.color {
        material.color = color.at(now).0.as_vec3().extend(material.color.w);
    }
    if let Some(emission) = &table.emission {
        material.emission = emission.at(now).0.as_vec3();
    }
    Material {
        emission: material.emission * table.emission_strength.at(now) as f32,
        roughness: number(&table.roughness, material.roughness),
        metallic: number(&table.metallic, material.metallic),
        specular: number(&table.specular, material.specular),
        uv_scale: table.texture_repeat.at(now).as_vec2(),
        unlit: table.unlit.as_ref().map_or(material.unlit, |unlit| unlit.is_on(now)),
        ..material
    }
}

/// Every part of a model in a pose. The model's materials start at `first_material` in the instant's list.
pub fn instances_of(
    model: &Model,
    labels: &[Arc<str>],
    pose: &[DAffine3],
    world_from_model: &DAffine3,
    first_material: usize,
    moves: impl Fn(usize) -> bool,
) -> Vec<Instance> {
    let mut instances = Vec::new();
    for (index, node) in model.nodes.iter().enumerate().filter(|(_, node)| !node.parts.is_empty()) {
        let (model_from_node, label) = (&pose[index], &labels[index]);
        let moves =
            moves(index) || node.skin.is_some_and(|skin| model.skins[skin].0.iter().any(|(joint, _)| moves(*joint)));
        // A skinned mesh follows its joints alone. It is held relative to the first, so that single precision
        // suffices however far the figure has walked, and its space has the scale that its vertices were made in.
        let skinned = node.skin.and_then(|skin| {
            let model_from_mesh: Vec<DAffine3> =
                model.skins[skin].0.iter().map(|(joint, bind)| pose[*joint] * *bind).collect();
            let first = *model_from_mesh.first()?;
            let base = if first.inverse().is_finite() { first } else { DAffine3::IDENTITY };
            let mesh_from_model = base.inverse();
            let joints: Arc<[Mat4]> =
                model_from_mesh.iter().map(|joint| (mesh_from_model * *joint).as_affine3a().into()).collect();
            Some((base, joints))
        });
        instances.extend(node.parts.iter().map(|part| {
            let skinned = skinned.as_ref().filter(|_| part.mesh.joint_count() > 0);
            Instance {
                label: label.clone(),
                mesh: part.mesh.clone(),
                material: first_material + part.material,
                world_from_mesh: *world_from_model * skinned.map_or(*model_from_node, |(base, _)| *base),
                joints: skinned.map(|(_, joints)| joints.clone()),
                moves,
            }
        }));
    }
    instances
}

fn per_axis(keys: &Keys<Extents>, axes: usize, form: &str) -> Result<Keys<DVec3>, String> {
    let fitting = keys.try_map(|extents| (extents.numbers == 1 || extents.numbers == axes).then_some(extents.xyz));
    fitting.ok_or_else(|| format!("{form}, or one number for all"))
}

fn cue(table: &ClipTable, model: &Model, problems: &mut Diagnostics) -> Option<Cue> {
    let name = &table.name;
    let Some(clip) = model.clips.iter().position(|clip| clip.name == name.value) else {
        let help = suggest(&name.value, model.clips.iter().map(|clip| clip.name.as_str()));
        problems.push(Diagnostic::error(&name.span, format!("the model has no clip `{}`", name.value)).help(help));
        return None;
    };
    let (from, to) = (table.from, table.to.unwrap_or(model.clips[clip].duration));
    if from > to {
        problems
            .error(table.place.near("from"), format!("the clip would begin at {from} s, after its end at {to:.3} s"));
    }
    Some(Cue { clip, start: table.start.0, blend: table.blend, speed: table.speed, from, to, looping: table.r#loop })
}
