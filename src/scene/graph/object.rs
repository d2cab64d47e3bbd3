//! A shape, a model, solid text, a copy or a group.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec4};

use super::{
    actor::{Actor, Placed},
    ik::Posing,
};
use crate::{
    anim::{
        clock::{Clock, Now},
        cue::Mix,
        keys::Keys,
        transform::{Transform, rotation_from_degrees},
    },
    base::diagnostic::Diagnostics,
    geometry::{
        deform::Deform,
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
        text_mesh,
    },
    load::{
        assets::Assets,
        follow::Follow,
        material_override::MaterialOverride,
        names::{Contents, Names},
    },
    scene::titles,
    snapshot::{
        Instance, Snapshot,
        material::{Layers, Material},
    },
    text::Setting,
    timeline::{Text, tables::ObjectTable, values::Extents},
};

pub struct Object {
    pub table: ObjectTable,
    label: Arc<str>,
    body: Body,
    size: Keys<DVec3>,
    scale: Keys<DVec3>,
    style: Option<MaterialOverride>,
    follow: Option<Follow>,
    pub posing: Option<Posing>,
    /// The object that it is a copy of.
    pub original: Option<usize>,
}

enum Body {
    Group,
    Shape(Arc<Mesh>),
    Model(Box<Actor>),
}

fn check_keys(table: &ObjectTable, problems: &mut Diagnostics) {
    let place = &table.place;
    place.require(
        &[
            "variant",
            "materials",
            "map",
            "nodes",
            "morphs",
            "reach",
            "look",
            "ground",
        ],
        &["model"],
        problems,
    );
    place.require(&["font", "depth", "align", "tracking"], &["text"], problems);
    place.require(&["material"], &["shape", "model", "text"], problems);
    if place.lacks(&["shape", "model", "text", "copy"]) {
        place.require(&["size"], &["shape", "text"], problems);
        place.require(&["clips", "light_strength"], &["model"], problems);
    }
    if let Some(material) = table.material.as_ref().filter(|_| table.model.is_none()) {
        material.place.require(&["texture_repeat"], &["texture"], problems);
        material.place.require(&["emission_strength"], &["emission"], problems);
        material
            .place
            .require(&["clearcoat_roughness"], &["clearcoat"], problems);
    }
}

impl Object {
    pub fn new(name: &str, mut table: ObjectTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        check_keys(&table, problems);
        let size = match table.shape {
            Some(Shape::Plane) => per_axis(&table.size, 2, "a plane's `size` is [x, z], or one number for both"),
            Some(_) => per_axis(&table.size, 3, "a solid's `size` is [x, y, z], or one number for all"),
            None => per_axis(&table.size, 1, "the `size` of text is one number"),
        };
        let mut or_report = |key: &str, keys: Result<Keys<DVec3>, &str>| {
            keys.map_err(|message| problems.error(table.place.near(key), message))
                .unwrap_or_else(|()| Keys::constant(DVec3::ONE))
        };
        let size = or_report("size", size);
        let scale = or_report(
            "scale",
            per_axis(&table.scale, 3, "`scale` is [x, y, z], or one number for all"),
        );
        let style = table
            .material
            .take()
            .map(|material| MaterialOverride::new(material, assets, problems));
        let body = match (table.shape, table.model.clone(), &table.text) {
            (_, Some(file), _) => Body::Model(Actor::new(name, &file, &mut table, assets, problems)?.into()),
            (Some(shape), ..) => {
                Body::Shape(assets.shape(shape, (!size.varies()).then(|| size.keys()[0].value.as_vec3())))
            }
            (.., Some(text)) => Body::Shape(solid_text(text, &table, assets, problems)?),
            _ if table.place.key("model").is_some() => return None,
            _ => Body::Group,
        };
        let object = Self {
            table,
            label: name.into(),
            body,
            size,
            scale,
            style,
            follow: None,
            posing: None,
            original: None,
        };
        if let Some(span) = object
            .table
            .place
            .key("light_strength")
            .filter(|_| object.actor().is_some() && object.light_count() == 0)
        {
            problems.error(span, "`light_strength` means nothing, as the model has no lights");
        }
        Some(object)
    }

    /// Finds what it names, once all are declared.
    pub fn link(&mut self, names: &Names, problems: &mut Diagnostics) {
        let table = &self.table;
        let upright = !table.clips.is_empty() || table.above.is_some();
        self.follow = table
            .follow
            .as_ref()
            .and_then(|follow| Follow::new(follow, Clock::Scene, upright, names, problems));
        self.posing = self
            .actor()
            .and_then(|actor| Posing::new(table, &actor.rig, names, problems));
        self.original = table.copy.as_ref().and_then(|name| {
            let anchor = names.resolve(name, problems)?;
            anchor
                .node
                .inspect(|_| problems.error(&name.span, "`copy` takes a whole object, and not a node inside one"));
            Some(anchor.entity)
        });
    }

    pub fn actor(&self) -> Option<&Actor> {
        if let Body::Model(actor) = &self.body {
            Some(actor)
        } else {
            None
        }
    }

    pub fn contents(&self) -> Contents {
        self.actor()
            .map_or(Contents::Nothing, |actor| Contents::Model(actor.rig.clone().into()))
    }

