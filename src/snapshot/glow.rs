//! A cloud's points as soft dots of light: particles for the camera, and a few glowing solids that light the scene.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};

use super::{
    material::Material,
    particles::{Particle, ParticleSet},
    point_colors::PointColors,
};
use crate::geometry::{
    mesh::{Mesh, Triangles, VertexAttributes},
    point_cloud::{CloudPose, PointCloud},
};

/// So faint that dots add up, and hide neither one another nor what is behind them.
const OPACITY: f32 = 1e-4;

const MAX_LIGHTS: usize = 4096;

/// An octahedron with corners so many radii out is, from afar, as bright as a dot whose middle is as bright. The dot's
/// mean is a third of that, over πr², and the octahedron shows √3 of its reach squared: this is √(π / 3√3).
const REACH_PER_RADIUS: f32 = 0.7776;

/// For a brightness of 1 nit.
#[derive(Clone)]
pub struct Glow {
    pub dots: Arc<ParticleSet>,
    pub lights: Arc<Mesh>,
    /// How many dots each light stands for.
    pub light_gain: f32,
}

impl Glow {
    pub fn new(cloud: &PointCloud, material: &Material, radius: f32) -> Self {
        let colors = PointColors::new(cloud, material);
        let pose = CloudPose { motion: 0.0, radius };
        let dot = |point: usize| {
            let (position, radius) = cloud.sphere(point, pose);
            Particle {
                position,
                radius,
                velocity: cloud.points.velocities.get(point).copied().unwrap_or_default(),
                opacity: OPACITY,
                color: Vec3::ZERO,
                emission: colors.at(point) / OPACITY,
                number: point as u32,
            }
        };
        let dots: Vec<Particle> = (0..cloud.len()).map(dot).collect();
        // Neighbours are together, so these are spread evenly.
        let chosen = dots.iter().step_by(dots.len().div_ceil(MAX_LIGHTS));
        let light_gain = dots.len() as f32 / chosen.len() as f32;
        let mut lights = Triangles::default();
        chosen.for_each(|dot| add_octahedron(&mut lights, dot));
        Self {
            lights: Arc::new(Mesh::only_for_rays(Mesh::transient(lights))),
            dots: Arc::new(ParticleSet::new(DVec3::ZERO, dots, false)),
            light_gain,
        }
    }
}

fn add_octahedron(triangles: &mut Triangles, dot: &Particle) {
    for octant in 0..8 {
        let signs = Vec3::from([1, 2, 4].map(|bit| if octant & bit == 0 { 1.0 } else { -1.0 }));
        let mut corners = Vec3::AXES.map(|axis| dot.position + axis * signs * dot.radius * REACH_PER_RADIUS);
        if signs.element_product() < 0.0 {
            corners.reverse();
        }
        triangles.push_polygon(corners.into_iter(), signs.normalize());
    }
    let colored = VertexAttributes {
        color: (dot.emission * OPACITY).extend(1.0).into(),
        ..VertexAttributes::white(Vec2::ZERO)
    };
    let count = triangles.attributes.len();
    triangles.attributes[count - 24..].fill(colored);
}
