//! Occlusion culling: the CPU draws the depth of a few large things, and tests boxes against it.
//!
//! It covers the same pixel centres as the adapter will. So walls that meet leave no crack, and a slit stays open.

use glam::{DAffine3, DMat4, DVec2, DVec3, DVec4, UVec2, Vec4Swizzles};

use super::view::{PlacedBox, Rect, View, axis_scales};
use crate::{
    base::picture::Grid,
    geometry::polygon,
    snapshot::{Instance, Snapshot, material::Alpha},
};

/// Boxes are tested against squares of so many pixels.
const BLOCK: u32 = 8;

/// A box is taken as so many pixels wider, and so many times nearer. That covers rounding, and LODs.
const MARGIN_PIXELS: f64 = 1.0;
const DEPTH_MARGIN: f64 = 1.01;

const MAX_OCCLUDER_TRIANGLES: usize = 128;
const MAX_OCCLUDERS: usize = 96;

/// Square radians. What looks smaller hides too little.
const MIN_OCCLUDER_SOLID_ANGLE: f64 = 0.002;

/// With fewer triangles to draw, culling would cost more than it saves.
pub const MIN_TRIANGLES_TO_CULL: usize = 200_000;

/// What the adapter will draw with.
#[derive(Clone, Copy)]
pub struct Projection {
    pub clip_from_eye: DMat4,
    pub size: UVec2,
    pub scissor: Rect,
    /// In eye space. Nothing behind it is drawn.
    pub clip_plane: Option<DVec4>,
}

impl Projection {
    /// In pixels from the scissor's corner, and then the depth buffer's value, which is larger for what is nearer.
    fn to_screen(self, clip: DVec4) -> DVec3 {
        let ndc = clip.xyz() / clip.w;
        let pixel = (DVec2::new(ndc.x, -ndc.y) + 1.0) / 2.0 * self.size.as_dvec2();
        (pixel - self.scissor.min.as_dvec2()).extend(ndc.z)
    }
}

/// The depth of what has been drawn so far.
pub struct Occluders {
    projection: Projection,
    /// Made with the first triangle.
    depths: Vec<f32>,
}

impl Occluders {
    pub fn new(projection: Projection) -> Self {
        Self {
            projection,
            depths: Vec::new(),
        }
    }

    /// Of the instances that are in a view. `None` if it is orthographic: with parallel rays, there is no point from
    /// which to tell a face's front from its back.
    pub fn in_view(snapshot: &Snapshot, boxes: &[PlacedBox], view: &View) -> Option<Self> {
        if view.is_orthographic() {
            return None;
        }
        let mut occluders = Self::new(Projection {
            clip_from_eye: view.clip_from_eye,
            size: view.size,
            scissor: view.scissor,
            clip_plane: view.clip_plane,
        });
        let candidates = (0..boxes.len()).filter(|&index| boxes[index].in_view);
        occluders.draw_instances(snapshot, boxes, candidates, DVec3::ZERO);
        Some(occluders)
    }

    /// The largest and simplest of the `candidates`, as they look from `source`, which is in eye space. The back of a
    /// one-sided mesh is left out.
    pub fn draw_instances(
        &mut self,
        snapshot: &Snapshot,
        boxes: &[PlacedBox],
        candidates: impl Iterator<Item = usize>,
        source: DVec3,
    ) {
        let solid_angle = |index: usize| solid_angle(&boxes[index], source);
        let mut chosen: Vec<usize> = candidates
            .filter(|&index| can_occlude(snapshot, &snapshot.instances[index]))
            .filter(|&index| solid_angle(index) > MIN_OCCLUDER_SOLID_ANGLE)
            .collect();
        chosen.sort_by(|&a, &b| solid_angle(b).total_cmp(&solid_angle(a)));
        for index in chosen.into_iter().take(MAX_OCCLUDERS) {
            let instance = &snapshot.instances[index];
            let eye_from_mesh = boxes[index].eye_from_mesh;
            let source_in_mesh = eye_from_mesh.inverse().transform_point3(source);
            // The front faces of a convex shape cover its back ones.
            let shows_backs = snapshot.materials[instance.material].double_sided
                && (!instance.mesh.is_simple_convex
                    || instance.mesh.bounds.size().min_element() == 0.0
                    || instance.mesh.bounds.holds(source_in_mesh));
            let triangles = &instance.mesh.triangles;
            for corners in triangles.indices.chunks(3) {
                let corners @ [a, b, c] = triangles.corners_f64(corners);
                if shows_backs || (b - a).cross(c - a).dot(source_in_mesh - a) > 0.0 {
                    self.draw_triangle(corners.map(|corner| eye_from_mesh.transform_point3(corner)));
                }
            }
        }
    }

