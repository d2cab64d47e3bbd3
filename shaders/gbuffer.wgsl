// The G-buffer pass: writes the surface that each pixel shows.
//import splat
//import terrain
//import wavelets

override IS_REFLECTED = false;
override HAS_LAYERS = false;
// Whether rays find how far light goes through a solid.
override TRACES_SOLIDS = false;
// Debug views.
override IS_WIREFRAME = false;
override SHOWS_LODS = false;

struct GBufferTargets {
    @location(0) surface: vec4u,
    // Each of these is attached only when something in view needs it.
    @location(1) emission: vec4f,
    @location(2) layers: vec4u,
    //opengl @builtin(frag_depth) depth: f32,
}

// From the material's factors, with none of its maps. `scale` is the metres in one of the mesh's units.
fn base_layers(coat_normal: vec3f, scale: f32) -> Layers {
    var layers: Layers;
    // `pow` is undefined at a base of 0.
    layers.f0 = pow((material.ior - 1.0) / (material.ior + 1.0) + 1e-9, 2.0) * material.specular_color;
    layers.coat = material.coat * material.lit;
    layers.coat_roughness = material.coat_roughness;
    layers.coat_normal = coat_normal;
    layers.sheen = material.sheen * material.lit;
    layers.sheen_roughness = material.sheen_roughness;
    layers.is_transmissive = IS_TRANSMISSIVE;
    layers.transmission = material.transmission;
    layers.ior = material.ior;
    layers.thickness = material.thickness * scale;
    return layers;
}

fn textured_layers(in: Textured, is_front: bool) -> Layers {
    let coat_normal = apply_normal_map(COAT_NORMAL, coat_normal_map, coat_normal_sampler, material.coat_normal_scale, in);
    var layers = base_layers(normalize_or(select(-coat_normal, coat_normal, is_front), UP), length(in.normal));
    layers.f0 *= read_map(SPECULAR_COLOR, specular_color_map, specular_color_sampler, in).rgb;
    layers.coat *= read_map(COAT, coat_map, coat_sampler, in).r;
    layers.coat_roughness *= read_map(COAT_ROUGHNESS, coat_roughness_map, coat_roughness_sampler, in).g;
    layers.sheen *= read_map(SHEEN, sheen_map, sheen_sampler, in).rgb;
    layers.sheen_roughness *= read_map(SHEEN_ROUGHNESS, sheen_roughness_map, sheen_roughness_sampler, in).a;
    layers.transmission *= read_map(TRANSMISSION, transmission_map, transmission_sampler, in).r;
    layers.thickness *= read_map(THICKNESS, thickness_map, thickness_sampler, in).g;
    if IS_LIQUID {
        layers.sheen = exp(-material.absorption);
        layers.thickness = -1.0;
        let churned = 1.0 - in.color.a * read_map(NORMAL, normal_map, normal_sampler, in).a;
        layers.transmission = 1.0 - foam_cover(churned, in.uv.zw);
        layers.sheen_roughness = shore_foam_depth(in.uv.zw);
    }
    return layers;
}

fn write_gbuffer(base: Surface, layers: Layers, emission: vec3f, position: vec3f) -> GBufferTargets {
    if IS_REFLECTED && dot(view.clip_plane, vec4f(position, 1.0)) < 0.0 {
        discard;
    }
    return pack_gbuffer(base, layers, emission, position);
}

fn pack_gbuffer(base: Surface, layers: Layers, emission: vec3f, position: vec3f) -> GBufferTargets {
    var surface = base;
    let lit = select(material.lit, 0.0, IS_WIREFRAME);
    surface.color *= lit;
    surface.metallic *= lit;
    surface.specular *= lit;
    surface.occlusion = clamp(surface.occlusion, material.min_occlusion, material.max_occlusion);
    if IS_TRANSMISSIVE && !IS_LIQUID && !TRACES_SOLIDS {
        // What the volume absorbs goes into the colour, which is exact for a wholly transmissive surface.
        let transmittance = exp(-material.absorption * layers.thickness);
        surface.color *= mix(vec3f(1.0), transmittance, layers.transmission * (1.0 - surface.metallic));
    }
    // An unlit surface emits its colour.
    let emitted = select(emission + base.color * (1.0 - material.lit), vec3f(0.0), IS_WIREFRAME);
    return GBufferTargets(
        pack_surface(surface),
        vec4f(emitted, 0.0),
        select(vec4u(0u), pack_layers(layers), HAS_LAYERS),
        //opengl depth_at(view.clip_from_eye, position),
    );
}

