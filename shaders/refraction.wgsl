// Screen-space refraction: what shows through a transmissive surface is the background, shifted and blurred.
//import screen

const BLUR_TAPS = 8.0;
// Pixels. A smaller blur takes one tap.
const MIN_BLUR_RADIUS = 0.3;
// The taps cover this share of GGX's light. Its tail would reach across the picture.
const BLUR_COVERAGE = 0.9;

// In pixels. A rough surface spreads light by its slopes times the bending, over the gap to what lies behind.
fn blur_radius(surface: Surface, layers: Layers, depth: f32, background_depth: f32) -> f32 {
    let thickness = max(layers.thickness, 0.0);
    let gap = clamp(background_depth - depth, thickness, depth + thickness);
    // Each of two faces bends light by (n - 1) times its slope.
    let angle = surface.roughness * surface.roughness * min(2.0 * (layers.ior - 1.0), 1.5);
    return angle * gap / footprint_at(lighting.footprint, depth + gap);
}

// `exit` is where the ray leaves the solid.
fn refracted_light(surface: Surface, layers: Layers, position: vec3f, exit: vec3f, pixel: vec2f) -> vec3f {
    let centre = select(pixel, project_to_background(exit), layers.thickness != 0.0);
    let unbent = textureLoad(background, vec2i(pixel), 0);
    let depth = view_depth(position);
    let radius = blur_radius(surface, layers, depth, unbent.a);
    let random = fract(pixel_noise(pixel) + lighting.sky.blur_dither);
    // It shows only if every tap is rejected.
    var sum = vec4f(unbent.rgb, 1.0) * 1e-4;
    for (var tap = 0.0; tap < select(BLUR_TAPS, 1.0, radius < MIN_BLUR_RADIUS); tap += 1.0) {
        let share = (tap + fract(random * 7.0)) / BLUR_TAPS * BLUR_COVERAGE;
        let angle = (random + tap * GOLDEN_FRACTION) * 2.0 * PI;
        // The square root inverts the distribution of GGX's slopes.
        let found = background_near(centre + vec2f(cos(angle), sin(angle)) * radius * sqrt(share / (1.0 - share)));
        // What stands in front of the surface is not behind it.
        sum += vec4f(found.rgb, 1.0) * f32(found.a > depth);
    }
    return sum.rgb / sum.a;
}
