// Draws mesh instances as data for a compositor: which instance, where it is going, and its normal.
//import mesh

// The same vertex a frame later.
struct Later {
    @builtin(instance_index) row: u32,
    @location(8) x: vec4f,
    @location(9) y: vec4f,
    @location(10) z: vec4f,
    @location(11) position: vec3f,
}

struct Data {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    @location(5) later_clip: vec3f,
    @location(6) @interpolate(flat) row: u32,
}

struct DataTargets {
    @location(0) row_and_later_clip: vec4u,
    @location(1) normal: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

fn data_targets(in: Data, normal: vec3f) -> DataTargets {
    return DataTargets(
        vec4u(in.row + 1u, bitcast<vec3u>(in.later_clip)),
        vec4f(normal, 0.0),
        //opengl depth_at(view.clip_from_eye, in.position),
    );
}

fn with_later(now: Painted, later: Later) -> Data {
    let in_eye = to_eye(Instance(later.x, later.y, later.z), vec4f(later.position, 1.0));
    let clip = view.later_clip_from_eye * vec4f(in_eye, 1.0);
    return Data(now.clip, now.position, now.normal, now.tangent, now.uv, now.color, clip.xyw, later.row);
}

@vertex
fn plain_data_vertex(instance: Instance, @location(3) position: vec3f, @location(4) normal: vec3f, later: Later) -> Data {
    return with_later(place_painted(instance, position, normal, Paint()), later);
}

@vertex
fn painted_data_vertex(
    instance: Instance,
    @location(3) position: vec3f,
    @location(4) normal: vec3f,
    paint: Paint,
    later: Later,
) -> Data {
    return with_later(place_painted(instance, position, normal, paint), later);
}

@fragment
fn data_fragment(in: Data, @builtin(front_facing) front: bool) -> DataTargets {
    let painted = Painted(in.clip, in.position, in.normal, in.tangent, in.uv, in.color);
    let normal = plain_surface(vec3f(0.0), in.position, painted_normal(painted), front).normal;
    if CUTS_OUT && is_hole(painted_color(painted).a, view.choice + pixel_noise(in.clip.xy)) {
        discard;
    }
    return data_targets(in, normal);
}
