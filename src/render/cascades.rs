//! Fits a sun's shadow maps to one sample's view.
//!
//! The view is cut into slices by depth, and each gets a map whose texels are about as large as its pixels. The
//! cuts and the texel grids move from sample to sample, so the frame shows neither seams nor stairs.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, UVec2, Vec3Swizzles};

use super::view::{Placed, View};
use crate::{
    geometry::{bounds::Bounds, polygon},
    snapshot::sampling::Sample,
};

pub const MOST_CASCADES: usize = 8;

/// Each slice ends this many times farther away than it starts.
const SLICE_RATIO: f64 = 2.5;

/// A texel's side, in pixels at the near end of its slice.
const TEXEL_PIXELS: f64 = 2.2;
/// The same on terrain, where shadows graze the ground and stretch each texel along it.
const LAND_TEXEL_PIXELS: f64 = 1.4;

/// Room around the receivers, in texels, for their lift and for the soft shadows' search.
const MARGIN: f64 = 4.0;

/// Shadows in the air are sharp from the first of these many metres, and reach at least to the second.
const AIR_DEPTHS: [f64; 2] = [3.0, 40.0];

/// What `thickened` adds, in texels.
const THICKNESS: f64 = 3.0;

pub struct Cascade {
    /// The view depth from which it serves.
    pub start: f64,
    /// Metres.
    pub texel: f64,
    /// What it holds, in light space.
    pub volume: Bounds,
    /// Its place in the atlas. The size is zero where no shadow can fall.
    pub corner: UVec2,
    pub size: UVec2,
    /// The instances that reach into it.
    pub casters: Vec<usize>,
}

pub struct Cascades {
    /// Z points at the sun.
    pub light_from_eye: DMat3,
    pub list: Vec<Cascade>,
    pub atlas_size: UVec2,
}

/// What the maps are fitted to.
pub struct Scene<'a> {
    pub view: &'a View,
    pub placed: &'a [Placed],
    /// The largest instance that cannot shadow itself: usually the floor. Every shadow involves some other
    /// instance, as caster or receiver, so the maps need to cover only those.
    pub floor: Option<usize>,
    /// Whether shadows fall on fog or on shards, anywhere in the view.
    pub fills_air: bool,
    /// Whether texels are as small as terrain needs.
    pub is_fine: bool,
}

impl Cascades {
    /// `softness` is the extra margin in texels, and `longest_side` the atlas's limit.
    pub fn fit(scene: &Scene<'_>, toward_sun: DVec3, sample: &Sample, softness: f64, longest_side: u32) -> Self {
        let Scene {
            view, placed, floor, ..
        } = *scene;
        // With X along the picture's width, a slice fills most of its rectangle.
        let x = view.right.reject_from_normalized(toward_sun);
        let x = if x.length() > 1e-3 {
            x.normalize()
        } else {
            toward_sun.any_orthonormal_vector()
        };
        let light_from_eye = DMat3::from_cols(x, toward_sun.cross(x), toward_sun).transpose();
        let in_light = |each: &Placed| {
            each.bounds
                .transformed(&(DAffine3::from_mat3(light_from_eye) * each.eye_from_mesh))
        };
        let boxes: Vec<Bounds> = placed
            .iter()
            .map(|each| if each.is_spare { Bounds::EMPTY } else { in_light(each) })
            .collect();

        let texel_pixels = if scene.is_fine { LAND_TEXEL_PIXELS } else { TEXEL_PIXELS };
        let mut list = Vec::new();
        for [start, end, sharpest] in slices(scene, sample.choice[0]) {
            let texel = view.pixel_at(sharpest) * if view.is_parallel() { 1.0 } else { texel_pixels };
            let margin = DVec3::splat((MARGIN + softness) * texel);
            let seen = receivers(scene, &boxes, [start, end], &light_from_eye);
            let shaft = Bounds {
                min: seen.min - margin,
                max: (seen.max + margin).with_z(f64::INFINITY),
            };
            let others = (0..boxes.len())
                .filter(|&index| Some(index) != floor)
                .map(|index| boxes[index].intersection(shaft));
            let shaded = others
                .filter(|part| !part.is_empty())
                .fold(Bounds::EMPTY, Bounds::union);
            let needed = Bounds {
                min: (shaded.min - margin).max(shaft.min).with_z(shaft.min.z),
                max: (shaded.max + margin).min(shaft.max),
            };
            let mut cascade = Cascade {
                start,
                texel,
                volume: needed,
                corner: UVec2::ZERO,
                size: UVec2::ZERO,
                casters: Vec::new(),
            };
            if !needed.is_empty() {
                cascade.lay_grid(
                    DVec2::new(sample.choice[1], sample.choice[2]),
                    (longest_side / 4).min(4096),
                );
                cascade.gather_casters(&boxes);
            }
            list.push(cascade);
        }
        let atlas_size = pack(&mut list, longest_side);
        Self {
            light_from_eye,
            list,
            atlas_size,
        }
    }

