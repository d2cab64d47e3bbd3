//! The height of what a figure walks on.

use glam::{DVec3, Vec3Swizzles};

use crate::{
    geometry::bounds::Bounds,
    snapshot::{HeightField, Instance},
};

pub struct Ground {
    fields: Vec<HeightField>,
    triangles: Vec<[DVec3; 3]>,
}

impl Ground {
    /// Only what reaches into `near` is kept of the solids.
    pub fn new(fields: Vec<HeightField>, solids: &[Instance], near: Bounds) -> Self {
        let (mut triangles, is_near) = (Vec::new(), |bounds: Bounds| !bounds.intersection(near).is_empty());
        for solid in solids
            .iter()
            .filter(|solid| is_near(solid.bounds().transformed(&solid.world_from_mesh)))
        {
            let corners: Vec<DVec3> = solid.world_positions().collect();
            let all = solid
                .mesh
                .triangles
                .indices
                .as_chunks()
                .0
                .iter()
                .map(|each| each.map(|at| corners[at as usize]));
            triangles.extend(all.filter(|triangle| is_near(Bounds::around(*triangle))));
        }
        Self { fields, triangles }
    }

    /// The world's y on the highest surface within `reach` above or below a point.
    pub fn height_near(&self, point: DVec3, reach: f64) -> Option<f64> {
        let top = point + DVec3::Y * reach;
        let lands = self
            .fields
            .iter()
            .map(|field| field.surface(point).clamp(point.y - reach, top.y));
        let drops = self
            .triangles
            .iter()
            .filter_map(|triangle| drop_onto(triangle, top))
            .filter(|drop| *drop <= 2.0 * reach);
        lands.chain(drops.map(|drop| top.y - drop)).reduce(f64::max)
    }
}

/// How far a point falls before it meets a triangle.
fn drop_onto(triangle: &[DVec3; 3], from: DVec3) -> Option<f64> {
    let [a, b, c] = triangle.map(|corner| corner - from);
    let weights = DVec3::new(
        b.xz().perp_dot(c.xz()),
        c.xz().perp_dot(a.xz()),
        a.xz().perp_dot(b.xz()),
    );
    let weights = weights / weights.element_sum();
    Some(-weights.dot(DVec3::new(a.y, b.y, c.y))).filter(|drop| weights.min_element() >= -1e-9 && *drop >= 0.0)
}
