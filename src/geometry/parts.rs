//! Pieces to build machines from.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::mesh::{Triangles, Vertex, VertexAttributes};

impl Triangles {
    /// Adds a sheet of `[columns, rows]` vertices. It faces the side from which columns run right and rows run up.
    pub fn add_sheet(&mut self, [columns, rows]: [u32; 2], vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2)) {
        let first = self.vertices.len() as u32;
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let (position, normal, uv) = vertex(column, row);
            self.vertices.push(Vertex {
                position,
                normal,
                ..Vertex::default()
            });
            self.attributes.push(VertexAttributes::white(uv));
            if row > 0 && column > 0 {
                let corner = first + row * columns + column;
                self.indices.extend([
                    corner - columns - 1,
                    corner - columns,
                    corner,
                    corner - columns - 1,
                    corner,
                    corner - 1,
                ]);
            }
        }
    }

    /// Adds a box between two corners, with its edges rounded.
    pub fn add_box(&mut self, one: [f32; 3], other: [f32; 3], radius: f32) {
        let (min, max) = (Vec3::from(one).min(other.into()), Vec3::from(one).max(other.into()));
        let radius = radius.clamp(1e-4, ((max - min).min_element() * 0.49).max(1e-4));
        let stops = [
            min,
            min + 0.55 * radius,
            min + radius,
            max - radius,
            max - 0.55 * radius,
            max,
        ];
        for (axis, is_high) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, false), (axis, true)]) {
            let [right, up] = if is_high { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
            self.add_sheet([6, 6], |column, row| {
                let mut on_box = if is_high { max } else { min };
                (on_box[right], on_box[up]) = (stops[column as usize][right], stops[row as usize][up]);
                let core = on_box.max(min + radius).min(max - radius);
                let normal = (on_box - core).normalize_or_zero();
                (core + normal * radius, normal, Vec2::new(on_box[right], -on_box[up]))
            });
        }
    }

    /// Adds a tube through rings. Each has a centre, a direction across it, the direction along it and a texture's v.
    pub fn add_tube(&mut self, rings: &[(Vec3, Vec3, Vec3, f32)], radius: f32, sides: u32) {
        self.add_sheet([sides + 1, rings.len() as u32], |side, ring| {
            let ((centre, across, along, v), turn) = (
                rings[ring as usize],
                Vec2::from_angle(TAU * (side % sides) as f32 / sides as f32),
            );
            let normal = across * turn.x + along.cross(across) * turn.y;
            (
                centre + normal * radius,
                normal,
                Vec2::new(side as f32 / sides as f32, v),
            )
        });
    }

    /// Adds a straight rod, with flat ends.
    pub fn add_rod(&mut self, from: Vec3, to: Vec3, radius: f32, sides: u32) {
        let along = (to - from).normalize_or(Vec3::Y);
        let across = along.any_orthonormal_vector();
        self.add_tube(
            &[
                (from, across, along, 0.0),
                (to, across, along, from.distance(to) / (TAU * radius)),
            ],
            radius,
            sides,
        );
        for (centre, normal) in [(from, -along), (to, along)] {
            self.add_sheet([sides + 1, 2], |side, ring| {
                let turn = Vec2::from_angle(TAU * (side % sides) as f32 / sides as f32) * (1 - ring) as f32;
                (
                    centre + (across * turn.x + normal.cross(across) * turn.y) * radius,
                    normal,
                    turn,
                )
            });
        }
    }

    /// Splits each side longer than this, again and again, so that the mesh can bend. Neighbours split alike.
    pub fn divided(mut self, longest: f32) -> Self {
        let mut open: Vec<[u32; 3]> = std::mem::take(&mut self.indices).as_chunks().0.to_vec();
        while let Some(triangle) = open.pop() {
            let length = |[a, b, _]: &[u32; 3]| {
                self.vertices[*a as usize]
                    .position
                    .distance(self.vertices[*b as usize].position)
            };
            let turns = [0, 1, 2].map(|first| [0, 1, 2].map(|step| triangle[(first + step) % 3]));
            let Some([a, b, c]) = turns
                .into_iter()
                .filter(|each| length(each) > longest)
                .max_by(|a, b| length(a).total_cmp(&length(b)))
            else {
                self.indices.extend(triangle);
                continue;
            };
            let halfway =
                |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(a, b)| a.midpoint(*b)).collect::<Vec<f32>>();
            let [points, paint] = [
                bytemuck::cast_slice::<Vertex, f32>(&self.vertices),
                bytemuck::cast_slice::<VertexAttributes, f32>(&self.attributes),
            ]
            .map(|numbers| {
                let stride = numbers.len() / self.vertices.len();
                halfway(
                    &numbers[a as usize * stride..][..stride],
                    &numbers[b as usize * stride..][..stride],
                )
            });
            let middle = self.vertices.len() as u32;
            self.vertices.extend_from_slice(bytemuck::cast_slice(&points));
            self.attributes.extend_from_slice(bytemuck::cast_slice(&paint));
            open.extend([[a, middle, c], [middle, b, c]]);
        }
        self.welded()
    }
}
