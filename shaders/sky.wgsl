// The sky as a backdrop and as a light.
//import brdf

struct Sky {
    light_tint: vec3f,
    // The side of the sharpest level of `sky_levels`, in texels.
    mirror_size: f32,
    backdrop_tint: vec3f,
    // This sample's place in [0, 1) between two levels of blur.
    choice: f32,
    // The cosine and sine of the sky's rotation.
    turn: vec2f,
    levels_texel: vec2f,
}

// Octahedral maps side by side, blurred for roughness 1/8, 2/8 and so on to 1, and then a sharp one.
// The layout is that of src/render/prefilter.rs.
@group(1) @binding(2) var sky_levels: texture_2d<f32>;
@group(1) @binding(3) var sky_panorama: texture_2d<f32>;
@group(1) @binding(4) var around_panorama: sampler;

const ROUGHEST_LEVEL = 8.0;
const MIRROR_LEVEL_LEFT = 608.0;

fn into_sky(sky: Sky, v: vec3f) -> vec3f {
    return vec3f(sky.turn.x * v.x + sky.turn.y * v.z, v.y, sky.turn.x * v.z - sky.turn.y * v.x);
}

fn sky_backdrop(sky: Sky, ray: vec3f) -> vec3f {
    let d = into_sky(sky, ray);
    let uv = vec2f(0.5 + atan2(d.z, d.x + 1e-20) / (2.0 * PI), atan2(length(d.xz), d.y + 1e-20) / PI);
    return textureSampleLevel(sky_panorama, around_panorama, uv, 0.0).rgb;
}

fn sky_level(sky: Sky, direction: vec3f, level: f32) -> vec3f {
    let halved = f32(512u >> u32(min(level, 4.0)));
    let size = select(halved, sky.mirror_size, level == 0.0);
    let left = select(512.0 - 2.0 * halved + 32.0 * max(level - 4.0, 0.0), MIRROR_LEVEL_LEFT, level == 0.0);
    // The outer texels' centres lie on the map's edges, so no seam shows and no neighbour bleeds in.
    let within = (octahedral_from_direction(into_sky(sky, direction)) * 0.5 + 0.5) * (size - 1.0) + 0.5;
    return textureSampleLevel(sky_levels, bilinear, (within + vec2f(left, 0.0)) * sky.levels_texel, 0.0).rgb;
}

// The mean radiance in the glossy lobe.
fn sky_reflected(sky: Sky, lobe: Lobe, toward_eye: vec3f) -> vec3f {
    // A rough lobe leans from the mirror direction toward the normal (Lagarde and de Rousiers, 2014).
    let alpha = lobe.roughness * lobe.roughness;
    let leaning = mix(lobe.normal, reflect(-toward_eye, lobe.normal), (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha));
    return sky_level(sky, leaning, floor(lobe.roughness * ROUGHEST_LEVEL + sky.choice));
}
