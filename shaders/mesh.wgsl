// Draws mesh instances, as surfaces for the camera or as depth for a light.
// "Eye" space has the world's axes, and its origin at this sample's point on the lens.
//import surface

override HAS_COLOR_MAP = false;
override HAS_EMISSION_MAP = false;
override HAS_METAL_ROUGH_MAP = false;
override HAS_NORMAL_MAP = false;
override HAS_OCCLUSION_MAP = false;
override CUTS_OUT = false;
override IS_REFLECTED = false;

struct View {
    clip_from_eye: mat4x4f,
    // The camera a frame later, for motion vectors.
    later_clip_from_eye: mat4x4f,
    // The plane of the mirror that this view lies in. It is positive where things can be seen.
    mirror: vec4f,
    mip_bias: f32,
    // This sample's place in [0, 1), for surfaces that show in a share of the samples.
    choice: f32,
    // -1 after an odd number of reflections.
    handedness: f32,
}

struct Material {
    color: vec4f,
    emission: vec3f,
    // 1 for a lit surface, and 0 for one that shows its colour as it is.
    lit: f32,
    roughness: f32,
    metallic: f32,
    specular: f32,
    // The alpha below which there is a hole, or negative to blend.
    cutoff: f32,
    uv_scale: vec2f,
    normal_scale: f32,
    occlusion_strength: f32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(1) @binding(0) var<uniform> material: Material;
@group(2) @binding(0) var color_map: texture_2d<f32>;
@group(2) @binding(1) var color_sampler: sampler;
@group(2) @binding(2) var emission_map: texture_2d<f32>;
@group(2) @binding(3) var emission_sampler: sampler;
@group(2) @binding(4) var metal_rough_map: texture_2d<f32>;
@group(2) @binding(5) var metal_rough_sampler: sampler;
@group(2) @binding(6) var normal_map: texture_2d<f32>;
@group(2) @binding(7) var normal_sampler: sampler;
@group(2) @binding(8) var occlusion_map: texture_2d<f32>;
@group(2) @binding(9) var occlusion_sampler: sampler;

// The rows of eye_from_mesh.
struct Instance {
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
}

struct Paint {
    @location(5) tangent: vec4f,
    @location(6) uv: vec2f,
    @location(7) color: vec4f,
}

// A software driver pays for every varying of every triangle, so untextured meshes have their own.
struct Plain {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

struct Painted {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) color: vec4f,
}

fn to_eye(instance: Instance, v: vec4f) -> vec3f {
    return vec3f(dot(instance.x, v), dot(instance.y, v), dot(instance.z, v));
}

// -1 if the instance is mirrored.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, dot(instance.x.xyz, cross(instance.y.xyz, instance.z.xyz)) < 0.0);
}

fn place(instance: Instance, position: vec3f, normal: vec3f) -> Plain {
    let in_eye = to_eye(instance, vec4f(position, 1.0));
    let cofactors = mat3x3f(
        cross(instance.y.xyz, instance.z.xyz),
        cross(instance.z.xyz, instance.x.xyz),
        cross(instance.x.xyz, instance.y.xyz),
    );
    let turned = normalize_or(normal * cofactors, vec3f(0.0)) * handedness(instance);
    return Plain(view.clip_from_eye * vec4f(in_eye, 1.0), in_eye, turned);
}

@vertex
fn depth_vertex(instance: Instance, @location(3) position: vec3f) -> @builtin(position) vec4f {
    return view.clip_from_eye * vec4f(to_eye(instance, vec4f(position, 1.0)), 1.0);
}

@vertex
fn plain_vertex(instance: Instance, @location(3) position: vec3f, @location(4) normal: vec3f) -> Plain {
    return place(instance, position, normal);
}

fn place_painted(instance: Instance, position: vec3f, normal: vec3f, paint: Paint) -> Painted {
    let plain = place(instance, position, normal);
    var tangent = vec4f(0.0);
    if HAS_NORMAL_MAP {
        let turned = normalize_or(to_eye(instance, vec4f(paint.tangent.xyz, 0.0)), vec3f(0.0));
        tangent = vec4f(turned, paint.tangent.w * handedness(instance));
    }
    return Painted(plain.clip, plain.position, plain.normal, tangent, paint.uv * material.uv_scale, paint.color);
}

