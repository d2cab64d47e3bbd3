//! The scene at one time, as plain data. It is all that the renderer knows of a film.

pub mod artwork;
mod camera;
pub mod crowd;
pub mod faces;
pub mod glow;
mod height_field;
mod light;
pub mod lut;
pub mod material;
pub mod overlay;
pub mod pane;
pub mod panorama;
pub mod panoramic;
pub mod particles;
pub mod point_colors;
pub mod sampling;
mod settings;
mod texture;
pub mod water;

use std::{cmp::Ordering, sync::Arc};

pub use camera::{Bokeh, Lens, Projection, Viewpoint};
use crowd::{Crowd, CrowdGroup};
use glam::{DAffine3, DVec3, Mat4, Vec3};
pub use height_field::{HeightField, Palette};
pub use light::{AirSpec, Atmosphere, Banks, Clouds, Cone, Environment, Fog, Lamp, PlanetSky, Profile, Sky, Sun};
use material::Material;
pub use pane::{Pane, Tint};
use particles::Particles;
use serde::Serialize;
pub use settings::{DEEPEST_MIRROR, DebugView, DebugViews, RenderSettings};
use water::{Droplets, Lake};

use crate::geometry::{bounds::Bounds, deform::Deform, mesh::Mesh, point_cloud::CloudPose};

/// Metres across, of a glowing one.
const MAX_BULB_SIZE: f64 = 1.0;

/// How many coloured panes can filter the light.
pub const MAX_TINTS: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct Snapshot {
    pub camera: Viewpoint,
    pub sky: Sky,
    pub suns: Vec<Sun>,
    pub lamps: Vec<Lamp>,
    pub fog: Option<Fog>,
    pub clouds: Option<Clouds>,
    pub materials: Vec<Material>,
    /// Switches are read at the frame's own time, so every snapshot of a frame lists the same meshes in one order.
    pub instances: Vec<Instance>,
    /// The last so many instances can change no pixel. They are there only when culling is off.
    #[serde(skip)]
    pub unculled_extras: usize,
    /// How many of the crowds' instances were left out.
    #[serde(skip)]
    pub culled: usize,
    pub crowds: Vec<Crowd>,
    pub fields: Vec<HeightField>,
    pub panes: Vec<Pane>,
    pub droplets: Vec<Droplets>,
    pub particles: Vec<Particles>,
    pub lakes: Vec<Lake>,
    /// Why a step of a sequence is not in it.
    pub faults: Vec<String>,
}

impl Snapshot {
    /// Why it cannot be rendered, if a file that it needs could not be read.
    pub fn fault(&self) -> Option<&String> {
        let maps = self.materials.iter().flat_map(|material| material.maps.all());
        self.faults
            .iter()
            .chain(maps.filter_map(|(_, map)| map.texture.fault.as_ref()))
            .next()
    }

    pub fn has_point_clouds(&self) -> bool {
        self.instances.iter().any(|instance| instance.mesh.cloud.is_some())
    }

    /// Whether anything hangs in the air that shadows can fall on, besides meshes.
    pub fn has_shadows_in_air(&self) -> bool {
        self.fog.is_some()
            || !self.particles.is_empty()
            || self.has_droplets()
            || self.panes.iter().any(|pane| pane.broken().is_some())
    }

    /// Whether the air fades what is far away.
    pub fn is_hazy(&self) -> bool {
        self.fog.is_some() || self.sky.atmosphere.is_some() && !self.fields.is_empty()
    }

    /// The brightest first, so that their order in a timeline changes nothing.
    pub fn sort_lights(&mut self) {
        let order = |strength: Vec3, place: DVec3| [-f64::from(strength.element_sum()), place.x, place.y, place.z];
        let compare = |a: [f64; 4], b: [f64; 4]| a.partial_cmp(&b).unwrap_or(Ordering::Equal);
        self.suns
            .sort_by(|a, b| compare(order(a.illuminance, a.direction), order(b.illuminance, b.direction)));
        self.lamps
            .sort_by(|a, b| compare(order(a.intensity, a.position), order(b.intensity, b.position)));
    }

    /// For rays, as the fog is around the camera.
    pub fn dim_suns_in_fog(&mut self) {
        let Some(fog) = self.fog else { return };
        for sun in &mut self.suns {
            sun.transmittance *= fog.sun_transmittance(self.camera.position.y, sun.direction);
        }
    }

