const PI = 3.14159265;

// Interleaved gradient noise (Jimenez, 2014), in [0, 1). Neighbouring pixels get values far apart.
fn pixel_noise(pixel: vec2f) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
}

// OpenGL passes depth through [-1, 1], which costs a reversed float its precision. There, fragments work it out again.
fn depth_at(clip_from_eye: mat4x4f, position: vec3f) -> f32 {
    let clip = clip_from_eye * vec4f(position, 1.0);
    return clip.z / clip.w;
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

fn normalize_or(v: vec3f, fallback: vec3f) -> vec3f {
    let squared = dot(v, v);
    return select(fallback, v * inverseSqrt(squared), squared > 1e-36);
}

fn linear_from_srgb(encoded: vec3f) -> vec3f {
    return select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}

fn srgb_from_linear(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}
