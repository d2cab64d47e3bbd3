// Evenly spread random points, the same as those of src/trace/sampler.rs.
//import common

// One sample's place in a sequence. Each of its choices draws from a scrambling of its own.
struct Sobol {
    index: u32,
    seed: u32,
}

const DIRECTION_CHOICE = 0u;
const EMITTER_CHOICE = 1u;
const SUN_CHOICE = 2u;
const LAMP_CHOICE = 3u;
const BRANCH_CHOICE = 4u;
const ROULETTE_CHOICE = 5u;
const JITTER_CHOICE = 6u;

// The finaliser of MurmurHash3.
fn hash(value: u32) -> u32 {
    var bits = (value ^ (value >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}

// In [0, 1).
fn unit(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}

fn laine_karras(value: u32, seed: u32) -> u32 {
    var bits = value ^ (value * 0x3d20adeau);
    bits += seed;
    bits *= (seed >> 16u) | 1u;
    bits ^= bits * 0x05526c56u;
    return bits ^ (bits * 0x53a22864u);
}

fn times_pascal(value: u32) -> u32 {
    var bits = value ^ (value >> 16u);
    bits ^= (bits & 0xff00ff00u) >> 8u;
    bits ^= (bits & 0xf0f0f0f0u) >> 4u;
    bits ^= (bits & 0xccccccccu) >> 2u;
    return bits ^ ((bits & 0xaaaaaaaau) >> 1u);
}

fn morton(point: vec2u) -> u32 {
    var bits = (point | (point << vec2u(8u))) & vec2u(0x00ff00ffu);
    bits = (bits | (bits << vec2u(4u))) & vec2u(0x0f0f0f0fu);
    bits = (bits | (bits << vec2u(2u))) & vec2u(0x33333333u);
    bits = (bits | (bits << vec2u(1u))) & vec2u(0x55555555u);
    return bits.x | (bits.y << 1u);
}

// Neighbouring pixels take neighbouring runs of one sequence. `run` is a power of two.
fn sobol_for_pixel(pixel: vec2u, index: u32, run: u32, seed: u32) -> Sobol {
    return Sobol(morton(pixel) * run + index, seed);
}

// For a later vertex of the same path.
fn branched(sobol: Sobol, branch: u32) -> Sobol {
    return Sobol(sobol.index, hash(sobol.seed ^ hash(branch + 1u)));
}

// In [0, 1)².
fn random_point(sobol: Sobol, choice: u32) -> vec2f {
    let seed = hash(sobol.seed * 8u + choice);
    let index = reverseBits(laine_karras(reverseBits(sobol.index), seed));
    let x = reverseBits(laine_karras(index, seed * 0x9e3779b9u));
    let y = reverseBits(laine_karras(times_pascal(index), seed * 0x85ebca6bu));
    return vec2f(unit(x), unit(y));
}

// Which of two halves a sample is in, by Thue and Morse's sequence.
fn half_of(index: u32) -> u32 {
    return countOneBits(index) & 1u;
}

// From the unit square, keeping neighbours together (Shirley and Chiu, 1997).
fn in_disc(point: vec2f) -> vec2f {
    let square = point * 2.0 - 1.0;
    let is_wide = abs(square.x) > abs(square.y);
    let sorted = select(square.yx, square, is_wide);
    let angle = select(PI / 4.0 * sorted.y / sorted.x, 0.0, sorted.x == 0.0);
    let turned = vec2f(cos(angle), sin(angle)) * sorted.x;
    return select(turned.yx, turned, is_wide);
}

// A point in the unit disc that is square to `normal`, whose axes are those of Duff and others (2017).
fn in_disc_around(normal: vec3f, point: vec2f) -> vec3f {
    let side = select(-1.0, 1.0, normal.z >= 0.0);
    let scale = -1.0 / (side + normal.z);
    let skew = normal.x * normal.y * scale;
    let across = vec3f(1.0 + side * normal.x * normal.x * scale, side * skew, -side * normal.x);
    let up = vec3f(skew, side + normal.y * normal.y * scale, -normal.y);
    let disc = in_disc(point);
    return across * disc.x + up * disc.y;
}

// A direction whose density is its cosine with `normal`, over π.
fn cosine_weighted(normal: vec3f, point: vec2f) -> vec3f {
    let level = in_disc_around(normal, point);
    return level + normal * sqrt(max(1.0 - dot(level, level), 1e-6));
}

// The weight of one of two ways to draw a direction, by their densities there (Veach and Guibas, 1995).
fn power_heuristic(own: f32, other: f32) -> f32 {
    let ratio = min(other / max(own, TINY), 1e18);
    return 1.0 / (1.0 + ratio * ratio);
}
