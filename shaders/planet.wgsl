// A planet's air, from any height: reads the atlas of src/sky/sky_view.rs. Lengths are in kilometres.
//import brdf

struct Planet {
    // The vertical at the eye, and the eye's height above the solid sphere.
    up: vec3f,
    height: f32,
    // Along the polar axis. Adding this times a vector's part along it makes the ellipsoid a sphere.
    stretch: vec3f,
    radius: f32,
    // Level at the eye, toward the sun that lights the air.
    sunward: vec3f,
    // Of the air.
    thickness: f32,
    toward_sun: vec3f,
    // One over the power that spaces a ray's steps.
    step_root: f32,
    // Nits for a texel of 1.
    tint: vec3f,
    // The table's own value for a texel of 1.
    scale: f32,
    // The cosine and the sine of the horizon's angle from the zenith.
    horizon: vec2f,
    // The tangents of half the angles from there to the nadir, and to the top of the air.
    reaches: vec2f,
}

@group(1) @binding(17) var air_atlas: texture_2d<f32>;

const SLICE_SIZE = vec2f(96.0, 128.0);
const HALF_ROWS = 64.0;
const AIR_STEPS = 24.0;
const SLICES_ACROSS = 5.0;
const SUNLIGHT_SIZE = vec2f(128.0, 64.0);
const ATLAS_SIDE = SLICE_SIZE.x * SLICES_ACROSS;
const ATLAS_SIZE = vec2f(ATLAS_SIDE + SUNLIGHT_SIZE.x, SLICE_SIZE.y * SLICES_ACROSS);
const SUN_DIAMETER = 0.01;

// A ray from the eye.
struct AirRay {
    // In a slice.
    texel: vec2f,
    // Where it enters the air, and where it leaves or meets the solid sphere.
    start: f32,
    end: f32,
    meets_ground: bool,
}

struct AerialPerspective {
    transmittance: vec3f,
    radiance: vec3f,
}

// A point over the planet.
struct Vertical {
    up: vec3f,
    height: f32,
}

// `texel` is (0, 0) at the first one's centre.
fn read_air(texel: vec2f) -> vec3f {
    return textureSampleLevel(air_atlas, bilinear, (texel + 0.5) / vec2f(textureDimensions(air_atlas)), 0.0).rgb;
}

fn read_slice(slice: f32, texel: vec2f) -> vec3f {
    let row = floor((slice + 0.5) / SLICES_ACROSS);
    return read_air(vec2f(slice - row * SLICES_ACROSS, row) * SLICE_SIZE + texel);
}

fn onto_sphere(planet: Planet, v: vec3f) -> vec3f {
    return v + planet.stretch * dot(planet.stretch, v);
}

fn air_ray(planet: Planet, toward: vec3f) -> AirRay {
    let direction = normalize(onto_sphere(planet, toward));
    let cosine = dot(direction, planet.up);
    let level = direction - planet.up * cosine;
    let sine = length(level);
    // The tangent of half its angle above the horizon.
    let rise = (planet.horizon.y * cosine - planet.horizon.x * sine) / max(1.0 + dot(planet.horizon, vec2f(cosine, sine)), 1e-6);
    let meets_ground = rise < 0.0;
    let share = sqrt(min(abs(rise) / select(planet.reaches.y, planet.reaches.x, meets_ground), 1.0));
    let half_sine = min(distance(level / max(sine, 1e-9), planet.sunward) / 2.0, 1.0);
    let texel = vec2f(half_sine * (SLICE_SIZE.x - 1.0), share * (HALF_ROWS - 1.0) + select(HALF_ROWS, 0.0, meets_ground));

    let to_nearest = -(planet.radius + planet.height) * cosine;
    let levels = vec2f(0.0, planet.thickness);
    let squares = (planet.height - levels) * (2.0 * planet.radius + planet.height + levels);
    let half_chords = sqrt(max(to_nearest * to_nearest - squares, vec2f(0.0)));
    let end = select(to_nearest + half_chords.y, squares.x / max(to_nearest + half_chords.x, 1e-9), meets_ground);
    return AirRay(texel, max(to_nearest - half_chords.y, 0.0), end, meets_ground);
}

// Between the eye and a point so far along a ray.
fn air_along(planet: Planet, ray: AirRay, reach: f32) -> AerialPerspective {
    let inside = clamp(reach - ray.start, 0.0, select(max(ray.end - ray.start, 0.0), 1e9, ray.meets_ground));
    let share = saturate(inside / max(ray.end - ray.start, 1e-9));
    let step = clamp(pow(share + 1e-12, planet.step_root) * AIR_STEPS - 1.0, 0.0, AIR_STEPS - 1.001);
    let transmittance = exp(-read_air(vec2f(ATLAS_SIDE + step, ray.texel.y)) * planet.scale * inside);
    let source = mix(read_slice(floor(step), ray.texel), read_slice(floor(step) + 1.0, ray.texel), fract(step));
    return AerialPerspective(transmittance, source * planet.tint * (1.0 - transmittance));
}

// `position` is in eye space, in metres.
fn air_before(planet: Planet, position: vec3f) -> AerialPerspective {
    return air_along(planet, air_ray(planet, position), length(onto_sphere(planet, position)) / 1000.0);
}

// All the light of the air along a ray, and of the bare planet if the ray meets that.
fn air_backdrop(planet: Planet, ray: AirRay) -> vec3f {
    return read_slice(AIR_STEPS, ray.texel) * planet.tint;
}

fn vertical_at(planet: Planet, position: vec3f) -> Vertical {
    let from_centre = planet.up * (planet.radius + planet.height) + onto_sphere(planet, position) / 1000.0;
    let radius = length(from_centre);
    return Vertical(from_centre / radius, max(radius - planet.radius, 0.0));
}

fn horizon_cosine(planet: Planet, height: f32) -> f32 {
    return -sqrt(height * (2.0 * planet.radius + height)) / (planet.radius + height);
}

// The share of a sun's light that reaches a point, as `Air::sunlight` gives it.
fn sunlight_at(planet: Planet, point: Vertical, toward_sun: vec3f) -> vec3f {
    let own_cosine = dot(point.up, normalize(onto_sphere(planet, toward_sun)));
    let visible_share = saturate((own_cosine - horizon_cosine(planet, point.height)) / SUN_DIAMETER + 0.5);
    let widening = (planet.radius + point.height) / (planet.radius + planet.thickness);
    let at_entry = -sqrt(saturate(1.0 - (1.0 - own_cosine * own_cosine) * widening * widening));
    let cosine = select(own_cosine, at_entry, point.height > planet.thickness && own_cosine < 0.0);
    let height = min(point.height, planet.thickness);
    let horizon = horizon_cosine(planet, height);
    let shares = sqrt(saturate(vec2f((cosine - horizon) / (1.0 - horizon), height / planet.thickness)));
    return read_air(vec2f(ATLAS_SIDE, SLICE_SIZE.y) + shares * (SUNLIGHT_SIZE - 1.0)) * planet.scale * visible_share;
}

// The sky's mean radiance over level ground.
fn skylight_at(planet: Planet, point: Vertical) -> vec3f {
    let cosine = dot(point.up, planet.toward_sun);
    let share = 0.5 + 0.5 * sign(cosine) * sqrt(min(abs(cosine), 1.0));
    return read_air(vec2f(ATLAS_SIDE + share * (SUNLIGHT_SIZE.x - 1.0), SLICE_SIZE.y + SUNLIGHT_SIZE.y)) * planet.tint;
}
