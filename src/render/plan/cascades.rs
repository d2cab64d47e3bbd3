//! Cascaded shadow maps: fits a sun's maps to one view.
//!
//! The view is cut into slices by depth, and each gets a map whose texels are about as large as its pixels. The
//! cuts and the texel grids move from sample to sample, so the frame shows neither seams nor stairs.

use std::ops::Range;

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, UVec2, Vec3Swizzles};

use crate::{
    geometry::bounds::Bounds,
    render::{
        occlusion::Occlusion,
        view::{PlacedBox, View, clip_polygon},
    },
    snapshot::sampling::Sample,
};

pub const MAX_CASCADES: usize = 8;
const MAX_CASCADE_SIDE: u32 = 4096;

/// Each slice ends this many times farther away than it starts.
const SLICE_RATIO: f64 = 2.5;

/// A texel's side, in pixels at the near end of its slice.
const TEXEL_PIXELS: f64 = 1.7;
/// The same on measured land, where shadows graze the ground and stretch each texel along it.
const TERRAIN_TEXEL_PIXELS: f64 = 1.0;

/// More samples shrink texels to no less than this share, as the maps' area grows by its inverse square.
const MIN_TEXEL_SHARE: f64 = 0.4;

/// Room around the receivers for their normal offset.
const MARGIN_TEXELS: f64 = 4.0;

/// Shadows in the air are sharp from this many metres on, and reach at least so far.
const AIR_DEPTHS: Range<f64> = 3.0..40.0;

/// What `thickened` adds.
const THICKNESS_TEXELS: f64 = 3.0;

/// The corners of each of a box's faces, as `Bounds::corner` numbers them.
const BOX_FACES: [[usize; 4]; 6] = [
    [0, 1, 3, 2],
    [4, 5, 7, 6],
    [0, 1, 5, 4],
    [2, 3, 7, 6],
    [0, 2, 6, 4],
    [1, 3, 7, 5],
];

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
    /// The drawables that reach into it, in order.
    pub casters: Vec<usize>,
}

pub struct Cascades {
    /// Z points at the sun.
    pub light_from_eye: DMat3,
    pub list: Vec<Cascade>,
    pub atlas_size: UVec2,
}

/// What the maps are fitted to.
pub struct ShadowScene<'a> {
    pub view: &'a View,
    pub boxes: &'a [PlacedBox],
    pub occlusion: Option<&'a Occlusion>,
    /// The largest instance that cannot shadow itself: usually the floor. Every shadow involves some other
    /// instance, as caster or receiver, so the maps need to cover only those.
    pub floor: Option<usize>,
    /// Whether shadows fall on fog, rain or shards, anywhere in the view.
    pub has_shadows_in_air: bool,
    pub needs_terrain_texels: bool,
    pub max_atlas_side: u32,
}

struct Slice {
    depths: Range<f64>,
    /// The depth whose pixels set the size of its texels.
    texel_depth: f64,
}

impl Cascades {
    /// `search_texels` is the extra margin that the soft shadows' blocker search needs.
    pub fn fit(scene: &ShadowScene<'_>, toward_sun: DVec3, sample: &Sample, search_texels: f64) -> Self {
        let view = scene.view;
        let light_from_eye = light_space(view, toward_sun);
        let in_light = |placed: &PlacedBox| {
            if placed.is_unculled_extra {
                return Bounds::EMPTY;
            }
            placed
                .bounds
                .transformed(&(DAffine3::from_mat3(light_from_eye) * placed.eye_from_mesh))
        };
        let light_boxes: Vec<Bounds> = scene.boxes.iter().map(in_light).collect();
        let texel_pixels = if view.is_orthographic() {
            1.0
        } else if scene.needs_terrain_texels {
            TERRAIN_TEXEL_PIXELS
        } else {
            TEXEL_PIXELS
        };

        let mut list = Vec::new();
        for Slice { depths, texel_depth } in slices(scene, sample.dither.cascade_split) {
            let texel = view.pixel_at(texel_depth) * texel_pixels * sample.tolerance.max(MIN_TEXEL_SHARE);
            let receivers = receivers(scene, &light_boxes, &depths, &light_from_eye);
            let volume = shadowed_volume(scene, &light_boxes, receivers, (MARGIN_TEXELS + search_texels) * texel);
            let mut cascade = Cascade {
                start: depths.start,
                texel,
                volume,
                corner: UVec2::ZERO,
                size: UVec2::ZERO,
                casters: Vec::new(),
            };
            if !volume.is_empty() {
                cascade.snap_to_texels(
                    sample.dither.shadow_grid,
                    (scene.max_atlas_side / 4).min(MAX_CASCADE_SIDE),
                );
                cascade.gather_casters(&light_boxes);
            }
            list.push(cascade);
        }
        let atlas_size = pack(&mut list, scene.max_atlas_side);
        Self {
            light_from_eye,
            list,
            atlas_size,
        }
    }

