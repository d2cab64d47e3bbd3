// Follows a path's ray to its next surface, as `follow` in src/trace/wave.rs and `matt_light_from` in matt.rs do.
//import emitters
//import hit_surface
//import irradiance_cache
//import lobes
//import path

// Radians. A path that has spread over more is blurred, and one over a tenth of it hides sharp highlights.
const MAX_SPREAD = 0.15;
// After so many surfaces, the next one is matt.
const MAX_SHARP_DEPTH = 16u;
// Up to this depth, a blurred path from a smooth lobe still scatters truly off metal.
const MAX_METAL_DEPTH = 2u;
// A reflection of a rougher non-metal's own reflection cannot be told from its colour.
const MAX_FOLLOWED_ROUGHNESS = 0.3;
// A ray ends after passing through so many surfaces.
const MAX_CROSSINGS = 16u;

// About what a smooth and a wholly rough non-metal reflect of even light, before any reaches their colour.
const SMOOTH_ALBEDO = 0.09;
const ROUGH_ALBEDO = 0.02;

struct Arrival {
    // What the ray has found glowing, times its path's weight.
    emitted: vec3f,
    vertex: PathVertex,
}

// A ray's share of an emitter that a shadow ray finds with this density.
fn share_of_emitter(path: Path, density: f32) -> f32 {
    return select(1.0, power_heuristic(path.drawn_density, density), path.drawn_density > 0.0);
}

fn sky_at_end(path: Path) -> vec3f {
    let share = share_of_emitter(path, sky_density(path.drawn_from, path.direction));
    if path_has(path, MATT) {
        let is_caustic = path_has(path, MIRRORED_BY_GLASS) && bright_sky_density(path.direction) > 0.0;
        return blurred_sky(path.direction) * share * f32(!is_caustic);
    }
    return select(sharp_sky(path.direction) * share, backdrop(path.direction), path_has(path, UNREFLECTED));
}

fn is_leaving_solid(hit: Hit) -> bool {
    return !hit.is_front && materials[material_of(hit)].transmission > 0.0 && materials[material_of(hit)].thickness > 0.0;
}

// The back of a one-sided surface stops a reflection as it stops light, but the camera sees through it.
fn is_hidden(hit: Hit, is_unreflected: bool) -> bool {
    let is_culled = !hit.is_front && !material_has(material_of(hit), DOUBLE_SIDED) && !is_leaving_solid(hit);
    if is_unreflected {
        return is_culled || !part_has(hit.point.part, CAMERA_VISIBLE);
    }
    return is_culled && !part_has(hit.point.part, OPAQUE_PART);
}

fn push_crossing(path: Path) {
    var next = path;
    next.crossings++;
    if next.crossings < MAX_CROSSINGS {
        push_path(next);
    }
}

fn pass_through(path: Path, hit: Hit, tint: vec3f) {
    var next = path;
    next.near = hit.distance + hit.clearance;
    next.weight *= tint;
    push_crossing(next);
}

// A blurred ray passes straight through glass and through what casts no shadow, as a shadow ray does. What glass does not
// let pass, it mirrors.
fn land_blurred(path: Path, hit: Hit, maps: Maps, surface: Surface) -> PathVertex {
    let material = materials[maps.material];
    let random = unit(hash(bitcast<u32>(hit.distance)));
    let glass_share = transmission_of(maps) * (1.0 - surface.metallic);
    let casts_shadow = part_has(hit.point.part, CASTS_SHADOW);
    if !casts_shadow || random < glass_share * material.face_transmittance {
        pass_through(path, hit, select(vec3f(1.0), shadow_tint_of(maps, surface.color), casts_shadow));
        return PathVertex();
    }
    var next = path;
    if random < glass_share {
        next.origin = outside_of(hit);
        next.direction = reflect(path.direction, hit.face_normal);
        next.near = 0.0;
        next.flags |= MIRRORED_BY_GLASS;
        next.drawn_density = 0.0;
        push_crossing(next);
        return PathVertex();
    }
    let base = mix(SMOOTH_ALBEDO, ROUGH_ALBEDO, surface.roughness);
    let gloss = base * material.specular * (1.0 - surface.metallic) + SMOOTH_ALBEDO * material.coat;
    let albedo = mix(surface.color, vec3f(1.0), gloss);
    // A smooth lobe sends the light of suns and lamps one way, as a caustic.
    let diffuse = dot(surface.color, vec3f(1.0)) * (1.0 - gloss) * (1.0 - surface.metallic);
    let direct_share = mix(diffuse / max(dot(albedo, vec3f(1.0)), 1e-9), 1.0, surface.roughness * surface.roughness);
    next.weight *= albedo;
    var vertex = matt_vertex(next, outside_of(hit), hit.face_normal, hit.face_normal, direct_share);
    vertex.is_some = !material_has(maps.material, UNLIT) && max_component(next.weight) > 0.0;
    vertex.distance = hit.distance;
    return vertex;
}

