// Follows all the paths that start at one surface, and sums their light.
//
// A path ends in the irradiance cache if enough training paths have landed in its cell, and otherwise goes on.
//import follow
//import scattering

// A path with less weight goes on only by chance, with this weight: Russian roulette.
const MIN_LATER_WEIGHT = 0.2;
const MAX_DEPTH = 48u;

// A shadow ray is not worth casting at an emitter of which a lobe reflects less than this share.
const MIN_EMITTER_SHARE = 1e-4;

// The training paths that a cell needs. One that is seen sharply shows by itself.
const MIN_BLURRED_COUNT = 4u;
const MIN_SHARP_COUNT = 16u;

struct TraceSettings {
    // Which parts there are. The cache knows only the whole scene.
    mask: u32,
    uses_cache: bool,
    // A training path finds the first cell that it would read, and adds its light there.
    is_training: bool,
    // Of the first bounce.
    min_weight: f32,
    // Of its pixel's samples: 0 or 1.
    half: u32,
}

struct VertexLight {
    direct: vec3f,
    emitted: vec3f,
}

// A shading normal can send a ray into its own triangle. Mirrored back out, it loses no light.
fn above(direction: vec3f, face_normal: vec3f) -> vec3f {
    return direction - face_normal * (2.0 * min(dot(direction, face_normal), 0.0));
}

// It is dropped if it loses at roulette.
fn push_branch(path: Path, weight: vec3f, branch: u32, first_min_weight: f32) {
    var next = path;
    next.weight *= weight;
    next.sobol = branched(path.sobol, branch);
    next.depth++;
    next.near = 0.0;
    next.crossings = 0u;
    let chance = min(max_component(next.weight) / select(MIN_LATER_WEIGHT, first_min_weight, path.depth == 0u), 1.0);
    if next.depth < MAX_DEPTH && chance > random_point(next.sobol, ROULETTE_CHOICE).x {
        next.weight /= chance;
        push_path(next);
    }
}

// A sharp path takes the matt part's light as that of the triangle, as the cache has it.
fn matt_normal(vertex: PathVertex) -> vec3f {
    return select(vertex.surface.face_normal, vertex.surface.normal, path_has(vertex.path, MATT));
}

fn push_matt_branch(vertex: PathVertex, albedo: vec3f, min_weight: f32) {
    let normal = matt_normal(vertex);
    let direction = cosine_weighted(normal, random_point(vertex.path.sobol, DIRECTION_CHOICE));
    var path = vertex.path;
    path.origin = vertex.outside;
    path.direction = above(direction, vertex.surface.face_normal);
    path.flags = MATT;
    path.drawn_from = vertex.outside;
    path.drawn_density = max(dot(direction, normal) / PI, 1e-9);
    push_branch(path, albedo, 2u, min_weight);
}

// The transmitted one is followed first.
fn push_lobe_branches(vertex: PathVertex, scattered: Scattered, min_weight: f32) {
    var reflected = vertex.path;
    reflected.origin = vertex.outside;
    reflected.direction = above(scattered.reflected, vertex.surface.face_normal);
    // The radius of the cone that one ray of this density stands for.
    reflected.spread += inverseSqrt(PI * scattered.reflection_density);
    reflected.flags &= ~UNREFLECTED;
    reflected.drawn_from = vertex.outside;
    reflected.drawn_density = scattered.reflection_density;
    push_branch(reflected, scattered.reflection_weight, 0u, min_weight);

    var transmitted = vertex.path;
    transmitted.origin = vertex.beyond;
    transmitted.direction = above(scattered.transmitted, -vertex.surface.face_normal);
    push_branch(transmitted, scattered.transmission_weight, 1u, min_weight);
}

// The radiance toward the eye for one lux from an emitter, less the share of the rays that find it by chance.
fn response_to_emitter(vertex: PathVertex, reflector: Reflector, matt_albedo: vec3f, light: LightSample) -> vec3f {
    let matt_density = max(dot(light.direction, matt_normal(vertex)), 0.0) / PI;
    var response = matt_albedo * matt_density * power_heuristic(light.density, matt_density);
    if has_lobe(vertex.lobes, BASE | COAT) && !path_has(vertex.path, CAUGHT) {
        let reflection = reflection_toward(reflector, light.direction);
        let glossy = reflection.value * power_heuristic(light.density, reflection.density);
        response += select(vec3f(0.0), glossy, max_component(glossy) > MIN_EMITTER_SHARE * light.density);
    }
    return response;
}

