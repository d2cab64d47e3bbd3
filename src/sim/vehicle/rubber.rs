//! Bends the body through a free-form lattice (Sederberg and Parry, 1986), of cubic B-splines.
//!
//! Each column of the lattice is a joint that rises and shears, so the renderer sees only a skinned mesh.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec4};

use super::shell::Layout;
use crate::{
    geometry::{
        deform::{Deform, Influence},
        mesh::{Mesh, Vertex},
    },
    snapshot::{HeightField, Instance},
};

/// Across and along the body. There are three more columns than cells each way.
const CELLS: [usize; 2] = [3, 8];

pub struct Lattice {
    layout: Layout,
    underside: Vec<(Vertex, Influence)>,
}

impl Lattice {
    pub fn new(layout: Layout) -> Self {
        let mut lattice = Self {
            layout,
            underside: Vec::new(),
        };
        let point = |at: DVec3| {
            (
                Vertex {
                    position: at.as_vec3(),
                    ..Vertex::default()
                },
                lattice.influence(at),
            )
        };
        lattice.underside = layout.underside([9, 21]).map(point).collect();
        lattice
    }

    fn cell(&self) -> DVec3 {
        (self.layout.body.size() / DVec3::new(CELLS[0] as f64, 1.0, CELLS[1] as f64)).max(DVec3::splat(1e-6))
    }

    fn influence(&self, point: DVec3) -> Influence {
        let place = (point - self.layout.body.min) / self.cell();
        let [across, along] = [(place.x, CELLS[0]), (place.z, CELLS[1])].map(|(place, cells)| {
            let first = (place as usize).min(cells - 1);
            let u = (place - first as f64).clamp(0.0, 1.0) as f32;
            let inner = |u: f32| 3.0 * u * u * u - 6.0 * u * u + 4.0;
            (first, [(1.0 - u).powi(3), inner(u), inner(1.0 - u), u.powi(3)])
        });
        let share = |index: usize| {
            let joint = (along.0 + index / 4) * (CELLS[0] + 3) + across.0 + index % 4;
            (joint as u32, across.1[index % 4] * along.1[index / 4])
        };
        Influence::new((0..16).map(share))
    }

    /// A part of the body, cut finely enough to bend, in the car's space.
    pub fn bind(&self, part: &Instance) -> Instance {
        let mut triangles = part.mesh.triangles.clone();
        if let Some(deform) = &part.deform {
            triangles.vertices = (0..triangles.vertices.len())
                .map(|vertex| deform.apply(&part.mesh.triangles, vertex))
                .collect();
        }
        (triangles.influences, triangles.morphs) = Default::default();
        let mut triangles = triangles
            .transformed(part.world_from_mesh.as_affine3a())
            .divided((self.layout.body.size().length() / 24.0) as f32);
        triangles.influences = triangles
            .vertices
            .iter()
            .map(|point| self.influence(point.position.as_dvec3()))
            .collect();
        Instance {
            mesh: Mesh::new(triangles).into(),
            world_from_mesh: DAffine3::IDENTITY,
            ..part.clone()
        }
    }

    /// `rubber` is from 0 to 1.
    pub fn fit(&self, world_from_car: &DAffine3, ground: &HeightField, rubber: f64) -> Arc<Deform> {
        let (cell, upright) = (self.cell(), world_from_car.y_axis.y.max(0.3));
        // How far the ground is above a point of the car, along the car's own Y.
        let rise = |point: DVec3| {
            let at = world_from_car.transform_point3(point);
            if ground.covers(at) {
                (ground.surface(at) - at.y) / upright
            } else {
                -point.y
            }
        };
        let joint = |index: usize| {
            let column = DVec3::new(
                (index % (CELLS[0] + 3)) as f64 - 1.0,
                0.0,
                (index / (CELLS[0] + 3)) as f64 - 1.0,
            );
            let at = self.layout.body.min.with_y(0.0) + column * cell;
            let slope = |axis: DVec3| {
                ((rise(at + axis * cell) - rise(at - axis * cell)) / (2.0 * cell.dot(axis)) * rubber) as f32
            };
            let (slopes, lift) = (
                Vec3::new(slope(DVec3::X), 0.0, slope(DVec3::Z)),
                (rise(at) * rubber) as f32,
            );
            Mat4::from_cols(
                Vec4::X.with_y(slopes.x),
                Vec4::Y,
                Vec4::Z.with_y(slopes.z),
                Vec4::W.with_y(lift - slopes.dot(at.as_vec3())),
            )
        };
        let mut joints: Vec<Mat4> = (0..(CELLS[0] + 3) * (CELLS[1] + 3)).map(joint).collect();
        let sunk = self
            .underside
            .iter()
            .map(|(point, influence)| rise(influence.apply(point, &joints).position.as_dvec3()))
            .fold(0.0, f64::max);
        joints
            .iter_mut()
            .for_each(|joint| joint.w_axis.y += (sunk * (10.0 * rubber).min(1.0)) as f32);
        Arc::new(Deform::new(joints, Vec::new()))
    }

    pub fn carry(&self, point: DVec3, deform: &Deform) -> DVec3 {
        self.influence(point)
            .apply(
                &Vertex {
                    position: point.as_vec3(),
                    ..Vertex::default()
                },
                &deform.joints,
            )
            .position
            .as_dvec3()
    }
}
