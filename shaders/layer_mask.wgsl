// The layer mask pass: sorts pixels into plain and layered surfaces, as depths that later passes test against.
//import surface

@group(0) @binding(0) var gbuffer_layers: texture_2d<u32>;
@group(0) @binding(1) var depths: texture_2d<f32>;

// `plain_vertex` and `layered_vertex` in screen.wgsl draw between these.
const PLAIN = 0.0;
const SKY = 0.5;
const LAYERED = 1.0;

@vertex
fn fullscreen_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return fullscreen_corner(corner);
}

@fragment
fn mask_fragment(@builtin(position) clip: vec4f) -> @builtin(frag_depth) f32 {
    let layers = unpack_layers(textureLoad(gbuffer_layers, vec2i(clip.xy), 0));
    let is_tinted = any(abs(layers.f0 - DIELECTRIC_F0) > vec3f(1e-4));
    let is_layered = is_tinted || layers.coat > 0.0 || any(layers.sheen > vec3f(0.0)) || layers.is_transmissive;
    let is_sky = textureLoad(depths, vec2i(clip.xy), 0).r == 0.0;
    return select(select(PLAIN, LAYERED, is_layered), SKY, is_sky);
}
