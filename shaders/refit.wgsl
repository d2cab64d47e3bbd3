// Fits copies of meshes' hierarchies around their posed vertices. Each thread has one child of one node.
//import vertex
//import bvh_node

struct RefitJob {
    node_count: u32,
    first_rest_node: u32,
    first_node: u32,
    first_leaf: u32,
    first_index: u32,
    first_vertex: u32,
}

struct JobBatch {
    first_job: u32,
}

// `Node`, with a float for each child, as threads must not share a vector.
struct ScalarNode {
    sides: array<array<f32, 8>, 6>,
    children: array<u32, 8>,
}

@group(0) @binding(0) var<storage> batch: JobBatch;
@group(1) @binding(0) var<storage> jobs: array<RefitJob>;
@group(1) @binding(1) var<storage> vertices: array<Vertex>;
@group(1) @binding(2) var<storage> indices: array<u32>;
@group(1) @binding(3) var<storage, read_write> nodes: array<ScalarNode>;

struct Aabb {
    low: vec3f,
    high: vec3f,
}

const EMPTY = Aabb(vec3f(3e38), vec3f(-3e38));

fn box_of(node: u32, slot: u32) -> Aabb {
    let sides = &nodes[node].sides;
    let low = vec3f((*sides)[0][slot], (*sides)[2][slot], (*sides)[4][slot]);
    let high = vec3f((*sides)[1][slot], (*sides)[3][slot], (*sides)[5][slot]);
    return Aabb(low, high);
}

fn set_box(node: u32, slot: u32, aabb: Aabb) {
    for (var axis = 0u; axis < 3u; axis++) {
        nodes[node].sides[2u * axis][slot] = aabb.low[axis];
        nodes[node].sides[2u * axis + 1u][slot] = aabb.high[axis];
    }
}

// With room for rounding, as `Aabb::around` leaves.
fn around_leaf(job: RefitJob, leaf: u32) -> Aabb {
    var tight = EMPTY;
    for (var corner = 0u; corner < 3u * LEAF_SIZE; corner++) {
        let triangle = indices[job.first_leaf + leaf * LEAF_SIZE + corner / 3u];
        if triangle != NO_CHILD {
            let index = indices[job.first_index + 3u * triangle + corner % 3u];
            let position = vector3(vertices[job.first_vertex + index].position);
            tight = Aabb(min(tight.low, position), max(tight.high, position));
        }
    }
    let size = tight.high - tight.low;
    let room = max(size.x, max(size.y, size.z)) * 2e-5 + max(abs(tight.low), abs(tight.high)) * 1e-6;
    return Aabb(tight.low - room, tight.high + room);
}

@compute @workgroup_size(256)
fn fit_leaves(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[batch.first_job + id.y];
    let node = id.x / 8u;
    let slot = id.x % 8u;
    if node >= job.node_count {
        return;
    }
    let child = nodes[job.first_rest_node + node].children[slot];
    var aabb = EMPTY;
    if child >= LEAF && child != NO_CHILD {
        aabb = around_leaf(job, child ^ LEAF);
    }
    nodes[job.first_node + node].children[slot] = child;
    set_box(job.first_node + node, slot, aabb);
}

// Each run settles one more level from the bottom, in whatever order its threads go.
@compute @workgroup_size(256)
fn fit_branches(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[batch.first_job + id.y];
    let node = id.x / 8u;
    let slot = id.x % 8u;
    if node >= job.node_count {
        return;
    }
    let child = nodes[job.first_node + node].children[slot];
    if child >= LEAF {
        return;
    }
    var aabb = EMPTY;
    for (var inner = 0u; inner < 8u; inner++) {
        let other = box_of(job.first_node + child, inner);
        aabb = Aabb(min(aabb.low, other.low), max(aabb.high, other.high));
    }
    set_box(job.first_node + node, slot, aabb);
}
