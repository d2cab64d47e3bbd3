// A material where a ray has hit, as in src/trace/texture.rs and part.rs. All textures share one buffer.
//import ray_scene
//import sobol

struct HitMaterial {
    color: vec4f,
    emission: vec3f,
    // The alpha below which there is a hole, or negative to blend.
    alpha_cutoff: f32,
    specular_color: vec3f,
    specular: f32,
    sheen: vec3f,
    sheen_roughness: f32,
    absorption: vec3f,
    thickness: f32,
    roughness: f32,
    metallic: f32,
    normal_scale: f32,
    ior: f32,
    coat: f32,
    coat_roughness: f32,
    coat_normal_scale: f32,
    // 0 unless it is transmissive.
    transmission: f32,
    face_transmittance: f32,
    flags: u32,
    // A bit for each slot that has a map. Those follow one another from `first_map`.
    slots: u32,
    first_map: u32,
}

const UNLIT = 1u;
const DOUBLE_SIDED = 2u;
const SHADOW_CATCHER = 4u;
const LAYERED = 8u;

// `TextureSlot` in src/snapshot/material.rs.
const COLOR_SLOT = 0u;
const EMISSION_SLOT = 1u;
const METAL_ROUGH_SLOT = 2u;
const NORMAL_SLOT = 3u;
const SPECULAR_SLOT = 5u;
const SPECULAR_COLOR_SLOT = 6u;
const COAT_SLOT = 7u;
const COAT_ROUGHNESS_SLOT = 8u;
const COAT_NORMAL_SLOT = 9u;
const SHEEN_SLOT = 10u;
const SHEEN_ROUGHNESS_SLOT = 11u;
const TRANSMISSION_SLOT = 12u;
const ROUGHNESS_SLOT = 14u;
const METALLIC_SLOT = 15u;

struct HitMap {
    // 2×2, by columns.
    matrix: vec4f,
    offset: vec2f,
    size: vec2u,
    wrap: vec2u,
    first_texel: u32,
    flags: u32,
}

const SECOND_UV = 1u;
const BLOCKY = 2u;
const SRGB = 4u;

// `Wrap` in src/snapshot/material.rs, whose first is to repeat.
const WRAP_MIRROR = 1u;
const WRAP_CLAMP = 2u;

@group(2) @binding(5) var<storage> materials: array<HitMaterial>;
@group(2) @binding(6) var<storage> hit_maps: array<HitMap>;
@group(2) @binding(7) var<storage> map_texels: array<u32>;

// A material at one point of a mesh.
struct Maps {
    material: u32,
    attributes: VertexAttributes,
    is_bilinear: bool,
}

fn material_has(material: u32, flag: u32) -> bool {
    return (materials[material].flags & flag) != 0u;
}

fn maps_at(point: MeshPoint, is_bilinear: bool) -> Maps {
    let index = vertex_indices(point.part, point.triangle) + parts[point.part].first_attribute;
    let weights = corner_weights(point.barycentric);
    let first = vertex_attributes[index.x];
    let second = vertex_attributes[index.y];
    let third = vertex_attributes[index.z];
    let uv = mat3x4f(first.uv, second.uv, third.uv) * weights;
    let color = mat3x4f(first.color, second.color, third.color) * weights;
    return Maps(parts[point.part].material, VertexAttributes(uv, color), is_bilinear);
}

fn has_slot(maps: Maps, slot: u32) -> bool {
    return (materials[maps.material].slots & (1u << slot)) != 0u;
}

fn map_in(maps: Maps, slot: u32) -> HitMap {
    let earlier = countOneBits(materials[maps.material].slots & ((1u << slot) - 1u));
    return hit_maps[materials[maps.material].first_map + earlier];
}

fn read_texel(map: HitMap, place: vec2f) -> vec4f {
    let size = vec2f(map.size);
    let repeated = place - floor((place + 0.5) / size) * size;
    let in_pair = place - floor((place + 0.5) / (2.0 * size)) * 2.0 * size;
    let mirrored = min(in_pair, 2.0 * size - 1.0 - in_pair);
    let wrapped = select(select(repeated, mirrored, map.wrap == vec2u(WRAP_MIRROR)), place, map.wrap == vec2u(WRAP_CLAMP));
    let texel = vec2u(clamp(wrapped, vec2f(0.0), size - 1.0));
    let stored = unpack4x8unorm(map_texels[map.first_texel + texel.y * map.size.x + texel.x]);
    return select(stored, vec4f(linear_from_srgb(stored.rgb), stored.a), (map.flags & SRGB) != 0u);
}

