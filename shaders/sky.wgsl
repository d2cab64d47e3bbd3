// The sky as a backdrop, and as image-based lighting.
//import brdf

struct Sky {
    light_tint: vec3f,
    // In texels.
    sharp_level_side: f32,
    backdrop_tint: vec3f,
    // This sample's place in [0, 1) between two levels of blur.
    blur_dither: f32,
    // A cosine and a sine.
    rotation: vec2f,
    atlas_texel: vec2f,
}

// Octahedral maps side by side, from src/render/resources/prefilter.rs. Levels 1 to 8 are blurred for roughness 1/8 to
// 1, and have sides of 256, 128, 64 and then 32. The sharp level, 0, comes last.
@group(1) @binding(5) var prefiltered_sky: texture_2d<f32>;
@group(1) @binding(3) var sky_panorama: texture_2d<f32>;
@group(1) @binding(4) var panorama_sampler: sampler;

const ROUGHEST_LEVEL = 8.0;
const SHARP_LEVEL_LEFT = 256.0 + 128.0 + 64.0 + 5.0 * 32.0;

fn to_sky_space(sky: Sky, v: vec3f) -> vec3f {
    return vec3f(sky.rotation.x * v.x + sky.rotation.y * v.z, v.y, sky.rotation.x * v.z - sky.rotation.y * v.x);
}

fn sky_backdrop(sky: Sky, ray: vec3f) -> vec3f {
    let d = to_sky_space(sky, ray);
    // `atan2` is undefined at (0, 0).
    let uv = vec2f(0.5 + atan2(d.z, d.x + 1e-20) / (2.0 * PI), atan2(length(d.xz), d.y + 1e-20) / PI);
    return textureSampleLevel(sky_panorama, panorama_sampler, uv, 0.0).rgb;
}

fn sky_level(sky: Sky, direction: vec3f, level: f32) -> vec3f {
    let blurred_side = f32(512u >> u32(min(level, 4.0)));
    // The sum of the sides before it.
    let blurred_left = 512.0 - 2.0 * blurred_side + 32.0 * max(level - 4.0, 0.0);
    let side = select(blurred_side, sky.sharp_level_side, level == 0.0);
    let left = select(blurred_left, SHARP_LEVEL_LEFT, level == 0.0);
    let texel = octahedral_texel(to_sky_space(sky, direction), side) + vec2f(left, 0.0);
    return textureSampleLevel(prefiltered_sky, bilinear, texel * sky.atlas_texel, 0.0).rgb;
}

// The cosine-weighted mean radiance, which is the GGX lobe's at roughness 1.
fn sky_diffuse(sky: Sky, normal: vec3f) -> vec3f {
    return sky_level(sky, normal, ROUGHEST_LEVEL);
}

// The mean radiance in a GGX lobe.
fn sky_specular(sky: Sky, lobe: Lobe, toward_eye: vec3f) -> vec3f {
    // A rough lobe leans from the mirror direction toward the normal (Lagarde and de Rousiers, 2014).
    let alpha = lobe.roughness * lobe.roughness;
    let dominant = mix(lobe.normal, reflect(-toward_eye, lobe.normal), (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha));
    return sky_level(sky, dominant, floor(lobe.roughness * ROUGHEST_LEVEL + sky.blur_dither));
}
