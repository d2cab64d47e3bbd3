// What earlier passes left at each pixel of a view, and the camera ray through it.
//import lights

@group(1) @binding(6) var gbuffer: texture_2d<u32>;
@group(1) @binding(7) var gbuffer_emission: texture_2d<f32>;
@group(1) @binding(8) var depths: texture_2d<f32>;
// In a reflected view: how much of each pixel's light reaches the camera.
@group(1) @binding(11) var reflection_mask: texture_2d<f32>;
// Of the panes and droplets in front of each pixel.
@group(1) @binding(12) var transmittances: texture_2d<f32>;
@group(1) @binding(14) var gbuffer_layers: texture_2d<u32>;
// The lit opaque scene, with view depth in alpha; or, in the lake pass, the lake's reflection.
@group(1) @binding(15) var background: texture_2d<f32>;

// What a pixel's depth says that it shows.
struct CameraHit {
    position: vec3f,
    ray: vec3f,
}

// The part of a camera ray that lies in this view: from the lens, or from the mirror.
struct Segment {
    start: vec3f,
    ray: vec3f,
    length: f32,
}

// The depth test tells surface from sky.
@vertex
fn fullscreen_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return fullscreen_corner(corner);
}

// Against layer_mask.wgsl's depths, each of these passes for one kind of surface.
@vertex
fn plain_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(fullscreen_corner(corner).xy, 0.25, 1.0);
}

@vertex
fn layered_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(fullscreen_corner(corner).xy, 0.75, 1.0);
}

fn camera_ray(point: vec3f) -> vec3f {
    return normalize(mix(point, lighting.forward, lighting.orthographic));
}

fn camera_hit(pixel: vec2f) -> CameraHit {
    let depth = textureLoad(depths, vec2i(pixel), 0).r;
    let projected = lighting.eye_from_pixel * vec4f(pixel, depth, 1.0);
    return CameraHit(projected.xyz / projected.w, camera_ray(projected.xyz));
}

fn surface_at(pixel: vec2f) -> Surface {
    return unpack_surface(textureLoad(gbuffer, vec2i(pixel), 0));
}

fn layers_at(pixel: vec2f) -> Layers {
    if HAS_LAYERS {
        return unpack_layers(textureLoad(gbuffer_layers, vec2i(pixel), 0));
    }
    return NO_LAYERS;
}

fn reflection_mask_at(pixel: vec2f) -> vec3f {
    if IS_REFLECTED {
        return textureLoad(reflection_mask, vec2i(pixel), 0).rgb;
    }
    return vec3f(1.0);
}

fn transmittance_at(pixel: vec2f) -> vec3f {
    if HAS_TRANSLUCENCY {
        return textureLoad(transmittances, vec2i(pixel), 0).rgb;
    }
    return vec3f(1.0);
}

fn background_near(pixel: vec2f) -> vec4f {
    return textureLoad(background, vec2i(clamp(pixel, lighting.background_min, lighting.background_max)), 0);
}

// Where a point shows in `background`.
fn project_to_background(position: vec3f) -> vec2f {
    return pixel_from_clip(lighting.clip_from_eye * vec4f(position, 1.0), vec2f(textureDimensions(background)));
}

fn height_above_mirror(position: vec3f) -> f32 {
    return dot(lighting.clip_plane, vec4f(position, 1.0));
}

// How fast a ray gains that height.
fn rise_from_mirror(ray: vec3f) -> f32 {
    return max(dot(lighting.clip_plane.xyz, ray), 1e-6);
}

fn segment_to(position: vec3f, ray: vec3f) -> Segment {
    var length = dot(position, ray);
    if IS_REFLECTED {
        length = max(height_above_mirror(position), 0.0) / rise_from_mirror(ray);
    }
    return Segment(position - ray * length, ray, length);
}
