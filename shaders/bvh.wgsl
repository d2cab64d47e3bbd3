// Finds where rays hit by walking our own hierarchies. On an adapter with ray queries, ray_query.wgsl takes its place.
//import hit_material
//import bvh_node

@group(2) @binding(13) var<storage> nodes: array<Node>;

// The most levels of a hierarchy over parts and of a mesh's below it.
const STACK_SIZE = 56;
const ALL_CHILDREN = 255u;
const NO_PART = 0xffffffffu;

// Triangles overlap by this share of their sides, so that no ray slips between two.
const OVERLAP = 1e-5;

// A ray in the space of one hierarchy. Its direction is not normalised, so distances stay the same.
struct LocalRay {
    origin: vec3f,
    direction: vec3f,
    inverse_direction: vec3f,
}

struct NextChild {
    slot: u32,
    // A bit for each that the ray crosses.
    crossed: u32,
}

fn local_ray(origin: vec3f, direction: vec3f) -> LocalRay {
    return LocalRay(origin, direction, 1.0 / select(direction, vec3f(1e-20), abs(direction) < vec3f(1e-20)));
}

// How far along the ray it enters each of four boxes, or `FAR` (Kay and Kajiya, 1986).
fn enter_boxes(node: u32, group: u32, ray: LocalRay, reach: f32) -> vec4f {
    let entry = select(vec3u(0u), vec3u(2u), ray.inverse_direction < vec3f(0.0));
    let entries = vec3u(0u, 4u, 8u) + group + entry;
    let exits = vec3u(2u, 6u, 10u) + group - entry;
    let sides = &nodes[node].sides;
    var enters = max(vec4f(0.0), ((*sides)[entries.x] - ray.origin.x) * ray.inverse_direction.x);
    enters = max(enters, ((*sides)[entries.y] - ray.origin.y) * ray.inverse_direction.y);
    enters = max(enters, ((*sides)[entries.z] - ray.origin.z) * ray.inverse_direction.z);
    var leaves = min(vec4f(reach), ((*sides)[exits.x] - ray.origin.x) * ray.inverse_direction.x);
    leaves = min(leaves, ((*sides)[exits.y] - ray.origin.y) * ray.inverse_direction.y);
    leaves = min(leaves, ((*sides)[exits.z] - ray.origin.z) * ray.inverse_direction.z);
    return select(vec4f(FAR), enters, enters <= leaves);
}

// The nearest among the `waiting` children.
fn next_child(node: u32, waiting: u32, ray: LocalRay, reach: f32) -> NextChild {
    let first = enter_boxes(node, 0u, ray, reach);
    let second = enter_boxes(node, 1u, ray, reach);
    let first_bits = select(vec4u(0u), vec4u(1u, 2u, 4u, 8u), first < vec4f(FAR)) & vec4u(waiting);
    let second_bits = select(vec4u(0u), vec4u(16u, 32u, 64u, 128u), second < vec4f(FAR)) & vec4u(waiting);
    // With its slot in its lowest bits, the least distance says whose it is.
    let first_keys = (bitcast<vec4u>(abs(first)) & vec4u(~7u)) | vec4u(0u, 1u, 2u, 3u);
    let second_keys = (bitcast<vec4u>(abs(second)) & vec4u(~7u)) | vec4u(4u, 5u, 6u, 7u);
    let keys = min(
        select(first_keys, vec4u(NO_CHILD), first_bits == vec4u(0u)),
        select(second_keys, vec4u(NO_CHILD), second_bits == vec4u(0u)),
    );
    let bits = first_bits | second_bits;
    return NextChild(min(min(keys.x, keys.y), min(keys.z, keys.w)) & 7u, bits.x | bits.y | bits.z | bits.w);
}

