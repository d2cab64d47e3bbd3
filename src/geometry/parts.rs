//! Grids, rounded boxes, tubes and rods, from which the built-in vehicles and tracks are assembled.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::mesh::Triangles;

/// A rounded edge takes its normals from its radius, so that is never 0.
const MIN_EDGE_RADIUS: f32 = 1e-4;

impl Triangles {
    /// Adds a grid of vertices. `vertex` gives the position, normal and uv at a column and a row. The grid faces the
    /// side from which columns run right and rows run up.
    pub fn add_sheet(&mut self, [columns, rows]: [u32; 2], vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2)) {
        let first = self.vertices.len() as u32;
        for row in 0..rows {
            for column in 0..columns {
                let (position, normal, uv) = vertex(column, row);
                self.push_vertex(position, normal, uv);
                if row > 0 && column > 0 {
                    let here = first + row * columns + column;
                    let below = here - columns;
                    self.indices.extend([below - 1, below, here, below - 1, here, here - 1]);
                }
            }
        }
    }

    /// Adds a box between two opposite corners, with its edges rounded.
    pub fn add_box(&mut self, one: [f32; 3], other: [f32; 3], radius: f32) {
        let min = Vec3::from(one).min(other.into());
        let max = Vec3::from(one).max(other.into());
        let max_radius = ((max - min).min_element() * 0.49).max(MIN_EDGE_RADIUS);
        let radius = radius.clamp(MIN_EDGE_RADIUS, max_radius);
        // A face bends through 45° at each edge. The line between cuts that about in half: 1 - tan 22.5° is 0.59.
        let between = 0.55 * radius;
        let grid_lines = [min, min + between, min + radius, max - radius, max - between, max];
        for axis in 0..3 {
            for is_high in [false, true] {
                let steps = if is_high { [1, 2] } else { [2, 1] };
                let [right, up] = steps.map(|step| (axis + step) % 3);
                self.add_sheet([grid_lines.len() as u32; 2], |column, row| {
                    let mut on_face = if is_high { max } else { min };
                    on_face[right] = grid_lines[column as usize][right];
                    on_face[up] = grid_lines[row as usize][up];
                    // The rounded box is all that lies within `radius` of a smaller one.
                    let on_inner_box = on_face.max(min + radius).min(max - radius);
                    let normal = (on_face - on_inner_box).normalize_or_zero();
                    let uv = Vec2::new(on_face[right], -on_face[up]);
                    (on_inner_box + normal * radius, normal, uv)
                });
            }
        }
    }

    /// Adds a tube through rings. Each has a centre, a direction across it, the direction along it and a texture's v.
    pub fn add_tube(&mut self, rings: &[(Vec3, Vec3, Vec3, f32)], radius: f32, sides: u32) {
        self.add_sheet([sides + 1, rings.len() as u32], |side, ring| {
            let (centre, across, along, v) = rings[ring as usize];
            let on_circle = circle_point(side, sides);
            let normal = across * on_circle.x + along.cross(across) * on_circle.y;
            let uv = Vec2::new(side as f32 / sides as f32, v);
            (centre + normal * radius, normal, uv)
        });
    }

    /// Adds a straight rod, with flat ends.
    pub fn add_rod(&mut self, from: Vec3, to: Vec3, radius: f32, sides: u32) {
        let along = (to - from).normalize_or(Vec3::Y);
        let across = along.any_orthonormal_vector();
        // In circumferences, so that a texture is not stretched.
        let end_v = from.distance(to) / (TAU * radius);
        self.add_tube(&[(from, across, along, 0.0), (to, across, along, end_v)], radius, sides);
        for (centre, normal) in [(from, -along), (to, along)] {
            // The first row is the rim, and the second the centre.
            self.add_sheet([sides + 1, 2], |side, row| {
                let on_disc = circle_point(side, sides) * (1 - row) as f32;
                let offset = across * on_disc.x + normal.cross(across) * on_disc.y;
                (centre + offset * radius, normal, on_disc)
            });
        }
    }
}

/// On the unit circle. The point after the last is exactly the first, so that the seam closes.
fn circle_point(side: u32, sides: u32) -> Vec2 {
    Vec2::from_angle(TAU * (side % sides) as f32 / sides as f32)
}
