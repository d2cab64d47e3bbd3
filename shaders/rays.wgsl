// Starts paths from the texels of a G-buffer, for one task at a time, and keeps their light.
//import path_tracer
//import receiver
//import smooth_pixel
//import starts
//import indirect_packing
//import probes

@group(3) @binding(6) var<storage, read_write> smooth_pixels: array<SmoothPixel>;

// A smooth lobe is gathered too if it is this near to being rough, for a texel that also shows rougher ones.
const ROUGHNESS_MARGIN = 0.04;
// On land, a rougher lobe reflects about the same light as its surface scatters.
const MAX_GLOSSY_ROUGHNESS = 0.7;

// A path with less weight goes on only by chance: from a gather, and from a smooth lobe with eight samples or more.
const MIN_GATHER_WEIGHT = 1e-3;
const MIN_SMOOTH_WEIGHT = 0.08;

// Where all lights are hidden, the samples may still find the edge of one.
const HIDDEN_WEIGHT = 1e-3;

fn has_gathered_lobe(surface: Surface) -> bool {
    let is_traced = job.skips_smooth_lobes == 1u && surface.roughness < max_smooth_roughness(surface.metallic) - ROUGHNESS_MARGIN;
    let is_matt = surface.roughness > MAX_GLOSSY_ROUGHNESS && surface.is_ground;
    return !is_traced && !is_matt && !is_catcher(surface) && surface.metallic + surface.specular > 0.0;
}

fn is_in_task(texel: vec2u, receiver: Receiver) -> bool {
    if !receiver.is_some {
        return false;
    }
    switch job.task {
        case DIFFUSE_TASK: { return !is_catcher(receiver.surface); }
        case SPECULAR_TASK: { return has_gathered_lobe(receiver.surface); }
        case GLASS_TASK: { return true; }
        case SMOOTH_TASK: { return smooth_lobes_at(texel) != 0u; }
        default: { return is_catcher(receiver.surface); }
    }
}

fn lobe_vertex(path: Path, receiver: Receiver, start: Start, lobes: u32) -> PathVertex {
    var vertex: PathVertex;
    vertex.is_some = true;
    vertex.path = path;
    vertex.outside = start.outside;
    vertex.beyond = start.beyond;
    vertex.surface = receiver.surface;
    vertex.layers = NO_LAYERS;
    vertex.toward_eye = receiver.toward_eye;
    vertex.lobes = lobes;
    return vertex;
}

fn smooth_vertex(path: Path, receiver: Receiver, start: Start, texel: vec2u) -> PathVertex {
    let marked = textureLoad(throughputs, job.corner + texel, 0);
    var vertex = lobe_vertex(path, receiver, start, marked.w);
    vertex.path.weight = vec3f(unpack2x16unorm(marked.x), unpack2x16unorm(marked.y).x);
    vertex.path.flags |= FROM_SMOOTH_LOBE | (CAUGHT * u32(is_catcher(receiver.surface)));
    if all(textureDimensions(gbuffer_layers) == textureDimensions(gbuffer)) {
        vertex.layers = unpack_layers(textureLoad(gbuffer_layers, job.corner + texel, 0));
    }
    return vertex;
}

fn first_vertex(texel: vec2u, receiver: Receiver, sobol: Sobol) -> PathVertex {
    let path = new_path(sobol);
    let start = starts[index_of(texel)];
    let face_normal = receiver.surface.face_normal;
    switch job.task {
        case DIFFUSE_TASK: { return matt_vertex(path, start.outside, receiver.surface.normal, face_normal, 0.0); }
        case SPECULAR_TASK: { return lobe_vertex(path, receiver, start, BASE | NORMALISED); }
        case SMOOTH_TASK: { return smooth_vertex(path, receiver, start, texel); }
        default: {
            // Spread over the pixel, and raised by as much as its normal's rounding may have sunk it.
            let jitter = in_disc_around(face_normal, random_point(sobol, JITTER_CHOICE)) * 0.7 + face_normal * 0.03;
            return matt_vertex(path, start.outside + jitter * receiver.pixel, face_normal, face_normal, 1.0);
        }
    }
}

// Each half of a pair, and the training path, has a seed of its own.
fn sobol_of(texel: vec2u, half: u32) -> Sobol {
    let seed = 3u * job.seed + select(half, 2u, job.is_training == 1u);
    return sobol_for_pixel((job.corner + texel) / job.stride, job.index, job.run, seed);
}

fn add_pair(texel: vec2u, guide: Guide, first: vec3f, second: vec3f) {
    let index = index_of(texel);
    var sum = halves_of(first / f32(job.count), second / f32(job.count));
    if job.index > 0u {
        sum.mean += noisy[index].mean;
        sum.error += noisy[index].error;
    }
    noisy[index] = sum;
    guides[index] = guide;
}

