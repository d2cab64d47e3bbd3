//! A camera's table, with the names in it resolved.

use std::sync::Arc;

use super::target::{Target, resolve_names};
use crate::{
    anim::{
        clock::{Clock, Now},
        integral::Integral,
        keys::Keys,
        proportional::Proportional,
    },
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    load::{
        assets::Assets,
        follow::Follow,
        names::{Anchor, Names},
    },
    snapshot::{
        Lens, Projection,
        artwork::Artwork,
        panoramic::{FrameLayout, Panoramic, StereoLayout},
    },
    timeline::{
        Text,
        tables::{CameraTable, ProjectionName},
        values::NameOr,
    },
};

/// Degrees.
pub const MAX_PERSPECTIVE_FOV: f64 = 179.0;
const DOME_FOV: f64 = 180.0;

pub struct Camera {
    pub table: CameraTable,
    pub look_at: Option<Target>,
    /// A distance, or what to keep sharp.
    pub focus: Option<Keys<NameOr<f64, Anchor>>>,
    pub node: Option<CameraNode>,
    /// The integral of the shake's frequency.
    pub shake_phase: Option<Integral>,
    pub follow: Option<Follow>,
    /// Of its `orbit`, for use on a planet.
    pub orbit_radius: Option<Proportional>,
    pub plate: Option<Arc<Artwork>>,
}

/// A camera inside a model.
#[derive(Clone, Copy)]
pub struct CameraNode {
    pub anchor: Anchor,
    pub lens: Lens,
}

impl Camera {
    pub fn new(table: CameraTable, names: &Names, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        check_keys(&table, problems);
        check_projection(&table, problems);
        let plate = table.plate.as_ref().and_then(|file| assets.artwork(file, problems));
        // Every name is resolved before any failure returns, so that each is reported.
        let look_at = optional(&table.look_at, |keys| Target::new(keys, names, problems));
        let focus = optional(&table.focus, |keys| resolve_names(keys, names, problems));
        let node = optional(&table.node, |name| CameraNode::resolve(name, names, problems));
        let upright = table.above.is_some();
        let follow = optional(&table.follow, |follow| {
            Follow::new(follow, Clock::Film, upright, names, problems)
        });
        if let Some(node) = node.flatten() {
            check_depth_of_field(&table, node.lens, problems);
        }
        Some(Self {
            look_at: look_at?,
            focus: focus?,
            node: node?,
            follow: follow?,
            orbit_radius: table.orbit.as_ref().map(|orbit| Proportional::new(&orbit.radius, 0.0)),
            shake_phase: table.shake.as_ref().map(|shake| Integral::new(shake.frequency.clone())),
            plate,
            table,
        })
    }

    pub fn layout(&self, now: Now) -> FrameLayout {
        let table = &self.table;
        let panoramic = match table.projection {
            Some(ProjectionName::Fisheye) => Some(Panoramic::Fisheye {
                fov: table.fov.as_ref().map_or(DOME_FOV, |fov| fov.at(now)),
            }),
            Some(ProjectionName::Equirectangular) => Some(Panoramic::Equirectangular),
            _ => None,
        };
        let usual = match panoramic {
            Some(Panoramic::Equirectangular) => StereoLayout::TopBottom,
            _ => StereoLayout::SideBySide,
        };
        let stereo = table.stereo.as_ref().map(|_| table.stereo_layout.unwrap_or(usual));
        FrameLayout { panoramic, stereo }
    }

    /// What must be placed first, besides its parent.
    pub fn dependencies(&self) -> impl Iterator<Item = Anchor> {
        let targets = self.look_at.iter().flat_map(Target::anchors);
        targets.chain(self.node.map(|node| node.anchor))
    }

    pub fn has_lag(&self) -> bool {
        self.table.lag.keys().iter().any(|key| key.value > 0.0)
    }
}

