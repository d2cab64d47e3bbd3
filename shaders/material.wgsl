// A material's factors and maps, as src/render/resources/materials.rs binds them.
//import surface

// A bit for each map that the material has.
override MAPS = 0u;
override ALPHA_TESTED = false;
override IS_TRANSMISSIVE = false;
override IS_LIQUID = false;

// `TextureSlot` in src/snapshot/material.rs.
const COLOR = 0u;
const EMISSION = 1u;
const METAL_ROUGH = 2u;
const NORMAL = 3u;
const OCCLUSION = 4u;
const SPECULAR = 5u;
const SPECULAR_COLOR = 6u;
const COAT = 7u;
const COAT_ROUGHNESS = 8u;
const COAT_NORMAL = 9u;
const SHEEN = 10u;
const SHEEN_ROUGHNESS = 11u;
const TRANSMISSION = 12u;
const THICKNESS = 13u;
const ROUGHNESS = 14u;
const METALLIC = 15u;

// glTF's KHR_texture_transform.
struct UvTransform {
    // 2×2, by columns.
    matrix: vec4f,
    offset: vec2f,
    // 0 or 1.
    uv_set: f32,
}

struct Material {
    color: vec4f,
    emission: vec3f,
    // 1 for a lit surface, and 0 for one that shows its colour as it is.
    lit: f32,
    roughness: f32,
    metallic: f32,
    specular: f32,
    // The alpha below which there is a hole, or negative to blend.
    alpha_cutoff: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    // The share of a light that passes it.
    shadow_transmittance: f32,
    ior: f32,
    specular_color: vec3f,
    coat: f32,
    sheen: vec3f,
    sheen_roughness: f32,
    absorption: vec3f,
    thickness: f32,
    coat_roughness: f32,
    coat_normal_scale: f32,
    transmission: f32,
    wavelet_slope: f32,
    wavelet_time: f32,
    // Its number among the blended materials.
    alpha_layer: f32,
    // Both are 0 for a shadow catcher, and for nothing else.
    min_occlusion: f32,
    max_occlusion: f32,
    // 1 or 0.
    translucent: f32,
    // Of a liquid: how much foam it has, and how many rings of rain.
    foam: f32,
    rain: f32,
    far_wave_slope: f32,
    uv_transforms: array<UvTransform, 16>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(2) @binding(0) var color_map: texture_2d<f32>;
@group(2) @binding(1) var color_sampler: sampler;
@group(2) @binding(2) var emission_map: texture_2d<f32>;
@group(2) @binding(3) var emission_sampler: sampler;
@group(2) @binding(4) var metal_rough_map: texture_2d<f32>;
@group(2) @binding(5) var metal_rough_sampler: sampler;
@group(2) @binding(6) var normal_map: texture_2d<f32>;
@group(2) @binding(7) var normal_sampler: sampler;
@group(2) @binding(8) var occlusion_map: texture_2d<f32>;
@group(2) @binding(9) var occlusion_sampler: sampler;
@group(2) @binding(10) var specular_map: texture_2d<f32>;
@group(2) @binding(11) var specular_sampler: sampler;
@group(2) @binding(12) var specular_color_map: texture_2d<f32>;
@group(2) @binding(13) var specular_color_sampler: sampler;
@group(2) @binding(14) var coat_map: texture_2d<f32>;
@group(2) @binding(15) var coat_sampler: sampler;
@group(2) @binding(16) var coat_roughness_map: texture_2d<f32>;
@group(2) @binding(17) var coat_roughness_sampler: sampler;
@group(2) @binding(18) var coat_normal_map: texture_2d<f32>;
@group(2) @binding(19) var coat_normal_sampler: sampler;
@group(2) @binding(20) var sheen_map: texture_2d<f32>;
@group(2) @binding(21) var sheen_sampler: sampler;
@group(2) @binding(22) var sheen_roughness_map: texture_2d<f32>;
@group(2) @binding(23) var sheen_roughness_sampler: sampler;
@group(2) @binding(24) var transmission_map: texture_2d<f32>;
@group(2) @binding(25) var transmission_sampler: sampler;
@group(2) @binding(26) var thickness_map: texture_2d<f32>;
@group(2) @binding(27) var thickness_sampler: sampler;
@group(2) @binding(28) var roughness_map: texture_2d<f32>;
@group(2) @binding(29) var roughness_sampler: sampler;
@group(2) @binding(30) var metallic_map: texture_2d<f32>;
@group(2) @binding(31) var metallic_sampler: sampler;

fn has_map(slot: u32) -> bool {
    return (MAPS & (1u << slot)) != 0u;
}

// White where there is no map. `uvs` holds both sets of coordinates.
fn sample_map(slot: u32, map: texture_2d<f32>, map_sampler: sampler, uvs: vec4f, mip_bias: f32) -> vec4f {
    if !has_map(slot) {
        return vec4f(1.0);
    }
    let transform = material.uv_transforms[slot];
    let uv = select(uvs.xy, uvs.zw, transform.uv_set > 0.0);
    let transformed = transform.matrix.xy * uv.x + transform.matrix.zw * uv.y + transform.offset;
    return textureSampleBias(map, map_sampler, transformed, mip_bias);
}

fn fails_alpha_test(alpha: f32, dither: f32) -> bool {
    let is_blended = material.alpha_cutoff < 0.0;
    return select(alpha < material.alpha_cutoff, alpha <= fract(dither), is_blended);
}
