//! Skies: one physical atmosphere, after Hillaire (2020), and sky boxes. Lengths are in kilometres.

pub mod air;
pub mod clouds;
mod composition;
pub mod cube_map;
pub mod panoramas;
mod ray;
pub mod sky_view;
