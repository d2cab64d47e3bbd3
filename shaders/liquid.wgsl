// Liquids: their depth, their mirror image, and the view from within one.
//import refraction

// Whether the camera is under a lake's surface, and whether that lake's mirror image is drawn.
override IS_SUBMERGED = false;
override HAS_LAKE = false;

// The sine of the angle past which water's surface is a perfect mirror from below.
const CRITICAL_SINE = 0.75;

fn is_liquid(layers: Layers) -> bool {
    return layers.thickness < 0.0;
}

fn is_on_lake(layers: Layers, position: vec3f) -> bool {
    return HAS_LAKE && is_liquid(layers) && abs(position.y - lighting.lake.w) < 0.75 + 1e-3 * length(position);
}

// Metres along the ray, to what lies behind a pixel.
fn gap_behind(position: vec3f, ray: vec3f, pixel: vec2f) -> f32 {
    return max(textureLoad(behind, vec2i(pixel), 0).a - dot(position, lighting.forward), 0.0) / dot(ray, lighting.forward);
}

// A liquid keeps in its sheen what is left of light after a metre. Its colour is that of its depths.
fn prepare_liquid(surface: Surface, layers: Layers, position: vec3f, ray: vec3f, pixel: vec2f) -> Shading {
    let gap = gap_behind(position, ray, pixel);
    let depth = gap * abs(dot(ray, surface.face_normal));
    var film = surface;
    film.color = vec3f(1.0);
    // It thins to nothing at the shore.
    film.specular *= saturate(depth * 60.0);
    let cosine = max(abs(dot(ray, surface.normal)), 1e-3);
    film.specular *= fresnel(cosine, layers.ior) / mix(layers.f0.g, 1.0, fresnel_rise(cosine));
    var bare = layers;
    bare.sheen = vec3f(0.0);
    var shading = prepare_shading(film, bare, -ray);
    if IS_SUBMERGED {
        let window = smoothstep(CRITICAL_SINE + 0.04, CRITICAL_SINE - 0.08, length(cross(ray, surface.normal)));
        shading.gloss = lobe_about(surface.normal, -ray, 1.0);
        shading.diffuse_albedo = vec3f(0.0);
        shading.clear_albedo = vec3f(window);
        return shading;
    }
    // Down from the sky, and back along the refracted ray.
    let path = depth * (1.0 + inverseSqrt(1.0 - (1.0 - ray.y * ray.y) / (layers.ior * layers.ior)));
    let left = pow(max(layers.sheen, vec3f(1e-5)), vec3f(path + 1e-6));
    shading.diffuse_albedo = shading.clear_albedo * (1.0 - left) * surface.color;
    // Wet ground is darker.
    shading.clear_albedo *= left * (1.0 - 0.3 * saturate(depth * 30.0));
    return shading;
}

// Only the ripples bend the view. The level surface's own bending would call for parts of the bed that are out of the picture.
fn liquid_exit(surface: Surface, position: vec3f, ray: vec3f, pixel: vec2f) -> vec3f {
    let gap = min(gap_behind(position, ray, pixel), 1.5);
    return position + (ray - 0.5 * (surface.normal - surface.face_normal)) * gap;
}

// What is left of `light` after it has come `length` metres through the lake, with the lake's own glow.
fn through_lake(light: vec3f, ray: vec3f, length: f32) -> vec3f {
    let absorption = lighting.lake.rgb;
    var daylight = vec3f(0.0);
    if IS_FIRST {
        daylight = lighting.sky.light_tint;
        if HAS_PANORAMA {
            daylight *= sky_level(lighting.sky, vec3f(0.0, 1.0, 0.0), ROUGHEST_LEVEL);
        }
    }
    if HAS_SUN {
        daylight += lighting.illuminance * max(lighting.toward_sun.y, 0.0) / PI;
    }
    let depths = max(lighting.lake.w - ray.y * vec2f(length, min(length, 1.0 / absorption.g)), vec2f(0.0));
    let murk = lighting.lake_color.rgb * daylight * (2.0 + ray.y) * exp(-absorption * depths.y * 0.5);
    return light * exp(-absorption * (length + depths.x)) + murk * (1.0 - 0.8 * exp(-absorption * length));
}
