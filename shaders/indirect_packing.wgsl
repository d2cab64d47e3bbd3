// Packs a gather's denoised light into the indirect buffer, as src/render/indirect.rs does on the CPU.
//import indirect
//import receiver
//import reduction

@group(3) @binding(11) var indirect_buffer: texture_storage_2d<rgba32uint, write>;

// Beyond this cosine, two normals are on different surfaces.
const MIN_COSINE = 0.7;
// So are two points if the line between them rises from their planes by more than this sine.
const MAX_SINE = 0.25;

// The mean light is taken over a grid with so many texels a side.
const MEAN_SIDE = 64u;

// For values up to the scene's `radiance_scale`.
fn pack_rgb9e5(light: vec3f) -> u32 {
    let color = saturate(light / scene.radiance_scale);
    // The factor, 1 + 2⁻⁹, keeps the largest mantissa from rounding up past 9 bits.
    let exponent = clamp(bitcast<u32>(max_component(color) * 1.002) >> 23u, 96u, 127u);
    let mantissas = min(vec3u(color / bitcast<f32>((exponent - 8u) << 23u) + 0.5), vec3u(511u));
    return mantissas.r | (mantissas.g << 9u) | (mantissas.b << 18u) | ((exponent - 96u) << 27u);
}

fn pack_shares(shares: vec3f) -> vec2u {
    let steps = vec3u(clamp(shares * SHARE_STEPS + 0.5, vec3f(0.0), vec3f(65535.0)));
    return vec2u(steps.r | (steps.g << 16u), steps.b);
}

// Keeps what the denoiser has made of one task. The diffuse light comes first.
@compute @workgroup_size(8, 8)
fn keep_denoised(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    let index = index_of(id.xy);
    let light = denoised[index].rgb;
    let packed = pack_rgb9e5(light);
    if job.task == DIFFUSE_TASK {
        gathered[index] = Gathered(packed, packed, pack_shares(vec3f(1.0)), pack_shares(vec3f(1.0)));
    } else if job.task == SPECULAR_TASK && guides[index].pixel > 0.0 {
        gathered[index].specular = packed;
    } else if job.task == GLASS_TASK {
        gathered[index].tint = pack_shares(1.0 - light);
    } else if job.task == CAUGHT_SHARE_TASK {
        gathered[index].caught = pack_shares(light);
    }
}

// For something thin or fast, which a sample shows where the buffer has only sky. It is left in the first denoised texel.
@compute @workgroup_size(64)
fn find_mean_light(@builtin(local_invocation_index) thread: u32) {
    var sum = vec4f(0.0);
    for (var row = 0u; row < MEAN_SIDE; row++) {
        let texel = (2u * vec2u(thread, row) + 1u) * job.size / (2u * MEAN_SIDE);
        if receiver_at(texel).is_some {
            sum += vec4f(unpack_rgb9e5(gathered[index_of(texel)].diffuse), 1.0);
        }
    }
    let total = workgroup_sum(thread, sum);
    if thread == 0u {
        // With no surface at all, the open sky will do.
        let sky = select(sky_diffuse(scene.sky, UP), vec3f(1.0), scene.has_panorama == 0u) * scene.sky.light_tint;
        denoised[0] = vec4f(select(total.rgb / max(total.w, 1.0) * scene.radiance_scale, sky, total.w == 0.0), 0.0);
    }
}

// Whether no crease or outline lies between them.
fn is_on_one_surface(own: Receiver, other: Receiver) -> bool {
    let offset = other.position - own.position;
    let off_plane = max(abs(dot(offset, own.surface.face_normal)), abs(dot(offset, other.surface.face_normal)));
    let squared = dot(offset, offset) + 4.0 * own.pixel * own.pixel;
    return dot(own.surface.normal, other.surface.normal) > MIN_COSINE && off_plane * off_plane < MAX_SINE * MAX_SINE * squared;
}

// The lights that are hidden from its neighbours on the same surface too, so that no shadow's edge is moved.
fn hidden_all_around(texel: vec2u, own: Receiver) -> u32 {
    var hidden = starts[index_of(texel)].blocked_beside;
    for (var index = 0; index < 9 && hidden != 0u; index++) {
        let other = vec2u(clamp(vec2i(texel) + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(job.size) - 1));
        if is_on_one_surface(own, receiver_at(other)) {
            hidden &= starts[index_of(other)].blocked_anywhere;
        }
    }
    return hidden;
}

@compute @workgroup_size(8, 8)
fn pack_indirect(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) {
        return;
    }
    let own = gathered[index_of(id.xy)];
    let receiver = receiver_at(id.xy);
    // The sky is as deep as can be.
    var texel = vec4u(vec2u(pack_rgb9e5(denoised[0].rgb)), 0xffffu, 0u);
    if receiver.is_some {
        let depth = clamp((log2(receiver.depth) + DEPTH_OCTAVE_BIAS) * DEPTH_STEPS_PER_OCTAVE + 0.5, 0.0, 65535.0);
        let face_normal = pack4x8snorm(vec4f(0.0, 0.0, octahedral_from_direction(receiver.surface.face_normal)));
        texel = vec4u(own.diffuse, own.specular, u32(depth) | face_normal, hidden_all_around(id.xy, receiver));
    }
    textureStore(indirect_buffer, id.xy + vec2u(0u, job.light_row), texel);
    if job.shares_row > 0u {
        textureStore(indirect_buffer, id.xy + vec2u(0u, job.shares_row), vec4u(own.tint, own.caught));
    }
}
