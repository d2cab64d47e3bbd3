//! One sample's point on each lamp, and the shadow maps drawn from there: a cube's six faces, or one for a narrow spot.

use std::{mem::offset_of, ops::Range, sync::Arc};

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::{
    batches::LampFace,
    drawables::{Drawables, INSTANCES_PER_TASK},
    shadow_map::{DrawCollector, ShadowMap},
    views::RenderView,
};
use crate::{
    base::profile,
    render::{
        gpu::layout::shader_struct,
        occlusion::{MIN_TRIANGLES_TO_CULL, Occluders, Projection},
        resources::profiles::distinct_profiles,
        view::{Rect, View, from_rows},
    },
    snapshot::{Lamp, Profile, RenderSettings, sampling::Sample},
};

/// All the maps together have this many texels for each of the picture's pixels, within these sides.
const TEXELS_PER_PIXEL: f64 = 8.0;
const MIN_MAP_SIDE: f64 = 192.0;
const MAX_MAP_SIDE: f64 = 2048.0;

/// A spot up to this half-angle, in radians, has one map.
const MAX_SINGLE_MAP_ANGLE: f32 = 1.0;

/// Room around a face, for the jitter of its grid and for the soft shadows' blocker search.
const MARGIN_TEXELS: f64 = 6.0;

/// Metres. With strata narrower than this, the samples' own shadows blend with no bands.
const BANDLESS_STRATUM: f64 = 0.015;

/// A cube's faces are numbered +X, -X, +Y, -Y, +Z, -Z, and a spot shines down -Z.
const CUBE_FACES: Range<usize> = 0..6;
const SPOT_FACE: Range<usize> = 5..6;

shader_struct! {
    /// `Lamp` in lamp.wgsl.
    pub struct LampUniforms {
        position: Vec3,
        stratum_radius: f32,
        intensity: Vec3,
        inverse_range: f32,
        x_axis: Vec3,
        cone_scale: f32,
        y_axis: Vec3,
        cone_offset: f32,
        z_axis: Vec3,
        radius_squared: f32,
        map_centre: Vec2,
        texels_per_tangent: f32,
        first_tile: f32,
        profile_row: f32,
        _padding: [f32; 3],
    }
}

// `read_lamp` in scatter.wgsl finds these in a texture, at 16 bytes a texel.
const _: () = {
    assert!(offset_of!(LampUniforms, inverse_range) == 16 + 12);
    assert!(offset_of!(LampUniforms, x_axis) == 2 * 16);
    assert!(offset_of!(LampUniforms, cone_scale) == 2 * 16 + 12);
    assert!(offset_of!(LampUniforms, y_axis) == 3 * 16);
    assert!(offset_of!(LampUniforms, cone_offset) == 3 * 16 + 12);
    assert!(offset_of!(LampUniforms, z_axis) == 4 * 16);
    assert!(offset_of!(LampUniforms, radius_squared) == 4 * 16 + 12);
    assert!(offset_of!(LampUniforms, profile_row) == 6 * 16);
};

impl LampUniforms {
    /// With no places and no shadow maps yet.
    pub fn of_all(lamps: &[Lamp]) -> Vec<Self> {
        let profiles = distinct_profiles(lamps);
        let index_of = |own: &Arc<Profile>| profiles.iter().position(|each| each.digest == own.digest);
        lamps
            .iter()
            .map(|lamp| Self::new(lamp, lamp.profile.as_ref().and_then(index_of)))
            .collect()
    }

    fn new(lamp: &Lamp, profile: Option<usize>) -> Self {
        let ramp = lamp.cone_ramp();
        let axes = DMat3::from_quat(lamp.rotation).as_mat3();
        Self {
            intensity: lamp.intensity,
            inverse_range: lamp.range.recip(),
            x_axis: axes.x_axis,
            cone_scale: ramp.scale,
            y_axis: axes.y_axis,
            cone_offset: ramp.offset,
            z_axis: axes.z_axis,
            radius_squared: lamp.radius.powi(2) as f32,
            profile_row: profile.map_or(-1.0, |index| (index as u32 * Profile::SIZE.y) as f32),
            ..Self::default()
        }
    }

    pub fn has_profile(&self) -> bool {
        self.profile_row >= 0.0
    }

    /// Whether the samples alone would show its penumbra as bands.
    pub fn needs_soft_shadows(&self) -> bool {
        f64::from(self.stratum_radius) > BANDLESS_STRATUM
    }
}

/// Whether the shadows of so many samples blend by themselves.
pub fn is_bandless(lamp: &Lamp, samples: u32) -> bool {
    lamp.radius / f64::from(samples).sqrt() <= BANDLESS_STRATUM
}

shader_struct! {
    /// `LampAtlas` in lamp.wgsl.
    pub struct LampAtlasUniforms {
        tile_side: f32,
        columns: f32,
        near: f32,
        penumbra_dither: f32,
    }
}

