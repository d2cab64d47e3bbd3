//! Seeded smooth noise.

/// SplitMix64 (Steele, Lea and Flood, 2014).
pub fn mixed(key: u64) -> u64 {
    let mut bits = key.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Uniform in [-1, 1).
pub fn random(seed: u64, index: i64) -> f64 {
    let bits = mixed((index as u64).wrapping_add(seed << 32));
    // The top 53 bits are as many as an f64 holds exactly.
    (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

/// A cubic B-spline through random control points, within [-1, 1]. It swings about once per unit of `phase`.
pub fn smooth(seed: u64, phase: f64) -> f64 {
    // Two of every three random points are a peak or a trough, so three of them make one swing there and back.
    let position = phase * 3.0;
    let cell = position.floor() as i64;
    let u = position - position.floor();
    let outer_basis = |u: f64| u * u * u / 6.0;
    let inner_basis = |u: f64| (3.0 * u * u * u - 6.0 * u * u + 4.0) / 6.0;
    let weights = [
        outer_basis(1.0 - u),
        inner_basis(u),
        inner_basis(1.0 - u),
        outer_basis(u),
    ];
    weights
        .iter()
        .zip(cell - 1..)
        .map(|(weight, index)| weight * random(seed, index))
        .sum()
}
