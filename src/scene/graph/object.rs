//! An object: a shape, a model, solid text, a copy or a group.

use std::sync::Arc;

use glam::{DVec3, Vec2};

use super::hand_over::{self, HandOver};
use super::{ik::IkRig, model::AnimatedModel, sequence::Sequence};
use crate::{
    anim::{clock::Clock, keys::Keys},
    base::{diagnostic::Diagnostics, digest::Digest, recent::Recent},
    geometry::{box_mapping, mesh::Mesh, primitives::Shape, text_mesh},
    import::sequence::is_sequence,
    load::material_override::{TEXTURE_KEYS, reject_preset},
    load::{
        assets::Assets,
        field_colors::FieldColors,
        follow::Follow,
        font,
        material_override::MaterialOverride,
        names::{Contents, Names},
        sequence::TextureSequence,
    },
    snapshot::glow::Glow,
    text::Setting,
    timeline::{Text, tables::ObjectTable, values::Extents},
};

pub struct Object {
    pub table: ObjectTable,
    /// Its name in ID mattes.
    pub label: Arc<str>,
    pub geometry: Geometry,
    pub size: Keys<DVec3>,
    pub scale: Keys<DVec3>,
    pub material_override: Option<MaterialOverride>,
    pub field_colors: Option<FieldColors>,
    /// By the digest of all that each is made from.
    pub glows: Recent<Digest, Glow>,
    pub follow: Option<Follow>,
    pub ik: Option<IkRig>,
    /// In order of time.
    pub hand_overs: Vec<HandOver>,
    /// The object that it is a copy of.
    pub original: Option<usize>,
}

pub enum Geometry {
    /// A group or a copy.
    Empty,
    /// A shape or solid text, of unit size.
    Mesh(Arc<Mesh>),
    Model(Box<AnimatedModel>),
    Sequence(Box<Sequence>),
}

impl Object {
    /// What it says of other entities waits for `link`.
    pub fn new(name: &str, mut table: ObjectTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        check_keys(&table, problems);
        let size = size_keys(&table, problems);
        let scale = scale_keys(&table, problems);
        let material = table.material.take();
        let material_override = material.map(|material| MaterialOverride::new(material, assets, problems));
        let mut geometry = Geometry::new(name, &mut table, &size, assets, problems)?;
        if let Geometry::Mesh(mesh) = &mut geometry {
            let has_preset = material_override
                .as_ref()
                .is_some_and(|each| each.table.preset.is_some());
            let mut metres = (size.keys()[0].value * scale.keys()[0].value).abs().as_vec3();
            if table.text.is_some() {
                metres.z *= table.depth.keys()[0].value as f32;
            }
            if let Some(radius) = table.bevel {
                let bevelled = || box_mapping::bevelled_box(metres, radius as f32);
                *mesh = assets.mesh(format!("bevel {metres} {radius}"), bevelled);
            }
            if has_preset {
                let mapped = || box_mapping::in_metres(&mesh.triangles, table.shape, metres);
                *mesh = assets.mesh(format!("in metres {} {metres}", mesh.digest), mapped);
            }
        }
        if let Geometry::Model(model) = &geometry
            && model.light_count() == 0
            && let Some(span) = table.place.key("light_strength")
        {
            problems.error(span, "`light_strength` means nothing, as the model has no lights");
        }
        let data_range = match &geometry {
            Geometry::Model(model) => model.rig.model.color_range,
            _ => None,
        };
        Some(Self {
            field_colors: table
                .color_by
                .take()
                .and_then(|colors| FieldColors::new(colors, data_range)),
            glows: Recent::new(2),
            table,
            label: name.into(),
            geometry,
            size,
            scale,
            material_override,
            follow: None,
            ik: None,
            hand_overs: Vec::new(),
            original: None,
        })
    }

