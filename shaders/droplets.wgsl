// Rain and spray: translucent capsules. Like glass they multiply what lies behind them and then add their own light,
// which is shared out among those that overlap (McGuire and Bavoil, 2013), so they need no sorting.
//import screen

// A thinner one would slip between the pixels.
const MIN_DROPLET_RADIUS_PIXELS = 0.6;

// `Droplet` in src/snapshot/water.rs.
struct DropletInstance {
    @location(0) start: vec3f,
    @location(1) radius: f32,
    @location(2) end: vec3f,
    @location(3) opacity: f32,
    @location(4) color: vec3f,
}

struct Droplet {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    // Along the capsule and across it. This and its half length are in radii.
    @location(1) local: vec2f,
    @location(2) @interpolate(flat) half_length: f32,
    @location(3) @interpolate(flat) color: vec3f,
    // Through its middle.
    @location(4) @interpolate(flat) optical_depth: f32,
}

struct DropletOutput {
    @location(0) color: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

// A quad that faces the camera, on the near side of the capsule.
@vertex
fn droplet_vertex(@builtin(vertex_index) corner: u32, drop: DropletInstance) -> Droplet {
    let middle = (drop.start + drop.end) / 2.0;
    let ray = camera_ray(middle);
    let depth = view_depth(middle);
    let half_axis = (drop.end - middle) - ray * dot(drop.end - middle, ray);
    let any_axis = normalize_or(cross(ray, vec3f(0.01, 1.0, 0.0)), vec3f(1.0, 0.0, 0.0));
    let along = normalize_or(half_axis, any_axis);
    let radius = max(drop.radius, MIN_DROPLET_RADIUS_PIXELS * footprint_at(lighting.footprint, depth));
    let half_length = length(half_axis) / radius;
    let local = (vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0) * vec2f(half_length + 1.0, 1.0);
    let position = middle + (along * local.x + cross(ray, along) * local.y) * radius - ray * drop.radius;

    // Drawn wider, it is fainter by as much.
    let area_ratio = drop.radius * (drop.radius + length(half_axis)) / (radius * (radius + length(half_axis)));
    // One at the lens would fill the picture, so it fades out between 12 radii away and 4.
    let fade = area_ratio * saturate(depth / (8.0 * drop.radius) - 0.5);
    let optical_depth = -log(1.0 - 0.99 * drop.opacity * fade);
    return Droplet(lighting.clip_from_eye * vec4f(position, 1.0), position, local, half_length, drop.color, optical_depth);
}

// At this pixel: 1 on the capsule's axis, and 0 at its outline.
fn droplet_thickness(in: Droplet) -> f32 {
    let from_axis = vec2f(in.local.x - clamp(in.local.x, -in.half_length, in.half_length), in.local.y);
    let is_seen = !IS_REFLECTED || height_above_mirror(in.position) > 0.0;
    return sqrt(max(1.0 - dot(from_axis, from_axis), 0.0)) * f32(is_seen);
}

fn droplet_output(in: Droplet, color: vec4f) -> DropletOutput {
    return DropletOutput(
        color,
        //opengl depth_at(lighting.clip_from_eye, in.position),
    );
}
