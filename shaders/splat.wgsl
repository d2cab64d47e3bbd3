// A point cloud's spheres, which the CPU has drawn: see src/render/plan/splats.rs. They bind this in place of maps.
//import mesh

struct SplatPlace {
    // The top left and the bottom right.
    ndc_corners: vec4f,
    first_pixel: vec2u,
}

@group(2) @binding(0) var<uniform> splat_place: SplatPlace;
// Depth, which is 0 where there is no sphere; the normal; red and green; and blue.
@group(2) @binding(1) var splat_surfaces: texture_2d<u32>;
// X, Y and W in the next frame's clip space.
@group(2) @binding(2) var splat_motion: texture_2d<u32>;

struct SplatPixel {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) row: u32,
}

struct Splat {
    depth: f32,
    normal: vec3f,
    color: vec3f,
}

@vertex
fn splat_vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) row: u32) -> SplatPixel {
    let corners = splat_place.ndc_corners;
    return SplatPixel(vec4f(select(corners.xy, corners.zw, (vec2u(corner) & vec2u(1u, 2u)) != vec2u(0u)), 0.5, 1.0), row);
}

fn splat_texel(in: SplatPixel) -> vec2u {
    return vec2u(in.clip.xy) - splat_place.first_pixel;
}

fn splat_at(in: SplatPixel) -> Splat {
    let texel = textureLoad(splat_surfaces, splat_texel(in), 0);
    let color = vec3f(unpack2x16unorm(texel.z), unpack2x16unorm(texel.w).x);
    return Splat(bitcast<f32>(texel.x), direction_from_octahedral(unpack2x16snorm(texel.y)), color);
}
