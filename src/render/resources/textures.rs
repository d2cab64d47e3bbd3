//! Mipmapped textures, and samplers.

use std::borrow::Cow;

use glam::{UVec2, Vec4};

use crate::{
    base::{
        color::{linear_from_srgb8, srgb8_from_linear},
        picture::Grid,
    },
    render::gpu::device::Gpu,
    snapshot::material::{Texture, TextureSampling, Wrap},
};

type Texel = [u8; 4];

/// With the mip levels from `first_level` on, each averaged in linear light.
pub fn upload(gpu: &Gpu, texture: &Texture, is_srgb: bool, first_level: u32) -> wgpu::TextureView {
    let mut texels = Vec::new();
    if first_level == 0 {
        texels.extend_from_slice(texture.texels());
    }
    let last_level = texture.size.max_element().ilog2();
    let mut mip: Option<Grid<Texel>> = None;
    for level in 1..=last_level {
        let finer = mip.as_ref().map_or(texture.texels(), |mip| &mip.pixels);
        let coarser = next_mip(finer, mip_size(texture.size, level - 1), is_srgb);
        if level >= first_level {
            texels.extend_from_slice(&coarser.pixels);
        }
        mip = Some(coarser);
    }
    texture.release_pages();
    let format = if is_srgb {
        wgpu::TextureFormat::Rgba8UnormSrgb
    } else {
        wgpu::TextureFormat::Rgba8Unorm
    };
    let size = mip_size(texture.size, first_level);
    gpu.texture("map", size, format, last_level + 1 - first_level, &texels)
}

/// One level alone.
pub fn mip_level(texture: &Texture, is_srgb: bool, level: u32) -> Cow<'_, [Texel]> {
    let mut texels = Cow::Borrowed(texture.texels());
    for finer in 0..level {
        texels = next_mip(&texels, mip_size(texture.size, finer), is_srgb).pixels.into();
    }
    texture.release_pages();
    texels
}

pub fn mip_size(size: UVec2, level: u32) -> UVec2 {
    (size >> level).max(UVec2::ONE)
}

fn next_mip(texels: &[Texel], size: UVec2, is_srgb: bool) -> Grid<Texel> {
    let decode = |texel: Texel| {
        let plain = Vec4::from(texel.map(f32::from)) / 255.0;
        if is_srgb {
            Vec4::from(texel.map(linear_from_srgb8)).with_w(plain.w)
        } else {
            plain
        }
    };
    let encode = |value: Vec4| {
        let plain = value.to_array().map(|channel| (channel * 255.0 + 0.5) as u8);
        if !is_srgb {
            return plain;
        }
        let [red, green, blue] = value.truncate().to_array().map(srgb8_from_linear);
        [red, green, blue, plain[3]]
    };
    if size % 2 != UVec2::ZERO {
        let pixels = texels.to_vec();
        return Grid { size, pixels }.shrunk(mip_size(size, 1), decode, encode);
    }
    // The same, and several times as quick.
    Grid::from_fn(size / 2, |x, y| {
        let pair = |row: u32| {
            let first = row as usize * size.x as usize + 2 * x as usize;
            decode(texels[first]) + decode(texels[first + 1])
        };
        encode((pair(2 * y) + pair(2 * y + 1)) / 4.0)
    })
}

/// One texel, to bind where a shader reads nothing or wants a constant.
pub fn placeholder(gpu: &Gpu, texel: [u8; 4]) -> wgpu::TextureView {
    gpu.texture("placeholder", UVec2::ONE, wgpu::TextureFormat::Rgba8Unorm, 1, &texel)
}

/// It reads the nearest mip level alone. The samples' jitter and their varied mip bias blend the levels.
pub fn sampler(gpu: &Gpu, sampling: TextureSampling) -> wgpu::Sampler {
    gpu.device.create_sampler(&describe_sampler(sampling))
}

/// For textures with no mip levels, which spares lavapipe finding one for each pixel.
pub fn bilinear_sampler(gpu: &Gpu) -> wgpu::Sampler {
    let clamped = describe_sampler(TextureSampling {
        wrap: [Wrap::Clamp; 2],
        blocky: false,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        lod_max_clamp: 0.0,
        ..clamped
    })
}

fn describe_sampler(sampling: TextureSampling) -> wgpu::SamplerDescriptor<'static> {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let filter = if sampling.blocky {
        wgpu::FilterMode::Nearest
    } else {
        wgpu::FilterMode::Linear
    };
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    }
}
