//! Finds a frame's indirect light, for all its samples to look up.
//!
//! Each view's G-buffer is drawn once more, small and at the middle of the shutter. The CPU lights the points in it.

use glam::{DVec3, DVec4, UVec2, Vec2, Vec3};
use half::f16;

use super::{
    context::RenderContext,
    gpu::{
        commands::{Commands, DepthAccess},
        device::Gpu,
        readback::read_back,
        uniforms::UniformBuffer,
    },
    passes::{
        gbuffer::{GBuffer, GBufferDraw},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::Batcher,
        drawables::Drawables,
        indirect_buffer::{IndirectBuffer, IndirectLight, NO_SURFACE, ShardProbes, pack_texel},
        view_plan::MeshBindings,
        view_uniforms::ViewUniforms,
        views::{RenderView, render_views},
    },
    resources::{octahedral, sky::HALF_FLOAT_PEAK},
    view::Rect,
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{Pane, RenderSettings, Snapshot, material::Material, sampling::Sample},
    trace::{Bounce, Lit, Receiver, Split},
};

/// A buffer has about this many rows, as far as the size of its texels allows.
const ROWS: f64 = 240.0;
const MIN_TEXEL_PIXELS: f64 = 2.0;
const MAX_TEXEL_PIXELS: f64 = 5.0;

/// A view with less throughput has texels and probes twice as far apart.
const FAINT_THROUGHPUT: f32 = 0.25;

/// Probes stand this share of the picture's height apart, and at least so many pixels.
const PROBE_SPACING: f64 = 1.0 / 12.0;
const MIN_PROBE_SPACING_PIXELS: f64 = 16.0;

const SHARD_PROBE_SIDE: u32 = 96;

/// `snapshot` is the middle of the shutter, and `last` its end.
pub fn indirect_light(
    context: &mut RenderContext,
    bounce: &mut Bounce,
    settings: &RenderSettings,
    snapshot: &Snapshot,
    last: &Snapshot,
) -> Result<IndirectLight> {
    let mut light = IndirectLight::unoccluded();
    let has_solids = snapshot
        .instances
        .iter()
        .any(|instance| snapshot.materials[instance.material].layers.liquid.is_none());
    let bounces = settings.bounce && has_solids;
    let broken: Vec<&Pane> = last.panes.iter().filter(|pane| pane.broken().is_some()).collect();
    if !bounces && broken.is_empty() {
        return Ok(light);
    }

    let mut views = render_views(snapshot, settings, &Sample::CENTRE);
    views.retain(|view| bounces && view.lake.is_none());
    let drawn = views.into_iter().map(|view| SmallView::draw(context, snapshot, view));
    let drawn: Vec<SmallView> = drawn.collect::<Result<_>>()?;
    let lit = bounce.prepare(snapshot);
    for small in drawn {
        let buffer = small.light(context.gpu(), &lit);
        light.buffers.insert(small.render_view.path, buffer);
    }

    // Rain over terrain is in the open.
    let has_enclosed_droplets = snapshot.has_droplets() && snapshot.fields.is_empty();
    if bounces && (snapshot.fog.is_some() || !snapshot.panes.is_empty() || has_enclosed_droplets) {
        light.ambient = Split {
            sky: 0.0,
            rest: lit.glow_at(snapshot.camera.position),
        };
    }
    if !broken.is_empty() {
        light.shard_probes = Some(shard_probes(context.gpu(), &lit, &broken));
    }
    Ok(light)
}

fn shard_probes(gpu: &Gpu, lit: &Lit<'_>, panes: &[&Pane]) -> ShardProbes {
    let direction = |x: u32, y: u32| octahedral::texel_direction(x, y, SHARD_PROBE_SIDE);
    let trace = |pane: &&Pane| {
        lit.seen_from(pane.position, UVec2::splat(SHARD_PROBE_SIDE), direction)
            .pixels
    };
    let seen: Vec<Split> = panes.iter().flat_map(trace).collect();
    let scale = seen.iter().map(|seen| seen.rest.max_element()).fold(1e-20, f32::max) / HALF_FLOAT_PEAK;
    let encode = |seen: &Split| (seen.rest / scale).extend(seen.sky).to_array().map(f16::from_f32);
    let texels: Vec<[f16; 4]> = seen.iter().map(encode).collect();
    let size = UVec2::new(1, panes.len() as u32) * SHARD_PROBE_SIDE;
    ShardProbes {
        texels: gpu.texture("shard probes", size, wgpu::TextureFormat::Rgba16Float, 1, &texels),
        scale,
    }
}

