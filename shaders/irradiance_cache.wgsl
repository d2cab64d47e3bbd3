// The light on the surfaces that paths end on, in a hash grid that is fixed in the world (after Binder and others, 2019).
// Its cells are those of src/trace/cell.rs.
//
// Training paths add to it in one dispatch, and others read it in the next. Sums are integers, so their order changes nothing.
//import ray_scene
//import sobol

struct Cell {
    // 0 in a cell that is free.
    checksum: atomic<u32>,
    count: atomic<u32>,
    // The low and the high word of each: red, green and blue straight from suns and lamps, and then from all else.
    sums: array<atomic<u32>, 12>,
}

@group(3) @binding(0) var<storage, read_write> cells: array<Cell>;

const MAX_PROBES = 32u;

// The sums' low words count so many steps for the scene's `radiance_scale`, and their high words 2³² times fewer.
const CELL_STEPS = 1099511627776.0;
const WORD = 4294967296.0;

// A short ray starts in a nook, and must not find the light of the open part.
const MIN_NOOK_SHARE = 0.125;

// Normals are rounded to a grid on a cube, with so many steps along each edge.
const FACINGS = 4.0;

// Two hashes of a cell: where to look for it, and how to know it.
struct CellKey {
    slot: u32,
    checksum: u32,
}

// Means of the radiance that a white surface would have.
struct CellLight {
    direct: vec3f,
    rest: vec3f,
    count: u32,
}

fn usual_cell_size(position: vec3f) -> f32 {
    return scene.cell_sizes.at_eye + scene.cell_sizes.per_distance * distance(position, scene.cell_sizes.eye);
}

// A cell's side is `size` rounded down to a power of two. Each `half`, 0 or 1, has cells of its own.
fn cell_key(position: vec3f, normal: vec3f, size: f32, half: u32) -> CellKey {
    let exponent = bitcast<u32>(size) >> 23u;
    // The offset keeps walls at round coordinates off the cells' own.
    let place = bitcast<vec3u>(vec3i(floor(position / bitcast<f32>(exponent << 23u) + 0.371)));
    let way = vec3u((normal / max_component(abs(normal)) + 1.0) * (FACINGS / 2.0) + 0.5);
    let kind = exponent | (way.x << 8u) | (way.y << 11u) | (way.z << 14u) | (half << 17u);
    let slot = hash(place.x ^ hash(place.y ^ hash(place.z ^ hash(kind))));
    let checksum = hash(kind + hash(place.z + hash(place.y + hash(~place.x))));
    return CellKey(slot, max(checksum, 1u));
}

// For the end of a blurred path's ray.
fn landing_key(position: vec3f, normal: vec3f, ray_length: f32) -> CellKey {
    let usual = usual_cell_size(position);
    let in_nook = clamp(ray_length, usual * MIN_NOOK_SHARE, usual);
    return cell_key(position, normal, max(in_nook, ray_length * scene.cell_sizes.per_ray_length), 0u);
}

// For a surface that is seen sharply. Over the samples, the jitter blends each cell into the next.
fn jittered_key(position: vec3f, normal: vec3f, least_size: f32, sobol: Sobol, half: u32) -> CellKey {
    let size = least_size * (1.0 + random_point(sobol, BRANCH_CHOICE).y);
    let jitter = in_disc_around(normal, random_point(sobol, JITTER_CHOICE));
    return cell_key(position + jitter * (size / 2.0), normal + jitter * 0.2, size, half);
}

fn probed_slot(key: CellKey, probe: u32) -> u32 {
    return (key.slot + probe) % arrayLength(&cells);
}

fn read_sums(slot: u32, first: u32) -> vec3f {
    let sums = &cells[slot].sums;
    let low = vec3u(atomicLoad(&(*sums)[first]), atomicLoad(&(*sums)[first + 2u]), atomicLoad(&(*sums)[first + 4u]));
    let high = vec3u(atomicLoad(&(*sums)[first + 1u]), atomicLoad(&(*sums)[first + 3u]), atomicLoad(&(*sums)[first + 5u]));
    return (vec3f(high) * WORD + vec3f(low)) / CELL_STEPS * scene.radiance_scale;
}

// Its count is 0 if no training path has landed there.
fn look_up_cell(key: CellKey) -> CellLight {
    for (var probe = 0u; probe < MAX_PROBES; probe++) {
        let slot = probed_slot(key, probe);
        let checksum = atomicLoad(&cells[slot].checksum);
        if checksum == key.checksum {
            let count = atomicLoad(&cells[slot].count);
            return CellLight(read_sums(slot, 0u) / f32(count), read_sums(slot, 6u) / f32(count), count);
        }
        if checksum == 0u {
            break;
        }
    }
    return CellLight();
}

fn add_sums(slot: u32, first: u32, light: vec3f) {
    let steps = min(light / scene.radiance_scale, vec3f(256.0)) * CELL_STEPS;
    let high = floor(steps / WORD);
    let low = vec3u(steps - high * WORD);
    for (var channel = 0u; channel < 3u; channel++) {
        let before = atomicAdd(&cells[slot].sums[first + 2u * channel], low[channel]);
        let carry = u32(before + low[channel] < before);
        atomicAdd(&cells[slot].sums[first + 2u * channel + 1u], u32(high[channel]) + carry);
    }
}

fn add_to_cell(key: CellKey, direct: vec3f, rest: vec3f) {
    var probe = 0u;
    while probe < MAX_PROBES {
        let slot = probed_slot(key, probe);
        let claim = atomicCompareExchangeWeak(&cells[slot].checksum, 0u, key.checksum);
        if claim.exchanged || claim.old_value == key.checksum {
            atomicAdd(&cells[slot].count, 1u);
            add_sums(slot, 0u, direct);
            add_sums(slot, 6u, rest);
            return;
        }
        // A weak exchange may fail on a free cell, which is then tried again.
        probe += u32(claim.old_value != 0u);
    }
}
