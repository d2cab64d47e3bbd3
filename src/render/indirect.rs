//! Gathers one view's indirect light, for many samples to look up.
//!
//! The view's G-buffer is drawn once more, at the middle of those samples' time. Rays light the points in it.

use glam::{DVec3, UVec2, Vec3};

use super::{
    context::RenderContext,
    gpu::{
        commands::{Commands, DepthAccess},
        device::Gpu,
        readback::Readback,
        uniforms::UniformBuffer,
    },
    passes::{
        gbuffer::{GBuffer, GBufferDraw},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::Batcher,
        drawables::Drawables,
        gathers::Gather,
        indirect_buffer::{IndirectBuffer, pack_shares, pack_texel},
        view_plan::MeshBindings,
        view_uniforms::ViewUniforms,
        views::RenderView,
    },
    view::Rect,
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{Snapshot, material::Material, sampling::Sample},
    trace::{GatherSettings, Gathered, GatheredView, PackedSurface, Receiver, SceneSubsets, Tracer},
};

/// Where roughness maps make fewer of a view's texels smooth, those are gathered like the rest.
const MIN_SMOOTH_SHARE: f32 = 0.005;

/// A view, at the resolution of its indirect buffer.
pub struct SmallView {
    pub render_view: RenderView,
    /// Of the whole picture, and of the view's own part.
    size: UVec2,
    rect: Rect,
    /// With a refraction background, the opaque surfaces and then the transmissive ones.
    gbuffers: Vec<SmallGBuffer>,
}

struct SmallGBuffer {
    /// Of the view's own part.
    surfaces: Grid<PackedSurface>,
    /// Of the whole picture.
    depths: Grid<f32>,
}

impl SmallView {
    pub fn draw(
        context: &mut RenderContext,
        snapshot: &Snapshot,
        render_view: RenderView,
        gather: &Gather,
    ) -> Result<Self> {
        let view = &render_view.view;
        let size = if render_view.is_faint() {
            (gather.size + 1) / 2
        } else {
            gather.size
        };
        let scale = size.as_dvec2() / view.size.as_dvec2();
        let rect = Rect {
            min: (view.scissor.min.as_dvec2() * scale).as_uvec2(),
            max: (view.scissor.max.as_dvec2() * scale).ceil().as_uvec2().min(size),
        };
        let mut small = Self {
            render_view,
            size,
            rect,
            gbuffers: Vec::new(),
        };
        let mut refractions = snapshot.materials.iter().filter_map(Material::refraction);
        let has_background = refractions.any(|refraction| small.render_view.needs_background_for(refraction, snapshot));
        let layers: &[&[bool]] = if has_background {
            &[&[false], &[true]]
        } else {
            &[&[false, true]]
        };
        for transmissive in layers {
            small
                .gbuffers
                .push(small.draw_gbuffer(context, snapshot, gather, transmissive)?);
        }
        Ok(small)
    }

