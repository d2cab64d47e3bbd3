// A path's state between two surfaces, and the paths that one thread has yet to follow.
//import sobol
//import surface

struct Path {
    origin: vec3f,
    direction: vec3f,
    // Past the surfaces that it has gone straight through.
    near: f32,
    crossings: u32,
    weight: vec3f,
    sobol: Sobol,
    // Radians.
    spread: f32,
    // Of the irradiance cache where it has got to, in metres.
    cell_size: f32,
    depth: u32,
    flags: u32,
    // Where its direction was drawn, and with what density, if a shadow ray looked for the same emitters. Otherwise 0.
    drawn_from: vec3f,
    drawn_density: f32,
}

// It has only passed through glass, and so sees what the camera would.
const UNREFLECTED = 1u;
// It starts on a shadow catcher, which reflects objects but neither the sky nor lights.
const CAUGHT = 2u;
// It starts from a smooth lobe.
const FROM_SMOOTH_LOBE = 4u;
// It is so blurred that every surface is as good as matt.
const MATT = 8u;
// Glass has mirrored it. It then has no share of a small, bright emitter, which would be a caustic and a firefly.
const MIRRORED_BY_GLASS = 16u;

// A surface on a path.
struct PathVertex {
    is_some: bool,
    path: Path,
    // Just off it, on each side.
    outside: vec3f,
    beyond: vec3f,
    surface: Surface,
    layers: Layers,
    toward_eye: vec3f,
    // Those that the path goes on by. The others count as matt, unless the lighting pass has them.
    lobes: u32,
    has_matt_part: bool,
    // Of the light of suns and lamps.
    direct_share: f32,
    // Of the ray that found it.
    distance: f32,
}

// Roulette keeps few paths alive at once. One that finds no room is dropped.
const MAX_WAITING = 6;

var<private> waiting_paths: array<Path, MAX_WAITING>;
var<private> waiting_count: i32;

fn path_has(path: Path, flag: u32) -> bool {
    return (path.flags & flag) != 0u;
}

fn new_path(sobol: Sobol) -> Path {
    var path: Path;
    path.weight = vec3f(1.0);
    path.sobol = sobol;
    path.flags = UNREFLECTED;
    return path;
}

fn push_path(path: Path) {
    if waiting_count < MAX_WAITING {
        waiting_paths[waiting_count] = path;
        waiting_count++;
    }
}

fn pop_path() -> Path {
    waiting_count--;
    return waiting_paths[waiting_count];
}

// A white, matt surface.
fn matt_vertex(path: Path, outside: vec3f, normal: vec3f, face_normal: vec3f, direct_share: f32) -> PathVertex {
    var vertex: PathVertex;
    vertex.is_some = true;
    vertex.path = path;
    vertex.path.flags |= MATT;
    vertex.outside = outside;
    vertex.surface = Surface(vec3f(1.0), normal, face_normal, 1.0, 0.0, 0.0, 1.0, false, false);
    vertex.layers = NO_LAYERS;
    vertex.toward_eye = normal;
    vertex.has_matt_part = true;
    vertex.direct_share = direct_share;
    return vertex;
}
