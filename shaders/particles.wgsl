// Dust, smoke, sparks and snow: balls that are densest in their middles, drawn from the back to the front. They are lit
// at their corners, so that their many layers of pixels cost little.
//import fog

// `Sprite` in src/render/plan/sprites.rs.
struct SpriteInstance {
    @location(0) middle: vec3f,
    @location(1) radius: f32,
    // From its middle to one end.
    @location(2) streak: vec3f,
    @location(3) opacity: f32,
    @location(4) color: vec3f,
    @location(5) emission: vec3f,
}

struct Sprite {
    @builtin(position) clip: vec4f,
    // Along the streak and across it, in radii; the streak's half length; and the opacity.
    @location(0) shape: vec4f,
    // Of its near side, and one over the metres through it.
    @location(1) @interpolate(flat) depth: vec2f,
    @location(2) radiance: vec3f,
}

struct SpriteCorner {
    sprite: Sprite,
    position: vec3f,
}

struct SpriteOutput {
    @location(0) color: vec4f,
    //opengl @builtin(frag_depth) depth: f32,
}

// A quad that faces the camera, on the near side of the ball.
fn sprite_corner(corner: u32, in: SpriteInstance) -> SpriteCorner {
    let ray = camera_ray(in.middle);
    let half_axis = in.streak - ray * dot(in.streak, ray);
    let along = normalize_or(half_axis, normalize_or(cross(ray, vec3f(0.01, 1.0, 0.0)), vec3f(1.0, 0.0, 0.0)));
    let half_length = length(half_axis) / in.radius;
    let local = (vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0) * vec2f(half_length + 1.0, 1.0);
    let position = in.middle + (along * local.x + cross(ray, along) * local.y) * in.radius;
    let depth = view_depth(in.middle);
    // Drawn nearer along the same rays, so that the depth test spares what only its far side is behind.
    let nearer = mix(position * max(1.0 - in.radius / depth, 0.1), position - ray * in.radius, lighting.orthographic);
    let shape = vec4f(local, half_length, in.opacity);
    let sprite = Sprite(lighting.clip_from_eye * vec4f(nearer, 1.0), shape, vec2f(depth - in.radius, 0.5 / in.radius), vec3f(0.0));
    return SpriteCorner(sprite, mix(in.middle, position, 0.5));
}

// At this pixel. It fades into a surface that passes through it.
fn sprite_opacity(in: Sprite) -> f32 {
    let from_axis = vec2f(in.shape.x - clamp(in.shape.x, -in.shape.z, in.shape.z), in.shape.y);
    let inside = max(1.0 - dot(from_axis, from_axis), 0.0);
    let projected = lighting.eye_from_pixel * vec4f(in.clip.xy, textureLoad(depths, vec2i(in.clip.xy), 0).r, 1.0);
    let before_surface = saturate((view_depth(projected.xyz) / max(projected.w, 1e-12) - in.depth.x) * in.depth.y);
    return in.shape.w * inside * inside * before_surface;
}

fn sprite_output(in: Sprite, color: vec4f) -> SpriteOutput {
    return SpriteOutput(
        color,
        //opengl 1.0,
    );
}
