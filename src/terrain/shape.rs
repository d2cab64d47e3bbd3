//! A tile's geometry: a grid of heights with its error, and the meshes that are made from it.

use std::sync::OnceLock;

use glam::{BVec2, DAffine3, DVec2, DVec3, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{
    grid_land::GridLand,
    land::{Land, Surface},
    mosaic::{Use, placement::Region},
    mosaic_land::MosaicLand,
    rtin::{AXIAL_STEPS, CELLS, Rtin, vertex_index},
    survey::Survey,
    tile::Tile,
};
use crate::{base::picture::Grid, geometry::bounds::Bounds};

/// What lies between the vertices is taken to stray at least this share as far as the finest vertices do. They are
/// tuned by eye, for a tile that is coarser than the data and for one that is not.
const COARSE_RESIDUAL: f32 = 0.5;
const FINE_RESIDUAL: f32 = 0.35;

/// A skirt shortens over this many cells toward the land's edge, where a full one would show as a hanging tab.
const SKIRT_TAPER_CELLS: i32 = 12;

/// A cell of the underside spans so many of the grid's.
const UNDERSIDE_STEP: i32 = 4;

/// A mosaic's samples are joined by curves, which take so many texels to show.
const TEXELS_PER_CURVE: f64 = 4.0;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct TileVertex {
    pub position: Vec3,
    /// From 0 to 1 across the tile and down it, and then 1 at a skirt's lower edge or else 0.
    pub place: Vec3,
}

/// Triangles, as indices of vertices.
#[derive(Default)]
pub struct TileMesh {
    pub vertices: Vec<TileVertex>,
    pub surface: Vec<u32>,
    pub skirts: Vec<u32>,
}

pub struct Shape {
    /// `lowest` and `highest` bound the height function over the tile, with the error allowed for.
    pub lowest: f32,
    pub highest: f32,
    /// How far even its finest mesh may stray from the height function.
    pub error: f32,
    pub has_holes: bool,
    /// Metres. Smaller texels would show no more.
    pub finest_feature: f64,
    /// Takes a mosaic's meshes to the world. Its heights are along this frame's Y.
    pub frame: Option<DAffine3>,
    /// Each vertex's X and Z in that frame, where a planet's curve moves them. They run from about 0 to 1.
    spread: Option<Grid<Vec2>>,
    spread_bounds: [Vec2; 2],
    heights: Grid<f32>,
    has_ground: Grid<bool>,
    rtin: Rtin,
    underside: OnceLock<Grid<DVec3>>,
    /// In x and in y, whether land goes on before the tile's first vertex, and after its last.
    has_neighbour_before: BVec2,
    has_neighbour_after: BVec2,
}

impl Shape {
    /// `None` if it holds no ground.
    pub fn new(land: &Land, tile: Tile) -> Option<Self> {
        let mut shape = match &land.surface {
            Surface::Grid(grid) => Self::of_grid(grid, tile),
            Surface::Mosaic(mosaic) => Self::of_mosaic(mosaic, tile),
        }?;
        let region = Region::new(&land.chart, land.patch(tile));
        let texel = land.texel(tile);
        if let Some(imagery) = &land.imagery {
            let mut pixel = imagery.mosaic.window(&region, texel).finest_spacing();
            if land.globe().is_some() || !imagery.covers_all {
                pixel /= TEXELS_PER_CURVE;
            }
            shape.finest_feature = shape.finest_feature.min(pixel);
        }
        if shape.has_holes || !land.is_measured() || land.overlay.has_edges_in(&region) {
            shape.finest_feature = 0.0;
        }
        Some(shape)
    }

    fn of_mosaic(land: &MosaicLand, tile: Tile) -> Option<Self> {
        let patch = land.patch(tile);
        let side = patch.size.x;
        let step = side / f64::from(CELLS);
        let sampler = land.sampler(patch, step / 2.0, Use::Shape);
        let uv = |x: u32, y: u32| UVec2::new(x, y).as_dvec2() / f64::from(CELLS);
        let size = UVec2::splat(CELLS as u32 + 1);
        let has_ground = Grid::from_fn(size, |x, y| sampler.exists(uv(x, y)));
        let may_hide_ground = sampler.window.holds_raster_under(2.0 * step);
        if !has_ground.pixels.contains(&true) && !may_hide_ground {
            return None;
        }
        let position = |uv: DVec2| land.position(patch.site(uv), land.exaggerated(sampler.ground(uv).height));
        let mut frame = land.frame(patch);
        // From the ground itself, so that single precision is enough.
        frame.translation = position(DVec2::splat(0.5)) - frame.matrix3 * DVec3::new(side, 0.0, side) / 2.0;
        frame *= DAffine3::from_scale(DVec3::new(side, 1.0, side));
        let patch_from_world = frame.inverse().matrix3;
        let points = Grid::from_fn(size, |x, y| {
            (patch_from_world * (position(uv(x, y)) - frame.translation)).as_vec3()
        });
        let bounds = Bounds::around(points.pixels.iter().map(|point| point.as_dvec3()));
        let heights = Grid::from_fn(size, |x, y| points.at(x, y).y);
        let rtin = Rtin::new(&heights, &has_ground);
        let error = rtin.finest_error * COARSE_RESIDUAL;
        let has_coasts = land.options.sea_level.is_some() || land.options.continents.is_some();
        Some(Self {
            lowest: bounds.min.y as f32 - error,
            highest: bounds.max.y as f32 + error,
            error,
            has_holes: has_ground.pixels.contains(&false),
            finest_feature: if has_coasts {
                0.0
            } else {
                sampler.window.finest_spacing() / TEXELS_PER_CURVE
            },
            frame: Some(frame),
            spread: Some(Grid::from_fn(size, |x, y| points.at(x, y).xz())),
            spread_bounds: [bounds.min, bounds.max].map(|corner| corner.xz().as_vec2()),
            heights,
            has_ground,
            rtin,
            underside: OnceLock::new(),
            has_neighbour_before: BVec2::TRUE,
            has_neighbour_after: BVec2::TRUE,
        })
    }

    fn of_grid(land: &GridLand, tile: Tile) -> Option<Self> {
        let last_sample = (land.heights.size() - 1).as_dvec2();
        let start = tile.corner();
        let end = start + tile.side();
        if !land.is_endless() && start.cmpge(last_sample).any() {
            return None;
        }
        let step = tile.side() / f64::from(CELLS);
        let place = |x: u32, y: u32| start + UVec2::new(x, y).as_dvec2() * step;
        let size = UVec2::splat(CELLS as u32 + 1);
        let heights = Grid::from_fn(size, |x, y| land.sampled(place(x, y), step / 2.0));
        let has_ground = Grid::from_fn(size, |x, y| land.exists_at(place(x, y)));
        let survey = Survey::new(&land.heights, start, step);
        if !has_ground.pixels.contains(&true) && !survey.has_ground {
            return None;
        }

        let mut lowest = survey.lowest;
        let mut highest = survey.highest;
        for (&height, &is_ground) in heights.pixels.iter().zip(&has_ground.pixels) {
            if is_ground {
                lowest = lowest.min(height);
                highest = highest.max(height);
            }
        }
        let rtin = Rtin::new(&heights, &has_ground);
        let measured_error = survey.error + land.detail.unresolved(step * land.spacing.max_element());
        let residual = if step > 1.0 { COARSE_RESIDUAL } else { FINE_RESIDUAL };
        let error = measured_error.max(rtin.finest_error * residual);
        let is_endless = BVec2::splat(land.is_endless());
        Some(Self {
            lowest: lowest - error,
            highest: highest + error,
            error,
            has_holes: !land.is_endless() && (survey.has_holes || has_ground.pixels.contains(&false)),
            finest_feature: land.spacing.max_element(),
            frame: None,
            spread: None,
            spread_bounds: [Vec2::ZERO, Vec2::ONE],
            heights,
            has_ground,
            rtin,
            underside: OnceLock::new(),
            has_neighbour_before: start.cmpgt(DVec2::ZERO) | is_endless,
            has_neighbour_after: end.cmplt(last_sample) | is_endless,
        })
    }

    /// In the space of its meshes, where X and Z run from about 0 to 1, and Y is metres above `lowest`.
    pub fn bounds(&self) -> Bounds {
        let [min, max] = self.spread_bounds;
        Bounds {
            min: min.extend(0.0).xzy().as_dvec3(),
            max: max.extend(self.highest - self.lowest).xzy().as_dvec3(),
        }
    }

    /// A mesh that strays from the grid by no more than `tolerance`.
    /// A skirt hangs `skirt` metres from its edges, to close the gaps to neighbours that split differently.
    pub fn triangulate(&self, tolerance: f32, skirt: f32) -> TileMesh {
        let mut builder = MeshBuilder {
            shape: self,
            skirt,
            mesh: TileMesh::default(),
            indices: vec![[UNUSED; 2]; self.heights.pixels.len()],
        };
        self.rtin
            .triangulate(tolerance, |triangle| builder.add_triangle(triangle));
        builder.mesh
    }

    /// The points of a coarse surface that lies wholly under the height function, in the space of its meshes.
    pub fn underside(&self) -> &Grid<DVec3> {
        self.underside.get_or_init(|| {
            let side = CELLS / UNDERSIDE_STEP + 1;
            let point = |index: i32| {
                let vertex = IVec2::new(index % side, index / side) * UNDERSIDE_STEP;
                let flat = self.spread_at(vertex).as_dvec2();
                let height = self.height_at(vertex) - self.deepest_sag_around(vertex) - 2.0 * self.error;
                DVec3::new(flat.x, (height - self.lowest).into(), flat.y)
            };
            Grid {
                size: UVec2::splat(side as u32),
                pixels: (0..side * side).map(point).collect(),
            }
        })
    }

    fn spread_at(&self, vertex: IVec2) -> Vec2 {
        match &self.spread {
            Some(spread) => spread.pixels[vertex_index(vertex)],
            None => vertex.as_vec2() / CELLS as f32,
        }
    }

    fn height_at(&self, vertex: IVec2) -> f32 {
        self.heights.pixels[vertex_index(vertex)]
    }

    /// How far the grid falls below the coarse triangles, in the cells that touch a vertex of theirs. Each cell is cut
    /// from its first corner to its last.
    fn deepest_sag_around(&self, vertex: IVec2) -> f32 {
        let first = (vertex - UNDERSIDE_STEP).max(IVec2::ZERO);
        let last = (vertex + UNDERSIDE_STEP).min(IVec2::splat(CELLS));
        let mut deepest: f32 = 0.0;
        for y in first.y..=last.y {
            for at in (first.x..=last.x).map(|x| IVec2::new(x, y)) {
                let cell = at.min(IVec2::splat(CELLS - 1)) / UNDERSIDE_STEP * UNDERSIDE_STEP;
                let within = (at - cell).as_vec2() / UNDERSIDE_STEP as f32;
                let corner = |step: IVec2| self.height_at(cell + step * UNDERSIDE_STEP);
                let beside = corner(if within.x > within.y { IVec2::X } else { IVec2::Y });
                let coarse = corner(IVec2::ZERO) * (1.0 - within.max_element())
                    + beside * (within.max_element() - within.min_element())
                    + corner(IVec2::ONE) * within.min_element();
                deepest = deepest.max(coarse - self.height_at(at));
            }
        }
        deepest
    }

    /// Whether an edge lies along a side of the tile with more land beyond.
    fn needs_skirt(&self, from: IVec2, to: IVec2) -> bool {
        let on_first_side = (from + to).cmpeq(IVec2::ZERO);
        let on_last_side = (from + to).cmpeq(IVec2::splat(2 * CELLS));
        (on_first_side & self.has_neighbour_before).any() || (on_last_side & self.has_neighbour_after).any()
    }

    /// The share of its length that a skirt has at a vertex: near 0 at the land's edge, and 1 well inland.
    fn skirt_taper(&self, vertex: IVec2) -> f32 {
        let has_ground = |at: IVec2| {
            let is_before_land = at.cmplt(IVec2::ZERO) & !self.has_neighbour_before;
            let is_after_land = at.cmpgt(IVec2::splat(CELLS)) & !self.has_neighbour_after;
            self.has_ground.clamped(at.x, at.y) && !(is_before_land | is_after_land).any()
        };
        let has_ground_all_round = |&cells: &i32| AXIAL_STEPS.iter().all(|&step| has_ground(vertex + step * cells));
        let cells_inland = (1..SKIRT_TAPER_CELLS).take_while(has_ground_all_round).count();
        (1 + cells_inland) as f32 / SKIRT_TAPER_CELLS as f32
    }
}

const UNUSED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Surface,
    /// The skirt's lower edge.
    Hem,
}

