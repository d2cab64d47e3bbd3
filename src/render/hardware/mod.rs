//! The hardware path: rays, the denoiser, the blur between samples and developing, all on the adapter.
//!
//! The CPU only uploads and records, and reads nothing back before the finished picture. Imports run down this list:
//! - `frame` puts one frame's work in order.
//! - `rays` starts paths from G-buffers, `smooth_sum` and `denoise` clean their light, and `resolve` and `develop` make
//!   a picture of the sums. They share the `buffers`.
//! - `scene` binds one instant: its `meshes`, `materials` and `lights`, and an `accelerator`, which is our own
//!   `hierarchies` or the adapter's `structures`.

mod accelerator;
pub mod buffers;
pub mod denoise;
pub mod develop;
mod frame;
pub mod hierarchies;
pub mod lights;
pub mod materials;
mod meshes;
pub mod rays;
pub mod resolve;
pub mod scene;
pub mod smooth_sum;
mod structures;
#[cfg(test)]
mod tests;

pub use frame::{HardwareFrame, HardwarePath};
