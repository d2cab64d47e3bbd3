//! The height of what a figure walks on, found by casting rays straight down.

use glam::{DVec3, Vec3Swizzles};

use super::Evaluator;
use crate::{
    geometry::bounds::Bounds,
    snapshot::{HeightField, Snapshot},
};

/// How far a barycentric weight may fall below zero, so that no ray slips between two triangles that share an edge.
const EDGE_TOLERANCE: f64 = 1e-9;

pub struct Ground {
    fields: Vec<HeightField>,
    /// In the world.
    triangles: Vec<[DVec3; 3]>,
}

impl Ground {
    /// From some entities and their descendants. Of their meshes, only the triangles near `region` are kept.
    pub fn gather(evaluator: &Evaluator<'_>, entities: &[usize], region: Bounds) -> Self {
        let is_near = |bounds: Bounds| !bounds.intersection(region).is_empty();
        let mut solids = evaluator.for_solids();
        let mut drawn = Snapshot::default();
        let mut fields = Vec::new();
        for &entity in entities {
            solids.draw_tree(entity, &mut drawn);
            if let Some(terrain) = evaluator.graph.terrain(entity) {
                fields.extend(terrain.field_if_visible(evaluator.now));
            }
        }
        drawn.expand_crowds(false, |group| is_near(group.sphere.bounds()));

        let mut triangles = Vec::new();
        for solid in &drawn.instances {
            if !is_near(solid.world_bounds()) {
                continue;
            }
            let positions: Vec<DVec3> = solid.world_positions().collect();
            for indices in solid.mesh.triangles.indices.as_chunks().0 {
                let triangle = indices.map(|index| positions[index as usize]);
                if is_near(Bounds::around(triangle)) {
                    triangles.push(triangle);
                }
            }
        }
        Self { fields, triangles }
    }

    /// The world's y on the highest surface within `reach` above or below a point. A terrain is clamped to that range.
    pub fn height_near(&self, point: DVec3, reach: f64) -> Option<f64> {
        let origin = point + DVec3::Y * reach;
        let on_terrains = self
            .fields
            .iter()
            .map(|field| field.surface(point).clamp(point.y - reach, origin.y));
        let on_triangles = self
            .triangles
            .iter()
            .filter_map(|triangle| distance_down_to(triangle, origin))
            .filter(|distance| *distance <= 2.0 * reach)
            .map(|distance| origin.y - distance);
        on_terrains.chain(on_triangles).reduce(f64::max)
    }
}

/// How far a ray runs straight down from `origin` before it hits a triangle.
fn distance_down_to(triangle: &[DVec3; 3], origin: DVec3) -> Option<f64> {
    let [a, b, c] = triangle.map(|corner| corner - origin);
    let areas = DVec3::new(
        b.xz().perp_dot(c.xz()),
        c.xz().perp_dot(a.xz()),
        a.xz().perp_dot(b.xz()),
    );
    let barycentric = areas / areas.element_sum();
    let distance = -barycentric.dot(DVec3::new(a.y, b.y, c.y));
    let is_hit = barycentric.min_element() >= -EDGE_TOLERANCE && distance >= 0.0;
    is_hit.then_some(distance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_triangle_within_reach_is_the_ground() {
        let floor_at = |y: f64| [DVec3::ZERO, DVec3::X, DVec3::Z].map(|corner| corner.with_y(y));
        let ground = Ground {
            fields: Vec::new(),
            triangles: [-3.0, -0.5, 0.25, 2.0].map(floor_at).into(),
        };
        let inside = DVec3::new(0.25, 0.0, 0.25);
        assert_eq!(ground.height_near(inside, 1.0), Some(0.25));
        assert_eq!(ground.height_near(inside, 0.125), None);
        assert_eq!(ground.height_near(DVec3::new(0.75, 0.0, 0.75), 1.0), None);
    }
}
