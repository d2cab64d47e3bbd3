// The scatter pass: shades the surfaces that rays have hit, and draws the directions that their paths go on in.
// Each pixel answers one `Query` of src/trace/scatter.rs with one `Response`.
//import brdf
//import lamp
//import lobes

@group(0) @binding(0) var queries: texture_2d<u32>;
// A `Lamp` in each row.
@group(0) @binding(1) var lamps: texture_2d<f32>;

// It keeps a perfect mirror's density finite.
const MIN_ALPHA = 5e-4;
// One ray stands for all of a light, so its highlight is widened: a little on a sharp path, and more on a blurred one.
const SHARP_HIGHLIGHT_ALPHA = 0.01;
const BLURRED_HIGHLIGHT_ALPHA = 0.15;

struct Response {
    @location(0) light: vec4u,
    @location(1) reflection: vec4u,
    @location(2) transmission: vec4u,
}

// The lobes that a reflection is drawn from.
struct Reflector {
    brdf: Brdf,
    // What each one's light is multiplied by, which is 0 for one that was not asked for.
    base_scale: vec3f,
    coat_scale: f32,
    coat_chance: f32,
}

struct Reflection {
    // The radiance for one lux.
    value: vec3f,
    // Per steradian.
    density: f32,
}

@vertex
fn fullscreen_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return fullscreen_corner(corner);
}

fn unpack_direction(bits: u32) -> vec3f {
    return direction_from_octahedral(unpack2x16snorm(bits));
}

fn pack_direction(direction: vec3f) -> u32 {
    return pack2x16snorm(octahedral_from_direction(direction));
}

// The largest mantissa has its top bit set. The factor keeps it from rounding up past 8 bits.
fn pack_rgbe(light: vec3f) -> u32 {
    let color = select(vec3f(0.0), min(light, vec3f(1e30)), light > vec3f(0.0));
    let exponent = max(bitcast<u32>(max_component(color) * 1.004) >> 23u, 8u) - 7u;
    let mantissas = vec3u(color / bitcast<f32>(exponent << 23u) + 0.5);
    return mantissas.r | (mantissas.g << 8u) | (mantissas.b << 16u) | (exponent << 24u);
}

// With no place and no shadow map.
fn read_lamp(index: u32) -> Lamp {
    let row = i32(index);
    let x_axis = textureLoad(lamps, vec2i(2, row), 0);
    let y_axis = textureLoad(lamps, vec2i(3, row), 0);
    let z_axis = textureLoad(lamps, vec2i(4, row), 0);
    var lamp: Lamp;
    lamp.inverse_range = textureLoad(lamps, vec2i(1, row), 0).w;
    lamp.x_axis = x_axis.xyz;
    lamp.cone_scale = x_axis.w;
    lamp.y_axis = y_axis.xyz;
    lamp.cone_offset = y_axis.w;
    lamp.z_axis = z_axis.xyz;
    lamp.radius_squared = z_axis.w;
    lamp.profile_row = textureLoad(lamps, vec2i(6, row), 0).x;
    return lamp;
}

fn reflector_of(brdf: Brdf, lobes: u32) -> Reflector {
    var base_scale = vec3f(f32(has_lobe(lobes, BASE)));
    if has_lobe(lobes, NORMALISED) {
        base_scale /= max(brdf.specular.albedo, vec3f(1e-9));
    }
    let coat_scale = f32(has_lobe(lobes, COAT));
    let base = max_component(brdf.specular.albedo * base_scale);
    let coat = brdf.coat.albedo.x * coat_scale;
    return Reflector(brdf, base_scale, coat_scale, coat / max(base + coat, 1e-9));
}

fn reflection_toward(reflector: Reflector, direction: vec3f) -> Reflection {
    let brdf = reflector.brdf;
    let halfway = normalize_or(direction + brdf.toward_eye, brdf.specular.normal);
    var value = evaluate_ggx(brdf.specular, brdf.toward_eye, direction, halfway, MIN_ALPHA) * reflector.base_scale;
    var density = ggx_reflection_density(brdf.specular, halfway, MIN_ALPHA);
    if HAS_LAYERS {
        value += evaluate_ggx(brdf.coat, brdf.toward_eye, direction, halfway, MIN_ALPHA) * reflector.coat_scale;
        density = mix(density, ggx_reflection_density(brdf.coat, halfway, MIN_ALPHA), reflector.coat_chance);
    }
    return Reflection(value, density);
}

