//! Smooth solids through a row of cross-sections.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};

use super::mesh::Triangles;

/// Vertices around a ring. A solid whose radii are all below `THIN_RADIUS`, such as a finger, needs fewer.
const SEGMENTS: u32 = 32;
const THIN_SEGMENTS: u32 = 12;
const THIN_RADIUS: f32 = 0.03;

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

#[derive(Clone, Copy)]
pub struct Tessellation {
    pub rings_per_span: usize,
    pub rings_per_dome: usize,
    /// Around a ring.
    pub segments: u32,
    /// From 0 to 1, how much they crowd toward +Z.
    pub forward_bias: f32,
}

impl Tessellation {
    pub const USUAL: Self = Self {
        rings_per_span: 4,
        rings_per_dome: 6,
        segments: SEGMENTS,
        forward_bias: 0.0,
    };
}

impl Loft<'_> {
    pub fn triangles(&self) -> Triangles {
        let radii = self
            .sections
            .iter()
            .map(|&[.., radius_x, radius_z]| radius_x.max(radius_z));
        let is_thin = radii.fold(0.0, f32::max) < THIN_RADIUS;
        let segments = if is_thin { THIN_SEGMENTS } else { SEGMENTS };
        self.tessellated(Tessellation {
            segments,
            ..Tessellation::USUAL
        })
    }

    pub fn tessellated(&self, tessellation: Tessellation) -> Triangles {
        let segments = tessellation.segments;
        let mut solid = Triangles::default();
        for (ring, [x, y, z, radius_x, radius_z]) in (0..).zip(self.rings(tessellation)) {
            for segment in 0..segments {
                let angle = TAU * segment as f32 / segments as f32;
                let unit = self.superellipse_point(angle - tessellation.forward_bias * libm::sinf(angle));
                let position = Vec3::new(x + unit.y * radius_x, y, z + unit.x * radius_z);
                solid.push_vertex(position, Vec3::ZERO, Vec2::ZERO);
                if ring > 0 {
                    let here = ring * segments + segment;
                    let next = ring * segments + (segment + 1) % segments;
                    solid
                        .indices
                        .extend([here - segments, next - segments, next, here - segments, next, here]);
                }
            }
        }
        // Welding collapses the ring at each pole to a point.
        let mut solid = solid.welded();
        remove_degenerate_triangles(&mut solid);
        add_smooth_normals(&mut solid);
        solid
    }

    fn superellipse_point(&self, angle: f32) -> Vec2 {
        let direction = Vec2::from_angle(angle);
        let sum_of_powers = direction.abs().powf(self.squareness).element_sum();
        // Through f64 it is rounded correctly, which `libm::powf` often is not.
        let norm = libm::pow(sum_of_powers.into(), self.squareness.recip().into()) as f32;
        direction / norm
    }

    /// The sections, with Catmull-Rom curves between them and a quarter ellipse past each end.
    fn rings(
        &self,
        Tessellation {
            rings_per_span,
            rings_per_dome,
            ..
        }: Tessellation,
    ) -> Vec<Section> {
        let last = self.sections.len() - 1;
        let [bottom_height, top_height] = self.domes;
        let shares = (1..=rings_per_dome).map(|step| step as f32 / rings_per_dome as f32);
        let bottom = shares
            .clone()
            .map(|share| dome_ring(self.sections[0], -bottom_height, share));
        let body = (0..=last * rings_per_span).map(|step| self.body_ring(step, rings_per_span));
        let top = shares.map(|share| dome_ring(self.sections[last], top_height, share));
        bottom.rev().chain(body).chain(top).collect()
    }

    /// Each of a section's numbers follows a cubic Hermite curve in y.
    fn body_ring(&self, step: usize, rings_per_span: usize) -> Section {
        let last = self.sections.len() - 1;
        let span = step / rings_per_span;
        let u = (step % rings_per_span) as f32 / rings_per_span as f32;
        let around = [span.saturating_sub(1), span, span + 1, span + 2];
        let [before, from, to, after] = around.map(|index| self.sections[index.min(last)]);
        let y = |[_, y, ..]: Section| y;
        std::array::from_fn(|i| {
            let tangent = |low: Section, high: Section| {
                let slope = (high[i] - low[i]) / (y(high) - y(low)).max(1e-6);
                slope * (y(to) - y(from))
            };
            let tangents = tangent(before, to) * (1.0 - u) - tangent(from, after) * u;
            from[i] + (to[i] - from[i]) * u * u * (3.0 - 2.0 * u) + u * (1.0 - u) * tangents
        })
    }
}

fn dome_ring([x, y, z, radius_x, radius_z]: Section, height: f32, share: f32) -> Section {
    let (sin, cos) = libm::sincosf(FRAC_PI_2 * share);
    // The pole must be exactly one point, to be welded.
    let scale = if share == 1.0 { 0.0 } else { cos };
    [x, y + height * sin, z, radius_x * scale, radius_z * scale]
}

/// Moves each vertex of a smooth solid by `offset`, which is given its position and its normal.
pub fn displaced(mut solid: Triangles, offset: impl Fn(Vec3, Vec3) -> Vec3) -> Triangles {
    for vertex in &mut solid.vertices {
        vertex.position += offset(vertex.position, vertex.normal);
        vertex.normal = Vec3::ZERO;
    }
    add_smooth_normals(&mut solid);
    solid
}

fn remove_degenerate_triangles(mesh: &mut Triangles) {
    let triangles = mesh.indices.as_chunks().0.iter();
    mesh.indices = triangles
        .filter(|[a, b, c]| a != b && b != c && c != a)
        .flatten()
        .copied()
        .collect();
}

/// Weighted by area. The normals start as 0.
fn add_smooth_normals(mesh: &mut Triangles) {
    for triangle in mesh.indices.chunks(3) {
        let [a, b, c] = mesh.corners(triangle);
        for &vertex in triangle {
            mesh.vertices[vertex as usize].normal += (b - a).cross(c - a);
        }
    }
    for vertex in &mut mesh.vertices {
        vertex.normal = vertex.normal.normalize_or(Vec3::Y);
    }
}