    /// The surface through a grid of points.
    pub fn draw_grid(&mut self, eye_from_grid: &DAffine3, points: &Grid<DVec3>) {
        let clip_from_grid = self.projection.clip_from_eye * DMat4::from(*eye_from_grid);
        let project = |point: &DVec3| clip_from_grid * point.extend(1.0);
        let projected: Vec<DVec4> = points.pixels.iter().map(project).collect();
        let columns = points.size.x as usize;
        for first in (0..projected.len() - columns).filter(|first| first % columns != columns - 1) {
            let [a, b, c, d] = [0, 1, columns, columns + 1].map(|offset| projected[first + offset]);
            self.draw_polygon(&[a, b, d]);
            self.draw_polygon(&[a, d, c]);
        }
    }

    fn draw_triangle(&mut self, corners: [DVec3; 3]) {
        let mut corners = corners.to_vec();
        if let Some(plane) = self.projection.clip_plane {
            corners = polygon::clip(&corners, |point| plane.dot(point.extend(1.0)));
        }
        let project = |corner: DVec3| self.projection.clip_from_eye * corner.extend(1.0);
        let projected: Vec<DVec4> = corners.into_iter().map(project).collect();
        self.draw_polygon(&projected);
    }

    /// It is convex, and in clip space.
    fn draw_polygon(&mut self, corners: &[DVec4]) {
        let past_near_plane = |clip: DVec4| clip.w - clip.z;
        let clipped;
        let mut corners = corners;
        if corners.iter().any(|&corner| past_near_plane(corner) < 0.0) {
            clipped = polygon::clip(corners, past_near_plane);
            corners = &clipped;
        }
        for last in 2..corners.len() {
            self.fill([0, last - 1, last].map(|index| self.projection.to_screen(corners[index])));
        }
    }

    fn fill(&mut self, mut corners: [DVec3; 3]) {
        let size = self.projection.scissor.size();
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        let normal = (middle - top).cross(bottom - top);
        let depth_slope = -normal.truncate() / normal.z;
        if !depth_slope.is_finite() {
            return;
        }
        self.depths.resize(size.element_product() as usize, 0.0);
        // The first pixel whose centre lies past a coordinate.
        let first_past = |coordinate: f64, limit: u32| ((coordinate + 0.5) as u32).min(limit) as usize;
        for row in first_past(top.y, size.y)..first_past(bottom.y, size.y) {
            let y = row as f64 + 0.5;
            let crossing = |from: DVec3, to: DVec3| from.x + (y - from.y) * (to.x - from.x) / (to.y - from.y);
            let on_long_side = crossing(top, bottom);
            let on_short_side = if y <= middle.y {
                crossing(top, middle)
            } else {
                crossing(middle, bottom)
            };
            let start = first_past(on_long_side.min(on_short_side), size.x);
            let end = first_past(on_long_side.max(on_short_side), size.x);
            let first_depth = (top.z + depth_slope.dot(DVec2::new(start as f64 + 0.5, y) - top.truncate())) as f32;
            let step = depth_slope.x as f32;
            let span = &mut self.depths[row * size.x as usize..][start..end];
            for (depth, column) in span.iter_mut().zip(0..i32::MAX) {
                let own = first_depth + step * column as f32;
                *depth = if own > *depth { own } else { *depth };
            }
        }
    }

