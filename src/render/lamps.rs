//! One sample's point on each lamp, and the shadow maps drawn from there: a cube's six faces, or one for a narrow spot.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, Vec3};

use super::{
    batches::{Batch, Batcher},
    commands::{Commands, Depth},
    device::Gpu,
    mesh_pass::{MeshPass, Output, Resources, ViewBlock},
    meshes::Meshes,
    outlooks::Outlook,
    sample_scene::SampleScene,
    uniforms::Uniforms,
    view::View,
};
use crate::snapshot::{Lamp, RenderSettings, sampling::Sample};

/// All the maps together have this many texels for each of the picture's pixels, within these sides.
const TEXELS_A_PIXEL: f64 = 8.0;
const SIDES: [f64; 2] = [192.0, 2048.0];

/// A spot up to this half-angle, in radians, has one map.
const WIDEST_SINGLE: f32 = 1.0;

/// Room around a face, in texels, for the shift of its grid and for the search for soft shadows.
const MARGIN: f64 = 6.0;

/// Metres. Narrower than this, the samples' own shadows blend with no bands.
const SHARP_SHARE: f64 = 0.015;

/// `Lamp` in lamp.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LampBlock {
    position: Vec3,
    share: f32,
    intensity: Vec3,
    inverse_range: f32,
    rows: [[f32; 4]; 3],
    mapping: [f32; 4],
}

struct Shone {
    lamp: Lamp,
    /// This sample's point on it, in the world.
    point: DVec3,
    first_tile: u32,
    /// Texels for a unit of tangent.
    zoom: f64,
}

/// A tile's corner, its view block and its draws.
type Map = (UVec2, u32, Vec<Batch>);

pub struct Lamps {
    list: Vec<Shone>,
    side: u32,
    columns: u32,
    pub atlas_size: UVec2,
    /// Where a map's axis meets its tile.
    middle: DVec2,
    /// Of a lamp's radius, that one sample stands for.
    share: f64,
    turn: f64,
    maps: Vec<Map>,
}

fn faces_of(lamp: &Lamp) -> std::ops::Range<usize> {
    if lamp.cone.is_some_and(|[_, outer]| outer <= WIDEST_SINGLE) {
        5..6
    } else {
        0..6
    }
}

impl Lamps {
    pub fn new(lamps: &[Lamp], settings: &RenderSettings, sample: &Sample, longest_side: u32) -> Self {
        let tiles = lamps.iter().map(|lamp| faces_of(lamp).len() as u32).sum::<u32>().max(1);
        let columns = f64::from(tiles).sqrt().ceil() as u32;
        let even_share = (TEXELS_A_PIXEL * f64::from(settings.size.element_product()) / f64::from(tiles.max(4))).sqrt();
        let side = (even_share.clamp(SIDES[0], SIDES[1]) as u32).min(longest_side / columns);
        // The disc, wrapped on a sphere that looks as wide from every side.
        let height = if settings.samples == 1 {
            0.0
        } else {
            1.0 - 2.0 * sample.light.length_squared()
        };
        let around = sample.light.normalize_or_zero() * (1.0 - height * height).max(0.0).sqrt();
        let (offset, mut next_tile) = (DVec3::new(around.x, height, around.y) * 0.75f64.sqrt(), 0);
        let shine = |lamp: &Lamp| {
            let first_tile = next_tile;
            next_tile += faces_of(lamp).len() as u32;
            let tangent = lamp
                .cone
                .filter(|_| faces_of(lamp).len() == 1)
                .map_or(1.0, |[_, outer]| f64::from(outer).tan());
            let zoom = (f64::from(side) / 2.0 - MARGIN) / tangent;
            Shone {
                lamp: *lamp,
                point: lamp.position + offset * lamp.radius,
                first_tile,
                zoom,
            }
        };
        Self {
            list: lamps.iter().map(shine).collect(),
            side,
            columns,
            atlas_size: UVec2::new(columns, tiles.div_ceil(columns)) * side,
            middle: f64::from(side) / 2.0 + 2.0 * (DVec2::new(sample.choice[1], sample.choice[2]) - 0.5),
            share: if settings.samples == 1 {
                0.0
            } else {
                f64::from(settings.samples).sqrt().recip()
            },
            turn: sample.choice[3],
            maps: Vec::new(),
        }
    }

