//! A layer of volumetric clouds, after Schneider (2015), with cirrus above it.
//!
//! They are ray marched once a frame: into the camera's view, into a panorama for reflections and for the sky's light,
//! and toward the sun for their shadows. clouds.wgsl reads the results.

mod density;
mod march;
mod noise;
mod panorama;
mod shadow;
mod shell;

pub use march::{Marcher, Texel};
pub use panorama::{PANORAMA_SIZE, clouded, march_panorama};
pub use shadow::ShadowMap;
