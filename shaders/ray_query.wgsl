// Finds where rays hit with the adapter's own ray queries. It takes the place of bvh.wgsl.
//import hit_material

@group(2) @binding(13) var structure: acceleration_structure;

fn crossing_of(found: RayIntersection) -> Crossing {
    let point = MeshPoint(found.instance_custom_data, found.primitive_index, found.barycentrics);
    return Crossing(found.kind != RAY_QUERY_INTERSECTION_NONE, point, found.t);
}

// The nearest crossing that stops the ray; for a shadow ray, any.
fn find_crossing(ray: Ray, is_shadow: bool, transmittance: ptr<function, vec3f>) -> Crossing {
    // Vulkan leaves a query undefined if its range runs backward.
    if !(ray.reach > ray.near) {
        return Crossing();
    }
    let flags = select(RAY_FLAG_NONE, RAY_FLAG_TERMINATE_ON_FIRST_HIT, is_shadow);
    var query: ray_query;
    rayQueryInitialize(&query, structure, RayDesc(flags, ray.mask, ray.near, ray.reach, ray.origin, ray.direction));
    while rayQueryProceed(&query) {
        if stops_ray(crossing_of(rayQueryGetCandidateIntersection(&query)), is_shadow, transmittance) {
            rayQueryConfirmIntersection(&query);
        }
    }
    return crossing_of(rayQueryGetCommittedIntersection(&query));
}
