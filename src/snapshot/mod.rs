//! The scene at one time, as plain data. It is all that the renderer knows of a film.

mod camera;
pub mod crowd;
mod height_field;
mod light;
pub mod material;
pub mod overlay;
pub mod pane;
pub mod panorama;
pub mod sampling;
mod settings;
pub mod water;

use std::sync::Arc;

pub use camera::{Lens, Projection, Viewpoint};
use crowd::Crowd;
use glam::{DAffine3, DVec3, Mat4, Vec3};
pub use height_field::{HeightField, Palette};
pub use light::{Atmosphere, Environment, Fog, Lamp, Sky, Sun};
use material::Material;
pub use pane::{Pane, Tint};
use serde::Serialize;
pub use settings::{DEEPEST_MIRROR, DebugView, DebugViews, RenderSettings};
use water::{Droplets, Lake};

use crate::geometry::{
    bounds::{Bounds, Sphere},
    deform::Deform,
    mesh::Mesh,
};

/// Metres across.
const LARGEST_BULB: f64 = 1.0;

pub const MOST_TINTS: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct Snapshot {
    pub camera: Viewpoint,
    pub sky: Sky,
    pub suns: Vec<Sun>,
    pub lamps: Vec<Lamp>,
    pub fog: Option<Fog>,
    pub materials: Vec<Material>,
    /// Switches are read at the frame's own time, so every instant of a frame lists the same meshes in one order.
    pub instances: Vec<Instance>,
    /// The last so many instances can change no pixel. They are there only when culling is off.
    #[serde(skip)]
    pub spares: usize,
    /// How many of the crowds' instances were left out.
    #[serde(skip)]
    pub culled: usize,
    pub crowds: Vec<Crowd>,
    pub fields: Vec<HeightField>,
    pub panes: Vec<Pane>,
    pub droplets: Vec<Droplets>,
    pub lakes: Vec<Lake>,
}

impl Snapshot {
    /// Whether anything hangs in the air that shadows can fall on, besides meshes.
    pub fn fills_air(&self) -> bool {
        self.fog.is_some() || self.has_droplets() || self.panes.iter().any(|pane| pane.broken().is_some())
    }

    pub fn has_droplets(&self) -> bool {
        self.droplets.iter().any(|droplets| !droplets.all.is_empty())
    }

    pub fn lake_around_camera(&self) -> Option<&Lake> {
        self.lakes.iter().find(|lake| lake.holds_camera)
    }

    /// Turns its crowds into the instances that are `wanted`, and with `all` into spares too.
    pub fn expand(&mut self, all: bool, mut wanted: impl FnMut(Sphere, bool) -> bool) {
        let (mut spares, before) = (Vec::new(), self.instances.len());
        for crowd in std::mem::take(&mut self.crowds) {
            crowd.expand(all, &mut wanted, &mut |each, _, is_wanted| {
                if is_wanted { &mut self.instances } else { &mut spares }.push(each)
            });
            self.culled += crowd.count;
        }
        self.spares = spares.len();
        self.instances.append(&mut spares);
        self.culled -= self.instances.len() - before;
    }

    /// Whether an instance is a lamp's own bulb, which does not shadow it: it holds the lamp, and glows or is no larger.
    pub fn is_bulb(&self, instance: &Instance, lamp: &Lamp) -> bool {
        let size = instance
            .mesh
            .bounds
            .transformed(&instance.world_from_mesh)
            .size()
            .max_element();
        let material = &self.materials[instance.material];
        let glows = material.unlit || material.emission != Vec3::ZERO;
        size <= (2.2 * lamp.radius).max(if glows { LARGEST_BULB } else { 0.0 })
            && instance
                .mesh
                .bounds
                .holds(instance.world_from_mesh.inverse().transform_point3(lamp.position))
    }

    /// Metres from a lamp, within which nothing shadows it.
    pub fn bulb_radius(&self, lamp: &Lamp) -> f64 {
        let reach = |bulb: &Instance| {
            let corner = |index: usize| bulb.world_from_mesh.transform_point3(bulb.mesh.bounds.corner(index));
            (0..8)
                .map(|index| corner(index).distance(lamp.position))
                .fold(0.0, f64::max)
        };
        self.instances
            .iter()
            .filter(|each| self.is_bulb(each, lamp))
            .map(reach)
            .fold(Lamp::NEAR, f64::max)
    }

    /// The panes that colour the light that passes them, counted from `origin`.
    pub fn tints(&self, origin: DVec3) -> impl Iterator<Item = Tint> {
        self.panes
            .iter()
            .filter_map(move |pane| pane.tint_on_light(origin))
            .take(MOST_TINTS)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Instance {
    /// What mattes call it.
    pub label: Arc<str>,
    pub mesh: Arc<Mesh>,
    /// An index into the instant's materials.
    pub material: usize,
    pub world_from_mesh: DAffine3,
    pub deform: Option<Arc<Deform>>,
    /// Whether the timeline ever moves it, or shows and hides it.
    pub moves: bool,
}

impl Instance {
    /// Of a skinned mesh.
    pub fn joints(&self) -> Option<&[Mat4]> {
        self.deform
            .as_ref()
            .map(|deform| &deform.joints[..])
            .filter(|joints| !joints.is_empty())
    }

    pub fn world_positions(&self) -> impl Iterator<Item = DVec3> {
        let posed = |vertex: usize| self.mesh.triangles.posed(vertex, self.deform.as_deref()).as_dvec3();
        (0..self.mesh.triangles.vertices.len()).map(move |vertex| self.world_from_mesh.transform_point3(posed(vertex)))
    }

    /// In the mesh's space.
    pub fn bounds(&self) -> Bounds {
        self.deform
            .as_ref()
            .map_or(self.mesh.bounds, |deform| self.mesh.posed_bounds(deform))
    }
}
