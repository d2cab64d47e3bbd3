//! What OBJ and COLLADA share: faces of any shape, whose corners may lack normals, and Phong materials.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::geometry::{
    deform::Influence,
    mesh::{Triangles, Vertex, VertexAttributes},
    wires,
};

#[derive(Clone)]
pub struct Corner {
    /// The number of its position in the file.
    pub vertex: usize,
    pub position: Vec3,
    pub normal: Option<Vec3>,
    pub paint: VertexAttributes,
    pub influence: Option<Influence>,
}

/// Of one material.
#[derive(Default)]
pub struct Polygons {
    faces: Triangles,
    wires: Triangles,
    lines: Vec<[u32; 2]>,
    dots: Vec<u32>,
    /// The corners that take the mean normal of their vertex and smoothing group.
    smoothed: Vec<(usize, (usize, u32))>,
    normal_sums: FxHashMap<(usize, u32), Vec3>,
    cutter: earcut::Earcut<f64>,
}

fn push(to: &mut Triangles, corner: &Corner, usual_normal: Vec3) -> u32 {
    let normal = corner.normal.and_then(Vec3::try_normalize).unwrap_or(usual_normal);
    to.vertices.push(Vertex {
        position: corner.position,
        normal,
        ..Vertex::default()
    });
    to.attributes.push(corner.paint);
    to.influences.extend(corner.influence.clone());
    to.vertices.len() as u32 - 1
}

impl Polygons {
    /// An outline, and then any holes. Smoothing group 0 is flat.
    pub fn add_face(&mut self, rings: &[&[Corner]], smoothing: u32) {
        let Some(outline) = rings.first().filter(|outline| outline.len() > 2) else {
            return rings.iter().take(1).for_each(|ring| self.add_line(ring));
        };
        let from_first = |corner: &Corner| (corner.position - outline[0].position).as_dvec3();
        let area: DVec3 = outline
            .windows(2)
            .map(|side| from_first(&side[0]).cross(from_first(&side[1])))
            .sum();
        let Some(normal) = area.try_normalize() else { return };
        let (first, corners) = (self.faces.vertices.len() as u32, || rings.iter().copied().flatten());
        for corner in corners() {
            let number = push(&mut self.faces, corner, normal.as_vec3());
            if smoothing != 0 && corner.normal.is_none() {
                self.smoothed.push((number as usize, (corner.vertex, smoothing)));
                *self.normal_sums.entry((corner.vertex, smoothing)).or_default() += normal.as_vec3();
            }
        }
        if corners().count() == 3 {
            return self.faces.indices.extend(first..first + 3);
        }
        let (across, up) = normal.any_orthonormal_pair();
        let flat = corners()
            .map(from_first)
            .map(|point| [point.dot(across), point.dot(up)]);
        let ends = rings.iter().scan(0, |count, ring| {
            *count += ring.len() as u32;
            Some(*count)
        });
        let mut cut: Vec<u32> = Vec::new();
        self.cutter
            .earcut(flat, &ends.take(rings.len() - 1).collect::<Vec<u32>>(), &mut cut);
        for triangle in cut.as_chunks().0 {
            let [a, b, c] = triangle.map(|corner| first + corner);
            let [from, to, last] = [a, b, c].map(|corner| self.faces.vertices[corner as usize].position.as_dvec3());
            self.faces
                .indices
                .extend(if (to - from).cross(last - from).dot(normal) < 0.0 {
                    [a, c, b]
                } else {
                    [a, b, c]
                });
        }
    }

    /// One corner alone is a point.
    pub fn add_line(&mut self, corners: &[Corner]) {
        let numbers: Vec<u32> = corners
            .iter()
            .map(|corner| push(&mut self.wires, corner, Vec3::ZERO))
            .collect();
        self.dots.extend(numbers.first().filter(|_| numbers.len() == 1));
        self.lines.extend(numbers.windows(2).map(|ends| [ends[0], ends[1]]));
    }

    /// `None` if nothing would show.
    pub fn finish(mut self) -> Option<Triangles> {
        for (corner, group) in self.smoothed {
            let normal = &mut self.faces.vertices[corner].normal;
            *normal = self.normal_sums[&group].normalize_or(*normal);
        }
        self.faces.append(wires::tubes(&self.wires, self.lines.into_iter()));
        self.faces.append(wires::beads(&self.wires, &self.dots));
        (!self.faces.indices.is_empty()).then(|| self.faces.welded())
    }
}

/// The roughness whose highlight is as wide as a Blinn-Phong exponent's (Walter and others, 2007).
pub fn roughness_of_shininess(exponent: f64) -> f32 {
    libm::pow(2.0 / (exponent.max(0.0) + 2.0), 0.25) as f32
}
