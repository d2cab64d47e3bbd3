// A material's numbers and maps, as src/render/materials.rs binds them.
//import surface

// A bit for each map that the material has.
override MAPS = 0u;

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

// Where a map lies: a 2×2 matrix, an offset, and 1 for the second set of coordinates.
struct Placing {
    matrix: vec4f,
    offset_and_set: vec4f,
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
    cutoff: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    // The share of a light that it lets by.
    clearness: f32,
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
    padding: f32,
    // The slope of a liquid's wavelets, and their time.
    wavelets: vec4f,
    placings: array<Placing, 14>,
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

fn has_map(slot: u32) -> bool {
    return (MAPS & (1u << slot)) != 0u;
}

// White where there is no map. `uvs` holds both sets of coordinates.
fn read_biased(slot: u32, map: texture_2d<f32>, how: sampler, uvs: vec4f, mip_bias: f32) -> vec4f {
    if !has_map(slot) {
        return vec4f(1.0);
    }
    let placing = material.placings[slot];
    let uv = select(uvs.xy, uvs.zw, placing.offset_and_set.z > 0.0);
    return textureSampleBias(map, how, placing.matrix.xy * uv.x + placing.matrix.zw * uv.y + placing.offset_and_set.xy, mip_bias);
}