// For light on its way out of a solid. It is all reflected past the critical angle.
fn inner_reflectance(cosine: f32, ior: f32) -> f32 {
    let outer_cosine = sqrt(max(1.0 - ior * ior * (1.0 - cosine * cosine), 0.0));
    return f_dielectric(outer_cosine, max(ior, 1.0001));
}

// A thin wall bends no light, but a rough one spreads it as it spreads its reflection.
fn transmitted_direction(brdf: Brdf, layers: Layers, microfacet: vec3f, is_inside: bool) -> vec3f {
    let spread = reflect(reflect(-brdf.toward_eye, microfacet), brdf.specular.normal);
    let bent = refract(-brdf.toward_eye, microfacet, select(1.0 / layers.ior, layers.ior, is_inside));
    return normalize_or(select(spread, bent, layers.thickness > 0.0), -brdf.toward_eye);
}

@fragment
fn scatter_fragment(@builtin(position) pixel: vec4f) -> Response {
    let first = vec2i(pixel.xy) * vec2i(4, 1);
    let surface = unpack_surface(textureLoad(queries, first, 0));
    var layers = NO_LAYERS;
    if HAS_LAYERS {
        layers = unpack_layers(textureLoad(queries, first + vec2i(1, 0), 0));
    }
    let directions = textureLoad(queries, first + vec2i(2, 0), 0);
    let last = textureLoad(queries, first + vec2i(3, 0), 0);
    let lobes = last.w;
    let toward_eye = unpack_direction(directions.x);
    let brdf = prepare_brdf(surface, layers, toward_eye);

    let highlight_alpha = select(SHARP_HIGHLIGHT_ALPHA, BLURRED_HIGHLIGHT_ALPHA, has_lobe(lobes, BLURRED));
    var sun = vec3f(0.0);
    if HAS_SUN {
        sun = evaluate_brdf(brdf, unpack_direction(directions.z), highlight_alpha);
    }
    var lamp = vec3f(0.0);
    if LAMP_COUNT > 0 {
        let to_lamp = bitcast<vec3f>(last.xyz);
        let attenuation = lamp_attenuation(read_lamp(last.w >> 16u), -to_lamp);
        lamp = evaluate_brdf(brdf, normalize_or(to_lamp, UP), highlight_alpha) * attenuation;
    }
    var albedo = brdf.diffuse_albedo + brdf.sheen_albedo + brdf.specular.albedo * f32(!has_lobe(lobes, BASE));

    let reflector = reflector_of(brdf, lobes);
    let random = (vec2f(vec2u(directions.w, directions.w >> 16u) & vec2u(0xffffu)) + 0.5) / 65536.0;
    let base_microfacet = sample_visible_normal(brdf.specular, toward_eye, random, MIN_ALPHA);
    var microfacet = base_microfacet;
    if HAS_LAYERS && (f32((last.w >> 6u) & 1023u) + 0.5) / 1024.0 < reflector.coat_chance {
        microfacet = sample_visible_normal(brdf.coat, toward_eye, random, MIN_ALPHA);
    }
    let reflected = reflect(-toward_eye, microfacet);
    let reflection = reflection_toward(reflector, reflected);
    var reflection_weight = reflection.value / reflection.density;
    let emitter = reflection_toward(reflector, unpack_direction(directions.y));

    var transmission = vec4u(0u);
    if HAS_LAYERS && has_lobe(lobes, TRANSMISSION) {
        let is_inside = has_lobe(lobes, INSIDE);
        // A solid's two faces share its colour.
        let tint = select(vec3f(1.0), inverseSqrt(max(surface.color, vec3f(1e-6))), layers.thickness > 0.0);
        var weight = brdf.transmission_albedo * tint;
        if is_inside {
            let reflectance = inner_reflectance(saturate(dot(toward_eye, microfacet)), layers.ior);
            reflection_weight = vec3f(reflectance);
            weight = surface.color * tint * (1.0 - reflectance);
            albedo = vec3f(0.0);
        }
        let direction = transmitted_direction(brdf, layers, base_microfacet, is_inside);
        transmission = vec4u(pack_rgbe(weight), pack_direction(direction), 0u, 0u);
    }

    let densities = bitcast<vec2u>(vec2f(reflection.density, emitter.density));
    return Response(
        vec4u(pack_rgbe(sun), pack_rgbe(lamp), pack_rgbe(emitter.value), pack_rgbe(albedo)),
        vec4u(pack_rgbe(reflection_weight), pack_direction(reflected), densities),
        transmission,
    );
}
