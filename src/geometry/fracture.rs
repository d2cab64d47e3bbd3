//! How a pane breaks: Voronoi cells around the point of impact, small there and long toward the frame.
//!
//! The numbers that shape the pattern are tuned by eye.

use std::f64::consts::TAU;

use glam::DVec2;
use spade::{DelaunayTriangulation, Point2, Triangulation};

use super::polygon;
use crate::{
    anim::noise::random,
    base::digest::{self, Digest},
};

/// The cracks' least spacing, in sides of a shard of the mean size.
const MIN_SPACING: f64 = 0.22;

/// How many times as long as wide the shards are.
const ASPECT_AT_IMPACT: f64 = 1.2;
const ASPECT_AT_FARTHEST_CORNER: f64 = 6.0;

/// How far a site's angle strays, in gaps between spokes: alike along its whole spoke, and on its own.
const SPOKE_JITTER: f64 = 0.4;
const ANGLE_JITTER: f64 = 0.22;
/// How far a site's radius strays: on its own, in gaps between sites, and in waves, in gaps between rings.
const RADIUS_JITTER: f64 = 0.15;
const RING_WAVINESS: f64 = 0.12;

/// The pattern gains spokes by this factor until it has enough sites.
const SPOKE_GROWTH: f64 = 1.04;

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

/// The cells are computed from a `FractureInputs` alone, so its digest identifies them.
#[derive(Debug, serde::Serialize)]
pub struct Fracture {
    pub digest: Digest,
    #[serde(skip)]
    pub cells: Vec<Cell>,
}

impl Fracture {
    /// Exactly `count` cells, which fill a rectangle about the origin.
    pub fn new(size: DVec2, impact: DVec2, count: usize, seed: u32) -> Self {
        let inputs = FractureInputs {
            size,
            impact,
            count,
            seed,
        };
        Self {
            digest: digest::of_data(&inputs),
            cells: inputs.cells(),
        }
    }
}

#[derive(serde::Serialize)]
struct FractureInputs {
    size: DVec2,
    impact: DVec2,
    count: usize,
    seed: u32,
}

/// The point that a Voronoi cell grows from.
struct Site {
    position: DVec2,
    /// Random. Where there are too many sites, those of the lowest rank are kept.
    rank: f64,
}

impl FractureInputs {
    /// Each is the pane, clipped by the bisector between its site and each Delaunay neighbour.
    fn cells(&self) -> Vec<Cell> {
        let sites = self.sites();
        let points = sites.iter().map(|site| Point2::new(site.position.x, site.position.y));
        let delaunay: DelaunayTriangulation<Point2<f64>> =
            DelaunayTriangulation::bulk_load_stable(points.collect()).expect("the sites are finite");
        let to_vector = |point: Point2<f64>| DVec2::new(point.x, point.y);
        let mut cells = Vec::with_capacity(sites.len());
        for vertex in delaunay.vertices() {
            let site = to_vector(vertex.position());
            let mut corners = Cell::whole(self.size).outline;
            for edge in vertex.out_edges() {
                let neighbour = to_vector(edge.to().position());
                corners = polygon::clip(&corners, |point| {
                    (point - site.midpoint(neighbour)).dot(site - neighbour)
                });
            }
            cells.push(Cell::new(corners, self.size / 2.0));
        }
        cells
    }

    /// Exactly `count` of them.
    fn sites(&self) -> Vec<Site> {
        let mut spokes = 3.0;
        let mut sites = self.radial_sites(spokes);
        while sites.len() < self.count {
            spokes *= SPOKE_GROWTH;
            sites = self.radial_sites(spokes);
        }
        sites.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        sites.truncate(self.count);
        sites
    }

    /// Sites inside the pane, near where rings about the impact cross spokes.
    fn radial_sites(&self, spokes: f64) -> Vec<Site> {
        let Self {
            size,
            impact,
            count,
            seed,
        } = *self;
        let seed = u64::from(seed);
        let mut draws = 0;
        let mut next_random = || {
            draws += 1;
            random(seed, draws)
        };
        let max_radius = (size / 2.0 + impact.abs()).length();
        let mean_side = (size.element_product() / count as f64).sqrt();
        // A long narrow pane needs finer rings than its area says, and gets them as the spokes grow in number.
        let min_gap = (MIN_SPACING * mean_side).min(30.0 * size.min_element() / spokes);
        let max_gap = 2.0 * max_radius / spokes.sqrt();

        let mut sites = Vec::new();
        let mut radius = min_gap / 2.0;
        while radius < max_radius {
            let ring_sites = (TAU * radius / min_gap).min(spokes).ceil();
            let site_gap = TAU * radius / ring_sites;
            let outwardness = (radius / max_radius).sqrt();
            let aspect = ASPECT_AT_IMPACT + (ASPECT_AT_FARTHEST_CORNER - ASPECT_AT_IMPACT) * outwardness;
            let ring_gap = (site_gap * aspect).min(max_gap).max(min_gap);
            for spoke in 0..ring_sites as u32 {
                // The same spoke leans the same way on every ring, which makes long radial cracks.
                let lean = SPOKE_JITTER * random(!seed, spoke.into());
                let turns = (f64::from(spoke) + lean + ANGLE_JITTER * next_random()) / ring_sites;
                let jitter = RADIUS_JITTER * next_random() * site_gap.min(ring_gap);
                // Three waves go round each ring, out of phase with those of the next.
                let wave = RING_WAVINESS * ring_gap * libm::sin(turns * 3.0 * TAU + radius / ring_gap * 5.0);
                let direction = DVec2::new(libm::cos(turns * TAU), libm::sin(turns * TAU));
                let position = impact + direction * (radius + jitter + wave);
                let rank = next_random();
                if position.abs().cmplt(size / 2.0).all() {
                    sites.push(Site { position, rank });
                }
            }
            radius += ring_gap;
        }
        sites
    }
}

impl Cell {
    /// A pane that has not broken.
    pub fn whole(size: DVec2) -> Self {
        let half = size / 2.0;
        Self::new(vec![-half, half.with_y(-half.y), half, half.with_x(-half.x)], half)
    }

    fn new(corners: Vec<DVec2>, half_pane: DVec2) -> Self {
        let (area, centroid) = polygon::area_and_centroid(&corners);
        let is_on_edge = |point: DVec2| (point.abs() / half_pane).max_element() > 1.0 - 1e-9;
        Self {
            centroid,
            outline: corners.iter().map(|corner| *corner - centroid).collect(),
            on_edge: polygon::sides(&corners)
                .map(|(from, to)| is_on_edge(from.midpoint(to)))
                .collect(),
            area,
        }
    }

    /// Its corners, with each side drawn in by about `margin`.
    pub fn inset(&self, margin: f64) -> impl Iterator<Item = DVec2> {
        let count = self.outline.len();
        (0..count).map(move |index| {
            let [before, corner, after] = [count - 1, 0, 1].map(|step| self.outline[(index + step) % count]);
            let inward_before = (corner - before).perp().normalize_or_zero();
            let inward_after = (after - corner).perp().normalize_or_zero();
            // A mitre, limited so that a sharp corner or a tiny cell does not turn inside out.
            let mitre = (inward_before + inward_after) * margin / (1.0 + inward_before.dot(inward_after)).max(0.05);
            corner + mitre.clamp_length_max(corner.length() * 0.4)
        })
    }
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
            let size = DVec2::from(size);
            let impact = DVec2::from(impact);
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
