// Lights one view's surfaces and adds the result to the frame. The depth test tells surface from sky.
//import fog
//import refraction

override HAS_EMISSION = true;
override HAS_AIR = true;
override HAS_SHEET = false;
override HAS_GLASS = false;
// Whether the sky shows as alpha 0.
override HIDES_SKY = false;

// Whether this draws the view behind clear surfaces, and whether it draws those.
override IS_BEHIND = false;
override HAS_CLEAR = false;
override SHOWS_NORMALS = false;

// Metres of fog before the sky.
const FARTHEST = 1e5;

@group(1) @binding(6) var surfaces: texture_2d<u32>;
@group(1) @binding(7) var emissions: texture_2d<f32>;
@group(1) @binding(8) var depths: texture_depth_2d;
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

@fragment
fn light_surface(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    let surface = unpack_surface(textureLoad(surfaces, texel, 0));
    let projected = lighting.eye_from_pixel * vec4f(pixel.xy, textureLoad(depths, texel, 0), 1.0);
    let position = projected.xyz / projected.w;
    if SHOWS_NORMALS {
        return vec4f(linear_from_srgb(surface.normal * 0.5 + 0.5), 1.0) * f32(IS_FIRST && !IS_REFLECTED);
    }
    var layers = NO_LAYERS;
    if HAS_LAYERS {
        layers = unpack_layers(textureLoad(layer_texels, texel, 0));
    }
    let shading = prepare_shading(surface, layers, -ray_through(projected.xyz));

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
            radiance += shading.clear_albedo * seen_through(surface, layers, position, -shading.toward_eye, pixel.xy);
        }
    }
    if HAS_SUN {
        // Under a grazing sun, bumps too small for the mesh shadow one another. None can catch much more light than
        // the slope that it is on.
        let caught = 3.0 * dot(surface.face_normal, lighting.toward_sun) + 0.05;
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
