//! Evenly spread random points: Sobol's sequence with Owen's scrambling, by hashing (Burley, 2020).

use std::f32::consts::FRAC_PI_4;

use glam::{UVec2, Vec2, Vec3};

/// One sample's place in a sequence. Each of its choices draws from a scrambling of its own.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    index: u32,
    seed: u32,
}

/// What a point is drawn for.
#[derive(Clone, Copy)]
pub enum Choice {
    Direction,
    Emitter,
    Sun,
    Lamp,
    /// Which lobe, and which size of cell.
    Branch,
    Roulette,
    Jitter,
}

impl Sampler {
    pub fn new(index: u32, seed: u32) -> Self {
        Self { index, seed }
    }

    /// Neighbouring pixels take neighbouring runs of one sequence, along a Z curve. Their errors then cancel, as blue
    /// noise (Ahmed and Wonka, 2020).
    pub fn for_pixel(pixel: UVec2, sample: u32, sample_count: u32, seed: u32) -> Self {
        let first = morton(pixel).wrapping_mul(sample_count.next_power_of_two());
        Self::new(first.wrapping_add(sample), seed)
    }

    /// For a later vertex of the same path.
    pub fn branched(self, branch: u32) -> Self {
        Self::new(self.index, hash(self.seed ^ hash(branch + 1)))
    }

    /// In [0, 1)².
    #[inline]
    pub fn point(self, choice: Choice) -> Vec2 {
        let seed = hash(self.seed.wrapping_mul(8).wrapping_add(choice as u32));
        let index = laine_karras(self.index.reverse_bits(), seed).reverse_bits();
        // With their bits reversed, Sobol's first dimension is the index, and the second its product with Pascal's
        // triangle.
        let x = laine_karras(index, seed.wrapping_mul(0x9e37_79b9)).reverse_bits();
        let y = laine_karras(times_pascal(index), seed.wrapping_mul(0x85eb_ca6b)).reverse_bits();
        Vec2::new(unit(x), unit(y))
    }
}

/// Which of two halves a sample is in, by Thue and Morse's sequence. Taking turns would give each half its own half of the
/// sample points.
pub fn half_of(index: u32) -> u8 {
    index.count_ones() as u8 % 2
}

/// In [0, 1).
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// The finaliser of MurmurHash3.
#[inline]
pub fn hash(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

/// A permutation in which each bit depends only on those below it. The constants are Vegdahl's (2021).
#[inline]
fn laine_karras(mut bits: u32, seed: u32) -> u32 {
    bits ^= bits.wrapping_mul(0x3d20_adea);
    bits = bits.wrapping_add(seed);
    bits = bits.wrapping_mul(seed >> 16 | 1);
    bits ^= bits.wrapping_mul(0x0552_6c56);
    bits ^ bits.wrapping_mul(0x53a2_2864)
}

/// Modulo 2.
#[inline]
fn times_pascal(mut bits: u32) -> u32 {
    bits ^= bits >> 16;
    bits ^= (bits & 0xff00_ff00) >> 8;
    bits ^= (bits & 0xf0f0_f0f0) >> 4;
    bits ^= (bits & 0xcccc_cccc) >> 2;
    bits ^ (bits & 0xaaaa_aaaa) >> 1
}

/// The place along a Z curve.
#[inline]
pub fn morton(point: UVec2) -> u32 {
    spread_bits(point.x) | spread_bits(point.y) << 1
}

/// Puts a zero above each of the low 16 bits.
fn spread_bits(mut bits: u32) -> u32 {
    bits = (bits | bits << 8) & 0x00ff_00ff;
    bits = (bits | bits << 4) & 0x0f0f_0f0f;
    bits = (bits | bits << 2) & 0x3333_3333;
    (bits | bits << 1) & 0x5555_5555
}

/// From the unit square, keeping neighbours together (Shirley and Chiu, 1997).
#[inline]
pub fn in_disc(point: Vec2) -> Vec2 {
    let square = point * 2.0 - 1.0;
    let is_wide = square.x.abs() > square.y.abs();
    let [radius, other] = if is_wide {
        [square.x, square.y]
    } else {
        [square.y, square.x]
    };
    let angle = if radius == 0.0 { 0.0 } else { FRAC_PI_4 * other / radius };
    // Taylor's series, which is within 0.00004 over an eighth of a turn.
    let sine = angle * (1.0 - angle * angle / 6.0 * (1.0 - angle * angle / 20.0));
    let cosine = (1.0 - sine * sine).sqrt();
    if is_wide {
        Vec2::new(cosine, sine) * radius
    } else {
        Vec2::new(sine, cosine) * radius
    }
}

/// A point in the unit disc that is square to `normal`.
#[inline]
pub fn in_disc_around(normal: Vec3, point: Vec2) -> Vec3 {
    let (across, up) = normal.any_orthonormal_pair();
    let disc = in_disc(point);
    across * disc.x + up * disc.y
}

/// A direction whose density is its cosine with `normal`, over π.
#[inline]
pub fn cosine_weighted(normal: Vec3, point: Vec2) -> Vec3 {
    let level = in_disc_around(normal, point);
    level + normal * (1.0 - level.length_squared()).max(1e-6).sqrt()
}

/// The weight of one of two ways to draw a direction, by their densities there (Veach and Guibas, 1995).
pub fn power_heuristic(own: f32, other: f32) -> f32 {
    let ratio = other / own;
    1.0 / (1.0 + ratio * ratio)
}

pub struct Chosen {
    pub index: usize,
    pub chance: f32,
    /// What is left of the random point.
    pub point: Vec2,
}

/// One of them, with a chance in proportion to its importance.
#[inline]
pub fn choose<T>(all: &[T], importance: impl Fn(&T) -> f32, point: impl FnOnce() -> Vec2) -> Option<Chosen> {
    let total: f32 = all.iter().map(&importance).sum();
    if !total.is_normal() {
        return None;
    }
    let point = point();
    let mut wanted = point.x * total;
    for (index, each) in all.iter().enumerate() {
        let own = importance(each);
        if wanted < own {
            return Some(Chosen {
                index,
                chance: own / total,
                point: Vec2::new(wanted / own, point.y),
            });
        }
        wanted -= own;
    }
    None
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn four_neighbouring_pixels_together_have_one_point_in_every_stratum() {
        let mut points = Vec::new();
        for pixel in [[6, 2], [7, 2], [6, 3], [7, 3]] {
            points.extend((0..16).map(|sample| Sampler::for_pixel(pixel.into(), sample, 16, 5).point(Choice::Sun)));
        }
        for columns in [1, 2, 8, 64] {
            let grid = UVec2::new(columns, 64 / columns).as_vec2();
            let strata: HashSet<_> = points.iter().map(|point| (point * grid).as_uvec2()).collect();
            assert_eq!(strata.len(), 64);
        }
    }

    #[test]
    fn cosine_weighted_directions_have_a_mean_of_two_thirds_of_the_normal() {
        let normal = Vec3::new(1.0, -2.0, 3.0).normalize();
        let direction = |index| cosine_weighted(normal, Sampler::new(index, 1).point(Choice::Direction));
        let mean = (0..1024).map(direction).sum::<Vec3>() / 1024.0;
        assert!(mean.distance(normal * 2.0 / 3.0) < 2e-3, "{mean}");
    }
}
