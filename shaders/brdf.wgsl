// glTF's BRDF. From the top: clear coat, sheen, GGX, and a base that scatters light or transmits it.
// Each gets only the light which those above it do not reflect.
//import features
//import surface

// From src/render/resources/dfg_lut.rs. Across is the square root of n·v, and down is roughness.
@group(1) @binding(0) var dfg_lut: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;

const DFG_LUT_SIZE = 32.0;
const MIN_SHEEN_ROUGHNESS = 0.15;

// Directional albedos. GGX's is f0 × scale + f90 × bias (Karis, 2013).
struct Dfg {
    scale: f32,
    bias: f32,
    sheen: f32,
    metal_bias: f32,
}

// A GGX layer as one viewer sees it.
struct Lobe {
    normal: vec3f,
    n_dot_v: f32,
    roughness: f32,
    metallic: f32,
    // Reflectance head-on and at grazing angles, with the light of multiple scattering added.
    f0: vec3f,
    f90: vec3f,
    // The share of even light that it returns.
    albedo: vec3f,
}

// The albedos add up to 1 for a white surface.
struct Brdf {
    toward_eye: vec3f,
    specular: Lobe,
    coat: Lobe,
    diffuse_albedo: vec3f,
    transmission_albedo: vec3f,
    sheen: vec3f,
    sheen_alpha: f32,
    sheen_albedo: vec3f,
    coat_transmittance: f32,
}

// The GGX distribution of normals (Walter and others, 2007).
fn d_ggx(normal: vec3f, halfway: vec3f, alpha_squared: f32) -> f32 {
    let n_dot_h = dot(normal, halfway);
    // The cross product keeps the precision that 1 - (n·h)² would lose.
    let n_cross_h = cross(normal, halfway);
    let spread = dot(n_cross_h, n_cross_h) + n_dot_h * n_dot_h * alpha_squared;
    return alpha_squared / (PI * spread * spread);
}

// `d` times the height-correlated Smith masking over 4 (n·v)(n·l) (Heitz, 2014).
fn v_smith_ggx_correlated(d: f32, n_dot_v: f32, n_dot_l: f32, alpha_squared: f32) -> f32 {
    let toward_eye = n_dot_l * sqrt(n_dot_v * n_dot_v * (1.0 - alpha_squared) + alpha_squared);
    let toward_light = n_dot_v * sqrt(n_dot_l * n_dot_l * (1.0 - alpha_squared) + alpha_squared);
    return d * 0.5 / (toward_eye + toward_light);
}

// The "Charlie" distribution of fibres (Conty Estevez and Kulla, 2017).
fn d_charlie(n_dot_h: f32, alpha: f32) -> f32 {
    let sine_squared = max(1.0 - n_dot_h * n_dot_h, 1e-6);
    return (2.0 + 1.0 / alpha) * pow(sine_squared, 0.5 / alpha) / (2.0 * PI);
}

// `d` times the visibility term for cloth (Neubelt and Pettineo, 2013).
fn v_neubelt(d: vec3f, n_dot_v: f32, n_dot_l: f32) -> vec3f {
    return d / (4.0 * (n_dot_l + n_dot_v * (1.0 - n_dot_l)));
}

// Fresnel's equations, as the mean of the two polarisations. Schlick's fifth power reflects a fifth too little at 60°,
// which dulls rough ground against the sun.
fn f_dielectric(cosine: f32, ior: f32) -> f32 {
    let outside = vec2f(1.0, ior * ior) * cosine;
    let inside = sqrt(ior * ior - 1.0 + cosine * cosine);
    let amplitudes = (outside - inside) / (outside + inside);
    return dot(amplitudes, amplitudes) / 2.0;
}

