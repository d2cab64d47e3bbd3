//! Terrain LOD: whether a view draws a tile, splits it or leaves it out.
//!
//! A tile splits until its texels and its error are about a pixel. Each sample draws that line in a different place,
//! so the frame fades from one level to the next and nothing pops.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use crate::{
    geo::{body::angle_between, globe::Globe},
    geometry::bounds::Bounds,
    render::{
        occlusion::Occlusion,
        view::{PlacedBox, View},
    },
    snapshot::{HeightField, sampling::Sample},
    terrain::{
        chart::Patch,
        mosaic_land::MosaicLand,
        tile::{Shape, TEXELS, Tile},
    },
};

/// The most that a texel may span, and that the mesh may stray, in pixels. Most samples ask for less, and the
/// error is a bound that few points come near.
const MAX_TEXEL_PIXELS: f64 = 2.7;
pub const MAX_ERROR_PIXELS: f64 = 1.2;
/// A mosaic's tiles do not split for their error once their texels are this small.
const MIN_TEXEL_PIXELS: f64 = 0.7;

/// A bump's shadow is longer than it is high. So on measured land, a final frame's triangles keep to a share of that error:
/// the sine of the sun's elevation, within these. Invented bumps are too many for that, and have no true shadow.
const MIN_ERROR_SHARE: f64 = 0.3;
const MAX_ERROR_SHARE: f64 = 0.8;

/// Where bumps are invented, a tile whose texels are fine enough may stray this many times as far before it splits.
/// Rough land would otherwise be drawn in specks.
const DENSE_ERROR_FACTOR: f64 = 2.5;

/// Metres. A triangle that sags deeper into a planet lies under visibly more air than its edges, however far away it is.
const MAX_GLOBE_ERROR: f64 = 300.0;

/// Tiles out of view only cast shadows, and may stray this many times as far.
const UNSEEN_ERROR_FACTOR: f64 = 6.0;
/// The same for those that are hidden, whose shadows fall nearer to what is seen.
const HIDDEN_ERROR_FACTOR: f64 = 3.0;

/// A tile at the picture's edge has less depth than distance. Its depth counts as at least this share of that.
const MIN_DEPTH_PER_DISTANCE: f64 = 0.6;

/// Ground seen at a grazing angle may have texels larger by up to the inverse of this.
const MIN_FORESHORTENING: f64 = 0.35;

/// Metres.
const MIN_TEXEL: f64 = 0.003;

/// A mosaic's tile that is out of view is left out if it is farther from the view than its shadow can reach. That is at
/// least so many metres, which rays need too, and at most so many times the land's relief.
const MIN_SHADOW_REACH: f64 = 30_000.0;
const MAX_SHADOW_LENGTH: f64 = 40.0;

/// What can be decided of a mosaic's tile without reading its rasters.
#[derive(PartialEq)]
pub enum Verdict {
    LeaveOut,
    Split,
    Measure,
}

/// One of a snapshot's height fields, as one view sees it.
#[derive(Clone, Copy)]
pub struct TerrainView<'a> {
    pub index: usize,
    pub field: &'a HeightField,
    pub view: &'a View,
    pub sample: &'a Sample,
    /// The brightest.
    pub toward_sun: Option<DVec3>,
    pub occlusion: Option<&'a Occlusion>,
}

/// How far a tile's triangles may stray. It is rounded to half octaves, so that samples and frames share meshes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tolerance(i32);

impl Tolerance {
    fn near(metres: f64) -> Self {
        Self((2.0 * metres.max(1e-6).log2()).round() as i32)
    }

    pub fn metres(self) -> f32 {
        (self.0 as f32 / 2.0).exp2()
    }
}

pub struct Leaf {
    pub tile: Tile,
    pub shape: Arc<Shape>,
    pub tolerance: Tolerance,
    pub needs_maps: bool,
    pub is_hidden: bool,
}