fn add_smooth_light(texel: vec2u, receiver: Receiver, light: vec3f) {
    let place = job.corner + texel;
    let index = place.y * job.picture_width + place.x;
    var pixel = smooth_pixels[index];
    if pixel.count == 0u {
        let guide = guide_of(receiver);
        pixel.position = guide.position;
        pixel.pixel = guide.pixel;
        pixel.face_normal = guide.face_normal;
        pixel.roughness = guide.roughness;
    }
    pixel.first_sum += light * f32(half_of(pixel.count) == 0u);
    pixel.second_sum += light * f32(half_of(pixel.count) == 1u);
    pixel.normal_sum += receiver.surface.normal;
    pixel.count++;
    smooth_pixels[index] = pixel;
}

// All the tasks that follow paths share this entry point, as each one would compile the whole path tracer again.
@compute @workgroup_size(8, 8)
fn trace(@builtin(global_invocation_id) id: vec3u) {
    let texel = texel_of(id);
    if any(texel >= job.size) {
        return;
    }
    let is_probe = job.task >= AMBIENT_TASK;
    let is_smooth = job.task == SMOOTH_TASK;
    var receiver: Receiver;
    if !is_probe {
        receiver = receiver_at(texel);
    }
    let is_wanted = is_probe || is_in_task(texel, receiver);

    var settings: TraceSettings;
    settings.uses_cache = job.task != OPEN_CATCHER_TASK && job.task != CAUGHT_SHARE_TASK;
    settings.is_training = job.is_training == 1u;
    // With few samples, roulette would show as speckle.
    settings.min_weight = select(MIN_GATHER_WEIGHT, MIN_SMOOTH_WEIGHT * min(f32(job.count) / 8.0, 1.0), is_smooth);
    settings.half = select(0u, half_of(job.index), is_smooth);
    // A catcher is lit twice by the very same rays, so its share is exactly 1 where nothing is in their way.
    var paths = select(2u, 4u, job.task == CAUGHT_SHARE_TASK);
    paths = select(paths, 1u, is_smooth || settings.is_training) * u32(is_wanted);

    var halves = mat2x3f();
    for (var path = 0u; path < paths; path++) {
        let is_subtracted = path >= 2u;
        settings.mask = select(ANY_PART, BARE_PART, job.task == OPEN_CATCHER_TASK || is_subtracted);
        let sobol = sobol_of(texel, path % 2u);
        var first: PathVertex;
        if is_probe {
            first = start_probe_path(texel, sobol);
        } else {
            first = first_vertex(texel, receiver, sobol);
        }
        halves[path % 2u] += trace_paths(first, settings) * select(1.0, -1.0, is_subtracted);
    }

    if settings.is_training {
        return;
    }
    if is_smooth {
        if is_wanted {
            add_smooth_light(texel, receiver, halves[0]);
        }
        return;
    }
    if job.task == CAUGHT_SHARE_TASK {
        let open = max(denoised[index_of(texel)].rgb, vec3f(1e-12));
        halves = mat2x3f(halves[0] / open + 1.0, halves[1] / open + 1.0);
    }
    var guide: Guide;
    if is_wanted {
        guide = guide_of(receiver);
    }
    add_pair(texel, guide, halves[0], halves[1]);
}

// The share of the suns' and lamps' light that glass takes. Each counts by about how much it gives there.
fn loss_to_glass(origin: vec3f, normal: vec3f, point: vec2f) -> vec3f {
    var lost = vec3f(0.0);
    var total = vec3f(TINY);
    for (var index = 0u; index < light_count(); index++) {
        let light = point_on_light(index, origin, point);
        let lux = light.illuminance * facing(dot(light.direction, normal));
        if max_component(lux) > 0.0 {
            let loss = 1.0 - transmittance_along(Ray(origin, light.direction, 0.0, light.reach, GLASS_PART));
            let seen = transmittance_along(Ray(origin, light.direction, 0.0, light.reach, OPAQUE_PART));
            lost += lux * max(seen, vec3f(HIDDEN_WEIGHT)) * loss;
            total += lux * max(seen, vec3f(HIDDEN_WEIGHT));
        }
    }
    return lost / total;
}

@compute @workgroup_size(8, 8)
fn find_glass_shadows(@builtin(global_invocation_id) id: vec3u) {
    let texel = texel_of(id);
    if any(texel >= job.size) {
        return;
    }
    let receiver = receiver_at(texel);
    var losses = mat2x3f();
    for (var half = 0u; half < 2u * u32(receiver.is_some); half++) {
        let point = random_point(sobol_of(texel, half), SUN_CHOICE);
        losses[half] = loss_to_glass(starts[index_of(texel)].outside, receiver.surface.face_normal, point);
    }
    add_pair(texel, guide_of(receiver), losses[0], losses[1]);
}
