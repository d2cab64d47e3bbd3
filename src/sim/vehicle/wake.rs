//! How a wading car presses on the water. The numbers are tuned by eye.

use super::{layout::Layout, state::CarState};
use crate::sim::Disturbance;

/// Where it presses, in wheelbases ahead of its middle: about at each axle.
const OFFSETS: [f64; 2] = [0.5, -0.4];

/// As a fraction of the track width.
const RADIUS: f64 = 0.45;

/// At `REFERENCE_SPEED` metres a second, the dent is this fraction of the draught. It grows with speed to twice that.
const DEPTH: f64 = 0.4;
const REFERENCE_SPEED: f64 = 2.5;

pub fn disturbances(state: &CarState, layout: &Layout) -> Vec<Disturbance> {
    if state.water_depth <= 0.0 {
        return Vec::new();
    }
    // It draws the surface down less once the water is over its roof.
    let submersion_fade = (layout.roof_height() / state.water_depth).min(1.0).powi(2);
    let draught = state.water_depth.min(layout.wheel_radius()) * submersion_fade;
    let disturbance = |offset: f64| Disturbance {
        position: state.xz + state.forward() * offset * layout.wheelbase(),
        radius: RADIUS * layout.track_width(),
        depth: DEPTH * draught * (state.speed.abs() / REFERENCE_SPEED).min(2.0),
        is_sustained: true,
    };
    OFFSETS.map(disturbance).into()
}
