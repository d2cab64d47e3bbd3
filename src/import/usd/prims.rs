//! Walks a stage's prims, and makes a node of each that can show.

use std::{
    collections::{BTreeMap, HashMap},
    f64::consts::FRAC_PI_2,
    sync::Arc,
};

use glam::{DAffine3, DQuat, DVec3, Vec4};
use openusd::{
    schemas::geom::{Imageable, Xformable},
    sdf::Value,
    usd::{Prim, SchemaBase, SchemaKind, Stage, TimeCode},
};

use super::{
    attributes::{Sampled, affine, numbers_of},
    explain,
    material::Materials,
    resolver::Files,
    skeleton::PendingSkin,
};
use crate::{
    anim::{
        clip::{Clip, Property, Track},
        skeleton::Joint,
        transform::Transform,
    },
    import::{
        AssetReader, Result,
        model::{Model, Node, Part},
    },
};

const MAX_DEPTH: usize = 500;

/// A stage that states no unit is in centimetres.
const DEFAULT_METRES_PER_UNIT: f64 = 0.01;

/// Between two samples of a transform, it is sampled at each time code, up to so many times.
const MAX_STEPS_BETWEEN_SAMPLES: f64 = 2000.0;

/// Prims that are no part of the scene's tree.
const NOT_DRAWN: [&str; 11] = [
    "Material",
    "Shader",
    "NodeGraph",
    "GeomSubset",
    "SkelAnimation",
    "BlendShape",
    "Backdrop",
    "RenderSettings",
    "RenderProduct",
    "RenderVar",
    "RenderPass",
];

pub struct StageReader<'a> {
    pub model: Model,
    pub reader: &'a AssetReader,
    pub materials: Materials<'a>,
    pub subdivision: u32,
    pub metres_per_unit: f64,
    pub is_from_blender: bool,
    pub tracks: Vec<Track>,
    /// By the path of the prim that has the data, and that of its material.
    pub parts: HashMap<[String; 2], Vec<Part>>,
    /// The node of each skeleton's first joint.
    pub skeletons: HashMap<String, usize>,
    pub pending_skins: Vec<PendingSkin>,
    start: f64,
    time_codes_per_second: f64,
    /// The paths that each warning is about.
    notes: BTreeMap<String, Vec<String>>,
    depth: usize,
}

/// Gives any prim the library's own reading of its transform.
struct AnyXformable<'a>(&'a Prim);

impl SchemaBase for AnyXformable<'_> {
    const KIND: SchemaKind = SchemaKind::AbstractTyped;

    fn prim(&self) -> &Prim {
        self.0
    }
}
impl Imageable for AnyXformable<'_> {}
impl Xformable for AnyXformable<'_> {}

pub fn read(stage: &Stage, files: &Files, subdivision: u32) -> Result<Model> {
    let metadata = |name: &str| stage.stage_metadata(name).map_err(explain);
    let word = |name: &str| {
        Ok::<String, String>(
            metadata(name)?
                .as_ref()
                .and_then(Value::as_str)
                .unwrap_or_default()
                .into(),
        )
    };
    let unit = metadata("metersPerUnit")?.and_then(|unit| numbers_of(&unit).first().copied());
    let mut walk = StageReader {
        model: Model::default(),
        reader: &files.reader,
        materials: Materials::new(files),
        subdivision,
        metres_per_unit: unit.unwrap_or(DEFAULT_METRES_PER_UNIT),
        is_from_blender: word("documentation")?.starts_with("Blender"),
        tracks: Vec::new(),
        parts: HashMap::new(),
        skeletons: HashMap::new(),
        pending_skins: Vec::new(),
        start: stage.start_time_code(),
        time_codes_per_second: stage.time_codes_per_second(),
        notes: BTreeMap::new(),
        depth: 0,
    };
    let is_positive = |number: f64| (number as f32).is_normal() && number > 0.0;
    if !is_positive(walk.metres_per_unit) || !is_positive(walk.time_codes_per_second) || !walk.start.is_finite() {
        return Err("its `metersPerUnit`, `timeCodesPerSecond` or `startTimeCode` is impossible".into());
    }
    let upright = Transform {
        position: DVec3::ZERO,
        rotation: if word("upAxis")? == "Z" {
            DQuat::from_rotation_x(-FRAC_PI_2)
        } else {
            DQuat::IDENTITY
        },
        scale: DVec3::splat(walk.metres_per_unit),
    };
    let root = walk.add_node("stage", None, upright)?;
    let pseudo_root = Sampled {
        prim: stage.prim(openusd::sdf::Path::abs_root()),
        time: walk.start,
    };
    walk.visit_children(&pseudo_root, root)?;
    walk.bind_skins();
    for error in stage.composition_errors() {
        walk.model.warn(explain(error));
    }
    walk.finish(stage)
}