    /// As `IS_SHALLOW` in shadow.wgsl, which saves a fifth of the cost of lighting on lavapipe.
    pub fn is_shallow(&self) -> bool {
        self.list.len() <= 4
    }

    pub fn clip_from_eye(&self, cascade: &Cascade) -> DMat4 {
        // Y runs down a texture, so it is flipped to make texel rows follow light-space Y.
        let scale = DVec3::new(2.0, -2.0, 1.0) / cascade.volume.size();
        let origin = cascade.volume.centre().with_z(cascade.volume.min.z);
        DMat4::from_scale(scale) * DMat4::from_translation(-origin) * DMat4::from_mat3(self.light_from_eye)
    }
}

impl Cascade {
    fn lay_grid(&mut self, shift: DVec2, longest_side: u32) {
        self.texel = self
            .texel
            .max(self.volume.size().xy().max_element() / f64::from(longest_side - 2));
        let min = ((self.volume.min.xy() / self.texel - shift).floor() + shift) * self.texel;
        let texels = ((self.volume.max.xy() - min) / self.texel).ceil().max(DVec2::ONE);
        self.size = texels.as_uvec2();
        self.volume = Bounds {
            min: min.extend(self.volume.min.z),
            max: (min + texels * self.texel).extend(f64::INFINITY),
        };
    }

    fn gather_casters(&mut self, boxes: &[Bounds]) {
        self.casters = (0..boxes.len())
            .filter(|&index| !boxes[index].intersection(self.volume).is_empty())
            .collect();
        let top = self
            .casters
            .iter()
            .map(|&index| boxes[index].max.z)
            .fold(self.volume.min.z, f64::max);
        self.volume.max.z = top + 2.0 * THICKNESS * self.texel + (top - self.volume.min.z) * 1e-3;
    }
}

/// A wall with no thickness lets light through within a texel of where it meets the floor. When the camera is on the
/// dark side of a plane, or inside a box, the lit side is out of sight and can stand nearer to the sun.
pub fn thickened(convex: &Placed, lens: DVec3, texel: f64, toward_sun: DVec3) -> Option<DAffine3> {
    let (matrix, size) = (convex.eye_from_mesh, convex.bounds.size());
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    if let Some(flat) = (0..3).find(|&axis| size[axis] == 0.0) {
        let normal = axes[(flat + 1) % 3].cross(axes[(flat + 2) % 3]);
        let is_between =
            normal.dot(matrix.transform_point3(convex.bounds.centre()) - lens) * normal.dot(toward_sun) > 0.0;
        return is_between.then(|| DAffine3::from_translation(toward_sun * THICKNESS * texel) * matrix);
    }
    let growth = 1.0 + THICKNESS * texel / (size * DVec3::from_array(axes.map(DVec3::length)));
    let about_centre =
        DAffine3::from_translation(convex.bounds.centre() * (1.0 - growth)) * DAffine3::from_scale(growth);
    convex.holds(lens).then(|| matrix * about_centre)
}