    /// Resolves the names in its table, once all are declared.
    pub fn link(&mut self, names: &Names, problems: &mut Diagnostics) {
        if let Some(parents) = &self.table.parent {
            self.hand_overs = hand_over::resolve(parents, names, problems);
        }
        let table = &self.table;
        if let Some(follow) = &table.follow {
            let upright = !table.clips.is_empty() || table.above.is_some();
            self.follow = Follow::new(follow, Clock::Scene, upright, names, problems);
        }
        if let Some(model) = self.model() {
            self.ik = IkRig::new(table, &model.rig, names, problems);
        }
        if let Some(name) = &table.copy
            && let Some(anchor) = names.resolve(name, problems)
        {
            if anchor.node.is_some() {
                problems.error(&name.span, "`copy` takes a whole object, and not a node inside one");
            }
            self.original = Some(anchor.entity);
        }
    }

    pub fn model(&self) -> Option<&AnimatedModel> {
        match &self.geometry {
            Geometry::Model(model) => Some(model),
            _ => None,
        }
    }

    pub fn sequence(&self) -> Option<&Sequence> {
        match &self.geometry {
            Geometry::Sequence(sequence) => Some(sequence),
            _ => None,
        }
    }

    pub fn texture_sequences(&self) -> impl Iterator<Item = &TextureSequence> {
        let of_model = self.model().map(|model| &model.material_overrides);
        let by_name = of_model.or(self.sequence().map(|sequence| &sequence.material_overrides));
        let overrides = self
            .material_override
            .iter()
            .chain(by_name.into_iter().flat_map(|named| named.all()));
        overrides.flat_map(|each| each.sequences.values())
    }

    pub fn contents(&self) -> Contents {
        match self.model() {
            Some(model) => Contents::Model(Box::new(model.rig.clone())),
            None => Contents::Nothing,
        }
    }

    /// Whether it ever moves as a whole, appears or disappears.
    pub fn moves(&self) -> bool {
        let table = &self.table;
        table.body.is_some()
            || table.position.varies()
            || table.rotation.varies()
            || table.visible.varies()
            || table.camera_visible.varies()
            || table.casts_shadow.varies()
            || self.scale.varies()
            || self.follow.as_ref().is_some_and(Follow::varies)
            || self.model().is_some_and(|model| model.root_motion.goes_anywhere())
            || table.grid.as_ref().is_some_and(|grid| grid.spacing.varies())
    }

    /// Whether any part of it may move within it.
    pub fn is_animated(&self) -> bool {
        self.resizes()
            || self.sequence().is_some()
            || self.model().is_some_and(|model| model.is_node_animated.contains(&true))
    }

    pub fn resizes(&self) -> bool {
        self.size.varies() || self.table.depth.varies() || self.table.point_radius.as_ref().is_some_and(Keys::varies)
    }

    pub fn light_count(&self) -> usize {
        self.model().map_or(0, AnimatedModel::light_count)
    }

    /// How many instances it draws at most, without its `copy` or its `grid`.
    pub fn instance_count(&self) -> usize {
        match &self.geometry {
            Geometry::Empty => 0,
            Geometry::Mesh(_) | Geometry::Sequence(_) => 1,
            Geometry::Model(model) => model.instance_count(),
        }
    }
}

impl Geometry {
    fn new(
        name: &str,
        table: &mut ObjectTable,
        size: &Keys<DVec3>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        if let Some(file) = table.model.clone().filter(|file| is_sequence(&file.path)) {
            Some(Self::Sequence(Box::new(Sequence::new(&file, table, assets, problems)?)))
        } else if let Some(file) = table.model.clone() {
            let model = AnimatedModel::new(name, &file, table, assets, problems)?;
            Some(Self::Model(Box::new(model)))
        } else if let Some(shape) = table.shape {
            let fixed_size = (!size.varies()).then(|| size.keys()[0].value.as_vec3());
            Some(Self::Mesh(assets.shape(shape, fixed_size)))
        } else if let Some(text) = &table.text {
            extrude_text(text, table, assets, problems).map(Self::Mesh)
        } else if table.place.key("model").is_some() {
            // The key was written, but could not be read.
            None
        } else {
            Some(Self::Empty)
        }
    }
}

