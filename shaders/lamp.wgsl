// Point and spot lights, and whether a point sees this sample's point on one.
//import surface

override LAMPS_SOFTEN = false;

struct Lamp {
    position: vec3f,
    // The share of its radius that one sample stands for.
    share: f32,
    intensity: vec3f,
    inverse_range: f32,
    // The rows of lamp_from_eye. Beside them are the cone's scale and offset, and the squared radius.
    x: vec4f,
    y: vec4f,
    z: vec4f,
    // Texels for a unit of tangent, and where a map's axis meets its tile. Then the tile of its first face.
    mapping: vec4f,
}

struct LampAtlas {
    // A tile's side in texels, the tiles in a row, and the near plane's distance.
    side: f32,
    columns: f32,
    near: f32,
    turn: f32,
}

@group(1) @binding(9) var lamp_atlas: texture_2d<f32>;

// Lux for one candela at this offset from the lamp, with glTF's KHR_lights_punctual cone and range.
fn lamp_falloff(lamp: Lamp, offset: vec3f) -> f32 {
    let squared = max(dot(offset, offset), 1e-12);
    let cone = saturate(lamp.y.w - dot(lamp.z.xyz, offset) * inverseSqrt(squared) * lamp.x.w);
    let reach = squared * lamp.inverse_range * lamp.inverse_range;
    return cone * cone * saturate(1.0 - reach * reach) / max(squared, lamp.z.w);
}

// A point, and the plane that it lies in, on one face of a lamp's cube.
struct OnFace {
    corner: vec2f,
    // The point's tangents, and the inverse of its depth.
    place: vec3f,
    // How that inverse changes along the plane, for a unit of tangent.
    slope: vec2f,
}

// The faces are those of src/render/lamps.rs.
fn turned_to_face(v: vec3f, is_x: bool, is_y: bool) -> vec3f {
    return select(select(v, v.zxy, is_y), v.yzx, is_x);
}

fn on_face(lamp: Lamp, atlas: LampAtlas, offset: vec3f, normal: vec3f) -> OnFace {
    let eye_from_lamp = mat3x3f(lamp.x.xyz, lamp.y.xyz, lamp.z.xyz);
    let local = offset * eye_from_lamp;
    let size = abs(local);
    // A narrow spot has only the last face, which is then wider than a cube's.
    let is_cube = lamp.mapping.w >= 0.0;
    let is_x = is_cube && size.x >= size.y && size.x >= size.z;
    let is_y = is_cube && size.y >= size.z;
    let point = turned_to_face(local, is_x, is_y);
    let plane = turned_to_face(normal * eye_from_lamp, is_x, is_y);
    let face = select(select(4.0, 2.0, is_y), 0.0, is_x) + f32(point.z < 0.0);
    let tile = select(-lamp.mapping.w - 1.0, lamp.mapping.w + face, is_cube);
    let row = floor((tile + 0.5) / atlas.columns);
    let inverse_depth = 1.0 / max(abs(point.z), 1e-9);
    let slope = plane.xy / min(dot(plane, point), -0.05 * abs(point.z) - 1e-9);
    return OnFace(vec2f(tile - row * atlas.columns, row) * atlas.side, vec3f(point.xy, 1.0) * inverse_depth, slope);
}

// How much nearer to the lamp the caster at `tilt` is than the plane, in inverse metres; not positive if there is none.
fn caster_lead(lamp: Lamp, atlas: LampAtlas, at: OnFace, tilt: vec2f) -> f32 {
    let texel = clamp(floor((at.place.xy + tilt) * lamp.mapping.x + lamp.mapping.yz), vec2f(0.0), vec2f(atlas.side - 1.0));
    let strayed = (texel + 0.5 - lamp.mapping.yz) / lamp.mapping.x - at.place.xy;
    let own = at.place.z * 1.0002 + max(dot(at.slope, strayed), 0.0);
    return textureLoad(lamp_atlas, vec2i(at.corner + texel), 0).r / atlas.near - own;
}

// `pixel_side` is in metres. A point in the air has no normal.
fn lamp_visibility(lamp: Lamp, atlas: LampAtlas, offset: vec3f, normal: vec3f, pixel_side: f32, pixel: vec2f) -> f32 {
    let lift = 0.7 * length(offset) / lamp.mapping.x + 0.5 * pixel_side;
    let at = on_face(lamp, atlas, offset + normal * lift, normal);
    var lead = caster_lead(lamp, atlas, at, vec2f(0.0));
    if LAMPS_SOFTEN {
        // As for a sun, each pixel aims at its own point within the sample's share of the lamp.
        let turn = 2.0 * PI * (pixel_noise(pixel) + atlas.turn);
        let aim = vec2f(cos(turn), sin(turn)) * sqrt(fract(pixel_noise(pixel.yx) + 7.0 * atlas.turn)) * lamp.share;
        let search = 2.0 * at.place.z;
        lead = select(caster_lead(lamp, atlas, at, aim * search / 4.0), lead, lead > 0.0);
        lead = select(caster_lead(lamp, atlas, at, aim * search), lead, lead > 0.0);
        lead = caster_lead(lamp, atlas, at, aim * clamp(lead, 0.0, search));
    }
    return select(1.0, 0.0, lead > 0.0);
}
