//! Mipmapped textures, and samplers.

use glam::{UVec2, Vec4};

use crate::{
    base::{
        color::{linear_from_srgb8, srgb_from_linear},
        picture::Grid,
    },
    render::gpu::device::Gpu,
    snapshot::material::{Texture, TextureSampling, Wrap},
};

/// With every mip level, each averaged in linear light. Levels too large for the device are left out.
pub fn upload(gpu: &Gpu, texture: &Texture, is_srgb: bool) -> wgpu::TextureView {
    let decode = |texel: [u8; 4]| {
        let plain = Vec4::from(texel.map(f32::from)) / 255.0;
        if is_srgb {
            Vec4::from(texel.map(linear_from_srgb8)).with_w(plain.w)
        } else {
            plain
        }
    };
    let encode = |value: Vec4| {
        let encoded = if is_srgb {
            value.map(srgb_from_linear).with_w(value.w)
        } else {
            value
        };
        encoded.to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
    };
    let next_mip = |mip: &Grid<[u8; 4]>| {
        (mip.size != UVec2::ONE).then(|| mip.shrunk((mip.size / 2).max(UVec2::ONE), decode, encode))
    };
    let smaller: Vec<_> = std::iter::successors(next_mip(&texture.texels), next_mip).collect();
    let mut mips: Vec<_> = [&texture.texels].into_iter().chain(&smaller).collect();
    mips.retain(|mip| mip.size.max_element() <= gpu.max_texture_side());
    let texels: Vec<[u8; 4]> = mips.iter().flat_map(|mip| &mip.pixels).copied().collect();
    let format = if is_srgb {
        wgpu::TextureFormat::Rgba8UnormSrgb
    } else {
        wgpu::TextureFormat::Rgba8Unorm
    };
    gpu.texture("map", mips[0].size, format, mips.len() as u32, &texels)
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
