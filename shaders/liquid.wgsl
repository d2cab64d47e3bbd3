// Liquids: their colour by depth, and the view from within a lake.
//import screen

// The sine of the angle past which water's surface is a perfect mirror from below: 1 / 1.333.
const CRITICAL_SINE = 0.75;

// Per metre of depth. The reflection is whole at 17 mm, and the bed is darkest at 33 mm.
const SHORE_FADE = 60.0;
const WETTING = 30.0;
const WET_DARKENING = 0.3;

const FOAM_ALBEDO = 0.75;
// Metres, on calm water.
const SHORE_FOAM_DEPTH = 0.7;
// It brings the mean of the caustics to 1.
const CAUSTIC_GAIN = 0.595;

// A liquid within this many metres of the lake's level, waves and all, takes its reflection.
const LAKE_TOLERANCE = 0.75;
// Ripples bend the view of a bed as if it were at most this many metres away.
const MAX_REFRACTION_GAP = 1.5;

fn is_on_lake(layers: Layers, position: vec3f) -> bool {
    // Depth is less exact with distance.
    let tolerance = LAKE_TOLERANCE + lighting.lake.swell + 1e-3 * length(position);
    return HAS_LAKE && is_liquid(layers) && abs(position.y - lighting.lake.level) < tolerance;
}

// Metres along the ray, to what lies behind a pixel.
fn gap_behind(hit: CameraHit, pixel: vec2f) -> f32 {
    let background_depth = textureLoad(background, vec2i(pixel), 0).a;
    return max(background_depth - view_depth(hit.position), 0.0) / dot(hit.ray, lighting.forward);
}

// From below, the sky shows only within Snell's window. Ripples too small to draw blur its edge.
fn snells_window(ray: vec3f, normal: vec3f) -> f32 {
    let sine = length(cross(ray, normal));
    // All are negated, since `smoothstep` is defined only for rising edges.
    return smoothstep(-(CRITICAL_SINE + 0.04), -(CRITICAL_SINE - 0.08), -sine);
}

// It fades at the very edge, as the water itself does.
fn shore_foam(depth: f32, layers: Layers) -> f32 {
    let reach = layers.sheen_roughness * SHORE_FOAM_DEPTH * (1.0 + 2.0 * lighting.lake.swell);
    // What little a calm shore has is thin.
    let thickness = saturate(reach * 4.0) * 0.85;
    return saturate(2.0 - 2.0 * depth / max(reach, 1e-6)) * saturate(depth * 2.0 * SHORE_FADE) * thickness;
}

// What the wavelets multiply sunlight by, at a point under them. Where their curvature has brought rays to a focus, the
// Jacobian of that bending is 0. The waves are not those that are drawn, which no eye can tell.
fn caustics(position: vec3f) -> f32 {
    let lake = lighting.lake;
    let depth = lake.level - position.y;
    let on_surface = position.xz + lake.eye + lighting.toward_sun.xz * depth * 0.7;
    // Longer waves carry the pattern to and fro, so that it forms no rows.
    let metres = on_surface + 0.6 * sin(GOLDEN_TURN * on_surface * 0.83 + sin(on_surface.yx * 0.51) * 1.5 + lake.time * 0.3);
    var curvature = vec3f(0.0);
    var wave_vector = vec2f(6.0, 2.0);
    var drift = 0.0;
    for (var index = 0; index < 7; index++) {
        let wave_number = length(wave_vector);
        let phase = dot(wave_vector, metres) - sqrt(wave_number) * lake.time * 0.9 + drift;
        let along = wave_vector / wave_number;
        curvature += vec3f(along * along, along.x * along.y) * sin(phase);
        drift = 0.5 * drift + 0.9 * cos(phase);
        wave_vector = GOLDEN_TURN * wave_vector * 1.17;
    }
    let bent = curvature * 0.62 * saturate(depth * 3.0);
    let jacobian = (1.0 + bent.x) * (1.0 + bent.y) - bent.z * bent.z;
    let focused = CAUSTIC_GAIN / (abs(jacobian) + 0.16);
    let resolved = saturate(1.5 - footprint_at(lighting.footprint, view_depth(position)) * 14.0);
    return mix(1.0, focused, lake.caustics * resolved * saturate(depth * 8.0) / (1.0 + 0.04 * depth * depth));
}

