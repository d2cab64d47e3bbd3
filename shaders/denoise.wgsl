// The denoiser of src/trace/denoise.rs, kernel.rs and outliers.rs, which explain its method and its constants.
//import guide
//import reduction

struct DenoiseJob {
    size: vec2u,
    // How far apart this band's taps are.
    spacing: u32,
    is_last_band: u32,
    // This band's.
    noise_margin: f32,
    outlier_margin: f32,
    outlier_scale: f32,
    edge_margin: f32,
    has_sharp_edges: u32,
    is_specular: u32,
    min_weight_sum: f32,
    // How far away a firefly's neighbours are, or 0 to look for none.
    firefly_spacing: u32,
}

// Products within a band: the squares of its light, its noise and its normal, then its brightness times its normal.
struct Moments {
    energies: array<f32, 3>,
    covariance: array<f32, 3>,
}

// A square of texels, which one workgroup covers.
struct Block {
    // Of the light's length, and of the texels.
    light_sums: vec2f,
    // Of the noise's energy, and of its square.
    noise_sums: vec2f,
    scale: f32,
    outlier_energy: f32,
}

@group(0) @binding(0) var<storage> job: DenoiseJob;
// These two change places from band to band. The noisy light starts in `coarser`.
@group(1) @binding(0) var<storage, read_write> finer: array<Halves>;
@group(1) @binding(1) var<storage, read_write> coarser: array<Halves>;
@group(1) @binding(2) var<storage, read_write> guides: array<Guide>;
// The light that is kept, and the square of a difference that noise explains.
@group(1) @binding(3) var<storage, read_write> kept: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> weights: array<array<f32, 8>>;
@group(1) @binding(5) var<storage, read_write> moments: array<Moments>;
@group(1) @binding(6) var<storage, read_write> blurred_moments: array<Moments>;
@group(1) @binding(7) var<storage, read_write> blocks: array<Block>;

const EDGE_SHARE = 2.4;
const EDGE_OUTLIER_SHARE = 0.12;
const FINEST_EDGE_MARGIN = 10.0;
const FIT_SHARE = 0.04;
const FIREFLY_RATIO = 3.0;
const MIN_NORMAL_ENERGY = 1e-4;

const BLOCK = 8u;
const OUTLIER_REACH = 2;
const NORMAL_KURTOSIS = 3.0;

const TAPS = 8u;

// Of a 3 × 3 kernel, less its centre.
fn tap_offset(tap: u32) -> vec2i {
    let place = i32(tap + u32(tap >= 4u));
    return vec2i(place % 3, place / 3) - 1;
}

fn is_inside(texel: vec2i) -> bool {
    return all(vec2u(texel) < job.size);
}

// Of the nearest texel inside.
fn index_of(texel: vec2i) -> u32 {
    let inside = vec2u(clamp(texel, vec2i(0), vec2i(job.size) - 1));
    return inside.y * job.size.x + inside.x;
}

fn tap_index(texel: vec2i, tap: u32, spacing: u32) -> u32 {
    return index_of(texel + tap_offset(tap) * i32(spacing));
}

fn block_count() -> vec2u {
    return (job.size + BLOCK - 1u) / BLOCK;
}

fn block_index(block: vec2i) -> u32 {
    let inside = vec2u(clamp(block, vec2i(0), vec2i(block_count()) - 1));
    return inside.y * block_count().x + inside.x;
}

fn squared(v: vec3f) -> f32 {
    return dot(v, v);
}

// The mean, the error and the normal.
fn unpack_light(light: Halves) -> mat3x3f {
    return mat3x3f(light.mean, light.error, vec3f(unpack2x16snorm(light.normal_xy), light.normal_z));
}

fn pack_light(light: mat3x3f) -> Halves {
    return Halves(light[0], pack2x16snorm(light[2].xy), light[1], light[2].z);
}

fn unpack_moments(own: Moments) -> mat2x3f {
    return mat2x3f(own.energies[0], own.energies[1], own.energies[2], own.covariance[0], own.covariance[1], own.covariance[2]);
}

fn pack_moments(own: mat2x3f) -> Moments {
    return Moments(array(own[0].x, own[0].y, own[0].z), array(own[1].x, own[1].y, own[1].z));
}

// How much a neighbour counts if it is on the same surface, and if there are too few such.
fn likeness(own: Guide, other: Guide, spacing: u32) -> vec2f {
    let offset = other.position - own.position;
    let cosine = dot(unpack_direction(own.normal), unpack_direction(other.normal));
    let off_plane = abs(dot(offset, unpack_direction(own.face_normal))) + abs(dot(offset, unpack_direction(other.face_normal)));
    let flatness = max(1.0 - 2.0 * off_plane * off_plane / (squared(offset) + 4.0 * own.pixel * own.pixel + 1e-30), 0.0);
    let root = flatness * max(cosine, 0.0) * max(cosine, 0.0);
    var alike = root * root;
    if job.is_specular == 1u {
        let width = own.roughness * own.roughness * 0.3 + 0.002;
        alike *= max(1.0 - 4.0 * abs(own.roughness - other.roughness), 0.0) * width / (width + max(1.0 - cosine, 0.0));
    }
    let reach = min(own.pixel, other.pixel) * 4.0 * f32(spacing);
    return vec2f(alike, select(0.0, max(cosine + 0.3, 0.0), squared(offset) < reach * reach));
}

