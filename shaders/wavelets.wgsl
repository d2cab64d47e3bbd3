// The small things on a liquid's surface: wavelets, the rings of rain, and the lace of foam. Each takes x and z in metres.
//import material

const GRAVITY = 9.81;
const WAVELET_COUNT = 10;
const FAR_WAVE_COUNT = 6;
// Slower than real water, which looks restless at this scale.
const WAVELET_SPEED = 0.6;
// Ten waves of unit slope, in all directions, have a root mean square slope of √5. This is about its inverse.
const WAVELET_NORMALISATION = 0.45;

// Each cell of so many metres has one ring at a time, which lasts so many seconds.
const RING_CELL = 0.45;
const RING_LIFETIME = 0.8;

fn metres_per_pixel(metres: vec2f) -> f32 {
    return max(length(dpdx(metres)), length(dpdy(metres)));
}

// What waves of deep water add to a normal. They run from 4 m long down to 10 cm, each with the same slope. On a sea, longer
// ones stand in for those that its mesh is too coarse for.
fn wavelets(metres: vec2f) -> vec3f {
    let footprint = metres_per_pixel(metres);
    let long_slope = material.far_wave_slope * smoothstep(0.05, 0.5, footprint);
    let slope = wave_train(metres, footprint, vec2f(1.5, 0.3), WAVELET_COUNT) * material.wavelet_slope
        + wave_train(metres, footprint * 0.25, vec2f(0.13, 0.02), FAR_WAVE_COUNT) * long_slope;
    return vec3f(slope.x, 0.0, slope.y) * WAVELET_NORMALISATION;
}

fn wave_train(metres: vec2f, footprint: f32, longest: vec2f, count: i32) -> vec2f {
    var slope = vec2f(0.0);
    var wave_vector = longest;
    var drift = 0.0;
    for (var index = 0; index < count; index++) {
        let wave_number = length(wave_vector);
        let frequency = sqrt(GRAVITY * wave_number);
        let phase = dot(wave_vector, metres) - frequency * material.wavelet_time * WAVELET_SPEED + drift;
        // A wave fades out between six pixels long and two.
        let fade = saturate(1.5 - wave_number * footprint * 0.5);
        slope += wave_vector / wave_number * cos(phase) * fade;
        // Each rides on those before it, which breaks up the pattern.
        drift = 0.6 * drift + 1.4 * sin(phase);
        wave_vector = GOLDEN_TURN * wave_vector * 1.5;
    }
    return slope;
}

// The slope of one grid's ring. It stays within its cell, so no other need be asked.
fn ring_slope(place: vec2f, layer: i32) -> vec2f {
    let cell = floor(place);
    let clock = material.wavelet_time / RING_LIFETIME + pcg3d(vec3i(vec2i(cell), layer)).x;
    let drop = pcg3d(vec3i(vec2i(cell), layer + 4 * i32(floor(clock)) + 4));
    let age = fract(clock);
    let offset = place - cell - 0.35 - 0.3 * drop.xy;
    let from_front = (length(offset) - 0.3 * age) * 60.0;
    let train = sin(from_front) * saturate(1.0 - abs(from_front + 3.0) / 6.0);
    return offset / max(length(offset), 1e-4) * train * (1.0 - age) * step(drop.z, material.rain);
}

fn rain_rings(metres: vec2f) -> vec3f {
    let place = metres / RING_CELL;
    let slope = ring_slope(place, 0) + ring_slope(GOLDEN_TURN * place, 1) * GOLDEN_TURN + ring_slope(place * 0.73 + 0.5, 2);
    let fade = saturate(2.0 - metres_per_pixel(metres) * 40.0);
    return vec3f(slope.x, 0.0, slope.y) * 0.35 * fade;
}

// From -1 to 1, and 0 where a pixel is wider than its cells.
fn value_noise(place: vec2f) -> f32 {
    let cell = vec2i(floor(place));
    let within = smoothstep(vec2f(0.0), vec2f(1.0), fract(place));
    let left = vec2f(pcg3d(vec3i(cell, 0)).x, pcg3d(vec3i(cell + vec2i(0, 1), 0)).x);
    let right = vec2f(pcg3d(vec3i(cell + vec2i(1, 0), 0)).x, pcg3d(vec3i(cell + 1, 0)).x);
    let rows = mix(left, right, within.x);
    return (mix(rows.x, rows.y, within.y) * 2.0 - 1.0) * saturate(2.0 - 2.0 * metres_per_pixel(place));
}

// How thick foam must be to cover a point, from 0 to 1. Thin foam is left along winding lines.
fn lace(metres: vec2f) -> f32 {
    let sway = sin(metres.yx * 1.7 + material.wavelet_time * 0.8) * 0.12;
    let place = (metres + sway) * 2.2;
    let resolved = saturate(1.5 - 2.0 * metres_per_pixel(place));
    let lines = abs(value_noise(place) + 0.5 * value_noise(GOLDEN_TURN * place * 2.7));
    return saturate(mix(0.45, lines, resolved) + 0.2 * value_noise(place * 9.0) + 0.1);
}

fn foam_cover(thickness: f32, metres: vec2f) -> f32 {
    return saturate((thickness - lace(metres)) * 2.5 + 0.25 * thickness) * saturate(thickness * 4.0);
}

// Foam lies on water that is shallower than this share of liquid.wgsl's `SHORE_FOAM_DEPTH`. It laps in and out.
fn shore_foam_depth(metres: vec2f) -> f32 {
    let lapping = 0.75 + 0.25 * sin(material.wavelet_time * 1.3 + 3.0 * value_noise(metres * 0.2));
    let liveliness = saturate(0.35 + material.wavelet_slope * 6.0);
    return material.foam * lapping * liveliness * pow(1.001 - lace(metres), 2.0);
}
