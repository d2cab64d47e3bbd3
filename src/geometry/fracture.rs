//! How a pane breaks: Voronoi cells around the point of impact, small there and long toward the frame.

use std::f64::consts::TAU;

use glam::DVec2;
use spade::{DelaunayTriangulation, Point2, Triangulation};

use super::polygon;
use crate::{
    anim::noise::random,
    base::digest::{self, Digest},
};

/// The cracks' least spacing, in sides of a shard of the mean size.
const FINEST: f64 = 0.22;

/// How many times as long as wide the shards are, at the impact and at the farthest corner.
const STRETCH: [f64; 2] = [1.2, 6.0];

#[derive(Debug)]
pub struct Cell {
    /// In the pane.
    pub centroid: DVec2,
    /// Counter-clockwise, from the centroid.
    pub outline: Vec<DVec2>,
    /// For the side after each corner, whether it lies on the pane's edge.
    pub on_edge: Vec<bool>,
    pub area: f64,
}

/// The digest stands for the cells.
#[derive(Debug, serde::Serialize)]
pub struct Fracture {
    pub digest: Digest,
    #[serde(skip)]
    pub cells: Vec<Cell>,
}

impl Fracture {
    /// Exactly `count` cells, which fill a rectangle about the origin.
    pub fn new(size: DVec2, impact: DVec2, count: usize, seed: u32) -> Self {
        let mut spokes = 3.0;
        let mut sites = loop {
            let sites = web(size, impact, count, spokes, seed.into());
            if sites.len() >= count {
                break sites;
            }
            spokes *= 1.04;
        };
        sites.sort_by(|a, b| a.1.total_cmp(&b.1));
        let points = sites[..count]
            .iter()
            .map(|(site, _)| Point2::new(site.x, site.y))
            .collect();
        let mesh = DelaunayTriangulation::<Point2<f64>>::bulk_load_stable(points).expect("the sites are finite");
        let cell = |vertex: spade::handles::VertexHandle<'_, Point2<f64>, (), (), ()>| {
            let site = DVec2::from(<[f64; 2]>::from(vertex.position()));
            let corners = vertex.out_edges().fold(Cell::whole(size).outline, |corners, edge| {
                let other = DVec2::from(<[f64; 2]>::from(edge.to().position()));
                polygon::clip(&corners, |point| (point - site.midpoint(other)).dot(site - other))
            });
            Cell::new(corners, size / 2.0)
        };
        Self {
            digest: digest::of_data(&(size, impact, count, seed)),
            cells: mesh.vertices().map(cell).collect(),
        }
    }
}

impl Cell {
    /// A pane that has not broken.
    pub fn whole(size: DVec2) -> Self {
        let half = size / 2.0;
        Self::new(vec![-half, half.with_y(-half.y), half, half.with_x(-half.x)], half)
    }

    /// Its corners, with each side drawn in by about `margin`.
    pub fn inset(&self, margin: f64) -> impl Iterator<Item = DVec2> {
        let count = self.outline.len();
        (0..count).map(move |index| {
            let [before, corner, after] = [count - 1, 0, 1].map(|step| self.outline[(index + step) % count]);
            let [a, b] = [corner - before, after - corner].map(|side| side.perp().normalize_or_zero());
            corner + ((a + b) * margin / (1.0 + a.dot(b)).max(0.05)).clamp_length_max(corner.length() * 0.4)
        })
    }

    fn new(corners: Vec<DVec2>, half: DVec2) -> Self {
        let (area, centroid) = polygon::area_and_centroid(&corners);
        let on_edge = polygon::sides(&corners)
            .map(|(a, b)| (a.midpoint(b).abs() / half).max_element() > 1.0 - 1e-9)
            .collect();
        Self {
            centroid,
            outline: corners.iter().map(|corner| *corner - centroid).collect(),
            on_edge,
            area,
        }
    }
}

/// Sites inside the pane, on rings and near spokes, each with a random rank.
fn web(size: DVec2, impact: DVec2, count: usize, spokes: f64, seed: u64) -> Vec<(DVec2, f64)> {
    let reach = (size / 2.0 + impact.abs()).length();
    // A long narrow pane needs finer rings than its area says, and gets them as the spokes grow in number.
    let finest = (FINEST * (size.element_product() / count as f64).sqrt()).min(30.0 * size.min_element() / spokes);
    let (mut sites, mut radius, mut drawn) = (Vec::new(), finest / 2.0, 0);
    let mut draw = || {
        drawn += 1;
        random(seed, drawn)
    };
    while radius < reach {
        let around = (TAU * radius / finest).min(spokes).ceil();
        let gap = TAU * radius / around * (STRETCH[0] + (STRETCH[1] - STRETCH[0]) * (radius / reach).sqrt());
        let gap = gap.min(2.0 * reach / spokes.sqrt()).max(finest);
        for spoke in 0..around as u32 {
            // The same spoke leans the same way on every ring, which makes long radial cracks.
            let turn = (f64::from(spoke) + 0.4 * random(!seed, spoke.into()) + 0.22 * draw()) / around;
            let out = radius
                + 0.15 * draw() * (TAU * radius / around).min(gap)
                + 0.12 * gap * libm::sin(turn * 3.0 * TAU + radius / gap * 5.0);
            let site = impact + DVec2::new(libm::cos(turn * TAU), libm::sin(turn * TAU)) * out;
            let rank = draw();
            sites.extend(site.abs().cmplt(size / 2.0).all().then_some((site, rank)));
        }
        radius += gap;
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_fill_the_pane_exactly() {
        for (size, impact, count) in [
            ([3.0, 2.5], [0.0, 0.2], 400),
            ([1.0, 1.0], [0.5, -0.5], 2),
            ([20.0, 0.05], [9.0, 0.0], 50),
            ([2.0, 2.0], [0.0, 0.0], 5000),
        ] {
            let (size, impact) = (DVec2::from(size), DVec2::from(impact));
            let cells = Fracture::new(size, impact, count, 1).cells;
            assert_eq!(cells.len(), count);
            assert!((cells.iter().map(|cell| cell.area).sum::<f64>() / size.element_product() - 1.0).abs() < 1e-9);
            for point in (0..200).map(|i| DVec2::new(random(1, i), random(2, i)) * size / 2.0) {
                let holds = |cell: &&Cell| {
                    polygon::sides(&cell.outline).all(|(a, b)| (b - a).perp_dot(point - cell.centroid - a) >= 0.0)
                };
                assert_eq!(cells.iter().filter(holds).count(), 1);
            }
        }
    }

    #[test]
    fn shards_are_small_at_the_impact_and_long_toward_the_frame() {
        let cells = Fracture::new(DVec2::new(3.0, 2.5), DVec2::ZERO, 400, 1).cells;
        let mean = |band: std::ops::Range<f64>, of: &dyn Fn(&Cell) -> f64| {
            let within: Vec<f64> = cells
                .iter()
                .filter(|cell| band.contains(&cell.centroid.length()))
                .map(of)
                .collect();
            within.iter().sum::<f64>() / within.len() as f64
        };
        assert!(mean(0.0..0.25, &|cell| cell.area) * 10.0 < mean(1.0..2.0, &|cell| cell.area));
        let span = |cell: &Cell, axis: DVec2| {
            cell.outline
                .iter()
                .map(|corner| corner.dot(axis).abs())
                .fold(0.0, f64::max)
        };
        let stretch = mean(0.7..2.0, &|cell| {
            span(cell, cell.centroid) / span(cell, cell.centroid.perp())
        });
        assert!(stretch > 2.0, "{stretch}");
    }
}
