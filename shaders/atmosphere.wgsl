// What a preset sky adds to its panorama: haze, the sun's disc and stars.
//import common

struct Atmosphere {
    // Per metre, at the haze's floor.
    extinction: vec3f,
    // One over the height in which the haze thins by e.
    thinning: f32,
    toward_sun: vec3f,
    sun_radius: f32,
    sun_radiance: vec3f,
    // The eye's height above that floor.
    eye_height: f32,
    // Their brightness, and the angle that a pixel spans.
    stars: vec2f,
}

// The share of a point's light that reaches the eye, through air whose density falls exponentially.
fn clearness(air: Atmosphere, position: vec3f) -> vec3f {
    let heights = max(vec2f(air.eye_height, air.eye_height + position.y) * air.thinning, vec2f(0.0));
    let climb = max(abs(heights.x - heights.y), 1e-3);
    let mean_density = exp(-min(heights.x, heights.y)) * (1.0 - exp(-climb)) / climb;
    return exp(-air.extinction * length(position) * mean_density);
}

// Jarzynski and Olano's (2020) pcg3d, in [0, 1).
fn random3(cell: vec3i) -> vec3f {
    var v = bitcast<vec3u>(cell) * 1664525u + 1013904223u;
    v += v.yzx * v.zxy;
    v ^= v >> vec3u(16u);
    v += v.yzx * v.zxy;
    return vec3f(v >> vec3u(8u)) / 16777216.0;
}

// Each cell of a grid in space may hold a star. There are many faint ones and few bright, as in the real sky.
fn starlight(air: Atmosphere, toward: vec3f) -> vec3f {
    // Turned off the world's axes, along which the grid would show as rows.
    let ray = mat3x3f(0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6) * toward;
    const CELLS = 60.0;
    let cell = floor(ray * CELLS);
    let star = normalize(cell + 0.25 + 0.5 * random3(vec3i(cell)));
    let kind = random3(vec3i(cell) + 977);
    let width = clamp(0.5 * air.stars.y, 2e-4, 1.2e-3);
    let off = distance(ray, star) / width;
    let flux = 4e-9 * pow(kind.x + 0.002, -0.9) * step(kind.y, 0.3) * f32(all(floor(star * CELLS) == cell));
    return mix(vec3f(1.0, 0.8, 0.6), vec3f(0.7, 0.85, 1.0), kind.z) * flux * exp(-off * off) / (width * width) * air.stars.x;
}

fn sun_and_stars(air: Atmosphere, ray: vec3f) -> vec3f {
    let on_disc = step(distance(ray, air.toward_sun), air.sun_radius) * step(0.0, ray.y);
    return air.sun_radiance * on_disc + starlight(air, ray) * smoothstep(0.0, 0.2, ray.y);
}
