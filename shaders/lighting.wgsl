// Lights one view's surfaces and adds the result to the frame. The depth test tells surface from sky.
//import fog
//import liquid

override HAS_EMISSION = true;
override HAS_AIR = true;
override HAS_SHEET = false;
override HAS_GLASS = false;
// Whether the sky shows as alpha 0.
override HIDES_SKY = false;

// Whether this draws the view behind clear surfaces, and whether it draws those.
override IS_BEHIND = false;
override HAS_CLEAR = false;
override HAS_LIQUID = false;
override SHOWS_NORMALS = false;

// Metres of fog before the sky.
const FARTHEST = 1e5;

@group(1) @binding(6) var surfaces: texture_2d<u32>;
@group(1) @binding(7) var emissions: texture_2d<f32>;
@group(1) @binding(8) var depths: texture_2d<f32>;
// What the glass in front of each pixel lets through.
@group(1) @binding(12) var transmittances: texture_2d<f32>;

@group(1) @binding(14) var layer_texels: texture_2d<u32>;

@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn transmittance_at(pixel: vec2f) -> vec3f {
    if HAS_GLASS {
        return textureLoad(transmittances, vec2i(pixel), 0).rgb;
    }
    return vec3f(1.0);
}

// Carries light to the camera, through glass and fog and by way of any mirrors.
fn deliver(light: vec3f, coverage: f32, span: Span, pixel: vec2f) -> vec4f {
    if IS_BEHIND {
        return vec4f(light, select(0.0, dot(span.start + span.ray * span.length, lighting.forward), IS_FIRST));
    }
    var radiance = light * transmittance_at(pixel) * fog_clearness(span);
    if IS_SUBMERGED {
        radiance = through_lake(radiance, span.ray, span.length);
    }
    if HAS_FOG {
        radiance += fog_light(span, pixel);
    }
    if IS_REFLECTED {
        let stencil = stencil_at(pixel);
        return vec4f(select(vec3f(0.0), radiance * stencil, stencil > vec3f(0.0)), 0.0);
    }
    return vec4f(radiance, select(0.0, coverage, IS_FIRST));
}

fn lit_indirectly(indirect: Indirect, surface: Surface, shading: Shading) -> vec3f {
    var matt = lighting.sky.light_tint;
    var glossy = lighting.sky.light_tint;
    var coat = lighting.sky.light_tint;
    if HAS_PANORAMA {
        // At roughness 1, the GGX lobe is the cosine that diffuse light needs.
        matt *= sky_level(lighting.sky, shading.gloss.normal, ROUGHEST_LEVEL);
        glossy *= sky_reflected(lighting.sky, shading.gloss, shading.toward_eye);
        if HAS_LAYERS {
            coat *= sky_reflected(lighting.sky, shading.coat, shading.toward_eye);
        }
    }
    var radiance = (shading.diffuse_albedo + shading.sheen_albedo) * (matt * indirect.matt.w + indirect.matt.rgb);
    radiance += shading.gloss.albedo * (glossy * indirect.glossy.w + indirect.glossy.rgb);
    if HAS_LAYERS {
        radiance += shading.coat.albedo * (coat * indirect.glossy.w + indirect.glossy.rgb);
    }
    return radiance * surface.occlusion;
}

fn shading_of(surface: Surface, layers: Layers, position: vec3f, ray: vec3f, pixel: vec2f) -> Shading {
    if HAS_LIQUID && is_liquid(layers) {
        return prepare_liquid(surface, layers, position, ray, pixel);
    }
    return prepare_shading(surface, layers, -ray);
}

