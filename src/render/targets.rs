//! The textures that a frame is drawn into, and reading them back.

use glam::UVec2;

use super::device::Gpu;
use crate::{error::Result, picture::Grid, timeline::tables::DEEPEST_MIRROR};

pub const SURFACE: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
pub const LIGHT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;
/// Shares of light.
pub const FILTER: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// Reversed: 1 is nearest, and 0 is nothing.
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// A large picture is read in bands, so that it is not in memory twice more.
const BAND_BYTES: u32 = 32 << 20;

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
        Self { label, format, view: None }
    }

    pub fn size(&self) -> UVec2 {
        self.view.as_ref().map_or(UVec2::ZERO, size_of_view)
    }

    pub fn sized(&mut self, gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
        self.view.take_if(|view| size_of_view(view) != size);
        self.view.get_or_insert_with(|| gpu.target(self.label, size, self.format)).clone()
    }

    /// At least this large. It keeps its size while that is not much too large, as needs vary by sample.
    pub fn holding(&mut self, gpu: &Gpu, needed: UVec2) -> wgpu::TextureView {
        let roomy = needed.map(|side| side.max(1).next_multiple_of(64));
        let grown = self.size().max(roomy);
        self.sized(gpu, if grown.element_product() > 3 * roomy.element_product() { roomy } else { grown })
    }
}

fn size_of_view(view: &wgpu::TextureView) -> UVec2 {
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
    let ops =
        wgpu::Operations { load: start.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

#[derive(Clone, Copy)]
pub enum Depth {
    Clear,
    /// Writes over what is there.
    Keep,
    TestOnly,
}

pub fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color_attachments: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    depth: &wgpu::TextureView,
    usage: Depth,
) -> wgpu::RenderPass<'a> {
    let load = match usage {
        Depth::Clear => Some(wgpu::LoadOp::Clear(0.0)),
        Depth::Keep => Some(wgpu::LoadOp::Load),
        Depth::TestOnly => None,
    };
    let depth_ops = load.map(|load| wgpu::Operations { load, store: wgpu::StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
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

/// Waits for all that was submitted. `T` has the size of the texture's texel.
pub fn read_back<T: bytemuck::Pod>(gpu: &Gpu, view: &wgpu::TextureView) -> Result<Grid<T>> {
    let size = size_of_view(view);
    let row_bytes = size.x as usize * size_of::<T>();
    let stride = (row_bytes as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let band = (BAND_BYTES / stride).min(size.y);
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("readback"),
        size: u64::from(stride * band),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let mut pixels = vec![T::zeroed(); size.element_product() as usize];
    for (top, rows) in (0..).step_by(band as usize).zip(pixels.chunks_mut((band * size.x) as usize)) {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y: top, z: 0 },
                ..view.texture().as_image_copy()
            },
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            wgpu::Extent3d { width: size.x, height: band.min(size.y - top), depth_or_array_layers: 1 },
        );
        gpu.queue.submit([encoder.finish()]);
        // If mapping fails, asking for the range fails too.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.wait(None)?;
        let mapped = buffer.get_mapped_range(..).map_err(|cause| gpu.failed(cause))?;
        for (row, padded) in
            bytemuck::cast_slice_mut::<T, u8>(rows).chunks_mut(row_bytes).zip(mapped.chunks(stride as usize))
        {
            row.copy_from_slice(&padded[..row_bytes]);
        }
        drop(mapped);
        buffer.unmap();
    }
    Ok(Grid { size, pixels })
}
