// Point and spot lights, and whether a point sees this sample's point on one.
//import brdf

struct Lamp {
    position: vec3f,
    // Of the part of the lamp that one sample stands for, in metres.
    stratum_radius: f32,
    intensity: vec3f,
    inverse_range: f32,
    // The lamp's own axes. A spot shines down -Z.
    x_axis: vec3f,
    cone_scale: f32,
    y_axis: vec3f,
    cone_offset: f32,
    z_axis: vec3f,
    radius_squared: f32,
    // Where a shadow map's axis meets its tile.
    map_centre: vec2f,
    texels_per_tangent: f32,
    // Of a cube's six. A narrow spot has one tile, and keeps -1 minus its number here.
    first_tile: f32,
    // The first of its IES profile, or -1.
    profile_row: f32,
}

struct LampAtlas {
    // Texels.
    tile_side: f32,
    columns: f32,
    // The near plane's distance.
    near: f32,
    penumbra_dither: f32,
}

// `Profile` in src/snapshot/light.rs, one below the other.
@group(1) @binding(2) var profiles: texture_2d<f32>;
@group(1) @binding(9) var lamp_shadow_atlas: texture_2d<f32>;

const PROFILE_SIZE = vec2f(361.0, 73.0);

// As for a sun.
const LAMP_OFFSET_TEXELS = 0.7;
const LAMP_OFFSET_PIXELS = 0.5;
// Scales a receiver's inverse depth, to cover rounding.
const LAMP_DEPTH_BIAS = 1.0002;

fn profile_share(lamp: Lamp, offset: vec3f) -> f32 {
    if !HAS_PROFILES {
        return 1.0;
    }
    let local = offset * mat3x3f(lamp.x_axis, lamp.y_axis, lamp.z_axis);
    // `atan2` is undefined at (0, 0).
    let from_axis = atan2(length(local.xy), 1e-20 - local.z) / PI;
    let turn = fract(atan2(local.y, local.x + 1e-20) / (2.0 * PI));
    let texel = vec2f(from_axis, turn) * (PROFILE_SIZE - 1.0) + vec2f(0.5, 0.5 + lamp.profile_row);
    let share = textureSampleLevel(profiles, bilinear, texel / vec2f(textureDimensions(profiles)), 0.0).r;
    return select(1.0, share, lamp.profile_row >= 0.0);
}

// Lux for one candela at this offset from the lamp, with glTF's KHR_lights_punctual cone and range.
fn lamp_attenuation(lamp: Lamp, offset: vec3f) -> f32 {
    let squared = max(dot(offset, offset), 1e-12);
    let cone = saturate(lamp.cone_offset - dot(lamp.z_axis, offset) * inverseSqrt(squared) * lamp.cone_scale);
    let reach = squared * lamp.inverse_range * lamp.inverse_range;
    return profile_share(lamp, offset) * cone * cone * saturate(1.0 - reach * reach) / max(squared, lamp.radius_squared);
}

// A point, and the plane that it lies in, on one face of a lamp's cube.
struct FaceReceiver {
    tile_corner: vec2f,
    tangents: vec2f,
    inverse_depth: f32,
    // How that inverse changes along the plane, for a unit of tangent.
    slope: vec2f,
}

// `FaceAxes` in src/render/plan/lamps.rs.
fn to_face_space(v: vec3f, is_x: bool, is_y: bool) -> vec3f {
    return select(select(v, v.zxy, is_y), v.yzx, is_x);
}

fn face_receiver(lamp: Lamp, atlas: LampAtlas, offset: vec3f, normal: vec3f) -> FaceReceiver {
    let eye_from_lamp = mat3x3f(lamp.x_axis, lamp.y_axis, lamp.z_axis);
    let local = offset * eye_from_lamp;
    let size = abs(local);
    // A narrow spot has only the last face, which is then wider than a cube's.
    let is_cube = lamp.first_tile >= 0.0;
    let is_x = is_cube && size.x >= size.y && size.x >= size.z;
    let is_y = is_cube && size.y >= size.z;
    let point = to_face_space(local, is_x, is_y);
    let plane = to_face_space(normal * eye_from_lamp, is_x, is_y);
    let face = select(select(4.0, 2.0, is_y), 0.0, is_x) + f32(point.z < 0.0);
    let tile = select(-lamp.first_tile - 1.0, lamp.first_tile + face, is_cube);
    let row = floor((tile + 0.5) / atlas.columns);
    let inverse_depth = 1.0 / max(abs(point.z), 1e-9);
    // No steeper than 20 to 1.
    let slope = plane.xy / min(dot(plane, point), -0.05 * abs(point.z) - 1e-9);
    let tile_corner = vec2f(tile - row * atlas.columns, row) * atlas.tile_side;
    return FaceReceiver(tile_corner, point.xy * inverse_depth, inverse_depth, slope);
}

// How much nearer to the lamp the caster at `tilt` is than the plane, in inverse metres; not positive if there is none.
fn blocker_lead(lamp: Lamp, atlas: LampAtlas, receiver: FaceReceiver, tilt: vec2f) -> f32 {
    let unclamped = floor((receiver.tangents + tilt) * lamp.texels_per_tangent + lamp.map_centre);
    let texel = clamp(unclamped, vec2f(0.0), vec2f(atlas.tile_side - 1.0));
    let to_texel_centre = (texel + 0.5 - lamp.map_centre) / lamp.texels_per_tangent - receiver.tangents;
    let own = receiver.inverse_depth * LAMP_DEPTH_BIAS + max(dot(receiver.slope, to_texel_centre), 0.0);
    return textureLoad(lamp_shadow_atlas, vec2i(receiver.tile_corner + texel), 0).r / atlas.near - own;
}

// `pixel_side` is in metres. A point in the air has no normal.
fn lamp_visibility(lamp: Lamp, atlas: LampAtlas, offset: vec3f, normal: vec3f, pixel_side: f32, pixel: vec2f) -> f32 {
    let normal_offset = LAMP_OFFSET_TEXELS * length(offset) / lamp.texels_per_tangent + LAMP_OFFSET_PIXELS * pixel_side;
    let receiver = face_receiver(lamp, atlas, offset + normal * normal_offset, normal);
    var lead = blocker_lead(lamp, atlas, receiver, vec2f(0.0));
    if SOFT_LAMP_SHADOWS {
        // As for a sun, each pixel aims at its own point within the sample's share of the lamp.
        let aim = disc_noise(pixel, atlas.penumbra_dither) * lamp.stratum_radius;
        // This finds casters down to a third of the receiver's distance from the lamp.
        let search = 2.0 * receiver.inverse_depth;
        lead = select(blocker_lead(lamp, atlas, receiver, aim * search / 4.0), lead, lead > 0.0);
        lead = select(blocker_lead(lamp, atlas, receiver, aim * search), lead, lead > 0.0);
        lead = blocker_lead(lamp, atlas, receiver, aim * clamp(lead, 0.0, search));
    }
    return select(1.0, 0.0, lead > 0.0);
}
