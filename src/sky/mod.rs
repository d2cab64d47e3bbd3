//! Skies, made into panoramas.

pub mod atmosphere;
pub mod cube_map;
mod scattering;
