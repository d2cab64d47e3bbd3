//! Where a raster lies on a chart, and how a tile's texels find its pixels.

use glam::{DVec2, DVec3, UVec2};

use crate::{
    base::picture::Grid,
    geo::map_grid::MapGrid,
    terrain::{
        chart::{Chart, Patch},
        outline::Outline,
    },
};

/// A projection is worked out at the corners of so many cells each way, and interpolated between them.
const WARP_CELLS: u32 = 8;
/// In footprints. Where interpolating strays farther, each texel is projected.
const WARP_TOLERANCE: f64 = 0.05;

/// Spheres are this much larger than the points that they are fitted to, for what bulges between those.
const SPHERE_MARGIN: f64 = 1.1;

/// A patch of a chart, and a sphere around it.
pub struct Region<'a> {
    pub chart: &'a Chart,
    pub patch: Patch,
    centre: DVec3,
    radius: f64,
}

impl<'a> Region<'a> {
    pub fn new(chart: &'a Chart, patch: Patch) -> Self {
        let point = |uv: DVec2| chart.point(patch.site(uv));
        let centre = point(DVec2::splat(0.5));
        let mut radius: f64 = 0.0;
        if patch.size != DVec2::ZERO {
            for corner in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE] {
                radius = radius.max(point(corner).distance(centre) * SPHERE_MARGIN);
            }
        }
        Self {
            chart,
            patch,
            centre,
            radius,
        }
    }
}

pub struct Placement {
    pub grid: MapGrid,
    /// Metres between its samples, across and down.
    pub step: DVec2,
    /// Of a sphere around it, among the chart's points.
    centre: DVec3,
    pub radius: f64,
    /// Whether it has no edge, across and at the top and the bottom.
    goes_round: bool,
    has_poles: [bool; 2],
}

/// How far a pixel is outside a raster's data. Both are negative within it.
#[derive(Clone, Copy)]
pub struct Distance {
    /// From its outer samples' centres.
    pub samples: f64,
    pub metres: f64,
}

impl Placement {
    pub fn new(grid: MapGrid, chart: &Chart) -> Self {
        let centre = chart.point_of(&grid, grid.middle());
        let distance = |pixel: DVec2| Some(chart.point_of(&grid, pixel)?.distance(centre?));
        let distances = grid.lattice().map(|pixel| distance(pixel).unwrap_or(f64::INFINITY));
        Self {
            step: chart.spacing_of(&grid),
            centre: centre.unwrap_or_default(),
            radius: distances.fold(0.0, f64::max) * SPHERE_MARGIN,
            goes_round: grid.period().is_some(),
            has_poles: grid.poles(),
            grid,
        }
    }

    /// Metres between its samples.
    pub fn spacing(&self) -> f64 {
        self.step.max_element()
    }

    /// Metres across and down.
    pub fn extent(&self) -> DVec2 {
        self.step * self.grid.size.as_dvec2()
    }

    pub fn is_near(&self, other: &Self) -> bool {
        self.centre.distance(other.centre) <= self.radius + other.radius
    }

    /// In samples, past the west, east, north and south sides. Where there is no such side it is minus infinity.
    pub fn past_sides(&self, pixel: DVec2) -> [f64; 4] {
        let last = (self.grid.size - 1).as_dvec2();
        let unless = |is_open: bool, past: f64| if is_open { f64::NEG_INFINITY } else { past };
        [
            unless(self.goes_round, -pixel.x),
            unless(self.goes_round, pixel.x - last.x),
            unless(self.has_poles[0], -pixel.y),
            unless(self.has_poles[1], pixel.y - last.y),
        ]
    }

    /// From its rectangle, which can be known without reading it.
    pub fn distance(&self, pixel: DVec2) -> Distance {
        let [west, east, north, south] = self.past_sides(pixel);
        let past = DVec2::new(west.max(east), north.max(south));
        let signed = |past: DVec2| past.max(DVec2::ZERO).length() + past.max_element().min(0.0);
        Distance {
            samples: signed(past),
            metres: signed(past * self.step),
        }
    }

