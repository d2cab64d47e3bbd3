// How much fog lies along a line. Positions count from the eye.
//import features

struct Fog {
    color: vec3f,
    density: f32,
    // One over the scale height.
    falloff: f32,
    // Above its floor.
    eye_height: f32,
    anisotropy: f32,
    // This sample's place in [0, 1) along each ray.
    dither: f32,
    // The banks are a sum of waves. Each has a wave vector along X and Z, a phase at the eye and an amplitude.
    bank_waves: array<vec4f, 6>,
}

// A lower sun counts as this high, since no real fog goes on for ever. It is in src/snapshot/light.rs too.
const MIN_FOG_SUN_SINE = 0.1;

// In scale heights above the floor.
fn fog_height(fog: Fog, y: f32) -> f32 {
    return (fog.eye_height + y) * fog.falloff;
}

// A wave's mean from one end of a line to the other, less about as much as it would raise the mean of `exp` by.
fn mean_of_wave(wave: vec4f, middle: vec2f, half_line: vec2f) -> f32 {
    let spread = abs(dot(wave.xy, half_line)) + 1e-4;
    let amplitude = wave.w * sin(spread) / spread;
    return amplitude * sin(dot(wave.xy, middle) + wave.z) - 0.2 * amplitude * amplitude;
}

// What the banks multiply the fog on a line by. Most of that lies within two scale heights of its lower end.
fn bank_gain(fog: Fog, start: vec3f, end: vec3f) -> f32 {
    if !HAS_FOG_BANKS {
        return 1.0;
    }
    let low = select(start, end, end.y < start.y);
    let high = select(end, start, end.y < start.y);
    let climb = (high.y - low.y) * fog.falloff;
    let half_line = (high.xz - low.xz) * min((2.0 + max(-fog_height(fog, low.y), 0.0)) / max(climb, 1e-6), 1.0) / 2.0;
    let middle = low.xz + half_line;
    var sum = mean_of_wave(fog.bank_waves[0], middle, half_line) + mean_of_wave(fog.bank_waves[1], middle, half_line);
    sum += mean_of_wave(fog.bank_waves[2], middle, half_line) + mean_of_wave(fog.bank_waves[3], middle, half_line);
    sum += mean_of_wave(fog.bank_waves[4], middle, half_line) + mean_of_wave(fog.bank_waves[5], middle, half_line);
    return exp(sum);
}

fn fog_density(fog: Fog, position: vec3f) -> f32 {
    return fog.density * exp(-max(fog_height(fog, position.y), 0.0)) * bank_gain(fog, position, position);
}

// The integral of the density. Below the floor it is even.
fn fog_depth_between(fog: Fog, start: vec3f, end: vec3f) -> f32 {
    let ends = vec2f(fog_height(fog, start.y), fog_height(fog, end.y));
    let antiderivatives = min(ends, vec2f(0.0)) - exp(-max(ends, vec2f(0.0)));
    let climb = ends.y - ends.x;
    let at_middle = exp(-max(ends.x + climb / 2.0, 0.0));
    // On a level line, that difference would be all rounding.
    let mean = select((antiderivatives.y - antiderivatives.x) / climb, at_middle, abs(climb) < 0.01);
    return fog.density * distance(start, end) * mean * bank_gain(fog, start, end);
}

fn fog_sun_transmittance(fog: Fog, position: vec3f, toward_sun: vec3f) -> f32 {
    let height = fog_height(fog, position.y);
    let heights = exp(-max(height, 0.0)) - min(height, 0.0);
    return exp(-fog.density / fog.falloff * heights / max(toward_sun.y, MIN_FOG_SUN_SINE));
}