    /// Chooses what each map draws. One that lights nothing in any view is left blank.
    pub fn plan(
        &mut self,
        (gpu, meshes): (&Gpu, &mut Meshes),
        (scene, batcher): (&SampleScene<'_>, &mut Batcher<'_>),
        outlooks: &[Outlook],
        culling: bool,
        (uniforms, plain): (&mut Uniforms, ViewBlock),
    ) {
        for shone in &self.list {
            let (lamp, source) = (&shone.lamp, shone.point - scene.view.eye);
            let is_bulb = |index: usize| {
                scene
                    .snapshot
                    .instances
                    .get(index)
                    .is_some_and(|each| scene.snapshot.is_bulb(each, lamp))
            };
            let bulbs: Vec<usize> = (0..scene.placed.len()).filter(|&index| is_bulb(index)).collect();
            for (tile, face) in (shone.first_tile..).zip(faces_of(lamp)) {
                let axes = DMat3::from_quat(lamp.rotation);
                let [across, up, out] = [1, 2, 0].map(|step| axes.col((face / 2 + step) % 3));
                let out = if face % 2 == 0 { out } else { -out };
                let tangent = f64::from(self.side) / 2.0 / shone.zoom * 1.01;
                let edges = [across + up, across - up, up - across, -across - up].map(|corner| out + corner * tangent);
                let misses = |view: &View| {
                    let is_outside = |side: &DVec4| {
                        side.dot((shone.point - view.eye).extend(1.0)) < 0.0
                            && edges.iter().all(|edge| side.truncate().dot(*edge) < 0.0)
                    };
                    view.sides.iter().any(is_outside)
                };
                if outlooks.iter().all(|outlook| misses(&outlook.view)) {
                    continue;
                }
                let from_source = |row: DVec3| row.extend(-row.dot(source));
                let (scale, shift) = (
                    2.0 * shone.zoom / f64::from(self.side),
                    2.0 * self.middle / f64::from(self.side) - 1.0,
                );
                let [x, y, w] = [across * scale + out * shift.x, -up * scale - out * shift.y, out].map(from_source);
                let clip_from_eye = DMat4::from_cols(x, y, DVec4::W * Lamp::NEAR, w).transpose();
                let within = |index: usize| {
                    [w + x, w - x, w + y, w - y]
                        .into_iter()
                        .all(|side| scene.placed[index].reaches(side))
                };
                let mut casters = scene.choose(culling, within);
                casters.retain(|index| !bulbs.contains(index));
                let is_flipped = face % 2 == 0;
                let batches = batcher.batch_for_lamp(gpu, meshes, &casters, source, shone.zoom.recip(), is_flipped);
                let corner = UVec2::new(tile % self.columns, tile / self.columns) * self.side;
                self.maps
                    .push((corner, uniforms.push(&plain.through(clip_from_eye)), batches));
            }
        }
    }

    pub fn draw_shadows(
        &self,
        commands: &mut Commands,
        atlas: &wgpu::TextureView,
        meshes: &mut MeshPass,
        resources: &Resources<'_>,
    ) {
        let mut pass = commands.begin_pass("lamp shadows", &[], atlas, Depth::Clear);
        for (corner, view, batches) in &self.maps {
            pass.set_viewport(
                corner.x as f32,
                corner.y as f32,
                self.side as f32,
                self.side as f32,
                0.0,
                1.0,
            );
            pass.set_scissor_rect(corner.x, corner.y, self.side, self.side);
            meshes.draw(&mut pass, resources, Output::Depth, *view, batches);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// `LampAtlas` in lamp.wgsl.
    pub fn atlas_block(&self) -> [f32; 4] {
        [
            self.side as f32,
            self.columns as f32,
            Lamp::NEAR as f32,
            self.turn as f32,
        ]
    }

    /// As a view from `eye` sees them.
    pub fn blocks(&self, eye: DVec3) -> Vec<LampBlock> {
        let block = |Shone {
                         lamp,
                         point,
                         first_tile,
                         zoom,
                     }: &Shone| {
            let ([scale, offset], axes) = (lamp.cone_ramp(), DMat3::from_quat(lamp.rotation).as_mat3());
            let beside = [scale, offset, lamp.radius.powi(2) as f32];
            let tile = if faces_of(lamp).len() == 1 {
                -1.0 - *first_tile as f32
            } else {
                *first_tile as f32
            };
            LampBlock {
                position: (*point - eye).as_vec3(),
                share: (lamp.radius * self.share) as f32,
                intensity: lamp.intensity,
                inverse_range: lamp.range.recip(),
                rows: [0, 1, 2].map(|axis| axes.col(axis).extend(beside[axis]).into()),
                mapping: [*zoom as f32, self.middle.x as f32, self.middle.y as f32, tile],
            }
        };
        self.list.iter().map(block).collect()
    }
}

impl LampBlock {
    /// Whether the samples alone would show its penumbra as bands.
    pub fn softens(&self) -> bool {
        f64::from(self.share) > SHARP_SHARE
    }
}
