// Makes a picture of a frame's sums, and closes the gaps between its samples. src/render/blur.rs explains that layer.
//import common
//import reduction
//import smooth_pixel

struct ResolveJob {
    // From a pixel of the sky to where that is a moment later, in clip space.
    next_clip_from_sky: mat4x4f,
    size: vec2u,
    // A defocus box's direction and length for a gap of one pixel, or zero to blur along the motion.
    defocus_axis: vec2f,
    // From a displacement to a gap.
    per_elapsed: f32,
    spacing_per_dioptre: f32,
    inverse_focus: f32,
    samples: f32,
    // Pixels that the shapes have been spread by so far.
    spread: f32,
    // Each is 0 or 1.
    has_traced_light: u32,
    has_layer: u32,
}

// Sums over the samples that are in the layer.
struct LayerTexel {
    value: vec4f,
    count: f32,
    inverse_depth: f32,
}

struct LayerPixel {
    value: vec4f,
    // The accumulation target, before the latest sample.
    earlier_sum: vec4f,
    count: f32,
    inverse_depth: f32,
    // Summed over the samples that are not in the layer.
    sharp_inverse_depth: f32,
    // Of the samples whose smooth lobes were traced, how many are in the layer, and how many there are.
    traced_in_layer: f32,
    traced_samples: f32,
    traced_count: u32,
}

// A weighted sum of a tile's gaps: the motion's xx, xy and yy, and the defocus.
struct Shape {
    sums: vec4f,
    weight: f32,
}

@group(0) @binding(0) var<storage> job: ResolveJob;
@group(1) @binding(0) var<storage, read_write> layer: array<LayerPixel>;
// Each pair changes places from one dispatch to the next.
@group(1) @binding(1) var<storage, read_write> texels: array<LayerTexel>;
@group(1) @binding(2) var<storage, read_write> blurred_texels: array<LayerTexel>;
@group(1) @binding(3) var<storage, read_write> shapes: array<Shape>;
@group(1) @binding(4) var<storage, read_write> spread_shapes: array<Shape>;
// The bits of the widest gap, which are ordered as the floats are.
@group(1) @binding(5) var<storage, read_write> widest: atomic<u32>;
@group(1) @binding(6) var<storage, read_write> smooth_pixels: array<SmoothPixel>;
@group(1) @binding(7) var<storage, read_write> traced_sums: array<vec4f>;
// For each row of the instance buffer: 1 for glass or a mirror, whose true gap is unknown.
@group(1) @binding(8) var<storage> shows_an_image: array<u32>;
@group(1) @binding(9) var accumulation: texture_2d<f32>;
// `MotionTexel` in src/render/passes/aov.rs.
@group(1) @binding(10) var motion: texture_2d<u32>;
@group(1) @binding(11) var picture: texture_storage_2d<rgba32float, write>;

const VISIBLE_GAP = 1.5;
const FULL_GAP = 2.5;
const MAX_GAP = 64.0;
const TILE = 8u;

struct Gap {
    motion: vec2f,
    defocus: f32,
    inverse_depth: f32,
    width: f32,
    // How much of it goes into the layer.
    share: f32,
}

fn index_of(pixel: vec2u) -> u32 {
    return pixel.y * job.size.x + pixel.x;
}

fn tile_count() -> vec2u {
    return (job.size + TILE - 1u) / TILE;
}

fn gap_at(pixel: vec2u) -> Gap {
    let texel = textureLoad(motion, pixel, 0);
    let is_surface = texel.x > 0u;
    let centre = vec2f(pixel) + 0.5;
    let clip = select((job.next_clip_from_sky * vec4f(centre, 0.0, 1.0)).xyw, bitcast<vec3f>(texel.yzw), is_surface);
    var gap: Gap;
    // A point that has passed behind the camera has no motion.
    if clip.z > 0.0 {
        let next = (vec2f(0.5, -0.5) * clip.xy / clip.z + 0.5) * vec2f(job.size);
        let unlimited = (next - centre) * job.per_elapsed;
        gap.motion = unlimited * min(MAX_GAP / max(length(unlimited), 1e-9), 1.0);
        gap.inverse_depth = select(0.0, 1.0 / clip.z, is_surface);
    }
    gap.defocus = min(job.spacing_per_dioptre * abs(job.inverse_focus - gap.inverse_depth), MAX_GAP);
    gap.width = max(length(gap.motion), gap.defocus);
    if !is_surface || shows_an_image[texel.x - 1u] == 0u {
        gap.share = saturate((gap.width - VISIBLE_GAP) / (FULL_GAP - VISIBLE_GAP));
    }
    return gap;
}

// A workgroup covers one tile.
@compute @workgroup_size(8, 8)
fn add_sample(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    var gap: Gap;
    if all(id.xy < job.size) {
        gap = gap_at(id.xy);
        let sum = textureLoad(accumulation, id.xy, 0);
        var pixel = layer[index_of(id.xy)];
        pixel.value += (sum - pixel.earlier_sum) * gap.share;
        pixel.earlier_sum = sum;
        pixel.count += gap.share;
        pixel.inverse_depth += gap.inverse_depth * gap.share;
        pixel.sharp_inverse_depth += gap.inverse_depth * (1.0 - gap.share);
        if job.has_traced_light == 1u && smooth_pixels[index_of(id.xy)].count > pixel.traced_count {
            pixel.traced_count = smooth_pixels[index_of(id.xy)].count;
            pixel.traced_in_layer += gap.share;
            pixel.traced_samples += 1.0;
        }
        layer[index_of(id.xy)] = pixel;
        if gap.share > 0.0 {
            atomicMax(&widest, bitcast<u32>(gap.width));
        }
    }
    let weight = gap.share * gap.width * gap.width * gap.width * gap.width;
    let sums = workgroup_sum(thread, vec4f(gap.motion.xxy * gap.motion.xyy, gap.defocus) * weight);
    let weights = workgroup_sum(thread, vec4f(weight));
    if thread == 0u {
        let tile = id.y / TILE * tile_count().x + id.x / TILE;
        shapes[tile] = Shape(shapes[tile].sums + sums, shapes[tile].weight + weights.x);
    }
}

