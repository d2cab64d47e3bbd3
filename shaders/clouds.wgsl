// Clouds, as src/render/resources/clouds.rs has marched them for this frame. They lie in the air's atlas, below its own part.
//import planet

struct Clouds {
    view_from_world: mat3x3f,
    // Each gives a point's place across the shadow map's plane.
    shadow_axes: array<vec4f, 2>,
    // The radiance that haze has in their shade.
    shade: vec3f,
    // Nits for a texel of 1.
    scale: f32,
    view_size: vec2f,
    // Metres above the eye or, on a planet, above its solid sphere.
    base: f32,
    thickness: f32,
    // This sample's place in [0, 1) along each ray.
    @size(16) dither: f32,
}

const CLOUD_PANORAMA_SIZE = vec2f(384.0, 192.0);
const CLOUD_SHADOW_SIDE = 256.0;

// What a ray passes through.
struct Cloud {
    // Not multiplied by the opacity, and with no haze.
    radiance: vec3f,
    opacity: f32,
    // Metres to its middle.
    distance: f32,
}

struct CloudTexel {
    color: vec4f,
    distances: vec4f,
}

// `uv` runs from 0 to 1 over a part that starts so far down.
fn read_clouds(uv: vec2f, size: vec2f, left: f32, top: f32) -> vec4f {
    let texel = clamp(uv * size, vec2f(0.5), size - 0.5) + vec2f(left, ATLAS_SIZE.y + top);
    return textureSampleLevel(air_atlas, bilinear, texel / vec2f(textureDimensions(air_atlas)), 0.0);
}

fn cloud_texel(uv: vec2f, size: vec2f, top: f32) -> CloudTexel {
    return CloudTexel(read_clouds(uv, size, 0.0, top), read_clouds(uv, size, size.x, top));
}

// From the camera's view or, where a reflection looks outside that, from the panorama.
fn cloud_texel_toward(clouds: Clouds, ray: vec3f) -> CloudTexel {
    let in_view = clouds.view_from_world * ray;
    let place = in_view.xy / max(in_view.z, 1e-6);
    let seen = cloud_texel(place * 0.5 + 0.5, clouds.view_size, 0.0);
    if !IS_REFLECTED {
        return seen;
    }
    let uv = vec2f(0.5 + atan2(ray.z, ray.x + 1e-20) / (2.0 * PI), acos(clamp(ray.y, -1.0, 1.0)) / PI);
    let around = cloud_texel(uv, CLOUD_PANORAMA_SIZE, clouds.view_size.y);
    let outside = select(1.0, smoothstep(0.85, 1.0, max(abs(place.x), abs(place.y))), in_view.z > 0.0);
    return CloudTexel(mix(seen.color, around.color, outside), mix(seen.distances, around.distances, outside));
}

// Within so many metres of the eye.
fn cloud_along(clouds: Clouds, ray: vec3f, reach: f32) -> Cloud {
    let texel = cloud_texel_toward(clouds, ray);
    let weight = max(texel.color.a, 1e-4);
    let roots = texel.distances / weight;
    let distances = roots * roots * roots * roots;
    let thirds = saturate((reach - distances.xyz) / max(distances.yzw - distances.xyz, vec3f(1e-3)));
    let opacity = texel.color.a * dot(thirds, vec3f(1.0 / 3.0));
    return Cloud(texel.color.rgb * clouds.scale / weight, opacity, min(distances.y, reach));
}

// The share of the sun that reaches a point. `height` counts as `base` does.
fn cloud_transmittance(clouds: Clouds, position: vec3f, height: f32) -> f32 {
    let point = vec4f(position, 1.0);
    let place = vec2f(dot(clouds.shadow_axes[0], point), dot(clouds.shadow_axes[1], point));
    let uv = place / (1.0 + abs(place)) * 0.5 + 0.5;
    let beneath = read_clouds(uv, vec2f(CLOUD_SHADOW_SIDE), 0.0, clouds.view_size.y + CLOUD_PANORAMA_SIZE.y).r;
    return mix(beneath, 1.0, smoothstep(0.0, 0.8, (height - clouds.base) / clouds.thickness));
}
