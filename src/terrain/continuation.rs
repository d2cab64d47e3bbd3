//! Carries a raster's land on past its edge, turned about that edge, so that neither its slope nor its texture breaks.

use glam::DVec2;

use super::noise::gradient_noise;

/// The slope goes on for at least so many samples.
const MIN_TREND_SAMPLES: f64 = 8.0;
/// How far it goes on wanders along the edge, so many times over the width, or it would end in a straight line.
const WANDERS: f64 = 6.0;

/// The way back to the data is found over at least this share of the width, as its outline is jagged.
const MIN_STEP_SHARE: f64 = 0.004;

/// Lengths are in samples. `width` is the raster's, `distance_at` is from its data and never negative, and `height`
/// gives its heights at a place, blurred by a width. The slope goes on for about `trend_share` of the width: the farther,
/// the higher is the false peak that a valley inside raises outside.
pub fn continued(
    place: DVec2,
    width: f64,
    trend_share: f64,
    distance_at: impl Fn(DVec2) -> f64,
    height: impl Fn(DVec2, f64) -> f64,
) -> f64 {
    let distance = distance_at(place);
    let step = (distance / 2.0).max(MIN_STEP_SHARE * width);
    let rise = |axis: DVec2| distance_at(place + axis * step) - distance_at(place - axis * step);
    let gradient = DVec2::new(rise(DVec2::X), rise(DVec2::Y)) / (2.0 * step);
    let outward = gradient / gradient.length().max(0.5) * distance;
    let mirrored = place - 2.0 * outward;

    let blur = 1.0 + distance / 2.0;
    let at_edge = height(place - outward, blur);
    let broad = height(mirrored, blur);
    let wander = libm::exp2(4.0 * f64::from(gradient_noise(0, place * WANDERS / width)));
    let trend_length = (trend_share * width).max(MIN_TREND_SAMPLES) * wander;
    let trend = (at_edge - broad) / (1.0 + distance / trend_length);
    let texture = height(mirrored, blur.min(trend_length / 2.0).max(1.0)) - height(mirrored, 1.0);
    at_edge + trend + texture
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slope_goes_on_at_the_edge_and_levels_off_far_from_it() {
        // The data is where x is negative, and rises by 1 in each sample.
        let at = |x: f64| {
            continued(
                DVec2::new(x, 5.0),
                1000.0,
                0.01,
                |place| place.x.max(0.0),
                |place, _| place.x,
            )
        };
        assert!((at(0.1) / 0.1 - 1.0).abs() < 0.05);
        assert!(at(400.0) < 100.0);
    }
}