// The four values around a place in a grid whose first centre is at zero, and their weights.
struct Bilinear {
    indices: vec4u,
    weights: vec4f,
}

fn bilinear_taps(place: vec2f, size: vec2u) -> Bilinear {
    let inside = clamp(place, vec2f(0.0), vec2f(size - 1u));
    let low = vec2u(inside);
    let high = min(low + 1u, size - 1u);
    let within = inside - vec2f(low);
    let indices = vec4u(low.yy, high.yy) * size.x + vec4u(low.x, high.x, low.x, high.x);
    return Bilinear(indices, vec2f(1.0 - within.x, within.x).xyxy * vec2f(1.0 - within.y, within.y).xxyy);
}

fn shape_at(place: vec2f) -> Shape {
    let taps = bilinear_taps(place, tile_count());
    var mean: Shape;
    for (var tap = 0; tap < 4; tap++) {
        mean.sums += shapes[taps.indices[tap]].sums * taps.weights[tap];
        mean.weight += shapes[taps.indices[tap]].weight * taps.weights[tap];
    }
    return mean;
}

// Into the tiles between the copies, by a tile at a time. A thread has one tile.
@compute @workgroup_size(8, 8)
fn spread(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= tile_count()) {
        return;
    }
    let reach = 0.5 * f32(job.spread < bitcast<f32>(atomicLoad(&widest)));
    var mean: Shape;
    for (var corner = 0u; corner < 4u; corner++) {
        let shape = shape_at(vec2f(id.xy) + (vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0) * reach);
        mean.sums += shape.sums / 4.0;
        mean.weight += shape.weight / 4.0;
    }
    spread_shapes[id.y * tile_count().x + id.x] = mean;
}

fn traced_sum_at(index: u32) -> vec4f {
    if job.has_traced_light == 0u {
        return vec4f(0.0);
    }
    return traced_sums[index];
}

fn layer_texel_at(index: u32) -> LayerTexel {
    let pixel = layer[index];
    let traced = traced_sum_at(index) * pixel.traced_in_layer / max(pixel.traced_samples, 1.0);
    return LayerTexel(pixel.value + traced, pixel.count, pixel.inverse_depth);
}

@compute @workgroup_size(8, 8)
fn start_blur(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < job.size) {
        texels[index_of(id.xy)] = layer_texel_at(index_of(id.xy));
    }
}

fn blur_line(pixel: vec2u) -> vec2f {
    let shape = shape_at((vec2f(pixel) + 0.5) / f32(TILE) - 0.5);
    let mean = shape.sums / max(shape.weight, TINY);
    if any(job.defocus_axis != vec2f(0.0)) {
        return job.defocus_axis * mean.w;
    }
    // The mean's longer axis. `atan2` is undefined at (0, 0).
    let doubled_angle = vec2f(mean.x - mean.z, 2.0 * mean.y);
    let angle = atan2(doubled_angle.y, doubled_angle.x + 1e-20) / 2.0;
    return vec2f(cos(angle), sin(angle)) * sqrt((mean.x + mean.z + length(doubled_angle)) / 2.0);
}

// Each pixel becomes the mean along a line through it.
@compute @workgroup_size(8, 8)
fn box_blur(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    let line = blur_line(id.xy);
    let count = clamp(ceil(length(line)), 1.0, 2.0 * MAX_GAP);
    var mean: LayerTexel;
    for (var along = 0.5; along < count; along += 1.0) {
        let taps = bilinear_taps(vec2f(id.xy) + line * (along / count - 0.5), job.size);
        for (var tap = 0; tap < 4; tap++) {
            let texel = texels[taps.indices[tap]];
            let weight = taps.weights[tap] / count;
            mean.value += texel.value * weight;
            mean.count += texel.count * weight;
            mean.inverse_depth += texel.inverse_depth * weight;
        }
    }
    blurred_texels[index_of(id.xy)] = mean;
}

// Lays the blurred layer over or under the rest of the sum.
fn compose(index: u32, sum: vec4f) -> vec4f {
    const LEAST = 1e-2;
    let blurred = texels[index];
    if blurred.count < LEAST * LEAST {
        return sum;
    }
    let own = layer_texel_at(index);
    let sharp = sum - own.value;
    let sharp_count = job.samples - own.count;
    let sharp_inverse_depth = layer[index].sharp_inverse_depth / max(sharp_count, LEAST);
    if sharp_inverse_depth > 1.05 * blurred.inverse_depth / blurred.count || sharp_count < LEAST {
        return sharp + blurred.value * own.count / blurred.count;
    }
    return sharp * max(job.samples - blurred.count, 0.0) / sharp_count + blurred.value;
}

@compute @workgroup_size(8, 8)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    var sum = textureLoad(accumulation, id.xy, 0) + traced_sum_at(index_of(id.xy));
    if job.has_layer == 1u {
        sum = compose(index_of(id.xy), sum);
    }
    textureStore(picture, id.xy, sum / job.samples);
}
