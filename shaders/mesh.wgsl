// What every pass that draws mesh instances shares: their vertex shaders, and their normals and colours.
// "Eye" space has the world's axes, and its origin at this sample's point on the lens.
//import material

struct View {
    clip_from_eye: mat4x4f,
    // The camera a frame later, for motion vectors.
    next_clip_from_eye: mat4x4f,
    // The plane of the mirror that this view lies in. It is positive where things can be seen.
    clip_plane: vec4f,
    // This sample's place in [0, 1), in four independent sequences.
    alpha_dithers: vec4f,
    mip_bias: f32,
    // -1 after an odd number of reflections.
    handedness: f32,
    // 1 if there are too few samples to show an opacity without grain, or else 0.
    alpha_grain: f32,
}

@group(0) @binding(0) var<uniform> view: View;

const LAYERS_PER_OCTAVE = 16.0;

// The rows of eye_from_mesh.
struct Instance {
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
}

struct Vertex {
    @location(3) position: vec3f,
    @location(4) normal: vec3f,
}

struct VertexAttributes {
    @location(5) tangent: vec4f,
    @location(6) uv: vec4f,
    @location(7) color: vec4f,
}

// A software driver pays for every varying of every triangle, so untextured meshes have their own.
struct Untextured {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

struct Textured {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
}

fn to_eye(instance: Instance, v: vec4f) -> vec3f {
    return vec3f(dot(instance.x, v), dot(instance.y, v), dot(instance.z, v));
}

// -1 if the instance is mirrored.
fn handedness(instance: Instance) -> f32 {
    let determinant = dot(instance.x.xyz, cross(instance.y.xyz, instance.z.xyz));
    return select(1.0, -1.0, determinant < 0.0);
}

// A transmissive surface's normal is as long as the instance's least scale, which tells its fragments how thick it is
// in the world without another varying.
fn normal_length(instance: Instance) -> f32 {
    if !IS_TRANSMISSIVE {
        return 1.0;
    }
    let squares = instance.x.xyz * instance.x.xyz + instance.y.xyz * instance.y.xyz + instance.z.xyz * instance.z.xyz;
    return sqrt(max(min(squares.x, min(squares.y, squares.z)), 1e-18));
}

fn transform_untextured(instance: Instance, vertex: Vertex) -> Untextured {
    let position = to_eye(instance, vec4f(vertex.position, 1.0));
    // The inverse transpose, but for a factor.
    let cofactors = mat3x3f(
        cross(instance.y.xyz, instance.z.xyz),
        cross(instance.z.xyz, instance.x.xyz),
        cross(instance.x.xyz, instance.y.xyz),
    );
    let normal = normalize_or(vertex.normal * cofactors, vec3f(0.0)) * handedness(instance) * normal_length(instance);
    return Untextured(view.clip_from_eye * vec4f(position, 1.0), position, normal);
}

fn transform_textured(instance: Instance, vertex: Vertex, attributes: VertexAttributes) -> Textured {
    let base = transform_untextured(instance, vertex);
    var tangent = vec4f(0.0);
    if has_map(NORMAL) || has_map(COAT_NORMAL) {
        let direction = normalize_or(to_eye(instance, vec4f(attributes.tangent.xyz, 0.0)), vec3f(0.0));
        tangent = vec4f(direction, attributes.tangent.w * handedness(instance));
    }
    return Textured(base.clip, base.position, base.normal, tangent, attributes.uv, attributes.color);
}

@vertex
fn untextured_vertex(instance: Instance, vertex: Vertex) -> Untextured {
    return transform_untextured(instance, vertex);
}

@vertex
fn textured_vertex(instance: Instance, vertex: Vertex, attributes: VertexAttributes) -> Textured {
    return transform_textured(instance, vertex, attributes);
}

fn read_map(slot: u32, map: texture_2d<f32>, map_sampler: sampler, in: Textured) -> vec4f {
    return sample_map(slot, map, map_sampler, in.uv, view.mip_bias);
}

fn base_color(in: Textured) -> vec4f {
    return material.color * in.color * read_map(COLOR, color_map, color_sampler, in);
}

// The ways that a texture's right and up run on the surface. A mesh with no tangents has them from its derivatives.
fn texture_axes(in: Textured, normal: vec3f) -> mat2x3f {
    let across = dpdx(in.uv.xy);
    let down = dpdy(in.uv.xy);
    let orientation = sign(across.x * down.y - across.y * down.x);
    let right = (dpdx(in.position) * down.y - dpdy(in.position) * across.y) * orientation;
    let up = (dpdx(in.position) * down.x - dpdy(in.position) * across.x) * orientation;
    let has_tangents = in.tangent.w != 0.0;
    return mat2x3f(
        select(normalize_or(right - normal * dot(right, normal), vec3f(0.0)), in.tangent.xyz, has_tangents),
        select(normalize_or(up - normal * dot(up, normal), vec3f(0.0)), cross(normal, in.tangent.xyz) * in.tangent.w, has_tangents),
    );
}

// Not of unit length.
fn apply_normal_map(slot: u32, map: texture_2d<f32>, map_sampler: sampler, scale: f32, in: Textured) -> vec3f {
    if !has_map(slot) {
        return in.normal;
    }
    let bump = read_map(slot, map, map_sampler, in).xyz * 2.0 - 1.0;
    let slope = turned_bump(bump.xy, material.uv_transforms[slot].matrix) * scale;
    let normal = select(in.normal, normalize_or(in.normal, in.normal), IS_TRANSMISSIVE);
    return texture_axes(in, normal) * slope + bump.z * normal;
}

fn mapped_normal(in: Textured) -> vec3f {
    return apply_normal_map(NORMAL, normal_map, normal_sampler, material.normal_scale, in);
}

// A blended surface shows in the share of the samples that its alpha gives. Each layer takes its own sequence, so that
// opacity accumulates. An even opacity makes a whole object one layer, which shows in the same samples at every pixel
// and so has no grain. Alpha from a texture has a layer for each few per cent of distance, as leaves and hair cards lie
// one behind another.
fn is_hidden_from_camera(alpha: f32, position: vec3f, pixel: vec2f) -> bool {
    if !ALPHA_TESTED {
        return false;
    }
    let is_even = abs(alpha - material.color.a) < 1e-4;
    let by_distance = i32(log2(dot(position, position)) * LAYERS_PER_OCTAVE / 2.0);
    let layer = i32(material.alpha_layer) + select(by_distance, 0, is_even);
    let grain = pcg3d(vec3i(vec2i(pixel), layer)).x * select(1.0, view.alpha_grain, is_even);
    return fails_alpha_test(alpha, dither_of(layer) + grain);
}

fn dither_of(layer: i32) -> f32 {
    return dot(view.alpha_dithers, vec4f(vec4i(layer & 3) == vec4i(0, 1, 2, 3))) + f32(layer >> 2u) * GOLDEN_FRACTION;
}

// From the material's factors, with none of its maps.
fn base_surface(color: vec3f, position: vec3f, normal: vec3f, is_front: bool) -> Surface {
    let down_screen = normalize_or(dpdy(position), UP);
    let across_screen = normalize_or(dpdx(position), UP);
    var surface: Surface;
    surface.color = color;
    surface.face_normal = normalize_or(cross(down_screen, across_screen), UP) * view.handedness;
    surface.normal = normalize_or(select(-normal, normal, is_front), surface.face_normal);
    surface.roughness = material.roughness;
    surface.metallic = material.metallic;
    surface.specular = material.specular;
    surface.occlusion = 1.0;
    surface.is_translucent = material.translucent > 0.0;
    return surface;
}