fn fit_weights(texel: vec2i, spacing: u32) {
    let own = guides[index_of(texel)];
    var taps: array<vec2f, TAPS>;
    var sum = 0.0;
    for (var tap = 0u; tap < TAPS && own.pixel > 0.0; tap++) {
        let offset = tap_offset(tap);
        let other = guides[tap_index(texel, tap, spacing)];
        if other.pixel > 0.0 && is_inside(texel + offset * i32(spacing)) {
            taps[tap] = likeness(own, other, spacing) * select(0.5, 0.25, all(offset != vec2i(0)));
            sum += taps[tap].x;
        }
    }
    let lack = max(1.0 - sum / job.min_weight_sum, 0.0);
    for (var tap = 0u; tap < TAPS; tap++) {
        weights[index_of(texel)][tap] = taps[tap].x + taps[tap].y * lack / 2.0;
    }
}

fn lesser_half(light: Halves) -> f32 {
    return dot(light.mean, vec3f(1.0)) - abs(dot(light.error, vec3f(1.0)));
}

fn is_firefly(texel: vec2i) -> bool {
    let limit = lesser_half(coarser[index_of(texel)]) / FIREFLY_RATIO;
    var is_alone = job.firefly_spacing > 0u;
    for (var tap = 0u; tap < TAPS && is_alone; tap++) {
        let other = texel + tap_offset(tap) * i32(job.firefly_spacing);
        is_alone = !is_inside(other) || lesser_half(coarser[index_of(other)]) < limit;
    }
    return is_alone;
}

@compute @workgroup_size(8, 8)
fn start(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let texel = vec2i(id.xy);
    var addend = vec4f(0.0);
    if is_inside(texel) {
        let index = index_of(texel);
        let light = coarser[index];
        let error = select(light.error, light.mean, is_firefly(texel));
        let normal = unpack_direction(guides[index].normal) * f32(guides[index].pixel > 0.0);
        finer[index] = pack_light(mat3x3f(light.mean, error, normal));
        kept[index] = vec4f(0.0);
        // For light with sharp edges, whose finest band needs its noise already.
        moments[index] = pack_moments(mat2x3f(vec3f(0.0, squared(error) * FINEST_EDGE_MARGIN, 0.0), vec3f(0.0)));
        fit_weights(texel, 1u);
        addend = vec4f(length(light.mean), 1.0, 0.0, 0.0);
    }
    let sum = workgroup_sum(thread, addend);
    if thread == 0u {
        blocks[block_index(texel / i32(BLOCK))].light_sums = sum.xy;
    }
}

// A thread for each block.
@compute @workgroup_size(8, 8)
fn find_scales(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= block_count()) {
        return;
    }
    var sum = vec2f(0.0);
    for (var index = 0; index < 9; index++) {
        sum += blocks[block_index(vec2i(id.xy) + vec2i(index % 3, index / 3) - 1)].light_sums;
    }
    blocks[block_index(vec2i(id.xy))].scale = max(sum.x * sum.x / (sum.y * sum.y), 1e-30);
}

fn mean_moments_around(texel: vec2i, spacing: u32) -> mat2x3f {
    var sum = unpack_moments(moments[index_of(texel)]);
    var total = 1.0;
    for (var tap = 0u; tap < TAPS; tap++) {
        let weight = weights[index_of(texel)][tap];
        sum += unpack_moments(moments[tap_index(texel, tap, spacing)]) * weight;
        total += weight;
    }
    return sum * (1.0 / total);
}

// It runs twice, with the two buffers of moments in each other's places.
@compute @workgroup_size(8, 8)
fn blur_moments(@builtin(global_invocation_id) id: vec3u) {
    let texel = vec2i(id.xy);
    if is_inside(texel) {
        blurred_moments[index_of(texel)] = pack_moments(mean_moments_around(texel, job.spacing));
    }
}

// The geometric mean of their noise, so that a clean texel takes nothing from a noisy one that differs.
fn edge_share(difference: vec3f, own_noise: f32, other_noise: f32) -> f32 {
    let ratio = min(squared(difference) / (sqrt(own_noise + TINY) * sqrt(other_noise + TINY) * 2.0), 1e18);
    return 1.0 / (ratio * ratio + 1.0);
}

@compute @workgroup_size(8, 8)
fn stop_at_finest_edges(@builtin(global_invocation_id) id: vec3u) {
    let texel = vec2i(id.xy);
    let own = index_of(texel);
    for (var tap = 0u; tap < TAPS && is_inside(texel); tap++) {
        let other = tap_index(texel, tap, 1u);
        weights[own][tap] *= edge_share(finer[other].mean - finer[own].mean, moments[own].energies[1], moments[other].energies[1]);
    }
}