    pub fn clip_from_eye(&self, cascade: &Cascade) -> DMat4 {
        // Y runs down a texture, so it is flipped to make texel rows follow light-space Y.
        let scale = DVec3::new(2.0, -2.0, 1.0) / cascade.volume.size();
        let origin = cascade.volume.centre().with_z(cascade.volume.min.z);
        DMat4::from_scale(scale) * DMat4::from_translation(-origin) * DMat4::from_mat3(self.light_from_eye)
    }
}

impl Cascade {
    /// Grows the volume to whole texels, on a grid that is moved by `jitter` texels.
    fn snap_to_texels(&mut self, jitter: DVec2, max_side: u32) {
        self.texel = self
            .texel
            .max(self.volume.size().xy().max_element() / f64::from(max_side - 2));
        let min = ((self.volume.min.xy() / self.texel - jitter).floor() + jitter) * self.texel;
        let texels = ((self.volume.max.xy() - min) / self.texel).ceil().max(DVec2::ONE);
        self.size = texels.as_uvec2();
        self.volume = Bounds {
            min: min.extend(self.volume.min.z),
            max: (min + texels * self.texel).extend(f64::INFINITY),
        };
    }

    /// Also ends the volume just above the highest of them, with room for thickening and rounding.
    fn gather_casters(&mut self, light_boxes: &[Bounds]) {
        let reaches_in = |&drawable: &usize| !light_boxes[drawable].intersection(self.volume).is_empty();
        self.casters = (0..light_boxes.len()).filter(reaches_in).collect();
        let bottom = self.volume.min.z;
        let top = self
            .casters
            .iter()
            .map(|&drawable| light_boxes[drawable].max.z)
            .fold(bottom, f64::max);
        self.volume.max.z = top + 2.0 * THICKNESS_TEXELS * self.texel + (top - bottom) * 1e-3;
    }
}

/// With X along the picture's width, a slice fills most of its rectangle.
fn light_space(view: &View, toward_sun: DVec3) -> DMat3 {
    let across = view.right.reject_from_normalized(toward_sun);
    let x = if across.length() > 1e-3 {
        across.normalize()
    } else {
        toward_sun.any_orthonormal_vector()
    };
    DMat3::from_cols(x, toward_sun.cross(x), toward_sun).transpose()
}

/// The part of the shaft from the receivers to the sun that has something other than the floor in it.
fn shadowed_volume(scene: &ShadowScene<'_>, light_boxes: &[Bounds], receivers: Bounds, margin: f64) -> Bounds {
    let shaft = Bounds {
        min: receivers.min - margin,
        max: (receivers.max + margin).with_z(f64::INFINITY),
    };
    let mut occupied = Bounds::EMPTY;
    for (drawable, bounds) in light_boxes.iter().enumerate() {
        let part = bounds.intersection(shaft);
        if Some(drawable) != scene.floor && !part.is_empty() {
            occupied = occupied.union(part);
        }
    }
    Bounds {
        min: (occupied.min - margin).max(shaft.min).with_z(shaft.min.z),
        max: (occupied.max + margin).min(shaft.max),
    }
}

/// A wall with no thickness lets light through within a texel of where it meets the floor. When the camera is on the
/// dark side of a plane, or inside a box, the lit side is out of sight and can stand nearer to the sun. Returns the
/// `eye_from_mesh` that puts it there.
pub fn thickened(convex: &PlacedBox, lens: DVec3, texel: f64, toward_sun: DVec3) -> Option<DAffine3> {
    let matrix = convex.eye_from_mesh;
    let size = convex.bounds.size();
    let centre = convex.bounds.centre();
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    if let Some(flat) = (0..3).find(|&axis| size[axis] == 0.0) {
        let normal = axes[(flat + 1) % 3].cross(axes[(flat + 2) % 3]);
        let is_on_dark_side = normal.dot(matrix.transform_point3(centre) - lens) * normal.dot(toward_sun) > 0.0;
        return is_on_dark_side.then(|| DAffine3::from_translation(toward_sun * THICKNESS_TEXELS * texel) * matrix);
    }
    let growth = 1.0 + THICKNESS_TEXELS * texel / (size * DVec3::from_array(axes.map(DVec3::length)));
    let about_centre = DAffine3::from_translation(centre * (1.0 - growth)) * DAffine3::from_scale(growth);
    convex.contains(lens).then(|| matrix * about_centre)
}

