//! Finds which of a cloud's spheres each pixel shows, on the CPU.
//!
//! A software adapter takes a hundred times as long over a small sphere's quad. Clusters are taken from the front to the back,
//! a tile of the picture at a time, and those that are hidden are skipped.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::view::Rect;
use crate::{
    base::picture::Grid,
    geometry::{
        bounds::Bounds,
        point_cloud::{CLUSTER_SIZE, CloudPose, PointCloud},
    },
};

const TILE_SIDE: u32 = 128;

/// How a picture sees a cloud. A pixel's ray runs through the cloud's own space, so any transform of it is exact.
pub struct Projection {
    /// Each of these rows takes a point to its pixel's X and Y times `w`, to `w`, and to its distance along a ray.
    x: DVec4,
    y: DVec4,
    w: DVec4,
    distance: DVec4,
    /// From a pixel's X, its Y and 1.
    origins: glam::Mat3,
    directions: glam::Mat3,
    /// The distances that lie within the depth range.
    reach: [f32; 2],
    /// The depth buffer's value is the first over the distance, plus the second, plus the third times the distance.
    depth: Vec3,
}

impl Projection {
    /// `None` if the cloud is scaled flat.
    pub fn new(clip_from_mesh: &DMat4, size: UVec2) -> Option<Self> {
        let half = size.as_dvec2() / 2.0;
        let [clip_x, clip_y, z, w] = [0, 1, 2, 3].map(|row| clip_from_mesh.row(row));
        let x = (clip_x + w) * half.x;
        let y = (w - clip_y) * half.y;
        let is_perspective = w.truncate() != DVec3::ZERO;
        let distance = if is_perspective { w } else { w - z };
        let inverse = DMat3::from_cols(x.truncate(), y.truncate(), distance.truncate())
            .transpose()
            .inverse();
        let start = -(inverse * DVec3::new(x.w, y.w, distance.w));
        let constant = |vector: DVec3| DMat3::from_cols(DVec3::ZERO, DVec3::ZERO, vector);
        let (origins, directions, depth, reach) = if is_perspective {
            let slope = z.truncate().dot(w.truncate()) / w.truncate().length_squared();
            let offset = z.w - slope * w.w;
            let far = if slope < 0.0 { -offset / slope } else { f64::MAX };
            (
                constant(start),
                inverse,
                DVec3::new(offset, slope, 0.0),
                [offset / (1.0 - slope), far],
            )
        } else {
            let origins = DMat3::from_cols(inverse.x_axis, inverse.y_axis, start);
            (
                origins,
                constant(inverse.z_axis),
                DVec3::new(0.0, 1.0, -1.0),
                [0.0, 1.0],
            )
        };
        inverse.as_mat3().is_finite().then(|| Self {
            x,
            y,
            w,
            distance,
            origins: origins.as_mat3(),
            directions: directions.as_mat3(),
            reach: reach.map(|end| end.min(f32::MAX.into()) as f32),
            depth: depth.as_vec3(),
        })
    }

    /// Through a pixel's centre: where it starts, and how far it goes for a unit of distance.
    #[inline(always)]
    pub fn ray(&self, pixel: UVec2) -> (Vec3, Vec3) {
        let centre = (pixel.as_vec2() + 0.5).extend(1.0);
        (self.origins * centre, self.directions * centre)
    }

    #[inline]
    pub fn depth_at(&self, distance: f32) -> f32 {
        (self.depth.x / distance.max(f32::MIN_POSITIVE) + self.depth.y + self.depth.z * distance).max(f32::MIN_POSITIVE)
    }

    /// The pixels of `within` whose centres a box may cover. `None` if there are none.
    fn footprint(&self, bounds: Bounds, within: Rect) -> Option<Footprint> {
        let mut low = DVec2::INFINITY;
        let mut high = DVec2::NEG_INFINITY;
        let mut nearest = f64::INFINITY;
        let mut farthest = f64::NEG_INFINITY;
        for corner in (0..8).map(|index| bounds.corner(index).extend(1.0)) {
            nearest = nearest.min(self.distance.dot(corner));
            farthest = farthest.max(self.distance.dot(corner));
            let w = self.w.dot(corner);
            let pixel = DVec2::new(self.x.dot(corner), self.y.dot(corner)) / w;
            low = if w > 0.0 { low.min(pixel) } else { DVec2::NEG_INFINITY };
            high = if w > 0.0 { high.max(pixel) } else { DVec2::INFINITY };
        }
        let rect = Rect {
            min: (low + 0.49).as_uvec2().max(within.min),
            max: (high + 0.51).as_uvec2().min(within.max),
        };
        let is_in_reach = farthest > self.reach[0].into() && nearest < self.reach[1].into();
        (is_in_reach && rect.min.cmplt(rect.max).all()).then_some(Footprint {
            rect,
            nearest: nearest as f32,
        })
    }
}

#[derive(Clone, Copy)]
struct Footprint {
    rect: Rect,
    nearest: f32,
}

