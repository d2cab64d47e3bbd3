//! A polygon of longitudes and latitudes, with its holes, that tells quickly whether it holds a place.

use glam::{DVec2, UVec2};

use crate::geo::map_grid::MapGrid;

/// Its edges are sorted into about one band of latitude for each, up to so many.
const MAX_BANDS: usize = 1024;

pub struct Polygon {
    /// One pixel over its bounds.
    pub grid: MapGrid,
    /// Edges, in that grid's pixels.
    bands: Vec<Vec<[DVec2; 2]>>,
}

impl Polygon {
    /// `None` if it has no area. No edge spans more than half a turn, so one may cross the date line.
    pub fn new(rings: &[Vec<DVec2>]) -> Option<Self> {
        let mut previous = *rings.first()?.first()?;
        let mut unwrap = |point: &DVec2| {
            let step = point.x - previous.x;
            // An edge along a pole may go all the way round, as Antarctica's does.
            let turns = if step.abs() == 360.0 && point.y.abs() == 90.0 {
                0.0
            } else {
                (step / 360.0).round()
            };
            previous = point.with_x(point.x - 360.0 * turns);
            previous
        };
        let rings: Vec<Vec<DVec2>> = rings
            .iter()
            .map(|ring| ring.iter().map(&mut unwrap).collect())
            .collect();
        let min = rings.iter().flatten().copied().reduce(DVec2::min)?;
        let max = rings.iter().flatten().copied().reduce(DVec2::max)?;
        if !max.cmpgt(min).all() {
            return None;
        }
        let pixel = |point: DVec2| DVec2::new(point.x - min.x, max.y - point.y) / (max - min) - 0.5;
        let count = rings.iter().map(Vec::len).sum::<usize>().min(MAX_BANDS);
        let mut polygon = Self {
            grid: MapGrid::within([min.x, min.y, max.x, max.y], UVec2::ONE),
            bands: vec![Vec::new(); count],
        };
        for (from, to) in rings.iter().flat_map(|ring| crate::geometry::polygon::sides(ring)) {
            let edge = [pixel(from), pixel(to)];
            let [first, last] = [edge[0].y.min(edge[1].y), edge[0].y.max(edge[1].y)].map(|y| polygon.band_of(y));
            for band in &mut polygon.bands[first..=last] {
                band.push(edge);
            }
        }
        Some(polygon)
    }

    fn band_of(&self, y: f64) -> usize {
        (((y + 0.5) * self.bands.len() as f64) as usize).min(self.bands.len() - 1)
    }

    /// By the even-odd rule.
    pub fn holds(&self, pixel: DVec2) -> bool {
        let crosses = |[from, to]: &&[DVec2; 2]| {
            (from.y > pixel.y) != (to.y > pixel.y)
                && pixel.x < from.x + (to.x - from.x) * (pixel.y - from.y) / (to.y - from.y)
        };
        pixel.abs().max_element() <= 0.5 && self.bands[self.band_of(pixel.y)].iter().filter(crosses).count() % 2 == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_polygon_across_the_date_line_holds_its_inside_and_not_its_hole() {
        let square = |reach: f64| {
            [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
                .map(|[x, y]| DVec2::new(x * (180.0 - reach), y * reach))
                .to_vec()
        };
        let polygon = Polygon::new(&[square(10.0), square(2.0)]).unwrap();
        let holds = |lon: f64| polygon.holds(polygon.grid.pixel_of(DVec2::new(lon, 1.0)));
        assert_eq!(
            [169.0, 175.0, 179.0, -175.0, -169.0, 0.0].map(holds),
            [false, true, false, true, false, false]
        );
    }
}