/// Each slice's start and end, and the depth whose pixels set its texels.
fn slices(
    &Scene {
        view,
        placed,
        fills_air,
        ..
    }: &Scene<'_>,
    shift: f64,
) -> Vec<[f64; 3]> {
    let [mut nearest, mut farthest] = if fills_air {
        AIR_DEPTHS.map(|depth| depth + view.near)
    } else {
        [f64::INFINITY, 0.0]
    };
    for each in placed.iter().filter(|each| each.in_view) {
        let mut depths = Bounds::EMPTY;
        visit_part_between(view, each, [view.near, each.depths[1] * 1.001], |point| {
            depths = depths.including(DVec3::splat(point.dot(view.forward)))
        });
        if !depths.is_empty() {
            // From inside a box, such as a room's, nothing says how near its surfaces are.
            let inside = depths.min.x < view.near * 1.01;
            nearest = nearest.min(if inside {
                (each.diagonal / 100.0).max(view.near)
            } else {
                depths.min.x
            });
            farthest = farthest.max(depths.max.x * 1.001);
        }
    }
    if farthest <= view.near {
        return Vec::new();
    }
    if view.is_parallel() {
        return vec![[view.near, farthest, 0.0]];
    }
    // A view from a pebble to the horizon needs deeper slices. Their texels grow, so that their maps do not.
    let ratio = (farthest / nearest)
        .powf(1.0 / (MOST_CASCADES - 1) as f64)
        .max(SLICE_RATIO);
    let first = (nearest.log(ratio) - shift).floor() + shift;
    let cut = |index: usize| ratio.powf(first + index as f64);
    let slice = |index: usize| {
        let end = if index + 1 == MOST_CASCADES {
            farthest
        } else {
            cut(index + 1).min(farthest)
        };
        [
            if index == 0 { view.near } else { cut(index) },
            end,
            cut(index) * ratio / SLICE_RATIO,
        ]
    };
    (0..MOST_CASCADES)
        .map(slice)
        .take_while(|[start, ..]| *start < farthest)
        .collect()
}

/// Around all that can be seen between two depths, in light space.
fn receivers(scene: &Scene<'_>, boxes: &[Bounds], [start, end]: [f64; 2], light_from_eye: &DMat3) -> Bounds {
    let mut seen = Bounds::EMPTY;
    for (each, in_light) in scene.placed.iter().zip(boxes) {
        if !each.in_view || each.depths[0] > end || each.depths[1] < start {
            continue;
        }
        match is_small(each) {
            true => seen = seen.union(*in_light),
            false => visit_part_between(scene.view, each, [start, end], |point| {
                seen = seen.including(*light_from_eye * point)
            }),
        }
    }
    let corners = [start, end].map(|depth| scene.view.corners_at(depth)).concat();
    let slice = Bounds::around(corners.into_iter().map(|corner| *light_from_eye * corner));
    if scene.fills_air {
        slice
    } else {
        seen.intersection(slice)
    }
}

/// Clipping is worth its cost only for what looms large.
fn is_small(placed: &Placed) -> bool {
    placed.diagonal < placed.depths[0] / 2.0
}

/// Visits points whose hull holds the part of an instance's box that is in view between two depths.
fn visit_part_between(view: &View, placed: &Placed, [start, end]: [f64; 2], mut visit: impl FnMut(DVec3)) {
    let corner = |index: usize| placed.eye_from_mesh.transform_point3(placed.bounds.corner(index));
    if is_small(placed) {
        return (0..8).map(corner).for_each(visit);
    }
    let planes = [
        &view.sides[..],
        &[view.forward.extend(-start), (-view.forward).extend(end)],
    ]
    .concat();
    for face in [
        [0, 1, 3, 2],
        [4, 5, 7, 6],
        [0, 1, 5, 4],
        [2, 3, 7, 6],
        [0, 2, 6, 4],
        [1, 3, 7, 5],
    ] {
        planes
            .iter()
            .fold(face.map(corner).to_vec(), |corners, plane| {
                polygon::clip(&corners, |point| plane.dot(point.extend(1.0)))
            })
            .into_iter()
            .for_each(&mut visit);
    }
    [start, end]
        .into_iter()
        .flat_map(|depth| view.corners_at(depth))
        .filter(|&point| placed.holds(point))
        .for_each(visit);
}

/// Stacks the maps in columns, and returns the size that holds them.
fn pack(cascades: &mut [Cascade], longest_side: u32) -> UVec2 {
    let (mut next, mut extent) = (UVec2::ZERO, UVec2::ZERO);
    for cascade in cascades {
        if next.y + cascade.size.y > longest_side {
            next = UVec2::new(extent.x, 0);
        }
        cascade.corner = next;
        extent = extent.max(next + cascade.size);
        next.y += cascade.size.y;
    }
    extent
}