#[derive(Clone, Copy)]
pub struct Fragment {
    pub distance: f32,
    pub point: u32,
}

impl Fragment {
    pub const NO_POINT: u32 = u32::MAX;
}

/// What is drawn of one cloud.
pub struct Splatting<'a> {
    pub cloud: &'a PointCloud,
    pub pose: CloudPose,
    pub projection: &'a Projection,
    /// In the cloud's space. Points on its negative side are left out.
    pub clip_plane: Option<Vec4>,
    /// The share of the points that are drawn, and from 0 to 1, which of them.
    pub opacity: f32,
    pub dither: f32,
}

/// The nearest sphere at each pixel of `rect`.
pub struct Visible {
    pub rect: Rect,
    pub fragments: Grid<Fragment>,
}

impl Splatting<'_> {
    /// `None` if none of it is within `scissor`.
    pub fn draw(&self, scissor: Rect) -> Option<Visible> {
        let rect = self
            .projection
            .footprint(self.cloud.extent.bounds(self.pose), scissor)?
            .rect;
        let place = |(cluster, extent): (usize, &crate::geometry::point_cloud::Extent)| {
            Some((cluster, self.projection.footprint(extent.bounds(self.pose), rect)?))
        };
        let mut clusters: Vec<(usize, Footprint)> = self
            .cloud
            .clusters
            .par_iter()
            .with_min_len(1024)
            .enumerate()
            .filter_map(place)
            .collect();
        clusters.sort_by(|a, b| a.1.nearest.total_cmp(&b.1.nearest));

        let counts = (rect.size() + TILE_SIDE - 1) / TILE_SIDE;
        let tile = |index: u32| {
            let min = rect.min + UVec2::new(index % counts.x, index / counts.x) * TILE_SIDE;
            let mut tile = Tile::new(
                Rect {
                    min,
                    max: (min + TILE_SIDE).min(rect.max),
                },
                self.projection,
            );
            for &(cluster, footprint) in &clusters {
                if tile.may_show(footprint) {
                    tile.draw_cluster(self, cluster);
                }
            }
            tile
        };
        let tiles: Vec<Tile> = (0..counts.element_product())
            .into_par_iter()
            .with_max_len(1)
            .map(tile)
            .collect();
        let fragment = |x: u32, y: u32| {
            let tile = &tiles[(y / TILE_SIDE * counts.x + x / TILE_SIDE) as usize];
            let index = (y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE) as usize;
            Fragment {
                distance: tile.distances[index],
                point: tile.points[index],
            }
        };
        Some(Visible {
            rect,
            fragments: Grid::from_fn(rect.size(), fragment),
        })
    }

    fn includes(&self, point: usize, centre: Vec3) -> bool {
        // Multiples of the golden ratio, as a fraction in 32 bits.
        let rank = (point as u32)
            .wrapping_mul(0x9e37_79b9)
            .wrapping_add((f64::from(self.dither) * 4_294_967_296.0) as u32);
        let is_drawn = self.opacity >= 1.0 || (rank as f32) < self.opacity * 4_294_967_296.0;
        is_drawn && self.clip_plane.is_none_or(|plane| plane.dot(centre.extend(1.0)) > 0.0)
    }
}

struct Tile {
    rect: Rect,
    /// Rows of `TILE_SIDE`.
    distances: Vec<f32>,
    points: Vec<u32>,
    /// The projection's rows, with X and Y counted from the tile's corner.
    rows: [Vec4; 4],
    /// The most that a unit of radius spans here: in pixels across and down times `w`, and in distance.
    spans: Vec3,
}

/// For each of a cluster's points, what it may cover. Arrays of each number let the compiler do several at once.
struct Projected {
    left: [f32; CLUSTER_SIZE],
    right: [f32; CLUSTER_SIZE],
    top: [f32; CLUSTER_SIZE],
    bottom: [f32; CLUSTER_SIZE],
    nearest: [f32; CLUSTER_SIZE],
}

/// To the nearest whole number, for one from 0 to 2²². A float has no fraction left once 2²³ is added.
#[inline(always)]
fn rounded(number: f32) -> f32 {
    (number + 8_388_608.0) - 8_388_608.0
}

impl Tile {
    fn new(rect: Rect, projection: &Projection) -> Self {
        let Projection { x, y, w, distance, .. } = *projection;
        // The plane through the eye and a column of pixels is `x - column * w`.
        let span = |row: DVec4, ends: [u32; 2]| {
            let [one, other] = ends.map(|end| (row - w * f64::from(end)).truncate().length());
            one.max(other)
        };
        let corner = rect.min.as_dvec2();
        let count = (TILE_SIDE * TILE_SIDE) as usize;
        Self {
            rect,
            distances: vec![projection.reach[1]; count],
            points: vec![Fragment::NO_POINT; count],
            rows: [x - w * corner.x, y - w * corner.y, w, distance].map(|row| row.as_vec4()),
            spans: DVec3::new(
                span(x, [rect.min.x, rect.max.x]),
                span(y, [rect.min.y, rect.max.y]),
                distance.truncate().length(),
            )
            .as_vec3(),
        }
    }