struct LampSample {
    lamp: Lamp,
    unplaced: LampUniforms,
    /// This sample's point on it, in the world.
    point: DVec3,
    first_tile: u32,
    texels_per_tangent: f64,
}

/// Every lamp's maps, as square tiles of one texture.
pub struct LampAtlas {
    lamps: Vec<LampSample>,
    pub size: UVec2,
    tile_side: u32,
    columns: u32,
    /// Where a map's axis meets its tile.
    map_centre: DVec2,
    /// The share of a lamp's radius that one sample stands for.
    stratum: f64,
    penumbra_dither: f64,
}

/// The axes of one face's map, in the world.
struct FaceAxes {
    across: DVec3,
    up: DVec3,
    out: DVec3,
}

impl FaceAxes {
    fn new(lamp: &Lamp, face: usize) -> Self {
        let axes = DMat3::from_quat(lamp.rotation);
        let axis = |step: usize| axes.col((face / 2 + step) % 3);
        Self {
            across: axis(1),
            up: axis(2),
            out: if is_positive(face) { axis(0) } else { -axis(0) },
        }
    }
}

fn is_positive(face: usize) -> bool {
    face.is_multiple_of(2)
}

/// The outer angle of a spot that one map can cover.
fn narrow_cone(lamp: &Lamp) -> Option<f32> {
    lamp.cone
        .map(|cone| cone.outer)
        .filter(|&outer| outer <= MAX_SINGLE_MAP_ANGLE)
}

fn faces_of(lamp: &Lamp) -> Range<usize> {
    if narrow_cone(lamp).is_some() {
        SPOT_FACE
    } else {
        CUBE_FACES
    }
}

/// The sample's point in the unit disc, wrapped on a sphere, so that a lamp looks as wide from every side.
fn point_on_lamp(sample: &Sample) -> DVec3 {
    let height = if sample.is_only_sample {
        0.0
    } else {
        1.0 - 2.0 * sample.light.length_squared()
    };
    let around = sample.light.normalize_or_zero() * (1.0 - height * height).max(0.0).sqrt();
    // Along one axis, a unit sphere's points have a variance of 1/3, and a unit disc's of 1/4.
    DVec3::new(around.x, height, around.y) * 0.75f64.sqrt()
}

