// Looks up the indirect buffer, which src/render/indirect.rs gathers once for many samples.
//import features
//import surface

struct IndirectBuffer {
    // To a texel in x / w and y / w, and to the depth that it stores in z.
    buffer_from_eye: mat4x4f,
    // Of its texels.
    footprint: PixelFootprint,
    last_texel: vec2f,
    // This sample's place in [0, 1)².
    dither: vec2f,
    radiance_scale: f32,
    first_transmissive_row: f32,
    // In texels. Over the samples, jitter turns a nearest lookup into a bilinear one.
    jitter_width: f32,
    // The bits of this light group's sun and of its first lamp, in a texel's mask.
    sun_bit: u32,
    first_lamp_bit: u32,
    first_shares_row: f32,
}

// Packed by `pack_texel` in src/render/plan/indirect_buffer.rs.
@group(1) @binding(10) var indirect_texels: texture_2d<u32>;

const SHARE_STEPS = 16384.0;

const DEPTH_OCTAVE_BIAS = 10.0;
const DEPTH_STEPS_PER_OCTAVE = 1536.0;
// Six of those steps.
const DEPTH_TOLERANCE_OCTAVES = 0.003;
// A little over 1 / ln 2, which turns a small ratio into octaves.
const OCTAVES_PER_RATIO = 1.5;
// A normal is a mismatch once its cosine with the surface's is under 3/4.
const NORMAL_WEIGHT = 4.0;

// The search spirals out from 0.8 texels to 30.
const SEARCH_TAPS = 16;
const SEARCH_START = vec2f(0.8, 0.0);
const SEARCH_GROWTH = 1.3;
// What each tap adds to a mismatch. A facet that is too thin for the buffer must not take its light from far away.
const TAP_PENALTY = 0.5;

struct Indirect {
    // The radiance of a white, matt surface, and the mean radiance in the specular lobe.
    diffuse: vec3f,
    specular: vec3f,
    // Bit 0 for this group's sun, and the next bits for its lamps, where rays found them hidden.
    occluded_lights: u32,
    // The share of direct light that glass leaves, and of all its light that a shadow catcher is left.
    tint: vec3f,
    caught: vec3f,
}

const NO_INDIRECT = Indirect(vec3f(0.0), vec3f(0.0), 0u, vec3f(1.0), vec3f(1.0));

fn unpack_shares(bits: vec2u) -> vec3f {
    return vec3f(vec3u(bits.x, bits.x >> 16u, bits.y) & vec3u(0xffffu)) / SHARE_STEPS;
}

fn bits_from(mask: u32, first: u32) -> u32 {
    return select(0u, mask >> min(first, 31u), first < 32u);
}

// A mantissa's unit is 2⁻⁸ of its exponent, whose float field starts at 96.
fn unpack_rgb9e5(bits: u32) -> vec3f {
    let mantissas = vec3u(bits, bits >> 9u, bits >> 18u) & vec3u(511u);
    return vec3f(mantissas) * bitcast<f32>(((bits >> 27u) + 88u) << 23u);
}

// The buffer shows one time, through one point of the lens. Where it shows another surface than this
// sample does, a spiral of texels is searched for the right one. A mismatch of up to 1 is the same surface.
fn indirect_light(
    buffer: IndirectBuffer,
    position: vec3f,
    face_normal: vec3f,
    toward_eye: vec3f,
    is_transmissive: bool,
    pixel: vec2f,
) -> Indirect {
    let jitter = (fract(buffer.dither + vec2f(pixel_noise(pixel), pixel_noise(pixel.yx))) - 0.5) * buffer.jitter_width;
    let projected = buffer.buffer_from_eye * vec4f(position, 1.0);
    let centre = projected.xy / max(projected.w, 1e-9) + jitter;
    let depth = max(projected.z, 1e-6);
    let octaves = log2(depth);
    // How much the depth of this surface's own plane may change from one texel to the next.
    let texel_angle = buffer.footprint.constant / depth + buffer.footprint.per_depth;
    let octaves_per_texel = OCTAVES_PER_RATIO * texel_angle / max(dot(face_normal, toward_eye), 0.05);
    let first_row = vec2i(0, select(0, i32(buffer.first_transmissive_row), is_transmissive));

    var best = vec4u(0u);
    var best_place = vec2i(0);
    var best_mismatch = 1e30;
    var least_cost = 1e30;
    var offset = vec2f(0.0);
    var next_offset = SEARCH_START;
    for (var tap = 0; tap < SEARCH_TAPS && least_cost > 1.0 + TAP_PENALTY * f32(tap); tap++) {
        let place = vec2i(clamp(centre + offset, vec2f(0.0), buffer.last_texel)) + first_row;
        let texel = textureLoad(indirect_texels, place, 0);
        let texel_octaves = f32(texel.z & 0xffffu) / DEPTH_STEPS_PER_OCTAVE - DEPTH_OCTAVE_BIAS;
        // The texel's centre is up to two texels from this point before any offset: one of jitter and one of rounding.
        let tolerance = octaves_per_texel * (2.0 + length(offset)) + DEPTH_TOLERANCE_OCTAVES;
        let depth_mismatch = abs(texel_octaves - octaves) / tolerance;
        let normal_mismatch = 1.0 - dot(direction_from_octahedral(unpack4x8snorm(texel.z).zw), face_normal);
        let mismatch = depth_mismatch + NORMAL_WEIGHT * normal_mismatch;
        let cost = mismatch + TAP_PENALTY * f32(tap);
        best = select(best, texel, cost < least_cost);
        best_place = select(best_place, place, cost < least_cost);
        best_mismatch = select(best_mismatch, mismatch, cost < least_cost);
        least_cost = min(least_cost, cost);
        offset = next_offset;
        next_offset = GOLDEN_TURN * next_offset * SEARCH_GROWTH;
    }

    let hidden = select(0u, best.w, best_mismatch <= 1.0);
    var indirect = NO_INDIRECT;
    indirect.diffuse = unpack_rgb9e5(best.x) * buffer.radiance_scale;
    indirect.specular = unpack_rgb9e5(best.y) * buffer.radiance_scale;
    indirect.occluded_lights = (bits_from(hidden, buffer.sun_bit) & 1u) | (bits_from(hidden, buffer.first_lamp_bit) << 1u);
    if HAS_SHARES {
        let shares = textureLoad(indirect_texels, best_place + vec2i(0, i32(buffer.first_shares_row)), 0);
        indirect.tint = unpack_shares(shares.xy);
        indirect.caught = unpack_shares(shares.zw);
    }
    return indirect;
}