    fn may_show(&self, Footprint { rect, nearest }: Footprint) -> bool {
        if !(rect.min.cmplt(self.rect.max) & self.rect.min.cmplt(rect.max)).all() {
            return false;
        }
        let min = rect.min.max(self.rect.min) - self.rect.min;
        let max = rect.max.min(self.rect.max) - self.rect.min;
        let row = |y: u32| &self.distances[(y * TILE_SIDE + min.x) as usize..(y * TILE_SIDE + max.x) as usize];
        (min.y..max.y).any(|y| {
            row(y)
                .iter()
                .fold(false, |is_open, &distance| is_open | (distance > nearest))
        })
    }

    fn draw_cluster(&mut self, splatting: &Splatting<'_>, cluster: usize) {
        let first = cluster * CLUSTER_SIZE;
        let points = &splatting.cloud.points;
        let range = first..points.spheres.len().min(first + CLUSTER_SIZE);
        let mut spheres = [Vec4::ZERO; CLUSTER_SIZE];
        spheres[..range.len()].copy_from_slice(&points.spheres[range.clone()]);
        for (sphere, velocity) in spheres
            .iter_mut()
            .zip(points.velocities.get(range.clone()).unwrap_or_default())
        {
            *sphere += (velocity * splatting.pose.motion).extend(0.0);
        }
        let projected = self.project(&spheres, splatting.pose.radius);

        // With no branch, since most cover no pixel's centre and which do cannot be foreseen.
        let mut covering = [0u8; CLUSTER_SIZE + 1];
        let mut count = 0;
        for index in 0..range.len() {
            covering[count] = index as u8;
            count += usize::from(
                (projected.left[index] < projected.right[index]) & (projected.top[index] < projected.bottom[index]),
            );
        }
        let is_filtered = splatting.opacity < 1.0 || splatting.clip_plane.is_some();
        for index in covering[..count].iter().map(|&index| usize::from(index)) {
            let sphere = spheres[index].with_w(spheres[index].w * splatting.pose.radius);
            if is_filtered && !splatting.includes(first + index, sphere.truncate()) {
                continue;
            }
            for y in projected.top[index] as u32..projected.bottom[index] as u32 {
                for x in projected.left[index] as u32..projected.right[index] as u32 {
                    if projected.nearest[index] < self.distances[(y * TILE_SIDE + x) as usize] {
                        self.test(UVec2::new(x, y), sphere, (first + index) as u32, splatting.projection);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn project(&self, spheres: &[Vec4; CLUSTER_SIZE], radius_scale: f32) -> Projected {
        let mut projected = Projected {
            left: [0.0; CLUSTER_SIZE],
            right: [0.0; CLUSTER_SIZE],
            top: [0.0; CLUSTER_SIZE],
            bottom: [0.0; CLUSTER_SIZE],
            nearest: [0.0; CLUSTER_SIZE],
        };
        let size = self.rect.size().as_vec2();
        let spans = self.spans * radius_scale;
        let clamped = |value: f32, most: f32| {
            let above = if value > 0.0 { value } else { 0.0 };
            rounded(if above < most { above } else { most })
        };
        for (index, sphere) in spheres.iter().enumerate() {
            let apply = |row: Vec4| row.x * sphere.x + row.y * sphere.y + row.z * sphere.z + row.w;
            // A centre behind the eye gives a left that is past its right.
            let scale = apply(self.rows[2]).recip();
            let centre = Vec2::new(apply(self.rows[0]), apply(self.rows[1])) * scale;
            let reach = Vec2::new(spans.x, spans.y) * (sphere.w * scale);
            projected.left[index] = clamped(centre.x - reach.x, size.x);
            projected.right[index] = clamped(centre.x + reach.x, size.x);
            projected.top[index] = clamped(centre.y - reach.y, size.y);
            projected.bottom[index] = clamped(centre.y + reach.y, size.y);
            projected.nearest[index] = apply(self.rows[3]) - spans.z * sphere.w;
        }
        projected
    }

    /// From the ray's nearest approach, which keeps its precision however far away the sphere is.
    #[inline(always)]
    fn test(&mut self, pixel: UVec2, sphere: Vec4, point: u32, projection: &Projection) {
        let (origin, direction) = projection.ray(self.rect.min + pixel);
        let to_centre = sphere.truncate() - origin;
        let scale = direction.length_squared().recip();
        let along = to_centre.dot(direction) * scale;
        let inside = sphere.w * sphere.w - (to_centre - direction * along).length_squared();
        // It is NaN for a miss.
        let distance = along - (inside * scale).sqrt();
        let index = (pixel.y * TILE_SIDE + pixel.x) as usize;
        let is_nearer = (distance < self.distances[index]) & (distance > projection.reach[0]);
        self.distances[index] = if is_nearer { distance } else { self.distances[index] };
        self.points[index] = if is_nearer { point } else { self.points[index] };
    }
}