    pub fn shows(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    /// As a whole.
    pub fn moves(&self) -> bool {
        let ObjectTable {
            position,
            rotation,
            visible,
            grid,
            ..
        } = &self.table;
        let travels = self.follow.as_ref().is_some_and(Follow::varies)
            || self.actor().is_some_and(|actor| actor.journey.goes_anywhere());
        position.varies()
            || rotation.varies()
            || visible.varies()
            || self.scale.varies()
            || travels
            || grid.as_ref().is_some_and(|grid| grid.spacing.varies())
    }

    /// Whether any part of it may move within it.
    pub fn is_animated(&self) -> bool {
        self.size.varies()
            || self.table.depth.varies()
            || self.actor().is_some_and(|actor| actor.animated.contains(&true))
    }

    pub fn light_count(&self) -> usize {
        self.actor().map_or(0, |actor| {
            actor.rig.model.nodes.iter().filter(|node| node.light.is_some()).count()
        })
    }

    /// How many instances it draws at most, copies aside.
    pub fn part_count(&self) -> usize {
        let in_model = |actor: &Actor| {
            actor
                .rig
                .model
                .nodes
                .iter()
                .map(|node| node.parts.len() * node.copies.len().max(1))
                .sum()
        };
        self.actor()
            .map_or(matches!(self.body, Body::Shape(_)).into(), in_model)
    }

    /// Where it is put, before its scale and its root motion.
    pub fn placing(&self, now: Now) -> DAffine3 {
        let own = Transform {
            rotation: rotation_from_degrees(self.table.rotation.at(now)),
            ..Transform::at(self.table.position.at(now))
        };
        self.follow
            .as_ref()
            .map_or(own.matrix(), |follow| follow.parent_from_rider(now, 1.0) * own.matrix())
    }

    /// The rest of `parent_from_object`.
    pub fn scale_and_travel(&self, now: Now) -> DAffine3 {
        let travel = self
            .actor()
            .map(|actor| actor.journey.at(&actor.cues, now.scene.instant).matrix());
        DAffine3::from_scale(self.scale.at(now)) * travel.unwrap_or_default()
    }

    pub fn mix(&self, now: Now) -> Mix<'_> {
        let distance_at = |time: f64| {
            let scale = self.scale.at(now.of_frame()).z.abs().max(1e-9);
            self.follow
                .as_ref()
                .map_or(0.0, |follow| follow.distance(Now::both(time)) / scale)
        };
        self.actor()
            .map(|actor| Mix::new(&actor.cues, now.scene, &distance_at))
            .unwrap_or_default()
    }

    /// `pose` is a model's.
    pub fn draw(&self, world_from_object: DAffine3, pose: &[DAffine3], moves: bool, now: Now, snapshot: &mut Snapshot) {
        match &self.body {
            Body::Group => {}
            Body::Shape(mesh) => {
                let (size, is_text) = (self.size.at(now), self.table.text.is_some());
                let size = if is_text {
                    size.with_z(size.z * self.table.depth.at(now))
                } else {
                    size
                };
                let layers = Layers {
                    thickness: (self.table.shape != Some(Shape::Plane)).into(),
                    ..Layers::default()
                };
                let mut material = Material {
                    layers,
                    ..Material::default()
                };
                if let Some(style) = &self.style {
                    material.color = if style.texture.is_some() {
                        Vec4::ONE
                    } else {
                        material.color
                    };
                    material = style.apply(material, now);
                }
                let caps = || Deform::new(capsule_joints(size.as_vec3()).into(), Vec::new());
                snapshot.instances.push(Instance {
                    label: self.label.clone(),
                    mesh: mesh.clone(),
                    material: snapshot.materials.len(),
                    world_from_mesh: world_from_object * DAffine3::from_scale(size),
                    deform: (mesh.joint_count() > 0).then(|| caps().into()),
                    moves: moves || self.size.varies() || self.table.depth.varies(),
                });
                snapshot.materials.push(material);
            }
            Body::Model(actor) => {
                let placed = Placed {
                    world_from_model: world_from_object,
                    pose,
                    moves,
                    light_strength: self.table.light_strength.at(now) as f32,
                };
                actor.draw(&placed, &self.mix(now), self.style.as_ref(), now, snapshot);
            }
        }
    }
}

fn solid_text(text: &Text, table: &ObjectTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Arc<Mesh>> {
    let font = titles::font_for(text, table.font.as_ref(), assets, problems)?;
    let setting = Setting {
        size: 1.0,
        tracking: table.tracking as f32,
        width: f32::INFINITY,
        align: table.align,
        anchor: Vec2::ZERO,
    };
    let solid = text_mesh::extrude(&font.outline(&text.value, setting));
    solid
        .is_none()
        .then(|| problems.error(&text.span, "the text has no letters to make solid"));
    Some(Mesh::new(solid?).into())
}

fn per_axis<'a>(keys: &Keys<Extents>, axes: usize, form: &'a str) -> Result<Keys<DVec3>, &'a str> {
    keys.try_map(|extents| (extents.numbers == 1 || extents.numbers == axes).then_some(extents.xyz))
        .ok_or(form)
}