// From a sun, a lamp and an emitter. They share a loop, as every call to cast a ray is a copy of the traversal.
fn light_vertex(vertex: PathVertex, reflector: Reflector, matt_albedo: vec3f, mask: u32) -> VertexLight {
    const SUN = 0u;
    const EMITTER = 2u;
    var found: VertexLight;
    let sobol = vertex.path.sobol;
    for (var kind = select(EMITTER, SUN, vertex.direct_share > 0.0); kind <= EMITTER; kind++) {
        var light: LightSample;
        var response = vec3f(0.0);
        if kind != EMITTER {
            let lights = select(vec2u(scene.sun_count, light_count()), vec2u(0u, scene.sun_count), kind == SUN);
            let point = random_point(sobol, select(LAMP_CHOICE, SUN_CHOICE, kind == SUN));
            light = sample_lights(lights.x, lights.y, vertex.outside, vertex.surface.face_normal, point);
            response = evaluate_brdf(reflector.brdf, light.direction, highlight_alpha(vertex.lobes)) * vertex.direct_share;
        } else if !has_lobe(vertex.lobes, INSIDE) {
            light = sample_emitter(vertex.outside, random_point(sobol, EMITTER_CHOICE), mask);
            response = response_to_emitter(vertex, reflector, matt_albedo, light);
        }
        if max_component(light.illuminance) > 0.0 && max_component(response) > 0.0 {
            let transmittance = transmittance_along(Ray(vertex.outside, light.direction, 0.0, light.reach, mask));
            let radiance = vertex.path.weight * response * light.illuminance * transmittance;
            found.direct += select(radiance, vec3f(0.0), kind == EMITTER);
            found.emitted += select(vec3f(0.0), radiance, kind == EMITTER);
        }
    }
    return found;
}

fn key_of(vertex: PathVertex, half: u32) -> CellKey {
    if path_has(vertex.path, MATT) {
        return landing_key(vertex.outside, vertex.surface.face_normal, vertex.distance);
    }
    return jittered_key(vertex.outside, vertex.surface.face_normal, vertex.path.cell_size, vertex.path.sobol, half);
}

// Without what is not a number.
fn finite(light: vec3f) -> vec3f {
    return select(vec3f(0.0), light, all((bitcast<vec3u>(light) & vec3u(0x7fffffffu)) < vec3u(0x7f800000u)));
}

// It also follows whatever paths are waiting. `first` need not be there.
fn trace_paths(first: PathVertex, settings: TraceSettings) -> vec3f {
    var vertex = first;
    var radiance = vec3f(0.0);
    // A training path wants no light until it has landed in its cell. It then keeps that cell's direct light apart.
    var seeks_cell = settings.is_training;
    var trained_cell: CellKey;
    var cell_direct = vec3f(0.0);
    loop {
        if vertex.is_some {
            let brdf = prepare_brdf(vertex.surface, vertex.layers, vertex.toward_eye);
            let reflector = reflector_of(brdf, vertex.lobes);
            var matt_albedo = unfollowed_albedo(brdf, vertex.lobes) * f32(vertex.has_matt_part);
            let may_end = settings.uses_cache && vertex.path.depth > 0u && max_component(matt_albedo) > 0.0;
            let is_matt = path_has(vertex.path, MATT);
            if may_end && seeks_cell {
                trained_cell = key_of(vertex, settings.half);
                seeks_cell = false;
                waiting_count = 0;
                radiance = vec3f(0.0);
                let normal = vertex.surface.face_normal;
                vertex = matt_vertex(new_path(vertex.path.sobol), vertex.outside, normal, normal, 1.0);
                continue;
            }
            if may_end && !settings.is_training {
                let cell = look_up_cell(key_of(vertex, settings.half));
                if cell.count >= select(MIN_SHARP_COUNT, MIN_BLURRED_COUNT, is_matt) {
                    let direct = cell.direct * select(0.0, vertex.direct_share, is_matt);
                    radiance += finite(vertex.path.weight * matt_albedo * (direct + cell.rest));
                    matt_albedo = vec3f(0.0);
                }
            }

            let goes_on_matt = max_component(matt_albedo) > 0.0;
            if !seeks_cell && (goes_on_matt || !is_matt) {
                let light = light_vertex(vertex, reflector, matt_albedo, settings.mask);
                let is_cell = settings.is_training && vertex.path.depth == 0u;
                cell_direct += select(vec3f(0.0), finite(light.direct), is_cell);
                radiance += finite(light.emitted + select(light.direct, vec3f(0.0), is_cell));
            }
            if goes_on_matt {
                push_matt_branch(vertex, matt_albedo, settings.min_weight);
            }
            if has_lobe(vertex.lobes, BASE | COAT | TRANSMISSION) {
                let sobol = vertex.path.sobol;
                let random = vec3f(random_point(sobol, DIRECTION_CHOICE), random_point(sobol, BRANCH_CHOICE).x);
                let scattered = sample_lobes(vertex.surface, vertex.layers, reflector, vertex.lobes, random);
                push_lobe_branches(vertex, scattered, settings.min_weight);
            }
        }
        if waiting_count == 0 {
            break;
        }
        let arrival = follow(pop_path(), settings.mask);
        radiance += finite(arrival.emitted);
        vertex = arrival.vertex;
    }
    if settings.is_training && !seeks_cell {
        add_to_cell(trained_cell, cell_direct, radiance);
    }
    return radiance;
}
