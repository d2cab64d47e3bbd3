// What the G-buffer holds at each pixel, and how it is packed.
//import common

// 128 bits.
struct Surface {
    color: vec3f,
    normal: vec3f,
    // Of the triangle itself, on the camera's side.
    face_normal: vec3f,
    roughness: f32,
    metallic: f32,
    specular: f32,
    // 0 marks a shadow catcher.
    occlusion: f32,
    // Terrain, which needs no shadow bias: lights draw only its far slopes.
    is_ground: bool,
    is_translucent: bool,
}

// A second 128 bits, in views where some material uses glTF's extensions.
struct Layers {
    // What a non-metal reflects head-on.
    f0: vec3f,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
    // A liquid has no sheen, and keeps here its transmittance over one metre.
    sheen: vec3f,
    // A liquid keeps here how deep its shore's foam reaches, and as its transmission the share that other foam leaves bare.
    sheen_roughness: f32,
    is_transmissive: bool,
    transmission: f32,
    ior: f32,
    // Metres. It is negative for a liquid.
    thickness: f32,
}

// Glass and plastic, and what they reflect head-on: ((n - 1) / (n + 1))².
const DIELECTRIC_IOR = 1.5;
const DIELECTRIC_F0 = 0.04;
const NO_LAYERS = Layers(vec3f(DIELECTRIC_F0), 0.0, 0.0, UP, vec3f(0.0), 0.0, false, 0.0, DIELECTRIC_IOR, 0.0);

// The index is stored as its inverse, where 0 marks an opaque surface.
const MIN_INVERSE_IOR = 0.01;

fn is_liquid(layers: Layers) -> bool {
    return layers.thickness < 0.0;
}

// For the shadow on a point that lies on no surface.
fn point_in_air() -> Surface {
    var point = Surface();
    point.is_ground = true;
    return point;
}

// x: normal. y: red and green. z: the two flags, 14 bits of blue, face normal. w: the four scalars.
fn pack_surface(surface: Surface) -> vec4u {
    let blue = pack2x16unorm(vec2f(surface.color.b, 0.0)) & ~3u;
    let face_normal = pack4x8snorm(vec4f(0.0, 0.0, octahedral_from_direction(surface.face_normal)));
    return vec4u(
        pack2x16snorm(octahedral_from_direction(surface.normal)),
        pack2x16unorm(surface.color.rg),
        blue | u32(surface.is_ground) | (u32(surface.is_translucent) << 1u) | face_normal,
        pack4x8unorm(vec4f(surface.roughness, surface.metallic, surface.specular, surface.occlusion)),
    );
}

fn unpack_surface(packed: vec4u) -> Surface {
    let scalars = unpack4x8unorm(packed.w);
    var surface: Surface;
    surface.color = vec3f(unpack2x16unorm(packed.y), f32(packed.z & 0xfffcu) / 65532.0);
    surface.normal = direction_from_octahedral(unpack2x16snorm(packed.x));
    surface.face_normal = direction_from_octahedral(unpack4x8snorm(packed.z).zw);
    surface.roughness = scalars.x;
    surface.metallic = scalars.y;
    surface.specular = scalars.z;
    surface.occlusion = scalars.w;
    surface.is_ground = (packed.z & 1u) == 1u;
    surface.is_translucent = (packed.z & 2u) == 2u;
    return surface;
}

// Colours are stored as square roots, which gives dark ones more bits. The coat's normal has 12 bits an axis, and the
// thickness is the top half of its float.
fn pack_layers(layers: Layers) -> vec4u {
    let normal = vec2u((octahedral_from_direction(layers.coat_normal) + 1.0) * 2047.0 + 0.5);
    let inverse_ior = select(0.0, max(1.0 / layers.ior, MIN_INVERSE_IOR), layers.is_transmissive);
    let thickness = bitcast<u32>(layers.thickness) & 0xffff0000u;
    return vec4u(
        pack4x8unorm(vec4f(sqrt(layers.f0), layers.coat_roughness)),
        pack4x8unorm(vec4f(0.0, 0.0, 0.0, layers.coat)) | normal.x | (normal.y << 12u),
        pack4x8unorm(vec4f(sqrt(layers.sheen), layers.sheen_roughness)),
        pack4x8unorm(vec4f(layers.transmission, inverse_ior, 0.0, 0.0)) | thickness,
    );
}

fn unpack_layers(packed: vec4u) -> Layers {
    let base = unpack4x8unorm(packed.x);
    let normal = vec2u(packed.y, packed.y >> 12u) & vec2u(4095u);
    let sheen = unpack4x8unorm(packed.z);
    let transmission = unpack4x8unorm(packed.w).x;
    let inverse_ior = unpack4x8unorm(packed.w).y;
    var layers: Layers;
    layers.f0 = base.rgb * base.rgb;
    layers.coat = unpack4x8unorm(packed.y).w;
    layers.coat_roughness = base.w;
    layers.coat_normal = direction_from_octahedral(vec2f(normal) / 2047.0 - 1.0);
    layers.sheen = sheen.rgb * sheen.rgb;
    layers.sheen_roughness = sheen.w;
    layers.is_transmissive = inverse_ior > 0.0;
    layers.transmission = select(0.0, transmission, layers.is_transmissive);
    layers.ior = 1.0 / max(inverse_ior, MIN_INVERSE_IOR);
    layers.thickness = bitcast<f32>(packed.w & 0xffff0000u);
    return layers;
}
