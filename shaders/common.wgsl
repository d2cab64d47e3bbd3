// Small functions that any shader may need.

const PI = 3.14159265;
const UP = vec3f(0.0, 1.0, 0.0);
// About the least float that no adapter rounds to 0.
const TINY = 1.2e-38;

// The fractional part of the golden ratio, and the turn by its angle of 137.5°. Steps of either never line up.
const GOLDEN_FRACTION = 0.618034;
const GOLDEN_TURN = mat2x2f(-0.737, 0.675, -0.675, -0.737);

// How many metres a pixel spans at each depth.
struct PixelFootprint {
    constant: f32,
    @size(12) per_depth: f32,
}

fn footprint_at(footprint: PixelFootprint, depth: f32) -> f32 {
    return footprint.constant + footprint.per_depth * depth;
}

// Interleaved gradient noise (Jimenez, 2014), in [0, 1). Neighbouring pixels get values far apart.
fn pixel_noise(pixel: vec2f) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
}

// Jarzynski and Olano (2020), in [0, 1).
fn pcg3d(cell: vec3i) -> vec3f {
    var v = bitcast<vec3u>(cell) * 1664525u + 1013904223u;
    v += v.yzx * v.zxy;
    v ^= v >> vec3u(16u);
    v += v.yzx * v.zxy;
    return vec3f(v >> vec3u(8u)) / 16777216.0;
}

// A point in the unit disc, which differs by pixel and by sample.
fn disc_noise(pixel: vec2f, dither: f32) -> vec2f {
    let angle = 2.0 * PI * (pixel_noise(pixel) + dither);
    // The factor makes a second dither of the first, so that the radius does not follow the angle.
    let radius = sqrt(fract(pixel_noise(pixel.yx) + 7.0 * dither));
    return vec2f(cos(angle), sin(angle)) * radius;
}

// OpenGL passes depth through [-1, 1], which costs a reversed float its precision. There, fragments work it out again.
fn depth_at(clip_from_eye: mat4x4f, position: vec3f) -> f32 {
    let clip = clip_from_eye * vec4f(position, 1.0);
    return clip.z / clip.w;
}

fn pixel_from_clip(clip: vec4f, size: vec2f) -> vec2f {
    return (vec2f(0.5, -0.5) * clip.xy / max(clip.w, 1e-9) + 0.5) * size;
}

fn max_component(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn sign_not_zero(v: vec2f) -> vec2f {
    return select(vec2f(-1.0), vec2f(1.0), v >= vec2f(0.0));
}

// A direction as a point in [-1, 1]², with +Y in the middle (Cigolle and others, 2014).
fn octahedral_from_direction(direction: vec3f) -> vec2f {
    let p = direction.xz / dot(abs(direction), vec3f(1.0));
    return select(p, (1.0 - abs(p.yx)) * sign_not_zero(p), direction.y < 0.0);
}

fn direction_from_octahedral(p: vec2f) -> vec3f {
    let y = 1.0 - abs(p.x) - abs(p.y);
    let xz = p - sign_not_zero(p) * max(-y, 0.0);
    return normalize(vec3f(xz.x, y, xz.y));
}

fn unpack_direction(bits: u32) -> vec3f {
    return direction_from_octahedral(unpack2x16snorm(bits));
}

fn pack_direction(direction: vec3f) -> u32 {
    return pack2x16snorm(octahedral_from_direction(direction));
}

// In a map whose outer texels' centres lie on its edges, so that no seam shows and no neighbour bleeds in.
fn octahedral_texel(direction: vec3f, side: f32) -> vec2f {
    return (octahedral_from_direction(direction) * 0.5 + 0.5) * (side - 1.0) + 0.5;
}

fn normalize_or(v: vec3f, fallback: vec3f) -> vec3f {
    let squared = dot(v, v);
    return select(fallback, v * inverseSqrt(squared), squared > 1e-36);
}

// A normal map that is turned on the surface has its bumps turned with it. `matrix` is its 2×2 transform, by columns.
fn turned_bump(bump: vec2f, matrix: vec4f) -> vec2f {
    let orientation = sign(matrix.x * matrix.w - matrix.y * matrix.z);
    let right = normalize_or(vec3f(matrix.w, matrix.y, 0.0) * orientation, vec3f(1.0, 0.0, 0.0)).xy;
    let up = normalize_or(vec3f(matrix.z, matrix.x, 0.0) * orientation, UP).xy;
    return bump.x * right + bump.y * up;
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

fn linear_from_srgb(encoded: vec3f) -> vec3f {
    return select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}

fn srgb_from_linear(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}

// Of one triangle that covers the picture, at a depth of 0.
fn fullscreen_corner(corner: u32) -> vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}
