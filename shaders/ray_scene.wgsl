// One instant's meshes, as src/render/hardware/scene.rs binds them for rays.
//import sky
//import vertex

struct Portal {
    centre: vec3f,
    width: f32,
    across: vec3f,
    height: f32,
    up: vec3f,
    // Toward the sky.
    outward: vec3f,
}

// `CellSizes` in src/trace/cell.rs.
struct CellSizes {
    eye: vec3f,
    at_eye: f32,
    per_distance: f32,
    per_ray_length: f32,
}

struct RayScene {
    sky: Sky,
    cell_sizes: CellSizes,
    portals: array<Portal, 6>,
    // Nits for a texel of 1 in the sky's small map, or for the whole sky if it has none.
    sky_map_tint: vec3f,
    // Nits. No light is taken to be brighter.
    radiance_scale: f32,
    // The share of emitter samples that go to the sky, and the share of those that go through portals.
    sky_share: f32,
    portal_share: f32,
    portal_count: u32,
    sun_count: u32,
    lamp_count: u32,
    light_node_count: u32,
    // The first nodes of the hierarchies over the still parts and over the moving ones, or `NO_CHILD`.
    still_root: u32,
    moving_root: u32,
    // Each is 0 or 1.
    has_panorama: u32,
    has_backdrop: u32,
    has_bright_sky: u32,
}

// A mesh instance.
struct Part {
    // The rows of each.
    scene_from_mesh: mat3x4f,
    mesh_from_scene: mat3x4f,
    first_vertex: u32,
    first_attribute: u32,
    first_index: u32,
    first_node: u32,
    first_leaf: u32,
    material: u32,
    flags: u32,
    // Across its box, in metres.
    diagonal: f32,
    // The most nits that any of it gives off.
    peak_luminance: f32,
}

// The flags of a part. A ray sees only the parts that have its mask, which is one of the first four.
const ANY_PART = 1u;
const OPAQUE_PART = 2u;
// It tints the light of suns and lamps.
const GLASS_PART = 4u;
// A shadow catcher or a light.
const BARE_PART = 8u;
const MIRRORED = 16u;
const GROUND = 32u;
const MOVES = 64u;
const CAMERA_VISIBLE = 128u;
const CASTS_SHADOW = 256u;
// Rays are aimed at its glow.
const SAMPLED = 512u;

struct VertexAttributes {
    // Both sets.
    uv: vec4f,
    color: vec4f,
}

@group(2) @binding(0) var<storage> scene: RayScene;
@group(2) @binding(1) var<storage> parts: array<Part>;
@group(2) @binding(2) var<storage> vertices: array<Vertex>;
@group(2) @binding(3) var<storage> vertex_attributes: array<VertexAttributes>;
@group(2) @binding(4) var<storage> indices: array<u32>;

// Farther than anything.
const FAR = 1e30;

struct Ray {
    origin: vec3f,
    direction: vec3f,
    // Only what lies between these distances counts.
    near: f32,
    reach: f32,
    mask: u32,
}

struct MeshPoint {
    part: u32,
    triangle: u32,
    // The weights of the second corner and the third.
    barycentric: vec2f,
}

// Where a ray passes through a triangle.
struct Crossing {
    is_some: bool,
    point: MeshPoint,
    distance: f32,
}

fn part_has(part: u32, flag: u32) -> bool {
    return (parts[part].flags & flag) != 0u;
}

fn vertex_indices(part: u32, triangle: u32) -> vec3u {
    let first = parts[part].first_index + 3u * triangle;
    return vec3u(indices[first], indices[first + 1u], indices[first + 2u]);
}

// Posed, and in the mesh's space.
fn mesh_corners(part: u32, triangle: u32) -> mat3x3f {
    let index = vertex_indices(part, triangle) + parts[part].first_vertex;
    return mat3x3f(vector3(vertices[index.x].position), vector3(vertices[index.y].position), vector3(vertices[index.z].position));
}

fn scene_corners(part: u32, triangle: u32) -> mat3x3f {
    let corners = mesh_corners(part, triangle);
    let matrix = parts[part].scene_from_mesh;
    return mat3x3f(vec4f(corners[0], 1.0) * matrix, vec4f(corners[1], 1.0) * matrix, vec4f(corners[2], 1.0) * matrix);
}

fn corner_weights(barycentric: vec2f) -> vec3f {
    return vec3f(1.0 - barycentric.x - barycentric.y, barycentric);
}