// By Möller and Trumbore's test (1997).
fn cross_triangle(part: u32, triangle: u32, ray: LocalRay) -> Crossing {
    let corners = mesh_corners(part, triangle);
    let first_side = corners[1] - corners[0];
    let second_side = corners[2] - corners[0];
    let offset = ray.origin - corners[0];
    let p = cross(ray.direction, second_side);
    let q = cross(offset, first_side);
    let determinant = dot(first_side, p);
    let barycentric = vec2f(dot(offset, p), dot(ray.direction, q)) / determinant;
    let is_inside = all(barycentric >= vec2f(-OVERLAP)) && barycentric.x + barycentric.y <= 1.0 + OVERLAP;
    return Crossing(determinant != 0.0 && is_inside, MeshPoint(part, triangle, barycentric), dot(second_side, q) / determinant);
}

// The nearest crossing in a mesh's leaf that stops the ray, or else `nearest`.
fn cross_leaf(part: u32, leaf: u32, ray: LocalRay, near: f32, nearest: Crossing, is_shadow: bool, transmittance: ptr<function, vec3f>) -> Crossing {
    var found = nearest;
    let first = parts[part].first_leaf + leaf * LEAF_SIZE;
    for (var item = first; item < first + LEAF_SIZE && indices[item] != NO_CHILD; item++) {
        let crossing = cross_triangle(part, indices[item], ray);
        let is_in_reach = crossing.is_some && crossing.distance > near && crossing.distance < found.distance;
        if is_in_reach && (part_has(part, OPAQUE_PART) || stops_ray(crossing, is_shadow, transmittance)) {
            found = crossing;
        }
    }
    return found;
}

// A node, and a bit for each of its children that waits to be visited.
fn visit_of(node: u32) -> u32 {
    return select((node << 8u) | ALL_CHILDREN, 0u, node == NO_CHILD);
}

// The nearest crossing that stops the ray; for a shadow ray, any.
//
// A node is tested again when the walk comes back to it, so the stack needs only one visit for each level.
fn find_crossing(ray: Ray, is_shadow: bool, transmittance: ptr<function, vec3f>) -> Crossing {
    var nearest = Crossing(false, MeshPoint(), ray.reach);
    var stack: array<u32, STACK_SIZE>;
    stack[0] = visit_of(scene.moving_root);
    var depth = 1u;
    var visit = visit_of(scene.still_root);
    let in_scene = local_ray(ray.origin, ray.direction);
    var local = in_scene;
    // The part that the walk is in, its first node, and the stack's depth when it went in.
    var part = NO_PART;
    var first_node = 0u;
    var part_depth = 0u;
    while !(is_shadow && nearest.is_some) {
        if (visit & ALL_CHILDREN) == 0u {
            if depth == 0u {
                break;
            }
            if depth <= part_depth {
                part = NO_PART;
                first_node = 0u;
                local = in_scene;
            }
            depth--;
            visit = stack[depth];
        }
        let node = visit >> 8u;
        let next = next_child(node, visit & ALL_CHILDREN, local, nearest.distance);
        let child = select(nodes[node].children[next.slot], NO_CHILD, next.crossed == 0u);
        visit = (node << 8u) | (next.crossed & ~(1u << next.slot));

        let is_leaf = child >= LEAF && child != NO_CHILD;
        let enters_part = is_leaf && part == NO_PART && part_has(child ^ LEAF, ray.mask);
        if is_leaf && part != NO_PART {
            nearest = cross_leaf(part, child ^ LEAF, local, ray.near, nearest, is_shadow, transmittance);
        }
        if (child < LEAF || enters_part) && (visit & ALL_CHILDREN) != 0u {
            stack[depth] = visit;
            depth++;
        }
        if enters_part {
            part = child ^ LEAF;
            part_depth = depth;
            first_node = parts[part].first_node;
            let matrix = parts[part].mesh_from_scene;
            local = local_ray(vec4f(ray.origin, 1.0) * matrix, vec4f(ray.direction, 0.0) * matrix);
            visit = visit_of(first_node);
        } else if child < LEAF {
            visit = visit_of(first_node + child);
        }
    }
    return nearest;
}
