// Chooses a point on a sun or on a lamp, for a shadow ray to aim at. It follows src/trace/lights.rs.
//import hit_material
//import lamp

struct RaySun {
    direction: vec3f,
    // The sine of half its width.
    radius: f32,
    illuminance: vec3f,
}

struct RayLamp {
    lamp: Lamp,
    position: vec3f,
    radius: f32,
    // Nothing within so many metres shadows it.
    clearance: f32,
}

@group(2) @binding(8) var<storage> suns: array<RaySun>;
@group(2) @binding(9) var<storage> ray_lamps: array<RayLamp>;

// A light just below a triangle's horizon can still be above its shading normal's.
const MIN_FACING = 0.05;

struct LightSample {
    direction: vec3f,
    // Of its shadow ray.
    reach: f32,
    // Lux, divided by the chance of this sample. It is 0 if there is no light.
    illuminance: vec3f,
    // Per steradian, for an emitter.
    density: f32,
}

fn facing(cosine: f32) -> f32 {
    return saturate(cosine + MIN_FACING);
}

// The suns come first.
fn light_count() -> u32 {
    return scene.sun_count + scene.lamp_count;
}

// Points even on the disc's projection, each divided by its cosine, give a facing surface exactly its lux.
fn point_on_sun(sun: RaySun, point: vec2f) -> LightSample {
    let offset = in_disc_around(sun.direction, point) * sun.radius;
    let cosine = sqrt(max(1.0 - dot(offset, offset), 1e-6));
    return LightSample(sun.direction * cosine + offset, FAR, sun.illuminance / cosine, 0.0);
}

fn point_on_lamp(lamp: RayLamp, origin: vec3f, point: vec2f) -> LightSample {
    let to_centre = lamp.position - origin;
    let offset = to_centre + in_disc_around(normalize_or(to_centre, UP), point) * lamp.radius;
    let illuminance = lamp.lamp.intensity * lamp_attenuation(lamp.lamp, -offset);
    return LightSample(normalize_or(offset, UP), length(offset) - lamp.clearance, illuminance, 0.0);
}

fn point_on_light(light: u32, origin: vec3f, point: vec2f) -> LightSample {
    if light < scene.sun_count {
        return point_on_sun(suns[light], point);
    }
    return point_on_lamp(ray_lamps[light - scene.sun_count], origin, point);
}

// Whether some of the lamp's disc has the point within its cone and its range.
fn may_light(lamp: RayLamp, point: vec3f) -> bool {
    let offset = point - lamp.position;
    let distance = length(offset);
    let cone = lamp.lamp.cone_offset * distance + (lamp.radius - dot(lamp.lamp.z_axis, offset)) * lamp.lamp.cone_scale;
    return distance * lamp.lamp.inverse_range < 1.0 && cone >= 0.0;
}

// About the lux that it gives a surface.
fn light_importance(light: u32, origin: vec3f, normal: vec3f) -> f32 {
    if light < scene.sun_count {
        let sun = suns[light];
        return luminance(sun.illuminance) * facing(dot(sun.direction, normal) + sun.radius);
    }
    let lamp = ray_lamps[light - scene.sun_count];
    let offset = lamp.position - origin;
    let squared = max(dot(offset, offset), max(lamp.lamp.radius_squared, 1e-12));
    let cosine = (dot(offset, normal) + lamp.radius) * inverseSqrt(squared);
    return luminance(lamp.lamp.intensity) * facing(cosine) / squared * f32(may_light(lamp, origin));
}

// One of the lights from `first` up to `end`, with a chance in proportion to its importance.
fn sample_lights(first: u32, end: u32, origin: vec3f, normal: vec3f, point: vec2f) -> LightSample {
    var total = 0.0;
    for (var light = first; light < end; light++) {
        total += light_importance(light, origin, normal);
    }
    var wanted = point.x * total;
    for (var light = first; light < end; light++) {
        let own = light_importance(light, origin, normal);
        if wanted < own {
            var chosen = point_on_light(light, origin, vec2f(wanted / own, point.y));
            chosen.illuminance *= total / own;
            return chosen;
        }
        wanted -= own;
    }
    return LightSample();
}
