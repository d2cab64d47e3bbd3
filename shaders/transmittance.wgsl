// The transmittance pass: multiplies together what the panes, droplets and particles in front of each pixel let through.
//import glass
//import droplets
//import particles

@fragment
fn pane_fragment(in: Pane) -> PaneOutput {
    let cosine = pane_cosine(in);
    // A slanting ray has farther to go through the glass.
    let tint = pow(max(in.tint, vec3f(1e-6)), vec3f(1.0 / refracted_cosine(cosine)));
    let face = tint * (1.0 - slab_reflectance(cosine)) * (1.0 - in.mirror);
    let transmittance = mix(vec3f(1.0), face * (1.0 - EDGE_OPACITY * in.edge), pane_coverage(in));
    return pane_output(in, vec4f(transmittance, 1.0));
}

@fragment
fn droplet_fragment(in: Droplet) -> DropletOutput {
    let transmittance = exp(-in.optical_depth * droplet_thickness(in));
    return droplet_output(in, vec4f(vec3f(transmittance), 1.0));
}

@vertex
fn sprite_vertex(@builtin(vertex_index) corner: u32, in: SpriteInstance) -> Sprite {
    return sprite_corner(corner, in).sprite;
}

@fragment
fn sprite_fragment(in: Sprite) -> SpriteOutput {
    return sprite_output(in, vec4f(vec3f(1.0 - sprite_opacity(in)), 1.0));
}