@vertex
fn painted_vertex(instance: Instance, @location(3) position: vec3f, @location(4) normal: vec3f, paint: Paint) -> Painted {
    return place_painted(instance, position, normal, paint);
}

fn read_map(map: texture_2d<f32>, how: sampler, uv: vec2f) -> vec4f {
    return textureSampleBias(map, how, uv, view.mip_bias);
}

fn painted_color(in: Painted) -> vec4f {
    var color = material.color * in.color;
    if HAS_COLOR_MAP {
        color *= read_map(color_map, color_sampler, in.uv);
    }
    return color;
}

fn painted_normal(in: Painted) -> vec3f {
    if HAS_NORMAL_MAP {
        let bump = read_map(normal_map, normal_sampler, in.uv).xyz * 2.0 - 1.0;
        let bitangent = cross(in.normal, in.tangent.xyz) * in.tangent.w;
        return (bump.x * in.tangent.xyz + bump.y * bitangent) * material.normal_scale + bump.z * in.normal;
    }
    return in.normal;
}

fn is_hole(alpha: f32, pixel: vec2f) -> bool {
    // The colour shifts the choice, so that two blended layers do not hide in the same samples.
    let share = fract(view.choice + pixel_noise(pixel) + dot(material.color, vec4f(3.1, 5.7, 9.3, 2.9)));
    return select(alpha < material.cutoff, alpha <= share, material.cutoff < 0.0);
}

fn plain_surface(color: vec3f, position: vec3f, normal: vec3f, front: bool) -> Surface {
    let unit = vec3f(0.0, 1.0, 0.0);
    let face_normal = normalize_or(cross(normalize_or(dpdy(position), unit), normalize_or(dpdx(position), unit)), unit) * view.handedness;
    let shading_normal = normalize_or(select(-normal, normal, front), face_normal);
    return Surface(color, shading_normal, face_normal, material.roughness, material.metallic, material.specular, 1.0, false);
}

fn finish(lit: Surface, emission: vec3f, position: vec3f) -> SurfaceTargets {
    if IS_REFLECTED && dot(view.mirror, vec4f(position, 1.0)) < 0.0 {
        discard;
    }
    var surface = lit;
    surface.color *= material.lit;
    surface.metallic *= material.lit;
    surface.specular *= material.lit;
    return SurfaceTargets(pack_surface(surface), vec4f(emission + lit.color * (1.0 - material.lit), 0.0));
}

@fragment
fn plain_fragment(in: Plain, @builtin(front_facing) front: bool) -> SurfaceTargets {
    return finish(plain_surface(material.color.rgb, in.position, in.normal, front), material.emission, in.position);
}

@fragment
fn painted_fragment(in: Painted, @builtin(front_facing) front: bool) -> SurfaceTargets {
    let color = painted_color(in);
    var surface = plain_surface(color.rgb, in.position, painted_normal(in), front);
    if HAS_METAL_ROUGH_MAP {
        let metal_rough = read_map(metal_rough_map, metal_rough_sampler, in.uv);
        surface.roughness *= metal_rough.g;
        surface.metallic *= metal_rough.b;
    }
    if HAS_OCCLUSION_MAP {
        surface.occlusion = mix(1.0, read_map(occlusion_map, occlusion_sampler, in.uv).r, material.occlusion_strength);
    }
    var emission = material.emission;
    if HAS_EMISSION_MAP {
        emission *= read_map(emission_map, emission_sampler, in.uv).rgb;
    }
    // Last, because derivatives are undefined after a discard.
    if CUTS_OUT && is_hole(color.a, in.clip.xy) {
        discard;
    }
    return finish(surface, emission, in.position);
}

@fragment
fn cut_out_fragment(in: Painted) {
    // The texel grid moves with each sample, so noise by texel would never average out.
    if is_hole(painted_color(in).a, vec2f(0.0)) {
        discard;
    }
}
