//! LDR-FLIP: Andersson and others, "FLIP: A Difference Evaluator for Alternating Images", 2020.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::base::{color::linear_from_srgb, picture::Grid};

/// The paper's viewer: 0.7 m from a screen 0.7 m wide, with 3,840 pixels across.
const PIXELS_PER_DEGREE: f32 = 3840.0 * PI / 180.0;

/// From linear sRGB to CIE XYZ over that of white.
const RELATIVE_XYZ: Mat3 = Mat3::from_cols_array(&[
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

/// The error at each pixel of two sRGB pictures of one size.
pub fn errors(expected: &Grid<Vec3>, actual: &Grid<Vec3>) -> Grid<f32> {
    let [(colors, features), (other_colors, other_features)] = [expected, actual].map(|picture| {
        let opponent = Grid::from_fn(picture.size, |x, y| {
            let xyz = RELATIVE_XYZ * picture.at(x, y).map(linear_from_srgb);
            Vec3::new(xyz.y, xyz.x - xyz.y, xyz.y - xyz.z)
        });
        (seen_colors(&opponent), edges_and_points(&opponent))
    });
    let largest = color_distance(hunt_lab(Vec3::Y), hunt_lab(Vec3::Z));
    Grid::from_fn(expected.size, |x, y| {
        // The first 40% of the range of distances takes 95% of the range of errors.
        let share = color_distance(colors.at(x, y), other_colors.at(x, y)) / largest;
        let color = if share < 0.4 {
            share / 0.4 * 0.95
        } else {
            0.95 + (share - 0.4) / 0.6 * 0.05
        };
        let feature = ((features.at(x, y) - other_features.at(x, y)).abs().max_element() / 2f32.sqrt()).sqrt();
        color.powf(1.0 - feature)
    })
}

/// Blurs each opponent channel by the eye's contrast sensitivity. Blue-yellow takes two Gaussians.
fn seen_colors(opponent: &Grid<Vec3>) -> Grid<Vec3> {
    let widths = [0.0047, 0.0053, 0.04, 0.025];
    let radius = (3.0 * (0.04 / (2.0 * PI * PI)).sqrt() * PIXELS_PER_DEGREE).ceil() as i32;
    let gaussian = |x: f32| Vec4::from(widths.map(|width| (-(PI * x / PIXELS_PER_DEGREE).powi(2) / width).exp()));
    let taps: Vec<Vec4> = (-radius..=radius).map(|x| gaussian(x as f32)).collect();
    let heights = Vec4::new(1.0, 1.0, 34.1 * (PI / widths[2]).sqrt(), 13.5 * (PI / widths[3]).sqrt());
    let totals = taps.iter().sum::<Vec4>().powf(2.0) * heights;
    let blurred = convolve(opponent, |color| color.xyzz(), &taps, &taps);
    let from_xyz = RELATIVE_XYZ.inverse();
    Grid::from_fn(opponent.size, |x, y| {
        let sum = blurred.at(x, y) * heights;
        let (luminance, red_green, blue_yellow) = (
            sum.x / totals.x,
            sum.y / totals.y,
            (sum.z + sum.w) / (totals.z + totals.w),
        );
        hunt_lab(
            (from_xyz * Vec3::new(luminance + red_green, luminance, luminance - blue_yellow))
                .clamp(Vec3::ZERO, Vec3::ONE),
        )
    })
}

/// The strength of the first and second derivatives of a Gaussian over the luminance.
fn edges_and_points(opponent: &Grid<Vec3>) -> Grid<Vec2> {
    let deviation = 0.5 * 0.082 * PIXELS_PER_DEGREE;
    let radius = (3.0 * deviation).ceil() as i32;
    let kernel = |shape: fn(f32) -> f32| {
        let taps: Vec<f32> = (-radius..=radius)
            .map(|x| x as f32 / deviation)
            .map(|x| shape(x) * (-x * x / 2.0).exp())
            .collect();
        let total_like = |tap: f32| {
            taps.iter()
                .filter(|other| (**other > 0.0) == (tap > 0.0))
                .sum::<f32>()
                .abs()
        };
        taps.iter().map(|&tap| tap / total_like(tap)).collect::<Vec<f32>>()
    };
    let (smooth, edge, point) = (kernel(|_| 1.0), kernel(|x| -x), kernel(|x| x * x - 1.0));
    let across: Vec<_> = (0..smooth.len())
        .map(|i| Vec4::new(edge[i], smooth[i], point[i], smooth[i]))
        .collect();
    let down: Vec<_> = (0..smooth.len())
        .map(|i| Vec4::new(smooth[i], edge[i], smooth[i], point[i]))
        .collect();
    let responses = convolve(opponent, |color| Vec4::splat(color.x), &across, &down);
    let strengths = responses
        .pixels
        .iter()
        .map(|r| Vec2::new(r.x.hypot(r.y), r.z.hypot(r.w)));
    Grid {
        size: opponent.size,
        pixels: strengths.collect(),
    }
}

/// Four separable filters at once. Pixels past an edge repeat it.
fn convolve(picture: &Grid<Vec3>, lanes: fn(Vec3) -> Vec4, across: &[Vec4], down: &[Vec4]) -> Grid<Vec4> {
    let from = |centre: u32| centre as i32 - across.len() as i32 / 2..;
    let rows = Grid::from_fn(picture.size, |x, y| {
        from(x)
            .zip(across)
            .map(|(x, tap)| lanes(picture.clamped(x, y as i32)) * *tap)
            .sum::<Vec4>()
    });
    Grid::from_fn(picture.size, |x, y| {
        from(y).zip(down).map(|(y, tap)| rows.clamped(x as i32, y) * *tap).sum()
    })
}

/// CIELAB, with the Hunt effect: dark colours look less colourful.
fn hunt_lab(linear: Vec3) -> Vec3 {
    const KNEE: f32 = 6.0 / 29.0;
    let f = (RELATIVE_XYZ * linear).map(|t| {
        if t > KNEE.powi(3) {
            t.cbrt()
        } else {
            t / (3.0 * KNEE * KNEE) + 4.0 / 29.0
        }
    });
    let lightness = 116.0 * f.y - 16.0;
    Vec3::new(1.0, 5.0 * (f.x - f.y), 2.0 * (f.y - f.z)) * lightness
}

/// The HyAB distance, compressed.
fn color_distance(a: Vec3, b: Vec3) -> f32 {
    ((a.x - b.x).abs() + (a - b).yz().length()).powf(0.7)
}
