// The scatter pass: shades the surfaces that rays have hit, and draws the directions that their paths go on in.
// Each pixel answers one `Query` of src/trace/scatter.rs with one `Response`.
//import lamp
//import scattering

@group(0) @binding(0) var queries: texture_2d<u32>;
// A `Lamp` in each row.
@group(0) @binding(1) var lamps: texture_2d<f32>;

struct Response {
    @location(0) light: vec4u,
    @location(1) reflection: vec4u,
    @location(2) transmission: vec4u,
}

@vertex
fn fullscreen_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return fullscreen_corner(corner);
}

// The largest mantissa has its top bit set. The factor keeps it from rounding up past 8 bits.
fn pack_rgbe(light: vec3f) -> u32 {
    let color = select(vec3f(0.0), min(light, vec3f(1e30)), light > vec3f(0.0));
    let exponent = max(bitcast<u32>(max_component(color) * 1.004) >> 23u, 8u) - 7u;
    let mantissas = vec3u(color / bitcast<f32>(exponent << 23u) + 0.5);
    return mantissas.r | (mantissas.g << 8u) | (mantissas.b << 16u) | (exponent << 24u);
}

// With no place and no shadow map.
fn read_lamp(index: u32) -> Lamp {
    let row = i32(index);
    let x_axis = textureLoad(lamps, vec2i(2, row), 0);
    let y_axis = textureLoad(lamps, vec2i(3, row), 0);
    let z_axis = textureLoad(lamps, vec2i(4, row), 0);
    var lamp: Lamp;
    lamp.inverse_range = textureLoad(lamps, vec2i(1, row), 0).w;
    lamp.x_axis = x_axis.xyz;
    lamp.cone_scale = x_axis.w;
    lamp.y_axis = y_axis.xyz;
    lamp.cone_offset = y_axis.w;
    lamp.z_axis = z_axis.xyz;
    lamp.radius_squared = z_axis.w;
    lamp.profile_row = textureLoad(lamps, vec2i(6, row), 0).x;
    return lamp;
}

@fragment
fn scatter_fragment(@builtin(position) pixel: vec4f) -> Response {
    let first = vec2i(pixel.xy) * vec2i(4, 1);
    let surface = unpack_surface(textureLoad(queries, first, 0));
    var layers = NO_LAYERS;
    if HAS_LAYERS {
        layers = unpack_layers(textureLoad(queries, first + vec2i(1, 0), 0));
    }
    let directions = textureLoad(queries, first + vec2i(2, 0), 0);
    let last = textureLoad(queries, first + vec2i(3, 0), 0);
    let lobes = last.w;
    let toward_eye = unpack_direction(directions.x);
    let brdf = prepare_brdf(surface, layers, toward_eye);

    var sun = vec3f(0.0);
    if HAS_SUN {
        sun = evaluate_brdf(brdf, unpack_direction(directions.z), highlight_alpha(lobes));
    }
    var lamp = vec3f(0.0);
    if LAMP_COUNT > 0 {
        let to_lamp = bitcast<vec3f>(last.xyz);
        let attenuation = lamp_attenuation(read_lamp(last.w >> 16u), -to_lamp);
        lamp = evaluate_brdf(brdf, normalize_or(to_lamp, UP), highlight_alpha(lobes)) * attenuation;
    }

    let reflector = reflector_of(brdf, lobes);
    let steps = vec3u(directions.w & 0xffffu, directions.w >> 16u, (last.w >> 6u) & 1023u);
    let random = (vec3f(steps) + 0.5) / vec3f(65536.0, 65536.0, 1024.0);
    let scattered = sample_lobes(surface, layers, reflector, lobes, random);
    let emitter = reflection_toward(reflector, unpack_direction(directions.y));

    let densities = bitcast<vec2u>(vec2f(scattered.reflection_density, emitter.density));
    return Response(
        vec4u(pack_rgbe(sun), pack_rgbe(lamp), pack_rgbe(emitter.value), pack_rgbe(unfollowed_albedo(brdf, lobes))),
        vec4u(pack_rgbe(scattered.reflection_weight), pack_direction(scattered.reflected), densities),
        vec4u(pack_rgbe(scattered.transmission_weight), pack_direction(scattered.transmitted), 0u, 0u),
    );
}
