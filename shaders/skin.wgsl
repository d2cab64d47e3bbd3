// Morphs and skins many meshes at once, as `Deform::apply` in src/geometry/deform.rs does.
//import vertex

// Its offsets count words.
struct SkinJob {
    vertex_count: u32,
    // In `posed`, in vertices.
    first_posed: u32,
    // In `sources`: the vertices at rest, then where each one's joints and weights start and end.
    vertices: u32,
    influence_starts: u32,
    // In `poses`: a matrix for each joint, and a weight and a place in `sources` for each morph target in use.
    joints: u32,
    joint_count: u32,
    morphs: u32,
    morph_count: u32,
}

struct JobBatch {
    first_job: u32,
}

@group(0) @binding(0) var<storage> batch: JobBatch;
@group(1) @binding(0) var<storage> jobs: array<SkinJob>;
@group(1) @binding(1) var<storage> sources: array<u32>;
@group(1) @binding(2) var<storage> poses: array<u32>;
@group(1) @binding(3) var<storage, read_write> posed: array<Vertex>;

const VERTEX_WORDS = 10u;

struct Unpacked {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
}

fn source_vector(first: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(sources[first], sources[first + 1u], sources[first + 2u]));
}

fn source_vertex(first: u32) -> Unpacked {
    let tangent = vec4f(source_vector(first + 6u), bitcast<f32>(sources[first + 9u]));
    return Unpacked(source_vector(first), source_vector(first + 3u), tangent);
}

fn pose_vector(first: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(poses[first], poses[first + 1u], poses[first + 2u]));
}

fn morphed(job: SkinJob, index: u32) -> Unpacked {
    var vertex = source_vertex(job.vertices + index * VERTEX_WORDS);
    for (var morph = 0u; morph < job.morph_count; morph++) {
        let weight = bitcast<f32>(poses[job.morphs + 2u * morph]);
        let delta = source_vertex(poses[job.morphs + 2u * morph + 1u] + index * VERTEX_WORDS);
        vertex.position += delta.position * weight;
        vertex.normal += delta.normal * weight;
        vertex.tangent += delta.tangent * weight;
    }
    return vertex;
}

fn skinned(job: SkinJob, index: u32, vertex: Unpacked) -> Unpacked {
    var matrix = mat4x3f();
    let end = sources[job.influence_starts + index + 1u];
    for (var entry = sources[job.influence_starts + index]; entry < end; entry += 2u) {
        let first = job.joints + 16u * sources[entry];
        let joint = mat4x3f(pose_vector(first), pose_vector(first + 4u), pose_vector(first + 8u), pose_vector(first + 12u));
        matrix += joint * bitcast<f32>(sources[entry + 1u]);
    }
    let cofactors = mat3x3f(cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1]));
    let tangent = vec4f(matrix * vec4f(vertex.tangent.xyz, 0.0), vertex.tangent.w);
    return Unpacked(matrix * vec4f(vertex.position, 1.0), cofactors * vertex.normal, tangent);
}

@compute @workgroup_size(256)
fn skin(@builtin(global_invocation_id) id: vec3u) {
    let job = jobs[batch.first_job + id.y];
    if id.x >= job.vertex_count {
        return;
    }
    var vertex = morphed(job, id.x);
    if job.joint_count > 0u {
        vertex = skinned(job, id.x, vertex);
    }
    posed[job.first_posed + id.x] = Vertex(
        array(vertex.position.x, vertex.position.y, vertex.position.z),
        array(vertex.normal.x, vertex.normal.y, vertex.normal.z),
        array(vertex.tangent.x, vertex.tangent.y, vertex.tangent.z, vertex.tangent.w),
    );
}