impl LampAtlas {
    pub fn new(lamps: &[Lamp], settings: &RenderSettings, sample: &Sample, max_side: u32) -> Self {
        let tiles = lamps.iter().map(|lamp| faces_of(lamp).len() as u32).sum::<u32>().max(1);
        let columns = f64::from(tiles).sqrt().ceil() as u32;
        let budget = TEXELS_PER_PIXEL * f64::from(settings.size.element_product()) / sample.tolerance;
        // One map alone gets no more than a quarter of that.
        let even_side = (budget / f64::from(tiles.max(4))).sqrt();
        let tile_side = (even_side.clamp(MIN_MAP_SIDE, MAX_MAP_SIDE) as u32).min(max_side / columns);

        let offset = point_on_lamp(sample);
        let mut samples = Vec::new();
        let mut next_tile = 0;
        for (lamp, unplaced) in lamps.iter().zip(LampUniforms::of_all(lamps)) {
            let tangent = narrow_cone(lamp).map_or(1.0, |outer| f64::from(outer).tan());
            samples.push(LampSample {
                lamp: lamp.clone(),
                unplaced,
                point: lamp.position + offset * lamp.radius,
                first_tile: next_tile,
                texels_per_tangent: (f64::from(tile_side) / 2.0 - MARGIN_TEXELS) / tangent,
            });
            next_tile += faces_of(lamp).len() as u32;
        }
        Self {
            lamps: samples,
            size: UVec2::new(columns, tiles.div_ceil(columns)) * tile_side,
            tile_side,
            columns,
            map_centre: f64::from(tile_side) / 2.0 + 2.0 * (sample.dither.shadow_grid - 0.5),
            stratum: if sample.is_only_sample {
                0.0
            } else {
                f64::from(sample.count).sqrt().recip()
            },
            penumbra_dither: sample.dither.penumbra,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lamps.is_empty()
    }

    /// A face that lights nothing in any of the `views` is left blank.
    pub fn shadow_maps(&self, draws: &mut DrawCollector<'_>, views: &[RenderView], culling: bool) -> Vec<ShadowMap> {
        let drawables = draws.batcher.drawables();
        let snapshot = drawables.snapshot;
        let mut maps = Vec::new();
        for lamp_sample @ LampSample { lamp, .. } in &self.lamps {
            let source = lamp_sample.point - drawables.view.eye;
            let is_bulb = |&drawable: &usize| snapshot.is_bulb(&snapshot.instances[drawable], lamp);
            let bulbs: Vec<usize> = (0..snapshot.instances.len()).filter(is_bulb).collect();
            for (tile, face) in (lamp_sample.first_tile..).zip(faces_of(lamp)) {
                let axes = FaceAxes::new(lamp, face);
                if views.iter().all(|view| self.misses(lamp_sample, &axes, &view.view)) {
                    continue;
                }
                let [x, y, w] = self.projection_rows(lamp_sample, &axes, source);
                let sides = [w + x, w - x, w + y, w - y];
                let is_within = |drawable: usize| sides.iter().all(|&side| drawables.boxes[drawable].reaches(side));
                let mut casters = drawables.select(culling, is_within);
                casters.retain(|drawable| !bulbs.contains(drawable));
                let clip_from_eye = from_rows(x, y, DVec4::W * Lamp::NEAR, w);
                if culling {
                    profile::stage("occlusion", || {
                        self.cull_hidden(&mut casters, drawables, clip_from_eye, source)
                    });
                }

                let face = LampFace {
                    source,
                    texel: lamp_sample.texels_per_tangent.recip(),
                    is_flipped: is_positive(face),
                };
                let batches = draws.batcher.for_lamp(draws.resources, &casters, &face);
                maps.push(draws.shadow_map(self.tile_rect(tile), clip_from_eye, batches));
            }
        }
        maps
    }

    /// What stands behind another caster changes no texel of a map.
    fn cull_hidden(&self, casters: &mut Vec<usize>, drawables: &Drawables<'_>, clip_from_eye: DMat4, source: DVec3) {
        let triangles: usize = casters.iter().map(|&drawable| drawables.triangle_count(drawable)).sum();
        if triangles < MIN_TRIANGLES_TO_CULL / 4 {
            return;
        }
        let size = UVec2::splat(self.tile_side);
        let mut occluders = Occluders::new(Projection {
            clip_from_eye,
            size,
            scissor: Rect::at(UVec2::ZERO, size),
            clip_plane: None,
        });
        let can_hide = |&drawable: &usize| drawables.tile(drawable).is_none() && drawables.casts_shadow(drawable);
        let candidates = casters.iter().copied().filter(can_hide);
        occluders.draw_instances(drawables.snapshot, &drawables.boxes, candidates, source);
        if let Some(occlusion) = occluders.finish() {
            let is_lit = |drawable: &usize| !occlusion.hides(&drawables.boxes[*drawable]);
            *casters = casters
                .par_iter()
                .copied()
                .with_min_len(INSTANCES_PER_TASK)
                .filter(is_lit)
                .collect();
        }
    }

    fn tile_rect(&self, tile: u32) -> Rect {
        let corner = UVec2::new(tile % self.columns, tile / self.columns) * self.tile_side;
        Rect::at(corner, UVec2::splat(self.tile_side))
    }

    /// Whether a face's whole pyramid lies outside one side of a view.
    fn misses(&self, lamp: &LampSample, &FaceAxes { across, up, out }: &FaceAxes, view: &View) -> bool {
        let tangent = f64::from(self.tile_side) / 2.0 / lamp.texels_per_tangent * 1.01;
        let edges = [across + up, across - up, up - across, -across - up].map(|corner| out + corner * tangent);
        let apex = (lamp.point - view.eye).extend(1.0);
        let is_outside =
            |side: &DVec4| side.dot(apex) < 0.0 && edges.iter().all(|edge| side.truncate().dot(*edge) < 0.0);
        view.sides.iter().any(is_outside)
    }

    /// The X, Y and W rows of a face's `clip_from_eye`. `source` is the lamp in eye space.
    fn projection_rows(
        &self,
        lamp: &LampSample,
        &FaceAxes { across, up, out }: &FaceAxes,
        source: DVec3,
    ) -> [DVec4; 3] {
        let scale = 2.0 * lamp.texels_per_tangent / f64::from(self.tile_side);
        let shift = 2.0 * self.map_centre / f64::from(self.tile_side) - 1.0;
        let rows = [across * scale + out * shift.x, -up * scale - out * shift.y, out];
        rows.map(|row| row.extend(-row.dot(source)))
    }

    pub fn uniforms(&self) -> LampAtlasUniforms {
        LampAtlasUniforms {
            tile_side: self.tile_side as f32,
            columns: self.columns as f32,
            near: Lamp::NEAR as f32,
            penumbra_dither: self.penumbra_dither as f32,
        }
    }

    /// As a view from `eye` sees them.
    pub fn lamp_uniforms(&self, eye: DVec3) -> Vec<LampUniforms> {
        let describe = |sample: &LampSample| LampUniforms {
            position: (sample.point - eye).as_vec3(),
            stratum_radius: (sample.lamp.radius * self.stratum) as f32,
            map_centre: self.map_centre.as_vec2(),
            texels_per_tangent: sample.texels_per_tangent as f32,
            first_tile: if narrow_cone(&sample.lamp).is_some() {
                -1.0 - sample.first_tile as f32
            } else {
                sample.first_tile as f32
            },
            ..sample.unplaced
        };
        self.lamps.iter().map(describe).collect()
    }
}
