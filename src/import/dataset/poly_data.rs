//! What is drawn of a dataset: a surface, tubes and spheres.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{NumberedCells, Style};
use crate::{
    base::color::linear_from_srgb8,
    geometry::{
        bounds::Bounds,
        mesh::{Mesh, Triangles, VertexAttributes},
        normals,
        point_cloud::{PointCloud, Points},
        polygon_mesh::PolygonMesh,
        tubes::TubePoint,
    },
    import::model::{NamedMaterial, Piece},
    snapshot::material::{Material, TextureMap, TextureSlot},
};

/// The default radius of a line, as a share of the dataset's diagonal.
const LINE_RADIUS_SHARE: f64 = 0.002;

/// A list that the dataset has nothing for is empty.
#[derive(Clone, Default)]
pub struct PolyData {
    pub(super) origin: DVec3,
    /// These five have one for each point.
    pub(super) positions: Vec<Vec3>,
    /// How far each point goes in a step.
    pub(super) velocities: Vec<Vec3>,
    pub(super) normals: Vec<Vec3>,
    pub(super) radii: Vec<f32>,
    pub(super) ids: Vec<f64>,
    /// For each corner of the faces.
    pub(super) uvs: Vec<Vec2>,
    pub(super) texture: Option<TextureMap>,
    pub(super) coloring: Coloring,
    pub(super) faces: NumberedCells,
    pub(super) lines: NumberedCells,
    pub(super) vertices: NumberedCells,
}

#[derive(Clone, Default)]
pub(super) struct Coloring {
    /// Of the way along `range`.
    pub shares: Vec<f32>,
    pub range: Option<[f64; 2]>,
    /// In sRGB.
    pub colors: Vec<[u8; 4]>,
    pub is_on_cells: bool,
}

impl Coloring {
    fn index(&self, point: u32, cell: u32) -> usize {
        (if self.is_on_cells { cell } else { point }) as usize
    }

    fn attributes(&self, point: u32, cell: u32, uv: Vec2) -> VertexAttributes {
        let index = self.index(point, cell);
        let mut attributes = VertexAttributes::white(self.shares.get(index).map_or(uv, |&share| Vec2::new(share, 0.0)));
        if let Some(&[red, green, blue, _]) = self.colors.get(index) {
            attributes.color = Vec3::from([red, green, blue].map(linear_from_srgb8)).extend(1.0).into();
        }
        attributes
    }

    fn is_plain(&self) -> bool {
        self.shares.is_empty() && self.colors.is_empty()
    }
}

impl NumberedCells {
    /// Each corner's point, and the file's cell that it belongs to.
    fn corners(&self) -> impl Iterator<Item = (u32, u32)> {
        let sources = self.cells.owners().map(|cell| self.sources[cell]);
        self.cells.corners.iter().copied().zip(sources)
    }
}

impl PolyData {
    /// The values at the two ends of its colour map.
    pub fn color_range(&self) -> Option<[f64; 2]> {
        self.coloring.range
    }

    /// For each point, its place in `other`, if it is there. `None` if nothing tells.
    fn matches_in(&self, other: &Self) -> Option<Vec<Option<u32>>> {
        if !self.ids.is_empty() && !other.ids.is_empty() && self.ids != other.ids {
            let places: FxHashMap<u64, u32> = other.ids.iter().map(|id| id.to_bits()).zip(0..).collect();
            // Ids that repeat are of something else, such as a species.
            if places.len() == other.ids.len() {
                return Some(self.ids.iter().map(|id| places.get(&id.to_bits()).copied()).collect());
            }
        }
        let count = self.positions.len();
        let is_alike = count == other.positions.len()
            && self.faces.cells == other.faces.cells
            && self.lines.cells == other.lines.cells;
        is_alike.then(|| (0..count as u32).map(Some).collect())
    }

    /// `share` of the way to another step. With a `direction`, 1 if that is the next and -1 if it is the one before, it has
    /// velocities too. `None` if their points cannot be matched.
    pub fn toward(&self, other: &Self, share: f32, direction: Option<f32>) -> Option<Self> {
        let matches = self.matches_in(other)?;
        let shift = (other.origin - self.origin).as_vec3();
        let mut between = self.clone();
        for (point, there) in matches.iter().enumerate() {
            let step = there.map(|there| other.positions[there as usize] + shift - self.positions[point]);
            let step = step.filter(|step| step.is_finite()).unwrap_or_default();
            between.positions[point] += step * share;
            between.velocities.extend(direction.map(|sign| step * sign));
        }
        let mix = |from: f32, to: f32| from + (to - from) * share;
        mix_matched(&mut between.radii, &other.radii, &matches, mix);
        mix_matched(&mut between.normals, &other.normals, &matches, |from, to| {
            from.lerp(to, share)
        });
        let [own, theirs] = [&self.coloring, &other.coloring];
        let cell_count = own.shares.len().max(own.colors.len()) as u32;
        let of_cells: Vec<Option<u32>> = (0..cell_count).filter(|_| own.is_on_cells).map(Some).collect();
        if own.is_on_cells == theirs.is_on_cells && (!own.is_on_cells || self.faces == other.faces) {
            let matches = if own.is_on_cells { &of_cells } else { &matches };
            let mix_bytes = |from: [u8; 4], to: [u8; 4]| {
                [0, 1, 2, 3].map(|part| mix(from[part].into(), to[part].into()).round() as u8)
            };
            mix_matched(&mut between.coloring.shares, &theirs.shares, matches, mix);
            mix_matched(&mut between.coloring.colors, &theirs.colors, matches, mix_bytes);
        }
        Some(between)
    }