// How far the reflectance has risen from f0 to f90. Every non-metal takes the curve of glass, and a metal Schlick's.
fn fresnel_weight(cosine: f32, metallic: f32) -> f32 {
    let of_glass = (f_dielectric(cosine, DIELECTRIC_IOR) - DIELECTRIC_F0) / (1.0 - DIELECTRIC_F0);
    let squared = (1.0 - cosine) * (1.0 - cosine);
    return mix(of_glass, squared * squared * (1.0 - cosine), metallic);
}

fn read_dfg(n_dot_v: f32, roughness: f32) -> Dfg {
    let texel = vec2f(sqrt(n_dot_v), roughness) * (DFG_LUT_SIZE - 1.0) + 0.5;
    let stored = textureSampleLevel(dfg_lut, bilinear, texel / DFG_LUT_SIZE, 0.0);
    return Dfg(stored.x, stored.y, stored.z, stored.w);
}

// With no reflectance yet.
fn black_lobe(normal: vec3f, toward_eye: vec3f, roughness: f32) -> Lobe {
    var lobe: Lobe;
    // An interpolated normal can face away at an outline, so it is bent until it just faces the eye.
    lobe.normal = normalize(normal + toward_eye * max(0.0, 0.002 - dot(normal, toward_eye)));
    lobe.n_dot_v = clamp(dot(lobe.normal, toward_eye), 0.001, 1.0);
    lobe.roughness = roughness;
    return lobe;
}

fn coat_lobe(layers: Layers, toward_eye: vec3f) -> Lobe {
    var lobe = black_lobe(layers.coat_normal, toward_eye, layers.coat_roughness);
    let dfg = read_dfg(lobe.n_dot_v, layers.coat_roughness);
    lobe.f90 = vec3f(layers.coat);
    lobe.f0 = lobe.f90 * DIELECTRIC_F0;
    lobe.albedo = lobe.f0 * dfg.scale + lobe.f90 * dfg.bias;
    return lobe;
}

fn prepare_brdf(surface: Surface, layers: Layers, toward_eye: vec3f) -> Brdf {
    var brdf: Brdf;
    brdf.toward_eye = toward_eye;
    brdf.specular = black_lobe(surface.normal, toward_eye, surface.roughness);
    brdf.coat_transmittance = 1.0;
    // The share of light that gets past the coat and the sheen.
    var reaching = 1.0;
    if HAS_LAYERS {
        brdf.coat = coat_lobe(layers, toward_eye);
        brdf.coat_transmittance = 1.0 - brdf.coat.albedo.x;
        brdf.sheen = layers.sheen * brdf.coat_transmittance;
        brdf.sheen_alpha = pow(max(layers.sheen_roughness, MIN_SHEEN_ROUGHNESS), 2.0);
        brdf.sheen_albedo = brdf.sheen * read_dfg(brdf.specular.n_dot_v, layers.sheen_roughness).sheen;
        reaching = brdf.coat_transmittance - max_component(brdf.sheen_albedo);
    }

    let dfg = read_dfg(brdf.specular.n_dot_v, surface.roughness);
    // Single scattering off a rough surface loses light. Turquin (2019) gives it back in proportion to f0.
    let lost = 1.0 / (dfg.scale + dfg.bias) - 1.0;
    let metal_gain = 1.0 + surface.color * lost;
    // An index of 1 reflects nothing at any angle, so the reflection fades out below 1.02.
    let ior_fade = select(1.0, saturate(layers.ior * 50.0 - 50.0), layers.is_transmissive);
    let dielectric_gain = surface.specular * (1.0 + layers.f0 * lost) * ior_fade;
    brdf.specular.f0 = mix(layers.f0 * dielectric_gain, surface.color * metal_gain, surface.metallic) * reaching;
    brdf.specular.f90 = mix(dielectric_gain, metal_gain, surface.metallic) * reaching;
    brdf.specular.metallic = surface.metallic;
    let bias = mix(dfg.bias, dfg.metal_bias, surface.metallic);
    let scale = dfg.scale + dfg.bias - bias;
    brdf.specular.albedo = brdf.specular.f0 * scale + brdf.specular.f90 * bias;

    let dielectric_albedo = max_component(dielectric_gain * (layers.f0 * scale + bias));
    let base = surface.color * (1.0 - surface.metallic) * (1.0 - dielectric_albedo) * reaching;
    brdf.transmission_albedo = base * layers.transmission;
    brdf.diffuse_albedo = base - brdf.transmission_albedo;
    return brdf;
}

