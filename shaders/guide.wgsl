// What the denoiser is given for each texel, as in guide.rs and denoise.rs in src/trace.
//import common

// With no size, it is like nothing, and its texel is left as it is.
struct Guide {
    position: vec3f,
    // Metres.
    pixel: f32,
    // Octahedral.
    normal: u32,
    face_normal: u32,
    roughness: f32,
}

// Two independent estimates of one texel's light.
struct Halves {
    mean: vec3f,
    // The denoiser splits the normal into the same bands as the light, and keeps it here.
    normal_xy: u32,
    // Half of their difference, which is about as large as the mean's error.
    error: vec3f,
    normal_z: f32,
}

fn halves_of(first: vec3f, second: vec3f) -> Halves {
    return Halves((first + second) / 2.0, 0u, (first - second) / 2.0, 0.0);
}
