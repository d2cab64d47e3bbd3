#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod crowds;
mod edit;
mod motion;
mod overlays;
mod planets;
mod routes;
mod scatters;
mod sequences;
mod titles;