/// A view, at the resolution of its indirect buffer.
struct SmallView {
    render_view: RenderView,
    /// Of the targets, which all views share.
    target_size: UVec2,
    /// Of the whole picture, and of the view's own part.
    size: UVec2,
    rect: Rect,
    /// The opaque surfaces, and then any transmissive ones.
    gbuffers: Vec<SmallGBuffer>,
}

struct SmallGBuffer {
    surfaces: Grid<[u32; 4]>,
    depths: Grid<f32>,
}

impl SmallView {
    fn draw(context: &mut RenderContext, snapshot: &Snapshot, render_view: RenderView) -> Result<Self> {
        let view = &render_view.view;
        let texel_pixels = (f64::from(view.size.y) / ROWS).clamp(MIN_TEXEL_PIXELS, MAX_TEXEL_PIXELS);
        let target_size = (view.size.as_dvec2() / texel_pixels).ceil().as_uvec2();
        let size = if render_view.throughput < FAINT_THROUGHPUT {
            (target_size + 1) / 2
        } else {
            target_size
        };
        let scale = size.as_dvec2() / view.size.as_dvec2();
        let rect = Rect {
            min: (view.scissor.min.as_dvec2() * scale).as_uvec2(),
            max: (view.scissor.max.as_dvec2() * scale).ceil().as_uvec2().min(size),
        };
        let mut small = Self {
            render_view,
            target_size,
            size,
            rect,
            gbuffers: Vec::new(),
        };
        small.gbuffers.push(small.draw_gbuffer(context, snapshot, false)?);
        if snapshot.materials.iter().any(Material::is_transmissive) {
            small.gbuffers.push(small.draw_gbuffer(context, snapshot, true)?);
        }
        Ok(small)
    }

    /// With the LODs of the full-size picture.
    fn draw_gbuffer(
        &self,
        context: &mut RenderContext,
        snapshot: &Snapshot,
        is_transmissive: bool,
    ) -> Result<SmallGBuffer> {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let view = &self.render_view.view;
        let sample = &Sample::CENTRE;
        let mut uniforms = UniformBuffer::default();
        let drawables = Drawables::new(resources, &mut uniforms, snapshot, sample, view, None);
        let view_offset = uniforms.push(&ViewUniforms::new(view, sample, 1));
        let mut selected = drawables.in_view(true);
        selected.retain(|&drawable| drawables.material(drawable).features.is_transmissive == is_transmissive);
        let mut batcher = Batcher::new(&drawables);
        let batches = batcher.for_view(resources, &selected, sample);

        let gpu = &resources.gpu;
        let buffers = batcher.upload(gpu);
        let meshes = MeshBindings {
            drawables,
            uniforms: resources.upload(uniforms),
            buffers,
        };
        let gbuffer = GBuffer {
            surfaces: targets.indirect_gbuffer.sized(gpu, self.target_size),
            emission: None,
            layers: None,
            depth: targets.indirect_depth.sized(gpu, self.target_size),
        };
        let draw = GBufferDraw {
            label: "indirect gbuffer",
            meshes: MeshDraw {
                meshes: &meshes,
                view_offset,
                batches: &batches,
            },
            viewport: Rect::at(UVec2::ZERO, self.size),
            scissor: self.rect,
            depth_access: DepthAccess::Clear,
            wireframe_offset: None,
            shows_lods: false,
        };
        let mut commands = Commands::new(gpu, "uploads");
        passes.gbuffer.record(&mut commands, &gbuffer, &draw);
        commands.submit();
        Ok(SmallGBuffer {
            surfaces: read_back(gpu, &gbuffer.surfaces)?,
            depths: passes.depth_copy.read_back(&gbuffer.depth)?,
        })
    }

