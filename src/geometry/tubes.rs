//! Polylines as round tubes.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::mesh::{Triangles, Vertex, VertexAttributes};

const SIDES: u32 = 8;

/// The vertices that a tube has for each of its points, counting a ring more for its ends.
pub const VERTICES_PER_POINT: usize = 2 * SIDES as usize;

/// A ring at a sharp bend is widened by no more than this, to keep the tube's thickness.
const MAX_MITRE: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct TubePoint {
    pub position: Vec3,
    pub radius: f32,
    pub attributes: VertexAttributes,
    /// What the mesh's one morph target adds, if it has one.
    pub velocity: Vec3,
}

impl Triangles {
    /// Adds a closed tube through some points.
    pub fn add_polyline(&mut self, mut points: Vec<TubePoint>) {
        points.dedup_by(|a, b| (a.position - b.position).try_normalize().is_none());
        if points.len() < 2 {
            return;
        }
        let last = points.len() - 1;
        let direction = |from: usize| (points[from + 1].position - points[from].position).normalize();
        let first_vertex = self.vertices.len() as u32;
        let mut along = direction(0);
        let mut across = along.any_orthonormal_vector();
        self.add_ring(&points[0], |_| (-along * points[0].radius / 2.0, -along));
        for (index, point) in points.iter().enumerate() {
            let behind = direction(index.saturating_sub(1));
            let tangent = (behind + direction(index.min(last - 1))).normalize_or(behind);
            // Carried along with the least turning, so that the tube does not twist.
            across = (Quat::from_rotation_arc(along, tangent) * across).normalize();
            along = tangent;
            let radius = point.radius * behind.dot(tangent).recip().min(MAX_MITRE);
            self.add_ring(point, |turn| {
                let outward = across * turn.x + along.cross(across) * turn.y;
                (outward * radius, outward)
            });
        }
        self.add_ring(&points[last], |_| (along * points[last].radius / 2.0, along));
        for ring in 0..=points.len() as u32 {
            let at = |ring: u32, side: u32| first_vertex + ring * SIDES + side % SIDES;
            for side in 0..SIDES {
                let [near, near_next] = [side, side + 1].map(|side| at(ring, side));
                let [far, far_next] = [side, side + 1].map(|side| at(ring + 1, side));
                // The ring at each end is one point.
                if ring > 0 {
                    self.indices.extend([near, near_next, far]);
                }
                if ring < points.len() as u32 {
                    self.indices.extend([near_next, far_next, far]);
                }
            }
        }
    }

    /// `place` gives a vertex's offset and normal from its direction around the tube.
    fn add_ring(&mut self, point: &TubePoint, place: impl Fn(Vec2) -> (Vec3, Vec3)) {
        for side in 0..SIDES {
            let (offset, normal) = place(Vec2::from_angle(TAU * side as f32 / SIDES as f32));
            self.vertices.push(Vertex {
                position: point.position + offset,
                normal,
                ..Vertex::default()
            });
            self.attributes.push(point.attributes);
            if let Some(morph) = self.morphs.first_mut() {
                morph.push(Vertex {
                    position: point.velocity,
                    ..Vertex::default()
                });
            }
        }
    }
}
