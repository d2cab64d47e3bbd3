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

/// The light on one G-buffer's points.
struct GatheredLayer {
    gathered: GatheredView,
    places: Grid<Option<Place>>,
    skips_smooth_lobes: bool,
}

/// What a sample tells its own surface by.
#[derive(Clone, Copy)]
struct Place {
    depth: f32,
    face_normal: Vec3,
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
        let mut layers = Vec::new();
        for index in 0..self.gbuffers.len() {
            layers.push(self.gather_layer(index, tracer, subsets, gather)?);
        }
        let count = layers.iter().flat_map(|layer| &layer.places.pixels).flatten().count();
        if count == 0 {
            return Ok(None);
        }
        let light = || layers.iter().flat_map(|layer| &layer.gathered.light.pixels);
        let peaks = light().map(|texel| texel.diffuse.max(texel.specular).max_element());
        let radiance_scale = peaks.fold(1e-20, f32::max);
        // For something thin or fast, which a sample shows where the buffer has only sky.
        let mean = light().map(|texel| texel.diffuse.as_dvec3()).sum::<DVec3>() / count as f64;
        let fallback = Gathered {
            diffuse: mean.as_vec3(),
            specular: mean.as_vec3(),
            hidden_lights: 0,
        };
        let no_surface = pack_texel(fallback, radiance_scale, f32::INFINITY, Vec3::Y);

        // The layers lie one below the other, and then their shares do.
        let size = self.rect.size();
        let mut texels = Vec::new();
        for GatheredLayer { gathered, places, .. } in &layers {
            let pack = |x: u32, y: u32| match places.at(x, y) {
                Some(place) => pack_texel(gathered.light.at(x, y), radiance_scale, place.depth, place.face_normal),
                None => no_surface,
            };
            texels.append(&mut Grid::from_fn(size, pack).pixels);
        }
        let has_shares = layers
            .iter()
            .any(|layer| layer.gathered.tints.is_some() || layer.gathered.caught.is_some());
        for GatheredLayer { gathered, .. } in layers.iter().filter(|_| has_shares) {
            let pack = |x: u32, y: u32| {
                let share = |shares: &Option<Grid<Vec3>>| shares.as_ref().map_or(Vec3::ONE, |all| all.at(x, y));
                pack_shares(share(&gathered.tints), share(&gathered.caught))
            };
            texels.append(&mut Grid::from_fn(size, pack).pixels);
        }
        let light_rows = size.y * layers.len() as u32;
        let texture_size = size.with_y(texels.len() as u32 / size.x);
        Ok(Some(IndirectBuffer {
            texels: gpu.texture(
                "indirect buffer",
                texture_size,
                wgpu::TextureFormat::Rgba32Uint,
                1,
                &texels,
            ),
            view: self.render_view.view.clone(),
            size: self.size,
            rect: self.rect,
            radiance_scale,
            first_transmissive_row: light_rows - size.y,
            first_shares_row: has_shares.then_some(light_rows),
            skips_smooth_lobes: layers[0].skips_smooth_lobes,
        }))
    }

    fn gather_layer(
        &self,
        index: usize,
        tracer: &mut Tracer<'_>,
        subsets: &SceneSubsets,
        gather: &Gather,
    ) -> Result<GatheredLayer> {
        let view = &self.render_view.view;
        let receivers = self.receivers(&self.gbuffers[index], tracer.scene.origin);
        let count = receivers.pixels.iter().flatten().count();
        let is_smooth = |receiver: &&Receiver| receiver.surface.finish().is_smooth();
        let smooth_share = receivers.pixels.iter().flatten().filter(is_smooth).count() as f32 / count.max(1) as f32;
        // No rays follow the lobes in a refraction background, but they do those of the surfaces before it.
        let is_traced = if self.gbuffers.len() > 1 {
            index > 0
        } else {
            smooth_share >= MIN_SMOOTH_SHARE
        };
        let settings = GatherSettings {
            pairs: gather.pairs,
            seed: gather.sample.index,
            skips_smooth_lobes: is_traced && !self.render_view.is_faint(),
        };
        let gathered = tracer.gather(&receivers, subsets, settings)?;
        let eye = (view.eye - tracer.scene.origin).as_vec3();
        let place = |receiver: Receiver| Place {
            depth: (receiver.position - eye).dot(view.forward.as_vec3()),
            face_normal: receiver.surface.face_normal(),
        };
        Ok(GatheredLayer {
            gathered,
            places: Grid::from_fn(receivers.size, |x, y| receivers.at(x, y).map(place)),
            skips_smooth_lobes: settings.skips_smooth_lobes,
        })
    }

    /// Their positions count from `origin`.
    fn receivers(&self, gbuffer: &SmallGBuffer, origin: DVec3) -> Grid<Option<Receiver>> {
        let view = &self.render_view.view;
        let texel_pixels = view.size.as_dvec2() / self.size.as_dvec2();
        Grid::from_fn(self.rect.size(), |x, y| {
            let texel = self.rect.min + UVec2::new(x, y);
            let pixel = (texel.as_dvec2() + 0.5) * texel_pixels;
            let depth = gbuffer.depths[texel];
            (depth > 0.0).then(|| view.receiver(pixel, depth, gbuffer.surfaces.at(x, y), origin))
        })
    }
}
