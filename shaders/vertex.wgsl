// `Vertex` in src/geometry/triangles.rs, as compute shaders read it. Vectors would need padding.

struct Vertex {
    position: array<f32, 3>,
    normal: array<f32, 3>,
    tangent: array<f32, 4>,
}

fn vector3(values: array<f32, 3>) -> vec3f {
    return vec3f(values[0], values[1], values[2]);
}

fn vector4(values: array<f32, 4>) -> vec4f {
    return vec4f(values[0], values[1], values[2], values[3]);
}
