//! Turns snapshots into pictures. Outside this folder, only the window knows wgpu.
//!
//! Imports run down this list:
//! - `renderer`, `aov`, `mattes` and `sample_sum` make whole frames.
//! - `frame_samples` chooses their samples, and `blur` closes the gaps between those.
//! - `tracing`, `indirect`, `motion`, `draw_sample`, `draw_view` and `smooth` put the passes in order.
//! - `passes` has one file for each pass.
//! - `plan` decides on the CPU what the passes draw.
//! - `resources` keeps meshes, textures and targets on the adapter.
//! - `occlusion` finds what is hidden, and `view` has the camera's matrices and frustum.
//! - `gpu` wraps wgpu.

mod aov;
mod blur;
mod context;
mod draw_sample;
mod draw_view;
mod frame_samples;
mod gpu;
mod indirect;
#[cfg(test)]
mod layout_tests;
mod mattes;
mod motion;
mod occlusion;
mod passes;
mod plan;
mod renderer;
mod resources;
mod sample_sum;
mod smooth;
#[cfg(test)]
mod tests;
mod tracing;
mod view;

pub use aov::{Aov, Aovs};
pub use draw_sample::DrawCounts;
pub use gpu::adapter::Adapter;
#[cfg(feature = "preview")]
pub use gpu::shaders::Shaders;
pub use mattes::{MATTE_RANKS, MatteRank, Mattes};
pub use renderer::Renderer;
pub use sample_sum::PendingFrame;
