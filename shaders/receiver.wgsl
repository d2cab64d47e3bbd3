// The points that the rasteriser has found, and the buffers that rays fill for them.
//import guide
//import ray_scene

struct RayJob {
    // From a texel's place and its depth value.
    eye_from_texel: mat4x4f,
    footprint: PixelFootprint,
    // In the scene.
    eye: vec3f,
    task: u32,
    forward: vec3f,
    is_training: u32,
    // Of the view's own part of the G-buffer. Buffers have only that part.
    corner: vec2u,
    size: vec2u,
    // This dispatch has every `stride`th texel, from this one.
    first_texel: vec2u,
    stride: u32,
    // Its pair of rays or its sample, how many there are, and that number rounded up to a power of two.
    index: u32,
    count: u32,
    run: u32,
    seed: u32,
    skips_smooth_lobes: u32,
    // Of the whole picture, for smooth lobes.
    picture_width: u32,
    // In the indirect buffer. The second is 0 if that has no shares.
    light_row: u32,
    shares_row: u32,
}

// `Task` in src/render/hardware/rays.rs.
const DIFFUSE_TASK = 0u;
const SPECULAR_TASK = 1u;
const GLASS_TASK = 2u;
// A shadow catcher's light with nothing in its way, and then the share of that which it is left.
const OPEN_CATCHER_TASK = 3u;
const CAUGHT_SHARE_TASK = 4u;
const SMOOTH_TASK = 5u;

// Where a texel's rays start, on each side of its surface.
struct Start {
    outside: vec3f,
    // A bit for each sun and then each lamp that a wall hides, and for those whose wall is right beside it.
    blocked_anywhere: u32,
    beyond: vec3f,
    blocked_beside: u32,
}

// Packed as indirect.wgsl reads it.
struct Gathered {
    diffuse: u32,
    specular: u32,
    tint: vec2u,
    caught: vec2u,
}

@group(0) @binding(0) var<storage> job: RayJob;
@group(3) @binding(1) var<storage, read_write> starts: array<Start>;
@group(3) @binding(2) var<storage, read_write> gathered: array<Gathered>;
@group(3) @binding(3) var<storage, read_write> noisy: array<Halves>;
@group(3) @binding(4) var<storage, read_write> guides: array<Guide>;
@group(3) @binding(5) var<storage, read_write> denoised: array<vec4f>;
@group(3) @binding(7) var depths: texture_2d<f32>;
@group(3) @binding(8) var gbuffer: texture_2d<u32>;
// Only for smooth lobes. Each is a single texel if it is absent.
@group(3) @binding(9) var gbuffer_layers: texture_2d<u32>;
@group(3) @binding(10) var throughputs: texture_2d<u32>;

struct Receiver {
    is_some: bool,
    // In the scene.
    position: vec3f,
    toward_eye: vec3f,
    surface: Surface,
    // Along the view's axis.
    depth: f32,
    // A pixel's side there, in metres.
    pixel: f32,
}

fn texel_of(id: vec3u) -> vec2u {
    return job.first_texel + id.xy * job.stride;
}

fn index_of(texel: vec2u) -> u32 {
    return texel.y * job.size.x + texel.x;
}

fn receiver_at(texel: vec2u) -> Receiver {
    let place = job.corner + texel;
    let depth = textureLoad(depths, place, 0).r;
    if depth == 0.0 {
        return Receiver();
    }
    let projected = job.eye_from_texel * vec4f(vec2f(place) + 0.5, depth, 1.0);
    let point = projected.xyz / projected.w;
    var receiver: Receiver;
    receiver.is_some = true;
    receiver.position = job.eye + point;
    receiver.toward_eye = -select(normalize(point), job.forward, job.footprint.per_depth == 0.0);
    receiver.surface = unpack_surface(textureLoad(gbuffer, place, 0));
    receiver.depth = dot(point, job.forward);
    receiver.pixel = footprint_at(job.footprint, receiver.depth);
    return receiver;
}

// As throughput.wgsl has marked them.
fn smooth_lobes_at(texel: vec2u) -> u32 {
    return textureLoad(throughputs, job.corner + texel, 0).w;
}

fn is_catcher(surface: Surface) -> bool {
    return surface.occlusion == 0.0;
}

fn guide_of(receiver: Receiver) -> Guide {
    let surface = receiver.surface;
    return Guide(receiver.position, receiver.pixel, pack_direction(surface.normal), pack_direction(surface.face_normal), surface.roughness);
}