impl CameraNode {
    fn resolve(name: &Text, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let anchor = names.resolve(name, problems)?;
        let model = names.model(anchor.entity);
        let nodes = model.map_or(&[][..], |model| &model.nodes);
        // In USD from Blender, a camera is the child of a node of the same name.
        let is_meant = |&node: &usize| {
            let joints = &model.expect("it has nodes").skeleton.joints;
            let is_namesake = |parent: usize| anchor.node == Some(parent) && joints[parent].name == joints[node].name;
            anchor.node == Some(node) || joints[node].parent.is_some_and(is_namesake)
        };
        if let Some((node, lens)) = (0..nodes.len())
            .filter(is_meant)
            .find_map(|node| Some((node, nodes[node].lens?)))
        {
            let anchor = Anchor {
                node: Some(node),
                ..anchor
            };
            return Some(Self { anchor, lens });
        }
        let cameras: Vec<String> = model
            .into_iter()
            .flat_map(|model| model.cameras())
            .map(|node| format!("{}/{node}", names.name(anchor.entity)))
            .collect();
        let error = Diagnostic::error(&name.span, format!("`{}` is not a camera inside a model", name.value));
        problems.push(error.help(suggest(&name.value, cameras.iter().map(String::as_str))));
        None
    }
}

/// Builds the value of an optional key. `None` if that fails, and `Some(None)` if the key is absent.
fn optional<T, U>(value: &Option<T>, build: impl FnOnce(&T) -> Option<U>) -> Option<Option<U>> {
    match value {
        Some(value) => build(value).map(Some),
        None => Some(None),
    }
}

fn check_keys(table: &CameraTable, problems: &mut Diagnostics) {
    let place = &table.place;
    if place.lacks(&["rotation", "node"]) {
        place.require(&["look_offset", "lag", "orbit"], &["look_at"], problems);
    }
    place.require(&["focus"], &["fstop"], problems);
    place.require(&["fstop"], &["focus", "look_at"], problems);
    place.require(&["blades", "squeeze"], &["fstop"], problems);
    place.require(&["blade_rotation"], &["blades"], problems);
    place.require(&["fit"], &["aspect"], problems);
    place.require(&["stereo_layout", "convergence"], &["stereo"], problems);
}

/// An override can change the projection and cannot take a key away, so a flat lens's keys only get a warning.
fn check_projection(table: &CameraTable, problems: &mut Diagnostics) {
    let place = &table.place;
    let projection = table.projection.unwrap_or(ProjectionName::Perspective);
    let unused: &[&str] = match projection {
        ProjectionName::Perspective => &["height"],
        ProjectionName::Orthographic => &["fstop", "stereo"],
        ProjectionName::Fisheye => &["focal_length", "height", "fstop", "shift", "convergence", "plate"],
        ProjectionName::Equirectangular => &[
            "fov",
            "focal_length",
            "height",
            "fstop",
            "shift",
            "convergence",
            "plate",
        ],
    };
    for (key, span) in unused.iter().filter_map(|key| Some((key, place.key(key)?))) {
        let name = format!("{projection:?}").to_lowercase();
        problems.warning(span, format!("`{key}` has no effect on a camera that is {name}"));
    }
    let is_flat = matches!(projection, ProjectionName::Perspective | ProjectionName::Orthographic);
    let widest = table
        .fov
        .iter()
        .flat_map(|fov| fov.keys())
        .map(|key| key.value)
        .fold(0.0, f64::max);
    if is_flat && widest > MAX_PERSPECTIVE_FOV {
        let error = Diagnostic::error(
            place.near("fov"),
            format!("{widest} is outside the range 0.001 to {MAX_PERSPECTIVE_FOV}"),
        );
        problems.push(error.help("only `projection = \"fisheye\"` is wider"));
    }
    if projection == ProjectionName::Orthographic && place.lacks(&["height", "look_at", "node"]) {
        problems.error(
            place.near("projection"),
            "an orthographic camera needs a `height` or a `look_at`",
        );
    }
}

/// `lens` is that of the camera's `node`, which `fov` and `focal_length` replace.
fn check_depth_of_field(table: &CameraTable, lens: Lens, problems: &mut Diagnostics) {
    if matches!(lens.projection, Projection::Orthographic { .. })
        && table.place.lacks(&["fov", "focal_length", "projection"])
        && let Some(span) = table.place.key("fstop")
    {
        problems.error(span, "an orthographic camera has no focus blur");
    }
}
