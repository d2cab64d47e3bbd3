// The reflection mask pass: how much of the view that lies in a pane reaches the camera, at each pixel.
//import fog
//import glass

// 2 for a view that only half of the samples draw.
override GAIN = 1.0;

// Metres. A ray stops this far short of the pane, whose own tint does not colour its reflection.
const OWN_PANE_MARGIN = 0.05;

@fragment
fn pane_fragment(in: Pane) -> PaneOutput {
    let segment = segment_to(in.position, camera_ray(in.position));
    let reflectance = mix(vec3f(slab_reflectance(pane_cosine(in))), in.tint, in.mirror) * in.planar * pane_coverage(in);
    let on_the_way = tints_along(segment.start, segment.ray, segment.length - OWN_PANE_MARGIN) * fog_transmittance(segment);
    return pane_output(in, vec4f(GAIN * reflectance * on_the_way * reflection_mask_at(in.clip.xy), 0.0));
}
