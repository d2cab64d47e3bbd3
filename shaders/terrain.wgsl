// What every pass that draws terrain tiles shares. A tile's colours are its colour map, and its normals are in the
// normal map's place. The material's normal scale is the exaggeration.
//import mesh

// Across a tile, as in src/terrain/tile.rs.
const TILE_TEXELS = 128.0;

// The sea is glossy, as Cox and Munk (1954) found it in a moderate breeze, and reflects 2% head-on.
const SEA_ROUGHNESS = 0.4;
const SEA_SPECULAR = 0.5;
// The colour map's alpha there, as in terrain_color.wgsl.
const SEA_ALPHA = 0.6;

// `TileVertex` in src/terrain/shape.rs.
struct TileVertex {
    @location(3) position: vec3f,
    @location(4) place: vec3f,
}

struct Terrain {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    // Its z is above 0 on a skirt.
    @location(3) uv: vec3f,
}

fn transform_terrain(instance: Instance, vertex: TileVertex) -> Terrain {
    let in_eye = to_eye(instance, vec4f(vertex.position, 1.0));
    // The outer texels' centres lie on the tile's edges.
    let uv = (vertex.place.xy * TILE_TEXELS + 0.5) / (TILE_TEXELS + 1.0);
    return Terrain(view.clip_from_eye * vec4f(in_eye, 1.0), in_eye, vec3f(uv, vertex.place.z));
}

@vertex
fn terrain_vertex(instance: Instance, vertex: TileVertex) -> Terrain {
    return transform_terrain(instance, vertex);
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

fn terrain_surface(color: vec4f, position: vec3f, uv: vec3f) -> Surface {
    // The normal, and then the squared tangent of the mean horizon.
    let relief = textureSampleLevel(normal_map, normal_sampler, uv.xy, 0.0);
    let exaggeration = material.normal_scale;
    let normal = relief.xyz * vec3f(exaggeration, 1.0, exaggeration);
    var surface = base_surface(color.rgb * material.color.rgb, position, normal, true);
    // A skirt is seen only through a gap, and should be lit as the ground that it stands in for.
    surface.face_normal = select(surface.face_normal, surface.normal, uv.z > 0.0);
    // Land with holes has no sea.
    let sea = select(saturate((1.0 - color.a) / (1.0 - SEA_ALPHA)), 0.0, ALPHA_TESTED);
    surface.roughness = mix(surface.roughness, SEA_ROUGHNESS, sea);
    surface.specular = mix(surface.specular, SEA_SPECULAR, sea);
    let open_sky = 1.0 / (1.0 + relief.w * exaggeration * exaggeration);
    // Land that hides the sky gives back some of that light.
    surface.occlusion = mix(open_sky, 1.0, 0.5 * surface.color.g);
    surface.is_ground = true;
    return surface;
}
