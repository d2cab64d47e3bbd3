//! The scene at one time, as plain data. It is all that the renderer knows of a film.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Mat4, UVec2, Vec3};
use serde::Serialize;

use super::{
    crowd::Crowd,
    debug::DebugViews,
    material::Material,
    panorama::Panorama,
    wet::{Droplets, Lake},
};
pub use super::{
    field::{HeightField, Palette},
    pane::{Pane, Tint},
};
use crate::geometry::{
    bounds::{Bounds, Sphere},
    deform::Deform,
    mesh::Mesh,
};

/// Metres across.
const LARGEST_BULB: f64 = 1.0;

pub const MOST_TINTS: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct Instant {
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

impl Instant {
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
    pub fn muster(&mut self, all: bool, mut wanted: impl FnMut(Sphere, bool) -> bool) {
        let (mut spares, before) = (Vec::new(), self.instances.len());
        for crowd in std::mem::take(&mut self.crowds) {
            crowd.muster(all, &mut wanted, &mut |each, _, is_wanted| {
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

/// What is the same for every instant of a frame.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Framing {
    pub size: UVec2,
    pub samples: u32,
    pub transparent: bool,
    pub bounce: bool,
    pub mirror_depth: u32,
    pub debug: DebugViews,
    /// It never changes a pixel.
    #[serde(skip)]
    pub culling: bool,
    /// A camera that culls and chooses terrain detail in place of the one that looks, to show what those do.
    #[serde(skip)]
    pub frozen: Option<Viewpoint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Viewpoint {
    pub position: DVec3,
    pub rotation: DQuat,
    pub lens: Lens,
    /// Metres; 0 for a pinhole.
    pub aperture_radius: f64,
    /// Metres along the view axis.
    pub focus: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lens {
    pub projection: Projection,
    /// Nothing nearer than this is drawn.
    pub near: f64,
}

/// Reversed float depth loses nothing to a near plane this close.
impl Default for Lens {
    fn default() -> Self {
        Self {
            projection: Projection::Perspective { fov: 40.0 },
            near: 0.001,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Projection {
    /// The vertical field of view, in degrees.
    Perspective {
        fov: f64,
    },
    Orthographic {
        height: f64,
        far: f64,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sky {
    /// What lights the scene.
    pub light: Dome,
    /// What the camera sees behind it.
    pub backdrop: Dome,
    /// Radians, clockwise from above.
    pub rotation: f32,
    pub air: Option<Air>,
}

/// What a preset sky has besides its panoramas.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Air {
    /// The haze's, per metre, at the world's y of `floor`. It thins by e over each `scale_height` metres above.
    pub extinction: Vec3,
    pub floor: f64,
    pub scale_height: f32,
    /// For its disc.
    pub sun: Sun,
    pub stars: f32,
}

/// A panorama times a tint, or the tint alone all around.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Dome {
    pub panorama: Option<Arc<Panorama>>,
    pub tint: Vec3,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sun {
    /// Toward the sun.
    pub direction: DVec3,
    /// Lux.
    pub illuminance: Vec3,
    /// Half its width, in radians.
    pub radius: f64,
}

impl Sun {
    /// The real sun's, from Earth.
    pub const USUAL_RADIUS: f64 = 0.265f64.to_radians();
}

/// It shines down its own -Z.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Lamp {
    pub position: DVec3,
    pub rotation: DQuat,
    /// Candela.
    pub intensity: Vec3,
    pub radius: f64,
    /// A spot's inner and outer half-angles, in radians.
    pub cone: Option<[f32; 2]>,
    /// Where a model's light fades to nothing, in metres. It may be infinite.
    pub range: f32,
}

impl Lamp {
    pub const USUAL_RADIUS: f64 = 0.05;

    /// Nothing nearer than this many metres casts a shadow.
    pub const NEAR: f64 = 0.01;

    /// A scale and an offset, which take the cosine from its axis to 0 at the outer cone and to 1 at the inner.
    pub fn cone_ramp(&self) -> [f32; 2] {
        self.cone.map_or([0.0, 1.0], |[inner, outer]| {
            let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-5);
            [scale, -outer.cos() * scale]
        })
    }
}

/// Its density falls exponentially above its floor.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fog {
    /// Per metre.
    pub density: f32,
    pub floor: f64,
    pub height: f32,
    pub color: Vec3,
    pub anisotropy: f32,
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
        (0..self.mesh.triangles.points.len()).map(move |vertex| self.world_from_mesh.transform_point3(posed(vertex)))
    }

    /// In the mesh's space.
    pub fn bounds(&self) -> Bounds {
        self.deform
            .as_ref()
            .map_or(self.mesh.bounds, |deform| self.mesh.posed_bounds(deform))
    }
}
