// The uniforms of one light group in one view, and the direct light that they give a point.
//import atmosphere
//import clouds
//import fog_density
//import smoke_shadows
//import sky
//import cascades
//import lamp
//import indirect

// It keeps the highlight on a perfect mirror finite.
const MIN_HIGHLIGHT_ALPHA = 2e-4;

struct Lake {
    // Per metre.
    absorption: vec3f,
    // Its surface's height above the eye.
    level: f32,
    // Of its depths.
    color: vec3f,
    caustics: f32,
    // The eye's x and z, from its middle.
    eye: vec2f,
    time: f32,
    // Metres by which its waves may pass its level.
    swell: f32,
}

// A coloured pane: `Tint` in src/snapshot/pane.rs.
struct Tint {
    across: vec4f,
    up: vec4f,
    plane: vec4f,
    color: vec3f,
}

struct Lighting {
    eye_from_pixel: mat4x4f,
    clip_from_eye: mat4x4f,
    // The plane of the mirror that this view lies in. It is positive where things can be seen.
    clip_plane: vec4f,
    footprint: PixelFootprint,
    forward: vec3f,
    // 1 or 0.
    orthographic: f32,
    toward_sun: vec3f,
    sun_highlight_alpha: f32,
    illuminance: vec3f,
    probe_scale: f32,
    // The mean radiance around the camera is the last probe's times this, and a share of the open sky's.
    ambient_probe_scale: f32,
    ambient_sky_visibility: f32,
    // The centres of the first and the last pixel that are drawn in `background`.
    background_min: vec2f,
    background_max: vec2f,
    @align(16) lake: Lake,
    sky: Sky,
    atmosphere: Atmosphere,
    planet: Planet,
    clouds: Clouds,
    smoke_shadows: SmokeShadows,
    fog: Fog,
    indirect: IndirectBuffer,
    sun_shadow: SunShadow,
    lamp_atlas: LampAtlas,
    lamps: array<Lamp, 6>,
    tints: array<Tint, 8>,
}

@group(0) @binding(0) var<uniform> lighting: Lighting;
// `Probes` in src/render/plan/indirect_buffer.rs.
@group(1) @binding(13) var probes: texture_2d<f32>;

// A point that lamps light.
struct ShadingPoint {
    position: vec3f,
    // Zero in the air.
    face_normal: vec3f,
    brdf: Brdf,
    // A radiance for each lux, from whichever side it comes.
    isotropic: vec3f,
    pixel: vec2f,
}

fn view_depth(position: vec3f) -> f32 {
    return dot(position, lighting.forward);
}

fn ambient_light() -> vec3f {
    var sky = vec3f(1.0);
    if HAS_PANORAMA {
        sky = (sky_diffuse(lighting.sky, UP) + sky_diffuse(lighting.sky, -UP)) / 2.0;
    }
    let traced = textureLoad(probes, vec2u(0u, textureDimensions(probes).y - 1u), 0).rgb;
    return traced * lighting.ambient_probe_scale + lighting.ambient_sky_visibility * sky * lighting.sky.light_tint;
}

fn tint_along(tint: Tint, start: vec3f, direction: vec3f, reach: f32) -> vec3f {
    let along = -dot(tint.plane, vec4f(start, 1.0)) / (dot(tint.plane.xyz, direction) + 1e-20);
    let crossing = vec4f(start + direction * along, 1.0);
    let is_inside = max(abs(dot(tint.across, crossing)), abs(dot(tint.up, crossing))) < 1.0;
    return select(vec3f(1.0), tint.color, is_inside && along > 0.0 && along < reach);
}

// The transmittance of coloured panes. Lists are written out, because lavapipe loads by a loop's index a lane at a time.
fn tints_along(start: vec3f, direction: vec3f, reach: f32) -> vec3f {
    var tint = vec3f(1.0);
    if TINT_COUNT > 0 { tint *= tint_along(lighting.tints[0], start, direction, reach); }
    if TINT_COUNT > 1 { tint *= tint_along(lighting.tints[1], start, direction, reach); }
    if TINT_COUNT > 2 { tint *= tint_along(lighting.tints[2], start, direction, reach); }
    if TINT_COUNT > 3 { tint *= tint_along(lighting.tints[3], start, direction, reach); }
    if TINT_COUNT > 4 { tint *= tint_along(lighting.tints[4], start, direction, reach); }
    if TINT_COUNT > 5 { tint *= tint_along(lighting.tints[5], start, direction, reach); }
    if TINT_COUNT > 6 { tint *= tint_along(lighting.tints[6], start, direction, reach); }
    if TINT_COUNT > 7 { tint *= tint_along(lighting.tints[7], start, direction, reach); }
    return tint;
}

