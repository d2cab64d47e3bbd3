//! A frame's indirect light, ready for its samples to look up.
//!
//! Each view is drawn once more, small and at the middle of the shutter. The CPU lights the points that it shows.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec3, DVec4, UVec2, Vec2, Vec3};
use half::f16;

use super::{
    Renderer,
    batches::Batcher,
    commands::{Commands, Depth},
    mesh_pass::{Output, Resources, Surfacing, ViewBlock},
    octahedral,
    outlooks::{Outlook, outlooks},
    readback::read_back,
    sample_scene::SampleScene,
    targets::color_attachment,
    uniforms::Uniforms,
    view::{View, Window},
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{RenderSettings, Snapshot, material::Material, sampling::Sample},
    trace::{Indirect, Receiver, Split},
};

/// A sheet has about this many rows, of points that lie from the first to the second of these many pixels apart.
const ROWS: f64 = 240.0;
const PIXELS_APART: [f64; 2] = [2.0, 5.0];

/// A view fainter than this has points twice as far apart.
const FAINT: f32 = 0.25;

/// Probes stand this share of the picture's height apart, and at least so many pixels.
const PROBE_SPACING: [f64; 2] = [1.0 / 12.0, 16.0];

const ENVIRONMENT_SIDE: u32 = 96;

/// `Sheet` in indirect.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SheetBlock {
    sheet_from_eye: [f32; 16],
    last_and_nudge: [f32; 4],
    scales: [f32; 4],
}

pub struct Sheet {
    pub texels: wgpu::TextureView,
    view: View,
    /// Of the whole picture and of the view's own part, in points.
    size: UVec2,
    window: Window,
    scale: f32,
    /// Clear surfaces have rows of their own, after the others'.
    first_clear_row: u32,
}

pub struct Sheets {
    by_path: HashMap<Vec<usize>, Sheet>,
    /// The mean radiance around the camera.
    pub glow: Split,
    /// What each broken pane's shards reflect.
    pub environments: Option<wgpu::TextureView>,
    pub environment_scale: f32,
}

impl Sheets {
    /// A view that shows only away from the middle of the shutter makes do with the sheet of the view that it lies in.
    pub fn of(&self, outlook: &Outlook) -> Option<&Sheet> {
        (0..=outlook.path.len())
            .rev()
            .filter(|_| outlook.lake.is_none())
            .find_map(|length| self.by_path.get(&outlook.path[..length]))
    }
}

impl Sheet {
    pub fn block(&self, view: &View, sample: &Sample) -> SheetBlock {
        let ([x, y, w], half) = (
            [0, 1, 3].map(|row| self.view.clip_from_eye.row(row)),
            self.size.as_dvec2() / 2.0,
        );
        let corner = self.window.min.as_dvec2();
        let rows = DMat4::from_cols(
            (w + x) * half.x - w * corner.x,
            (w - y) * half.y - w * corner.y,
            self.view.forward.extend(0.0),
            w,
        );
        let last = (self.window.max - self.window.min).as_vec2() - 0.5;
        let texel = self.view.pixel_size.as_vec2() * self.view.size.y as f32 / self.size.y as f32;
        SheetBlock {
            sheet_from_eye: (rows.transpose() * DMat4::from_translation(view.eye - self.view.eye))
                .as_mat4()
                .to_cols_array(),
            last_and_nudge: [
                last.x,
                last.y,
                sample.choice[0] as f32 - 0.5,
                sample.choice[3] as f32 - 0.5,
            ],
            scales: [texel.x, texel.y, self.scale, self.first_clear_row as f32],
        }
    }
}

