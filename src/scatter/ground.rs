//! What copies stand on: a terrain, or the top of some meshes.

use std::collections::HashMap;

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};

use crate::{
    base::digest::{self, Digest},
    geometry::bounds::Bounds,
    snapshot::{HeightField, Instance},
    terrain::{
        chart::{Patch, Site as ChartSite},
        height_pyramid::HeightPyramid,
        mosaic::{Mosaic, placement::Region},
    },
};

/// Metres over which a terrain's slope is measured, so that stones do not count.
const SLOPE_RUN: f64 = 2.0;

/// Farther from a planet's origin than this share of its radius, the ground leans too far from the world's Y.
const PLANET_REACH: f64 = 0.05;

/// Along the longer side of a mesh's index, at most.
const MAX_BUCKETS: f64 = 256.0;

pub enum Ground<'a> {
    Terrain(Box<HeightField>),
    Mesh(&'a MeshTop),
}

pub struct Site {
    /// In the world.
    pub y: f64,
    /// That or, on a planet, the height above its reference surface.
    pub altitude: f64,
    /// The rise along X and along Z.
    pub slope: DVec2,
}

impl Ground<'_> {
    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Terrain(field) => Some(digest::of_data(&(
                field.land.digest,
                field.position,
                field.exaggeration,
            ))),
            Self::Mesh(_) => None,
        }
    }

    /// About the middle of the ground in a square. `None` if it surely has none.
    pub fn near(&self, corner: DVec2, side: f64) -> Option<DVec3> {
        let middle = corner + side / 2.0;
        let overlaps =
            |bounds: Bounds| (corner + side).cmpge(bounds.min.xz()).all() && corner.cmple(bounds.max.xz()).all();
        let y = match self {
            Self::Terrain(field) => {
                let is_there = match field.land.globe() {
                    Some(globe) => middle.length() - side < PLANET_REACH * globe.ellipsoid.radius,
                    None => field.land.is_endless() || overlaps(field.bounds()),
                };
                is_there.then(|| field.surface(at(middle)))
            }
            Self::Mesh(top) => overlaps(top.bounds).then(|| top.site(middle).map_or(top.bounds.max.y, |site| site.y)),
        };
        Some(at(middle).with_y(y?))
    }

    pub fn site(&self, point: DVec2) -> Option<Site> {
        match self {
            Self::Terrain(field) => site_on_terrain(field, point),
            Self::Mesh(top) => top.site(point),
        }
    }

    /// Of rasters that are laid on the terrain.
    pub fn value_in(&self, rasters: &Mosaic<HeightPyramid>, point: DVec2) -> Option<f64> {
        let Self::Terrain(field) = self else { return None };
        let site = match field.land.globe() {
            Some(globe) => {
                let up = globe.up(at(point).with_y(field.surface(at(point))));
                ChartSite::on_cube(globe, globe.world_from_body.transpose() * up)
            }
            None => ChartSite::on_plane(point - field.position.xz()),
        };
        let region = Region::new(&field.land.chart, Patch::at(site));
        rasters.window(&region, 0.0).value(DVec2::ZERO)
    }
}

fn at(point: DVec2) -> DVec3 {
    DVec3::new(point.x, 0.0, point.y)
}

fn site_on_terrain(field: &HeightField, point: DVec2) -> Option<Site> {
    if !field.covers(at(point)) {
        return None;
    }
    // Toward the middle, as the land may end.
    let run = (field.position.xz() - point).signum() * SLOPE_RUN;
    let [y, along_x, along_z] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(|step| field.surface(at(point + step * run)));
    let mut altitude = y;
    if let Some(globe) = field.land.globe() {
        altitude = globe.geodetic(at(point).with_y(y)).altitude;
        let sea_level = field.land.mosaic().and_then(|mosaic| mosaic.options.sea_level);
        if sea_level.is_some_and(|level| altitude < level + 0.5) {
            return None;
        }
    }
    Some(Site {
        y,
        altitude,
        slope: DVec2::new(along_x - y, along_z - y) / run,
    })
}

/// Triangles in the world, as they are seen from above.
pub struct MeshTop {
    bounds: Bounds,
    triangles: Vec<[DVec3; 3]>,
    /// Metres.
    bucket_side: f64,
    buckets: HashMap<I64Vec2, Vec<usize>>,
}

impl MeshTop {
    pub fn new(instances: &[Instance]) -> Self {
        let mut triangles = Vec::new();
        for instance in instances {
            let points: Vec<DVec3> = instance.world_positions().collect();
            let corners = instance.mesh.triangles.indices.as_chunks::<3>().0.iter();
            triangles.extend(corners.map(|indices| indices.map(|index| points[index as usize])));
        }
        let bounds = Bounds::around(triangles.iter().flatten().copied());
        let across = (triangles.len() as f64).sqrt().clamp(1.0, MAX_BUCKETS);
        let bucket_side = (bounds.size().xz().max_element() / across).max(1e-6);
        let mut buckets = HashMap::<I64Vec2, Vec<usize>>::new();
        for (index, corners) in triangles.iter().enumerate() {
            let Bounds { min, max } = Bounds::around(*corners);
            let [first, last] = [min, max].map(|corner| (corner.xz() / bucket_side).floor().as_i64vec2());
            for z in first.y..=last.y {
                for x in first.x..=last.x {
                    buckets.entry(I64Vec2::new(x, z)).or_default().push(index);
                }
            }
        }
        Self {
            bounds,
            triangles,
            bucket_side,
            buckets,
        }
    }

    fn site(&self, point: DVec2) -> Option<Site> {
        let on_triangle = |&index: &usize| {
            let [a, b, c] = self.triangles[index];
            let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).xz().perp_dot(point - from.xz()));
            let is_inside = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
            let normal = (b - a).cross(c - a);
            let slope = -normal.xz() / normal.y;
            let y = a.y + slope.dot(point - a.xz());
            (is_inside && y.is_finite()).then_some(Site { y, altitude: y, slope })
        };
        let bucket = self.buckets.get(&(point / self.bucket_side).floor().as_i64vec2())?;
        bucket.iter().filter_map(on_triangle).max_by(|a, b| a.y.total_cmp(&b.y))
    }
}
