// Takes the sum of a frame's smooth lobes to the denoiser and back, as src/trace/smooth_sum.rs does.
//import guide
//import reduction
//import smooth_pixel

struct SmoothSumJob {
    size: vec2u,
}

// Over the pixels that have any light.
struct Octaves {
    sum: atomic<i32>,
    count: atomic<i32>,
}

@group(0) @binding(0) var<storage> job: SmoothSumJob;
@group(1) @binding(0) var<storage, read_write> pixels: array<SmoothPixel>;
@group(1) @binding(1) var<storage, read_write> noisy: array<Halves>;
@group(1) @binding(2) var<storage, read_write> guides: array<Guide>;
@group(1) @binding(3) var<storage, read_write> denoised: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> octaves: Octaves;

// With fewer samples, the two halves say too little about the noise.
const MIN_DENOISED_SAMPLES = 2u;

// Light is denoised as its square root from so many times its geometric mean, so that a glint does not spread.
const KNEE_PER_MEAN = 2.0;

fn halves_at(index: u32) -> Halves {
    let share = 2.0 / f32(max(pixels[index].count, 1u));
    return halves_of(pixels[index].first_sum * share, pixels[index].second_sum * share);
}

fn knee() -> f32 {
    return KNEE_PER_MEAN * exp2(f32(atomicLoad(&octaves.sum)) / f32(max(atomicLoad(&octaves.count), 1)));
}

@compute @workgroup_size(8, 8)
fn find_knee(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    var addend = vec4f(0.0);
    if all(id.xy < job.size) {
        let light = max_component(halves_at(id.y * job.size.x + id.x).mean);
        addend = vec4f(log2(max(light, TINY)), 1.0, 0.0, 0.0) * f32(light > TINY);
    }
    let sum = workgroup_sum(thread, addend);
    if thread == 0u && sum.y > 0.0 {
        atomicAdd(&octaves.sum, i32(round(sum.x)));
        atomicAdd(&octaves.count, i32(sum.y));
    }
}

// What is filtered is each pixel's mean, so that an outline keeps its coverage.
@compute @workgroup_size(8, 8)
fn compress(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    let index = id.y * job.size.x + id.x;
    let halves = halves_at(index);
    let scale = inverseSqrt(1.0 + max_component(halves.mean) / knee());
    noisy[index] = Halves(halves.mean * scale, 0u, halves.error * scale, 0.0);
    let pixel = pixels[index];
    let normal = pack_direction(normalize_or(pixel.normal_sum, UP));
    let size = select(0.0, pixel.pixel, pixel.count >= MIN_DENOISED_SAMPLES);
    guides[index] = Guide(pixel.position, size, normal, pixel.face_normal, pixel.roughness);
}

// Back to a sum.
@compute @workgroup_size(8, 8)
fn expand(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    let index = id.y * job.size.x + id.x;
    let light = denoised[index].rgb;
    let half = max_component(light) / knee() / 2.0;
    denoised[index] = vec4f(light * (half + sqrt(half * half + 1.0)) * f32(pixels[index].count), 0.0);
}
