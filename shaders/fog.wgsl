// Height fog: the light that it takes from a ray, and its single scattering into it.
//import screen

// The sun's shadows are sampled as if the fog kept the mean density that it has over this many metres.
const FOG_SAMPLING_METRES = 300.0;

// Metres along a segment.
struct Interval {
    start: f32,
    end: f32,
}

// Over the first `length` metres.
fn fog_optical_depth(segment: Segment, length: f32) -> f32 {
    return fog_depth_between(lighting.fog, segment.start, segment.start + segment.ray * length);
}

fn fog_transmittance(segment: Segment) -> f32 {
    if HAS_FOG {
        return exp(-fog_optical_depth(segment, segment.length));
    }
    return 1.0;
}

// Henyey and Greenstein (1941), for the cosine between the ray and the way to the light.
fn fog_phase(cosine: f32) -> f32 {
    let g = lighting.fog.anisotropy;
    let spread = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (4.0 * PI * spread * sqrt(spread));
}

// The part of a segment that can lie inside a spot's cone. The crossings solve a t² + 2 b t + c = 0.
fn within_cone(lamp: Lamp, segment: Segment) -> Interval {
    let cosine = -lamp.cone_offset / max(lamp.cone_scale, 1e-9);
    let offset = segment.start - lamp.position;
    let ray_along = -dot(segment.ray, lamp.z_axis);
    let start_along = -dot(offset, lamp.z_axis);
    let a = ray_along * ray_along - cosine * cosine;
    let b = ray_along * start_along - cosine * cosine * dot(segment.ray, offset);
    let c = start_along * start_along - cosine * cosine * dot(offset, offset);
    let root = sqrt(max(b * b - a * c, 0.0)) * vec2f(-1.0, 1.0);
    let crossings = (root - b * sign_not_zero(vec2f(a))) / max(abs(a), 1e-9);
    // A ray nearer to the axis than the cone is crosses it only once.
    let one_ended = select(vec2f(0.0, crossings.x), vec2f(crossings.y, segment.length), ray_along > 0.0);
    let is_spot = cosine > 0.05;
    let inside = select(vec2f(0.0, segment.length), select(crossings, one_ended, a > 0.0), is_spot);
    return Interval(clamp(inside.x, 0.0, segment.length), clamp(inside.y, 0.0, segment.length));
}

// From one point, by equiangular sampling (Kulla and Fajardo, 2012).
fn lamp_in_scattering(lamp: Lamp, segment: Segment, random: f32, pixel: vec2f) -> vec3f {
    let closest = dot(lamp.position - segment.start, segment.ray);
    let miss = max(distance(segment.start + segment.ray * closest, lamp.position), max(sqrt(lamp.radius_squared), 1e-3));
    let lit = within_cone(lamp, segment);
    let first_angle = atan((lit.start - closest) / miss);
    let last_angle = atan((lit.end - closest) / miss);
    let past_closest = miss * tan(mix(first_angle, last_angle, random));
    let point = segment.start + segment.ray * (closest + past_closest);
    let squared = miss * miss + past_closest * past_closest;
    let phase = fog_phase(-past_closest * inverseSqrt(squared));
    let scattered = fog_density(lighting.fog, point) * phase * exp(-fog_optical_depth(segment, closest + past_closest));
    // The last three factors are one over the point's probability density.
    let weight = scattered * max(last_angle - first_angle, 0.0) * squared / miss;
    return lamp_illuminance(lamp, point, vec3f(0.0), pixel) * weight;
}

// At one point, drawn as an even fog would scatter it, so that air which is all in the sun has no noise.
fn sun_illuminance_in_fog(segment: Segment, random: f32, pixel: vec2f) -> vec3f {
    let near = min(segment.length, FOG_SAMPLING_METRES);
    let density = max(fog_optical_depth(segment, near) / max(near, 1e-6), 1e-3);
    let along = -log(1.0 - random * (1.0 - exp(-density * segment.length))) / density;
    return sun_illuminance(segment.start + segment.ray * along, point_in_air(), pixel);
}

fn fog_in_scattering(segment: Segment, pixel: vec2f) -> vec3f {
    // Short of 1, which would draw a point at infinity.
    let random = fract(pixel_noise(pixel) + lighting.fog.dither) * 0.9999;
    var distant = vec3f(0.0);
    if IS_FIRST_GROUP {
        distant = ambient_light();
    }
    if HAS_SUN {
        let nearer = sun_illuminance_in_fog(segment, random / 2.0, pixel);
        let farther = sun_illuminance_in_fog(segment, 0.5 + random / 2.0, pixel);
        distant += (nearer + farther) / 2.0 * fog_phase(dot(segment.ray, lighting.toward_sun));
    }
    var radiance = distant * (1.0 - fog_transmittance(segment));
    if LAMP_COUNT > 0 { radiance += lamp_in_scattering(lighting.lamps[0], segment, random, pixel); }
    if LAMP_COUNT > 1 { radiance += lamp_in_scattering(lighting.lamps[1], segment, random, pixel); }
    if LAMP_COUNT > 2 { radiance += lamp_in_scattering(lighting.lamps[2], segment, random, pixel); }
    if LAMP_COUNT > 3 { radiance += lamp_in_scattering(lighting.lamps[3], segment, random, pixel); }
    if LAMP_COUNT > 4 { radiance += lamp_in_scattering(lighting.lamps[4], segment, random, pixel); }
    if LAMP_COUNT > 5 { radiance += lamp_in_scattering(lighting.lamps[5], segment, random, pixel); }
    return radiance * lighting.fog.color;
}