fn land_sharp(path: Path, hit: Hit, maps: Maps, surface: Surface) -> PathVertex {
    let frame = tangent_frame(hit, maps);
    let is_inside = is_leaving_solid(hit);
    let has_own_reflection = surface.roughness <= MAX_FOLLOWED_ROUGHNESS || surface.metallic > 0.5 || is_inside;
    var vertex: PathVertex;
    vertex.is_some = !material_has(maps.material, UNLIT);
    vertex.path = path;
    if path.depth == 1u {
        vertex.path.cell_size = usual_cell_size(path.origin);
    }
    vertex.path.cell_size += hit.distance * max(scene.cell_sizes.per_distance, path.spread);
    vertex.outside = outside_of(hit);
    vertex.beyond = beyond_of(hit);
    vertex.surface = finished_surface(surface, frame, maps);
    vertex.layers = layers_of(frame, maps);
    vertex.toward_eye = -path.direction;
    vertex.lobes = BASE * u32(has_own_reflection)
        + COAT * u32(materials[maps.material].coat > 0.0)
        + TRANSMISSION * u32(vertex.layers.is_transmissive)
        + INSIDE * u32(is_inside)
        + BLURRED * u32(path.spread > MAX_SPREAD / 10.0);
    vertex.has_matt_part = !is_inside;
    vertex.direct_share = f32(!is_inside);
    return vertex;
}

// A ray that goes straight on is pushed again, and finds no vertex yet.
fn follow(start: Path, mask: u32) -> Arrival {
    var path = start;
    let hit = first_hit(Ray(path.origin, path.direction, path.near, FAR, mask));
    if path_has(path, CAUGHT) && !(hit.is_some && is_hidden(hit, false)) {
        if !hit.is_some || !part_has(hit.point.part, CAMERA_VISIBLE) || material_has(material_of(hit), SHADOW_CATCHER) {
            return Arrival();
        }
        path.flags &= ~CAUGHT;
        path.drawn_density = 0.0;
    }
    let is_blurred = path.spread > MAX_SPREAD;
    if !hit.is_some {
        path.flags |= MATT * u32(is_blurred);
        return Arrival(path.weight * sky_at_end(path), PathVertex());
    }

    let maps = maps_at(hit.point, !path_has(path, MATT) && !is_blurred);
    let color = base_color_of(maps).rgb;
    var surface = Surface(saturate(color), UP, hit.face_normal, roughness_of(maps), metallic_of(maps), 0.0, 1.0, false, false);
    // Metal in metal is plain to see, even through a rough reflection.
    let is_seen_as_metal = path.depth <= MAX_METAL_DEPTH && path_has(path, FROM_SMOOTH_LOBE) && surface.metallic > 0.5;
    if !path_has(path, CAUGHT) && ((is_blurred && !is_seen_as_metal) || path.depth >= MAX_SHARP_DEPTH) {
        path.flags |= MATT;
    }
    if !path_has(path, MATT) {
        if is_hidden(hit, path_has(path, UNREFLECTED) && !path_has(path, CAUGHT)) {
            pass_through(path, hit, vec3f(1.0));
            return Arrival();
        }
        // Beer and Lambert's law.
        path.weight *= exp(-materials[maps.material].absorption * hit.distance * f32(is_leaving_solid(hit)));
    }

    var arrival: Arrival;
    let emission = emission_of(maps, color, hit.is_front);
    let is_caustic = path_has(path, MIRRORED_BY_GLASS) && part_has(hit.point.part, SAMPLED);
    if max_component(emission) > 0.0 && !is_caustic {
        arrival.emitted = path.weight * emission * share_of_emitter(path, hit_density(path.drawn_from, hit));
    }
    if path_has(path, MATT) {
        arrival.vertex = land_blurred(path, hit, maps, surface);
    } else {
        arrival.vertex = land_sharp(path, hit, maps, surface);
    }
    return arrival;
}