// White where there is no map.
fn read_slot(maps: Maps, slot: u32) -> vec4f {
    if !has_slot(maps, slot) {
        return vec4f(1.0);
    }
    let map = map_in(maps, slot);
    let uv = select(maps.attributes.uv.xy, maps.attributes.uv.zw, (map.flags & SECOND_UV) != 0u);
    let place = (map.matrix.xy * uv.x + map.matrix.zw * uv.y + map.offset) * vec2f(map.size);
    let is_filtered = maps.is_bilinear && (map.flags & BLOCKY) == 0u;
    let corner = floor(select(place, place - 0.5, is_filtered));
    let within = select(vec2f(0.0), place - 0.5 - corner, is_filtered);
    var mean = vec4f(0.0);
    for (var tap = 0u; tap < select(1u, 4u, is_filtered); tap++) {
        let offset = vec2f(vec2u(tap & 1u, tap >> 1u));
        let weights = mix(1.0 - within, within, offset);
        mean += read_texel(map, corner + offset) * weights.x * weights.y;
    }
    return mean;
}

fn or_metal_rough(maps: Maps, own: u32) -> u32 {
    return select(METAL_ROUGH_SLOT, own, has_slot(maps, own));
}

fn base_color_of(maps: Maps) -> vec4f {
    return materials[maps.material].color * maps.attributes.color * read_slot(maps, COLOR_SLOT);
}

fn roughness_of(maps: Maps) -> f32 {
    return materials[maps.material].roughness * read_slot(maps, or_metal_rough(maps, ROUGHNESS_SLOT)).g;
}

fn metallic_of(maps: Maps) -> f32 {
    return materials[maps.material].metallic * read_slot(maps, or_metal_rough(maps, METALLIC_SLOT)).b;
}

fn transmission_of(maps: Maps) -> f32 {
    return materials[maps.material].transmission * read_slot(maps, TRANSMISSION_SLOT).r;
}

// Nits. Only a double-sided surface glows from its back.
fn emission_of(maps: Maps, color: vec3f, is_front: bool) -> vec3f {
    let glow = materials[maps.material].emission * read_slot(maps, EMISSION_SLOT).rgb;
    let shown = color * f32(material_has(maps.material, UNLIT));
    return (glow + shown) * f32(is_front || material_has(maps.material, DOUBLE_SIDED));
}

// The chance that a ray finds the surface there, and no hole.
fn coverage_of(maps: Maps, alpha: f32) -> f32 {
    let cutoff = materials[maps.material].alpha_cutoff;
    return select(f32(alpha >= cutoff), saturate(alpha), cutoff < 0.0);
}

// What a transmissive face does to the light that it lets pass. A solid's two share its colour and its thickness.
fn shadow_tint_of(maps: Maps, color: vec3f) -> vec3f {
    let thickness = materials[maps.material].thickness;
    return select(color, sqrt(color * exp(-materials[maps.material].absorption * thickness)), thickness > 0.0);
}

// For a part that is not opaque. It stops a shadow ray once it leaves nothing of `transmittance`, and that share of
// other rays that it covers.
fn stops_ray(crossing: Crossing, is_shadow: bool, transmittance: ptr<function, vec3f>) -> bool {
    if is_shadow && !part_has(crossing.point.part, CASTS_SHADOW) {
        return false;
    }
    let maps = maps_at(crossing.point, false);
    let color = base_color_of(maps);
    let coverage = coverage_of(maps, color.a);
    if !is_shadow {
        return coverage > unit(hash(bitcast<u32>(crossing.point.barycentric.x) ^ bitcast<u32>(crossing.distance)));
    }
    var through = vec3f(0.0);
    if materials[maps.material].transmission > 0.0 {
        let glass_share = transmission_of(maps) * (1.0 - metallic_of(maps));
        through = glass_share * materials[maps.material].face_transmittance * shadow_tint_of(maps, color.rgb);
    }
    *transmittance *= mix(vec3f(1.0), through, coverage);
    return max_component(*transmittance) <= 0.0;
}
