// Mirrors, panes and shards. Glass multiplies what lies behind it and then adds what it reflects, so it needs no sorting.
//import lighting

// One octahedral map for each broken pane, from the top down. Alpha is the share of the open sky.
@group(1) @binding(13) var environments: texture_2d<f32>;

const REFRACTIVE_INDEX = 1.5;
// Of a shard's faces, which are not quite flat. It sets how often they glint.
const SHARD_ROUGHNESS = 0.16;
// Light that has run along inside a pane leaves by its edge, with the green of the iron in the glass.
const EDGE_COLOR = vec3f(0.66, 0.92, 0.88);
const EDGE_OPACITY = 0.6;
// A mirror must win the depth test against its own back.
const FACET_LEAD = 1.0002;

struct Blended {
    @location(0) color: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

// `Corner` in src/render/pane_mesh.rs.
struct Facet {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    // With the number of its environment map.
    @location(1) @interpolate(flat) normal: vec4f,
    // With how much of it is there.
    @location(2) @interpolate(flat) tint: vec4f,
    // How far it shares its pane's reflection, has its own, is an edge, and is a mirror.
    @location(3) @interpolate(flat) looks: vec4f,
}

@vertex
fn facet_vertex(@location(0) position: vec3f, @location(1) normal: vec4f, @location(2) tint: vec4f, @location(3) looks: vec4f) -> Facet {
    let clip = lighting.clip_from_eye * vec4f(position, 1.0) * vec4f(1.0, 1.0, FACET_LEAD, 1.0);
    return Facet(clip, position, normal, tint, looks);
}

fn on_facet(in: Facet, color: vec4f) -> Blended {
    //opengl let depth = depth_at(lighting.clip_from_eye, in.position) * FACET_LEAD;
    return Blended(
        color,
        // With the pipeline's slope bias, which a written depth goes without.
        //opengl depth + 0.1 * fwidth(depth),
    );
}

fn refracted_cosine(cosine: f32) -> f32 {
    return sqrt(1.0 - (1.0 - cosine * cosine) / (REFRACTIVE_INDEX * REFRACTIVE_INDEX));
}

// Fresnel's equations for each polarisation, summed over the bounces between a slab's two faces.
fn slab_reflectance(cosine: f32) -> f32 {
    let inside = refracted_cosine(cosine);
    let entering = vec2f(cosine, inside);
    let leaving = REFRACTIVE_INDEX * vec2f(inside, cosine);
    let amplitudes = (entering - leaving) / (entering + leaving);
    let once = amplitudes * amplitudes;
    return dot(once / (1.0 + once), vec2f(1.0));
}

fn facing(in: Facet) -> f32 {
    return clamp(-dot(ray_through(in.position), in.normal.xyz), 0.0, 1.0);
}

// Nothing shows from behind the mirror that this view lies in.
fn presence(in: Facet) -> f32 {
    return select(in.tint.w, 0.0, IS_REFLECTED && dot(lighting.mirror, vec4f(in.position, 1.0)) < 0.0);
}

@fragment
fn let_through(in: Facet) -> Blended {
    let tint = pow(max(in.tint.rgb, vec3f(1e-6)), vec3f(1.0 / refracted_cosine(facing(in))));
    let face = tint * (1.0 - slab_reflectance(facing(in))) * (1.0 - in.looks.w);
    return on_facet(in, vec4f(mix(vec3f(1.0), face * (1.0 - EDGE_OPACITY * in.looks.z), presence(in)), 1.0));
}

// Draws the stencil of the view that lies in this pane.
@fragment
fn cut_stencil(in: Facet) -> Blended {
    let span = span_to(in.position, ray_through(in.position));
    let reflectance = mix(vec3f(slab_reflectance(facing(in))), in.tint.rgb, in.looks.w) * in.looks.x * presence(in);
    // The margin leaves out the pane itself.
    let before = through_glass(span.start, span.ray, span.length - 0.05) * fog_clearness(span);
    return on_facet(in, vec4f(reflectance * before * stencil_at(in.clip.xy), 0.0));
}

fn environment(map: f32, direction: vec3f) -> vec3f {
    let size = vec2f(textureDimensions(environments));
    let within = (octahedral_from_direction(direction) * 0.5 + 0.5) * (size.x - 1.0) + 0.5;
    let seen = textureSampleLevel(environments, bilinear, (within + vec2f(0.0, map * size.x)) / size, 0.0);
    var sky = lighting.sky.light_tint;
    if HAS_PANORAMA {
        sky *= sky_level(lighting.sky, direction, 1.0);
    }
    return seen.rgb * lighting.environment_scale + seen.a * sky;
}

@fragment
fn light_shard(in: Facet) -> Blended {
    let ray = ray_through(in.position);
    // Its coat counts twice, for the two faces.
    var surface = Surface(vec3f(0.0), in.normal.xyz, vec3f(0.0), SHARD_ROUGHNESS, 0.0, 2.0, 1.0, true);
    var shading = prepare_shading(surface, NO_LAYERS, -ray);
    let own = max(in.looks.y, in.looks.z);
    shading.gloss.f0 *= own;
    shading.gloss.f90 *= own / 2.0;
    let edge = EDGE_COLOR * in.tint.rgb * EDGE_OPACITY * in.looks.z;
    // Light that comes in by one edge leaves by the one across from it, so an edge is bright only at some angles.
    let glows = edge * 0.15 / PI;
    let piped = edge * pow(abs(dot(in.normal.xyz, lighting.toward_sun)), 12.0) * 0.8 / PI;

    var radiance = lit_by_lamps(in.position, vec3f(0.0), shading, glows, 0u, in.clip.xy);
    if IS_FIRST {
        let around = environment(in.normal.w, reflect(ray, in.normal.xyz));
        radiance += around * (slab_reflectance(facing(in)) * in.looks.y + 0.6 * edge) + 0.5 * edge * glow();
    }
    if HAS_SUN {
        radiance += (reflected(shading, lighting.toward_sun, lighting.sun_blur) + glows + piped) * sunlight_at(in.position, surface, in.clip.xy);
    }
    return on_facet(in, vec4f(radiance * presence(in) * fog_clearness(span_to(in.position, ray)) * stencil_at(in.clip.xy), 0.0));
}