@fragment
fn untextured_fragment(in: Untextured, @builtin(front_facing) is_front: bool) -> GBufferTargets {
    let surface = base_surface(material.color.rgb, in.position, in.normal, is_front);
    let layers = base_layers(surface.normal, length(in.normal));
    return write_gbuffer(surface, layers, material.emission, in.position);
}

@fragment
fn textured_fragment(in: Textured, @builtin(front_facing) is_front: bool) -> GBufferTargets {
    let color = base_color(in);
    var normal = mapped_normal(in);
    if IS_LIQUID {
        normal += wavelets(in.uv.zw) + rain_rings(in.uv.zw);
    }
    var surface = base_surface(color.rgb, in.position, normal, is_front);
    // A liquid casts no shadow, so it needs no shadow bias either.
    surface.is_ground = IS_LIQUID;
    let metal_rough = read_map(METAL_ROUGH, metal_rough_map, metal_rough_sampler, in);
    surface.roughness *= select(metal_rough, read_map(ROUGHNESS, roughness_map, roughness_sampler, in), has_map(ROUGHNESS)).g;
    surface.metallic *= select(metal_rough, read_map(METALLIC, metallic_map, metallic_sampler, in), has_map(METALLIC)).b;
    surface.specular *= read_map(SPECULAR, specular_map, specular_sampler, in).a;
    let occlusion = read_map(OCCLUSION, occlusion_map, occlusion_sampler, in).r;
    surface.occlusion = mix(1.0, occlusion, material.occlusion_strength);
    let emission = material.emission * read_map(EMISSION, emission_map, emission_sampler, in).rgb;
    let layers = textured_layers(in, is_front);
    // Last, because derivatives are undefined after a discard.
    if is_hidden_from_camera(color.a, in.position, in.clip.xy) {
        discard;
    }
    return write_gbuffer(surface, layers, emission, in.position);
}

struct SplatTargets {
    @location(0) surface: vec4u,
    @location(1) emission: vec4f,
    @location(2) layers: vec4u,
    @builtin(frag_depth) depth: f32,
}

// Where there is no sphere, its depth of 0 fails the test.
@fragment
fn splat_fragment(in: SplatPixel) -> SplatTargets {
    let splat = splat_at(in);
    var surface = base_surface(material.color.rgb * splat.color, vec3f(0.0), splat.normal, true);
    surface.face_normal = splat.normal;
    let emission = material.emission * select(vec3f(1.0), splat.color, has_map(EMISSION));
    let packed = pack_gbuffer(surface, base_layers(splat.normal, 1.0), emission, UP);
    return SplatTargets(packed.surface, packed.emission, packed.layers, splat.depth);
}

// A hue for each size of tile.
fn lod_color(in: Terrain) -> vec3f {
    let tile_metres = length(dpdx(in.position.xz)) / length(dpdx(in.uv.xy));
    // The offset keeps round sizes away from a step, where rounding would make them flicker.
    let lod = floor(log2(tile_metres) + 0.317);
    // Hues are a golden angle apart, and the channels a third of a turn.
    return 0.45 + 0.4 * cos(lod * 2.4 + vec3f(0.0, 2.1, 4.2));
}

@fragment
fn terrain_fragment(in: Terrain) -> GBufferTargets {
    let color = terrain_color(in.uv.xy);
    var surface = terrain_surface(color, in.position, in.uv);
    if SHOWS_LODS {
        surface.color = lod_color(in);
    }
    if ALPHA_TESTED && is_terrain_hole(color) {
        discard;
    }
    return write_gbuffer(surface, base_layers(surface.normal, 0.0), material.emission, in.position);
}
