// Reads a sun's cascaded shadow maps: whether a point sees this sample's point on the sun.
//import features
//import surface

struct Cascade {
    // A point's texel in the atlas is this origin plus its place in light space, scaled.
    origin: vec2f,
    texels_per_metre: f32,
    // Metres.
    texel: f32,
    // Its part of the atlas.
    rect_min: vec2f,
    rect_max: vec2f,
    // The heights in light space that depths of 0 to 1 stand for.
    base_height: f32,
    height_range: f32,
    // The view depth from which it serves.
    start: f32,
}

struct SunShadow {
    // Z points at the sun.
    light_from_eye: mat3x3f,
    footprint: PixelFootprint,
    // The tangent of the cone that one sample stands for.
    penumbra: f32,
    penumbra_dither: f32,
    @align(16) cascades: array<Cascade, 8>,
}

@group(1) @binding(16) var sun_shadow_atlas: texture_2d<f32>;

// Farther than this, the blocker search's few taps would miss too much.
const MAX_SEARCH_TEXELS = 48.0;
// It looks for casters as far from the receiver as the eye is, and at least this far.
const MIN_BLOCKER_TEXELS = 200.0;

// The normal offset covers how far the light's LOD and the camera's may each stray from the mesh.
const NORMAL_OFFSET_TEXELS = 0.4;
const NORMAL_OFFSET_PIXELS = 0.3;
const GROUND_OFFSET_TEXELS = 0.02;

// A lit plane in a cascade, for receiver-plane depth bias.
struct Receiver {
    texel: vec2f,
    height: f32,
    // The height that it gains over one texel.
    slope: vec2f,
    // How much of that rise the normal offset has allowed for already.
    clearance: f32,
}

fn select_cascade(near: Cascade, far: Cascade, depth: f32) -> Cascade {
    let is_far = depth >= far.start;
    return Cascade(
        select(near.origin, far.origin, is_far),
        select(near.texels_per_metre, far.texels_per_metre, is_far),
        select(near.texel, far.texel, is_far),
        select(near.rect_min, far.rect_min, is_far),
        select(near.rect_max, far.rect_max, is_far),
        select(near.base_height, far.base_height, is_far),
        select(near.height_range, far.height_range, is_far),
        select(near.start, far.start, is_far),
    );
}

// Written out, because lavapipe turns an index that varies by pixel into one load for each of them.
fn cascade_at(cascades: array<Cascade, 8>, depth: f32) -> Cascade {
    var cascade = select_cascade(cascades[0], cascades[1], depth);
    cascade = select_cascade(cascade, cascades[2], depth);
    cascade = select_cascade(cascade, cascades[3], depth);
    if !HAS_FEW_CASCADES {
        cascade = select_cascade(cascade, cascades[4], depth);
        cascade = select_cascade(cascade, cascades[5], depth);
        cascade = select_cascade(cascade, cascades[6], depth);
        cascade = select_cascade(cascade, cascades[7], depth);
    }
    return cascade;
}

// How far the caster at `offset` texels stands above the receiver; not positive if there is none.
fn blocker_height(cascade: Cascade, receiver: Receiver, offset: vec2f) -> f32 {
    let texel = floor(receiver.texel + offset);
    let is_inside = all(texel >= cascade.rect_min) && all(texel < cascade.rect_max);
    let depth = textureLoad(sun_shadow_atlas, vec2i(select(vec2f(0.0), texel, is_inside)), 0).r;
    let own_rise = max(dot(receiver.slope, texel + 0.5 - receiver.texel) - receiver.clearance, 0.0);
    let height = cascade.base_height + depth * cascade.height_range - receiver.height - own_rise;
    return select(0.0, height, is_inside && depth > 0.0);
}

fn receiver_in(shadow: SunShadow, cascade: Cascade, position: vec3f, surface: Surface, depth: f32) -> Receiver {
    let normal = shadow.light_from_eye * surface.face_normal;
    // An offset along the normal, unlike one toward the light, opens no gap at a contact.
    let mesh_offset = NORMAL_OFFSET_TEXELS * cascade.texel + NORMAL_OFFSET_PIXELS * footprint_at(shadow.footprint, depth);
    let offset = select(mesh_offset, GROUND_OFFSET_TEXELS * cascade.texel, surface.is_ground);
    let point = shadow.light_from_eye * position + normal * offset;
    // No steeper than 10 to 1.
    let slope = select(-normal.xy * cascade.texel / max(normal.z, 0.1), vec2f(0.0), surface.is_ground);
    // A few units in the last place of a stored depth.
    let rounding = cascade.height_range * 1e-6;
    return Receiver(cascade.origin + point.xy * cascade.texels_per_metre, point.z + rounding, slope, 0.25 * length(slope));
}

// Percentage-closer filtering: the share of the four texels around the receiver that let the light pass.
fn filtered_visibility(cascade: Cascade, receiver: Receiver) -> f32 {
    let heights = vec4f(
        blocker_height(cascade, receiver, vec2f(-0.5, -0.5)),
        blocker_height(cascade, receiver, vec2f(0.5, -0.5)),
        blocker_height(cascade, receiver, vec2f(-0.5, 0.5)),
        blocker_height(cascade, receiver, vec2f(0.5, 0.5)),
    );
    let lit = step(heights, vec4f(0.0));
    let within = fract(receiver.texel - 0.5);
    let columns = mix(lit.xy, lit.zw, within.y);
    return mix(columns.x, columns.y, within.x);
}

fn sun_visibility(shadow: SunShadow, position: vec3f, surface: Surface, depth: f32, pixel: vec2f) -> f32 {
    let cascade = cascade_at(shadow.cascades, depth);
    let receiver = receiver_in(shadow, cascade, position, surface, depth);
    if !SOFT_SUN_SHADOWS {
        return filtered_visibility(cascade, receiver);
    }
    // The samples alone would show a wide penumbra as bands. Each pixel tilts its ray within the sample's
    // share of the sun: it finds a caster along the tilt, then looks where the ray passes that height.
    let tilt = disc_noise(pixel, shadow.penumbra_dither);
    let texels_per_height = shadow.penumbra * cascade.texels_per_metre;
    let search = min(texels_per_height * max(depth, MIN_BLOCKER_TEXELS * cascade.texel), MAX_SEARCH_TEXELS);
    var height = blocker_height(cascade, receiver, vec2f(0.0));
    height = select(blocker_height(cascade, receiver, tilt * search / 9.0), height, height > 0.0);
    height = select(blocker_height(cascade, receiver, tilt * search / 3.0), height, height > 0.0);
    height = select(blocker_height(cascade, receiver, tilt * search), height, height > 0.0);
    height = blocker_height(cascade, receiver, tilt * clamp(height * texels_per_height, 0.0, search));
    return select(1.0, 0.0, height > 0.0);
}
