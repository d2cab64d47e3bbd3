// The shadow pass: draws depth alone, for a sun's cascade or a face of a lamp's cube.
//import splat
//import terrain

@vertex
fn position_vertex(instance: Instance, @location(3) position: vec3f) -> @builtin(position) vec4f {
    return view.clip_from_eye * vec4f(to_eye(instance, vec4f(position, 1.0)), 1.0);
}

// A blended or transmissive surface casts its shadow in a share of the samples.
@fragment
fn textured_fragment(in: Textured) {
    let transmission = read_map(TRANSMISSION, transmission_map, transmission_sampler, in).r;
    let transmits = IS_TRANSMISSIVE && dither_of(0) < material.shadow_transmittance * transmission;
    // The texel grid moves with each sample, so noise by texel would never average out.
    // With the camera's sequence, a surface and its shadow would come and go together.
    let layer = i32(material.alpha_layer) + 3;
    if fails_alpha_test(base_color(in).a, dither_of(layer)) || transmits {
        discard;
    }
}

@fragment
fn terrain_fragment(in: Terrain) {
    if is_terrain_hole(terrain_color(in.uv.xy)) {
        discard;
    }
}

@fragment
fn splat_fragment(in: SplatPixel) -> @builtin(frag_depth) f32 {
    return splat_at(in).depth;
}
