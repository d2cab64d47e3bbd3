//! The scene at one time, as plain data. It is all that the renderer knows of a film.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Mat4, UVec2, Vec3};
use serde::Serialize;

use super::{material::Material, panorama::Panorama};
use crate::{
    geometry::{bounds::Bounds, mesh::Mesh},
    terrain::land::Land,
};

#[derive(Debug, Serialize)]
pub struct Instant {
    pub camera: Viewpoint,
    pub sky: Sky,
    pub suns: Vec<Sun>,
    pub materials: Vec<Material>,
    /// Switches are read at the frame's own time, so every instant of a frame lists the same meshes in one order.
    pub instances: Vec<Instance>,
    pub fields: Vec<HeightField>,
}

/// What is the same for every instant of a frame.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Framing {
    pub size: UVec2,
    pub samples: u32,
    pub transparent: bool,
    /// It never changes a pixel.
    #[serde(skip)]
    pub culling: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Viewpoint {
    pub position: DVec3,
    pub rotation: DQuat,
    pub lens: Lens,
    /// Metres; 0 for a pinhole.
    pub aperture_radius: f64,
    /// Metres along the view axis.
    pub focus: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Lens {
    pub projection: Projection,
    /// Nothing nearer than this is drawn.
    pub near: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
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

#[derive(Debug, Serialize)]
pub struct HeightField {
    pub label: Arc<str>,
    pub land: Arc<Land>,
    /// Of the land's middle, at height 0.
    pub position: DVec3,
    pub exaggeration: f64,
    pub palette: Palette,
    /// Its colour multiplies the palette's.
    pub material: Material,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Palette {
    /// The land's picture as it is, or white.
    Plain,
    Mars {
        dust: Vec3,
        rock: Vec3,
        slope_weight: f32,
    },
    Altitude,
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

#[derive(Debug, Serialize)]
pub struct Instance {
    /// What mattes call it.
    pub label: Arc<str>,
    pub mesh: Arc<Mesh>,
    /// An index into the instant's materials.
    pub material: usize,
    pub world_from_mesh: DAffine3,
    /// For a skinned mesh, where each joint carries its vertices, within the mesh's space.
    pub joints: Option<Arc<[Mat4]>>,
}

impl Instance {
    pub fn world_positions(&self) -> impl Iterator<Item = DVec3> {
        let triangles = &self.mesh.triangles;
        triangles.points.iter().enumerate().map(|(index, point)| {
            let posed = self.joints.as_ref().map_or(*point, |joints| triangles.influences[index].apply(point, joints));
            self.world_from_mesh.transform_point3(posed.position.as_dvec3())
        })
    }

    /// In the mesh's space.
    pub fn bounds(&self) -> Bounds {
        self.joints.as_ref().map_or(self.mesh.bounds, |joints| self.mesh.posed_bounds(joints))
    }
}
