#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod drawing;
mod heights;
mod mosaics;

use crate::testing::{Studio, fixtures::elevation_model};

/// A film with the terrain `land`, of `side` by `side` samples a metre apart. `keys` go in the terrain's table.
fn land(side: u32, height: impl Fn(f32, f32) -> f32, keys: &str, more: &str) -> Studio {
    let studio = Studio::new(&format!("terrain.land = {{ heights = 'land.img', {keys} }}\n{more}"));
    studio.write("land.img", elevation_model(side, height));
    studio
}
