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

// A second 128 bits, in views where some material has more than the usual.
struct Layers {
    // What a non-metal reflects head-on.
    f0: vec3f,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
    sheen: vec3f,
    sheen_roughness: f32,
    is_clear: bool,
    transmission: f32,
    ior: f32,
    // Metres.
    thickness: f32,
}

// What glass and plastic reflect head-on: ((n - 1) / (n + 1))² with n = 1.5.
const DIELECTRIC_F0 = 0.04;
const NO_LAYERS = Layers(vec3f(DIELECTRIC_F0), 0.0, 0.0, vec3f(0.0, 1.0, 0.0), vec3f(0.0), 0.0, false, 0.0, 1.5, 0.0);

struct SurfaceTargets {
    @location(0) packed: vec4u,
    // Attached only when something in view gives off light.
    @location(1) emission: vec4f,
    @location(2) layers: vec4u,
    //opengl @builtin(frag_depth) depth: f32,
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

fn pack_layers(layers: Layers) -> vec4u {
    let normal = vec2u((octahedral_from_direction(layers.coat_normal) + 1.0) * 2047.0 + 0.5);
    let bending = select(0.0, max(1.0 / layers.ior, 0.01), layers.is_clear);
    return vec4u(
        pack4x8unorm(vec4f(sqrt(layers.f0), layers.coat_roughness)),
        pack4x8unorm(vec4f(0.0, 0.0, 0.0, layers.coat)) | normal.x | (normal.y << 12u),
        pack4x8unorm(vec4f(sqrt(layers.sheen), layers.sheen_roughness)),
        pack4x8unorm(vec4f(layers.transmission, bending, 0.0, 0.0)) | (bitcast<u32>(layers.thickness) & 0xffff0000u),
    );
}

fn unpack_layers(packed: vec4u) -> Layers {
    let base = unpack4x8unorm(packed.x);
    let sheen = unpack4x8unorm(packed.z);
    let clear = unpack4x8unorm(packed.w);
    return Layers(
        base.rgb * base.rgb,
        unpack4x8unorm(packed.y).w,
        base.w,
        direction_from_octahedral(vec2f(vec2u(packed.y, packed.y >> 12u) & vec2u(4095u)) / 2047.0 - 1.0),
        sheen.rgb * sheen.rgb,
        sheen.w,
        clear.y > 0.0,
        select(0.0, clear.x, clear.y > 0.0),
        1.0 / max(clear.y, 0.01),
        bitcast<f32>(packed.w & 0xffff0000u),
    );
}
