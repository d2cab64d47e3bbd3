//! Smooth solids through a row of cross-sections.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Vec2, Vec3};

use super::mesh::{Triangles, Vertex, VertexAttributes};

/// A level cross-section: its centre's x, y and z, and its radii in X and Z.
pub type Section = [f32; 5];

pub struct Loft<'a> {
    /// From the lowest up.
    pub sections: &'a [Section],
    /// How far the solid bulges past its first and last section.
    pub domes: [f32; 2],
    /// The exponent of each section's superellipse: 2 is round, and more is squarer.
    pub squareness: f32,
}

impl Loft<'_> {
    pub fn triangles(&self) -> Triangles {
        let widest = self
            .sections
            .iter()
            .map(|section| section[3].max(section[4]))
            .fold(0.0, f32::max);
        let segments: u32 = if widest < 0.03 { 12 } else { 32 };
        let mut solid = Triangles::default();
        for (ring, [x, y, z, across, deep]) in (0..).zip(self.rings()) {
            for segment in 0..segments {
                let round = Vec2::from_angle(TAU * segment as f32 / segments as f32);
                let round = round
                    / round
                        .abs()
                        .powf(self.squareness)
                        .element_sum()
                        .powf(self.squareness.recip());
                solid.vertices.push(Vertex {
                    position: Vec3::new(x + round.y * across, y, z + round.x * deep),
                    ..Vertex::default()
                });
                if ring > 0 {
                    let [here, next] = [segment, (segment + 1) % segments].map(|segment| ring * segments + segment);
                    solid
                        .indices
                        .extend([here - segments, next - segments, next, here - segments, next, here]);
                }
            }
        }
        solid.attributes = vec![VertexAttributes::white(Vec2::ZERO); solid.vertices.len()];
        let mut solid = solid.welded();
        solid.indices = solid
            .indices
            .chunks(3)
            .filter(|t| t[0] != t[1] && t[1] != t[2] && t[2] != t[0])
            .flatten()
            .copied()
            .collect();
        for triangle in solid.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| solid.vertices[triangle[corner] as usize].position);
            triangle
                .iter()
                .for_each(|&vertex| solid.vertices[vertex as usize].normal += (b - a).cross(c - a));
        }
        solid
            .vertices
            .iter_mut()
            .for_each(|point| point.normal = point.normal.normalize_or(Vec3::Y));
        solid
    }

    /// The sections, with Catmull-Rom curves between them and a quarter ellipse past each end.
    fn rings(&self) -> Vec<Section> {
        const BETWEEN: usize = 4;
        const IN_DOME: usize = 6;
        let last = self.sections.len() - 1;
        let dome = |[x, y, z, across, deep]: Section, height: f32, step: usize| {
            let (rise, width) = (FRAC_PI_2 * step as f32 / IN_DOME as f32).sin_cos();
            let width = if step == IN_DOME { 0.0 } else { width };
            [x, y + height * rise, z, across * width, deep * width]
        };
        let between = |step: usize| {
            let (index, u) = (step / BETWEEN, (step % BETWEEN) as f32 / BETWEEN as f32);
            let [a, b, c, d] =
                [index.saturating_sub(1), index, index + 1, index + 2].map(|at| self.sections[at.min(last)]);
            std::array::from_fn(|i| {
                let slope =
                    |from: Section, to: Section| (to[i] - from[i]) / (to[1] - from[1]).max(1e-6) * (c[1] - b[1]);
                b[i] + (c[i] - b[i]) * u * u * (3.0 - 2.0 * u)
                    + u * (1.0 - u) * (slope(a, c) * (1.0 - u) - slope(b, d) * u)
            })
        };
        let below = (1..=IN_DOME)
            .rev()
            .map(|step| dome(self.sections[0], -self.domes[0], step));
        let above = (1..=IN_DOME).map(|step| dome(self.sections[last], self.domes[1], step));
        below.chain((0..=last * BETWEEN).map(between)).chain(above).collect()
    }
}

impl Triangles {
    /// A mirrored solid still faces outward.
    pub fn transformed(mut self, matrix: Affine3A) -> Self {
        let for_normals = matrix.matrix3.inverse().transpose();
        for point in &mut self.vertices {
            (point.position, point.normal) = (
                matrix.transform_point3(point.position),
                (for_normals * point.normal).normalize_or_zero(),
            );
            let tangent = matrix
                .transform_vector3(Vec3::from_slice(&point.tangent))
                .normalize_or_zero();
            point.tangent = tangent
                .extend(point.tangent[3] * matrix.matrix3.determinant().signum())
                .into();
        }
        if matrix.matrix3.determinant() < 0.0 {
            self.indices.reverse();
        }
        self
    }
}