/// Reports each key that means nothing for this kind of object.
fn check_keys(table: &ObjectTable, problems: &mut Diagnostics) {
    const MODEL_KEYS: &[&str] = &[
        "variant",
        "variants",
        "subdivision",
        "smooth",
        "sequence",
        "color_by",
        "point_radius",
        "line_radius",
        "radius_by",
        "point_glow",
        "materials",
        "map",
        "nodes",
        "morphs",
        "reach",
        "look",
        "ground",
    ];
    let place = &table.place;
    place.require(MODEL_KEYS, &["model"], problems);
    place.require(&["font", "depth", "align", "tracking"], &["text"], problems);
    place.require(&["material", "shadow_catcher"], &["shape", "model", "text"], problems);
    if place.lacks(&["shape", "model", "text", "copy"]) {
        place.require(&["size"], &["shape", "text"], problems);
        place.require(&["clips", "light_strength"], &["model"], problems);
    }
    if let Some(span) = place.key("bevel").filter(|_| table.shape != Some(Shape::Box)) {
        problems.error(span, "`bevel` means nothing but for a box");
    }
    if let Some(material) = table.material.as_ref().filter(|_| table.model.is_some()) {
        reject_preset(material, problems);
    }
    if let Some(material) = table.material.as_ref().filter(|_| table.color_by.is_some()) {
        let keys = TEXTURE_KEYS.iter().chain(&["texture_repeat"]);
        for span in keys.filter_map(|key| material.place.key(key)) {
            problems.error(span, "`color_by` takes the place of textures");
        }
    }
    if let Some(span) = place.key("point_glow").filter(|_| table.grid.is_some()) {
        problems.error(span, "a grid cannot copy glowing points");
    }
    // A model's own materials may have what these keys modify.
    if table.model.is_none()
        && let Some(material) = &table.material
    {
        let place = &material.place;
        if material.preset.is_none() {
            place.require(&["texture_repeat", "wrap"], TEXTURE_KEYS, problems);
        }
        place.require(&["emission_strength"], &["emission", "emission_texture"], problems);
        place.require(&["clearcoat_roughness"], &["clearcoat"], problems);
    }
}

fn size_keys(table: &ObjectTable, problems: &mut Diagnostics) -> Keys<DVec3> {
    let keys = match table.shape {
        Some(Shape::Plane) => per_axis(&table.size, 2).ok_or("a plane's `size` is [x, z], or one number for both"),
        Some(_) => per_axis(&table.size, 3).ok_or("a solid's `size` is [x, y, z], or one number for all"),
        None => per_axis(&table.size, 1).ok_or("the `size` of text is one number"),
    };
    keys.unwrap_or_else(|message| {
        problems.error(table.place.near("size"), message);
        Keys::constant(DVec3::ONE)
    })
}

fn scale_keys(table: &ObjectTable, problems: &mut Diagnostics) -> Keys<DVec3> {
    per_axis(&table.scale, 3).unwrap_or_else(|| {
        problems.error(table.place.near("scale"), "`scale` is [x, y, z], or one number for all");
        Keys::constant(DVec3::ONE)
    })
}

/// `None` unless each keyframe has one number, or one for each of `axes`.
pub(super) fn per_axis(keys: &Keys<Extents>, axes: usize) -> Option<Keys<DVec3>> {
    keys.try_map(|extents| (extents.numbers == 1 || extents.numbers == axes).then_some(extents.xyz))
}

fn extrude_text(
    text: &Text,
    table: &ObjectTable,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Arc<Mesh>> {
    let font = font::for_text(text, table.font.as_ref(), assets, problems)?;
    let setting = Setting {
        size: 1.0,
        tracking: table.tracking as f32,
        width: f32::INFINITY,
        align: table.align,
        anchor: Vec2::ZERO,
    };
    let lines = font.set(&text.value, setting);
    if lines.iter().any(|line| !line.bitmaps.is_empty()) {
        problems.error(
            &text.span,
            "a colour emoji has no outline to make solid; leave its font out",
        );
        return None;
    }
    let Some(triangles) = text_mesh::extrude(lines.iter().map(|line| &line.outline[..])) else {
        problems.error(&text.span, "the text has no letters to make solid");
        return None;
    };
    Some(Arc::new(Mesh::new(triangles)))
}
