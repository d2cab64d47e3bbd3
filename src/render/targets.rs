//! The textures that a frame is drawn into.

use glam::UVec2;

use super::device::Gpu;
use crate::snapshot::DEEPEST_MIRROR;

pub const SURFACE: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
pub const LIGHT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;
/// Shares of light.
pub const FILTER: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// Reversed: 1 is nearest, and 0 is nothing.
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub struct Targets {
    pub surfaces: Target,
    pub emission: Target,
    pub layers: Target,
    /// The view behind clear surfaces.
    pub behind: Target,
    /// A lake's mirror image, and how each of its pixels shows that.
    pub lake: Target,
    pub ripples: Target,
    pub transmittance: Target,
    /// One for each depth of reflection, since a view's are needed until the views within it are done.
    pub depths: Vec<Target>,
    pub stencils: Vec<Target>,
    pub sun_shadows: Vec<Target>,
    pub lamp_shadows: Target,
    pub sum: Target,
    /// For the points of a sheet of indirect light.
    pub sheet_surfaces: Target,
    pub sheet_depth: Target,
}

impl Targets {
    pub fn new() -> Self {
        let nested = |label: &'static str, format: wgpu::TextureFormat| {
            (0..=DEEPEST_MIRROR).map(|_| Target::new(label, format)).collect()
        };
        Self {
            surfaces: Target::new("surfaces", SURFACE),
            emission: Target::new("emission", LIGHT),
            layers: Target::new("layers", SURFACE),
            behind: Target::new("behind", LIGHT),
            lake: Target::new("lake", LIGHT),
            ripples: Target::new("ripples", FILTER),
            transmittance: Target::new("transmittance", FILTER),
            depths: nested("depth", DEPTH),
            stencils: nested("stencil", FILTER),
            sun_shadows: nested("sun shadows", DEPTH),
            lamp_shadows: Target::new("lamp shadows", DEPTH),
            sum: Target::new("sum of samples", LIGHT),
            sheet_surfaces: Target::new("sheet surfaces", SURFACE),
            sheet_depth: Target::new("sheet depth", DEPTH),
        }
    }
}

/// A texture that is made when first needed, and again when its size changes.
pub struct Target {
    label: &'static str,
    format: wgpu::TextureFormat,
    view: Option<wgpu::TextureView>,
}

impl Target {
    pub fn new(label: &'static str, format: wgpu::TextureFormat) -> Self {
        Self {
            label,
            format,
            view: None,
        }
    }

    pub fn size(&self) -> UVec2 {
        self.view.as_ref().map_or(UVec2::ZERO, size_of_view)
    }

    pub fn sized(&mut self, gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
        self.view.take_if(|view| size_of_view(view) != size);
        self.view
            .get_or_insert_with(|| gpu.target(self.label, size, self.format))
            .clone()
    }

    /// At least this large. It keeps its size while that is not much too large, as needs vary by sample.
    pub fn holding(&mut self, gpu: &Gpu, needed: UVec2) -> wgpu::TextureView {
        let roomy = needed.map(|side| side.max(1).next_multiple_of(64));
        let grown = self.size().max(roomy);
        self.sized(
            gpu,
            if grown.element_product() > 3 * roomy.element_product() {
                roomy
            } else {
                grown
            },
        )
    }
}

pub fn size_of_view(view: &wgpu::TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

/// Draws over `view`, after clearing it to zero if asked.
pub fn color_attachment(view: &wgpu::TextureView, clear: bool) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    attachment_from(view, clear.then_some(wgpu::Color::TRANSPARENT))
}

pub fn attachment_from(
    view: &wgpu::TextureView,
    start: Option<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations {
        load: start.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
        store: wgpu::StoreOp::Store,
    };
    Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops,
    })
}

pub fn depth_test(compare: wgpu::CompareFunction, writes: bool) -> Option<wgpu::DepthStencilState> {
    Some(wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    })
}
