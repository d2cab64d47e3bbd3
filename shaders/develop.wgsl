// Exposure, bloom and the tone map, as in src/develop.
//import tonemap

// A picture in `levels`.
struct Level {
    size: vec2u,
    first: u32,
}

struct DevelopJob {
    source: Level,
    destination: Level,
    // For `upsample_and_add`.
    coarse: Level,
    gain: f32,
    // The fraction of the light that bloom spreads, and how many levels its sum has.
    bloom: f32,
    level_count: f32,
    // Each is 0 or 1.
    shrinks_picture: u32,
    is_for_display: u32,
    tone_map: u32,
}

@group(0) @binding(0) var<storage> job: DevelopJob;
@group(1) @binding(0) var<storage, read_write> levels: array<vec4f>;
@group(1) @binding(1) var picture: texture_2d<f32>;
@group(1) @binding(2) var developed: texture_storage_2d<rgba32float, write>;

fn exposed(pixel: vec2u) -> vec4f {
    let light = textureLoad(picture, pixel, 0) * vec4f(vec3f(job.gain), 1.0);
    return select(vec4f(0.0), min(light, vec4f(1e30)), light > vec4f(0.0));
}

// The nearest pixel inside.
fn read_level(level: Level, pixel: vec2i) -> vec4f {
    let inside = vec2u(clamp(pixel, vec2i(0), vec2i(level.size) - 1));
    return levels[level.first + inside.y * level.size.x + inside.x];
}

fn write_destination(pixel: vec2u, value: vec4f) {
    levels[job.destination.first + pixel.y * job.destination.size.x + pixel.x] = value;
}

// One pixel of a level that is stretched to `size`.
fn upsampled(level: Level, size: vec2u, pixel: vec2u) -> vec4f {
    let place = (vec2f(pixel) + 0.5) / vec2f(size) * vec2f(level.size) - 0.5;
    let corner = vec2i(floor(place));
    let upper = mix(read_level(level, corner), read_level(level, corner + vec2i(1, 0)), fract(place.x));
    let lower = mix(read_level(level, corner + vec2i(0, 1)), read_level(level, corner + 1), fract(place.x));
    return mix(upper, lower, fract(place.y));
}

// Each new pixel is the mean of the area that it covers.
@compute @workgroup_size(8, 8)
fn shrink(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.destination.size) {
        return;
    }
    let ratio = vec2f(job.source.size) / vec2f(job.destination.size);
    let start = vec2f(id.xy) * ratio;
    let end = min(start + ratio, vec2f(job.source.size));
    var sum = vec4f(0.0);
    for (var y = floor(start.y); y < end.y; y += 1.0) {
        for (var x = floor(start.x); x < end.x; x += 1.0) {
            let pixel = vec2f(x, y);
            let overlap = (min(pixel + 1.0, end) - max(pixel, start)) / ratio;
            if job.shrinks_picture == 1u {
                sum += exposed(vec2u(pixel)) * overlap.x * overlap.y;
            } else {
                sum += read_level(job.source, vec2i(pixel)) * overlap.x * overlap.y;
            }
        }
    }
    write_destination(id.xy, sum);
}

// The binomial filter [1, 2, 1] / 4, along both axes.
@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.destination.size) {
        return;
    }
    var sum = vec4f(0.0);
    for (var index = 0; index < 9; index++) {
        let offset = vec2i(index % 3, index / 3) - 1;
        let weights = vec2f(2 - abs(offset)) / 4.0;
        sum += read_level(job.source, vec2i(id.xy) + offset) * weights.x * weights.y;
    }
    write_destination(id.xy, sum);
}

@compute @workgroup_size(8, 8)
fn upsample_and_add(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < job.destination.size) {
        write_destination(id.xy, read_level(job.source, vec2i(id.xy)) + upsampled(job.coarse, job.destination.size, id.xy));
    }
}

// Its source is the sum of bloom's levels.
@compute @workgroup_size(8, 8)
fn develop(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    if any(id.xy >= size) {
        return;
    }
    var light = exposed(id.xy);
    if job.bloom > 0.0 {
        light = mix(light, upsampled(job.source, size, id.xy) / job.level_count, job.bloom);
    }
    if job.is_for_display == 1u {
        let straight = select(vec3f(0.0), light.rgb / light.a, light.a > 0.0);
        light = vec4f(srgb_from_linear(saturate(tone_mapped(straight, job.tone_map))), min(light.a, 1.0));
    }
    textureStore(developed, id.xy, light);
}