impl Renderer {
    /// `snapshot` is the middle of the shutter, and `last` its end.
    pub(super) fn make_sheets(
        &mut self,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        last: &Snapshot,
    ) -> Result<Sheets> {
        let mut sheets = Sheets {
            by_path: HashMap::new(),
            glow: Split::OPEN,
            environments: None,
            environment_scale: 0.0,
        };
        let broken = last.panes.iter().filter(|pane| pane.broken().is_some());
        let (bounces, has_shards) = (
            settings.bounce
                && snapshot
                    .instances
                    .iter()
                    .any(|each| snapshot.materials[each.material].layers.liquid.is_none()),
            broken.clone().next().is_some(),
        );
        if !bounces && !has_shards {
            return Ok(sheets);
        }
        let view = View::new(&snapshot.camera, settings.size, &Sample::CENTRE);
        let mut outlooks = outlooks(view, snapshot, settings.mirror_depth);
        outlooks.retain(|outlook| bounces && outlook.lake.is_none());
        let kinds = &[false, true][..1 + usize::from(snapshot.materials.iter().any(Material::is_clear))];
        let mut draw = |outlook: &Outlook| {
            kinds
                .iter()
                .map(|&is_clear| self.draw_points(outlook, snapshot, is_clear))
                .collect()
        };
        let drawn: Vec<Vec<Points>> = outlooks.iter().map(&mut draw).collect::<Result<_>>()?;

        let lit = self.bounce.prepare(snapshot);
        for (outlook, points) in outlooks.into_iter().zip(drawn) {
            let Points { size, window, .. } = points[0];
            let rows = window.max.y - window.min.y;
            let (view, to_pixels) = (outlook.view, settings.size.as_dvec2() / size.as_dvec2());
            let pixels_apart = (f64::from(settings.size.y) * PROBE_SPACING[0]).max(PROBE_SPACING[1]);
            let pixels_apart = pixels_apart * if outlook.strength < FAINT { 2.0 } else { 1.0 };
            let receivers = Grid::from_fn(
                (window.max - window.min) * UVec2::new(1, points.len() as u32),
                |x, y| {
                    let (at, Points { packed, depths, .. }) =
                        (window.min + UVec2::new(x, y % rows), &points[(y / rows) as usize]);
                    let (pixel, depth) = ((at.as_dvec2() + 0.5) * to_pixels, depths.at(at.x, at.y));
                    let point = (view.eye_from_pixel * DVec4::new(pixel.x, pixel.y, depth.into(), 1.0)).project();
                    (depth > 0.0).then(|| receiver(packed.at(at.x, at.y), point, &view, lit.origin(), pixels_apart))
                },
            );
            let light = lit.light(&receivers, window.min.as_ivec2());
            let brightest = light
                .pixels
                .iter()
                .map(|each| each.matt.rest.max(each.glossy.rest).max_element());
            let scale = brightest.fold(1e-20, f32::max);
            let (eye, forward) = ((view.eye - lit.origin()).as_vec3(), view.forward.as_vec3());
            let texels = Grid::from_fn(light.size, |x, y| match receivers.at(x, y) {
                Some(at) => pack(light.at(x, y), scale, (at.position - eye).dot(forward), at.face_normal),
                None => [0, 0, 0xffff, 0],
            });
            let texels = self
                .gpu
                .texture("sheet", texels.size, wgpu::TextureFormat::Rgba32Uint, 1, &texels.pixels);
            sheets.by_path.insert(
                outlook.path,
                Sheet {
                    texels,
                    view,
                    size,
                    window,
                    scale,
                    first_clear_row: rows * (points.len() as u32 - 1),
                },
            );
        }
        if bounces
            && (snapshot.fog.is_some()
                || !snapshot.panes.is_empty()
                || snapshot.has_droplets() && snapshot.fields.is_empty())
        {
            sheets.glow = Split {
                sky: 0.0,
                rest: lit.glow_at(snapshot.camera.position),
            };
        }
        if has_shards {
            let toward = |x: u32, y: u32| octahedral::direction_at(x, y, ENVIRONMENT_SIDE);
            let maps: Vec<Split> = broken
                .flat_map(|pane| {
                    lit.seen_from(pane.position, UVec2::splat(ENVIRONMENT_SIDE), toward)
                        .pixels
                })
                .collect();
            let scale = maps.iter().map(|seen| seen.rest.max_element()).fold(1e-20, f32::max) / 32_768.0;
            let texels: Vec<[f16; 4]> = maps
                .iter()
                .map(|seen| (seen.rest / scale).extend(seen.sky).to_array().map(f16::from_f32))
                .collect();
            let size = UVec2::new(ENVIRONMENT_SIDE, texels.len() as u32 / ENVIRONMENT_SIDE);
            sheets.environments =
                Some(
                    self.gpu
                        .texture("environments", size, wgpu::TextureFormat::Rgba16Float, 1, &texels),
                );
            sheets.environment_scale = scale;
        }
        Ok(sheets)
    }