    /// With the LODs of the full-size picture. It has the materials whose `is_transmissive` is among those given.
    fn draw_gbuffer(
        &self,
        context: &mut RenderContext,
        snapshot: &Snapshot,
        gather: &Gather,
        transmissive: &[bool],
    ) -> Result<SmallGBuffer> {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let view = &self.render_view.view;
        let sample = &gather.sample;
        let mut uniforms = UniformBuffer::default();
        let drawables = Drawables::new(resources, &mut uniforms, snapshot, sample, view, None);
        let view_offset = uniforms.push(&ViewUniforms::new(view, &Sample { count: 1, ..*sample }));
        let mut selected = drawables.in_view(true);
        selected.retain(|&drawable| transmissive.contains(&drawables.material(drawable).features.is_transmissive));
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
            surfaces: targets.indirect_gbuffer.sized(gpu, gather.size),
            emission: None,
            layers: None,
            depth: targets.indirect_depth.sized(gpu, gather.size),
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
            traces_solids: false,
            wireframe_offset: None,
            shows_lods: false,
        };
        let mut commands = Commands::new(gpu, "uploads");
        passes.gbuffer.record(&mut commands, &gbuffer, &draw);
        commands.submit();
        Ok(SmallGBuffer {
            surfaces: Readback::start_part(gpu, &gbuffer.surfaces, self.rect.min, self.rect.size())?.wait()?,
            depths: passes.depth_copy.read_back(&gbuffer.depth)?,
        })
    }

    /// `None` if it shows only sky.
    pub fn light(
        &self,
        gpu: &Gpu,
        tracer: &mut Tracer<'_>,
        subsets: &SceneSubsets,
        gather: &Gather,
    ) -> Result<Option<IndirectBuffer>> {
        let view = &self.render_view.view;
        let receivers = self.receivers(tracer.scene.origin);
        let count = receivers.pixels.iter().flatten().count();
        if count == 0 {
            return Ok(None);
        }
        let is_smooth = |receiver: &&Receiver| receiver.surface.finish().is_smooth();
        let smooth_share = receivers.pixels.iter().flatten().filter(is_smooth).count() as f32 / count as f32;
        let may_skip = self.gbuffers.len() == 1 && !self.render_view.is_faint();
        let skips_smooth_lobes = may_skip && smooth_share >= MIN_SMOOTH_SHARE;
        let first_transmissive_row = self.rect.size().y * (self.gbuffers.len() as u32 - 1);
        // No rays follow the lobes in a refraction background, but they do those of the surfaces before it.
        let traces_last_gbuffer = skips_smooth_lobes || self.gbuffers.len() > 1 && !self.render_view.is_faint();
        let settings = GatherSettings {
            pairs: gather.pairs,
            seed: gather.sample.index,
            first_traced_row: if traces_last_gbuffer {
                first_transmissive_row
            } else {
                u32::MAX
            },
        };
        let GatheredView { light, tints, caught } = tracer.gather(&receivers, subsets, settings)?;

        let peaks = light
            .pixels
            .iter()
            .map(|texel| texel.diffuse.max(texel.specular).max_element());
        let radiance_scale = peaks.fold(1e-20, f32::max);
        // For something thin or fast, which a sample shows where the buffer has only sky.
        let mean = light.pixels.iter().map(|texel| texel.diffuse.as_dvec3()).sum::<DVec3>() / count as f64;
        let fallback = Gathered {
            diffuse: mean.as_vec3(),
            specular: mean.as_vec3(),
            hidden_lights: 0,
        };
        let no_surface = pack_texel(fallback, radiance_scale, f32::INFINITY, Vec3::Y);
        let eye = (view.eye - tracer.scene.origin).as_vec3();
        let forward = view.forward.as_vec3();
        let mut texels = Grid::from_fn(light.size, |x, y| {
            receivers.at(x, y).map_or(no_surface, |receiver| {
                let depth = (receiver.position - eye).dot(forward);
                pack_texel(light.at(x, y), radiance_scale, depth, receiver.surface.face_normal())
            })
        });
        let has_shares = tints.is_some() || caught.is_some();
        if has_shares {
            let share =
                |shares: &Option<Grid<Vec3>>, index: usize| shares.as_ref().map_or(Vec3::ONE, |all| all.pixels[index]);
            let pack = |index: usize| pack_shares(share(&tints, index), share(&caught, index));
            texels.pixels.extend((0..light.pixels.len()).map(pack));
            texels.size.y *= 2;
        }
        let format = wgpu::TextureFormat::Rgba32Uint;
        Ok(Some(IndirectBuffer {
            texels: gpu.texture("indirect buffer", texels.size, format, 1, &texels.pixels),
            view: view.clone(),
            size: self.size,
            rect: self.rect,
            radiance_scale,
            first_transmissive_row,
            first_shares_row: has_shares.then_some(light.size.y),
            skips_smooth_lobes,
        }))
    }

    /// Those of each G-buffer, one below the other. Their positions count from `origin`.
    fn receivers(&self, origin: DVec3) -> Grid<Option<Receiver>> {
        let view = &self.render_view.view;
        let rows = self.rect.size().y;
        let texel_pixels = view.size.as_dvec2() / self.size.as_dvec2();
        Grid::from_fn(self.rect.size() * UVec2::new(1, self.gbuffers.len() as u32), |x, y| {
            let gbuffer = &self.gbuffers[(y / rows) as usize];
            let texel = self.rect.min + UVec2::new(x, y % rows);
            let pixel = (texel.as_dvec2() + 0.5) * texel_pixels;
            let depth = gbuffer.depths.at(texel.x, texel.y);
            (depth > 0.0).then(|| view.receiver(pixel, depth, gbuffer.surfaces.at(x, y % rows), origin))
        })
    }
}