/// The depths of all that can receive a shadow.
fn receiver_depths(scene: &ShadowScene<'_>) -> Range<f64> {
    // Keeps rounding from clipping the farthest face away.
    const SLACK: f64 = 1.001;
    let view = scene.view;
    let mut nearest = f64::INFINITY;
    let mut farthest: f64 = 0.0;
    if scene.has_shadows_in_air {
        nearest = AIR_DEPTHS.start + view.near;
        farthest = AIR_DEPTHS.end + view.near;
    }
    for placed in scene.boxes.iter().filter(|placed| placed.in_view) {
        let mut min = f64::INFINITY;
        let mut max = f64::NEG_INFINITY;
        visit_visible_hull(view, placed, &(view.near..placed.far_depth * SLACK), |point| {
            min = min.min(point.dot(view.forward));
            max = max.max(point.dot(view.forward));
        });
        if min <= max {
            // From inside a box, such as a room's, nothing says how near its surfaces are, so this guesses.
            let is_inside = min < view.near * 1.01;
            nearest = nearest.min(if is_inside {
                (placed.diagonal / 100.0).max(view.near)
            } else {
                min
            });
            farthest = f64::max(farthest, max * SLACK);
        }
    }
    if let Some(occlusion) = scene.occlusion {
        farthest = farthest.min(occlusion.farthest_depth(view));
    }
    nearest..farthest
}

/// The cuts lie at powers of one ratio, all moved by `dither` of a step.
fn slices(scene: &ShadowScene<'_>, dither: f64) -> Vec<Slice> {
    let view = scene.view;
    let Range {
        start: nearest,
        end: farthest,
    } = receiver_depths(scene);
    if farthest <= view.near {
        return Vec::new();
    }
    if view.is_orthographic() {
        return vec![Slice {
            depths: view.near..farthest,
            texel_depth: 0.0,
        }];
    }
    // A view from a pebble to the horizon needs deeper slices. Their texels grow, so that their maps do not.
    let ratio = (farthest / nearest)
        .powf(1.0 / (MAX_CASCADES - 1) as f64)
        .max(SLICE_RATIO);
    let first_power = (nearest.log(ratio) - dither).floor() + dither;
    let cut = |index: usize| ratio.powf(first_power + index as f64);
    let slice = |index: usize| {
        let start = if index == 0 { view.near } else { cut(index) };
        let end = if index + 1 == MAX_CASCADES {
            farthest
        } else {
            cut(index + 1).min(farthest)
        };
        Slice {
            depths: start..end,
            texel_depth: cut(index) * ratio / SLICE_RATIO,
        }
    };
    (0..MAX_CASCADES)
        .map(slice)
        .take_while(|slice| slice.depths.start < farthest)
        .collect()
}

/// Around all that can be seen between two depths, in light space.
fn receivers(scene: &ShadowScene<'_>, light_boxes: &[Bounds], depths: &Range<f64>, light_from_eye: &DMat3) -> Bounds {
    let open = scene.occlusion.map_or(Some(scene.view.scissor), |occlusion| {
        occlusion.open_rect(scene.view, depths.start)
    });
    let Some(open) = open else { return Bounds::EMPTY };
    let view = &scene.view.clone().cropped(open);
    let slice = Bounds::around(slice_corners(view, depths).map(|corner| *light_from_eye * corner));
    if scene.has_shadows_in_air {
        return slice;
    }
    let mut seen = Bounds::EMPTY;
    for (placed, in_light) in scene.boxes.iter().zip(light_boxes) {
        if !placed.in_view || placed.near_depth > depths.end || placed.far_depth < depths.start {
            continue;
        }
        if is_small(placed) {
            seen = seen.union(*in_light);
        } else {
            visit_visible_hull(view, placed, depths, |point| {
                seen = seen.including(*light_from_eye * point)
            });
        }
    }
    seen.intersection(slice)
}

fn slice_corners(view: &View, depths: &Range<f64>) -> impl Iterator<Item = DVec3> {
    view.corners_at(depths.start)
        .into_iter()
        .chain(view.corners_at(depths.end))
}

/// Clipping is worth its cost only for what looms large.
fn is_small(placed: &PlacedBox) -> bool {
    placed.diagonal < placed.near_depth / 2.0
}

/// Visits points whose hull holds the part of a box that is in view between two depths.
fn visit_visible_hull(view: &View, placed: &PlacedBox, depths: &Range<f64>, mut visit: impl FnMut(DVec3)) {
    let corner = |index: usize| placed.corner(index);
    if is_small(placed) {
        return (0..8).map(corner).for_each(visit);
    }
    let mut planes = view.sides.to_vec();
    planes.extend([view.forward.extend(-depths.start), (-view.forward).extend(depths.end)]);
    for face in BOX_FACES {
        clip_polygon(&face.map(corner), &planes)
            .into_iter()
            .for_each(&mut visit);
    }
    slice_corners(view, depths)
        .filter(|&point| placed.contains(point))
        .for_each(visit);
}

/// Stacks the maps in columns, and returns the size that holds them.
fn pack(cascades: &mut [Cascade], max_side: u32) -> UVec2 {
    let mut next = UVec2::ZERO;
    let mut extent = UVec2::ZERO;
    for cascade in cascades {
        if next.y + cascade.size.y > max_side {
            next = UVec2::new(extent.x, 0);
        }
        cascade.corner = next;
        extent = extent.max(next + cascade.size);
        next.y += cascade.size.y;
    }
    extent
}
