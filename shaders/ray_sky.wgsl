// The sky, for rays that reach it and for aiming rays at it. It follows sky.rs, distribution.rs and portals.rs in src/trace.
//import ray_scene

// An octahedral map, and then a value for each of its rows. The last channel has the chance of each texel and all before
// it in its row, and of each row and all before it.
@group(2) @binding(10) var<storage> sky_map: array<vec4f>;

const SKY_SIDE = 128u;
const FIRST_ROW_SUM = SKY_SIDE * SKY_SIDE;

struct ChosenBin {
    index: u32,
    // What is left of the random number.
    within: f32,
}

fn sky_texel(direction: vec3f) -> u32 {
    let place = (octahedral_from_direction(to_sky_space(scene.sky, direction)) + 1.0) * (f32(SKY_SIDE) / 2.0);
    let texel = min(vec2u(place), vec2u(SKY_SIDE - 1u));
    return texel.y * SKY_SIDE + texel.x;
}

// Blurred by about a degree.
fn blurred_sky(direction: vec3f) -> vec3f {
    if scene.has_panorama == 0u {
        return scene.sky_map_tint;
    }
    return sky_map[sky_texel(direction)].rgb * scene.sky_map_tint;
}

fn sharp_sky(direction: vec3f) -> vec3f {
    return select(sky_level(scene.sky, direction, 0.0), vec3f(1.0), scene.has_panorama == 0u) * scene.sky.light_tint;
}

fn backdrop(direction: vec3f) -> vec3f {
    return select(sky_backdrop(scene.sky, direction), vec3f(1.0), scene.has_backdrop == 0u) * scene.sky.backdrop_tint;
}

fn sum_before(index: u32) -> f32 {
    return select(sky_map[max(index, 1u) - 1u].w, 0.0, index % SKY_SIDE == 0u);
}

// Among one row of running sums.
fn choose_bin(first: u32, random: f32) -> ChosenBin {
    let wanted = min(random, 0.9999998) * sky_map[first + SKY_SIDE - 1u].w;
    var index = 0u;
    for (var stride = SKY_SIDE / 2u; stride > 0u; stride /= 2u) {
        index += select(0u, stride, sky_map[first + index + stride - 1u].w <= wanted);
    }
    let before = sum_before(first + index);
    // Clear of the bin's edges, so that the direction finds the same bin again.
    return ChosenBin(index, clamp((wanted - before) / max(sky_map[first + index].w - before, TINY), 1e-3, 0.999));
}

fn sample_bright_sky(point: vec2f) -> vec3f {
    let row = choose_bin(FIRST_ROW_SUM, point.y);
    let column = choose_bin(row.index * SKY_SIDE, point.x);
    let place = vec2f(f32(column.index) + column.within, f32(row.index) + row.within);
    var unturned = scene.sky;
    unturned.rotation.y = -unturned.rotation.y;
    return to_sky_space(unturned, direction_from_octahedral(place * 2.0 / f32(SKY_SIDE) - 1.0));
}

// Per steradian.
fn bright_sky_density(direction: vec3f) -> f32 {
    if scene.has_bright_sky == 0u {
        return 0.0;
    }
    let texel = sky_texel(direction);
    let sum = dot(abs(to_sky_space(scene.sky, direction)), vec3f(1.0));
    let solid_angle = 4.0 / f32(SKY_SIDE * SKY_SIDE) * sum * sum * sum;
    return (sky_map[texel].w - sum_before(texel)) / solid_angle;
}

// About its solid angle. It has none from outside.
fn portal_importance(portal: Portal, origin: vec3f) -> f32 {
    let offset = portal.centre - origin;
    let area = portal.width * portal.height;
    let squared = dot(offset, offset) + area;
    return area * max(dot(offset, portal.outward), 0.0) / (squared * sqrt(squared));
}

// Zero if none faces the origin.
fn sample_portals(origin: vec3f, point: vec2f) -> vec3f {
    var total = 0.0;
    for (var index = 0u; index < scene.portal_count; index++) {
        total += portal_importance(scene.portals[index], origin);
    }
    var wanted = point.x * total;
    for (var index = 0u; index < scene.portal_count; index++) {
        let portal = scene.portals[index];
        let own = portal_importance(portal, origin);
        if wanted < own {
            let place = (vec2f(wanted / own, point.y) - 0.5) * vec2f(portal.width, portal.height);
            return normalize_or(portal.centre + portal.across * place.x + portal.up * place.y - origin, vec3f(0.0));
        }
        wanted -= own;
    }
    return vec3f(0.0);
}

// Per steradian.
fn portals_density(origin: vec3f, direction: vec3f) -> f32 {
    var total = 0.0;
    var weighted = 0.0;
    for (var index = 0u; index < scene.portal_count; index++) {
        let portal = scene.portals[index];
        let importance = portal_importance(portal, origin);
        let cosine = dot(direction, portal.outward);
        let distance = dot(portal.centre - origin, portal.outward) / max(cosine, 1e-9);
        let offset = origin - portal.centre + direction * distance;
        let place = vec2f(dot(portal.across, offset), dot(portal.up, offset));
        total += importance;
        if cosine > 0.0 && distance > 0.0 && all(abs(place) <= vec2f(portal.width, portal.height) / 2.0) {
            weighted += importance * distance * distance / (cosine * portal.width * portal.height);
        }
    }
    return weighted / max(total, TINY);
}

// Through a portal, or toward a bright part. It may be zero.
fn sample_sky(origin: vec3f, point: vec2f) -> vec3f {
    if point.x < scene.portal_share {
        return sample_portals(origin, vec2f(point.x / scene.portal_share, point.y));
    }
    return sample_bright_sky(vec2f((point.x - scene.portal_share) / (1.0 - scene.portal_share), point.y));
}

// With which an emitter sample gives a direction on the sky.
fn sky_density(origin: vec3f, direction: vec3f) -> f32 {
    return scene.sky_share * mix(bright_sky_density(direction), portals_density(origin, direction), scene.portal_share);
}
