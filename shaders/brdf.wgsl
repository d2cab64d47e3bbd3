// glTF's reflection model. From the top: clear coat, sheen, GGX, and a base that scatters light or lets it through.
// Each gets only the light which those above it do not reflect.
//import surface

override HAS_LAYERS = false;

// The directional albedo of GGX, split by `fresnel_rise` into a scale and a bias (Karis, 2013), and that of
// sheen. Across is the square root of n·v, and down is roughness.
@group(1) @binding(0) var reflectance_table: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;

const REFLECTANCE_TABLE_SIZE = 32.0;
// As in src/render/reflectance.rs.
const SMOOTHEST_SHEEN = 0.15;

// A glossy layer as one viewer sees it.
struct Lobe {
    normal: vec3f,
    n_dot_v: f32,
    roughness: f32,
    // Reflectance head-on and at grazing angles, with the light of repeated bounces added.
    f0: vec3f,
    f90: vec3f,
    // The share of even light that it returns.
    albedo: vec3f,
}

// The albedos add up to 1 for a white surface.
struct Shading {
    toward_eye: vec3f,
    gloss: Lobe,
    coat: Lobe,
    diffuse_albedo: vec3f,
    clear_albedo: vec3f,
    sheen: vec3f,
    sheen_alpha: f32,
    sheen_albedo: vec3f,
    // What the clear coat lets through.
    under_coat: f32,
}

fn reflectance_at(n_dot_v: f32, roughness: f32) -> vec3f {
    let place = vec2f(sqrt(n_dot_v), roughness) * (REFLECTANCE_TABLE_SIZE - 1.0) + 0.5;
    return textureSampleLevel(reflectance_table, bilinear, place / REFLECTANCE_TABLE_SIZE, 0.0).xyz;
}

// With no reflectance yet.
fn lobe_about(normal: vec3f, toward_eye: vec3f, roughness: f32) -> Lobe {
    // An interpolated normal can face away at an outline.
    let facing = normalize(normal + toward_eye * max(0.0, 0.002 - dot(normal, toward_eye)));
    return Lobe(facing, clamp(dot(facing, toward_eye), 0.001, 1.0), roughness, vec3f(0.0), vec3f(0.0), vec3f(0.0));
}

