// Draws terrain tiles. A tile's colours are its colour map, and its relief is in the normal map's place.
// The material's normal scale is the exaggeration.
//import mesh_data

override SHOWS_LEVELS = false;

// Across a tile, as in src/terrain/tile.rs.
const TILE_TEXELS = 128.0;

struct Ground {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(3) uv: vec2f,
}

fn place_ground(instance: Instance, position: vec3f) -> Ground {
    let in_eye = to_eye(instance, vec4f(position, 1.0));
    return Ground(view.clip_from_eye * vec4f(in_eye, 1.0), in_eye, (position.xz * TILE_TEXELS + 0.5) / (TILE_TEXELS + 1.0));
}

@vertex
fn ground_vertex(instance: Instance, @location(3) position: vec3f) -> Ground {
    return place_ground(instance, position);
}

@vertex
fn ground_data_vertex(instance: Instance, @location(3) position: vec3f, later: Later) -> Data {
    let ground = place_ground(instance, position);
    return with_later(Painted(ground.clip, ground.position, vec3f(0.0), vec4f(0.0), ground.uv.xyxy, vec4f(0.0)), later);
}

fn ground_color(uv: vec2f) -> vec4f {
    if has_map(COLOR) {
        let stored = textureSampleLevel(color_map, color_sampler, uv, 0.0);
        return vec4f(linear_from_srgb(stored.rgb), stored.a);
    }
    return vec4f(1.0);
}

fn ground_surface(color: vec3f, position: vec3f, uv: vec2f) -> Surface {
    let relief = textureSampleLevel(normal_map, normal_sampler, uv, 0.0);
    let exaggeration = material.normal_scale;
    var surface = plain_surface(color * material.color.rgb, position, vec3f(-relief.x * exaggeration, 1.0, -relief.y * exaggeration), true);
    // A skirt is seen only through a gap, and should be lit as the ground that it stands in for.
    surface.face_normal = select(surface.face_normal, surface.normal, abs(surface.face_normal.y) < 0.02);
    // Land that hides the sky gives back some of that light.
    let open = 1.0 / (1.0 + relief.z * exaggeration * exaggeration);
    surface.occlusion = mix(open, 1.0, 0.5 * surface.color.g);
    surface.is_ground = true;
    return surface;
}

@fragment
fn ground_fragment(in: Ground) -> SurfaceTargets {
    let color = ground_color(in.uv);
    var surface = ground_surface(color.rgb, in.position, in.uv);
    if SHOWS_LEVELS {
        let level = floor(log2(length(dpdx(in.position.xz)) / length(dpdx(in.uv))) + 0.317);
        surface.color = 0.45 + 0.4 * cos(level * 2.4 + vec3f(0.0, 2.1, 4.2));
    }
    if CUTS_OUT && color.a < 0.5 {
        discard;
    }
    return finish(surface, plain_layers(surface.normal, 0.0), material.emission, in.position);
}

@fragment
fn ground_cut_out_fragment(in: Ground) {
    if ground_color(in.uv).a < 0.5 {
        discard;
    }
}

@fragment
fn ground_data_fragment(in: Data) -> DataTargets {
    let normal = ground_surface(vec3f(0.0), in.position, in.uv.xy).normal;
    if CUTS_OUT && ground_color(in.uv.xy).a < 0.5 {
        discard;
    }
    return data_targets(in, normal);
}
