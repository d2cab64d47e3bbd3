// Lights one sample's surfaces and adds the result to the frame. The depth test tells surface from sky.
//import atmosphere
//import sky
//import shadow

// The first pass of a sample adds the sky's light, emission and coverage. Each pass adds one sun, if any.
override IS_FIRST = true;
override HAS_SUN = true;
override HAS_PANORAMA = true;
override HAS_EMISSION = true;
override HAS_AIR = true;

struct Lighting {
    eye_from_pixel: mat4x4f,
    forward: vec3f,
    // 1 if rays are parallel, and 0 if they meet at the eye.
    parallel: f32,
    toward_sun: vec3f,
    sun_blur: f32,
    illuminance: vec3f,
    sky: Sky,
    air: Atmosphere,
    shadow: Shadow,
}

@group(0) @binding(0) var<uniform> lighting: Lighting;
@group(1) @binding(6) var surfaces: texture_2d<u32>;
@group(1) @binding(7) var emissions: texture_2d<f32>;
@group(1) @binding(8) var depths: texture_depth_2d;

@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn ray_through(point: vec3f) -> vec3f {
    return normalize(mix(point, lighting.forward, lighting.parallel));
}

@fragment
fn light_surface(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    let surface = unpack_surface(textureLoad(surfaces, texel, 0));
    let projected = lighting.eye_from_pixel * vec4f(pixel.xy, textureLoad(depths, texel, 0), 1.0);
    let position = projected.xyz / projected.w;
    let shading = prepare_shading(surface, -ray_through(projected.xyz));

    var radiance = vec3f(0.0);
    if IS_FIRST {
        var from_sky = shading.diffuse_albedo + shading.specular_albedo;
        if HAS_PANORAMA {
            from_sky = sky_reflected(lighting.sky, shading, surface.roughness);
        }
        radiance = from_sky * lighting.sky.light_tint * surface.occlusion;
        if HAS_EMISSION {
            radiance += textureLoad(emissions, texel, 0).rgb;
        }
    }
    if HAS_SUN {
        var seen = sun_visibility(lighting.shadow, position, surface, dot(position, lighting.forward), pixel.xy);
        // Under a grazing sun, bumps too small for the mesh shadow one another. None can catch much more light than
        // the slope that it is on.
        let caught = 3.0 * dot(surface.face_normal, lighting.toward_sun) + 0.05;
        seen *= select(1.0, saturate(caught / max(dot(surface.normal, lighting.toward_sun), 1e-3)), surface.is_ground);
        radiance += reflected(shading, lighting.toward_sun, lighting.sun_blur) * lighting.illuminance * seen;
    }
    if HAS_AIR {
        // Far land fades into the very colour of the sky behind it.
        let clear = clearness(lighting.air, position);
        radiance *= clear;
        if IS_FIRST {
            radiance += sky_backdrop(lighting.sky, -shading.toward_eye) * lighting.sky.backdrop_tint * (1.0 - clear);
        }
    }
    return vec4f(radiance, select(0.0, 1.0, IS_FIRST));
}

@fragment
fn show_sky(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var radiance = lighting.sky.backdrop_tint;
    let ray = ray_through((lighting.eye_from_pixel * vec4f(pixel.xy, 0.0, 1.0)).xyz);
    if HAS_PANORAMA {
        radiance *= sky_backdrop(lighting.sky, ray);
    }
    if HAS_AIR {
        radiance += sun_and_stars(lighting.air, ray);
    }
    return vec4f(radiance, 1.0);
}
