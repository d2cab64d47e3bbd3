//! The water's surface: a coarse mesh, with the ripples' slopes in its normal map.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{basin::Basin, waves::Waves};
use crate::{
    base::picture::Grid,
    geometry::{
        bounds::Bounds,
        mesh::{Mesh, Triangles},
    },
    snapshot::material::{Texture, TextureMap, TextureSampling, Wrap},
};

/// The mesh's cells across the region that ripples: at most, and when it is calm.
const MAX_CELLS: u32 = 96;
const CALM_CELLS: u32 = 8;

/// Water with no steeper slope is calm, and needs no normal map.
const CALM_SLOPE: f32 = 1e-4;

/// Grid lines on each side of that region. Each is twice as far out as the last, so these pass any horizon.
const OUTER_LINES: u32 = 48;

/// With wind waves, the cells grow by this share from one to the next, away from the camera.
const WAVE_CELL_GROWTH: f64 = 0.035;

/// In the finest cells, the farthest that any wave is drawn.
const WAVE_REACH: f64 = 4000.0;

/// Wind waves, and where they are seen from.
pub struct Sea {
    pub waves: Waves,
    /// The world's x and z.
    pub eye: DVec2,
    /// Metres, beneath the eye.
    pub finest_cell: f64,
    pub foam: f32,
}

#[derive(Clone)]
pub struct SurfaceMesh {
    /// Relative to the basin's corner, at the water's level.
    pub mesh: Arc<Mesh>,
    pub normal_map: Option<NormalMap>,
}

#[derive(Clone)]
pub struct NormalMap {
    pub map: TextureMap,
    /// The slope that the texture's full range stands for, so that faint ripples keep all 8 bits.
    pub scale: f32,
}

impl SurfaceMesh {
    /// It covers the x and z of `extent`, which is in the world.
    pub fn new(basin: &Basin, heights: &Grid<f32>, foam: &Grid<f32>, sea: Option<&Sea>, extent: Bounds) -> Self {
        let size = heights.size;
        let normal_map = NormalMap::new(heights, foam, basin.cell_size as f32);
        let cells = if normal_map.is_some() {
            (size * MAX_CELLS / size.max_element()).max(UVec2::ONE).min(size)
        } else {
            UVec2::splat(CALM_CELLS)
        };
        Self {
            mesh: Mesh::transient(triangulate(basin, heights, cells, sea, extent)).into(),
            normal_map,
        }
    }
}

impl NormalMap {
    /// Its alpha is 1 less the foam.
    fn new(heights: &Grid<f32>, foam: &Grid<f32>, cell_size: f32) -> Option<Self> {
        let slopes = slopes(heights, cell_size);
        let steepness = slopes.pixels.iter().map(|slope| slope.abs().max_element());
        let scale = steepness.fold(0.0, f32::max).min(1.0);
        if scale <= CALM_SLOPE {
            return None;
        }
        let texel = |x: u32, y: u32| {
            let encoded = slopes.at(x, y) / scale * 127.0 + 128.0;
            [
                encoded.x as u8,
                encoded.y as u8,
                u8::MAX,
                u8::MAX - (foam.at(x, y) * 255.0) as u8,
            ]
        };
        let texture = Texture::new(Grid::from_fn(heights.size, texel));
        let map = TextureMap {
            sampling: TextureSampling {
                wrap: [Wrap::Clamp; 2],
                blocky: false,
            },
            ..TextureMap::plain(texture.into())
        };
        Some(Self { map, scale })
    }
}

/// The normal's tilt in tangent space, by central differences. The border is flat, as it is clamped to cover all
/// beyond.
fn slopes(heights: &Grid<f32>, cell_size: f32) -> Grid<Vec2> {
    let size = heights.size;
    Grid::from_fn(size, |x, y| {
        if x == 0 || y == 0 || x + 1 == size.x || y + 1 == size.y {
            return Vec2::ZERO;
        }
        let along_u = heights.at(x - 1, y) - heights.at(x + 1, y);
        let along_v = heights.at(x, y + 1) - heights.at(x, y - 1);
        Vec2::new(along_u, along_v) / (2.0 * cell_size)
    })
}