    /// `None` if nothing was drawn.
    pub fn finish(self) -> Option<Occlusion> {
        if self.depths.is_empty() {
            return None;
        }
        let size = self.projection.scissor.size();
        let mut farthest = Vec::new();
        for band in self.depths.chunks((size.x * BLOCK) as usize) {
            let mut columns = vec![f32::MAX; size.x as usize];
            for row in band.chunks(size.x as usize) {
                for (least, &depth) in columns.iter_mut().zip(row) {
                    *least = if depth < *least { depth } else { *least };
                }
            }
            let blocks = columns.chunks(BLOCK as usize);
            farthest.extend(blocks.map(|block| block.iter().copied().fold(f32::MAX, f32::min)));
        }
        Some(Occlusion {
            projection: self.projection,
            farthest: Grid {
                size: size.map(|side| side.div_ceil(BLOCK)),
                pixels: farthest,
            },
        })
    }
}

fn can_occlude(snapshot: &Snapshot, instance: &Instance) -> bool {
    let material = &snapshot.materials[instance.material];
    instance.mesh.triangle_count() <= MAX_OCCLUDER_TRIANGLES
        && instance.deform.is_none()
        && material.alpha == Alpha::Opaque
        && !material.is_transmissive()
}

/// Roughly, of its largest face.
fn solid_angle(placed: &PlacedBox, source: DVec3) -> f64 {
    let sides = axis_scales(&placed.eye_from_mesh) * placed.bounds.size();
    let area = (sides.x * sides.y).max(sides.y * sides.z).max(sides.z * sides.x);
    let centre = placed.eye_from_mesh.transform_point3(placed.bounds.centre());
    area / centre.distance_squared(source).max(1e-9)
}

/// In perspective, the depth buffer holds this over a point's depth. A reflected view's own `near` lies farther.
fn near_plane(view: &View) -> f64 {
    view.clip_from_eye.row(2).w
}

pub struct Occlusion {
    projection: Projection,
    /// The depth in each block.
    farthest: Grid<f32>,
}

impl Occlusion {
    /// Nothing beyond it can be seen. `view` is the one that this was drawn for, in perspective.
    pub fn farthest_depth(&self, view: &View) -> f64 {
        let least = self.farthest.pixels.iter().copied().fold(f32::MAX, f32::min);
        DEPTH_MARGIN * near_plane(view) / f64::from(least)
    }

    /// Around the pixels that may show something beyond a depth in that view.
    pub fn open_rect(&self, view: &View, depth: f64) -> Option<Rect> {
        let value = (DEPTH_MARGIN * near_plane(view) / depth) as f32;
        let columns = self.farthest.size.x;
        let open = self
            .farthest
            .pixels
            .iter()
            .zip(0..)
            .filter(|(farthest, _)| **farthest <= value);
        let blocks = open.map(|(_, index)| UVec2::new(index % columns, index / columns));
        let first = blocks.clone().reduce(UVec2::min)?;
        let last = blocks.reduce(UVec2::max)?;
        let scissor = self.projection.scissor;
        // With a block to spare on each side.
        Some(Rect {
            min: scissor.min + first.saturating_sub(UVec2::ONE) * BLOCK,
            max: (scissor.min + (last + 2) * BLOCK).min(scissor.max),
        })
    }

    pub fn hides(&self, placed: &PlacedBox) -> bool {
        let mut min = DVec3::INFINITY;
        let mut max = DVec3::NEG_INFINITY;
        for index in 0..8 {
            let clip = self.projection.clip_from_eye * placed.corner(index).extend(1.0);
            if clip.z >= clip.w {
                return false;
            }
            let corner = self.projection.to_screen(clip);
            min = min.min(corner);
            max = max.max(corner);
        }
        let block_at = |pixel: DVec2| (pixel.as_uvec2() / BLOCK).min(self.farthest.size - 1);
        let first = block_at(min.truncate() - MARGIN_PIXELS);
        let last = block_at(max.truncate() + MARGIN_PIXELS);
        let nearest = (max.z * DEPTH_MARGIN).max(0.0) as f32;
        (first.y..=last.y).all(|y| (first.x..=last.x).all(|x| self.farthest.at(x, y) > nearest))
    }
}