fn largest(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn prepare_shading(surface: Surface, layers: Layers, toward_eye: vec3f) -> Shading {
    var shading: Shading;
    shading.toward_eye = toward_eye;
    shading.gloss = lobe_about(surface.normal, toward_eye, surface.roughness);
    shading.under_coat = 1.0;
    var reaching = 1.0;
    if HAS_LAYERS {
        shading.coat = lobe_about(layers.coat_normal, toward_eye, layers.coat_roughness);
        let split = reflectance_at(shading.coat.n_dot_v, layers.coat_roughness);
        shading.coat.f90 = vec3f(layers.coat);
        shading.coat.f0 = shading.coat.f90 * DIELECTRIC_F0;
        shading.coat.albedo = shading.coat.f0 * split.x + shading.coat.f90 * split.y;
        shading.under_coat = 1.0 - shading.coat.albedo.x;

        shading.sheen = layers.sheen * shading.under_coat;
        shading.sheen_alpha = pow(max(layers.sheen_roughness, SMOOTHEST_SHEEN), 2.0);
        shading.sheen_albedo = shading.sheen * reflectance_at(shading.gloss.n_dot_v, layers.sheen_roughness).z;
        reaching = shading.under_coat - largest(shading.sheen_albedo);
    }

    let split = reflectance_at(shading.gloss.n_dot_v, surface.roughness);
    // One bounce off a rough surface loses light. Turquin (2019) gives it back in proportion to f0.
    let lost = 1.0 / (split.x + split.y) - 1.0;
    let metal = 1.0 + surface.color * lost;
    // An index of 1 reflects nothing at any angle.
    let plastic = surface.specular * (1.0 + layers.f0 * lost) * select(1.0, saturate(layers.ior * 50.0 - 50.0), layers.is_clear);
    shading.gloss.f0 = mix(layers.f0 * plastic, surface.color * metal, surface.metallic) * reaching;
    shading.gloss.f90 = mix(plastic, metal, surface.metallic) * reaching;
    shading.gloss.albedo = shading.gloss.f0 * split.x + shading.gloss.f90 * split.y;

    let base = surface.color * (1.0 - surface.metallic) * (1.0 - largest(plastic * (layers.f0 * split.x + split.y))) * reaching;
    shading.clear_albedo = base * layers.transmission;
    shading.diffuse_albedo = base - shading.clear_albedo;
    return shading;
}

// Fresnel's equations. Schlick's fifth power reflects a fifth too little at 60°, which dulls rough ground against the sun.
fn fresnel(cosine: f32, ior: f32) -> f32 {
    let outside = vec2f(1.0, ior * ior) * cosine;
    let inside = sqrt(ior * ior - 1.0 + cosine * cosine);
    let amplitudes = (outside - inside) / (outside + inside);
    return dot(amplitudes, amplitudes) / 2.0;
}

// From 0 head-on to 1 at a grazing angle. Every solid takes the curve of glass.
fn fresnel_rise(cosine: f32) -> f32 {
    return (fresnel(cosine, 1.5) - DIELECTRIC_F0) / (1.0 - DIELECTRIC_F0);
}

fn glossy(lobe: Lobe, toward_eye: vec3f, toward_light: vec3f, halfway: vec3f, blur: f32) -> vec3f {
    let n_dot_l = max(dot(lobe.normal, toward_light), 0.0);
    let n_dot_v = lobe.n_dot_v;
    let n_dot_h = dot(lobe.normal, halfway);
    let alpha = lobe.roughness * lobe.roughness;
    let alpha2 = min(alpha * alpha + blur * blur, 1.0);

    // Walter and others (2007). The cross product keeps the precision that 1 - (n·h)² would lose.
    let across = cross(lobe.normal, halfway);
    let spread = dot(across, across) + n_dot_h * n_dot_h * alpha2;
    let distribution = alpha2 / (PI * spread * spread);
    // Height-correlated Smith masking (Heitz, 2014).
    let masked_view = n_dot_l * sqrt(n_dot_v * n_dot_v * (1.0 - alpha2) + alpha2);
    let masked_light = n_dot_v * sqrt(n_dot_l * n_dot_l * (1.0 - alpha2) + alpha2);

    return mix(lobe.f0, lobe.f90, fresnel_rise(saturate(dot(toward_eye, halfway)))) * (distribution * 0.5 / (masked_view + masked_light) * n_dot_l);
}

// The radiance toward the eye for one lux from `toward_light`. `blur` widens the highlight, as a GGX alpha.
fn reflected(shading: Shading, toward_light: vec3f, blur: f32) -> vec3f {
    let n_dot_l = max(dot(shading.gloss.normal, toward_light), 0.0);
    let halfway = normalize_or(toward_light + shading.toward_eye, shading.gloss.normal);
    var radiance = shading.diffuse_albedo * (n_dot_l / PI) + glossy(shading.gloss, shading.toward_eye, toward_light, halfway, blur);
    if HAS_LAYERS {
        // The "Charlie" fibres of Conty and Kulla (2017), with the masking of Neubelt and Pettineo (2013).
        let n_dot_h = dot(shading.gloss.normal, halfway);
        let fibres = (2.0 + 1.0 / shading.sheen_alpha) * pow(max(1.0 - n_dot_h * n_dot_h, 1e-6), 0.5 / shading.sheen_alpha) / (2.0 * PI);
        radiance += shading.sheen * fibres * n_dot_l / (4.0 * (n_dot_l + shading.gloss.n_dot_v * (1.0 - n_dot_l)));
        radiance += glossy(shading.coat, shading.toward_eye, toward_light, halfway, blur);
    }
    return radiance;
}
