// What a preset sky adds to its panorama: haze, the sun's disc and stars.
//import common

struct Atmosphere {
    // Per metre, at the haze's floor.
    extinction: vec3f,
    // One over the scale height.
    falloff: f32,
    toward_sun: vec3f,
    sun_radius: f32,
    sun_radiance: vec3f,
    // Above that floor.
    eye_height: f32,
    star_brightness: f32,
    pixel_angle: f32,
    @align(16) stars_from_world: mat3x3f,
}

// From a point to the eye, through air whose density falls exponentially.
fn haze_transmittance(atmosphere: Atmosphere, position: vec3f) -> vec3f {
    let ends = vec2f(atmosphere.eye_height, atmosphere.eye_height + position.y);
    let heights = max(ends * atmosphere.falloff, vec2f(0.0));
    let climb = max(abs(heights.x - heights.y), 1e-3);
    let mean_density = exp(-min(heights.x, heights.y)) * (1.0 - exp(-climb)) / climb;
    return exp(-atmosphere.extinction * length(position) * mean_density);
}

// Each cell of a grid in space may hold a star.
fn starlight(atmosphere: Atmosphere, toward: vec3f) -> vec3f {
    const CELLS_PER_RADIAN = 60.0;
    const SHARE_WITH_STARS = 0.3;
    const FAINTEST_FLUX = 4e-9;
    const WARM = vec3f(1.0, 0.8, 0.6);
    const COOL = vec3f(0.7, 0.85, 1.0);

    // Turned off the world's axes, along which the grid would show as rows.
    let ray = mat3x3f(0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6) * (atmosphere.stars_from_world * toward);
    let cell = floor(ray * CELLS_PER_RADIAN);
    let star = normalize(cell + 0.25 + 0.5 * pcg3d(vec3i(cell)));
    // From a far cell, so as to be independent of the place.
    let random = pcg3d(vec3i(cell) + 977);
    // A power law, as in the real sky: many are faint, and a few up to 270 times as bright.
    let brightness = FAINTEST_FLUX * pow(random.x + 0.002, -0.9);
    let is_in_cell = all(floor(star * CELLS_PER_RADIAN) == cell);
    let flux = brightness * step(random.y, SHARE_WITH_STARS) * f32(is_in_cell);
    // A Gaussian half a pixel wide, whose integral does not depend on that width.
    let width = clamp(0.5 * atmosphere.pixel_angle, 2e-4, 1.2e-3);
    let off_centre = distance(ray, star) / width;
    return mix(WARM, COOL, random.z) * flux * exp(-off_centre * off_centre) / (width * width) * atmosphere.star_brightness;
}

fn sun_disc(atmosphere: Atmosphere, ray: vec3f) -> vec3f {
    return atmosphere.sun_radiance * step(distance(ray, atmosphere.toward_sun), atmosphere.sun_radius);
}

// Over flat ground.
fn sun_and_stars(atmosphere: Atmosphere, ray: vec3f) -> vec3f {
    let above_haze = smoothstep(0.0, 0.2, ray.y);
    return sun_disc(atmosphere, ray) * step(0.0, ray.y) + starlight(atmosphere, ray) * above_haze;
}
