//! The height of what a figure walks on.

use glam::{DVec3, Vec3Swizzles};

use super::instant::{HeightField, Instance};

#[derive(Default)]
pub struct Ground {
    pub fields: Vec<HeightField>,
    pub solids: Vec<Instance>,
}

impl Ground {
    /// The world's y on the highest surface within `reach` above or below a point.
    pub fn height_near(&self, point: DVec3, reach: f64) -> Option<f64> {
        let top = point + DVec3::Y * reach;
        let lands = self.fields.iter().map(|field| field.surface(point).clamp(point.y - reach, top.y));
        let drops = self.solids.iter().filter_map(|solid| drop_onto(solid, top)).filter(|drop| *drop <= 2.0 * reach);
        lands.chain(drops.map(|drop| top.y - drop)).reduce(f64::max)
    }
}

/// How far a point falls before it meets a mesh.
fn drop_onto(solid: &Instance, from: DVec3) -> Option<f64> {
    let bounds = solid.bounds().transformed(&solid.world_from_mesh);
    if !bounds.holds(from.with_y(bounds.min.y)) {
        return None;
    }
    let corners: Vec<DVec3> = solid.world_positions().map(|corner| corner - from).collect();
    let crossing = |triangle: &[u32]| {
        let [a, b, c] = [0, 1, 2].map(|corner| corners[triangle[corner] as usize]);
        let weights = DVec3::new(b.xz().perp_dot(c.xz()), c.xz().perp_dot(a.xz()), a.xz().perp_dot(b.xz()));
        let weights = weights / weights.element_sum();
        Some(-weights.dot(DVec3::new(a.y, b.y, c.y))).filter(|drop| weights.min_element() >= -1e-9 && *drop >= 0.0)
    };
    solid.mesh.triangles.indices.chunks(3).filter_map(crossing).reduce(f64::min)
}
