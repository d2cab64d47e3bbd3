// Draws the directions that a path goes on in from a surface, by some of its lobes.
//import brdf
//import lobes

// It keeps a perfect mirror's density finite.
const MIN_ALPHA = 5e-4;
// One ray stands for all of a light, so its highlight is widened: a little on a sharp path, and more on a blurred one.
const SHARP_HIGHLIGHT_ALPHA = 0.01;
const BLURRED_HIGHLIGHT_ALPHA = 0.15;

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

// A weight is 0 for a way that the path does not go.
struct Scattered {
    reflected: vec3f,
    reflection_weight: vec3f,
    // Per steradian.
    reflection_density: f32,
    transmitted: vec3f,
    transmission_weight: vec3f,
}

fn highlight_alpha(lobes: u32) -> f32 {
    return select(SHARP_HIGHLIGHT_ALPHA, BLURRED_HIGHLIGHT_ALPHA, has_lobe(lobes, BLURRED));
}

// Of all that the path does not go on by.
fn unfollowed_albedo(brdf: Brdf, lobes: u32) -> vec3f {
    let albedo = brdf.diffuse_albedo + brdf.sheen_albedo + brdf.specular.albedo * f32(!has_lobe(lobes, BASE));
    return albedo * f32(!has_lobe(lobes, INSIDE));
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

// The first two random numbers choose the microfacet, and the third between the base and the coat.
fn sample_lobes(surface: Surface, layers: Layers, reflector: Reflector, lobes: u32, random: vec3f) -> Scattered {
    let brdf = reflector.brdf;
    let base_microfacet = sample_visible_normal(brdf.specular, brdf.toward_eye, random.xy, MIN_ALPHA);
    var microfacet = base_microfacet;
    if HAS_LAYERS && random.z < reflector.coat_chance {
        microfacet = sample_visible_normal(brdf.coat, brdf.toward_eye, random.xy, MIN_ALPHA);
    }
    var scattered: Scattered;
    scattered.reflected = reflect(-brdf.toward_eye, microfacet);
    let reflection = reflection_toward(reflector, scattered.reflected);
    scattered.reflection_weight = reflection.value / reflection.density;
    scattered.reflection_density = reflection.density;
    scattered.transmitted = UP;

    if HAS_LAYERS && has_lobe(lobes, TRANSMISSION) {
        let is_inside = has_lobe(lobes, INSIDE);
        // A solid's two faces share its colour.
        let tint = select(vec3f(1.0), inverseSqrt(max(surface.color, vec3f(1e-6))), layers.thickness > 0.0);
        scattered.transmission_weight = brdf.transmission_albedo * tint;
        if is_inside {
            let reflectance = inner_reflectance(saturate(dot(brdf.toward_eye, microfacet)), layers.ior);
            scattered.reflection_weight = vec3f(reflectance);
            scattered.transmission_weight = surface.color * tint * (1.0 - reflectance);
        }
        scattered.transmitted = transmitted_direction(brdf, layers, base_microfacet, is_inside);
    }
    return scattered;
}
