// The throughput pass: marks the pixels whose lobes rays follow, with the share of that light which reaches the camera.
//import fog
//import liquid
//import lobes

// `ThroughputTexel` in src/render/passes/throughput.rs.
@fragment
fn throughput_fragment(@builtin(position) clip: vec4f) -> @location(0) vec4u {
    let pixel = clip.xy;
    let surface = surface_at(pixel);
    let layers = layers_at(pixel);
    let hit = camera_hit(pixel);
    let segment = segment_to(hit.position, hit.ray);
    var lobes = traced_lobes(surface, layers);
    var throughput = transmittance_at(pixel) * fog_transmittance(segment) * reflection_mask_at(pixel);
    throughput *= air_transmittance(hit.position);
    if IS_SUBMERGED {
        throughput *= lake_transmittance(segment);
    }
    if HAS_LIQUID && is_liquid(layers) {
        // Its reflectance depends on its depth, which rays do not know.
        throughput *= prepare_liquid_brdf(surface, layers, hit, pixel).specular.albedo;
        lobes = select(lobes | NORMALISED, 0u, lobes == 0u || is_on_lake(layers, hit.position));
    }
    let depth = textureLoad(depths, vec2i(pixel), 0).r;
    let is_seen = max_component(throughput) > 0.0;
    return vec4u(
        pack2x16unorm(throughput.rg),
        pack2x16unorm(vec2f(throughput.b, 0.0)),
        bitcast<u32>(depth),
        select(0u, lobes, is_seen),
    );
}
