//! The water's surface: a coarse mesh, with the ripples' slopes in its normal map.

use std::sync::Arc;

use glam::{DVec2, Vec2, Vec3};

use super::ripples::Basin;
use crate::{
    base::picture::Grid,
    geometry::mesh::{Mesh, Triangles},
    snapshot::material::{Texture, TextureMap, TextureSampling, Wrap},
};

/// The mesh's cells across the region, at most.
const CELLS: u32 = 96;

#[derive(Clone)]
pub struct Sheet {
    /// It counts from the basin's corner.
    pub mesh: Arc<Mesh>,
    /// With its steepest slope.
    pub slopes: Option<(TextureMap, f32)>,
}

/// The mesh's lines along one axis: even over the region, and then ever farther apart, out to the limits.
fn lines(region: f64, cells: u32, [low, high]: [f64; 2]) -> Vec<f64> {
    let step = region / f64::from(cells);
    let outward = (0..48).map(|ring| step * f64::from(ring).exp2());
    let inside = (0..=cells).map(|line| f64::from(line) * step);
    let mut lines: Vec<f64> = outward
        .flat_map(|gap| [-gap, region + gap])
        .chain(inside)
        .chain([low, high])
        .map(|at| at.clamp(low, high))
        .collect();
    lines.sort_by(f64::total_cmp);
    lines.dedup();
    lines
}

impl Sheet {
    /// `extent` is its least and its greatest x and z in the world.
    pub fn new(basin: &Basin, heights: &Grid<f32>, extent: [DVec2; 2]) -> Self {
        let (size, cell) = (heights.size, basin.cell as f32);
        let is_edge = |x: u32, y: u32| x == 0 || y == 0 || x + 1 == size.x || y + 1 == size.y;
        let slopes = Grid::from_fn(size, |x, y| match is_edge(x, y) {
            true => Vec2::ZERO,
            false => {
                Vec2::new(
                    heights.at(x - 1, y) - heights.at(x + 1, y),
                    heights.at(x, y + 1) - heights.at(x, y - 1),
                ) / (2.0 * cell)
            }
        });
        let steepest = slopes
            .pixels
            .iter()
            .map(|slope| slope.abs().max_element())
            .fold(0.0, f32::max)
            .min(1.0);
        let map = (steepest > 1e-4).then(|| {
            let texel = |x: u32, y: u32| {
                let [across, down] = (slopes.at(x, y) / steepest * 127.0 + 128.0)
                    .to_array()
                    .map(|level| level as u8);
                [across, down, u8::MAX, u8::MAX]
            };
            let texture = Texture::new(Grid::from_fn(size, texel));
            (
                TextureMap {
                    sampling: TextureSampling {
                        wrap: [Wrap::Clamp; 2],
                        blocky: false,
                    },
                    ..TextureMap::plain(texture.into())
                },
                steepest,
            )
        });

        let cells = if map.is_some() {
            (size * CELLS / size.max_element()).max(glam::UVec2::ONE).min(size)
        } else {
            glam::UVec2::splat(8)
        };
        let coarse = heights.shrunk(cells, glam::Vec4::splat, |mean| mean.x);
        let [xs, zs] = [0, 1].map(|axis| {
            lines(
                f64::from(size[axis] - 1) * basin.cell,
                cells[axis],
                extent.map(|corner| corner[axis] - basin.corner[axis]),
            )
        });
        let mut triangles = Triangles::default();
        triangles.add_sheet([zs.len() as u32, xs.len() as u32], |column, row| {
            let flat = Vec2::new(xs[row as usize] as f32, zs[column as usize] as f32);
            let uv = (flat / cell + 0.5) / size.as_vec2();
            let height = if uv.min_element() > 0.0 && uv.max_element() < 1.0 {
                coarse.bilinear(uv * cells.as_vec2())
            } else {
                0.0
            };
            (Vec3::new(flat.x, height, flat.y), Vec3::Y, uv)
        });
        for (point, paint) in triangles.vertices.iter_mut().zip(&mut triangles.attributes) {
            (point.tangent, paint.second_uv) = ([1.0, 0.0, 0.0, 1.0], Vec2::new(point.position.x, point.position.z));
        }
        Self {
            mesh: Mesh::transient(triangles).into(),
            slopes: map,
        }
    }
}