    /// With the meshes and tiles of the full-size picture.
    fn draw_points(&mut self, outlook: &Outlook, snapshot: &Snapshot, is_clear: bool) -> Result<Points> {
        let (gpu, view, sample) = (&self.gpu, &outlook.view, &Sample::CENTRE);
        let apart = (f64::from(view.size.y) / ROWS).clamp(PIXELS_APART[0], PIXELS_APART[1]);
        let whole = (view.size.as_dvec2() / apart).ceil().as_uvec2();
        let size = if outlook.strength < FAINT {
            (whole + 1) / 2
        } else {
            whole
        };
        let to_points = size.as_dvec2() / view.size.as_dvec2();
        let window = Window {
            min: (view.window.min.as_dvec2() * to_points).as_uvec2(),
            max: (view.window.max.as_dvec2() * to_points).ceil().as_uvec2().min(size),
        };

        let mut uniforms = Uniforms::default();
        let scene = SampleScene::new(
            gpu,
            (&mut self.materials, &mut self.tiles),
            &mut uniforms,
            (view.clone(), None),
            snapshot,
            sample,
        );
        let mut batcher = Batcher::new(&scene);
        let chosen = scene.choose(true, |index| {
            scene.placed[index].in_view && scene.material(index).traits.is_clear == is_clear
        });
        let batches = batcher.batch_for_view(gpu, &mut self.meshes, &chosen, sample);
        let view_block = uniforms.push(&ViewBlock::new(view, sample, 1));
        let (uniforms, buffers) = (uniforms.upload(gpu, &self.uniforms_layout), batcher.upload(gpu));
        let resources = Resources {
            gpu,
            uniforms: &uniforms,
            scene: &scene,
            buffers: &buffers,
            later: None,
        };
        let [surfaces, depth] =
            [&mut self.targets.sheet_surfaces, &mut self.targets.sheet_depth].map(|target| target.sized(gpu, whole));
        let mut commands = Commands::new(gpu, "uploads");
        let mut pass = commands.begin_pass(
            "sheet",
            &[color_attachment(&surfaces, false), None, None],
            &depth,
            Depth::Clear,
        );
        pass.set_viewport(0.0, 0.0, size.x as f32, size.y as f32, 0.0, 1.0);
        window.scissor(&mut pass);
        let output = Output::Surfaces(Surfacing {
            is_reflected: view.mirror.is_some(),
            ..Surfacing::default()
        });
        self.mesh_pass.draw(&mut pass, &resources, output, view_block, &batches);
        drop(pass);
        commands.submit();
        Ok(Points {
            size,
            window,
            packed: read_back(gpu, &surfaces)?,
            depths: self.depth_copier.read(gpu, &depth)?,
        })
    }
}

struct Points {
    size: UVec2,
    window: Window,
    packed: Grid<[u32; 4]>,
    depths: Grid<f32>,
}

/// Undoes `pack_surface` in surface.wgsl. `point` is in eye space.
fn receiver(packed: [u32; 4], point: DVec3, view: &View, origin: DVec3, pixels_apart: f64) -> Receiver {
    let [normal_x, normal_y] = bytemuck::cast::<u32, [i16; 2]>(packed[0]);
    let [_, _, face_x, face_y] = bytemuck::cast::<u32, [i8; 4]>(packed[2]);
    let [roughness, metallic, specular, _] = packed[3].to_le_bytes();
    Receiver {
        position: (view.eye - origin + point).as_vec3(),
        normal: octahedral::direction(Vec2::new(normal_x.into(), normal_y.into()) / 32767.0),
        face_normal: octahedral::direction(Vec2::new(face_x.into(), face_y.into()) / 127.0),
        toward_eye: view.toward_eye(point).as_vec3(),
        roughness: f32::from(roughness) / 255.0,
        is_glossy: metallic > 0 || specular > 0,
        is_ground: packed[2] & 1 == 1,
        pixel: view.pixel_at(point.dot(view.forward)) as f32,
        spacing: (view.pixel_at(point.length()) * pixels_apart) as f32,
    }
}

/// What `indirect_light` in indirect.wgsl reads.
fn pack(light: Indirect, scale: f32, depth: f32, face_normal: Vec3) -> [u32; 4] {
    let shared_exponent = |radiance: Vec3| {
        let exponent = (((radiance / scale).max_element() * 1.002).to_bits() >> 23).clamp(96, 127) - 96;
        let [r, g, b] = (radiance / scale / f32::from_bits((exponent + 88) << 23) + 0.5)
            .to_array()
            .map(|level| (level as u32).min(511));
        r | g << 9 | b << 18 | exponent << 27
    };
    let [x, y] = (octahedral::place(face_normal) * 127.0)
        .round()
        .to_array()
        .map(|along| u32::from(along as i8 as u8));
    let [matt, glossy] = [light.matt.sky, light.glossy.sky].map(|share| (share.min(1.0).sqrt() * 4095.0 + 0.5) as u32);
    let depth = (((depth.log2() + 10.0) * 2048.0 + 0.5) as u32).min(0xfffe);
    [
        shared_exponent(light.matt.rest),
        shared_exponent(light.glossy.rest),
        depth | x << 16 | y << 24,
        matt | glossy << 12 | u32::from(light.hidden) << 24,
    ]
}
