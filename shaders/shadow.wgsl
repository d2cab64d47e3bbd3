// Whether a point sees this sample's point on a sun.
//import surface

override SOFTENS = false;
// Whether four cascades are enough.
override IS_SHALLOW = false;

struct Cascade {
    // A point's place in the atlas is xy + its place in light space × z. In metres, w is a texel's side.
    mapping: vec4f,
    // The corners of its part of the atlas.
    rectangle: vec4f,
    // Light-space height is x + depth × y. It serves from view depth z on.
    heights: vec4f,
}

struct Shadow {
    // Z points at the sun.
    light_from_eye: mat3x3f,
    // The tangent of the cone that one sample stands for, the sample's turn of the noise, and the side of
    // a pixel, as z + w × view depth.
    spread: vec4f,
    cascades: array<Cascade, 8>,
}

@group(1) @binding(5) var shadow_atlas: texture_2d<f32>;

// Farther than this, in texels, the search for what casts a soft shadow would miss too much.
const WIDEST_SEARCH = 48.0;

// A lit plane in a cascade.
struct Receiver {
    place: vec2f,
    height: f32,
    // The height that it gains over one texel.
    slope: vec2f,
    // How much of that rise the lift has allowed for already.
    clearance: f32,
}

fn nearer_or(current: Cascade, next: Cascade, depth: f32) -> Cascade {
    let beyond = depth >= next.heights.z;
    return Cascade(
        select(current.mapping, next.mapping, beyond),
        select(current.rectangle, next.rectangle, beyond),
        select(current.heights, next.heights, beyond),
    );
}

// Written out, because lavapipe turns an index that varies by pixel into one load for each of them.
fn cascade_at(all: array<Cascade, 8>, depth: f32) -> Cascade {
    let near = nearer_or(nearer_or(nearer_or(all[0], all[1], depth), all[2], depth), all[3], depth);
    if IS_SHALLOW {
        return near;
    }
    return nearer_or(nearer_or(nearer_or(nearer_or(near, all[4], depth), all[5], depth), all[6], depth), all[7], depth);
}

// How far the caster at `offset` texels stands above the receiver; not positive if there is none.
fn caster_height(cascade: Cascade, receiver: Receiver, offset: vec2f) -> f32 {
    let texel = floor(receiver.place + offset);
    let inside = all(texel >= cascade.rectangle.xy) && all(texel < cascade.rectangle.zw);
    let depth = textureLoad(shadow_atlas, vec2i(select(vec2f(0.0), texel, inside)), 0).r;
    let own_rise = max(dot(receiver.slope, texel + 0.5 - receiver.place) - receiver.clearance, 0.0);
    return select(0.0, cascade.heights.x + depth * cascade.heights.y - receiver.height - own_rise, inside && depth > 0.0);
}

fn sun_visibility(shadow: Shadow, position: vec3f, surface: Surface, depth: f32, pixel: vec2f) -> f32 {
    let cascade = cascade_at(shadow.cascades, depth);
    let texel = cascade.mapping.w;
    let normal = shadow.light_from_eye * surface.face_normal;
    // Lifting the point off its surface, unlike pushing it toward the light, opens no gap at a contact.
    // The lift covers the difference between the camera's and the light's levels of detail.
    let lift = select(0.8 * texel + 0.5 * (shadow.spread.z + shadow.spread.w * depth), 0.02 * texel, surface.is_ground);
    let point = shadow.light_from_eye * position + normal * lift;
    let slope = select(-normal.xy * texel / max(normal.z, 0.1), vec2f(0.0), surface.is_ground);
    let rounding = cascade.heights.y * 1e-6;
    let receiver = Receiver(cascade.mapping.xy + point.xy * cascade.mapping.z, point.z + rounding, slope, 0.25 * length(slope));

    var height = caster_height(cascade, receiver, vec2f(0.0));
    if SOFTENS {
        // The samples alone would show a wide penumbra as bands. Each pixel tilts its ray within the sample's
        // share of the sun: it finds a caster along the tilt, then looks where the ray passes that height.
        let turn = 2.0 * PI * (pixel_noise(pixel) + shadow.spread.y);
        let reach = sqrt(fract(pixel_noise(pixel.yx) + 7.0 * shadow.spread.y));
        let tilt = vec2f(cos(turn), sin(turn)) * reach;
        let per_metre = shadow.spread.x * cascade.mapping.z;
        let search = min(per_metre * max(depth, 200.0 * texel), WIDEST_SEARCH);
        height = select(caster_height(cascade, receiver, tilt * search / 9.0), height, height > 0.0);
        height = select(caster_height(cascade, receiver, tilt * search / 3.0), height, height > 0.0);
        height = select(caster_height(cascade, receiver, tilt * search), height, height > 0.0);
        height = caster_height(cascade, receiver, tilt * clamp(height * per_metre, 0.0, search));
    }
    return select(1.0, 0.0, height > 0.0);
}
