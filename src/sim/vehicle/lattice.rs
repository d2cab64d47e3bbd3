//! Bends a rubber car's body by free-form deformation (Sederberg and Parry, 1986), with cubic B-splines.
//!
//! Each column of the lattice is a joint that rises and shears, so the renderer sees only a skinned mesh.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec4};

use super::{layout::Layout, state::MIN_TILT_COSINE};
use crate::{
    geometry::{
        bounds::Bounds,
        deform::{Deform, Influence},
        mesh::{Mesh, Vertex},
    },
    snapshot::{HeightField, Instance},
};

const CELLS_ACROSS: usize = 3;
const CELLS_ALONG: usize = 8;

/// A cubic B-spline has three more control points than spans.
const JOINTS_ACROSS: usize = CELLS_ACROSS + 3;
const JOINTS_ALONG: usize = CELLS_ALONG + 3;

/// The body's edges are split until this many would span its diagonal.
const EDGES_PER_DIAGONAL: f64 = 24.0;

pub struct Lattice {
    /// Of the body.
    bounds: Bounds,
    /// Points of the underside that must stay out of the ground.
    underside: Vec<BoundPoint>,
    /// The body, skinned to the lattice, in the car's space.
    pub body: Vec<Instance>,
}

struct BoundPoint {
    position: DVec3,
    influence: Influence,
}

/// The four control points that a place on a uniform cubic B-spline depends on.
struct Basis {
    first: usize,
    /// They add up to 6, and `Influence` normalises them.
    weights: [f32; 4],
}

impl Basis {
    /// `position` is in cells.
    fn at(position: f64, cells: usize) -> Self {
        let first = (position as usize).min(cells - 1);
        let u = (position - first as f64).clamp(0.0, 1.0) as f32;
        let inner = |u: f32| 3.0 * u * u * u - 6.0 * u * u + 4.0;
        let weights = [(1.0 - u).powi(3), inner(u), inner(1.0 - u), u.powi(3)];
        Self { first, weights }
    }
}

impl BoundPoint {
    fn deformed(&self, joints: &[Mat4]) -> DVec3 {
        let vertex = Vertex {
            position: self.position.as_vec3(),
            ..Vertex::default()
        };
        self.influence.apply(&vertex, joints).position.as_dvec3()
    }
}

impl Lattice {
    pub fn new(layout: &Layout, body: &[Instance]) -> Self {
        let mut lattice = Self {
            bounds: layout.body,
            underside: Vec::new(),
            body: Vec::new(),
        };
        lattice.underside = layout.underside(9, 21).map(|point| lattice.bind_point(point)).collect();
        lattice.body = body.iter().map(|part| lattice.bind_part(part)).collect();
        lattice
    }

    fn cell_size(&self) -> DVec3 {
        let cells = DVec3::new(CELLS_ACROSS as f64, 1.0, CELLS_ALONG as f64);
        (self.bounds.size() / cells).max(DVec3::splat(1e-6))
    }

    fn influence(&self, point: DVec3) -> Influence {
        let position = (point - self.bounds.min) / self.cell_size();
        let across = Basis::at(position.x, CELLS_ACROSS);
        let along = Basis::at(position.z, CELLS_ALONG);
        Influence::new((0..16).map(|index| {
            let column = index % 4;
            let row = index / 4;
            let joint = (along.first + row) * JOINTS_ACROSS + across.first + column;
            (joint as u32, across.weights[column] * along.weights[row])
        }))
    }

    fn bind_point(&self, position: DVec3) -> BoundPoint {
        let influence = self.influence(position);
        BoundPoint { position, influence }
    }

    /// Bakes in the part's own deformation and transform, and subdivides it finely enough to bend.
    fn bind_part(&self, part: &Instance) -> Instance {
        let mut triangles = part.mesh.triangles.clone();
        if let Some(deform) = &part.deform {
            for (index, vertex) in triangles.vertices.iter_mut().enumerate() {
                *vertex = deform.apply(&part.mesh.triangles, index);
            }
        }
        triangles.influences.clear();
        triangles.morphs.clear();
        let max_edge = (self.bounds.size().length() / EDGES_PER_DIAGONAL) as f32;
        let mut triangles = triangles
            .transformed(part.world_from_mesh.as_affine3a())
            .divided(max_edge);
        let positions = triangles.vertices.iter().map(|vertex| vertex.position.as_dvec3());
        triangles.influences = positions.map(|position| self.influence(position)).collect();
        Instance {
            mesh: Mesh::new(triangles).into(),
            world_from_mesh: DAffine3::IDENTITY,
            ..part.clone()
        }
    }

    /// Drapes the body over the ground. `rubber` is from 0 to 1.
    pub fn fit(&self, world_from_car: &DAffine3, ground: &HeightField, rubber: f64) -> Arc<Deform> {
        let tilt_cosine = world_from_car.y_axis.y.max(MIN_TILT_COSINE);
        // How far the ground is above a point of the car, along the car's own Y.
        let ground_above = |point: DVec3| {
            let in_world = world_from_car.transform_point3(point);
            if ground.covers(in_world) {
                (ground.surface(in_world) - in_world.y) / tilt_cosine
            } else {
                -point.y
            }
        };
        let mut joints: Vec<Mat4> = (0..JOINTS_ACROSS * JOINTS_ALONG)
            .map(|index| self.fit_joint(index, rubber, ground_above))
            .collect();

        // The spline rounds off bumps, so the body is lifted clear of them: in full, once it is a tenth rubber.
        let penetrations = self.underside.iter().map(|point| ground_above(point.deformed(&joints)));
        let lift = penetrations.fold(0.0, f64::max) * (10.0 * rubber).min(1.0);
        for joint in &mut joints {
            joint.w_axis.y += lift as f32;
        }
        Arc::new(Deform::new(joints, Vec::new()))
    }

    /// A shear along Y, which takes the car's floor to the ground's tangent plane at one column.
    fn fit_joint(&self, index: usize, rubber: f64, ground_above: impl Fn(DVec3) -> f64) -> Mat4 {
        let cell = self.cell_size();
        // The first control point lies one cell outside the body.
        let column = (index % JOINTS_ACROSS) as f64 - 1.0;
        let row = (index / JOINTS_ACROSS) as f64 - 1.0;
        let foot = self.bounds.min.with_y(0.0) + DVec3::new(column, 0.0, row) * cell;
        let slope_along = |axis: DVec3| {
            let rise = ground_above(foot + axis * cell) - ground_above(foot - axis * cell);
            (rise / (2.0 * cell.dot(axis)) * rubber) as f32
        };
        let gradient = Vec3::new(slope_along(DVec3::X), 0.0, slope_along(DVec3::Z));
        let lift = (ground_above(foot) * rubber) as f32;
        Mat4::from_cols(
            Vec4::X.with_y(gradient.x),
            Vec4::Y,
            Vec4::Z.with_y(gradient.z),
            Vec4::W.with_y(lift - gradient.dot(foot.as_vec3())),
        )
    }

    /// Where a point of the car goes, under a `deform` from `fit`.
    pub fn deform_point(&self, point: DVec3, deform: &Deform) -> DVec3 {
        self.bind_point(point).deformed(&deform.joints)
    }
}
