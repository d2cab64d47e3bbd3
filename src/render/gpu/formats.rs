//! The formats of the render targets.

use wgpu::TextureFormat;

/// 128 bits a pixel, packed by surface.wgsl.
pub const GBUFFER: TextureFormat = TextureFormat::Rgba32Uint;
/// Nits. Half floats would lose the later samples in a long sum.
pub const RADIANCE: TextureFormat = TextureFormat::Rgba32Float;
/// Shares of light.
pub const MASK: TextureFormat = TextureFormat::Rgba16Float;
/// Reversed Z: 1 is nearest, and 0 is nothing.
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
