//! A point, spot or area light's table, with the names and files in it resolved.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};

use super::{object::per_axis, target::Target};
use crate::{
    anim::keys::Keys,
    base::diagnostic::Diagnostics,
    geometry::mesh::{Mesh, Triangles},
    load::{
        assets::Assets,
        names::{Anchor, Names},
    },
    snapshot::Profile,
    timeline::tables::{LightKind, LightShape, LightTable},
};

const SUN_KEYS: &[&str] = &["azimuth", "elevation", "from_sky", "diameter"];
const PLACE_KEYS: &[&str] = &["position", "geo", "parent", "above"];
const AIM_KEYS: &[&str] = &["rotation", "look_at"];
const BULB_KEYS: &[&str] = &["radius"];
const SPOT_KEYS: &[&str] = &["cone", "profile"];
const AREA_KEYS: &[&str] = &["size", "shape", "camera_visible"];

/// So many make a polygon with 99.8% of the disc's area.
const DISC_SIDES: u32 = 64;

pub struct Lamp {
    pub table: LightTable,
    pub look_at: Option<Target>,
    pub profile: Option<Arc<Profile>>,
    pub panel: Option<Panel>,
}

/// What an area light glows from.
pub struct Panel {
    pub label: Arc<str>,
    /// One metre across, and facing -Z.
    pub mesh: Arc<Mesh>,
    /// In X and Z, as a plane's is.
    pub size: Keys<DVec3>,
}

impl Panel {
    fn new(name: &str, table: &LightTable, problems: &mut Diagnostics) -> Option<Self> {
        let Some(size) = per_axis(&table.size, 2) else {
            let message = "an area light's `size` is [width, height], or one number for both";
            problems.error(table.place.near("size"), message);
            return None;
        };
        let on_rim = |side: u32| Vec2::from_angle(std::f32::consts::TAU * side as f32 / DISC_SIDES as f32);
        let outline: Vec<Vec2> = match table.shape {
            LightShape::Rectangle => vec![Vec2::ONE, Vec2::new(-1.0, 1.0), Vec2::NEG_ONE, Vec2::new(1.0, -1.0)],
            LightShape::Disc => (0..DISC_SIDES).map(on_rim).collect(),
        };
        let mut triangles = Triangles::default();
        triangles.push_polygon(outline.iter().rev().map(|corner| corner.extend(0.0) / 2.0), Vec3::NEG_Z);
        Some(Self {
            label: name.into(),
            mesh: Arc::new(Mesh::new(triangles)),
            size,
        })
    }
}

impl Lamp {
    pub fn new(
        name: &str,
        table: LightTable,
        names: &Names,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let profile = table.profile.as_ref().and_then(|file| assets.profile(file, problems));
        let panel = match table.kind {
            LightKind::Area => Some(Panel::new(name, &table, problems)?),
            _ => None,
        };
        let look_at = match &table.look_at {
            Some(keys) => Some(Target::new(keys, names, problems)?),
            None => None,
        };
        Some(Self {
            table,
            look_at,
            profile,
            panel,
        })
    }

    /// What must be placed first, besides its parent.
    pub fn dependencies(&self) -> impl Iterator<Item = Anchor> {
        self.look_at.iter().flat_map(Target::anchors)
    }

    pub fn moves(&self) -> bool {
        let table = &self.table;
        table.position.varies()
            || table.rotation.varies()
            || table.visible.varies()
            || table.look_at.as_ref().is_some_and(Keys::varies)
    }
}

/// Checks the table of any light, a sun's too.
pub fn check_keys(table: &LightTable, problems: &mut Diagnostics) {
    let mut reject = |keys: &[&str], kind: &str| {
        for key in keys {
            if let Some(span) = table.place.key(key) {
                problems.error(span, format!("`{key}` means nothing for {kind}"));
            }
        }
    };
    match table.kind {
        LightKind::Sun => reject(
            &[PLACE_KEYS, AIM_KEYS, BULB_KEYS, SPOT_KEYS, AREA_KEYS].concat(),
            "a sun",
        ),
        LightKind::Point => reject(&[SUN_KEYS, AIM_KEYS, SPOT_KEYS, AREA_KEYS].concat(), "a point light"),
        LightKind::Spot => reject(&[SUN_KEYS, AREA_KEYS].concat(), "a spot light"),
        LightKind::Area => reject(&[SUN_KEYS, BULB_KEYS, SPOT_KEYS].concat(), "an area light"),
    }
    if table.cone.keys().iter().any(|key| key.value.x > key.value.y) {
        let message = "a cone is [inner, outer], and the inner angle cannot be the wider";
        problems.error(table.place.near("cone"), message);
    }
}
