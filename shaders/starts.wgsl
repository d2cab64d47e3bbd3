// Finds where each texel's rays start, and which lights a wall beside it hides.
// It follows receiver.rs and contact.rs in src/trace, which explain the constants.
//import direct_lights
//import hit
//import lobes
//import receiver

const MESH_PIXELS = 1.0;
const GROUND_PIXELS = 8.0;
const DRIVER_PIXELS = 6.0;
const PULL_PIXELS = 0.1;
const PARALLEL_COSINE = 0.7;

const MAX_CONTACT_LIGHTS = 32u;
const CONTACT_PIXELS = 10.0;
const LEDGE_PIXELS = 4.0;
const MAX_PENUMBRA_PIXELS = 3.0;
const MIN_WIDTH = 0.02;

fn rounding_at(receiver: Receiver) -> f32 {
    return HIT_ROUNDING * (max_component(abs(receiver.position)) + 1.0);
}

// Whether the camera could not have seen the point through `above`.
fn blocks_sight(receiver: Receiver, origin: vec3f, above: Hit) -> bool {
    let reach = DRIVER_PIXELS * receiver.pixel / max(dot(receiver.surface.face_normal, receiver.toward_eye), 0.01);
    let in_sight = first_hit(Ray(origin, receiver.toward_eye, 0.0, reach, ANY_PART));
    let part = above.point.part;
    let is_same_face = in_sight.is_some && in_sight.point.part == part && in_sight.point.triangle == above.point.triangle;
    let is_culled = above.is_front && !material_has(material_of(above), DOUBLE_SIDED);
    return is_same_face && part_has(part, OPAQUE_PART) && part_has(part, CAMERA_VISIBLE) && !is_culled;
}

// Just off its surface, as rays see that. It steps through the surface if the point has turned out to be under it.
fn start_outside(receiver: Receiver) -> vec3f {
    let normal = receiver.surface.face_normal;
    let is_ground = receiver.surface.is_ground;
    let origin = receiver.position + receiver.toward_eye * (PULL_PIXELS * receiver.pixel) + normal * rounding_at(receiver);
    let pixels = select(DRIVER_PIXELS, GROUND_PIXELS / max(normal.y, 0.3), is_ground);
    let above = first_hit(Ray(origin, select(normal, UP, is_ground && normal.y > 0.3), 0.0, pixels * receiver.pixel, ANY_PART));
    var is_own = false;
    if above.is_some && is_ground {
        is_own = part_has(above.point.part, GROUND);
    } else if above.is_some && dot(above.face_normal, normal) < -PARALLEL_COSINE {
        is_own = above.distance <= MESH_PIXELS * receiver.pixel || blocks_sight(receiver, origin, above);
    }
    return select(origin, beyond_of(above), is_own);
}

fn start_beyond(receiver: Receiver, outside: vec3f) -> vec3f {
    let reach = 2.0 * (MESH_PIXELS * receiver.pixel + rounding_at(receiver));
    let own = first_hit(Ray(outside, -receiver.surface.face_normal, 0.0, reach, ANY_PART));
    return select(receiver.position, beyond_of(own), own.is_some);
}

fn find_contacts(receiver: Receiver, start: ptr<function, Start>) {
    let normal = receiver.surface.face_normal;
    let origin = (*start).outside;
    let pixel = receiver.pixel / max(dot(normal, receiver.toward_eye), 0.1);
    for (var light = 0u; light < min(light_count(), MAX_CONTACT_LIGHTS); light++) {
        let centre = point_on_light(light, origin, vec2f(0.5));
        var width = 0.0;
        var is_lit = dot(centre.direction, normal) >= -0.1;
        if light < scene.sun_count {
            width = suns[light].radius;
        } else {
            let lamp = ray_lamps[light - scene.sun_count];
            width = lamp.radius / distance(lamp.position, origin);
            is_lit = is_lit && may_light(lamp, origin);
        }
        if !is_lit {
            continue;
        }
        let reach = min(MAX_PENUMBRA_PIXELS * pixel / max(width, MIN_WIDTH), centre.reach);
        let hit = first_hit(Ray(origin, centre.direction, 0.0, reach, OPAQUE_PART));
        // These rays see one instant, and would freeze a mover's shadow. Only one that looms like a wall is worth that.
        let looms = parts[hit.point.part].diagonal > distance(origin, scene.cell_sizes.eye);
        if hit.is_some && (!part_has(hit.point.part, MOVES) || looms) {
            let is_beside = hit.distance * -dot(hit.face_normal, centre.direction) < CONTACT_PIXELS * pixel;
            let is_under_ledge = hit.distance * dot(centre.direction, normal) < LEDGE_PIXELS * pixel;
            (*start).blocked_anywhere |= 1u << light;
            (*start).blocked_beside |= u32(is_beside || is_under_ledge) << light;
        }
    }
}

@compute @workgroup_size(8, 8)
fn find_starts(@builtin(global_invocation_id) id: vec3u) {
    let texel = texel_of(id);
    if any(texel >= job.size) || (job.task == SMOOTH_TASK && smooth_lobes_at(texel) == 0u) {
        return;
    }
    let receiver = receiver_at(texel);
    var start: Start;
    if receiver.is_some {
        start.outside = start_outside(receiver);
        if job.task != SMOOTH_TASK {
            if !receiver.surface.is_ground {
                find_contacts(receiver, &start);
            }
        } else if has_lobe(smooth_lobes_at(texel), TRANSMISSION) {
            start.beyond = start_beyond(receiver, start.outside);
        }
    }
    starts[index_of(texel)] = start;
}