impl TerrainView<'_> {
    /// Whether the eye is above the ground, and cannot see in under an edge.
    pub fn sees_only_the_top(&self) -> bool {
        let Self { field, view, .. } = *self;
        let is_above_ground = field.height_above(view.eye) > view.near;
        is_above_ground && field.land.is_endless() && !view.is_reflected() && !view.is_orthographic()
    }

    pub fn prejudge(&self, tile: Tile) -> Verdict {
        let Self { field, view, .. } = *self;
        let Some(land) = field.land.mosaic() else {
            return Verdict::Measure;
        };
        let patch = land.patch(tile);
        let heights = [land.exaggerated(land.lowest), land.ceiling()];
        let is_perspective = !view.is_orthographic();
        if is_perspective
            && land
                .chart
                .globe()
                .is_some_and(|globe| is_past_horizon(globe, patch, heights, view.eye))
        {
            return Verdict::LeaveOut;
        }
        let frame = DAffine3::from_translation(field.position) * land.frame(patch);
        let bounds = rough_bounds(land, patch, heights);
        let rise = self.toward_sun.map_or(1.0, |sun| sun.dot(frame.y_axis).abs());
        let relief = land.exaggerated(land.highest) - heights[0];
        let reach = (relief / rise.max(1.0 / MAX_SHADOW_LENGTH)).max(MIN_SHADOW_REACH);
        let grown = DVec3::new(reach, 0.0, reach);
        if !view
            .place_box(
                &frame,
                Bounds {
                    min: bounds.min - grown,
                    max: bounds.max + grown,
                },
            )
            .in_view
        {
            return Verdict::LeaveOut;
        }
        // Nearer than its own width, it is too coarse for any picture. Its rasters may lie far out of view.
        let eye = frame.inverse().transform_point3(view.eye);
        let farthest = heights
            .map(|height| eye.distance(DVec3::Y * height))
            .into_iter()
            .fold(0.0, f64::max);
        if is_perspective && farthest < patch.size.x {
            Verdict::Split
        } else {
            Verdict::Measure
        }
    }

    /// `None` if the tile should split.
    pub fn as_leaf(&self, tile: Tile, shape: Arc<Shape>, may_split: bool) -> Option<Leaf> {
        let Self {
            field, view, sample, ..
        } = *self;
        let land = &field.land;
        let placed = place(field, tile, &shape, view);
        let up = shape.frame.map_or(DVec3::Y, |frame| frame.y_axis);
        let nearest = nearest_point(&placed, &shape);
        let is_hidden = placed.in_view && self.occlusion.is_some_and(|occlusion| occlusion.hides(&placed));
        let is_seen = placed.in_view && !is_hidden;
        let depth = if is_seen {
            placed.near_depth.max(nearest.length() * MIN_DEPTH_PER_DISTANCE)
        } else if is_hidden {
            nearest.length() * HIDDEN_ERROR_FACTOR
        } else {
            nearest.length() * UNSEEN_ERROR_FACTOR
        };
        // Over the samples, this spans half an octave.
        let dither = ((sample.dither.lod - 1.0) / 2.0).exp2();
        let pixel = view.pixel_at(depth.max(view.near)) * dither;
        let mut max_error = pixel * MAX_ERROR_PIXELS / field.exaggeration.max(1e-3);

        // About the sine of the steepest angle at which the view meets the ground: from above, or on its slopes.
        let texel = land.texel(tile);
        let relief = placed.bounds.size().y * field.exaggeration;
        let facing = nearest.dot(up).abs() / nearest.length().max(1e-9) + relief / (texel * f64::from(TEXELS));
        let foreshortening = if view.is_orthographic() {
            1.0
        } else {
            (2.0 * facing).sqrt().clamp(MIN_FORESHORTENING, 1.0)
        };
        let is_blurry = is_seen && texel * foreshortening > pixel * MAX_TEXEL_PIXELS;
        let has_more_to_show = texel > shape.finest_feature * 1.01;
        let is_dense = !land.is_measured() && texel < pixel * MAX_TEXEL_PIXELS;
        let allowance = if is_dense { DENSE_ERROR_FACTOR } else { 1.0 };
        let strays = f64::from(shape.error) > max_error * allowance * sample.tolerance;
        // A cliff with no width would never be drawn closely enough.
        let strays = strays && (shape.frame.is_none() || texel > pixel * MIN_TEXEL_PIXELS);
        let is_too_coarse = strays || is_blurry && has_more_to_show;
        if may_split && texel > MIN_TEXEL && is_too_coarse {
            return None;
        }

        if is_seen && !sample.is_only_sample {
            let rise = self.toward_sun.map(|sun| sun.dot(up)).filter(|&rise| rise > 0.0);
            let share = rise.unwrap_or(1.0).clamp(MIN_ERROR_SHARE, MAX_ERROR_SHARE);
            max_error *= if land.is_measured() { share } else { 1.0 } * sample.tolerance;
        }
        if is_seen && land.globe().is_some() {
            max_error = max_error.min(MAX_GLOBE_ERROR);
        }
        Some(Leaf {
            tile,
            tolerance: Tolerance::near(max_error),
            is_hidden,
            needs_maps: is_seen || shape.has_holes,
            shape,
        })
    }
}

