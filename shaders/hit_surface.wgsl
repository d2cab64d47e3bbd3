// A hit's material, in the form that the BRDF takes. It follows src/trace/surface.rs.
//import hit

// A hit's interpolated normal and tangent, in the scene.
struct TangentFrame {
    normal: vec3f,
    tangent: vec3f,
    bitangent: vec3f,
    // -1 for a hit on the back.
    side: f32,
    face_normal: vec3f,
}

// The ways that a texture's right and up run on a triangle, in the scene and at any length.
fn texture_axes(point: MeshPoint) -> mat2x3f {
    let corners = scene_corners(point.part, point.triangle);
    let index = vertex_indices(point.part, point.triangle) + parts[point.part].first_attribute;
    let to_second = vertex_attributes[index.y].uv.xy - vertex_attributes[index.x].uv.xy;
    let to_third = vertex_attributes[index.z].uv.xy - vertex_attributes[index.x].uv.xy;
    let sides = mat2x3f(corners[1] - corners[0], corners[2] - corners[0]);
    let orientation = sign(to_second.x * to_third.y - to_second.y * to_third.x);
    return mat2x3f(sides * vec2f(to_third.y, -to_second.y), sides * vec2f(to_third.x, -to_second.x)) * orientation;
}

fn tangent_frame(hit: Hit, maps: Maps) -> TangentFrame {
    let part = hit.point.part;
    let index = vertex_indices(part, hit.point.triangle) + parts[part].first_vertex;
    let first = vertices[index.x];
    let second = vertices[index.y];
    let third = vertices[index.z];
    let weights = corner_weights(hit.point.barycentric);
    let normal = mat3x3f(vector3(first.normal), vector3(second.normal), vector3(third.normal)) * weights;
    let stored = mat3x4f(vector4(first.tangent), vector4(second.tangent), vector4(third.tangent)) * weights;

    var frame: TangentFrame;
    frame.side = select(-1.0, 1.0, hit.is_front);
    frame.face_normal = hit.face_normal;
    frame.normal = normalize_or((parts[part].mesh_from_scene * normal).xyz, hit.face_normal * frame.side);
    frame.tangent = normalize_or(vec4f(stored.xyz, 0.0) * parts[part].scene_from_mesh, vec3f(0.0));
    frame.bitangent = cross(frame.normal, frame.tangent) * stored.w * select(1.0, -1.0, part_has(part, MIRRORED));
    if stored.w == 0.0 && has_slot(maps, NORMAL_SLOT) {
        let axes = texture_axes(hit.point);
        frame.tangent = normalize_or(axes[0] - frame.normal * dot(axes[0], frame.normal), vec3f(0.0));
        frame.bitangent = normalize_or(axes[1] - frame.normal * dot(axes[1], frame.normal), vec3f(0.0));
    }
    return frame;
}

// On the ray's side.
fn mapped_normal(frame: TangentFrame, maps: Maps, slot: u32, scale: f32) -> vec3f {
    if !has_slot(maps, slot) {
        return frame.normal * frame.side;
    }
    let bump = read_slot(maps, slot).xyz * 2.0 - 1.0;
    let slope = turned_bump(bump.xy, map_in(maps, slot).matrix) * scale;
    let bent = slope.x * frame.tangent + slope.y * frame.bitangent + bump.z * frame.normal;
    return normalize_or(bent * frame.side, frame.face_normal);
}

// `surface` already has its colour, its roughness and how metallic it is.
fn finished_surface(surface: Surface, frame: TangentFrame, maps: Maps) -> Surface {
    var finished = surface;
    finished.normal = mapped_normal(frame, maps, NORMAL_SLOT, materials[maps.material].normal_scale);
    finished.specular = saturate(materials[maps.material].specular * read_slot(maps, SPECULAR_SLOT).a);
    return finished;
}

fn layers_of(frame: TangentFrame, maps: Maps) -> Layers {
    if !material_has(maps.material, LAYERED) {
        return NO_LAYERS;
    }
    let material = materials[maps.material];
    let amplitude = (material.ior - 1.0) / (material.ior + 1.0);
    var layers: Layers;
    layers.f0 = saturate(amplitude * amplitude * material.specular_color * read_slot(maps, SPECULAR_COLOR_SLOT).rgb);
    layers.coat = material.coat * read_slot(maps, COAT_SLOT).r;
    layers.coat_roughness = material.coat_roughness * read_slot(maps, COAT_ROUGHNESS_SLOT).g;
    layers.coat_normal = mapped_normal(frame, maps, COAT_NORMAL_SLOT, material.coat_normal_scale);
    layers.sheen = material.sheen * read_slot(maps, SHEEN_SLOT).rgb;
    layers.sheen_roughness = material.sheen_roughness * read_slot(maps, SHEEN_ROUGHNESS_SLOT).a;
    layers.is_transmissive = material.transmission > 0.0;
    layers.transmission = transmission_of(maps);
    layers.ior = clamp(material.ior, 1.0, 1.0 / MIN_INVERSE_IOR);
    layers.thickness = material.thickness;
    return layers;
}