fn widened_alpha_squared(lobe: Lobe, light_alpha: f32) -> f32 {
    let alpha = lobe.roughness * lobe.roughness;
    return min(alpha * alpha + light_alpha * light_alpha, 1.0);
}

// A microfacet's normal, as likely as the eye is to see it: by spherical caps (Dupuy and Benyoub, 2023).
fn sample_visible_normal(lobe: Lobe, toward_eye: vec3f, random: vec2f, light_alpha: f32) -> vec3f {
    let alpha = sqrt(widened_alpha_squared(lobe, light_alpha));
    let normal = lobe.normal;
    let stretched = normalize(normal * lobe.n_dot_v + (toward_eye - normal * dot(toward_eye, normal)) * alpha);
    let height = mix(1.0, -dot(stretched, normal), random.y);
    let angle = 2.0 * PI * random.x;
    let across = normalize(cross(normal, select(UP, vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.9)));
    let around = (across * cos(angle) + cross(normal, across) * sin(angle)) * sqrt(max(1.0 - height * height, 0.0));
    let halfway = around + normal * height + stretched;
    let rise = normal * dot(halfway, normal);
    return normalize_or(rise + (halfway - rise) * alpha, normal);
}

// Per steradian, of the direction that such a normal reflects the eye's ray into.
fn ggx_reflection_density(lobe: Lobe, halfway: vec3f, light_alpha: f32) -> f32 {
    let alpha_squared = widened_alpha_squared(lobe, light_alpha);
    let masked = lobe.n_dot_v + sqrt(lobe.n_dot_v * lobe.n_dot_v * (1.0 - alpha_squared) + alpha_squared);
    return d_ggx(lobe.normal, halfway, alpha_squared) / (2.0 * masked);
}

// F × D × V × n·l.
fn evaluate_ggx(lobe: Lobe, toward_eye: vec3f, toward_light: vec3f, halfway: vec3f, light_alpha: f32) -> vec3f {
    let n_dot_l = max(dot(lobe.normal, toward_light), 0.0);
    let alpha_squared = widened_alpha_squared(lobe, light_alpha);
    let d = d_ggx(lobe.normal, halfway, alpha_squared);
    let dv = v_smith_ggx_correlated(d, lobe.n_dot_v, n_dot_l, alpha_squared);
    let f = mix(lobe.f0, lobe.f90, fresnel_weight(saturate(dot(toward_eye, halfway)), lobe.metallic));
    return f * (dv * n_dot_l);
}

// The radiance toward the eye for one lux from `toward_light`. `light_alpha` widens the highlight by the light's size.
fn evaluate_brdf(brdf: Brdf, toward_light: vec3f, light_alpha: f32) -> vec3f {
    let normal = brdf.specular.normal;
    let n_dot_l = max(dot(normal, toward_light), 0.0);
    let halfway = normalize_or(toward_light + brdf.toward_eye, normal);
    var radiance = brdf.diffuse_albedo * (n_dot_l / PI);
    radiance += evaluate_ggx(brdf.specular, brdf.toward_eye, toward_light, halfway, light_alpha);
    if HAS_LAYERS {
        let fibres = brdf.sheen * d_charlie(dot(normal, halfway), brdf.sheen_alpha) * n_dot_l;
        radiance += v_neubelt(fibres, brdf.specular.n_dot_v, n_dot_l);
        radiance += evaluate_ggx(brdf.coat, brdf.toward_eye, toward_light, halfway, light_alpha);
    }
    return radiance;
}