/// Whether the planet hides all of a patch. Its land lies between two `heights`.
fn is_past_horizon(globe: &Globe, patch: Patch, [lowest, highest]: [f64; 2], eye: DVec3) -> bool {
    // For the ellipsoid's departure from a sphere.
    const SLACK: f64 = 1.02;
    let radius = globe.ellipsoid.radius + lowest;
    let to_horizon = |height: f64| (radius / (radius + (height - lowest).max(0.0))).acos();
    let up = |uv: DVec2| patch.site(uv).up(globe);
    let middle = up(DVec2::splat(0.5));
    let to_corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|uv| angle_between(middle, up(uv)));
    let reach =
        to_corners.into_iter().fold(0.0, f64::max) + to_horizon(highest) + to_horizon(globe.geodetic(eye).altitude);
    angle_between(middle, globe.ellipsoid.up_at(globe.body_fixed(eye))) > reach * SLACK
}

/// In the patch's own frame, of land that lies between two `heights`.
fn rough_bounds(land: &MosaicLand, patch: Patch, heights: [f64; 2]) -> Bounds {
    let patch_from_world = land.frame(patch).inverse();
    let sites = [0.0, 0.5, 1.0].map(|y| [0.0, 0.5, 1.0].map(|x| patch.site(DVec2::new(x, y))));
    let points = sites
        .as_flattened()
        .iter()
        .flat_map(|&site| heights.map(|height| land.position(site, height)));
    Bounds::around(points.map(|point| patch_from_world.transform_point3(point)))
}

/// To the eye, of a tile's box.
fn nearest_point(placed: &PlacedBox, shape: &Shape) -> DVec3 {
    if shape.frame.is_none() {
        return placed.nearest_point();
    }
    let eye = placed.eye_from_mesh.inverse().translation;
    placed
        .eye_from_mesh
        .transform_point3(eye.clamp(placed.bounds.min, placed.bounds.max))
}

/// A tile's mesh runs from 0 to 1 along X and Z, and its Y is metres above its lowest point.
pub fn world_from_tile(field: &HeightField, tile: Tile, shape: &Shape) -> DAffine3 {
    let land = &field.land;
    if let Some(frame) = shape.frame {
        return DAffine3::from_translation(field.position)
            * frame
            * DAffine3::from_translation(DVec3::Y * f64::from(shape.lowest));
    }
    let Patch { corner, size } = land.patch(tile);
    let lowest = f64::from(land.lowest());
    let base = lowest + (f64::from(shape.lowest) - lowest) * field.exaggeration;
    let origin = field.position + DVec3::new(corner.offset.x, base, corner.offset.y);
    DAffine3::from_translation(origin) * DAffine3::from_scale(DVec3::new(size.x, field.exaggeration, size.y))
}

pub fn place(field: &HeightField, tile: Tile, shape: &Shape, view: &View) -> PlacedBox {
    view.place_box(&world_from_tile(field, tile, shape), shape.bounds())
}
