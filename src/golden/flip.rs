//! LDR-FLIP: Andersson and others, "FLIP: A Difference Evaluator for Alternating Images", 2020.
//!
//! The error at a pixel is a colour difference, taken after blurring as the eye does, and amplified where edges or
//! points differ. The constants are the paper's, with its symbols in brackets.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::base::{color::linear_from_srgb, picture::Grid};

/// The paper's viewer: 0.7 m from a screen 0.7 m wide, with 3,840 pixels across.
const PIXELS_PER_DEGREE: f32 = 3840.0 * PI / 180.0;

/// From linear sRGB to CIE XYZ, divided by the XYZ of the D65 white point so that white is (1, 1, 1).
const RELATIVE_XYZ_FROM_RGB: Mat3 = Mat3::from_cols_array(&[
    0.412_386_6 / 0.950_428_5,
    0.212_636_8,
    0.019_330_62 / 1.088_900_4,
    0.357_591_5 / 0.950_428_5,
    0.715_183,
    0.119_197_16 / 1.088_900_4,
    0.180_450_5 / 0.950_428_5,
    0.072_180_2,
    0.950_372_6 / 1.088_900_4,
]);

/// Compresses large colour distances (q_c).
const COLOR_EXPONENT: f32 = 0.7;

// Colour distances, as a share of the largest, map to errors along two straight lines. The small ones (up to p_c) take
// most of the range (up to p_t).
const SMALL_DISTANCES: f32 = 0.4;
const LARGE_DISTANCES: f32 = 0.6;
const SMALL_DISTANCE_ERRORS: f32 = 0.95;
const LARGE_DISTANCE_ERRORS: f32 = 0.05;

// The contrast sensitivity functions, each a sum of Gaussians a·√(π/b)·exp(-π²x²/b) with x in degrees.
// Luminance and red-green have one each, whose amplitude cancels when the kernel is normalised. Blue-yellow has two.
const LUMINANCE_B: f32 = 0.0047;
const RED_GREEN_B: f32 = 0.0053;
const BLUE_YELLOW_A1: f32 = 34.1;
const BLUE_YELLOW_B1: f32 = 0.04;
const BLUE_YELLOW_A2: f32 = 13.5;
const BLUE_YELLOW_B2: f32 = 0.025;

/// The width of the eye's edge detector, from peak to trough, in degrees (w).
const FEATURE_WIDTH: f32 = 0.082;

/// Where a Gaussian kernel is cut off, in standard deviations.
const KERNEL_SIGMAS: f32 = 3.0;

/// The error at each pixel of two sRGB pictures of one size, from 0 to 1.
pub fn errors(expected: &Grid<Vec3>, actual: &Grid<Vec3>) -> Grid<f32> {
    let size = expected.size;
    let expected = Filtered::new(expected);
    let actual = Filtered::new(actual);
    // No two colours are farther apart than green and blue.
    let max_distance = color_distance(hunt_lab(Vec3::Y), hunt_lab(Vec3::Z));
    Grid::from_fn(size, |x, y| {
        let distance = color_distance(expected.colors.at(x, y), actual.colors.at(x, y));
        let color = color_error(distance / max_distance);
        let feature = feature_error(expected.features.at(x, y), actual.features.at(x, y));
        color.powf(1.0 - feature)
    })
}

/// A picture after the metric's two pipelines.
struct Filtered {
    /// In Hunt-adjusted CIELAB.
    colors: Grid<Vec3>,
    /// The strength of an edge in x, and of a point in y.
    features: Grid<Vec2>,
}

impl Filtered {
    fn new(srgb: &Grid<Vec3>) -> Self {
        let opponent = Grid::from_fn(srgb.size, |x, y| opponent_from_srgb(srgb.at(x, y)));
        Self {
            colors: filter_colors(&opponent),
            features: detect_features(&opponent),
        }
    }
}

/// Luminance, red-green and blue-yellow. This is YyCxCz without its scales and offset, which a blur does not need.
fn opponent_from_srgb(srgb: Vec3) -> Vec3 {
    let xyz = RELATIVE_XYZ_FROM_RGB * srgb.map(linear_from_srgb);
    Vec3::new(xyz.y, xyz.x - xyz.y, xyz.y - xyz.z)
}

fn color_error(relative_distance: f32) -> f32 {
    if relative_distance < SMALL_DISTANCES {
        relative_distance / SMALL_DISTANCES * SMALL_DISTANCE_ERRORS
    } else {
        SMALL_DISTANCE_ERRORS + (relative_distance - SMALL_DISTANCES) / LARGE_DISTANCES * LARGE_DISTANCE_ERRORS
    }
}

/// A strength is the length of two derivatives of at most 1 each, hence √2. The outer root is the exponent q_f = 0.5.
fn feature_error(expected: Vec2, actual: Vec2) -> f32 {
    let difference = (expected - actual).abs().max_element();
    (difference / 2f32.sqrt()).sqrt()
}

