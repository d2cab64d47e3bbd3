#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod bodies;
mod coaster;
mod emitters;
mod glass;
mod rain;
mod vehicle;
mod water;
