// The light of smooth lobes at one pixel, over a frame's samples, as in src/trace/smooth_sum.rs.

struct SmoothPixel {
    // Of each half of the samples that showed a smooth lobe here.
    first_sum: vec3f,
    count: u32,
    second_sum: vec3f,
    // These four are from the first of them.
    pixel: f32,
    position: vec3f,
    roughness: f32,
    normal_sum: vec3f,
    face_normal: u32,
}
