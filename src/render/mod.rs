//! Turns snapshots into pictures. Outside this folder, only the window knows wgpu.
//!
//! Imports run down this list:
//! - `renderer`, `aov` and `mattes` make whole frames.
//! - `native_frame` and `hardware` are the two ways to do the `frame_work`, which ends in a `pending_frame`.
//! - `frame_samples` chooses its samples, and `blur` closes the gaps between those.
//! - `tracing`, `indirect` and `smooth` take G-buffers to the CPU's rays, which see the `frame_scene`.
//! - `gather_view`, `motion`, `draw_sample` and `draw_view` put the passes in order.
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
mod frame_scene;
mod frame_work;
mod gather_view;
mod gpu;
mod hardware;
mod indirect;
#[cfg(test)]
mod layout_tests;
mod mattes;
mod motion;
mod native_frame;
mod occlusion;
mod passes;
mod pending_frame;
mod plan;
mod renderer;
mod resources;
mod smooth;
mod splatting;
#[cfg(test)]
mod tests;
mod tracing;
#[cfg(test)]
mod translation_tests;
mod view;

pub use aov::{Aov, Aovs, SKY_DEPTH};
pub use draw_sample::DrawCounts;
#[cfg(feature = "preview")]
pub use gpu::shaders::Shaders;
pub use gpu::{
    adapter::{Adapter, DeviceChoice},
    tracer::TracerKind,
};
pub use mattes::{MATTE_RANKS, MatteRank, Mattes};
pub use pending_frame::PendingFrame;
pub use renderer::Renderer;