/// `cells` counts the mesh's cells within the region that ripples.
fn triangulate(basin: &Basin, heights: &Grid<f32>, cells: UVec2, sea: Option<&Sea>, extent: Bounds) -> Triangles {
    let size = heights.size;
    let coarse_heights = heights.shrunk(cells, Vec4::splat, |mean| mean.x);
    let region = (size - 1).as_dvec2() * basin.cell_size;
    let min = extent.min.xz() - basin.corner;
    let max = extent.max.xz() - basin.corner;
    let [xs, zs] = [0, 1].map(|axis| match sea {
        Some(sea) => lines_around(
            sea.eye[axis] - basin.corner[axis],
            sea.finest_cell,
            min[axis],
            max[axis],
        ),
        None => grid_lines(region[axis], cells[axis], min[axis], max[axis]),
    });

    let mut triangles = Triangles::default();
    triangles.add_sheet([zs.len() as u32, xs.len() as u32], |column, row| {
        let xz = Vec2::new(xs[row as usize] as f32, zs[column as usize] as f32);
        let uv = (xz / basin.cell_size as f32 + 0.5) / size.as_vec2();
        let is_in_region = uv.min_element() > 0.0 && uv.max_element() < 1.0;
        let height = if is_in_region {
            coarse_heights.bilinear(uv * cells.as_vec2())
        } else {
            0.0
        };
        (Vec3::new(xz.x, height, xz.y), Vec3::Y, uv)
    });
    for (vertex, attributes) in triangles.vertices.iter_mut().zip(&mut triangles.attributes) {
        vertex.tangent = [1.0, 0.0, 0.0, 1.0];
        attributes.second_uv = vertex.position.xz();
        if let Some(sea) = sea {
            let rest = basin.corner + vertex.position.xz().as_dvec2();
            let cell = sea.finest_cell + WAVE_CELL_GROWTH * (rest - sea.eye).abs().max_element();
            let displaced = sea.waves.at(rest, cell);
            vertex.position += displaced.offset.as_vec3();
            vertex.normal = displaced.normal.as_vec3();
            attributes.color[3] = 1.0 - (displaced.breaking as f32 * 2.0 * sea.foam).min(1.0);
        }
    }
    triangles
}

/// Along one axis: evenly spaced from 0 to `region`, and then ever farther apart, out to `min` and `max`.
fn grid_lines(region: f64, cells: u32, min: f64, max: f64) -> Vec<f64> {
    let spacing = region / f64::from(cells);
    let mut lines = vec![min, max];
    lines.extend((0..=cells).map(|line| f64::from(line) * spacing));
    for line in 0..OUTER_LINES {
        let distance = spacing * libm::exp2(f64::from(line));
        lines.extend([-distance, region + distance]);
    }
    for line in &mut lines {
        *line = line.clamp(min, max);
    }
    lines.sort_by(f64::total_cmp);
    lines.dedup();
    lines
}

/// Along one axis: ever farther apart from `middle`, out to `min` and `max`.
fn lines_around(middle: f64, finest: f64, min: f64, max: f64) -> Vec<f64> {
    let mut lines = vec![min, max];
    let mut distance = finest / 2.0;
    while distance < (max - middle).max(middle - min) {
        lines.extend(
            [middle - distance, middle + distance]
                .into_iter()
                .filter(|line| (min..max).contains(line)),
        );
        // Where no wave is long enough to draw, few lines will do.
        let growth = if distance > WAVE_REACH * finest {
            1.0
        } else {
            WAVE_CELL_GROWTH
        };
        distance += finest + growth * distance;
    }
    lines.sort_by(f64::total_cmp);
    lines.dedup();
    lines
}
