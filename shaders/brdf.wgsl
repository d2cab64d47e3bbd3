// Metallic-roughness reflection: GGX over a diffuse base that gets only the light which the coat lets through.
//import surface

// The directional albedo of GGX, split by Schlick's Fresnel term into a scale and a bias (Karis, 2013).
// Across is the square root of n·v, and down is roughness.
@group(1) @binding(0) var reflectance_table: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;

const REFLECTANCE_TABLE_SIZE = 32.0;
// What glass and plastic reflect head-on: ((n - 1) / (n + 1))² with n = 1.5.
const DIELECTRIC_F0 = 0.04;

// A surface as one viewer sees it.
struct Shading {
    normal: vec3f,
    toward_eye: vec3f,
    n_dot_v: f32,
    alpha: f32,
    // Reflectance head-on and at grazing angles, with the light of repeated bounces added.
    f0: vec3f,
    f90: vec3f,
    // The shares of even light that each lobe returns. They add up to 1 for a white surface.
    diffuse_albedo: vec3f,
    specular_albedo: vec3f,
}

fn prepare_shading(surface: Surface, toward_eye: vec3f) -> Shading {
    // An interpolated normal can face away at an outline.
    let normal = normalize(surface.normal + toward_eye * max(0.0, 0.002 - dot(surface.normal, toward_eye)));
    let n_dot_v = clamp(dot(normal, toward_eye), 0.001, 1.0);
    let place = vec2f(sqrt(n_dot_v), surface.roughness) * (REFLECTANCE_TABLE_SIZE - 1.0) + 0.5;
    let split = textureSampleLevel(reflectance_table, bilinear, place / REFLECTANCE_TABLE_SIZE, 0.0).xy;

    // One bounce off a rough surface loses light. Turquin (2019) gives it back in proportion to f0.
    let lost = 1.0 / (split.x + split.y) - 1.0;
    let metal = 1.0 + surface.color * lost;
    let coat = surface.specular * (1.0 + DIELECTRIC_F0 * lost);
    let f0 = mix(vec3f(DIELECTRIC_F0 * coat), surface.color * metal, surface.metallic);
    let f90 = mix(vec3f(coat), metal, surface.metallic);
    let through_coat = 1.0 - coat * (DIELECTRIC_F0 * split.x + split.y);
    let diffuse_albedo = surface.color * (1.0 - surface.metallic) * through_coat;
    let alpha = surface.roughness * surface.roughness;
    return Shading(normal, toward_eye, n_dot_v, alpha, f0, f90, diffuse_albedo, f0 * split.x + f90 * split.y);
}

// The radiance toward the eye for one lux from `toward_light`. `blur` widens the highlight, as a GGX alpha.
fn reflected(shading: Shading, toward_light: vec3f, blur: f32) -> vec3f {
    let n_dot_l = max(dot(shading.normal, toward_light), 0.0);
    let n_dot_v = shading.n_dot_v;
    let halfway = normalize_or(toward_light + shading.toward_eye, shading.normal);
    let n_dot_h = dot(shading.normal, halfway);
    let alpha2 = min(shading.alpha * shading.alpha + blur * blur, 1.0);

    // Walter and others (2007). The cross product keeps the precision that 1 - (n·h)² would lose.
    let across = cross(shading.normal, halfway);
    let spread = dot(across, across) + n_dot_h * n_dot_h * alpha2;
    let distribution = alpha2 / (PI * spread * spread);
    // Height-correlated Smith masking (Heitz, 2014).
    let masked_view = n_dot_l * sqrt(n_dot_v * n_dot_v * (1.0 - alpha2) + alpha2);
    let masked_light = n_dot_v * sqrt(n_dot_l * n_dot_l * (1.0 - alpha2) + alpha2);
    let grazing = saturate(1.0 - dot(shading.toward_eye, halfway));
    let grazing2 = grazing * grazing;
    let fresnel = mix(shading.f0, shading.f90, grazing2 * grazing2 * grazing);

    return (shading.diffuse_albedo / PI + fresnel * (distribution * 0.5 / (masked_view + masked_light))) * n_dot_l;
}