// The surface's colour is that of the liquid's depths.
fn prepare_liquid_brdf(surface: Surface, layers: Layers, hit: CameraHit, pixel: vec2f) -> Brdf {
    let ray = hit.ray;
    let depth = gap_behind(hit, pixel) * abs(dot(ray, surface.face_normal));
    var top = surface;
    top.color = vec3f(1.0);
    top.specular *= saturate(depth * SHORE_FADE);
    // Its own Fresnel curve, in place of glass's.
    let cosine = max(abs(dot(ray, surface.normal)), 1e-3);
    top.specular *= f_dielectric(cosine, layers.ior) / mix(layers.f0.g, 1.0, fresnel_weight(cosine, 0.0));
    let foam = max(1.0 - layers.transmission, shore_foam(depth, layers));
    top.specular *= 1.0 - foam;
    var without_sheen = layers;
    without_sheen.transmission = 1.0;
    without_sheen.sheen = vec3f(0.0);
    var brdf = prepare_brdf(top, without_sheen, -ray);
    if IS_SUBMERGED {
        brdf.specular = black_lobe(surface.normal, -ray, 1.0);
        brdf.diffuse_albedo = vec3f(0.0);
        brdf.transmission_albedo = vec3f(snells_window(ray, surface.normal));
        return brdf;
    }
    // Down from the sky, and back along the refracted ray.
    let path = depth * (1.0 + inverseSqrt(1.0 - (1.0 - ray.y * ray.y) / (layers.ior * layers.ior)));
    let transmittance = pow(max(layers.sheen, vec3f(1e-5)), vec3f(path + 1e-6));
    brdf.diffuse_albedo = brdf.transmission_albedo * (1.0 - transmittance) * surface.color;
    brdf.transmission_albedo *= transmittance * (1.0 - WET_DARKENING * saturate(depth * WETTING)) * (1.0 - foam);
    brdf.diffuse_albedo = mix(brdf.diffuse_albedo, vec3f(FOAM_ALBEDO), foam);
    return brdf;
}

// Only the ripples bend the view. The level surface's own bending would call for parts of the bed that are out of the
// picture.
fn liquid_exit(surface: Surface, hit: CameraHit, pixel: vec2f) -> vec3f {
    let gap = min(gap_behind(hit, pixel), MAX_REFRACTION_GAP);
    return hit.position + (hit.ray - 0.5 * (surface.normal - surface.face_normal)) * gap;
}

// The radiance that a white, level surface would have above the lake.
fn daylight_on_lake() -> vec3f {
    var daylight = vec3f(0.0);
    if IS_FIRST_GROUP {
        daylight = lighting.sky.light_tint;
        if HAS_PANORAMA {
            daylight *= sky_diffuse(lighting.sky, UP);
        }
    }
    if HAS_SUN {
        daylight += unshadowed_sunlight(vec3f(0.0)) * max(lighting.toward_sun.y, 0.0) / PI;
    }
    return daylight;
}

// Of light that has come down to the end of a segment, and along it.
fn lake_transmittance(segment: Segment) -> vec3f {
    let end_depth = max(lighting.lake.level - segment.ray.y * segment.length, 0.0);
    return exp(-lighting.lake.absorption * (segment.length + end_depth));
}

// What is left of such light, with the lake's in-scattering.
// That is matched by eye: it is brighter toward the surface, and a fifth of it veils even what is near.
fn through_lake(light: vec3f, segment: Segment) -> vec3f {
    let lake = lighting.lake;
    let ray = segment.ray;
    let mean_free_path = min(segment.length, 1.0 / lake.absorption.g);
    let scattering_depth = max(lake.level - ray.y * mean_free_path, 0.0);
    let scattered = lake.color * daylight_on_lake() * (2.0 + ray.y) * exp(-lake.absorption * scattering_depth * 0.5);
    let veil = 1.0 - 0.8 * exp(-lake.absorption * segment.length);
    return light * lake_transmittance(segment) + scattered * veil;
}