struct MeshBuilder<'a> {
    shape: &'a Shape,
    skirt: f32,
    mesh: TileMesh,
    /// By grid vertex and `Layer`, its index in the mesh, or `UNUSED`.
    indices: Vec<[u32; 2]>,
}

impl MeshBuilder<'_> {
    fn add_triangle(&mut self, [a, b, c]: [IVec2; 3]) {
        let corners = [a, b, c].map(|vertex| self.index_of(vertex, Layer::Surface));
        self.mesh.surface.extend(corners);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if self.shape.needs_skirt(from, to) {
                let [from_top, to_top] = [from, to].map(|vertex| self.index_of(vertex, Layer::Surface));
                let [from_hem, to_hem] = [from, to].map(|vertex| self.index_of(vertex, Layer::Hem));
                self.mesh
                    .skirts
                    .extend([to_top, from_top, from_hem, to_top, from_hem, to_hem]);
            }
        }
    }

    /// Adds the vertex when it is first used.
    fn index_of(&mut self, vertex: IVec2, layer: Layer) -> u32 {
        let index = &mut self.indices[vertex_index(vertex)][layer as usize];
        if *index == UNUSED {
            *index = self.mesh.vertices.len() as u32;
            let mut height = self.shape.heights.pixels[vertex_index(vertex)] - self.shape.lowest;
            if layer == Layer::Hem {
                height -= self.skirt * self.shape.skirt_taper(vertex);
            }
            self.mesh.vertices.push(TileVertex {
                position: self.shape.spread_at(vertex).extend(height).xzy(),
                place: (vertex.as_vec2() / CELLS as f32).extend(f32::from(layer == Layer::Hem)),
            });
        }
        *index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its root tile has a vertex at every fourth sample.
    fn land(height: impl Fn(u32, u32) -> f32 + Sync) -> GridLand {
        GridLand::bare(257, DVec2::ONE, height)
    }

    fn root_shape(land: &GridLand) -> Shape {
        Shape::of_grid(land, Tile::roots_of_grid(land)[0]).unwrap()
    }

    #[test]
    fn a_plane_has_no_error_and_needs_two_triangles() {
        let shape = root_shape(&land(|x, y| (x + 2 * y) as f32));
        assert_eq!([shape.error, shape.lowest, shape.highest], [0.0, 0.0, 768.0]);
        assert!(!shape.has_holes);
        let mesh = shape.triangulate(0.0, 1.0);
        assert_eq!([mesh.surface.len(), mesh.skirts.len()], [6, 0]);
    }

    #[test]
    fn a_spike_or_a_hole_between_the_vertices_is_not_missed() {
        let with_sample = |value: f32| root_shape(&land(|x, y| if [x, y] == [101, 50] { value } else { 0.0 }));
        assert_eq!(with_sample(7.0).error, 7.0);
        assert!(with_sample(f32::NAN).has_holes);
    }

    #[test]
    fn a_mesh_includes_a_spike_only_if_it_exceeds_the_tolerance() {
        let shape = root_shape(&land(|x, y| if [x, y] == [100, 52] { 8.0 } else { 0.0 }));
        let top = |tolerance: f32| {
            let vertices = shape.triangulate(tolerance, 0.0).vertices;
            vertices.iter().map(|vertex| vertex.position.y).fold(0.0, f32::max) + shape.lowest
        };
        assert_eq!([top(7.9), top(8.0)], [8.0, 0.0]);
    }

    #[test]
    fn skirts_hang_only_between_tiles() {
        let land = land(|_, _| 0.0);
        let north_west = Tile::roots_of_grid(&land)[0].children()[0];
        let mesh = Shape::of_grid(&land, north_west).unwrap().triangulate(0.0, 1.0);
        assert_eq!(mesh.skirts.len(), 2 * 6);
        for index in mesh.skirts {
            let position = mesh.vertices[index as usize].position;
            assert!(position.x == 1.0 || position.z == 1.0);
        }
    }
}