    fn light(&self, gpu: &Gpu, lit: &Lit<'_>) -> IndirectBuffer {
        let view = &self.render_view.view;
        let receivers = self.receivers(lit.origin());
        let light = lit.light(&receivers, self.rect.min.as_ivec2());
        let peaks = light
            .pixels
            .iter()
            .map(|texel| texel.matt.rest.max(texel.glossy.rest).max_element());
        let radiance_scale = peaks.fold(1e-20, f32::max);
        let eye = (view.eye - lit.origin()).as_vec3();
        let forward = view.forward.as_vec3();
        let texels = Grid::from_fn(light.size, |x, y| {
            let Some(receiver) = receivers.at(x, y) else {
                return NO_SURFACE;
            };
            let depth = (receiver.position - eye).dot(forward);
            pack_texel(light.at(x, y), radiance_scale, depth, receiver.face_normal)
        });
        IndirectBuffer {
            texels: gpu.texture(
                "indirect buffer",
                texels.size,
                wgpu::TextureFormat::Rgba32Uint,
                1,
                &texels.pixels,
            ),
            view: view.clone(),
            size: self.size,
            rect: self.rect,
            radiance_scale,
            first_transmissive_row: self.rect.size().y * (self.gbuffers.len() as u32 - 1),
        }
    }

    /// Those of each G-buffer, one below the other. Their positions count from `origin`.
    fn receivers(&self, origin: DVec3) -> Grid<Option<Receiver>> {
        let view = &self.render_view.view;
        let rows = self.rect.size().y;
        let texel_pixels = view.size.as_dvec2() / self.size.as_dvec2();
        let mut probe_pixels = (f64::from(view.size.y) * PROBE_SPACING).max(MIN_PROBE_SPACING_PIXELS);
        if self.render_view.throughput < FAINT_THROUGHPUT {
            probe_pixels *= 2.0;
        }
        Grid::from_fn(self.rect.size() * UVec2::new(1, self.gbuffers.len() as u32), |x, y| {
            let gbuffer = &self.gbuffers[(y / rows) as usize];
            let texel = self.rect.min + UVec2::new(x, y % rows);
            let pixel = (texel.as_dvec2() + 0.5) * texel_pixels;
            let depth = gbuffer.depths.at(texel.x, texel.y);
            let point = (view.eye_from_pixel * DVec4::new(pixel.x, pixel.y, depth.into(), 1.0)).project();
            let surface = PackedSurface(gbuffer.surfaces.at(texel.x, texel.y));
            (depth > 0.0).then(|| Receiver {
                position: (view.eye - origin + point).as_vec3(),
                normal: surface.normal(),
                face_normal: surface.face_normal(),
                toward_eye: view.toward_eye(point).as_vec3(),
                roughness: surface.roughness(),
                is_glossy: surface.has_specular(),
                is_ground: surface.is_ground(),
                pixel: view.pixel_at(point.dot(view.forward)) as f32,
                spacing: (view.pixel_at(point.length()) * probe_pixels) as f32,
            })
        })
    }
}

/// What `pack_surface` in surface.wgsl writes.
#[derive(Clone, Copy)]
struct PackedSurface([u32; 4]);

impl PackedSurface {
    fn normal(self) -> Vec3 {
        let [x, y] = bytemuck::cast::<u32, [i16; 2]>(self.0[0]);
        octahedral::decode(Vec2::new(x.into(), y.into()) / f32::from(i16::MAX))
    }

    fn face_normal(self) -> Vec3 {
        let [_, _, x, y] = bytemuck::cast::<u32, [i8; 4]>(self.0[2]);
        octahedral::decode(Vec2::new(x.into(), y.into()) / f32::from(i8::MAX))
    }

    fn is_ground(self) -> bool {
        self.0[2] & 1 == 1
    }

    fn roughness(self) -> f32 {
        let [roughness, ..] = self.0[3].to_le_bytes();
        f32::from(roughness) / f32::from(u8::MAX)
    }

    fn has_specular(self) -> bool {
        let [_, metallic, specular, _] = self.0[3].to_le_bytes();
        metallic > 0 || specular > 0
    }
}