@fragment
fn light_surface(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    let surface = unpack_surface(textureLoad(surfaces, texel, 0));
    let projected = lighting.eye_from_pixel * vec4f(pixel.xy, textureLoad(depths, texel, 0).r, 1.0);
    let position = projected.xyz / projected.w;
    if SHOWS_NORMALS {
        return vec4f(linear_from_srgb(surface.normal * 0.5 + 0.5), 1.0) * f32(IS_FIRST && !IS_REFLECTED);
    }
    var layers = NO_LAYERS;
    if HAS_LAYERS {
        layers = unpack_layers(textureLoad(layer_texels, texel, 0));
    }
    let ray = ray_through(projected.xyz);
    var shading = shading_of(surface, layers, position, ray, pixel.xy);
    // The lake's mirror image takes the sky's place.
    shading.gloss.albedo *= f32(!is_on_lake(layers, position));

    var indirect = Indirect(vec4f(0.0, 0.0, 0.0, 1.0), vec4f(0.0, 0.0, 0.0, 1.0), 0u);
    if HAS_SHEET {
        indirect = indirect_light(lighting.sheet, position, surface.face_normal, shading.toward_eye, layers.is_clear);
    }
    var radiance = lit_by_lamps(position, surface.face_normal, shading, vec3f(0.0), indirect.hidden, pixel.xy);
    if IS_FIRST {
        radiance += lit_indirectly(indirect, surface, shading);
        if HAS_EMISSION {
            radiance += textureLoad(emissions, texel, 0).rgb * shading.under_coat;
        }
        if HAS_CLEAR && layers.transmission > 0.0 {
            let refracted = position + refract(ray, surface.normal, 1.0 / layers.ior) * layers.thickness;
            let exit = select(refracted, liquid_exit(surface, position, ray, pixel.xy), is_liquid(layers));
            radiance += shading.clear_albedo * seen_through(surface, layers, position, exit, pixel.xy);
        }
    }
    if HAS_SUN {
        // Under a setting sun, bumps too small for the mesh shadow one another. None can catch much more light than
        // the slope that it is on. A higher sun has no such limit, which would show the facets at each shadow's edge.
        let caught = 3.0 * max(dot(surface.face_normal, lighting.toward_sun), lighting.toward_sun.y) + 0.05;
        let share = select(1.0, saturate(caught / max(dot(surface.normal, lighting.toward_sun), 1e-3)), surface.is_ground);
        let lux = sunlight_at(position, surface, pixel.xy) * share * f32((indirect.hidden & 1u) == 0u);
        radiance += reflected(shading, lighting.toward_sun, lighting.sun_blur) * lux;
    }
    if HAS_AIR {
        // Far land fades into the very colour of the sky behind it.
        let clear = clearness(lighting.air, position);
        radiance *= clear;
        if IS_FIRST {
            radiance += sky_backdrop(lighting.sky, -shading.toward_eye) * lighting.sky.backdrop_tint * (1.0 - clear);
        }
    }
    return deliver(radiance, 1.0, span_to(position, -shading.toward_eye), pixel.xy);
}

// For each pixel of a lake: how much of the mirror image shows, and how many pixels the ripples shift it by.
@fragment
fn cut_ripples(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    let layers = unpack_layers(textureLoad(layer_texels, texel, 0));
    let projected = lighting.eye_from_pixel * vec4f(pixel.xy, textureLoad(depths, texel, 0).r, 1.0);
    let position = projected.xyz / projected.w;
    if !is_on_lake(layers, position) {
        return vec4f(0.0);
    }
    let ray = ray_through(projected.xyz);
    let gloss = prepare_liquid(unpack_surface(textureLoad(surfaces, texel, 0)), layers, position, ray, pixel.xy).gloss;
    var weight = gloss.albedo.g * transmittance_at(pixel.xy).g * fog_clearness(span_to(position, ray));
    if HAS_AIR {
        weight *= clearness(lighting.air, position).g;
    }
    // What is mirrored is taken to lie about as far past the water as the eye is before it.
    let mirrored = reflect(ray, gloss.normal);
    let clip = lighting.clip_from_eye * vec4f(position + vec3f(mirrored.x, -abs(mirrored.y), mirrored.z) * 0.6 * length(position), 1.0);
    return vec4f(weight, (vec2f(0.5, -0.5) * clip.xy / max(clip.w, 1e-9) + 0.5) * vec2f(textureDimensions(behind)) - pixel.xy, 0.0);
}

// The stencil holds what `cut_ripples` wrote, and `behind` the mirror image.
@fragment
fn add_lake(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ripple = textureLoad(stencil, vec2i(pixel.xy), 0);
    let place = clamp(pixel.xy + ripple.yz, lighting.behind_window.xy, lighting.behind_window.zw);
    return vec4f(select(vec3f(0.0), textureLoad(behind, vec2i(place), 0).rgb * ripple.x, ripple.x > 0.0), 0.0);
}

override HAS_BACKDROP = true;

@fragment
fn show_sky(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = ray_through((lighting.eye_from_pixel * vec4f(pixel.xy, 0.0, 1.0)).xyz);
    let near = lighting.eye_from_pixel * vec4f(pixel.xy, 1.0, 1.0);
    var span = Span(near.xyz / near.w, ray, FARTHEST);
    if IS_REFLECTED {
        span.start -= ray * dot(lighting.mirror, vec4f(span.start, 1.0)) / max(dot(lighting.mirror.xyz, ray), 1e-6);
    }
    var radiance = vec3f(0.0);
    if IS_FIRST && !HIDES_SKY && !SHOWS_NORMALS {
        radiance = lighting.sky.backdrop_tint;
        if HAS_BACKDROP {
            radiance *= sky_backdrop(lighting.sky, ray);
        }
        if HAS_AIR {
            radiance += sun_and_stars(lighting.air, ray);
        }
    }
    let hidden = 1.0 - dot(transmittance_at(pixel.xy), vec3f(1.0 / 3.0)) * fog_clearness(span);
    return deliver(radiance, select(1.0, hidden, HIDES_SKY), span, pixel.xy);
}
