// The shadows of dust and smoke, from src/render/resources/smoke_shadows.rs. They lie in the air's atlas, beside its own part.
//import planet

struct SmokeShadows {
    axes: array<vec4f, 3>,
}

const SMOKE_SHADOW_SIDE = 160.0;

// Between a point and the first sun.
fn smoke_optical_depth(shadows: SmokeShadows, position: vec3f) -> f32 {
    let point = vec4f(position, 1.0);
    let place = vec3f(dot(shadows.axes[0], point), dot(shadows.axes[1], point), dot(shadows.axes[2], point));
    let texel = clamp(place.xy * SMOKE_SHADOW_SIDE - 0.5, vec2f(0.0), vec2f(SMOKE_SHADOW_SIDE - 1.0));
    let moments = read_air(texel + vec2f(ATLAS_SIZE.x, 0.0));
    let mean = moments.y / max(moments.x, 1e-4);
    let deviation = sqrt(max(moments.z / max(moments.x, 1e-4) - mean * mean, 1e-5));
    return moments.x * smoothstep(-2.0, 2.0, (place.z - mean) / deviation);
}
