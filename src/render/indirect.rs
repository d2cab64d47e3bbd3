//! Reads a view's G-buffers back, lights their points with the CPU's rays, and uploads the indirect buffer.

use glam::{DVec3, UVec2, Vec3};

use super::{
    context::RenderContext,
    gather_view::{GatherView, Surfaces},
    gpu::{device::Gpu, readback::Readback},
    plan::{
        gathers::Gather,
        indirect_buffer::{IndirectBuffer, pack_shares, pack_texel},
    },
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::Snapshot,
    trace::{GatherSettings, Gathered, GatheredView, PackedSurface, Receiver, SceneSubsets, Tracer},
};

/// Where roughness maps make fewer of a view's texels smooth, those are gathered like the rest.
const MIN_SMOOTH_SHARE: f32 = 0.005;

/// A view, with its G-buffers read back.
pub struct SmallView {
    pub view: GatherView,
    gbuffers: Vec<SmallGBuffer>,
}

struct SmallGBuffer {
    kind: Surfaces,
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
    pub fn draw(context: &mut RenderContext, snapshot: &Snapshot, view: GatherView, gather: &Gather) -> Result<Self> {
        let mut gbuffers = Vec::new();
        for &kind in view.layers {
            let gbuffer = view.draw(context, snapshot, gather, kind);
            let surfaces = Readback::start_part(context.gpu(), &gbuffer.surfaces, view.rect.min, view.rect.size())?;
            gbuffers.push(SmallGBuffer {
                kind,
                surfaces: surfaces.wait()?,
                depths: context.passes.depth_copy.read_back(&gbuffer.depth)?,
            });
        }
        Ok(Self { view, gbuffers })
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
        for gbuffer in &self.gbuffers {
            layers.push(self.gather_layer(gbuffer, tracer, subsets, gather)?);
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
        let size = self.view.rect.size();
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
            view: self.view.render_view.view.clone(),
            size: self.view.size,
            rect: self.view.rect,
            radiance_scale,
            first_transmissive_row: light_rows - size.y,
            first_shares_row: has_shares.then_some(light_rows),
            skips_smooth_lobes: layers[0].skips_smooth_lobes,
        }))
    }

    fn gather_layer(
        &self,
        gbuffer: &SmallGBuffer,
        tracer: &mut Tracer<'_>,
        subsets: &SceneSubsets,
        gather: &Gather,
    ) -> Result<GatheredLayer> {
        let view = &self.view.render_view.view;
        let receivers = self.receivers(gbuffer, tracer.scene.origin);
        let count = receivers.pixels.iter().flatten().count();
        let is_smooth = |receiver: &&Receiver| receiver.surface.finish().is_smooth();
        let smooth_share = receivers.pixels.iter().flatten().filter(is_smooth).count() as f32 / count.max(1) as f32;
        let settings = GatherSettings {
            pairs: gather.pairs,
            seed: gather.sample.index,
            skips_smooth_lobes: self
                .view
                .skips_smooth_lobes(gbuffer.kind, smooth_share >= MIN_SMOOTH_SHARE),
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
        let view = &self.view.render_view.view;
        let texel_pixels = view.size.as_dvec2() / self.view.size.as_dvec2();
        Grid::from_fn(self.view.rect.size(), |x, y| {
            let texel = self.view.rect.min + UVec2::new(x, y);
            let pixel = (texel.as_dvec2() + 0.5) * texel_pixels;
            let depth = gbuffer.depths[texel];
            (depth > 0.0).then(|| view.receiver(pixel, depth, gbuffer.surfaces.at(x, y), origin))
        })
    }
}
