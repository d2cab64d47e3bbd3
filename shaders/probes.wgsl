// The light around points in the air: its mean at the camera, and a map of it at each broken pane.
//import indirect_packing
//import path

// This task, and the shards' probes after it, start from the job's `eye` and from no G-buffer.
const AMBIENT_TASK = 6u;

// A map for each broken pane, from the top down, and then a row that starts with the mean at the camera.
@group(3) @binding(12) var probe_maps: texture_storage_2d<rgba16float, write>;

// `HALF_FLOAT_PEAK` in src/render/resources/sky.rs.
const HALF_FLOAT_PEAK = 32768.0;

// The mean is taken over a white cube's faces. A map's texel pushes its own ray, and has no vertex.
fn start_probe_path(texel: vec2u, sobol: Sobol) -> PathVertex {
    var path = new_path(sobol);
    if job.task == AMBIENT_TASK {
        let face = texel.y * 6u / job.size.y;
        let normal = vec3f(vec3u(face % 3u) == vec3u(0u, 1u, 2u)) * select(1.0, -1.0, face >= 3u);
        return matt_vertex(path, job.eye, normal, normal, 0.0);
    }
    path.origin = job.eye;
    path.direction = direction_from_octahedral(vec2f(texel) / vec2f(job.size - 1u) * 2.0 - 1.0);
    path.flags = MATT;
    path.depth = 1u;
    push_path(path);
    return PathVertex();
}

fn store_probe_texel(texel: vec2u, light: vec3f) {
    let scaled = min(light / scene.radiance_scale, vec3f(1.0)) * HALF_FLOAT_PEAK;
    textureStore(probe_maps, texel + vec2u(0u, job.light_row), vec4f(scaled, 0.0));
}

@compute @workgroup_size(8, 8)
fn store_shard_probe(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < job.size) {
        store_probe_texel(id.xy, noisy[index_of(id.xy)].mean);
    }
}

@compute @workgroup_size(64)
fn store_ambient(@builtin(local_invocation_index) thread: u32) {
    var sum = vec4f(0.0);
    for (var index = thread; index < job.size.x * job.size.y; index += 64u) {
        sum += vec4f(noisy[index].mean, 1.0);
    }
    let total = workgroup_sum(thread, sum);
    if thread == 0u {
        store_probe_texel(vec2u(0u), total.rgb / total.w);
    }
}