/// Blurs each opponent channel by its contrast sensitivity function, and gives Hunt-adjusted CIELAB.
/// The four lanes of each `Vec4` are the four Gaussians.
fn filter_colors(opponent: &Grid<Vec3>) -> Grid<Vec3> {
    let widest_sigma = (BLUE_YELLOW_B1 / (2.0 * PI * PI)).sqrt();
    let radius = (KERNEL_SIGMAS * widest_sigma * PIXELS_PER_DEGREE).ceil() as i32;
    let gaussians = |pixels: f32| {
        let exponent = -(PI * pixels / PIXELS_PER_DEGREE).powi(2);
        Vec4::from([LUMINANCE_B, RED_GREEN_B, BLUE_YELLOW_B1, BLUE_YELLOW_B2].map(|b| (exponent / b).exp()))
    };
    let taps: Vec<Vec4> = (-radius..=radius).map(|x| gaussians(x as f32)).collect();
    let amplitudes = Vec4::new(
        1.0,
        1.0,
        BLUE_YELLOW_A1 * (PI / BLUE_YELLOW_B1).sqrt(),
        BLUE_YELLOW_A2 * (PI / BLUE_YELLOW_B2).sqrt(),
    );
    // The weight of a separable kernel is the square of the weight of its taps.
    let weights = taps.iter().sum::<Vec4>().powf(2.0) * amplitudes;

    let blurred = convolve(opponent, |color| color.xyzz(), &taps, &taps);
    let rgb_from_xyz = RELATIVE_XYZ_FROM_RGB.inverse();
    Grid::from_fn(opponent.size, |x, y| {
        let sums = blurred.at(x, y) * amplitudes;
        let luminance = sums.x / weights.x;
        let red_green = sums.y / weights.y;
        let blue_yellow = (sums.z + sums.w) / (weights.z + weights.w);
        let xyz = Vec3::new(luminance + red_green, luminance, luminance - blue_yellow);
        let rgb = (rgb_from_xyz * xyz).clamp(Vec3::ZERO, Vec3::ONE);
        hunt_lab(rgb)
    })
}

/// Finds edges in the luminance with a Gaussian's first derivative, and points with its second.
fn detect_features(opponent: &Grid<Vec3>) -> Grid<Vec2> {
    let smooth = feature_kernel(|_| 1.0);
    let edge = feature_kernel(|x| -x);
    let point = feature_kernel(|x| x * x - 1.0);

    // The lanes are the first derivative along x and along y, then the second along x and along y.
    let mut horizontal = Vec::new();
    let mut vertical = Vec::new();
    for tap in 0..smooth.len() {
        horizontal.push(Vec4::new(edge[tap], smooth[tap], point[tap], smooth[tap]));
        vertical.push(Vec4::new(smooth[tap], edge[tap], smooth[tap], point[tap]));
    }
    let derivatives = convolve(opponent, |color| Vec4::splat(color.x), &horizontal, &vertical);
    let strengths = |lanes: &Vec4| Vec2::new(lanes.x.hypot(lanes.y), lanes.z.hypot(lanes.w));
    Grid {
        size: opponent.size,
        pixels: derivatives.pixels.iter().map(strengths).collect(),
    }
}

/// A Gaussian times a polynomial in x / σ, scaled so that its positive taps sum to 1 and its negative ones to -1.
fn feature_kernel(polynomial: fn(f32) -> f32) -> Vec<f32> {
    let sigma = 0.5 * FEATURE_WIDTH * PIXELS_PER_DEGREE;
    let radius = (KERNEL_SIGMAS * sigma).ceil() as i32;
    let mut taps = Vec::new();
    for pixels in -radius..=radius {
        let x = pixels as f32 / sigma;
        taps.push(polynomial(x) * (-x * x / 2.0).exp());
    }
    let positive_sum: f32 = taps.iter().filter(|tap| **tap > 0.0).sum();
    let negative_sum: f32 = taps.iter().filter(|tap| **tap <= 0.0).sum();
    for tap in &mut taps {
        *tap /= if *tap > 0.0 { positive_sum } else { negative_sum.abs() };
    }
    taps
}

/// Four separable filters at once, one in each lane. `to_lanes` gives their inputs. Pixels past an edge repeat it.
fn convolve(picture: &Grid<Vec3>, to_lanes: fn(Vec3) -> Vec4, horizontal: &[Vec4], vertical: &[Vec4]) -> Grid<Vec4> {
    let radius = horizontal.len() as i32 / 2;
    let filtered_rows = Grid::from_fn(picture.size, |x, y| {
        let columns = x as i32 - radius..;
        let terms = columns
            .zip(horizontal)
            .map(|(column, tap)| to_lanes(picture.clamped(column, y as i32)) * *tap);
        terms.sum::<Vec4>()
    });
    Grid::from_fn(picture.size, |x, y| {
        let rows = y as i32 - radius..;
        let terms = rows
            .zip(vertical)
            .map(|(row, tap)| filtered_rows.clamped(x as i32, row) * *tap);
        terms.sum()
    })
}

/// CIELAB from linear sRGB, adjusted for the Hunt effect: dark colours look less colourful.
fn hunt_lab(rgb: Vec3) -> Vec3 {
    let f = (RELATIVE_XYZ_FROM_RGB * rgb).map(cielab_f);
    let lightness = 116.0 * f.y - 16.0;
    // CIELAB scales a* by 500 and b* by 200, and the adjustment multiplies both by L* / 100.
    Vec3::new(1.0, 5.0 * (f.x - f.y), 2.0 * (f.y - f.z)) * lightness
}

/// The function f of CIELAB's definition: a cube root, with a straight segment near black.
fn cielab_f(t: f32) -> f32 {
    const DELTA: f32 = 6.0 / 29.0;
    if t > DELTA.powi(3) {
        t.cbrt()
    } else {
        t / (3.0 * DELTA * DELTA) + 4.0 / 29.0
    }
}

/// The HyAB distance between two CIELAB colours, compressed.
fn color_distance(a: Vec3, b: Vec3) -> f32 {
    let lightness = (a.x - b.x).abs();
    let chroma = (a - b).yz().length();
    (lightness + chroma).powf(COLOR_EXPONENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn red_has_its_published_cielab_coordinates() {
        let lab = Vec3::new(53.24, 80.09, 67.20);
        let hunt_adjusted = lab * Vec3::new(1.0, lab.x / 100.0, lab.x / 100.0);
        assert!(hunt_lab(Vec3::X).abs_diff_eq(hunt_adjusted, 0.05));
    }
}
