// Aims shadow rays at what other rays can also hit by chance: glowing triangles and the sky.
// The tree is that of src/trace/light_tree.rs.
//import direct_lights
//import hit
//import ray_sky

struct LightNode {
    centre: vec3f,
    radius_squared: f32,
    power: f32,
    // Where it splits along `axis`. A leaf's axis is `LEAF_AXIS`.
    split: f32,
    axis: u32,
    // Its two children, or a leaf's first and last emitters.
    first: u32,
    last: u32,
}

const LEAF_AXIS = 3u;

struct Emitter {
    part: u32,
    triangle: u32,
    power: f32,
    // Of it and those before it in its leaf.
    cumulative_power: f32,
}

// The root is the last.
@group(2) @binding(11) var<storage> light_nodes: array<LightNode>;
@group(2) @binding(12) var<storage> emitters: array<Emitter>;

// A shadow ray stops short of an emitter, so as not to hit it: by this share of its coordinates, along the normal.
const EMITTER_MARGIN = 8e-6;

struct ChosenEmitter {
    emitter: Emitter,
    chance: f32,
    // What is left of the random number.
    rest: f32,
}

fn node_importance(index: u32, origin: vec3f) -> f32 {
    let node = light_nodes[index];
    let offset = node.centre - origin;
    return node.power / max(dot(offset, offset), node.radius_squared);
}

fn chance_of_first(node: LightNode, origin: vec3f) -> f32 {
    let first = node_importance(node.first, origin);
    return first / (first + node_importance(node.last, origin));
}

fn choose_emitter(origin: vec3f, first_random: f32) -> ChosenEmitter {
    var node = light_nodes[scene.light_node_count - 1u];
    var random = first_random;
    var chance = 1.0;
    while node.axis != LEAF_AXIS {
        let first = chance_of_first(node, origin);
        let is_second = random >= first;
        let share = select(first, 1.0 - first, is_second);
        random = (random - select(0.0, first, is_second)) / max(share, TINY);
        chance *= share;
        node = light_nodes[select(node.first, node.last, is_second)];
    }
    let wanted = random * node.power;
    var low = node.first;
    var high = node.last;
    while low < high {
        let middle = (low + high) / 2u;
        if emitters[middle].cumulative_power <= wanted {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    let emitter = emitters[low];
    let rest = saturate(1.0 - (emitter.cumulative_power - wanted) / emitter.power);
    return ChosenEmitter(emitter, chance * emitter.power / node.power, rest);
}

// Square to a triangle, and as long as its area.
fn area_vector(corners: mat3x3f) -> vec3f {
    return cross(corners[1] - corners[0], corners[2] - corners[0]) / 2.0;
}

fn emitter_sample(direction: vec3f, reach: f32, radiance: vec3f, density: f32) -> LightSample {
    if !(density > TINY && density < FAR) {
        return LightSample();
    }
    return LightSample(direction, reach, radiance / density, density);
}

// Only the parts that have `mask` give light.
fn sample_triangle(origin: vec3f, point: vec2f, mask: u32) -> LightSample {
    let chosen = choose_emitter(origin, point.x);
    let on_mesh = MeshPoint(chosen.emitter.part, chosen.emitter.triangle, vec2f(1.0 - point.y, point.y) * sqrt(chosen.rest));
    let corners = scene_corners(on_mesh.part, on_mesh.triangle);
    let offset = corners * corner_weights(on_mesh.barycentric) - origin;
    let distance = length(offset);
    let direction = normalize_or(offset, UP);
    let projected_area = -dot(area_vector(corners), direction);
    let is_front = (projected_area > 0.0) != part_has(on_mesh.part, MIRRORED);

    let maps = maps_at(on_mesh, false);
    let color = base_color_of(maps);
    let radiance = emission_of(maps, color.rgb, is_front) * coverage_of(maps, color.a) * f32(part_has(on_mesh.part, mask));
    let density = (1.0 - scene.sky_share) * chosen.chance * distance * distance / max(abs(projected_area), TINY);
    let cosine = abs(projected_area) / length(area_vector(corners));
    let margin = EMITTER_MARGIN * (max_component(abs(origin)) + distance + 1.0) / max(cosine, 0.01);
    return emitter_sample(direction, distance - margin, radiance, density);
}

fn sample_emitter(origin: vec3f, point: vec2f, mask: u32) -> LightSample {
    if point.x < scene.sky_share {
        let direction = sample_sky(origin, vec2f(point.x / scene.sky_share, point.y));
        if all(direction == vec3f(0.0)) {
            return LightSample();
        }
        return emitter_sample(direction, FAR, blurred_sky(direction), sky_density(origin, direction));
    }
    if scene.light_node_count == 0u {
        return LightSample();
    }
    return sample_triangle(origin, vec2f((point.x - scene.sky_share) / (1.0 - scene.sky_share), point.y), mask);
}

// With which `sample_emitter` gives the direction of a hit, per steradian.
fn hit_density(origin: vec3f, hit: Hit) -> f32 {
    if !part_has(hit.point.part, SAMPLED) || scene.light_node_count == 0u {
        return 0.0;
    }
    let corners = scene_corners(hit.point.part, hit.point.triangle);
    let centroid = (corners[0] + corners[1] + corners[2]) / 3.0;
    var node = light_nodes[scene.light_node_count - 1u];
    var chance = 1.0 - scene.sky_share;
    while node.axis != LEAF_AXIS {
        let first = chance_of_first(node, origin);
        let is_second = centroid[node.axis] >= node.split;
        chance *= select(first, 1.0 - first, is_second);
        node = light_nodes[select(node.first, node.last, is_second)];
    }
    let area = area_vector(corners);
    chance *= parts[hit.point.part].peak_luminance * length(area) / node.power;
    let offset = hit.position - origin;
    return chance * dot(offset, offset) / max(abs(dot(area, normalize_or(offset, UP))), 1e-20);
}