    pub fn has_droplets(&self) -> bool {
        self.droplets.iter().any(|droplets| !droplets.all.is_empty())
    }

    pub fn lake_around_camera(&self) -> Option<&Lake> {
        self.lakes.iter().find(|lake| lake.holds_camera)
    }

    /// Turns its crowds into the instances that are `wanted`. With `keeps_all`, the others follow as unculled extras.
    pub fn expand_crowds(&mut self, keeps_all: bool, mut wanted: impl FnMut(CrowdGroup) -> bool) {
        let before = self.instances.len();
        let mut extras = Vec::new();
        for crowd in std::mem::take(&mut self.crowds) {
            crowd.expand(keeps_all, &mut wanted, &mut |member| {
                if member.is_wanted {
                    self.instances.push(member.instance);
                } else {
                    extras.push(member.instance);
                }
            });
            self.culled += crowd.count;
        }
        self.unculled_extras = extras.len();
        self.instances.append(&mut extras);
        self.culled -= self.instances.len() - before;
    }

    /// Whether an instance is a lamp's own bulb, which does not shadow it: it holds the lamp, and glows or is no larger.
    pub fn is_bulb(&self, instance: &Instance, lamp: &Lamp) -> bool {
        let bounds = instance.mesh.bounds;
        let size = bounds.transformed(&instance.world_from_mesh).size().max_element();
        // A tenth more than the lamp's diameter.
        let mut max_size = 2.2 * lamp.radius;
        if self.materials[instance.material].emits() {
            max_size = max_size.max(MAX_BULB_SIZE);
        }
        size <= max_size && bounds.holds(instance.world_from_mesh.inverse().transform_point3(lamp.position))
    }

    /// Metres from a lamp, within which nothing shadows it.
    pub fn bulb_radius(&self, lamp: &Lamp) -> f64 {
        let mut radius = Lamp::NEAR;
        for bulb in self.instances.iter().filter(|instance| self.is_bulb(instance, lamp)) {
            for index in 0..8 {
                let corner = bulb.world_from_mesh.transform_point3(bulb.mesh.bounds.corner(index));
                radius = radius.max(corner.distance(lamp.position));
            }
        }
        radius
    }

    /// The panes that colour the light that passes them, counted from `origin`.
    pub fn tints(&self, origin: DVec3) -> impl Iterator<Item = Tint> {
        self.panes
            .iter()
            .filter_map(move |pane| pane.tint_on_light(origin))
            .take(MAX_TINTS)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Instance {
    /// What mattes call it.
    pub label: Arc<str>,
    pub mesh: Arc<Mesh>,
    /// An index into the snapshot's materials.
    pub material: usize,
    pub world_from_mesh: DAffine3,
    pub deform: Option<Arc<Deform>>,
    /// Whether the timeline ever moves it, or shows and hides it.
    pub moves: bool,
    pub visibility: Visibility,
}

/// What sees an instance. Reflections always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Visibility {
    /// Whether the camera's own view shows it.
    pub camera: bool,
    /// Whether it blocks the light of suns, lamps and the sky.
    pub shadow: bool,
}

impl Default for Visibility {
    fn default() -> Self {
        Self {
            camera: true,
            shadow: true,
        }
    }
}

impl Visibility {
    /// What sees both.
    pub fn and(self, other: Self) -> Self {
        Self {
            camera: self.camera && other.camera,
            shadow: self.shadow && other.shadow,
        }
    }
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
        let centres = self.mesh.cloud.iter().flat_map(|cloud| {
            let pose = CloudPose::of(self.deform.as_deref());
            (0..cloud.len()).map(move |point| cloud.sphere(point, pose).0.as_dvec3())
        });
        let all = (0..self.mesh.triangles.vertices.len()).map(posed).chain(centres);
        all.map(|position| self.world_from_mesh.transform_point3(position))
    }

    /// In the mesh's space.
    pub fn bounds(&self) -> Bounds {
        self.deform
            .as_ref()
            .map_or(self.mesh.bounds, |deform| self.mesh.posed_bounds(deform))
    }

    pub fn world_bounds(&self) -> Bounds {
        self.bounds().transformed(&self.world_from_mesh)
    }
}