impl StageReader<'_> {
    /// In the clip.
    pub fn seconds(&self, time_code: f64) -> f32 {
        ((time_code - self.start) / self.time_codes_per_second) as f32
    }

    pub fn all_seconds(&self, time_codes: &[f64]) -> Vec<f32> {
        time_codes.iter().map(|&time| self.seconds(time)).collect()
    }

    /// Prims with the same `warning` share one.
    pub fn note(&mut self, warning: impl Into<String>, source: &Sampled) {
        self.notes.entry(warning.into()).or_default().push(source.path().into());
    }

    pub fn add_node(&mut self, name: impl Into<String>, parent: Option<usize>, rest: Transform) -> Result<usize> {
        if !rest.matrix().is_finite() {
            return Err("its transform is not finite".into());
        }
        self.model.add_node(
            Joint {
                name: name.into(),
                parent,
                rest,
            },
            Node::default(),
        )
    }

    pub fn add_transform_tracks(&mut self, node: usize, time_codes: &[f64], poses: &[Transform]) -> Result<()> {
        let times = self.all_seconds(time_codes);
        let rest = self.model.skeleton.joints[node].rest;
        for property in [Property::Position, Property::Rotation, Property::Scale] {
            let track = Track::through(node, property, &times, poses.iter().copied());
            let at_rest = Track::through(node, property, &[0.0], [rest].into_iter());
            if track.values.iter().any(|value| *value != at_rest.values[0]) {
                self.reader.reserve(times.len(), size_of::<f32>() + size_of::<Vec4>())?;
                self.tracks.push(track);
            }
        }
        Ok(())
    }

    /// It shows at those of `time_codes` for which `is_shown`, and until the next.
    pub fn add_visibility(&mut self, node: usize, time_codes: &[f64], is_shown: &[bool]) {
        let at_start = time_codes.partition_point(|&time| time <= self.start).saturating_sub(1);
        self.model.nodes[node].is_hidden = !is_shown[at_start];
        if is_shown.iter().any(|&each| each != is_shown[0]) {
            let times = self.all_seconds(time_codes);
            let values = is_shown.iter().map(|&each| f32::from(each));
            self.tracks
                .push(Track::of_numbers(node, Property::Visible, times, values));
        }
    }

    fn visit_children(&mut self, source: &Sampled, node: usize) -> Result<()> {
        for child in source.children()? {
            if child.prim.specifier().map_err(explain)? == Some(openusd::sdf::Specifier::Def) {
                self.visit(&child, node)?;
            }
        }
        Ok(())
    }

    pub fn visit(&mut self, source: &Sampled, parent: usize) -> Result<()> {
        if self.depth >= MAX_DEPTH {
            return Err(format!("its prims are nested deeper than the limit of {MAX_DEPTH}"));
        }
        self.depth += 1;
        let added = self
            .add_prim(source, parent)
            .map_err(|cause| match cause.starts_with("in /") {
                true => cause,
                false => format!("in {}, {cause}", source.path()),
            });
        if let Some(node) = added? {
            self.visit_children(source, node)?;
            if source.kind()? == "SkelRoot" {
                self.bind_skins();
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Returns the node that its children go under, if they are to be visited.
    fn add_prim(&mut self, source: &Sampled, parent: usize) -> Result<Option<usize>> {
        let kind = source.kind()?;
        let is_stand_in = matches!(source.word("purpose")?.as_str(), "proxy" | "guide");
        if is_stand_in || NOT_DRAWN.contains(&kind.as_str()) || !source.prim.is_active().map_err(explain)? {
            return Ok(None);
        }
        let times = source.sample_times(["visibility"])?;
        if times.is_empty() && source.word("visibility")? == "invisible" {
            return Ok(None);
        }
        let node = self.add_placed_node(source, parent)?;
        if !times.is_empty() {
            let is_shown = |&time: &f64| Ok(source.at(time).word("visibility")? != "invisible");
            self.add_visibility(
                node,
                &times,
                &times.iter().map(is_shown).collect::<Result<Vec<bool>>>()?,
            );
        }
        match kind.as_str() {
            "" | "Xform" | "Scope" | "SkelRoot" => {}
            "Mesh" | "Points" | "BasisCurves" => self.add_geometry(source, node)?,
            "Cube" | "Sphere" | "Cylinder" | "Cone" | "Capsule" | "Plane" => self.add_shape(source, &kind, node)?,
            "Skeleton" => self.add_skeleton(source, node)?,
            "Camera" => self.add_camera(source, node)?,
            "DistantLight" | "SphereLight" | "RectLight" | "DiskLight" | "CylinderLight" => {
                self.add_light(source, &kind, node)?
            }
            "PointInstancer" => return self.add_instances(source, node).map(|()| None),
            _ => self.note(format!("each {kind} is left out"), source),
        }
        Ok(Some(node))
    }

    fn add_placed_node(&mut self, source: &Sampled, parent: usize) -> Result<usize> {
        let xformable = AnyXformable(&source.prim);
        let matrix_at = |time: f64| -> Result<DAffine3> {
            let matrix = xformable
                .local_to_parent_transform(TimeCode::new(time))
                .map_err(explain)?;
            Ok(affine(&bytemuck::cast(matrix)))
        };
        let matrix = matrix_at(source.time)?;
        let rest = Transform::of(&matrix);
        let is_reset = xformable.resets_xform_stack().map_err(explain)?;
        let node = self.add_node(source.name(), Some(if is_reset { 0 } else { parent }), rest)?;
        let size = rest.scale.abs().max_element();
        if !rest.matrix().matrix3.abs_diff_eq(matrix.matrix3, 1e-3 * size) && rest.scale.abs().min_element() > 0.0 {
            self.note("the shear of a transform is left out", source);
        }
        let operations = source.words("xformOpOrder")?;
        let names = operations.iter().map(|name| name.trim_start_matches("!invert!"));
        let times = filled_in(&source.sample_times(names.filter(|name| !name.starts_with('!')))?);
        self.reader.reserve(times.len(), size_of::<Transform>())?;
        let poses = times
            .iter()
            .map(|&time| matrix_at(time).map(|matrix| Transform::of(&matrix)));
        self.add_transform_tracks(node, &times, &poses.collect::<Result<Vec<Transform>>>()?)?;
        Ok(node)
    }

    fn finish(mut self, stage: &Stage) -> Result<Model> {
        const NAMED: usize = 3;
        if self.model.nodes.len() == 1 {
            let cause = self
                .model
                .warnings
                .first()
                .map_or(String::new(), |warning| format!(": {warning}"));
            return Err(format!("it has no prims that show{cause}"));
        }
        for (warning, mut paths) in std::mem::take(&mut self.notes) {
            paths.sort();
            paths.dedup();
            let more = paths.len().saturating_sub(NAMED);
            let rest = if more > 0 {
                format!(" and {more} more")
            } else {
                String::new()
            };
            self.model
                .warn(format!("{warning}: {}{rest}", paths[..paths.len() - more].join(", ")));
        }
        if self
            .tracks
            .iter()
            .any(|track| !track.values.iter().all(|value| value.is_finite()))
        {
            return Err("a time sample is not finite".into());
        }
        if !self.tracks.is_empty() {
            let stated = self.seconds(stage.end_time_code());
            let mut clip = Clip::new("animation".into(), self.tracks);
            if stated > 0.0 {
                clip.duration = stated.into();
            }
            self.model.clips.push(Arc::new(clip));
        }
        Ok(self.model)
    }
}

/// With whole time codes between them, since an angle may turn several times from one sample to the next.
fn filled_in(times: &[f64]) -> Vec<f64> {
    let mut filled = Vec::new();
    for pair in times.windows(2) {
        let steps = (pair[1] - pair[0]).round().clamp(1.0, MAX_STEPS_BETWEEN_SAMPLES);
        filled.extend((0..steps as u32).map(|step| pair[0] + (pair[1] - pair[0]) * f64::from(step) / steps));
    }
    filled.extend(times.last());
    filled
}
