// What the geometry passes leave at each pixel for the lighting pass, in 128 bits.
//import common

struct Surface {
    color: vec3f,
    normal: vec3f,
    // Of the triangle itself, on the camera's side.
    face_normal: vec3f,
    roughness: f32,
    metallic: f32,
    specular: f32,
    occlusion: f32,
    // Terrain, which cannot shadow itself by mistake: lights draw only its far slopes.
    is_ground: bool,
}

struct SurfaceTargets {
    @location(0) packed: vec4u,
    // Attached only when something in view gives off light.
    @location(1) emission: vec4f,
}

fn pack_surface(surface: Surface) -> vec4u {
    let face = pack4x8snorm(vec4f(0.0, 0.0, octahedral_from_direction(surface.face_normal)));
    return vec4u(
        pack2x16snorm(octahedral_from_direction(surface.normal)),
        pack2x16unorm(surface.color.rg),
        (pack2x16unorm(vec2f(surface.color.b, 0.0)) & ~1u) | u32(surface.is_ground) | face,
        pack4x8unorm(vec4f(surface.roughness, surface.metallic, surface.specular, surface.occlusion)),
    );
}

fn unpack_surface(packed: vec4u) -> Surface {
    let finish = unpack4x8unorm(packed.w);
    return Surface(
        vec3f(unpack2x16unorm(packed.y), f32(packed.z & 0xfffeu) / 65534.0),
        direction_from_octahedral(unpack2x16snorm(packed.x)),
        direction_from_octahedral(unpack4x8snorm(packed.z).zw),
        finish.x,
        finish.y,
        finish.z,
        finish.w,
        (packed.z & 1u) == 1u,
    );
}