// Lux at a point, on a surface that faces the sun.
fn sun_illuminance(position: vec3f, surface: Surface, pixel: vec2f) -> vec3f {
    let lux = sun_illuminance_outside_smoke(position, surface, pixel);
    if HAS_SMOKE && IS_FIRST_GROUP {
        return lux * exp(-smoke_optical_depth(lighting.smoke_shadows, position));
    }
    return lux;
}

fn sun_illuminance_outside_smoke(position: vec3f, surface: Surface, pixel: vec2f) -> vec3f {
    let visibility = sun_visibility(lighting.sun_shadow, position, surface, view_depth(position), pixel);
    return unshadowed_sunlight(position) * visibility * tints_along(position, lighting.toward_sun, 1e30);
}

fn unshadowed_sunlight(position: vec3f) -> vec3f {
    var lux = lighting.illuminance;
    if HAS_PLANET {
        lux *= sunlight_at(lighting.planet, vertical_at(lighting.planet, position), lighting.toward_sun);
    }
    if HAS_CLOUDS && IS_FIRST_GROUP {
        lux *= past_clouds(position);
    }
    if DIMS_LIGHTS {
        lux *= fog_sun_transmittance(lighting.fog, position, lighting.toward_sun);
    }
    return lux;
}

// The share of the first sun.
fn past_clouds(position: vec3f) -> f32 {
    var height = position.y;
    if HAS_PLANET {
        height = vertical_at(lighting.planet, position).height * 1000.0;
    }
    return cloud_transmittance(lighting.clouds, position, height);
}

// From a point to the eye, through clouds and a preset sky's air.
fn air_transmittance(position: vec3f) -> vec3f {
    var transmittance = vec3f(1.0);
    if HAS_PLANET {
        transmittance = air_before(lighting.planet, position).transmittance;
    } else if HAS_ATMOSPHERE {
        transmittance = haze_transmittance(lighting.atmosphere, position);
    }
    if HAS_CLOUDS {
        transmittance *= 1.0 - cloud_along(lighting.clouds, normalize(position), length(position)).opacity;
    }
    return transmittance;
}

// The same from a lamp.
fn lamp_illuminance(lamp: Lamp, position: vec3f, face_normal: vec3f, pixel: vec2f) -> vec3f {
    let offset = position - lamp.position;
    let pixel_side = footprint_at(lighting.footprint, view_depth(position));
    var visibility = lamp_visibility(lamp, lighting.lamp_atlas, offset, face_normal, pixel_side, pixel);
    if DIMS_LIGHTS {
        visibility *= exp(-fog_depth_between(lighting.fog, lamp.position, position));
    }
    return lamp.intensity * (lamp_attenuation(lamp, offset) * visibility) * tints_along(position, -offset, 1.0);
}

fn shade_with_lamp(lamp: Lamp, point: ShadingPoint) -> vec3f {
    let offset = lamp.position - point.position;
    let inverse_distance = inverseSqrt(max(dot(offset, offset), 1e-12));
    // A microfacet tilts by half the angle that it turns light through.
    let highlight_alpha = max(lamp.stratum_radius * inverse_distance / 2.0, MIN_HIGHLIGHT_ALPHA);
    let radiance_per_lux = evaluate_brdf(point.brdf, offset * inverse_distance, highlight_alpha) + point.isotropic;
    return radiance_per_lux * lamp_illuminance(lamp, point.position, point.face_normal, point.pixel);
}

// `occluded` is as in `Indirect`.
fn shade_with_lamps(point: ShadingPoint, occluded: u32) -> vec3f {
    var radiance = vec3f(0.0);
    if LAMP_COUNT > 0 { radiance += shade_with_lamp(lighting.lamps[0], point) * f32((occluded & 2u) == 0u); }
    if LAMP_COUNT > 1 { radiance += shade_with_lamp(lighting.lamps[1], point) * f32((occluded & 4u) == 0u); }
    if LAMP_COUNT > 2 { radiance += shade_with_lamp(lighting.lamps[2], point) * f32((occluded & 8u) == 0u); }
    if LAMP_COUNT > 3 { radiance += shade_with_lamp(lighting.lamps[3], point) * f32((occluded & 16u) == 0u); }
    if LAMP_COUNT > 4 { radiance += shade_with_lamp(lighting.lamps[4], point) * f32((occluded & 32u) == 0u); }
    if LAMP_COUNT > 5 { radiance += shade_with_lamp(lighting.lamps[5], point) * f32((occluded & 64u) == 0u); }
    return radiance;
}
