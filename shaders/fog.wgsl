// Height fog: the light that it takes from a ray, and the light that it scatters into it once.
//import lights

// A stretch of a ray from the eye.
struct Span {
    start: vec3f,
    ray: vec3f,
    length: f32,
}

fn span_to(position: vec3f, ray: vec3f) -> Span {
    let length = path_to(position, ray);
    return Span(position - ray * length, ray, length);
}

fn fog_height(y: f32) -> f32 {
    return (lighting.fog.eye_height + y) * lighting.fog.thinning;
}

fn fog_density(y: f32) -> f32 {
    return lighting.fog.density * exp(-max(fog_height(y), 0.0));
}

// The integral of the density over the first `length` metres. Below the floor it is even.
fn fog_depth(span: Span, length: f32) -> f32 {
    let ends = vec2f(fog_height(span.start.y), fog_height(span.start.y + span.ray.y * length));
    let below = min(ends, vec2f(0.0)) - exp(-max(ends, vec2f(0.0)));
    let climb = ends.y - ends.x;
    let mean = select((below.y - below.x) / climb, exp(-max(ends.x + climb / 2.0, 0.0)), abs(climb) < 0.01);
    return lighting.fog.density * length * mean;
}

fn fog_clearness(span: Span) -> f32 {
    if HAS_FOG {
        return exp(-fog_depth(span, span.length));
    }
    return 1.0;
}

// Henyey and Greenstein (1941), for the cosine between the ray and the way to the light.
fn fog_phase(cosine: f32) -> f32 {
    let g = lighting.fog.anisotropy;
    let spread = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (4.0 * PI * spread * sqrt(spread));
}

// The part of a span that can lie inside a spot's cone.
fn within_cone(lamp: Lamp, span: Span) -> vec2f {
    let cosine = -lamp.y.w / max(lamp.x.w, 1e-9);
    let offset = span.start - lamp.position;
    let along = -vec2f(dot(span.ray, lamp.z.xyz), dot(offset, lamp.z.xyz));
    let a = along.x * along.x - cosine * cosine;
    let b = along.x * along.y - cosine * cosine * dot(span.ray, offset);
    let c = along.y * along.y - cosine * cosine * dot(offset, offset);
    let root = sqrt(max(b * b - a * c, 0.0)) * vec2f(-1.0, 1.0);
    let crossings = (root - b * sign_not_zero(vec2f(a))) / max(abs(a), 1e-9);
    let one_ended = select(vec2f(0.0, crossings.x), vec2f(crossings.y, span.length), along.x > 0.0);
    let inside = select(vec2f(0.0, span.length), select(crossings, one_ended, a > 0.0), cosine > 0.05);
    return clamp(inside, vec2f(0.0), vec2f(span.length));
}

// One point, drawn evenly by the angle that the lamp sees it at (Kulla and Fajardo, 2012).
fn beam(lamp: Lamp, span: Span, chance: f32, pixel: vec2f) -> vec3f {
    let closest = dot(lamp.position - span.start, span.ray);
    let miss = max(distance(span.start + span.ray * closest, lamp.position), max(sqrt(lamp.z.w), 1e-3));
    let angles = atan((within_cone(lamp, span) - closest) / miss);
    let past = miss * tan(mix(angles.x, angles.y, chance));
    let point = span.start + span.ray * (closest + past);
    let squared = miss * miss + past * past;
    let scattered = fog_density(point.y) * fog_phase(-past * inverseSqrt(squared)) * exp(-fog_depth(span, closest + past));
    return lamplight_at(lamp, point, vec3f(0.0), pixel) * (scattered * max(angles.y - angles.x, 0.0) * squared / miss);
}

fn sunlight_in_air(span: Span, chance: f32, pixel: vec2f) -> vec3f {
    // Points are drawn as thickly as an even fog would scatter them, so air that is all in the sun has no noise.
    let near = min(span.length, 300.0);
    let density = max(fog_depth(span, near) / max(near, 1e-6), 1e-3);
    let along = -log(1.0 - chance * (1.0 - exp(-density * span.length))) / density;
    var air = Surface();
    air.is_ground = true;
    return sunlight_at(span.start + span.ray * along, air, pixel);
}

fn fog_light(span: Span, pixel: vec2f) -> vec3f {
    let chance = fract(pixel_noise(pixel) + lighting.fog.choice) * 0.9999;
    var even = vec3f(0.0);
    if IS_FIRST {
        even = glow();
    }
    if HAS_SUN {
        let sunlight = sunlight_in_air(span, chance / 2.0, pixel) + sunlight_in_air(span, 0.5 + chance / 2.0, pixel);
        even += sunlight / 2.0 * fog_phase(dot(span.ray, lighting.toward_sun));
    }
    var radiance = even * (1.0 - fog_clearness(span));
    if LAMPS > 0 { radiance += beam(lighting.lamps[0], span, chance, pixel); }
    if LAMPS > 1 { radiance += beam(lighting.lamps[1], span, chance, pixel); }
    if LAMPS > 2 { radiance += beam(lighting.lamps[2], span, chance, pixel); }
    if LAMPS > 3 { radiance += beam(lighting.lamps[3], span, chance, pixel); }
    if LAMPS > 4 { radiance += beam(lighting.lamps[4], span, chance, pixel); }
    if LAMPS > 5 { radiance += beam(lighting.lamps[5], span, chance, pixel); }
    return radiance * lighting.fog.color;
}
