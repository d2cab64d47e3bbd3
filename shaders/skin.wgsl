// Morphs and skins many meshes at once, as `Deform::apply` in src/geometry/deform.rs does.
//import vertex

// Its offsets count words.
struct SkinJob {
    vertex_count: u32,
    // In `posed`, in vertices.
    first_posed: u32,
    // In `sources`: the vertices at rest, then where each one's influence starts and ends. That is its share of dual
    // quaternions, and then its joints and weights.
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

fn joint_matrix(job: SkinJob, joint: u32) -> mat4x3f {
    let first = job.joints + 16u * joint;
    return mat4x3f(pose_vector(first), pose_vector(first + 4u), pose_vector(first + 8u), pose_vector(first + 12u));
}

fn quaternion_product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn rotated(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

// As `rotation_of` in src/anim/transform.rs. Each candidate is the quaternion times one of its own parts, and the longest
// is the surest.
fn rotation_of(matrix: mat4x3f) -> vec4f {
    let z = normalize(matrix[2]);
    let x = normalize(cross(matrix[1], z));
    let y = cross(z, x);
    var candidates = array(
        vec4f(1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y),
        vec4f(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z),
        vec4f(x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x),
        vec4f(y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z),
    );
    var best = candidates[0];
    for (var index = 1; index < 4; index++) {
        best = select(best, candidates[index], dot(candidates[index], candidates[index]) > dot(best, best));
    }
    return normalize(best);
}

fn blend_dual_quaternions(job: SkinJob, start: u32, end: u32) -> mat4x3f {
    var real = vec4f();
    var dual = vec4f();
    var scale = vec3f();
    let first = rotation_of(joint_matrix(job, sources[start]));
    for (var entry = start; entry < end; entry += 2u) {
        let joint = joint_matrix(job, sources[entry]);
        let weight = bitcast<f32>(sources[entry + 1u]);
        let rotation = rotation_of(joint);
        let signed_weight = select(weight, -weight, dot(first, rotation) < 0.0);
        let mirroring = sign(dot(joint[0], cross(joint[1], joint[2])));
        real += rotation * signed_weight;
        dual += quaternion_product(vec4f(joint[3], 0.0), rotation) * signed_weight;
        scale += vec3f(length(joint[0]) * mirroring, length(joint[1]), length(joint[2])) * weight;
    }
    let rotation = normalize(real);
    return mat4x3f(
        rotated(rotation, vec3f(scale.x, 0.0, 0.0)),
        rotated(rotation, vec3f(0.0, scale.y, 0.0)),
        rotated(rotation, vec3f(0.0, 0.0, scale.z)),
        quaternion_product(dual / length(real), vec4f(-rotation.xyz, rotation.w)).xyz,
    );
}

fn skinned(job: SkinJob, index: u32, vertex: Unpacked) -> Unpacked {
    var matrix = mat4x3f();
    let start = sources[job.influence_starts + index] + 1u;
    let end = sources[job.influence_starts + index + 1u];
    for (var entry = start; entry < end; entry += 2u) {
        matrix += joint_matrix(job, sources[entry]) * bitcast<f32>(sources[entry + 1u]);
    }
    let share = bitcast<f32>(sources[start - 1u]);
    if share > 0.0 {
        matrix = matrix * (1.0 - share) + blend_dual_quaternions(job, start, end) * share;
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
