//! Normals for faces that have none.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::{cells::Cells, mesh::Triangles};

/// A corner is smoothed with at most so many of the faces around it, as each is compared with every other.
const MAX_VALENCE: usize = 64;

/// From the summed areas of a fan, which is right for a concave outline too. It is zero for a face with no area.
pub fn face_normal(positions: &[Vec3], face: &[u32]) -> Vec3 {
    let from_first = |point: u32| (positions[point as usize] - positions[face[0] as usize]).as_dvec3();
    let sides = face.windows(2);
    let area: DVec3 = sides.map(|side| from_first(side[0]).cross(from_first(side[1]))).sum();
    area.normalize_or_zero().as_vec3()
}

/// For each corner, its face's normal times its angle, so that how a surface is cut into faces matters little.
pub fn weighted_by_angle(positions: &[Vec3], faces: &Cells) -> Vec<Vec3> {
    let mut weighted = Vec::with_capacity(faces.corners.len());
    for face in faces.iter() {
        let normal = face_normal(positions, face);
        let at = |corner: usize| positions[face[corner % face.len()] as usize];
        for corner in 0..face.len() {
            let ahead = (at(corner + 1) - at(corner)).normalize_or_zero();
            let behind = (at(corner + face.len() - 1) - at(corner)).normalize_or_zero();
            weighted.push(normal * libm::acosf(ahead.dot(behind).clamp(-1.0, 1.0)));
        }
    }
    weighted
}

/// One for each corner. Faces that meet at less than `degrees` share theirs.
pub fn smoothed(positions: &[Vec3], faces: &Cells, degrees: f32) -> Vec<Vec3> {
    let of_faces: Vec<Vec3> = faces.iter().map(|face| face_normal(positions, face)).collect();
    let flat: Vec<Vec3> = faces.owners().map(|face| of_faces[face]).collect();
    if degrees == 0.0 {
        return flat;
    }
    let weighted = weighted_by_angle(positions, faces);
    let around_points = Cells::inverse_of(&faces.corners, positions.len());
    let min_cosine = libm::cosf(degrees.to_radians()) - 1e-6;
    let smooth = |(&own, &point): (&Vec3, &u32)| {
        let around = around_points.points(point as usize);
        let mut sum = Vec3::ZERO;
        for &other in around.iter().step_by(around.len().div_ceil(MAX_VALENCE)) {
            let cosine = own.dot(flat[other as usize]);
            if cosine >= min_cosine {
                sum += weighted[other as usize];
            } else if -cosine >= min_cosine {
                // Solvers do not always wind neighbouring faces the same way.
                sum -= weighted[other as usize];
            }
        }
        sum.normalize_or(own)
    };
    flat.iter().zip(&faces.corners).map(smooth).collect()
}

/// The faces of some triangles, with one point for all the vertices in one place.
pub fn joined(triangles: &Triangles) -> (Vec<Vec3>, Cells) {
    let mut numbers: FxHashMap<[u32; 3], u32> = FxHashMap::default();
    let mut positions = Vec::new();
    let mut faces = Cells::default();
    for triangle in triangles.indices.chunks(3) {
        faces.push(triangles.corners(triangle).map(|position| {
            // Adding zero turns -0 into 0.
            let key = (position + 0.0).to_array().map(f32::to_bits);
            *numbers.entry(key).or_insert_with(|| {
                positions.push(position);
                positions.len() as u32 - 1
            })
        }));
    }
    (positions, faces)
}

/// With `smoothed` normals in place of its own, and no tangents.
pub fn resmoothed(triangles: &Triangles, degrees: f32) -> Triangles {
    let (positions, faces) = joined(triangles);
    let mut unwelded = triangles.unwelded();
    for (vertex, normal) in unwelded.vertices.iter_mut().zip(smoothed(&positions, &faces, degrees)) {
        vertex.normal = normal;
        vertex.tangent = [0.0; 4];
    }
    unwelded.welded()
}