    /// From its data, given the distance from its rectangle.
    pub fn distance_with(&self, outline: Option<&Outline>, pixel: DVec2, rectangle: Distance) -> Distance {
        let Some(outline) = outline else { return rectangle };
        let in_hole = outline.distance(pixel);
        let join = |hole: f64, rectangle: f64| hole.max(0.0) + rectangle.max(0.0) + hole.max(rectangle).min(0.0);
        Distance {
            samples: join(in_hole, rectangle.samples),
            metres: join(in_hole * self.spacing(), rectangle.metres),
        }
    }

    /// The nearest pixel within its rectangle.
    pub fn clamped(&self, pixel: DVec2) -> DVec2 {
        let inside = pixel.clamp(DVec2::ZERO, (self.grid.size - 1).as_dvec2());
        if self.goes_round {
            inside.with_x(pixel.x)
        } else {
            inside
        }
    }

    /// Metres: it is at least so far away.
    pub fn distance_to(&self, region: &Region<'_>) -> f64 {
        (self.centre.distance(region.centre) - self.radius - region.radius).max(0.0)
    }

    /// `None` if the region is over `reach` metres away.
    pub fn warp<'a>(&'a self, region: &Region<'a>, reach: f64, footprint: f64) -> Option<Warp<'a>> {
        let distance = self.distance_to(region);
        if distance > reach {
            return None;
        }
        let mut warp = Warp {
            placement: self,
            chart: region.chart,
            patch: region.patch,
            reach,
            distance,
            corners: None,
        };
        if region.radius > 0.0 {
            warp.corners = warp.tabulate(footprint);
        }
        Some(warp)
    }
}

/// Takes a region's `uv` to a raster's pixels.
pub struct Warp<'a> {
    placement: &'a Placement,
    chart: &'a Chart,
    patch: Patch,
    reach: f64,
    /// Metres: the raster is at least so far from the region.
    pub distance: f64,
    /// Of its cells, where interpolating will do.
    corners: Option<Grid<DVec2>>,
}

impl Warp<'_> {
    /// `None` far from the raster, where its projection may mean nothing.
    #[inline]
    pub fn pixel(&self, uv: DVec2) -> Option<DVec2> {
        if let Some(corners) = &self.corners {
            return Some(interpolate(corners, uv));
        }
        let site = self.patch.site(uv);
        let Placement {
            centre, radius, grid, ..
        } = self.placement;
        let is_near = self.chart.point(site).distance(*centre) <= radius + self.reach;
        is_near.then(|| self.chart.pixel(site, grid))?
    }

    fn tabulate(&self, footprint: f64) -> Option<Grid<DVec2>> {
        let cell = 1.0 / f64::from(WARP_CELLS);
        let exact = |uv: DVec2| self.chart.pixel(self.patch.site(uv), &self.placement.grid);
        let corners = Grid::from_fn(UVec2::splat(WARP_CELLS + 1), |x, y| {
            exact(UVec2::new(x, y).as_dvec2() * cell).unwrap_or(DVec2::NAN)
        });
        let is_close = |index: u32| {
            let uv = (UVec2::new(index % WARP_CELLS, index / WARP_CELLS).as_dvec2() + 0.5) * cell;
            let error = |pixel: DVec2| ((pixel - interpolate(&corners, uv)) * self.placement.step).length();
            exact(uv).is_some_and(|pixel| error(pixel) <= WARP_TOLERANCE * footprint)
        };
        (0..WARP_CELLS * WARP_CELLS).all(is_close).then_some(corners)
    }
}

/// It goes on past the outer cells, for a tile's border.
#[inline]
fn interpolate(corners: &Grid<DVec2>, uv: DVec2) -> DVec2 {
    let place = uv * f64::from(WARP_CELLS);
    let cell = place.as_uvec2().min(UVec2::splat(WARP_CELLS - 1));
    let within = place - cell.as_dvec2();
    let row = |y: u32| corners.at(cell.x, y) + (corners.at(cell.x + 1, y) - corners.at(cell.x, y)) * within.x;
    let top = row(cell.y);
    top + (row(cell.y + 1) - top) * within.y
}
