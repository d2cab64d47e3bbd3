// What shows through a clear surface: the view of all that is opaque, shifted and blurred.
//import lights

// Light, and in alpha how far away it is.
@group(1) @binding(15) var behind: texture_2d<f32>;

// `exit` is where the ray leaves the solid.
fn seen_through(surface: Surface, layers: Layers, position: vec3f, exit: vec3f, pixel: vec2f) -> vec3f {
    let size = vec2f(textureDimensions(behind));
    let clip = lighting.clip_from_eye * vec4f(exit, 1.0);
    let centre = select(pixel, (vec2f(0.5, -0.5) * clip.xy / max(clip.w, 1e-9) + 0.5) * size, layers.thickness != 0.0);
    let straight = textureLoad(behind, vec2i(pixel), 0);

    // A rough surface spreads light by its slopes times the bending, over the gap to what lies behind.
    let depth = dot(position, lighting.forward);
    let gap = clamp(straight.a - depth, max(layers.thickness, 0.0), depth + max(layers.thickness, 0.0));
    let angle = surface.roughness * surface.roughness * min(2.0 * (layers.ior - 1.0), 1.5);
    let radius = angle * gap / (lighting.pixel_size.x + lighting.pixel_size.y * (depth + gap));
    let chance = fract(pixel_noise(pixel) + lighting.sky.choice);
    var sum = vec4f(straight.rgb, 1.0) * 1e-4;
    for (var tap = 0.0; tap < select(8.0, 1.0, radius < 0.3); tap += 1.0) {
        let share = (tap + fract(chance * 7.0)) / 8.0 * 0.9;
        let turn = (chance + tap * 0.618034) * 2.0 * PI;
        let place = centre + vec2f(cos(turn), sin(turn)) * radius * sqrt(share / (1.0 - share));
        let found = textureLoad(behind, vec2i(clamp(place, lighting.behind_window.xy, lighting.behind_window.zw)), 0);
        // What stands in front of the surface is not behind it.
        sum += vec4f(found.rgb, 1.0) * f32(found.a > depth);
    }
    return sum.rgb / sum.a;
}
