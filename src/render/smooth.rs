//! The pixels of one view whose reflections and refractions are traced in every sample.

use glam::{DVec3, UVec2};
use rayon::prelude::*;

use super::{
    context::RenderContext,
    draw_view::{SmoothTracer, SmoothView},
    gpu::readback::Readback,
    passes::throughput::ThroughputTexel,
    plan::sample_plan::SamplePlan,
    view::{Rect, View},
};
use crate::{
    base::error::Result,
    trace::{PackedLayers, PackedSurface, SmoothSample},
};

/// On their way back from the adapter.
pub struct SmoothPixels {
    view: View,
    rect: Rect,
    throughputs: Readback<ThroughputTexel>,
    surfaces: Readback<PackedSurface>,
    layers: Option<Readback<PackedLayers>>,
}

/// They are only read back here, and traced once the whole sample is drawn.
impl SmoothTracer for Vec<SmoothPixels> {
    fn follow(&mut self, context: &mut RenderContext, _: &SamplePlan<'_>, smooth: SmoothView<'_>) -> Result<()> {
        let gpu = context.gpu();
        let rect = smooth.rect;
        let start_layers = |layers: &wgpu::TextureView| Readback::start_part(gpu, layers, rect.min, rect.size());
        self.push(SmoothPixels {
            view: smooth.view.clone(),
            rect,
            throughputs: Readback::start_part(gpu, smooth.throughput, rect.min, rect.size())?,
            surfaces: Readback::start_part(gpu, &smooth.gbuffer.surfaces, rect.min, rect.size())?,
            layers: smooth.gbuffer.layers.as_ref().map(start_layers).transpose()?,
        });
        Ok(())
    }
}

impl SmoothPixels {
    /// Their positions count from `origin`.
    pub fn wait(self, origin: DVec3) -> Result<Vec<SmoothSample>> {
        let throughputs = self.throughputs.wait_in_place()?;
        let surfaces = self.surfaces.wait_in_place()?;
        let layers = self.layers.map(Readback::wait_in_place).transpose()?;
        let sample = |place: UVec2| {
            let texel = throughputs.at(place);
            let lobes = texel.lobes()?;
            let pixel = self.rect.min + place;
            Some(SmoothSample {
                receiver: self
                    .view
                    .receiver(pixel.as_dvec2() + 0.5, texel.depth, surfaces.at(place), origin),
                layers: layers.as_ref().map_or(PackedLayers::NONE, |layers| layers.at(place)),
                lobes,
                throughput: texel.throughput(),
                pixel,
            })
        };
        let size = self.rect.size();
        let in_row = |y: u32| (0..size.x).map(move |x| UVec2::new(x, y)).filter_map(sample);
        Ok((0..size.y).into_par_iter().flat_map_iter(in_row).collect())
    }
}
