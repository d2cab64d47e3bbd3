// What every pass that draws terrain tiles shares. A tile's colours are its colour map, and its relief is in the
// normal map's place. The material's normal scale is the exaggeration.
//import mesh

// Across a tile, as in src/terrain/tile.rs.
const TILE_TEXELS = 128.0;

// A face whose normal rises less than this is a skirt.
const SKIRT_NORMAL_Y = 0.02;

struct Terrain {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(3) uv: vec2f,
}

fn transform_terrain(instance: Instance, position: vec3f) -> Terrain {
    let in_eye = to_eye(instance, vec4f(position, 1.0));
    // The outer texels' centres lie on the tile's edges.
    let uv = (position.xz * TILE_TEXELS + 0.5) / (TILE_TEXELS + 1.0);
    return Terrain(view.clip_from_eye * vec4f(in_eye, 1.0), in_eye, uv);
}

@vertex
fn terrain_vertex(instance: Instance, @location(3) position: vec3f) -> Terrain {
    return transform_terrain(instance, position);
}

fn terrain_color(uv: vec2f) -> vec4f {
    if has_map(COLOR) {
        let stored = textureSampleLevel(color_map, color_sampler, uv, 0.0);
        return vec4f(linear_from_srgb(stored.rgb), stored.a);
    }
    return vec4f(1.0);
}

fn is_terrain_hole(color: vec4f) -> bool {
    return color.a < 0.5;
}

fn terrain_surface(color: vec3f, position: vec3f, uv: vec2f) -> Surface {
    // The slopes along X and Z, and then the squared tangent of the mean horizon.
    let relief = textureSampleLevel(normal_map, normal_sampler, uv, 0.0);
    let exaggeration = material.normal_scale;
    let normal = vec3f(-relief.x * exaggeration, 1.0, -relief.y * exaggeration);
    var surface = base_surface(color * material.color.rgb, position, normal, true);
    // A skirt is seen only through a gap, and should be lit as the ground that it stands in for.
    surface.face_normal = select(surface.face_normal, surface.normal, abs(surface.face_normal.y) < SKIRT_NORMAL_Y);
    let open_sky = 1.0 / (1.0 + relief.z * exaggeration * exaggeration);
    // Land that hides the sky gives back some of that light.
    surface.occlusion = mix(open_sky, 1.0, 0.5 * surface.color.g);
    surface.is_ground = true;
    return surface;
}
