//! Turns snapshots into pictures. Outside this folder, only the window knows wgpu.
//!
//! Imports run down this list:
//! - `renderer`, `tracing`, `indirect`, `aov`, `draw_sample`, `draw_view` and `smooth` put the passes in order.
//! - `passes` has one file for each pass.
//! - `plan` decides on the CPU what the passes draw.
//! - `resources` keeps meshes, textures and targets on the adapter.
//! - `view` has the camera's matrices and frustum.
//! - `gpu` wraps wgpu.

mod aov;
mod context;
mod draw_sample;
mod draw_view;
mod gpu;
mod indirect;
#[cfg(test)]
mod layout_tests;
mod passes;
mod plan;
mod renderer;
mod resources;
mod smooth;
#[cfg(test)]
mod tests;
mod tracing;
mod view;

pub use aov::{Aov, Aovs, MATTE_RANKS, MatteRank, Mattes};
pub use draw_sample::DrawCounts;
pub use gpu::adapter::Adapter;
#[cfg(feature = "preview")]
pub use gpu::shaders::Shaders;
pub use renderer::{PendingFrame, Renderer};
