// All that lights one view of one sample. Each pass adds at most one sun and a few lamps.
//import atmosphere
//import sky
//import shadow
//import lamp
//import indirect

// The first pass also adds indirect light, emission and coverage.
override IS_FIRST = true;
override HAS_SUN = true;
override LAMPS = 0;
override TINTS = 0;
override HAS_PANORAMA = true;
override HAS_FOG = false;
// Whether this is the view in a mirror or a pane.
override IS_REFLECTED = false;

struct Fog {
    color: vec3f,
    density: f32,
    // One over the height in which it thins by e, and the eye's height above its floor.
    thinning: f32,
    eye_height: f32,
    anisotropy: f32,
    // This sample's place in [0, 1) along each ray.
    choice: f32,
}

// As in src/scene/pane.rs.
struct Tint {
    across: vec4f,
    up: vec4f,
    off: vec4f,
    color: vec4f,
}

struct Lighting {
    eye_from_pixel: mat4x4f,
    clip_from_eye: mat4x4f,
    // The plane of the mirror that this view lies in. It is positive where things can be seen.
    mirror: vec4f,
    forward: vec3f,
    // 1 if rays are parallel, and 0 if they meet at the eye.
    parallel: f32,
    toward_sun: vec3f,
    sun_blur: f32,
    illuminance: vec3f,
    // What the shards' environment maps are to be multiplied by.
    environment_scale: f32,
    // The mean radiance around the camera: a share of the open sky's in w, and a radiance besides.
    glow: vec4f,
    // A pixel's side is x + y × depth metres.
    pixel_size: vec4f,
    // The first and the last pixel of the view behind clear surfaces.
    behind_window: vec4f,
    // What a lake absorbs per metre, and its level; and the colour of its depths.
    lake: vec4f,
    lake_color: vec4f,
    sky: Sky,
    air: Atmosphere,
    fog: Fog,
    sheet: Sheet,
    shadow: Shadow,
    lamp_atlas: LampAtlas,
    lamps: array<Lamp, 6>,
    tints: array<Tint, 8>,
}

@group(0) @binding(0) var<uniform> lighting: Lighting;
// The stencil of the mirror that this view lies in: how much of each pixel's light reaches the camera.
@group(1) @binding(11) var stencil: texture_2d<f32>;

fn stencil_at(pixel: vec2f) -> vec3f {
    if IS_REFLECTED {
        return textureLoad(stencil, vec2i(pixel), 0).rgb;
    }
    return vec3f(1.0);
}

fn ray_through(point: vec3f) -> vec3f {
    return normalize(mix(point, lighting.forward, lighting.parallel));
}

// How far the ray that ends at a point has come, from the lens or from the mirror.
fn path_to(position: vec3f, ray: vec3f) -> f32 {
    if IS_REFLECTED {
        return max(dot(lighting.mirror, vec4f(position, 1.0)), 0.0) / max(dot(lighting.mirror.xyz, ray), 1e-6);
    }
    return dot(position, ray);
}

fn glow() -> vec3f {
    var open = vec3f(1.0);
    if HAS_PANORAMA {
        let up = vec3f(0.0, 1.0, 0.0);
        open = (sky_level(lighting.sky, up, ROUGHEST_LEVEL) + sky_level(lighting.sky, -up, ROUGHEST_LEVEL)) / 2.0;
    }
    return lighting.glow.rgb + lighting.glow.w * open * lighting.sky.light_tint;
}

fn through(tint: Tint, start: vec3f, direction: vec3f, reach: f32) -> vec3f {
    let along = -dot(tint.off, vec4f(start, 1.0)) / (dot(tint.off.xyz, direction) + 1e-20);
    let crossing = vec4f(start + direction * along, 1.0);
    let inside = max(abs(dot(tint.across, crossing)), abs(dot(tint.up, crossing))) < 1.0;
    return select(vec3f(1.0), tint.color.rgb, inside && along > 0.0 && along < reach);
}

// What coloured panes let along a ray. Lists are written out, because lavapipe loads by a loop's index a lane at a time.
fn through_glass(start: vec3f, direction: vec3f, reach: f32) -> vec3f {
    var left = vec3f(1.0);
    if TINTS > 0 { left *= through(lighting.tints[0], start, direction, reach); }
    if TINTS > 1 { left *= through(lighting.tints[1], start, direction, reach); }
    if TINTS > 2 { left *= through(lighting.tints[2], start, direction, reach); }
    if TINTS > 3 { left *= through(lighting.tints[3], start, direction, reach); }
    if TINTS > 4 { left *= through(lighting.tints[4], start, direction, reach); }
    if TINTS > 5 { left *= through(lighting.tints[5], start, direction, reach); }
    if TINTS > 6 { left *= through(lighting.tints[6], start, direction, reach); }
    if TINTS > 7 { left *= through(lighting.tints[7], start, direction, reach); }
    return left;
}

// Lux at a point, on a surface that faces the sun.
fn sunlight_at(position: vec3f, surface: Surface, pixel: vec2f) -> vec3f {
    let seen = sun_visibility(lighting.shadow, position, surface, dot(position, lighting.forward), pixel);
    return lighting.illuminance * seen * through_glass(position, lighting.toward_sun, 1e30);
}

// The same from a lamp.
fn lamplight_at(lamp: Lamp, position: vec3f, face_normal: vec3f, pixel: vec2f) -> vec3f {
    let offset = position - lamp.position;
    let pixel_side = lighting.pixel_size.x + lighting.pixel_size.y * dot(position, lighting.forward);
    let seen = lamp_visibility(lamp, lighting.lamp_atlas, offset, face_normal, pixel_side, pixel);
    return lamp.intensity * (lamp_falloff(lamp, offset) * seen) * through_glass(position, -offset, 1.0);
}

// `glows` is a radiance for each lux, from whichever side it comes.
fn lit_by(lamp: Lamp, position: vec3f, face_normal: vec3f, shading: Shading, glows: vec3f, pixel: vec2f) -> vec3f {
    let offset = lamp.position - position;
    let nearness = inverseSqrt(max(dot(offset, offset), 1e-12));
    let blur = max(lamp.share * nearness / 2.0, 2e-4);
    return (reflected(shading, offset * nearness, blur) + glows) * lamplight_at(lamp, position, face_normal, pixel);
}

fn lit_by_lamps(position: vec3f, face_normal: vec3f, shading: Shading, glows: vec3f, hidden: u32, pixel: vec2f) -> vec3f {
    var radiance = vec3f(0.0);
    if LAMPS > 0 { radiance += lit_by(lighting.lamps[0], position, face_normal, shading, glows, pixel) * f32((hidden & 2u) == 0u); }
    if LAMPS > 1 { radiance += lit_by(lighting.lamps[1], position, face_normal, shading, glows, pixel) * f32((hidden & 4u) == 0u); }
    if LAMPS > 2 { radiance += lit_by(lighting.lamps[2], position, face_normal, shading, glows, pixel) * f32((hidden & 8u) == 0u); }
    if LAMPS > 3 { radiance += lit_by(lighting.lamps[3], position, face_normal, shading, glows, pixel) * f32((hidden & 16u) == 0u); }
    if LAMPS > 4 { radiance += lit_by(lighting.lamps[4], position, face_normal, shading, glows, pixel) * f32((hidden & 32u) == 0u); }
    if LAMPS > 5 { radiance += lit_by(lighting.lamps[5], position, face_normal, shading, glows, pixel) * f32((hidden & 64u) == 0u); }
    return radiance;
}
