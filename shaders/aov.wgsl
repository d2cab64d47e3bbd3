// The AOV pass, for a compositor: which instance each pixel shows, where it is going, and its normal.
//import splat
//import terrain

override HAS_NORMALS = true;

// The same vertex a frame later.
struct NextFrame {
    @builtin(instance_index) row: u32,
    @location(8) next_x: vec4f,
    @location(9) next_y: vec4f,
    @location(10) next_z: vec4f,
    @location(11) next_position: vec3f,
}

struct Moving {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    // X, Y and W.
    @location(5) next_clip: vec3f,
    @location(6) @interpolate(flat) row: u32,
}

struct AovTargets {
    // `MotionTexel` in src/render/passes/aov.rs.
    @location(0) motion: vec4u,
    @location(1) normal: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

fn write_aovs(in: Moving, normal: vec3f) -> AovTargets {
    return AovTargets(
        vec4u(in.row + 1u, bitcast<vec3u>(in.next_clip)),
        select(vec4f(0.0), vec4f(normal, 0.0), HAS_NORMALS),
        //opengl depth_at(view.clip_from_eye, in.position),
    );
}

fn with_motion(now: Textured, next: NextFrame) -> Moving {
    let instance = Instance(next.next_x, next.next_y, next.next_z);
    let position = to_eye(instance, vec4f(next.next_position, 1.0));
    let clip = view.next_clip_from_eye * vec4f(position, 1.0);
    return Moving(now.clip, now.position, now.normal, now.tangent, now.uv, now.color, clip.xyw, next.row);
}

@vertex
fn moving_untextured_vertex(instance: Instance, vertex: Vertex, next: NextFrame) -> Moving {
    return with_motion(transform_textured(instance, vertex, VertexAttributes()), next);
}

@vertex
fn moving_textured_vertex(instance: Instance, vertex: Vertex, attributes: VertexAttributes, next: NextFrame) -> Moving {
    return with_motion(transform_textured(instance, vertex, attributes), next);
}

@vertex
fn moving_terrain_vertex(instance: Instance, vertex: TileVertex, next: NextFrame) -> Moving {
    let terrain = transform_terrain(instance, vertex);
    let now = Textured(terrain.clip, terrain.position, vec3f(0.0), vec4f(0.0), terrain.uv.xyzz, vec4f(0.0));
    return with_motion(now, next);
}

@fragment
fn mesh_fragment(in: Moving, @builtin(front_facing) is_front: bool) -> AovTargets {
    let textured = Textured(in.clip, in.position, in.normal, in.tangent, in.uv, in.color);
    let normal = base_surface(vec3f(0.0), in.position, mapped_normal(textured), is_front).normal;
    if is_hidden_from_camera(base_color(textured).a, in.position, in.clip.xy) {
        discard;
    }
    return write_aovs(in, normal);
}

@fragment
fn terrain_fragment(in: Moving) -> AovTargets {
    let normal = terrain_surface(vec4f(1.0), in.position, in.uv.xyz).normal;
    if ALPHA_TESTED && is_terrain_hole(terrain_color(in.uv.xy)) {
        discard;
    }
    return write_aovs(in, normal);
}

struct SplatTargets {
    @location(0) motion: vec4u,
    @location(1) normal: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn splat_fragment(in: SplatPixel) -> SplatTargets {
    let splat = splat_at(in);
    let next_clip = textureLoad(splat_motion, splat_texel(in), 0).xyz;
    return SplatTargets(vec4u(in.row + 1u, next_clip), select(vec4f(0.0), vec4f(splat.normal, 0.0), HAS_NORMALS), splat.depth);
}
