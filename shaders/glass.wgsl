// Mirrors, panes and shards. Glass multiplies what lies behind it and then adds what it reflects, so it needs no sorting.
//import screen

// An edge hides this share of what is behind it.
const EDGE_OPACITY = 0.6;
// A mirror must win the depth test against its own back.
const PANE_DEPTH_SCALE = 1.0002;

struct PaneVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // The number of its pane's reflection probe.
    @location(2) probe: f32,
    @location(3) tint: vec3f,
    // The rest run from 0 to 1. How much of it is there.
    @location(4) coverage: f32,
    // How far it shares its pane's planar reflection, and how far it has the probe's.
    @location(5) planar: f32,
    @location(6) loose: f32,
    @location(7) edge: f32,
    @location(8) mirror: f32,
}

struct Pane {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) normal: vec3f,
    @location(2) @interpolate(flat) probe: f32,
    @location(3) @interpolate(flat) tint: vec3f,
    @location(4) @interpolate(flat) coverage: f32,
    @location(5) @interpolate(flat) planar: f32,
    @location(6) @interpolate(flat) loose: f32,
    @location(7) @interpolate(flat) edge: f32,
    @location(8) @interpolate(flat) mirror: f32,
}

struct PaneOutput {
    @location(0) color: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

@vertex
fn pane_vertex(v: PaneVertex) -> Pane {
    let clip = lighting.clip_from_eye * vec4f(v.position, 1.0) * vec4f(1.0, 1.0, PANE_DEPTH_SCALE, 1.0);
    return Pane(clip, v.position, v.normal, v.probe, v.tint, v.coverage, v.planar, v.loose, v.edge, v.mirror);
}

fn pane_output(in: Pane, color: vec4f) -> PaneOutput {
    //opengl let depth = depth_at(lighting.clip_from_eye, in.position) * PANE_DEPTH_SCALE;
    return PaneOutput(
        color,
        // With the pipeline's slope bias, which a written depth goes without.
        //opengl depth + 0.1 * fwidth(depth),
    );
}

// Snell's law.
fn refracted_cosine(cosine: f32) -> f32 {
    return sqrt(1.0 - (1.0 - cosine * cosine) / (DIELECTRIC_IOR * DIELECTRIC_IOR));
}

// Fresnel's equations for each polarisation, summed over the bounces between a slab's two faces: 2R / (1 + R).
fn slab_reflectance(cosine: f32) -> f32 {
    let inside = refracted_cosine(cosine);
    let entering = vec2f(cosine, inside);
    let leaving = DIELECTRIC_IOR * vec2f(inside, cosine);
    let amplitudes = (entering - leaving) / (entering + leaving);
    let once = amplitudes * amplitudes;
    return dot(once / (1.0 + once), vec2f(1.0));
}

fn pane_cosine(in: Pane) -> f32 {
    return clamp(-dot(camera_ray(in.position), in.normal), 0.0, 1.0);
}

// Nothing shows from behind the mirror that this view lies in.
fn pane_coverage(in: Pane) -> f32 {
    return select(in.coverage, 0.0, IS_REFLECTED && height_above_mirror(in.position) < 0.0);
}
