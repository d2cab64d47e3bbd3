// Rain and spray: translucent capsules. Like glass they multiply what lies behind them and then add their own light, which
// is shared out among those that overlap (McGuire and Bavoil, 2013), so they need no sorting.
//import glass

struct Droplet {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    // Along the capsule and across it, in its radius.
    @location(1) within: vec2f,
    @location(2) @interpolate(flat) half_length: f32,
    // With its optical depth.
    @location(3) @interpolate(flat) color: vec4f,
}

@vertex
fn droplet_vertex(@builtin(vertex_index) corner: u32, @location(0) start: vec4f, @location(1) end: vec4f, @location(2) color: vec3f) -> Droplet {
    let middle = (start.xyz + end.xyz) / 2.0;
    let ray = ray_through(middle);
    let depth = dot(middle, lighting.forward);
    let half = (end.xyz - middle) - ray * dot(end.xyz - middle, ray);
    let along = normalize_or(half, normalize_or(cross(ray, vec3f(0.01, 1.0, 0.0)), vec3f(1.0, 0.0, 0.0)));
    let radius = max(start.w, 0.6 * (lighting.pixel_size.x + lighting.pixel_size.y * depth));
    let half_length = length(half) / radius;
    let within = (vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0) * vec2f(half_length + 1.0, 1.0);
    let position = middle + (along * within.x + cross(ray, along) * within.y) * radius - ray * start.w;
    // Drawn wider, it is fainter by as much. One at the lens would fill the picture, and fades.
    let area = start.w * (start.w + length(half)) / (radius * (radius + length(half))) * saturate(depth / (8.0 * start.w) - 0.5);
    return Droplet(lighting.clip_from_eye * vec4f(position, 1.0), position, within, half_length, vec4f(color, -log(1.0 - 0.99 * end.w * area)));
}

// Where a pixel lies on the capsule's outline, with the height of its surface there.
fn on_droplet(in: Droplet) -> vec3f {
    let flat = vec2f(in.within.x - clamp(in.within.x, -in.half_length, in.half_length), in.within.y);
    let is_seen = !IS_REFLECTED || dot(lighting.mirror, vec4f(in.position, 1.0)) > 0.0;
    return vec3f(flat, sqrt(max(1.0 - dot(flat, flat), 0.0)) * f32(is_seen));
}

fn blended_droplet(in: Droplet, color: vec4f) -> Blended {
    return Blended(
        color,
        //opengl depth_at(lighting.clip_from_eye, in.position),
    );
}

@fragment
fn let_by_droplet(in: Droplet) -> Blended {
    return blended_droplet(in, vec4f(vec3f(exp(-in.color.a * on_droplet(in).z)), 1.0));
}

@fragment
fn light_droplet(in: Droplet) -> Blended {
    let ray = ray_through(in.position);
    let shape = on_droplet(in);
    // A drop scatters most of its light onward, so it shines against a lamp.
    let glows = vec3f(0.35 / PI);
    var radiance = lit_by_lamps(in.position, vec3f(0.0), prepare_shading(Surface(vec3f(0.0), -ray, -ray, 1.0, 0.0, 0.0, 1.0, true), NO_LAYERS, -ray), glows, 0u, in.clip.xy);
    if IS_FIRST {
        radiance += glow() * (1.5 - 0.5 * shape.z);
    }
    if HAS_SUN {
        var air = Surface();
        air.is_ground = true;
        radiance += glows * (1.5 + 3.0 * pow(saturate(dot(ray, lighting.toward_sun)), 6.0)) * sunlight_at(in.position, air, in.clip.xy);
    }
    let left = clamp(transmittance_at(in.clip.xy).g, 1e-4, 0.999);
    let share = in.color.a * shape.z * (1.0 - left) / -log(left);
    return blended_droplet(in, vec4f(radiance * in.color.rgb * share * fog_clearness(span_to(in.position, ray)) * stencil_at(in.clip.xy), 0.0));
}
