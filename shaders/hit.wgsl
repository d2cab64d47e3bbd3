// Where a ray meets a surface, as in src/trace/hit.rs.
//import bvh

// About sixteen times a float's rounding. Every part is an instance here, so a ray is rounded on its way in too.
const HIT_ROUNDING = 2e-6;

struct Hit {
    is_some: bool,
    point: MeshPoint,
    distance: f32,
    position: vec3f,
    // On the ray's side.
    face_normal: vec3f,
    is_front: bool,
    // How far from the surface a ray must start, so as not to hit it again.
    clearance: f32,
}

fn first_hit(ray: Ray) -> Hit {
    var unused = vec3f(1.0);
    let crossing = find_crossing(ray, false, &unused);
    if !crossing.is_some {
        return Hit();
    }
    let point = crossing.point;
    let corners = mesh_corners(point.part, point.triangle);
    let sides = mat2x3f(corners[1] - corners[0], corners[2] - corners[0]);
    let matrix = parts[point.part].scene_from_mesh;
    let mesh_magnitudes = vec4f(abs(corners[0]) + abs(sides[0]) + abs(sides[1]), 1.0);
    let magnitudes = mesh_magnitudes * mat3x4f(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
    let normal = normalize_or(cross(vec4f(sides[0], 0.0) * matrix, vec4f(sides[1], 0.0) * matrix), -ray.direction);
    let faces_ray = dot(normal, ray.direction) < 0.0;

    var hit: Hit;
    hit.is_some = true;
    hit.point = point;
    hit.distance = crossing.distance;
    // A ray may cross a triangle just past its edge, which in a corner is behind the next wall.
    let weights = max(corner_weights(point.barycentric), vec3f(HIT_ROUNDING));
    hit.position = vec4f(corners[0] + sides * (weights.yz / dot(weights, vec3f(1.0))), 1.0) * matrix;
    hit.face_normal = select(-normal, normal, faces_ray);
    hit.is_front = faces_ray != part_has(point.part, MIRRORED);
    hit.clearance = HIT_ROUNDING * (dot(abs(normal), magnitudes) + 1.0);
    return hit;
}

// The share of a light at the ray's reach that arrives at its origin.
fn transmittance_along(ray: Ray) -> vec3f {
    var transmittance = vec3f(1.0);
    let is_blocked = find_crossing(ray, true, &transmittance).is_some;
    return select(transmittance, vec3f(0.0), is_blocked);
}

// Just off the surface, on the ray's side.
fn outside_of(hit: Hit) -> vec3f {
    return hit.position + hit.face_normal * hit.clearance;
}

fn beyond_of(hit: Hit) -> vec3f {
    return hit.position - hit.face_normal * hit.clearance;
}

fn material_of(hit: Hit) -> u32 {
    return parts[hit.point.part].material;
}