// For the next band.
@compute @workgroup_size(8, 8)
fn stop_at_edges(@builtin(global_invocation_id) id: vec3u) {
    let texel = vec2i(id.xy);
    let own = index_of(texel);
    for (var tap = 0u; tap < TAPS && is_inside(texel); tap++) {
        let other = tap_index(texel, tap, 2u * job.spacing);
        weights[own][tap] *= edge_share(coarser[other].mean - coarser[own].mean, kept[own].w, kept[other].w);
    }
}

@compute @workgroup_size(8, 8)
fn split_band(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let texel = vec2i(id.xy);
    var noise = 0.0;
    if is_inside(texel) {
        let index = index_of(texel);
        let own = unpack_light(finer[index]);
        var sum = own;
        var total = 1.0;
        for (var tap = 0u; tap < TAPS; tap++) {
            sum += unpack_light(finer[tap_index(texel, tap, job.spacing)]) * weights[index][tap];
            total += weights[index][tap];
        }
        coarser[index] = pack_light(sum * (1.0 / total));
        let band = own - sum * (1.0 / total);
        noise = squared(band[1]);
        moments[index] = pack_moments(mat2x3f(vec3f(squared(band[0]), noise, squared(band[2])), band[2] * dot(band[0], vec3f(1.0))));
    }
    let sum = workgroup_sum(thread, vec4f(noise, noise * noise, 0.0, 0.0));
    if thread == 0u {
        blocks[block_index(texel / i32(BLOCK))].noise_sums = sum.xy;
    }
}

// A thread for each block.
@compute @workgroup_size(8, 8)
fn find_outliers(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= block_count()) {
        return;
    }
    const SIDE = 2 * OUTLIER_REACH + 1;
    var powers = vec2f(0.0);
    for (var index = 0; index < SIDE * SIDE; index++) {
        let other = block_index(vec2i(id.xy) + vec2i(index % SIDE, index / SIDE) - OUTLIER_REACH);
        let sums = blocks[other].noise_sums;
        let scale = max(blocks[other].scale, sums.x / f32(4u * BLOCK * BLOCK));
        powers += vec2f(sums.x / scale, sums.y / scale / scale);
    }
    let texels = f32(SIDE * SIDE) * f32(BLOCK * BLOCK);
    let own = block_index(vec2i(id.xy));
    blocks[own].outlier_energy = max(powers.y / max(powers.x, 1e-20) - NORMAL_KURTOSIS * powers.x / texels, 0.0) * blocks[own].scale;
}

// Interpolated between the blocks' centres.
fn outlier_energy_at(texel: vec2i) -> f32 {
    let place = (vec2f(texel) + 0.5) / f32(BLOCK) - 0.5;
    let corner = vec2i(floor(place));
    let left = vec2f(blocks[block_index(corner)].outlier_energy, blocks[block_index(corner + vec2i(0, 1))].outlier_energy);
    let right = vec2f(blocks[block_index(corner + vec2i(1, 0))].outlier_energy, blocks[block_index(corner + 1)].outlier_energy);
    let column = mix(left, right, fract(place.x));
    return mix(column.x, column.y, fract(place.y));
}

fn share_above(threshold: f32, energy: f32) -> f32 {
    let ratio = min(threshold / max(energy, TINY), 1.0);
    return 1.0 - ratio * ratio;
}

// Keeps what is not noise of this band, and fits the weights of the next.
@compute @workgroup_size(8, 8)
fn shrink_band(@builtin(global_invocation_id) id: vec3u) {
    let texel = vec2i(id.xy);
    if !is_inside(texel) {
        return;
    }
    let index = index_of(texel);
    fit_weights(texel, 2u * job.spacing);
    let means = mean_moments_around(texel, 2u * job.spacing);
    let energies = means[0];
    let outlier = outlier_energy_at(texel) * job.outlier_scale;
    let threshold = energies.y * job.noise_margin + outlier * job.outlier_margin;

    let rest = coarser[index].mean;
    let band = unpack_light(finer[index]) - unpack_light(coarser[index]);
    let slope = means[1] / (energies.z + MIN_NORMAL_ENERGY);
    let brightness = dot(slope, band[2]) * share_above(threshold * FIT_SHARE, dot(slope, means[1]) / 3.0);
    let fitted = rest * clamp(brightness / max(dot(rest, vec3f(1.0)), TINY), -1.0, 1.0);
    var light = kept[index].rgb + fitted + (band[0] - fitted) * share_above(threshold, energies.x);
    if job.is_last_band == 1u {
        light = max(light + rest, vec3f(0.0));
    }

    let noise = select(energies.y, moments[index].energies[1], job.has_sharp_edges == 1u);
    kept[index] = vec4f(light, (noise * job.noise_margin * EDGE_SHARE + outlier * EDGE_OUTLIER_SHARE) * job.edge_margin);
}
