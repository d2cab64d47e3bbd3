//! Brings a texture back from the adapter.

use std::ops::Range;

use glam::UVec2;

use super::{
    commands::Commands,
    device::{Gpu, texture_size},
    pool::ReadbackBuffer,
};
use crate::base::{error::Result, picture::Grid, profile};

/// A larger picture is read in bands, so that it is not in memory twice more. 4K fits in one.
const BAND_BYTES: u32 = 144 << 20;

/// A copy that has been asked for. The texture may be drawn into again, and another thread may wait for the pixels.
pub struct Readback<T> {
    gpu: Gpu,
    /// Of the part that is read.
    corner: UVec2,
    size: UVec2,
    /// Those of the earlier bands.
    pixels: Vec<T>,
    band_in_flight: Option<Band>,
}

pub enum Texels<T> {
    Copied(Grid<T>),
    Mapped { band: MappedBand, stride: usize },
}

impl<T: bytemuck::Pod> Texels<T> {
    /// From the corner of the part that was read.
    #[inline]
    pub fn at(&self, texel: UVec2) -> T {
        match self {
            Self::Copied(grid) => grid[texel],
            Self::Mapped { band, stride } => {
                let first = texel.y as usize * stride + texel.x as usize * size_of::<T>();
                bytemuck::pod_read_unaligned(&band.bytes[first..first + size_of::<T>()])
            }
        }
    }
}

pub struct MappedBand {
    /// It must be dropped before its buffer.
    bytes: wgpu::BufferView,
    _buffer: ReadbackBuffer,
}

struct Band {
    buffer: ReadbackBuffer,
    /// Bytes.
    size: u64,
    submission: wgpu::SubmissionIndex,
}

/// `T` has the size of the texture's texel.
impl<T: bytemuck::Pod> Readback<T> {
    pub fn start(gpu: &Gpu, view: &wgpu::TextureView) -> Result<Self> {
        Self::start_part(gpu, view, UVec2::ZERO, texture_size(view))
    }

    pub fn start_part(gpu: &Gpu, view: &wgpu::TextureView, corner: UVec2, size: UVec2) -> Result<Self> {
        let mut readback = Self {
            gpu: gpu.clone(),
            corner,
            size,
            pixels: Vec::new(),
            band_in_flight: None,
        };
        let band_rows = BAND_BYTES / readback.stride();
        for top in (0..readback.size.y).step_by(band_rows as usize) {
            readback.finish_band()?;
            readback.start_band(view, top..readback.size.y.min(top + band_rows));
        }
        Ok(readback)
    }

    pub fn wait(mut self) -> Result<Grid<T>> {
        self.finish_band()?;
        Ok(Grid {
            size: self.size,
            pixels: self.pixels,
        })
    }

    /// For a reader that wants only some of the texels. It copies none, unless they came in several bands.
    pub fn wait_in_place(mut self) -> Result<Texels<T>> {
        let stride = self.stride() as usize;
        if self.pixels.is_empty()
            && let Some(band) = self.map_band()?
        {
            return Ok(Texels::Mapped { band, stride });
        }
        self.wait().map(Texels::Copied)
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    fn stride(&self) -> u32 {
        (self.size.x * size_of::<T>() as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    fn start_band(&mut self, view: &wgpu::TextureView, rows: Range<u32>) {
        let stride = self.stride();
        let height = rows.len() as u32;
        let size = stride * height;
        let buffer = self.gpu.readback_buffer(size as usize);
        profile::count("bytes read back", size as usize);
        let mut commands = Commands::new(&self.gpu, "readback");
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(stride),
            rows_per_image: None,
        };
        commands.encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d {
                    x: self.corner.x,
                    y: self.corner.y + rows.start,
                    z: 0,
                },
                ..view.texture().as_image_copy()
            },
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer.buffer,
                layout,
            },
            wgpu::Extent3d {
                width: self.size.x,
                height,
                depth_or_array_layers: 1,
            },
        );
        self.band_in_flight = Some(Band {
            buffer,
            size: size.into(),
            submission: commands.submit(),
        });
    }

    fn map_band(&mut self) -> Result<Option<MappedBand>> {
        let Some(Band {
            mut buffer,
            size,
            submission,
        }) = self.band_in_flight.take()
        else {
            return Ok(None);
        };
        let (sender, mapping) = std::sync::mpsc::channel();
        buffer
            .buffer
            .map_async(wgpu::MapMode::Read, ..size, move |outcome| drop(sender.send(outcome)));
        self.gpu.wait(Some(submission))?;
        // Another thread's wait may be the one that answers.
        mapping
            .recv()
            .map_err(|cause| self.gpu.failed(cause))?
            .map_err(|cause| self.gpu.failed(cause))?;
        buffer.is_mapped = true;
        let bytes = buffer
            .buffer
            .get_mapped_range(..size)
            .map_err(|cause| self.gpu.failed(cause))?;
        Ok(Some(MappedBand { bytes, _buffer: buffer }))
    }

    fn finish_band(&mut self) -> Result<()> {
        let Some(mapped) = self.map_band()? else { return Ok(()) };
        self.pixels
            .reserve_exact(self.size.element_product() as usize - self.pixels.len());
        for padded in mapped.bytes.chunks(self.stride() as usize) {
            let start = self.pixels.len();
            self.pixels.resize(start + self.size.x as usize, T::zeroed());
            let row: &mut [u8] = bytemuck::cast_slice_mut(&mut self.pixels[start..]);
            row.copy_from_slice(&padded[..row.len()]);
        }
        Ok(())
    }
}

pub fn read_back<T: bytemuck::Pod>(gpu: &Gpu, view: &wgpu::TextureView) -> Result<Grid<T>> {
    Readback::start(gpu, view)?.wait()
}