    /// Their materials are called `surface`, `lines` and `points`. With velocities, a mesh's one morph target holds them.
    pub fn pieces(&self, style: &Style, make_mesh: fn(Triangles) -> Mesh) -> Vec<Piece> {
        let mut material = Material::default();
        if !self.coloring.is_plain() || self.texture.is_some() {
            material.color = Vec4::ONE;
        }
        let mut textured = material.clone();
        if let Some(map) = &self.texture {
            textured.maps.set(TextureSlot::Color, map.clone());
        }
        let mut solid = material;
        solid.layers.thickness = self.diagonal() as f32 * LINE_RADIUS_SHARE as f32;
        textured.layers.thickness = self.diagonal() as f32 / 2.0;
        let all = [
            ("surface", textured, self.surface(style).map(make_mesh)),
            ("lines", solid.clone(), self.tubes(style).map(make_mesh)),
            ("points", solid, self.cloud().map(Mesh::of_cloud)),
        ];
        let piece = |(name, material, mesh): (&str, Material, Option<Mesh>)| {
            Some(Piece {
                mesh: Arc::new(mesh?),
                material: NamedMaterial::new(name, material),
                model_from_mesh: DAffine3::from_translation(self.origin),
            })
        };
        all.into_iter().filter_map(piece).collect()
    }

    fn diagonal(&self) -> f64 {
        let finite = self.positions.iter().filter(|position| position.is_finite());
        Bounds::around(finite.map(|position| position.as_dvec3()))
            .size()
            .length()
    }

    /// A face with a corner that is nowhere is left out.
    fn surface(&self, style: &Style) -> Option<Triangles> {
        if self.faces.cells.is_empty() {
            return None;
        }
        let mut mesh = PolygonMesh {
            positions: self.positions.clone(),
            ..PolygonMesh::default()
        };
        let is_painted = !self.coloring.is_plain() || !self.uvs.is_empty();
        for (face, points) in self.faces.cells.iter().enumerate() {
            if !points.iter().all(|&point| self.positions[point as usize].is_finite()) {
                continue;
            }
            mesh.faces.push(points.iter().copied());
            for (&point, corner) in points.iter().zip(self.faces.cells.range(face)) {
                let uv = self.uvs.get(corner).copied().unwrap_or_default();
                let attributes = || self.coloring.attributes(point, self.faces.sources[face], uv);
                mesh.attributes.extend(is_painted.then(attributes));
                mesh.normals.extend(self.normals.get(point as usize));
            }
        }
        if let Some(degrees) = style.smooth {
            mesh.normals = normals::smoothed(&mesh.positions, &mesh.faces, degrees);
        }
        if !self.velocities.is_empty() {
            mesh.morphs.push(self.velocities.clone());
        }
        mesh.triangulate().remove(&0)
    }

    fn tubes(&self, style: &Style) -> Option<Triangles> {
        if self.lines.cells.is_empty() {
            return None;
        }
        let natural = if self.radii.is_empty() {
            self.diagonal() * LINE_RADIUS_SHARE
        } else {
            1.0
        };
        let radius = style.line_radius.unwrap_or(natural as f32);
        let mut triangles = Triangles::default();
        triangles
            .morphs
            .resize(usize::from(!self.velocities.is_empty()), Vec::new());
        for (points, &cell) in self.lines.cells.iter().zip(&self.lines.sources) {
            let tube_point = |&point: &u32| TubePoint {
                position: self.positions[point as usize],
                radius: radius * self.radii.get(point as usize).map_or(1.0, |own| own.max(0.0)),
                attributes: self.coloring.attributes(point, cell, Vec2::ZERO),
                velocity: self.velocities.get(point as usize).copied().unwrap_or_default(),
            };
            let is_somewhere = |point: &TubePoint| point.position.is_finite() && point.radius.is_finite();
            triangles.add_polyline(points.iter().map(tube_point).filter(is_somewhere).collect());
        }
        (!triangles.indices.is_empty()).then_some(triangles)
    }

    fn cloud(&self) -> Option<PointCloud> {
        let mut points = Points::default();
        for (point, cell) in self.vertices.corners() {
            let radius = self.radii.get(point as usize).copied().unwrap_or(1.0);
            points.spheres.push(self.positions[point as usize].extend(radius));
            points.velocities.extend(self.velocities.get(point as usize));
            points
                .values
                .extend(self.coloring.shares.get(self.coloring.index(point, cell)));
            points
                .colors
                .extend(self.coloring.colors.get(self.coloring.index(point, cell)));
        }
        let mut cloud = PointCloud::new(points)?;
        if !self.radii.is_empty() {
            cloud.natural_radius = 1.0;
        }
        Some(cloud)
    }
}

fn mix_matched<T: Copy>(own: &mut [T], theirs: &[T], matches: &[Option<u32>], mix: impl Fn(T, T) -> T) {
    for (value, there) in own.iter_mut().zip(matches) {
        if let Some(&other) = there.and_then(|there| theirs.get(there as usize)) {
            *value = mix(*value, other);
        }
    }
}
